//! The median and range over seeds. A seed that failed counts as infinitely bad.

use std::fmt;

use serde::Serialize;

use crate::Short;
use crate::figure::serialize;

/// The middle and the extremes of some figures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// The middle figure, or the mean of the middle two.
    #[serde(serialize_with = "serialize")]
    pub median: f64,
    /// The least.
    #[serde(serialize_with = "serialize")]
    pub min: f64,
    /// The greatest.
    #[serde(serialize_with = "serialize")]
    pub max: f64,
}

impl Spread {
    /// The spread of `values`, all NaN if one of them is. `None` if there are none.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut sorted: Vec<f64> = values.into_iter().collect();
        if sorted.iter().any(|value| value.is_nan()) {
            sorted.fill(f64::NAN);
        }
        sorted.sort_by(f64::total_cmp);
        let (min, max) = (*sorted.first()?, *sorted.last()?);
        let median = sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2]);
        Some(Self { median, min, max })
    }

    /// The spread of one figure over some seeds, and `failed` more. A seed that lacks it counts as
    /// infinitely bad, unless all do.
    pub fn over_seeds(figures: &[Option<f64>], failed: usize) -> Option<Self> {
        let all = figures.iter().copied().chain(std::iter::repeat_n(None, failed));
        let is_known = figures.iter().any(Option::is_some);
        is_known.then(|| Self::of(all.map(|figure| figure.unwrap_or(f64::INFINITY))))?
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "median {}, range {} to {}", Short(self.median), Short(self.min), Short(self.max))
    }
}

/// How the results vary from seed to seed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Statistics {
    /// Against the exact solution.
    pub relative_l2: Option<Spread>,
    /// The largest error against the exact solution.
    pub max_error: Option<Spread>,
    /// The estimate of the largest error.
    pub estimate: Option<Spread>,
    /// The root mean square residual of the first equation at fresh points.
    pub fresh_rms: Option<Spread>,
    /// The seeds that gave no result.
    pub failed: usize,
}
