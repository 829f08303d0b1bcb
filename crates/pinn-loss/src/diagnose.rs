//! Finds the subexpression that made a value NaN or infinite.

use std::collections::HashMap;

use pinn_expr::{Expr, Graph, Node, Op, Tape, Variable};
use pinn_geometry::Points;
use pinn_net::Trial;
pub use pinn_problem::describe_point;
use pinn_problem::{Problem, six_digits};

/// How much of a long subexpression a message shows.
const SHOWN_BYTES: usize = 200;

/// An expression of the problem is NaN or infinite at a point.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("`{name}` is not finite at {point}: {cause}")]
pub struct NotFinite {
    /// The equation, condition or formula, as it was written.
    pub name: String,
    /// The coordinates, by name.
    pub point: String,
    /// The subexpression to blame, and the remedy.
    pub cause: String,
}

impl NotFinite {
    /// Evaluates `expr`, as it was written, at the first point of `at`, and follows the bad value
    /// down to where it arose.
    pub fn trace(problem: &Problem, trial: &Trial, name: &str, expr: Expr, at: &Points) -> Self {
        let (graph, names) = (problem.graph(), problem.names());
        let print = |expr| graph.print_within(expr, names, SHOWN_BYTES);
        let cause = match values_at(graph, trial, expr, at).and_then(|v| Some((origin(graph, &v, expr)?, v))) {
            None => "a value overflows on the way; use precision = \"f64\", a smaller learning rate, or units \
                     that keep the numbers moderate"
                .to_string(),
            Some((culprit, values)) if graph.as_variable(culprit).is_some() => format!(
                "the trial function's `{}` is {} there; check its formulas (`inputs` and `output` for a network)",
                print(culprit),
                values[&culprit]
            ),
            Some((culprit, values)) => {
                let operands = graph.node(culprit).operands().iter().filter(|&&e| graph.as_number(e).is_none());
                let operands: Vec<_> = operands.map(|e| format!(", with `{}` = {}", print(*e), six_digits(values[e]))).collect();
                let remedy = match graph.has_field(culprit) {
                    true => "guard it with abs or max, or keep the field in range with the network's `output`",
                    false => "correct the formula or the domain",
                };
                format!("`{}` is {}{}; {remedy}", print(culprit), values[&culprit], operands.concat())
            }
        };
        Self { name: name.to_string(), point: describe_point(names, at.point(0)), cause }
    }
}

/// The value of every subexpression of `expr`.
fn values_at(graph: &Graph, trial: &Trial, expr: Expr, at: &Points) -> Option<HashMap<Expr, f64>> {
    let all = graph.walk(&[expr]);
    let leaves: Vec<Expr> =
        all.iter().copied().filter(|&e| graph.as_variable(e).is_some()).collect();
    let leaf_value = |&leaf: &Expr| match graph.as_variable(leaf) {
        Some(Variable::Coordinate(axis)) => Some(at.point(0)[axis]),
        _ => Some(trial.evaluator(graph, &[leaf]).ok()?.values(at)[0]),
    };
    let inputs: Vec<f64> = leaves.iter().map(leaf_value).collect::<Option<_>>()?;
    let values = Tape::new(graph, &leaves, &all).values(&inputs);
    Some(all.into_iter().zip(values).collect())
}

/// The deepest subexpression whose bad value reaches `expr`.
fn origin(graph: &Graph, values: &HashMap<Expr, f64>, mut expr: Expr) -> Option<Expr> {
    if values[&expr].is_finite() {
        return None;
    }
    loop {
        let mut operands = graph.node(expr).operands().to_vec();
        if let &Node::Apply(op @ (Op::IfLess | Op::IfLessOrEqual), [a, b, ..]) = graph.node(expr) {
            let takes_first = op.value([values[&a], values[&b], 1.0, 0.0]) == 1.0;
            operands.remove(if takes_first { 3 } else { 2 });
        }
        match operands.into_iter().find(|operand| !values[operand].is_finite()) {
            Some(operand) => expr = operand,
            None => return Some(expr),
        }
    }
}
