//! A checked PDE problem, from a builder or a TOML file.
//!
//! Both fill the same unchecked document, and one reader checks it, so they accept the same
//! problems and give the same errors.
//!
//! ```
//! use pinn_problem::Problem;
//!
//! let built = Problem::builder("-u_xx - f")
//!     .domain("x in (0, 1)")
//!     .define("f", "(4*pi)^2 * sin(4*pi*x)")
//!     .condition("u = 0 on boundary")
//!     .tolerance(1e-8)
//!     .build()?;
//! let read = Problem::from_toml(&built.to_toml(), &["train.steps=100".to_owned()])?;
//! assert_eq!(read.equations(), built.equations());
//! assert_eq!(read.train().steps, Some(100));
//! # Ok::<(), pinn_problem::ProblemError>(())
//! ```

mod builder;
mod document;
mod error;
mod inverse;
mod problem;
mod read;
mod reference;
mod review;
mod scales;
mod settings;
mod spell;
mod syntax;
mod table;
mod trajectory;

pub use builder::{ProblemBuilder, Quantity};
pub use error::ProblemError;
pub use inverse::{Constant, Measurements};
pub use pinn_dsl::{Comparison, Fact};
pub use problem::{Condition, Equation, Periodic, Problem};
pub use reference::Reference;
pub use review::{Finding, Kind, Review, Severity};
pub use scales::{Layer, Scales, value_given_by};
pub use settings::{
    CheckSettings, Device, HolderOf, HolderWeight, Keep, LossSettings, MAX_DEPTH, MAX_POINTS,
    MAX_WIDTH, NetworkSettings, Optimizer, PointSet, PointSettings, Precision, Tolerance,
    TrainSettings,
};
pub use spell::{describe_point, short, six_digits};
pub use trajectory::Trajectory;
