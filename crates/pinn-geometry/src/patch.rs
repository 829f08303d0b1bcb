//! One smooth piece of a place, or a pinned point, perhaps narrowed by a filter.

use std::collections::HashMap;

use pinn_expr::{Expr, Graph, Node, Tape, Variable};

use crate::frame::Frame;
use crate::proof::Wall;
use crate::span::{self, Span};
use crate::{Domain, Pin, PlaceError, Side};

/// Whatever its quota, a flat and a curved piece of a shape's boundary get so many points.
const LEAST_POINTS: (usize, usize) = (3, 12);

#[derive(Clone, Debug)]
pub(crate) struct Patch {
    /// The box of its parameters. Fixed axes have no length.
    pub spans: Vec<Span>,
    pub frame: Frame,
    /// A box of coordinates that holds it.
    pub extent: Vec<Span>,
    /// The measure of the image of its parameters, relative to others of its kind.
    pub size: f64,
    /// The side that it lies on, and which piece of that side it is.
    pub side: Option<Side>,
    pub sheet: usize,
    /// The points that it is due, where a face of a box is due 1.
    pub quota: f64,
    /// Parameters that the filter compares with constants, and those constants.
    pub cuts: Vec<(usize, f64)>,
    /// Of the coordinates. `None` if it keeps all of the piece.
    pub filter: Option<Tape>,
    /// The filter on this side, as a formula in the coordinates.
    pub formula: Expr,
}

impl Patch {
    /// The domain itself.
    pub fn inside(domain: &Domain) -> Self {
        let mut patch = Self::plain(domain.bounds().to_vec());
        for body in &domain.bodies {
            patch.spans[body.axes.clone()].copy_from_slice(&body.inside.spans);
            patch.frame.layouts.push((body.axes.clone(), body.inside.clone()));
        }
        patch
    }

    /// The pieces of `side`. Their sizes are in units of the volume over the shortest side of the
    /// bounds, since areas themselves can overflow.
    pub fn on_side(domain: &Domain, side: Side) -> Vec<Self> {
        let length = |&(low, high): &Span| high - low;
        let shortest = domain.bounds().iter().map(length).fold(f64::INFINITY, f64::min);
        let mut whole = Self { side: Some(side), ..Self::inside(domain) };
        if let Some((axis, at)) = domain.plane_of(side) {
            (whole.spans[axis], whole.extent[axis]) = ((at, at), (at, at));
            whole.frame.normal = Some(normal_at(domain, side, &vec![0.0; domain.dimension()]));
        }
        let (body, index) = match side {
            Side::Face(face) => {
                let size = (shortest / length(&domain.bounds()[face.axis])).max(f64::MIN_POSITIVE);
                return vec![Self { size, ..whole }];
            }
            Side::Facet { body, index } => (body, index),
        };
        let sheets = domain.bodies[body].sheets[index].iter().enumerate().map(|(sheet, layout)| {
            let (mut patch, of) = (whole.clone(), &domain.bodies[body]);
            patch.spans[of.axes.clone()].copy_from_slice(&layout.spans);
            patch.frame.layouts[body].1 = layout.clone();
            let size = (shortest * of.size_of(layout)).max(f64::MIN_POSITIVE);
            Self { size, sheet, quota: of.quota_of(layout), ..patch }
        });
        sheets.collect()
    }

    pub fn at_pin(domain: &Domain, pin: &Pin) -> Self {
        let mut patch = Self { side: pin.side, ..Self::plain(pin.spans.clone()) };
        let point: Vec<_> = pin.spans.iter().map(|span| span.0).collect();
        patch.frame.normal = pin.side.map(|side| normal_at(domain, side, &point));
        patch
    }

    fn plain(spans: Vec<Span>) -> Self {
        Self {
            extent: spans.clone(),
            spans,
            frame: Frame::default(),
            size: 1.0,
            side: None,
            sheet: 0,
            quota: 1.0,
            cuts: Vec::new(),
            filter: None,
            formula: Expr::ONE,
        }
    }

