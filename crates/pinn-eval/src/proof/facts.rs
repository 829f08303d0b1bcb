//! Verified facts about coefficients and other expressions: signs, ranges and identities.

use std::collections::HashMap;

use pinn_expr::{
    Derivative, DifferentiateError, Expr, Function, Graph, Node, Op, Polynomial, Tape, Variable,
};
use pinn_geometry::{Chart, Face};
use pinn_interval::Interval;
use pinn_problem::Problem;

use super::unbounded::{EVERYTHING, Unbounded, span};
use crate::{Certifier, Goal};

/// How near to the truth a range is, as a share of its ends.
const GAP: f64 = 0.004;
/// The most effort for one fact, as a [`Goal`] counts it.
const EFFORT: f64 = 0.5;

/// Establishes facts in the domain of one problem.
#[derive(Clone, Debug)]
pub(crate) struct Facts {
    pub certifier: Certifier,
    /// The ends of a box that contains the domain, by axis.
    pub bounds: Vec<(Expr, Expr)>,
}

impl Facts {
    pub fn new(problem: &Problem) -> Self {
        let bounds = problem.domain().exact_bounds().to_vec();
        Self { certifier: Certifier::new(problem.graph(), bounds.len(), None), bounds }
    }

    pub fn graph(&mut self) -> &mut Graph {
        &mut self.certifier.graph
    }

    pub fn dot(&mut self, a: &[Expr], b: &[Expr]) -> Expr {
        let products: Vec<_> = a.iter().zip(b).map(|(&a, &b)| self.graph().mul(a, b)).collect();
        self.graph().sum(products)
    }

    /// The constant that `expr` is wherever it is defined, if it is one, and otherwise `expr`.
    /// One that some value of a field may leave undefined stays, so that a tube must avoid that value.
    pub fn reduced(&mut self, expr: Expr) -> Expr {
        let graph = &self.certifier.graph;
        if graph.walk(&[expr]).into_iter().any(|part| restricts_field(graph, part)) {
            return expr;
        }
        let normal = Polynomial::of(self.graph(), expr).map(|form| form.to_expr(self.graph()));
        normal.filter(|&normal| self.graph().constant_value(normal).is_some()).unwrap_or(expr)
    }

    /// The partial derivative of `expr` in a field or one of its derivatives, [reduced](Self::reduced).
    /// It is undefined wherever that `variable` leaves `expr` so, even in a term such as `0*sqrt(u)`.
    pub fn slope(&mut self, expr: Expr, variable: Variable) -> Result<Expr, DifferentiateError> {
        let graph = self.graph();
        let (partial, guard) =
            (graph.partials(&[expr], variable)?[0], guard(graph, expr, variable));
        let slope = graph.add(partial, guard);
        Ok(self.reduced(slope))
    }

    /// The value of `expr`, which is undefined unless that is a constant.
    pub fn enclose(&self, expr: Expr) -> Interval {
        self.certifier.constant(expr)
    }

    pub fn constant(&self, expr: Expr) -> Option<Interval> {
        Some(self.enclose(expr)).filter(|value| value.is_defined())
    }

    /// An upper bound on `expr` over `set`, which is infinite if there is none.
    pub fn most(&self, expr: Expr, set: &[Chart]) -> f64 {
        self.certifier.supremum(expr, set, Goal::within(GAP, EFFORT)).upper
    }

    /// A lower bound on `expr` over `set`, good to a small share of `scale`.
    pub fn least(&mut self, expr: Expr, set: &[Chart], scale: f64) -> f64 {
        let shift = Interval::point(2.0 * scale);
        let shifted = self.certifier.any_in(shift);
        let shifted = self.graph().sub(shifted, expr);
        (shift - Interval::point(self.most(shifted, set))).lower()
    }

    pub fn is_positive(&mut self, expr: Expr, set: &[Chart]) -> bool {
        let goal = Goal { enough: -f64::MIN_POSITIVE, hopeless: 0.0, ..Goal::within(0.0, EFFORT) };
        let negated = self.graph().neg(expr);
        self.certifier.supremum(negated, set, goal).upper < 0.0
    }

    /// An enclosure of the values of `expr` on `set`.
    pub fn range(&mut self, expr: Expr, set: &[Chart]) -> Interval {
        let on_charts: Option<Vec<_>> = set.iter().map(|c| self.constant_on(expr, c)).collect();
        if let Some(range) = on_charts.and_then(|values| values.into_iter().reduce(Interval::hull))
        {
            return range;
        }
        let negated = self.graph().neg(expr);
        let searched = Interval::new(-self.most(negated, set), self.most(expr, set));
        // A search cannot show that a square is not negative where it touches 0.
        let plain =
            self.for_any_field(expr).map_or(Interval::UNDEFINED, |(a, b)| Interval::new(a, b));
        searched.meet(plain)
    }

    /// 1 or -1, and the range of `expr` times that, if it is positive on all of `set`.
    pub fn sign(&mut self, expr: Expr, set: &[Chart]) -> Option<(Expr, Interval)> {
        let range = self.range(expr, set);
        let sign = if range.lower() > 0.0 { Expr::ONE } else { Expr::MINUS_ONE };
        (!range.contains(0.0)).then(|| (sign, range.abs()))
    }

