//! A problem with one unknown, as the rules read it: the coefficient of each derivative, and the
//! conditions on each part of the boundary.

use std::collections::BTreeMap;

use pinn_expr::{Derivative, Expr, Function, Graph, Node, Op, Variable};
use pinn_geometry::{Chart, End, Face, Place, coverage};
use pinn_interval::Interval;
use pinn_problem::Problem;

use super::second_order::MOST_AXES;
use super::{Facts, Refusal};

/// One residual, by its partial derivatives in the field and the field's derivatives.
#[derive(Clone, Debug)]
pub(crate) struct Operator {
    /// Among [`Problem::rows`].
    pub row: usize,
    /// None of them is zero. They hold the field if the residual is not linear.
    pub coefficients: BTreeMap<Derivative, Expr>,
}

/// A part of the boundary on all of which the same conditions hold.
#[derive(Clone, Debug)]
pub(crate) struct Side {
    /// The face of the bounding box that it lies in, if any.
    pub face: Option<Face>,
    pub place: Place,
    pub charts: Vec<Chart>,
    pub conditions: Vec<Operator>,
}

/// A single equation with its conditions.
#[derive(Clone, Debug)]
pub(crate) struct Form {
    pub equation: Operator,
    pub inside: Vec<Chart>,
    /// The whole boundary, except the faces that are joined.
    pub sides: Vec<Side>,
    /// By axis, whether its faces are joined.
    pub is_periodic: Vec<bool>,
    /// By axis, the length of a box that contains the domain.
    pub lengths: Vec<Interval>,
    pub is_box: bool,
    pub time_axis: Option<usize>,
}

/// Whether `row` may jump as the field changes, which its partial derivatives would not show.
pub(crate) fn jumps_with_field(graph: &Graph, row: Expr) -> bool {
    graph.walk(&[row]).into_iter().any(|expr| match *graph.node(expr) {
        Node::Apply(op, [a, b, ..]) if op.is_branch() || op == Op::Call(Function::Atan2) => {
            graph.has_field(a) || graph.has_field(b)
        }
        _ => false,
    })
}

pub(super) fn uncovered_order(order: usize) -> Refusal {
    format!("no rule covers this equation of order {order}")
}

impl Operator {
    fn of(facts: &mut Facts, row: usize, (name, residual): (&str, Expr)) -> Result<Self, Refusal> {
        if jumps_with_field(facts.graph(), residual) {
            return Err(format!("`{name}` may jump as the solution changes"));
        }
        let mut coefficients = BTreeMap::new();
        for (field, derivative) in facts.graph().jets(&[residual]) {
            let variable = Variable::Field(field, derivative);
            let coefficient = facts.slope(residual, variable).map_err(|e| e.to_string())?;
            coefficients.extend((coefficient != Expr::ZERO).then_some((derivative, coefficient)));
        }
        Ok(Self { row, coefficients })
    }

    /// The coefficient of the derivative along `axes`.
    pub fn along(&self, axes: &[usize]) -> Expr {
        let coefficient =
            Derivative::along(axes.iter().copied()).and_then(|d| self.coefficients.get(&d));
        coefficient.copied().unwrap_or(Expr::ZERO)
    }

    /// The highest order of derivative.
    pub fn order(&self) -> usize {
        self.coefficients.keys().next_back().map_or(0, |derivative| derivative.order())
    }

    /// Whether it has no terms but those with these derivatives.
    pub fn has_only(&self, derivatives: &[&[usize]]) -> bool {
        let is_listed = |d: &Derivative| {
            derivatives.iter().any(|axes| Derivative::along(axes.iter().copied()) == Some(*d))
        };
        self.coefficients.keys().all(is_listed)
    }

    pub fn is_linear(&self, graph: &Graph) -> bool {
        self.coefficients.values().all(|&coefficient| !graph.has_field(coefficient))
    }

    /// Whether it is linear but for a term in the field's value alone.
    pub fn is_semilinear(&self, graph: &Graph) -> bool {
        self.coefficients.iter().all(|(&derivative, &coefficient)| match derivative {
            Derivative::VALUE => graph.order(&[coefficient]).unwrap_or(0) == 0,
            _ => !graph.has_field(coefficient),
        })
    }

    /// If it gives the derivative along `axes` on `side`, times a factor that is nowhere 0: what
    /// turns its residual into the error of that derivative.
    pub fn gives(&self, facts: &mut Facts, side: &Side, axes: &[usize]) -> Option<Interval> {
        (self.has_only(&[axes]) && self.is_linear(facts.graph())).then_some(())?;
        let factor = facts.range(self.along(axes), &side.charts).mignitude();
        (factor > 0.0).then(|| Interval::ONE / Interval::point(factor))
    }
}

