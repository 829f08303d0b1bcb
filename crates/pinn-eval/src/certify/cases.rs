//! Formulas with kinks and jumps, taken side by side.
//!
//! On a cell where `a` switches, `a*v - a*w` is as wide as the switch, however close `v` and `w` are.
//! With the decision at the top, each side is smooth, and its terms cancel.

use std::collections::HashMap;

use pinn_expr::{Expr, Function, Graph, Node, Op, Tape};
use pinn_interval::{Taylor, TaylorModel};

/// The most decisions in a row. Each at most triples a formula.
const MOST_DECISIONS: usize = 4;
/// A formula with more parts is not copied.
const MOST_PARTS: usize = 2000;

/// Some expressions as they are written, and by cases.
pub(super) struct Cases {
    /// The expressions, and then for each switch the difference of what it compares.
    written: Tape,
    by_cases: Tape,
}

impl Cases {
    pub fn new(graph: &mut Graph, inputs: &[Expr], exprs: &[Expr]) -> Self {
        let mut outputs = exprs.to_vec();
        for part in graph.walk(exprs) {
            outputs.extend(Switch::of(graph, part).map(|Switch { a, b, .. }| graph.sub(a, b)));
        }
        let split: Vec<_> = exprs.iter().map(|&e| by_cases(graph, e, MOST_DECISIONS)).collect();
        Self {
            written: Tape::new(graph, inputs, &outputs),
            by_cases: Tape::new(graph, inputs, &split),
        }
    }

    /// The work of a typical cell, by [`Op::cost`].
    pub fn cost(&self) -> usize {
        self.written.cost().midpoint(self.by_cases.cost())
    }

    /// The narrower enclosure of each expression. One side alone may have none beyond its switch,
    /// as in `sqrt(abs(x))`.
    pub fn on(&self, taylor: &Taylor, inputs: &[TaylorModel]) -> Vec<TaylorModel> {
        let Ok(mut models) = self.written.evaluate(taylor, inputs);
        let differences = models.split_off(self.by_cases.outputs().len());
        if differences.iter().any(|difference| difference.range().contains(0.0)) {
            let Ok(others) = self.by_cases.evaluate(taylor, inputs);
            for (model, other) in models.iter_mut().zip(others) {
                if other.range().is_defined() && other.range().width() < model.range().width() {
                    *model = other;
                }
            }
        }
        models
    }
}

/// A part of a formula that is one of three others, as `a` is below `b`, equal to it, or above it.
struct Switch {
    a: Expr,
    b: Expr,
    outcomes: [Expr; 3],
}

impl Switch {
    /// Both orders of one pair give the same `a` and `b`.
    fn of(graph: &mut Graph, expr: Expr) -> Option<Self> {
        let Node::Apply(op, [a, b, c, d]) = *graph.node(expr) else { return None };
        let (a, b, mut outcomes) = match op {
            _ if graph.constant_value(expr).is_some() => return None,
            Op::IfLess => (a, b, [c, d, d]),
            Op::IfLessOrEqual => (a, b, [c, c, d]),
            Op::Call(Function::Min) => (a, b, [a, b, b]),
            Op::Call(Function::Max) => (a, b, [b, a, a]),
            Op::Call(Function::Abs) => (a, Expr::ZERO, [graph.neg(a), a, a]),
            _ => return None,
        };
        if b < a {
            outcomes.reverse();
        }
        Some(Self { a: a.min(b), b: a.max(b), outcomes })
    }
}

/// Equal to `expr` wherever it is defined, with its innermost `decisions` at the top.
fn by_cases(graph: &mut Graph, expr: Expr, decisions: usize) -> Expr {
    let parts = graph.walk(&[expr]);
    if decisions == 0 || parts.len() > MOST_PARTS {
        return expr;
    }
    let switch = |part| Some((part, Switch::of(graph, part)?));
    let switches: Vec<_> = parts.into_iter().filter_map(switch).collect();
    let Some(&(_, Switch { a, b, .. })) = switches.first() else { return expr };
    let [below, level, above] = [0, 1, 2].map(|case| {
        let alike = switches.iter().filter(|(_, switch)| (switch.a, switch.b) == (a, b));
        let outcomes: HashMap<_, _> = alike.map(|(part, s)| (*part, s.outcomes[case])).collect();
        let decided = graph.substitute(&[expr], &outcomes)[0];
        by_cases(graph, decided, decisions - 1)
    });
    let rest = graph.apply(Op::IfLess, &[b, a, above, level]);
    graph.apply(Op::IfLess, &[a, b, below, rest])
}
