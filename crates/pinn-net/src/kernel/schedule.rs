//! Divides the points into tiles, which fit in cache, and chunks, which threads take.
//!
//! The division depends on the work alone. Each chunk sums its own gradient, and the chunks are
//! added in a fixed order, so the thread count cannot change a result.

use std::ops::Range;

use super::Batch;
use crate::Shape;

/// A chunk has its own gradient to clear and add, which this many matrix rows outweigh.
const AMPLE_CHUNK_ROWS: usize = 384;
/// Small problems are cut finer, into at most `SMALL_CHUNKS`, while a chunk keeps this many rows
/// and this many multiplications: below that, handing it to another core costs more than it saves.
const LEAST_CHUNK_ROWS: usize = 96;
const LEAST_CHUNK_PRODUCTS: usize = 150_000;
const SMALL_CHUNKS: usize = 8;
const MOST_CHUNKS: usize = 256;
/// The most weights that all the chunks' gradients may hold, unless the chunks are few.
const GRADIENT_BUDGET: usize = 1 << 25;
const ALWAYS_AFFORDED: usize = 4;

/// Waking a sleeping pool and waiting for it takes about as long as this many multiplications.
const WAKING_PRODUCTS: usize = 1_000_000;

/// Some points of one batch that go through the network together.
#[derive(Clone, Debug)]
pub struct Tile {
    pub batch: usize,
    pub points: Range<usize>,
    /// Their values among those of all batches.
    pub rows: Range<usize>,
}

/// Tiles that one thread takes together.
#[derive(Clone, Debug, Default)]
pub struct Chunk {
    pub tiles: Vec<Tile>,
    pub row_count: usize,
}

/// The most matrix rows (points times channels) in a tile: few enough that a layer's values share
/// the cache with its weights, and enough to pay for loading those.
fn tile_rows(shape: &Shape) -> usize {
    match shape.hidden() {
        // With no matrix between hidden layers, only the tile's own values need to stay in cache.
        [width] => (16_384 / width).clamp(16, 192),
        _ => (24_576 / shape.widest()).clamp(96, 144),
    }
}

/// The most points in a tile.
pub fn tile_points(shape: &Shape, channels: usize) -> usize {
    (tile_rows(shape) / channels).max(2)
}

/// A power of two, so that the work halves evenly.
pub fn chunk_count(shape: &Shape, matrix_rows: usize) -> usize {
    let weights = shape.weight_count();
    let small = matrix_rows / LEAST_CHUNK_ROWS.max(LEAST_CHUNK_PRODUCTS / weights);
    let wanted = small.min(SMALL_CHUNKS).max(matrix_rows / AMPLE_CHUNK_ROWS);
    1 << wanted
        .min(MOST_CHUNKS)
        .min((GRADIENT_BUDGET / weights).max(ALWAYS_AFFORDED))
        .max(1)
        .ilog2()
}

fn matrix_rows<T>(batches: &[Batch<T>]) -> usize {
    batches.iter().map(|batch| batch.points * batch.program.channels).sum()
}

/// Whether a thread outside the pool does better to run all the chunks itself.
pub fn is_slight<T>(shape: &Shape, batches: &[Batch<T>]) -> bool {
    matrix_rows(batches).saturating_mul(shape.weight_count()) < WAKING_PRODUCTS
}

/// The chunks, in the order of the batches and their points.
pub fn schedule<T>(shape: &Shape, batches: &[Batch<T>]) -> Vec<Chunk> {
    let total = matrix_rows(batches);
    let count = chunk_count(shape, total);
    let mut chunks = vec![Chunk::default(); count];
    let (mut work_before, mut rows_before) = (0, 0);
    for (index, batch) in batches.iter().enumerate() {
        let (channels, rows) = (batch.program.channels, batch.program.rows);
        let first_point = |chunk: usize| {
            let work = (total * chunk / count).saturating_sub(work_before);
            ((work + channels / 2) / channels).min(batch.points)
        };
        for (chunk, Chunk { tiles, row_count }) in chunks.iter_mut().enumerate() {
            let (start, end) = (first_point(chunk), first_point(chunk + 1));
            let size = tile_points(shape, channels);
            for first in (start..end).step_by(size) {
                let points = first..end.min(first + size);
                let rows = rows_before + points.start * rows..rows_before + points.end * rows;
                *row_count += rows.len();
                tiles.push(Tile { batch: index, points, rows });
            }
        }
        work_before += batch.points * channels;
        rows_before += batch.points * rows;
    }
    chunks
}
