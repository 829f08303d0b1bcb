//! Integrals of functions that are not negative, over the boxes of parameters of cells.
//!
//! Up to three dimensions an integral is a nest of adaptive integrals along lines. Each line is cut
//! where the formula may jump, peak or blow up, and a singular end is summed in shells or shown to
//! diverge. In more dimensions, or when the nest takes too long, it is a mean over scrambled Halton
//! points.

mod approach;
mod epsilon;
mod integrand;
mod landmarks;
mod line;
mod panel;
mod rounded;
mod scattered;
mod series;

use std::iter::Sum;
use std::ops::Add;

use pinn_geometry::{Points, Rng, Sampler};

pub(crate) use integrand::{Integrand, Term};

use crate::LossError;

/// The most axes that are integrated one inside another.
const MOST_NESTED_AXES: usize = 3;
/// Adaptive quadrature establishes a value if the error is at most this share of it.
const NESTED_ACCURACY: f64 = 1e-3;
/// An integrand is more than rounding noise if one of so many points gives it to this share.
const SIGNAL_POINTS: usize = 64;
const SIGNAL_ACCURACY: f64 = 1e-6;

/// The low end and the high end of an interval.
type Span = (f64, f64);

/// An integral of squares, as far as it could be established.
#[derive(Clone, Debug, PartialEq)]
pub enum Integral {
    /// It converges.
    Finite {
        /// Its value.
        value: f64,
        /// An estimate, not a proof, of how far that may be off.
        error: f64,
    },
    /// It diverges, or lies beyond the range of `f64`.
    Infinite,
    /// Neither could be shown, for this reason.
    Unknown(String),
}

impl Integral {
    /// A value without an error.
    pub fn exact(value: f64) -> Self {
        Self::new(value, 0.0)
    }

    fn new(value: f64, error: f64) -> Self {
        if value == f64::INFINITY { Self::Infinite } else { Self::Finite { value, error } }
    }

    /// The value, which may be infinite. `None` if it is not known.
    pub fn value(&self) -> Option<f64> {
        match self {
            Self::Finite { value, .. } => Some(*value),
            Self::Infinite => Some(f64::INFINITY),
            Self::Unknown(_) => None,
        }
    }

    /// Multiplied by a positive `factor`, which may be off by the share `uncertainty` of itself.
    pub(crate) fn times(self, factor: f64, uncertainty: f64) -> Self {
        let Self::Finite { value, error } = self else { return self };
        Self::new(value * factor, (error + value * uncertainty) * factor)
    }
}

impl Add for Integral {
    type Output = Self;

    /// No term is negative, so a sum with an infinite one is infinite whatever the other is.
    fn add(self, other: Self) -> Self {
        match (self, other) {
            (Self::Infinite, _) | (_, Self::Infinite) => Self::Infinite,
            (Self::Unknown(reason), _) | (_, Self::Unknown(reason)) => Self::Unknown(reason),
            (Self::Finite { value: a, error: e }, Self::Finite { value: b, error: f }) => {
                Self::new(a + b, e + f)
            }
        }
    }
}

impl Sum for Integral {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::exact(0.0), Self::add)
    }
}

/// A value of an integrand, or of an inner integral. It is infinite where that diverges, and NaN
/// where it is undefined.
#[derive(Clone, Copy, Debug, Default)]
struct Sample {
    value: f64,
    /// What the method may have missed. Infinite if nothing could be established.
    error: f64,
    /// What rounding in the integrand may have added, which no refinement removes.
    noise: f64,
}

impl Sample {
    fn exact(value: f64) -> Self {
        Self { value, ..Self::default() }
    }

    fn slack(self) -> f64 {
        self.error + self.noise
    }

    /// Whether it is finite and right to this share of itself.
    fn is_within(self, share: f64) -> bool {
        self.value.is_finite() && self.slack() <= share * self.value
    }

    fn times(self, factor: f64) -> Self {
        Self { value: self.value * factor, error: self.error * factor, noise: self.noise * factor }
    }
}

