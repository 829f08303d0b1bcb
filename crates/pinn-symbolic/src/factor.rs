//! A polynomial as a short expression: a greedy Horner scheme in many variables.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use pinn_expr::{Expr, Graph, Op, Polynomial};

use crate::rank::Rank;

/// Nested brackets past this depth are left multiplied out, which bounds the recursion.
const MAX_NESTING: usize = 64;

/// Positive powers of expressions. Here a literal and a reciprocal are factors like any other.
type Factors = BTreeMap<Expr, i32>;

#[derive(Clone)]
struct Term {
    negative: bool,
    factors: Factors,
}

/// `polynomial` with the most common factor taken out of the terms that share it, and so on.
pub(crate) fn factored(graph: &mut Graph, polynomial: &Polynomial) -> Expr {
    let mut terms = Vec::new();
    for (monomial, coefficient) in polynomial.terms() {
        let negative = coefficient.is_negative();
        let size = graph.number(if negative { coefficient.negated() } else { coefficient.clone() });
        let mut factors = Factors::from([(size, 1)]);
        for (&atom, &power) in monomial {
            let base = if power < 0 { graph.div(Expr::ONE, atom) } else { atom };
            let total = factors.entry(base).or_default();
            *total = total.saturating_add(power.saturating_abs());
        }
        factors.remove(&Expr::ONE);
        terms.push(Term { negative, factors });
    }
    let (negative, size) = horner(graph, terms, 0);
    if negative { graph.neg(size) } else { size }
}

/// The sum of `terms`, as whether it is negated and the rest.
fn horner(graph: &mut Graph, mut terms: Vec<Term>, depth: usize) -> (bool, Expr) {
    let mut summands = Vec::new();
    while let Some(shared) = most_shared(graph, &terms).filter(|_| depth < MAX_NESTING) {
        let (mut group, rest): (Vec<_>, _) =
            terms.into_iter().partition(|term| term.factors.contains_key(&shared));
        let common = take_common(&mut group);
        let (negative, bracket) = horner(graph, group, depth + 1);
        let outside = product(graph, &common);
        summands.push((negative, graph.mul(outside, bracket)));
        terms = rest;
    }
    summands.extend(terms.iter().map(|term| (term.negative, product(graph, &term.factors))));
    summands.sort_by_key(|&(negative, _)| negative);
    let join = |(sign, total), (negative, term)| {
        (sign, graph.apply(if sign == negative { Op::Add } else { Op::Sub }, &[total, term]))
    };
    summands.into_iter().reduce(join).unwrap_or((false, Expr::ZERO))
}

/// The factor in the most terms, if two share any. Constants yield, since they merge for free.
fn most_shared(graph: &Graph, terms: &[Term]) -> Option<Expr> {
    let mut counts: BTreeMap<Expr, usize> = BTreeMap::new();
    for &factor in terms.iter().flat_map(|term| term.factors.keys()) {
        *counts.entry(factor).or_default() += 1;
    }
    let shared = counts.into_iter().filter(|&(_, count)| count > 1);
    let merit =
        |&(factor, count): &(Expr, usize)| (count, Rank::of(graph, factor), Reverse(factor));
    shared.max_by_key(merit).map(|(factor, _)| factor)
}

/// Divides the terms by their greatest common factor, and returns it.
fn take_common(terms: &mut [Term]) -> Factors {
    let least = |&factor: &Expr| {
        let powers = terms.iter().map(|term| term.factors.get(&factor).copied());
        Some((factor, powers.min()??))
    };
    let common: Factors = terms[0].factors.keys().filter_map(least).collect();
    for term in terms {
        term.factors.retain(|factor, power| {
            *power -= common.get(factor).unwrap_or(&0);
            *power > 0
        });
    }
    common
}

/// Multiplies from the lowest rank up, so that constants meet first and fields last.
fn product(graph: &mut Graph, factors: &Factors) -> Expr {
    let mut powers: Vec<_> = factors.iter().map(|(&base, &n)| graph.powi(base, n)).collect();
    powers.sort_by_key(|&power| Rank::of(graph, power));
    powers.into_iter().fold(Expr::ONE, |total, power| graph.mul(total, power))
}
