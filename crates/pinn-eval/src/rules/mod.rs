//! Rules that turn residuals into a bound on the error. Each is recognised from the operator's
//! normal form, so the spelling of a problem does not matter.

mod poisson_1d;

use pinn_expr::{Expr, Graph, Polynomial, Variable};
use pinn_problem::Problem;
use pinn_symbolic::split;

use crate::{Bound, largest};

/// A bound of the form `max_i(factor_i * |q_i|) + constant * |r|`, in the largest residuals `r` of
/// the equation and `q_i` of the conditions.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// The rule in words.
    pub statement: String,
    /// The factor of the interior residual.
    pub constant: f64,
    condition_factors: Vec<f64>,
}

impl Rule {
    /// The rule that applies to `problem`, if any does.
    pub fn for_problem(problem: &Problem) -> Option<Self> {
        poisson_1d::recognise(problem)
    }

    /// The rule on the largest sampled residual of the equation and of each condition.
    pub(crate) fn apply(&self, sampled_max: &[f64], allowed: f64) -> Bound {
        let at_ends = largest(
            sampled_max[1..].iter().zip(&self.condition_factors).map(|(q, factor)| q * factor),
        );
        Bound {
            upper: None,
            lower: None,
            sampled: at_ends + self.constant * sampled_max[0],
            constant: self.constant,
            residual_needed: (at_ends <= allowed).then(|| (allowed - at_ends) / self.constant),
            rule: self.statement.clone(),
        }
    }
}

/// `(v, a)` if the operator of `residual` is `a * v`, for a variable `v` and a constant `a != 0`.
fn single_term(graph: &Graph, residual: Expr) -> Option<(Variable, f64)> {
    let mut graph = graph.clone();
    let operator = split(&mut graph, residual).operator;
    let mut groups = Polynomial::of(&graph, operator)?.collect(|atom| graph.has_field(atom));
    groups.retain(|powers, _| !powers.is_empty());
    let (powers, coefficient) = groups.pop_first().filter(|_| groups.is_empty())?;
    let [(&atom, &1)] = powers.iter().collect::<Vec<_>>()[..] else { return None };
    let coefficient = coefficient.to_expr(&mut graph);
    Some((graph.as_variable(atom)?, graph.constant_value(coefficient).filter(|a| a.is_normal())?))
}
