//! Numbers whose side conditions hold by type.

use pinn_problem::Problem;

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

/// The weights that a problem states, with 1 for each that it leaves out.
#[derive(Clone, Debug, PartialEq)]
pub struct StatedWeights {
    /// By equation.
    pub equations: Vec<Weight>,
    /// By condition.
    pub conditions: Vec<Weight>,
}

impl StatedWeights {
    /// Reads `[loss]`.
    pub fn of(problem: &Problem) -> Result<Self, LossError> {
        let read = |each: &Option<Vec<f64>>, all: Option<f64>, count| {
            let weights = each.clone().unwrap_or_else(|| vec![all.unwrap_or(1.0); count]);
            weights.into_iter().map(Weight::new).collect::<Result<_, _>>()
        };
        let loss = problem.loss();
        Ok(Self {
            equations: read(
                &loss.equation_weights,
                loss.residual_weight,
                problem.equations().len(),
            )?,
            conditions: read(
                &loss.condition_weights,
                loss.boundary_weight,
                problem.conditions().len(),
            )?,
        })
    }

    /// The largest among the equations and among the conditions, which the schedule goes by.
    pub fn largest(&self) -> [Weight; 2] {
        [&self.equations, &self.conditions].map(|weights| {
            weights.iter().copied().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or(Weight::ONE)
        })
    }
}

/// The weight of a squared seminorm: finite and not negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PenaltyWeight(f64);

impl PenaltyWeight {
    /// No penalty.
    pub const ZERO: Self = Self(0.0);

    /// Refuses a negative number, infinity and NaN.
    pub fn new(value: f64) -> Result<Self, LossError> {
        match value >= 0.0 && value.is_finite() {
            true => Ok(Self(value)),
            false => Err(LossError::PenaltyWeight(value)),
        }
    }

    /// The number.
    pub fn get(self) -> f64 {
        self.0
    }

    /// The weight times the square of `seminorm`. The weight 0 gives 0 even if that is infinite.
    pub fn penalty(self, seminorm: f64) -> Result<f64, LossError> {
        match seminorm >= 0.0 {
            true if self == Self::ZERO => Ok(0.0),
            true => Ok(self.0 * seminorm * seminorm),
            false => Err(LossError::NotASeminorm(seminorm)),
        }
    }
}

/// A probability measure on finitely many points: the ends of a line, from left to right, or the
/// nodes of a quadrature rule.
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

    /// Masses in proportion to `weights`, which are not negative and have a positive, finite sum.
    pub fn in_proportion_to(weights: Vec<f64>) -> Result<Self, LossError> {
        let sum: f64 = weights.iter().sum();
        match sum > 0.0 && sum.is_finite() && weights.iter().all(|&weight| weight >= 0.0) {
            true => Ok(Self(weights.into_iter().map(|weight| weight / sum).collect())),
            false => Err(LossError::NodeWeights),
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
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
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
