//! Intervals whose ends may be infinite, to bound a formula over every value of the field.

use std::convert::Infallible;

use pinn_expr::{Arithmetic, Function, Number, Op};
use pinn_interval::{Interval, Intervals};

/// The least and the greatest value, or `None` if the formula may be undefined.
pub(crate) type Span = Option<(f64, f64)>;

pub(crate) const EVERYTHING: Span = Some((f64::NEG_INFINITY, f64::INFINITY));

/// The arithmetic of [`Span`]s. It knows few functions, and is crude with them.
pub(crate) struct Unbounded;

pub(crate) fn span(interval: Interval) -> Span {
    interval.is_defined().then(|| (interval.lower(), interval.upper()))
}

/// `finite` of two ends, rounded outward, or else the limit.
fn at_ends(a: f64, b: f64, finite: fn(Interval, Interval) -> Interval, limit: f64) -> (f64, f64) {
    if !(a.is_finite() && b.is_finite()) {
        return (limit, limit);
    }
    let result = finite(Interval::point(a), Interval::point(b));
    (result.lower(), result.upper())
}

fn sum(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    let add = |a, b, limit| at_ends(a, b, |a, b| a + b, limit);
    (add(a.0, b.0, f64::NEG_INFINITY).0, add(a.1, b.1, f64::INFINITY).1)
}

fn product(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    let corner = |(a, b): (f64, f64)| {
        at_ends(a, b, |a, b| a * b, if a == 0.0 || b == 0.0 { 0.0 } else { a * b })
    };
    let corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].map(corner);
    corners.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), hull)
}

fn hull(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    (a.0.min(b.0), a.1.max(b.1))
}

fn reciprocal((low, high): (f64, f64)) -> Span {
    let of = |end| at_ends(1.0, end, |a, b| a / b, 0.0);
    (low > 0.0 || high < 0.0).then(|| hull(of(low), of(high)))
}

fn with_infinite_ends(op: Op, operands: &[(f64, f64)]) -> Span {
    use Function::*;
    let (positive, negated) = ((0.0, f64::INFINITY), |(low, high): (f64, f64)| (-high, -low));
    match (op, operands) {
        (Op::Neg, &[a]) => Some(negated(a)),
        (Op::Add, &[a, b]) => Some(sum(a, b)),
        (Op::Sub, &[a, b]) => Some(sum(a, negated(b))),
        (Op::Mul, &[a, b]) => Some(product(a, b)),
        (Op::Div, &[a, b]) => Some(product(a, reciprocal(b)?)),
        (Op::PowInt(n @ 0..), _) if n % 2 == 0 => Some(positive),
        (Op::Call(Exp | Abs | Cosh), _) => Some(positive),
        (Op::PowInt(0..) | Op::Call(Sinh), _) => EVERYTHING,
        (Op::Call(Log), &[a]) if a.0 > 0.0 => EVERYTHING,
        (Op::Call(Sin | Cos | Tanh | Sech | Erf), _) => Some((-1.0, 1.0)),
        (Op::IfLess | Op::IfLessOrEqual, &[_, _, c, d]) => Some(hull(c, d)),
        _ => None,
    }
}

impl Arithmetic for Unbounded {
    type Value = Span;
    type Error = Infallible;

    fn number(&self, number: &Number, nearest: f64) -> Result<Span, Infallible> {
        Intervals.number(number, nearest).map(span)
    }

    fn pi(&self) -> Result<Span, Infallible> {
        Intervals.pi().map(span)
    }

    fn apply(&self, op: Op, operands: &[&Span]) -> Result<Span, Infallible> {
        let Some(ends) = operands.iter().map(|span| **span).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let finite: Vec<_> = ends.iter().map(|&(low, high)| Interval::new(low, high)).collect();
        match finite.iter().all(|operand| operand.is_defined()) {
            true => Intervals.apply(op, &finite.iter().collect::<Vec<_>>()).map(span),
            false => Ok(with_infinite_ends(op, &ends)),
        }
    }
}
