//! Smooth functions on domains.

use std::f64::consts::PI;

use crate::*;

#[test]
fn the_worked_values() {
    assert_tight(inside(LINE, "-u_xx", "x^3", 1.0), 6.0);
    assert_tight(inside(LINE, "-u_xx", "x^4", 0.5), (512.0f64 / 3.0).sqrt());
    assert_tight(inside(SQUARE, "-lap(u)", "x^3 + y^3", 1.0), 72f64.sqrt());
    assert_tight(on(SQUARE, "u = 0 on y = 0", "x^3 + y^3", 1.0), 3.0);
}

#[test]
fn waves_at_every_exponent() {
    for alpha in EXPONENTS {
        assert_tight(inside(LINE, "u", "sin(4*pi*x)", alpha), of_wave(4.0 * PI, alpha));
        assert_tight(inside(LINE, "u", "sin(300*x)", alpha), of_wave(300.0, alpha));
        assert_tight(inside(SQUARE, "u", "sin(9*y)", alpha), of_wave(9.0, alpha));
        assert_tight(inside(SQUARE, "u", "sin(6*x + 8*y)", alpha), of_wave(10.0, alpha));
    }
}

#[test]
fn planes_and_products_at_every_exponent() {
    for alpha in EXPONENTS {
        assert_tight(inside(SQUARE, "u", "x + y", alpha), 2f64.powf(1.0 - alpha / 2.0));
        let found = inside(SQUARE, "u", "sin(2*pi*x)*sin(3*pi*y)", alpha);
        assert!(found.upper >= of_wave(3.0 * PI, alpha) && found.upper <= 1.03 * found.lower);
    }
}

#[test]
fn any_units_and_aspect_ratio() {
    for alpha in EXPONENTS {
        let found = inside("x in (0, 1e-9)", "u", "1e-20*sin(1e10*x)", alpha);
        assert_tight(found, 1e-20 * of_wave(1e10, alpha));
        let found = inside("x in (1e6, 1e6 + pi)", "u", "300 + sin(5*x)/100", alpha);
        assert_tight(found, of_wave(5.0, alpha) / 100.0);
        let strip = "x in (0, 1000), y in (0, 0.001)";
        assert_tight(inside(strip, "u", "sin(x/100)", alpha), of_wave(0.01, alpha));
        let found = inside(strip, "u", "sin(1e4*y)*sin(pi*x/1000)", alpha);
        assert_tight(found, of_wave(1e4, alpha));
    }
}

#[test]
fn a_layer_that_no_sample_meets() {
    for alpha in [0.5, 1.0] {
        let exact = peak(1e-5, |d| 2.0 * (1e6 * d / 2.0).tanh() / d.powf(alpha));
        assert_tight(inside(LINE, "u", "tanh(1e6*(x - 0.50025))", alpha), exact);
        assert_tight(inside(SQUARE, "u", "tanh(1e6*(x - 0.50025))", alpha), exact);
    }
    let steepest = 1e4 * (2.0 / 1f64.exp()).sqrt();
    assert_tight(inside(SQUARE, "u", "exp(-1e8*((x - 0.3)^2 + (y - 0.7)^2))", 1.0), steepest);
}

#[test]
fn a_constant_gives_exactly_zero() {
    let zero = Enclosure { lower: 0.0, upper: 0.0 };
    assert_eq!(inside(LINE, "-u_xx", "sqrt(2)*x^2", 0.5), zero);
    assert_eq!(inside(SQUARE, "lap(u)", "exp(x)*sin(y)", 0.5), zero);
    assert_eq!(on(SQUARE, "u = 0 on boundary", "sin(pi*x)*sin(2*pi*y)", 0.5), zero);
}

#[test]
fn a_slope_is_found_under_a_huge_offset() {
    assert_tight(inside(LINE, "u", "1e20 + sin(3*x)", 1.0), 3.0);
}

#[test]
fn rounding_noise_is_not_a_lower_bound() {
    let found = inside(LINE, "u", "1e6*(sin(x)^2 + cos(x)^2)", 1.0);
    assert!(found.lower == 0.0 && found.upper < 1e-6, "{found:?}");
}

#[test]
fn many_dimensions() {
    let names: Vec<_> = (1..=30).map(|i| format!("x{i}")).collect();
    let domain = names.iter().map(|x| format!("{x} in (0, 1)")).collect::<Vec<_>>().join(", ");
    let formula = names.iter().map(|x| format!("{x}^3")).collect::<Vec<_>>().join(" + ");
    assert_tight(inside(&domain, "lap(u)", &formula, 1.0), 6.0 * 30f64.sqrt());
    assert_holds(inside(&domain, "lap(u)", &formula, 0.5), 180.0 / 30f64.powf(0.25));
    assert_holds(on(&domain, "u = 0 on boundary", "x1", 1.0), 1.0);
}

#[test]
fn exponents_out_of_range_are_refused() {
    for alpha in [0.0, -1.0, 1.01, f64::NAN] {
        assert!(matches!(HolderExponent::new(alpha), Err(LossError::Exponent(_))));
    }
}