    /// What is known on its side goes into the filter first, so that one which holds on all of a
    /// face leaves it whole.
    pub fn narrowed(
        mut self,
        graph: &mut Graph,
        domain: &Domain,
        filter: Expr,
    ) -> Result<Self, PlaceError> {
        let inputs: Vec<_> = (0..self.spans.len()).map(|axis| graph.coordinate(axis)).collect();
        let mut known = HashMap::new();
        known.extend(
            self.side
                .and_then(|side| exact_plane(domain, side))
                .map(|(axis, at)| (inputs[axis], at)),
        );
        for variable in graph.variables(&[filter]) {
            match (variable, self.side) {
                (Variable::Coordinate(axis), _) if axis < inputs.len() => {}
                (Variable::Normal(axis), Some(side)) if axis < inputs.len() => {
                    let component = domain.exact_normal(graph, side, &inputs)[axis];
                    known.insert(graph.variable(variable), component);
                }
                _ => return Err(PlaceError::FilterNeedsMore),
            }
        }
        let filter = graph.substitute(&[filter], &known)[0];
        if graph.constant_value(filter) != Some(1.0) {
            self.formula = filter;
            self.filter = Some(Tape::new(graph, &inputs, &[filter]));
            self.cuts = graph.walk(&[filter]).iter().filter_map(|&e| cut(graph, e)).collect();
            self.cuts.retain(|cut| self.frame.is_straight(cut.0));
        }
        Ok(self)
    }

    pub fn is_whole(&self) -> bool {
        self.filter.is_none()
    }

    pub fn is_point(&self) -> bool {
        span::free_axes(&self.spans).is_empty()
    }

    /// Its points, where a face of a box gets `count`.
    pub fn share_of(&self, count: usize) -> usize {
        let is_curved = self.frame.layouts.iter().any(|(_, layout)| {
            layout
                .facet
                .is_some_and(|facet| matches!(layout.shape.wall_of(facet), Wall::Sphere { .. }))
        });
        let least = if is_curved { LEAST_POINTS.1 } else { LEAST_POINTS.0 };
        ((self.quota * count as f64).round() as usize).max(least.min(count))
    }

    /// The filter at a point: 1, 0, or NaN where it is undefined.
    pub fn indicator(&self, point: &[f64]) -> f64 {
        self.filter.as_ref().map_or(1.0, |tape| tape.values(point)[0])
    }

    /// Whether the filter keeps a point.
    pub fn keeps(&self, point: &[f64]) -> bool {
        self.indicator(point) == 1.0
    }
}

/// The outward normal at a point of `side`.
fn normal_at(domain: &Domain, side: Side, point: &[f64]) -> Vec<f64> {
    let mut normal = vec![0.0; point.len()];
    match side {
        Side::Face(face) => normal[face.axis] = face.end.of((-1.0, 1.0)),
        Side::Facet { body, index } => {
            let (axes, shape) = (&domain.bodies[body].axes, &domain.bodies[body].shape);
            shape.normal(index, &point[axes.clone()], &mut normal[axes.clone()]);
        }
    }
    normal
}

/// The axis that `side` lies across, and where.
fn exact_plane(domain: &Domain, side: Side) -> Option<(usize, Expr)> {
    match side {
        Side::Face(face) => Some((face.axis, face.end.of(domain.exact_bounds()[face.axis]))),
        Side::Facet { body, index } => {
            let (first, solid) = (domain.bodies[body].axes.start, domain.bodies[body].solid());
            let Wall::Plane { axis, at } = solid.walls[solid.facets[index].wall] else {
                return None;
            };
            Some((first + axis, at))
        }
    }
}

/// The axis and the constant, if `expr` compares a coordinate with one.
fn cut(graph: &Graph, expr: Expr) -> Option<(usize, f64)> {
    let &Node::Apply(op, [a, b, ..]) = graph.node(expr) else { return None };
    let compared = |coordinate, constant| match graph.as_variable(coordinate) {
        Some(Variable::Coordinate(axis)) => Some((axis, graph.constant_value(constant)?)),
        _ => None,
    };
    op.is_branch().then(|| compared(a, b).or_else(|| compared(b, a)))?
}
