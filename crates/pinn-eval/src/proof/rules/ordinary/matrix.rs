//! Dense matrices of intervals.

use std::ops::{Add, Index, IndexMut, Mul, Range};

use pinn_interval::Interval;

/// Stands for every matrix whose entries lie in its own.
#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    pub rows: usize,
    pub columns: usize,
    /// Row by row.
    pub entries: Vec<Interval>,
}

impl Matrix {
    pub fn from_fn(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> Interval) -> Self {
        let mut entries = Vec::with_capacity(rows * columns);
        (0..rows).for_each(|i| entries.extend((0..columns).map(|j| entry(i, j))));
        Self { rows, columns, entries }
    }

    pub fn zero(rows: usize, columns: usize) -> Self {
        Self { rows, columns, entries: vec![Interval::ZERO; rows * columns] }
    }

    pub fn map(mut self, change: impl Fn(Interval) -> Interval) -> Self {
        self.entries.iter_mut().for_each(|entry| *entry = change(*entry));
        self
    }

    pub fn scaled(self, factor: Interval) -> Self {
        self.map(|entry| factor * entry)
    }

    /// The largest absolute value of each entry.
    pub fn magnitudes(self) -> Self {
        self.map(|entry| Interval::point(entry.magnitude()))
    }

    pub fn plus_identity(mut self) -> Self {
        (0..self.rows).for_each(|i| self[(i, i)] = self[(i, i)] + Interval::ONE);
        self
    }

    pub fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |i, j| self[(j, i)])
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        Self::from_fn(rows.len(), self.columns, |i, j| self[(rows.start + i, j)])
    }

    pub fn combined(mut self, other: &Self, both: impl Fn(Interval, Interval) -> Interval) -> Self {
        self.entries.iter_mut().zip(&other.entries).for_each(|(a, &b)| *a = both(*a, b));
        self
    }

    pub fn is_defined(&self) -> bool {
        self.entries.iter().all(|entry| entry.is_defined())
    }
}

impl Index<(usize, usize)> for Matrix {
    type Output = Interval;

    fn index(&self, (row, column): (usize, usize)) -> &Interval {
        &self.entries[row * self.columns + column]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut Interval {
        &mut self.entries[row * self.columns + column]
    }
}

impl Add<&Matrix> for Matrix {
    type Output = Self;

    fn add(self, other: &Self) -> Self {
        self.combined(other, Interval::add)
    }
}

impl Mul for &Matrix {
    type Output = Matrix;

    /// It is quick if the left factor is sparse.
    fn mul(self, other: Self) -> Matrix {
        let mut product = Matrix::zero(self.rows, other.columns);
        for i in 0..self.rows {
            for k in (0..self.columns).filter(|&k| self[(i, k)] != Interval::ZERO) {
                for j in (0..other.columns).filter(|&j| other[(k, j)] != Interval::ZERO) {
                    product[(i, j)] = product[(i, j)] + self[(i, k)] * other[(k, j)];
                }
            }
        }
        product
    }
}
