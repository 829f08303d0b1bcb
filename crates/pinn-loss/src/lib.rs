//! The loss functionals of physics-informed neural networks.
//!
//! [`Empirical`] is the definition, on residuals that are numbers or candle tensors. [`Objective`]
//! is the same loss of a whole problem as a weighted sum of squared rows, on the fused kernel.
//! [`Population`] integrates instead of summing, and [`Regularized`] adds Hölder seminorms.
//!
//! ```
//! use pinn_loss::{Empirical, Masses, Weight};
//!
//! let masses = Masses::new(vec![0.25, 0.75])?;
//! let loss = Empirical::exact_boundary(Weight::new(2.0)?, Weight::new(4.0)?, masses);
//! assert_eq!(loss.value(&[-1.5, -3.0], &[0.0, 1.0])?, 14.25);
//! # Ok::<(), pinn_loss::LossError>(())
//! ```

mod collocation;
mod cover;
mod diagnose;
mod draw;
mod empirical;
mod focus;
mod measure;
mod measured;
mod model;
mod nearest;
mod objective;
mod on_device;
mod pairs;
mod penalty;
mod point_file;
mod population;
mod programs;
mod quadrature;
mod regularized;
mod residuals;
mod seminorm;
mod spread;
mod squares;
mod weights;

pub use collocation::{Collocation, PointPlan};
pub use cover::Cover;
pub use diagnose::{NotFinite, describe_point};
pub use empirical::Empirical;
pub use focus::Focus;
pub use measured::Misfit;
pub use objective::Objective;
pub use on_device::OnDevice;
pub use pairs::Pairs;
pub use penalty::{Penalty, schedule_confidence};
pub use population::Population;
pub use programs::{Programs, RowWeights};
pub use quadrature::Integral;
pub use regularized::Regularized;
pub use residuals::Residuals;
pub use seminorm::{Enclosure, HolderExponent, Region, seminorm, seminorm_bound};
pub use spread::{CROWDING, Spread, facing_points, layer_points};
pub use squares::Squares;
pub use weights::{Masses, PenaltyWeight, StatedWeights, Weight};

/// Why a loss cannot be set up or has no value.
#[derive(Debug, thiserror::Error)]
pub enum LossError {
    /// A weight is not positive and finite.
    #[error("a loss weight must be positive and finite, but it is {0}")]
    Weight(f64),
    /// A Hölder exponent is out of range.
    #[error("the Hölder exponent must be above 0 and at most 1, but it is {0}")]
    Exponent(f64),
    /// The masses are not a probability measure.
    #[error("boundary masses must not be negative and must sum to 1, but they are {0:?}")]
    Masses(Vec<f64>),
    /// The exact boundary sum needs every point once.
    #[error(
        "there are {masses} boundary masses but {values} boundary residuals; give one for each end"
    )]
    BoundaryCount {
        /// The number of masses.
        masses: usize,
        /// The number of residuals.
        values: usize,
    },
    /// A Hölder weight is `"schedule"`, but the measure lacks the constants that this rests on.
    #[error("the Hölder weight `schedule` is not defined here: {0}; give the weight as a number")]
    Schedule(String),
    /// A regularization weight is negative or not finite.
    #[error("a regularization weight must be finite and not negative, but it is {0}")]
    PenaltyWeight(f64),
    /// A seminorm that was passed in is negative or NaN.
    #[error("a seminorm lies between 0 and infinity, but this one is {0}")]
    NotASeminorm(f64),
    /// The weights of a quadrature rule cannot be normalised.
    #[error("the weights of the nodes must not be negative, and must have a positive, finite sum")]
    NodeWeights,
    /// A quadrature rule needs one residual for each node.
    #[error("there are {nodes} {kind} nodes but {values} residuals; give one for each node")]
    NodeCount {
        /// Interior or boundary.
        kind: &'static str,
        /// The number of masses.
        nodes: usize,
        /// The number of residuals.
        values: usize,
    },
    /// A formula is not the density of a probability measure, or cannot be drawn from.
    #[error(
        "{key}: {cause}; give a formula that is nowhere negative and has a positive, finite integral"
    )]
    Density {
        /// The key that gives it.
        key: String,
        /// What is wrong with it.
        cause: String,
    },
    /// Points cannot be drawn from a density.
    #[error("{0}: it is too concentrated to draw points from; widen its peaks, or list the points")]
    Concentrated(&'static str),
    /// An expression cannot be applied to the trial function.
    #[error("{}{cause}", name.as_ref().map_or(String::new(), |name| format!("in `{name}`: ")))]
    Trial {
        /// The expression, if a single one is to blame.
        name: Option<String>,
        /// The reason.
        cause: pinn_net::NetError,
    },
    /// A mean over no points.
    #[error("the loss needs at least one {0} point")]
    NoPoints(&'static str),
    /// A residual that was passed in is NaN or infinite.
    #[error(
        "the {kind} residual at index {index} is {value}; the loss admits only finite residuals"
    )]
    Residual {
        /// Interior or boundary.
        kind: &'static str,
        /// Its position.
        index: usize,
        /// Its value.
        value: f64,
    },
    /// A residual of the problem is NaN or infinite.
    #[error(transparent)]
    NotFinite(#[from] NotFinite),
    /// The boundary points do not cover the conditions.
    #[error("points.boundary: {0}")]
    Boundary(#[from] pinn_geometry::BoundaryError),
    /// An equation or condition cannot be applied to the network.
    #[error("in `{name}`: {cause}")]
    Lower {
        /// As it was written.
        name: String,
        /// The reason.
        cause: pinn_symbolic::LowerError,
    },
    /// A tensor operation failed.
    #[error(transparent)]
    Candle(#[from] candle_core::Error),
}

impl From<pinn_net::NetError> for LossError {
    fn from(cause: pinn_net::NetError) -> Self {
        Self::Trial { name: None, cause }
    }
}

impl From<LossError> for candle_core::Error {
    fn from(error: LossError) -> Self {
        match error {
            LossError::Candle(error) => error,
            other => Self::wrap(other),
        }
    }
}
