//! One float, or eight side by side, so that the same code serves a formula and a layer.
//!
//! Every operation is rounded on its own, so the bits are the same on every processor.

use std::fmt::Debug;
use std::ops::{Add, Div, Index, Mul, Neg, Sub};

use crate::{Interval, rounding};

/// A float for each of some functions.
pub trait Lanes:
    Copy
    + Debug
    + PartialEq
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
{
    /// How many.
    const COUNT: usize;
    /// An interval for each.
    type Intervals: Copy + Debug + Index<usize, Output = Interval>;

    /// With `value(i)` in lane `i`.
    fn from_fn(value: impl FnMut(usize) -> f64) -> Self;
    /// With `value(i)` in lane `i`.
    fn intervals(value: impl FnMut(usize) -> Interval) -> Self::Intervals;
    /// One of them.
    fn lane(&self, index: usize) -> f64;

    /// The same in each.
    #[inline(always)]
    fn splat(value: f64) -> Self {
        Self::from_fn(|_| value)
    }

    /// The absolute values.
    #[inline(always)]
    fn size(self) -> Self {
        Self::from_fn(|i| self.lane(i).abs())
    }

    /// The same bound as `rounding::above`, for each.
    #[inline(always)]
    fn above(self, roundings: usize) -> Self {
        Self::from_fn(|i| rounding::above(self.lane(i), roundings))
    }
}

impl Lanes for f64 {
    const COUNT: usize = 1;
    type Intervals = [Interval; 1];

    #[inline(always)]
    fn from_fn(mut value: impl FnMut(usize) -> f64) -> Self {
        value(0)
    }

    #[inline(always)]
    fn intervals(value: impl FnMut(usize) -> Interval) -> Self::Intervals {
        std::array::from_fn(value)
    }

    #[inline(always)]
    fn lane(&self, _: usize) -> f64 {
        *self
    }
}

/// Eight floats, which the compiler keeps in vector registers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
pub struct Eight([f64; 8]);

impl Lanes for Eight {
    const COUNT: usize = 8;
    type Intervals = [Interval; 8];

    #[inline(always)]
    fn from_fn(mut v: impl FnMut(usize) -> f64) -> Self {
        Self([v(0), v(1), v(2), v(3), v(4), v(5), v(6), v(7)])
    }

    #[inline(always)]
    fn intervals(value: impl FnMut(usize) -> Interval) -> Self::Intervals {
        std::array::from_fn(value)
    }

    #[inline(always)]
    fn lane(&self, index: usize) -> f64 {
        self.0[index]
    }
}

macro_rules! lane_by_lane {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Eight {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_fn(|i| self.0[i].$method(other.0[i]))
            }
        }
    )*};
}

lane_by_lane!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Eight {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::from_fn(|i| -self.0[i])
    }
}

/// The sum of eight terms, none of which goes through more than three additions.
#[inline(always)]
pub(crate) fn sum_of_eight<L: Lanes>(term: impl Fn(usize) -> L) -> L {
    ((term(0) + term(4)) + (term(2) + term(6))) + ((term(1) + term(5)) + (term(3) + term(7)))
}

/// Runs `job` with the widest vectors that the processor has. Only inlined code gains from it.
#[inline(always)]
pub(crate) fn vectorised<T>(job: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(job)
}
