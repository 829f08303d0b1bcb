//! The arithmetic of candle tensors.

use candle_core::{DType, Device, Result, Shape, Tensor};
use pinn_expr::{Arithmetic, Function, Number, Op};

use super::gradient::attach;

/// Whole powers up to this are products on the device.
const MAX_MULTIPLIED_POWER: i32 = 16;

/// Elementwise arithmetic on tensors that broadcast together, following [`Op::value`].
///
/// Results are differentiable by one `backward()`, with slopes from the function table. A branch
/// that is not taken adds nothing to a gradient, even where it is undefined. What candle lacks or
/// defines otherwise (`tan`, `min`, `^` and the like) is computed on the host.
#[derive(Clone, Copy, Debug)]
pub struct Tensors;

/// A value in [`Tensors`].
#[derive(Clone, Debug)]
pub enum TensorValue {
    /// A constant, kept in `f64` until it meets a tensor.
    Constant(f64),
    /// A tensor.
    Tensor(Tensor),
}

impl From<Tensor> for TensorValue {
    fn from(tensor: Tensor) -> Self {
        Self::Tensor(tensor)
    }
}

impl TensorValue {
    /// The value as a tensor of the shape of `model`. A constant takes its type and device too.
    pub fn shaped_like(&self, model: &Tensor) -> Result<Tensor> {
        match self {
            Self::Constant(value) => Tensor::new(*value, &Device::Cpu)?
                .to_dtype(model.dtype())?
                .to_device(model.device())?
                .broadcast_as(model.shape()),
            Self::Tensor(tensor) if tensor.shape() == model.shape() => Ok(tensor.clone()),
            Self::Tensor(tensor) => tensor.broadcast_as(model.shape()),
        }
    }

    fn constant(&self) -> Option<f64> {
        match self {
            Self::Constant(value) => Some(*value),
            Self::Tensor(_) => None,
        }
    }

    fn tensor(&self) -> Option<&Tensor> {
        match self {
            Self::Constant(_) => None,
            Self::Tensor(tensor) => Some(tensor),
        }
    }
}

impl Arithmetic for Tensors {
    type Value = TensorValue;
    type Error = candle_core::Error;

    fn number(&self, _: &Number, nearest: f64) -> Result<TensorValue> {
        Ok(TensorValue::Constant(nearest))
    }

    fn pi(&self) -> Result<TensorValue> {
        Ok(TensorValue::Constant(std::f64::consts::PI))
    }

    fn apply(&self, op: Op, operands: &[&TensorValue]) -> Result<TensorValue> {
        let constants = std::array::from_fn(|i| operands.get(i).and_then(|value| value.constant()));
        let mut tensors = operands.iter().filter_map(|value| value.tensor());
        let Some(first) = tensors.next() else {
            return Ok(TensorValue::Constant(op.value(constants.map(|c| c.unwrap_or(0.0)))));
        };
        if let Some((scale, shift)) = as_affine(op, constants) {
            return Ok(first.affine(scale, shift)?.into());
        }
        let widen = |shape: Shape, other: &Tensor| {
            shape.broadcast_shape_binary_op(other.shape(), "a formula")
        };
        let model = first.broadcast_as(tensors.try_fold(first.shape().clone(), widen)?)?;
        let shaped = operands.iter().map(|value| value.shaped_like(&model));
        Ok(elementwise(op, &shaped.collect::<Result<Vec<_>>>()?)?.into())
    }
}

/// `op` as `scale*t + shift` of its one tensor. A scale of 0 would cut candle's graph, and one that
/// is not finite would turn a gradient of 0 into NaN.
fn as_affine(op: Op, constants: [Option<f64>; 4]) -> Option<(f64, f64)> {
    let (scale, shift) = match (op, constants[0], constants[1]) {
        (Op::Neg, ..) => (-1.0, -0.0),
        (Op::Add, Some(c), _) | (Op::Add, _, Some(c)) => (1.0, c),
        (Op::Sub, Some(c), _) => (-1.0, c),
        (Op::Sub, _, Some(c)) => (1.0, -c),
        (Op::Mul, Some(c), _) | (Op::Mul, _, Some(c)) => (c, -0.0),
        _ => return None,
    };
    (scale as f32).is_normal().then_some((scale, shift))
}

/// `op` on tensors of one shape.
fn elementwise(op: Op, operands: &[Tensor]) -> Result<Tensor> {
    match (op, operands) {
        (Op::Add, [a, b]) => a + b,
        (Op::Sub, [a, b]) => a - b,
        (Op::IfLess | Op::IfLessOrEqual, [a, b, then, otherwise]) => {
            let (a, b) = (a.detach(), b.detach());
            let (holds, fails) =
                if op == Op::IfLess { (a.lt(&b)?, a.ge(&b)?) } else { (a.le(&b)?, a.gt(&b)?) };
            let undefined = TensorValue::Constant(f64::NAN).shaped_like(&a)?;
            holds.where_cond(then, &fails.where_cond(otherwise, &undefined)?)
        }
        _ => {
            let detached: Vec<_> = operands.iter().map(Tensor::detach).collect();
            attach(op, operands, &value(op, &detached)?)
        }
    }
}

/// The value of `op` on untracked tensors of one shape.
fn value(op: Op, operands: &[Tensor]) -> Result<Tensor> {
    match (op, operands) {
        (Op::Mul, [a, b]) => a * b,
        (Op::Div, [a, b]) => a / b,
        (Op::PowInt(n @ 2..=MAX_MULTIPLIED_POWER), [a]) => (2..n).try_fold(a.sqr()?, |p, _| p * a),
        (Op::Call(Function::Sin), [a]) => a.sin(),
        (Op::Call(Function::Cos), [a]) => a.cos(),
        (Op::Call(Function::Exp), [a]) => a.exp(),
        (Op::Call(Function::Log), [a]) => a.log(),
        (Op::Call(Function::Sqrt), [a]) => a.sqrt(),
        (Op::Call(Function::Abs), [a]) => a.abs(),
        (Op::Call(Function::Tanh), [a]) => a.tanh(),
        (Op::Call(Function::Erf), [a]) => a.erf(),
        _ => on_host(op, operands),
    }
}

fn on_host(op: Op, operands: &[Tensor]) -> Result<Tensor> {
    let (host, model) = (Device::Cpu, &operands[0]);
    let fetch = |t: &Tensor| t.to_device(&host)?.to_dtype(DType::F64)?.flatten_all()?.to_vec1();
    let columns: Vec<Vec<f64>> = operands.iter().map(fetch).collect::<Result<_>>()?;
    let at = |i: usize| op.value(std::array::from_fn(|k| columns.get(k).map_or(0.0, |c| c[i])));
    let values = Tensor::from_vec((0..model.elem_count()).map(at).collect(), model.shape(), &host)?;
    values.to_dtype(model.dtype())?.to_device(model.device())
}
