//! One set of points for all the conditions together.

use std::collections::BTreeMap;

use crate::patch::Patch;
use crate::strata::Stratum;
use crate::{Cell, Place, Points, Rng, Sampler, Side, strata};

/// Points on Gamma, the union of the places that are not pinned.
#[derive(Clone, Debug, PartialEq)]
pub struct BoundarySample {
    /// How many points there are. One that several places share counts once.
    pub total: usize,
    /// For each place, the points that lie in it, with their normals. Empty for a pinned place.
    pub sets: Vec<Points>,
}

/// Why there is no [`BoundarySample`]. Indices count from 0, and messages from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum BoundaryError {
    /// Some condition would have a face without a point.
    #[error(
        "{count} boundary points cannot give every condition a point on each of its faces; \
         use at least {needed}"
    )]
    TooFew {
        /// The count that was asked for.
        count: usize,
        /// The least count that serves.
        needed: usize,
    },
    /// A listed point lies on no place.
    #[error("boundary point {}, {point:?}, lies where no condition holds", index + 1)]
    StrayPoint {
        /// Its position in the list.
        index: usize,
        /// Its coordinates.
        point: Vec<f64>,
    },
    /// The place with this index has no point.
    #[error("no boundary point lies where condition {} holds", .0 + 1)]
    BarePlace(usize),
}

impl BoundarySample {
    fn empty(places: &[&Place]) -> Self {
        let sets = places.iter().map(|place| Points::new(place.domain.dimension())).collect();
        Self { total: 0, sets }
    }

    fn covering(self, places: &[&Place]) -> Result<Self, BoundaryError> {
        let bare = (0..places.len()).find(|&i| !places[i].is_pinned() && self.sets[i].is_empty());
        bare.map_or(Ok(self), |place| Err(BoundaryError::BarePlace(place)))
    }
}

/// The patches on one piece of the boundary, and the index of the place that each belongs to.
#[derive(Default)]
pub(crate) struct Overlay<'a> {
    pub patches: Vec<&'a Patch>,
    pub owners: Vec<usize>,
}

pub(crate) fn overlays<'a>(places: &[&'a Place]) -> Vec<Overlay<'a>> {
    let mut by_face: BTreeMap<(Option<Side>, usize), Overlay> = BTreeMap::new();
    for (index, place) in places.iter().enumerate().filter(|(_, place)| !place.is_pinned()) {
        for patch in &place.patches {
            let overlay = by_face.entry((patch.side, patch.sheet)).or_default();
            overlay.patches.push(patch);
            overlay.owners.push(index);
        }
    }
    by_face.into_values().collect()
}

/// How many distinct points [`Place::sample_each_face`] gives on Gamma for this `count`, if the
/// places that share a face share their points.
pub fn count_on_each_face(places: &[&Place], count: usize) -> usize {
    let on = |patch: &Patch| if patch.is_point() { 1 } else { patch.share_of(count) };
    overlays(places).iter().map(|overlay| on(overlay.patches[0])).sum()
}

/// The least count that [`sample_boundary`] accepts.
pub fn least_boundary_count(places: &[&Place]) -> usize {
    let least = |overlay: &Overlay| strata::least_count(&strata::stratify(&overlay.patches));
    overlays(places).iter().map(least).sum()
}

/// Exactly `count` points on Gamma by surface measure, stratified over the faces. Every place gets
/// at least one on each of its faces. If Gamma is finite, as in one dimension, the sample is all of
/// its points from left to right, whatever the count.
pub fn sample_boundary(
    places: &[&Place],
    count: usize,
    sampler: Sampler,
    rng: &mut Rng,
) -> Result<BoundarySample, BoundaryError> {
    let overlays = overlays(places);
    let (strata, owners) = all_strata(&overlays);
    let draw = |index: usize, count| Ok(strata[index].sample(count, sampler, rng));
    fill::<BoundaryError>(places, (&strata, &owners), count, draw)?.covering(places)
}

/// [`sample_boundary`] for another measure, of which `mean` gives the mean density over a cell, and
/// from which `draw` takes so many points in one. A place without mass gets no points.
pub fn sample_boundary_by<E: From<BoundaryError>>(
    places: &[&Place],
    count: usize,
    mut mean: impl FnMut(&Cell) -> Result<f64, E>,
    mut draw: impl FnMut(&Cell, usize) -> Result<Points, E>,
) -> Result<BoundarySample, E> {
    let overlays = overlays(places);
    let (mut strata, owners) = all_strata(&overlays);
    let cell = |(stratum, owners): (&[Stratum], &&[usize])| Cell::of_strata(stratum, owners);
    let cells: Vec<Cell> = strata.chunks(1).zip(&owners).map(cell).collect();
    for (stratum, cell) in strata.iter_mut().zip(&cells) {
        stratum.size = cell.size() * mean(cell)?;
        stratum.required &= stratum.size > 0.0;
    }
    fill(places, (&strata, &owners), count, |index, count| draw(&cells[index], count))
}

/// The strata of every face, and for each the places that its patches belong to.
fn all_strata<'a>(overlays: &'a [Overlay]) -> (Vec<Stratum<'a>>, Vec<&'a [usize]>) {
    let (mut strata, mut owners) = (Vec::new(), Vec::new());
    for overlay in overlays {
        strata.extend(strata::stratify(&overlay.patches));
        owners.resize(strata.len(), &overlay.owners[..]);
    }
    (strata, owners)
}

/// Shares `count` out over the strata, and has `draw` take the points of each.
fn fill<E: From<BoundaryError>>(
    places: &[&Place],
    (strata, owners): (&[Stratum], &[&[usize]]),
    count: usize,
    mut draw: impl FnMut(usize, usize) -> Result<Points, E>,
) -> Result<BoundarySample, E> {
    let needed = strata::least_count(strata);
    let is_finite = places.iter().all(|place| place.is_pinned() || place.is_finite());
    let count = if is_finite { needed } else { count };
    if count < needed {
        return Err(BoundaryError::TooFew { count, needed }.into());
    }
    let mut sample = BoundarySample::empty(places);
    for (i, count) in strata::allocate(strata, count).into_iter().enumerate() {
        let points = draw(i, count)?;
        sample.total += count;
        for (&owner, _) in owners[i].iter().zip(&strata[i].members).filter(|(_, member)| **member) {
            sample.sets[owner].extend(&points);
        }
    }
    Ok(sample)
}

/// Gives each of `points` to the places that it lies on. Where two faces of one place meet, the
/// normal is that of the first face.
pub fn assign_boundary(
    places: &[&Place],
    points: &Points,
) -> Result<BoundarySample, BoundaryError> {
    let mut sample = BoundarySample::empty(places);
    for (index, point) in points.iter().enumerate() {
        let mut is_used = false;
        for (place, set) in places.iter().zip(&mut sample.sets) {
            if let Some(patch) = place.patch_at(point).filter(|_| !place.is_pinned()) {
                patch.frame.push(point, set);
                is_used = true;
            }
        }
        if !is_used {
            return Err(BoundaryError::StrayPoint { index, point: point.to_vec() });
        }
        sample.total += 1;
    }
    sample.covering(places)
}
