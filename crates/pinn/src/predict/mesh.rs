//! The points of a grid that lie in the domain, and the cells between them.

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
    /// The number of points of the whole grid.
    total: usize,
    /// A bit for each of them.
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

    /// The points inside, at most `size` at a time.
    pub fn blocks(&self, size: usize) -> impl Iterator<Item = Points> {
        let block = move |start: usize| {
            let mut kept = Vec::new();
            for (index, point) in (start..).zip(self.grid.points(start..start + size).iter()) {
                if self.is_inside(index) {
                    kept.extend_from_slice(point);
                }
            }
            Points::from_rows(self.dimension, kept)
        };
        (0..self.total).step_by(size).map(block).filter(|points| !points.is_empty())
    }

    /// The corners of each cell that has all of them inside, one cell after another, as positions
    /// among the points inside. The grid must have at most three axes.
    pub fn corners(&self) -> impl Iterator<Item = u32> {
        let strides: Vec<usize> =
            (0..self.dimension as u32).rev().map(|power| self.per_axis.pow(power)).collect();
        let offset = |corner: &[usize; 3]| corner.iter().zip(&strides).map(|(c, s)| c * s).sum();
        let (offsets, count) = (CORNERS.each_ref().map(offset), 1 << self.dimension);
        let corners =
            move |index: usize| offsets.into_iter().take(count).map(move |o: usize| index + o);
        let starts_cell = move |&index: &usize| {
            strides.iter().all(|stride| index / stride % self.per_axis + 1 < self.per_axis)
                && corners(index).all(|corner| self.is_inside(corner))
        };
        (0..self.total).filter(starts_cell).flat_map(corners).map(|corner| self.position(corner))
    }

    fn is_inside(&self, index: usize) -> bool {
        self.inside[index / WORD] >> (index % WORD) & 1 == 1
    }

    fn position(&self, index: usize) -> u32 {
        let earlier = self.inside[index / WORD] & ((1 << (index % WORD)) - 1);
        self.before[index / WORD] + earlier.count_ones()
    }
}
