//! How often an expression must be evaluated, and what that costs.

use pinn_expr::{Expr, Graph, Node, Op};

/// How often a value changes, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    /// Never.
    Constant,
    /// From point to point, but not with the weights.
    Fixed,
    /// At every training step.
    Varying,
}

impl Rank {
    pub fn of(graph: &Graph, expr: Expr) -> Self {
        match graph.constant_value(expr) {
            Some(_) => Self::Constant,
            None if graph.has_field(expr) => Self::Varying,
            None => Self::Fixed,
        }
    }
}

/// The summed [`Op::cost`] of what `roots` take at each training step, and of all that they take.
pub(crate) fn price(graph: &Graph, roots: &[Expr]) -> (usize, usize) {
    let (mut varying, mut whole) = (0, 0);
    for expr in graph.walk(roots) {
        if let (Node::Apply(op, _), None) = (graph.node(expr), graph.constant_value(expr)) {
            varying += if graph.has_field(expr) { op.cost() } else { 0 };
            whole += op.cost();
        }
    }
    (varying, whole)
}

/// Whether the top of `expr` is `+` or `-` between two terms.
pub(crate) fn is_sum(graph: &Graph, expr: Expr) -> bool {
    matches!(graph.node(expr), Node::Apply(Op::Add | Op::Sub, _))
}
