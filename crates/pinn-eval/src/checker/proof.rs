//! Spends the budget of a check on certified residuals and on the tightest bound within reach.

use std::time::{Duration, Instant};

use pinn_interval::Interval;
use pinn_net::Trial;
use pinn_problem::Tolerance;
use pinn_symbolic::TrialForm;

use super::rival::{Quest, ROOM, Rival};
use super::{Checker, Estimated};
use crate::features::wave_form;
use crate::proof::{Argument, Enclosed, Prover, RESIDUAL_GAP, Refusal};
use crate::{Bound, Certifier, CheckError, FieldBound, Goal, Supremum, certified_maxima, largest};

/// The budget, unless the problem sets one.
const SECONDS: f64 = 30.0;
/// The shares of the remaining time that finding a rival, bounding it, and certifying the trial
/// function's own residuals may take.
const SHARES: [f64; 3] = [0.4, 0.7, 0.5];
/// The effort, for each second of the budget, on residuals that no bound rests on.
const IDLE_EFFORT: f64 = 0.25;
/// A rival's residuals need only be known roughly, as its bound is the smaller part.
const RIVAL_GAP: f64 = 0.2;
/// A plain bound within this factor of the estimate leaves little for a rival to gain.
const NEARLY_SHARP: f64 = 3.0;
const MOST_RIVAL_AXES: usize = 3;
/// As a share of the fields' sizes, a bound that only rounding limits.
const ROUNDING: f64 = 1e-13;

/// What samples say that a proof could show.
#[derive(Clone, Debug)]
pub(super) struct Prospect {
    own: Result<Argument, Refusal>,
    rival: Option<(Rival, Argument)>,
}

/// What was proved of a trial function.
pub(super) struct Proof {
    /// For each row of the problem.
    pub residuals: Vec<Supremum>,
    pub bound: Option<Bound>,
    /// Why there is no rigorous bound.
    pub refusal: Option<Refusal>,
    pub timed_out: bool,
}

/// When a budget ends, unless it is too long to tell.
#[derive(Clone, Copy)]
struct Clock(Option<Instant>);

impl Clock {
    fn with(seconds: f64) -> Self {
        Self(Duration::try_from_secs_f64(seconds).ok().and_then(|d| Instant::now().checked_add(d)))
    }

    /// When this share of the remaining time will have passed.
    fn after(self, share: f64) -> Option<Instant> {
        let now = Instant::now();
        Some(now + self.0?.saturating_duration_since(now).mul_f64(share))
    }
}

fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

