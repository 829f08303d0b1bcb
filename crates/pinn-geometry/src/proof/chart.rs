//! Covers of the domain and of places by smooth images of boxes.

use std::collections::HashMap;

use pinn_expr::{Expr, Function, Graph, Tape, Variable};
use pinn_interval::Interval;

use super::assemble::common;
use super::cases::{Cases, Setting};
use super::wall::are_equal;
use super::{Wall, all, ranges};
use crate::{Domain, End, FacePart, Pin, Place, Side};

const UNIT: Interval = Interval::new(0.0, 1.0);

/// How much of a cell of a [`Chart`] belongs to the set that the chart covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Overlap {
    /// Certainly none of it.
    None,
    /// Some of it, or it cannot be told.
    Partial,
    /// Certainly all of it.
    Whole,
}

/// A smooth map from a box of parameters, whose image holds a part of a closed set. It may hold
/// other points too, which [`Chart::overlap`] tells apart.
#[derive(Clone, Debug)]
pub struct Chart {
    /// The box, with exact ends. It has no sides if the image is one point.
    pub parameters: Vec<Interval>,
    /// Each coordinate, as a formula in which `Variable::Slot(i)` is parameter `i`.
    pub coordinates: Vec<Expr>,
    /// The outward unit normal, as formulas of the same parameters.
    pub normal: Option<Vec<Expr>>,
    pub(super) cases: Cases,
    /// What the shapes of the domain keep of the image, unless they keep all of it.
    shapes: Option<Shapes>,
}

#[derive(Clone, Debug)]
struct Shapes {
    domain: Domain,
    side: Option<Side>,
    coordinates: Tape,
}

/// What a chart covers, before a filter narrows it.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Domain,
    Side(Side),
    Pin(&'a Pin),
}

/// A map in the making.
struct Sketch<'a> {
    graph: &'a mut Graph,
    parameters: Vec<Expr>,
}

impl Chart {
    /// How much of `cell`, a box or a point among the parameters, belongs to the set.
    pub fn overlap(&self, cell: &[Interval]) -> Overlap {
        let passes = self.cases.on(cell).and_then(|ways| {
            let passing = ways.iter().filter(|way| way[0]).count();
            (passing == 0 || passing == ways.len()).then_some(passing > 0)
        });
        let is_kept = self.shapes.as_ref().map_or(Some(true), |shapes| {
            shapes.domain.holds_on(&ranges(&shapes.coordinates, cell), shapes.side)
        });
        match all([passes, is_kept]) {
            Some(true) => Overlap::Whole,
            Some(false) => Overlap::None,
            None => Overlap::Partial,
        }
    }

    /// The first of `filters` narrows it.
    pub(super) fn new(
        graph: &mut Graph,
        domain: &Domain,
        subject: Subject,
        filters: &[Expr],
    ) -> Self {
        let mut sketch = Sketch { graph, parameters: Vec::new() };
        let coordinates = sketch.coordinates(domain, subject);
        let Sketch { graph, parameters } = sketch;
        let side = match subject {
            Subject::Domain => None,
            Subject::Side(side) => Some(side),
            Subject::Pin(pin) => pin.side,
        };
        let normal = side.map(|side| domain.exact_normal(graph, side, &coordinates));
        let mut formulas = HashMap::new();
        for (axis, &coordinate) in coordinates.iter().enumerate() {
            formulas.insert(graph.coordinate(axis), coordinate);
            let component = normal.as_ref().map_or(Expr::ZERO, |normal| normal[axis]);
            formulas.insert(graph.variable(Variable::Normal(axis)), component);
        }
        let setting =
            Setting { parameters: &parameters, formulas: &formulas, bounds: domain.exact_bounds() };
        let cases = Cases::new(graph, filters, &setting);
        let shapes = (!domain.is_box() && !matches!(subject, Subject::Pin(_))).then(|| Shapes {
            domain: domain.clone(),
            side,
            coordinates: Tape::new(graph, &parameters, &coordinates),
        });
        Self { parameters: vec![UNIT; parameters.len()], coordinates, normal, cases, shapes }
    }

