//! Interval arithmetic for tapes.

use std::convert::Infallible;

use pinn_expr::{Arithmetic, Expr, Function, Graph, Number, Op, Tape};

use crate::Interval;

/// The arithmetic of [`Interval`]s. Being undefined is a value and not an error, because a branch
/// that is not taken may be undefined.
#[derive(Clone, Copy, Debug)]
pub struct Intervals;

impl Arithmetic for Intervals {
    type Value = Interval;
    type Error = Infallible;

    fn number(&self, number: &Number, nearest: f64) -> Result<Interval, Infallible> {
        Ok(Interval::literal(number, nearest))
    }

    fn pi(&self) -> Result<Interval, Infallible> {
        Ok(Interval::PI)
    }

    fn apply(&self, op: Op, operands: &[&Interval]) -> Result<Interval, Infallible> {
        Ok(range(op, std::array::from_fn(|i| operands.get(i).map_or(Interval::ZERO, |&&a| a))))
    }
}

impl Interval {
    /// The value of an expression without variables; undefined if it has one.
    pub fn of_constant(graph: &Graph, expr: Expr) -> Self {
        if graph.constant_value(expr).is_none() {
            return Self::UNDEFINED;
        }
        let Ok(values) = Tape::new(graph, &[], &[expr]).evaluate(&Intervals, &[]);
        values[0]
    }
}

/// The range of `op`. Operands past its arity are ignored.
pub(crate) fn range(op: Op, [a, b, c, d]: [Interval; 4]) -> Interval {
    match op {
        Op::Neg => -a,
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Div => a / b,
        Op::PowInt(n) => a.powi(n),
        Op::Pow => a.pow(b),
        Op::Call(function) => call(function, a, b),
        _ if !(a.is_defined() && b.is_defined()) => Interval::UNDEFINED,
        Op::IfLess | Op::IfLessOrEqual => match decide(op, a, b) {
            Some(true) => c,
            Some(false) => d,
            None => c.hull(d),
        },
    }
}

fn call(function: Function, a: Interval, b: Interval) -> Interval {
    match function {
        Function::Sin => a.sin(),
        Function::Cos => a.cos(),
        Function::Tan => a.tan(),
        Function::Exp => a.exp(),
        Function::Log => a.log(),
        Function::Sqrt => a.sqrt(),
        Function::Abs => a.abs(),
        Function::Sinh => a.sinh(),
        Function::Cosh => a.cosh(),
        Function::Tanh => a.tanh(),
        Function::Sech => a.sech(),
        Function::Atan => a.atan(),
        Function::Erf => a.erf(),
        Function::Min => -(-a).max(-b),
        Function::Max => a.max(b),
        Function::Atan2 => match Sector::of(a, b) {
            Some(Sector::Right) => (a / b).atan(),
            Some(Sector::Around(axis)) => axis - (b / a).atan(),
            None if a.is_defined() && b.is_defined() => Interval::PI.hull(-Interval::PI),
            None => Interval::UNDEFINED,
        },
    }
}

/// Whether the comparison of the branch `op` holds for all values, or for none.
pub(crate) fn decide(op: Op, a: Interval, b: Interval) -> Option<bool> {
    let holds = |a, b| if op == Op::IfLess { a < b } else { a <= b };
    let (always, sometimes) = (holds(a.upper(), b.lower()), holds(a.lower(), b.upper()));
    (always == sometimes).then_some(always)
}

/// A half plane in which `atan2(y, x)` is smooth.
pub(crate) enum Sector {
    /// `x > 0`, where it is `atan(y/x)`.
    Right,
    /// `y > 0` or `y < 0`, where it is this angle minus `atan(x/y)`.
    Around(Interval),
}

impl Sector {
    /// `None` if the box may meet the origin or the negative x axis, where the angle jumps.
    pub(crate) fn of(y: Interval, x: Interval) -> Option<Self> {
        if x.lower() > y.mignitude() {
            return Some(Self::Right);
        }
        let axis = Interval::PI * Interval::point(0.5f64.copysign(y.lower()));
        (!y.contains(0.0)).then_some(Self::Around(axis))
    }
}
