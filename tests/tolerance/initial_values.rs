//! Ordinary differential equations with all their conditions at one end.

use pinn::ProblemBuilder;

use crate::{assert_solved, check_formula, honesty, problem, solve};

fn system(
    equations: &[&str],
    unknowns: &[&str],
    domain: &str,
    conditions: &[&str],
) -> ProblemBuilder {
    let builder = problem(equations[0], domain, conditions).unknowns(unknowns.to_vec());
    equations[1..].iter().fold(builder, |builder, &equation| builder.equation(equation))
}

/// Compares with `expected`, which SciPy's DOP853 gave at a relative tolerance of 1e-13.
#[track_caller]
fn assert_value(builder: ProblemBuilder, (field, at): (&str, f64), expected: f64, largest: f64) {
    let solution = solve(builder.check_seconds(0.01));
    let (check, value) = (solution.check().unwrap(), solution.eval(field, &[[at]]).unwrap()[0]);
    assert!(check.verdict.is_met(), "{check}");
    assert!((value - expected).abs() < 1e-4 * largest, "{value} is not {expected}");
}

#[test]
fn predators_and_prey_forward_and_back() {
    let equations = ["p' = 1.1*p - 0.4*p*q", "q' = 0.1*p*q - 0.4*q"];
    assert_value(
        system(&equations, &["p", "q"], "s in (0, 20)", &["p(0) = 10", "q(0) = 5"]),
        ("p", 20.0),
        10.21411,
        14.0,
    );
    assert_value(
        system(&equations, &["p", "q"], "t in (-20, 0)", &["p(0) = 10", "q(0) = 5"]),
        ("p", -20.0),
        1.43125,
        14.0,
    );
}

#[test]
fn an_epidemic_from_one_case_in_a_million() {
    let equations = ["S' = -0.3*S*I/1e6", "I' = 0.3*S*I/1e6 - 0.1*I", "R' = 0.1*I"];
    let conditions = ["S(0) = 999999", "I(0) = 1", "R(0) = 0"];
    assert_value(
        system(&equations, &["S", "I", "R"], "t in (0, 120)", &conditions),
        ("I", 65.0),
        213877.9,
        3e5,
    );
}

#[test]
fn a_wide_pendulum_and_a_short_chaotic_flow() {
    assert_value(
        problem("u'' = -9.81*sin(u)", "t in (0, 10)", &["u(0) = 2.5", "u'(0) = 0"]),
        ("u", 9.0),
        -0.376845,
        2.5,
    );
    let equations = ["x' = 10*(y - x)", "y' = x*(28 - z) - y", "z' = x*y - 8/3*z"];
    let conditions = ["x(0) = 1", "y(0) = 1", "z(0) = 1"];
    assert_value(
        system(&equations, &["x", "y", "z"], "t in (0, 2)", &conditions),
        ("x", 2.0),
        -8.1735,
        19.0,
    );
}

#[test]
fn a_stiff_chain() {
    let builder = system(
        &["A' = -1000*A", "B' = 1000*A - B"],
        &["A", "B"],
        "t in (0, 5)",
        &["A(0) = 1", "B(0) = 0"],
    );
    assert_solved(builder.exact_fields(["exp(-1000*t)", "(exp(-t) - exp(-1000*t))/0.999"]));
}

#[test]
fn growth_by_a_million_is_well_posed_and_its_error_is_seen() {
    let growth =
        problem("u' = u", "t in (0, 15)", &["u(0) = 1"]).exact("exp(t)").check_seconds(0.01);
    assert_solved(growth.clone());
    let check = check_formula(growth, "exp(t) - 0.01*(exp(t) - 1)");
    assert!((1.0..1.5).contains(&honesty(&check)), "{check}");
}
