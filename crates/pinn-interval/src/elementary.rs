//! The ranges of powers and of the elementary functions.

use crate::Interval;
use crate::rounding::{self, library};

const HALF: Interval = Interval::point(0.5);
const UNIT: Interval = Interval::new(-1.0, 1.0);

impl Interval {
    /// The absolute value.
    pub fn abs(self) -> Self {
        Self::new(self.mignitude(), self.magnitude())
    }

    /// The greater of the two.
    pub fn max(self, other: Self) -> Self {
        self.corners(other, |a, b| (a.max(b), a.max(b)))
    }

    /// The square root.
    pub fn sqrt(self) -> Self {
        if self.lower() < 0.0 {
            return Self::UNDEFINED;
        }
        Self::new(rounding::root(self.lower()).0, rounding::root(self.upper()).1)
    }

    /// A whole power, with `0^0 = 1`.
    pub fn powi(self, n: i32) -> Self {
        let base = if n < 0 { Self::ONE / self } else { self };
        let base = if n % 2 == 0 { base.abs() } else { base };
        // An odd power rises everywhere, and an even one where the base is not negative.
        base.at_ends(|end| match n {
            0 => Self::ONE,
            _ => by_squaring(Self::point(end), n.unsigned_abs(), |&a, &b| a * b),
        })
    }

    /// Any power. A base that may be negative needs an exponent that is exactly whole.
    pub fn pow(self, exponent: Self) -> Self {
        if let Some(n) = exponent.as_whole() {
            return self.powi(n);
        }
        if self.lower() < 0.0 || (self.lower() == 0.0 && exponent.lower() <= 0.0) {
            return Self::UNDEFINED;
        }
        let exact_or_rounded = |a: f64, b| match a == 0.0 || a == 1.0 {
            true => (a, a),
            false => library(pxfm::f_pow(a, b)),
        };
        self.corners(exponent, exact_or_rounded).limited(0.0, f64::MAX)
    }

    pub(crate) fn as_whole(self) -> Option<i32> {
        let n = self.lower() as i32;
        (self == Self::point(n.into())).then_some(n)
    }

    /// The exponential.
    pub fn exp(self) -> Self {
        self.ends(pxfm::f_exp, (0.0, 1.0)).limited(0.0, f64::MAX)
    }

    pub(crate) fn log(self) -> Self {
        if self.lower() > 0.0 { self.ends(pxfm::f_log, (1.0, 0.0)) } else { Self::UNDEFINED }
    }

    pub(crate) fn sinh(self) -> Self {
        self.ends(pxfm::f_sinh, (0.0, 0.0))
    }

    pub(crate) fn cosh(self) -> Self {
        self.abs().ends(pxfm::f_cosh, (0.0, 1.0)).limited(1.0, f64::MAX)
    }

    pub(crate) fn tanh(self) -> Self {
        self.ends(pxfm::f_tanh, (0.0, 0.0)).limited(-1.0, 1.0)
    }

    /// It falls with the absolute value, and is written so that nothing overflows.
    pub(crate) fn sech(self) -> Self {
        let range = self.abs().at_ends(|end| {
            let decay = Self::point(-end).exp();
            (decay + decay) / (Self::ONE + decay * decay)
        });
        range.limited(0.0, 1.0)
    }

    pub(crate) fn atan(self) -> Self {
        self.ends(pxfm::f_atan, (0.0, 0.0))
    }

    pub(crate) fn erf(self) -> Self {
        self.ends(pxfm::f_erf, (0.0, 0.0)).limited(-1.0, 1.0)
    }

    /// The sine.
    pub fn sin(self) -> Self {
        self.ends(pxfm::f_sin, (0.0, 0.0)).with_crests(self / Self::PI - HALF)
    }

    /// The cosine.
    pub fn cos(self) -> Self {
        self.ends(pxfm::f_cos, (0.0, 1.0)).with_crests(self / Self::PI)
    }

    /// It rises between poles, which lie where `self/pi - 1/2` is whole.
    pub(crate) fn tan(self) -> Self {
        let phase = self / Self::PI - HALF;
        let has_pole = phase.lower().ceil() <= phase.upper();
        if has_pole { Self::UNDEFINED } else { self.ends(pxfm::f_tan, (0.0, 0.0)) }
    }

    /// Adds the extremes of a wave to its values at the ends. It is 1 where `phase` is even, -1
    /// where that is odd, and monotone in between.
    fn with_crests(self, phase: Self) -> Self {
        let (first, last) = (phase.lower().ceil(), phase.upper().floor());
        let range = if first > last {
            self
        } else if first < last {
            self.hull(UNIT)
        } else {
            self.hull(if first % 2.0 == 0.0 { Self::ONE } else { -Self::ONE })
        };
        range.limited(-1.0, 1.0)
    }

    /// The hull of a library function at both ends: its range, if it is monotone. `exact` is an
    /// argument and the value there.
    fn ends(self, function: fn(f64) -> f64, exact: (f64, f64)) -> Self {
        self.at_ends(|end| {
            let (low, high) = library(function(end));
            if end == exact.0 { Self::point(exact.1) } else { Self::new(low, high) }
        })
    }

    fn at_ends(self, at: impl Fn(f64) -> Self) -> Self {
        match (self.is_defined(), self.lower() == self.upper()) {
            (false, _) => Self::UNDEFINED,
            (true, true) => at(self.lower()),
            (true, false) => at(self.lower()).hull(at(self.upper())),
        }
    }

    /// Cuts off what rounding added beyond the values that a function can take.
    fn limited(self, low: f64, high: f64) -> Self {
        if self.is_defined() { self.meet(Self::new(low, high)) } else { self }
    }
}

/// `base^n`, for `n` of at least 1.
pub(crate) fn by_squaring<T: Clone>(base: T, n: u32, times: impl Fn(&T, &T) -> T) -> T {
    (0..n.ilog2()).rev().fold(base.clone(), |power, bit| {
        let square = times(&power, &power);
        if n >> bit & 1 == 1 { times(&square, &base) } else { square }
    })
}
