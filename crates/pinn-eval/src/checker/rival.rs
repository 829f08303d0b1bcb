//! Looks for a more accurate solution, whose error is easier to bound. Nothing here is trusted.
//!
//! It is a layer of sines, fitted with each residual weighted as the rule weighs it.

use std::time::Instant;

use pinn_geometry::Rng;
use pinn_loss::{CROWDING, Objective, Programs, RowWeights, Spread, Weight};
use pinn_net::{Network, Trial};
use pinn_problem::Problem;
use pinn_symbolic::TrialForm;
use pinn_train::OutputLayer;

use super::{Checker, Subject};
use crate::probes::STREAM;
use crate::proof::{Design, with_outputs};
use crate::{CheckError, largest};

/// The waves of the first stage and of the last: on a line, and in more dimensions.
const FIRST_WAVES: [usize; 2] = [32, 96];
const MOST_WEIGHTS: [usize; 2] = [1500, 4000];
/// From this many waves on, a rougher bound serves, and each stage must gain `LEAST_GAIN`.
const COSTLY_WAVES: [usize; 2] = [400, 300];
const LEAST_GAIN: f64 = 1.5;
/// The rival's bound as a share of the trial function's error: what is sought, and what serves.
const TIGHT: [f64; 2] = [0.02, 0.15];
const SERVES: f64 = 4.0;
/// Certified residuals exceed sampled ones, so these must leave this share of the tolerance.
pub(super) const ROOM: f64 = 0.8;
/// A bound this near to the fields' size says that the waves have not begun to converge.
const UNRESOLVED: f64 = 0.03;
/// The ridge on the output weights, as a share of the accuracy that is sought.
const RIDGE: f64 = 1e-3;
const NEWTON_STEPS: usize = 8;

/// A solution that is better than the trial function, as far as samples tell.
#[derive(Clone, Debug)]
pub(super) struct Rival {
    pub trial: Trial,
    /// By row, its largest sampled residual.
    pub sizes: Vec<f64>,
    /// By field, its largest sampled distance from the trial function.
    pub distances: Vec<f64>,
}

/// What a rival is sought for. All but `allowed` are shares of the fields' sizes.
pub(super) struct Quest<'a> {
    /// Its graph holds `form`.
    pub problem: &'a Problem,
    pub form: &'a TrialForm,
    pub trial: &'a Trial,
    /// By row, about the error that a residual of 1 may cause.
    pub factors: Vec<f64>,
    /// About the error of the trial function.
    pub error: f64,
    /// By field.
    pub allowed: &'a [f64],
    pub deadline: Option<Instant>,
}

