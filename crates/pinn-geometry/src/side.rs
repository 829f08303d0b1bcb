//! The parts of a boundary, and what is left of a domain when coordinates are fixed.

use pinn_expr::{Expr, Graph};

use crate::Domain;
use crate::proof::Wall;
use crate::span::Span;

/// An end of an interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum End {
    /// The smaller value.
    Low,
    /// The larger value.
    High,
}

impl End {
    /// This end of a pair `(low, high)`.
    pub fn of<T>(self, (low, high): (T, T)) -> T {
        match self {
            Self::Low => low,
            Self::High => high,
        }
    }
}

/// The flat part of the boundary where one coordinate is at one end of its interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Face {
    /// The coordinate that is fixed.
    pub axis: usize,
    /// Where it is fixed.
    pub end: End,
}

/// One smooth part of the boundary of a [`Domain`], for all values of its other factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    /// An end of an interval.
    Face(Face),
    /// What one face, edge or sphere of a shape gives to the boundary, which may be nothing.
    Facet {
        /// Which of the factors that are not boxes.
        body: usize,
        /// Which of its faces, edges and spheres.
        index: usize,
    },
}

impl Side {
    pub(crate) fn as_face(self) -> Option<Face> {
        if let Self::Face(face) = self { Some(face) } else { None }
    }

    /// Its index, if it is a facet of the body `wanted`.
    pub(crate) fn facet_of(self, wanted: usize) -> Option<usize> {
        match self {
            Self::Facet { body, index } if body == wanted => Some(index),
            _ => None,
        }
    }
}

/// What is left of a domain when some coordinates are fixed.
#[derive(Clone, Debug, PartialEq)]
pub enum Location {
    /// The flat parts of the boundary that lie in one plane.
    Flat(Vec<Side>),
    /// One point in space.
    Pin(Pin),
}

/// A point in space, for all times unless time is fixed too. [`Domain::locate`] makes one.
#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    pub(crate) spans: Vec<Span>,
    /// The fixed coordinates, before rounding.
    pub(crate) exact: Vec<(usize, Expr)>,
    /// The spatial side that it lies on, if it has one outward normal.
    pub(crate) side: Option<Side>,
}

/// Why fixing some coordinates gives no [`Location`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LocationError {
    /// A coordinate is outside its interval.
    #[error("{value} is outside interval {}", axis + 1)]
    Outside {
        /// The coordinate.
        axis: usize,
        /// Its value.
        value: f64,
    },
    /// The point is within the bounds, but not in the shape.
    #[error("this point is outside the domain")]
    OutsideShape,
    /// No flat part of the boundary has the one fixed coordinate, along this axis.
    #[error("this cuts through the domain and is not a face")]
    InnerPlane(usize),
    /// Several coordinates are fixed, but not all of space.
    #[error("this is neither a face nor a point")]
    Edge,
}

impl Domain {
    /// The ends of the spatial intervals, in order. Shapes other than a box have none.
    pub fn spatial_faces(&self) -> Vec<Face> {
        self.spatial_sides().into_iter().filter_map(Side::as_face).collect()
    }

    /// The parts of the spatial boundary, in order.
    pub fn spatial_sides(&self) -> Vec<Side> {
        let is_spatial =
            |side: &Side| side.as_face().is_none_or(|face| Some(face.axis) != self.time_axis());
        self.sides().filter(is_spatial).collect()
    }

    pub(crate) fn sides(&self) -> impl Iterator<Item = Side> {
        let both_ends = |axis| [End::Low, End::High].map(|end| Side::Face(Face { axis, end }));
        let faces =
            (0..self.dimension()).filter(|&axis| self.is_interval(axis)).flat_map(both_ends);
        let facets = self.bodies.iter().enumerate().flat_map(|(body, of)| {
            (0..of.sheets.len()).map(move |index| Side::Facet { body, index })
        });
        faces.chain(facets)
    }

