//! From a [`Shape`] to its walls, its facets and its statement.

use pinn_expr::{Expr, Function, Graph, Op};
use pinn_interval::Interval;

use super::enclose;
use super::solid::{Facet, Gate, Primitive, Solid, Touch};
use super::wall::{Wall, are_equal};
use crate::shape::{Fault, Flaw, MAX_FACETS, Operation, Shape};
use crate::{End, span};

/// Walls that floats put this many times their rounding apart are not compared in intervals.
/// Taking two walls as unrelated is always sound.
pub(super) const CLEARLY_APART: f64 = 1e6;

pub(super) struct Assembly<'a> {
    pub graph: &'a mut Graph,
    pub solid: Solid,
    /// For each axis, the places of planes and corners so far. No two are within rounding.
    marks: Vec<Vec<(Expr, Interval)>>,
}

/// What is known of a part of the shape.
struct Part {
    gate: usize,
    bounds: Vec<(Expr, Expr)>,
    hulls: Vec<usize>,
}

impl Solid {
    pub fn new(graph: &mut Graph, shape: &Shape) -> Result<Self, Fault> {
        let marks = vec![Vec::new(); shape.dimension()];
        let mut assembly = Assembly { graph, solid: Self::default(), marks };
        let Part { gate, bounds, hulls } = assembly.part(shape, true)?;
        assembly.gate(Gate::All(vec![gate]));
        (assembly.solid.bounds, assembly.solid.hulls) = (bounds, hulls);
        assembly.find_rivals();
        assembly.find_touches();
        for axis in 0..shape.dimension() {
            for end in [End::Low, End::High] {
                while assembly.trim(axis, end) {}
            }
        }
        Ok(assembly.solid)
    }
}

/// The lesser of two constants for `End::Low`, and the greater for `End::High`.
fn outermost(graph: &mut Graph, end: End, a: Expr, b: Expr) -> Expr {
    let (first, second) = (enclose(graph, a), enclose(graph, b));
    if a == b || first.is_apart_from(second) {
        return end.of(if first.lower() < second.lower() { (a, b) } else { (b, a) });
    }
    graph.apply(Op::Call(end.of((Function::Min, Function::Max))), &[a, b])
}

/// What two ranges have in common; reversed if that is nothing.
pub(super) fn common(graph: &mut Graph, a: (Expr, Expr), b: (Expr, Expr)) -> (Expr, Expr) {
    (outermost(graph, End::High, a.0, b.0), outermost(graph, End::Low, a.1, b.1))
}

pub(super) fn is_within(value: Interval, slack: f64) -> bool {
    value.mignitude() <= slack
}

