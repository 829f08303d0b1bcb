//! Problems on which a small loss means nothing, from the refusal to the verdict.

use pinn::{Check, Problem, Solution, Stop, Study, Verdict};

use crate::{check_formula, problem, solve};

fn trap(name: &str, overrides: &[&str]) -> Problem {
    let overrides = overrides.iter().chain(&["check.seconds=0.2"]);
    let overrides: Vec<String> = overrides.map(ToString::to_string).collect();
    let path = format!("crates/pinn-problem/tests/problems/traps_{name}.toml");
    Problem::from_file(path, &overrides).unwrap()
}

#[track_caller]
fn assert_doubted_for(check: &Check, cause: &str) {
    assert!(check.verdict == Verdict::Doubtful && check.reasons[0].contains(cause), "{check}");
}

/// Each with a function that satisfies as much of it as can be, and what must be said.
const ILL_POSED: [(&str, &str, &str); 5] = [
    ("backward_heat", "sin(pi*x)*exp(pi^2*t/20)", "the sign of `u_xx`"),
    ("missing_end", "x", "the end x = 1 has no condition"),
    ("no_initial_velocity", "sin(pi*x)*cos(pi*t)", "give `u_t`"),
    ("pure_neumann", "0", "no solution: the source has nowhere to go"),
    ("resonance", "sin(pi*x)", "the solution is not unique"),
];

#[test]
fn an_ill_posed_problem_is_refused_and_its_trial_functions_get_no_bound() {
    for (name, trial, cause) in ILL_POSED {
        let problem = trap(name, &[]);
        for error in [pinn::solve(&problem).unwrap_err(), Study::new(&problem).run().unwrap_err()] {
            assert!(error.is_bad_input() && error.to_string().contains(cause), "{error}");
        }
        let solution = Solution::from_formulas(&problem, &[trial]).unwrap();
        let check = solution.check().unwrap();
        assert_doubted_for(&check, cause);
        assert_eq!(check.bound, None);
        assert!(solution.losses().is_ok());
    }
}

#[test]
fn a_fixed_experiment_is_trained_all_the_same() {
    let problem = trap("missing_end", &["train.steps=3"]);
    let solution = pinn::solve(&problem).unwrap();
    assert_eq!(solution.training().unwrap().steps, 3);
    assert_doubted_for(&solution.check().unwrap(), "x = 1 has no condition");
}

#[test]
fn a_derivative_across_a_jump_is_refused() {
    let wall = problem("dx(k*u_x) = 0", "x in (0, 1)", &["u(0) = 0", "u(1) = 1"]);
    let error = wall.define("k", "if(x < 0.5, 1.14, 0.01)").build().unwrap_err();
    assert!(error.to_string().contains("jump"), "{error}");
}

#[test]
fn a_problem_without_a_solution_is_said_to_have_perhaps_none() {
    let solution = pinn::solve(&trap("bratu_without_solution", &["train.steps=40"]));
    let check = solution.unwrap().check().unwrap();
    assert_doubted_for(&check, "no solution was found, and none may exist");
}

#[test]
fn training_is_given_up_when_every_start_gets_stuck() {
    let small = ["network.hidden=[6]", "train.seconds=1e6"];
    let solution = pinn::solve(&trap("bratu_without_solution", &small)).unwrap();
    assert_eq!(solution.training().unwrap().stop, Stop::Stalled);
}

#[test]
fn a_clash_is_trained_until_it_stalls_and_no_smaller_error_is_claimed() {
    let small = ["network.hidden=[8, 8]", "points.interior=300", "train.seconds=1e6"];
    let problem = trap("corner_clash", &small);
    assert_eq!(problem.admit().unwrap().len(), 1);
    let solution = pinn::solve(&problem).unwrap();
    assert_eq!(solution.training().unwrap().stop, Stop::Stalled);
    let check = solution.check().unwrap();
    assert_doubted_for(&check, "the corner x = 1, t = 0");
    assert!(!check.to_string().contains("more `seconds`"), "{check}");
    assert!(check.estimate.unwrap().worst.max >= 0.5);
    // By then the rod is within 4e-5 of its steady state, u = x.
    assert!((solution.eval("u", &[[0.5, 1.0]]).unwrap()[0] - 0.5).abs() < 0.05);
}

#[test]
fn a_jump_within_the_tolerance_and_a_surplus_that_agrees_do_no_harm() {
    let conditions = ["u = 0 on boundary", "u(t=0) = sin(pi*x) + 1e-6"];
    let rod = problem("u_t = u_xx", "x in (0, 1), t in (0, 1)", &conditions);
    let check = check_formula(rod.check_seconds(0.1), "sin(pi*x)*exp(-pi^2*t)");
    assert!(check.verdict.is_met(), "{check}");
    assert!(check.estimate.unwrap().worst.max >= 5e-7);

    let pinned = |pin| problem("u'' = 2", "x in (0, 1)", &["u = 0 on boundary", pin]);
    assert!(solve(pinned("u(0.5) = -0.25")).check().unwrap().verdict.is_met());
    assert_doubted_for(&check_formula(pinned("u(0.5) = 1"), "x*(x - 1)"), "takes 2 conditions");
}
