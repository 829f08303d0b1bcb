//! A tape in `f64` at several points at once.

use crate::{Op, Step, Tape};

/// The number of points in one run of a [`Sweep`].
pub const LANES: usize = 16;

/// A value at each of those points.
pub type Lanes = [f64; LANES];

/// Runs a [`Tape`] again and again, with the bits of [`Tape::values`]. A run repeats only the steps
/// whose inputs differ from those of the run before.
#[derive(Clone, Debug)]
pub struct Sweep<'a> {
    tape: &'a Tape,
    /// By step. Empty before the first run.
    values: Vec<Lanes>,
    has_changed: Vec<bool>,
}

impl<'a> Sweep<'a> {
    /// One that has not run yet.
    pub fn new(tape: &'a Tape) -> Self {
        Self { tape, values: Vec::new(), has_changed: vec![true; tape.steps().len()] }
    }

    /// `input` gives the input with an index, and is asked only for those that the tape uses.
    pub fn run(&mut self, mut input: impl FnMut(usize) -> Lanes) {
        let is_first = self.values.is_empty();
        self.values.resize(self.tape.steps().len(), [0.0; LANES]);
        for (at, step) in self.tape.steps().iter().enumerate() {
            let new = match *step {
                Step::Input(index) => Some(input(index))
                    .filter(|new| is_first || !are_identical(new, &self.values[at])),
                Step::Number(_, nearest) => is_first.then_some([nearest; LANES]),
                Step::Pi => is_first.then_some([std::f64::consts::PI; LANES]),
                Step::Apply(op, operands) => (operands.iter().any(|&i| self.has_changed[i]))
                    .then(|| apply(op, operands.map(|i| &self.values[i]))),
            };
            self.has_changed[at] = new.is_some();
            if let Some(new) = new {
                self.values[at] = new;
            }
        }
    }

    /// An output of the last run.
    ///
    /// # Panics
    /// Before the first run.
    pub fn output(&self, index: usize) -> Lanes {
        self.values[self.tape.outputs()[index]]
    }
}

fn are_identical(a: &Lanes, b: &Lanes) -> bool {
    a.iter().zip(b).fold(0, |differing, (a, b)| differing | (a.to_bits() ^ b.to_bits())) == 0
}

/// Each cheap operation gets a loop of its own, which the compiler can vectorise.
fn apply(op: Op, operands: [&Lanes; 4]) -> Lanes {
    #[inline(always)]
    fn each(op: Op, [a, b, c, d]: [&Lanes; 4]) -> Lanes {
        let mut values = [0.0; LANES];
        for (i, value) in values.iter_mut().enumerate() {
            *value = op.value([a[i], b[i], c[i], d[i]]);
        }
        values
    }
    match op {
        Op::Neg => each(Op::Neg, operands),
        Op::Add => each(Op::Add, operands),
        Op::Sub => each(Op::Sub, operands),
        Op::Mul => each(Op::Mul, operands),
        Op::Div => each(Op::Div, operands),
        Op::PowInt(2) => each(Op::PowInt(2), operands),
        _ => each(op, operands),
    }
}