impl Assembly<'_> {
    fn part(&mut self, shape: &Shape, adds: bool) -> Result<Part, Fault> {
        let index = self.solid.primitives.len();
        let built = match shape {
            Shape::Named(inner, name) => {
                let part = self.part(inner, adds)?;
                self.solid.primitives[index..].iter_mut().for_each(|p| p.names.push(name.clone()));
                return Ok(part);
            }
            Shape::Chain(first, steps) => {
                let mut part = self.part(first, adds)?;
                for (operation, shape) in steps {
                    let next = self.part(shape, adds != (*operation == Operation::Difference))?;
                    part = self.joined(part, *operation, next);
                }
                return Ok(part);
            }
            _ if shape.dimension() != self.marks.len() || self.marks.is_empty() => {
                Err(Flaw::Dimension)
            }
            Shape::Box(ends) => self.cuboid(ends, adds),
            Shape::Ball(centre, radius) => self.ball(centre, *radius, adds),
            Shape::Polygon(corners) => self.polygon(corners, adds),
        };
        let primitive = built.map_err(|flaw| (Some(index), flaw))?;
        if self.solid.facets.len() > MAX_FACETS {
            return Err((Some(index), Flaw::TooLarge));
        }
        let part =
            Part { gate: primitive.gate, bounds: primitive.bounds.clone(), hulls: vec![index] };
        self.solid.primitives.push(primitive);
        Ok(part)
    }

    fn joined(&mut self, mut a: Part, operation: Operation, b: Part) -> Part {
        let sides = a.bounds.iter_mut().zip(b.bounds);
        let gate = match operation {
            Operation::Difference => Gate::All(vec![a.gate, self.gate(Gate::Not(b.gate))]),
            Operation::Union => {
                for (side, (low, high)) in sides {
                    side.0 = outermost(self.graph, End::Low, side.0, low);
                    side.1 = outermost(self.graph, End::High, side.1, high);
                }
                a.hulls.extend(b.hulls);
                Gate::Any(vec![a.gate, b.gate])
            }
            Operation::Intersection => {
                sides.for_each(|(side, other)| *side = common(self.graph, *side, other));
                let is_round = |hulls: &[usize]| {
                    hulls.iter().all(|&i| self.solid.primitives[i].sphere.is_some())
                };
                if is_round(&b.hulls) && !is_round(&a.hulls) {
                    a.hulls = b.hulls;
                }
                Gate::All(vec![a.gate, b.gate])
            }
        };
        Part { gate: self.gate(gate), ..a }
    }

    fn cuboid(&mut self, ends: &[(Expr, Expr)], adds: bool) -> Result<Primitive, Flaw> {
        let mut bounds = Vec::new();
        for (axis, &(low, high)) in ends.iter().enumerate() {
            let slack = self.slack(low, high)?;
            bounds.push((self.mark(axis, low, slack), self.mark(axis, high, slack)));
            self.slack(bounds[axis].0, bounds[axis].1)?;
        }
        let mut sides = Vec::new();
        for (axis, &(low, high)) in bounds.iter().enumerate() {
            for (at, inside) in [(low, false), (high, true)] {
                let mut corners: [Vec<_>; 2] = bounds.iter().copied().unzip().into();
                corners.iter_mut().for_each(|corner| corner[axis] = at);
                let wall = self.wall(Wall::Plane { axis, at });
                self.facet(wall, inside == adds, corners);
                sides.push(self.gate(Gate::Side(wall, inside)));
            }
        }
        Ok(Primitive {
            gate: self.gate(Gate::All(sides)),
            adds,
            names: Vec::new(),
            sphere: None,
            bounds,
        })
    }

    fn ball(&mut self, centre: &[Expr], radius: Expr, adds: bool) -> Result<Primitive, Flaw> {
        let bounds: Vec<_> = centre
            .iter()
            .map(|&c| (self.graph.sub(c, radius), self.graph.add(c, radius)))
            .collect();
        if centre.len() == 1 {
            return self.cuboid(&bounds, adds);
        }
        let slack = bounds.iter().try_fold(0.0, |most, &(low, high)| {
            self.slack(low, high).map(|slack| slack.max(most))
        })?;
        let own: Vec<_> =
            centre.iter().chain([&radius]).map(|&c| (c, enclose(self.graph, c))).collect();
        let is_same = |wall: &Wall<Interval>| match wall {
            Wall::Sphere { centre, radius } => {
                centre.iter().chain([radius]).zip(&own).all(|(&a, b)| is_within(a - b.1, slack))
            }
            _ => false,
        };
        let wall = match self.solid.enclosed.iter().position(is_same) {
            Some(known) => known,
            None => self.wall(Wall::Sphere { centre: centre.to_vec(), radius }),
        };
        if let Wall::Sphere { centre, radius } = self.solid.walls[wall].clone() {
            centre.into_iter().chain([radius]).zip(&own).for_each(|(a, b)| self.identify(a, b.0));
        }
        self.facet(wall, adds, bounds.iter().copied().unzip().into());
        Ok(Primitive {
            gate: self.gate(Gate::Side(wall, true)),
            adds,
            names: Vec::new(),
            sphere: Some(wall),
            bounds,
        })
    }

    /// How far rounding may move a place in this range, which must be much longer than that.
    pub fn slack(&self, low: Expr, high: Expr) -> Result<f64, Flaw> {
        let (low, high) = (enclose(self.graph, low), enclose(self.graph, high));
        let (length, slack) = (high - low, span::slack((low.lower(), high.upper())));
        let is_resolved = length.lower() >= (4.0 * slack).max(f64::MIN_POSITIVE);
        is_resolved.then_some(slack).ok_or(Flaw::NoSize)
    }

    /// The constant that stands for `at` along `axis`: an earlier one, if that is within `slack`.
    pub fn mark(&mut self, axis: usize, at: Expr, slack: f64) -> Expr {
        let value = enclose(self.graph, at);
        let Some(&(known, _)) =
            self.marks[axis].iter().find(|mark| is_within(mark.1 - value, slack))
        else {
            self.marks[axis].push((at, value));
            return at;
        };
        self.identify(known, at);
        known
    }

    /// Takes two constants as one.
    pub fn identify(&mut self, a: Expr, b: Expr) {
        self.solid.is_rounded |= a != b && !are_equal(self.graph, a, b);
    }

    pub fn wall(&mut self, wall: Wall<Expr>) -> usize {
        self.solid.walls.iter().position(|known| *known == wall).unwrap_or_else(|| {
            self.solid.enclosed.push(wall.map(|constant| enclose(self.graph, constant)));
            self.solid.walls.push(wall);
            self.solid.walls.len() - 1
        })
    }

    pub fn gate(&mut self, gate: Gate) -> usize {
        self.solid.gates.push(gate);
        self.solid.gates.len() - 1
    }

    /// One of the primitive that is being added.
    pub fn facet(&mut self, wall: usize, inner: bool, corners: [Vec<Expr>; 2]) {
        let primitive = self.solid.primitives.len();
        self.solid.facets.push(Facet { primitive, wall, inner, corners, rivals: Vec::new() });
    }

    /// Primitives with a name come first, and then the earlier ones.
    fn find_rivals(&mut self) {
        let Solid { facets, primitives, .. } = &mut self.solid;
        let rank = |primitive: usize| (primitives[primitive].names.is_empty(), primitive);
        for index in 0..facets.len() {
            let own = &facets[index];
            let is_rival = |other: &&Facet| {
                (other.wall, other.inner) == (own.wall, own.inner)
                    && rank(other.primitive) < rank(own.primitive)
            };
            facets[index].rivals =
                facets.iter().filter(is_rival).map(|other| other.primitive).collect();
        }
    }

    /// Where a ball touches a wall, no cell is small enough to show that it does not cross it.
    fn find_touches(&mut self) {
        let Solid { walls, enclosed, touches, .. } = &mut self.solid;
        let rough: Vec<_> = enclosed.iter().map(|wall| wall.map(Interval::lower)).collect();
        for (sphere, pair) in walls.iter().zip(&*enclosed).enumerate() {
            let (Wall::Sphere { centre, radius }, Wall::Sphere { centre: point, radius: reach }) =
                pair
            else {
                continue;
            };
            let middle: Vec<f64> = point.iter().map(|x| x.lower()).collect();
            let size = middle.iter().map(|x| x.abs()).sum::<f64>() + reach.lower();
            let is_near = |wall: usize| {
                let gap = rough[wall].level(&middle).abs() - reach.lower();
                wall != sphere && gap.abs() <= CLEARLY_APART * span::slack((0.0, size))
            };
            for (wall, other) in enclosed.iter().enumerate().filter(|other| is_near(other.0)) {
                if !other.level(point).abs().is_apart_from(*reach) {
                    let side = walls[wall].side_of_touching(self.graph, centre, *radius);
                    touches.extend(side.map(|side| Touch { sphere, wall, side }));
                }
            }
        }
    }

    /// Moves one end of the bounds in to the next plane, if the shape has nothing before that.
    fn trim(&mut self, axis: usize, end: End) -> bool {
        let enclosed =
            |&(low, high): &(Expr, Expr)| (enclose(self.graph, low), enclose(self.graph, high));
        let mut ranges: Vec<_> = self.solid.bounds.iter().map(enclosed).collect();
        let (low, high) = ranges[axis];
        let between = self.marks[axis]
            .iter()
            .filter(|mark| low.upper() < mark.1.lower() && mark.1.upper() < high.lower());
        let depth = |mark: &&(Expr, Interval)| end.of((1.0, -1.0)) * mark.1.lower();
        let Some(&(next, value)) = between.min_by(|a, b| depth(a).total_cmp(&depth(b))) else {
            return false;
        };
        let (mut slab, (from, to)) = (self.solid.bounds.clone(), self.solid.bounds[axis]);
        slab[axis] = end.of(((from, next), (next, to)));
        ranges[axis] = end.of(((low, value), (value, high)));
        let cell: Vec<_> = ranges.iter().map(|range| range.0.hull(range.1)).collect();
        let is_bare = self.solid.holds_within(&slab, &cell) == Some(false);
        if is_bare {
            self.solid.bounds[axis] = end.of(((next, to), (from, next)));
        }
        is_bare
    }
}
