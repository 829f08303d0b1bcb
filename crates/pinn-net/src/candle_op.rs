//! The fused kernel as one differentiable candle operation.

use std::sync::{Arc, Mutex, PoisonError};

use candle_core::{CpuStorage, CustomOp1, DType, Layout, Result, Tensor, WithDType, bail};
use candle_nn::Linear;
use pinn_geometry::Points;
use pinn_symbolic::Program;

use crate::{Batch, Compiled, Kernel, Real, Shape};

/// A program at some points, for candle networks of one shape on the CPU.
#[derive(Clone)]
pub struct FusedRows {
    shape: Shape,
    dtype: DType,
    op: Arc<Box<dyn CustomOp1 + Send + Sync>>,
}

/// From the flat weights to the rows, as `[points, rows]`.
struct Rows<T> {
    kernel: Mutex<Kernel<T>>,
    size: (usize, usize),
}

impl FusedRows {
    /// `given` is listed point by point. `None` unless `layers` fit `program`, are `f32` or `f64` on
    /// the CPU, all have a bias, and include a hidden one.
    pub fn new(
        program: &Program,
        points: &Points,
        given: &[f64],
        layers: &[Linear],
    ) -> Option<Self> {
        let (shape, dtype) = shape_of(layers)?;
        if (shape.inputs(), shape.outputs())
            != (program.input_jets[0].len(), program.output_count())
        {
            return None;
        }
        let op: Box<dyn CustomOp1 + Send + Sync> = match dtype {
            DType::F32 => Box::new(Rows::<f32>::new(program, &shape, points, given)),
            DType::F64 => Box::new(Rows::<f64>::new(program, &shape, points, given)),
            _ => return None,
        };
        Some(Self { shape, dtype, op: Arc::new(op) })
    }

    /// Whether `layers` have the shape and type that this was made for.
    pub fn fits(&self, layers: &[Linear]) -> bool {
        shape_of(layers).is_some_and(|(shape, dtype)| shape == self.shape && dtype == self.dtype)
    }

    /// The rows, as `[points, rows]`, of layers that [fit](Self::fits).
    pub fn apply(&self, layers: &[Linear]) -> Result<Tensor> {
        if !self.fits(layers) {
            bail!("the layers do not have the shape and type that the kernel was made for");
        }
        let mut parts = Vec::new();
        for layer in layers {
            parts.push(layer.weight().t()?.flatten_all()?);
            parts.extend(layer.bias().cloned());
        }
        Tensor::cat(&parts, 0)?.apply_op1_arc(self.op.clone())
    }
}

fn shape_of(layers: &[Linear]) -> Option<(Shape, DType)> {
    let first = layers.first()?.weight();
    let (mut widths, dtype) = (vec![first.dims2().ok()?.1], first.dtype());
    for layer in layers {
        let (weight, bias) = (layer.weight(), layer.bias()?);
        let outputs = bias.dims1().ok()?;
        let is_plain =
            [weight, bias].iter().all(|tensor| tensor.dtype() == dtype && tensor.device().is_cpu());
        (is_plain && weight.dims() == [outputs, *widths.last()?]).then(|| widths.push(outputs))?;
    }
    let [inputs, ref hidden @ .., outputs] = widths[..] else { return None };
    Some((Shape::new(inputs, hidden, outputs).ok()?, dtype))
}

impl<T: Real> Rows<T> {
    fn new(program: &Program, shape: &Shape, points: &Points, given: &[f64]) -> Self {
        let kernel =
            Kernel::new(shape, vec![Batch::with_given(Compiled::new(program), points, given)]);
        Self {
            kernel: Mutex::new(kernel),
            size: (points.len(), program.head.forward.outputs().len()),
        }
    }

    fn buffer(&self) -> Vec<T> {
        vec![T::zero(); self.size.0 * self.size.1]
    }
}

impl<T: Real + WithDType> CustomOp1 for Rows<T> {
    fn name(&self) -> &'static str {
        "pinn-rows"
    }

    fn cpu_fwd(
        &self,
        storage: &CpuStorage,
        layout: &Layout,
    ) -> Result<(CpuStorage, candle_core::Shape)> {
        let Some((start, end)) = layout.contiguous_offsets() else {
            bail!("the weights are not contiguous")
        };
        let (weights, mut rows) = (&T::cpu_storage_as_slice(storage)?[start..end], self.buffer());
        self.kernel.lock().unwrap_or_else(PoisonError::into_inner).rows(weights, &mut rows);
        Ok((T::to_cpu_storage_owned(rows), self.size.into()))
    }

    fn bwd(&self, weights: &Tensor, _: &Tensor, adjoints: &Tensor) -> Result<Option<Tensor>> {
        let (values, adjoints) = (weights.to_vec1::<T>()?, adjoints.flatten_all()?.to_vec1::<T>()?);
        let (mut kernel, mut gradient) =
            (self.kernel.lock().unwrap_or_else(PoisonError::into_inner), values.clone());
        kernel.rows_and_gradient(
            &values,
            |row, _| adjoints[row],
            &mut self.buffer(),
            &mut gradient,
        );
        Tensor::from_vec(gradient, values.len(), weights.device()).map(Some)
    }
}
