//! Any elliptic or parabolic problem `L u + g(x, u) = f`, `B u = h`, on any domain.
//!
//! If some `w > 0` has `Lw > 0` and `Bw > 0`, there is one solution, and any `W` with `LW >= |r|`
//! and `BW >= |q|` bounds the error. Here `L` includes `g_u`, for every `u` in a tube about the
//! trial function; `v + W` and `v - W` are then a super- and a subsolution. The search for barriers
//! is not trusted: all that is used of them is verified here.

use std::sync::OnceLock;

use pinn_expr::Expr;
use pinn_geometry::Chart;
use pinn_interval::Interval;

use super::{Rule, Statement};
use crate::proof::barrier_search::{Barriers, search};
use crate::proof::form::Operator;
use crate::proof::inequality::{Inequality, Term};
use crate::proof::second_order::{MOST_AXES, SecondOrder};
use crate::proof::{Case, Facts, Refusal};

#[derive(Debug)]
struct Barrier {
    problem: SecondOrder,
    /// That of a linear problem does not depend on the trial function.
    of_linear: Option<OnceLock<Result<Inequality, Refusal>>>,
}

pub(super) fn recognise(facts: &mut Facts, problem: &SecondOrder) -> Option<Box<dyn Rule>> {
    let mut operators =
        problem.walls.iter().map(|wall| wall.condition()).chain([&problem.form.equation]);
    let of_linear = operators.all(|operator| operator.is_linear(facts.graph())).then(OnceLock::new);
    (problem.form.dimension() <= MOST_AXES)
        .then(|| Box::new(Barrier { problem: problem.clone(), of_linear }) as _)
}

impl Rule for Barrier {
    fn statement(&self) -> Statement {
        Statement::new(
            "a barrier",
            &[
                "the second derivatives are uniformly elliptic",
                "each part of the boundary has one condition, on the value or the normal derivative",
                "the operator and the conditions are positive on a positive function",
            ],
        )
    }

    fn inequality(&self, case: &mut Case, tube: &[f64]) -> Result<Inequality, Refusal> {
        match &self.of_linear {
            Some(known) => known.get_or_init(|| self.find(case, tube)).clone(),
            None => {
                let (is_unique, tube) = (self.problem.evolution.is_some(), tube.to_vec());
                Ok(Inequality { is_unique, tube: Some(tube.clone()), ..self.find(case, &tube)? })
            }
        }
    }

    fn is_sharp(&self) -> bool {
        false
    }
}

impl Barrier {
    fn find(&self, case: &mut Case, tube: &[f64]) -> Result<Inequality, Refusal> {
        let found = search(case.facts.graph(), case.problem, &self.problem, case.trial);
        found.and_then(|barriers| self.verify(case, tube, &barriers)).ok_or_else(|| {
            "no barrier was found, so the solution may be unstable or not unique".into()
        })
    }

    /// `barriers` hold a function that is about 1 under the operator and 0 under the conditions,
    /// and one that is the other way about. Each makes up for what the other lacks.
    fn verify(&self, case: &mut Case, tube: &[f64], barriers: &Barriers) -> Option<Inequality> {
        let (problem, inside) = (&self.problem, case.inside);
        let [first, second] = barriers.functions.each_ref().map(|w| case.smooth_function(w));
        let functions = [first?[0], second?[0]];
        let mut least = |operator: &Operator, sign, scale: f64, set: &[Chart]| {
            (scale > 0.0).then_some(())?;
            let [a, b] = functions.map(|w| {
                let image = applied(case, tube, operator, w)?;
                let image = case.facts.graph().mul(sign, image);
                Some(Interval::point(case.facts.least(image, set, scale)) / Interval::point(scale))
            });
            Some([a?, b?])
        };
        let [l1, l2] =
            least(&problem.form.equation, problem.sign, barriers.interior_scale, inside)?;
        // With no walls at all, the second function may count as meeting their conditions.
        let (mut b1, mut b2) = (Interval::ZERO, None::<Interval>);
        for (wall, &scale) in problem.walls.iter().zip(&barriers.wall_scales) {
            let [a, b] = least(wall.condition(), wall.sign, scale, &wall.side.charts)?;
            (b1, b2) = (b1.max(-a), Some(b2.map_or(b, |least| -(-least).max(-b))));
        }
        let (lack1, lack2, b2) = (b1, (-l2).max(Interval::ZERO), b2.unwrap_or(Interval::ONE));
        let [l1, b2] = [l1, b2].map(|least| Interval::point(least.lower()));
        let [lack1, lack2] = [lack1, lack2].map(|lack| Interval::point(lack.upper()));
        let determinant = l1 * b2 - lack1 * lack2;
        [l1, b2, determinant].iter().all(|value| value.lower() > 0.0).then_some(())?;

        // Over the determinant, the first of these has Lw >= 1 and Bw >= 0, and the second Lw >= 0
        // and Bw >= 1. So their sum is the `w` of the theorem, if it is positive.
        let weights = [[b2, lack1], [lack2, l1]];
        let [for_interior, for_walls] = weights.map(|weights| {
            let weights = weights.map(|weight| case.facts.certifier.any_in(weight));
            case.facts.dot(&weights, &functions)
        });
        let sum = case.facts.graph().add(for_interior, for_walls);
        case.facts.is_positive(sum, inside).then_some(())?;
        let [interior, walls] = [for_interior, for_walls]
            .map(|w| Interval::point(case.facts.most(w, inside)) / determinant);
        let term = |row, peak: Interval, scale| Term::new(row, peak / Interval::point(scale));
        let on_walls = problem.walls.iter().zip(&barriers.wall_scales);
        (interior.is_defined() && walls.is_defined()).then(|| {
            Inequality::with_largest(
                vec![term(0, interior, barriers.interior_scale)],
                on_walls.map(|(wall, &scale)| term(wall.condition().row, walls, scale)),
            )
        })
    }
}

/// `operator`, linearised anywhere in the tube, applied to `function`.
fn applied(case: &mut Case, tube: &[f64], operator: &Operator, function: Expr) -> Option<Expr> {
    let coefficients: Vec<Expr> = operator.coefficients.values().copied().collect();
    let coefficients = case.in_tube(&coefficients, tube).ok()?;
    let derive = |&derivative| case.facts.graph().derive(function, derivative).ok();
    let derivatives = operator.coefficients.keys().map(derive).collect::<Option<Vec<_>>>()?;
    Some(case.facts.dot(&coefficients, &derivatives))
}
