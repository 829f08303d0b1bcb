//! Where a condition holds.

use std::collections::{BTreeMap, BTreeSet};

use pinn_expr::{Expr, Graph};

use crate::patch::Patch;
use crate::{Domain, Face, Grid, Pin, Points, Rng, Sampler, Side, span, strata};

/// The points of a side at which a filter is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FacePart {
    /// The side.
    pub side: Side,
    /// 1 inside the part and 0 outside, as a formula in the coordinates and the normal.
    pub filter: Expr,
}

impl FacePart {
    /// All of `face`, the end of an interval.
    pub fn whole(face: Face) -> Self {
        Self { side: Side::Face(face), filter: Expr::ONE }
    }

    /// The spatial boundary of `domain` less the parts that are `named`.
    pub fn rest(graph: &mut Graph, domain: &Domain, named: &[Self]) -> Vec<Self> {
        let outside = outside_by_side(graph, named);
        let part = |side| Self { side, filter: outside.get(&side).copied().unwrap_or(Expr::ONE) };
        domain.spatial_sides().into_iter().map(part).collect()
    }
}

/// For each side among `parts`, the filter that is 1 where none of them holds.
fn outside_by_side(graph: &mut Graph, parts: &[FacePart]) -> BTreeMap<Side, Expr> {
    let mut outside = BTreeMap::new();
    for part in parts {
        let so_far = outside.entry(part.side).or_insert(Expr::ONE);
        let outside_part = graph.sub(Expr::ONE, part.filter);
        *so_far = graph.mul(*so_far, outside_part);
    }
    outside
}

/// Why a selection is not a [`Place`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PlaceError {
    /// Nothing is selected, or only a set without area.
    #[error("it selects no points")]
    Empty,
    /// The filter has no value at this point.
    #[error("its filter is undefined at {0:?}")]
    FilterUndefined(Vec<f64>),
    /// The filter uses a field, or a normal where there is none.
    #[error("its filter uses something other than the position")]
    FilterNeedsMore,
}

/// Where one condition holds: sides, parts of sides, or pinned points. It is never empty.
#[derive(Clone, Debug)]
pub struct Place {
    pub(crate) domain: Domain,
    pub(crate) patches: Vec<Patch>,
    /// The sides or the pins as they were selected, whether or not points were found on them.
    pub(crate) parts: Vec<FacePart>,
    pub(crate) pins: Vec<(Pin, Expr)>,
    pinned: bool,
}

impl Place {
    /// The union of `parts`.
    pub fn on_faces(
        graph: &mut Graph,
        domain: &Domain,
        parts: &[FacePart],
    ) -> Result<Self, PlaceError> {
        let outside = outside_by_side(graph, parts).into_iter();
        let parts: Vec<_> = outside
            .map(|(side, outside)| FacePart { side, filter: graph.sub(Expr::ONE, outside) })
            .collect();
        let pieces = parts.iter().filter(|part| part.filter != Expr::ZERO).flat_map(|part| {
            Patch::on_side(domain, part.side).into_iter().map(|patch| (patch, part.filter))
        });
        let place = Self::new(
            domain,
            pieces.map(|(patch, filter)| patch.narrowed(graph, domain, filter)),
            false,
        )?;
        Ok(Self { parts, ..place })
    }

    /// The points `pins`, at the times when `filter` is 1.
    pub fn pinned(
        graph: &mut Graph,
        domain: &Domain,
        pins: &[Pin],
        filter: Expr,
    ) -> Result<Self, PlaceError> {
        let distinct = pins.iter().enumerate().filter(|&(i, pin)| !pins[..i].contains(pin));
        let place = Self::new(
            domain,
            distinct.map(|(_, pin)| Patch::at_pin(domain, pin).narrowed(graph, domain, filter)),
            true,
        )?;
        Ok(Self { pins: pins.iter().map(|pin| (pin.clone(), filter)).collect(), ..place })
    }

    fn new(
        domain: &Domain,
        candidates: impl Iterator<Item = Result<Patch, PlaceError>>,
        pinned: bool,
    ) -> Result<Self, PlaceError> {
        let mut patches = Vec::new();
        for patch in candidates {
            let patch = patch?;
            if has_points(&patch)? {
                patches.push(patch);
            }
        }
        if patches.is_empty() {
            return Err(PlaceError::Empty);
        }
        Ok(Self { domain: domain.clone(), patches, parts: Vec::new(), pins: Vec::new(), pinned })
    }

