//! `[check] expect`, against closed forms.

use std::f64::consts::PI;

use pinn::{Check, ProblemBuilder, Verdict};

use crate::{check_formula, problem, solve};

/// How each fact fares with `trial`, which solves the problem.
fn tested(problem: ProblemBuilder, trial: &str, facts: &[&str]) -> Check {
    let check = check_formula(
        facts.iter().fold(problem.check_seconds(0.1), |p, &fact| p.expect(fact)),
        trial,
    );
    let all_hold = check.expectations.iter().all(|fact| fact.holds);
    assert_eq!(check.verdict == Verdict::Doubtful, !all_hold, "{check}");
    check
}

fn rod() -> ProblemBuilder {
    let conditions = ["u = 0 on boundary", "u(t=0) = sin(pi*x)"];
    problem("u_t = u_xx/pi^2", "x in (0, 1), t in (0, 1)", &conditions)
}

const COOLING: &str = "sin(pi*x)*exp(-t)";

#[test]
fn facts_hold_up_to_what_the_tolerance_allows() {
    let facts = [
        "0 <= u <= 1",
        "u > 0 and u_t < 0",
        "0 >= u_xx",
        "u^2 + q^2 = exp(-2*t)",
        "u/x <= pi",
        "integral(u) = 2/pi*exp(-t)",
        "integral(u^2)/integral(u)^2 = pi^2/8",
        "0 < integral(u) <= 2/pi",
        "integral(if(x < 1/3, u, 0)) = exp(-t)/(2*pi)",
    ];
    let trial = format!("{COOLING} - 1e-9*x");
    for fact in tested(rod().define("q", "u_x/pi"), &trial, &facts).expectations {
        assert!(fact.holds, "{fact:?}");
    }
}

#[test]
fn a_broken_fact_names_its_place_and_its_amount() {
    let cases = [
        ("0 <= u <= 0.999", 0.001, "x = 0.5, t = "),
        ("u_x <= 0", PI, "x = "),
        ("integral(u) = 2/pi", 2.0 / PI * (1.0 - (-1f64).exp()), "t = 1"),
        ("integral(u^2) <= 0.499", 0.001, "t = 0"),
    ];
    let found = tested(rod(), COOLING, &cases.map(|case| case.0)).expectations;
    for (fact, (_, breach, at)) in found.iter().zip(cases) {
        assert!(!fact.holds && (fact.breach / breach - 1.0).abs() < 1e-6, "{fact:?}");
        assert!(fact.at.as_ref().unwrap().starts_with(at), "{fact:?}");
    }
    assert!((found[0].allowed / 1e-4 - 1.0).abs() < 1e-6);
    assert!(tested(rod().tolerance(2e-3), COOLING, &["u <= 0.999"]).expectations[0].holds);
}

#[test]
fn nan_breaks_a_fact() {
    for fact in
        tested(rod(), COOLING, &["sqrt(u - 0.5) >= 0", "integral(log(u - 0.5)) < 9"]).expectations
    {
        assert!(!fact.holds && fact.breach.is_nan(), "{fact:?}");
    }
}

#[test]
fn integrals_are_taken_in_any_dimension() {
    for count in [2, 3, 5] {
        let axes: Vec<_> = (1..=count).map(|i| format!("x{i} in (0, 2)")).collect();
        let cube = problem("lap(u) = 0", &axes.join(", "), &["u = x1*x2 on boundary"]);
        let facts = [1.0, 1.05].map(|factor| format!("integral(u) = {factor}*2^{count}"));
        let found = tested(cube, "x1*x2", &facts.each_ref().map(String::as_str)).expectations;
        assert_eq!((found[0].holds, found[1].holds, &found[1].at), (true, false, &None));
    }
}

#[test]
fn integrals_are_taken_over_shapes() {
    let ring = "(x, y) in disk([0, 0], 2) - disk([0, 0], 1), t in (0, 1)";
    let heated = problem("u_t = lap(u) + 1", ring, &["u = t on boundary or t = 0"]);
    let facts = ["integral(u) = 3*pi*t", "integral(x^2*u) = 15*pi/4*t", "integral(u) <= 2.95*pi"];
    let found = tested(heated, "t", &facts).expectations;
    assert_eq!(found.iter().map(|fact| fact.holds).collect::<Vec<_>>(), [true, true, false]);
}

#[test]
fn a_fact_changes_the_verdict_and_never_the_training() {
    let epidemic = |fact: &str| {
        let starts = ["S(0) = 0.9", "I(0) = 0.1", "R(0) = 0"];
        let system = problem("dt([S, I, R]) = [-S*I, S*I - I/2, I/2]", "t in (0, 5)", &starts);
        solve(system.unknowns(["S", "I", "R"]).expect(fact))
    };
    let (kept, broken) = (epidemic("S + I + R = 1"), epidemic("S + I = 1"));
    assert_eq!(kept.network().unwrap().weights, broken.network().unwrap().weights);
    assert!(kept.check().unwrap().verdict.is_met());
    let check = broken.check().unwrap();
    assert_eq!(check.verdict, Verdict::Doubtful);
    assert!(
        check.reasons[0].contains("`S + I = 1` is broken by") && check.reasons[0].contains("t = 5")
    );
    let json = serde_json::to_value(&check).unwrap();
    assert_eq!(json["expectations"][0]["holds"], false);
}
