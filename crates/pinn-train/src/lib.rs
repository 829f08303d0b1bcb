//! Optimizers, and the training loop that its caller can observe and stop.

mod adam;
mod dense;
mod gauss_newton;
mod lbfgs;
mod normal;
mod output_layer;
mod regress;
mod run;

pub use adam::Adam;
pub use dense::{Cholesky, Mode, dot, modes};
pub use gauss_newton::GaussNewton;
pub use lbfgs::{LBFGS_MEMORY, Lbfgs};
pub use normal::{Columns, Gram};
pub use output_layer::OutputLayer;
pub use regress::Regression;
pub use run::{Budget, Descent, Diverged, Memory, Optimizer, Round, Stop, Training, train};
