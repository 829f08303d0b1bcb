//! Starting weights at which the loss has a value and a gradient.

use std::ops::ControlFlow;

use pinn_expr::{Node, Op};
use pinn_loss::{Collocation, Objective, Programs, RowWeights};
use pinn_net::{Network, Real};
use pinn_problem::{Keep, Problem, Scales};
use pinn_train::{Budget, GaussNewton, OutputLayer, Stop, train};

use super::Job;
use crate::plan::Plan;

const RIDGE: f64 = 1e-5;
/// How much curvature counts against the conditions, when the start is drawn through them.
pub const SMOOTHING: f64 = 1e-4;
/// A deep network is trained this near a rough solution, in this many steps at one width.
const NEAR: f64 = 1e-4;
const GUIDED_STEPS: u64 = 80;
/// Shifts of the outputs, in units of the fields' sizes, for a start.
const LIFTS: [f64; 4] = [0.3, 1.0, 3.0, 30.0];
/// The same that may give new points a finite loss.
pub const NUDGES: [f64; 7] = [1e-8, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1];

/// The biases of the output layer.
pub fn biases(network: &mut Network) -> &mut [f64] {
    let first = network.weights.len() - network.shape.outputs();
    &mut network.weights[first..]
}

/// Whether an equation has no value for some values of the fields.
pub fn is_partial(problem: &Problem) -> bool {
    let graph = problem.graph();
    let rows: Vec<_> = problem.equations().iter().map(|equation| equation.residual).collect();
    graph.walk(&rows).into_iter().any(|expr| match *graph.node(expr) {
        Node::Apply(Op::Div, [_, operand, ..])
        | Node::Apply(Op::PowInt(..0) | Op::Pow | Op::Call(_), [operand, ..]) => {
            graph.has_field(operand) && !graph.is_total(expr)
        }
        _ => false,
    })
}

/// Whether the loss and its gradient are finite.
pub fn is_usable<T: Real>(
    objective: &mut Objective<T>,
    network: &Network,
    constants: &[f64],
) -> bool {
    let weights: Vec<T> =
        network.weights.iter().chain(constants).map(|&weight| T::of(weight)).collect();
    let mut gradient = weights.clone();
    objective.loss_and_gradient(&weights, &mut gradient).is_finite()
        && gradient.iter().all(|slope| slope.widen().is_finite())
}

/// The loss of a smooth function through the measurements and the conditions of `problem`, whatever
/// its equations say.
fn smoothing(
    problem: &Problem,
    scales: &Scales,
    network: &Network,
    points: &Collocation,
    smoothing: f64,
) -> Option<Objective<f64>> {
    let programs = Programs::smoothing(problem, &network.form).ok()?;
    Some(Objective::new(
        &programs,
        &network.shape,
        points,
        &RowWeights::smoothing(problem, scales, smoothing),
    ))
}

fn with_best_output(objective: &mut Objective<f64>, network: &Network) -> Option<Network> {
    let layer = OutputLayer::new(objective, &network.shape, &network.weights, RIDGE)?;
    Some(Network { weights: layer.fitted(), ..network.clone() })
}

/// `network` with the output layer that draws a function through the measurements and the
/// conditions. Its curvature counts `roughness` against them.
pub fn through_data(
    plan: &Plan,
    network: &Network,
    points: &Collocation,
    roughness: f64,
) -> Option<Network> {
    with_best_output(
        &mut smoothing(&plan.problem, &plan.scales, network, points, roughness)?,
        network,
    )
}

/// The loss of a function that is to follow the rough solution of an initial-value problem.
fn along_trajectory(
    plan: &Plan,
    network: &Network,
    points: &Collocation,
) -> Option<Objective<f64>> {
    let guided = plan.problem.with_data(plan.scales.trajectory.as_ref()?.at(points.interior()));
    smoothing(&guided, &plan.scales, network, points, f64::MIN_POSITIVE.sqrt())
}

/// `network` with the output layer that follows that rough solution best, and how far it stays off.
pub fn on_trajectory(
    plan: &Plan,
    network: &Network,
    points: &Collocation,
) -> Option<(Network, f64)> {
    let mut objective = along_trajectory(plan, network, points)?;
    let network = with_best_output(&mut objective, network)?;
    objective.loss(&network.weights);
    Some((network, objective.misfit().data))
}

/// Trains all the weights to follow that rough solution. False if the network seems too small.
pub fn train_on_trajectory(job: &Job, network: &mut Network, points: &Collocation) -> bool {
    let Some(mut objective) = along_trajectory(job.plan, network, points) else { return true };
    let settings = (Budget { steps: GUIDED_STEPS, may_stall: true }, Keep::Best);
    let observe = |_, loss: f64| match loss < NEAR * NEAR {
        true => ControlFlow::Break(Stop::Tolerance),
        false => job.observe(0, loss),
    };
    let round =
        train(&mut objective, &mut GaussNewton::default(), &mut network.weights, settings, observe);
    !round.is_ok_and(|round| matches!(round.stop, Stop::Steps | Stop::Stalled))
}

/// Leaves a `network` that `is_usable` as it is. Any other starts at the level of the data instead,
/// or near it, if that helps.
pub fn recover(
    plan: &Plan,
    network: &mut Network,
    points: &Collocation,
    mut is_usable: impl FnMut(&Network) -> bool,
) {
    if is_usable(network) {
        return;
    }
    let mut flat = network.clone();
    flat.output_weights_mut().iter_mut().for_each(|weight| *weight *= 1e-3);
    for mut start in through_data(plan, network, points, SMOOTHING).into_iter().chain([flat]) {
        if lift(&mut start, &mut is_usable) {
            *network = start;
            return;
        }
    }
}

/// Shifts the outputs, if need be, to where `is_usable` holds. False if no shift does that.
pub fn lift(network: &mut Network, is_usable: impl FnMut(&Network) -> bool) -> bool {
    shift(network, LIFTS, is_usable)
}

/// The same with the first of these `amounts` that does, up or down, for all outputs or for one.
pub fn shift(
    network: &mut Network,
    amounts: impl IntoIterator<Item = f64>,
    mut is_usable: impl FnMut(&Network) -> bool,
) -> bool {
    if is_usable(network) {
        return true;
    }
    let (before, outputs) = (biases(network).to_vec(), network.shape.outputs());
    let alone = (0..outputs).filter(|_| outputs > 1).map(|output| output..output + 1);
    let shifted: Vec<_> = std::iter::once(0..outputs).chain(alone).collect();
    for amount in amounts.into_iter().flat_map(|amount| [amount, -amount]) {
        for outputs in &shifted {
            biases(network)[outputs.clone()].iter_mut().for_each(|bias| *bias += amount);
            if is_usable(network) {
                return true;
            }
            biases(network).copy_from_slice(&before);
        }
    }
    false
}
