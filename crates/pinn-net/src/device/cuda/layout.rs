//! Divides the work on a GPU, and says where each value lies. It depends on the work alone.
//!
//! The points go through the network in *loads* that bound the memory. The gradient is first summed
//! in *parts*: a matrix between hidden layers has one for each slice of a load's rows, and every
//! other weight one for each block of threads.

use std::ops::Range;

use crate::{Batch, Layer, Real, Shape};

/// As in `passes.cu`.
pub const LANES: usize = 32;
pub const WARPS: usize = 8;
const TERMS_AT_ONCE: usize = 16;
/// Enough blocks to fill the largest GPUs.
const AMPLE_BLOCKS: usize = 1024;
/// More parts take longer to add up than they save, unless each block has many points.
const FEW_BLOCKS: usize = 256;
const MANY_POINTS: usize = 64;
/// The values of all the layers in one load.
const LOAD_BYTES: usize = 512 << 20;
/// The parts of one matrix, and those of all other weights, hold about this many values at most.
const PART_VALUES: usize = 1 << 21;
const SLICE_ROWS: usize = 64;
const FEW_SLICES: usize = 128;
const LONG_SLICE_ROWS: usize = 1024;

/// Points that go through the network together.
pub struct Load {
    pub points: Range<usize>,
    /// One for each point and channel.
    pub rows: usize,
}

/// A hidden layer.
pub struct Hidden {
    pub flat: Layer,
    /// Among the parts: the first of its bias, and of its matrix unless it is the first layer.
    pub bias_parts: usize,
    pub matrix_parts: usize,
}

pub struct Layout {
    pub shape: Shape,
    pub layers: Vec<Hidden>,
    pub loads: Vec<Load>,
    pub slices: usize,
    /// Blocks along the points, in the kernels that sum over them.
    pub head_blocks: usize,
    pub backward_blocks: usize,
    /// How many parts each of the latter leaves.
    pub block_parts: usize,
    pub part_count: usize,
}

/// The `Place` of each point and the `Terms` of each weight, as in `passes.cu`.
pub struct Tables {
    pub places: Vec<u32>,
    pub terms: Vec<u32>,
}

impl Layout {
    /// `programs` has the index of each batch's. `None` if an index needs more than 32 bits.
    pub fn new<T: Real>(
        shape: &Shape,
        batches: &[Batch<T>],
        programs: &[usize],
    ) -> Option<(Self, Tables)> {
        let (neurons, widest) = (shape.hidden().iter().sum::<usize>(), shape.widest());
        let load_rows = LOAD_BYTES / size_of::<T>() / (2 * neurons + widest + shape.outputs());
        let (loads, places) = divide(batches, programs, load_rows)?;
        let points = loads.iter().map(|load| load.points.len()).max()?;
        let rows = loads.iter().map(|load| load.rows).max()?;

        let flats: Vec<Layer> = shape.layers().take(shape.hidden().len()).collect();
        let inner = flats[1..].iter().map(|flat| flat.matrix.len());
        let block_parts = shape.weight_count() - inner.clone().sum::<usize>();
        let slices = (PART_VALUES / inner.max().unwrap_or(1)).min(rows / SLICE_ROWS);
        let head_blocks = points.div_ceil(WARPS).min(AMPLE_BLOCKS);
        let backward_blocks =
            (AMPLE_BLOCKS / widest.div_ceil(LANES)).min(PART_VALUES / block_parts).max(16);
        let mut layout = Self {
            shape: shape.clone(),
            layers: Vec::new(),
            loads,
            slices: slices.clamp(1, FEW_SLICES.max(rows / LONG_SLICE_ROWS)),
            head_blocks,
            backward_blocks: backward_blocks
                .min(head_blocks)
                .min(FEW_BLOCKS.max(points / MANY_POINTS)),
            block_parts,
            part_count: 0,
        };
        let terms = layout.place_parts(flats);
        u32::try_from(layout.part_count).ok()?;
        Some((layout, Tables { places, terms }))
    }

    /// The blocks' parts come first, in rows that are the flat weights less the inner matrices.
    fn place_parts(&mut self, flats: Vec<Layer>) -> Vec<u32> {
        let (mut terms, mut skipped) = (Vec::new(), 0);
        let mut add = |weights: Range<usize>, first: usize, stride: usize, count: usize| {
            let own = (first..first + weights.len()).flat_map(|first| [first, stride, count, 0]);
            terms.extend(own.map(|word| word as u32));
        };
        self.part_count = self.backward_blocks * self.block_parts;
        let (last, end) = (flats.len() - 1, self.shape.weight_count());
        for (index, flat) in flats.into_iter().enumerate() {
            let matrix_parts = self.part_count;
            if index > 0 {
                add(flat.matrix.clone(), matrix_parts, flat.matrix.len(), self.slices);
                self.part_count += flat.matrix.len() * self.slices;
                skipped += flat.matrix.len();
            }
            let start = if index == 0 { 0 } else { flat.bias.start };
            let weights = start..if index == last { end } else { flat.bias.end };
            add(weights, start - skipped, self.block_parts, self.backward_blocks);
            self.layers.push(Hidden { bias_parts: flat.bias.start - skipped, matrix_parts, flat });
        }
        terms
    }

    /// The rows in each slice of `load`. Rows past the load's own must be zero.
    pub fn slice_rows(&self, load: &Load) -> usize {
        load.rows.div_ceil(self.slices).next_multiple_of(4)
    }

    /// The warps that share the parts of each weight.
    pub fn total_warps(&self) -> usize {
        let parts = if self.layers.len() > 1 { self.slices } else { self.backward_blocks };
        parts.div_ceil(TERMS_AT_ONCE).clamp(WARPS / 2, 2 * WARPS)
    }

    /// The rows that a layer's matrix needs.
    pub fn room(&self) -> usize {
        self.loads.iter().map(|load| self.slice_rows(load) * self.slices).max().unwrap_or(0)
    }
}

/// Loads of about equal size, and the places of their points.
fn divide<T: Real>(
    batches: &[Batch<T>],
    programs: &[usize],
    most_rows: usize,
) -> Option<(Vec<Load>, Vec<u32>)> {
    let channels = |batch: &Batch<T>| batch.program().channels.len();
    let total: usize = batches.iter().map(|batch| batch.point_count() * channels(batch)).sum();
    let enough = total.div_ceil(total.div_ceil(most_rows.max(1)).max(1));
    let (mut loads, mut places) = (Vec::<Load>::new(), Vec::new());
    let (mut point, mut column, mut row) = (0, 0, 0);
    for (batch, &program) in batches.iter().zip(programs) {
        for _ in 0..batch.point_count() {
            if loads.last().is_none_or(|load| load.rows >= enough) {
                loads.push(Load { points: point..point, rows: 0 });
            }
            let load = loads.last_mut()?;
            places.extend([program, load.rows, column, row].map(|word| word as u32));
            point += 1;
            (load.points.end, load.rows) = (point, load.rows + channels(batch));
            column += batch.program().fixed.outputs().len();
            row += batch.program().head.forward.outputs().len();
        }
    }
    u32::try_from(column.max(row)).ok().map(|_| (loads, places))
}
