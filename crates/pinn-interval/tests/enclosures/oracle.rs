//! An arithmetic of 256 bits, in which an undefined value is NaN.

use std::cell::RefCell;
use std::convert::Infallible;

use astro_float::{BigFloat, Consts, Radix, RoundingMode};
use pinn_expr::{Arithmetic, Function, Number, Op};
use pinn_interval::{Interval, TaylorModel};

pub type Real = BigFloat;

const BITS: usize = 256;
const MODE: RoundingMode = RoundingMode::None;

thread_local!(static CONSTANTS: RefCell<Consts> = RefCell::new(Consts::new().unwrap()));

pub fn real(value: f64) -> Real {
    // Scaled, so that the library is never handed a subnormal.
    let scale = if value.abs() < 1.0 { 2f64.powi(100) } else { 1.0 };
    Real::from_f64(value * scale, BITS).mul(&Real::from_f64(scale.recip(), BITS), BITS, MODE)
}

pub fn minus(a: &Real, b: &Real) -> Real {
    a.sub(b, 2 * BITS, MODE)
}

/// The point of `span` at a `position` between -1 and 1.
pub fn along(span: Interval, position: f64) -> Real {
    let part = |end, sign: f64| {
        minus(&real(0.5), &real(-0.5 * sign * position)).mul(&real(end), 2 * BITS, MODE)
    };
    part(span.lower(), -1.0).add(&part(span.upper(), 1.0), 2 * BITS, MODE)
}

/// Whether an enclosure, if there is one, holds `value`. None may hold an undefined value.
pub fn holds(enclosure: Interval, value: &Real) -> bool {
    !enclosure.is_defined()
        || (real(enclosure.lower()) <= *value && *value <= real(enclosure.upper()))
}

/// Whether both the range and the linear form hold `value` where the variables are `at`.
pub fn model_holds(model: &TaylorModel, at: &[f64], value: &Real) -> bool {
    let (offset, slopes) = model.linear_form(at.len());
    let term = |(&slope, &at): (&f64, &f64)| real(slope).mul_full_prec(&real(at));
    let rest = slopes.iter().zip(at).map(term).fold(value.clone(), |a, b| minus(&a, &b));
    holds(model.range(), value) && holds(offset, &rest)
}

pub struct Oracle;

impl Arithmetic for Oracle {
    type Value = Real;
    type Error = Infallible;

    fn number(&self, number: &Number, _: f64) -> Result<Real, Infallible> {
        let parts = [number.as_rational().numer(), number.as_rational().denom()].map(|part| {
            let text = part.to_string();
            CONSTANTS.with_borrow_mut(|c| Real::parse(&text, Radix::Dec, BITS, MODE, c))
        });
        Ok(parts[0].div(&parts[1], BITS, MODE))
    }

    fn pi(&self) -> Result<Real, Infallible> {
        Ok(CONSTANTS.with_borrow_mut(|c| c.pi(BITS, MODE)))
    }

    fn apply(&self, op: Op, operands: &[&Real]) -> Result<Real, Infallible> {
        Ok(value(op, operands))
    }
}

pub fn value(op: Op, operands: &[&Real]) -> Real {
    let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
    // What is far outside `f64` has no enclosure, and would be slow to work with.
    if [a, b].iter().any(|x| x.exponent().is_none_or(|exponent| exponent > 1100)) {
        return Real::nan(None);
    }
    let power = |n: i32| a.powi(n.unsigned_abs() as usize, BITS, MODE);
    match op {
        Op::Neg => a.neg(),
        Op::Add => a.add(b, BITS, MODE),
        Op::Sub => a.sub(b, BITS, MODE),
        Op::Mul => a.mul(b, BITS, MODE),
        Op::Div => a.div(b, BITS, MODE),
        Op::PowInt(n) if n < 0 => real(1.0).div(&power(n), BITS, MODE),
        Op::PowInt(n) => power(n),
        Op::Pow => match (-99..=99).find(|&n| real(n.into()) == *b) {
            Some(n) => value(Op::PowInt(n), &[a]),
            None if a.is_zero() && b.is_positive() => real(0.0),
            None => {
                let log = value(Op::Call(Function::Log), &[a]);
                value(Op::Call(Function::Exp), &[&log.mul(b, BITS, MODE)])
            }
        },
        Op::Call(function) => CONSTANTS.with_borrow_mut(|c| call(function, a, b, c)),
        Op::IfLess => operands[if a < b { 2 } else { 3 }].clone(),
        Op::IfLessOrEqual => operands[if a <= b { 2 } else { 3 }].clone(),
    }
}

fn call(function: Function, a: &Real, b: &Real, c: &mut Consts) -> Real {
    // Beyond this, exponentials are outside `f64` or within its last step of their limit.
    let moderate = &a.clamp(&real(-2000.0), &real(2000.0));
    match function {
        Function::Sin => a.sin(BITS, MODE, c),
        Function::Cos => a.cos(BITS, MODE, c),
        Function::Tan => a.tan(BITS, MODE, c),
        Function::Exp => moderate.exp(BITS, MODE, c),
        Function::Log => a.ln(BITS, MODE, c),
        Function::Sqrt => a.sqrt(BITS, MODE),
        Function::Abs => a.abs(),
        Function::Sinh => moderate.sinh(BITS, MODE, c),
        Function::Cosh => moderate.cosh(BITS, MODE, c),
        Function::Tanh => moderate.tanh(BITS, MODE, c),
        Function::Sech => real(1.0).div(&moderate.cosh(BITS, MODE, c), BITS, MODE),
        Function::Atan => a.atan(BITS, MODE, c),
        Function::Erf => erf(&a.clamp(&real(-9.0), &real(9.0)), c),
        Function::Min => a.min(b),
        Function::Max => a.max(b),
        Function::Atan2 => angle(a, b, c),
    }
}

/// `2/sqrt(pi) exp(-x^2) (x + 2x^3/3 + 4x^5/15 + ...)`, whose terms have one sign.
fn erf(x: &Real, c: &mut Consts) -> Real {
    let square = x.mul(x, BITS, MODE);
    let (mut term, mut sum) = (x.clone(), x.clone());
    for n in 1..400 {
        term = term.mul(&square, BITS, MODE).div(&real(f64::from(n) + 0.5), BITS, MODE);
        sum = sum.add(&term, BITS, MODE);
    }
    let scale = c.pi(BITS, MODE).sqrt(BITS, MODE).mul(&square.exp(BITS, MODE, c), BITS, MODE);
    sum.add(&sum, BITS, MODE).div(&scale, BITS, MODE)
}

fn angle(y: &Real, x: &Real, c: &mut Consts) -> Real {
    let turn = if *y < real(0.0) { c.pi(BITS, MODE).neg() } else { c.pi(BITS, MODE) };
    if x.is_zero() {
        return turn.mul(&real(if y.is_zero() { 0.0 } else { 0.5 }), BITS, MODE);
    }
    let principal = y.div(x, BITS, MODE).atan(BITS, MODE, c);
    if x.is_positive() { principal } else { principal.add(&turn, BITS, MODE) }
}
