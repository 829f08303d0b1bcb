//! A tape as a program for a machine with one accumulator, and the machine that runs it.
//!
//! The accumulator is several registers wide, so reading an instruction costs little beside doing
//! it, and a sum of products is stored only once.

use std::cell::Cell;

use pinn_expr::{Function, Op};

use super::vector::{Vector, lanes_mut};
use super::{Job, Real, math};

/// Registers in the accumulator.
const BLOCK: usize = 8;
/// The groups of arrays that a routine reads.
pub const INPUT_REGIONS: usize = 3;
pub(super) const OUTPUTS: u8 = INPUT_REGIONS as u8;
pub(super) const TEMPORARIES: u8 = OUTPUTS + 1;

/// One array of one region.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Slot {
    pub region: u8,
    pub index: u32,
}

/// With a tag of its own, so that reading it is one load.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub(super) enum Instruction<T> {
    /// Adds a constant, or a constant times one, two or three arrays.
    Add0(T),
    Add1(T, [Slot; 1]),
    Add2(T, [Slot; 2]),
    Add3(T, [Slot; 3]),
    /// The same for the commonest constant, 1, in half the multiplications.
    AddProduct([Slot; 2]),
    Scale(T),
    Multiply(Slot),
    Divide(Slot),
    Sqrt,
    Tanh,
    Exp,
    Sin,
    Cos,
    /// Writes the accumulator and clears it.
    Store(Slot),
    /// Any other operation, lane by lane: `op(operands) -> result`. The accumulator is clear.
    Scalar(Op, [Slot; 4], Slot),
}

/// A compiled tape that works elementwise on arrays of one length.
#[derive(Clone, Debug)]
pub struct Routine<T> {
    pub(super) code: Vec<Instruction<T>>,
    pub(super) temporaries: usize,
}

impl<T> Routine<T> {
    /// The length of the scratch space that a run needs.
    pub fn scratch_len(&self, lanes: usize) -> usize {
        self.temporaries * BLOCK * lanes
    }
}

/// One run of a routine. Each region holds its arrays one after another, `len` values each.
pub struct Run<'a, T> {
    pub routine: &'a Routine<T>,
    /// Not changed; they are mutable only to be viewed like the rest, as cells.
    pub inputs: [&'a mut [T]; INPUT_REGIONS],
    pub outputs: &'a mut [T],
    pub scratch: &'a mut [T],
    /// A whole number of registers.
    pub len: usize,
}

/// Where the arrays lie for one block.
struct Memory<'a, Raw> {
    regions: [&'a [Cell<Raw>]; INPUT_REGIONS + 2],
    strides: [usize; INPUT_REGIONS + 2],
}

impl<'a, Raw> Memory<'a, Raw> {
    #[inline(always)]
    fn block<const N: usize>(&self, slot: Slot) -> &'a [Cell<Raw>] {
        let region = usize::from(slot.region);
        &self.regions[region][slot.index as usize * self.strides[region]..][..N]
    }

    #[inline(always)]
    fn advance(&mut self, registers: usize) {
        for region in &mut self.regions[..usize::from(TEMPORARIES)] {
            *region = region.get(registers..).unwrap_or_default();
        }
    }
}

#[inline(always)]
fn cells<V: Vector>(values: &mut [V::Real]) -> &[Cell<V::Raw>] {
    // An empty slice may lie anywhere, and casting checks its alignment.
    if values.is_empty() {
        return &[];
    }
    Cell::from_mut(bytemuck::cast_slice_mut(values)).as_slice_of_cells()
}

impl<T: Real> Job<T> for Run<'_, T> {
    #[inline(always)]
    fn perform<V: Vector<Real = T>>(self, simd: V::Simd) {
        let len = self.len * size_of::<T>() / size_of::<V::Raw>();
        let [a, b, c] = self.inputs;
        let mut memory = Memory {
            regions: [a, b, c, self.outputs, self.scratch].map(cells::<V>),
            strides: [len, len, len, len, BLOCK],
        };
        let code = &self.routine.code;
        for _ in 0..len / BLOCK {
            execute::<V, BLOCK>(simd, code, &memory);
            memory.advance(BLOCK);
        }
        for _ in 0..len % BLOCK / 2 {
            execute::<V, 2>(simd, code, &memory);
            memory.advance(2);
        }
        if len % 2 == 1 {
            execute::<V, 1>(simd, code, &memory);
        }
    }
}

