//! Buffers that start on a cache line, so that they can be read as vectors.

use std::ops::{Deref, DerefMut, Range};

use super::Real;

const LINE_BYTES: usize = 64;

/// A zeroed slice that starts on a cache line.
#[derive(Debug)]
pub struct Aligned<T> {
    storage: Vec<T>,
    used: Range<usize>,
}

impl<T: Real> Aligned<T> {
    pub fn zeros(len: usize) -> Self {
        let storage = vec![T::zero(); len + LINE_BYTES / size_of::<T>()];
        let start = storage.as_ptr().addr().wrapping_neg() % LINE_BYTES / size_of::<T>();
        Self { storage, used: start..start + len }
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        &self.storage[self.used.clone()]
    }
}

impl<T> DerefMut for Aligned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.used.clone()]
    }
}
