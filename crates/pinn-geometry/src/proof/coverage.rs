//! Which places hold on each part of the boundary.

use pinn_expr::{Expr, Graph};

use super::chart::{Chart, Subject};
use crate::{Domain, Face, FacePart, Place, Side};

/// The cells that may go into showing that a part on which no point was found has none.
const CELLS_FOR_EMPTINESS: usize = 512;

/// The whole boundary, both ends of time included, divided by the places that hold on it.
#[derive(Clone, Debug)]
pub struct Coverage {
    /// They do not overlap, and they leave out nothing that was found to have area.
    pub regions: Vec<Region>,
    /// True only if it is proved that the regions leave out nothing that has area.
    pub is_exact: bool,
}

/// A part of the boundary on all of which the same places hold.
#[derive(Clone, Debug)]
pub struct Region {
    /// Its points.
    pub place: Place,
    /// The indices of the places that hold on it, rising. Pinned places are never among them.
    pub holders: Vec<usize>,
    /// The face of [`Domain::bounds`] that it lies in, if any.
    pub face: Option<Face>,
}

impl Region {
    /// In words, such as `x = 1`, `holes` or `part of y = 0 near x = 0.7`, given the coordinates' names.
    pub fn describe(&self, coordinates: &[String]) -> String {
        self.place.describe(coordinates)
    }
}

/// Divides the boundary of `domain` among `places`.
pub fn coverage(graph: &mut Graph, domain: &Domain, places: &[&Place]) -> Coverage {
    let is_exact = !domain.is_rounded;
    let (mut coverage, mut unseen) = (Coverage { regions: Vec::new(), is_exact }, Vec::new());
    for side in domain.sides() {
        let shares = shares(graph, domain, side, places);
        coverage.is_exact &= shares.is_some();
        for (filter, holders) in shares.unwrap_or_default() {
            let part = FacePart { side, filter };
            if let Ok(place) = Place::on_faces(graph, domain, &[part]) {
                coverage.add(Region { place, holders, face: domain.face_of(side) });
            } else if !Chart::new(graph, domain, Subject::Side(side), &[filter])
                .is_empty(CELLS_FOR_EMPTINESS)
            {
                unseen.push((part, holders));
            }
        }
    }
    // What may have area although no point of it was found joins a region with the same holders.
    for (part, holders) in unseen {
        let face = domain.face_of(part.side);
        let alike = coverage.regions.iter_mut().filter(|region| region.holders == holders);
        match alike.min_by_key(|region| (region.face != face, region.face.is_some())) {
            Some(region) => {
                region.place.parts.push(part);
                region.face = face.filter(|_| region.face == face);
            }
            None => coverage.is_exact = false,
        }
    }
    coverage
}

impl Coverage {
    /// Regions that differ only in which shape of one name they lie on are one.
    fn add(&mut self, new: Region) {
        let name = new.place.name();
        let is_alike = |region: &&mut Region| {
            name.is_some()
                && (region.face, &region.holders) == (new.face, &new.holders)
                && region.place.name() == name
        };
        match self.regions.iter_mut().find(is_alike) {
            Some(region) => {
                region.place.parts.extend(new.place.parts);
                region.place.patches.extend(new.place.patches);
            }
            None => self.regions.push(new),
        }
    }
}

/// Filters that divide `side`, each with the places that hold where it passes.
fn shares(
    graph: &mut Graph,
    domain: &Domain,
    side: Side,
    places: &[&Place],
) -> Option<Vec<(Expr, Vec<usize>)>> {
    let on_side = |(index, place): (usize, &&Place)| {
        place.parts.iter().find(|part| part.side == side).map(|part| (index, part.filter))
    };
    let (owners, filters): (Vec<_>, Vec<_>) = places.iter().enumerate().filter_map(on_side).unzip();
    let chart = Chart::new(graph, domain, Subject::Side(side), &filters);
    let share = |passing: Vec<bool>| {
        let filter = filters.iter().zip(&passing).fold(Expr::ONE, |all, (&filter, &passes)| {
            let factor = if passes { filter } else { graph.sub(Expr::ONE, filter) };
            graph.mul(all, factor)
        });
        let holders =
            owners.iter().zip(passing).filter_map(|(&owner, passes)| passes.then_some(owner));
        (filter, holders.collect())
    };
    Some(chart.cases.on(&chart.parameters)?.into_iter().map(share).collect())
}
