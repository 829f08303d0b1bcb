//! `-a u'' = f` on an interval of length `l`, with `u` given at both ends.
//!
//! The error solves `-a e'' = r`. Its end values add a straight line, and the Green's function
//! integrates to at most `l^2 / (8 |a|)`.

use pinn_expr::{Derivative, Variable};
use pinn_problem::Problem;

use super::{Rule, single_term};

pub(super) fn recognise(problem: &Problem) -> Option<Rule> {
    let (&[(low, high)], [equation]) = (problem.domain().bounds(), problem.equations()) else {
        return None;
    };
    let factor_of = |residual, derivative| {
        let (variable, factor) = single_term(problem.graph(), residual)?;
        (variable == Variable::Field(0, derivative)).then_some(factor.abs())
    };
    let a = factor_of(equation.residual, Derivative::along([0, 0])?)?;

    let (mut ends, mut condition_factors) = (Vec::new(), Vec::new());
    for condition in problem.conditions() {
        ends.extend(condition.place.whole_faces()?);
        condition_factors.push(factor_of(condition.residual, Derivative::VALUE)?.recip());
    }
    let constant = (high - low).powi(2) / (8.0 * a);
    let statement = format!("largest error at the ends + {} * largest residual", spell(constant));
    (ends.len() == 2 && ends[0] != ends[1]).then_some(Rule {
        statement,
        constant,
        condition_factors,
    })
}

fn spell(constant: f64) -> String {
    if constant == 0.125 { "1/8".to_string() } else { format!("{constant:.3e}") }
}
