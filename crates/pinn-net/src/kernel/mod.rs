//! The fused CPU kernel: the rows of some programs, and their gradient in the weights.
//!
//! Scratch space is kept from pass to pass, so a steady pass allocates nothing. The threads are those of the
//! current rayon pool.

mod batch;
mod jacobian;
mod packed;
mod schedule;
mod tile;

use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

pub(crate) use batch::evaluate_at;
pub use batch::{Batch, Compiled};
use candle_core::Device;
use packed::{PackedWeights, Packing};
use pinn_geometry::Points;
use schedule::Chunk;
use tile::{Pass, Workspace};

use crate::simd::{Aligned, InstructionSet, Real};
use crate::{DeviceKernel, Shape, lock};

/// Gives a row's adjoint from its index and its value.
trait Adjoint<T>: Fn(usize, T) -> T + Sync {}
impl<T, F: Fn(usize, T) -> T + Sync> Adjoint<T> for F {}

/// Runs a perceptron on some [`Batch`]es. Their rows form one vector: batch by batch, and within a
/// batch point by point.
#[derive(Debug)]
pub struct Kernel<T> {
    shared: Shared<T>,
    chunks: Vec<Chunk>,
}

/// What every thread reads.
#[derive(Debug)]
struct Shared<T> {
    set: InstructionSet,
    lanes: usize,
    shape: Shape,
    packing: Packing,
    weights: PackedWeights<T>,
    batches: Vec<Batch<T>>,
    is_slight: bool,
    /// By thread, so that no lock is ever waited for.
    workspaces: Vec<Mutex<Option<Workspace<T>>>>,
    /// Gradients that have been added to another. The latest is likely to be in cache still.
    spare_gradients: Mutex<Vec<Aligned<T>>>,
}

impl<T: Real> Kernel<T> {
    /// A kernel on the best instruction set. The batches' programs must have been lowered for a
    /// network with the inputs and outputs of `shape`.
    pub fn new(shape: &Shape, batches: Vec<Batch<T>>) -> Self {
        Self::on(InstructionSet::best(), shape, batches)
    }

    /// A kernel on the given instruction set.
    pub fn on(set: InstructionSet, shape: &Shape, batches: Vec<Batch<T>>) -> Self {
        let chunks = schedule::schedule(shape, &batches);
        let lanes = set.lanes::<T>();
        let packing = Packing::new(shape, lanes);
        let workspaces = (0..rayon::current_num_threads()).map(|_| Mutex::new(None)).collect();
        let (shape, weights) = (shape.clone(), packing.zero_weights());
        let is_slight = schedule::is_slight(&shape, &batches);
        let shared = Shared {
            set,
            lanes,
            shape,
            packing,
            weights,
            batches,
            is_slight,
            workspaces,
            spare_gradients: Mutex::default(),
        };
        Self { shared, chunks }
    }

    /// Moves a kernel of one batch to other points. Its scratch space is kept if that is enough.
    pub(crate) fn moved_to(mut self, points: &Points) -> Self {
        let shared = &mut self.shared;
        let batch = Batch::new(shared.batches[0].program.clone(), points);
        if shared.largest_tile(&batch) > shared.largest_tile(&shared.batches[0]) {
            shared.workspaces.fill_with(Mutex::default);
        }
        shared.batches[0] = batch;
        shared.is_slight = schedule::is_slight(&shared.shape, &shared.batches);
        self.chunks = schedule::schedule(&shared.shape, &shared.batches);
        self
    }

    /// About how many bytes a kernel takes to run `program` at `points` points on `threads` threads.
    pub fn bytes_needed(
        shape: &Shape,
        program: &Compiled<T>,
        points: usize,
        threads: usize,
    ) -> f64 {
        let chunks = schedule::chunk_count(shape, points.saturating_mul(program.channels));
        let copies = 2 + chunks.min(threads * (1 + chunks.ilog2() as usize));
        let neurons: usize = shape.hidden().iter().sum();
        let tile = schedule::tile_points(shape, program.channels) * 4 * program.activation_outputs;
        let values =
            [(copies, shape.weight_count()), (points, program.columns), (threads * tile, neurons)];
        values.iter().map(|&(count, len)| count as f64 * len as f64).sum::<f64>()
            * size_of::<T>() as f64
    }

    /// The same network and batches on `device`.
    pub fn on_device(&self, device: &Device) -> candle_core::Result<DeviceKernel> {
        DeviceKernel::new(&self.shared.shape, &self.shared.batches, device)
    }

