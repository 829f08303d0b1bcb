//! From residuals to a rigorous bound on the error.
//!
//! A rule whose hypotheses hold gives an [`Inequality`], and certified residuals turn it into a
//! bound. That is often pessimistic, so a *rival*, a more accurate solution, may be bounded instead:
//! the error then lies within the rival's bound of the distance between the two. Sampled values
//! only choose what to certify.

mod barrier_search;
mod case;
mod design;
mod facts;
mod form;
mod inequality;
mod rules;
mod second_order;
mod unbounded;

use std::time::Instant;

use case::Case;
pub(crate) use design::{Design, with_outputs};
use facts::Facts;
pub(crate) use inequality::Inequality;
use pinn_expr::Expr;
use pinn_geometry::Chart;
use pinn_interval::Interval;
use pinn_net::Trial;
use pinn_problem::{Problem, Severity};
use rules::Rule;
pub use rules::Statement;

use crate::{Goal, Supremum, certified_maxima, largest};

/// Why a rule does not apply, as a clause.
pub(crate) type Refusal = String;

/// The first radius of a tube, as a share of the fields' sizes.
const FIRST_TUBE: f64 = 1e-3;
const TUBES: usize = 3;
/// The share of a tube that is left to residuals which are not looked at closely.
const LOOSE: f64 = 0.1;
/// How near to the truth certified residuals are, and the distances and sizes of functions.
pub(crate) const RESIDUAL_GAP: f64 = 0.03;
const VALUE_GAP: f64 = 0.01;
/// A distance need not be known better than to this share of the bound that is added to it.
const DISTANCE_SLACK: f64 = 0.1;

/// The rules that apply to one problem.
#[derive(Debug)]
pub(crate) struct Prover {
    /// Its graph holds the formulas of every trial function.
    problem: Problem,
    facts: Facts,
    inside: Vec<Chart>,
    rules: Vec<Box<dyn Rule>>,
}

/// A rule whose hypotheses were verified for one trial function.
#[derive(Clone, Debug)]
pub(crate) struct Argument {
    rule: usize,
    pub statement: Statement,
    pub inequality: Inequality,
}

/// What is proved of one field of a trial function.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Enclosed {
    /// Its largest error. The lower end means something only if the solution is unique.
    pub error: Interval,
    /// The largest magnitude of the solution.
    pub magnitude: Interval,
}

/// The rule that applies to `problem`, as far as that can be told without a trial function, or why
/// none does.
pub fn applicable_rule(problem: &Problem) -> Result<Statement, String> {
    let prover = Prover::new(problem.clone())?;
    let usual = prover.rules.iter().rfind(|rule| !rule.is_last_resort());
    Ok(usual.unwrap_or(&prover.rules[0]).statement())
}

impl Prover {
    pub fn new(problem: Problem) -> Result<Self, Refusal> {
        if problem.is_inverse() {
            return Err("no rule covers measurements or fitted constants".into());
        }
        let mut severities = problem.review().findings.iter().map(|finding| finding.severity);
        match severities.find(|&severity| severity != Severity::Suspect) {
            Some(Severity::IllPosed) => return Err("the problem is ill posed".into()),
            Some(_) => return Err("the data jump by more than the tolerance".into()),
            None => {}
        }
        if problem.domain().is_rounded() {
            let refusal = "two walls, or a wall and a condition, agree only up to rounding; \
                write their position the same way";
            return Err(refusal.into());
        }
        let mut facts = Facts::new(&problem);
        let (rules, inside) =
            (rules::recognise(&mut facts, &problem)?, problem.domain().charts(facts.graph()));
        Ok(Self { problem, facts, inside, rules })
    }

    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    pub fn case<'a>(&'a self, trial: &'a Trial, deadline: Option<Instant>) -> Case<'a> {
        let mut case = Case::new(&self.problem, &self.inside, self.facts.clone(), trial);
        case.facts.certifier.deadline = deadline;
        case
    }

    /// The rule that promises most for residuals of about these `sizes`, by row. `scales` are the
    /// fields' natural sizes.
    pub fn argue(
        &self,
        case: &mut Case,
        sizes: &[f64],
        scales: &[f64],
    ) -> Result<Argument, Refusal> {
        let promise = |argument: &Argument| argument.inequality.bounds(sizes)[0];
        let mut with_rule = |index, rule: &dyn Rule| {
            let inequality = in_fitting_tube(rule, case, sizes, scales)?;
            Ok(Argument { rule: index, statement: rule.statement(), inequality })
        };
        let better =
            |best: Result<Argument, Refusal>, next: Result<Argument, Refusal>| match (best, next) {
                (Ok(best), Ok(next)) if promise(&next) < promise(&best) => {
                    let is_unique = best.inequality.is_unique || next.inequality.is_unique;
                    Ok(Argument { inequality: Inequality { is_unique, ..next.inequality }, ..next })
                }
                (Ok(best), _) => Ok(best),
                (Err(_), next) => next,
            };
        let mut best = Err(Refusal::new());
        for (index, rule) in self.rules.iter().enumerate() {
            if best.is_err() || !rule.is_last_resort() {
                best = better(best, with_rule(index, &**rule));
            }
        }
        best
    }

