//! A tape on each entry of some vectors, as one kernel.

use candle_core::cuda::cudarc::driver::CudaFunction;
use candle_core::{DType, Result, Tensor, bail};
use pinn_expr::Tape;

use super::driver::{Launch, Module, address};
use super::source;

const THREADS: usize = 256;

pub struct FusedElementwise {
    kernel: CudaFunction,
    dtype: DType,
    /// How many vectors and numbers it takes.
    inputs: (usize, usize),
    outputs: usize,
}

impl FusedElementwise {
    /// For as many vectors as these, of their type.
    pub fn new(tape: &Tape, vectors: &[&Tensor]) -> Result<Self> {
        let (gpu, dtype) = (vectors[0].device().as_cuda_device()?, vectors[0].dtype());
        let module = Module::compiled(gpu, source::elementwise(tape, vectors.len(), dtype))?;
        let inputs = (vectors.len(), tape.input_count().saturating_sub(vectors.len()));
        Ok(Self { kernel: module.kernel("apply")?, dtype, inputs, outputs: tape.outputs().len() })
    }

    pub fn apply(&self, vectors: &[&Tensor], numbers: &[f64]) -> Result<Vec<Tensor>> {
        let (len, device) = (vectors[0].elem_count(), vectors[0].device());
        let fits = |vector: &&Tensor| (vector.dims(), vector.dtype()) == (&[len], self.dtype);
        if (vectors.len(), numbers.len()) != self.inputs || !vectors.iter().all(fits) {
            bail!("the kernel was not compiled for {vectors:?} and {numbers:?}");
        }
        // SAFETY: the kernel writes every entry.
        let outputs = unsafe { Tensor::empty(self.outputs * len, self.dtype, device) }?;
        let mut arguments = vec![len as u64, address(&outputs)?];
        for vector in vectors {
            arguments.push(address(vector)?);
        }
        arguments.extend(numbers.iter().map(|number| number.to_bits()));
        let launch =
            Launch { blocks: [len.div_ceil(THREADS), 1], threads: [THREADS, 1], arguments };
        // SAFETY: the arguments were checked above, and tensors are freed in the stream's order.
        unsafe { launch.start(&self.kernel, &device.as_cuda_device()?.cuda_stream()) }?;
        (0..self.outputs).map(|output| outputs.narrow(0, output * len, len)).collect()
    }
}
