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

use candle_core::cuda::cudarc::driver::CudaFunction;
use candle_core::{CudaDevice, Result, Tensor, TensorId, bail};
use commands::{Buffers, Job};
pub use driver::shared_device;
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

    /// The loss and the gradient of the last run, each in memory that the next will leave alone.
    fn total(&self) -> Result<(Awaited, Tensor)> {
        // SAFETY: the kernel writes every entry.
        let gradient = unsafe { self.buffers.weights.empty_like() }?;
        let loss = SharedNumber::written_by(&self.gpu, |loss| {
            let launch = commands::total(&self.layout, &self.buffers, &gradient, loss)?;
            // SAFETY: as for a recording. Tensors are freed in the order of the stream.
            unsafe { launch.start(&self.total, &self.gpu.cuda_stream()) }
        })?;
        Ok((Box::new(move || loss.read()), gradient))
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
        self.run(Job::Rows, weights)?;
        self.buffers.rows.copy()
    }

    fn gradient(&mut self, weights: &Tensor, adjoints: &Tensor) -> Result<Tensor> {
        self.factors = None;
        fill(&self.buffers.factors, adjoints)?;
        self.run(Job::Gradient, weights)?;
        Ok(self.total()?.1)
    }

    fn squares(&mut self, weights: &Tensor, factors: &Tensor) -> Result<(Awaited, Tensor)> {
        if self.factors != Some(factors.id()) {
            fill(&self.buffers.factors, factors)?;
            self.factors = Some(factors.id());
        }
        self.run(Job::Squares, weights)?;
        self.total()
    }
}
