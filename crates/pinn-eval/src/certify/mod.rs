//! Rigorous bounds on expressions of trial functions, over sets that charts cover.
//!
//! They hold for the expressions as they are written and for networks in exact arithmetic.

mod cases;
mod cells;
mod functions;
mod residuals;
mod sheet;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use pinn_expr::{Expr, Graph, Variable};
use pinn_geometry::Chart;
pub use pinn_interval::{Goal, Supremum};
use pinn_interval::{Interval, Sense, Taylor, mean_magnitude, suprema};
use pinn_net::Network;

use functions::Output;
pub use residuals::certified_maxima;
use sheet::Program;

/// The first index of a field or a given value of a certifier. No problem has so many of its own.
const FIRST_INDEX: usize = 1 << 24;

/// Turns trial functions into expressions, and bounds expressions that are built from those.
///
/// An expression has no enclosure, and so an infinite bound, if it holds a field of the problem, a
/// normal that the chart lacks, or a derivative that a network does not have.
#[derive(Clone, Debug)]
pub struct Certifier {
    /// The store of its expressions, which starts as a copy of the problem's.
    pub graph: Graph,
    /// When searches give up and return what they have.
    pub deadline: Option<Instant>,
    dimension: usize,
    networks: Vec<Arc<Network>>,
    /// What each field stands for, from [`FIRST_INDEX`] on.
    outputs: Vec<Output>,
    /// The range of each given value, from [`FIRST_INDEX`] on.
    ranges: Vec<Interval>,
    /// Those made so far, by their variables and order.
    arithmetics: Arc<Mutex<BTreeMap<[usize; 2], Arc<Taylor>>>>,
}

impl Certifier {
    /// For expressions of `graph` in this many coordinates.
    pub fn new(graph: &Graph, dimension: usize, deadline: Option<Instant>) -> Self {
        Self {
            graph: graph.clone(),
            deadline,
            dimension,
            networks: Vec::new(),
            outputs: Vec::new(),
            ranges: Vec::new(),
            arithmetics: Arc::default(),
        }
    }

    /// A quantity that may have any value in `range` at each point. Both ends of a bound then hold
    /// for all of those values. It has no derivative.
    pub fn any_in(&mut self, range: Interval) -> Expr {
        self.ranges.push(range);
        self.graph.variable(Variable::Given(FIRST_INDEX + self.ranges.len() - 1))
    }

    /// The value of an expression without variables; undefined if it has one.
    pub fn constant(&self, expr: Expr) -> Interval {
        Interval::of_constant(&self.graph, expr)
    }

    /// The supremum of `expr` over `set`. Both ends are minus infinity if that is empty.
    pub fn supremum(&self, expr: Expr, set: &[Chart], goal: Goal) -> Supremum {
        self.search(&[expr], set, Sense::Signed, goal).remove(0)
    }

    /// The supremum of the absolute value of `expr` over `set`.
    pub fn magnitude(&self, expr: Expr, set: &[Chart], goal: Goal) -> Supremum {
        self.magnitudes(&[expr], set, goal).remove(0)
    }

    /// [`Certifier::magnitude`] for each of `exprs`, which share the cells and the effort.
    pub fn magnitudes(&self, exprs: &[Expr], set: &[Chart], goal: Goal) -> Vec<Supremum> {
        let at_least_zero = |found: Supremum| Supremum {
            lower: found.lower.max(0.0),
            upper: found.upper.max(0.0),
            ..found
        };
        self.search(exprs, set, Sense::Absolute, goal).into_iter().map(at_least_zero).collect()
    }

    /// For each chart, an upper bound on the mean over its parameters of the absolute value of
    /// `expr`, taken as 0 outside the set. The charts share the effort equally.
    pub fn integral(&self, expr: Expr, set: &[Chart], goal: Goal) -> Vec<f64> {
        let Some(program) = Program::new(self, &[expr]) else {
            return vec![f64::INFINITY; set.len()];
        };
        let goal = affordable(goal, set);
        let goal = Goal { effort: goal.effort / set.len() as f64, ..goal };
        set.iter().map(|chart| mean_magnitude(&program.on(chart), goal, self.deadline)).collect()
    }

    fn search(&self, exprs: &[Expr], set: &[Chart], sense: Sense, goal: Goal) -> Vec<Supremum> {
        let Some(program) = Program::new(self, exprs) else {
            return vec![Supremum::UNKNOWN; exprs.len()];
        };
        let sheets: Vec<_> = set.iter().map(|chart| program.on(chart)).collect();
        suprema(&sheets, exprs.len(), sense, affordable(goal, set), self.deadline)
    }

    fn arithmetic(&self, variables: usize, order: usize) -> Arc<Taylor> {
        let mut known = self.arithmetics.lock().expect("making an arithmetic does not panic");
        let new = || Arc::new(Taylor::new(variables, order));
        known.entry([variables, order]).or_insert_with(new).clone()
    }
}

/// Past three dimensions, a search that is not soon done would never be.
fn affordable(goal: Goal, set: &[Chart]) -> Goal {
    let most = match set.iter().map(|chart| chart.parameters.len()).max().unwrap_or(0) {
        0..=3 => f64::INFINITY,
        4..=6 => 3.0,
        _ => 0.3,
    };
    Goal { effort: goal.effort.min(most), ..goal }
}
