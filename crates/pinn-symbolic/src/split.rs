//! A residual as an operator minus a source.

use pinn_expr::{Expr, ExprMap, Graph, Node, Op};

/// The two sides of `L[h] = f`. The residual is `operator - source`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    /// `L[h]`: the terms that hold a field, once products are distributed over sums.
    pub operator: Expr,
    /// `f`: minus the other terms.
    pub source: Expr,
}

/// An expression as the sum of its terms with a field and those without.
#[derive(Clone, Copy)]
struct Parts {
    bound: Expr,
    free: Expr,
}

/// Splits `residual` without multiplying it out, so the result is at most a few times as large.
pub fn split(graph: &mut Graph, residual: Expr) -> Split {
    let mut known: ExprMap<Parts> = ExprMap::default();
    for expr in graph.varying_part(&[residual]) {
        let whole = Parts { bound: expr, free: Expr::ZERO };
        let parts = match *graph.node(expr) {
            _ if !graph.has_field(expr) => Parts { bound: Expr::ZERO, free: expr },
            Node::Apply(op, [a, b, ..]) => {
                let b = if op.arity() > 1 { b } else { a };
                let opened = open(graph, expr, op, (known[&a], b, known[&b]));
                opened.filter(|parts| parts.free != Expr::ZERO).unwrap_or(whole)
            }
            _ => whole,
        };
        known.insert(expr, parts);
    }
    let Parts { bound, free } = known[&residual];
    Split { operator: bound, source: negated(graph, free) }
}

/// The parts of `expr`, which is `op` on `a` and `right`, if `op` distributes.
fn open(
    graph: &mut Graph,
    expr: Expr,
    op: Op,
    (a, right, b): (Parts, Expr, Parts),
) -> Option<Parts> {
    let [bound, free] = match op {
        Op::Neg => [a.bound, a.free].map(|part| graph.neg(part)),
        Op::Add | Op::Sub => [[a.bound, b.bound], [a.free, b.free]].map(|p| graph.apply(op, &p)),
        Op::Mul => {
            let terms = [product(graph, a.bound, right), product(graph, a.free, b.bound)];
            [graph.sum(terms), product(graph, a.free, b.free)]
        }
        Op::Div if a.free != Expr::ZERO && !graph.has_field(right) => {
            [a.bound, a.free].map(|part| graph.div(part, right))
        }
        Op::PowInt(n) if n > 0 => {
            let free = graph.powi(a.free, n);
            [graph.sub(expr, free), free]
        }
        _ => return None,
    };
    Some(Parts { bound, free })
}

/// `a*b`, where a part that is 0 has no terms, so that even `log(x)` times it has none.
fn product(graph: &mut Graph, a: Expr, b: Expr) -> Expr {
    if a == Expr::ZERO || b == Expr::ZERO { Expr::ZERO } else { graph.mul(a, b) }
}

fn negated(graph: &mut Graph, expr: Expr) -> Expr {
    match *graph.node(expr) {
        Node::Apply(Op::Sub, [a, b, ..]) => graph.sub(b, a),
        _ => graph.neg(expr),
    }
}
