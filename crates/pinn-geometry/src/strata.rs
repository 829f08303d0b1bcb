//! Stratified sampling of patches that may overlap.
//!
//! The patches on one piece of the boundary split it into strata, within which the same patches
//! hold. Filters that compare a coordinate with a constant give exact strata, however small. For
//! any other filter, a fixed survey estimates the measure and points are drawn by rejection.

use std::collections::BTreeMap;

use crate::patch::Patch;
use crate::span::{self, Span};
use crate::{Points, Rng, Sampler};

/// Cuts that would split a face into more cells than this are left to the survey.
const MAX_CELLS: usize = 256;
/// About how many coordinates the survey of one face draws.
const SURVEY_COORDINATES: usize = 1 << 16;
const LEAST_SURVEY_OF_A_CELL: usize = 16;

/// The points of a cell that some patches keep and the others do not.
pub(crate) struct Stratum<'a> {
    pub patches: &'a [&'a Patch],
    /// Which of the patches keep its points.
    pub members: Vec<bool>,
    /// Whether it must get a point, whatever its size.
    pub required: bool,
    pub cell: Vec<Span>,
    pub share_of_cell: f64,
    pub size: f64,
}

/// Calls `visit` with each survey point of patches that lie in one box, and the index of its cell.
pub(crate) fn survey(patches: &[&Patch], mut visit: impl FnMut(&[f64], usize)) -> Survey {
    let cells = cells(patches);
    let per_cell = if patches[0].is_point() {
        1
    } else {
        (SURVEY_COORDINATES / cells[0].len() / cells.len()).max(LEAST_SURVEY_OF_A_CELL)
    };
    let mut rng = Rng::new(0, 0);
    for (index, cell) in cells.iter().enumerate() {
        Sampler::LowDiscrepancy.spread(cell, per_cell, &mut rng, |parameters| {
            if let (point, Some(true)) = patches[0].frame.place(parameters) {
                visit(&point, index);
            }
        });
    }
    Survey { cells, per_cell }
}

/// Where a survey looked.
pub(crate) struct Survey {
    cells: Vec<Vec<Span>>,
    per_cell: usize,
}

/// The box of `patches`, split at their cuts.
fn cells(patches: &[&Patch]) -> Vec<Vec<Span>> {
    let spans = &patches[0].spans;
    let mut cells = vec![spans.clone()];
    for &(axis, at) in patches.iter().flat_map(|patch| &patch.cuts) {
        let slack = span::slack(spans[axis]);
        for i in 0..cells.len() {
            let (low, high) = cells[i][axis];
            if at - low > slack && high - at > slack && cells.len() < MAX_CELLS {
                cells.push(cells[i].clone());
                let upper = cells.len() - 1;
                (cells[i][axis].1, cells[upper][axis].0) = (at, at);
            }
        }
    }
    cells
}

/// The strata of the union of `patches`, which lie in one box. Each patch that the survey finds is
/// a member of a required stratum.
pub(crate) fn stratify<'a>(patches: &'a [&'a Patch]) -> Vec<Stratum<'a>> {
    if patches.iter().all(|patch| patch.is_whole()) {
        let (cell, share_of_cell) = (patches[0].spans.clone(), patches[0].frame.share());
        let (members, size) = (vec![true; patches.len()], patches[0].size * share_of_cell);
        return vec![Stratum { patches, members, required: true, cell, share_of_cell, size }];
    }
    let mut hits: BTreeMap<(usize, Vec<bool>), usize> = BTreeMap::new();
    let Survey { cells, per_cell } = survey(patches, |point, cell| {
        let members: Vec<_> = patches.iter().map(|patch| patch.keeps(point)).collect();
        if members.contains(&true) {
            *hits.entry((cell, members)).or_default() += 1;
        }
    });
    let stratum = |((cell, members), hits): ((usize, _), usize)| {
        let (cell, share_of_cell) = (cells[cell].clone(), hits as f64 / per_cell as f64);
        let size = patches[0].size * share_of_box(&cell, &patches[0].spans) * share_of_cell;
        let size = size.max(f64::MIN_POSITIVE);
        Stratum { patches, members, required: false, cell, share_of_cell, size }
    };
    let mut strata: Vec<_> = hits.into_iter().map(stratum).collect();
    (0..patches.len()).for_each(|patch| require_one_of(patch, &mut strata));
    strata
}

pub(crate) fn share_of_box(cell: &[Span], spans: &[Span]) -> f64 {
    let share = |axis: usize| (cell[axis].1 - cell[axis].0) / (spans[axis].1 - spans[axis].0);
    span::free_axes(spans).into_iter().map(share).product()
}

/// Prefers the stratum that serves the most patches, so that few points are spoken for.
fn require_one_of(patch: usize, strata: &mut [Stratum]) {
    let rank = |s: &Stratum| (s.required, s.members.iter().filter(|&&member| member).count());
    let candidates = strata.iter_mut().filter(|stratum| stratum.members[patch]);
    let best = candidates.max_by(|a, b| rank(a).cmp(&rank(b)).then(a.size.total_cmp(&b.size)));
    if let Some(stratum) = best {
        stratum.required = true;
    }
}

/// How many points it takes to give one to each required stratum.
pub(crate) fn least_count(strata: &[Stratum]) -> usize {
    strata.iter().filter(|stratum| stratum.required).count()
}

/// Shares `count` out in proportion to size. Required strata get at least one, if there are enough.
pub(crate) fn allocate(strata: &[Stratum], count: usize) -> Vec<usize> {
    let enough = count >= least_count(strata);
    let least: Vec<usize> = strata.iter().map(|s| usize::from(enough && s.required)).collect();
    let total: f64 = strata.iter().map(|stratum| stratum.size).sum();
    let still_due = |(stratum, &given): (&Stratum, &usize)| {
        (stratum.size / total * count as f64 - given as f64).max(0.0)
    };
    let due: Vec<f64> = strata.iter().zip(&least).map(still_due).collect();
    let spare = count - least.iter().sum::<usize>();
    least.iter().zip(round_shares(&due, spare)).map(|(least, more)| least + more).collect()
}

/// Whole numbers in proportion to `weights` that sum to `count`. Rounding the running total keeps
/// every run of neighbours, such as a face, within one of its share.
pub(crate) fn round_shares(weights: &[f64], count: usize) -> impl Iterator<Item = usize> {
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    weights.iter().scan((0.0, 0), move |(running, given), weight| {
        *running += weight;
        let reached = (*running / total * count as f64).round() as usize;
        Some(reached - std::mem::replace(given, reached))
    })
}

impl Stratum<'_> {
    /// Exactly `count` of its points, with their normals.
    pub fn sample(&self, count: usize, sampler: Sampler, rng: &mut Rng) -> Points {
        let contains = |point: &[f64]| {
            self.patches
                .iter()
                .zip(&self.members)
                .all(|(patch, &member)| patch.keeps(point) == member)
        };
        self.patches[0].frame.sample(
            (&self.cell, self.share_of_cell),
            count,
            sampler,
            rng,
            contains,
        )
    }
}
