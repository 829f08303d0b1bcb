//! Fits one layer of sines, with each residual weighted as the rule weighs it.

use pinn_geometry::{Points, Rng};
use pinn_loss::{Collocation, LossError, Objective, Programs, RowWeights, Spread, Weight};
use pinn_net::{Network, Trial};
use pinn_train::OutputLayer;

use super::{Quest, Rival, UNRESOLVED};
use crate::checker::{Checker, Subject};
use crate::proof::{Design, with_outputs};
use crate::{Basis, CheckError, largest};

/// The ridge on the output weights, as a share of the trial function's error.
const RIDGE: f64 = 3e-4;
/// With less, large weights would fit the rounding in the data.
const LEAST_RIDGE: f64 = 1e-11;
const NEWTON_STEPS: usize = 8;

impl Checker<'_> {
    /// The best layer of `count` waves. `values` are those of the trial function at the probes.
    pub(super) fn stage(
        &self,
        quest: &Quest,
        (basis, programs): (&Basis, &Programs),
        count: usize,
        values: &[Vec<f64>],
        rng: &mut Rng,
    ) -> Result<Option<Rival>, CheckError> {
        let (problem, scales) = (quest.problem, self.corrector.scales());
        let waves = basis.waves(&self.corrector, quest.trial, &scales.wave_numbers, 0..count, rng);
        let waves = waves.map_err(LossError::from)?;
        let spread = Spread { is_closed: true, ..basis.spread(problem, scales, count) };
        let points = spread.draw(problem, rng)?;
        let start = match self.corrector.is_linear() {
            true => Some(waves),
            false => self.imitation(quest, &waves, points.interior())?,
        };
        let fitted =
            start.map(|start| Trial::Network(self.fitted(quest, programs, start, &points)));
        fitted.map(|trial| self.measured(quest, trial, values)).transpose()
    }

    /// By Newton's method on the output weights.
    fn fitted(
        &self,
        quest: &Quest,
        programs: &Programs,
        mut network: Network,
        points: &Collocation,
    ) -> Network {
        let weight = |factor: &f64| Weight::new(factor * factor).unwrap_or(Weight::ONE);
        let weights = RowWeights(quest.factors.iter().map(weight).collect());
        let mut objective = Objective::<f64>::new(programs, &network.shape, points, &weights);
        let ridge = (RIDGE * quest.error).max(LEAST_RIDGE);
        let mut loss = objective.loss(&network.weights);
        for _ in 0..if self.corrector.is_linear() { 1 } else { NEWTON_STEPS } {
            let layer = OutputLayer::new(&mut objective, &network.shape, &network.weights, ridge);
            let Some(layer) = layer else { break };
            let before = loss;
            (network.weights, loss) = layer.refined(&mut objective);
            if loss > 0.5 * before || quest.is_late() {
                break;
            }
        }
        network
    }

    /// `trial` with its residuals, and its distances from these `values`.
    fn measured(
        &self,
        quest: &Quest,
        trial: Trial,
        values: &[Vec<f64>],
    ) -> Result<Rival, CheckError> {
        let subject = Subject { graph: quest.problem.graph(), trial: &trial };
        let sizes: Vec<f64> =
            self.residuals(subject, None, None)?.iter().map(|row| row.sampled_max).collect();
        let bound: f64 = sizes.iter().zip(&quest.factors).map(|(size, factor)| size * factor).sum();
        let distance = |(other, own): (&Vec<f64>, Vec<f64>)| {
            largest(other.iter().zip(own).map(|(a, b)| a - b))
        };
        let own = subject.values(values.len(), &self.interior.points)?;
        let distances = values.iter().zip(own).map(distance).collect();
        Ok(Rival { trial, sizes, bound, distances })
    }

    /// `waves` fitted to the values of the trial function, so that Newton's method finds the same
    /// solution. `None` if they cannot take its shape.
    fn imitation(
        &self,
        quest: &Quest,
        waves: &Network,
        points: &Points,
    ) -> Result<Option<Network>, CheckError> {
        let (scales, inputs) = (self.corrector.scales(), &waves.form.inputs);
        let evaluator =
            quest.trial.evaluator(quest.problem.graph(), inputs).map_err(LossError::from)?;
        let design =
            Design::of_values(waves, &Points::from_rows(inputs.len(), evaluator.values(points)));
        let of_field = |(field, values): (usize, Vec<f64>)| {
            let scaled = |value: &f64| (value - scales.offsets[field]) / scales.sizes[field];
            let targets: Vec<f64> = values.iter().map(scaled).collect();
            let weights = design.solve(&targets, &vec![1.0; targets.len()])?;
            let misfits = design.times(&weights).into_iter().zip(&targets).map(|(a, b)| a - b);
            (largest(misfits) <= UNRESOLVED * largest(targets.iter().copied()).max(1.0))
                .then_some(weights)
        };
        let outputs: Option<Vec<_>> =
            self.values(quest.trial, points)?.into_iter().enumerate().map(of_field).collect();
        Ok(outputs.map(|outputs| with_outputs(waves, &outputs)))
    }
}
