//! The losses of a trained network.

use pinn::{Optimizer, Problem, Solution};
use pinn_geometry::Rng;
use pinn_loss::Focus;
use pinn_net::Trial;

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

#[test]
fn points_that_training_tempers_count_fully_in_the_empirical_loss() {
    let builder = Problem::builder("-u_xx = 3").domain(LINE).condition("u = 0 on boundary");
    let solution = Solution::from_formulas(&builder.exact("0").build().unwrap(), &["0"]).unwrap();
    let (problem, points) = (solution.problem(), solution.collocation().unwrap());
    let mut squares = vec![vec![1.0; points.interior().len()], vec![1.0; 2]];
    squares[0][..100].fill(1e9);
    let mut focus = Focus::default();
    focus.update(&points, &squares, 100, None, &mut Rng::new(0, 0));
    let points = focus.added_to(problem, points).unwrap();
    let zero = Trial::Formulas { dimension: 1, fields: vec![problem.exact().unwrap()[0]] };
    assert_close(points.residuals(problem, &zero).unwrap()[0].mean_square, 9.0, 1e-12);
}
