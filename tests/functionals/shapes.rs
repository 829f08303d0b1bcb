//! Integrals over shapes and their boundaries.

use std::f64::consts::PI;

use pinn::{Problem, ProblemBuilder};

use crate::{assert_close, assert_integral, losses, population, solution};

const DISK: &str = "(x, y) in disk([0, 0], 1)";
const RING: &str = "(x, y) in disk([0, 0], 2) - disk([0, 0], 1) as hole";
const TRIANGLE: &str = "(x, y) in polygon([0, 0], [4, 0], [0, 3])";
const HALF_BALL: &str = "(x, y, z) in ball([0, 0, 0], 1) & box([-1, -1, 0], [1, 1, 1])";

fn inside(domain: &str) -> ProblemBuilder {
    Problem::builder("u").domain(domain)
}

/// With an equation that the formulas of these tests meet, so that only the condition counts.
fn on(domain: &str, condition: &str) -> ProblemBuilder {
    Problem::builder("u_xx").domain(domain).condition(condition)
}

#[test]
fn mean_squares_inside() {
    let cases = [
        (DISK, "x", 0.25, 1e-7),
        (DISK, "exp(-1e4*((x - 0.3)^2 + (y - 0.2)^2))", 0.5e-4, 1e-7),
        (RING, "1/sqrt(x^2 + y^2)", 2.0 * 2f64.ln() / 3.0, 1e-7),
        (TRIANGLE, "x*y", 1.6, 1e-9),
        ("(x, y) in box([0, 0], [2, 2]) - box([1, 1], [2, 2])", "x", 1.0, 1e-9),
        ("(x, y) in disk([0, 0], 1) - disk([0, 0], 1 - 1e-6)", "x", 0.49999950000025, 1e-9),
        ("(x, y, z) in ball([0, 0, 0], 1)", "x*z", 1.0 / 35.0, 1e-7),
        (HALF_BALL, "z", 0.2, 1e-3),
        ("(x, y) in disk([0, 0], 1), t in (0, 1)", "x*t", 1.0 / 12.0, 1e-3),
        ("(x, y, z, v, w) in ball([0, 0, 0, 0, 0], 1)", "w", 1.0 / 7.0, 1e-3),
    ];
    for (domain, formula, expected, tolerance) in cases {
        assert_integral(&population(inside(domain), formula).unwrap(), expected, tolerance);
    }
}

#[test]
fn mean_squares_on_boundaries() {
    let cases = [
        (DISK, "u = 0 on boundary", "x", 0.5),
        (DISK, "u = 0 on boundary where y > 0.5", "y", 0.5 + 3.0 * 3f64.sqrt() / (8.0 * PI)),
        (RING, "u = 0 on boundary", "x", 1.5),
        (RING, "dn(u) = x on hole", "x", 2.0),
        (TRIANGLE, "dn(u) = 1 on boundary", "x", (4.0 + 3.0 * 4.0 + 5.0 * 0.16) / 12.0),
        (HALF_BALL, "u = 0 on boundary", "z", 2.0 / 9.0),
        ("(x, y) in disk([0, 0], 1), z in (0, 1)", "u = 0 on boundary", "z", 5.0 / 12.0),
    ];
    for (domain, condition, formula, expected) in cases {
        assert_integral(&population(on(domain, condition), formula).unwrap(), expected, 1e-6);
    }
}

#[test]
fn a_narrow_peak_on_a_sphere_is_found() {
    let condition = "u = exp(-1e4*((x - 0.36)^2 + (y - 0.48)^2 + (z + 0.8)^2)) on boundary";
    let found = population(on("(x, y, z) in ball([0, 0, 0], 1)", condition), "0").unwrap();
    assert_integral(&found, 1.0 / 8e4, 1e-6);
}

#[test]
fn densities_weigh_integrals_and_points() {
    let weighted = inside(DISK).residual_density("x^2 + y^2").interior(2000);
    assert_integral(&population(weighted.clone(), "x").unwrap(), 1.0 / 3.0, 1e-7);
    let points = solution(weighted, "0").collocation().unwrap().interior().clone();
    assert!(points.len() == 2000 && points.iter().all(|p| p[0].hypot(p[1]) < 1.0));
    assert_close(points.iter().map(|p| p[0] * p[0]).sum::<f64>() / 2000.0, 1.0 / 3.0, 0.05);

    let weighted = on(DISK, "u = 0 on boundary").boundary_density("1 + x").boundary(500);
    let points = solution(weighted, "0").collocation().unwrap().of_condition(0).clone();
    assert!((0..500).all(|i| points.normal(i) == Some(points.point(i))));
    assert_close(points.iter().map(|p| p[0]).sum::<f64>() / 500.0, 0.5, 0.01);
}

#[test]
fn the_inequalities_bound_the_integrals() {
    let builder = inside(RING).condition("u = 0 on boundary").interior(400).boundary(100);
    let found = losses(builder, "x");
    for (inequalities, (mean_square, largest)) in
        found.inequalities.iter().zip([(1.25, 2.0), (1.5, 2.0)])
    {
        assert!(
            (mean_square..2.0 * mean_square).contains(&inequalities.mean_square()),
            "{inequalities:?}"
        );
        assert!((largest..1.3 * largest).contains(&inequalities.c), "{inequalities:?}");
    }
}
