//! The rewrite rules. Both sides of each are defined at exactly the same points.

use std::sync::LazyLock;

use egg::{ConditionalApplier, Id, Pattern, Rewrite, Subst, Var};
use pinn_expr::{Expr, Graph};

use super::language::{EGraph, Facts, Term};
use crate::rank::Rank;

/// A test on `?a`, `?b` and `?c`. One that the rule lacks is 0.
type Guard = fn(&Graph, [Expr; 3]) -> bool;

const ALWAYS: Guard = |_, _| true;
const A_IS_TOTAL: Guard = |graph, [a, ..]| graph.is_total(a);
const A_IS_NONZERO: Guard = |graph, [a, ..]| graph.is_nonzero(a);
const A_IS_CONSTANT: Guard = |graph, [a, ..]| Rank::of(graph, a) == Rank::Constant;
/// `?a` and `?b` change less often than `?c`, so what they give together is computed less often.
const GATHERS: Guard =
    |graph, [a, b, c]| Rank::of(graph, a).max(Rank::of(graph, b)) < Rank::of(graph, c);
/// `?a` is the only constant, which may then be shared with another product.
const SCALES: Guard = |graph, [a, b, c]| {
    Rank::of(graph, a) == Rank::Constant && graph.has_field(b) && graph.has_field(c)
};

#[rustfmt::skip]
const TABLE: &[(&str, &str, Guard)] = &[
    // Order.
    ("(+ ?a ?b)", "(+ ?b ?a)", ALWAYS),
    ("(* ?a ?b)", "(* ?b ?a)", ALWAYS),
    ("(* ?a ?a)", "(square ?a)", ALWAYS),
    // Signs.
    ("(neg (neg ?a))", "?a", ALWAYS),
    ("(+ ?a (neg ?b))", "(- ?a ?b)", ALWAYS),
    ("(- ?a (neg ?b))", "(+ ?a ?b)", ALWAYS),
    ("(- (neg ?a) ?b)", "(neg (+ ?a ?b))", ALWAYS),
    ("(- ?a ?b)", "(neg (- ?b ?a))", ALWAYS),
    ("(* (neg ?a) ?b)", "(neg (* ?a ?b))", ALWAYS),
    ("(/ (neg ?a) ?b)", "(neg (/ ?a ?b))", ALWAYS),
    ("(/ ?a (neg ?b))", "(neg (/ ?a ?b))", ALWAYS),
    ("(neg (* ?a ?c))", "(* (neg ?a) ?c)", GATHERS),
    ("(square (neg ?a))", "(square ?a)", ALWAYS),
    ("(abs (neg ?a))", "(abs ?a)", ALWAYS),
    ("(cos (neg ?a))", "(cos ?a)", ALWAYS),
    ("(cosh (neg ?a))", "(cosh ?a)", ALWAYS),
    ("(sin (neg ?a))", "(neg (sin ?a))", ALWAYS),
    ("(sinh (neg ?a))", "(neg (sinh ?a))", ALWAYS),
    ("(tanh (neg ?a))", "(neg (tanh ?a))", ALWAYS),
    // Neutral operands. The analysis folds `0*a` and whatever else gives a literal.
    ("(+ ?a 0)", "?a", ALWAYS),
    ("(- ?a 0)", "?a", ALWAYS),
    ("(* ?a 1)", "?a", ALWAYS),
    ("(/ ?a 1)", "?a", ALWAYS),
    ("(* ?a -1)", "(neg ?a)", ALWAYS),
    // Cancellation.
    ("(- ?a ?a)", "0", A_IS_TOTAL),
    ("(- (+ ?a ?b) ?a)", "?b", A_IS_TOTAL),
    ("(+ (- ?b ?a) ?a)", "?b", A_IS_TOTAL),
    ("(/ ?a ?a)", "1", A_IS_NONZERO),
    ("(/ (* ?a ?b) ?a)", "?b", A_IS_NONZERO),
    ("(* (/ ?b ?a) ?a)", "?b", A_IS_NONZERO),
    ("(log (exp ?a))", "?a", ALWAYS),
    ("(+ (square (sin ?a)) (square (cos ?a)))", "1", A_IS_TOTAL),
    // Factoring.
    ("(+ (* ?a ?b) (* ?a ?c))", "(* ?a (+ ?b ?c))", ALWAYS),
    ("(- (* ?a ?b) (* ?a ?c))", "(* ?a (- ?b ?c))", ALWAYS),
    ("(+ (/ ?b ?a) (/ ?c ?a))", "(/ (+ ?b ?c) ?a)", ALWAYS),
    ("(- (/ ?b ?a) (/ ?c ?a))", "(/ (- ?b ?c) ?a)", ALWAYS),
    // Gathering.
    ("(* ?a (* ?b ?c))", "(* (* ?a ?b) ?c)", GATHERS),
    ("(* ?b (* ?a ?c))", "(* (* ?a ?b) ?c)", SCALES),
    ("(/ (* ?a ?c) ?b)", "(* (/ ?a ?b) ?c)", GATHERS),
    ("(/ ?b ?a)", "(* (/ 1 ?a) ?b)", A_IS_CONSTANT),
    // Exact values.
    ("(sin 0)", "0", ALWAYS), ("(tan 0)", "0", ALWAYS), ("(sinh 0)", "0", ALWAYS),
    ("(tanh 0)", "0", ALWAYS), ("(atan 0)", "0", ALWAYS), ("(erf 0)", "0", ALWAYS),
    ("(cos 0)", "1", ALWAYS), ("(cosh 0)", "1", ALWAYS), ("(sech 0)", "1", ALWAYS),
    ("(exp 0)", "1", ALWAYS), ("(log 1)", "0", ALWAYS),
    ("(sqrt 0)", "0", ALWAYS), ("(sqrt 1)", "1", ALWAYS),
    ("(sin pi)", "0", ALWAYS), ("(cos pi)", "-1", ALWAYS),
];

pub(super) static RULES: LazyLock<Vec<Rewrite<Term, Facts>>> =
    LazyLock::new(|| TABLE.iter().map(|&(from, to, guard)| rule(from, to, guard)).collect());

fn rule(from: &str, to: &str, guard: Guard) -> Rewrite<Term, Facts> {
    let pattern = |text: &str| text.parse::<Pattern<Term>>().expect("the table is well formed");
    let variables = ["?a", "?b", "?c"].map(|name| name.parse::<Var>().expect("it starts with ?"));
    let condition = move |egraph: &mut EGraph, _: Id, subst: &Subst| {
        let member = |variable| subst.get(variable).map_or(Expr::ZERO, |&id| egraph[id].data);
        guard(&egraph.analysis.graph, variables.map(member))
    };
    let applier = ConditionalApplier { condition, applier: pattern(to) };
    Rewrite::new(from, pattern(from), applier).expect("the right side has no new variable")
}
