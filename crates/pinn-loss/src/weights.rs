//! Numbers whose side conditions hold by type.

use crate::LossError;

/// How far from 1 the masses may sum, to allow for rounding.
const MASS_SLACK: f64 = 1e-12;

/// A positive, finite weight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weight(f64);

impl Weight {
    /// The weight 1.
    pub const ONE: Self = Self(1.0);

    /// Refuses 0, a negative number, infinity and NaN.
    pub fn new(value: f64) -> Result<Self, LossError> {
        if value > 0.0 && value.is_finite() {
            Ok(Self(value))
        } else {
            Err(LossError::Weight(value))
        }
    }

    /// The number.
    pub fn get(self) -> f64 {
        self.0
    }
}

/// A probability measure on finitely many boundary points, from left to right.
#[derive(Clone, Debug, PartialEq)]
pub struct Masses(Vec<f64>);

impl Masses {
    /// Refuses masses that are negative or do not sum to 1.
    pub fn new(masses: Vec<f64>) -> Result<Self, LossError> {
        let sums_to_one = (masses.iter().sum::<f64>() - 1.0).abs() <= MASS_SLACK;
        match sums_to_one && masses.iter().all(|&mass| mass >= 0.0) {
            true => Ok(Self(masses)),
            false => Err(LossError::Masses(masses)),
        }
    }

    /// The same mass on each of `count` points.
    pub fn equal(count: usize) -> Result<Self, LossError> {
        Self::new(vec![1.0 / count as f64; count])
    }

    /// The masses.
    pub fn get(&self) -> &[f64] {
        &self.0
    }
}

/// The share of a mean that each point of a set has.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shares {
    Equal(f64),
    Each(Vec<f64>),
}

impl Shares {
    /// Those of `count` points that were drawn from a measure.
    pub fn of_sample(count: usize, kind: &'static str) -> Result<Self, LossError> {
        if count == 0 {
            Err(LossError::NoPoints(kind))
        } else {
            Ok(Self::Equal(1.0 / count as f64))
        }
    }

    pub fn at(&self, point: usize) -> f64 {
        match self {
            Self::Equal(share) => *share,
            Self::Each(shares) => shares[point],
        }
    }
}
