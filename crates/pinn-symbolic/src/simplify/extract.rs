//! Reads cheap expressions out of an e-graph, pricing shared work once.
//!
//! From some choice of one e-node for each class, a local search swaps single choices while that
//! lowers the price of everything that the roots reach.

use egg::{Id, Language};
use pinn_expr::{Expr, Graph};
use rustc_hash::FxHashMap;

use super::language::{EGraph, Term};
use crate::rank::Rank;

const PASSES: usize = 4;
/// The most that being an operand of many e-nodes lowers a price. It breaks ties toward values that
/// later swaps can share.
const POPULARITY: usize = 15;

/// The roots as found from the cheapest trees, and as found from the `written` e-nodes.
pub(super) fn candidates(
    graph: &mut Graph,
    egraph: &EGraph,
    roots: &[Id],
    written: &[(Id, Term)],
) -> Vec<Vec<Expr>> {
    let index: FxHashMap<Id, usize> = egraph.classes().map(|class| class.id).zip(0..).collect();
    let locate = |id| index[&egraph.find(id)];
    let price = |class: Id, term: &Term| {
        let discount = egraph[class].parents().len().min(POPULARITY);
        let ranks = term.children().iter().map(|&id| Rank::of(graph, egraph[id].data));
        let price = match (term, ranks.max()) {
            (Term::Apply(op, _), Some(Rank::Varying)) => op.cost() * 0x10000 - discount * 0x100,
            (Term::Apply(op, _), Some(Rank::Fixed)) => op.cost() * 0x40 - discount,
            _ => term.len(),
        };
        Choice { term: term.map_children(|id| locate(id).into()), price: price as u64 }
    };
    let options: Vec<Vec<Choice>> =
        egraph.classes().map(|class| class.iter().map(|t| price(class.id, t)).collect()).collect();

    let trees = cheapest_trees(&options);
    let mut as_written = trees.clone();
    // A class keeps its first e-node, whose operands all come earlier, so there is no cycle.
    for (class, term) in written.iter().rev() {
        as_written[locate(*class)] = price(*class, term);
    }
    let roots: Vec<_> = roots.iter().map(|&id| locate(id)).collect();
    let searches = [as_written, trees].map(|start| Search::run(start, &roots, &options));
    searches.iter().map(|search| search.build(graph, &roots)).collect()
}

/// An e-node whose operands are positions in the list of classes.
#[derive(Clone, Copy)]
struct Choice {
    term: Term,
    price: u64,
}

impl Choice {
    fn operands(&self) -> impl Iterator<Item = usize> {
        self.term.children().iter().map(|&id| id.into())
    }
}

/// For each class, the top of its cheapest tree. Only strict gains change a choice, which keeps
/// the choices free of cycles even where prices saturate.
fn cheapest_trees(options: &[Vec<Choice>]) -> Vec<Choice> {
    let mut best: Vec<_> = options.iter().map(|options| (None, options[0])).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (class, options) in options.iter().enumerate() {
            for option in options {
                let add = |sum: u64, operand: usize| Some(sum.saturating_add(best[operand].0?));
                let Some(total) = option.operands().try_fold(option.price, add) else { continue };
                if best[class].0.is_none_or(|known| total < known) {
                    best[class] = (Some(total), *option);
                    changed = true;
                }
            }
        }
    }
    best.into_iter().map(|(_, choice)| choice).collect()
}

struct Search {
    chosen: Vec<Choice>,
    /// How many roots and live choices use each class. A class is live if any do.
    uses: Vec<usize>,
    pending: Vec<usize>,
}

impl Search {
    fn run(chosen: Vec<Choice>, roots: &[usize], options: &[Vec<Choice>]) -> Self {
        let mut search = Self { uses: vec![0; chosen.len()], chosen, pending: Vec::new() };
        search.acquire(roots.iter().copied());
        for _ in 0..PASSES {
            let mut improved = false;
            for (class, options) in options.iter().enumerate() {
                if search.uses[class] > 0 && options.len() > 1 {
                    improved |= search.improve(class, options);
                }
            }
            if !improved {
                break;
            }
        }
        search
    }

    /// Gives a live class the option that adds least to what the rest needs anyway.
    fn improve(&mut self, class: usize, options: &[Choice]) -> bool {
        let current = self.chosen[class];
        let (mut least, mut improved) = (current.price + self.release(current.operands()), false);
        for option in options {
            let price = option.price + self.acquire(option.operands());
            self.release(option.operands());
            if price < least && !self.reached(option.operands()).contains(&class) {
                (least, improved, self.chosen[class]) = (price, true, *option);
            }
        }
        let chosen = self.chosen[class];
        self.acquire(chosen.operands());
        improved
    }

    /// Adds a use of each class, and returns the price of all that becomes live.
    fn acquire(&mut self, classes: impl Iterator<Item = usize>) -> u64 {
        self.spread(classes, |uses| std::mem::replace(uses, *uses + 1) == 0)
    }

    /// Takes away a use of each class, and returns the price of all that stops being live.
    fn release(&mut self, classes: impl Iterator<Item = usize>) -> u64 {
        self.spread(classes, |uses| std::mem::replace(uses, *uses - 1) == 1)
    }

    fn spread(&mut self, from: impl Iterator<Item = usize>, flips: fn(&mut usize) -> bool) -> u64 {
        let mut price = 0;
        self.pending.extend(from);
        while let Some(class) = self.pending.pop() {
            if flips(&mut self.uses[class]) {
                price += self.chosen[class].price;
                self.pending.extend(self.chosen[class].operands());
            }
        }
        price
    }

    /// The classes that the choices lead to from `classes`, operands first.
    fn reached(&self, classes: impl Iterator<Item = usize>) -> Vec<usize> {
        let (mut order, mut seen) = (Vec::new(), vec![false; self.chosen.len()]);
        let mut stack: Vec<_> = classes.map(|class| (class, false)).collect();
        while let Some((class, operands_done)) = stack.pop() {
            if operands_done {
                order.push(class);
            } else if !std::mem::replace(&mut seen[class], true) {
                stack.push((class, true));
                stack.extend(self.chosen[class].operands().map(|operand| (operand, false)));
            }
        }
        order
    }

    fn build(&self, graph: &mut Graph, roots: &[usize]) -> Vec<Expr> {
        let mut exprs = vec![Expr::ZERO; self.chosen.len()];
        for class in self.reached(roots.iter().copied()) {
            let choice = self.chosen[class];
            let operands: Vec<_> = choice.operands().map(|operand| exprs[operand]).collect();
            exprs[class] = choice.term.build(graph, &operands);
        }
        roots.iter().map(|&root| exprs[root]).collect()
    }
}
