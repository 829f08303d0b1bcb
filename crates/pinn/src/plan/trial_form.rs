//! The `inputs`, `activation` and `output` of the network.

use std::f64::consts::PI;

use pinn_eval::{layer_depth, literal};
use pinn_expr::{Expr, Function, Graph, Names};
use pinn_problem::{Layer, Problem, Scales, short};
use pinn_symbolic::Activation;

use super::{Choices, built_in};
use crate::Error;

/// Data with more half-waves than this along an axis get inputs at their own frequency.
const MANY_HALF_WAVES: f64 = 6.0;

/// The names with which an `output` formula is written.
pub fn output_names(names: &Names) -> Names {
    let fields = match names.fields.len() {
        1 => vec!["net".to_string()],
        count => (1..=count).map(|index| format!("net{index}")).collect(),
    };
    Names { fields, ..names.clone() }
}

pub fn activation(
    problem: &Problem,
    default: Activation,
    choices: &mut Choices,
) -> Result<Activation, Error> {
    let given = problem.network().activation.as_deref().map(str::parse).transpose()?;
    Ok(choices.take_word("network", "activation", given, default))
}

fn printed(problem: &Problem, exprs: &[Expr], names: &Names) -> Vec<String> {
    exprs.iter().map(|&expr| problem.graph().print(expr, names)).collect()
}

pub fn inputs(
    problem: &mut Problem,
    scales: &Scales,
    centred: &[Expr],
    choices: &mut Choices,
) -> Vec<Expr> {
    problem.network().inputs.clone().unwrap_or_else(|| {
        let inputs = chosen_inputs(problem, scales, centred);
        choices.note("network", "inputs", printed(problem, &inputs, problem.names()));
        inputs
    })
}

/// `plain` serves for each field whose conditions are not built in.
pub fn outputs(
    problem: &mut Problem,
    scales: &Scales,
    plain: &[Expr],
    build_in: bool,
    choices: &mut Choices,
) -> Vec<Expr> {
    problem.network().output.clone().unwrap_or_else(|| {
        let output = |(field, &plain): (usize, &Expr)| {
            build_in.then(|| built_in::output(problem, scales, field)).flatten().unwrap_or(plain)
        };
        let outputs: Vec<Expr> = plain.iter().enumerate().map(output).collect();
        choices.note(
            "network",
            "output",
            printed(problem, &outputs, &output_names(problem.names())),
        );
        outputs
    })
}

/// A periodic axis enters only through its cosine and sine.
fn chosen_inputs(problem: &mut Problem, scales: &Scales, centred: &[Expr]) -> Vec<Expr> {
    let mut inputs = Vec::new();
    for (axis, &x) in centred.iter().enumerate() {
        let is_periodic = problem.is_periodic(axis);
        let half_waves = scales.wave_numbers[axis] / scales.lowest_wave_numbers[axis];
        let graph = problem.scope_mut().graph_mut();
        let mut frequencies = if is_periodic { vec![Expr::PI] } else { Vec::new() };
        if half_waves > MANY_HALF_WAVES {
            let factor = literal(
                graph,
                if is_periodic { (half_waves / 2.0).round() } else { short(half_waves * PI / 2.0) },
            );
            frequencies.push(if is_periodic { graph.mul(factor, Expr::PI) } else { factor });
        }
        inputs.extend((!is_periodic).then_some(x));
        for frequency in frequencies {
            let phase = graph.mul(frequency, x);
            inputs.extend([Function::Cos, Function::Sin].map(|wave| graph.call(wave, phase)));
        }
    }
    let graph = problem.scope_mut().graph_mut();
    inputs.extend(scales.layers.iter().map(|layer| decay(graph, layer, centred[layer.face.axis])));
    inputs
}

/// An input with the shape of `layer`. Training cannot grow one from a smooth start, since a layer
/// that is too thick raises the loss.
fn decay(graph: &mut Graph, layer: &Layer, centred: Expr) -> Expr {
    let depth = layer_depth(graph, layer, centred);
    let exponent = graph.neg(depth);
    graph.call(Function::Exp, exponent)
}
