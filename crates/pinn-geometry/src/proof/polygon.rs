//! Polygons. A point is inside if an odd number of edges pass it on the right.

use pinn_expr::Expr;
use pinn_interval::Interval;

use super::assemble::{Assembly, CLEARLY_APART, is_within};
use super::enclose;
use super::solid::{Gate, Primitive};
use super::wall::Wall;
use crate::shape::{Flaw, MAX_FACETS};

/// A corner, and its place in the list as it was written.
#[derive(Clone, Copy)]
struct Corner {
    exact: [Expr; 2],
    enclosed: [Interval; 2],
    index: usize,
}

type Edge = [Corner; 2];

impl Assembly<'_> {
    pub fn polygon(&mut self, written: &[[Expr; 2]], adds: bool) -> Result<Primitive, Flaw> {
        if written.len() > MAX_FACETS + 1 {
            return Err(Flaw::TooLarge);
        }
        let mut corners: Vec<_> =
            written.iter().enumerate().map(|(i, &exact)| self.corner(exact, i)).collect();
        let mut slack = 0.0;
        for axis in 0..2 {
            let (low, high) = extent(&corners, axis).ok_or(Flaw::NoSize)?;
            let own = self.slack(low, high)?;
            for corner in &mut corners {
                corner.exact[axis] = self.mark(axis, corner.exact[axis], own);
                *corner = self.corner(corner.exact, corner.index);
            }
            slack = own.max(slack);
        }
        let following = corners.iter().cycle().skip(1);
        let edges = corners.iter().zip(following).map(|(&from, &to)| [from, to]);
        let edges: Vec<Edge> = edges.filter(|[from, to]| from.exact != to.exact).collect();
        let turns_left = winding(&edges, slack)?;
        let crossings =
            edges.iter().filter_map(|&edge| self.edge(edge, turns_left == adds, slack)).collect();
        let bounds = (0..2).filter_map(|axis| extent(&corners, axis)).collect();
        Ok(Primitive {
            gate: self.gate(Gate::Odd(crossings)),
            adds,
            names: Vec::new(),
            sphere: None,
            bounds,
        })
    }

    fn corner(&self, exact: [Expr; 2], index: usize) -> Corner {
        Corner { exact, enclosed: exact.map(|constant| enclose(self.graph, constant)), index }
    }

    /// Adds the facet, and gives the gate that says whether the edge passes a point on the right.
    fn edge(&mut self, [from, to]: Edge, has_shape_on_left: bool, slack: f64) -> Option<usize> {
        let rises = |axis: usize| from.enclosed[axis].lower() < to.enclosed[axis].lower();
        let level = (0..2).find(|&axis| from.exact[axis] == to.exact[axis]);
        let (wall, left) = match level {
            Some(axis) => (
                self.wall(Wall::Plane { axis, at: from.exact[axis] }),
                rises(1 - axis) == (axis == 0),
            ),
            None => self.line([from, to], slack),
        };
        let is_reversed = level.is_some_and(|axis| !rises(1 - axis));
        let ends = if is_reversed { [to, from] } else { [from, to] };
        self.facet(wall, left == has_shape_on_left, ends.map(|end| end.exact.to_vec()));
        if level == Some(1) {
            return None;
        }
        let below = [from, to].map(|end| {
            let plane = self.wall(Wall::Plane { axis: 1, at: end.exact[1] });
            self.gate(Gate::Side(plane, true))
        });
        let parts = [Gate::Odd(below.to_vec()), Gate::Side(wall, left == rises(1))]
            .map(|gate| self.gate(gate));
        Some(self.gate(Gate::All(parts.to_vec())))
    }

    /// The wall of a slanted edge, and the side of it that is on the edge's left.
    fn line(&mut self, edge @ [from, to]: Edge, slack: f64) -> (usize, bool) {
        let own = line_of(edge);
        let (rough, start) = (own.map(Interval::lower), from.enclosed.map(Interval::lower));
        let is_same = |wall: &Wall<Interval>| {
            let Wall::Line { from: a, to: b } = wall else { return false };
            let gaps =
                [wall.map(Interval::lower).level(&start), rough.level(&a.map(Interval::lower))];
            // The longer of the two gives the direction more precisely.
            gaps.iter().any(|gap| gap.abs() <= CLEARLY_APART * slack)
                && ([from, to].iter().all(|end| is_within(wall.level(&end.enclosed), slack))
                    || [a, b].iter().all(|end| is_within(own.level(*end), slack)))
        };
        let Some(known) = self.solid.enclosed.iter().position(is_same) else {
            return (self.wall(Wall::Line { from: from.exact, to: to.exact }), true);
        };
        for end in edge {
            let level = self.solid.walls[known].equation(self.graph, &end.exact);
            self.identify(level, Expr::ZERO);
        }
        let Wall::Line { from: a, to: b } = &self.solid.enclosed[known] else {
            unreachable!("only lines match")
        };
        (
            known,
            (a[0].lower() < b[0].lower()) == (from.enclosed[0].lower() < to.enclosed[0].lower()),
        )
    }
}

