//! Checks against closed forms, and the experiment that motivates them.

use pinn::{Check, Problem, ProblemBuilder, Record, Solution, Spread, Study, Verdict};
use serde_json::json;

fn check(problem: ProblemBuilder, trial: &str) -> Check {
    Solution::from_formulas(&problem.build().unwrap(), &[trial]).unwrap().check().unwrap()
}

fn poisson(equation: &str) -> ProblemBuilder {
    Problem::builder(equation).domain("x in (0, 1)").condition("u = 0 on boundary")
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-9 * expected.abs(), "{found} for {expected}");
}

#[test]
fn few_points_fool_the_training_residual_and_more_do_not() {
    let study = |points: usize| {
        let problem = Problem::from_file(
            "benches/problems/poisson1d.toml",
            &[format!("points.interior={points}")],
        )
        .unwrap();
        let outcome = Study::new(&problem).seeds(0..=8).run().unwrap();
        let equations = outcome.runs.iter().map(|run| &run.check.as_ref().unwrap().residuals[0]);
        let gaps = equations.map(|residual| residual.fresh_rms / residual.trained_rms.unwrap());
        (Spread::of(gaps).unwrap().median, outcome.statistics.relative_l2.unwrap())
    };
    let (gap, errors) = study(8);
    assert!(gap > 30.0 && (0.3..10.0).contains(&errors.median), "{gap}, {errors}");
    let (gap, errors) = study(64);
    assert!((0.1..10.0).contains(&gap) && (1e-3..1e-1).contains(&errors.median), "{gap}, {errors}");
    assert!(errors.min < errors.max);
}

#[test]
fn the_residual_needed_leaves_room_for_the_boundary_error() {
    let problem = || poisson("-u_xx = (4*pi)^2*sin(4*pi*x)").absolute_tolerance(1e-3);
    assert_close(
        check(problem(), "sin(4*pi*x) + 1e-4").bound.unwrap().residual_needed.unwrap(),
        7.2e-3,
    );
    assert_eq!(check(problem(), "sin(4*pi*x) + 2e-3").bound.unwrap().residual_needed, None);
}

#[test]
fn the_bound_is_sharp_for_a_constant_residual_on_any_interval_with_any_factor() {
    // The error is 0.01 + 0.001 (x - 2)(8 - x), which peaks at 0.019.
    for (equation, factor) in [
        ("-u_xx", 1.0),
        ("3*u'' = 0", 3.0),
        ("-div(k*grad(u))/2", std::f64::consts::PI / 2.0),
        ("(1 + x)*u_xx = x*lap(u)", 1.0),
    ] {
        let problem = Problem::builder(equation).define("k", "pi").domain("x in (2, 8)").exact("1");
        let check = check(
            problem.conditions(["1e-6*u(2) = 1e-6", "1 = u on x = 8"]),
            "1.01 + 0.001*(x - 2)*(8 - x)",
        );
        let bound = check.bound.unwrap();
        assert_close(bound.constant, 4.5 / factor);
        assert_close(bound.sampled, 0.019);
        assert_close(check.error.unwrap().worst.max, 0.019);
        assert!((0.019..0.0195).contains(&bound.upper.unwrap()), "{bound:?}");
        assert_eq!(check.verdict, Verdict::Wrong);
    }
}

#[test]
fn the_rule_is_not_stretched_to_other_problems() {
    let ends = |conditions: &[&str]| poisson("-u_xx").conditions(conditions.to_vec());
    let only = |conditions: &[&str]| {
        Problem::builder("-u_xx").domain("x in (0, 1)").conditions(conditions.to_vec())
    };
    let others = [
        poisson("u_xx + pi^2*u"),
        poisson("-x*u_xx"),
        poisson("u_xx^2"),
        poisson("u*u_xx"),
        poisson("u_x"),
        ends(&["u(0.5) = 0"]),
        ends(&["u'(0) = 0"]),
        only(&["u(0) = 0"]),
        only(&["u(0) = 0", "2*u(0) = 0"]),
        only(&["u(0) = 0", "u'(1) = u(1)"]),
        only(&["u(0) = 0", "u(1)^2 = 0"]),
    ];
    for problem in others {
        assert_eq!(check(problem.clone(), "0").bound, None, "{problem:?}");
    }
}

