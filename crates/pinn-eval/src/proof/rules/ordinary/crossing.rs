//! What `e' = A(t) e + S(t) r` does across one segment, for all `A` and `S` in their enclosures.
//!
//! The segment is cut into cells of length `h`. If `W` holds every transition matrix within a cell,
//! the one across it lies in `I + h mean(A) + h^2/2 A A W`: put `Y = I + int A Y` into itself.

use pinn_interval::{Interval, Piece, TaylorModel};

use super::matrix::Matrix;
use super::search;

/// At the end of a cell, `|e|` is at most `reach` times `|e|` at the start of the segment, plus
/// `forced`. Within the cell it is at most the larger of that and its value at the cell's start.
/// Each column of `forced` belongs to a residual of 1 in one row.
struct Cell {
    reach: Matrix,
    forced: Matrix,
}

/// At the end of the segment, `e` is within `forced` of `transition` times `e` at the start.
pub(super) struct Crossing {
    pub transition: Matrix,
    pub forced: Matrix,
    cells: Vec<Cell>,
}

impl Crossing {
    /// `rates` are models of [`super::System::rates`], for a state with `size` entries.
    pub fn new(rates: &[TaylorModel], size: usize, length: Interval) -> Option<Self> {
        rates.iter().all(|rate| rate.range().is_defined()).then_some(())?;
        let (rows, overall) = (rates.len() / size - size, jacobian(rates, size));
        let count = search::cell_count(&overall, length)?;
        let h = length / Interval::point(count as f64);
        let (within, half) = (transitions_within(&overall, h)?, h * Interval::point(0.5));

        let pieces: Vec<Vec<Piece>> = rates.iter().map(|rate| rate.pieces(count)).collect();
        let (pieces, transition) = (&pieces, Matrix::zero(size, size).plus_identity());
        let mut crossing = Self { transition, forced: Matrix::zero(size, rows), cells: Vec::new() };
        for piece in (0..count).map(|cell| move |index: usize| pieces[index][cell]) {
            let a = Matrix::from_fn(size, size, |i, j| piece(i * size + j).range);
            let mean = Matrix::from_fn(size, size, |i, j| piece(i * size + j).mean);
            let s = Matrix::from_fn(size, rows, |i, j| piece(size * size + i * rows + j).range);
            let slope = &a * &within;
            let across = ((&a * &slope).scaled(half) + &mean).scaled(h).plus_identity();
            // `|I + t slope|` is convex in `t`, so the bound is largest at an end of the cell.
            let step = slope.scaled(h).plus_identity().magnitudes();
            let push = (&within * &s).scaled(h).magnitudes();
            let reach = &step * &crossing.transition.clone().magnitudes();
            crossing.transition = &across * &crossing.transition;
            crossing.forced = (&step * &crossing.forced + &push).magnitudes();
            crossing.cells.push(Cell { reach, forced: crossing.forced.clone() });
        }
        Some(crossing)
    }

    /// A bound on `|e|` over the segment, given one at its `start`.
    pub fn peak(&self, start: &Matrix) -> Matrix {
        let bounds = self.cells.iter().map(|cell| &cell.reach * start + &cell.forced);
        bounds.fold(start.clone(), |peak, bound| peak.combined(&bound, Interval::max))
    }
}

/// The range of `A`.
pub(super) fn jacobian(rates: &[TaylorModel], size: usize) -> Matrix {
    Matrix::from_fn(size, size, |i, j| rates[i * size + j].range())
}

/// Holds every transition matrix over a time of at most `h`. With `P = h |A|`, it differs from the
/// identity by at most `P + P^2 + ...`.
fn transitions_within(a: &Matrix, h: Interval) -> Option<Matrix> {
    let p = a.clone().scaled(h).magnitudes();
    let rough = geometric_sum(&p, &p)?.map(|sum| sum.hull(-sum)).plus_identity();
    Some((a * &rough).scaled(h.hull(Interval::ZERO)).plus_identity())
}

/// An upper bound on `b + C b + C^2 b + ...`, where neither has a negative entry. Any `w` that is at
/// least `b + C w`, and not negative, exceeds every partial sum.
pub(super) fn geometric_sum(c: &Matrix, b: &Matrix) -> Option<Matrix> {
    let w = search::series_bound(c, b)?.magnitudes();
    let image = c * &w + b;
    let is_above =
        image.entries.iter().zip(&w.entries).all(|(image, w)| image.upper() <= w.lower());
    is_above.then_some(w)
}
