//! How often an expression must be evaluated.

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

/// The subexpressions of `roots` that hold a field, and their operands. Operands come first.
pub(crate) fn varying_part(graph: &Graph, roots: &[Expr]) -> Vec<Expr> {
    graph.walk_until(roots, |expr| !graph.has_field(expr))
}

/// The largest subexpressions of `roots` that are [`Rank::Fixed`].
pub(crate) fn fixed_parts(graph: &Graph, roots: &[Expr]) -> Vec<Expr> {
    let mut parts = varying_part(graph, roots);
    parts.retain(|&expr| Rank::of(graph, expr) == Rank::Fixed);
    parts
}

/// Whether the top of `expr` is `+` or `-` between two terms.
pub(crate) fn is_sum(graph: &Graph, expr: Expr) -> bool {
    matches!(graph.node(expr), Node::Apply(Op::Add | Op::Sub, _))
}