    /// True only if halving its box into at most so many `cells` shows that it covers nothing.
    pub(super) fn is_empty(&self, cells: usize) -> bool {
        let mut pending = vec![(self.parameters.clone(), 0)];
        for _ in 0..cells {
            let Some((cell, depth)) = pending.pop() else { break };
            let axis = depth % cell.len().max(1);
            match (self.overlap(&cell), cell.get(axis).and_then(|span| span.halves())) {
                (Overlap::None, _) => {}
                (Overlap::Partial, Some(halves)) => {
                    pending.extend(halves.map(|half| {
                        ([&cell[..axis], &[half], &cell[axis + 1..]].concat(), depth + 1)
                    }))
                }
                _ => return false,
            }
        }
        pending.is_empty()
    }
}

impl Sketch<'_> {
    fn coordinates(&mut self, domain: &Domain, subject: Subject) -> Vec<Expr> {
        let mut ranges = domain.exact_bounds().to_vec();
        let mut fix = |axis: usize, at: Expr| ranges[axis] = (at, at);
        match subject {
            Subject::Domain => {}
            Subject::Pin(pin) => pin.exact.iter().for_each(|&(axis, at)| fix(axis, at)),
            Subject::Side(Side::Face(face)) => {
                fix(face.axis, face.end.of(domain.exact_bounds()[face.axis]))
            }
            Subject::Side(Side::Facet { body, index }) => {
                let body = &domain.bodies[body];
                let ([first, last], wall) =
                    (&body.solid().facets[index].corners, body.solid().facets[index].wall);
                let on_facet = match &body.solid().walls[wall] {
                    Wall::Sphere { centre, radius } => self.sphere(centre, *radius),
                    Wall::Line { .. } => {
                        let fraction = self.parameter();
                        (0..2).map(|axis| self.along((first[axis], last[axis]), fraction)).collect()
                    }
                    &Wall::Plane { axis: across, at } => {
                        let coordinate = |axis: usize| {
                            let range = common(
                                self.graph,
                                (first[axis], last[axis]),
                                body.solid().bounds[axis],
                            );
                            if axis == across { at } else { self.across(range) }
                        };
                        (0..first.len()).map(coordinate).collect()
                    }
                };
                body.axes.clone().zip(on_facet).for_each(|(axis, at)| fix(axis, at));
            }
        }
        ranges.into_iter().map(|range| self.across(range)).collect()
    }

    fn parameter(&mut self) -> Expr {
        let parameter = self.graph.variable(Variable::Slot(self.parameters.len()));
        self.parameters.push(parameter);
        parameter
    }

    fn along(&mut self, (from, to): (Expr, Expr), fraction: Expr) -> Expr {
        let length = self.graph.sub(to, from);
        let step = self.graph.mul(length, fraction);
        self.graph.add(from, step)
    }

    /// Every value of `range`, by a new parameter unless it has only one.
    fn across(&mut self, range: (Expr, Expr)) -> Expr {
        if range.0 == range.1 {
            return range.0;
        }
        let fraction = self.parameter();
        self.along(range, fraction)
    }

    /// By angles of half a turn, and a last one of a whole turn.
    fn sphere(&mut self, centre: &[Expr], mut reach: Expr) -> Vec<Expr> {
        let (mut offsets, turn) = (Vec::new(), self.graph.add(Expr::PI, Expr::PI));
        for left in (1..centre.len()).rev() {
            let angle = self.across((Expr::ZERO, if left == 1 { turn } else { Expr::PI }));
            let [cosine, sine] = [Function::Cos, Function::Sin].map(|f| self.graph.call(f, angle));
            offsets.push(self.graph.mul(reach, cosine));
            reach = self.graph.mul(reach, sine);
        }
        offsets.push(reach);
        centre.iter().zip(offsets).map(|(&c, offset)| self.graph.add(c, offset)).collect()
    }
}

