//! The mean of the absolute value of a function over a box.

use std::time::Instant;

use rayon::prelude::*;

use super::zoom::{Zoom, blamed_axis, heaviest_axis};
use super::{Budget, Cell, Goal, Sheet, rounding, speck};
use crate::basis::Basis;
use crate::{Interval, TaylorModel};

/// The most halvings in a row of the polynomial of one cell.
const MOST_DEPTH: usize = 8;

struct Leaf {
    cell: Cell,
    /// Of the volume of the box.
    share: Interval,
    /// On the mean over the cell.
    upper: f64,
    /// How much of `upper` smaller cells might remove.
    slack: f64,
    hint: Option<usize>,
}

impl Leaf {
    fn doubt(&self) -> f64 {
        self.share.upper() * self.slack
    }
}

/// An upper bound on the mean over the box of `sheet` of the absolute value of its first function,
/// taken as 0 outside the set. It is infinite if some cell has no enclosure.
pub fn mean_magnitude(sheet: &impl Sheet, goal: Goal, deadline: Option<Instant>) -> f64 {
    let mut budget = Budget::new(goal, deadline);
    // The leaves and the fresh cells tile all of the box that may be in the set.
    let (mut leaves, mut fresh) = (Vec::new(), vec![Cell::whole(sheet)]);
    loop {
        let examine = |cell| examine(sheet, cell, goal.relative_gap);
        for (leaf, work) in fresh.par_drain(..).filter_map(examine).collect::<Vec<_>>() {
            budget.spend_on_cell(work);
            leaves.push(leaf);
        }
        leaves.sort_by(|a, b| a.doubt().total_cmp(&b.doubt()));
        let part = |leaf: &Leaf| leaf.share * Interval::point(leaf.upper);
        let upper = leaves.iter().fold(Interval::ZERO, |sum, leaf| sum + part(leaf)).upper();
        let Some(worst) = leaves.last() else { return upper };
        let doubt: f64 = leaves.iter().map(Leaf::doubt).sum();
        let probe =
            speck(sheet, &worst.cell, &worst.cell.centre()).map(|s| s.enclose(sheet).remove(0));
        let noise = probe.as_ref().map_or(0.0, |function| rounding(sheet, function));
        let is_undefined = probe.is_some_and(|function| !function.range().is_defined());
        let is_close = doubt <= goal.relative_gap * (upper - doubt) + 3.0 * noise;
        if (is_close && upper.is_finite())
            || is_undefined
            || upper <= goal.enough
            || budget.is_late()
        {
            return upper;
        }
        let least = worst.doubt() / 8.0;
        let open = leaves.iter().rev().take_while(|leaf| leaf.doubt() >= least).count();
        let round = budget.round(if upper.is_finite() { 4 * open } else { 0 }, sheet.work());
        let chosen = leaves.split_off(leaves.len() - round.min(open));
        let halve = |leaf: &Leaf| leaf.cell.halves(sheet, 0, leaf.hint, leaf.slack);
        for (halves, work) in chosen.par_iter().map(halve).collect::<Vec<_>>() {
            let Some(halves) = halves else { return upper };
            budget.spend(work);
            fresh.extend(halves);
        }
        if fresh.is_empty() {
            return upper;
        }
    }
}

fn examine(sheet: &impl Sheet, cell: Cell, gap: f64) -> Option<(Leaf, usize)> {
    if sheet.covers(&cell.spans) == Some(false) {
        return None;
    }
    let length = |span: &Interval| Interval::point(span.upper()) - Interval::point(span.lower());
    let sides = cell.spans.iter().zip(sheet.parameters()).filter(|(side, whole)| side != whole);
    let share =
        sides.fold(Interval::ONE, |share, (side, whole)| share * (length(side) / length(whole)));
    let (function, basis) = (cell.enclose(sheet).swap_remove(0), sheet.taylor().basis());
    let mut work = sheet.work();
    let (upper, estimate) = on_cell(&function, basis, gap, &mut work);
    let (slack, hint) = (upper - estimate.min(upper), blamed_axis(&function.model, basis));
    Some((Leaf { cell, share, upper, slack, hint }, work))
}

/// A bound on the mean of the absolute value on one cell, and an estimate of it that errs low.
fn on_cell(function: &TaylorModel, basis: &Basis, gap: f64, work: &mut usize) -> (f64, f64) {
    let model = &function.model;
    let (mut upper, mut estimate) = (Interval::ZERO, 0.0);
    // The parts tile the cell, and each halving gives two of exactly equal volume.
    let mut parts = vec![(Zoom::whole(model, basis), 0)];
    while let Some((mut zoom, depth)) = parts.pop() {
        *work += zoom.work();
        let (bound, central) = (zoom.mean_magnitude(basis), zoom.typical_magnitude(basis));
        let tolerance = (gap / 2.0 * central).max(model.remainder / 4.0);
        let is_loose = bound > central + model.remainder + tolerance && depth < MOST_DEPTH;
        zoom.trim(basis, tolerance / 16.0);
        let axis = heaviest_axis(&zoom.model, basis, 1).filter(|_| is_loose);
        if let Some(halves) = axis.and_then(|axis| zoom.halves(axis, basis)) {
            parts.extend(halves.map(|half| (half, depth + 1)));
            continue;
        }
        let share = f64::from(1 << depth).recip();
        upper = upper + Interval::point(share) * Interval::point(bound);
        estimate += share * (central - model.remainder).max(0.0);
    }
    (upper.upper().min(function.range().magnitude()), estimate)
}