    /// The faces of [`Domain::bounds`] that it covers at least a part of, in order. Pinned points
    /// cover none, and nor does a curved or slanted boundary.
    pub fn faces(&self) -> Vec<Face> {
        let faces = self.sides().filter_map(|side| self.domain.face_of(side));
        faces.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Its faces in order, if it is made of whole ends of intervals and nothing else.
    pub fn whole_faces(&self) -> Option<Vec<Face>> {
        self.is_whole().then(|| self.sides().map(Side::as_face).collect())?
    }

    /// Whether it is made of whole sides: it is not pinned, and no filter cuts through one.
    pub fn is_whole(&self) -> bool {
        !self.pinned && self.patches.iter().all(Patch::is_whole)
    }

    /// About how many times its count [`Place::sample_each_face`] gives. At least 1.
    pub fn face_count(&self) -> usize {
        let quotas = self.patches.iter().filter(|_| !self.pinned).map(|patch| patch.quota);
        (quotas.sum::<f64>().round() as usize).max(1)
    }

    /// The side of each of its pieces, unless it is pinned.
    pub(crate) fn sides(&self) -> impl Iterator<Item = Side> {
        self.patches.iter().filter(|_| !self.pinned).filter_map(|patch| patch.side)
    }

    /// Whether it covers at least a part of `face`.
    pub fn touches(&self, face: Face) -> bool {
        self.faces().contains(&face)
    }

    /// Whether it is made of pinned points.
    pub fn is_pinned(&self) -> bool {
        self.pinned
    }

    /// Whether it has finitely many points.
    pub fn is_finite(&self) -> bool {
        self.patches.iter().all(Patch::is_point)
    }

    /// Whether each of its points has one outward normal in space.
    pub fn has_spatial_normal(&self) -> bool {
        let is_spatial = |side: Side| {
            side.as_face().is_none_or(|face| Some(face.axis) != self.domain.time_axis())
        };
        self.patches.iter().all(|patch| patch.side.is_some_and(is_spatial))
    }

    /// `count` points by surface measure, at least one on each face if there are enough. A finite
    /// place gives all of its points, whatever the count.
    pub fn sample(&self, count: usize, sampler: Sampler, rng: &mut Rng) -> Points {
        sample_patches(&self.patches, count, sampler, rng)
    }

    /// `count` low-discrepancy points on each face, whatever its area, so that the units of the
    /// coordinates do not matter. The boundary of a shape gets about as many as that of a box, and
    /// a few on every piece. Places that share a whole side get the same points from one seed.
    pub fn sample_each_face(&self, count: usize, seed: u64) -> Points {
        let mut points = Points::new(self.domain.dimension());
        for patch in &self.patches {
            let stream = match patch.side {
                None => 0,
                Some(Side::Face(face)) => (2 * face.axis + face.end.of((1, 2))) as u64,
                Some(Side::Facet { body, index }) => {
                    (body as u64 + 1) << 48 | (index as u64) << 24 | patch.sheet as u64
                }
            };
            let (alone, mut rng) = (std::slice::from_ref(patch), Rng::new(seed, stream));
            points.extend(&sample_patches(
                alone,
                patch.share_of(count),
                Sampler::LowDiscrepancy,
                &mut rng,
            ));
        }
        points
    }

    /// About `count` points at which to look for the largest residual: a sample and, where the
    /// dimension allows, a grid on each face that reaches its edges and corners. They do not follow
    /// the surface measure. A finite place gives all of its points.
    pub fn probes(&self, count: usize, rng: &mut Rng) -> Points {
        let mut points = Points::new(self.domain.dimension());
        for patch in self.patches.iter().filter(|patch| !patch.is_point()) {
            let grid = closed_grid(patch, count / (2 * self.patches.len()));
            for (point, holds) in grid.iter().map(|parameters| patch.frame.place(parameters)) {
                if holds != Some(false) && patch.keeps(&point) {
                    patch.frame.push(&point, &mut points);
                }
            }
        }
        points.extend(&self.sample(count - points.len(), Sampler::LowDiscrepancy, rng));
        points
    }

    /// Whether its closure holds `point`, up to rounding. A `where` test is taken as it is written.
    pub fn contains(&self, point: &[f64]) -> bool {
        self.patch_at(point).is_some()
    }

    /// The first of its patches whose side holds `point`, up to rounding.
    pub(crate) fn patch_at(&self, point: &[f64]) -> Option<&Patch> {
        let holds = |patch: &&Patch| {
            patch.side.is_none_or(|side| self.domain.is_on(side, point))
                && self.domain.box_contains(&patch.extent, point)
                && patch.keeps(point)
        };
        self.domain.box_contains(self.domain.bounds(), point).then_some(())?;
        self.patches.iter().find(holds).filter(|_| self.domain.contains(point))
    }
}

fn sample_patches(patches: &[Patch], count: usize, sampler: Sampler, rng: &mut Rng) -> Points {
    let (mut points, patches) = (Points::new(patches[0].spans.len()), Vec::from_iter(patches));
    let strata: Vec<_> = patches.chunks(1).flat_map(strata::stratify).collect();
    let count = if patches.iter().all(|patch| patch.is_point()) { strata.len() } else { count };
    for (stratum, count) in strata.iter().zip(strata::allocate(&strata, count)) {
        points.extend(&stratum.sample(count, sampler, rng));
    }
    points
}

fn has_points(patch: &Patch) -> Result<bool, PlaceError> {
    if patch.is_whole() {
        return Ok(true);
    }
    let (mut found, mut undefined_at) = (false, None);
    strata::survey(&[patch], |point, _| {
        let indicator = patch.indicator(point);
        found |= indicator == 1.0;
        if indicator.is_nan() {
            undefined_at.get_or_insert_with(|| point.to_vec());
        }
    });
    undefined_at.map_or(Ok(found), |point| Err(PlaceError::FilterUndefined(point)))
}

/// The finest grid of at most `budget` points on `patch`; none if that cannot hold the corners.
fn closed_grid(patch: &Patch, budget: usize) -> Points {
    let dimension = span::free_axes(&patch.spans).len();
    let per_axis = (budget as f64).powf(1.0 / dimension as f64) as usize;
    Grid::new(&patch.spans, if per_axis < 2 { 0 } else { per_axis }).points(0..budget)
}
