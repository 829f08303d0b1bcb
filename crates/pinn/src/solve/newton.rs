//! Newton's method on a network's output weights and the unknown constants.

use std::ops::ControlFlow;

use pinn_loss::{Misfit, Objective};
use pinn_net::Shape;
use pinn_train::{OutputLayer, Stop};

use super::Job;

/// The ridge on the output weights, as a share of the goal.
const RIDGE: f64 = 1e-5;
/// For a forward problem, and for one weight of the data.
const STEPS: [usize; 2] = [12, 20];
const HALVINGS: i32 = 6;
/// Full steps that may raise the loss on the way along a curved valley.
const BOLD_STEPS: usize = 2;
/// The factor by which the weight of the data falls at a time, and how often.
const EASING: f64 = 30.0;
const EASINGS: usize = 9;
const NO_WEIGHT: f64 = 1e-14;
/// A residual this far below the goal need not fall further.
const AMPLE: f64 = 0.03;

/// Weights on their way to the least loss.
pub struct Newton<'a> {
    pub objective: Objective<f64>,
    pub shape: &'a Shape,
    /// The network's, and then the constants'.
    pub weights: Vec<f64>,
    /// Whether one step is as good as many.
    pub is_linear: bool,
    /// The root loss of the equations that would probably meet the tolerance.
    pub goal: f64,
}

impl Newton<'_> {
    pub fn misfit(&mut self) -> Misfit {
        self.objective.loss(&self.weights);
        self.objective.misfit()
    }

    /// Lowers the loss, and then step by step the weight of any data, until they no longer keep the
    /// root loss of the equations above the goal. While the network is too coarse for the solution the
    /// weight stays up, though only to `most`.
    pub fn settle(&mut self, job: &mut Job, most: f64) -> ControlFlow<Stop> {
        self.descend(job)?;
        if job.plan.problem.data().is_empty() {
            return ControlFlow::Continue(());
        }
        let floor = self.least_misfit(job).map_or(0.0, Misfit::safe_data_weight).min(most);
        for _ in 0..EASINGS {
            let (misfit, weight) = (self.misfit(), self.objective.data_weight());
            let wanted =
                Misfit { model: misfit.model.max(AMPLE * self.goal), ..misfit }.data_weight();
            // A problem that amplifies residuals yields to the data more than that weight expects.
            let is_probe = weight < 3.0 * wanted;
            if weight < 2.0 * floor || is_probe && misfit.model < AMPLE * self.goal {
                break;
            }
            let before = self.weights.clone();
            let least = if is_probe { floor } else { floor.max(wanted) };
            self.objective.weigh_data((weight / EASING).max(least));
            self.descend(job)?;
            if is_probe && self.misfit().model > misfit.model / 3.0 {
                self.weights = before;
                self.objective.weigh_data(weight);
                break;
            }
        }
        ControlFlow::Continue(())
    }

    /// What the linearised problem would leave with these constants, if the data hardly counted.
    fn least_misfit(&mut self, job: &Job) -> Option<Misfit> {
        let constants = self.weights.len() - self.shape.weight_count();
        let weight = Some(self.objective.data_weight()).filter(|_| constants > 0)?;
        let ridge = self.ridge(job);
        self.objective.weigh_data(NO_WEIGHT);
        let layer =
            OutputLayer::holding(&mut self.objective, self.shape, &self.weights, ridge, constants);
        let model =
            layer.map(|layer| self.objective.squares().predicted(&self.weights, &layer.fitted()));
        self.objective.weigh_data(weight);
        Some(Misfit { model: model?.sqrt(), ..self.misfit() })
    }

    fn descend(&mut self, job: &mut Job) -> ControlFlow<Stop> {
        let is_inverse = job.plan.problem.is_inverse();
        let mut loss = self.objective.loss(&self.weights);
        for _ in 0..STEPS[usize::from(is_inverse)] {
            job.observe(0, loss)?;
            let Some((new_loss, weights, is_full)) = self.step(job, loss) else { break };
            self.weights = weights;
            let has_converged = if is_inverse {
                let unnoticed = self.objective.data_weight() * (0.01 * job.aim()).powi(2);
                loss - new_loss < 0.01 * self.misfit().model.powi(2) + unnoticed
            } else {
                // What a step leaves through nonlinearity is about the square of the residual before it.
                is_full && loss < 0.1 * new_loss.sqrt() || new_loss > 0.8 * loss
            };
            loss = new_loss;
            if self.is_linear || has_converged {
                break;
            }
        }
        ControlFlow::Continue(())
    }

    /// A loss below `loss`, its weights, and whether the step to them was not shortened.
    fn step(&mut self, job: &mut Job, loss: f64) -> Option<(f64, Vec<f64>, bool)> {
        let target = self.full_step(job, &self.weights.clone())?;
        let mut ahead = target.clone();
        let may_be_bold = job.plan.problem.is_inverse() && !self.is_linear;
        for bold in (0..=if may_be_bold { BOLD_STEPS } else { 0 }).rev() {
            let new_loss = self.objective.loss(&ahead);
            if new_loss < loss {
                return Some((new_loss, ahead, true));
            }
            let Some(next) = (bold > 0).then(|| self.full_step(job, &ahead)).flatten() else {
                break;
            };
            ahead = next;
        }
        (1..HALVINGS).find_map(|halvings| {
            let part = |(from, to): (&f64, &f64)| to + (1.0 - 0.5f64.powi(halvings)) * (from - to);
            let weights: Vec<f64> = self.weights.iter().zip(&target).map(part).collect();
            Some((self.objective.loss(&weights), weights, false)).filter(|moved| moved.0 < loss)
        })
    }

    fn ridge(&self, job: &Job) -> f64 {
        RIDGE * self.goal.min(job.aim())
    }

    fn full_step(&mut self, job: &mut Job, from: &[f64]) -> Option<Vec<f64>> {
        let ridge = self.ridge(job);
        let layer = OutputLayer::new(&mut self.objective, self.shape, from, ridge)?;
        job.steps += 1;
        Some(layer.fitted())
    }
}
