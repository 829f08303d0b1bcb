//! Symmetric matrices on all cores. The blocks are fixed and faer runs each on one thread, so the
//! thread count changes no bit.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::{matmul, triangular};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

/// Blocks of at most this many rows and columns go to one thread.
const BLOCK: usize = 256;
/// The columns that a Cholesky factorisation takes at a time.
const PANEL: usize = 128;

/// About half of `len`, in whole registers.
fn half(len: usize) -> usize {
    (len / 2).next_multiple_of(24).min(len)
}

/// `sum += factor * a * b^T`.
fn add_product(sum: MatMut<f64>, a: MatRef<f64>, b: MatRef<f64>, factor: f64) {
    if sum.nrows().max(sum.ncols()) <= BLOCK {
        matmul(sum, Accum::Add, a, b.transpose(), factor, Par::Seq);
    } else if sum.nrows() >= sum.ncols() {
        let middle = half(sum.nrows());
        let ((top, bottom), (a_top, a_bottom)) =
            (sum.split_at_row_mut(middle), a.split_at_row(middle));
        rayon::join(
            || add_product(top, a_top, b, factor),
            || add_product(bottom, a_bottom, b, factor),
        );
    } else {
        let middle = half(sum.ncols());
        let ((left, right), (b_top, b_bottom)) =
            (sum.split_at_col_mut(middle), b.split_at_row(middle));
        rayon::join(
            || add_product(left, a, b_top, factor),
            || add_product(right, a, b_bottom, factor),
        );
    }
}

/// Adds `factor * a * a^T` to the lower triangle of `sum`.
pub fn add_gram(sum: MatMut<f64>, a: MatRef<f64>, factor: f64) {
    if sum.nrows() <= BLOCK {
        return triangular::matmul(
            sum,
            TriangularLower,
            Accum::Add,
            a,
            Rectangular,
            a.transpose(),
            Rectangular,
            factor,
            Par::Seq,
        );
    }
    let middle = half(sum.nrows());
    let ((first, _, corner, second), (top, bottom)) =
        (sum.split_at_mut(middle, middle), a.split_at_row(middle));
    let triangles =
        || rayon::join(|| add_gram(first, top, factor), || add_gram(second, bottom, factor));
    rayon::join(triangles, || add_product(corner, bottom, top, factor));
}

/// `rows = rows * lower^-T`.
fn divide_rows(lower: MatRef<f64>, rows: MatMut<f64>) {
    if rows.nrows() <= BLOCK {
        return solve_lower_triangular_in_place(lower, rows.transpose_mut(), Par::Seq);
    }
    let middle = half(rows.nrows());
    let (top, bottom) = rows.split_at_row_mut(middle);
    rayon::join(|| divide_rows(lower, top), || divide_rows(lower, bottom));
}

/// The Cholesky factor of a damped Gram matrix. Its storage is reused.
#[derive(Clone, Debug)]
pub struct Cholesky(Mat<f64>);

impl Default for Cholesky {
    fn default() -> Self {
        Self(Mat::new())
    }
}

impl Cholesky {
    /// Factors the lower triangle of `gram` with `damping(i)` added along its diagonal. False if
    /// rounding leaves that short of positive definite.
    pub fn factor(&mut self, gram: MatRef<f64>, damping: impl Fn(usize) -> f64) -> bool {
        let size = gram.nrows();
        self.0.resize_with(size, size, |_, _| 0.0);
        self.0.copy_from_triangular_lower(gram);
        (0..size).for_each(|i| self.0[(i, i)] += damping(i));
        let mut scratch =
            MemBuffer::new(cholesky_in_place_scratch::<f64>(PANEL, Par::Seq, Default::default()));
        let mut rest = self.0.as_mut();
        while rest.nrows() > 0 {
            let width = PANEL.min(rest.nrows());
            let (mut diagonal, _, mut below, mut trailing) = rest.split_at_mut(width, width);
            let stack = MemStack::new(&mut scratch);
            if cholesky_in_place(
                diagonal.rb_mut(),
                Default::default(),
                Par::Seq,
                stack,
                Default::default(),
            )
            .is_err()
            {
                return false;
            }
            divide_rows(diagonal.rb(), below.rb_mut());
            add_gram(trailing.rb_mut(), below.rb(), -1.0);
            rest = trailing;
        }
        true
    }

    /// Divides each of `vectors`, which lie one after another, by the factor.
    pub(crate) fn precondition(&self, vectors: &mut [f64]) {
        let size = self.0.nrows();
        vectors.par_chunks_mut(PANEL * size).for_each(|vectors| {
            let columns = MatMut::from_column_major_slice_mut(vectors, size, vectors.len() / size);
            solve_lower_triangular_in_place(self.0.as_ref(), columns, Par::Seq);
        });
    }

    /// Turns coefficients of preconditioned columns into those of the columns themselves.
    pub(crate) fn undo_preconditioning(&self, vector: &mut [f64]) {
        let column = MatMut::from_column_major_slice_mut(vector, self.0.nrows(), 1);
        solve_upper_triangular_in_place(self.0.transpose(), column, Par::Seq);
    }

    /// Solves with the leading block of the matrix that is as large as `vector`.
    pub fn solve(&self, vector: &mut [f64]) {
        let size = vector.len();
        let (lower, mut column) = (
            self.0.submatrix(0, 0, size, size),
            MatMut::from_column_major_slice_mut(vector, size, 1),
        );
        solve_lower_triangular_in_place(lower, column.rb_mut(), Par::Seq);
        solve_upper_triangular_in_place(lower.transpose(), column, Par::Seq);
    }
}

/// The inner product.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    faer::RowRef::from_slice(a) * faer::ColRef::from_slice(b)
}

/// A combination of some vectors that is orthogonal to the other modes.
#[derive(Clone, Debug)]
pub struct Mode {
    /// The coefficients, of length 1 together.
    pub direction: Vec<f64>,
    /// The squared length of the combination.
    pub square: f64,
}

/// The eigenpairs of the Gram matrix of a few `vectors`. None if that is not finite.
pub fn modes(vectors: &[impl AsRef<[f64]>]) -> Vec<Mode> {
    let count = vectors.len();
    let gram = Mat::from_fn(count, count, |i, j| dot(vectors[i].as_ref(), vectors[j].as_ref()));
    let is_usable = count > 0 && gram.is_all_finite();
    let Some(Ok(eigen)) = is_usable.then(|| gram.self_adjoint_eigen(faer::Side::Lower)) else {
        return Vec::new();
    };
    let mode = |i| Mode {
        direction: eigen.U().col(i).iter().copied().collect(),
        square: eigen.S()[i].max(0.0),
    };
    (0..count).map(mode).collect()
}
