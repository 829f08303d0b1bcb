//! Polynomials with a remainder, and the rounding errors of their sums and products.
//!
//! Every variable runs over [-1, 1], so no monomial exceeds 1 in size, and an error in a coefficient
//! moves the polynomial by no more than itself. A float sum of `n` products is off by at most
//! `n * EPSILON` times the sum of their sizes, which is twice the classical bound. An overflow
//! leaves a coefficient or the remainder infinite or NaN, and so the range undefined.

use crate::Interval;
use crate::basis::Basis;
use crate::rounding::above;

/// Stands for every function that is within `remainder` of the polynomial at each point.
#[derive(Clone, Debug)]
pub(crate) struct Model {
    /// Of the first monomials of the basis; at least one. The rest are 0.
    pub coefficients: Vec<f64>,
    pub remainder: f64,
}

pub(crate) fn size(coefficients: &[f64]) -> f64 {
    coefficients.iter().map(|c| c.abs()).sum()
}

impl Model {
    pub fn constant(value: Interval) -> Self {
        let middle = value.middle();
        let remainder = (value - Interval::point(middle)).magnitude();
        Self { coefficients: vec![middle], remainder }
    }

    /// Runs from the low end of `span` to the high end as variable `index` runs from -1 to 1.
    pub fn variable(index: usize, span: Interval) -> Self {
        let half = |end| Interval::point(end) * Interval::point(0.5);
        let (low, high) = (half(span.lower()), half(span.upper()));
        let (mut model, slope) = (Self::constant(low + high), Self::constant(high - low));
        model.coefficients.resize(index + 1, 0.0);
        model.coefficients.push(slope.coefficients[0]);
        model.remainder = above(model.remainder + slope.remainder, 1);
        model
    }

    /// The range without the terms at positions `1..from`.
    pub fn range_from(&self, from: usize) -> Interval {
        let rest = self.coefficients.get(from..).unwrap_or_default();
        Interval::ball(self.coefficients[0], above(size(rest) + self.remainder, rest.len() + 1))
    }

    pub fn range(&self) -> Interval {
        self.range_from(1)
    }

    pub fn negated(&self) -> Self {
        Self { coefficients: self.coefficients.iter().map(|c| -c).collect(), ..*self }
    }

    /// `self + sign * other`, where `sign` is 1 or -1.
    pub fn plus(mut self, sign: f64, other: &Self) -> Self {
        let count = other.coefficients.len();
        self.coefficients.resize(count.max(self.coefficients.len()), 0.0);
        for (sum, term) in self.coefficients.iter_mut().zip(&other.coefficients) {
            *sum += sign * term;
        }
        let rounding = f64::EPSILON * size(&self.coefficients[..count]);
        self.remainder = above(self.remainder + other.remainder + rounding, count + 3);
        self
    }

    /// `(p + r)(q + s)` is the part of `pq` within the order, plus the rest of `pq`, plus
    /// `ps + rq + rs`.
    pub fn times(&self, other: &Self, basis: &Basis) -> Self {
        let (a, b) = (&self.coefficients[..], &other.coefficients[..]);
        if a.len() > b.len() {
            return other.times(self, basis);
        }
        let (coefficients, dropped) = match a {
            [factor] => (b.iter().map(|c| factor * c).collect(), 0.0),
            _ => truncated_product(a, b, basis),
        };
        let (size_a, size_b) = (size(a), size(b));
        // No coefficient sums more products than `a` has terms.
        let rounding = (size_a * size_b) * (a.len() as f64 * f64::EPSILON);
        let carried = self.remainder * (size_b + other.remainder) + other.remainder * size_a;
        let remainder = above(dropped + rounding + carried, 2 * (a.len() + b.len()) + 4);
        Self { coefficients, remainder }
    }

    /// For each column of `matrix`, which has a row of `width` weights for each of `inputs`, their
    /// weighted sum. The inner loops run along a row, so they vectorise.
    pub fn combinations(inputs: &[&Self], matrix: &[f64], width: usize) -> Vec<Self> {
        let terms = inputs.iter().map(|input| input.coefficients.len()).max().unwrap_or(1);
        let (mut sums, mut remainders) = (vec![0.0; terms * width], vec![0.0; width]);
        for (input, row) in inputs.iter().zip(matrix.chunks_exact(width)) {
            for (coefficient, sums) in input.coefficients.iter().zip(sums.chunks_exact_mut(width)) {
                sums.iter_mut().zip(row).for_each(|(sum, weight)| *sum += weight * coefficient);
            }
            let rounding = size(&input.coefficients) * (inputs.len() as f64 * f64::EPSILON);
            let error = above(input.remainder + rounding, terms + 2);
            remainders.iter_mut().zip(row).for_each(|(sum, weight)| *sum += weight.abs() * error);
        }
        let column = |j: usize| Self {
            coefficients: sums[j..].iter().step_by(width).copied().collect(),
            remainder: above(remainders[j], inputs.len() + 1),
        };
        (0..width).map(column).collect()
    }
}

/// The terms of `a * b` within the order, and the summed sizes of the others.
fn truncated_product(a: &[f64], b: &[f64], basis: &Basis) -> (Vec<f64>, f64) {
    let mut product = vec![0.0; basis.len()];
    // Later terms of `a` have fewer partners, so the tail of `b` that they drop only grows.
    let (mut dropped, mut tail, mut partners) = (0.0, 0.0, b.len());
    for (factor, positions) in a.iter().zip(&basis.products) {
        if positions.len() < partners {
            tail += size(&b[positions.len()..partners]);
            partners = positions.len();
        }
        dropped += factor.abs() * tail;
        for (&position, coefficient) in positions.iter().zip(b) {
            product[position as usize] += factor * coefficient;
        }
    }
    (product, dropped)
}
