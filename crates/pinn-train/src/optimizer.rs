//! What the optimizers have in common.

use serde::{Deserialize, Serialize};

use crate::vector::{Landscape, Result};
use crate::{Adam, Lbfgs};

/// A way to lower a loss, one step at a time.
pub trait Optimizer<L: Landscape> {
    /// As a problem file spells it.
    fn name(&self) -> &'static str;

    /// The loss at `weights`. Prepares the step from there.
    fn evaluate(&mut self, landscape: &mut L, weights: &L::Vector) -> Result<f64>;

    /// Moves `weights`, which were the last to be evaluated and have this `loss`. False if no step
    /// could be found.
    fn advance(&mut self, landscape: &mut L, weights: &mut L::Vector, loss: f64) -> Result<bool>;

    /// Forgets any values of the loss, since the objective or the weights may have changed.
    fn restart(&mut self) {}

    /// All that it carries from one step to the next.
    fn memory(&self) -> Result<Memory>;
}

/// What an optimizer has learnt, in a form that can be saved. Double precision holds every
/// single-precision number.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Memory {
    /// The moments.
    Adam(Adam<Vec<f64>>),
    /// The curvature, and the end of the last line search.
    Lbfgs(Lbfgs<Vec<f64>>),
    /// That of Gauss-Newton, whose matrices are formed anew at each step.
    Damping(Option<f64>),
}

impl Memory {
    /// The gradient method that goes on from here, on vectors like this one. Gauss-Newton needs
    /// more than a gradient, so it is refused.
    pub fn revive<'a, L: Landscape>(&self, like: &L::Vector) -> Result<Box<dyn Optimizer<L> + 'a>> {
        match self {
            Self::Adam(adam) => Ok(Box::new(adam.converted(like)?)),
            Self::Lbfgs(lbfgs) => Ok(Box::new(lbfgs.converted(like)?)),
            Self::Damping(_) => candle_core::bail!("Gauss-Newton runs on the CPU in f64 only"),
        }
    }
}
