//! Which places hold on each part of the boundary.

use pinn_expr::{Expr, Graph};

use super::Chart;
use crate::{Domain, End, Face, FacePart, Place};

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
    /// In words, such as `x = 1` or `part of y = 0 near x = 0.7`, given the coordinates' names.
    pub fn describe(&self, coordinates: &[String]) -> String {
        self.place.describe(coordinates)
    }
}

/// Divides the boundary of `domain` among `places`.
pub fn coverage(graph: &mut Graph, domain: &Domain, places: &[&Place]) -> Coverage {
    let mut coverage = Coverage { regions: Vec::new(), is_exact: true };
    let faces = (0..domain.dimension())
        .flat_map(|axis| [End::Low, End::High].map(|end| Face { axis, end }));
    for face in faces {
        let on_face = |(index, place): (usize, &&Place)| {
            place.parts.iter().find(|part| part.face == face).map(|part| (index, part.filter))
        };
        let (owners, filters): (Vec<_>, Vec<_>) =
            places.iter().enumerate().filter_map(on_face).unzip();
        let chart = Chart::of_face(graph, domain, face, &filters);
        let ways = chart.cases.on(&chart.parameters);
        coverage.is_exact &= ways.is_some();
        for passing in ways.unwrap_or_default() {
            let filter = filters.iter().zip(&passing).fold(Expr::ONE, |all, (&filter, &passes)| {
                let factor = if passes { filter } else { graph.sub(Expr::ONE, filter) };
                graph.mul(all, factor)
            });
            let holders = owners.iter().zip(&passing).filter(|o| *o.1).map(|o| *o.0).collect();
            match Place::on_faces(graph, domain, &[FacePart { face, filter }]) {
                Ok(place) => coverage.regions.push(Region { place, holders, face: Some(face) }),
                Err(_) => coverage.is_exact = false,
            }
        }
    }
    coverage
}
