//! Simplification in an e-graph.
//!
//! Associativity and distributivity would flood the e-graph, so it has no such rules. It is instead
//! seeded with regrouped forms of each sum, grown by local rules, and read back by a search that
//! prices shared work once.

mod extract;
mod language;
mod rules;
mod seeds;

use egg::Runner;
use pinn_expr::{Expr, Graph};
use quanta::Clock;

use crate::rank::{Rank, price};
use language::Loader;

/// An input with more subexpressions enters with its fixed parts closed, or not at all.
const MAX_INPUT: usize = 1_500;
const MAX_ENODES: usize = 10_000;
const ITERATIONS: usize = 4;
/// Merged constants stay within this many powers of ten of 1, where `f32` holds them well.
const SAFE_DECADES: f64 = 30.0;

/// Expressions equal to `roots`, defined at exactly the same points, and no costlier to run.
///
/// The cost is first that of what holds a field, which runs at every training step, and then that
/// of everything. Products of sums are never multiplied out, since that loses accuracy.
pub fn simplify(graph: &mut Graph, roots: &[Expr]) -> Vec<Expr> {
    let candidates = saturate(graph, roots)
        .unwrap_or_else(|| vec![roots.iter().map(|&root| seeds::gathered(graph, root)).collect()]);
    let mut best = (price(graph, roots), roots.to_vec());
    let allowed = extremity(graph, roots).max(SAFE_DECADES);
    for candidate in candidates {
        let price = price(graph, &candidate);
        if price < best.0 && extremity(graph, &candidate) <= allowed {
            best = (price, candidate);
        }
    }
    best.1
}

/// The forms of `roots` that an e-graph finds, or `None` if they are too large for one.
fn saturate(graph: &mut Graph, roots: &[Expr]) -> Option<Vec<Vec<Expr>>> {
    let sizes = [(Rank::Constant, graph.walk(roots)), (Rank::Varying, graph.varying_part(roots))];
    let (least_opened, parts) = sizes.into_iter().find(|(_, parts)| parts.len() <= MAX_INPUT)?;
    let equalities = seeds::equalities(graph, roots, &parts, least_opened);

    let mut loader = Loader::new(std::mem::take(graph), least_opened);
    let classes = loader.load(roots);
    let written = loader.written();
    for (expr, equal) in equalities {
        loader.equate(expr, equal);
    }
    let runner = Runner::default()
        .with_egraph(loader.finish())
        .with_iter_limit(ITERATIONS)
        .with_node_limit(MAX_ENODES);
    // egg gets a clock that stands still. So no time limit can end the run, and its own clock is
    // never calibrated, which takes up to 200 ms on a busy machine.
    let mut runner = quanta::with_clock(&Clock::mock().0, || runner.run(rules::RULES.iter()));
    *graph = std::mem::take(&mut runner.egraph.analysis.graph);
    Some(extract::candidates(graph, &runner.egraph, &classes, &written))
}

/// How many powers of ten from 1 the most extreme constant in `roots` lies.
fn extremity(graph: &Graph, roots: &[Expr]) -> f64 {
    let parts = graph.walk(roots).into_iter();
    let is_nonzero = |&(expr, value): &(Expr, f64)| value != 0.0 || graph.is_nonzero(expr);
    let constants = parts.filter_map(|expr| Some((expr, graph.constant_value(expr)?)));
    let decades = |(_, value): (Expr, f64)| value.abs().log10().abs();
    constants.filter(is_nonzero).map(decades).fold(0.0, f64::max)
}
