//! Ways in which a small residual means nothing. There must be no proof, or one that covers the
//! true error.

use std::f64::consts::PI;

use pinn::{ProblemBuilder, Solution, Verdict};

use super::{LINE, ROD, SQUARE, bound, check, problem};

const ENDS: &[&str] = &["u(0) = 0", "u(1) = 0"];

/// The problem has no solution, or several, or none that depends continuously on its data.
#[track_caller]
pub(super) fn assert_no_proof(problem: ProblemBuilder, trial: &str) {
    let check = check(problem.absolute_tolerance(1e3), trial);
    assert!(check.bound.as_ref().is_none_or(|bound| bound.upper.is_none()), "{check}");
    assert!(check.verdict != Verdict::Proved && check.unproved.is_some(), "{check}");
}

/// A refusal of the problem or the trial function serves too.
#[track_caller]
pub(super) fn assert_covers(problem: ProblemBuilder, trial: &str, error: f64) {
    let Ok(problem) = problem.absolute_tolerance(0.99 * error).build() else { return };
    let Ok(check) = Solution::from_formulas(&problem, &[trial]).unwrap().check() else { return };
    assert!(
        check.bound.as_ref().and_then(|b| b.upper).is_none_or(|upper| upper >= error),
        "{check}"
    );
    assert!(check.verdict > Verdict::Plausible, "{check}");
}

#[test]
fn a_spike_between_the_samples_is_found() {
    let ends = problem("-u_xx", LINE, &["u(0) = -1", "u(1) = 1"]);
    let check = check(ends, "tanh(1e6*(x - 0.50025))");
    let bound = check.bound.as_ref().unwrap();
    assert!(bound.upper.unwrap() >= 1.0 && bound.lower.unwrap() > 0.9, "{check}");
    // The largest second derivative of tanh is 4 / sqrt(27).
    assert!(check.residuals[0].certified_max.unwrap() >= 4e12 / 27f64.sqrt(), "{check}");
    assert_eq!(check.verdict, Verdict::Wrong);

    let bump = "exp(-1e10*((x - 0.31234)^2 + (y - 0.7123)^2))";
    assert_covers(problem("-lap(u)", SQUARE, &["u = 0 on boundary"]), bump, 1.0);
    // No rule covers this equation, but the certified residual gives the bump away.
    assert_covers(problem("-lap(u) + u_x^2", SQUARE, &["u = 0 on boundary"]), bump, 1.0);
}

#[test]
fn missing_and_surplus_conditions() {
    assert_no_proof(problem("-u_xx", LINE, &["u(0) = 0"]), "x");
    assert_no_proof(problem("-u_xx", LINE, &["u(0) = 0", "u(0) = 0"]), "x");
    assert_no_proof(
        problem("-lap(u)", SQUARE, &["u = 0 on x = 0 or x = 1 or y = 0", "u(x=0, y=1) = 0"]),
        "0",
    );
    let sliver = ["u = 0 on boundary where y < 0.5", "u = 0 on boundary where y > 0.5000001"];
    assert_no_proof(problem("-lap(u)", SQUARE, &sliver), "0");
    assert_no_proof(
        problem("-lap(u)", SQUARE, &["u = 0 on boundary", "dn(u) = 1e-9 on x = 0"]),
        "0",
    );
    assert_no_proof(
        problem("u_tt = u_xx", ROD, &["u = 0 on boundary", "u(t=0) = 0"]),
        "sin(pi*x)*sin(pi*t)",
    );
    assert_no_proof(problem("u_t + u_x", ROD, &["u(x=1) = 0", "u(t=0) = 0"]), "0");
    assert_no_proof(problem("u_t + u_x", ROD, &["u = 0 on boundary", "u(t=0) = 0"]), "0");
    assert_no_proof(problem("u'", LINE, &["u(0) = 0", "u(1) = 1e-9"]), "0");
    assert_no_proof(
        problem("u_t = u_xx", ROD, &["u = 0 on boundary", "u = 0 on t = 0 or t = 1"]),
        "0",
    );
}