fn line_of([from, to]: Edge) -> Wall<Interval> {
    Wall::Line { from: from.enclosed, to: to.enclosed }
}

/// The least and the greatest coordinate along `axis`.
fn extent(corners: &[Corner], axis: usize) -> Option<(Expr, Expr)> {
    let order =
        |a: &&Corner, b: &&Corner| a.enclosed[axis].lower().total_cmp(&b.enclosed[axis].lower());
    Some((corners.iter().min_by(order)?.exact[axis], corners.iter().max_by(order)?.exact[axis]))
}

/// Whether the edges run anticlockwise. They must be proved not to meet but at common corners.
fn winding(edges: &[Edge], slack: f64) -> Result<bool, Flaw> {
    if edges.len() < 3 {
        return Err(Flaw::NoSize);
    }
    for (i, &a) in edges.iter().enumerate() {
        let next = edges[(i + 1) % edges.len()];
        let mut others = edges[..edges.len() - usize::from(i == 0)].iter().skip(i + 2);
        let met = if doubles_back(a, next, slack) {
            Some(&next)
        } else {
            others.find(|&&b| may_meet(a, b, slack))
        };
        if let Some(b) = met {
            return Err(Flaw::Crossing(a[0].index, b[0].index));
        }
    }
    let origin = edges[0][0].enclosed;
    let twice_area = |&edge: &Edge| {
        let [from, to] = edge.map(|end| end.enclosed);
        -line_of(edge).level(&origin) * Interval::norm(&[to[0] - from[0], to[1] - from[1]])
    };
    let area = edges.iter().map(twice_area).fold(Interval::ZERO, |sum, part| sum + part);
    if area.contains(0.0) { Err(Flaw::NoSize) } else { Ok(area.lower() > 0.0) }
}

fn doubles_back(a: Edge, b: Edge, slack: f64) -> bool {
    let step = |edge: Edge, axis: usize| edge[1].enclosed[axis] - edge[0].enclosed[axis];
    is_within(line_of(a).level(&b[1].enclosed), slack)
        && (step(a, 0) * step(b, 0) + step(a, 1) * step(b, 1)).lower() <= 0.0
}

fn may_meet(a: Edge, b: Edge, slack: f64) -> bool {
    let range = |edge: Edge, axis: usize| edge[0].enclosed[axis].hull(edge[1].enclosed[axis]);
    let straddles = |line: Edge, ends: Edge| {
        let [first, second] = ends.map(|end| line_of(line).level(&end.enclosed));
        is_within(first.hull(second), slack)
    };
    (0..2).all(|axis| !range(a, axis).is_apart_from(range(b, axis)))
        && straddles(a, b)
        && straddles(b, a)
}
