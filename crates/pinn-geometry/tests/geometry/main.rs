//! Sampling and places, against closed forms.

mod boundary;
mod interior;
mod places;

use pinn_expr::{Expr, Graph, Number, Op};
use pinn_geometry::{
    Domain, End, Face, FacePart, Location, LocationError, Place, PlaceError, Points, Rng, Side,
};

const LEFT: Face = Face { axis: 0, end: End::Low };
const RIGHT: Face = Face { axis: 0, end: End::High };
const BOTTOM: Face = Face { axis: 1, end: End::Low };
const TOP: Face = Face { axis: 1, end: End::High };

/// A domain and the graph that its filters are written in.
struct Scene {
    graph: Graph,
    domain: Domain,
}

fn literal(graph: &mut Graph, value: f64) -> Expr {
    graph.number(Number::from_f64(value).unwrap())
}

fn rng() -> Rng {
    Rng::new(7, 0)
}

fn count_where(points: &Points, holds: impl Fn(&[f64]) -> bool) -> usize {
    points.iter().filter(|point| holds(point)).count()
}

impl Scene {
    fn new(bounds: &[(f64, f64)]) -> Self {
        Self::with_time(bounds, None)
    }

    fn with_time(bounds: &[(f64, f64)], time_axis: Option<usize>) -> Self {
        let mut graph = Graph::new();
        let exact = |&(low, high): &(f64, f64)| [low, high].map(|v| literal(&mut graph, v)).into();
        let intervals = bounds.iter().map(exact).collect();
        let domain = Domain::new(&graph, intervals, time_axis).unwrap();
        Self { graph, domain }
    }

    fn locate(&mut self, fixed: &[(usize, f64)]) -> Result<Location, LocationError> {
        let fixed: Vec<_> =
            fixed.iter().map(|&(axis, at)| (axis, literal(&mut self.graph, at))).collect();
        self.domain.locate(&self.graph, &fixed)
    }

    fn less(&mut self, expr: Expr, limit: f64) -> Expr {
        let limit = literal(&mut self.graph, limit);
        self.graph.apply(Op::IfLess, &[expr, limit, Expr::ONE, Expr::ZERO])
    }

    fn below(&mut self, axis: usize, limit: f64) -> Expr {
        let coordinate = self.graph.coordinate(axis);
        self.less(coordinate, limit)
    }

    fn place(&mut self, parts: &[FacePart]) -> Result<Place, PlaceError> {
        Place::on_faces(&mut self.graph, &self.domain, parts)
    }

    fn narrowed(&mut self, faces: &[Face], filter: Expr) -> Result<Place, PlaceError> {
        self.place(
            &faces
                .iter()
                .map(|&face| FacePart { side: Side::Face(face), filter })
                .collect::<Vec<_>>(),
        )
    }

    fn faces(&mut self, faces: &[Face]) -> Place {
        self.narrowed(faces, Expr::ONE).unwrap()
    }

    fn boundary(&mut self) -> Place {
        self.faces(&self.domain.spatial_faces())
    }

    fn rest(&mut self, named: &[FacePart]) -> Result<Place, PlaceError> {
        let parts = FacePart::rest(&mut self.graph, &self.domain, named);
        self.place(&parts)
    }
}
