//! Is it right? Residuals at fresh points, error bounds, verdicts and seed statistics.
//!
//! [`Checker::estimate`] never looks at the exact solution, so it may decide when training stops.
//! [`Checker::check`] adds the comparison with it, and gives the verdict.

mod basis;
mod bound;
mod certify;
mod checker;
mod correction;
mod features;
mod figure;
mod fit;
mod inequalities;
mod losses;
mod probes;
mod proof;
mod report;
mod statistics;
mod verdict;

pub use basis::{Basis, layer_depth};
pub use bound::{Bound, FieldBound, Outward};
pub use certify::{Certifier, Goal, Supremum, certified_maxima};
pub use checker::{Checker, Estimated, Expectation};
pub use correction::{Correction, Corrector};
pub use features::{Features, centred_coordinates, literal, scaled_outputs, wave_form};
pub use figure::{Short, largest, rms};
pub use fit::{Constants, DataMisfit, Fit, Fitted};
pub use inequalities::Inequalities;
pub use losses::{Apart, Losses};
pub use proof::{Statement, applicable_rule};
pub use report::{Check, Estimate, FieldError, FieldEstimate, Residual, TrueError, Verdict};
pub use statistics::{Spread, Statistics};

/// Why a trial function cannot be checked.
#[derive(Debug, thiserror::Error)]
pub enum CheckError {
    /// An expression cannot be applied to it.
    #[error("in `{name}`: {cause}")]
    Evaluate {
        /// The equation, condition or formula.
        name: String,
        /// The reason.
        cause: pinn_net::NetError,
    },
    /// The problem cannot be linearised.
    #[error(transparent)]
    Loss(#[from] pinn_loss::LossError),
}
