//! Tight bounds on one model, by expanding its polynomial anew on parts of its cell.
//!
//! That costs far less than another enclosure of the function, and leaves the remainder as it is.

use crate::Interval;
use crate::basis::Basis;
use crate::model::{Model, size};
use crate::rounding::above;

/// A model on a part of the cell, in variables that run over [-1, 1] on that part.
pub(super) struct Zoom {
    pub model: Model,
    /// The part, in the variables of the whole cell. Its ends are exact: see [`Zoom::halves`].
    pub spans: Vec<Interval>,
}

impl Zoom {
    pub fn whole(model: &Model, basis: &Basis) -> Self {
        Self { model: model.clone(), spans: vec![Interval::new(-1.0, 1.0); basis.variables] }
    }

    /// The work of halving and bounding it.
    pub fn work(&self) -> usize {
        300 + 20 * self.model.coefficients.len()
    }

    /// The polynomial at the centre of the part.
    pub fn centre(&self) -> f64 {
        self.model.coefficients[0]
    }

    /// Holds the parameters of the part, if those of the whole cell are `cell`.
    pub fn parameters(&self, cell: &[Interval]) -> Vec<Interval> {
        cell.iter().zip(&self.spans).map(|(&span, &part)| span.part(part)).collect()
    }

    /// A monomial in which every power is even lies in [0, 1], and any other in [-1, 1].
    pub fn range(&self, basis: &Basis) -> Interval {
        let Model { coefficients, remainder } = &self.model;
        let (mut down, mut up) = (*remainder, *remainder);
        for (&c, monomial) in coefficients.iter().zip(&basis.monomials).skip(1) {
            let is_square = monomial.factors.iter().all(|factor| factor.power % 2 == 0);
            down += if is_square && c > 0.0 { 0.0 } else { c.abs() };
            up += if is_square && c < 0.0 { 0.0 } else { c.abs() };
        }
        let [down, up] = [down, up].map(|sum| above(sum, coefficients.len()));
        Interval::point(coefficients[0]) + Interval::new(-down, up)
    }

    /// An upper bound on the mean of the absolute value. That of the linear part is at most its
    /// root mean square, and `|x^k|` has the mean `1/(k + 1)`.
    pub fn mean_magnitude(&self, basis: &Basis) -> f64 {
        let Model { coefficients, remainder } = &self.model;
        let (mut linear, mut rest) = (vec![Interval::point(coefficients[0])], *remainder);
        let root_of_three = Interval::point(3.0).sqrt();
        for (&c, monomial) in coefficients.iter().zip(&basis.monomials).skip(1) {
            let divisor: usize = monomial.factors.iter().map(|factor| factor.power + 1).product();
            match monomial.degree {
                1 => linear.push(Interval::point(c) / root_of_three),
                _ => rest += c.abs() / divisor as f64,
            }
        }
        (Interval::norm(&linear) + Interval::point(above(rest, coefficients.len() + 1))).upper()
    }

    /// Near the mean of the absolute value of the polynomial, if that is nearly linear. No bound.
    pub fn typical_magnitude(&self, basis: &Basis) -> f64 {
        let slopes = self.model.coefficients.iter().skip(1).take(basis.variables);
        slopes.fold(self.centre().abs(), |largest, slope| largest.max(slope.abs() / 2.0))
    }

    /// The longest side, if there is a variable.
    pub fn longest_axis(&self) -> Option<usize> {
        let width = |axis: usize| self.spans[axis].width();
        (0..self.spans.len()).max_by(|&a, &b| width(a).total_cmp(&width(b)))
    }

    /// Moves the highest degrees into the remainder, as far as they sum to less than `allowance`.
    pub fn trim(&mut self, basis: &Basis, mut allowance: f64) {
        let Model { coefficients, remainder } = &mut self.model;
        for &end in basis.ends.iter().rev() {
            let Some(tail) = coefficients.get(end..).filter(|tail| !tail.is_empty()) else {
                continue;
            };
            let dropped = size(tail);
            allowance -= dropped;
            if allowance < 0.0 {
                return;
            }
            *remainder = above(*remainder + dropped, tail.len() + 1);
            coefficients.truncate(end);
        }
    }

    /// The low and the high half along `axis`; `None` once their ends might not be exact.
    ///
    /// There `x` is `(y - 1)/2` or `(y + 1)/2`, and `x^k` gives `y^j` the share `C(k, j)/2^k` with
    /// a sign. The shares are exact and sum to 1, and a new coefficient sums at most `order + 1`
    /// products, so that many roundings of the size of the polynomial bound the error.
    pub fn halves(&self, axis: usize, basis: &Basis) -> Option<[Self; 2]> {
        let spans = self.spans[axis].halves().filter(|_| self.spans[axis].width() > 1e-12)?;
        let Model { coefficients, remainder } = &self.model;
        let [mut low, mut high] = [(); 2].map(|()| vec![0.0; coefficients.len()]);
        for (mut position, &c) in coefficients.iter().enumerate() {
            let power = basis.monomials[position].factor(axis).map_or(0, |factor| factor.power);
            for (steps, share) in SHARES[power][..=power].iter().enumerate() {
                high[position] += c * share;
                low[position] += if steps % 2 == 0 { c * share } else { -c * share };
                position = basis.monomials[position].factor(axis).map_or(0, |f| f.lowered);
            }
        }
        let rounding = size(coefficients) * ((basis.order + 1) as f64 * f64::EPSILON);
        let remainder = above(remainder + rounding, coefficients.len() + 2);
        let half = |coefficients, span| Self {
            model: Model { coefficients, remainder },
            spans: [&self.spans[..axis], &[span], &self.spans[axis + 1..]].concat(),
        };
        Some([half(low, spans[0]), half(high, spans[1])])
    }
}

/// `C(k, j)/2^k`. With `k` below 53 they are floats.
static SHARES: [[f64; crate::MAX_ORDER + 1]; crate::MAX_ORDER + 1] = {
    let mut shares = [[0.0; crate::MAX_ORDER + 1]; crate::MAX_ORDER + 1];
    shares[0][0] = 1.0;
    let mut k = 1;
    while k <= crate::MAX_ORDER {
        let mut j = 0;
        while j <= k {
            shares[k][j] =
                0.5 * (shares[k - 1][j] + if j > 0 { shares[k - 1][j - 1] } else { 0.0 });
            j += 1;
        }
        k += 1;
    }
    shares
};

/// The variable that has most part in the terms of `model` from `degree` on, if it has any.
pub(super) fn heaviest_axis(model: &Model, basis: &Basis, degree: usize) -> Option<usize> {
    let mut weights = vec![0.0; basis.variables];
    let terms = model.coefficients.iter().zip(&basis.monomials);
    for (c, monomial) in terms.skip_while(|(_, monomial)| monomial.degree < degree) {
        for factor in &monomial.factors {
            weights[factor.variable] += c.abs() * factor.power as f64;
        }
    }
    let axes = (0..basis.variables).filter(|&axis| weights[axis] > 0.0);
    axes.max_by(|&a, &b| weights[a].total_cmp(&weights[b]))
}

/// The axis to halve so that the remainder falls most: it behaves like the highest terms.
pub(super) fn blamed_axis(model: &Model, basis: &Basis) -> Option<usize> {
    heaviest_axis(model, basis, basis.order.saturating_sub(1))
}
