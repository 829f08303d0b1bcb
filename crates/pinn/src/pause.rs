//! Stops a study from another thread, so that it can be resumed.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// Asks a [`Study`](crate::Study) to take a checkpoint of each seed before its next step, and then to
/// end with [`Error::Paused`](crate::Error::Paused).
#[derive(Debug, Default)]
pub struct Pause {
    is_asked: AtomicBool,
    unsaved: AtomicUsize,
    pub(crate) folder: OnceLock<PathBuf>,
}

impl Pause {
    /// Asks for it. That cannot be taken back.
    pub fn ask(&self) {
        self.is_asked.store(true, SeqCst);
    }

    /// Whether it was asked for.
    pub fn is_asked(&self) -> bool {
        self.is_asked.load(SeqCst)
    }

    /// Whether no seed is training, so that the process may end without loss. A check may go on.
    pub fn is_settled(&self) -> bool {
        self.unsaved.load(SeqCst) == 0
    }

    /// Where the study saves its runs, once it has begun.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.get().map(PathBuf::as_path)
    }

    /// It is not settled while `work` goes on.
    pub(crate) fn while_unsaved<R>(&self, work: impl FnOnce() -> R) -> R {
        self.unsaved.fetch_add(1, SeqCst);
        let result = work();
        self.unsaved.fetch_sub(1, SeqCst);
        result
    }
}
