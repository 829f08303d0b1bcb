//! Branch and bound over pairs of cells, the highest bound first.
//!
//! Every pair of points of the set lies in a pair of cells that is open or settled, so the largest
//! of their bounds is an upper bound at any time.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::HolderExponent;
use super::cover::{Cell, Cover};
use super::quotient::Quotient;
use super::search::Search;
use super::set::{Patch, Spot};
use super::subject::Subject;

/// The work ends when the upper end is within this factor of the lower.
const CLOSE_ENOUGH: f64 = 1.01;
/// A bound that has not fallen to this share of itself while the work grew by this factor has met
/// the rounding errors of its enclosures, which smaller cells do not lessen.
const PROGRESS: f64 = 0.999;
const PATIENCE: usize = 3;
/// A round divides at least this many pairs, or an eighth of those that are open. It does not depend
/// on the number of threads, so neither does the result.
const LEAST_ROUND: usize = 8;
/// The work of bounding one pair, for each axis.
const PAIR_WORK: usize = 1500;

#[derive(Clone, Copy)]
struct Pair {
    cells: [usize; 2],
    bound: f64,
}

impl Pair {
    fn is_diagonal(&self) -> bool {
        self.cells[0] == self.cells[1]
    }

    /// One cell without slopes spoils every pair around it, so such cells are divided first.
    fn is_urgent(&self) -> bool {
        self.is_diagonal() && self.bound == f64::INFINITY
    }
}

/// Among equals the newest cells lead, which finds a singular point without widening the search.
impl Ord for Pair {
    fn cmp(&self, other: &Self) -> Ordering {
        let tie = |pair: &Self| (pair.is_diagonal(), pair.cells[0] + pair.cells[1], pair.cells);
        self.bound.total_cmp(&other.bound).then_with(|| tie(self).cmp(&tie(other)))
    }
}

impl PartialOrd for Pair {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Pair {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Pair {}

struct Refinement<'a> {
    cover: Cover<'a>,
    alpha: HolderExponent,
    open: BinaryHeap<Pair>,
    /// The highest of the pairs that are low enough, or too small to divide.
    settled: Option<Pair>,
    pairs_bounded: usize,
}

/// An upper bound on the seminorm and, if it is infinite, the cell to blame. The pairs with the
/// highest bounds are handed to `search`, so that it finds what its sample missed.
pub fn upper_bound(
    subject: &Subject,
    search: &mut Search,
    alpha: HolderExponent,
    limit: usize,
) -> (f64, Option<Patch>) {
    let parts = subject.set.parts.len();
    if parts * subject.cell_work > 8 * limit {
        return (f64::INFINITY, None);
    }
    let (cover, open) = (Cover::new(subject), BinaryHeap::new());
    let mut state = Refinement { cover, alpha, open, settled: None, pairs_bounded: 0 };
    let roots = (0..parts).flat_map(|a| (a..parts).map(move |b| [a, b]));
    state.admit(roots.map(|cells| Pair { cells, bound: f64::INFINITY }).collect(), 0.0);
    let (mut next_search, mut last_gain) = (32, (f64::INFINITY, 0));
    while let Some(&highest) = state.open.peek()
        && highest.bound > state.target(search)
    {
        if highest.bound <= PROGRESS * last_gain.0 {
            last_gain = (highest.bound, state.work());
        }
        // A function in which no change can be confirmed is likely to be rounding noise.
        let is_futile = search.lower() == 0.0 || state.work() > PATIENCE * last_gain.1;
        let limit = if is_futile { limit / 8 } else { limit };
        if state.work() + 2 * subject.cell_work > limit {
            break;
        }
        if state.pairs_bounded >= next_search {
            search.improve(state.witness(highest));
            next_search = 2 * state.pairs_bounded;
        }
        let known = state.cover.cells.len();
        state.divide_highest(state.target(search), limit);
        if alpha == HolderExponent::LIPSCHITZ {
            state.cover.cells[known..].iter().for_each(|cell| search.raise(cell.least_steepness()));
        }
    }
    let Some(highest) = state.open.peek().copied().max(state.settled) else { return (0.0, None) };
    if highest.bound > CLOSE_ENOUGH * search.lower() {
        search.improve(state.witness(highest));
    }
    let blamed = highest.is_urgent().then(|| state.cover.cells[highest.cells[0]].patch.clone());
    (highest.bound, blamed)
}

impl Refinement<'_> {
    fn work(&self) -> usize {
        let subject = self.cover.subject;
        self.cover.cells.len() * subject.cell_work
            + self.pairs_bounded * PAIR_WORK * subject.set.dimension()
    }

