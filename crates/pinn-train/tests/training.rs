//! The optimizer against its published recurrence, and the loop's promises.

use std::ops::ControlFlow;

use pinn_geometry::{Rng, Sampler};
use pinn_loss::{Collocation, Objective, PointPlan, Programs, RowWeights, Weight};
use pinn_net::Shape;
use pinn_problem::{Keep, PointSet, Problem};
use pinn_symbolic::TrialForm;
use pinn_train::{Adam, Budget, Diverged, Stop, train};

fn setup(equation: &str) -> (Objective<f64>, Vec<f64>) {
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
        interior: PointSet::Count(16),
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
    Budget { steps, seconds: f64::INFINITY, may_stall: true }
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
    let training = train(&mut objective, &mut adam, &mut weights, (steps(25), Keep::Last), |_| {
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
        train(&mut objective, &mut adam, &mut weights, (steps(8), Keep::Best), |progress| {
            losses.push(progress.loss);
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
            train(&mut objective, &mut adam, &mut weights, (budget, Keep::Best), |progress| {
                if progress.step == stop_at {
                    ControlFlow::Break(Stop::Interrupted)
                } else {
                    ControlFlow::Continue(())
                }
            });
        outcome.map(|training| (training.steps, training.stop))
    };
    assert_eq!(run("-u_xx = 1", steps(9), 3), Ok((3, Stop::Interrupted)));
    assert_eq!(run("-u_xx = 1", Budget { seconds: 0.0, ..steps(9) }, 3), Ok((0, Stop::Seconds)));
    assert_eq!(run("-u_xx = log(u - 100)", steps(9), 3), Err(Diverged(0)));
}
