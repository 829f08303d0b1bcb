//! The training loop: budgets, which weights are kept, and why it stopped.

use std::fmt;
use std::ops::ControlFlow;

use pinn_loss::Objective;
use pinn_net::Real;
use pinn_problem::Keep;
use serde::{Deserialize, Serialize};

use crate::{Adam, Lbfgs};

/// How often a step that leaves the loss without a value is cut to a quarter.
const RETREATS: usize = 12;

/// A way to lower a loss, one step at a time.
pub trait Optimizer<T> {
    /// As a problem file spells it.
    fn name(&self) -> &'static str;

    /// The loss at `weights`. Prepares the step from there.
    fn evaluate(&mut self, objective: &mut Objective<T>, weights: &[T]) -> f64;

    /// Moves `weights`, which were the last to be evaluated and have this `loss`. False if no step
    /// could be found.
    fn advance(&mut self, objective: &mut Objective<T>, weights: &mut [T], loss: f64) -> bool;

    /// Forgets any values of the loss, since the objective or the weights may have changed.
    fn restart(&mut self) {}

    /// All that it carries from one step to the next.
    fn memory(&self) -> Memory;

    /// Goes on from the [`Optimizer::memory`] of an optimizer of the same kind.
    fn recall(&mut self, memory: Memory);
}

/// What an optimizer has learnt, in a form that can be saved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Memory {
    /// In double precision, which holds every single-precision number.
    Adam(Adam<f64>),
    /// The curvature, and the end of the last line search.
    Lbfgs(Lbfgs),
    /// That of Gauss-Newton, whose matrices are formed anew at each step.
    Damping(Option<f64>),
}

/// When to stop at the latest.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The number of steps.
    pub steps: u64,
    /// Whether to stop early if the optimizer finds no step, rather than count idle ones.
    pub may_stall: bool,
}

/// Why training ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// Every step was taken.
    Steps,
    /// The time ran out, so the result depends on the machine's speed.
    Seconds,
    /// The estimated error is within the tolerance.
    Tolerance,
    /// Nothing that was tried lowered the error any further.
    Stalled,
    /// The caller asked to stop.
    Interrupted,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Steps => "ran every step",
            Self::Seconds => "ran out of time, so another run may differ",
            Self::Tolerance => "reached the tolerance",
            Self::Stalled => "could get no further",
            Self::Interrupted => "was interrupted",
        })
    }
}

/// What training did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// How the kept weights were found.
    pub method: String,
    /// The steps taken.
    pub steps: u64,
    /// The time that they took.
    pub seconds: f64,
    /// The loss of the weights that were kept.
    pub loss: f64,
    /// Why it ended.
    pub stop: Stop,
    /// Whether the last weights were kept, or those with the lowest loss.
    pub kept: Keep,
    /// The number of steps after which the kept weights were reached.
    pub kept_step: u64,
}

/// What one call of [`train`] did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Round {
    /// The steps taken.
    pub steps: u64,
    /// The loss of the weights that were kept.
    pub loss: f64,
    /// The number of steps after which those were reached.
    pub kept_step: u64,
    /// Why it ended.
    pub stop: Stop,
}

/// The loss was NaN or infinite after this many steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the loss is not finite after {0} steps")]
pub struct Diverged(pub u64);

/// The loss at `weights`, which first retreat toward those `before` until it is finite.
fn shortened<T: Real>(
    weights: &mut [T],
    before: &[T],
    mut evaluate: impl FnMut(&[T]) -> f64,
) -> Option<f64> {
    for _ in 0..RETREATS {
        let loss = evaluate(weights);
        if loss.is_finite() || weights == before {
            return Some(loss).filter(|loss| loss.is_finite());
        }
        for (weight, &before) in weights.iter_mut().zip(before) {
            *weight = before + T::of(0.25) * (*weight - before);
        }
    }
    Some(evaluate(weights)).filter(|loss| loss.is_finite())
}

pub(crate) fn converted<T: Real, U: Real>(values: &[T]) -> Vec<U> {
    values.iter().map(|value| U::of(value.widen())).collect()
}

/// Weights on their way down. With the optimizer's [`Memory`], a copy made before any step goes on
/// to the same bits as the original.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Descent<T> {
    /// After [`Descent::run`], those that were kept, or on an error those whose loss is not finite.
    pub weights: Vec<T>,
    /// The steps taken.
    pub step: u64,
    best: Vec<T>,
    kept_loss: f64,
    kept_step: u64,
    is_stuck: bool,
}

impl<T: Real> Descent<T> {
    /// A new one, for which `optimizer` forgets its values of the loss.
    pub fn new(weights: Vec<T>, optimizer: &mut dyn Optimizer<T>) -> Self {
        optimizer.restart();
        let best = weights.clone();
        Self { weights, step: 0, best, kept_loss: f64::INFINITY, kept_step: 0, is_stuck: false }
    }

    /// The same in another precision.
    pub fn converted<U: Real>(&self) -> Descent<U> {
        let Self { step, kept_loss, kept_step, is_stuck, .. } = *self;
        let (weights, best) = (converted(&self.weights), converted(&self.best));
        Descent { weights, step, best, kept_loss, kept_step, is_stuck }
    }

    /// Takes steps. `observe` sees the state and the loss before each one, and may end the run.
    pub fn run(
        &mut self,
        objective: &mut Objective<T>,
        optimizer: &mut dyn Optimizer<T>,
        (budget, keep): (Budget, Keep),
        mut observe: impl FnMut(&Self, &dyn Optimizer<T>, f64) -> ControlFlow<Stop>,
    ) -> Result<Round, Diverged> {
        let mut before = self.weights.clone();
        let stop = loop {
            let is_last = self.step == budget.steps;
            let evaluate = |weights: &[T]| match is_last {
                true => objective.loss(weights),
                false => optimizer.evaluate(objective, weights),
            };
            let loss =
                shortened(&mut self.weights, &before, evaluate).ok_or(Diverged(self.step))?;
            before.copy_from_slice(&self.weights);
            if keep == Keep::Last || loss < self.kept_loss {
                (self.kept_loss, self.kept_step) = (loss, self.step);
                if keep == Keep::Best {
                    self.best.copy_from_slice(&self.weights);
                }
            }
            match observe(self, optimizer, loss) {
                ControlFlow::Break(stop) => break stop,
                _ if is_last => break Stop::Steps,
                _ if self.is_stuck && budget.may_stall => break Stop::Stalled,
                _ if self.is_stuck => {}
                _ => self.is_stuck = !optimizer.advance(objective, &mut self.weights, loss),
            }
            self.step += 1;
        };
        if keep == Keep::Best {
            self.weights.copy_from_slice(&self.best);
        }
        Ok(Round { steps: self.step, loss: self.kept_loss, kept_step: self.kept_step, stop })
    }
}

/// Trains `weights` in place. `observe` sees the step count and the loss before each step, and may end the run.
/// On an error, `weights` are those whose loss is not finite.
pub fn train<T: Real>(
    objective: &mut Objective<T>,
    optimizer: &mut dyn Optimizer<T>,
    weights: &mut [T],
    settings: (Budget, Keep),
    mut observe: impl FnMut(u64, f64) -> ControlFlow<Stop>,
) -> Result<Round, Diverged> {
    let mut descent = Descent::new(weights.to_vec(), optimizer);
    let round =
        descent.run(objective, optimizer, settings, |descent, _, loss| observe(descent.step, loss));
    weights.copy_from_slice(&descent.weights);
    round
}