    /// The number of flat weights.
    pub fn weight_count(&self) -> usize {
        self.shared.shape.weight_count()
    }

    /// The length of the vector of rows.
    pub fn row_count(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.row_count).sum()
    }

    /// Computes the rows at the flat `weights`.
    pub fn rows(&mut self, weights: &[T], rows: &mut [T]) {
        self.shared.packing.pack(weights, &mut self.shared.weights);
        self.shared.sweep(&self.chunks, rows, None::<&fn(usize, T) -> T>);
    }

    /// Computes the rows, and in the same pass the sum of their gradients, each multiplied by
    /// `adjoint(index, value)`.
    pub fn rows_and_gradient(
        &mut self,
        weights: &[T],
        adjoint: impl Fn(usize, T) -> T + Sync,
        rows: &mut [T],
        gradient: &mut [T],
    ) {
        let shared = &mut self.shared;
        shared.packing.pack(weights, &mut shared.weights);
        shared.packing.pack_transposes(weights, &mut shared.weights);
        if let Some(sum) = shared.sweep(&self.chunks, rows, Some(&adjoint)) {
            shared.packing.unpack(&sum, 0, gradient);
            lock(&shared.spare_gradients).push(sum);
        }
    }
}

impl<T: Real> Shared<T> {
    /// Runs `chunks`. With an adjoint, it gives the sum of their packed gradients.
    fn sweep(
        &self,
        chunks: &[Chunk],
        rows: &mut [T],
        adjoint: Option<&impl Adjoint<T>>,
    ) -> Option<Aligned<T>> {
        if let [chunk] = chunks {
            return self.run(chunk, rows, adjoint);
        }
        let (left, right) = chunks.split_at(chunks.len() / 2);
        let (left_rows, right_rows) =
            rows.split_at_mut(left.iter().map(|chunk| chunk.row_count).sum());
        let mut first = || self.sweep(left, left_rows, adjoint);
        let mut second = || self.sweep(right, right_rows, adjoint);
        let (sum, terms) = match self.is_slight && rayon::current_thread_index().is_none() {
            true => (first(), second()),
            false => rayon::join(first, second),
        };
        let (mut sum, terms) = sum.zip(terms)?;
        sum.iter_mut().zip(terms.iter()).for_each(|(sum, &term)| *sum += term);
        lock(&self.spare_gradients).push(terms);
        Some(sum)
    }

    fn run(
        &self,
        chunk: &Chunk,
        mut rows: &mut [T],
        adjoint: Option<&impl Adjoint<T>>,
    ) -> Option<Aligned<T>> {
        let mut guard = self.lock_workspace();
        let space = guard.get_or_insert_with(|| self.new_workspace());
        let mut backward = adjoint.map(|adjoint| (adjoint, self.zero_gradient()));
        for tile in &chunk.tiles {
            let pass = self.pass(tile.batch, tile.points.clone());
            let values;
            (values, rows) = rows.split_at_mut(tile.rows.len());
            pass.forward(space, values);
            if let Some((adjoint, gradient)) = &mut backward {
                let of_row = |row: usize| adjoint(tile.rows.start + row, values[row]);
                pass.backward(space, of_row, 0, gradient);
            }
        }
        backward.map(|(_, gradient)| gradient)
    }

    fn zero_gradient(&self) -> Aligned<T> {
        let Some(mut spare) = lock(&self.spare_gradients).pop() else {
            return Aligned::zeros(self.packing.len());
        };
        spare.fill(T::zero());
        spare
    }

    fn pass(&self, batch: usize, points: Range<usize>) -> Pass<'_, T> {
        let (batch, padded_points) =
            (&self.batches[batch], points.len().next_multiple_of(self.lanes));
        Pass {
            set: self.set,
            packing: &self.packing,
            weights: &self.weights,
            batch,
            points,
            padded_points,
        }
    }

    fn lock_workspace(&self) -> MutexGuard<'_, Option<Workspace<T>>> {
        let thread = rayon::current_thread_index().unwrap_or(0) % self.workspaces.len();
        lock(&self.workspaces[thread])
    }

    fn largest_tile(&self, batch: &Batch<T>) -> usize {
        schedule::tile_points(&self.shape, batch.program.channels).min(batch.points)
    }

    fn new_workspace(&self) -> Workspace<T> {
        let loads: Vec<_> =
            self.batches.iter().map(|batch| (&*batch.program, self.largest_tile(batch))).collect();
        Workspace::new(&self.packing, self.lanes, &loads)
    }
}
