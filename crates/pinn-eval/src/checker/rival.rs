//! Looks for a more accurate solution, whose error is easier to bound. Nothing here is trusted.
//!
//! It is a layer of sines. This module decides which layers to try, and [`stage`] fits each.

mod stage;

use std::time::Instant;

use pinn_geometry::Rng;
use pinn_loss::Programs;
use pinn_net::Trial;
use pinn_problem::Problem;

use super::Checker;
use super::estimate::sine_width;
use crate::figure::largest_share;
use crate::probes::STREAM;
use crate::{Basis, CheckError};

/// The waves of the first stage and of the last: on a line, and in more dimensions.
const FIRST_WAVES: [usize; 2] = [32, 96];
const MOST_WEIGHTS: [usize; 2] = [1500, 4000];
/// Each stage has this many times the waves of the last.
const GROWTH: f64 = 1.6;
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
/// A bound this small that stalls is held up by rounding.
const NOISE: f64 = 1e-11;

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
    /// Whether its bound is at most this `share` of its distance. `sizes` are the fields'.
    fn is_within(&self, share: f64, sizes: &[f64]) -> bool {
        self.bound <= share * largest_share(&self.distances, sizes)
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
    /// Of the largest layer in `basis` that is tried.
    fn most_waves(&self, basis: &Basis) -> usize {
        let most = MOST_WEIGHTS[usize::from(basis.form.dimension > 1)];
        let weights = match self.effort {
            Effort::Brief => MOST_FOR_SHARPNESS,
            Effort::Until(..) if !basis.has_foci() => most,
            Effort::Until(_, seconds) => most.min((FOCUSED_A_SECOND * seconds) as usize),
        };
        weights / self.allowed.len()
    }

    fn is_late(&self) -> bool {
        self.effort.deadline().is_some_and(|deadline| Instant::now() >= deadline)
    }
}

impl Checker<'_> {
    /// The best of ever larger layers in ever richer bases, for as long as they pay.
    pub(super) fn rival(&self, quest: &Quest) -> Result<Option<Rival>, CheckError> {
        let layer = match quest.trial {
            Trial::Network(network) => {
                sine_width(network).map(|waves| (waves, network.shape.inputs()))
            }
            Trial::Formulas { .. } => None,
        };
        let (own_waves, own_inputs) = layer.unwrap_or_default();
        let own = quest.bases.iter().position(|basis| basis.form.inputs.len() == own_inputs);
        // No rival can match a layer with foci that is larger than any that is tried.
        let is_unmatched = |basis: &Basis| basis.has_foci() && own_waves > quest.most_waves(basis);
        if own.is_some_and(|own| is_unmatched(&quest.bases[own])) {
            return Ok(None);
        }
        let (mut best, mut first) = (None, grown(own_waves));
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
        let most = quest.most_waves(basis);
        if basis.has_foci() && first.max(basis.least_waves()) > most {
            return Ok(false);
        }
        let more =
            |&count: &usize| (count < most).then(|| grown(count).next_multiple_of(8).min(most));
        let first = first.max(FIRST_WAVES[kind]).max(basis.least_waves()).min(most);
        let aim = largest_share(sizes, quest.allowed).recip().max(SERVES * quest.error);
        let mut last = f64::INFINITY;
        for count in std::iter::successors(Some(first), more) {
            let rival = self.stage(quest, (basis, &programs), count, values, &mut rng)?;
            let bound_of =
                |rival: &Option<Rival>| rival.as_ref().map_or(f64::INFINITY, |r| r.bound);
            let (bound, is_costly) = (bound_of(&rival), count >= COSTLY_WAVES[kind]);
            if bound < bound_of(best) {
                *best = rival;
            }
            let is_within = |share| best.as_ref().is_some_and(|best| best.is_within(share, sizes));
            let decides = best.as_ref().is_some_and(|best| best.decides(sizes, quest.allowed));
            if quest.is_late()
                || decides && count > MOST_FOR_SHARPNESS
                || is_within(TIGHT[0])
                || decides && is_within(if is_costly { SERVES } else { TIGHT[kind] })
            {
                return Ok(true);
            }
            let stages_left = (most as f64 / count as f64).log(GROWTH);
            if (is_costly || bound < NOISE)
                && has_stalled([last, bound], kind == 0, stages_left, aim)
            {
                return Ok(decides);
            }
            last = last.min(bound);
        }
        Ok(false)
    }
}

fn grown(waves: usize) -> usize {
    (GROWTH * waves as f64) as usize
}

/// Whether more waves are in vain, given the least bound of the earlier stages and that of this one.
fn has_stalled([last, bound]: [f64; 2], is_line: bool, stages_left: f64, aim: f64) -> bool {
    let may_resolve = is_line && bound.is_finite() && bound > UNRESOLVED;
    // Spectral convergence speeds up, so each stage to come may gain more than the last did.
    let is_too_slow = !is_line && bound / (LEAST_GAIN * last / bound).powf(stages_left) > aim;
    !may_resolve && (LEAST_GAIN * bound > last || bound.is_infinite() || is_too_slow)
}
