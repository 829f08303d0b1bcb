//! Covers of the domain and of places by smooth images of boxes.

use std::collections::HashMap;

use pinn_expr::{Expr, Graph, Variable};
use pinn_interval::Interval;

use super::cases::{Cases, Setting};
use crate::{Domain, Face, Place};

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
}

impl Chart {
    /// How much of `cell`, a box or a point among the parameters, belongs to the set.
    pub fn overlap(&self, cell: &[Interval]) -> Overlap {
        match self.cases.on(cell) {
            Some(ways) if ways.iter().all(|passing| !passing[0]) => Overlap::None,
            Some(ways) if ways.iter().all(|passing| passing[0]) => Overlap::Whole,
            _ => Overlap::Partial,
        }
    }

    /// The chart of `domain` with the `fixed` coordinates, and the normal of `face`. The first of
    /// `filters` narrows it.
    pub(super) fn new(
        graph: &mut Graph,
        domain: &Domain,
        fixed: &[(usize, Expr)],
        face: Option<Face>,
        filters: &[Expr],
    ) -> Self {
        let (mut parameters, mut coordinates) = (Vec::new(), Vec::new());
        for (axis, &(low, high)) in domain.exact_bounds().iter().enumerate() {
            coordinates.push(match fixed.iter().find(|fixed| fixed.0 == axis) {
                Some(&(_, value)) => value,
                None => {
                    let fraction = graph.variable(Variable::Slot(parameters.len()));
                    parameters.push(fraction);
                    let length = graph.sub(high, low);
                    let step = graph.mul(length, fraction);
                    graph.add(low, step)
                }
            });
        }
        let normal = face.map(|face| {
            let outward = face.end.of((Expr::MINUS_ONE, Expr::ONE));
            let component = |axis| if axis == face.axis { outward } else { Expr::ZERO };
            (0..coordinates.len()).map(component).collect::<Vec<_>>()
        });
        let mut formulas = HashMap::new();
        for (axis, &coordinate) in coordinates.iter().enumerate() {
            formulas.insert(graph.coordinate(axis), coordinate);
            let component = normal.as_ref().map_or(Expr::ZERO, |normal| normal[axis]);
            formulas.insert(graph.variable(Variable::Normal(axis)), component);
        }
        let bounds = domain.exact_bounds();
        let cases = Cases::new(
            graph,
            filters,
            &Setting { parameters: &parameters, formulas: &formulas, bounds },
        );
        Self { parameters: vec![UNIT; parameters.len()], coordinates, normal, cases }
    }

    pub(super) fn of_face(
        graph: &mut Graph,
        domain: &Domain,
        face: Face,
        filters: &[Expr],
    ) -> Self {
        let at = face.end.of(domain.exact_bounds()[face.axis]);
        Self::new(graph, domain, &[(face.axis, at)], Some(face), filters)
    }

    fn may_hold_points(&self) -> bool {
        self.overlap(&self.parameters) != Overlap::None
    }
}

impl Domain {
    /// Charts that cover the closed domain. `graph` is its own, or a later clone of it.
    pub fn charts(&self, graph: &mut Graph) -> Vec<Chart> {
        vec![Chart::new(graph, self, &[], None, &[Expr::ONE])]
    }
}

impl Place {
    /// Charts that cover its closure. A part of a face that has no area does not count.
    pub fn charts(&self, graph: &mut Graph) -> Vec<Chart> {
        let mut charts = Vec::new();
        for part in &self.parts {
            charts.push(Chart::of_face(graph, &self.domain, part.face, &[part.filter]));
        }
        for (pin, filter) in &self.pins {
            charts.push(Chart::new(graph, &self.domain, &pin.exact, pin.face, &[*filter]));
        }
        charts.retain(Chart::may_hold_points);
        charts
    }
}
