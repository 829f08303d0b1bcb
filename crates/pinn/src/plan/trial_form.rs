//! The `inputs`, `activation` and `output` of the network.

use std::f64::consts::PI;

use pinn_eval::literal;
use pinn_expr::{Expr, Function, Graph, Names, Op};
use pinn_problem::{Layer, Problem, Scales, short};
use pinn_symbolic::{Activation, TrialForm};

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

/// The thin layer at the start of an initial-value problem on a line, if it has one.
pub fn initial_layer(scales: &Scales) -> Option<&Layer> {
    scales.trajectory.as_ref().and(scales.layers.first())
}

/// `form` with the logarithm of the distance from an [`initial_layer`] as its input, in which the
/// layer is as wide as the rest.
pub fn stretched(problem: &mut Problem, scales: &Scales, mut form: TrialForm) -> TrialForm {
    if let Some(layer) = initial_layer(scales) {
        let graph = problem.scope_mut().graph_mut();
        let depth = depth(graph, layer, form.inputs[0]);
        let beyond = graph.add(Expr::ONE, depth);
        let (logarithm, factor) = (
            graph.call(Function::Log, beyond),
            literal(graph, short(2.0 / layer.width.recip().ln_1p())),
        );
        let scaled = graph.mul(factor, logarithm);
        form.inputs[0] = graph.sub(scaled, Expr::ONE);
    }
    form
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
        let is_periodic = problem.periodic().iter().any(|periodic| periodic.axis == axis);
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
    let depth = depth(graph, layer, centred);
    let exponent = graph.neg(depth);
    graph.call(Function::Exp, exponent)
}

/// The distance from the face of `layer`, in units of its width.
fn depth(graph: &mut Graph, layer: &Layer, centred: Expr) -> Expr {
    let rate = literal(graph, layer.face.end.of((1.0, -1.0)) * short(0.5 / layer.width));
    let offset = graph.apply(layer.face.end.of((Op::Add, Op::Sub)), &[centred, Expr::ONE]);
    graph.mul(rate, offset)
}
