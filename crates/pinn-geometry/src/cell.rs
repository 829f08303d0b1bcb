//! Sets as unions of boxes, for integrating over them and covering them.

use crate::boundary::overlays;
use crate::patch::Patch;
use crate::span::{self, Span};
use crate::{Domain, Grid, Place, Points, Rng, Sampler, strata};

/// How far from 1 a sum of surveyed shares may be through rounding alone.
const SHARE_SLACK: f64 = 1e-9;

/// A box of the domain or of its boundary. The cells of one set do not overlap, and together
/// they contain it.
#[derive(Clone, Debug)]
pub struct Cell {
    spans: Vec<Span>,
    size: f64,
    share: f64,
    /// With the index of the place that each belongs to. The domain has none.
    patches: Vec<(usize, Patch)>,
}

impl Cell {
    /// The domain itself.
    pub fn of_domain(domain: &Domain) -> Self {
        Self { spans: domain.bounds().to_vec(), size: 1.0, share: 1.0, patches: Vec::new() }
    }

    /// The cells of Gamma, the union of the `places` that are not pinned, face by face.
    pub fn of_boundary(places: &[&Place]) -> Vec<Self> {
        let overlays = overlays(places);
        overlays.iter().flat_map(|face| Self::of_patches(&face.patches, &face.owners)).collect()
    }

    /// The cells of one place, pinned or not, which they know by the index 0.
    pub fn of_place(place: &Place) -> Vec<Self> {
        place.patches.iter().flat_map(|patch| Self::of_patches(&[patch], &[0])).collect()
    }

    fn of_patches(patches: &[&Patch], owners: &[usize]) -> Vec<Self> {
        let cell = |strata: &[strata::Stratum]| Self {
            spans: strata[0].cell.clone(),
            size: patches[0].size * strata::share_of_box(&strata[0].cell, &patches[0].spans),
            share: strata.iter().map(|stratum| stratum.share_of_cell).sum(),
            patches: owners.iter().copied().zip(patches.iter().copied().cloned()).collect(),
        };
        strata::stratify(patches).chunk_by(|a, b| a.cell == b.cell).map(cell).collect()
    }

    /// The least and the greatest value of each coordinate.
    pub fn spans(&self) -> &[(f64, f64)] {
        &self.spans
    }

    /// The axes along which it extends.
    pub fn free_axes(&self) -> Vec<usize> {
        span::free_axes(&self.spans)
    }

    /// The measure of the box, relative to the other cells of its set.
    pub fn size(&self) -> f64 {
        self.size
    }

    /// The outward normal, on a face.
    pub fn normal(&self) -> Option<&[f64]> {
        self.patches.first()?.1.normal.as_deref()
    }

    /// Whether all of the box belongs to the set, as far as a survey of the filters can tell.
    pub fn is_filled(&self) -> bool {
        self.share > 1.0 - SHARE_SLACK
    }

    /// Whether a point of the box belongs to the set.
    pub fn keeps(&self, point: &[f64]) -> bool {
        self.patches.is_empty() || self.patches.iter().any(|(_, patch)| patch.keeps(point))
    }

    /// Whether a point of the box belongs to the place with this index.
    pub fn keeps_for(&self, place: usize, point: &[f64]) -> bool {
        self.patches.iter().any(|(owner, patch)| *owner == place && patch.keeps(point))
    }

    /// `count` points strictly inside the box, with its normal.
    pub fn sample(&self, count: usize, sampler: Sampler, rng: &mut Rng) -> Points {
        let mut points = Points::new(self.spans.len());
        sampler.spread(&self.spans, count, rng, |at| points.push_with_normal(at, self.normal()));
        points
    }

    /// The closed grid with `per_axis` points along each free axis.
    pub fn grid(&self, per_axis: usize) -> Grid {
        Grid::new(&self.spans, per_axis)
    }
}