impl Side {
    /// Its conditions, if they give these derivatives and no others, in that order: the row of
    /// each, and what turns that row's residual into the error of the derivative.
    pub fn given<const N: usize>(
        &self,
        facts: &mut Facts,
        derivatives: [&[usize]; N],
    ) -> Option<[(usize, Interval); N]> {
        (self.conditions.len() == N).then_some(())?;
        let find =
            |axes| self.conditions.iter().find_map(|c| Some((c.row, c.gives(facts, self, axes)?)));
        derivatives.map(find).into_iter().collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    pub fn is_across(&self, axis: usize) -> bool {
        self.face.is_some_and(|face| face.axis == axis)
    }
}

impl Form {
    pub fn of(facts: &mut Facts, problem: &Problem) -> Result<Self, Refusal> {
        let ([_], domain, rows) = (problem.equations(), problem.domain(), problem.rows()) else {
            return Err("no rule covers coupled partial differential equations".into());
        };
        let places: Vec<&Place> = problem.conditions().iter().map(|c| &c.place).collect();
        if places.iter().any(|place| place.is_pinned()) {
            return Err("no rule covers a condition at a pinned point".into());
        }
        // In many coordinates a high order has thousands of terms, which would be slow to read.
        let order = problem.graph().order(&[rows[0].1]).unwrap_or(0);
        if order > 2 && domain.dimension() > MOST_AXES {
            return Err(uncovered_order(order));
        }
        let operator = |row| Operator::of(facts, row, rows[row]);
        let operators = (0..=places.len()).map(operator).collect::<Result<Vec<_>, _>>()?;
        let is_periodic: Vec<_> = (0..domain.dimension()).map(|i| problem.is_periodic(i)).collect();

        if problem.periodic().iter().any(|periodic| !domain.has_equal_faces(periodic.axis)) {
            return Err(
                "the faces that are joined cannot be shown to be copies of each other".into()
            );
        }
        let covered = coverage(facts.graph(), domain, &places);
        if !covered.is_exact {
            return Err("the `where` tests may leave a gap; give one of the parts as `rest`".into());
        }
        let mut sides = Vec::new();
        for region in covered.regions {
            let charts = region.place.charts(facts.graph());
            let joined =
                region.face.filter(|face| is_periodic[face.axis] && region.holders.is_empty());
            if joined.is_some_and(|face| facts.lies_in(&charts, face)) {
                continue;
            }
            let conditions = region.holders.iter().map(|&i| operators[1 + i].clone()).collect();
            sides.push(Side { face: region.face, place: region.place, charts, conditions });
        }
        let length = |&(low, high): &(Expr, Expr)| facts.enclose(high) - facts.enclose(low);
        Ok(Self {
            lengths: domain.exact_bounds().iter().map(length).collect(),
            equation: operators[0].clone(),
            inside: domain.charts(facts.graph()),
            sides,
            is_periodic,
            is_box: domain.is_box(),
            time_axis: domain.time_axis(),
        })
    }

    pub fn dimension(&self) -> usize {
        self.lengths.len()
    }

    /// The side that is all of one face of a box.
    pub fn face(&self, axis: usize, end: End) -> Option<&Side> {
        let mut on_face = self.sides.iter().filter(|side| side.face == Some(Face { axis, end }));
        on_face.next().filter(|_| self.is_box && on_face.next().is_none())
    }

    /// The end of `axis` from which an evolution starts, if the domain is a cylinder along it and
    /// nothing is given at the other end.
    pub fn start(&self, axis: usize) -> Option<End> {
        let is_cylinder = self.is_box || self.time_axis == Some(axis);
        let has_data = |end| {
            let face = Some(Face { axis, end });
            self.sides.iter().any(|side| side.face == face && !side.conditions.is_empty())
        };
        (is_cylinder && has_data(End::Low) != has_data(End::High))
            .then(|| if has_data(End::Low) { End::Low } else { End::High })
    }

    /// The sides but for the end of `axis` that is opposite to `start`.
    pub fn sides_from(&self, axis: usize, start: End) -> impl Iterator<Item = &Side> {
        let finish = Some(Face { axis, end: start.of((End::High, End::Low)) });
        self.sides.iter().filter(move |side| side.face != finish)
    }
}
