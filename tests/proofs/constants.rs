//! Each rule's constant is at least the sharp one, and near it.

use std::f64::consts::{E, PI};

use super::{LINE, ROD, SQUARE, bound, problem};

const ZERO_ENDS: &[&str] = &["u = 0 on boundary"];
const ZERO_START: &[&str] = &["u = 0 on boundary", "u(t=0) = 0"];

/// `sharp` may have been rounded in its sixth digit.
#[track_caller]
pub(super) fn assert_near(found: f64, sharp: f64, slack: f64) {
    assert!(
        (0.999_99 * sharp..=(1.000_01 + slack) * sharp).contains(&found),
        "{found} for {sharp}"
    );
}

#[track_caller]
pub(super) fn assert_constant(
    equation: &str,
    domain: &str,
    conditions: &[&str],
    sharp: f64,
    slack: f64,
) {
    assert_near(bound(problem(equation, domain, conditions), "0").constant, sharp, slack);
}

#[test]
fn two_point_problems() {
    assert_constant("-u_xx", LINE, ZERO_ENDS, 1.0 / 8.0, 0.0);
    assert_constant("-u_xx", LINE, &["u(0) = 0", "u'(1) = 0"], 1.0 / 2.0, 0.0);
    assert_constant("u_xx", LINE, &["-3*u'(0) + 3*u(0) = 0", "u(1) = 0"], 9.0 / 32.0, 0.0);
    assert_constant("-2*u_xx", "x in (1, 4)", &["u(1) = 0", "dn(u) = 0 on x = 4"], 9.0 / 4.0, 0.0);
}

#[test]
fn poisson_on_boxes() {
    let cube = |d: usize| (1..=d).map(|i| format!("x{i} in (0, 1)")).collect::<Vec<_>>().join(", ");
    assert_constant("-lap(u)", SQUARE, ZERO_ENDS, 0.073_671_353_3, 0.003);
    assert_constant("lap(u)", "x in (0, 2), y in (0, 1)", ZERO_ENDS, 0.113_871_832_1, 0.003);
    assert_constant("u_xx/4 + u_yy", SQUARE, ZERO_ENDS, 0.113_871_832_1, 0.003);
    for (d, sharp) in [(3, 0.056_212_829_8), (5, 0.041_767_8), (10, 0.030_016_5)] {
        assert_constant("-lap(u)", &cube(d), ZERO_ENDS, sharp, 0.01);
    }
}

#[test]
fn barriers() {
    assert_constant("-0.01*u_xx + u_x", LINE, ZERO_ENDS, 0.943_948, 0.08);
    assert_constant(
        "-lap(u) - u",
        "x in (-1, 1), y in (-1, 1)",
        &["u = 0 on boundary"],
        0.376_53,
        9.0,
    );
    // A coefficient that varies keeps the rule for Helmholtz's equation from applying.
    let varying = "-lap(u) - (1 + 1e-9*x)*u";
    assert_constant(varying, "x in (-1, 1), y in (-1, 1)", ZERO_ENDS, 0.376_53, 0.08);
    assert_constant("-lap(u)", SQUARE, &["u = 0 on x = 0", "dn(u) = 0 on rest"], 0.5, 0.05);
    assert_constant("u_t - u_xx", ROD, &["u_x = 0 on boundary", "u(t=0) = 0"], 1.0, 0.05);
}

#[test]
fn heat_and_reaction() {
    assert_constant("u_t - u_xx", ROD, ZERO_START, 0.124_993, 0.001);
    assert_constant("u_t - u_xx/4", ROD, ZERO_START, 0.456_239, 0.1);
    assert_constant("u_t + u_xx", ROD, &["u = 0 on boundary", "u(t=1) = 0"], 0.124_993, 0.001);
    let periodic = &["periodic in x", "u(t=0) = 0"];
    let allen_cahn = "u_t - 1e-4*u_xx + 5*u^3 - 5*u";
    assert_constant(allen_cahn, ROD, periodic, (E.powi(5) - 1.0) / 5.0, 0.001);
    let cubic = bound(problem("-lap(u) + u^3", SQUARE, ZERO_ENDS), "0");
    assert_near(cubic.constant, 0.073_671_353_3, 0.003);
    assert!(cubic.is_unique);
}

#[test]
fn helmholtz_blows_up_near_resonance() {
    for (k, of_residual, of_ends) in [
        (1.0, 0.139_494, 1.139_49),
        (3.0, 1.459_65, 14.136_8),
        (314.0 / 100.0, 127.263, 1_255.77),
        (10.0, 0.117_797, 3.525_32),
    ] {
        let problem = || problem("-u_xx - k^2*u", LINE, ZERO_ENDS).define("k", k);
        assert_near(bound(problem(), "0").constant, of_residual, 0.005);
        // This solves the equation, and is 1 at both ends.
        assert_near(bound(problem(), "cos(k*(x - 1/2))/cos(k/2)").sampled, of_ends, 0.005);
    }
    for (k, sum) in [("1", 0.136_904), ("4.44", 78.098_2), ("10", 2.175_64)] {
        assert_constant(&format!("-lap(u) - {k}^2*u"), SQUARE, ZERO_ENDS, sum, 0.005);
    }
}

#[test]
fn transport_and_waves() {
    let inflow = &["u(x=0) = 0", "u(t=0) = 0"];
    assert_constant("u_t + u_x", "x in (0, 5), t in (0, 2)", inflow, 2.0, 0.0);
    assert_constant("2*u_t + (1 + x)*u_x - 2*u", ROD, inflow, (E - 1.0) / 2.0, 0.0);
    let string = &["u = 0 on boundary", "u(t=0) = 0", "u_t(t=0) = 0"];
    assert_constant("u_tt = 4*u_xx", ROD, string, 0.218_75, 0.0);
    assert_constant("3*u_tt = 3*u_xx/16", ROD, string, 1.0 / 6.0, 0.0);
}

#[test]
fn beams() {
    let beam = |conditions: &[&str], sharp| {
        assert_constant("pi*u''''", "x in (0, 2)", conditions, 16.0 / PI * sharp, 0.0)
    };
    beam(&["u = 0 on boundary", "dn(u) = 0 on boundary"], 1.0 / 384.0);
    beam(&["u = 0 on boundary", "u'' = 0 on boundary"], 5.0 / 384.0);
    beam(&["u(0) = 0", "u'(0) = 0", "u''(2) = 0", "u'''(2) = 0"], 1.0 / 8.0);
    beam(&["u(2) = 0", "u'(2) = 0", "u''(0) = 0", "u'''(0) = 0"], 1.0 / 8.0);
}
