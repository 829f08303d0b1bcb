//! Branch and bound for suprema and means, on all cores.
//!
//! A search keeps cells that cover its set, with a bound on each. Which cell is halved, along which
//! axis, and when the search stops decide how tight the result is, and never whether it holds.

mod mean;
mod supremum;
mod zoom;

use std::time::Instant;

pub use mean::mean_magnitude;
pub use supremum::{Sense, Supremum, suprema};

use crate::{Interval, Taylor, TaylorModel};

/// A round halves at least this many cells, or an eighth of those that are open. It does not depend
/// on the number of threads, so neither does the result.
const LEAST_ROUND: usize = 8;
/// A round takes no more cells once it has this much work, so that the clock is read often.
const MOST_ROUND_WORK: usize = 200_000_000;
/// The most cells of one search, which bounds its memory.
const MOST_CELLS: usize = 500_000;
/// No side is halved below this share of its box. Nearer to 0, floats would allow a thousand more.
const LEAST_SHARE: f64 = 1e-15;
/// The size of a [`speck`], as a share of its cell.
const SPECK_SHARE: f64 = 1e-9;
/// A halving has helped if it leaves at most this share of the slack.
const PROGRESS: f64 = 0.7;

/// Some functions on a box of parameters, of which a part belongs to the set that is searched.
pub trait Sheet: Sync {
    /// The box.
    fn parameters(&self) -> &[Interval];

    /// The arithmetic for its cells, with one variable for each parameter.
    fn taylor(&self) -> &Taylor;

    /// Each function on a cell, given the `parameters` as [`Sheet::taylor`] made them.
    fn enclose(&self, parameters: &[TaylorModel]) -> Vec<TaylorModel>;

    /// The work of enclosing one cell, in units of roughly a nanosecond.
    fn work(&self) -> usize;

    /// `Some(true)` only if all of `cell` is in the set, and `Some(false)` only if none is.
    fn covers(&self, _cell: &[Interval]) -> Option<bool> {
        Some(true)
    }

    /// What to report for the point with these parameters.
    fn point(&self, parameters: &[f64]) -> Vec<f64> {
        parameters.to_vec()
    }

    /// Whether the enclosures at a point are wide for no other reason than rounding.
    fn is_sharp(&self) -> bool {
        true
    }
}

/// When a search stops: as soon as one of these is met, or rounding keeps it from doing better.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal {
    /// The upper end exceeds the lower by at most this share of the lower's size.
    pub relative_gap: f64,
    /// The upper end is at most this.
    pub enough: f64,
    /// The lower end of a supremum exceeds this.
    pub hopeless: f64,
    /// This much work is done. A unit takes about a second on one core, but work is counted and not
    /// timed. Each box is enclosed once whatever this is.
    pub effort: f64,
}

impl Goal {
    /// Only the gap and the effort end the search.
    pub const fn within(relative_gap: f64, effort: f64) -> Self {
        Self { relative_gap, enough: f64::NEG_INFINITY, hopeless: f64::INFINITY, effort }
    }
}

/// What a search may still spend.
struct Budget {
    work: usize,
    cells: usize,
    deadline: Option<Instant>,
}

impl Budget {
    fn new(goal: Goal, deadline: Option<Instant>) -> Self {
        Self { work: (goal.effort * 1e9) as usize, cells: MOST_CELLS, deadline }
    }

    fn spend(&mut self, work: usize) {
        self.work = self.work.saturating_sub(work);
    }

    fn spend_on_cell(&mut self, work: usize) {
        self.spend(work);
        self.cells = self.cells.saturating_sub(1);
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// How many of `open` cells to halve next, if enclosing one takes this much `work`.
    fn round(&self, open: usize, work: usize) -> usize {
        let affordable = |budget: usize| budget / (2 * work.max(1));
        let wanted = LEAST_ROUND.max((open / 8).min(affordable(MOST_ROUND_WORK)));
        wanted.min(affordable(self.work)).min(self.cells / 2)
    }
}

/// A part of the box of a sheet.
#[derive(Clone)]
struct Cell {
    spans: Vec<Interval>,
    /// The slack of the cell that this is a half of.
    slack_before: f64,
}

impl Cell {
    fn whole(sheet: &impl Sheet) -> Self {
        Self { spans: sheet.parameters().to_vec(), slack_before: f64::INFINITY }
    }

    fn centre(&self) -> Vec<f64> {
        self.spans.iter().map(|span| span.middle()).collect()
    }

    fn enclose(&self, sheet: &impl Sheet) -> Vec<TaylorModel> {
        sheet.enclose(&sheet.taylor().variables(&self.spans))
    }

    /// The two halves, unless the cell is too small, and the work of choosing them. `slack` is how
    /// much of the bound of function `row` is in doubt, and `hint` the axis that its model blames.
    ///
    /// If there is no model, or the last halving did not help, as at a front or a kink, each side
    /// is shrunk to a point in turn, to see which leaves the least remainder.
    fn halves(
        &self,
        sheet: &impl Sheet,
        row: usize,
        hint: Option<usize>,
        slack: f64,
    ) -> (Option<[Self; 2]>, usize) {
        let share = |axis: usize| self.spans[axis].width() / sheet.parameters()[axis].width();
        let divisible =
            |&axis: &usize| share(axis) > LEAST_SHARE && self.spans[axis].halves().is_some();
        let mut axes: Vec<_> = (0..self.spans.len()).filter(divisible).collect();
        axes.sort_by(|&a, &b| share(b).total_cmp(&share(a)));
        let mut work = 0;
        match hint.filter(|axis| slack < PROGRESS * self.slack_before && axes.contains(axis)) {
            Some(axis) => axes = vec![axis],
            None if (2..=3).contains(&axes.len()) && sheet.covers(&self.spans) == Some(true) => {
                work = axes.len() * sheet.work();
                // Remainders are not negative, so their bits are in the same order.
                axes.sort_by_cached_key(|&axis| {
                    let slice = self.with(axis, Interval::point(self.spans[axis].middle()), slack);
                    slice.enclose(sheet)[row].model.remainder.to_bits()
                });
            }
            None => {}
        }
        let halves = |&axis: &usize| {
            Some(self.spans[axis].halves()?.map(|half| self.with(axis, half, slack)))
        };
        (axes.first().and_then(halves), work)
    }

    fn with(&self, axis: usize, span: Interval, slack_before: f64) -> Self {
        let mut spans = self.spans.clone();
        spans[axis] = span;
        Self { spans, slack_before }
    }
}

/// A tiny part of `cell` around `at`, unless that may reach outside the set. Truncation has no part
/// in an enclosure of it.
fn speck(sheet: &impl Sheet, cell: &Cell, at: &[f64]) -> Option<Cell> {
    let around =
        |(&span, &at): (&Interval, &f64)| Interval::ball(at, SPECK_SHARE * span.width()).meet(span);
    let spans: Vec<_> = cell.spans.iter().zip(at).map(around).collect();
    (sheet.covers(&spans) == Some(true)).then_some(Cell { spans, slack_before: 0.0 })
}

/// How much of the remainder of a `function` on a speck is rounding, which no halving removes.
fn rounding(sheet: &impl Sheet, function: &TaylorModel) -> f64 {
    let is_rounding = sheet.is_sharp() && function.is_continuous() && sheet.taylor().order() > 0;
    if is_rounding { function.model.remainder } else { 0.0 }
}