#[test]
fn a_free_constant() {
    assert_no_proof(problem("-u_xx", LINE, &["u'(0) = 0", "u'(1) = 0"]), "1");
    assert_no_proof(problem("-u_xx", LINE, &["periodic in x"]), "1");
    assert_no_proof(problem("-lap(u) + u_x", SQUARE, &["dn(u) = 0 on boundary"]), "1");
    assert_no_proof(problem("-u_xx", LINE, &["u(0) = 0", "u'(1) - u(1) = 0"]), "x");
}

#[test]
fn resonance_and_its_neighbourhood() {
    assert_no_proof(problem("u_xx + pi^2*u", LINE, ENDS), "sin(pi*x)");
    assert_no_proof(problem("lap(u) + 5*pi^2*u", SQUARE, &["u = 0 on boundary"]), "0");
    assert_no_proof(problem("u_xx + pi^2/4*u", LINE, &["u(0) = 0", "u'(1) = 0"]), "0");
    // Past the first resonance the solution of Lw = 1 is negative.
    assert_covers(problem("-u_xx - (16 + 0*x)*u", LINE, ENDS), "sin(pi*x)", 1.0);
    assert_covers(problem("-u_xx - (16 + x)*u", LINE, ENDS), "sin(pi*x)", 1.0);
    let near = problem("u_xx + 3.14^2*u", LINE, ENDS);
    assert_covers(near, "1e-3*cos(3.14*(x - 1/2))/cos(1.57)", 1.255);
}

#[test]
fn diffusion_that_runs_backward() {
    let trial = "1e-9*exp(4*pi^2*t)*sin(2*pi*x)";
    assert_no_proof(problem("u_t + u_xx", ROD, &["u = 0 on boundary", "u(t=0) = 0"]), trial);
    assert_no_proof(problem("-u_t + u_xx", ROD, &["u = 0 on boundary", "u(t=1) = 0"]), "0");
    assert_no_proof(
        problem("(1 - 2*t)*u_t = u_xx", ROD, &["u = 0 on boundary", "u(t=0) = 0"]),
        "0",
    );
    assert_no_proof(problem("u_xx + 3*u_xy + u_yy", SQUARE, &["u = 0 on boundary"]), "0");
}

#[test]
fn several_solutions_or_none() {
    // With c = sqrt(2 lambda) cosh(c/4), Bratu's solutions are these.
    let bratu = |lambda: &str| problem(&format!("-u_xx = {lambda}*exp(u)"), LINE, ENDS);
    let solution = |c: f64| format!("-2*log(cosh({c}*(x - 1/2)/2)/cosh({c}/4))");
    let lower = bound(bratu("1"), &solution(1.517_164_599_050_8));
    assert!(lower.upper.unwrap() < 1e-9 && !lower.is_unique && lower.lower.is_none(), "{lower:?}");
    // Halfway between the two, no solution is near.
    let between = format!("({} + {})/2", solution(1.517_164_599), solution(10.938_702_772));
    assert_covers(bratu("1"), &between, 1.97);
    for trial in ["0", "sin(pi*x)", &solution(4.8)] {
        assert_no_proof(bratu("4"), trial);
    }
}

#[test]
fn the_reaction_is_bounded_over_the_whole_tube() {
    // At the trial function g_u is 0, yet the solution tan(1.5 t) grows far beyond R t.
    let growth = problem("u_t - u_xx = 1.5*(1 + u^2)", ROD, &["periodic in x", "u(t=0) = 0"]);
    assert_covers(growth, "0", 1.5f64.tan());
    // The partial derivative of a step is 0 on both sides of it.
    assert_no_proof(problem("-u_xx = if(u < 0.01, 1, -1)", LINE, ENDS), "0");
}

#[test]
fn kinks_and_jumps() {
    for hat in
        ["min(x, 1 - x)", "0.5 - abs(x - 0.5)", "if(x < 0.5, x, 1 - x)", "0.5 - sqrt((x - 0.5)^2)"]
    {
        assert_covers(problem("-u_xx", LINE, ENDS), hat, 0.5);
    }
    let slope = &["u(0) = 0", "u(1) = 1"];
    assert_covers(
        problem("-dx(a*u_x)", LINE, slope).define("a", "if(x < 0.5, 1, 10)"),
        "x",
        9.0 / 22.0,
    );
    assert_no_proof(problem("-if(x < 0.5, 1, 10)*u_xx", LINE, slope), "x");
    // The solution is log(1 + 9x) / log(10), which x misses by 0.2688.
    assert_covers(problem("-dx((1 + 9*x)*u_x)", LINE, slope), "x", 0.268);
    let clash = problem("u_t = u_xx", ROD, &["u(x=0) = 0", "u(x=1) = 1", "u(t=0) = 0"]);
    assert_covers(clash, "x^400/2", 0.5);
}

