//! Kinks, jumps, roots and poles.

use crate::*;

#[test]
fn kinks_are_lipschitz() {
    assert_tight(inside(LINE, "u", "abs(x - 0.3)", 1.0), 1.0);
    assert_tight(inside(LINE, "u", "min(x, 1 - x)", 0.5), 0.5f64.sqrt());
    assert_tight(inside(SQUARE, "u", "max(x + y - 1, 0)", 1.0), 2f64.sqrt());
    assert_eq!(inside("x in (-1, 1)", "u", "abs(x) - abs(-x)", 1.0).lower, 0.0);
}

#[test]
fn jumps_are_proved_infinite() {
    for (domain, formula) in [
        (LINE, "if(x < 0.5, 0, 1)"),
        (LINE, "100*x + if(x <= 1/3, 0, 1e-4)"),
        (SQUARE, "if(x^2 + y^2 < 0.5, x, 2)"),
    ] {
        assert_eq!(inside(domain, "u", formula, 0.3).lower, f64::INFINITY, "{formula}");
    }
    assert_eq!(inside(LINE, "u_x", "abs(x - 0.3)", 1.0).lower, f64::INFINITY);
}

#[test]
fn a_branch_that_does_not_jump_is_not_called_infinite() {
    assert_holds(inside(LINE, "u", "if(x < 0.3, x, 0.6 - x)", 1.0), 1.0);
    assert_holds(inside(LINE, "u", "x + if(x <= 0, 5, 0)", 1.0), 1.0);
    assert_tight(inside(LINE, "u", "if(x < 2, x, log(-x))", 1.0), 1.0);
    assert_holds(inside(LINE, "u", "x^2/x", 1.0), 1.0);
}

#[test]
fn a_root_is_finite_up_to_its_own_exponent() {
    assert_tight(inside(LINE, "-u_xx", "x^(5/2)", 0.5), 3.75);
    assert_tight(inside(LINE, "-u_xx", "x^(5/2)", 0.25), 3.75);
    assert_tight(inside(LINE, "u", "sqrt(x) + x", 0.5), 2.0);
    assert_tight(inside(LINE, "u", "sqrt(x)*(1 - x)", 0.25), {
        let rise = peak(1.0, |d| d.sqrt() * (1.0 - d) / d.powf(0.25));
        rise.max(peak(1.0, |d| (1.0 - d).sqrt() * d / d.powf(0.25)))
    });
    assert_tight(inside(SQUARE, "u", "sqrt(abs(x - 0.3))", 0.5), 1.0);
    let above = inside(LINE, "-u_xx", "x^(5/2)", 0.6);
    assert!(above.lower > 50.0 && above.upper == f64::INFINITY, "{above:?}");
}

#[test]
fn poles_are_proved_infinite() {
    assert_eq!(inside(LINE, "-u_xx", "x^(3/2)", 1.0).lower, f64::INFINITY);
    assert_eq!(inside(LINE, "u", "x + log(1 - x)", 0.1).lower, f64::INFINITY);
    assert_eq!(inside(SQUARE, "u", "1/(x + (1 - y)^2)", 0.5).lower, f64::INFINITY);
    let between_floats = inside(LINE, "u", "1/(x - 0.3)", 0.5);
    assert!(between_floats.lower > 1e12 && between_floats.upper == f64::INFINITY);
}

#[test]
fn what_has_no_value_is_an_error() {
    let error = try_formula(LINE, ["u", ""], "log(x - 0.5)", 1.0).unwrap_err();
    assert!(matches!(error, LossError::NotFinite(_)), "{error}");
    let error = try_formula(LINE, ["u_xx", ""], "abs(x - 0.5)", 1.0).unwrap_err();
    assert!(error.to_string().contains("across a jump"), "{error}");
}
