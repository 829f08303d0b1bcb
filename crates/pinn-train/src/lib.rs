//! Optimizers, and the training loop that its caller can observe and stop.

mod adam;
mod dense;
mod device;
mod gauss_newton;
mod lbfgs;
mod normal;
mod optimizer;
mod outcome;
mod output_layer;
mod regress;
mod run;
mod vector;

pub use adam::{Adam, AdamStep};
pub use dense::{Cholesky, Mode, dot, modes};
pub use gauss_newton::GaussNewton;
pub use lbfgs::{LBFGS_MEMORY, Lbfgs};
pub use normal::{Columns, Gram};
pub use optimizer::{Memory, Optimizer};
pub use outcome::{Round, Stop, TrainError, Training};
pub use output_layer::OutputLayer;
pub use regress::Regression;
pub use run::{Budget, Descent, Glimpse, train};
pub use vector::{Landscape, Vector};
