//! The Gram matrix of a Jacobian that is never held whole.

use faer::{Mat, MatRef};
use pinn_loss::Squares;

use crate::dense::{Cholesky, add_gram};

/// Terms whose gradients are held at once.
const BLOCK_TERMS: usize = 512;

/// Some columns of a Jacobian: those of a network's layers from `first_layer` on.
#[derive(Debug)]
pub struct Columns<'a, 'b> {
    /// The terms.
    pub squares: &'a mut Squares<'b>,
    /// All the weights of the network.
    pub weights: &'a [f64],
    /// The first layer whose weights are free.
    pub first_layer: usize,
    /// The number of free weights.
    pub count: usize,
}

/// The lower triangle of `J^T J`. Its storage is reused.
#[derive(Clone, Debug)]
pub struct Gram {
    pub(crate) lower: Mat<f64>,
    /// The last block of gradients, one after another.
    pub(crate) gradients: Vec<f64>,
    part: Vec<f64>,
}

impl Default for Gram {
    fn default() -> Self {
        Self { lower: Mat::new(), gradients: Vec::new(), part: Vec::new() }
    }
}

impl Gram {
    fn clear(&mut self, size: usize) {
        self.lower.resize_with(size, size, |_, _| 0.0);
        self.lower.fill(0.0);
    }

    /// Forms `J^T J`, where `J` has the columns of each of `parts` side by side. `prepare` may
    /// change each block of gradients first, given the index of its first term.
    pub fn of_columns(
        &mut self,
        parts: &mut [Columns],
        mut prepare: impl FnMut(usize, &mut [f64]),
    ) {
        let (size, terms) = (parts.iter().map(|part| part.count).sum(), parts[0].squares.count());
        self.clear(size);
        for start in (0..terms).step_by(BLOCK_TERMS) {
            let (block, mut column) = (start..terms.min(start + BLOCK_TERMS), 0);
            self.gradients.resize(block.len() * size, 0.0);
            for Columns { squares, weights, first_layer, count } in parts.iter_mut() {
                if *count == size {
                    squares.jacobian(weights, block.clone(), *first_layer, &mut self.gradients);
                    break;
                }
                self.part.resize(block.len() * *count, 0.0);
                squares.jacobian(weights, block.clone(), *first_layer, &mut self.part);
                for (whole, part) in self.gradients.chunks_mut(size).zip(self.part.chunks(*count)) {
                    whole[column..][..*count].copy_from_slice(part);
                }
                column += *count;
            }
            prepare(start, &mut self.gradients);
            add_gram(
                self.lower.as_mut(),
                MatRef::from_column_major_slice(&self.gradients, size, block.len()),
                1.0,
            );
        }
    }

    /// `J^T J` for a Jacobian of `size` columns that is held whole, row after row.
    pub fn of_gradients(gradients: &[f64], size: usize) -> Self {
        let mut gram = Self::default();
        gram.clear(size);
        let columns = MatRef::from_column_major_slice(gradients, size, gradients.len() / size);
        add_gram(gram.lower.as_mut(), columns, 1.0);
        gram
    }

    /// Forms `J J^T`, which is the smaller when there are fewer terms than weights.
    pub(crate) fn of_rows(&mut self, squares: &mut Squares, weights: &[f64]) {
        let terms = squares.count();
        self.clear(terms);
        self.gradients.resize(terms * weights.len(), 0.0);
        squares.jacobian(weights, 0..terms, 0, &mut self.gradients);
        add_gram(
            self.lower.as_mut(),
            MatRef::from_row_major_slice(&self.gradients, terms, weights.len()),
            1.0,
        );
    }

    /// The factor with each diagonal entry raised by the share `ridge` of itself, or by more if
    /// rounding calls for it, and the share that was used.
    pub fn factor_with_ridge(&self, ridge: f64) -> Option<(Cholesky, f64)> {
        let (size, mut cholesky) = (self.lower.nrows(), Cholesky::default());
        // A weight with no effect at all still needs a pivot.
        let floor = 1e-9 * self.trace(0..size) / size as f64;
        let mut ridges = [1.0, 1e2, 1e4, 1e7].into_iter().map(|more| more * ridge);
        let ridge = ridges.find(|ridge| {
            cholesky.factor(self.matrix(), |i| ridge * (self.lower[(i, i)] + floor))
        })?;
        Some((cholesky, ridge))
    }

    /// The lower triangle.
    pub(crate) fn matrix(&self) -> MatRef<'_, f64> {
        self.lower.as_ref()
    }

    /// The sum of the diagonal entries in `range`.
    pub(crate) fn trace(&self, range: std::ops::Range<usize>) -> f64 {
        range.map(|i| self.lower[(i, i)]).sum()
    }
}
