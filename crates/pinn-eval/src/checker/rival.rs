//! Looks for a more accurate solution, whose error is easier to bound. Nothing here is trusted.
//!
//! It is a layer of sines, fitted with each residual weighted as the rule weighs it.

use std::time::Instant;

use pinn_geometry::{Points, Rng};
use pinn_loss::{LossError, Objective, Programs, RowWeights, Spread, Weight};
use pinn_net::{Network, Trial};
use pinn_problem::Problem;
use pinn_train::OutputLayer;

use super::estimate::sine_width;
use super::{Checker, Subject};
use crate::probes::STREAM;
use crate::proof::{Design, with_outputs};
use crate::{Basis, CheckError, largest};

/// The waves of the first stage and of the last: on a line, and in more dimensions.
const FIRST_WAVES: [usize; 2] = [32, 96];
const MOST_WEIGHTS: [usize; 2] = [1500, 4000];
/// From this many waves on, a rougher bound serves, and each stage must gain `LEAST_GAIN`.
const COSTLY_WAVES: [usize; 2] = [400, 300];
/// Beyond this many, a rival that settles the verdict is not improved merely to be sharper.
const MOST_FOR_SHARPNESS: usize = 800;
/// About how many waves with foci can be certified for each second of the budget.
const FOCUSED_A_SECOND: f64 = 25.0;
const LEAST_GAIN: f64 = 1.5;
/// The rival's bound as a share of the trial function's error: what is sought, and what serves.
const TIGHT: [f64; 2] = [0.02, 0.15];
const SERVES: f64 = 4.0;
/// Certified residuals exceed sampled ones, so these must leave this share of the tolerance.
pub(super) const ROOM: f64 = 0.8;
/// A bound this near to the fields' size says that the waves have not begun to converge.
const UNRESOLVED: f64 = 0.03;
/// The ridge on the output weights, as a share of the trial function's error.
const RIDGE: f64 = 3e-4;
/// With less, large weights would fit the rounding in the data.
const LEAST_RIDGE: f64 = 1e-11;
/// A bound this small that stalls is held up by rounding.
const NOISE: f64 = 1e-11;
const NEWTON_STEPS: usize = 8;

/// A solution that is better than the trial function, as far as samples tell.
#[derive(Clone, Debug)]
pub(super) struct Rival {
    pub trial: Trial,
    /// By row, its largest sampled residual.
    pub sizes: Vec<f64>,
    /// About what the rule makes of those, as a share of the fields' sizes.
    bound: f64,
    /// By field, its largest sampled distance from the trial function.
    pub distances: Vec<f64>,
}

impl Rival {
    /// As a share of the fields' `sizes`.
    fn distance(&self, sizes: &[f64]) -> f64 {
        largest(self.distances.iter().zip(sizes).map(|(distance, size)| distance / size))
    }

    /// Whether it can show that the error is within what is `allowed`, or that it is not.
    fn decides(&self, sizes: &[f64], allowed: &[f64]) -> bool {
        let fields = || self.distances.iter().zip(sizes).zip(allowed);
        fields().all(|((distance, size), allowed)| distance + self.bound * size <= ROOM * allowed)
            || fields()
                .any(|((distance, size), allowed)| distance - self.bound * size > allowed / ROOM)
    }
}

/// How hard to look.
#[derive(Clone, Copy)]
pub(super) enum Effort {
    /// Only among small layers.
    Brief,
    /// Until this time, if any, and among those that can be certified in so many seconds.
    Until(Option<Instant>, f64),
}

impl Effort {
    pub fn deadline(self) -> Option<Instant> {
        if let Self::Until(deadline, _) = self { deadline } else { None }
    }
}

/// What a rival is sought for. All but `allowed` are shares of the fields' sizes.
pub(super) struct Quest<'a> {
    /// Its graph holds the formulas of `bases`.
    pub problem: &'a Problem,
    pub bases: &'a [Basis],
    pub trial: &'a Trial,
    /// By row, about the error that a residual of 1 may cause.
    pub factors: Vec<f64>,
    /// About the error of the trial function.
    pub error: f64,
    /// By field.
    pub allowed: &'a [f64],
    pub effort: Effort,
}

impl Quest<'_> {
    fn is_late(&self) -> bool {
        self.effort.deadline().is_some_and(|deadline| Instant::now() >= deadline)
    }
}

