//! Adam (Kingma and Ba), with PyTorch's defaults and no weight decay.

use pinn_loss::Objective;
use pinn_net::Real;

use crate::run::converted;
use crate::{Memory, Optimizer};

const FIRST_DECAY: f64 = 0.9;
const SECOND_DECAY: f64 = 0.999;
const EPSILON: f64 = 1e-8;

/// The optimizer's state.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Adam<T> {
    learning_rate: f64,
    gradient: Vec<T>,
    mean: Vec<T>,
    mean_square: Vec<T>,
    /// Each decay to the power of the number of steps, for the bias correction.
    decayed: (f64, f64),
}

impl<T: Real> Adam<T> {
    /// An optimizer for `weight_count` weights.
    pub fn new(weight_count: usize, learning_rate: f64) -> Self {
        let zeros = || vec![T::zero(); weight_count];
        Self {
            learning_rate,
            gradient: zeros(),
            mean: zeros(),
            mean_square: zeros(),
            decayed: (1.0, 1.0),
        }
    }

    fn converted<U: Real>(&self) -> Adam<U> {
        Adam {
            learning_rate: self.learning_rate,
            gradient: converted(&self.gradient),
            mean: converted(&self.mean),
            mean_square: converted(&self.mean_square),
            decayed: self.decayed,
        }
    }
}

impl<T: Real> Optimizer<T> for Adam<T> {
    fn name(&self) -> &'static str {
        "adam"
    }

    fn memory(&self) -> Memory {
        Memory::Adam(self.converted())
    }

    fn recall(&mut self, memory: Memory) {
        if let Memory::Adam(adam) = memory {
            *self = adam.converted();
        }
    }

    fn evaluate(&mut self, objective: &mut Objective<T>, weights: &[T]) -> f64 {
        objective.loss_and_gradient(weights, &mut self.gradient)
    }

    fn advance(&mut self, _: &mut Objective<T>, weights: &mut [T], _: f64) -> bool {
        self.decayed = (self.decayed.0 * FIRST_DECAY, self.decayed.1 * SECOND_DECAY);
        let correction = (1.0 - self.decayed.1).sqrt();
        let rate = T::of(self.learning_rate * correction / (1.0 - self.decayed.0));
        let epsilon = T::of(EPSILON * correction);
        let (first, second) = (T::of(1.0 - FIRST_DECAY), T::of(1.0 - SECOND_DECAY));
        let moments = self.mean.iter_mut().zip(&mut self.mean_square);
        let entries = weights.iter_mut().zip(&self.gradient).zip(moments);
        pulp::Arch::new().dispatch(
            #[inline(always)]
            move || {
                for ((weight, &slope), (mean, mean_square)) in entries {
                    *mean += first * (slope - *mean);
                    *mean_square += second * (slope * slope - *mean_square);
                    *weight -= rate * *mean / (mean_square.sqrt() + epsilon);
                }
            },
        );
        true
    }
}
