//! Rigorous bounds on the error: their constants, their soundness, and the ways to fool them.

mod burgers;
mod constants;
mod manufactured;
mod ordinary;
mod solved;
mod traps;

use pinn::{Bound, Check, Problem, ProblemBuilder, Solution};

const LINE: &str = "x in (0, 1)";
const SQUARE: &str = "x in (0, 1), y in (0, 1)";
const ROD: &str = "x in (0, 1), t in (0, 1)";

/// With a budget that no machine is too slow for.
fn problem(equation: &str, domain: &str, conditions: &[&str]) -> ProblemBuilder {
    Problem::builder(equation).domain(domain).conditions(conditions.to_vec()).check_seconds(300)
}

fn check(problem: ProblemBuilder, trial: &str) -> Check {
    Solution::from_formulas(&problem.build().unwrap(), &[trial]).unwrap().check().unwrap()
}

#[track_caller]
fn bound(problem: ProblemBuilder, trial: &str) -> Bound {
    let check = check(problem, trial);
    let shown = check.to_string();
    check.bound.expect(&shown)
}
