//! The ways in which some filters can pass and fail together.
//!
//! A filter is made of comparisons. Those of one operand with several constants depend only on the
//! operand's *rank*: 0 below the least constant, 1 at it, 2 between it and the next, and so on.
//! Trying every rank that an enclosure allows shows that `y < 0.5` and `y > 0.5` leave no area.

use std::collections::{BTreeSet, HashMap, HashSet};

use pinn_expr::{Expr, Function, Graph, Node, Op, Tape, Variable};
use pinn_interval::Interval;

use super::{enclose, ranges};

const MOST_COMBINATIONS: usize = 4096;

/// Some filters on one chart.
#[derive(Clone, Debug)]
pub(super) struct Cases {
    ladders: Vec<Ladder>,
    /// From the parameters, the operand of each ladder.
    operands: Tape,
    /// From the ranks, each filter.
    filters: Tape,
}

/// The chart that filters are taken on.
pub(super) struct Setting<'a> {
    pub parameters: &'a [Expr],
    /// Each coordinate and each component of the normal, as a formula of the parameters.
    pub formulas: &'a HashMap<Expr, Expr>,
    /// The ends between which each coordinate stays in the domain.
    pub bounds: &'a [(Expr, Expr)],
}

/// An operand, and the rising constants that it is compared with.
#[derive(Clone, Debug)]
struct Ladder {
    operand: Expr,
    rungs: Vec<(Expr, Interval)>,
    /// The ranks that it may have on a set with area.
    ranks: Vec<usize>,
}

/// A branch whose test is `operand` against `constant`, or the other way round.
struct Comparison {
    ladder: usize,
    constant: Expr,
    is_reversed: bool,
}

impl Cases {
    pub fn new(graph: &mut Graph, filters: &[Expr], setting: &Setting) -> Self {
        let (mut ladders, mut comparisons) = (Vec::new(), HashMap::new());
        let logic = logical_nodes(graph, filters);
        for &expr in &logic {
            if let Node::Apply(Op::IfLess | Op::IfLessOrEqual, [a, b, ..]) = *graph.node(expr) {
                comparisons.insert(expr, Comparison::new(graph, a, b, &mut ladders));
            }
        }
        let ranks: Vec<_> = (0..ladders.len()).map(|i| graph.variable(Variable::Slot(i))).collect();
        let mut ranked: HashMap<Expr, Expr> = HashMap::new();
        for expr in logic {
            let new = match (graph.node(expr).clone(), comparisons.get(&expr)) {
                (Node::Apply(op, [_, _, then, otherwise]), Some(comparison)) => {
                    let rung = ladders[comparison.ladder].rank_of(comparison.constant);
                    let rung = graph.integer(rung.expect("its ladder holds it") as i32);
                    let rank = ranks[comparison.ladder];
                    let [a, b] = if comparison.is_reversed { [rung, rank] } else { [rank, rung] };
                    graph.apply(op, &[a, b, ranked[&then], ranked[&otherwise]])
                }
                (Node::Apply(op, operands), None) => {
                    let operands: Vec<_> =
                        operands[..op.arity()].iter().map(|e| ranked[e]).collect();
                    graph.apply(op, &operands)
                }
                _ => expr,
            };
            ranked.insert(expr, new);
        }
        let operands: Vec<_> = ladders.iter().map(|ladder| ladder.operand).collect();
        let operands = graph.substitute(&operands, setting.formulas);
        for (ladder, &on_chart) in ladders.iter_mut().zip(&operands) {
            ladder.ranks = ladder.possible_ranks(graph, on_chart, setting);
        }
        let filters: Vec<_> = filters.iter().map(|filter| ranked[filter]).collect();
        let operands = Tape::new(graph, setting.parameters, &operands);
        Self { ladders, operands, filters: Tape::new(graph, &ranks, &filters) }
    }

    /// Which filters pass, for every way that may have area in or beside `cell`. `None` if an
    /// operand may be undefined there, or the ways are too many.
    pub fn on(&self, cell: &[Interval]) -> Option<BTreeSet<Vec<bool>>> {
        let mut combinations = vec![Vec::new()];
        for (ladder, range) in self.ladders.iter().zip(ranges(&self.operands, cell)) {
            let ranks: Vec<_> = ladder.ranks.iter().filter(|&&r| ladder.allows(r, range)).collect();
            if !range.is_defined() || ranks.len() * combinations.len() > MOST_COMBINATIONS {
                return None;
            }
            let longer = |known: &Vec<f64>| {
                ranks.iter().map(|&&rank| [known, &[rank as f64][..]].concat()).collect::<Vec<_>>()
            };
            combinations = combinations.iter().flat_map(longer).collect();
        }
        let passing = |ranks| self.filters.values(ranks).iter().map(|&v| v == 1.0).collect();
        Some(combinations.iter().map(|ranks| passing(ranks)).collect())
    }
}

