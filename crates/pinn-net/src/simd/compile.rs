//! From a tape to a [`Routine`]: fuses what is used once, and reuses temporaries.

use pinn_expr::{Function, Op, Step, Tape};

use super::Real;
use super::routine::{INPUT_REGIONS, Instruction, OUTPUTS, Routine, Slot, TEMPORARIES};

/// The most arrays that one instruction multiplies.
const MAX_FACTORS: usize = 3;
/// Higher powers are rare enough to go lane by lane.
const MAX_UNROLLED_POWER: i32 = 16;

/// A value whose computation may still be folded into its user's.
#[derive(Clone)]
enum Pending<T> {
    /// A constant times some arrays.
    Term(f64, Vec<Slot>),
    /// Instructions that leave the value in the accumulator.
    Code(Vec<Instruction<T>>),
}

use Pending::{Code, Term};

impl<T: Real> Pending<T> {
    fn array(slot: Slot) -> Self {
        Term(1.0, vec![slot])
    }

    fn constant(&self) -> Option<f64> {
        match self {
            Term(k, factors) if factors.is_empty() => Some(*k),
            _ => None,
        }
    }

    /// Whether using it twice costs no more than reading it twice.
    fn is_cheap(&self) -> bool {
        matches!(self, Term(_, factors) if factors.len() <= 1)
    }

    fn into_code(self) -> Vec<Instruction<T>> {
        match self {
            Code(code) => code,
            Term(k, factors) => vec![match factors[..] {
                [] => Instruction::Add0(T::of(k)),
                [a] => Instruction::Add1(T::of(k), [a]),
                [a, b] if k == 1.0 => Instruction::AddProduct([a, b]),
                [a, b] => Instruction::Add2(T::of(k), [a, b]),
                _ => Instruction::Add3(T::of(k), [factors[0], factors[1], factors[2]]),
            }],
        }
    }

    fn then(self, instructions: impl IntoIterator<Item = Instruction<T>>) -> Self {
        let mut code = self.into_code();
        code.extend(instructions);
        Code(code)
    }

    fn scaled(self, factor: f64) -> Self {
        match self {
            Term(k, factors) => Term(k * factor, factors),
            code if factor == 1.0 => code,
            Code(mut code) => {
                // A change of sign joins an earlier factor, past any products, without rounding.
                let last = code.iter_mut().rfind(|step| !matches!(step, Instruction::Multiply(_)));
                match last {
                    Some(Instruction::Scale(k)) if factor == -1.0 => *k = -*k,
                    _ => code.push(Instruction::Scale(T::of(factor))),
                }
                Code(code)
            }
        }
    }
}

struct Compiler<T> {
    code: Vec<Instruction<T>>,
    temporaries: u32,
}

impl<T: Real> Routine<T> {
    /// The routine for `tape`, whose inputs fill the regions in order, `counts` arrays in each.
    pub fn compile(tape: &Tape, counts: [usize; INPUT_REGIONS]) -> Self {
        let input_slots: Vec<Slot> = (0..)
            .zip(counts)
            .flat_map(|(region, count)| (0..count as u32).map(move |index| Slot { region, index }))
            .collect();
        let (mut uses, mut outputs) =
            (vec![0; tape.steps().len()], vec![vec![]; tape.steps().len()]);
        for step in tape.steps() {
            if let Step::Apply(op, operands) = step {
                operands[..op.arity()].iter().for_each(|&operand| uses[operand] += 1);
            }
        }
        for (index, &step) in (0..).zip(tape.outputs()) {
            outputs[step].push(Slot { region: OUTPUTS, index });
        }

        let mut compiler = Compiler { code: Vec::new(), temporaries: 0 };
        let mut values: Vec<Pending<T>> = Vec::new();
        for (position, step) in tape.steps().iter().enumerate() {
            let mut value = match step {
                Step::Input(index) => Pending::array(input_slots[*index]),
                Step::Number(_, nearest) => Term(*nearest, vec![]),
                Step::Pi => Term(std::f64::consts::PI, vec![]),
                Step::Apply(op, operands) => {
                    let take = |&operand: &usize| match &mut values[operand] {
                        Code(code) => Code(std::mem::take(code)),
                        term => term.clone(),
                    };
                    compiler.apply(*op, operands[..op.arity()].iter().map(take).collect())
                }
            };
            for &slot in &outputs[position] {
                let cheap = value.is_cheap().then(|| value.clone());
                compiler.store_in(value, slot);
                value = cheap.unwrap_or(Pending::array(slot));
            }
            if uses[position] > 1 && !value.is_cheap() {
                value = Pending::array(compiler.store(value));
            }
            values.push(value);
        }
        let temporaries = reuse_temporaries(&mut compiler.code, compiler.temporaries as usize);
        Self { code: compiler.code, temporaries }
    }
}

impl<T: Real> Compiler<T> {
    fn temporary(&mut self) -> Slot {
        self.temporaries += 1;
        Slot { region: TEMPORARIES, index: self.temporaries - 1 }
    }

    fn store_in(&mut self, value: Pending<T>, slot: Slot) {
        self.code.extend(value.into_code());
        self.code.push(Instruction::Store(slot));
    }

