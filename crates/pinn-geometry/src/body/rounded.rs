//! A solid in floats: which points it holds, up to rounding.

use pinn_expr::Graph;

use super::zone::Zone;
use crate::proof::{Solid, Truth, Wall};
use crate::span::{self, Span};

/// A [`Solid`], and its constants rounded. Points have only its own coordinates.
#[derive(Debug)]
pub(crate) struct Rounded {
    pub solid: Solid,
    pub walls: Vec<Wall<f64>>,
    pub bounds: Vec<Span>,
    /// The corners of each facet.
    pub corners: Vec<[Vec<f64>; 2]>,
    /// The bounds of each primitive.
    pub boxes: Vec<Vec<Span>>,
    /// For each wall, how far from it rounding may put a point that was meant to be on it.
    slacks: Vec<f64>,
    zone: Zone,
}

/// The Euclidean length, without overflow or underflow on the way.
pub(crate) fn norm(components: impl Iterator<Item = f64> + Clone) -> f64 {
    let square: f64 = components.clone().map(|component| component * component).sum();
    if square.is_normal() { square.sqrt() } else { components.fold(0.0, f64::hypot) }
}

pub(crate) fn distance(a: &[f64], b: &[f64]) -> f64 {
    norm(a.iter().zip(b).map(|(a, b)| a - b))
}

impl Wall<f64> {
    /// The distance from the wall, counted negative on the side `true`.
    pub fn level(&self, point: &[f64]) -> f64 {
        match self {
            &Self::Plane { axis, at } => point[axis] - at,
            Self::Line { from, to } => {
                let length = distance(from, to);
                (to[1] - from[1]) / length * (point[0] - from[0])
                    - (to[0] - from[0]) / length * (point[1] - from[1])
            }
            Self::Sphere { centre, radius } => distance(point, centre) - radius,
        }
    }

    /// The most that the level changes over a step that is at most `reach` along each axis.
    fn spread(&self, reach: &[f64]) -> f64 {
        if let Self::Plane { axis, .. } = self { reach[*axis] } else { norm(reach.iter().copied()) }
    }

    /// The component along `axis` of the direction in which the level rises, at a point of the wall.
    fn ascent(&self, point: &[f64], axis: usize) -> f64 {
        match self {
            Self::Plane { axis: across, .. } => f64::from(axis == *across),
            Self::Line { from, to } => {
                [to[1] - from[1], from[0] - to[0]][axis] / distance(from, to)
            }
            Self::Sphere { centre, radius } => (point[axis] - centre[axis]) / radius,
        }
    }
}

impl Rounded {
    pub fn new(graph: &Graph, solid: Solid) -> Self {
        let value = |constant| graph.constant_value(constant).unwrap_or(f64::NAN);
        let spans = |ends: &[_]| {
            ends.iter().map(|&(low, high)| (value(low), value(high))).collect::<Vec<_>>()
        };
        let walls: Vec<_> = solid.walls.iter().map(|wall| wall.map(value)).collect();
        let bounds = spans(&solid.bounds);
        let widest = bounds.iter().copied().map(span::slack).fold(0.0, f64::max);
        let slack = |wall: &Wall<f64>| match wall {
            Wall::Plane { axis, .. } => span::slack(bounds[*axis]),
            Wall::Line { from, to } => {
                widest.max(span::slack((from[0].hypot(from[1]), to[0].hypot(to[1]))))
            }
            Wall::Sphere { radius, .. } => widest + span::slack((0.0, *radius)),
        };
        let corner = |corner: &Vec<_>| corner.iter().map(|&constant| value(constant)).collect();
        Self {
            slacks: walls.iter().map(slack).collect(),
            corners: solid
                .facets
                .iter()
                .map(|facet| facet.corners.each_ref().map(corner))
                .collect(),
            boxes: solid.primitives.iter().map(|primitive| spans(&primitive.bounds)).collect(),
            zone: Zone::whole(&solid, &bounds),
            solid,
            walls,
            bounds,
        }
    }

    pub fn dimension(&self) -> usize {
        self.bounds.len()
    }

    pub fn wall_of(&self, facet: usize) -> &Wall<f64> {
        &self.walls[self.solid.facets[facet].wall]
    }

    /// A box that holds `facet`.
    pub fn box_of(&self, facet: usize) -> Vec<Span> {
        let [first, last] = &self.corners[facet];
        first.iter().zip(last).map(|(&a, &b)| (a.min(b), a.max(b))).collect()
    }

    /// The side of each wall that `point` is on, unless it is within rounding of that wall.
    pub fn sides_at(&self, point: &[f64]) -> Vec<Truth> {
        (0..self.walls.len()).map(|wall| self.side_at(wall, point)).collect()
    }

    pub fn side_at(&self, wall: usize, point: &[f64]) -> Truth {
        let level = self.walls[wall].level(point);
        (level.abs() > self.slacks[wall]).then_some(level < 0.0)
    }

    /// The side of `wall` that [`Rounded::side_at`] gives all over a closed box, with room to spare.
    pub fn side_throughout(&self, wall: usize, centre: &[f64], reach: &[f64]) -> Truth {
        let (level, reach) = (self.walls[wall].level(centre), self.walls[wall].spread(reach));
        (level.abs() > reach + 4.0 * self.slacks[wall]).then_some(level < 0.0)
    }

    /// The side of each wall that the open box about `centre` is on, with these half widths.
    pub fn sides_around(&self, centre: &[f64], reach: &[f64]) -> Vec<Truth> {
        let side = |(wall, &slack): (&Wall<f64>, &f64)| {
            let level = wall.level(centre);
            (level.abs() > (wall.spread(reach) - slack).max(slack)).then_some(level < 0.0)
        };
        self.walls.iter().zip(&self.slacks).map(side).collect()
    }

    /// Whether `point` is inside, or for a `facet` on the boundary that this gives. `None` at the
    /// edge of that set, up to rounding.
    pub fn holds(&self, point: &[f64], facet: Option<usize>) -> Truth {
        let at_once = match facet {
            Some(facet) => self.side_at(self.solid.facets[facet].wall, point).map(|_| false),
            None => self.zone.holds(self, point),
        };
        at_once.or_else(|| self.solid.decide(self.sides_at(point), facet))
    }

    /// Whether no other primitive comes near `facet`, so that all of it bounds the solid or none.
    pub fn is_alone(&self, facet: usize) -> bool {
        let own = self.box_of(facet);
        let (centre, reach) = span::centre_and_reach(&own);
        self.solid.facets.iter().enumerate().all(|(index, other)| {
            other.primitive == self.solid.facets[facet].primitive
                || self.side_throughout(other.wall, &centre, &reach).is_some()
                || !span::boxes_meet(&self.box_of(index), &own)
        })
    }

    /// Writes the outward normal at a point of `facet`.
    pub fn normal(&self, facet: usize, point: &[f64], normal: &mut [f64]) {
        let sign = if self.solid.facets[facet].inner { 1.0 } else { -1.0 };
        for (axis, component) in normal.iter_mut().enumerate() {
            // Adding 0 leaves no negative zero.
            *component = sign * self.wall_of(facet).ascent(point, axis) + 0.0;
        }
    }
}