#[test]
fn verdicts_follow_the_tolerance() {
    // The error is 1e-4, and the solution peaks at 1/8.
    let verdict =
        |problem: ProblemBuilder| check(problem, "x*(1 - x)/2 + 1e-4*sin(20*pi*x)").verdict;
    let problem = || poisson("-u_xx = 1");
    assert_eq!(verdict(problem().tolerance(2e-3)), Verdict::Proved);
    assert_eq!(verdict(problem().tolerance(5e-4)), Verdict::Wrong);
    assert_eq!(verdict(problem().tolerance(5e-4).exact("x*(1 - x)/2")), Verdict::Wrong);
}

#[test]
fn a_step_between_the_checked_points_is_not_plausible() {
    let problem =
        Problem::builder("-u_xx").domain("x in (0, 1)").conditions(["u(0) = -1", "u(1) = 1"]);
    let check = check(problem, "tanh(1e9*(x - 0.500123))");
    assert_eq!((check.residuals[0].sampled_max, check.verdict), (0.0, Verdict::Doubtful));
    assert!(check.reasons[0].contains("x = 0.5"), "{:?}", check.reasons);
}

#[test]
fn nan_hides_in_no_maximum_and_is_traced_to_its_source() {
    let check = check(poisson("-u_xx = 0*sqrt(0.999 - x)").absolute_tolerance(1), "0");
    assert!(check.residuals[0].sampled_max.is_nan() && check.bound.unwrap().sampled.is_nan());
    assert_eq!(check.verdict, Verdict::Doubtful);
    assert!(check.reasons[0].contains("`sqrt(0.999 - x)` is NaN"), "{:?}", check.reasons);
}

#[test]
fn residuals_and_errors_match_closed_forms_in_two_dimensions() {
    let problem = Problem::builder("u_t = u_xx").domain("x in (0, 1), t in (0, 2)").exact("1 + x");
    let check = check(problem.conditions(["dn(u) = 0 on x = 0", "u(t=0) = 1"]), "1 + x + x^3");
    let figures: Vec<_> = check.residuals.iter().map(|r| (r.fresh_rms, r.sampled_max)).collect();
    let expected = [(12f64.sqrt(), 6.0), (1.0, 1.0), ((92.0f64 / 105.0).sqrt(), 2.0)];
    for ((rms, max), (expected_rms, expected_max)) in figures.into_iter().zip(expected) {
        assert!((rms / expected_rms - 1.0).abs() < 2e-3);
        assert_close(max, expected_max);
    }
    assert!((check.error.unwrap().worst.relative_l2 / (3.0f64 / 49.0).sqrt() - 1.0).abs() < 2e-3);
}

#[test]
fn failed_seeds_and_nan_count_in_the_statistics() {
    let checks =
        ["1", "2", "4"].map(|size| check(poisson("-u_xx").exact("x"), &format!("x + {size}*x")));
    let spread = |failed| {
        let mut records = checks.each_ref().map(|check| Record(json!({ "check": check }))).to_vec();
        records.resize(checks.len() + failed, Record(json!({ "failure": "diverged" })));
        Record::statistics(&records).relative_l2.unwrap()
    };
    assert_close(spread(0).median, 2.0);
    assert_close(spread(1).median, 3.0);
    assert_eq!((spread(1).max, spread(3).median), (f64::INFINITY, f64::INFINITY));
    assert!(
        Spread::of([1.0, 2.0, f64::NAN])
            .is_some_and(|spread| spread.median.is_nan() && spread.min.is_nan())
    );
}