    /// An array that holds `value`.
    fn store(&mut self, value: Pending<T>) -> Slot {
        if let Term(1.0, factors) = &value
            && let [slot] = factors[..]
        {
            return slot;
        }
        let slot = self.temporary();
        self.store_in(value, slot);
        slot
    }

    fn apply(&mut self, op: Op, mut operands: Vec<Pending<T>>) -> Pending<T> {
        if let Some(constants) = operands.iter().map(Pending::constant).collect::<Option<Vec<_>>>()
        {
            return Term(op.value(std::array::from_fn(|i| constants[i % constants.len()])), vec![]);
        }
        let a = operands.remove(0);
        match op {
            Op::Neg => a.scaled(-1.0),
            Op::Add => self.add(a, 1.0, operands.remove(0)),
            Op::Sub => self.add(a, -1.0, operands.remove(0)),
            Op::Mul => self.multiply(a, operands.remove(0)),
            Op::Div => self.divide(a, operands.remove(0)),
            Op::PowInt(n @ 1..=MAX_UNROLLED_POWER) => self.power(a, n),
            Op::PowInt(n) if (-MAX_UNROLLED_POWER..0).contains(&n) => {
                let denominator = self.power(a, -n);
                self.divide(Term(1.0, vec![]), denominator)
            }
            Op::Call(Function::Sqrt) => a.then([Instruction::Sqrt]),
            Op::Call(Function::Tanh) => a.then([Instruction::Tanh]),
            Op::Call(Function::Exp) => a.then([Instruction::Exp]),
            Op::Call(Function::Sin) => a.then([Instruction::Sin]),
            Op::Call(Function::Cos) => a.then([Instruction::Cos]),
            _ => {
                let mut slots = [self.store(a); 4];
                for (slot, operand) in slots[1..].iter_mut().zip(operands) {
                    *slot = self.store(operand);
                }
                let result = self.temporary();
                self.code.push(Instruction::Scalar(op, slots, result));
                Pending::array(result)
            }
        }
    }

    /// `a + sign * b`.
    fn add(&mut self, a: Pending<T>, sign: f64, b: Pending<T>) -> Pending<T> {
        match (a, b) {
            (a, b @ Term(..)) => a.then(b.scaled(sign).into_code()),
            (a @ Term(..), b) => b.scaled(sign).then(a.into_code()),
            (a, b) => a.then(Term(sign, vec![self.store(b)]).into_code()),
        }
    }

    fn multiply(&mut self, a: Pending<T>, b: Pending<T>) -> Pending<T> {
        match (a, b) {
            (Term(k, left), Term(l, right)) if left.len() + right.len() <= MAX_FACTORS => {
                Term(k * l, [left, right].concat())
            }
            (other, Term(k, factors)) | (Term(k, factors), other) => {
                other.scaled(k).then(factors.into_iter().map(Instruction::Multiply))
            }
            (a, b) => a.then([Instruction::Multiply(self.store(b))]),
        }
    }

    fn divide(&mut self, a: Pending<T>, b: Pending<T>) -> Pending<T> {
        match b.constant() {
            Some(k) => a.scaled(k.recip()),
            None => a.then([Instruction::Divide(self.store(b))]),
        }
    }

    fn power(&mut self, base: Pending<T>, n: i32) -> Pending<T> {
        let base = Pending::array(self.store(base));
        (1..n).fold(base.clone(), |product, _| self.multiply(product, base.clone()))
    }
}

impl<T> Instruction<T> {
    /// The arrays that are read, and the one that is written.
    fn slots(&mut self) -> (&mut [Slot], Option<&mut Slot>) {
        match self {
            Self::Add1(_, read) => (read, None),
            Self::Add2(_, read) | Self::AddProduct(read) => (read, None),
            Self::Add3(_, read) => (read, None),
            Self::Multiply(read) | Self::Divide(read) => (std::slice::from_mut(read), None),
            Self::Store(written) => (&mut [], Some(written)),
            Self::Scalar(_, read, written) => (read, Some(written)),
            _ => (&mut [], None),
        }
    }
}

/// Renumbers the temporaries so that those not alive together share an array, and counts them.
/// Going backward, a temporary is born at its last read and dies where it is written.
fn reuse_temporaries<T>(code: &mut [Instruction<T>], count: usize) -> usize {
    let (mut assigned, mut free, mut total) = (vec![None; count], Vec::new(), 0);
    let mut assign = |slot: &mut Slot, free: &mut Vec<u32>| {
        slot.index = *assigned[slot.index as usize].get_or_insert_with(|| {
            free.pop().unwrap_or_else(|| {
                total += 1;
                total - 1
            })
        });
    };
    for instruction in code.iter_mut().rev() {
        let (read, written) = instruction.slots();
        if let Some(slot) = written.filter(|slot| slot.region == TEMPORARIES) {
            assign(slot, &mut free);
            free.push(slot.index);
        }
        for slot in read.iter_mut().filter(|slot| slot.region == TEMPORARIES) {
            assign(slot, &mut free);
        }
    }
    total as usize
}
