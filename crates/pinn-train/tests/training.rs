//! The optimizer against its published recurrence, and the loop's promises.

use std::ops::ControlFlow;

use pinn_geometry::{Rng, Sampler};
use pinn_loss::{Collocation, Objective, PointPlan, Programs, RowWeights, Weight};
use pinn_net::Shape;
use pinn_problem::{Keep, PointSet, Problem};
use pinn_symbolic::TrialForm;
use pinn_train::{Adam, Budget, GaussNewton, Lbfgs, Optimizer, Stop, TrainError, train};

fn setup(equation: &str) -> (Objective<f64>, Vec<f64>) {
    setup_at(equation, 16)
}

fn setup_at(equation: &str, points: usize) -> (Objective<f64>, Vec<f64>) {
    let mut problem = Problem::builder(equation)
        .domain("x in (0, 1)")
        .condition("u = 0 on boundary")
        .build()
        .unwrap();
    let (form, shape) = (
        TrialForm::plain(problem.scope_mut().graph_mut(), 1, 1),
        Shape::new(1, &[6, 5], 1).unwrap(),
    );
    let plan = PointPlan {
        interior: PointSet::Count(points),
        boundary: PointSet::Count(0),
        sampler: Sampler::Grid,
    };
    let points = Collocation::draw(&problem, &plan, &mut Rng::new(0, 0)).unwrap();
    let weights = RowWeights::uniform(&problem, Weight::ONE, Weight::ONE);
    let objective =
        Objective::new(&Programs::new(&problem, &form).unwrap(), &shape, &points, &weights);
    (objective, shape.random_weights(&mut Rng::new(0, 1)))
}

fn steps(steps: u64) -> Budget {
    Budget { steps, may_stall: true }
}

#[test]
fn adam_follows_the_textbook_recurrence() {
    let (mut objective, mut weights) = setup("-u_xx = 1");
    let mut expected = weights.clone();
    let [mut gradient, mut m, mut v] = [(); 3].map(|()| vec![0.0; weights.len()]);
    for t in 1..=25 {
        objective.loss_and_gradient(&expected, &mut gradient);
        for (i, g) in gradient.iter().enumerate() {
            (m[i], v[i]) = (0.9 * m[i] + 0.1 * g, 0.999 * v[i] + 0.001 * g * g);
            expected[i] -= 0.01 * m[i]
                / (1.0 - 0.9f64.powi(t))
                / ((v[i] / (1.0 - 0.999f64.powi(t))).sqrt() + 1e-8);
        }
    }
    let mut adam = Adam::new(weights.len(), 0.01);
    let training =
        train(&mut objective, &mut adam, &mut weights, (steps(25), Keep::Last), |_, _| {
            ControlFlow::Continue(())
        })
        .unwrap();
    assert_eq!(
        (training.steps, training.stop, training.loss),
        (25, Stop::Steps, objective.loss(&weights))
    );
    assert!(
        weights.iter().zip(&expected).all(|(found, expected)| (found - expected).abs() < 1e-12)
    );
}

#[test]
fn the_best_weights_are_those_of_the_lowest_loss_seen() {
    let (mut objective, mut weights) = setup("-u_xx = 1");
    let (mut adam, mut losses) = (Adam::new(weights.len(), 0.5), Vec::new());
    let training =
        train(&mut objective, &mut adam, &mut weights, (steps(8), Keep::Best), |_, loss| {
            losses.push(loss);
            ControlFlow::Continue(())
        });
    let (training, lowest) =
        (training.unwrap(), losses.iter().copied().fold(f64::INFINITY, f64::min));
    assert!(lowest < losses[8], "the rate is too low to overshoot");
    assert_eq!(
        [training.loss, losses[training.kept_step as usize], objective.loss(&weights)],
        [lowest; 3]
    );
}

#[test]
fn the_loop_says_why_it_stopped() {
    let run = |equation, budget, stop_at| {
        let (mut objective, mut weights) = setup(equation);
        let mut adam = Adam::new(weights.len(), 0.01);
        let outcome =
            train(&mut objective, &mut adam, &mut weights, (budget, Keep::Best), |step, _| {
                if step == stop_at {
                    ControlFlow::Break(Stop::Interrupted)
                } else {
                    ControlFlow::Continue(())
                }
            });
        outcome.map(|training| (training.steps, training.stop))
    };
    assert_eq!(run("-u_xx = 1", steps(9), 3).unwrap(), (3, Stop::Interrupted));
    assert!(matches!(run("-u_xx = log(u - 100)", steps(9), 3), Err(TrainError::Diverged(0))));
}

#[test]
fn second_order_methods_never_go_up_and_get_far_beyond_adam() {
    let lowest = |optimizer: &mut dyn Optimizer<Objective<f64>>, count, points| {
        let ((mut objective, mut weights), mut losses) =
            (setup_at("-u_xx = 1", points), Vec::new());
        let observe = |_, loss| {
            losses.push(loss);
            ControlFlow::Continue(())
        };
        train(&mut objective, optimizer, &mut weights, (steps(count), Keep::Last), observe)
            .unwrap();
        assert!(losses.is_sorted_by(|earlier, later| later <= earlier));
        objective.loss(&weights)
    };
    assert!(lowest(&mut Lbfgs::default(), 400, 16) < 1e-7);
    // With fewer rows than the 53 weights, and with more than one block of them.
    assert!(lowest(&mut GaussNewton::default(), 100, 16) < 1e-14);
    assert!(lowest(&mut GaussNewton::default(), 100, 700) < 1e-14);
}
