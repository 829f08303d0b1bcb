//! The gradient of each row by itself.

use rayon::prelude::*;

use super::schedule::tile_points;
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
        let (mut in_workspace, mut seeded) = ((usize::MAX, 0..0), None);
        let is_output_alone = first_layer == self.packing.hidden.len();
        for (index, (&row, out)) in rows.iter().zip(out).enumerate() {
            let (batch, point, member) = self.locate(row);
            let members = self.batches[batch].program.rows;
            if in_workspace.0 != batch || !in_workspace.1.contains(&point) {
                let count = if is_output_alone { self.run_length(&rows[index..]) } else { 1 };
                (in_workspace, seeded) = ((batch, point..point + count), None);
                values.resize(count * members, T::zero());
                self.pass(batch, in_workspace.1.clone()).forward(space, &mut values);
            }
            let (pass, own) =
                (self.pass(batch, in_workspace.1.clone()), point - in_workspace.1.start);
            let adjoint = |row: usize| T::of(f64::from(row % members == member));
            gradient[self.packing.layer(first_layer).matrix.start..].fill(T::zero());
            if is_output_alone {
                if seeded.replace(member) != Some(member) {
                    pass.head_back(space, adjoint);
                }
                pass.output_gradient(space, own..own + 1, &mut gradient);
            } else {
                pass.backward(space, adjoint, first_layer, &mut gradient);
            }
            self.packing.unpack(&gradient, first_layer, out);
        }
    }

    /// How many points the first of `rows` cover, as far as they follow each other within one tile.
    /// Between hidden layers, a tile loads the weights once for all of them.
    fn run_length(&self, rows: &[usize]) -> usize {
        let (batch, point, member) = self.locate(rows[0]);
        if self.packing.hidden.len() == 1 {
            return 1;
        }
        let (batch, following) = (&self.batches[batch], (rows[0]..).zip(rows));
        let count = following.take_while(|(expected, row)| expected == *row).count();
        let most = tile_points(&self.shape, batch.program.channels).min(batch.points - point);
        (member + count).div_ceil(batch.program.rows).min(most)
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
