//! Polynomials with a remainder, and the rounding errors of their sums and products.
//!
//! Every variable runs over [-1, 1], so no monomial exceeds 1 in size, and an error in a coefficient
//! moves the polynomial by no more than itself. An overflow leaves a coefficient or the remainder
//! infinite or NaN, and so the range undefined.

use crate::basis::Basis;
use crate::lanes::{Eight, Lanes, sum_of_eight, vectorised};
use crate::rounding::{ROUNDING, above};
use crate::{Interval, MAX_ORDER};

/// Stands for every function that is within `remainder` of the polynomial at each point.
#[derive(Clone, Debug)]
pub(crate) struct Model<L = f64> {
    /// Of the first monomials of the basis; at least one. The rest are 0.
    pub coefficients: Vec<L>,
    pub remainder: L,
}

/// The sum of the absolute values, in floats.
#[inline(always)]
pub(crate) fn size<L: Lanes>(coefficients: &[L]) -> L {
    let (rows, rest) = coefficients.as_chunks::<8>();
    let mut sum = L::splat(0.0);
    if !rows.is_empty() {
        let mut sums = [sum; 8];
        for row in rows {
            for (sum, c) in sums.iter_mut().zip(row) {
                *sum = *sum + c.size();
            }
        }
        sum = sum_of_eight(|i| sums[i]);
    }
    for c in rest {
        sum = sum + c.size();
    }
    sum
}

/// [`size`], for callers that are not [`vectorised`] themselves.
pub(crate) fn vectorised_size<L: Lanes>(coefficients: &[L]) -> L {
    vectorised(
        #[inline(always)]
        || size(coefficients),
    )
}

/// By degree, the [`size`] of the terms that have at least that degree.
#[inline(always)]
pub(crate) fn tails<L: Lanes>(coefficients: &[L], basis: &Basis) -> [L; MAX_ORDER + 2] {
    let mut tails = [L::splat(0.0); MAX_ORDER + 2];
    for degree in (0..=basis.monomials[coefficients.len() - 1].degree).rev() {
        let own = &coefficients[basis.of_degree(degree, coefficients.len())];
        tails[degree] = tails[degree + 1] + size(own);
    }
    tails
}

/// The middle of each interval, and a bound on its distance from the ends.
pub(crate) fn balls<L: Lanes>(values: &L::Intervals) -> (L, L) {
    let middle = L::from_fn(|i| values[i].middle());
    (middle, L::from_fn(|i| (values[i] - Interval::point(middle.lane(i))).magnitude()))
}

impl Model {
    /// Runs from the low end of `span` to the high end as variable `index` runs from -1 to 1.
    pub fn variable(index: usize, span: Interval) -> Self {
        let half = |end| Interval::point(end) * Interval::point(0.5);
        let (low, high) = (half(span.lower()), half(span.upper()));
        let (mut model, slope) = (Self::constant(&[low + high]), Self::constant(&[high - low]));
        model.coefficients.resize(index + 1, 0.0);
        model.coefficients.push(slope.coefficients[0]);
        model.remainder = above(model.remainder + slope.remainder, 1);
        model
    }
}

impl Model<Eight> {
    /// With `model(i)` in lane `i`.
    pub fn pack<'a>(model: impl Fn(usize) -> &'a Model) -> Self {
        let terms = (0..Eight::COUNT).map(|i| model(i).coefficients.len()).max().unwrap_or(1);
        let lanes: [&[f64]; Eight::COUNT] = std::array::from_fn(|i| &model(i).coefficients[..]);
        let term = |k| Eight::from_fn(|i| *lanes[i].get(k).unwrap_or(&0.0));
        let remainder = Eight::from_fn(|i| model(i).remainder);
        Self { coefficients: (0..terms).map(term).collect(), remainder }
    }

    pub fn lane(&self, index: usize) -> Model {
        let coefficients = self.coefficients.iter().map(|c| c.lane(index)).collect();
        Model { coefficients, remainder: self.remainder.lane(index) }
    }
}

impl<L: Lanes> Model<L> {
    pub fn constant(values: &L::Intervals) -> Self {
        let (middle, remainder) = balls(values);
        Self { coefficients: vec![middle], remainder }
    }

