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
    /// The next weights and moments, if the landscape has asked for them.
    #[serde(skip)]
    ahead: Option<(V, [V; 2])>,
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
        let (gradient, moments) = (zeros(), [zeros(), zeros()]);
        Self { learning_rate, gradient, moments, decayed: (1.0, 1.0), ahead: None }
    }
}

impl<V: Vector> Adam<V> {
    pub(crate) fn converted<W: Vector>(&self, like: &W) -> Result<Adam<W>> {
        Ok(Adam {
            learning_rate: self.learning_rate,
            gradient: self.gradient.converted(like)?,
            moments: [self.moments[0].converted(like)?, self.moments[1].converted(like)?],
            decayed: self.decayed,
            ahead: None,
        })
    }

    /// The next step, and the decays after it.
    fn next_step(&self) -> (AdamStep, (f64, f64)) {
        let decayed = (self.decayed.0 * FIRST_DECAY, self.decayed.1 * SECOND_DECAY);
        let correction = (1.0 - decayed.1).sqrt();
        let rate = self.learning_rate * correction / (1.0 - decayed.0);
        (AdamStep { rate, epsilon: EPSILON * correction }, decayed)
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
        let step = self.next_step().0;
        landscape.slope_then(weights, &mut self.gradient, |gradient| {
            let (next, moments) = self.ahead.insert((weights.clone(), self.moments.clone()));
            next.adam(moments, gradient, step).map(|()| next.clone())
        })
    }

    fn advance(&mut self, _: &mut L, weights: &mut L::Vector, _: f64) -> Result<bool> {
        let step;
        (step, self.decayed) = self.next_step();
        match self.ahead.take() {
            Some(ahead) => (*weights, self.moments) = ahead,
            None => weights.adam(&mut self.moments, &self.gradient, step)?,
        }
        Ok(true)
    }
}
