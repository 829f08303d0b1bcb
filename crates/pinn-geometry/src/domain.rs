//! The set on which the equations hold.

use pinn_expr::{Expr, Graph};

use crate::span::{self, Span};
use crate::{Grid, Points, Rng, Sampler};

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

/// What is left of a domain when some coordinates are fixed.
#[derive(Clone, Debug, PartialEq)]
pub enum Location {
    /// A whole face.
    Face(Face),
    /// One point in space.
    Pin(Pin),
}

/// A point in space, for all times unless time is fixed too. [`Domain::locate`] makes one.
#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    pub(crate) spans: Vec<Span>,
    /// The fixed coordinates, before rounding.
    pub(crate) exact: Vec<(usize, Expr)>,
    /// The spatial face that it lies on, if there is exactly one.
    pub(crate) face: Option<Face>,
}

/// Why some intervals are not a domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DomainError {
    /// There are no intervals, or time is not among them.
    #[error("an axis has no interval")]
    MissingInterval,
    /// The interval of this axis has no finite positive length.
    #[error("interval {} does not have a finite positive length", .0 + 1)]
    NoLength(usize),
    /// The ends of the interval of this axis differ by little more than rounding.
    #[error("interval {} is too short to resolve so far from 0", .0 + 1)]
    Unresolved(usize),
}

/// Why fixing some coordinates gives no [`Location`].
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum LocationError {
    /// A coordinate is outside its interval.
    #[error("{value} is outside interval {}", axis + 1)]
    Outside {
        /// The coordinate.
        axis: usize,
        /// Its value.
        value: f64,
    },
    /// The one fixed coordinate, along this axis, is not at an end.
    #[error("this cuts through the domain and is not a face")]
    InnerPlane(usize),
    /// Several coordinates are fixed, but not all of space.
    #[error("this is neither a face nor a point")]
    Edge,
}

/// A product of intervals, one of which may be time.
#[derive(Clone, Debug, PartialEq)]
pub struct Domain {
    bounds: Vec<Span>,
    exact_bounds: Vec<(Expr, Expr)>,
    time_axis: Option<usize>,
}

impl Domain {
    /// The product of `intervals`, whose ends are constants of `graph`.
    pub fn new(
        graph: &Graph,
        intervals: Vec<(Expr, Expr)>,
        time_axis: Option<usize>,
    ) -> Result<Self, DomainError> {
        if time_axis.unwrap_or(0) >= intervals.len() {
            return Err(DomainError::MissingInterval);
        }
        let value = |end| graph.constant_value(end).unwrap_or(f64::NAN);
        let bounds: Vec<_> = intervals.iter().map(|&(a, b)| (value(a), value(b))).collect();
        for (axis, &(low, high)) in bounds.iter().enumerate() {
            if !(high - low).is_finite() || high <= low {
                return Err(DomainError::NoLength(axis));
            }
            if high - low < (4.0 * span::slack((low, high))).max(f64::MIN_POSITIVE) {
                return Err(DomainError::Unresolved(axis));
            }
        }
        Ok(Self { bounds, exact_bounds: intervals, time_axis })
    }

    /// The number of coordinates, time included.
    pub fn dimension(&self) -> usize {
        self.bounds.len()
    }

    /// The axis that is time.
    pub fn time_axis(&self) -> Option<usize> {
        self.time_axis
    }

    /// Whether it is a product of intervals, and so fills its [`Domain::bounds`].
    pub fn is_box(&self) -> bool {
        true
    }

    /// The exact radius of a ball that holds the spatial domain, if a shape gives one.
    pub fn enclosing_ball(&self) -> Option<Expr> {
        None
    }

    /// The least and the greatest value of each coordinate.
    pub fn bounds(&self) -> &[(f64, f64)] {
        &self.bounds
    }

    /// [`Domain::bounds`] before rounding.
    pub fn exact_bounds(&self) -> &[(Expr, Expr)] {
        &self.exact_bounds
    }

    /// Whether `point` is in the closed domain, up to rounding.
    pub fn contains(&self, point: &[f64]) -> bool {
        self.box_contains(&self.bounds, point)
    }

