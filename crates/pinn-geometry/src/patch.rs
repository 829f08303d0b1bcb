//! One flat piece of a place: a face or a pinned point, perhaps narrowed by a filter.

use std::collections::HashMap;

use pinn_expr::{Expr, Graph, Node, Number, Tape, Variable};

use crate::span::{self, Span};
use crate::{Domain, Face, Pin, PlaceError};

#[derive(Clone, Debug)]
pub(crate) struct Patch {
    /// The box that it lies in. Fixed axes have no length.
    pub spans: Vec<Span>,
    /// The measure of that box, relative to others of its kind.
    pub size: f64,
    /// The face that it lies on.
    pub face: Option<Face>,
    /// The outward normal of that face.
    pub normal: Option<Vec<f64>>,
    /// Coordinates that the filter compares with constants, and those constants.
    pub cuts: Vec<(usize, f64)>,
    /// `None` if it keeps all of the box.
    pub filter: Option<Tape>,
    /// The filter on this face, as a formula in the coordinates.
    pub formula: Expr,
}

impl Patch {
    pub fn on_face(
        graph: &mut Graph,
        domain: &Domain,
        face: Face,
        filter: Expr,
    ) -> Result<Self, PlaceError> {
        let mut spans = domain.bounds().to_vec();
        let position = face.end.of(spans[face.axis]);
        spans[face.axis] = (position, position);
        let exact = face.end.of(domain.exact_bounds()[face.axis]);
        let known = HashMap::from([(graph.coordinate(face.axis), exact)]);
        Self::whole(spans, domain.relative_area(face), Some(face)).narrowed(graph, filter, known)
    }

    pub fn at_pin(graph: &mut Graph, pin: &Pin, filter: Expr) -> Result<Self, PlaceError> {
        Self::whole(pin.spans.clone(), 1.0, pin.face).narrowed(graph, filter, HashMap::new())
    }

    fn whole(spans: Vec<Span>, size: f64, face: Option<Face>) -> Self {
        let normal = face.map(|face| {
            let component = |axis| if axis == face.axis { face.end.of((-1.0, 1.0)) } else { 0.0 };
            (0..spans.len()).map(component).collect()
        });
        Self { spans, size, face, normal, cuts: Vec::new(), formula: Expr::ONE, filter: None }
    }

    /// Values that are `known` here go into the filter first, so that one which holds on all of
    /// a face leaves it whole.
    fn narrowed(
        mut self,
        graph: &mut Graph,
        filter: Expr,
        mut known: HashMap<Expr, Expr>,
    ) -> Result<Self, PlaceError> {
        for variable in graph.variables(&[filter]) {
            match (variable, &self.normal) {
                (Variable::Coordinate(axis), _) if axis < self.spans.len() => {}
                (Variable::Normal(axis), Some(normal)) if axis < normal.len() => {
                    let component = graph.number(Number::from(normal[axis] as i32));
                    known.insert(graph.variable(variable), component);
                }
                _ => return Err(PlaceError::FilterNeedsMore),
            }
        }
        let filter = graph.substitute(&[filter], &known)[0];
        if graph.constant_value(filter) != Some(1.0) {
            let inputs: Vec<_> = (0..self.spans.len()).map(|axis| graph.coordinate(axis)).collect();
            self.formula = filter;
            self.filter = Some(Tape::new(graph, &inputs, &[filter]));
            self.cuts = graph.walk(&[filter]).iter().filter_map(|&e| cut(graph, e)).collect();
        }
        Ok(self)
    }

    pub fn is_whole(&self) -> bool {
        self.filter.is_none()
    }

    pub fn is_point(&self) -> bool {
        span::free_axes(&self.spans).is_empty()
    }

    /// The filter at a point of the box: 1, 0, or NaN where it is undefined.
    pub fn indicator(&self, point: &[f64]) -> f64 {
        self.filter.as_ref().map_or(1.0, |tape| tape.values(point)[0])
    }

    /// Whether the filter keeps a point of the box.
    pub fn keeps(&self, point: &[f64]) -> bool {
        self.indicator(point) == 1.0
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
