//! Faces, parts of faces and pins.

use crate::*;

const ALL: &str = "u = 0 on boundary";
const CORNER: &str = "u = 0 on x = 0 or y = 0";

#[test]
fn across_a_corner_the_distance_is_straight() {
    for alpha in EXPONENTS {
        assert_tight(on(SQUARE, CORNER, "x - y", alpha), 2f64.powf(1.0 - alpha / 2.0));
        assert_tight(on(SQUARE, CORNER, "x + y", alpha), 1.0);
        assert_tight(on(SQUARE, ALL, "x + y", alpha), 2f64.powf(1.0 - alpha / 2.0));
        let found = on("x in (0.1, pi), y in (-1/3, 0.7)", ALL, "sin(3*x + y)*exp(y)", alpha);
        assert!(found.upper <= 1.03 * found.lower, "{found:?}");
    }
}

#[test]
fn opposite_faces_of_a_thin_strip() {
    let (strip, sides) = ("x in (0, 1), y in (0, 1e-7)", "u = 0 on y = 0 or y = 1e-7");
    for alpha in EXPONENTS {
        assert_tight(on(strip, ALL, "sin(9*x)", alpha), of_wave(9.0, alpha));
        assert_tight(on(strip, sides, "sin(9*x) + sin(pi*1e7*y)", alpha), of_wave(9.0, alpha));
        assert_tight(on(strip, sides, "1e7*y*sin(3*x)", alpha), 1e7f64.powf(alpha));
    }
}

#[test]
fn a_filter_narrows_a_face() {
    for alpha in EXPONENTS {
        let exact = peak(0.3, |d| (0.09 - (0.3 - d) * (0.3 - d)) / d.powf(alpha));
        assert_tight(on(SQUARE, "u = 0 on y = 0 where x < 0.3", "x^2", alpha), exact);
    }
    let ends = "u = 0 on y = 0 where x < 0.3 or x > 0.7";
    assert_tight(on(SQUARE, ends, "if(x < 0.5, 0, 1)", 1.0), 2.5);
    assert_tight(on(SQUARE, "u = 0 on y = 0 where x > 0.5", "sqrt(x - 0.25)", 1.0), 1.0);
}

#[test]
fn finitely_many_points() {
    assert_tight(on("x in (0, 4)", ALL, "x^3", 0.5), 32.0);
    assert_tight(on("x in (0, 4)", "dn(u) = 0 on boundary", "x", 1.0), 0.5);
    assert_eq!(on(LINE, "u(1) = 0", "x^3", 1.0), Enclosure { lower: 0.0, upper: 0.0 });
    assert_tight(on("x in (0, 1), t in (0, 2)", "u(x=0.3) = 0", "x*t^2", 1.0), 1.2);
}

#[test]
fn a_normal_derivative_may_jump_at_a_corner_or_not() {
    let flux = "dn(u) = 0 on boundary";
    assert_eq!(on(SQUARE, flux, "x^3 + y^3", 0.5).lower, f64::INFINITY);
    // It is -pi sin(pi s) on each face, so it has a kink at each corner.
    let pi = std::f64::consts::PI;
    assert_tight(on(SQUARE, flux, "sin(pi*x)*sin(pi*y)", 1.0), pi * pi);
    let barely = on(SQUARE, flux, "sin(pi*x)*sin(pi*y) + x/1e20", 1.0);
    assert_eq!(barely.upper, f64::INFINITY);
}