    /// Exactly `count` points strictly inside.
    pub fn sample(&self, count: usize, sampler: Sampler, rng: &mut Rng) -> Points {
        let mut rows = Vec::with_capacity(count * self.dimension());
        sampler.spread(&self.bounds, count, rng, |point| rows.extend_from_slice(point));
        Points::from_rows(self.dimension(), rows)
    }

    /// The closed grid with `per_axis` points along each axis.
    pub fn grid(&self, per_axis: usize) -> Grid {
        Grid::new(&self.bounds, per_axis)
    }

    /// The faces of the spatial boundary, in order.
    pub fn spatial_faces(&self) -> Vec<Face> {
        let both_ends = |axis| [End::Low, End::High].map(|end| Face { axis, end });
        self.spatial_axes().flat_map(both_ends).collect()
    }

    /// What is left when each axis in `fixed` is held at its value. A value within rounding of an
    /// end is that end.
    pub fn locate(
        &self,
        graph: &Graph,
        fixed: &[(usize, Expr)],
    ) -> Result<Location, LocationError> {
        let mut spans = self.bounds.clone();
        let (mut faces, mut exact) = (Vec::new(), Vec::new());
        for &(axis, constant) in fixed {
            let value = graph.constant_value(constant).unwrap_or(f64::NAN);
            if !self.span_contains(axis, self.bounds[axis], value) {
                return Err(LocationError::Outside { axis, value });
            }
            let face = self.face_at(axis, value);
            let value = face.map_or(value, |face| face.end.of(self.bounds[axis]));
            spans[axis] = (value, value);
            exact.push((axis, face.map_or(constant, |face| face.end.of(self.exact_bounds[axis]))));
            faces.extend(face);
        }
        if let (&[_], &[face]) = (fixed, &faces[..]) {
            return Ok(Location::Face(face));
        }
        if self.spatial_axes().all(|axis| spans[axis].0 == spans[axis].1) {
            faces.retain(|face| Some(face.axis) != self.time_axis);
            let face = (faces.len() == 1).then(|| faces[0]);
            return Ok(Location::Pin(Pin { spans, exact, face }));
        }
        Err(match fixed {
            &[(axis, _)] => LocationError::InnerPlane(axis),
            _ => LocationError::Edge,
        })
    }

    /// `face` as a pinned point, if the domain is a line.
    pub fn end_as_pin(&self, face: Face) -> Option<Pin> {
        let &[bounds] = &self.bounds[..] else { return None };
        let at = face.end.of(bounds);
        let exact = vec![(0, face.end.of(self.exact_bounds[0]))];
        Some(Pin { spans: vec![(at, at)], exact, face: self.time_axis.is_none().then_some(face) })
    }

    /// The area of `face` as a share of that of the largest face. Areas themselves can overflow.
    pub(crate) fn relative_area(&self, face: Face) -> f64 {
        let length = |&(low, high): &Span| high - low;
        let shortest = self.bounds.iter().map(length).fold(f64::INFINITY, f64::min);
        (shortest / length(&self.bounds[face.axis])).max(f64::MIN_POSITIVE)
    }

    /// Whether `point` is in a closed box within the domain, up to rounding.
    pub(crate) fn box_contains(&self, spans: &[Span], point: &[f64]) -> bool {
        point.len() == spans.len()
            && (0..spans.len()).all(|axis| self.span_contains(axis, spans[axis], point[axis]))
    }

    fn span_contains(&self, axis: usize, (low, high): Span, value: f64) -> bool {
        let slack = span::slack(self.bounds[axis]);
        low - value <= slack && value - high <= slack
    }

    fn face_at(&self, axis: usize, value: f64) -> Option<Face> {
        let is_at = |end: &End| {
            let position = end.of(self.bounds[axis]);
            self.span_contains(axis, (position, position), value)
        };
        [End::Low, End::High].into_iter().find(is_at).map(|end| Face { axis, end })
    }

    fn spatial_axes(&self) -> impl Iterator<Item = usize> {
        (0..self.dimension()).filter(|&axis| Some(axis) != self.time_axis)
    }
}
