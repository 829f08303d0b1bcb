//! Places in words.

use std::collections::BTreeSet;

use pinn_expr::{rounded, shortest};

use crate::body::Rounded;
use crate::proof::Wall;
use crate::{Place, Rng, Sampler, Side};

/// A longer list of sides, or of coordinates, is cut short.
const MOST_LISTED: usize = 6;

impl Place {
    /// A name that all of its sides have.
    pub(crate) fn name(&self) -> Option<&str> {
        let has_all = |sides: &[Side]| self.sides().all(|side| sides.binary_search(&side).is_ok());
        let names =
            self.domain.names.iter().filter(|(_, sides)| !self.is_pinned() && has_all(sides));
        names.min_by_key(|(_, sides)| sides.len()).map(|(name, _)| name.as_str())
    }

    /// In words, such as `x = 1 or holes` or `part of y = 0 near x = 0.7`, given the names of the
    /// coordinates.
    pub fn describe(&self, coordinates: &[String]) -> String {
        let names = self.names_covered();
        let in_words = |side| match names.iter().find(|name| name.1.binary_search(&side).is_ok()) {
            Some((name, _)) => name.to_string(),
            None => self.side_in_words(side, coordinates),
        };
        let mut sides: Vec<_> = self.sides().map(in_words).collect();
        sides.dedup();
        let example = self.sample(1, Sampler::Grid, &mut Rng::new(0, 0));
        let patch = self.patch_at(example.point(0)).unwrap_or(&self.patches[0]);
        let at = |is_fixed: bool| {
            let axes = (0..coordinates.len())
                .filter(|&a| (patch.extent[a].0 == patch.extent[a].1) == is_fixed);
            let digits = if is_fixed { 12 } else { 3 };
            listed(
                axes.map(|axis| {
                    format!("{} = {}", coordinates[axis], short(example.point(0)[axis], digits))
                }),
                ", ",
            )
        };
        match listed(sides.into_iter(), " or ") {
            _ if self.is_pinned() => at(true),
            sides if self.is_whole() && !self.shares_its_words() => sides,
            sides => format!("part of {sides} near {}", at(false)),
        }
    }

    /// Whether the plane that it is described by has other parts of the boundary too.
    fn shares_its_words(&self) -> bool {
        let planes: Vec<_> = self.sides().filter_map(|side| self.domain.plane_of(side)).collect();
        let is_other =
            |side: Side| self.domain.has_points_on(side) && !self.sides().any(|own| own == side);
        let is_in_plane =
            |side| self.domain.plane_of(side).is_some_and(|plane| planes.contains(&plane));
        self.domain.sides().any(|side| is_in_plane(side) && is_other(side))
    }

    /// The names, with their sides, of which it has every side.
    fn names_covered(&self) -> Vec<(&String, &Vec<Side>)> {
        let own: BTreeSet<Side> = self.sides().collect();
        let is_here = |side: &Side| own.contains(side) || !self.domain.has_points_on(*side);
        self.domain.names.iter().filter(|(_, sides)| sides.iter().all(is_here)).collect()
    }

    fn side_in_words(&self, side: Side, coordinates: &[String]) -> String {
        match (self.domain.plane_of(side), side) {
            (Some((axis, at)), _) => format!("{} = {}", coordinates[axis], short(at, 12)),
            (None, Side::Facet { body, index }) => {
                facet_in_words(&self.domain.bodies[body].shape, index)
            }
            (None, Side::Face(_)) => unreachable!("a face lies in a plane"),
        }
    }
}

fn facet_in_words(shape: &Rounded, facet: usize) -> String {
    let point = |point: &[f64]| format!("({})", listed(point.iter().map(|&x| short(x, 6)), ", "));
    match (shape.wall_of(facet), &shape.corners[facet]) {
        (Wall::Sphere { centre, radius }, _) => {
            let kind = if centre.len() == 2 { "circle" } else { "sphere" };
            format!("the {kind} of radius {} about {}", short(*radius, 6), point(centre))
        }
        (_, [from, to]) => format!("the edge from {} to {}", point(from), point(to)),
    }
}

fn listed(mut items: impl Iterator<Item = String>, separator: &str) -> String {
    let mut shown: Vec<_> = items.by_ref().take(MOST_LISTED).collect();
    shown.extend(items.next().map(|_| "…".to_owned()));
    shown.join(separator)
}

/// `value` to at most so many significant `digits`, with an exponent if it needs one.
fn short(value: f64, digits: usize) -> String {
    shortest(rounded(value, digits))
}
