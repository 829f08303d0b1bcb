//! The fused kernel as a differentiable candle operation.

use std::sync::{Arc, Mutex};

use candle_core::backend::BackendStorage;
use candle_core::{
    CpuStorage, CudaStorage, CustomOp3, DType, Device, Layout, Result, Tensor, bail,
};
use candle_nn::Linear;
use pinn_geometry::Points;
use pinn_symbolic::Program;

use crate::shape::transpose;
use crate::{Batch, Compiled, DeviceKernel, Layer, Real, Shape, lock};

/// A program at some points, for candle networks of one shape on the CPU or an NVIDIA GPU.
#[derive(Clone)]
pub struct FusedRows {
    shape: Shape,
    dtype: DType,
    device: Device,
    points: usize,
    kernel: Arc<Mutex<DeviceKernel>>,
}

impl FusedRows {
    /// `given` is listed point by point. `None` unless `layers` fit `program`, are `f32` or `f64` on
    /// such a device, all have a bias, and include a hidden one.
    pub fn new(
        program: &Program,
        points: &Points,
        given: &[f64],
        layers: &[Linear],
    ) -> Result<Option<Self>> {
        let ends = (program.input_jets[0].len(), program.output_count());
        let shape = shape_of(layers).filter(|shape| (shape.inputs(), shape.outputs()) == ends);
        let Some(shape) = shape else { return Ok(None) };
        let (dtype, device) = (layers[0].weight().dtype(), layers[0].weight().device().clone());
        let kernel = match dtype {
            DType::F32 => {
                DeviceKernel::fused(&shape, batch::<f32>(program, points, given), &device)
            }
            DType::F64 => {
                DeviceKernel::fused(&shape, batch::<f64>(program, points, given), &device)
            }
            _ => Ok(None),
        };
        let kernel = kernel?.map(|kernel| Arc::new(Mutex::new(kernel)));
        Ok(kernel.map(|kernel| Self { shape, dtype, device, points: points.len(), kernel }))
    }

    /// Whether `layers` have the shape, type and device that this was made for.
    pub fn fits(&self, layers: &[Linear]) -> bool {
        shape_of(layers).is_some_and(|shape| shape == self.shape)
            && layers[0].weight().dtype() == self.dtype
            && layers[0].weight().device().same_device(&self.device)
    }

    /// The rows, as `[points, rows]`, of layers that [fit](Self::fits).
    pub fn apply(&self, layers: &[Linear]) -> Result<Tensor> {
        if !self.fits(layers) {
            bail!("the layers do not have the shape and type that the kernel was made for");
        }
        let pairs = || layers.iter().filter_map(|layer| Some((layer.weight(), layer.bias()?)));
        let mut parts = Vec::new();
        for (weight, bias) in pairs() {
            parts.extend([transposed(&weight.detach())?.flatten_all()?, bias.detach()]);
        }
        let weights = Tensor::cat(&parts, 0)?;
        let mut rows = lock(&self.kernel).rows(&weights)?.reshape((self.points, ()))?;
        let pass =
            Arc::new(Pass { kernel: self.kernel.clone(), weights, gradient: Mutex::new(None) });
        for (index, ((weight, bias), layer)) in pairs().zip(self.shape.layers()).enumerate() {
            let link = Link { pass: pass.clone(), layer, is_last: index + 1 == layers.len() };
            rows = rows.apply_op3(weight, bias, link)?;
        }
        Ok(rows)
    }
}

fn batch<T: Real>(program: &Program, points: &Points, given: &[f64]) -> Vec<Batch<T>> {
    vec![Batch::with_given(Compiled::new(program), points, given)]
}

fn shape_of(layers: &[Linear]) -> Option<Shape> {
    let first = layers.first()?.weight();
    let is_like_first = |tensor: &Tensor| {
        tensor.dtype() == first.dtype() && tensor.device().same_device(first.device())
    };
    let mut widths = vec![first.dims2().ok()?.1];
    for layer in layers {
        let (weight, bias) = (layer.weight(), layer.bias()?);
        let outputs = bias.dims1().ok()?;
        let fits = is_like_first(weight) && is_like_first(bias);
        (fits && weight.dims() == [outputs, *widths.last()?]).then(|| widths.push(outputs))?;
    }
    let [inputs, ref hidden @ .., outputs] = widths[..] else { return None };
    Shape::new(inputs, hidden, outputs).ok()
}

/// The transpose in its own storage. On the CPU candle's strided copy is several times slower.
fn transposed(matrix: &Tensor) -> Result<Tensor> {
    fn on_host<T: Real>(matrix: &Tensor, (height, width): (usize, usize)) -> Result<Tensor> {
        let values = T::from_tensor(&matrix.flatten_all()?)?;
        let mut turned = values.clone();
        transpose(&values, width, &mut turned, height);
        T::to_tensor(&turned, &Device::Cpu)?.reshape((width, height))
    }
    match (matrix.dims2()?, matrix.device(), matrix.dtype()) {
        ((1, len), ..) => matrix.reshape((len, 1)),
        ((len, 1), ..) => matrix.reshape((1, len)),
        (size, Device::Cpu, DType::F32) => on_host::<f32>(matrix, size),
        (size, Device::Cpu, _) => on_host::<f64>(matrix, size),
        _ => matrix.t()?.contiguous(),
    }
}

/// One application, which a backward pass may come back to.
struct Pass {
    kernel: Arc<Mutex<DeviceKernel>>,
    weights: Tensor,
    gradient: Mutex<Option<Tensor>>,
}

/// Passes the rows through, and declares that they depend on one layer. An operation takes three
/// tensors at most, so the layers form a chain. The last link is the first to be differentiated: it
/// runs the kernel, and the others take their share.
struct Link {
    pass: Arc<Pass>,
    layer: Layer,
    is_last: bool,
}

type Made<S> = Result<(S, candle_core::Shape)>;

fn copy<S: BackendStorage>(storage: &S, layout: &Layout) -> Made<S> {
    Ok((storage.try_clone(layout)?, layout.shape().clone()))
}

impl CustomOp3 for Link {
    fn name(&self) -> &'static str {
        "pinn-rows"
    }

    fn cpu_fwd(
        &self,
        rows: &CpuStorage,
        layout: &Layout,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
    ) -> Made<CpuStorage> {
        copy(rows, layout)
    }

    fn cuda_fwd(
        &self,
        rows: &CudaStorage,
        layout: &Layout,
        _: &CudaStorage,
        _: &Layout,
        _: &CudaStorage,
        _: &Layout,
    ) -> Made<CudaStorage> {
        copy(rows, layout)
    }

    fn bwd(
        &self,
        rows: &Tensor,
        weight: &Tensor,
        bias: &Tensor,
        _: &Tensor,
        adjoints: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let Self { pass, layer, is_last } = self;
        let mut known = lock(&pass.gradient);
        let gradient = match known.take().filter(|_| !is_last) {
            Some(gradient) => gradient,
            None => lock(&pass.kernel).gradient(&pass.weights, &adjoints.flatten_all()?)?,
        };
        let gradient = known.insert(gradient);
        let part = |range: &std::ops::Range<usize>| gradient.narrow(0, range.start, range.len());
        let of_weight =
            || transposed(&part(&layer.matrix)?.reshape((layer.inputs, layer.outputs))?);
        Ok((
            rows.track_op().then(|| adjoints.clone()),
            weight.track_op().then(of_weight).transpose()?,
            bias.track_op().then(|| part(&layer.bias)).transpose()?,
        ))
    }
}
