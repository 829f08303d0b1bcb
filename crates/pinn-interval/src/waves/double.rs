//! Numbers of twice the precision of `f64`, for the one sum in which waves cancel most.

use std::ops::{Add, Mul, Neg};

use crate::lanes::{Eight, Lanes, vectorised};
use crate::rounding::two_sum;

/// The sum of a float and a rest within half of its last place. Underflow aside, a sum is off by
/// less than 1e-31 of the sizes of its terms, and a product by less than 1e-31 of itself: what is
/// rounded or left out is at most eight roundings of a rounding.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Double<L = f64> {
    pub high: L,
    low: L,
}

const QUARTER_TURN: Double =
    Double { high: std::f64::consts::FRAC_PI_2, low: 6.123233995736766e-17 };

impl<L: Lanes> Double<L> {
    #[inline(always)]
    pub fn of(high: L) -> Self {
        Self { high, low: L::splat(0.0) }
    }

    #[inline(always)]
    fn splat(value: Double) -> Self {
        Self { high: L::splat(value.high), low: L::splat(value.low) }
    }

    #[inline(always)]
    fn lane(&self, index: usize) -> Double {
        Double { high: self.high.lane(index), low: self.low.lane(index) }
    }

    #[inline(always)]
    fn sum(a: L, b: L) -> Self {
        let (high, low) = two_sum(a, b);
        Self { high, low }
    }
}

#[inline(always)]
fn reciprocal(n: f64) -> Double {
    let high = n.recip();
    Double { high, low: (-high).mul_add(n, 1.0) / n }
}

/// For each of `phases`, the sine after 0 to 3 more quarter turns. Each is within 1e-20, if the size
/// of the phase is at most 1e6.
pub(super) fn sines(phases: &[Double]) -> Vec<[Double; 4]> {
    let mut all = Vec::with_capacity(phases.len());
    for phases in phases.chunks(Eight::COUNT) {
        let own = |i: usize| phases.get(i).copied().unwrap_or_default();
        let phase =
            Double { high: Eight::from_fn(|i| own(i).high), low: Eight::from_fn(|i| own(i).low) };
        let (turns, sine, cosine) = vectorised(
            #[inline(always)]
            || reduced(phase),
        );
        all.extend((0..phases.len()).map(|i| {
            let cycle = [sine.lane(i), cosine.lane(i), -sine.lane(i), -cosine.lane(i)];
            let first = (turns.lane(i) as i64).rem_euclid(4) as usize;
            std::array::from_fn(|more| cycle[(first + more) % 4])
        }));
    }
    all
}

/// The nearest number of quarter turns, and the sine and the cosine of the rest.
#[inline(always)]
fn reduced(phase: Double<Eight>) -> (Eight, Double<Eight>, Double<Eight>) {
    let turns = Eight::from_fn(
        #[inline(always)]
        |i| (phase.high.lane(i) / QUARTER_TURN.high).round(),
    );
    let rest = phase + Double::splat(QUARTER_TURN) * Double::of(-turns);
    (turns, rest * series(rest * rest, 1.0), series(rest * rest, 0.0))
}

/// `cos(x)` if `odd` is 0 and `sin(x)/x` if it is 1, given a `square` of `x` below 0.62.
///
/// The terms left out are below 1e-29. Those from `x^8` on are summed in floats, to four roundings,
/// and enter with a factor below 4e-6: less than 2e-21.
#[inline(always)]
fn series(square: Double<Eight>, odd: f64) -> Double<Eight> {
    let divisor = |k: i32| (f64::from(2 * k) + odd) * (f64::from(2 * k - 1) + odd);
    let (one, mut tail) = (Eight::splat(1.0), Eight::splat(1.0));
    for k in (5..13).rev() {
        tail = one - square.high * tail / Eight::splat(divisor(k));
    }
    let mut sum = Double::of(tail);
    for k in (1..5).rev() {
        sum = Double::of(one) + -(square * Double::splat(reciprocal(divisor(k))) * sum);
    }
    sum
}

impl<L: Lanes> Add for Double<L> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let (sum, error) = two_sum(self.high, other.high);
        Self::sum(sum, error + (self.low + other.low))
    }
}

impl<L: Lanes> Mul for Double<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let product = self.high * other.high;
        let error = L::from_fn(
            #[inline(always)]
            |i| self.high.lane(i).mul_add(other.high.lane(i), -product.lane(i)),
        );
        Self::sum(product, error + (self.high * other.low + self.low * other.high))
    }
}

impl<L: Lanes> Neg for Double<L> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}
