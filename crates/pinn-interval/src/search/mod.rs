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
/// No side is halved below this share of its box. Nearer to 0, floats would allow a thousand more.
const LEAST_SHARE: f64 = 1e-15;
/// The size of a speck that shows what rounding alone does, as a share of its cell.
const PROBE_SHARE: f64 = 1e-9;
/// A halving has helped if it leaves at most this share of the slack.
const PROGRESS: f64 = 0.7;

/// Some functions on a box of parameters, of which a part belongs to the set that is searched.
pub trait Sheet: Sync {
    /// The box.
    fn parameters(&self) -> &[Interval];

    /// The arithmetic for its cells, with one variable for each parameter.
    fn taylor(&self) -> &Taylor;

    /// Each function on a cell, given the `parameters` as `taylor` made them.
    fn enclose(&self, taylor: &Taylor, parameters: &[TaylorModel]) -> Vec<TaylorModel>;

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
    deadline: Option<Instant>,
}

impl Budget {
    fn new(goal: Goal, deadline: Option<Instant>) -> Self {
        Self { work: (goal.effort * 1e9) as usize, deadline }
    }

    fn spend(&mut self, work: usize) {
        self.work = self.work.saturating_sub(work);
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// How many of `open` cells to halve next, if enclosing one takes this much `work`.
    fn round(&self, open: usize, work: usize) -> usize {
        let affordable = |budget: usize| budget / (2 * work.max(1));
        LEAST_ROUND.max((open / 8).min(affordable(MOST_ROUND_WORK))).min(affordable(self.work))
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

    fn enclose(&self, sheet: &impl Sheet) -> Vec<TaylorModel> {
        sheet.enclose(sheet.taylor(), &sheet.taylor().variables(&self.spans))
    }

    /// The two halves, unless the cell is too small. `slack` is how much of its bound is in doubt,
    /// and `hint` the axis that its model blames. After a halving that did not help, the model may
    /// be blind to the cause, as it is to a kink, so the longest side is taken.
    fn halves(&self, whole: &[Interval], hint: Option<usize>, slack: f64) -> Option<[Self; 2]> {
        let share = |axis: usize| self.spans[axis].width() / whole[axis].width();
        let divisible =
            |&axis: &usize| share(axis) > LEAST_SHARE && self.spans[axis].halves().is_some();
        let helped = slack < PROGRESS * self.slack_before;
        let axes = (0..whole.len()).rev().filter(divisible);
        let longest = axes.max_by(|&a, &b| share(a).total_cmp(&share(b)));
        let axis = hint.filter(|axis| helped && divisible(axis)).or(longest)?;
        let half = |span| Self {
            spans: [&self.spans[..axis], &[span], &self.spans[axis + 1..]].concat(),
            slack_before: slack,
        };
        Some(self.spans[axis].halves()?.map(half))
    }
}
