//! Is it right? Residuals at fresh points, error bounds, verdicts and seed statistics.
//!
//! [`Checker::estimate`] never looks at the exact solution, so it may decide when training stops.
//! [`Checker::check`] adds the comparison with it, and gives the verdict.

mod checker;
mod figure;
mod probes;
mod report;
mod rules;
mod statistics;
mod verdict;

pub use checker::{Checker, Estimated};
pub use figure::{Short, largest, rms};
pub use report::{Bound, Check, Estimate, FieldError, Residual, TrueError, Verdict};
pub use rules::Rule;
pub use statistics::{Spread, Statistics};

/// Why a trial function cannot be checked.
#[derive(Debug, thiserror::Error)]
#[error("in `{name}`: {cause}")]
pub struct CheckError {
    /// The equation, condition or formula.
    pub name: String,
    /// The reason.
    pub cause: pinn_net::NetError,
}
