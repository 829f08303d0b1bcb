//! What a model in one variable says about short pieces of its cell.

use crate::{Interval, TaylorModel};

/// A function on a piece of a cell.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// Holds every value there.
    pub range: Interval,
    /// Holds the mean. Its width falls with the square of the piece's length.
    pub mean: Interval,
}

impl TaylorModel {
    /// The function on each of `count` equal pieces of its cell, from the low end. The model must
    /// come from an arithmetic with one variable.
    pub fn pieces(&self, count: usize) -> Vec<Piece> {
        let (model, whole) = (&self.model, |n: usize| Interval::point(n as f64));
        let terms = || model.coefficients.iter().map(|&c| Interval::point(c));
        // On [-1, 1] these bound the first and the second derivative of the polynomial.
        let (mut slope, mut bend) = (Interval::ZERO, Interval::ZERO);
        for (power, term) in terms().enumerate().skip(1) {
            slope = slope + whole(power) * term.abs();
            bend = bend + whole(power * (power - 1)) * term.abs();
        }
        let (half, remainder) = (Interval::ONE / whole(count), Interval::point(model.remainder));
        let [swing, sag] = [slope * half, bend * half.powi(2) / whole(6)]
            .map(|offset| Interval::ball(0.0, (offset + remainder).upper()));
        let piece = |index: usize| {
            let centre = whole(2 * index + 1) * half - Interval::ONE;
            let value = terms().rev().fold(Interval::ZERO, |sum, term| sum * centre + term);
            let range = (value + swing).meet(self.range());
            Piece { range, mean: (value + sag).meet(range) }
        };
        (0..count).map(piece).collect()
    }
}
