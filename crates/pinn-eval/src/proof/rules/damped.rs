//! An elliptic or parabolic equation whose solution is given on every wall, with `g_u >= c`.
//!
//! A function of time alone is then a barrier. With `Q` the largest error on the walls and at the
//! start, the error is at most `Q exp(max(0, -c) t) + R (1 - exp(-c t)) / c`. Without time, and
//! with `c > 0`, it is at most the larger of `Q` and `R / c`.

use pinn_expr::Expr;
use pinn_interval::Interval;

use super::{Rule, Statement, poisson};
use crate::proof::inequality::{Inequality, Term};
use crate::proof::second_order::SecondOrder;
use crate::proof::{Case, Facts, Refusal};

/// A bound that follows only time: for this rule, and along the characteristics of transport.
#[derive(Debug)]
pub(super) struct Damped {
    pub statement: Statement,
    /// `g_u`, which may hold the field.
    pub reaction: Expr,
    /// The length of time, and the range of the positive factor of the time derivative.
    pub evolution: Option<(Interval, Interval)>,
    /// The errors where the solution is given.
    pub walls: Vec<Term>,
    /// A factor of `R` that holds at all times if `g_u >= 0`.
    pub steady: Option<Interval>,
    pub is_sharp: bool,
}

pub(super) fn recognise(facts: &mut Facts, problem: &SecondOrder) -> Option<Box<dyn Rule>> {
    let (walls, reaction) = (problem.given_values()?, problem.reaction(facts));
    let evolution = problem.evolution.map(|(axis, rate)| (problem.form.lengths[axis], rate));
    let steady = evolution.and_then(|_| poisson::constant(facts, problem));
    let statement = Statement::new(
        "the maximum principle",
        &[
            "the second derivatives are uniformly elliptic",
            "the solution is given on the whole boundary, or is periodic",
            "the rate at which the reaction term grows is bounded",
        ],
    );
    let is_sharp = steady.is_some() && reaction == Expr::ZERO && problem.form.is_box;
    Some(Box::new(Damped { statement, reaction, evolution, walls, steady, is_sharp }))
}

impl Rule for Damped {
    fn statement(&self) -> Statement {
        self.statement.clone()
    }

    fn inequality(&self, case: &mut Case, tube: &[f64]) -> Result<Inequality, Refusal> {
        let everywhere = case.facts.least_for_any_field(self.reaction);
        let in_tube = case.in_tube(&[self.reaction], tube)?[0];
        let nearby = case.facts.range(in_tube, case.inside).lower();
        let is_linear = !case.facts.graph().has_field(self.reaction);
        let global =
            self.with_reaction(if is_linear { everywhere.max(nearby) } else { everywhere });
        let local = self.with_reaction(nearby).map(|inequality| Inequality {
            tube: Some(tube.to_vec()),
            is_unique: global.is_some() || self.evolution.is_some(),
            ..inequality
        });
        let is_better = |local: &Inequality| {
            global.as_ref().is_none_or(|global| 2.0 * local.factor(0) < global.factor(0))
        };
        let refusal =
            "the reaction term may feed an error faster than anything is known to damp it";
        local.filter(is_better).or(global).ok_or_else(|| refusal.into())
    }

    fn is_sharp(&self) -> bool {
        self.is_sharp
    }
}

impl Damped {
    fn with_reaction(&self, least: f64) -> Option<Inequality> {
        let c = Some(Interval::point(least)).filter(|c| c.is_defined())?;
        let Some((time, rate)) = self.evolution else {
            let terms = self.walls.iter().copied().chain([Term::new(0, Interval::ONE / c)]);
            return (least > 0.0).then(|| Inequality::with_largest(Vec::new(), terms));
        };
        let c = Interval::point((c / rate).lower());
        let growth = (-c * time).exp().max(Interval::ONE);
        // The quotient is lost to rounding near c = 0, where the first of these is sharp.
        let gathered = [time * growth, (Interval::ONE - (-c * time).exp()) / c].map(|t| t / rate);
        let factors = gathered.into_iter().chain(self.steady.filter(|_| least >= 0.0));
        let factor = factors.map(Interval::upper).fold(f64::INFINITY, f64::min);
        let grown = |wall: &Term| Term::new(wall.row, growth * Interval::point(wall.factor));
        (factor.is_finite() && growth.is_defined()).then(|| {
            Inequality::with_largest(vec![Term { row: 0, factor }], self.walls.iter().map(grown))
        })
    }
}
