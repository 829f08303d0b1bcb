//! The fused passes on an NVIDIA GPU.
//!
//! cuBLAS multiplies the layers. All that lies between two products is one kernel, which is
//! written from the programs' tapes and compiled at run time. A pass is recorded once as a CUDA
//! graph, so that a step is one launch. Sums run in a fixed order, and no product rounds to TF32.
#![expect(unsafe_code, reason = "the driver and cuBLAS take raw addresses")]

mod commands;
mod driver;
mod elementwise;
mod layout;
mod source;

use candle_core::cuda::WrapErr;
use candle_core::cuda::cudarc::driver::{CudaEvent, CudaFunction};
use candle_core::{CudaDevice, Result, Tensor, TensorId, bail};
use commands::{Buffers, Job};
pub use driver::free_device;
use driver::{Module, Recording, SharedNumber};
pub use elementwise::FusedElementwise;
use layout::Layout;

use super::{Awaited, Passes};
use crate::{Batch, Real, Shape};

pub struct FusedPasses {
    gpu: CudaDevice,
    module: Module,
    layout: Layout,
    /// By [`Job`]. They hold addresses within the buffers, so they are dropped first.
    recordings: [Option<Recording>; 3],
    buffers: Buffers,
    /// The tensor whose values the buffer of factors holds.
    factors: Option<TensorId>,
    total: CudaFunction,
    /// After the last use of the buffers. Each thread has its own stream, which must wait for it.
    last_use: CudaEvent,
}

impl FusedPasses {
    /// `None` if the programs are too long to compile, or their values too many to index.
    pub fn new<T: Real>(
        shape: &Shape,
        batches: &[Batch<T>],
        gpu: &CudaDevice,
    ) -> Result<Option<Self>> {
        let Some((source, programs)) = source::passes(shape, batches) else { return Ok(None) };
        let Some((layout, tables)) = Layout::new(shape, batches, &programs) else {
            return Ok(None);
        };
        let module = Module::compiled(gpu, source)?;
        Ok(Some(Self {
            gpu: gpu.clone(),
            total: module.kernel("total")?,
            module,
            buffers: Buffers::new(&layout, tables, batches, gpu)?,
            layout,
            recordings: Default::default(),
            factors: None,
            last_use: gpu.cuda_stream().record_event(None).w()?,
        }))
    }

    fn run(&mut self, job: Job, weights: &Tensor) -> Result<()> {
        fill(&self.buffers.weights, weights)?;
        let recording = match &mut self.recordings[job as usize] {
            Some(recording) => recording,
            empty => {
                let commands = commands::list(job, &self.layout, &self.buffers)?;
                // SAFETY: the commands stay within the buffers, which were sized from the same
                // layout and outlive the recording.
                empty.insert(unsafe { Recording::new(&self.gpu, &self.module, &commands) }?)
            }
        };
        recording.launch(&self.gpu)
    }

    /// The gradient of the last run. Its loss goes to the `f64` at the address `loss`.
    fn total(&self, loss: u64) -> Result<Tensor> {
        // SAFETY: the kernel writes every entry.
        let gradient = unsafe { self.buffers.weights.empty_like() }?;
        let launch = commands::total(&self.layout, &self.buffers, &gradient, loss)?;
        // SAFETY: as for a recording. Tensors are freed in the order of the stream.
        unsafe { launch.start(&self.total, &self.gpu.cuda_stream()) }?;
        Ok(gradient)
    }

    /// Starts `work` after all earlier work on the buffers, whichever thread started that.
    fn in_turn<R>(&mut self, work: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        let stream = self.gpu.cuda_stream();
        stream.wait(&self.last_use).w()?;
        let result = work(self);
        self.last_use.record(&stream).w()?;
        result
    }
}

fn fill(buffer: &Tensor, values: &Tensor) -> Result<()> {
    if (values.dims(), values.dtype()) != (buffer.dims(), buffer.dtype()) {
        bail!("expected {buffer:?}, but found {values:?}");
    }
    driver::copy(&values.contiguous()?, buffer)
}

impl Passes for FusedPasses {
    fn rows(&mut self, weights: &Tensor) -> Result<Tensor> {
        self.in_turn(|passes| {
            passes.run(Job::Rows, weights)?;
            passes.buffers.rows.copy()
        })
    }

    fn gradient(&mut self, weights: &Tensor, adjoints: &Tensor) -> Result<Tensor> {
        self.in_turn(|passes| {
            passes.factors = None;
            fill(&passes.buffers.factors, adjoints)?;
            passes.run(Job::Gradient, weights)?;
            passes.total(driver::address(&passes.buffers.unread_loss)?)
        })
    }

    fn squares(&mut self, weights: &Tensor, factors: &Tensor) -> Result<(Awaited, Tensor)> {
        self.in_turn(|passes| {
            if passes.factors != Some(factors.id()) {
                fill(&passes.buffers.factors, factors)?;
                passes.factors = Some(factors.id());
            }
            passes.run(Job::Squares, weights)?;
            let (loss, gradient) = SharedNumber::written_by(&passes.gpu, |at| passes.total(at))?;
            Ok((Box::new(move || loss.read()) as Awaited, gradient))
        })
    }
}

impl Drop for FusedPasses {
    /// The buffers are freed on the stream of whichever thread drops them.
    fn drop(&mut self) {
        let _ = self.last_use.synchronize();
    }
}