    /// By field, a bound on the error of the trial function of `case`. `certified` are the largest
    /// residuals of that function, if they are known already. A row that adds at most `goal.enough`
    /// to the first field's bound is not looked at more closely.
    pub fn bound(
        &self,
        case: &mut Case,
        argument: &Argument,
        certified: Option<&[Supremum]>,
        goal: Goal,
    ) -> Result<Vec<f64>, Refusal> {
        let fields = case.smooth_fields()?.to_vec();
        let Inequality { shares, tube, .. } = &argument.inequality;
        // Rows that are bounded loosely must still leave the bound inside the tube.
        let room = tube.iter().flatten().zip(shares).map(|(radius, share)| LOOSE * radius / share);
        let enough = room.fold(f64::INFINITY, f64::min) / self.problem.rows().len() as f64;
        let enough = enough.min(goal.enough / shares[0]);
        let of_row = |row| {
            let factor = argument.inequality.factor(row);
            Goal { enough: if factor > 0.0 { enough / factor } else { f64::MAX }, ..goal }
        };
        let certified = match certified.filter(|_| fields == case.plain) {
            Some(certified) => certified.to_vec(),
            None => certified_maxima(&mut case.facts.certifier, &self.problem, &fields, of_row),
        };
        let sizes: Vec<f64> = certified.iter().map(|size| size.upper).collect();
        let mut bounds = argument.inequality.bounds(&sizes);
        if !argument.inequality.admits(&bounds) {
            bounds.fill(f64::INFINITY);
        }
        if let Some(sharper) =
            self.rules[argument.rule].sharpen(case, &argument.inequality, &sizes, goal)
        {
            bounds.iter_mut().zip(sharper).for_each(|(bound, sharper)| *bound = bound.min(sharper));
        }
        let with_lift = |((&plain, lifted), bound): ((_, _), f64)| {
            let (lift, bound) = (case.facts.graph().sub(plain, lifted), Interval::point(bound));
            let goal = Goal { enough: VALUE_GAP * bound.lower(), ..goal };
            let lift = match plain == lifted || !bound.is_defined() {
                true => 0.0,
                false => case.facts.certifier.magnitude(lift, &self.inside, goal).upper,
            };
            (bound + Interval::point(lift)).upper()
        };
        let bounds: Vec<f64> =
            case.plain.clone().iter().zip(fields).zip(bounds).map(with_lift).collect();
        match largest(bounds.iter().copied()).is_finite() {
            true => Ok(bounds),
            false => {
                Err("the residuals could not be certified, or are too large for the rule".into())
            }
        }
    }

    /// What follows if the function of `case` errs by at most `bounds`: for itself, or else for an
    /// `other` function. That comes with its sampled distances, which only say how closely to look.
    pub fn enclose(
        &self,
        case: &mut Case,
        bounds: &[f64],
        other: Option<(&Trial, &[f64])>,
        effort: f64,
    ) -> Vec<Enclosed> {
        let (facts, goal) = (&mut case.facts, Goal::within(VALUE_GAP, effort));
        let other = other.map(|(trial, distances)| (facts.certifier.function(trial), distances));
        let of_field = |(index, (&known, &bound)): (usize, (&Expr, &f64))| {
            let difference = other
                .as_ref()
                .map(|(fields, sampled)| (facts.graph().sub(fields[index], known), sampled[index]));
            let size = |expr, goal| {
                let size = facts.certifier.magnitude(expr, &self.inside, goal);
                Interval::new(size.lower, size.upper)
            };
            let distance = difference.map_or(Interval::ZERO, |(difference, sampled)| {
                let enough = DISTANCE_SLACK * bound;
                let relative_gap = VALUE_GAP.max(enough / sampled.max(enough));
                size(difference, Goal { enough, relative_gap, ..goal })
            });
            let (magnitude, slack) =
                (size(known, Goal { enough: bound, ..goal }), Interval::new(-bound, bound));
            let [error, magnitude] =
                [distance, magnitude].map(|size| (size + slack).max(Interval::ZERO));
            // A function without a value may still have derivatives, as log(-1 - x^2) does.
            Enclosed { error: if magnitude.is_defined() { error } else { magnitude }, magnitude }
        };
        case.plain.iter().zip(bounds).enumerate().map(of_field).collect()
    }
}

/// The inequality of `rule`, in a tube that leaves room for what it gives for these `sizes`.
fn in_fitting_tube(
    rule: &dyn Rule,
    case: &mut Case,
    sizes: &[f64],
    scales: &[f64],
) -> Result<Inequality, Refusal> {
    let mut tube: Vec<f64> = scales.iter().map(|scale| FIRST_TUBE * scale).collect();
    let (mut refusal, mut has_grown) = (Refusal::new(), false);
    for _ in 0..TUBES {
        match rule.inequality(case, &tube) {
            Ok(inequality) => {
                let wanted: Vec<f64> =
                    inequality.bounds(sizes).iter().map(|bound| 1.5 * bound).collect();
                if inequality.admits(&wanted) {
                    return Ok(inequality);
                }
                (tube, has_grown) = (wanted.iter().map(|radius| 1.5 * radius).collect(), true);
            }
            Err(cause) if has_grown || !refusal.is_empty() => {
                refusal = cause;
                break;
            }
            Err(cause) => {
                tube.iter_mut().for_each(|radius| *radius *= FIRST_TUBE);
                refusal = cause;
            }
        }
    }
    let too_large =
        "the residuals are too large to show that a solution lies near the trial function";
    Err(if has_grown { too_large.into() } else { refusal })
}
