//! The schedule of the regularization weights.

use std::f64::consts::PI;

use pinn::{Problem, ProblemBuilder};
use pinn_loss::{LossError, Penalty, Weight, schedule_confidence};

use crate::{SQUARE, assert_close, cube, on_line};

fn scheduled(builder: ProblemBuilder, counts: [usize; 2]) -> Result<Penalty, LossError> {
    let builder = builder.holder_residual_weight("schedule").holder_boundary_weight("schedule");
    Penalty::of(
        &builder.build().unwrap(),
        counts[0],
        counts[1],
        Weight::new(3.0)?,
        Weight::new(5.0)?,
    )
}

#[test]
fn its_probabilities() {
    assert!((schedule_confidence(8) - 0.91374).abs() < 5e-6);
    assert!((schedule_confidence(64) - 0.99845).abs() < 5e-6);
}

#[test]
fn on_a_line() {
    let interior = |builder| scheduled(builder, [64, 2]).unwrap().interior;
    assert_close(interior(on_line()), 3.0 / 512.0, 1e-12);
    assert_eq!(scheduled(on_line(), [64, 2]).unwrap().boundary, 0.0);
    // c = 1/2 and C_m = 96.
    assert_close(interior(on_line().holder_exponent(0.5)), 9.0 * 2.0 / 8.0 / 96.0, 1e-12);
    // A seminorm scales inversely with length, so the penalty does not depend on the units.
    assert_close(interior(on_line().domain("x in (0, 10)")), 300.0 / 512.0, 1e-12);
    // The density lies between 2/3 and 4/3, so c = 1/3 and C = 8/3.
    assert_close(interior(on_line().residual_density("1 + x")), 9.0 * 9.0 / 64.0 / 192.0, 1e-9);
}

#[test]
fn on_a_square() {
    let square = Problem::builder("lap(u)").domain(SQUARE).condition("u = 0 on boundary");
    // Inside, c = 1/4 and C = pi. On the boundary, c = 1/8 and C = pi/2.
    let c_m = f64::max(3.0 * 4.0 * PI * 2.0 * 10.0, 3.0 * 4.0 * PI * 2f64.sqrt() * 20.0);
    let penalty = scheduled(square, [100, 400]).unwrap();
    assert_close(penalty.interior, 3.0 * 3.0 * 2.0 * 4.0 / 10.0 / c_m, 1e-12);
    assert_close(penalty.boundary, 3.0 * 5.0 * 2.0 * 64.0 / 400.0 / c_m, 1e-12);
    let many = Problem::builder("lap(u)").domain(cube(100)).condition("u = 0 on boundary");
    assert!(scheduled(many, [1000, 1000]).unwrap().interior > 0.0);
}

#[test]
fn it_is_refused_without_its_constants() {
    let square = Problem::builder("lap(u)").domain(SQUARE);
    for builder in [
        on_line().residual_density("2*x"),
        on_line().residual_density("x^(-1/2)"),
        on_line().residual_density("abs(x - 1/pi)"),
        square.condition("u = 0 on boundary where x^2 + y^2 < 0.5"),
    ] {
        assert!(matches!(scheduled(builder, [64, 64]), Err(LossError::Schedule(_))));
    }
}