    /// Whether `expr` is exactly 0 on all of `set`.
    pub fn vanishes(&mut self, expr: Expr, set: &[Chart]) -> bool {
        self.reduced(expr) == Expr::ZERO
            || set.iter().all(|chart| self.constant_on(expr, chart) == Some(Interval::ZERO))
    }

    /// Whether all of `set` lies in `face` exactly, and not only up to rounding.
    pub fn lies_in(&mut self, set: &[Chart], Face { axis, end }: Face) -> bool {
        let (x, at) = (self.graph().coordinate(axis), end.of(self.bounds[axis]));
        let distance = self.graph().sub(x, at);
        self.vanishes(distance, set)
    }

    /// The value of a formula of the position and the normal, if it has just one on `chart`.
    fn constant_on(&mut self, expr: Expr, chart: &Chart) -> Option<Interval> {
        let mut known = HashMap::new();
        for variable in self.graph().variables(&[expr]) {
            let value = match variable {
                Variable::Coordinate(axis) => chart.coordinates[axis],
                Variable::Normal(axis) => chart.normal.as_ref()?[axis],
                _ => return None,
            };
            known.insert(self.graph().variable(variable), value);
        }
        let on_chart = self.graph().substitute(&[expr], &known)[0];
        let on_chart = self.reduced(on_chart);
        self.constant(on_chart)
    }

    /// Whether a formula of the position has no jump, and a bounded slope on `set`.
    pub fn is_lipschitz(&mut self, expr: Expr, set: &[Chart]) -> bool {
        let graph = &self.certifier.graph;
        let is_angle = |part| matches!(graph.node(part), Node::Apply(Op::Call(Function::Atan2), _));
        let any_bound = Goal { enough: f64::MAX, ..Goal::within(0.0, EFFORT) };
        !graph.walk(&[expr]).into_iter().any(is_angle)
            && graph.variables(&[expr]).into_iter().all(|variable| {
                let Variable::Coordinate(axis) = variable else { return false };
                let slope = self.graph().differentiate(expr, axis);
                slope.is_ok_and(|s| self.certifier.magnitude(s, set, any_bound).upper.is_finite())
            })
    }

    /// `expr` on the low and on the high face of `axis`.
    pub fn on_faces(&mut self, expr: Expr, axis: usize) -> [Expr; 2] {
        <[Expr; 2]>::from(self.bounds[axis]).map(|end| self.certifier.trace(expr, axis, end))
    }

    /// A crude lower bound on a formula of the position and the first field, for every real value
    /// of that field. It is minus infinity if there is none.
    pub fn least_for_any_field(&mut self, expr: Expr) -> f64 {
        self.for_any_field(expr).map_or(f64::NEG_INFINITY, |(least, _)| least)
    }

    fn for_any_field(&mut self, expr: Expr) -> Option<(f64, f64)> {
        let (mut inputs, mut values) = (Vec::new(), Vec::new());
        for variable in self.graph().variables(&[expr]) {
            inputs.push(self.graph().variable(variable));
            values.push(match variable {
                Variable::Field(0, Derivative::VALUE) => EVERYTHING,
                Variable::Coordinate(axis) => {
                    span(self.enclose(self.bounds[axis].0).hull(self.enclose(self.bounds[axis].1)))
                }
                _ => return None,
            });
        }
        let Ok(spans) = Tape::new(self.graph(), &inputs, &[expr]).evaluate(&Unbounded, &values);
        spans[0]
    }
}

/// Whether `part` is a root, a logarithm or the like of something that holds a field, or divides by it.
fn restricts_field(graph: &Graph, part: Expr) -> bool {
    match *graph.node(part) {
        Node::Apply(Op::Div, [_, base, ..]) | Node::Apply(Op::PowInt(..0), [base, ..]) => {
            graph.has_field(base) && !graph.is_nonzero(base)
        }
        Node::Apply(Op::Pow, _) => graph.has_field(part),
        Node::Apply(Op::Call(function), _) => !function.is_total() && graph.has_field(part),
        _ => false,
    }
}

/// 0, but undefined where a part of `expr` is that holds `variable` and restricts a field.
fn guard(graph: &mut Graph, expr: Expr, variable: Variable) -> Expr {
    // Only for the parts that hold the variable.
    let mut guards = HashMap::from([(graph.variable(variable), Expr::ZERO)]);
    for part in graph.walk(&[expr]) {
        let Node::Apply(op, operands) = *graph.node(part) else { continue };
        let inner: Vec<_> = operands[..op.arity()].iter().map(|e| guards.get(e).copied()).collect();
        let guard = match inner[..] {
            _ if inner.iter().all(Option::is_none) => continue,
            _ if restricts_field(graph, part) => graph.mul(Expr::ZERO, part),
            [.., then, otherwise] if op.is_branch() => {
                match [then, otherwise].map(|guard| guard.unwrap_or(Expr::ZERO)) {
                    [Expr::ZERO, Expr::ZERO] => Expr::ZERO,
                    [c, d] => graph.apply(op, &[operands[0], operands[1], c, d]),
                }
            }
            _ => graph.sum(inner.into_iter().flatten()),
        };
        guards.insert(part, guard);
    }
    guards.get(&expr).copied().unwrap_or(Expr::ZERO)
}
