//! The losses of a trained network.

use pinn::{Optimizer, Problem};

use crate::{LINE, assert_close};

#[test]
fn they_agree_with_training_and_with_simpsons_rule() {
    const STEPS: u32 = 2000;
    let builder = Problem::builder("-u_xx = exp(x)").domain(LINE).condition("u = 0 on boundary");
    let builder = builder
        .hidden([8])
        .optimizer(Optimizer::Adam)
        .interior(16)
        .steps(50)
        .residual_weight(2)
        .boundary_weight(3);
    let solution = pinn::solve_seed(&builder.build().unwrap(), 3).unwrap();
    let losses = solution.losses().unwrap();
    assert_close(losses.empirical, solution.training().unwrap().loss, 1e-10);

    let nodes: Vec<_> = (0..=STEPS).map(|i| [f64::from(i) / f64::from(STEPS)]).collect();
    let squares = solution.eval("residual^2", &nodes).unwrap();
    let inside: f64 = squares.windows(3).step_by(2).map(|s| s[0] + 4.0 * s[1] + s[2]).sum();
    let ends: f64 = solution.eval("u^2", &[[0.0], [1.0]]).unwrap().iter().sum();
    let expected = 2.0 * inside / f64::from(3 * STEPS) + 3.0 * ends / 2.0;
    assert_close(losses.population.value().unwrap(), expected, 1e-9);
    assert!(expected <= losses.population_bound);
}
