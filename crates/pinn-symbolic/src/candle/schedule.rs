//! Runs tapes on tensors, holding each only as long as it is needed.

use candle_core::{Result, Tensor};
use pinn_expr::{Arithmetic, Step, Tape};

use super::{TensorValue, Tensors};

/// The outputs of `tape`.
pub(super) fn run(tape: &Tape, inputs: &[TensorValue]) -> Result<Vec<TensorValue>> {
    compute(tape, inputs, vec![None; tape.steps().len()], tape.outputs())
}

/// The longest chain of operations in `tape`.
pub(super) fn depth(tape: &Tape) -> usize {
    let mut depths: Vec<usize> = Vec::new();
    for step in tape.steps() {
        depths.push(operands(step).iter().map(|&i| depths[i] + 1).max().unwrap_or(0));
    }
    depths.into_iter().max().unwrap_or(0)
}

/// A tape, evaluated as far as it does not depend on a tracked input.
#[derive(Clone, Debug)]
pub(super) struct Prepared {
    inputs: Vec<TensorValue>,
    /// By step: the untracked values that are outputs, or that tracked steps use.
    settled: Vec<Option<TensorValue>>,
    tracked: bool,
}

impl Prepared {
    pub fn new(tape: &Tape, inputs: Vec<Tensor>) -> Result<Self> {
        let (mut tracked, mut wanted) = (Vec::<bool>::new(), tape.outputs().to_vec());
        for step in tape.steps() {
            let is_tracked = matches!(*step, Step::Input(i) if inputs[i].track_op())
                || operands(step).iter().any(|&i| tracked[i]);
            wanted.extend(if is_tracked { operands(step) } else { &[] });
            tracked.push(is_tracked);
        }
        wanted.retain(|&i| !tracked[i]);
        let inputs: Vec<_> = inputs.into_iter().map(TensorValue::Tensor).collect();
        let mut settled = vec![None; tracked.len()];
        for (value, i) in compute(tape, &inputs, settled.clone(), &wanted)?.into_iter().zip(wanted)
        {
            settled[i] = Some(value);
        }
        Ok(Self { inputs, settled, tracked: tracked.contains(&true) })
    }

    pub fn is_tracked(&self) -> bool {
        self.tracked
    }

    /// The outputs of the same `tape`, from the present values of the tracked inputs.
    pub fn outputs(&self, tape: &Tape) -> Result<Vec<TensorValue>> {
        compute(tape, &self.inputs, self.settled.clone(), tape.outputs())
    }
}

fn operands(step: &Step) -> &[usize] {
    match step {
        Step::Apply(op, operands) => &operands[..op.arity()],
        _ => &[],
    }
}

/// The values of the `wanted` steps, given those in `values`.
fn compute(
    tape: &Tape,
    inputs: &[TensorValue],
    mut values: Vec<Option<TensorValue>>,
    wanted: &[usize],
) -> Result<Vec<TensorValue>> {
    let steps = tape.steps();
    let mut last_use = vec![None; steps.len()];
    wanted.iter().for_each(|&i| last_use[i] = Some(steps.len()));
    let mut order = Vec::new();
    for (at, step) in steps.iter().enumerate().rev() {
        if last_use[at].is_some() && values[at].is_none() {
            order.push(at);
            operands(step).iter().for_each(|&i| last_use[i] = last_use[i].or(Some(at)));
        }
    }
    for at in order.into_iter().rev() {
        let known: Vec<_> = operands(&steps[at]).iter().flat_map(|&i| &values[i]).collect();
        values[at] = Some(match &steps[at] {
            Step::Input(index) => inputs[*index].clone(),
            Step::Number(number, nearest) => Tensors.number(number, *nearest)?,
            Step::Pi => Tensors.pi()?,
            Step::Apply(op, _) => Tensors.apply(*op, &known)?,
        });
        for &i in operands(&steps[at]).iter().filter(|&&i| last_use[i] == Some(at)) {
            values[i] = None;
        }
    }
    Ok(wanted.iter().flat_map(|&i| values[i].clone()).collect())
}