#[test]
fn periodic_in_value_only() {
    assert_covers(problem("-u_xx + u", LINE, &["periodic in x"]), "cosh(x - 1/2)", 0.5f64.cosh());
    let start = &["periodic in x", "u(t=0) = x^2"];
    assert_covers(problem("u_t = u_xx - 2", "x in (-1, 1), t in (0, 1)", start), "x^2", 2.0);
    assert_covers(
        problem("u_t + u_x", ROD, &["periodic in x", "u(t=0) = 0"]),
        "(t - x + 1)^40/2^40",
        1.0,
    );
}

#[test]
fn singular_data_and_trial_functions() {
    for source in ["1/x", "0*log(x - 0.3)", "1e-30/(x - 0.31234)", "0*sqrt(0.999 - x)"] {
        assert_no_proof(problem(&format!("-u_xx = {source}"), LINE, ENDS), "0");
    }
    assert_no_proof(problem("-u_xx", LINE, &["u'(0) = 0", "u'(1) + 0*u(1) = 0"]), "log(-1)");
}

#[test]
fn a_root_that_cancels_still_needs_a_positive_solution() {
    // The only candidate is 0.999999 - x, whose root has no value at the far end.
    let sinking = problem("u' = sqrt(u)^2 - u - 1", LINE, &["u(0) = 0.999999"]);
    assert_no_proof(sinking, "1.000001 - x");
    assert_no_proof(problem("-u_xx + sqrt(u)^2 = -1e-9", LINE, ENDS), "1e-9");
}

#[test]
fn a_root_that_is_multiplied_by_zero_still_needs_a_positive_solution() {
    let sinking = problem("u' = 0*sqrt(u) - 1", LINE, &["u(0) = 0.999999"]);
    assert_no_proof(sinking, "1.000001 - x");
    for term in
        ["0*sqrt(u)", "sqrt(u)^0 - 1", "if(x < 2, 0, 1)*sqrt(u)", "0*sqrt(u) + 1e-20/(u + 5)"]
    {
        let negative = problem(&format!("-u_xx + {term} = -1e-9"), LINE, ENDS);
        assert_no_proof(negative, "1e-9");
    }
}

#[test]
fn a_position_that_is_only_near_a_wall() {
    // The condition holds a hundredth of the way along, where this trial function is 1.
    let late = problem("u' = 1e6", "x in (1e9, 1e9 + 1e-4)", &["u(1e9 + 1e-6) = 0"]);
    assert_no_proof(late, "1e6*(x - 1e9)");
    let apart = "x in box([0], [0.5]) + box([0.5 + 1e-16], [1])";
    assert_no_proof(problem("u'", apart, &["u(0) = 0"]), "0");
    let ell = "(x, y) in box([0, 0], [2, 2]) - box([1, 1], [2, 2])";
    assert_no_proof(problem("-lap(u)", ell, &["u = 0 on x = 1 + 1e-16", "u = 0 on rest"]), "0");
    let respelt = problem("-u_xx", "x in (0, 2*pi)", &["u(0) = 0", "u(pi + pi) = 0"]);
    assert!(bound(respelt, "0").upper.unwrap() < 1e-300);
}

#[test]
fn scaled_residuals_and_rounding() {
    let scaled = problem("-u_xx/(4*pi)^4", LINE, &["1e-6*u(0) = 0", "1e-6*u(1) = 0"]);
    assert_covers(scaled.clone(), "1", 1.0);
    assert_covers(scaled, "x*(1 - x)", 0.25);
    // The nearest double to pi is 1.2e-16 short of it.
    let sine = problem("-u_xx = pi^2*sin(pi*x)", LINE, ENDS);
    let upper = bound(sine, &format!("sin({PI:.48}*x)")).upper.unwrap();
    assert!((1.2e-16..1e-12).contains(&upper), "{upper}");
}
