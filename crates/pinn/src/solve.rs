//! Trains one seed.

use std::ops::ControlFlow;

use pinn_eval::Checker;
use pinn_geometry::Rng;
use pinn_loss::{Collocation, LossError, Objective, PointPlan};
use pinn_net::{Network, Real, Trial};
use pinn_problem::{Precision, Problem};
use pinn_train::{Adam, Diverged, Stop, train};

use crate::plan::Plan;
use crate::{Error, Solution, memory};

/// The streams of a seed, so that changing the points leaves the starting weights as they were.
const WEIGHT_STREAM: u64 = 0;
const POINT_STREAM: u64 = 1;
/// Steps between two looks at the estimated error.
const ESTIMATE_INTERVAL: u64 = 500;

/// How far one seed has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The seed.
    pub seed: u64,
    /// The steps taken.
    pub step: u64,
    /// The most steps that it will take.
    pub steps: u64,
    /// The current loss.
    pub loss: f64,
}

/// Sees the progress before each step, and may end the run.
pub(crate) type Observer<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync);

/// Trains a network for `problem`, from seed 0.
pub fn solve(problem: &Problem) -> Result<Solution, Error> {
    solve_seed(problem, 0)
}

/// Trains a network for `problem`. The seed decides the starting weights and the points.
pub fn solve_seed(problem: &Problem, seed: u64) -> Result<Solution, Error> {
    let plan = Plan::new(problem)?;
    memory::seeds_that_fit(&plan, 1)?;
    run(&plan, seed, &|_| ControlFlow::Continue(()))
}

pub(crate) fn run(plan: &Plan, seed: u64, observer: Observer) -> Result<Solution, Error> {
    // On a thread of the pool, handing out a step's work takes no system call.
    rayon::scope(|_| match plan.precision {
        Precision::F32 => run_in::<f32>(plan, seed, observer),
        Precision::F64 => run_in::<f64>(plan, seed, observer),
    })
}

pub(crate) fn draw_points(
    problem: &Problem,
    plan: &PointPlan,
    seed: u64,
) -> Result<Collocation, Error> {
    Ok(Collocation::draw(problem, plan, &mut Rng::new(seed, POINT_STREAM))?)
}

fn run_in<T: Real>(plan: &Plan, seed: u64, observer: Observer) -> Result<Solution, Error> {
    let problem = &plan.problem;
    let points = draw_points(problem, &plan.points, seed)?;
    let mut objective = Objective::<T>::new(&plan.programs, &plan.shape, &points, &plan.weights);
    let start = plan.shape.random_weights(&mut Rng::new(seed, WEIGHT_STREAM));
    let mut weights: Vec<T> = start.into_iter().map(T::of).collect();
    let network = |weights: &[T]| Network {
        form: plan.form.clone(),
        shape: plan.shape.clone(),
        weights: weights.iter().map(|weight| weight.widen()).collect(),
    };

    let checker = Checker::new(problem);
    let stops_at_tolerance = problem.train().steps.is_none() && checker.can_estimate();
    let is_plausible = |weights: &[T]| {
        let estimated = checker.estimate(&Trial::Network(network(weights)), Some(&points));
        estimated.is_ok_and(|estimated| estimated.doubts().is_empty())
    };
    let mut adam = Adam::new(weights.len(), plan.learning_rate);
    let outcome =
        train(&mut objective, &mut adam, &mut weights, (plan.budget, plan.keep), |state| {
            let progress =
                Progress { seed, step: state.step, steps: plan.budget.steps, loss: state.loss };
            observer(progress).map_break(|()| Stop::Interrupted)?;
            match stops_at_tolerance
                && state.step % ESTIMATE_INTERVAL == 0
                && is_plausible(state.kept)
            {
                true => ControlFlow::Break(Stop::Tolerance),
                false => ControlFlow::Continue(()),
            }
        });

    let network = network(&weights);
    let training = outcome.map_err(|Diverged(step)| {
        explain_divergence(problem, &objective, &points, &network, step)
    })?;
    let trial = Trial::Network(network);
    Ok(Solution { problem: problem.clone(), trial, training: Some(training), points: Some(points) })
}

fn explain_divergence<T: Real>(
    problem: &Problem,
    objective: &Objective<T>,
    points: &Collocation,
    network: &Network,
    step: u64,
) -> Error {
    let cause = match objective.fault(problem, points, network) {
        _ if network.weights.iter().any(|weight| !weight.is_finite()) => {
            "the last step made the weights NaN or infinite; lower `learning_rate` or the loss weights, use \
             precision = \"f64\", or avoid a root or a fractional power of a field where it is 0"
                .to_string()
        }
        Some(fault) if step == 0 => return LossError::from(fault).into(),
        Some(fault) => fault.to_string(),
        None => "the weighted squares of the residuals overflow; lower `learning_rate` or the loss weights".to_string(),
    };
    Error::Diverged { step, cause }
}
