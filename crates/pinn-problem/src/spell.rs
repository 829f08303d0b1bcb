//! Numbers, points and faces, for messages.

use pinn_expr::{Names, rounded, shortest};
use pinn_geometry::{Domain, Face};

use crate::Problem;

const SHOWN_COORDINATES: usize = 12;

impl Problem {
    /// A face as `x = 2*pi`.
    pub fn describe_face(&self, Face { axis, end }: Face) -> String {
        let (names, at) = (self.names(), end.of(self.domain().exact_bounds()[axis]));
        format!("{} = {}", names.coordinates[axis], self.graph().print(at, names))
    }
}

/// A point as `x = 0.25, t = 1`.
pub fn describe_point(names: &Names, point: &[f64]) -> String {
    let pairs = names
        .coordinates
        .iter()
        .zip(point)
        .map(|(name, value)| format!("{name} = {}", six_digits(*value)));
    let more = (point.len() > SHOWN_COORDINATES).then(|| "…".to_string());
    pairs.take(SHOWN_COORDINATES).chain(more).collect::<Vec<_>>().join(", ")
}

/// One coordinate as `x = 0.25`, with all its digits.
pub(crate) fn exact_coordinate(names: &Names, axis: usize, value: f64) -> String {
    format!("{} = {}", names.coordinates[axis], shortest(value))
}

/// A point with all its coordinates and all their digits.
pub(crate) fn exact_point(names: &Names, point: &[f64]) -> String {
    let coordinates = point.iter().enumerate().map(|(axis, &at)| exact_coordinate(names, axis, at));
    coordinates.collect::<Vec<_>>().join(", ")
}

/// The bounds along one axis, as `x in (0, 1)`.
pub(crate) fn interval(names: &Names, domain: &Domain, axis: usize) -> String {
    let (low, high) = domain.bounds()[axis];
    format!("{} in ({}, {})", names.coordinates[axis], shortest(low), shortest(high))
}

/// The bounds along every axis.
pub(crate) fn intervals(names: &Names, domain: &Domain) -> String {
    (0..domain.dimension()).map(|axis| interval(names, domain, axis)).collect::<Vec<_>>().join(", ")
}

/// Three significant digits, which read well in a formula.
pub fn short(value: f64) -> f64 {
    rounded(value, 3)
}

/// Six significant digits.
pub fn six_digits(value: f64) -> String {
    let rounded = rounded(value, 6);
    match rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        true => format!("{rounded}"),
        false => format!("{rounded:e}"),
    }
}

/// `count` and a noun that agrees with it.
pub(crate) fn counted(count: usize, singular: &str, plural: &str) -> String {
    format!("{count} {}", if count == 1 { singular } else { plural })
}