impl Domain {
    /// Charts that cover the closed domain. `graph` is its own, or a later clone of it.
    pub fn charts(&self, graph: &mut Graph) -> Vec<Chart> {
        vec![Chart::new(graph, self, Subject::Domain, &[Expr::ONE])]
    }

    /// True only if its two faces along `axis` are proved to be copies of each other. Joining them
    /// rests on a survey, which a sliver can escape.
    pub fn has_equal_faces(&self, axis: usize) -> bool {
        let Some(body) = self.bodies.iter().find(|body| body.axes.contains(&axis)) else {
            return true;
        };
        [End::Low, End::High].into_iter().all(|end| {
            let mut face: Vec<_> =
                self.enclosed_bounds.iter().map(|ends| ends.0.hull(ends.1)).collect();
            face[axis] = end.of(self.enclosed_bounds[axis]);
            body.solid().holds_within(&body.solid().bounds, &face[body.axes.clone()]) == Some(true)
        })
    }

    /// Whether two of its walls, or a wall and a noted position, were taken as one although they
    /// are only known to agree up to rounding.
    pub fn is_rounded(&self) -> bool {
        self.is_rounded || self.has_rounded_position
    }

    /// Notes that a condition holds `axis` at the constant `at`, which [`Domain::locate`] moves onto
    /// any flat wall within rounding of it.
    pub fn note_position(&mut self, graph: &mut Graph, axis: usize, at: Expr) {
        let mut planes = <[Expr; 2]>::from(self.exact_bounds()[axis]).to_vec();
        for body in &self.bodies {
            planes.extend(body.solid().walls.iter().filter_map(|wall| match *wall {
                Wall::Plane { axis: own, at } if body.axes.start + own == axis => Some(at),
                _ => None,
            }));
        }
        for plane in planes.into_iter().filter(|&plane| plane != at) {
            let [a, b] = [plane, at].map(|e| graph.constant_value(e).unwrap_or(f64::NAN));
            self.has_rounded_position |= self.is_at(axis, a, b) && !are_equal(graph, plane, at);
        }
    }

    /// Whether the shapes keep `cell`. With a `side`, only the points on that count.
    pub(super) fn holds_on(&self, cell: &[Interval], side: Option<Side>) -> Option<bool> {
        all(self.bodies.iter().enumerate().map(|(index, body)| {
            body.solid()
                .holds_on(&cell[body.axes.clone()], side.and_then(|side| side.facet_of(index)))
        }))
    }

    /// The outward unit normal at `point`, which lies on `side`.
    pub(crate) fn exact_normal(&self, graph: &mut Graph, side: Side, point: &[Expr]) -> Vec<Expr> {
        let mut normal = vec![Expr::ZERO; point.len()];
        match side {
            Side::Face(face) => normal[face.axis] = face.end.of((Expr::MINUS_ONE, Expr::ONE)),
            Side::Facet { body, index } => {
                let (axes, solid) = (&self.bodies[body].axes, self.bodies[body].solid());
                let facet = &solid.facets[index];
                let own = solid.walls[facet.wall].normal(graph, &point[axes.clone()], facet.inner);
                normal[axes.clone()].copy_from_slice(&own);
            }
        }
        normal
    }
}

impl Place {
    /// Charts that cover its closure. A part of the boundary that has no area does not count.
    pub fn charts(&self, graph: &mut Graph) -> Vec<Chart> {
        let mut charts: Vec<_> =
            self.parts.iter().filter_map(|part| self.chart_of(graph, part)).collect();
        for (pin, filter) in &self.pins {
            let chart = Chart::new(graph, &self.domain, Subject::Pin(pin), &[*filter]);
            charts.extend((!chart.is_empty(1)).then_some(chart));
        }
        charts
    }

    /// `None` only if `part` is proved to be empty, which is not tried where points were found.
    pub(super) fn chart_of(&self, graph: &mut Graph, part: &FacePart) -> Option<Chart> {
        let chart = Chart::new(graph, &self.domain, Subject::Side(part.side), &[part.filter]);
        (self.sides().any(|side| side == part.side) || !chart.is_empty(1)).then_some(chart)
    }
}
