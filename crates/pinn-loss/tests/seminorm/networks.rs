//! Networks, against the kernel and against dense grids.

use pinn_geometry::{Points, Rng};
use pinn_interval::{Interval, Taylor};
use pinn_net::{Network, Shape};
use pinn_symbolic::{Activation, TrialForm};

use crate::*;

/// Weights of `gain` times the usual start, which makes the network as wavy as a trained one.
fn network(problem: &mut Problem, hidden: &[usize], activation: Activation, gain: f64) -> Trial {
    let (dimension, settings) = (problem.domain().dimension(), problem.network().clone());
    let plain = TrialForm::plain(problem.scope_mut().graph_mut(), dimension, 1);
    let inputs = settings.inputs.unwrap_or(plain.inputs);
    let outputs = settings.output.unwrap_or(plain.outputs);
    let shape = Shape::new(inputs.len(), hidden, 1).unwrap();
    let weights = shape.random_weights(&mut Rng::new(5, 0)).iter().map(|w| gain * w).collect();
    let form = TrialForm { dimension, inputs, outputs, activation };
    Trial::Network(Network { form, shape, weights })
}

#[test]
fn enclosures_hold_what_the_kernel_computes() {
    let builder = Problem::builder("u*u_xy - u_xx + sin(y)").domain(SQUARE);
    let builder = builder.inputs(["2*x - 1", "cos(pi*y)", "x*y"]).output("x*(1 - x)*net + y");
    let (mut problem, mut rng) = (builder.build().unwrap(), Rng::new(1, 0));
    let taylor = Taylor::new(2, 4);
    for activation in Activation::ALL.into_iter().filter(|a| a.smoothness().is_none()) {
        let trial = network(&mut problem, &[7, 5], activation, 2.0);
        let rows = [problem.equations()[0].residual];
        let evaluator = trial.evaluator(problem.graph(), &rows).unwrap();
        let mut expansion = trial.expand(problem.graph(), &rows).unwrap();
        let encloser = expansion.encloser(&expansion.rows.clone()).unwrap();
        for radius in [0.3, 0.03, 1e-3, 1e-9] {
            let centre = [rng.uniform(), rng.uniform()];
            let cell = taylor.variables(&centre.map(|at| Interval::ball(at, radius)));
            let range = encloser.on(&taylor, &cell, None)[0].range();
            let near = (0..200).map(|i| centre[i % 2] + radius * (2.0 * rng.uniform() - 1.0));
            for value in evaluator.values(&Points::from_rows(2, near.collect())) {
                assert!(range.contains(value), "{activation}: {range:?} misses {value}");
            }
            assert!(radius > 1e-3 || range.width() < 1e3 * radius, "{activation}: {range:?}");
        }
    }
}

#[test]
fn on_a_line_a_dense_grid_agrees() {
    const STEPS: usize = 2000;
    let mut problem = Problem::builder("-u_xx").domain(LINE).build().unwrap();
    let trial = network(&mut problem, &[32; 3], Activation::Tanh, 5.0);
    let grid = Points::from_rows(1, (0..=STEPS).map(|i| i as f64 / STEPS as f64).collect());
    let rows = [problem.equations()[0].residual];
    let values = trial.evaluator(problem.graph(), &rows).unwrap().values(&grid);
    let swing =
        |lag| values.iter().zip(&values[lag..]).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
    let swings: Vec<_> = (1..=STEPS).map(|lag| (swing(lag), lag as f64 / STEPS as f64)).collect();
    for alpha in EXPONENTS {
        let sampled = swings.iter().map(|(swing, d)| swing / d.powf(alpha)).fold(0.0, f64::max);
        let found = of_problem(&problem, &trial, alpha).unwrap();
        assert!(sampled <= found.upper && found.upper <= 1.02 * sampled, "{found:?}, {sampled}");
        assert!(found.lower <= 1.005 * sampled && found.upper <= 1.02 * found.lower, "{found:?}");
    }
}

#[test]
fn on_a_square_the_ends_are_close_at_any_thread_count() {
    for (conditions, alpha) in [(None, 1.0), (None, 0.8), (Some("u = 0 on boundary"), 0.9)] {
        let builder = Problem::builder("-lap(u)").domain(SQUARE).conditions(conditions);
        let mut problem = builder.build().unwrap();
        let trial = network(&mut problem, &[10, 10], Activation::Tanh, 3.0);
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| of_problem(&problem, &trial, alpha).unwrap())
        });
        assert!(one == three && one.lower <= one.upper && one.upper <= 1.02 * one.lower, "{one:?}");
    }
}

#[test]
fn a_kinked_activation_is_lipschitz_but_has_no_second_derivative() {
    let [value, curvature] = ["u", "u_xx"].map(|operator| {
        let mut problem = Problem::builder(operator).domain(LINE).build().unwrap();
        let trial = network(&mut problem, &[6], Activation::Relu, 2.0);
        of_problem(&problem, &trial, 1.0)
    });
    assert!(value.is_ok_and(|found| 0.0 < found.lower && found.upper < 3.0 * found.lower));
    assert!(curvature.unwrap_err().to_string().contains("relu"));
}
