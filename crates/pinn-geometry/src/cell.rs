//! Sets as unions of boxes, for integrating over them and covering them.

use pinn_expr::{Expr, Graph};

use crate::boundary::overlays;
use crate::patch::Patch;
use crate::span::{self, Span};
use crate::strata::Stratum;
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
    normal: Option<Vec<f64>>,
    /// The places on it, by index, and their filters.
    filters: Vec<(usize, Expr)>,
    /// The set is where the filters pass or fail in one of these ways, or else all of the box.
    patterns: Option<Vec<Vec<bool>>>,
}

impl Cell {
    /// The domain itself.
    pub fn of_domain(domain: &Domain) -> Self {
        let spans = domain.bounds().to_vec();
        Self { spans, size: 1.0, share: 1.0, normal: None, filters: Vec::new(), patterns: None }
    }

    /// The cells of Gamma, the union of the `places` that are not pinned, face by face.
    pub fn of_boundary(places: &[&Place]) -> Vec<Self> {
        let overlays = overlays(places);
        overlays.iter().flat_map(|face| Self::of_patches(&face.patches, &face.owners)).collect()
    }

    /// The cells of one place, which they know by the index 0.
    pub fn of_place(place: &Place) -> Vec<Self> {
        Self::of_boundary(&[place])
    }

    fn of_patches(patches: &[&Patch], owners: &[usize]) -> Vec<Self> {
        let strata = strata::stratify(patches);
        strata.chunk_by(|a, b| a.cell == b.cell).map(|same| Self::of_strata(same, owners)).collect()
    }

    /// The union of strata that lie in one box.
    pub(crate) fn of_strata(strata: &[Stratum], owners: &[usize]) -> Self {
        let Stratum { patches, cell, .. } = &strata[0];
        let is_whole = patches.iter().all(|patch| patch.is_whole());
        Self {
            spans: cell.clone(),
            size: patches[0].size * strata::share_of_box(cell, &patches[0].spans),
            share: strata.iter().map(|stratum| stratum.share_of_cell).sum(),
            normal: patches[0].normal.clone(),
            filters: owners.iter().copied().zip(patches.iter().map(|p| p.formula)).collect(),
            patterns: (!is_whole).then(|| strata.iter().map(|s| s.members.clone()).collect()),
        }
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
        self.normal.as_deref()
    }

    /// Whether all of the box belongs to the set, as far as a survey of the filters can tell.
    pub fn is_filled(&self) -> bool {
        self.share > 1.0 - SHARE_SLACK
    }

    /// The places that touch its face, by index, each with a formula that is 1 where it holds.
    pub fn filters(&self) -> &[(usize, Expr)] {
        &self.filters
    }

    /// A formula that is 1 where the box belongs to the set, and 0 elsewhere.
    pub fn indicator(&self, graph: &mut Graph) -> Expr {
        let Some(patterns) = &self.patterns else { return Expr::ONE };
        let matches = |pattern: &Vec<bool>| {
            self.filters.iter().zip(pattern).fold(Expr::ONE, |product, (&(_, filter), &passes)| {
                let factor = if passes { filter } else { graph.sub(Expr::ONE, filter) };
                graph.mul(product, factor)
            })
        };
        let terms: Vec<Expr> = patterns.iter().map(matches).collect();
        graph.sum(terms)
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
