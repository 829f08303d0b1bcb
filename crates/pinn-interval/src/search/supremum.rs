//! The suprema of several functions over one set, which share their cells.

use std::time::Instant;

use rayon::prelude::*;

use super::zoom::{Zoom, blamed_axis, heaviest_axis};
use super::{Budget, Cell, Goal, Sheet, rounding, speck};
use crate::{Interval, TaylorModel};

/// The most halvings of the polynomial of one cell.
const MOST_ZOOMS: usize = 400;

/// Of what the supremum is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sense {
    /// The function.
    Signed,
    /// Its absolute value.
    Absolute,
}

impl Sense {
    fn of(self, range: Interval) -> Interval {
        if self == Self::Absolute { range.abs() } else { range }
    }
}

/// An enclosure of a supremum. It holds whatever ended the search.
#[derive(Clone, Debug, PartialEq)]
pub struct Supremum {
    /// The function is at least this at a point of the set; minus infinity if none is known.
    pub lower: f64,
    /// Infinite if some cell has no enclosure.
    pub upper: f64,
    /// That point, rounded.
    pub at: Option<Vec<f64>>,
    /// How many cells were enclosed.
    pub cells: usize,
    /// Whether the clock ended the search. Only then can the result differ from run to run.
    pub timed_out: bool,
}

impl Supremum {
    /// What holds of any function.
    pub const UNKNOWN: Self = Self {
        lower: f64::NEG_INFINITY,
        upper: f64::INFINITY,
        at: None,
        cells: 0,
        timed_out: false,
    };
}

/// What one cell shows of one function.
struct Peak {
    upper: f64,
    /// At `at`; minus infinity if that may be outside the set.
    lower: f64,
    at: Vec<f64>,
    /// How far `upper` is from the highest value of the polynomial that was seen.
    slack: f64,
    hint: Option<usize>,
}

/// A cell that may meet the set.
struct Leaf {
    sheet: usize,
    cell: Cell,
    /// By function.
    peaks: Vec<Peak>,
}

/// Every point of the set is in a leaf, or in a cell that was closed; the `upper` of each result
/// holds the bounds of those.
struct Search<'a, S> {
    sheets: &'a [S],
    sense: Sense,
    goal: Goal,
    budget: Budget,
    leaves: Vec<Leaf>,
    results: Vec<Supremum>,
    /// By function, whether its search has ended.
    ended: Vec<bool>,
}

/// Encloses the supremum of each of `count` functions over the union of `sheets`. The cells with
/// the highest bounds are halved first.
pub fn suprema<S: Sheet>(
    sheets: &[S],
    count: usize,
    sense: Sense,
    goal: Goal,
    deadline: Option<Instant>,
) -> Vec<Supremum> {
    let mut search = Search {
        sheets,
        sense,
        goal,
        budget: Budget::new(goal, deadline),
        leaves: Vec::new(),
        results: vec![Supremum { upper: f64::NEG_INFINITY, ..Supremum::UNKNOWN }; count],
        ended: vec![false; count],
    };
    let whole = |(index, sheet)| (index, Cell::whole(sheet), vec![f64::INFINITY; count]);
    let mut fresh: Vec<_> = sheets.iter().enumerate().map(whole).collect();
    while !fresh.is_empty() {
        search.admit(fresh);
        fresh = (0..count).flat_map(|row| search.halve_highest(row)).collect();
    }
    for leaf in std::mem::take(&mut search.leaves) {
        close(&mut search.results, &leaf);
    }
    search.results
}

fn close(results: &mut [Supremum], leaf: &Leaf) {
    for (result, peak) in results.iter_mut().zip(&leaf.peaks) {
        result.upper = result.upper.max(peak.upper);
    }
}

/// The index of a sheet, a cell of it, and the bounds of the cell that it came from.
type Fresh = (usize, Cell, Vec<f64>);

