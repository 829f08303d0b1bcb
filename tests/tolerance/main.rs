//! Solving to a tolerance on automatic settings, and the estimate that decides when to stop.

mod devices;
mod estimate;
mod facts;
mod initial_values;
mod inverse;
mod optimizers;
mod posedness;
mod recovery;
mod solving;
mod units;

use pinn::{Check, Problem, ProblemBuilder, Solution};

fn problem(equation: &str, domain: &str, conditions: &[&str]) -> ProblemBuilder {
    Problem::builder(equation).domain(domain).conditions(conditions.to_vec())
}

fn solve(builder: ProblemBuilder) -> Solution {
    pinn::solve(&builder.build().unwrap()).unwrap()
}

fn check_formula(builder: ProblemBuilder, trial: &str) -> Check {
    Solution::from_formulas(&builder.build().unwrap(), &[trial]).unwrap().check().unwrap()
}

/// The estimate over the true error.
fn honesty(check: &Check) -> f64 {
    check.estimate.as_ref().unwrap().worst.max / check.error.as_ref().unwrap().worst.max
}

#[track_caller]
fn assert_solved(builder: ProblemBuilder) -> Solution {
    let solution = solve(builder);
    let check = solution.check().unwrap();
    assert!(check.verdict.is_met(), "{check}");
    assert!((1.0 / 3.0..10.0).contains(&honesty(&check)), "{check}");
    solution
}
