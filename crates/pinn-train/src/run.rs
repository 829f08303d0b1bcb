//! The training loop: budgets, which weights are kept, and when it stops.

use std::ops::ControlFlow;

use candle_core::Device;
use pinn_loss::Objective;
use pinn_net::Real;
use pinn_problem::Keep;
use serde::{Deserialize, Serialize};

use crate::device::{DeviceLandscape, DeviceVector};
use crate::vector::{self, Landscape, Vector};
use crate::{Memory, Optimizer, Round, Stop, TrainError};

/// How often a step that leaves the loss without a value is cut to a quarter.
const RETREATS: usize = 12;

/// When to stop at the latest.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The number of steps.
    pub steps: u64,
    /// Whether to stop early if the optimizer finds no step, rather than count idle ones.
    pub may_stall: bool,
}

/// The state before a step.
pub struct Glimpse<'a> {
    /// The steps taken.
    pub step: u64,
    /// The loss now.
    pub loss: f64,
    /// Copies all that is needed to go on from here to the same bits.
    pub save: &'a dyn Fn() -> vector::Result<(Descent<Vec<f64>>, Memory)>,
}

/// The loss at `weights`, which first retreat toward those `before` until it is finite.
fn shortened<V: Vector>(
    weights: &mut V,
    before: &V,
    mut evaluate: impl FnMut(&V) -> vector::Result<f64>,
) -> vector::Result<f64> {
    for _ in 0..RETREATS {
        let loss = evaluate(weights)?;
        if loss.is_finite() || weights.values()? == before.values()? {
            return Ok(loss);
        }
        *weights = before.plus(0.25, &weights.plus(-1.0, before)?)?;
    }
    evaluate(weights)
}

/// Weights on their way down.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Descent<V> {
    /// After [`Descent::run`], those that were kept, or on divergence those whose loss is not finite.
    pub weights: V,
    step: u64,
    best: V,
    kept_loss: f64,
    kept_step: u64,
    is_stuck: bool,
}

impl<V: Vector> Descent<V> {
    /// A new one, for which `optimizer` forgets its values of the loss.
    pub fn new<L: Landscape>(weights: V, optimizer: &mut dyn Optimizer<L>) -> Self {
        optimizer.restart();
        let best = weights.clone();
        Self { weights, step: 0, best, kept_loss: f64::INFINITY, kept_step: 0, is_stuck: false }
    }

    /// The same in the precision and place of `like`.
    pub fn converted<W: Vector>(&self, like: &W) -> vector::Result<Descent<W>> {
        let Self { step, kept_loss, kept_step, is_stuck, .. } = *self;
        let (weights, best) = (self.weights.converted(like)?, self.best.converted(like)?);
        Ok(Descent { weights, step, best, kept_loss, kept_step, is_stuck })
    }

    /// Takes steps. `observe` is called before each one, and may end the run.
    pub fn run<L: Landscape<Vector = V>>(
        &mut self,
        landscape: &mut L,
        optimizer: &mut dyn Optimizer<L>,
        (budget, keep): (Budget, Keep),
        mut observe: impl FnMut(Glimpse) -> ControlFlow<Stop>,
    ) -> Result<Round, TrainError> {
        let mut before = self.weights.clone();
        let stop = loop {
            let is_last = self.step == budget.steps;
            let loss = shortened(&mut self.weights, &before, |weights| match is_last {
                true => landscape.loss(weights),
                false => optimizer.evaluate(landscape, weights),
            })?;
            if !loss.is_finite() {
                return Err(TrainError::Diverged(self.step));
            }
            before.clone_from(&self.weights);
            if keep == Keep::Last || loss < self.kept_loss {
                (self.kept_loss, self.kept_step) = (loss, self.step);
                if keep == Keep::Best {
                    self.best.clone_from(&self.weights);
                }
            }
            let save = &|| Ok((self.converted(&Vec::new())?, optimizer.memory()?));
            match observe(Glimpse { step: self.step, loss, save }) {
                ControlFlow::Break(stop) => break stop,
                _ if is_last => break Stop::Steps,
                _ if self.is_stuck && budget.may_stall => break Stop::Stalled,
                _ if self.is_stuck => {}
                _ => self.is_stuck = !optimizer.advance(landscape, &mut self.weights, loss)?,
            }
            self.step += 1;
        };
        if keep == Keep::Best {
            self.weights.clone_from(&self.best);
        }
        Ok(Round { steps: self.step, loss: self.kept_loss, kept_step: self.kept_step, stop })
    }
}

impl<T: Real> Descent<Vec<T>> {
    /// The same as [`Descent::run`] for a gradient method, with the points, the weights and the
    /// optimizer on `device` until the last step.
    pub fn run_on(
        &mut self,
        device: &Device,
        objective: &mut Objective<T>,
        optimizer: &mut Box<dyn Optimizer<Objective<T>>>,
        settings: (Budget, Keep),
        observe: impl FnMut(Glimpse) -> ControlFlow<Stop>,
    ) -> Result<Round, TrainError> {
        let like = DeviceVector::new(&[T::zero()], device)?;
        let (mut descent, mut there) = (self.converted(&like)?, optimizer.memory()?.revive(&like)?);
        let mut landscape = DeviceLandscape::new(objective.on_device(device)?);
        let outcome = descent.run(&mut landscape, &mut *there, settings, observe);
        if !matches!(outcome, Err(TrainError::Device(_))) {
            *self = descent.converted(&self.weights)?;
            *optimizer = there.memory()?.revive(&self.weights)?;
        }
        outcome
    }
}

/// Trains `weights` in place. `observe` sees the step count and the loss before each step, and may
/// end the run. On divergence, `weights` are those whose loss is not finite.
pub fn train<T: Real>(
    objective: &mut Objective<T>,
    optimizer: &mut dyn Optimizer<Objective<T>>,
    weights: &mut [T],
    settings: (Budget, Keep),
    mut observe: impl FnMut(u64, f64) -> ControlFlow<Stop>,
) -> Result<Round, TrainError> {
    let mut descent = Descent::new(weights.to_vec(), optimizer);
    let round = descent.run(objective, optimizer, settings, |now| observe(now.step, now.loss));
    weights.copy_from_slice(&descent.weights);
    round
}
