//! What training did, and why it ended.

use std::fmt;

use pinn_problem::Keep;
use serde::{Deserialize, Serialize};

/// Why training ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// Every step was taken.
    Steps,
    /// The time ran out, so the result depends on the machine's speed.
    Seconds,
    /// The estimated error is within the tolerance.
    Tolerance,
    /// Nothing that was tried lowered the error any further.
    Stalled,
    /// The caller asked to stop.
    Interrupted,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Steps => "ran every step",
            Self::Seconds => "ran out of time, so another run may differ",
            Self::Tolerance => "reached the tolerance",
            Self::Stalled => "could get no further",
            Self::Interrupted => "was interrupted",
        })
    }
}

/// What training did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// How the kept weights were found.
    pub method: String,
    /// The steps taken.
    pub steps: u64,
    /// The time that they took.
    pub seconds: f64,
    /// The loss of the weights that were kept.
    pub loss: f64,
    /// Why it ended.
    pub stop: Stop,
    /// Whether the last weights were kept, or those with the lowest loss.
    pub kept: Keep,
    /// The number of steps after which the kept weights were reached.
    pub kept_step: u64,
}

/// What one call of [`train`](crate::train) did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Round {
    /// The steps taken.
    pub steps: u64,
    /// The loss of the weights that were kept.
    pub loss: f64,
    /// The number of steps after which those were reached.
    pub kept_step: u64,
    /// Why it ended.
    pub stop: Stop,
}

/// Why training has no result.
#[derive(Debug, thiserror::Error)]
pub enum TrainError {
    /// The loss was NaN or infinite after this many steps.
    #[error("the loss is not finite after {0} steps")]
    Diverged(u64),
    /// The device failed.
    #[error(transparent)]
    Device(#[from] candle_core::Error),
}
