//! Write a PDE as text, get a neural network that solves it, and learn whether it is right.
//!
//! ```
//! let problem = pinn::Problem::builder("-u_xx - f")
//!     .domain("x in (0, 1)")
//!     .define("f", "pi^2 * sin(pi*x)")
//!     .condition("u = 0 on boundary")
//!     .tolerance(1e-8)
//!     .build()?;
//! let solution = pinn::solve(&problem)?;
//! println!("{}", solution.check()?);
//! let middle = solution.eval("u", &[[0.5]])?;
//! assert!((middle[0] - 1.0).abs() < 1e-8);
//! # Ok::<(), pinn::Error>(())
//! ```
//!
//! [`Study`] runs many seeds, saves and resumes them, and [`stats`] merges saved runs.
//! [`candle`] serves a training loop of your own, and [`parts`] names the inner types. Work
//! runs on the current rayon pool, and no result depends on its size.

pub mod candle;
mod checkpoint;
mod device;
mod error;
mod explain;
mod history;
mod import;
mod memory;
mod model;
pub mod parts;
mod pause;
mod plan;
mod predict;
mod record;
mod report;
mod solution;
mod solve;
mod stats;
mod store;
mod study;
mod summary;

pub use error::Error;
pub use explain::{Explanation, Joining, Reading, explain};
pub use history::Moment;
pub use import::Architecture;
pub use pause::Pause;
pub use pinn_dsl::Diagnostic;
pub use pinn_eval::{
    Apart, Bound, Check, Constants, DataMisfit, Estimate, Expectation, FieldBound, FieldError,
    FieldEstimate, Fit, Fitted, Inequalities, Losses, Residual, Short, Spread, Statistics,
    TrueError, Verdict,
};
pub use pinn_geometry::{Points, Sampler};
pub use pinn_loss::{Collocation, Enclosure, Integral, Penalty, StatedWeights, Weight};
pub use pinn_net::Network;
pub use pinn_problem::{
    Device, Finding, HolderOf, Keep, Kind, Optimizer, Precision, Problem, ProblemBuilder,
    ProblemError, Quantity, Review, Severity, Tolerance,
};
pub use pinn_train::{Stop, Training};
pub use predict::{Prediction, Where};
pub use record::Record;
pub use solution::Solution;
pub use solve::{Progress, solve, solve_seed};
pub use stats::{Group, LeftOut, Survey, stats};
pub use study::{Destination, Outcome, Run, Study};
