//! The functions that activations spend their time in, a register at a time and good to a few
//! units in the last place. Each reduces its argument and sums a Taylor series. Past
//! their limits, the results must be mended.

use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_E, PI};

use pinn_expr::{Function, Op};
use pulp::Simd;

use super::Real;
use super::vector::Vector;

/// What `f64` drops from the true constants.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;
const PI_REST: f64 = 1.224_646_799_147_353_2e-16;
/// `tanh` has rounded to 1 by here, in either precision.
const TANH_LIMIT: f64 = 20.0;
/// Up to here `exp` stays a normal number, in either precision.
pub const EXP_LIMIT: f64 = 80.0;
/// Up to here two parts of pi are enough to reduce the argument.
pub const SINE_LIMIT: f64 = 1e4;

const INVERSE_FACTORIALS: [f64; 22] = {
    let (mut table, mut factorial, mut n) = ([1.0; 22], 1.0, 1);
    while n < table.len() {
        factorial *= n as f64;
        table[n] = 1.0 / factorial;
        n += 1;
    }
    table
};

#[inline(always)]
fn by_precision<V: Vector>(single: usize, double: usize) -> usize {
    if size_of::<V::Real>() == size_of::<f32>() { single } else { double }
}

/// Adding this rounds a value to a whole number, which is left in the lowest bits.
#[inline(always)]
fn rounder<V: Vector>() -> f64 {
    1.5 * (1u64 << V::FRACTION_BITS) as f64
}

/// `x - count * (period + rest)`, with the period held in two parts.
#[inline(always)]
fn reduce<V: Vector>(x: V, count: V, period: f64, rest: f64) -> V {
    let leading = V::Real::of(period).widen();
    let coarse = count.mul_add(x.constant(-leading), x);
    count.mul_add(x.constant(leading - period - rest), coarse)
}

/// `(scale, excess)` with `exp(x) = scale * (1 + excess)`.
#[inline(always)]
fn exp_parts<V: Vector>(x: V) -> (V, V) {
    let rounder = x.constant(rounder::<V>() + f64::from(V::EXPONENT_BIAS));
    let biased = x.mul_add(x.constant(LOG2_E), rounder);
    let r = reduce(x, biased - rounder, LN_2, LN_2_REST);
    let degree = by_precision::<V>(7, 13);
    let mut series = x.constant(INVERSE_FACTORIALS[degree]);
    for n in (1..degree).rev() {
        series = series.mul_add(r, x.constant(INVERSE_FACTORIALS[n]));
    }
    (biased.shift_left(V::FRACTION_BITS), series * r)
}

#[inline(always)]
pub fn tanh<V: Vector>(x: V) -> V {
    let (high, low) = (x.constant(TANH_LIMIT), x.constant(-TANH_LIMIT));
    let x = high.if_less(x, high, x);
    let x = x.if_less(low, low, x);
    let (scale, excess) = exp_parts(x + x);
    let exp_minus_one = scale.mul_add(excess, scale - x.constant(1.0));
    exp_minus_one / (exp_minus_one + x.constant(2.0))
}

#[inline(always)]
pub fn exp<V: Vector>(x: V) -> V {
    let (scale, excess) = exp_parts(x);
    scale.mul_add(excess, scale)
}

/// `sin(x + half_turns * pi)`.
#[inline(always)]
fn shifted_sine<V: Vector>(x: V, half_turns: f64) -> V {
    let (rounder, shift) = (x.constant(rounder::<V>()), x.constant(half_turns));
    let whole = x.mul_add(x.constant(FRAC_1_PI), shift) + rounder;
    let r = reduce(x, whole - rounder - shift, PI, PI_REST);
    let (square, last) = (r * r, by_precision::<V>(6, 10));
    let coefficient =
        |n: usize| INVERSE_FACTORIALS[2 * n + 1] * if n % 2 == 1 { -1.0 } else { 1.0 };
    let mut series = x.constant(coefficient(last));
    for n in (1..last).rev() {
        series = series.mul_add(square, x.constant(coefficient(n)));
    }
    let odd_as_sign = whole.shift_left(8 * size_of::<V::Real>() as u32 - 1);
    (series * square).mul_add(r, r).xor(odd_as_sign)
}

#[inline(always)]
pub fn sin<V: Vector>(x: V) -> V {
    shifted_sine(x, 0.0)
}

#[inline(always)]
pub fn cos<V: Vector>(x: V) -> V {
    shifted_sine(x, 0.5)
}

/// Without a fused multiply-add the reductions lose digits early.
#[inline(always)]
fn usable<V: Vector>(limit: f64) -> f64 {
    if <V::Simd as Simd>::IS_SCALAR { 0.0 } else { limit }
}

/// `marks`, with 1 in the lanes where `|x|` is past `limit` or NaN.
#[inline(always)]
pub fn mark_beyond<V: Vector>(limit: f64, x: V, marks: V) -> V {
    x.abs().if_less(x.constant(usable::<V>(limit)), marks, x.constant(1.0))
}

/// Gives those lanes the table's value.
#[cold]
#[inline(never)]
pub fn mend<V: Vector>(
    limit: f64,
    function: Function,
    arguments: &[V::Raw],
    results: &mut [V::Raw],
) {
    let arguments = bytemuck::cast_slice::<_, V::Real>(arguments).iter().map(|x| x.widen());
    for (argument, result) in arguments.zip(bytemuck::cast_slice_mut(results)) {
        if argument.abs() >= usable::<V>(limit) || argument.is_nan() {
            *result = V::Real::of(Op::Call(function).value([argument, 0.0, 0.0, 0.0]));
        }
    }
}
