//! Starting weights at which the loss has a value and a gradient.

use pinn_loss::{Collocation, Objective, Programs, RowWeights};
use pinn_net::{Network, Real};
use pinn_train::OutputLayer;

use crate::plan::Plan;

const RIDGE: f64 = 1e-5;
/// How much curvature counts against the conditions, when the start is drawn through them.
const SMOOTHING: f64 = 1e-4;
/// Shifts of the outputs, in units of the fields' sizes, for a start.
const LIFTS: [f64; 4] = [0.3, 1.0, 3.0, 30.0];

/// The biases of the output layer.
pub fn biases(network: &mut Network) -> &mut [f64] {
    let first = network.weights.len() - network.shape.outputs();
    &mut network.weights[first..]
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

/// `network` with the output layer that draws a smooth function through the measurements and the
/// conditions, whatever the equations say.
pub fn through_data(
    plan: &Plan,
    network: &Network,
    points: &Collocation,
    smoothing: f64,
) -> Option<Network> {
    let programs = Programs::smoothing(&plan.problem, &network.form).ok()?;
    let weights = RowWeights::smoothing(&plan.problem, &plan.scales, smoothing);
    let mut objective = Objective::new(&programs, &network.shape, points, &weights);
    let layer = OutputLayer::new(&mut objective, &network.shape, &network.weights, RIDGE)?;
    Some(Network { weights: layer.fitted(), ..network.clone() })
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
    let first = flat.weights.len() - flat.shape.output_weight_count();
    flat.weights[first..].iter_mut().for_each(|weight| *weight *= 1e-3);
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
