//! The candle path: a [`Program`] as an ordinary candle graph, on any device.
//!
//! Derivatives along the coordinates are carried forward as channels, so one `backward()` gives the
//! gradient of the weights. Nothing differentiates twice, which candle gets wrong.

mod gradient;
mod schedule;
mod tensors;

use std::sync::OnceLock;

use candle_core::{DType, Result, Tensor, bail};
use candle_nn::Linear;
use pinn_expr::Step;

use crate::{Fixed, Program};
use schedule::{Prepared, depth, run};
pub use tensors::{TensorValue, Tensors};

/// candle walks and drops its graphs recursively, so longer chains of operations are refused.
const MAX_DEPTH: usize = 1_000;

/// A [`Program`] at one set of points.
#[derive(Clone, Debug)]
pub struct CandleProgram {
    program: Program,
    /// `[n]` zeros, which give constants their shape, type and device.
    zeros: Tensor,
    fixed: Prepared,
    /// The stacked input jets, once they are needed and unless they depend on a tracked tensor.
    jets: OnceLock<Tensor>,
}

impl Program {
    /// Evaluates the fixed part at `points`, which is `[n, d]` in `f32` or `f64`.
    ///
    /// `normals` is `[n, d]`, and is needed only if a row uses it. Each of `given` is `[n]` or a
    /// scalar. What depends on a tracked tensor, such as a `Var`, is evaluated afresh for each call
    /// of [`CandleProgram::rows`], and so stays current and differentiable.
    pub fn on_candle(
        &self,
        points: &Tensor,
        normals: Option<&Tensor>,
        given: &[Tensor],
    ) -> Result<CandleProgram> {
        let (d, needed) = (self.dimension, self.given_count());
        let n = match *points.dims() {
            [n, columns] if n > 0 && columns == d => n,
            _ => bail!("the points have shape {:?}; expected [n, {d}] with n > 0", points.dims()),
        };
        if !matches!(points.dtype(), DType::F32 | DType::F64) {
            bail!("the points are {:?}; convert them to F32 or F64", points.dtype());
        }
        if given.len() < needed {
            bail!("the rows use {needed} given values, but {} were passed", given.len());
        }
        if normals.is_none() && self.uses_normals() {
            bail!("the rows use the normal; pass normals of shape [{n}, {d}]");
        }
        let normals = normals.unwrap_or(points);
        check("the normals", normals, &[&[n, d]], points)?;
        let mut sources = Vec::new();
        for matrix in [points, normals] {
            for axis in 0..d {
                sources.push(matrix.narrow(1, axis, 1)?.squeeze(1)?);
            }
        }
        for (index, values) in given.iter().enumerate() {
            check(&format!("given value {index}"), values, &[&[n], &[], &[1]], points)?;
            sources.push(values.broadcast_as(n)?);
        }
        let zeros = Tensor::zeros(n, points.dtype(), points.device())?;
        let fixed = Prepared::new(&self.fixed, sources)?;
        let bound = CandleProgram { program: self.clone(), zeros, fixed, jets: OnceLock::new() };
        bound.check_depth(0)?;
        Ok(bound)
    }

    /// Whether a row depends on the normal.
    pub fn uses_normals(&self) -> bool {
        let normals = self.dimension..2 * self.dimension;
        let is_normal = |step: &_| matches!(step, Step::Input(i) if normals.contains(i));
        self.fixed.steps().iter().any(is_normal)
    }
}

impl CandleProgram {
    /// Each row at each point, as `[n]`. The activation follows every layer but the last.
    pub fn rows(&self, layers: &[Linear]) -> Result<Vec<Tensor>> {
        self.check_layers(layers)?;
        self.check_depth(layers.len() - 1)?;
        let Program { channels, fixed, activation, head, .. } = &self.program;
        let columns = self.fixed.outputs(fixed)?;
        let inputs = self.jets.get().cloned().map_or_else(|| self.input_jets(&columns), Ok)?;
        if !inputs.track_op() {
            self.jets.get_or_init(|| inputs.clone());
        }
        let mut z = affine(&layers[0], &inputs, channels.len())?;
        for layer in &layers[1..] {
            let values: Vec<_> = z.iter().cloned().map(TensorValue::Tensor).collect();
            let h = run(&activation.forward, &values)?;
            let h =
                h[..z.len()].iter().map(|h| h.shaped_like(&z[0])).collect::<Result<Vec<_>>>()?;
            z = affine(layer, &Tensor::cat(&h, 0)?, z.len())?;
        }
        let mut values = Vec::new();
        for k in 0..self.program.output_count() {
            for channel in &z {
                values.push(TensorValue::Tensor(channel.narrow(1, k, 1)?.squeeze(1)?));
            }
        }
        values.extend(columns);
        run(&head.forward, &values)?.iter().map(|row| row.shaped_like(&self.zeros)).collect()
    }