    /// The range without the terms at positions `1..from`.
    pub fn range_from(&self, from: usize) -> L::Intervals {
        let rest = self.coefficients.get(from..).unwrap_or_default();
        let radius = (vectorised_size(rest) + self.remainder).above(rest.len() + 1);
        L::intervals(|i| Interval::ball(self.coefficients[0].lane(i), radius.lane(i)))
    }

    pub fn range(&self) -> L::Intervals {
        self.range_from(1)
    }

    pub fn negated(&self) -> Self {
        Self { coefficients: self.coefficients.iter().map(|&c| -c).collect(), ..*self }
    }

    /// `self + sign * other`, where `sign` is 1 or -1. Each sum is off by one rounding of itself.
    pub fn plus(mut self, sign: f64, other: &Self) -> Self {
        let count = other.coefficients.len();
        self.coefficients.resize(count.max(self.coefficients.len()), L::splat(0.0));
        let sums = &mut self.coefficients[..count];
        let size = vectorised(
            #[inline(always)]
            || {
                for (sum, &term) in sums.iter_mut().zip(&other.coefficients) {
                    *sum = *sum + L::splat(sign) * term;
                }
                size(sums)
            },
        );
        let rounding = size * L::splat(ROUNDING);
        self.remainder = (self.remainder + other.remainder + rounding).above(count + 3);
        self
    }

    /// `(p + r)(q + s)` is the part of `pq` up to the degree `order`, plus the rest of `pq`, plus
    /// `ps + rq + rs`.
    pub fn times(&self, other: &Self, basis: &Basis, order: usize) -> Self {
        let (a, b) = (&self.coefficients[..], &other.coefficients[..]);
        if a.len() > b.len() {
            return other.times(self, basis, order);
        }
        vectorised(
            #[inline(always)]
            || {
                let (coefficients, tails) =
                    (truncated_product(a, b, basis, order), tails(b, basis));
                let (size_a, size_b) = (size(a), tails[0]);
                let (dropped, exposure) = losses(a, &tails, basis, order);
                let rounding = ((exposure + size_a) * size_b) * L::splat(ROUNDING);
                let carried =
                    self.remainder * (size_b + other.remainder) + other.remainder * size_a;
                let remainder = (dropped + rounding + carried).above(3 * (a.len() + b.len()) + 4);
                Self { coefficients, remainder }
            },
        )
    }
}

/// The terms of `a * b` up to the degree `order`.
///
/// A term of `a` adds once to each coefficient. The high terms, which are small, go first, so the
/// large ones are rounded only a few times.
#[inline(always)]
fn truncated_product<L: Lanes>(a: &[L], b: &[L], basis: &Basis, order: usize) -> Vec<L> {
    if let &[factor] = a {
        return b.iter().take(basis.ends[order]).map(|&term| factor * term).collect();
    }
    let degree = |terms: &[L]| basis.monomials[terms.len() - 1].degree;
    let length = basis.ends[order.min(degree(a) + degree(b))];
    let mut all = vec![L::splat(0.0); length];
    let product = &mut all[..];
    for (index, &factor) in a.iter().enumerate().take(basis.ends[order]).rev() {
        if factor == L::splat(0.0) {
            continue;
        }
        let partners = basis.ends[order - basis.monomials[index].degree];
        for (&position, &coefficient) in basis.products[index][..partners].iter().zip(b) {
            let sum = &mut product[position as usize];
            *sum = *sum + factor * coefficient;
        }
    }
    all
}

/// For a [`truncated_product`] with a factor that has these [`tails`]: the summed sizes of the terms
/// above the order, and the sum of the size of each term of `a` times the most additions that one of
/// its products goes through.
#[inline(always)]
fn losses<L: Lanes>(a: &[L], tails: &[L], basis: &Basis, order: usize) -> (L, L) {
    let zero = L::splat(0.0);
    let (mut dropped, mut exposure, mut added) = (zero, zero, zero);
    for (&factor, monomial) in a.iter().zip(&basis.monomials).rev() {
        if factor == zero {
            continue;
        }
        let first_dropped = (order + 1).saturating_sub(monomial.degree);
        dropped = dropped + factor.size() * tails[first_dropped];
        if first_dropped > 0 {
            added = added + factor.size();
            exposure = exposure + added;
        }
    }
    (dropped, exposure)
}
