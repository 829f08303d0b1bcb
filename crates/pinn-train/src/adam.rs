//! Adam (Kingma and Ba), with PyTorch's defaults and no weight decay.

use std::ops::{Add, Div, Mul, Sub};

use pinn_net::Real;

use crate::vector::{Landscape, Result, Vector};
use crate::{Memory, Optimizer};

const FIRST_DECAY: f64 = 0.9;
const SECOND_DECAY: f64 = 0.999;
const EPSILON: f64 = 1e-8;

/// The optimizer's state.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Adam<V> {
    learning_rate: f64,
    gradient: V,
    /// The running means of the gradient and of its square.
    moments: [V; 2],
    /// Each decay to the power of the number of steps, for the bias correction.
    decayed: (f64, f64),
}

/// What is the same for every weight in one step.
#[derive(Clone, Copy, Debug)]
pub struct AdamStep {
    rate: f64,
    epsilon: f64,
}

impl AdamStep {
    pub(crate) fn numbers(self) -> [f64; 4] {
        [self.rate, self.epsilon, 1.0 - FIRST_DECAY, 1.0 - SECOND_DECAY]
    }

    /// A weight and its moments after the step that has these [`AdamStep::numbers`].
    #[inline(always)]
    pub(crate) fn update<N>(
        [weight, mean, mean_square, slope]: [N; 4],
        [rate, epsilon, first, second]: [N; 4],
        root: impl Fn(N) -> N,
    ) -> [N; 3]
    where
        N: Copy + Add<Output = N> + Sub<Output = N> + Mul<Output = N> + Div<Output = N>,
    {
        let mean = mean + first * (slope - mean);
        let mean_square = mean_square + second * (slope * slope - mean_square);
        [weight - rate * mean / (root(mean_square) + epsilon), mean, mean_square]
    }
}

impl<T: Real> Adam<Vec<T>> {
    /// An optimizer for `weight_count` weights.
    pub fn new(weight_count: usize, learning_rate: f64) -> Self {
        let zeros = || vec![T::zero(); weight_count];
        Self { learning_rate, gradient: zeros(), moments: [zeros(), zeros()], decayed: (1.0, 1.0) }
    }
}

impl<V: Vector> Adam<V> {
    pub(crate) fn converted<W: Vector>(&self, like: &W) -> Result<Adam<W>> {
        Ok(Adam {
            learning_rate: self.learning_rate,
            gradient: self.gradient.converted(like)?,
            moments: [self.moments[0].converted(like)?, self.moments[1].converted(like)?],
            decayed: self.decayed,
        })
    }
}

impl<L: Landscape> Optimizer<L> for Adam<L::Vector> {
    fn name(&self) -> &'static str {
        "adam"
    }

    fn memory(&self) -> Result<Memory> {
        self.converted(&Vec::new()).map(Memory::Adam)
    }

    fn evaluate(&mut self, landscape: &mut L, weights: &L::Vector) -> Result<f64> {
        landscape.slope(weights, &mut self.gradient)
    }

    fn advance(&mut self, _: &mut L, weights: &mut L::Vector, _: f64) -> Result<bool> {
        self.decayed = (self.decayed.0 * FIRST_DECAY, self.decayed.1 * SECOND_DECAY);
        let correction = (1.0 - self.decayed.1).sqrt();
        let rate = self.learning_rate * correction / (1.0 - self.decayed.0);
        let step = AdamStep { rate, epsilon: EPSILON * correction };
        weights.adam(&mut self.moments, &self.gradient, step).map(|()| true)
    }
}