    /// `[channels * n, inputs]`.
    fn input_jets(&self, columns: &[TensorValue]) -> Result<Tensor> {
        let entry = |value: &Fixed| match *value {
            Fixed::Constant(value) => TensorValue::Constant(value).shaped_like(&self.zeros),
            Fixed::Column(index) => columns[index].shaped_like(&self.zeros),
        };
        let block =
            |jet: &Vec<_>| Tensor::stack(&jet.iter().map(entry).collect::<Result<Vec<_>>>()?, 1);
        Tensor::cat(&self.program.input_jets.iter().map(block).collect::<Result<Vec<_>>>()?, 0)
    }

    fn check_layers(&self, layers: &[Linear]) -> Result<()> {
        let mut width = self.program.input_jets[0].len();
        if layers.is_empty() {
            bail!("the network has no layers; pass at least one");
        }
        for (index, layer) in layers.iter().enumerate() {
            let height = match layer.weight().dims() {
                _ if index + 1 == layers.len() => self.program.output_count(),
                dims => dims.first().map_or(1, |&height| height.max(1)),
            };
            let name = |part| format!("the {part} of layer {index}");
            check(&name("weight"), layer.weight(), &[&[height, width]], &self.zeros)?;
            if let Some(bias) = layer.bias() {
                check(&name("bias"), bias, &[&[height]], &self.zeros)?;
            }
            width = height;
        }
        Ok(())
    }

    fn check_depth(&self, hidden_layers: usize) -> Result<()> {
        let Program { fixed, activation, head, .. } = &self.program;
        let tracked = if self.fixed.is_tracked() { depth(fixed) } else { 0 };
        let layer = depth(&activation.forward) + AFFINE_DEPTH;
        let total = tracked + hidden_layers * layer + depth(&head.forward);
        if total > MAX_DEPTH {
            bail!(
                "the rows are a chain of {total} operations, and more than {MAX_DEPTH} could \
                 overflow the stack in candle; use fewer layers or shorter formulas"
            );
        }
        Ok(())
    }
}

/// About how many operations [`affine`] chains.
const AFFINE_DEPTH: usize = 6;

/// One layer on stacked channels, as one product. A constant has no derivative, so the bias goes
/// to the value alone.
fn affine(layer: &Linear, stacked: &Tensor, channels: usize) -> Result<Vec<Tensor>> {
    let mut z = Vec::with_capacity(channels);
    unstack(&stacked.contiguous()?.matmul(&layer.weight().t()?)?, channels, &mut z)?;
    if let Some(bias) = layer.bias() {
        z[0] = z[0].broadcast_add(bias)?;
    }
    Ok(z)
}

/// Cuts `stacked` into equal blocks of rows. The gradient of a cut is as large as what was cut, so
/// this halves and does not slice.
fn unstack(stacked: &Tensor, count: usize, blocks: &mut Vec<Tensor>) -> Result<()> {
    if count == 1 {
        blocks.push(stacked.clone());
        return Ok(());
    }
    let (rows, first) = (stacked.dim(0)? / count, count / 2);
    unstack(&stacked.narrow(0, 0, first * rows)?, first, blocks)?;
    unstack(&stacked.narrow(0, first * rows, (count - first) * rows)?, count - first, blocks)
}

/// Checks that `tensor` has one of `shapes`, and the type and device of `points`.
fn check(name: &str, tensor: &Tensor, shapes: &[&[usize]], points: &Tensor) -> Result<()> {
    if !shapes.contains(&tensor.dims()) {
        let expected: Vec<_> = shapes.iter().map(|shape| format!("{shape:?}")).collect();
        bail!("the shape of {name} is {:?}; expected {}", tensor.dims(), expected.join(" or "));
    }
    if tensor.dtype() != points.dtype() {
        bail!(
            "the type of {name} is {:?}, but the points are {:?}",
            tensor.dtype(),
            points.dtype()
        );
    }
    if !tensor.device().same_device(points.device()) {
        bail!("the device of {name} is not that of the points");
    }
    Ok(())
}
