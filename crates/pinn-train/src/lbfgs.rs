//! Limited-memory BFGS with a line search for the strong Wolfe conditions (Nocedal and Wright,
//! algorithms 7.4, 3.5 and 3.6). No test in it is absolute, so the scale of the loss is free.

use std::collections::VecDeque;

use pinn_loss::Objective;
use pinn_net::Real;

use crate::dense::dot;
use crate::{Memory, Optimizer};

/// The steps whose curvature is remembered.
pub const LBFGS_MEMORY: usize = 40;
const SUFFICIENT_DECREASE: f64 = 1e-4;
const CURVATURE: f64 = 0.9;
const EVALUATIONS: usize = 25;

/// The optimizer's state.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Lbfgs {
    /// Each step, the change of the gradient over it, and their inner product.
    history: VecDeque<(Vec<f64>, Vec<f64>, f64)>,
    /// The loss and the gradient where the last line search ended.
    current: Option<Probe>,
}

/// The loss along a line.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
struct Probe {
    distance: f64,
    loss: f64,
    slope: f64,
    gradient: Vec<f64>,
}

fn moved<T: Real>(weights: &[T], direction: &[f64], distance: f64) -> Vec<T> {
    weights
        .iter()
        .zip(direction)
        .map(|(weight, along)| T::of(weight.widen() + distance * along))
        .collect()
}

fn probe<T: Real>(
    objective: &mut Objective<T>,
    weights: &[T],
    direction: &[f64],
    distance: f64,
) -> Probe {
    let mut gradient = vec![T::zero(); weights.len()];
    let loss = objective.loss_and_gradient(&moved(weights, direction, distance), &mut gradient);
    let gradient: Vec<f64> = gradient.into_iter().map(T::widen).collect();
    Probe { distance, loss, slope: dot(&gradient, direction), gradient }
}

/// The least point of the cubic through two probes, kept away from both.
fn interpolate(a: &Probe, b: &Probe) -> f64 {
    let width = b.distance - a.distance;
    let d1 = a.slope + b.slope - 3.0 * (b.loss - a.loss) / width;
    let d2 = (d1 * d1 - a.slope * b.slope).sqrt().copysign(width);
    let share = 1.0 - (b.slope + d2 - d1) / (b.slope - a.slope + 2.0 * d2);
    a.distance + width * if share.is_finite() { share.clamp(0.05, 0.9) } else { 0.25 }
}

/// A lower point on the line, which meets the strong Wolfe conditions unless rounding prevents it.
fn search(start: &Probe, mut distance: f64, mut probe: impl FnMut(f64) -> Probe) -> Option<Probe> {
    let (mut low, mut high) = (start.clone(), None::<Probe>);
    for _ in 0..EVALUATIONS {
        let trial = probe(distance);
        let is_lower = trial.loss <= start.loss + SUFFICIENT_DECREASE * distance * start.slope
            && trial.loss < low.loss;
        if !(is_lower && trial.slope.is_finite()) {
            high = Some(trial);
        } else if trial.slope.abs() <= -CURVATURE * start.slope {
            return Some(trial);
        } else {
            let onward = high.as_ref().map_or(1.0, |high| high.distance - low.distance);
            let has_turned = trial.slope * onward >= 0.0;
            let before = std::mem::replace(&mut low, trial);
            high = if has_turned { Some(before) } else { high };
        }
        distance = high.as_ref().map_or(4.0 * distance, |high| interpolate(&low, high));
    }
    (low.distance > 0.0).then_some(low)
}

impl Lbfgs {
    fn direction(&self, gradient: &[f64]) -> Vec<f64> {
        let add = |sum: &mut [f64], factor: f64, terms: &[f64]| {
            sum.iter_mut().zip(terms).for_each(|(s, t)| *s += factor * t)
        };
        let (mut direction, mut factors): (Vec<f64>, _) =
            (gradient.iter().map(|slope| -slope).collect(), Vec::new());
        for (step, change, product) in self.history.iter().rev() {
            let factor = dot(step, &direction) / product;
            add(&mut direction, -factor, change);
            factors.push(factor);
        }
        let scale = match self.history.back() {
            Some((_, change, product)) => product / dot(change, change),
            None => 0.1 / dot(gradient, gradient).sqrt(),
        };
        direction.iter_mut().for_each(|along| *along *= scale);
        for ((step, change, product), factor) in self.history.iter().zip(factors.into_iter().rev())
        {
            let factor = factor - dot(change, &direction) / product;
            add(&mut direction, factor, step);
        }
        direction
    }
}

impl<T: Real> Optimizer<T> for Lbfgs {
    fn name(&self) -> &'static str {
        "lbfgs"
    }

    fn memory(&self) -> Memory {
        Memory::Lbfgs(self.clone())
    }

    fn recall(&mut self, memory: Memory) {
        if let Memory::Lbfgs(lbfgs) = memory {
            *self = lbfgs;
        }
    }

    fn restart(&mut self) {
        self.current = None;
    }

    fn evaluate(&mut self, objective: &mut Objective<T>, weights: &[T]) -> f64 {
        self.current
            .get_or_insert_with(|| probe(objective, weights, &vec![0.0; weights.len()], 0.0))
            .loss
    }

    fn advance(&mut self, objective: &mut Objective<T>, weights: &mut [T], loss: f64) -> bool {
        let Some(Probe { gradient, .. }) = self.current.take() else { return false };
        let direction = self.direction(&gradient);
        let start = Probe { distance: 0.0, loss, slope: dot(&gradient, &direction), gradient };
        let found = (start.slope < 0.0).then(|| {
            search(&start, 1.0, |distance| probe(objective, weights, &direction, distance))
        });
        let Some(end) = found.flatten() else {
            // Forgetting the curvature gives one more try, straight downhill.
            return !std::mem::take(&mut self.history).is_empty();
        };
        weights.copy_from_slice(&moved(weights, &direction, end.distance));
        let step: Vec<f64> = direction.iter().map(|along| end.distance * along).collect();
        let change: Vec<f64> =
            end.gradient.iter().zip(&start.gradient).map(|(new, old)| new - old).collect();
        let product = dot(&step, &change);
        if product.is_normal() && product > 0.0 {
            self.history.push_back((step, change, product));
            self.history.drain(..self.history.len().saturating_sub(LBFGS_MEMORY));
        }
        self.current = Some(end);
        true
    }
}
