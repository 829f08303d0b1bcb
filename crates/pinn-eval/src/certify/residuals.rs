//! The largest value of every residual of a problem.

use pinn_expr::Expr;
use pinn_geometry::Chart;
use pinn_problem::Problem;

use super::{Certifier, Goal, Supremum};

/// The share of the effort that goes to the conditions, whose sets have fewer dimensions.
const CONDITIONS_SHARE: f64 = 0.25;

/// For each of [`Problem::rows`], the supremum of its absolute value over its closed set, for the
/// `fields` that [`Certifier::function`] gave. That of a periodic row is of its jump. Rows on
/// one set share the `goal` of the first.
pub fn certified_maxima(
    certifier: &mut Certifier,
    problem: &Problem,
    fields: &[Expr],
    goal: impl Fn(usize) -> Goal,
) -> Vec<Supremum> {
    let places = problem.conditions().len() + problem.periodic().len();
    let share = |row, share| Goal { effort: goal(row).effort * share, ..goal(row) };
    let of_place =
        |earlier| share(problem.equations().len() + earlier, CONDITIONS_SHARE / places as f64);
    let mut conditions = Vec::new();
    // The conditions are quick, so they go first and the clock cannot starve them.
    for condition in problem.conditions() {
        let set = condition.place.charts(&mut certifier.graph);
        let rows = certifier.apply(&[condition.residual], fields).ok();
        conditions.extend(magnitudes(certifier, rows, 1, &set, of_place(conditions.len())));
    }
    for periodic in problem.periodic() {
        let set = periodic.place.charts(&mut certifier.graph);
        let high = problem.domain().exact_bounds()[periodic.axis].1;
        let rows = certifier.apply(&periodic.matched, fields).ok();
        let jump = |at_low| {
            let at_high = certifier.trace(at_low, periodic.axis, high);
            certifier.graph.sub(at_low, at_high)
        };
        let jumps = rows.map(|rows| rows.into_iter().map(jump).collect());
        conditions.extend(magnitudes(
            certifier,
            jumps,
            periodic.matched.len(),
            &set,
            of_place(conditions.len()),
        ));
    }
    let set = problem.domain().charts(&mut certifier.graph);
    let rows: Vec<_> = problem.equations().iter().map(|equation| equation.residual).collect();
    let applied = certifier.apply(&rows, fields).ok();
    let goal = share(0, 1.0 - CONDITIONS_SHARE);
    [magnitudes(certifier, applied, rows.len(), &set, goal), conditions].concat()
}

/// `rows` is `None` if a derivative in one of the `count` does not exist.
fn magnitudes(
    certifier: &Certifier,
    rows: Option<Vec<Expr>>,
    count: usize,
    set: &[Chart],
    goal: Goal,
) -> Vec<Supremum> {
    rows.map_or(vec![Supremum::UNKNOWN; count], |rows| certifier.magnitudes(&rows, set, goal))
}