impl Checker<'_> {
    /// The best of ever larger layers in ever richer bases, for as long as they pay.
    pub(super) fn rival(&self, quest: &Quest) -> Result<Option<Rival>, CheckError> {
        let (own_waves, own_inputs) = match quest.trial {
            Trial::Network(network) => {
                sine_width(network).map(|waves| (waves, network.shape.inputs()))
            }
            Trial::Formulas { .. } => None,
        }
        .unwrap_or_default();
        let own = quest.bases.iter().position(|basis| basis.form.inputs.len() == own_inputs);
        let (mut best, mut first) = (None, own_waves * 8 / 5);
        let values = self.values(quest.trial, &self.interior.points)?;
        for basis in &quest.bases[own.unwrap_or(0)..] {
            let is_near = best.as_ref().is_some_and(|best: &Rival| best.bound < UNRESOLVED);
            let may_help = best.is_none() && own.is_some()
                || is_near
                || self.corrector.is_linear()
                || !basis.has_corners();
            if may_help
                && self.climb(quest, basis, std::mem::take(&mut first), &values, &mut best)?
            {
                break;
            }
        }
        // One with foci is slow to certify, and is worth that only for a verdict.
        let is_plain = |rival: &Rival| match &rival.trial {
            Trial::Network(network) => network.shape.inputs() == network.form.dimension,
            Trial::Formulas { .. } => false,
        };
        let sizes = &self.corrector.scales().sizes;
        Ok(best.filter(|rival| is_plain(rival) || rival.decides(sizes, quest.allowed)))
    }

    /// Tries layers of at least `first` waves, and keeps the `best`. True if no more are needed.
    fn climb(
        &self,
        quest: &Quest,
        basis: &Basis,
        first: usize,
        values: &[Vec<f64>],
        best: &mut Option<Rival>,
    ) -> Result<bool, CheckError> {
        let (kind, sizes) = (usize::from(basis.form.dimension > 1), &self.corrector.scales().sizes);
        let (programs, mut rng) = (Programs::new(quest.problem, &basis.form)?, Rng::new(3, STREAM));
        let most = match quest.effort {
            Effort::Brief => MOST_FOR_SHARPNESS,
            Effort::Until(..) if !basis.has_foci() => MOST_WEIGHTS[kind],
            Effort::Until(_, seconds) => {
                MOST_WEIGHTS[kind].min((FOCUSED_A_SECOND * seconds) as usize)
            }
        };
        if basis.has_foci() && first.max(basis.least_waves()) > most / sizes.len() {
            return Ok(false);
        }
        let most = most / sizes.len();
        let aim = quest
            .allowed
            .iter()
            .zip(sizes)
            .map(|(allowed, size)| allowed / size)
            .fold(f64::INFINITY, f64::min);
        let more =
            |count: &usize| (*count < most).then(|| (count * 8 / 5).next_multiple_of(8).min(most));
        let (first, mut last) =
            (first.max(FIRST_WAVES[kind]).max(basis.least_waves()).min(most), f64::INFINITY);
        for count in std::iter::successors(Some(first), more) {
            let rival = self.stage(quest, (basis, &programs), count, values, &mut rng)?;
            let (bound, is_costly) = (
                rival.as_ref().map_or(f64::INFINITY, |rival| rival.bound),
                count >= COSTLY_WAVES[kind],
            );
            if bound < best.as_ref().map_or(f64::INFINITY, |best| best.bound) {
                *best = rival;
            }
            let is_within = |share| {
                best.as_ref().is_some_and(|best| best.bound <= share * best.distance(sizes))
            };
            let decides = best.as_ref().is_some_and(|best| best.decides(sizes, quest.allowed));
            if quest.is_late()
                || decides && count > MOST_FOR_SHARPNESS
                || is_within(TIGHT[0])
                || decides && is_within(if is_costly { SERVES } else { TIGHT[kind] })
            {
                return Ok(true);
            }
            let may_resolve = bound.is_finite() && bound > UNRESOLVED && kind == 0;
            // Spectral convergence speeds up, so each stage to come may gain more than the last did.
            let at_best =
                bound / (LEAST_GAIN * last / bound).powf((most as f64 / count as f64).log(1.6));
            let is_too_slow = kind == 1 && at_best > aim.max(SERVES * quest.error);
            let has_stalled =
                !may_resolve && (LEAST_GAIN * bound > last || bound.is_infinite() || is_too_slow);
            if has_stalled && (is_costly || bound < NOISE) {
                return Ok(decides);
            }
            last = last.min(bound);
        }
        Ok(false)
    }

    /// `values` are those of the trial function at the probes, by field.
    fn stage(
        &self,
        quest: &Quest,
        (basis, programs): (&Basis, &Programs),
        count: usize,
        values: &[Vec<f64>],
        rng: &mut Rng,
    ) -> Result<Option<Rival>, CheckError> {
        let (problem, scales) = (quest.problem, self.corrector.scales());
        let waves = basis.waves(&self.corrector, quest.trial, &scales.wave_numbers, 0..count, rng);
        let (mut network, points) = (
            waves.map_err(LossError::from)?,
            Spread { is_closed: true, ..basis.spread(problem, scales, count) }
                .draw(problem, rng)?,
        );
        let is_linear = self.corrector.is_linear();
        if !is_linear {
            let Some(near) = self.imitation(quest, &network, points.interior())? else {
                return Ok(None);
            };
            network = near;
        }
        let weight = |factor: &f64| Weight::new(factor * factor).unwrap_or(Weight::ONE);
        let weights = RowWeights(quest.factors.iter().map(weight).collect());
        let mut objective = Objective::<f64>::new(programs, &network.shape, &points, &weights);
        let (mut loss, ridge) =
            (objective.loss(&network.weights), (RIDGE * quest.error).max(LEAST_RIDGE));
        for _ in 0..if is_linear { 1 } else { NEWTON_STEPS } {
            let layer = OutputLayer::new(&mut objective, &network.shape, &network.weights, ridge);
            let Some(weights) = layer.map(|layer| layer.refined(&mut objective)) else { break };
            let before = std::mem::replace(&mut loss, objective.loss(&weights));
            network.weights = weights;
            if loss > 0.5 * before || quest.is_late() {
                break;
            }
        }

        let trial = Trial::Network(network);
        let subject = Subject { graph: problem.graph(), trial: &trial };
        let sizes: Vec<f64> =
            self.residuals(subject, None, None)?.iter().map(|row| row.sampled_max).collect();
        let bound = sizes.iter().zip(&quest.factors).map(|(size, factor)| size * factor).sum();
        let distance = |(own, other): (&Vec<f64>, Vec<f64>)| {
            largest(own.iter().zip(other).map(|(a, b)| a - b))
        };
        let distances = values
            .iter()
            .zip(subject.values(values.len(), &self.interior.points)?)
            .map(distance)
            .collect();
        Ok(Some(Rival { trial, sizes, bound, distances }))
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
