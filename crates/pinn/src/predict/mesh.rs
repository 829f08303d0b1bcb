//! The points of a grid that lie in the domain, and the cells between them.

use std::ops::Range;

use pinn_geometry::{Domain, Grid, Points};
use pinn_problem::MAX_POINTS;
use rayon::prelude::*;

use crate::Error;

const WORD: usize = u64::BITS as usize;
/// The corners of a hexahedron in VTK's order. A quadrilateral and a line have the first of them.
const CORNERS: [[usize; 3]; 8] =
    [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]];

#[derive(Debug)]
pub struct Mesh {
    grid: Grid,
    dimension: usize,
    per_axis: usize,
    total: usize,
    /// A bit for each point of the whole grid.
    inside: Vec<u64>,
    /// How many are inside before each word of `inside`, and at last in all.
    before: Vec<u32>,
}

impl Mesh {
    pub fn new(domain: &Domain, per_axis: usize) -> Result<Self, Error> {
        let (grid, dimension) = (domain.grid(per_axis), domain.dimension());
        let remedy = "choose another size, or list the points in a CSV file";
        let total =
            grid.len().filter(|total| (1..=MAX_POINTS).contains(total)).ok_or_else(|| {
                Error::Argument(format!(
                    "a grid must have from 1 to {MAX_POINTS} points, and this one has \
                 {per_axis}^{dimension}; {remedy}"
                ))
            })?;
        let word = |start: usize| match domain.is_box() {
            true => u64::MAX >> (start + WORD).saturating_sub(total),
            false => (grid.points(start..start + WORD).iter().enumerate())
                .fold(0, |word, (bit, point)| word | u64::from(domain.contains(point)) << bit),
        };
        let inside: Vec<u64> = (0..total).into_par_iter().step_by(WORD).map(word).collect();
        let mut before = vec![0];
        for (index, word) in inside.iter().enumerate() {
            before.push(before[index] + word.count_ones());
        }
        let mesh = Self { grid, dimension, per_axis, total, inside, before };
        match mesh.len() {
            0 => {
                Err(Error::Argument(format!("no point of this grid lies in the domain; {remedy}")))
            }
            _ => Ok(mesh),
        }
    }

    pub fn len(&self) -> usize {
        self.before[self.inside.len()] as usize
    }

    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The number of points of the whole grid.
    pub fn total(&self) -> usize {
        self.total
    }

    /// Of the grid's points with these indices, those inside.
    pub fn points(&self, indices: Range<usize>) -> Points {
        let mut kept = Points::new(self.dimension);
        for (index, point) in indices.clone().zip(self.grid.points(indices).iter()) {
            if self.is_inside(index) {
                kept.push(point);
            }
        }
        kept
    }

    /// The number of cells that have all their corners inside.
    pub fn cell_count(&self) -> usize {
        self.cell_starts(&self.corner_offsets()).count()
    }

    /// Gives `visit` the corners of each of those cells, as positions among the points inside.
    pub fn each_cell<E>(&self, mut visit: impl FnMut(&[u32]) -> Result<(), E>) -> Result<(), E> {
        let (offsets, mut corners) = (self.corner_offsets(), Vec::new());
        self.cell_starts(&offsets).try_for_each(|start| {
            corners.clear();
            corners.extend(offsets.iter().map(|offset| self.position(start + offset)));
            visit(&corners)
        })
    }

    /// By axis, how far apart the indices of neighbours are.
    fn strides(&self) -> impl Iterator<Item = usize> {
        (0..self.dimension as u32).rev().map(|power| self.per_axis.pow(power))
    }

    /// From the first corner of a cell to each. The grid must have at most three axes.
    fn corner_offsets(&self) -> Vec<usize> {
        let offset =
            |corner: &[usize; 3]| corner.iter().zip(self.strides()).map(|(c, s)| c * s).sum();
        CORNERS[..1 << self.dimension].iter().map(offset).collect()
    }

    fn cell_starts(&self, offsets: &[usize]) -> impl Iterator<Item = usize> {
        let has_cells = |&line: &usize| {
            self.strides().all(|stride| line / stride % self.per_axis + 1 < self.per_axis)
        };
        let lines = (0..self.total).step_by(self.per_axis).filter(has_cells);
        let starts = lines.flat_map(|line| line..line + self.per_axis - 1);
        starts.filter(|start| offsets.iter().all(|offset| self.is_inside(start + offset)))
    }

    fn is_inside(&self, index: usize) -> bool {
        self.inside[index / WORD] >> (index % WORD) & 1 == 1
    }

    fn position(&self, index: usize) -> u32 {
        let earlier = self.inside[index / WORD] & ((1 << (index % WORD)) - 1);
        self.before[index / WORD] + earlier.count_ones()
    }
}
