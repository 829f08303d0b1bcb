use pinn::Verdict;

use crate::{check_formula, honesty, problem, solve};

const LINE: &str = "x in (0, 1)";
const SQUARE: &str = "x in (0, 1), y in (0, 1)";
const STRIP: &str = "x in (0, 1), t in (0, 1)";

#[test]
fn known_errors_are_estimated_within_a_small_factor() {
    let ends = &["u = U on boundary"][..];
    let cases = [
        ("-u_xx = -lap(U)", LINE, ends, "sin(x)", "1e-6*sin(60*pi*x)"),
        ("u_xx + 3.14^2*u = lap(U) + 3.14^2*U", LINE, ends, "x", "1e-3*sin(pi*x)"),
        ("lap(u) = 0", SQUARE, ends, "x*y", "1e-5*exp(-200*((x - 0.4)^2 + (y - 0.7)^2))"),
        ("lap(u) = 0", SQUARE, ends, "x*y", "1e-5*sin(30*x)*sin(20*y)*x*y*(1 - x)*(1 - y)"),
        ("lap(u) = 0", SQUARE, ends, "x*y", "1e-4*(x^2 - y^2)"),
        ("u_t + u*u_x = 0", STRIP, &["u = U on x = 0 or t = 0"], "x/(1 + t)", "1e-4*t*cos(4*x)"),
        ("u_t = u_xx", STRIP, &["periodic in x", "u(t=0) = 1"], "1", "1e-3*(t + x*(x - 1)/2)"),
    ];
    for (equation, domain, conditions, exact, error) in cases {
        let check = check_formula(
            problem(equation, domain, conditions).define("U", exact).exact("U"),
            &format!("U + {error}"),
        );
        assert!((0.5..10.0).contains(&honesty(&check)), "{error}: {check}");
    }
}

#[test]
fn an_error_finer_than_every_wave_is_not_underestimated() {
    let plane = problem("lap(u) = 0", SQUARE, &["u = x*y on boundary"]).exact("x*y");
    assert!(
        honesty(&check_formula(plane, "x*y + 1e-5*sin(90*x)*sin(70*y)*x*y*(1 - x)*(1 - y)")) > 1.0
    );
}

#[test]
fn zero_residuals_of_an_ill_posed_problem_are_not_plausible() {
    let cases = [
        ("u_xx + pi^2*u = 0", LINE, &["u = 0 on boundary"][..], "sin(pi*x)"),
        ("u_xx = 0", LINE, &["u(0) = 0"], "x"),
        ("lap(u) = 0", SQUARE, &["dn(u) = 0 on boundary"], "1"),
        ("lap(u) = 0", SQUARE, &["u = x on x = 0 or x = 1 or y = 0"], "x"),
        ("u_tt = u_xx", STRIP, &["u = 0 on boundary", "u(t=0) = sin(pi*x)"], "sin(pi*x)*cos(pi*t)"),
        (
            "u_t = -u_xx/20",
            STRIP,
            &["u = 0 on boundary", "u(t=0) = sin(pi*x)"],
            "sin(pi*x)*exp(pi^2*t/20)",
        ),
    ];
    for (equation, domain, conditions, trial) in cases {
        let check = check_formula(problem(equation, domain, conditions), trial);
        assert!(
            check.verdict == Verdict::Doubtful && check.reasons.concat().contains("ill posed"),
            "{equation}: {check}"
        );
        assert!(pinn::solve(&problem(equation, domain, conditions).build().unwrap()).is_err());
        let solved = solve(problem(equation, domain, conditions).steps(2)).check().unwrap();
        assert_eq!(solved.verdict, Verdict::Doubtful, "{equation}: {solved}");
    }
}

#[test]
fn the_linearisation_shows_what_the_symbols_cannot() {
    let cases = [
        (
            "u_xx + (1 - x^2)*u = 0",
            "x in (-7, 7)",
            &["u = 0 on boundary"][..],
            "exp(-x^2/2)",
            "not unique",
        ),
        ("(1 + u^2)*u_xx = 0", LINE, &["u(0) = 0"], "x", "not unique"),
        ("u*u_xx = 1000*u_t", STRIP, &["u = -1 on boundary or t = 0"], "-1", "backward"),
    ];
    for (equation, domain, conditions, trial, cause) in cases {
        let problem = problem(equation, domain, conditions);
        assert_eq!(problem.clone().build().unwrap().review().findings, []);
        let check = check_formula(problem.check_seconds(0.1), trial);
        assert!(check.verdict == Verdict::Doubtful && check.reasons[0].contains(cause), "{check}");
    }
}

#[test]
fn diffusion_may_run_either_way_from_its_own_data() {
    let verdict = |equation, data| {
        let rod = problem(equation, STRIP, &["u = 1 on boundary", data]);
        check_formula(rod, "1").verdict
    };
    assert_eq!(verdict("u_t + u_xx/1000 = 0", "u(t=1) = 1"), Verdict::Proved);
    assert_eq!(verdict("u_t + u_xx/1000 = 0", "u(t=0) = 1"), Verdict::Doubtful);
    assert_eq!(verdict("u*u_xx = 1000*u_t", "u(t=0) = 1"), Verdict::Plausible);
}

#[test]
fn a_smooth_residual_that_only_a_layer_could_remove_is_not_dismissed() {
    let layer = problem("u_x = 1e-6*u_xx", LINE, &["u(0) = 0", "u(1) = 1"]).tolerance(0.05);
    assert_eq!(check_formula(layer, "x").verdict, Verdict::Doubtful);
}

#[test]
fn a_periodic_condition_keeps_its_place_among_the_residuals() {
    let ring = problem("u_t = u_xx", STRIP, &["periodic in x", "u(t=0) = 1"]);
    let residuals = check_formula(ring, "1 + x*(1 - x)").residuals;
    // The values match, and the slopes are 1 and -1.
    assert_eq!((residuals[1].name.as_str(), residuals[1].sampled_max), ("periodic in x", 2.0));
}
