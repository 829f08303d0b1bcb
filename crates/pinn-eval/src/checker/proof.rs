//! Spends the budget of a check on certified residuals and on the tightest bound within reach.

use std::cell::Cell;
use std::time::{Duration, Instant};

use pinn_expr::Expr;
use pinn_interval::Interval;
use pinn_net::Trial;
use pinn_problem::{Problem, Tolerance};

use super::prospect::{MOST_AXES, Prospect};
use super::rival::{Effort, ROOM, Rival};
use super::{Checker, Estimated};
use crate::proof::{Argument, Enclosed, Prover, RESIDUAL_GAP, Refusal};
use crate::{
    Basis, Bound, Certifier, CheckError, FieldBound, Goal, Supremum, certified_maxima, largest,
};

/// The budget, unless the problem sets one.
const SECONDS: f64 = 30.0;
/// The shares of the remaining time that each stage may take: seeking a rival, bounding it,
/// certifying the residuals that the plain bound rests on, and the rest of that bound.
const SEEKING: f64 = 0.4;
const CORRECTING: f64 = 0.7;
const CERTIFYING: f64 = 0.7;
const BOUNDING: f64 = 0.9;
/// The effort for each second of the budget: on what a bound rests on, on the residuals of one that
/// is too large to prove the tolerance, and on other residuals.
const EFFORT: f64 = 2.0;
const HOPELESS_EFFORT: f64 = 0.5;
const IDLE_EFFORT: f64 = 0.25;
/// How near to the truth certified residuals are. A rival's bound is the smaller part of the
/// whole, so its residuals need only be known roughly, and not below this share of its distance.
const RIVAL_GAP: f64 = 0.2;
const NEGLIGIBLE: f64 = 0.01;

/// What was proved of a trial function.
pub(super) struct Proof {
    /// For each row of the problem.
    pub residuals: Vec<Supremum>,
    pub bound: Option<Bound>,
    /// Why there is no rigorous bound.
    pub refusal: Option<Refusal>,
    pub timed_out: bool,
}

/// What one argument proved, by field.
struct Proved {
    fields: Vec<Enclosed>,
    argument: Argument,
    is_corrected: bool,
}

impl Proved {
    fn new(
        fields: Vec<Enclosed>,
        argument: &Argument,
        is_corrected: bool,
    ) -> Result<Self, Refusal> {
        match fields.iter().all(|field| field.error.is_defined()) {
            true => Ok(Self { fields, argument: argument.clone(), is_corrected }),
            false => Err("the trial function may be undefined somewhere".into()),
        }
    }

    /// Whether another argument would add little: this one meets the tolerance, or is sharp.
    fn settles(&self, estimated: &Estimated) -> bool {
        let errors = || self.fields.iter().map(|field| field.error);
        estimated.allows(ROOM, errors().map(Interval::upper))
            || errors().all(|error| error.upper() <= 2.0 * error.lower())
    }
}

impl Estimated {
    /// Whether these `errors`, by field, are within a `share` of what the tolerance allows.
    fn allows(&self, share: f64, errors: impl IntoIterator<Item = f64>) -> bool {
        errors.into_iter().zip(&self.allowed).all(|(error, allowed)| error <= share * allowed)
    }
}

/// The budget of one check.
struct Clock {
    seconds: f64,
    /// `None` if it is too far off to tell.
    end: Option<Instant>,
    has_cut: Cell<bool>,
}

impl Clock {
    fn of(problem: &Problem) -> Self {
        let seconds = problem.check().seconds.unwrap_or(SECONDS);
        let end =
            Duration::try_from_secs_f64(seconds).ok().and_then(|d| Instant::now().checked_add(d));
        Self { seconds, end, has_cut: Cell::new(false) }
    }

    /// For certified residuals, with this much `effort` for each second.
    fn goal(&self, effort: f64) -> Goal {
        Goal::within(RESIDUAL_GAP, effort * self.seconds)
    }

    /// When this share of the remaining time will have passed.
    fn after(&self, share: f64) -> Option<Instant> {
        let now = Instant::now();
        Some(now + self.end?.saturating_duration_since(now).mul_f64(share))
    }

    /// Gives `stage` its deadline, and notes whether it ran into it.
    fn within<T>(&self, share: f64, stage: impl FnOnce(Option<Instant>) -> T) -> T {
        let deadline = self.after(share);
        let result = stage(deadline);
        self.has_cut.update(|cut| cut || deadline.is_some_and(|end| Instant::now() >= end));
        result
    }
}