/// The parts of `filters` that are themselves 0 or 1, operands first.
fn logical_nodes(graph: &Graph, filters: &[Expr]) -> Vec<Expr> {
    let (mut found, mut pending) = (HashSet::new(), filters.to_vec());
    while let Some(expr) = pending.pop() {
        if found.insert(expr) {
            let node = graph.node(expr);
            let compared = if matches!(node, Node::Apply(op, _) if op.is_branch()) { 2 } else { 0 };
            pending.extend(&node.operands()[compared..]);
        }
    }
    graph.walk(filters).into_iter().filter(|expr| found.contains(expr)).collect()
}

impl Comparison {
    /// That of `a` with `b`. Constants that cannot be ordered go to different ladders.
    fn new(graph: &mut Graph, a: Expr, b: Expr, ladders: &mut Vec<Ladder>) -> Self {
        let (operand, constant, is_reversed) = match [a, b].map(|e| graph.constant_value(e)) {
            [_, Some(_)] if enclose(graph, b).is_defined() => (a, b, false),
            [Some(_), _] if enclose(graph, a).is_defined() => (b, a, true),
            _ => (graph.sub(a.min(b), a.max(b)), Expr::ZERO, b < a),
        };
        let level = enclose(graph, constant);
        let fits = |ladder: &Ladder| {
            let is_ordered =
                |rung: &(Expr, Interval)| rung.0 == constant || rung.1.is_apart_from(level);
            ladder.operand == operand && ladder.rungs.iter().all(is_ordered)
        };
        let ladder = ladders.iter().position(fits).unwrap_or_else(|| {
            ladders.push(Ladder { operand, rungs: Vec::new(), ranks: Vec::new() });
            ladders.len() - 1
        });
        if ladders[ladder].rank_of(constant).is_none() {
            let rungs = &mut ladders[ladder].rungs;
            let below = rungs.partition_point(|rung| rung.1.upper() < level.lower());
            rungs.insert(below, (constant, level));
        }
        Self { ladder, constant, is_reversed }
    }
}

impl Ladder {
    fn rank_of(&self, constant: Expr) -> Option<usize> {
        self.rungs.iter().position(|rung| rung.0 == constant).map(|index| 2 * index + 1)
    }

    fn possible_ranks(&self, graph: &Graph, on_chart: Expr, setting: &Setting) -> Vec<usize> {
        if let Some(rank) = self.rank_of(on_chart) {
            return vec![rank];
        }
        let (low, high) = match graph.as_variable(self.operand) {
            Some(Variable::Coordinate(axis)) => {
                (self.rank_of(setting.bounds[axis].0), self.rank_of(setting.bounds[axis].1))
            }
            _ => (None, None),
        };
        let may_be_level = !is_nowhere_level(graph, on_chart, setting.parameters);
        let ranks = low.unwrap_or(0)..=high.unwrap_or(2 * self.rungs.len());
        ranks.filter(|rank| may_be_level || rank % 2 == 0).collect()
    }

    /// Whether a value in or next to `range` may have this rank.
    fn allows(&self, rank: usize, range: Interval) -> bool {
        let below = rank.checked_sub(1).map(|rank| self.rungs[rank / 2].1);
        let above = self.rungs.get(rank / 2).map(|rung| rung.1);
        below.is_none_or(|below| below.lower() <= range.upper())
            && above.is_none_or(|above| range.lower() <= above.upper())
    }
}

/// True only if `expr` takes no one value on a set with area: it is analytic, and not constant.
fn is_nowhere_level(graph: &Graph, expr: Expr, parameters: &[Expr]) -> bool {
    let is_constant = |expr| graph.constant_value(expr).is_some();
    let is_analytic = |part: Expr| match *graph.node(part) {
        _ if is_constant(part) => true,
        Node::Apply(Op::Neg | Op::Add | Op::Sub | Op::Mul | Op::PowInt(0..), _) => true,
        Node::Apply(Op::Div, [_, divisor, ..]) => is_constant(divisor),
        Node::Apply(Op::Call(f), _) => f.is_total() && !f.has_kink() && f != Function::Atan2,
        Node::Apply(..) => false,
        _ => true,
    };
    let tape = Tape::new(graph, parameters, &[expr]);
    let at = |step: f64| {
        let parameter = |i| Interval::point((step * ((i + 2) as f64).sqrt()).fract());
        ranges(&tape, &(0..parameters.len()).map(parameter).collect::<Vec<_>>())[0]
    };
    graph.walk_until(&[expr], is_constant).into_iter().all(is_analytic)
        && at(0.137).is_apart_from(at(0.419))
}
