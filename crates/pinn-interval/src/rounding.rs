//! Directed rounding, built on the processor's rounding to nearest.
//!
//! Each operation gives the floats just below and just above the exact result. They are equal if it
//! is a float, which keeps `sqrt(1 - x^2)` defined at 1.

use std::hint::select_unpredictable;

use crate::lanes::Lanes;

/// Above this size the error of a product is itself a float, so its sign can be read.
const TINY: f64 = 1e-270;

/// `n` roundings in a row change a value by at most `n * ROUNDING` of its size, or of the size of
/// the result. That is `EPSILON/2` with room for the higher powers, for `n` up to 10^8.
pub(crate) const ROUNDING: f64 = 0.500_001 * f64::EPSILON;

/// `excess` has the sign of the exact result minus `nearest`. NaN stands for an unknown sign.
#[inline]
fn around(nearest: f64, excess: f64) -> (f64, f64) {
    // The sign is as good as random, so a branch would be mispredicted half of the time.
    let nearest_or = |is_bound, next: f64| {
        f64::from_bits(select_unpredictable(is_bound, nearest.to_bits(), next.to_bits()))
    };
    (nearest_or(excess >= 0.0, nearest.next_down()), nearest_or(excess <= 0.0, nearest.next_up()))
}

/// Both neighbours of a nonzero result that may have underflowed. Its sign is always right.
fn around_tiny(nearest: f64) -> (f64, f64) {
    let (below, above) = around(nearest, f64::NAN);
    if nearest.is_sign_positive() { (below.max(0.0), above) } else { (below, above.min(0.0)) }
}

/// Knuth's two-sum: the rounded sum, and its error exactly, or NaN if a step overflows.
#[inline(always)]
pub(crate) fn two_sum<L: Lanes>(a: L, b: L) -> (L, L) {
    let nearest = a + b;
    let b_part = nearest - a;
    (nearest, (a - (nearest - b_part)) + (b - b_part))
}

#[inline]
pub(crate) fn sum(a: f64, b: f64) -> (f64, f64) {
    let (nearest, error) = two_sum(a, b);
    around(nearest, error)
}

#[inline]
pub(crate) fn product(a: f64, b: f64) -> (f64, f64) {
    let nearest = a * b;
    if nearest.abs() < TINY && a != 0.0 && b != 0.0 {
        return around_tiny(nearest);
    }
    around(nearest, a.mul_add(b, -nearest))
}

/// `b` is not 0.
pub(crate) fn quotient(a: f64, b: f64) -> (f64, f64) {
    let nearest = a / b;
    if a.abs() < TINY && a != 0.0 {
        return around_tiny(nearest);
    }
    around(nearest, (-nearest).mul_add(b, a) * b.signum())
}

/// `a` is not negative.
pub(crate) fn root(a: f64) -> (f64, f64) {
    let nearest = a.sqrt();
    if a < TINY && a != 0.0 {
        return around_tiny(nearest);
    }
    around(nearest, (-nearest).mul_add(nearest, a))
}

/// Bounds on a function that `pxfm` gave as `nearest`. It claims about half a unit in the last
/// place; two steps allow for at least one whole unit, even beside a power of 2.
pub(crate) fn library(nearest: f64) -> (f64, f64) {
    (nearest.next_down().next_down(), nearest.next_up().next_up())
}

/// An upper bound on a sum of products of numbers that are not negative, given its value in `f64`
/// and the most roundings that any one term went through.
///
/// Each rounding loses a factor of at most `1 - EPSILON/2`. An underflow loses at most `2^-1075`,
/// so the last term covers `2^52` of them, provided that the caller multiplies none of them up.
#[inline(always)]
pub(crate) fn above(computed: f64, roundings: usize) -> f64 {
    computed * (1.0 + (roundings + 4) as f64 * f64::EPSILON) + f64::MIN_POSITIVE
}
