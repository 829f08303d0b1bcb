//! Optimizers, and the training loop that its caller can observe and stop.

mod adam;
mod run;

pub use adam::Adam;
pub use run::{Budget, Diverged, Optimizer, Progress, Stop, Training, train};
