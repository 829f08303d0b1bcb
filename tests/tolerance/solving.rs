use pinn::{Stop, Verdict};

use crate::{assert_solved, problem, solve};

const SQUARE: &str = "x in (0, 1), y in (0, 1)";

#[test]
fn smooth_problems_of_each_type_need_no_settings() {
    let cases = [
        (
            "-div((2 + x*y)*grad(u)) = -div((2 + x*y)*grad(U))",
            SQUARE,
            &["u = U on x = 0", "dn(u) = dn(U) on rest"][..],
            "exp(x)*cos(3*y)",
        ),
        (
            "u_tt = u_xx",
            "x in (0, 1), t in (0, 2)",
            &["u = 0 on boundary", "u(t=0) = sin(pi*x)", "u_t(t=0) = 0"],
            "sin(pi*x)*cos(pi*t)",
        ),
        (
            "u_t + 20*u_x = 0",
            "x in (0, 2*pi), t in (0, 1)",
            &["periodic in x", "u(t=0) = sin(x)"],
            "sin(x - 20*t)",
        ),
        (
            "u'''' = 24",
            "x in (0, 1)",
            &["u = 0 on boundary", "u_x = 0 on boundary"],
            "x^2*(1 - x)^2",
        ),
        ("u'' = 2*u^3", "x in (0, 1)", &["u = U on boundary"], "1/(1 + x)"),
        ("-u_xx = -lap(U)", "x in (0, 1)", &["u = 0 on boundary"], "sin(2*pi*x) + sin(40*pi*x)/10"),
    ];
    for (equation, domain, conditions, exact) in cases {
        let solution = assert_solved(
            problem(equation, domain, conditions).define("U", exact).exact("U").tolerance(1e-6),
        );
        assert_eq!(solution.training().unwrap().stop, Stop::Tolerance, "{equation}");
    }
}

#[test]
fn a_thin_boundary_layer_is_found() {
    let layer =
        problem("1e-7*u'' = u - 1", "x in (0, 1)", &["u = 0 on boundary"]).define("k", "sqrt(1e7)");
    assert_solved(layer.exact("1 - exp(-k*x) - exp(k*(x - 1))").tolerance(1e-3));
}

#[test]
fn a_late_ignition_is_not_mistaken_for_rest() {
    let logistic = problem("u' = u*(1 - u)", "t in (0, 30)", &["u(0) = 1e-3"]).hidden([12, 12]);
    assert_solved(logistic.exact("1/(1 + 999*exp(-t))").tolerance(1e-3));
}

#[test]
fn five_dimensions_are_solved_by_training_the_frequencies() {
    let domain = "a in (0, 1), b in (0, 1), c in (0, 1), d in (0, 1), e in (0, 1)";
    let ridge = problem("lap(u) = lap(U)", domain, &["u = U on boundary"])
        .define("U", "sin(a + 2*b - c) + cos(3*d + e)");
    assert_solved(ridge.exact("U").tolerance(1e-5));
}

#[test]
fn a_change_of_units_changes_only_the_units() {
    let relative_error = |length: f64, time: f64, degrees: f64| {
        let rod = problem(
            "u_t = L^2/T*u_xx/4",
            "x in (0, L), t in (0, T)",
            &["u = 3*K on boundary", "u(t=0) = K*(3 + sin(pi*x/L))"],
        );
        let rod = rod
            .define("L", length)
            .define("T", time)
            .define("K", degrees)
            .exact("K*(3 + sin(pi*x/L)*exp(-pi^2*t/T/4))");
        assert_solved(rod).check().unwrap().error.unwrap().worst.max / degrees
    };
    let plain = relative_error(1.0, 1.0, 1.0);
    for other in [relative_error(1e-9, 1e6, 1e8), relative_error(1e7, 1e-8, 1e-9)] {
        assert!((other / plain - 1.0).abs() < 0.05, "{other} for {plain}");
    }
}

#[test]
fn a_small_variation_about_a_large_offset_is_resolved() {
    let wall = problem("u'' = -0.01*pi^2*sin(pi*x)", "x in (0, 1)", &["u = 300 on boundary"])
        .exact("300 + 0.01*sin(pi*x)");
    assert!(solve(wall).check().unwrap().error.unwrap().worst.max < 1e-4 * 0.01);
}

#[test]
fn a_field_that_vanishes_is_measured_against_its_scale() {
    let flow = problem(
        "p_x = lap(u)",
        SQUARE,
        &["u = y*(1 - y) on boundary", "v = 0 on boundary", "p(x=0, y=0) = 0"],
    );
    let flow = flow.equation("p_y = lap(v)").equation("u_x + v_y = 0").unknowns(["u", "v", "p"]);
    let check = solve(flow.exact_fields(["y*(1 - y)", "0", "-2*x"])).check().unwrap();
    assert!(check.verdict.is_met(), "{check}");
}

#[test]
fn neither_the_exact_solution_nor_the_threads_steer_a_run() {
    let weights = |exact: &str, threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let helmholtz = problem("lap(u) + 30*u = x", SQUARE, &["u = sin(9*x*y) on boundary"])
            .exact(exact)
            .tolerance(0.01);
        pool.install(|| solve(helmholtz)).network().unwrap().weights.clone()
    };
    assert_eq!(weights("0", 1), weights("x", 3));
}

#[test]
fn a_spent_budget_is_reported() {
    let solution = solve(
        problem("-u_xx = 1", "x in (0, 1)", &["u = 0 on boundary"]).tolerance(1e-30).seconds(0.2),
    );
    assert_eq!(
        (solution.training().unwrap().stop, solution.check().unwrap().verdict),
        (Stop::Seconds, Verdict::Doubtful)
    );
}
