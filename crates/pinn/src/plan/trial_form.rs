//! The `inputs`, `activation` and `output` of the network.

use std::f64::consts::PI;

use pinn_eval::{centred_coordinates, literal, scaled_outputs};
use pinn_expr::{Expr, Function, Names};
use pinn_problem::{Problem, Scales, short};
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

/// Sines of the centred coordinates, shifted and scaled to each field.
pub fn wave_form(problem: &mut Problem, scales: &Scales) -> TrialForm {
    let domain = problem.domain().clone();
    let graph = problem.scope_mut().graph_mut();
    let (inputs, mut outputs) =
        (centred_coordinates(graph, &domain), scaled_outputs(graph, &scales.sizes));
    for (output, &offset) in outputs.iter_mut().zip(&scales.offsets) {
        let offset = literal(graph, offset);
        *output = graph.add(offset, *output);
    }
    TrialForm { dimension: inputs.len(), inputs, outputs, activation: Activation::Sin }
}

pub fn choose(
    problem: &mut Problem,
    scales: &Scales,
    choices: &mut Choices,
) -> Result<TrialForm, Error> {
    let (settings, plain) = (problem.network().clone(), wave_form(problem, scales));
    let activation = settings.activation.as_deref().map(str::parse).transpose()?;
    let activation = choices.take_word("network", "activation", activation, Activation::default());
    let mut note = |problem: &Problem, key, exprs: Vec<Expr>, names: &Names| {
        choices.note(
            "network",
            key,
            exprs.iter().map(|&expr| problem.graph().print(expr, names)).collect::<Vec<_>>(),
        );
        exprs
    };
    let names = problem.names().clone();
    let inputs = settings.inputs.unwrap_or_else(|| {
        let inputs = inputs(problem, scales, &plain.inputs);
        note(problem, "inputs", inputs, &names)
    });
    let outputs = settings.output.unwrap_or_else(|| {
        let built = |(field, &plain): (usize, &Expr)| {
            built_in::output(problem, scales, field).unwrap_or(plain)
        };
        let outputs = plain.outputs.iter().enumerate().map(built).collect();
        note(problem, "output", outputs, &output_names(&names))
    });
    Ok(TrialForm { inputs, outputs, activation, ..plain })
}

fn inputs(problem: &mut Problem, scales: &Scales, centred: &[Expr]) -> Vec<Expr> {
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
    inputs
}
