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
        let mut halton: Vec<_> = match self {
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
                    for (fraction, digits) in fractions.iter_mut().zip(&mut halton) {
                        *fraction = digits.next(rng);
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
    /// Those of the next index, the lowest first.
    digits: Vec<usize>,
    /// By place and digit, what that adds to `cell`.
    worths: Vec<Vec<usize>>,
    /// The digits mirrored about the point pick this one of so many `cells`.
    cell: usize,
    cells: usize,
}

impl Digits {
    fn new(base: usize, count: usize, rng: &mut Rng) -> Self {
        let places = count.saturating_sub(1).checked_ilog(base).map_or(0, |log| log + 1);
        let shuffle = |place: u32| {
            let unit = base.pow(places - 1 - place);
            let mut worths: Vec<usize> = (0..base).map(|digit| digit * unit).collect();
            for i in 0..base.min(count) {
                worths.swap(i, i + rng.below(base - i));
            }
            worths
        };
        let worths: Vec<_> = (0..places).map(shuffle).collect();
        let cell = worths.iter().map(|worths| worths[0]).sum();
        Self { digits: vec![0; worths.len()], worths, cell, cells: base.pow(places) }
    }

    /// A random point of the next cell.
    fn next(&mut self, rng: &mut Rng) -> f64 {
        let fraction = (self.cell as f64 + rng.uniform()) / self.cells as f64;
        for (digit, worths) in self.digits.iter_mut().zip(&self.worths) {
            self.cell -= worths[*digit];
            *digit = if *digit + 1 == worths.len() { 0 } else { *digit + 1 };
            self.cell += worths[*digit];
            if *digit != 0 {
                break;
            }
        }
        fraction
    }
}
