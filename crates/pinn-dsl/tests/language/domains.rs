//! Products of intervals.

use std::f64::consts::PI;

use pinn_dsl::Scope;

use crate::{accepted, declarations, source};

#[track_caller]
fn assert_domain(text: &str, expected: &[(&str, f64, f64)]) {
    let declarations = declarations(&["u"], &[("L", "2*h"), ("h", "1.5"), ("f", "u_x")]);
    let (scope, domain) = accepted(Scope::with_domain(source(text), &declarations));
    let read: Vec<_> = (scope.names().coordinates.iter().zip(domain.bounds()))
        .map(|(name, &(low, high))| (name.as_str(), low, high))
        .collect();
    assert_eq!(read, expected);
}

#[test]
fn intervals_take_either_bracket_and_any_constant() {
    assert_domain("x in (0, L)", &[("x", 0.0, 3.0)]);
    assert_domain("t in [0, 1], x in (-pi, max(1, h)]", &[("t", 0.0, 1.0), ("x", -PI, 1.5)]);
}

#[test]
fn a_box_is_a_product() {
    let expected = [("x", 0.0, 3.0), ("y", -1.0, 1.0), ("t", 0.0, 2.0)];
    assert_domain("(x, y) in box([0, -1], [L, 1]), t in (0, 2)", &expected);
    assert_domain("(r, x) in box([1, 0], [2, 1])", &[("r", 1.0, 2.0), ("x", 0.0, 1.0)]);
}
