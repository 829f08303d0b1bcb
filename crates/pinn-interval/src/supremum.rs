//! Branch and bound for the supremum of a function over a box.

use rayon::prelude::*;

use crate::Interval;

/// A round halves at least this many cells, or an eighth of those that are open. It does not depend
/// on the number of threads, so neither does the result.
const LEAST_ROUND: usize = 16;

/// When [`supremum`] stops: as soon as one of these is met.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal {
    /// The upper end exceeds the lower by at most this share of the lower's size.
    pub relative_gap: f64,
    /// The upper end is at most this.
    pub enough: f64,
    /// This many cells have been enclosed.
    pub cells: usize,
}

/// An enclosure of a supremum. It holds whichever part of the [`Goal`] ended the search.
#[derive(Clone, Debug, PartialEq)]
pub struct Supremum {
    /// The function is at least this at [`Supremum::at`].
    pub lower: f64,
    /// Infinite if some cell has no enclosure.
    pub upper: f64,
    /// The best point found.
    pub at: Vec<f64>,
    /// How many cells were enclosed.
    pub cells: usize,
}

struct Cell {
    spans: Vec<Interval>,
    upper: f64,
    /// At the centre.
    lower: f64,
}

/// Encloses the supremum over the box `spans` of a function, whose range on any box `enclose` gives.
/// Cells are halved across their longest side, relative to the box, the highest first.
pub fn supremum(
    spans: &[Interval],
    goal: Goal,
    enclose: impl Fn(&[Interval]) -> Interval + Sync,
) -> Supremum {
    let examine = |(spans, known): (Vec<Interval>, f64)| {
        let centre: Vec<_> = spans.iter().map(|span| Interval::point(span.middle())).collect();
        Cell { upper: enclose(&spans).upper().min(known), lower: enclose(&centre).lower(), spans }
    };
    let at = spans.iter().map(|span| span.middle()).collect();
    let mut result = Supremum { lower: f64::NEG_INFINITY, upper: f64::NEG_INFINITY, at, cells: 0 };
    // Every point of the box is in a cell that is `open` or `fresh`, or in one too small to halve,
    // whose bound `result.upper` holds.
    let (mut open, mut fresh) = (Vec::<Cell>::new(), vec![(spans.to_vec(), f64::INFINITY)]);
    while !fresh.is_empty() {
        result.cells += fresh.len();
        for cell in fresh.par_drain(..).map(examine).collect::<Vec<_>>() {
            if cell.lower > result.lower {
                result.lower = cell.lower;
                result.at = cell.spans.iter().map(|span| span.middle()).collect();
            }
            open.push(cell);
        }
        open.sort_by(|a, b| a.upper.total_cmp(&b.upper));
        let near = result.lower + goal.relative_gap * result.lower.abs();
        let target = near.max(goal.enough);
        let round = LEAST_ROUND.max(open.len() / 8);
        let room = 2 * round.min(goal.cells.saturating_sub(result.cells) / 2);
        while fresh.len() < room
            && let Some(cell) = open.pop_if(|cell| cell.upper > target.max(result.upper))
        {
            match halves(&cell.spans, spans) {
                Some(halves) => fresh.extend(halves.map(|half| (half, cell.upper))),
                None => result.upper = cell.upper,
            }
        }
    }
    result.upper = open.iter().map(|cell| cell.upper).fold(result.upper, f64::max);
    result
}

fn halves(cell: &[Interval], whole: &[Interval]) -> Option<[Vec<Interval>; 2]> {
    let share = |axis: usize| cell[axis].width() / whole[axis].width();
    let divisible = (0..cell.len()).filter_map(|axis| Some((axis, cell[axis].halves()?)));
    let (axis, halves) = divisible.max_by(|a, b| share(a.0).total_cmp(&share(b.0)))?;
    Some(halves.map(|half| [&cell[..axis], &[half], &cell[axis + 1..]].concat()))
}
