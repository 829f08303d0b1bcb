//! Numbers of twice the precision of `f64`, for the one sum in which waves cancel most.

use std::ops::{Add, Mul, Neg};

use crate::rounding::two_sum;

/// The sum of a float and a rest within half of its last place. Underflow aside, a sum is off by
/// less than 1e-31 of the sizes of its terms, and a product by less than 1e-31 of itself: what is
/// rounded or left out is at most eight roundings of a rounding.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Double {
    pub high: f64,
    low: f64,
}

const QUARTER_TURN: Double =
    Double { high: std::f64::consts::FRAC_PI_2, low: 6.123233995736766e-17 };

impl Double {
    pub fn of(high: f64) -> Self {
        Self { high, low: 0.0 }
    }

    fn sum(a: f64, b: f64) -> Self {
        let (high, low) = two_sum(a, b);
        Self { high, low }
    }

    fn reciprocal(n: f64) -> Self {
        let high = n.recip();
        Self { high, low: (-high).mul_add(n, 1.0) / n }
    }

    /// The sine after 0 to 3 more quarter turns, each within 1e-20, if the size is at most 1e6.
    pub fn sines(self) -> [Self; 4] {
        let turns = (self.high / QUARTER_TURN.high).round();
        let rest = self + QUARTER_TURN * Self::of(-turns);
        let (sine, cosine) = (rest * series(rest * rest, 1.0), series(rest * rest, 0.0));
        let mut sines = [sine, cosine, -sine, -cosine];
        sines.rotate_left(turns.rem_euclid(4.0) as usize);
        sines
    }
}

/// `cos(x)` if `odd` is 0 and `sin(x)/x` if it is 1, given a `square` of `x` below 0.62.
///
/// The terms left out are below 1e-29. Those from `x^8` on are summed in floats, to four roundings,
/// and enter with a factor below 4e-6: less than 2e-21.
fn series(square: Double, odd: f64) -> Double {
    let divisor = |k: i32| (f64::from(2 * k) + odd) * (f64::from(2 * k - 1) + odd);
    let tail = (5..=12).rev().fold(1.0, |sum, k| 1.0 - square.high * sum / divisor(k));
    let step = |sum, k| Double::of(1.0) + -(square * Double::reciprocal(divisor(k)) * sum);
    (1..=4).rev().fold(Double::of(tail), step)
}

impl Add for Double {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let (sum, error) = two_sum(self.high, other.high);
        Self::sum(sum, error + (self.low + other.low))
    }
}

impl Mul for Double {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        let product = self.high * other.high;
        let error = self.high.mul_add(other.high, -product);
        Self::sum(product, error + (self.high * other.low + self.low * other.high))
    }
}

impl Neg for Double {
    type Output = Self;

    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}
