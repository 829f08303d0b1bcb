//! Sets as boxes of coordinates that a test narrows, for bounds that compare distant points.

use std::collections::BTreeMap;

use pinn_expr::{Expr, Function, Graph, Op, Tape};
use pinn_interval::Interval;

use super::{Truth, all, ranges};
use crate::{Domain, Face, FacePart, Place, Side};

/// The domain, a face or a pinned point for all times; or else a box around a place on a shape.
#[derive(Clone, Copy, Debug)]
pub struct Piece<'a> {
    /// The least and the greatest value of each coordinate, which are equal where it is fixed.
    pub spans: &'a [(f64, f64)],
    /// The face that it lies on.
    pub face: Option<Face>,
    /// The outward normal of that face.
    pub normal: Option<&'a [f64]>,
    test: Test<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Test<'a> {
    /// A filter, and the shapes of a domain.
    Within(Option<&'a Tape>, Option<&'a Domain>),
    /// The place has no volume in the box, so no cell is all in it.
    Around(&'a Place),
}

impl Piece<'_> {
    /// Whether all of its box belongs to the set.
    pub fn is_filled(&self) -> bool {
        matches!(self.test, Test::Within(None, None))
    }

    /// Whether all of `cell` belongs to the set, or none of it; `None` if neither is known.
    pub fn keeps(&self, cell: &[Interval]) -> Option<bool> {
        match self.test {
            Test::Within(filter, domain) => all([
                passes(filter, cell),
                domain.map_or(Some(true), |domain| domain.holds_on(cell, None)),
            ]),
            Test::Around(place) => {
                place.parts.iter().all(|part| place.misses(part.side, cell)).then_some(false)
            }
        }
    }
}

fn passes(filter: Option<&Tape>, cell: &[Interval]) -> Truth {
    let value = filter.map_or(Interval::ONE, |filter| ranges(filter, cell)[0]);
    (value == Interval::ONE || value == Interval::ZERO).then(|| value == Interval::ONE)
}

impl Domain {
    /// All of it.
    pub fn piece(&self) -> Piece<'_> {
        let test = Test::Within(None, Some(self).filter(|domain| !domain.is_box()));
        Piece { spans: self.bounds(), face: None, normal: None, test }
    }
}

impl Place {
    /// The pieces whose union it is. No two are the same face or the same pin.
    pub fn pieces(&self) -> Vec<Piece<'_>> {
        if self.is_on_shape() {
            return vec![Piece { test: Test::Around(self), ..self.domain.piece() }];
        }
        let shapes = Some(&self.domain).filter(|domain| !domain.is_box() && !self.is_pinned());
        let pieces = self.patches.iter().map(|patch| {
            let face = patch.side.and_then(Side::as_face);
            Piece {
                spans: &patch.extent,
                face,
                normal: patch.frame.normal.as_deref().filter(|_| face.is_some()),
                test: Test::Within(patch.filter.as_ref(), shapes),
            }
        });
        pieces.collect()
    }

    /// Whether some of it lies on the boundary of a shape, and not just at the ends of intervals.
    pub fn is_on_shape(&self) -> bool {
        self.parts.iter().any(|part| part.side.as_face().is_none())
    }

    /// Formulas of the coordinates that give the outward normal on it, except where two of its
    /// walls meet. `None` if it lies on both sides of one wall.
    pub fn normal_field(&self, graph: &mut Graph) -> Option<Vec<Expr>> {
        let point: Vec<_> =
            (0..self.domain.dimension()).map(|axis| graph.coordinate(axis)).collect();
        let mut by_equation = BTreeMap::new();
        for part @ &FacePart { side, .. } in &self.parts {
            if self.chart_of(graph, part).is_none() {
                continue;
            }
            let equation = match side {
                Side::Face(face) => {
                    graph.sub(point[face.axis], face.end.of(self.domain.exact_bounds()[face.axis]))
                }
                Side::Facet { body, index } => {
                    let (axes, solid) =
                        (&self.domain.bodies[body].axes, self.domain.bodies[body].solid());
                    solid.walls[solid.facets[index].wall].equation(graph, &point[axes.clone()])
                }
            };
            let normal = self.domain.exact_normal(graph, side, &point);
            if *by_equation.entry(graph.call(Function::Abs, equation)).or_insert(normal.clone())
                != normal
            {
                return None;
            }
        }
        let nearer = |(least, known): (Expr, Vec<Expr>), (gap, normal): (Expr, Vec<Expr>)| {
            let choose = |(&new, old)| graph.apply(Op::IfLess, &[gap, least, new, old]);
            let chosen = normal.iter().zip(known).map(choose).collect();
            (graph.apply(Op::Call(Function::Min), &[gap, least]), chosen)
        };
        by_equation.into_iter().reduce(nearer).map(|(_, normal)| normal)
    }

    /// True only if it has no point of `cell` on `side`.
    fn misses(&self, side: Side, cell: &[Interval]) -> bool {
        let is_off = match side {
            Side::Face(face) => {
                cell[face.axis].is_apart_from(face.end.of(self.domain.enclosed_bounds[face.axis]))
            }
            Side::Facet { body, index } => {
                let body = &self.domain.bodies[body];
                body.solid().is_off(&cell[body.axes.clone()], index)
            }
        };
        let filter = || self.patches.iter().find(|patch| patch.side == Some(side))?.filter.as_ref();
        is_off
            || all([passes(filter(), cell), self.domain.holds_on(cell, Some(side))]) == Some(false)
    }
}
