//! Trial functions, and the kernels that run them.
//!
//! A [`Network`] is a multilayer perceptron between `inputs` and `output` formulas. A program
//! lowered by `pinn-symbolic` says which derivatives to carry through it. The [`Kernel`] runs that
//! program tile by tile: forward, rows and backward while the tile is in cache. A
//! [`DeviceKernel`] runs it on a candle device, such as a GPU.

mod candle_op;
mod device;
mod enclose;
mod grow;
mod kernel;
mod shape;
mod simd;
mod trial;
mod weight_file;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use candle_op::FusedRows;
pub use device::{Awaited, DeviceKernel, Elementwise, cuda_device};
pub use enclose::{Encloser, Expansion, Jets};
pub use kernel::{Batch, Compiled, Kernel};
pub use shape::{Layer, Shape};
pub use simd::{InstructionSet, Real};
pub use trial::{Evaluator, Network, Trial};
pub use weight_file::WeightFile;

/// Why a trial function cannot be built, read or evaluated.
#[derive(Debug, thiserror::Error)]
pub enum NetError {
    /// The widths do not make a network.
    #[error("a network needs at least one input and one hidden layer, and no layer of width 0")]
    EmptyLayer,
    /// The operator cannot be applied to the network.
    #[error(transparent)]
    Lower(#[from] pinn_symbolic::LowerError),
    /// The operator cannot be applied to the formula.
    #[error("the trial formula is not smooth enough here: {0}")]
    NotSmooth(#[from] pinn_expr::DifferentiateError),
    /// A weight file is damaged or does not fit the network.
    #[error("the weights cannot be read: {0}")]
    WeightFile(String),
}

/// What is locked here is scratch space or a cache, which a panic elsewhere leaves usable.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
