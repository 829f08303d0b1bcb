//! Ways to spread points over a box.

use std::fmt;
use std::str::FromStr;

use crate::Rng;
use crate::span::{self, Span};

/// How points are spread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sampler {
    /// Independent and uniform.
    Uniform,
    /// Midpoints of cells of equal volume, as close to a regular grid as the count allows.
    Grid,
    /// A Halton sequence with randomly permuted digits. Each point is uniform.
    #[default]
    LowDiscrepancy,
}

/// A name that is not that of a [`Sampler`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a sampler; use `uniform`, `grid` or `low-discrepancy`")]
pub struct UnknownSampler(String);

impl Sampler {
    /// Every sampler.
    pub const ALL: [Self; 3] = [Self::Uniform, Self::Grid, Self::LowDiscrepancy];

    /// Calls `visit` with `count` points of a box, strictly inside along each axis that is free.
    pub fn spread(
        self,
        spans: &[Span],
        count: usize,
        rng: &mut Rng,
        mut visit: impl FnMut(&[f64]),
    ) {
        let axes = span::free_axes(spans);
        let mut point: Vec<f64> = spans.iter().map(|span| span.0).collect();
        let mut fractions = vec![0.0; axes.len()];
        let halton: Vec<_> = match self {
            Self::LowDiscrepancy => {
                primes().take(axes.len()).map(|base| Digits::new(base, count, rng)).collect()
            }
            Self::Uniform | Self::Grid => Vec::new(),
        };
        for index in 0..count {
            match self {
                Self::Uniform => fractions.fill_with(|| rng.uniform()),
                Self::Grid => cell_midpoint(index, count, &mut fractions),
                Self::LowDiscrepancy => {
                    for (fraction, digits) in fractions.iter_mut().zip(&halton) {
                        *fraction = digits.reflect(index, rng);
                    }
                }
            }
            for (&axis, &fraction) in axes.iter().zip(&fractions) {
                point[axis] = span::inside(spans[axis], fraction);
            }
            visit(&point);
        }
    }
}

impl fmt::Display for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Uniform => "uniform",
            Self::Grid => "grid",
            Self::LowDiscrepancy => "low-discrepancy",
        })
    }
}

impl FromStr for Sampler {
    type Err = UnknownSampler;

    fn from_str(name: &str) -> Result<Self, UnknownSampler> {
        let found = Self::ALL.into_iter().find(|sampler| sampler.to_string() == name);
        found.ok_or_else(|| UnknownSampler(name.to_owned()))
    }
}

/// The midpoint of cell `index` of `count` in the unit cube. Each axis in turn is cut into slabs
/// whose widths are in proportion to their numbers of cells, which differ by at most one.
fn cell_midpoint(mut index: usize, mut count: usize, fractions: &mut [f64]) {
    let dimension = fractions.len();
    for (axis, fraction) in fractions.iter_mut().enumerate() {
        let slabs = (count as f64).powf(1.0 / (dimension - axis) as f64).round() as u128;
        let start = |slab: u128| (slab * count as u128).div_ceil(slabs) as usize;
        let slab = index as u128 * slabs / count as u128;
        let (first, end) = (start(slab), start(slab + 1));
        *fraction = (first + end) as f64 / (2 * count) as f64;
        (index, count) = (index - first, end - first);
    }
}

fn primes() -> impl Iterator<Item = usize> {
    (2..).filter(|&n: &usize| (2..=n.isqrt()).all(|factor| !n.is_multiple_of(factor)))
}

/// One axis of the Halton sequence. Permuting the digits removes the correlation between large
/// neighbouring bases, which ruins the plain sequence past about ten dimensions.
struct Digits {
    base: usize,
    permutations: Vec<Vec<usize>>,
}

impl Digits {
    fn new(base: usize, count: usize, rng: &mut Rng) -> Self {
        let places = count.saturating_sub(1).checked_ilog(base).map_or(0, |log| log + 1);
        let shuffle = |_| {
            let mut digits: Vec<usize> = (0..base).collect();
            for i in 0..base.min(count) {
                digits.swap(i, i + rng.below(base - i));
            }
            digits
        };
        Self { base, permutations: (0..places).map(shuffle).collect() }
    }

    /// The digits of `index` mirrored about the point, followed by random ones.
    fn reflect(&self, mut index: usize, rng: &mut Rng) -> f64 {
        let (mut cell, mut cells) = (0, 1);
        for permutation in &self.permutations {
            cell = cell * self.base + permutation[index % self.base];
            cells *= self.base;
            index /= self.base;
        }
        (cell as f64 + rng.uniform()) / cells as f64
    }
}