impl Checker<'_> {
    /// The best of ever larger layers, for as long as they pay.
    pub(super) fn rival(&self, quest: &Quest) -> Result<Option<Rival>, CheckError> {
        let (kind, sizes) = (usize::from(quest.form.dimension > 1), &self.corrector.scales().sizes);
        let own_waves = match quest.trial {
            Trial::Network(network) => super::estimate::sine_width(network).unwrap_or(0),
            Trial::Formulas { .. } => 0,
        };
        let (programs, mut rng) = (Programs::new(quest.problem, quest.form)?, Rng::new(3, STREAM));
        let (most, values) =
            (MOST_WEIGHTS[kind] / sizes.len(), self.values(quest.trial, &self.interior.points)?);
        let more =
            |count: &usize| (*count < most).then(|| (count * 8 / 5).next_multiple_of(8).min(most));
        let (mut best, mut last) = (None::<(f64, Rival)>, f64::INFINITY);
        for count in
            std::iter::successors(Some(FIRST_WAVES[kind].max(own_waves * 8 / 5).min(most)), more)
        {
            let rival = self.stage(quest, &programs, count, &values, &mut rng)?;
            let bound = rival.as_ref().map_or(f64::INFINITY, |rival| {
                rival.sizes.iter().zip(&quest.factors).map(|(size, factor)| size * factor).sum()
            });
            let is_costly = count >= COSTLY_WAVES[kind];
            if let Some(rival) =
                rival.filter(|_| bound < best.as_ref().map_or(f64::INFINITY, |best| best.0))
            {
                let distance = largest(rival.distances.iter().zip(sizes).map(|(d, size)| d / size));
                let of_fields = || rival.distances.iter().zip(sizes).zip(quest.allowed);
                let decides = of_fields()
                    .all(|((d, size), allowed)| d + bound * size <= ROOM * allowed)
                    || of_fields().any(|((d, size), allowed)| d - bound * size > allowed / ROOM);
                best = Some((bound, rival));
                let wanted = if is_costly { SERVES } else { TIGHT[kind] };
                if bound <= wanted * distance && (decides || bound <= TIGHT[0] * distance) {
                    break;
                }
            }
            let may_resolve = bound.is_finite() && bound > UNRESOLVED && kind == 0;
            let has_stalled = !may_resolve && (LEAST_GAIN * bound > last || bound.is_infinite());
            let is_late = quest.deadline.is_some_and(|deadline| Instant::now() >= deadline);
            if is_late || has_stalled && (is_costly || bound < 1e-11) {
                break;
            }
            last = last.min(bound);
        }
        Ok(best.map(|best| best.1))
    }

    /// `values` are those of the trial function at the probes, by field.
    fn stage(
        &self,
        quest: &Quest,
        programs: &Programs,
        count: usize,
        values: &[Vec<f64>],
        rng: &mut Rng,
    ) -> Result<Option<Rival>, CheckError> {
        let (problem, scales) = (quest.problem, self.corrector.scales());
        let waves = self.corrector.features(quest.trial, &scales.wave_numbers, 0..count, rng);
        let mut network = Network {
            form: quest.form.clone(),
            ..waves.map_err(pinn_loss::LossError::from)?.network
        };
        let spread = Spread::even(problem, scales, (5 * count / 2).max(256));
        let points = Spread { crowding: CROWDING, ..spread }.draw(problem, rng)?;
        let is_linear = self.corrector.is_linear();
        if !is_linear {
            let Some(near) = self.imitation(quest.trial, &network, points.interior())? else {
                return Ok(None);
            };
            network = near;
        }
        let weight = |factor: &f64| Weight::new(factor * factor).unwrap_or(Weight::ONE);
        let weights = RowWeights(quest.factors.iter().map(weight).collect());
        let mut objective = Objective::<f64>::new(programs, &network.shape, &points, &weights);
        let ridge = RIDGE * TIGHT[0] * quest.error;
        let mut loss = objective.loss(&network.weights);
        for _ in 0..if is_linear { 1 } else { NEWTON_STEPS } {
            let layer = OutputLayer::new(&mut objective, &network.shape, &network.weights, ridge);
            let Some(weights) = layer.map(OutputLayer::fitted) else { break };
            let before = std::mem::replace(&mut loss, objective.loss(&weights));
            network.weights = weights;
            if loss > 0.5 * before {
                break;
            }
        }

        let trial = Trial::Network(network);
        let subject = Subject { graph: problem.graph(), trial: &trial };
        let sizes =
            self.residuals(subject, None, None)?.iter().map(|row| row.sampled_max).collect();
        let distance = |(own, other): (&Vec<f64>, Vec<f64>)| {
            largest(own.iter().zip(other).map(|(a, b)| a - b))
        };
        let distances = values
            .iter()
            .zip(subject.values(values.len(), &self.interior.points)?)
            .map(distance)
            .collect();
        Ok(Some(Rival { trial, sizes, distances }))
    }

    /// `waves` fitted to the values of `trial`, so that Newton's method finds the same solution.
    /// `None` if they cannot take its shape.
    fn imitation(
        &self,
        trial: &Trial,
        waves: &Network,
        points: &pinn_geometry::Points,
    ) -> Result<Option<Network>, CheckError> {
        let (scales, design) =
            (self.corrector.scales(), Design::of_values(waves, self.problem.domain(), points));
        let of_field = |(field, values): (usize, Vec<f64>)| {
            let scaled = |value: &f64| (value - scales.offsets[field]) / scales.sizes[field];
            let targets: Vec<f64> = values.iter().map(scaled).collect();
            let weights = design.solve(&targets, &vec![1.0; targets.len()])?;
            let misfits = design.times(&weights).into_iter().zip(&targets).map(|(a, b)| a - b);
            (largest(misfits) <= UNRESOLVED * largest(targets.iter().copied()).max(1.0))
                .then_some(weights)
        };
        let outputs: Option<Vec<_>> =
            self.values(trial, points)?.into_iter().enumerate().map(of_field).collect();
        Ok(outputs.map(|outputs| with_outputs(waves, &outputs)))
    }
}
