//! What samples say that a proof could show, and whether a rival would help. A proof relies on
//! nothing here but that each argument stays with the function that it was made for.

use pinn_net::Trial;

use super::rival::{Effort, Quest, ROOM, Rival};
use super::{Checker, Estimated};
use crate::CheckError;
use crate::figure::largest_share;
use crate::proof::{Argument, Refusal};

/// A plain bound within this factor of the estimate leaves little for a rival to gain.
const NEARLY_SHARP: f64 = 3.0;
/// In more coordinates, small residuals cannot be certified in time.
pub(super) const MOST_AXES: usize = 3;
/// As a share of the fields' sizes, a bound that only rounding limits.
const ROUNDING: f64 = 1e-13;
/// What a rule is taken to make of residuals of natural size, if it holds only nearer to the solution.
const UNKNOWN_GAIN: f64 = 100.0;

/// The arguments that are worth certifying.
#[derive(Clone, Debug)]
pub(super) struct Prospect {
    /// For the trial function itself.
    pub own: Result<Argument, Refusal>,
    pub rival: Option<(Rival, Argument)>,
}

impl Checker<'_> {
    /// About how many times smaller the residuals of `trial` must get for a proof: at most 1 if one
    /// is in sight. `None` if no rule applies. It rests on samples, and never on the clock.
    pub fn proof_gap(
        &self,
        trial: &Trial,
        estimated: &Estimated,
    ) -> Result<Option<f64>, CheckError> {
        let prospect = self.prospect(trial, estimated, Effort::Brief)?;
        let gap = |bounds: Vec<f64>| largest_share(&bounds, &estimated.allowed) / ROOM;
        let own =
            prospect.own.iter().map(|own| gap(self.sampled_bounds(own, &estimated.sampled_max)));
        let through_rival = prospect.rival.iter().map(|(rival, argument)| {
            let bounds = self.sampled_bounds(argument, &rival.sizes);
            gap(bounds
                .iter()
                .zip(&rival.distances)
                .map(|(bound, distance)| bound + distance)
                .collect())
        });
        Ok(own.chain(through_rival).reduce(f64::min))
    }

    /// The rule on sampled residuals, and the size of what makes the function periodic.
    pub(super) fn sampled_bounds(&self, argument: &Argument, sizes: &[f64]) -> Vec<f64> {
        let mut jumps =
            sizes[self.problem.equations().len() + self.problem.conditions().len()..].iter();
        let mut lift = 0.0;
        for periodic in self.problem.periodic() {
            let (low, high) = self.problem.domain().bounds()[periodic.axis];
            let shapes = [1.0, (high - low) / 8.0].into_iter().cycle().take(periodic.matched.len());
            lift += shapes.zip(&mut jumps).map(|(shape, jump)| shape * jump).sum::<f64>();
        }
        let has_nan = sizes.iter().any(|size| size.is_nan());
        let bounds = argument.inequality.bounds(sizes).into_iter();
        bounds.map(|bound| if has_nan { f64::NAN } else { bound + lift }).collect()
    }

    pub(super) fn prospect(
        &self,
        trial: &Trial,
        estimated: &Estimated,
        effort: Effort,
    ) -> Result<Prospect, CheckError> {
        let (deadline, (prover, bases)) = match self.prover() {
            Err(refusal) => return Ok(Prospect { own: Err(refusal), rival: None }),
            Ok(prover) => (effort.deadline(), prover),
        };
        let (sizes, dimension) =
            (&self.corrector.scales().sizes, self.problem.domain().dimension());
        let own = prover.argue(&mut prover.case(trial, deadline), &estimated.sampled_max, sizes);
        let share = |errors: &[f64]| largest_share(errors, sizes);
        let errors = estimated.estimate.iter().flat_map(|estimate| &estimate.fields);
        let error = share(&errors.map(|field| field.max).collect::<Vec<_>>());
        let may_gain = own.as_ref().map_or(!self.corrector.is_linear(), |own| {
            let (bound, allowed) = (
                share(&self.sampled_bounds(own, &estimated.sampled_max)),
                share(&estimated.allowed),
            );
            let is_settled =
                bound <= NEARLY_SHARP * error && bound <= ROOM * allowed && dimension > 1;
            bound > ROUNDING && !is_settled
        });
        if !may_gain || dimension > MOST_AXES {
            return Ok(Prospect { own, rival: None });
        }
        let quest = Quest {
            problem: prover.problem(),
            bases,
            trial,
            factors: self.factors(own.as_ref().ok()),
            error: if error > ROUNDING { error.min(1e-3) } else { 1e-10 },
            allowed: &estimated.allowed,
            effort,
        };
        let rival = self.rival(&quest)?.and_then(|rival| {
            let argument =
                prover.argue(&mut prover.case(&rival.trial, deadline), &rival.sizes, sizes).ok()?;
            let bound = share(&self.sampled_bounds(&argument, &rival.sizes));
            let plain = own.as_ref().map_or(f64::INFINITY, |own| {
                share(&self.sampled_bounds(own, &estimated.sampled_max))
            });
            (2.0 * bound < plain || bound < share(&rival.distances)).then_some((rival, argument))
        });
        Ok(Prospect { own, rival })
    }

    /// By row, about the error that a residual of 1 may cause, as a share of the fields' sizes.
    fn factors(&self, argument: Option<&Argument>) -> Vec<f64> {
        let natural: Vec<f64> = self.corrector.weights().0.iter().map(|w| w.get().sqrt()).collect();
        let Some(Argument { inequality, .. }) = argument else {
            return natural.iter().map(|natural| UNKNOWN_GAIN * natural).collect();
        };
        let sizes = &self.corrector.scales().sizes;
        let share = largest_share(&inequality.shares, sizes);
        // A jump across joined faces is in no term: it acts through the equation's residual.
        let of_jump = share * inequality.factor(0) / natural[0];
        let of_row = |(row, natural): (usize, &f64)| {
            Some(share * inequality.factor(row))
                .filter(|f| f.is_normal())
                .unwrap_or(of_jump * natural)
        };
        natural.iter().enumerate().map(of_row).collect()
    }
}
