//! Regrouped forms of sums, which stand in for associativity and distributivity.

use std::collections::BTreeSet;

use pinn_expr::{Expr, ExprMap, ExprSet, Graph, Node, Op, Polynomial};

use crate::factor::factored;
use crate::rank::{Rank, is_sum};

/// Pairs of equal expressions. `parts` are the subexpressions of `roots` that the e-graph holds.
pub(super) fn equalities(
    graph: &mut Graph,
    roots: &[Expr],
    parts: &[Expr],
    least_opened: Rank,
) -> Vec<(Expr, Expr)> {
    let mut linear_tops: BTreeSet<Expr> = roots.iter().copied().collect();
    for &expr in parts.iter().filter(|&&e| graph.has_field(e) && !is_linear(graph, e)) {
        linear_tops.extend(graph.node(expr).operands());
    }
    linear_tops.retain(|&expr| is_linear(graph, expr));
    let mut pairs: Vec<_> = linear_tops.into_iter().map(|e| (e, gathered(graph, e))).collect();
    let regrouped: Vec<_> = pairs.iter().map(|pair| pair.1).collect();
    pairs.extend(collected_sums(graph, roots, least_opened));
    pairs.extend(collected_sums(graph, &regrouped, least_opened));
    pairs.retain(|(expr, equal)| expr != equal);
    pairs
}

/// Whether `expr` holds a field, and its top is linear in the operands that do.
fn is_linear(graph: &Graph, expr: Expr) -> bool {
    graph.has_field(expr)
        && match *graph.node(expr) {
            Node::Apply(Op::Mul, [a, b, ..]) => !(graph.has_field(a) && graph.has_field(b)),
            Node::Apply(Op::Div, [_, b, ..]) => !graph.has_field(b),
            Node::Apply(op, _) => matches!(op, Op::Neg | Op::Add | Op::Sub),
            _ => false,
        }
}

/// `root` as one coefficient without a field for each part that is not linear, plus one offset.
/// The coefficients are found from the top down, so nothing is multiplied out.
pub(super) fn gathered(graph: &mut Graph, root: Expr) -> Expr {
    let order = graph.walk_until(&[root], |expr| !is_linear(graph, expr));
    let mut weights = ExprMap::from_iter([(root, Expr::ONE)]);
    for &expr in order.iter().rev() {
        let (true, &Node::Apply(op, [a, b, ..])) = (is_linear(graph, expr), graph.node(expr))
        else {
            continue;
        };
        let weight = weights[&expr];
        let shares = match op {
            Op::Neg => vec![(a, graph.neg(weight))],
            Op::Add => vec![(a, weight), (b, weight)],
            Op::Sub => vec![(a, weight), (b, graph.neg(weight))],
            _ if graph.has_field(a) => vec![(a, graph.apply(op, &[weight, b]))],
            _ => vec![(b, graph.mul(weight, a))],
        };
        for (operand, share) in shares {
            let total = weights.entry(operand).or_insert(Expr::ZERO);
            *total = graph.add(*total, share);
        }
    }
    let [mut varying, mut offset] = [Expr::ZERO; 2];
    for expr in order {
        if let (false, Some(&weight)) = (is_linear(graph, expr), weights.get(&expr)) {
            let total = if graph.has_field(expr) { &mut varying } else { &mut offset };
            let term = graph.mul(weight, expr);
            *total = graph.add(*total, term);
        }
    }
    graph.add(varying, offset)
}

/// Each whole sum in `roots`, with its like terms collected and its common factors taken out.
fn collected_sums(graph: &mut Graph, roots: &[Expr], least_opened: Rank) -> Vec<(Expr, Expr)> {
    let mut parts = graph.walk_until(roots, |expr| Rank::of(graph, expr) < least_opened);
    parts.retain(|&expr| Rank::of(graph, expr) >= least_opened);
    // A sum is whole unless its only use is as a term of another.
    let (mut whole, mut used): (ExprSet, _) = (roots.iter().copied().collect(), ExprSet::default());
    for &expr in &parts {
        for &operand in graph.node(expr).operands() {
            if !used.insert(operand) || !is_sum(graph, expr) {
                whole.insert(operand);
            }
        }
    }
    parts.retain(|&expr| is_sum(graph, expr) && whole.contains(&expr));
    let mut collect = |sum| Some((sum, collected(graph, sum, &whole, least_opened)?));
    parts.into_iter().filter_map(&mut collect).collect()
}

/// The factored normal form of `sum`, unless something that may be undefined cancels in it.
fn collected(graph: &mut Graph, sum: Expr, whole: &ExprSet, least_opened: Rank) -> Option<Expr> {
    let is_atom = |expr| match *graph.node(expr) {
        Node::Apply(..) if Rank::of(graph, expr) < least_opened => true,
        Node::Apply(Op::Add | Op::Sub, _) => expr != sum && whole.contains(&expr),
        Node::Apply(Op::Div, [_, denominator, ..]) => !graph.is_nonzero(denominator),
        Node::Apply(Op::PowInt(n), _) => n <= 0,
        Node::Apply(Op::Neg | Op::Mul, _) => false,
        _ => true,
    };
    let polynomial = Polynomial::with_atoms(graph, sum, is_atom)?;
    let kept: ExprSet =
        polynomial.terms().flat_map(|(monomial, _)| monomial.keys().copied()).collect();
    let is_lost = |expr: &Expr| is_atom(*expr) && !graph.is_total(*expr) && !kept.contains(expr);
    let sound = !graph.walk_until(&[sum], is_atom).iter().any(is_lost);
    sound.then(|| factored(graph, &polynomial))
}