    /// Nothing is gained by pushing a bound below this.
    fn target(&self, search: &Search) -> f64 {
        (CLOSE_ENOUGH * search.lower()).max(self.settled.map_or(0.0, |pair| pair.bound))
    }

    /// Bounds new pairs, which come with the bound of the pair that they were part of.
    fn admit(&mut self, mut pairs: Vec<Pair>, target: f64) {
        pairs.retain(|pair| pair.cells.iter().all(|&i| self.cover.cells[i].kept != Some(false)));
        pairs.par_iter_mut().with_min_len(16).for_each(|pair| {
            let bound = Quotient::new(&self.cover, pair.cells, self.alpha).bound(target);
            pair.bound = pair.bound.min(bound);
        });
        self.pairs_bounded += pairs.len();
        for pair in pairs {
            match pair.bound <= target {
                true => self.settled = self.settled.max(Some(pair)),
                false => self.open.push(pair),
            }
        }
    }

    fn divide_highest(&mut self, target: f64, limit: usize) {
        let is_urgent = self.open.peek().is_some_and(Pair::is_urgent);
        let size = if is_urgent { LEAST_ROUND } else { LEAST_ROUND.max(self.open.len() / 8) };
        let (mut round, mut work) = (Vec::new(), self.work());
        while let Some(&pair) = self.open.peek()
            && (round.len() < size && work <= limit)
            && (pair.bound > target && pair.is_urgent() == is_urgent)
        {
            let side = self.side_to_halve(pair);
            if self.cover.children(pair.cells[side]).is_none() {
                work += 2 * self.cover.subject.cell_work;
            }
            round.push((pair, side));
            self.open.pop();
        }
        self.cover.halve(round.iter().map(|&(pair, side)| pair.cells[side]).collect());
        let mut pairs = Vec::new();
        for (pair, side) in round {
            match self.cover.children(pair.cells[side]) {
                Some(halves) => {
                    let parts = self.parts_of(pair, side, halves);
                    pairs.extend(parts.into_iter().map(|cells| Pair { cells, ..pair }));
                }
                None => self.settled = self.settled.max(Some(pair)),
            }
        }
        self.admit(pairs, target);
    }

    /// The cell whose values are less certain, unless the larger one is cut by a filter.
    fn side_to_halve(&self, pair: Pair) -> usize {
        let [a, b] = pair.cells.map(|index| &self.cover.cells[index]);
        let size = |cell: &Cell| cell.axis.map_or(0.0, |axis| cell.patch.spans[axis].width());
        let need = |cell: &Cell, other: &Cell| {
            let is_cut = cell.kept.is_none() && size(cell) > size(other);
            (cell.axis.is_some(), is_cut, cell.value.width(), size(cell))
        };
        usize::from(need(b, a) > need(a, b))
    }

    /// Pairs that between them bound all that `pair` does.
    fn parts_of(&self, pair: Pair, side: usize, [low, high]: [usize; 2]) -> Vec<[usize; 2]> {
        if !pair.is_diagonal() {
            return vec![[low, pair.cells[1 - side]], [high, pair.cells[1 - side]]];
        }
        // A Lipschitz constant for both closed halves of a box is one for the box.
        let is_kept = self.cover.cells[pair.cells[0]].kept == Some(true);
        match self.alpha == HolderExponent::LIPSCHITZ && is_kept {
            true => vec![[low, low], [high, high]],
            false => vec![[low, low], [high, high], [low, high]],
        }
    }

    /// Two points whose quotient may be near the bound of `pair`: the centres, or the two ends of a
    /// single cell.
    fn witness(&self, pair: Pair) -> [Spot; 2] {
        let [a, b] = pair.cells.map(|index| &self.cover.cells[index]);
        let mut spots = [a.patch.centre(), b.patch.centre()];
        if let Some(axis) = a.axis.filter(|_| pair.is_diagonal()) {
            spots[0].at[axis] = a.patch.spans[axis].lower();
            spots[1].at[axis] = a.patch.spans[axis].upper();
        } else if pair.is_diagonal() {
            spots[0].at = a.patch.spans.iter().map(|span| span.lower()).collect();
            spots[1].at = a.patch.spans.iter().map(|span| span.upper()).collect();
        }
        spots
    }
}
