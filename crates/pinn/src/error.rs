//! Everything that can go wrong, and whose fault it is.

use std::io;
use std::path::{Path, PathBuf};

/// Why something could not be done. It prints the place, the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The problem is not valid.
    #[error(transparent)]
    Problem(#[from] pinn_problem::ProblemError),
    /// A formula is not valid.
    #[error(transparent)]
    Text(#[from] pinn_dsl::Diagnostic),
    /// The activation is not known.
    #[error("network.activation: {0}")]
    Activation(#[from] pinn_symbolic::UnknownActivation),
    /// The operator cannot be applied to the network.
    #[error(transparent)]
    Lower(#[from] pinn_symbolic::LowerError),
    /// The trial function cannot be built or evaluated.
    #[error(transparent)]
    Net(#[from] pinn_net::NetError),
    /// The loss cannot be set up, or has no value at the start.
    #[error(transparent)]
    Loss(#[from] pinn_loss::LossError),
    /// The trial function cannot be checked.
    #[error(transparent)]
    Check(#[from] pinn_eval::CheckError),
    /// The loss became NaN or infinite.
    #[error("the loss is not finite after {step} steps: {cause}")]
    Diverged {
        /// The steps taken.
        step: u64,
        /// Where and why.
        cause: String,
    },
    /// Training would not fit in memory.
    #[error(
        "training needs about {:.1} GB of memory and this machine has {:.1} GB; use fewer points, \
         a smaller network, or precision = \"f32\"",
        needed / 1e9, available / 1e9
    )]
    Memory {
        /// In bytes.
        needed: f64,
        /// In bytes.
        available: f64,
    },
    /// An argument does not fit the problem.
    #[error("{0}")]
    Argument(String),
    /// A file or folder is missing, damaged, or in the way.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// Something could not be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// A [`Pause`](crate::Pause) ended the study.
    #[error("the study was paused; resume it to go on")]
    Paused,
    /// Threads could not be started.
    #[error("cannot start threads: {0}; ask for fewer")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    /// The device cannot be opened, or failed in training.
    #[error(
        "cannot train on this device: {0}; see that `nvidia-smi` shows a GPU with free memory, or \
         start a new run on the device `cpu`"
    )]
    Device(candle_core::Error),
    /// A tensor operation failed.
    #[error(transparent)]
    Candle(#[from] candle_core::Error),
}

impl Error {
    /// Whether different input would put it right.
    pub fn is_bad_input(&self) -> bool {
        !matches!(
            self,
            Self::Write { .. }
                | Self::Paused
                | Self::Threads(_)
                | Self::Device(_)
                | Self::Candle(_)
        )
    }

    /// Whether it belongs to the problem and the seed, rather than to the files or the moment.
    pub(crate) fn would_recur(&self) -> bool {
        self.is_bad_input() && !matches!(self, Self::File { .. })
    }

    pub(crate) fn file(path: &Path, cause: impl ToString) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Write { path: path.to_owned(), cause }
    }
}
