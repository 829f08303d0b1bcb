//! Balls, polygons and their combinations, against closed forms.

mod covers;
mod places;
mod points;

use std::f64::consts::{PI, SQRT_2};

use pinn_problem::{Problem, ProblemError};

const ELL: &str = "(x, y) in polygon([0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2])";
const PLATE: &str =
    "(x, y) in box([0, 0], [4, 2]) - disk([1, 1], 0.5) as holes - disk([3, 1], 0.25) as holes";

/// Shapes in the plane, each with its area and its perimeter.
fn catalogue() -> Vec<(String, f64, f64)> {
    let (root, lens) = (3f64.sqrt(), 2.0 * PI / 3.0 - 3f64.sqrt() / 2.0);
    let shapes = [
        ("disk([1, -2], 2)", 4.0 * PI, 4.0 * PI),
        ("disk([0, 0], 2) - disk([0, 0], 1)", 3.0 * PI, 6.0 * PI),
        ("polygon([0, 0], [4, 0], [0, 3])", 6.0, 12.0),
        ("polygon([0, 0], [0, 3], [4, 0], [0, 0])", 6.0, 12.0),
        ("polygon([0, 0], [1, 0], [2, 0], [2, 2], [1, 1], [0, 2])", 3.0, 6.0 + 2.0 * SQRT_2),
        ("polygon([0, 0], [1, 0], [1/2, sqrt(3)/2])", root / 4.0, 3.0),
        (&ELL[10..], 3.0, 8.0),
        ("box([0, 0], [2, 2]) - box([1, 1], [2, 2])", 3.0, 8.0),
        ("box([0, 0], [2, 1]) + box([0, 1], [1, 2])", 3.0, 8.0),
        ("box([0, 0], [2, 1]) + box([0, 0], [1, 2])", 3.0, 8.0),
        ("polygon([0, 0], [1, 0], [1, 1]) + polygon([0, 0], [1, 1], [0, 1])", 1.0, 4.0),
        ("polygon([0, 0], [2, 0], [0, 2]) - polygon([1, 1], [1, 0], [2, 0])", 1.5, 4.0 + SQRT_2),
        ("disk([0, 0], 1) & box([-1, 0], [1, 1])", PI / 2.0, PI + 2.0),
        ("disk([0, 0], 1) - box([-1, -1], [1, 0])", PI / 2.0, PI + 2.0),
        ("disk([0, 0], 1) - box([0, 0], [1, 1]) - box([-1, -1], [1, 0])", PI / 4.0, PI / 2.0 + 2.0),
        ("box([-1, -1], [1, 1]) - disk([0, 0], 1)", 4.0 - PI, 8.0 + 2.0 * PI),
        ("disk([0, 0], 2) - disk([1, 0], 1) - disk([-1, 0], 1)", 2.0 * PI, 8.0 * PI),
        ("box([0, -1], [2, 1]) + disk([0, 0], 1) + disk([2, 0], 1)", 4.0 + PI, 4.0 + 2.0 * PI),
        ("disk([0, 0], 1) & disk([1, 0], 1)", lens, 4.0 * PI / 3.0),
        ("disk([0, 0], 1) + disk([1, 0], 1)", 2.0 * PI - lens, 8.0 * PI / 3.0),
        ("disk([0, 0], 1) + disk([0, 0], 1)", PI, 2.0 * PI),
        (
            "box([0, 0], [4, 4]) - (disk([2, 2], 1) - box([0, 0], [4, 2]))",
            16.0 - PI / 2.0,
            18.0 + PI,
        ),
    ];
    shapes.map(|(shape, area, perimeter)| (format!("(x, y) in {shape}"), area, perimeter)).into()
}

fn try_pose(domain: &str, conditions: &[&str]) -> Result<Problem, ProblemError> {
    Problem::builder("lap(u) = 1").domain(domain).conditions(conditions.iter().copied()).build()
}

fn pose(domain: &str, conditions: &[&str]) -> Problem {
    try_pose(domain, conditions).unwrap_or_else(|error| panic!("{domain}: {error}"))
}

#[track_caller]
fn assert_near(found: f64, expected: f64, share: f64, what: &str) {
    assert!(
        (found - expected).abs() <= share * expected.abs(),
        "{what}: {found} is not {expected}"
    );
}
