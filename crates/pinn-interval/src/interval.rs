//! Closed intervals, and their four operations rounded outward.

use std::ops::{Add, Div, Mul, Neg, Sub};

use pinn_expr::Number;

use crate::rounding;

/// A closed interval with finite ends, or [`Interval::UNDEFINED`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    low: f64,
    high: f64,
}

impl Interval {
    /// No enclosure: the value may be undefined, or too large for `f64`. Its ends are infinite, so
    /// a maximum cannot drop it as it would NaN.
    pub const UNDEFINED: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };
    /// Exactly 0.
    pub const ZERO: Self = Self::point(0.0);
    /// Exactly 1.
    pub const ONE: Self = Self::point(1.0);
    /// The floats on either side of pi.
    pub const PI: Self = Self::new(std::f64::consts::PI, std::f64::consts::PI.next_up());

    /// Undefined unless the ends are finite and in order.
    #[inline]
    pub const fn new(low: f64, high: f64) -> Self {
        let is_valid = low.is_finite() && high.is_finite() && low <= high;
        if is_valid { Self { low, high } } else { Self::UNDEFINED }
    }

    /// One float, taken as exact.
    #[inline]
    pub const fn point(value: f64) -> Self {
        Self::new(value, value)
    }

    /// Everything within `radius` of `centre`.
    pub fn ball(centre: f64, radius: f64) -> Self {
        Self::point(centre) + Self::new(-radius, radius)
    }

    /// An exact literal, given the float `nearest` to it.
    pub(crate) fn literal(number: &Number, nearest: f64) -> Self {
        let (top, bottom) = (number.as_rational().numer(), number.as_rational().denom());
        let over_power_of_two = bottom.trailing_zeros() == Some(bottom.bits() - 1);
        if over_power_of_two && top.bits() <= 53 && bottom.bits() <= 1000 {
            return Self::point(nearest);
        }
        Self::new(nearest.next_down(), nearest.next_up())
    }

    /// Whether this is an enclosure.
    #[inline]
    pub fn is_defined(self) -> bool {
        self.high.is_finite()
    }

    /// The low end; minus infinity if undefined.
    pub fn lower(self) -> f64 {
        self.low
    }

    /// The high end; infinity if undefined.
    pub fn upper(self) -> f64 {
        self.high
    }

    /// A float in the interval, near its middle; 0 if undefined.
    pub fn middle(self) -> f64 {
        if self.is_defined() { self.low.midpoint(self.high) } else { 0.0 }
    }

    /// An upper bound on the length.
    pub fn width(self) -> f64 {
        rounding::sum(self.high, -self.low).1
    }

    /// The largest absolute value.
    pub fn magnitude(self) -> f64 {
        self.high.max(-self.low)
    }

    /// The least absolute value.
    pub fn mignitude(self) -> f64 {
        self.low.max(-self.high).max(0.0)
    }

    /// Whether `value` cannot be ruled out.
    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    /// Whether no number is in both.
    pub fn is_apart_from(self, other: Self) -> bool {
        self.high < other.low || other.high < self.low
    }

    /// The least interval that holds both.
    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// What two enclosures of the same value have in common. One that is undefined says nothing.
    pub fn meet(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    /// The two halves, unless there is no float between the ends.
    pub fn halves(self) -> Option<[Self; 2]> {
        let middle = self.middle();
        let has_room = self.is_defined() && self.low < middle && middle < self.high;
        has_room.then(|| [Self::new(self.low, middle), Self::new(middle, self.high)])
    }

    /// Holds the points at `positions`, which run from -1 at the low end to 1 at the high end.
    pub(crate) fn part(self, positions: Self) -> Self {
        let [low, high] = [self.low, self.high].map(|end| Self::point(end) * Self::point(0.5));
        ((low + high) + (high - low) * positions).meet(self)
    }

    /// The Euclidean length of a vector, at any scale.
    pub fn norm(components: &[Self]) -> Self {
        let largest = components.iter().map(|c| c.magnitude()).fold(0.0, f64::max);
        if largest == 0.0 {
            return Self::ZERO;
        }
        let scale = Self::point(largest);
        let squares = components.iter().fold(Self::ZERO, |sum, &c| sum + (c / scale).powi(2));
        squares.sqrt() * scale
    }

    /// The range of a function that is monotone in each operand while the other is held, and so has
    /// its extremes at the corners. `bounds` brackets it at one corner.
    #[inline]
    pub(crate) fn corners(self, other: Self, bounds: impl Fn(f64, f64) -> (f64, f64)) -> Self {
        if !(self.is_defined() && other.is_defined()) {
            return Self::UNDEFINED;
        }
        let at = |a, b| {
            let (low, high) = bounds(a, b);
            Self::new(low, high)
        };
        let along = |a| match other.low == other.high {
            true => at(a, other.low),
            false => at(a, other.low).hull(at(a, other.high)),
        };
        if self.low == self.high { along(self.low) } else { along(self.low).hull(along(self.high)) }
    }
}

impl Neg for Interval {
    type Output = Self;

    fn neg(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }
}

impl Add for Interval {
    type Output = Self;

    /// An undefined operand leaves both ends infinite or NaN.
    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(rounding::sum(self.low, other.low).0, rounding::sum(self.high, other.high).1)
    }
}

impl Sub for Interval {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Interval {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        // Where no sign is in doubt, two corners are enough.
        let has_sign = |a: Self| a.low > 0.0 || a.high < 0.0;
        if !(has_sign(self) && has_sign(other)) {
            return self.corners(other, rounding::product);
        }
        let least = rounding::product(self.mignitude(), other.mignitude()).0;
        let size = Self::new(least, rounding::product(self.magnitude(), other.magnitude()).1);
        if (self.low > 0.0) == (other.low > 0.0) { size } else { -size }
    }
}

impl Div for Interval {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        if other.contains(0.0) { Self::UNDEFINED } else { self.corners(other, rounding::quotient) }
    }
}