impl Checker<'_> {
    /// With the bases of a rival, whose formulas its graph holds.
    pub(super) fn prover(&self) -> Result<(&Prover, &[Basis]), Refusal> {
        let prover = self.prover.get_or_init(|| {
            let mut problem = self.problem.clone();
            let bases = Basis::all(&mut problem, self.corrector.scales());
            Ok((Prover::new(problem)?, bases))
        });
        prover.as_ref().map(|(prover, bases)| (prover, &bases[..])).map_err(Clone::clone)
    }

    pub(super) fn prove(&self, trial: &Trial, estimated: &Estimated) -> Result<Proof, CheckError> {
        let clock = Clock::of(self.problem);
        let Prospect { own, rival } = clock.within(SEEKING, |deadline| {
            self.prospect(trial, estimated, Effort::Until(deadline, clock.seconds))
        })?;
        let correct = |(rival, argument): &(Rival, Argument)| {
            self.through_rival(trial, rival, argument, &clock)
        };
        let promises = |share: f64| {
            own.as_ref().is_ok_and(|own| {
                estimated.allows(share, self.sampled_bounds(own, &estimated.sampled_max))
            })
        };
        // Whichever can settle the verdict goes first, so that the other cannot use up its time.
        let (sooner, later) =
            if promises(ROOM) { (None, rival.as_ref()) } else { (rival.as_ref(), None) };
        let corrected = sooner.map(correct);
        let is_settled = corrected.iter().flatten().any(|proved| proved.settles(estimated));
        let needed = own.as_ref().ok().filter(|_| !is_settled);

        let dimension = self.problem.domain().dimension();
        let (goal, certifying) = match needed.is_some() && dimension <= MOST_AXES {
            true if promises(1.0) => (clock.goal(EFFORT), clock.goal(EFFORT)),
            true => (clock.goal(EFFORT), clock.goal(HOPELESS_EFFORT)),
            false => (clock.goal(IDLE_EFFORT), clock.goal(IDLE_EFFORT)),
        };
        let residuals = clock.within(needed.map_or(1.0, |_| CERTIFYING), |deadline| {
            let mut certifier = Certifier::new(self.problem.graph(), dimension, deadline);
            let fields = certifier.function(trial);
            certified_maxima(&mut certifier, self.problem, &fields, |_| certifying)
        });
        let plain = needed.map(|own| self.directly(trial, own, &residuals, goal, &clock));

        let attempts: Vec<_> =
            plain.into_iter().chain(corrected).chain(later.map(correct)).collect();
        let proved: Vec<_> = attempts.iter().flatten().collect();
        let argument = own.as_ref().ok().or(proved.first().map(|proved| &proved.argument));
        let noise = self.rounding(trial)?;
        let bound = argument.map(|argument| self.bound(estimated, argument, &proved, &noise));
        let refusals =
            own.as_ref().err().into_iter().chain(attempts.iter().filter_map(|a| a.as_ref().err()));
        let refusal = refusals.take(usize::from(proved.is_empty())).next().cloned();
        Ok(Proof { residuals, bound, refusal, timed_out: clock.has_cut.get() })
    }

    /// Bounds the error of `trial` by its own `argument` and its `certified` residuals.
    fn directly(
        &self,
        trial: &Trial,
        argument: &Argument,
        certified: &[Supremum],
        goal: Goal,
        clock: &Clock,
    ) -> Result<Proved, Refusal> {
        let (prover, goal) = (self.prover()?.0, Goal { enough: 0.0, ..goal });
        let bounds = clock.within(BOUNDING, |deadline| {
            prover.bound(&mut prover.case(trial, deadline), argument, Some(certified), goal)
        })?;
        let fields = clock.within(BOUNDING, |deadline| {
            prover.enclose(&mut prover.case(trial, deadline), &bounds, None, goal.effort)
        });
        Proved::new(fields, argument, false)
    }

    /// Bounds the error of `rival` by its `argument`, and from that the error of `trial`.
    fn through_rival(
        &self,
        trial: &Trial,
        rival: &Rival,
        argument: &Argument,
        clock: &Clock,
    ) -> Result<Proved, Refusal> {
        let (prover, enough) = (self.prover()?.0, NEGLIGIBLE * rival.distances[0]);
        let goal = Goal { relative_gap: RIVAL_GAP, enough, ..clock.goal(EFFORT) };
        let bounds = clock.within(CORRECTING, |deadline| {
            prover.bound(&mut prover.case(&rival.trial, deadline), argument, None, goal)
        })?;
        let fields = clock.within(CORRECTING, |deadline| {
            let other = Some((trial, &rival.distances[..]));
            prover.enclose(&mut prover.case(&rival.trial, deadline), &bounds, other, goal.effort)
        });
        Proved::new(fields, argument, true)
    }

    /// The best of what was `proved`. `argument` gives the figures that rest on samples. It is widened
    /// by the `noise` in each field, which computed values have and the exact function has not.
    fn bound(
        &self,
        estimated: &Estimated,
        argument: &Argument,
        proved: &[&Proved],
        noise: &[f64],
    ) -> Bound {
        let upper =
            |proved: &Proved| largest(proved.fields.iter().map(|field| field.error.upper()));
        let best = proved.iter().min_by(|a, b| upper(a).total_cmp(&upper(b)));
        let Argument { statement, inequality, .. } = best.map_or(argument, |best| &best.argument);
        let of_field = |(field, enclosed): (usize, &Enclosed)| {
            let lowers = proved.iter().map(|proved| proved.fields[field].error.lower());
            let allowed = self.allowed_between(field, enclosed.magnitude);
            let noise =
                largest([2.0 * noise[field], 4.0 * f64::EPSILON * enclosed.magnitude.upper()]);
            FieldBound {
                field: self.problem.names().fields[field].clone(),
                upper: enclosed.error.upper() + noise,
                // A function that is far from one solution may be near to another.
                lower: inequality
                    .is_unique
                    .then(|| lowers.map(|lower| lower - noise).fold(0.0, f64::max)),
                allowed: allowed.lower().max(0.0),
                allowed_at_most: allowed.upper(),
            }
        };
        let fields: Vec<_> =
            best.iter().flat_map(|best| best.fields.iter().enumerate().map(of_field)).collect();
        let field = FieldBound::worst_of(&fields).unwrap_or(0);
        let (plain, equations) = (&argument.inequality, self.problem.equations().len());
        let (sizes, share) = (&estimated.sampled_max, plain.shares[field]);
        Bound {
            upper: fields.get(field).map(|worst| worst.upper),
            lower: fields.get(field).and_then(|worst| worst.lower),
            sampled: self.sampled_bounds(argument, sizes)[field],
            constant: share * (0..equations).map(|row| plain.factor(row)).sum::<f64>(),
            residual_needed: plain.residual_needed(
                equations,
                sizes,
                estimated.allowed[field] / share,
            ),
            rule: statement.name.to_string(),
            hypotheses: statement.hypotheses.clone(),
            is_unique: inequality.is_unique,
            is_corrected: best.is_some_and(|best| best.is_corrected),
            fields,
        }
    }

    /// What the tolerance allows in a field whose largest magnitude is in this range.
    fn allowed_between(&self, field: usize, magnitude: Interval) -> Interval {
        let as_written = |decimal: f64| Interval::new(decimal.next_down(), decimal.next_up());
        let tolerance = match self.problem.tolerance() {
            Tolerance::Absolute(tolerances) => return as_written(tolerances[field]),
            Tolerance::Relative(tolerance) => as_written(*tolerance),
        };
        // A field that vanishes is measured against its chosen size. Unless the data are exactly
        // zero, no bound can tell such a field from one that is only tiny.
        let size = Interval::point(self.corrector.scales().sizes[field]);
        match magnitude.lower() > 0.0 {
            true => tolerance * magnitude,
            false if self.is_at_rest() => tolerance * size,
            false => tolerance * magnitude.hull(size),
        }
    }

    /// Whether fields that are 0 everywhere solve the problem exactly.
    fn is_at_rest(&self) -> bool {
        let mut certifier =
            Certifier::new(self.problem.graph(), self.problem.domain().dimension(), None);
        let rows: Vec<Expr> = self.problem.rows().iter().map(|row| row.1).collect();
        let at_rest = certifier.apply(&rows, &vec![Expr::ZERO; self.problem.names().fields.len()]);
        at_rest.is_ok_and(|rows| rows.iter().all(|&row| certifier.constant(row) == Interval::ZERO))
    }
}
