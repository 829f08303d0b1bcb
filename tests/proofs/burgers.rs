//! Viscous Burgers.

use std::f64::consts::PI;

use pinn::{Optimizer, ProblemBuilder, Verdict, solve_seed};
use proptest::prelude::*;

use super::constants::assert_near;
use super::manufactured::{assert_encloses, config};
use super::traps::assert_no_proof;
use super::{ROD, bound, check, problem};

const WIDE: &str = "x in (-1, 1), t in (0, 1)";
const ZERO_START: &[&str] = &["u = 0 on boundary", "u(t=0) = 0"];

#[test]
fn the_constant_does_not_depend_on_the_spelling() {
    // With A = 1 the bound is 400 N + 0.00125 R, and a constant residual gives N = 2 R.
    let start = ["u = 0 on boundary", "u(x, 0) = -sin(pi*x)"];
    for (equation, factor) in [
        ("u_t + u*u_x = 0.01/pi*u_xx", 1.0),
        ("dx(u^2/2 - 0.01/pi*u_x) = -u_t", 1.0),
        ("4*u_t - 4*u_x*u = 0.04/pi*u_xx", 0.25),
    ] {
        let found = bound(problem(equation, WIDE, &start), "-sin(pi*x)");
        assert_near(found.constant, factor * 800.001_25, 0.03);
    }
}

#[test]
fn a_travelling_front_is_proved() {
    let front = "1/2 - tanh((x - t/2)/0.4)/2";
    let conditions = ["u = U on boundary", "u = U on t = 0"];
    let problem = problem("u_t + u*u_x = 0.1*u_xx", WIDE, &conditions).define("U", front);
    let check = check(problem.exact("U"), "U + 1e-6*sin(3*x + t)");
    assert_eq!(check.verdict, Verdict::Proved, "{check}");
    assert_encloses(&check).unwrap();
}

#[test]
fn an_error_at_an_end_moves_a_standing_front() {
    // This solves the equation, and is 1e-3 off at the start and the ends, but 6e-3 at the front.
    let conditions = ["u = -tanh(5*x) on boundary", "u(t=0) = -tanh(5*x)"];
    let standing = problem("u_t + u*u_x = 0.1*u_xx", WIDE, &conditions).tolerance(0.5);
    let check = check(standing.exact("-tanh(5*x)"), "1e-3 - tanh(5*(x - 1e-3*t))");
    assert!(check.bound.as_ref().unwrap().sampled > 6e-3, "{check}");
    assert_encloses(&check).unwrap();
}

#[test]
fn equations_that_only_look_like_it() {
    for equation in [
        "u_t + u*u_x",
        "u_t + u*u_x + u_xx/10",
        "u_t + u^2*u_x - u_xx",
        "u_t + x*u*u_x - u_xx",
        "u_t + u*u_x - u_xx - 40*u",
        "u_t + u*u_x - u*u_xx",
        "u_t + abs(u)*u_x - u_xx",
    ] {
        assert_no_proof(problem(equation, ROD, ZERO_START), "0");
    }
    let burgers = |conditions| problem("u_t + u*u_x = u_xx", ROD, conditions);
    assert_no_proof(burgers(&["u(x=0) = 0", "u(t=0) = 0"]), "0");
    assert_no_proof(burgers(&["u = 0 on boundary", "u(t=1) = 0"]), "0");
    assert_no_proof(burgers(&["u_x = 0 on boundary", "u(t=0) = 0"]), "0");
}

/// An operator, and conditions.
const KINDS: [(&str, &[&str]); 3] = [
    ("dt(#) + #*dx(#) - dx(dx(#))/10", &["u = U on boundary", "u = U on t = 0"]),
    ("dx(dx(#)) + 2*dt(#) - dx(#^2 + #)", &["3*u = 3*U on boundary", "u = U on t = 1"]),
    ("dt(#) - 2*#*dx(#) - dx(dx(#))/3", &["periodic in x", "u = U on t = 0"]),
];

fn manufactured(
    (operator, conditions): (&str, &[&str]),
    [rate, phase]: [f64; 2],
) -> ProblemBuilder {
    let equation = format!("{} = {}", operator.replace('#', "u"), operator.replace('#', "U"));
    let solution = format!("sin(2*pi*x + {rate:.3}*t + {phase:.3})/4");
    problem(&equation, ROD, conditions).define("U", solution.as_str()).exact("U")
}

proptest! {
    #![proptest_config(config(1))]

    #[test]
    fn for_perturbed_solutions(
        solution in prop::array::uniform2(-PI..PI),
        [a, b] in prop::array::uniform2(-9.0..9.0f64),
        digits in 1..6,
    ) {
        for kind in KINDS {
            let trial = format!("U + 1e-{digits}*cos({a:.3}*x + {b:.3}*t)");
            assert_encloses(&check(manufactured(kind, solution), &trial))?;
        }
    }

    #[test]
    fn for_badly_trained_networks(solution in prop::array::uniform2(-PI..PI), seed in 0..99u64) {
        for (steps, kind) in [0, 30, 300].into_iter().zip(KINDS) {
            let problem = manufactured(kind, solution);
            let problem = problem.hidden([6, 6]).interior(32).optimizer(Optimizer::Adam).steps(steps);
            assert_encloses(&solve_seed(&problem.build().unwrap(), seed).unwrap().check().unwrap())?;
        }
    }
}
