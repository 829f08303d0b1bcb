//! Suprema and means with closed forms.

use std::f64::consts::{E, PI};

use crate::*;

fn magnitude(domain: &str, text: &str) -> Supremum {
    let bench = Bench::new(domain, &[text]);
    bench.magnitude(bench.exprs[0])
}

fn mean(domain: &str, text: &str) -> f64 {
    let bench = Bench::new(domain, &[text]);
    bench.certifier.integral(bench.exprs[0], &bench.set, Goal::within(0.2, 2.0))[0]
}

#[test]
fn smooth_suprema_are_tight() {
    let cube = "x in (0, 1), y in (0, 0.1), z in (-1, 2)";
    for (domain, text, exact) in [
        (LINE, "x*exp(-3*x)", 1.0 / (3.0 * E)),
        (LINE, "sqrt(x)*(1 - x)", 2.0 / 27f64.sqrt()),
        (LINE, "sech(30*x - 7)", 1.0),
        (
            LINE,
            "atan(9*x) + erf(9*x) + tan(x) + log(1 + x)",
            9f64.atan() + 1.0 + 1f64.tan() + 2f64.ln(),
        ),
        (SQUARE, "sin(40*x) * cos(31*y) - 1", 2.0),
        (SQUARE, "x*y*(1 - x - y)^2", 1.0),
        (cube, "sin(7*x) * sin(90*y) * z*exp(-z^2)", (2.0 * E).sqrt().recip()),
    ] {
        assert_tight(&magnitude(domain, text), exact, 0.011);
    }
}

#[test]
fn a_signed_supremum_may_be_negative() {
    let bench = Bench::new(SQUARE, &["-2 - (x - 0.3)^2 - cosh(y - 0.6)"]);
    let found = bench.certifier.supremum(bench.exprs[0], &bench.set, Goal::within(1e-6, 1.0));
    assert_tight(&found, -3.0, 1.1e-6);
    let at = found.at.unwrap();
    assert!((at[0] - 0.3).abs() < 0.01 && (at[1] - 0.6).abs() < 0.01, "{at:?}");
}

#[test]
fn spikes_are_found() {
    // The largest second derivative of tanh is 4/sqrt(27).
    let curvature = 4e12 / 27f64.sqrt();
    for domain in [LINE, SQUARE] {
        assert_tight(&magnitude(domain, "lap(tanh(1e6*(x - 0.50025)))"), curvature, 0.011);
    }
    assert_tight(&magnitude(SQUARE, "sech(1e6*(x - 0.50025)) * sech(1e6*(y - 0.3))"), 1.0, 0.011);
    let mean = mean(SQUARE, "1e6 * y * sech(1e6*(x - 0.50025))");
    assert!((PI / 2.0..0.65 * PI).contains(&mean), "{mean}");
}

#[test]
fn kinks_and_jumps_are_tight() {
    let small = "(sin(x + y)^2 + cos(x + y)^2 + 1e-8*y)";
    for (text, exact) in [
        ("abs(x - 0.3) - 2*y".to_string(), 2.0),
        ("1 - sqrt(abs(x - 0.25)) + y".into(), 2.0),
        ("if(x < 0.3, x*y, -y/10)".into(), 0.3),
        ("min(x, 1 - x) * max(y, 0.2)".into(), 0.5),
        (format!("(1 - abs(x - 0.3))*{small} - 1 + abs(x - 0.3)"), 1e-8),
        (format!("if(x < y, 1, 10)*{small} - if(x >= y, 10, 1)"), 1e-7),
    ] {
        let found = magnitude(SQUARE, &text);
        assert_tight(&found, exact, 0.011);
        assert!(found.cells < 5000, "{text}: {found:?}");
    }
}

#[test]
fn a_singular_point_anywhere_leaves_no_bound() {
    for (domain, text) in [
        (LINE, "0/x"),
        (LINE, "1e-300*log(1 - x)"),
        (LINE, "sqrt(x - 1e-20)"),
        (LINE, "tan(2*x)"),
        (LINE, "if(x < 0.3, 0, 1e-300/(x - 0.7))"),
        (SQUARE, "1e-300/((x - 0.3)^2 + (y - 0.7)^2)"),
        (SQUARE, "0*log(abs(x - y/3 - 0.1))"),
    ] {
        let found = magnitude(domain, text);
        assert!(found.upper == f64::INFINITY && found.cells < 3000, "{text}: {found:?}");
        assert_eq!(mean(domain, text), f64::INFINITY, "{text}");
    }
}

#[test]
fn means_are_within_their_gap() {
    for (domain, text, exact) in [
        (LINE, "sin(50*pi*x)", 2.0 / PI),
        ("x in (0, 3)", "x^2", 3.0),
        (LINE, "if(x < 0.3, 10, -1)", 3.7),
        (SQUARE, "sin(9*pi*x) * cos(4*pi*y)", 4.0 / (PI * PI)),
        (SQUARE, "x - y", 1.0 / 3.0),
        (SQUARE, "exp(-300*x) * y", 1.0 / 600.0),
    ] {
        let mean = mean(domain, text);
        assert!(exact * (1.0 - 1e-15) <= mean && mean <= 1.3 * exact, "{text}: {mean}");
    }
}