impl Checker<'_> {
    /// With the form of a rival, whose formulas its graph holds.
    fn prover(&self) -> Result<(&Prover, &TrialForm), Refusal> {
        let prover = self.prover.get_or_init(|| {
            let mut problem = self.problem.clone();
            let form = wave_form(&mut problem, self.corrector.scales());
            Ok((Prover::new(problem)?, form))
        });
        prover.as_ref().map(|(prover, form)| (prover, form)).map_err(Clone::clone)
    }

    fn seconds(&self) -> f64 {
        self.problem.check().seconds.unwrap_or(SECONDS)
    }

    /// About how many times smaller the residuals of `trial` must get for a proof: at most 1 if one
    /// is in sight. `None` if no rule applies. It rests on samples, and is quick beside a proof.
    pub fn proof_gap(
        &self,
        trial: &Trial,
        estimated: &mut Estimated,
    ) -> Result<Option<f64>, CheckError> {
        let prospect =
            self.prospect(trial, estimated, Clock::with(self.seconds()).after(SHARES[0]))?;
        let gap = |bounds: Vec<f64>| {
            largest(
                bounds
                    .iter()
                    .zip(&estimated.allowed)
                    .map(|(bound, allowed)| bound / (ROOM * allowed)),
            )
        };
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
        let least = own.chain(through_rival).reduce(f64::min);
        estimated.prospect = Some(prospect);
        Ok(least)
    }

    /// The rule on sampled residuals, and the size of what makes the function periodic.
    fn sampled_bounds(&self, argument: &Argument, sizes: &[f64]) -> Vec<f64> {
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

    fn prospect(
        &self,
        trial: &Trial,
        estimated: &Estimated,
        deadline: Option<Instant>,
    ) -> Result<Prospect, CheckError> {
        let (prover, form) = match (&estimated.prospect, self.prover()) {
            (Some(known), _) => return Ok(known.clone()),
            (None, Err(refusal)) => return Ok(Prospect { own: Err(refusal), rival: None }),
            (None, Ok(prover)) => prover,
        };
        let sizes = &self.corrector.scales().sizes;
        let own = prover.argue(&mut prover.case(trial, deadline), &estimated.sampled_max, sizes);
        let share =
            |errors: &[f64]| largest(errors.iter().zip(sizes).map(|(error, size)| error / size));
        let errors = estimated.estimate.iter().flat_map(|estimate| &estimate.fields);
        let error = share(&errors.map(|field| field.max).collect::<Vec<_>>());
        let may_gain = own.as_ref().map_or(!self.corrector.is_linear(), |own| {
            let (bound, allowed) = (
                share(&self.sampled_bounds(own, &estimated.sampled_max)),
                share(&estimated.allowed),
            );
            let is_settled =
                bound <= NEARLY_SHARP * error && bound <= ROOM * allowed && form.dimension > 1;
            bound > ROUNDING && !is_settled
        });
        if !may_gain || form.dimension > MOST_RIVAL_AXES {
            return Ok(Prospect { own, rival: None });
        }
        let quest = Quest {
            problem: prover.problem(),
            form,
            trial,
            factors: self.factors(own.as_ref().ok()),
            error: if error > ROUNDING { error.min(1e-3) } else { 1e-10 },
            allowed: &estimated.allowed,
            deadline,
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
        let Some(Argument { inequality, .. }) = argument else { return natural };
        let sizes = &self.corrector.scales().sizes;
        let share = largest(inequality.shares.iter().zip(sizes).map(|(share, size)| share / size));
        // A jump across joined faces is in no term: it acts through the equation's residual.
        let of_jump = share * inequality.factor(0) / natural[0];
        let of_row = |(row, natural): (usize, &f64)| {
            Some(share * inequality.factor(row))
                .filter(|f| f.is_normal())
                .unwrap_or(of_jump * natural)
        };
        natural.iter().enumerate().map(of_row).collect()
    }

    pub(super) fn prove(&self, trial: &Trial, estimated: &Estimated) -> Result<Proof, CheckError> {
        let (clock, effort) = (Clock::with(self.seconds()), 2.0 * self.seconds());
        let deadline = clock.after(SHARES[0]);
        let Prospect { own, rival } = self.prospect(trial, estimated, deadline)?;
        let mut timed_out = is_past(deadline);
        let prover = self.prover().map(|(prover, _)| prover);

        let corrected = prover.iter().zip(&rival).find_map(|(prover, (rival, argument))| {
            let deadline = clock.after(SHARES[1]);
            let mut case = prover.case(&rival.trial, deadline);
            let goal =
                Goal { enough: 0.002 * rival.distances[0], ..Goal::within(RIVAL_GAP, effort) };
            let bounds = prover.bound(&mut case, argument, None, goal);
            timed_out |= is_past(deadline);
            case.facts.certifier.deadline = clock.after(SHARES[1]);
            Some((prover.enclose(&mut case, &bounds.ok()?, trial, effort), argument))
        });
        let own_is_needed = own.as_ref().is_ok_and(|own| {
            let sampled = self.sampled_bounds(own, &estimated.sampled_max)[0];
            corrected.as_ref().is_none_or(|(fields, _)| sampled < fields[0].error.upper())
        });

        let is_hopeless = self.problem.domain().dimension() > MOST_RIVAL_AXES;
        let effort =
            if own_is_needed && !is_hopeless { effort } else { IDLE_EFFORT * self.seconds() };
        let (goal, deadline) = (
            Goal::within(RESIDUAL_GAP, effort),
            clock.after(if own_is_needed { SHARES[2] } else { 1.0 }),
        );
        let mut certifier =
            Certifier::new(self.problem.graph(), self.problem.domain().dimension(), deadline);
        let fields = certifier.function(trial);
        let residuals = certified_maxima(&mut certifier, self.problem, &fields, |_| goal);
        timed_out |= residuals.iter().any(|residual| residual.timed_out);

        let plain = own.as_ref().map_err(Clone::clone).and_then(|own| {
            let prover = prover
                .clone()
                .and_then(|prover| own_is_needed.then_some(prover).ok_or(Refusal::new()))?;
            let mut case = prover.case(trial, clock.after(0.9));
            let bounds =
                prover.bound(&mut case, own, Some(&residuals), Goal { enough: 0.0, ..goal })?;
            timed_out |= is_past(case.facts.certifier.deadline);
            case.facts.certifier.deadline = clock.after(1.0);
            Ok((prover.enclose(&mut case, &bounds, trial, effort), own))
        });

        let argument = own.as_ref().ok().or(corrected.as_ref().map(|corrected| corrected.1));
        let bound = argument.map(|argument| {
            self.bound(estimated, argument, plain.as_ref().ok(), corrected.as_ref())
        });
        let refusal = plain
            .err()
            .filter(|refusal| !refusal.is_empty())
            .unwrap_or("the solution could not be enclosed".into());
        let refusal = bound.as_ref().is_none_or(|bound| bound.upper.is_none()).then_some(refusal);
        Ok(Proof { residuals, bound, refusal, timed_out })
    }

    /// Gathers what the `plain` rule and the `corrected` one proved. `argument` gives the figures
    /// that rest on samples.
    fn bound(
        &self,
        estimated: &Estimated,
        argument: &Argument,
        plain: Option<&(Vec<Enclosed>, &Argument)>,
        corrected: Option<&(Vec<Enclosed>, &Argument)>,
    ) -> Bound {
        let upper = |proved: &&(Vec<Enclosed>, &Argument)| {
            largest(proved.0.iter().map(|field| field.error.upper()))
        };
        let best = plain.into_iter().chain(corrected).filter(|proved| upper(proved).is_finite());
        let best = best.min_by(|a, b| upper(a).total_cmp(&upper(b)));
        let used = best.map_or(argument, |best| best.1);
        let is_unique = used.inequality.is_unique;
        let of_field = |(field, enclosed): (usize, &Enclosed)| {
            // Two bounds speak of the same solution only if there is just one.
            let lower =
                corrected.map_or(0.0, |corrected| corrected.0[field].error.lower().max(0.0));
            let allowed = self.allowed_between(field, enclosed.magnitude);
            FieldBound {
                field: self.problem.names().fields[field].clone(),
                upper: enclosed.error.upper(),
                lower: is_unique.then_some(lower),
                allowed: allowed.lower().max(0.0),
                allowed_at_most: allowed.upper(),
            }
        };
        let mut bound = Bound {
            upper: None,
            lower: None,
            sampled: 0.0,
            constant: 0.0,
            residual_needed: None,
            rule: used.statement.name.to_string(),
            hypotheses: used.statement.hypotheses.clone(),
            is_unique,
            is_corrected: best
                .zip(corrected)
                .is_some_and(|(best, corrected)| std::ptr::eq(best, corrected)),
            fields: best.iter().flat_map(|best| best.0.iter().enumerate().map(of_field)).collect(),
        };
        let worst = bound.worst().cloned();
        let named = |name: &String| worst.as_ref().is_some_and(|worst| worst.field == *name);
        let field = self.problem.names().fields.iter().position(named).unwrap_or(0);
        let (inequality, equations) = (&argument.inequality, self.problem.equations().len());
        (bound.upper, bound.lower) =
            (worst.as_ref().map(|w| w.upper), worst.as_ref().and_then(|w| w.lower));
        bound.sampled = self.sampled_bounds(argument, &estimated.sampled_max)[field];
        bound.constant = inequality.shares[field]
            * (0..equations).map(|row| inequality.factor(row)).sum::<f64>();
        bound.residual_needed = inequality.residual_needed(
            equations,
            &estimated.sampled_max,
            estimated.allowed[field] / inequality.shares[field],
        );
        bound
    }

    /// What the tolerance allows in a field whose largest magnitude is in this range.
    fn allowed_between(&self, field: usize, magnitude: Interval) -> Interval {
        let as_written = |decimal: f64| Interval::new(decimal.next_down(), decimal.next_up());
        match self.problem.tolerance() {
            Tolerance::Absolute(tolerances) => as_written(tolerances[field]),
            Tolerance::Relative(tolerance) => {
                let size = self.corrector.scales().sizes[field];
                let is_small =
                    magnitude.lower() <= 0.0 && magnitude.upper() <= self.allowed(field, size);
                let magnitude =
                    match (is_small && self.may_vanish(field), self.problem.names().fields.len()) {
                        (false, _) => magnitude,
                        (true, 1) => Interval::point(size),
                        // No bound can tell a field of a system that vanishes from one that is only tiny.
                        (true, _) => Interval::new(0.0, size),
                    };
                as_written(*tolerance) * magnitude
            }
        }
    }
}
