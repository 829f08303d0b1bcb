//! The gradient of each row by itself.

use rayon::prelude::*;

use super::{Kernel, Shared};
use crate::simd::{Aligned, Real};

const ROWS_A_TASK: usize = 32;

impl<T: Real> Kernel<T> {
    /// Writes the gradient of each of `rows`, one after another, in the weights of the layers from
    /// `first_layer` on.
    pub fn jacobian(&mut self, weights: &[T], rows: &[usize], first_layer: usize, out: &mut [T]) {
        let shared = &mut self.shared;
        shared.packing.pack(weights, &mut shared.weights);
        shared.packing.pack_transposes(weights, &mut shared.weights);
        let width = weights.len() - shared.packing.layer(first_layer).flat.matrix.start;
        let tasks = rows.par_chunks(ROWS_A_TASK).zip(out.par_chunks_mut(ROWS_A_TASK * width));
        tasks
            .for_each(|(rows, out)| shared.differentiate(rows, first_layer, out.chunks_mut(width)));
    }
}

impl<T: Real> Shared<T> {
    fn differentiate<'a>(
        &self,
        rows: &[usize],
        first_layer: usize,
        out: impl Iterator<Item = &'a mut [T]>,
    ) {
        let mut guard = self.lock_workspace();
        let space = guard.get_or_insert_with(|| self.new_workspace());
        let (mut gradient, mut values) = (Aligned::zeros(self.packing.len()), Vec::new());
        let mut in_workspace = None;
        for (&row, out) in rows.iter().zip(out) {
            let (batch, point, member) = self.locate(row);
            let pass = self.pass(batch, point..point + 1);
            if in_workspace.replace((batch, point)) != Some((batch, point)) {
                values.resize(self.batches[batch].program.rows, T::zero());
                pass.forward(space, &mut values);
            }
            gradient[self.packing.layer(first_layer).matrix.start..].fill(T::zero());
            pass.backward(
                space,
                |other| T::of(f64::from(other == member)),
                first_layer,
                &mut gradient,
            );
            self.packing.unpack(&gradient, first_layer, out);
        }
    }

    /// The batch and the point of a row, and which of that point's rows it is.
    fn locate(&self, mut row: usize) -> (usize, usize, usize) {
        let mut batch = 0;
        while row >= self.batches[batch].row_count() {
            row -= self.batches[batch].row_count();
            batch += 1;
        }
        let members = self.batches[batch].program.rows;
        (batch, row / members, row % members)
    }
}
