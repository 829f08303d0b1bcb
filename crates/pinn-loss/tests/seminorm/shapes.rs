//! Shapes and their boundaries.

use crate::*;

const RING: &str = "(x, y) in disk([0, 0], 2) - disk([0, 0], 1) as hole";

#[track_caller]
fn assert_within(found: Enclosure, exact: f64, factor: f64) {
    assert_holds(found, exact);
    assert!(found.upper <= factor * found.lower, "{found:?} is wide around {exact}");
}

#[test]
fn what_lies_outside_the_shape_does_not_count() {
    assert_within(inside("(x, y) in disk([0, 0], 1)", "u", "x^2 + y^2", 1.0), 2.0, 1.1);
    assert_within(inside(RING, "u", "log(x^2 + y^2)", 1.0), 2.0, 1.3);
    assert_within(
        inside("(x, y) in polygon([0, 0], [1, 0], [0, 1])", "u", "x + y", 0.5),
        2f64.powf(0.25),
        1.1,
    );
}

#[test]
fn curved_places_are_enclosed() {
    assert_within(on(RING, "u = 0 on hole", "x", 1.0), 1.0, 1.1);
    assert_within(on(RING, "u = 0 on boundary", "x", 0.5), 2.0, 1.1);
    assert_within(on(RING, "dn(u) = 0 on hole", "3*x", 1.0), 3.0, 1.1);
    // Between the circles the outward derivative goes from -1 to 1.
    assert_within(on(RING, "dn(u) = 0 on boundary", "x", 1.0), 2.0, 1.2);
    assert_within(
        on("(x, y) in disk([0, 0], 1), t in (0, 1)", "u = 0 on t = 0", "x^2 + y^2 + t", 1.0),
        2.0,
        1.1,
    );
}
