//! The values that the data give each field, and the offset that they lie about.

use pinn_expr::{Derivative, Expr, Graph, Variable};

use super::row::Row;
use crate::Problem;

/// `(field, g)` if `residual` says no more than that the field equals the formula `g`.
pub fn value_given_by(graph: &mut Graph, residual: Expr) -> Option<(usize, Expr)> {
    let mut variables = graph.variables(&[residual]);
    variables.retain(|variable| !matches!(variable, Variable::Coordinate(_)));
    let [variable @ Variable::Field(field, Derivative::VALUE)] = variables[..] else { return None };
    let (value, factor) =
        (graph.variable(variable), graph.partials(&[residual], variable).ok()?[0]);
    let at_zero = graph.substitute(&[residual], &[(value, Expr::ZERO)].into())[0];
    let given = graph.neg(at_zero);
    (!graph.has_field(factor) && factor != Expr::ZERO).then(|| (field, graph.div(given, factor)))
}

/// By field, the [`offset`] of the values that data and conditions give it.
pub(super) fn offsets(problem: &Problem, graph: &mut Graph, condition_rows: &[Row]) -> Vec<f64> {
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); problem.names().fields.len()];
    let mut include = |field: usize, values: &[f64]| {
        for &value in values.iter().filter(|value| value.is_finite()) {
            ranges[field] = (ranges[field].0.min(value), ranges[field].1.max(value));
        }
    };
    problem.data().iter().for_each(|data| include(data.field, &data.values));
    let rows = (problem.equations().len()..).zip(condition_rows);
    for (condition, (index, row)) in problem.conditions().iter().zip(rows) {
        if let Some((field, given)) = value_given_by(graph, condition.residual)
            && !(problem.holds_constant(index)
                && problem.data().iter().any(|data| data.field == field))
        {
            include(field, &Row::new(graph, given, row.points.clone()).forcing(&[]));
        }
    }
    ranges.into_iter().map(offset).collect()
}

/// The middle of a range that lies well to one side of 0, or else 0.
pub(super) fn offset((low, high): (f64, f64)) -> f64 {
    Some(low.midpoint(high)).filter(|middle| middle.abs() > high - low).unwrap_or(0.0)
}