impl<S: Sheet> Search<'_, S> {
    /// `value`, raised by the gap.
    fn near(&self, value: f64) -> f64 {
        if value.is_finite() { value + self.goal.relative_gap * value.abs() } else { value }
    }

    /// A cell whose bound is at most this needs no more work.
    fn target(&self, row: usize) -> f64 {
        let result = &self.results[row];
        let target = self.near(result.lower).max(self.goal.enough).max(result.upper);
        if self.ended[row] { f64::INFINITY } else { target }
    }

    fn raise_lower(&mut self, row: usize, lower: f64, sheet: usize, at: &[f64]) {
        let result = &mut self.results[row];
        if lower > result.lower {
            (result.lower, result.at) = (lower, Some(self.sheets[sheet].point(at)));
        }
    }

    fn admit(&mut self, fresh: Vec<Fresh>) {
        let examined: Vec<_> = fresh.into_par_iter().filter_map(|new| self.examine(new)).collect();
        for (leaf, work) in examined {
            self.budget.spend_on_cell(work);
            for (row, peak) in leaf.peaks.iter().enumerate() {
                self.results[row].cells += 1;
                self.raise_lower(row, peak.lower, leaf.sheet, &peak.at);
            }
            self.leaves.push(leaf);
        }
    }

    /// The leaf and the work that it took, unless the cell misses the set.
    fn examine(&self, (index, cell, known): Fresh) -> Option<(Leaf, usize)> {
        let sheet = &self.sheets[index];
        let covered = sheet.covers(&cell.spans);
        if covered == Some(false) {
            return None;
        }
        let (mut work, mut peaks) = (sheet.work(), Vec::new());
        for (row, model) in cell.enclose(sheet).iter().enumerate() {
            let peak = self.peak(sheet, &cell, covered.is_some(), model, row, &mut work);
            peaks.push(Peak { upper: peak.upper.min(known[row]), ..peak });
        }
        Some((Leaf { sheet: index, cell, peaks }, work))
    }

    /// Branch and bound on the polynomial of one cell. The parts cover all of the cell that may be
    /// in the set.
    fn peak(
        &self,
        sheet: &S,
        cell: &Cell,
        is_inside: bool,
        function: &TaylorModel,
        row: usize,
        work: &mut usize,
    ) -> Peak {
        let (basis, model, target) = (sheet.taylor().basis(), &function.model, self.target(row));
        let range = self.sense.of(function.range());
        let covers = |spans: &[Interval]| if is_inside { Some(true) } else { sheet.covers(spans) };
        let (at, hint) = (cell.centre(), blamed_axis(model, basis));
        let mut peak = Peak { upper: 0.0, lower: f64::NEG_INFINITY, at, slack: 0.0, hint };
        let (mut best, mut parts) = (f64::NEG_INFINITY, Vec::<(f64, Zoom)>::new());
        let mut fresh = vec![Zoom::whole(model, basis)];
        for _ in 0..MOST_ZOOMS {
            for zoom in fresh.drain(..) {
                if !is_inside && covers(&zoom.parameters(&cell.spans)) == Some(false) {
                    continue;
                }
                let value = self.sense.of(Interval::point(zoom.centre())).upper();
                if value > best {
                    let centre = zoom.spans.iter().map(|span| Interval::point(span.middle()));
                    let centre: Vec<_> =
                        cell.spans.iter().zip(centre).map(|(span, at)| span.part(at)).collect();
                    if covers(&centre) == Some(true) {
                        let held = Interval::ball(zoom.centre(), zoom.model.remainder);
                        (best, peak.lower) = (value, self.sense.of(held).lower());
                        peak.at = centre.iter().map(|at| at.middle()).collect();
                    }
                }
                let upper = self.sense.of(zoom.range(basis)).upper().min(range.upper());
                parts.insert(parts.partition_point(|part| part.0 <= upper), (upper, zoom));
            }
            peak.upper = parts.last().map_or(f64::NEG_INFINITY, |part| part.0);
            let Some((upper, mut zoom)) = parts.pop() else { break };
            let height = if best.is_finite() { best.abs() } else { 0.0 };
            let tolerance = (self.goal.relative_gap / 4.0 * height).max(model.remainder / 8.0);
            if upper <= target.max(best + model.remainder + tolerance) {
                break;
            }
            *work += zoom.work();
            zoom.trim(basis, tolerance / 32.0);
            let steepest = heaviest_axis(&zoom.model, basis, 1);
            let axis = if is_inside { steepest } else { steepest.and(zoom.longest_axis()) };
            let Some(halves) = axis.and_then(|axis| zoom.halves(axis, basis)) else { break };
            fresh.extend(halves);
        }
        peak.slack = peak.upper - best;
        peak
    }

    /// Takes the highest leaves of one function, and gives their halves.
    fn halve_highest(&mut self, row: usize) -> Vec<Fresh> {
        if self.ended[row] {
            return Vec::new();
        }
        // Among equals the newest come first, so that an undefined point is reached quickly.
        self.leaves.sort_by(|a, b| a.peaks[row].upper.total_cmp(&b.peaks[row].upper));
        if self.leaves.last().is_none_or(|leaf| leaf.peaks[row].upper <= self.target(row)) {
            return Vec::new();
        }
        let ceiling = self.probe(row);
        let target = self.target(row).max(ceiling).max(self.near(self.results[row].upper));
        let open = self.leaves.iter().rev().take_while(|leaf| leaf.peaks[row].upper > target);
        let work = self.sheets.iter().map(Sheet::work).max().unwrap_or(0);
        let open = open.count();
        // One undefined point settles it, and a narrow search reaches one sooner.
        let is_undefined = self.leaves.last().is_some_and(|leaf| leaf.peaks[row].upper > f64::MAX);
        let round = self.budget.round(if is_undefined { 0 } else { open }, work).min(open);
        let is_hopeless = self.results[row].lower > self.goal.hopeless;
        self.results[row].timed_out = round > 0 && !is_hopeless && self.budget.is_late();
        self.ended[row] = is_hopeless || self.results[row].timed_out || ceiling == f64::INFINITY;
        if self.ended[row] {
            return Vec::new();
        }
        let chosen = self.leaves.split_off(self.leaves.len() - round);
        self.halve(&chosen, row)
    }

    fn halve(&mut self, leaves: &[Leaf], row: usize) -> Vec<Fresh> {
        let halve = |Leaf { sheet, cell, peaks }: &Leaf| {
            cell.halves(&self.sheets[*sheet], row, peaks[row].hint, peaks[row].slack)
        };
        let halved: Vec<_> = leaves.par_iter().map(halve).collect();
        let mut fresh = Vec::new();
        for (leaf, (halves, work)) in leaves.iter().zip(halved) {
            self.budget.spend(work);
            let known: Vec<_> = leaf.peaks.iter().map(|peak| peak.upper).collect();
            match halves {
                Some(halves) => fresh.extend(halves.map(|half| (leaf.sheet, half, known.clone()))),
                None => close(&mut self.results, leaf),
            }
        }
        fresh
    }

    /// Encloses a speck of the highest leaf. That gives a lower bound, and the result: a bound that
    /// no halving would better by much.
    fn probe(&mut self, row: usize) -> f64 {
        let leaf = self.leaves.last().expect("there is a leaf above the target");
        let (index, sheet, at) = (leaf.sheet, &self.sheets[leaf.sheet], leaf.peaks[row].at.clone());
        let Some(speck) = speck(sheet, &leaf.cell, &at) else { return f64::NEG_INFINITY };
        let function = speck.enclose(sheet).swap_remove(row);
        let range = self.sense.of(function.range());
        self.budget.spend(sheet.work());
        self.raise_lower(row, range.lower(), index, &at);
        // Getting close to the rounding of a speck takes small cells, which only a line affords.
        let allowance = at.len().clamp(1, 3).pow(2) as f64 / 4.0;
        self.near(range.upper()) + allowance * rounding(sheet, &function)
    }
}
