//! The rows of some programs and their gradient, on tensors that stay on a candle device.
//!
//! On any device this is the programs' candle graph. On an NVIDIA GPU the operations between the
//! matrix products are fused, and the whole pass is launched at once.

#[cfg(feature = "cuda")]
mod cuda;
mod elementwise;
mod graph;
mod host;

use candle_core::{DType, Device, Result, Tensor};
pub use elementwise::Elementwise;
use graph::GraphRows;
use host::HostPasses;

use crate::{Batch, Kernel, Real, Shape};

/// The first NVIDIA GPU that the process can see, for the use of one thread. `None` without the `cuda` feature.
pub fn cuda_device() -> Option<Result<Device>> {
    #[cfg(feature = "cuda")]
    return Some(cuda::free_device());
    #[cfg(not(feature = "cuda"))]
    None
}

/// What [`Kernel`] is on the CPU. Weights and gradients are flat, as there. A tensor that has been
/// passed in must not be changed in place.
pub struct DeviceKernel(Box<dyn Passes + Send>);

/// Waits for a number that the device may still be working on.
pub type Awaited = Box<dyn FnOnce() -> Result<f64>>;

trait Passes {
    fn rows(&mut self, weights: &Tensor) -> Result<Tensor>;

    fn gradient(&mut self, weights: &Tensor, adjoints: &Tensor) -> Result<Tensor>;

    fn squares(&mut self, weights: &Tensor, factors: &Tensor) -> Result<(Awaited, Tensor)> {
        let rows = self.rows(weights)?;
        let wide = rows.to_dtype(DType::F64)?;
        let sum = ((factors.to_dtype(DType::F64)? * &wide)? * &wide)?.sum_all()?;
        let gradient = self.gradient(weights, &((rows * 2.0)? * factors)?)?;
        Ok((Box::new(move || sum.to_scalar()), gradient))
    }
}

impl DeviceKernel {
    /// Copies the batches to `device`. Only an NVIDIA GPU has fused kernels here, and only for
    /// programs that can be compiled.
    pub fn new<T: Real>(shape: &Shape, batches: &[Batch<T>], device: &Device) -> Result<Self> {
        match Self::on_gpu(shape, batches, device)? {
            Some(fused) => Ok(fused),
            None => Ok(Self(Box::new(GraphRows::new(shape, batches, device)?))),
        }
    }

    /// The fused kernel of the CPU or of a GPU, if `device` has one.
    pub(crate) fn fused<T: Real>(
        shape: &Shape,
        batches: Vec<Batch<T>>,
        device: &Device,
    ) -> Result<Option<Self>> {
        match device {
            Device::Cpu => Ok(Some(Self(Box::new(HostPasses::new(Kernel::new(shape, batches)))))),
            _ => Self::on_gpu(shape, &batches, device),
        }
    }

    #[cfg(feature = "cuda")]
    fn on_gpu<T: Real>(
        shape: &Shape,
        batches: &[Batch<T>],
        device: &Device,
    ) -> Result<Option<Self>> {
        let Device::Cuda(gpu) = device else { return Ok(None) };
        Ok(cuda::FusedPasses::new(shape, batches, gpu)?.map(|fused| Self(Box::new(fused))))
    }

    #[cfg(not(feature = "cuda"))]
    fn on_gpu<T: Real>(_: &Shape, _: &[Batch<T>], _: &Device) -> Result<Option<Self>> {
        Ok(None)
    }

    /// The rows at `weights`.
    pub fn rows(&mut self, weights: &Tensor) -> Result<Tensor> {
        self.0.rows(weights)
    }

    /// The sum of the rows' gradients, each times its entry of `adjoints`.
    pub fn gradient(&mut self, weights: &Tensor, adjoints: &Tensor) -> Result<Tensor> {
        self.0.gradient(weights, adjoints)
    }

    /// The sum of the squared rows, each times its entry of `factors`, and its gradient.
    pub fn squares(&mut self, weights: &Tensor, factors: &Tensor) -> Result<(Awaited, Tensor)> {
        self.0.squares(weights, factors)
    }
}