impl Sum for Sample {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::default(), |a, b| Self {
            value: a.value + b.value,
            error: a.error + b.error,
            noise: a.noise + b.noise,
        })
    }
}

/// Why an integration ended early.
#[derive(Debug)]
enum Stop {
    /// It has used all of its evaluations.
    Budget,
    Fault(LossError),
}

/// A function on a line, evaluated in batches.
type Curve<'a> = dyn FnMut(&[f64]) -> Result<Vec<Sample>, Stop> + 'a;

impl Integrand<'_> {
    /// The mean over its cell.
    pub fn mean(&mut self) -> Result<Integral, LossError> {
        self.mean_over(&self.spans.clone())
    }

    /// The mean over a box within its cell, which extends along the same axes.
    pub fn mean_over(&mut self, spans: &[Span]) -> Result<Integral, LossError> {
        let mut outcome = Err(Stop::Budget);
        if self.axes.len() <= MOST_NESTED_AXES && self.cell.is_continuous() {
            self.renew_budget();
            let mut point: Vec<f64> = spans.iter().map(|span| span.0).collect();
            outcome = self.nested(spans, &mut point, 0).map(|mean| (mean, NESTED_ACCURACY));
        }
        if let Err(Stop::Budget) = outcome {
            outcome = scattered::mean(self, spans).map(|mean| (mean, scattered::ACCURACY));
        }
        match outcome {
            Ok((mean, _)) if mean.value.is_nan() => Err(self.undefined()),
            // Noise excuses only an integrand that is nothing else. In any other it may hide a pole.
            Ok((mean, accuracy))
                if mean.noise > accuracy * mean.value && self.has_signal(spans)? =>
            {
                Ok(Integral::Unknown(
                    "rounding hides a part of the integrand, where it may diverge; write it so \
                     that less cancels"
                        .to_owned(),
                ))
            }
            Ok((mean, accuracy)) if mean.error <= accuracy * mean.value + mean.noise => {
                Ok(Integral::new(mean.value, mean.slack()))
            }
            Ok(_) | Err(Stop::Budget) => Ok(Integral::Unknown(
                "the integrand is too singular, too concentrated or too oscillatory for the \
                 quadrature to settle"
                    .to_owned(),
            )),
            Err(Stop::Fault(error)) => Err(error),
        }
    }

    /// Whether it stands clear of its rounding errors at some ordinary point of the box.
    fn has_signal(&mut self, spans: &[Span]) -> Result<bool, LossError> {
        let (mut points, mut rng) = (Points::new(spans.len()), Rng::new(0, 0));
        Sampler::LowDiscrepancy.spread(spans, SIGNAL_POINTS, &mut rng, |at| points.push(at));
        let is_clear = |sample: &Sample| sample.value > 0.0 && sample.is_within(SIGNAL_ACCURACY);
        Ok(self.samples(&points)?.iter().any(is_clear))
    }

    /// The mean along the free axes from `level` on, with the earlier ones fixed as in `point`.
    fn nested(&mut self, spans: &[Span], point: &mut [f64], level: usize) -> Result<Sample, Stop> {
        let (axis, is_innermost) = (self.axes[level], level + 1 == self.axes.len());
        let length = |(low, high): Span| high - low;
        let share = length(spans[axis]) / length(self.spans[axis]);
        let effort = line::Effort::new(self.axes.len(), is_innermost, share, self.has_network());
        let cuts = self.landmarks.along(axis, spans[axis], point, effort.scan_points());
        let mut curve = |positions: &[f64]| {
            let mut rows = Vec::new();
            let mut inner = Vec::new();
            for &position in positions {
                point[axis] = position;
                match is_innermost {
                    true => rows.extend_from_slice(point),
                    false => inner.push(self.nested(spans, point, level + 1)?),
                }
            }
            if is_innermost { self.at(rows) } else { Ok(inner) }
        };
        let integral = line::integral(&mut curve, spans[axis], cuts, effort)?;
        Ok(integral.times(length(spans[axis]).recip()))
    }
}
