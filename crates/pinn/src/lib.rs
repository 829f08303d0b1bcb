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
//! [`candle`] serves a training loop of your own. Work
//! runs on the current rayon pool, and no result depends on its size.

pub mod candle;
mod checkpoint;
mod error;
mod explain;
mod history;
mod import;
mod memory;
mod model;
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
pub use explain::{Explanation, explain};
pub use history::Moment;
pub use import::Architecture;
pub use pause::Pause;
pub use pinn_eval::{
    Bound, Check, Constants, DataMisfit, Expectation, Fit, Fitted, Losses, Short, Spread,
    Statistics, Verdict,
};
pub use pinn_geometry::{Points, Sampler};
pub use pinn_loss::{Enclosure, Integral};
pub use pinn_problem::{
    Finding, HolderOf, Keep, Kind, Optimizer, Precision, Problem, ProblemBuilder, Review, Severity,
};
pub use pinn_train::{Stop, Training};
pub use predict::{Prediction, Where};
pub use record::Record;
pub use solution::Solution;
pub use solve::{Progress, solve, solve_seed};
pub use stats::{Group, LeftOut, Survey, stats};
pub use study::{Destination, Outcome, Run, Study};