    /// The names that its shapes have, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.keys().map(String::as_str)
    }

    /// The parts of the boundary that belong to the shapes with this name.
    pub fn named_sides(&self, name: &str) -> &[Side] {
        self.names.get(name).map_or(&[], |sides| sides)
    }

    /// The face of [`Domain::bounds`] that `side` lies in, if any.
    pub fn face_of(&self, side: Side) -> Option<Face> {
        let Side::Facet { body, index } = side else { return side.as_face() };
        let (axis, at) = self.plane_of(side)?;
        let end = if self.bodies[body].solid().facets[index].inner { End::High } else { End::Low };
        self.is_at(axis, end.of(self.bounds()[axis]), at).then_some(Face { axis, end })
    }

    /// The parts of the boundary that lie in a face of [`Domain::bounds`].
    pub fn sides_in(&self, face: Face) -> Vec<Side> {
        self.sides().filter(|&side| self.face_of(side) == Some(face)).collect()
    }

    /// The axis that `side` lies across, and where.
    pub(crate) fn plane_of(&self, side: Side) -> Option<(usize, f64)> {
        match side {
            Side::Face(Face { axis, end }) => Some((axis, end.of(self.bounds()[axis]))),
            Side::Facet { body, index } => match *self.bodies[body].shape.wall_of(index) {
                Wall::Plane { axis, at } => Some((self.bodies[body].axes.start + axis, at)),
                _ => None,
            },
        }
    }

    /// Whether any point of the boundary was found on `side`.
    pub(crate) fn has_points_on(&self, side: Side) -> bool {
        let Side::Facet { body, index } = side else { return true };
        !self.bodies[body].sheets[index].is_empty()
    }

    /// Whether the closure of `side` holds `point`, a point of the domain, up to rounding.
    pub(crate) fn is_on(&self, side: Side, point: &[f64]) -> bool {
        match side {
            Side::Face(Face { axis, end }) => {
                self.is_at(axis, end.of(self.bounds()[axis]), point[axis])
            }
            Side::Facet { body, index } => {
                let body = &self.bodies[body];
                self.has_points_on(side)
                    && body.shape.holds(&point[body.axes.clone()], Some(index)) != Some(false)
            }
        }
    }

    /// What is left when each axis in `fixed` is held at its constant. A value within rounding of a
    /// flat part of the boundary is on it.
    pub fn locate(
        &self,
        graph: &Graph,
        fixed: &[(usize, Expr)],
    ) -> Result<Location, LocationError> {
        let (mut spans, mut exact) = (self.bounds().to_vec(), Vec::new());
        for &(axis, constant) in fixed {
            let (value, bounds) =
                (graph.constant_value(constant).unwrap_or(f64::NAN), self.bounds()[axis]);
            if !self.span_contains(axis, bounds, value) {
                return Err(LocationError::Outside { axis, value });
            }
            let end = [End::Low, End::High]
                .into_iter()
                .find(|end| self.is_at(axis, end.of(bounds), value));
            if let Some(end) = end.filter(|_| fixed.len() == 1 && self.is_interval(axis)) {
                return Ok(Location::Flat(vec![Side::Face(Face { axis, end })]));
            }
            spans[axis] = end.map_or((value, value), |end| (end.of(bounds), end.of(bounds)));
            exact.push((axis, end.map_or(constant, |end| end.of(self.exact_bounds()[axis]))));
        }
        let is_fixed =
            |axis: usize| spans[axis].0 == spans[axis].1 || Some(axis) == self.time_axis();
        if (0..self.dimension()).all(is_fixed) {
            return self.pin(spans, exact).map(Location::Pin);
        }
        let &[(axis, _)] = fixed else { return Err(LocationError::Edge) };
        let is_in_plane = |&side: &Side| {
            self.plane_of(side)
                .is_some_and(|(across, at)| across == axis && self.is_at(axis, at, spans[axis].0))
        };
        let sides: Vec<_> = self.sides().filter(is_in_plane).collect();
        match sides.iter().any(|&side| self.has_points_on(side)) {
            true => Ok(Location::Flat(sides)),
            false => Err(LocationError::InnerPlane(axis)),
        }
    }

    fn pin(&self, spans: Vec<Span>, exact: Vec<(usize, Expr)>) -> Result<Pin, LocationError> {
        let point: Vec<_> = spans.iter().map(|span| span.0).collect();
        if !self.contains(&point) {
            return Err(LocationError::OutsideShape);
        }
        let mut sides = self.spatial_sides();
        sides.retain(|&side| self.is_on(side, &point));
        let wall = |side: &Side| match *side {
            Side::Face(face) => Err(face),
            Side::Facet { body, index } => {
                let facet = &self.bodies[body].solid().facets[index];
                Ok((body, facet.wall, facet.inner))
            }
        };
        let side = sides.first().filter(|first| sides.iter().all(|side| wall(side) == wall(first)));
        Ok(Pin { spans, exact, side: side.copied() })
    }

    /// `face` as a pinned point, if the domain is a line.
    pub fn end_as_pin(&self, face: Face) -> Option<Pin> {
        let (&[bounds], &[exact]) = (self.bounds(), self.exact_bounds()) else { return None };
        let (at, side) =
            (face.end.of(bounds), self.time_axis().is_none().then_some(Side::Face(face)));
        Some(Pin { spans: vec![(at, at)], exact: vec![(0, face.end.of(exact))], side })
    }

    pub(crate) fn is_at(&self, axis: usize, position: f64, value: f64) -> bool {
        self.span_contains(axis, (position, position), value)
    }
}
