//! The quadrature: smooth, rough, singular and divergent integrals.

use std::f64::consts::{E, LN_2, PI, SQRT_2};

use pinn::{Integral, Problem};

use crate::{LINE, SQUARE, assert_integral, cube, matches, population};

/// The mean of the square of `residual`.
fn mean_square(domain: &str, residual: &str) -> Integral {
    population(Problem::builder(format!("u = {residual}")).domain(domain), "0").unwrap()
}

#[track_caller]
fn assert_all(domain: &str, tolerance: f64, cases: &[(&str, f64)]) {
    let wrong = |&(residual, expected): &(&str, f64)| {
        let found = mean_square(domain, residual);
        let is_right = match expected {
            f64::INFINITY => found == Integral::Infinite,
            _ => matches(&found, expected, tolerance),
        };
        (!is_right).then(|| format!("{residual}: {found:?} is not {expected}"))
    };
    let wrong: Vec<String> = cases.iter().filter_map(wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[track_caller]
fn assert_divergent(domain: &str, residuals: &[&str]) {
    assert_all(domain, 0.0, &residuals.iter().map(|&r| (r, f64::INFINITY)).collect::<Vec<_>>());
}

/// The integral of `|x - at|^-power` over (0, 1).
fn around(at: f64, power: f64) -> f64 {
    (at.powf(1.0 - power) + (1.0 - at).powf(1.0 - power)) / (1.0 - power)
}

#[test]
fn smooth_jumps_kinks_and_peaks_on_a_line() {
    assert_all(
        LINE,
        1e-9,
        &[
            ("exp(x)", (E * E - 1.0) / 2.0),
            ("sin(1000*pi*x)", 0.5),
            ("1e-100*x", 1e-200 / 3.0),
            ("if(x < 1/3, 1, 2)", 3.0),
            ("if(abs(x - 0.4) < 1e-5, 1, 0)", 2e-5),
            ("sqrt(abs(x - 0.3))", 0.29),
            ("exp(-((x - 0.37)/1e-6)^2/2)", 1e-6 * PI.sqrt()),
            ("(x - 0.37)*1e5*exp(-((x - 0.37)*1e5)^2/2)", 0.5e-5 * PI.sqrt()),
            ("exp(-1e9*x)", 0.5e-9),
            ("1/sqrt(x + 1e-12)", 1e12f64.ln_1p()),
            ("(x + 1e-13)^(-1/4)", 2.0 * ((1.0 + 1e-13f64).sqrt() - 1e-13f64.sqrt())),
        ],
    );
    assert_all("x in (-2e6, 3e6)", 1e-9, &[("x", 7e12 / 3.0)]);
}

#[test]
fn integrable_singularities_on_a_line() {
    assert_all(
        LINE,
        1e-6,
        &[
            ("x^(-1/4)", 2.0),
            ("(1 - x)^(-1/4)", 2.0),
            ("x^(-0.49)", 50.0),
            ("(1 - x)^(-0.49)", 50.0),
            ("x^(-0.499)", 500.0),
            ("(x*(1 - x))^(-1/4)", PI),
            ("(1 - x)^(-0.4) + 1", 5.0 + 2.0 / 0.6 + 1.0),
            ("(1 - x)^(-0.45) + (1 - x)^(-0.3)", 10.0 + 8.0 + 2.5),
            ("1 + 1e-6*x^(-0.49)", 1.0 + 2e-6 / 0.51 + 50e-12),
            ("abs(x - 0.5)^(-1/4)", around(0.5, 0.5)),
            ("abs(x - 1/pi)^(-0.45)", around(1.0 / PI, 0.9)),
            ("abs(x^2 - 1/2)^(-1/4)*sqrt(x)", SQRT_2),
            ("log(x)", 2.0),
            ("log(1 - x)", 2.0),
            ("log(x)*x^(-1/4)", 16.0),
            ("log(1 - x)*(1 - x)^(-1/4)", 16.0),
            ("log(x)*x^(-0.45)", 2000.0),
            ("log(sin(pi*x))", LN_2 * LN_2 + PI * PI / 12.0),
            ("1/(sqrt(x)*(1 - log(x)))", 1.0),
            ("1/(sqrt(1 - x)*(1 - log(1 - x)))", 1.0),
            ("abs(x - 0.5)^(-1/2)*(1 + 1e-12/abs(x - 0.5))^(-1/2)", 2.0 * 0.5e12f64.ln_1p()),
        ],
    );
    assert_all("x in (-1, 1)", 1e-6, &[("abs(x)^(-1/3)", 3.0), ("(1 - x^2)^(-1/4)", PI / 2.0)]);
}

#[test]
fn divergence_on_a_line() {
    assert_divergent(
        LINE,
        &[
            "1/x",
            "1/sqrt(x)",
            "1/sqrt(1 - x)",
            "x^(-0.501)",
            "1/(x - 0.3)",
            "abs(x - 1/pi)^(-1/2)",
            "1 + 1e-9/sqrt(x)",
            "1/sqrt(1 - x) + 10*(1 - x)^(-1/4)",
            "1/sqrt(1 - x) - (1 - x)^(-1/4)",
            "log(x)/sqrt(x)",
            "log(1 - x)/sqrt(1 - x)",
            "1/sqrt(x*(1 - log(x)))",
            "1/sqrt(sin(pi*x))",
            "tan(2*x)",
            "1/(1 - cos(x))",
            "1/(x^2 - 0.6*x + 0.09)",
            "exp(1/x)",
        ],
    );
}

#[test]
fn in_two_dimensions() {
    assert_all(
        SQUARE,
        1e-9,
        &[
            ("sin(7*pi*x)*exp(y)", (E * E - 1.0) / 4.0),
            ("if(x^2 + y^2 < 0.5, 1, 0)", PI / 8.0),
            ("sqrt(abs(x - y))", 1.0 / 3.0),
            ("exp(-((x - 0.3)^2 + (y - 0.7)^2)*1e8/2)", PI * 1e-8),
        ],
    );
}

/// The integral of `1/r` over a rectangle with `r = 0` at a corner.
fn inverse_distance(a: f64, b: f64) -> f64 {
    a * (b / a).asinh() + b * (a / b).asinh()
}

#[test]
fn integrable_singularities_in_two_dimensions() {
    let around_point = |x: f64, y: f64| {
        [x, 1.0 - x].iter().flat_map(|&a| [y, 1.0 - y].map(|b| inverse_distance(a, b))).sum()
    };
    assert_all(
        SQUARE,
        1e-6,
        &[
            ("x^(-1/4)", 2.0),
            ("(1 - y)^(-0.45)", 10.0),
            ("log(x)*(1 - y)^(-1/4)", 4.0),
            ("(x^2 + y^2)^(-1/4)", inverse_distance(1.0, 1.0)),
            ("((1 - x)^2 + (1 - y)^2)^(-1/4)", inverse_distance(1.0, 1.0)),
            ("((x - 0.3)^2 + (y - 0.7)^2)^(-1/4)", around_point(0.3, 0.7)),
            ("(2 - x - y)^(-0.9)", (2.0 - 2f64.powf(0.2)) / 0.16),
            ("abs(x - y)^(-1/4)", 8.0 / 3.0),
        ],
    );
}

#[test]
fn divergence_in_two_dimensions() {
    assert_divergent(
        SQUARE,
        &[
            "1/sqrt(x)",
            "1/sqrt(1 - y)",
            "1/sqrt(x^2 + y^2)",
            "1/sqrt((x - 0.3)^2 + (y - 0.7)^2)",
            "1/sqrt(x^2 + (y - 0.5)^2)",
            "1/((x + y - 1)^2 + (x - 2*y)^2)",
            "abs(x - y)^(-1/2)",
        ],
    );
}

#[test]
fn in_more_dimensions() {
    assert_all(&cube(3), 1e-9, &[("exp(x1 + x2 + x3)", ((E * E - 1.0) / 2.0).powi(3))]);
    assert_all(&cube(3), 1e-6, &[("x1^(-1/4)*x3", 2.0 / 3.0)]);
    assert_all(
        &cube(5),
        1e-3,
        &[
            ("x1 + x2 + x3 + x4 + x5", 20.0 / 3.0),
            ("exp(x1*2)*sin(pi*x5)", (E.powi(4) - 1.0) / 8.0),
        ],
    );
    assert_all(&cube(5), 1e-2, &[("x2^(-0.45)*x3", 10.0 / 3.0)]);
    assert_divergent(
        &cube(5),
        &["1/sqrt(x4)", "1 + 1e-6/(x2 - 0.3)", "(x1^2 + x2^2 + x3^2)^(-3/4)"],
    );
}

#[test]
fn what_cannot_be_settled_is_not_given_a_value() {
    for (domain, residual) in [(LINE, "sin(1/x)/sqrt(x)"), (&cube(4), "abs(x1 - x2)^(-1/2)")] {
        let found = mean_square(domain, residual);
        assert!(!matches!(found, Integral::Finite { .. }), "{residual}: {found:?}");
    }
}

#[test]
fn a_pole_that_rounding_hides_is_not_given_a_value() {
    let residuals = [
        "1/(cos(x) - 1 + x^2/2)",
        "x^3/(cos(x) - 1 + x^2/2)",
        "1/(x^3 - 3*x^2 + 3*x - 1)",
        "(1/sqrt(x) + 1/x^4) - exp(-4*log(x))",
    ];
    for residual in residuals {
        let found = mean_square(LINE, residual);
        assert!(!matches!(found, Integral::Finite { .. }), "{residual}: {found:?}");
    }
}

#[test]
fn a_family_of_powers_is_never_misjudged() {
    for at in [0.0, 0.3, 1.0] {
        for (a, b, c) in [0.2, 0.35, 0.48, 0.495]
            .map(|a| [(a, 0.9 * a, 3.0), (a, 0.5 * a, 100.0), (a, -0.3, 1.0), (a, 0.1, 1e4)])
            .concat()
        {
            let residual = format!("abs(x - {at})^(-{a}) + {c}*abs(x - {at})^(-({b}))");
            let expected =
                around(at, 2.0 * a) + 2.0 * c * around(at, a + b) + c * c * around(at, 2.0 * b);
            let found = mean_square(LINE, &residual);
            let tolerance = if a < 0.4 || at == 0.0 { 1e-6 } else { 1e-3 };
            assert!(
                matches(&found, expected, tolerance) || found.value().is_none() && tolerance > 1e-6,
                "{residual}: {found:?}"
            );
        }
    }
}

#[test]
fn an_oscillation_is_not_taken_for_divergence() {
    for k in 1..=12 {
        assert_ne!(
            mean_square(LINE, &format!("sin({k}*log(1 - x))*(1 - x)^(-0.4)")),
            Integral::Infinite
        );
    }
    // pi/2 - Si(2) + sin(1)^2.
    assert_integral(&mean_square(LINE, "sin(1/x)"), 0.673_456_768_265_773, 1e-4);
}

#[test]
fn the_rounding_of_a_singular_exact_solution_does_not_diverge() {
    let root = Problem::builder("-u_xx = 0.21/(x*x^0.7)").domain(LINE);
    let corner = Problem::builder("lap(u)").domain(SQUARE);
    for (builder, exact) in [(root, "x^0.3"), (corner, "(x^2 + y^2)^(1/3)*sin(2/3*atan2(y, x))")] {
        assert_eq!(population(builder, exact).unwrap().value(), Some(0.0));
    }
}

#[test]
fn a_residual_without_a_value_is_an_error() {
    let error = population(Problem::builder("u").domain(LINE), "sqrt(x - 0.1)").unwrap_err();
    assert!(error.to_string().contains("`u` is not finite at x = 0.0"), "{error}");
}

#[test]
fn the_boundary_has_its_surface_measure() {
    let rectangle = || Problem::builder("lap(u)").domain("x in (0, 2), y in (0, 1)");
    let of =
        |conditions: &[&str]| population(rectangle().conditions(conditions.to_vec()), "x").unwrap();
    assert_integral(&of(&["u = 0 on boundary"]), (16.0 / 3.0 + 4.0) / 6.0, 1e-9);
    assert_integral(&of(&["dn(u) = 1 on x = 0", "u = 0 on y = 1"]), (4.0 + 8.0 / 3.0) / 3.0, 1e-9);
    // Where two conditions hold, their squares add, and the measure counts once.
    assert_integral(
        &of(&["u = 0 on y = 0", "u_x = 0 on y = 0 where x > 0.5"]),
        4.0 / 3.0 + 0.75,
        1e-9,
    );
    assert_integral(&of(&["u = 0 on y = 0 where x^2 < 2"]), 2.0 / 3.0, 1e-9);
    assert_integral(&of(&["u = x + y^(-1/4) on x = 0"]), 2.0, 1e-6);
    assert_eq!(of(&["u = 1/y on x = 2"]), Integral::Infinite);
}
