//! The four loss functionals against closed forms, and their invariants.

mod densities;
mod integrals;
mod invariants;
mod network;
mod pairs;
mod schedule;
mod shapes;
mod tensors;
mod worked;

use pinn::{Integral, Losses, Points, Problem, ProblemBuilder, Solution};
use pinn_loss::{LossError, Population};
use pinn_net::Trial;

const LINE: &str = "x in (0, 1)";
const SQUARE: &str = "x in (0, 1), y in (0, 1)";

/// The unit cube, with the coordinates `x1`, `x2` and so on.
fn cube(dimension: usize) -> String {
    (1..=dimension).map(|axis| format!("x{axis} in (0, 1)")).collect::<Vec<_>>().join(", ")
}

/// `-u'' = 0` on (0, 1) with zero ends, at the points 1/4 and 1/2.
fn on_line() -> ProblemBuilder {
    let builder = Problem::builder("-u_xx").domain(LINE).condition("u = 0 on boundary");
    builder.interior_points(Points::from_rows(1, vec![0.25, 0.5]))
}

fn solution(builder: ProblemBuilder, formula: &str) -> Solution {
    Solution::from_formulas(&builder.build().unwrap(), &[formula]).unwrap()
}

fn losses(builder: ProblemBuilder, formula: &str) -> Losses {
    solution(builder, formula).losses().unwrap()
}

/// The population loss alone.
fn population(builder: ProblemBuilder, formula: &str) -> Result<Integral, LossError> {
    let problem = builder.exact(formula).build().unwrap();
    let (dimension, fields) = (problem.domain().dimension(), problem.exact().unwrap().to_vec());
    Population::of(&problem, &Trial::Formulas { dimension, fields })
}

/// Whether it is right to this relative `tolerance`, and its error estimate covers its error.
fn matches(integral: &Integral, expected: f64, tolerance: f64) -> bool {
    let &Integral::Finite { value, error } = integral else { return false };
    let (off, rounding) = ((value - expected).abs(), 1e-14 * expected);
    off <= tolerance * expected && off <= error + rounding && error <= 100.0 * tolerance * expected
}

#[track_caller]
fn assert_integral(integral: &Integral, expected: f64, tolerance: f64) {
    assert!(matches(integral, expected, tolerance), "{integral:?} is not {expected}");
}

#[track_caller]
fn assert_close(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() <= tolerance * expected.abs(), "{value} is not {expected}");
}