/// A loop over at most [`BLOCK`] registers. One loop that the compiler left rolled would move the
/// whole accumulator from registers to memory.
macro_rules! unrolled {
    ($i:ident < $count:ident => $body:expr) => {
        unrolled!($i in [0, 1, 2, 3, 4, 5, 6, 7] < $count => $body)
    };
    ($i:ident in [$($index:literal),*] < $count:ident => $body:expr) => {{$(
        let $i = $index;
        if $i < $count {
            $body;
        }
    )*}};
}

#[inline(always)]
fn execute<V: Vector, const N: usize>(
    simd: V::Simd,
    code: &[Instruction<V::Real>],
    memory: &Memory<V::Raw>,
) {
    let zero = V::splat(simd, V::Real::of(0.0));
    let mut sum = [zero; N];
    // Sets each register `s` of the accumulator, with each name bound to its part of that array.
    macro_rules! update {
        ($s:ident $(, $array:ident)* => $value:expr) => {{
            $(let $array = memory.block::<N>($array);)*
            unrolled!(i < N => {
                let $s = sum[i];
                $(let $array = V::new(simd, $array[i].get());)*
                sum[i] = $value;
            });
        }};
    }
    // The same for a function that is quick only up to a limit, which is tested once for all.
    macro_rules! call {
        ($function:ident, $limit:expr, $quick:path) => {{
            let (mut beyond, mut arguments) = (zero, [zero.raw(); N]);
            unrolled!(i < N => beyond = math::mark_beyond($limit, sum[i], beyond));
            let needs_mending = beyond.sum().widen() != 0.0;
            if needs_mending {
                unrolled!(i < N => arguments[i] = sum[i].raw());
            }
            update!(s => $quick(s));
            if needs_mending {
                let mut results = [zero.raw(); N];
                unrolled!(i < N => results[i] = sum[i].raw());
                math::mend::<V>($limit, Function::$function, &arguments, &mut results);
                unrolled!(i < N => sum[i] = V::new(simd, results[i]));
            }
        }};
    }
    for instruction in code {
        match *instruction {
            Instruction::Add0(k) => update!(s => s + V::splat(simd, k)),
            Instruction::Add1(k, [a]) => update!(s, a => V::splat(simd, k).mul_add(a, s)),
            Instruction::Add2(k, [a, b]) => {
                update!(s, a, b => (V::splat(simd, k) * a).mul_add(b, s))
            }
            Instruction::Add3(k, [a, b, c]) => {
                update!(s, a, b, c => (V::splat(simd, k) * a * b).mul_add(c, s))
            }
            Instruction::AddProduct([a, b]) => update!(s, a, b => a.mul_add(b, s)),
            Instruction::Scale(k) => update!(s => s * V::splat(simd, k)),
            Instruction::Multiply(a) => update!(s, a => s * a),
            Instruction::Divide(a) => update!(s, a => s / a),
            Instruction::Sqrt => update!(s => s.sqrt()),
            Instruction::Tanh => update!(s => math::tanh(s)),
            Instruction::Exp => call!(Exp, math::EXP_LIMIT, math::exp),
            Instruction::Sin => call!(Sin, math::SINE_LIMIT, math::sin),
            Instruction::Cos => call!(Cos, math::SINE_LIMIT, math::cos),
            Instruction::Store(slot) => {
                let cells = memory.block::<N>(slot);
                unrolled!(i < N => cells[i].set(std::mem::replace(&mut sum[i], zero).raw()));
            }
            Instruction::Scalar(op, operands, result) => {
                lane_by_lane::<V, N>(op, operands, result, memory);
                unrolled!(i < N => sum[i] = zero);
            }
        }
    }
}

#[inline(never)]
fn lane_by_lane<V: Vector, const N: usize>(
    op: Op,
    operands: [Slot; 4],
    result: Slot,
    memory: &Memory<V::Raw>,
) {
    let operands = operands.map(|slot| memory.block::<N>(slot));
    for (i, cell) in memory.block::<N>(result).iter().enumerate() {
        let (mut registers, mut values) = (operands.map(|block| block[i].get()), cell.get());
        let lanes = registers.each_mut().map(lanes_mut::<V>);
        for (lane, value) in lanes_mut::<V>(&mut values).iter_mut().enumerate() {
            *value = V::Real::of(op.value(lanes.each_ref().map(|operand| operand[lane].widen())));
        }
        cell.set(values);
    }
}
