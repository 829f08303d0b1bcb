//! The training loop: budgets, which weights are kept, and why it stopped.

use std::fmt;
use std::ops::ControlFlow;

use pinn_loss::Objective;
use pinn_net::Real;
use pinn_problem::Keep;
use serde::{Deserialize, Serialize};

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

/// Trains `weights` in place. `observe` sees the step count and the loss before each step, and may end the run.
/// On an error, `weights` are those whose loss is not finite.
pub fn train<T: Real>(
    objective: &mut Objective<T>,
    optimizer: &mut dyn Optimizer<T>,
    weights: &mut [T],
    (budget, keep): (Budget, Keep),
    mut observe: impl FnMut(u64, f64) -> ControlFlow<Stop>,
) -> Result<Round, Diverged> {
    let (mut best, mut kept_loss, mut kept_step) = (weights.to_vec(), f64::INFINITY, 0);
    let (mut step, mut is_stuck, mut before) = (0, false, weights.to_vec());
    optimizer.restart();
    let stop = loop {
        let is_last = step == budget.steps;
        let evaluate = |weights: &[T]| match is_last {
            true => objective.loss(weights),
            false => optimizer.evaluate(objective, weights),
        };
        let loss = shortened(weights, &before, evaluate).ok_or(Diverged(step))?;
        before.copy_from_slice(weights);
        if keep == Keep::Last || loss < kept_loss {
            (kept_loss, kept_step) = (loss, step);
            if keep == Keep::Best {
                best.copy_from_slice(weights);
            }
        }
        match observe(step, loss) {
            ControlFlow::Break(stop) => break stop,
            _ if is_last => break Stop::Steps,
            _ if is_stuck && budget.may_stall => break Stop::Stalled,
            _ => is_stuck = is_stuck || !optimizer.advance(objective, weights, loss),
        }
        step += 1;
    };
    if keep == Keep::Best {
        weights.copy_from_slice(&best);
    }
    Ok(Round { steps: step, loss: kept_loss, kept_step, stop })
}
