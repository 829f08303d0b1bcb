//! A tree of closed cells over each part of the set, with what is known of the function on each.

use pinn_expr::Op;
use pinn_interval::{Interval, TaylorModel};
use rayon::prelude::*;

use super::set::Patch;
use super::subject::Subject;

/// No cell is halved below this fraction of the domain's side.
const LEAST_WIDTH: f64 = 1e-12;

pub struct Cell {
    pub patch: Patch,
    /// Whether all of it belongs to the set, or none of it.
    pub kept: Option<bool>,
    pub value: Interval,
    /// With `tilt`, the linear form of the value, in variables that run over [-1, 1].
    pub level: Interval,
    /// By axis.
    pub tilt: Vec<f64>,
    pub slopes: Slopes,
    /// On a face: the value on the opposite one minus the value here.
    pub rise_across: Interval,
    /// Where to halve it.
    pub axis: Option<usize>,
    parent: Option<usize>,
    children: Option<[usize; 2]>,
}

/// Bounds on the gradient within a part. They are undefined unless the function is continuous, and
/// then it is Lipschitz and the integral of its gradient along any segment.
#[derive(Clone)]
pub struct Slopes {
    /// By axis; 0 along a fixed one.
    pub along: Vec<Interval>,
    /// Of the length of the gradient.
    pub steepest: f64,
}

impl Slopes {
    fn join(mut self, other: &Self) -> Self {
        self.along.iter_mut().zip(&other.along).for_each(|(a, &b)| *a = a.hull(b));
        Self { steepest: self.steepest.max(other.steepest), ..self }
    }
}

/// Cell `k` is all of part `k`.
pub struct Cover<'a> {
    pub subject: &'a Subject<'a>,
    pub cells: Vec<Cell>,
}

impl<'a> Cover<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Self {
        let parts = (0..subject.set.parts.len()).into_par_iter();
        let cells = parts.map(|part| Cell::new(subject, subject.set.whole(part), None)).collect();
        Self { subject, cells }
    }

    pub fn children(&self, cell: usize) -> Option<[usize; 2]> {
        self.cells[cell].children
    }

    /// Halves those of `cells` that can be halved and have not been.
    pub fn halve(&mut self, mut cells: Vec<usize>) {
        cells.sort_unstable();
        cells.dedup();
        let halves = |index: usize| {
            let cell = &self.cells[index];
            let axis = cell.axis.filter(|_| cell.children.is_none())?;
            let half =
                |span| Cell::new(self.subject, cell.patch.with_span(axis, span), Some(index));
            let [low, high] = cell.patch.spans[axis].halves()?;
            Some((index, rayon::join(|| half(low), || half(high))))
        };
        for (index, (low, high)) in cells.into_par_iter().filter_map(halves).collect::<Vec<_>>() {
            self.cells[index].children = Some([self.cells.len(), self.cells.len() + 1]);
            self.cells.extend([low, high]);
            self.tighten_from(index);
        }
    }

    /// The halves of a cell cover it, so their slopes are its slopes.
    fn tighten_from(&mut self, index: usize) {
        let mut next = Some(index);
        while let Some(index) = next
            && let Some([low, high]) = self.children(index)
        {
            self.cells[index].slopes =
                self.cells[low].slopes.clone().join(&self.cells[high].slopes);
            next = self.cells[index].parent;
        }
    }

    /// The slopes on what `part` has of the box `spans`, which has length along each of its free
    /// axes. Cells that only touch the box are then not needed to cover it.
    pub fn slopes(&self, part: usize, spans: &[Interval]) -> Slopes {
        let free_axes = &self.subject.set.parts[part].free_axes;
        let (mut found, mut stack) = (None::<Slopes>, vec![part]);
        while let Some(index) = stack.pop() {
            let cell = &self.cells[index];
            let mut sides = free_axes.iter().map(|&axis| (cell.patch.spans[axis], spans[axis]));
            if sides.clone().any(|(a, b)| a.upper() <= b.lower() || b.upper() <= a.lower()) {
                continue;
            }
            match cell.children {
                Some(children) if !sides.all(|(a, b)| a.hull(b) == b) => stack.extend(children),
                _ => found = Some(found.unwrap_or_else(|| cell.slopes.clone()).join(&cell.slopes)),
            }
        }
        found.unwrap_or_else(|| self.cells[part].slopes.clone())
    }
}

impl Cell {
    /// The Lipschitz constant is at least this, as the gradient is on all of the cell. No difference
    /// of values is taken, so a function that varies little about its size is still resolved.
    pub fn least_steepness(&self) -> f64 {
        if self.kept == Some(true) { Interval::norm(&self.slopes.along).lower() } else { 0.0 }
    }

    fn new(subject: &Subject, patch: Patch, parent: Option<usize>) -> Self {
        let (set, taylor) = (subject.set, &subject.taylor);
        let free_axes = &set.parts[patch.part].free_axes;
        let unknown = TaylorModel::constant(Interval::UNDEFINED);
        let models = match &subject.with_slopes {
            Some(encloser) => subject.enclose(encloser, taylor, &patch),
            None => vec![subject.value(taylor, &patch)],
        };
        let value = &models[0];
        let slope = |&axis: &usize| models.get(1 + axis).filter(|_| value.is_continuous());
        let gradient: Vec<_> =
            free_axes.iter().map(|axis| slope(axis).unwrap_or(&unknown)).collect();
        let (level, free_tilt) = value.linear_form(free_axes.len());
        let (mut tilt, mut along) =
            (vec![0.0; set.dimension()], vec![Interval::ZERO; set.dimension()]);
        for (k, &axis) in free_axes.iter().enumerate() {
            (tilt[axis], along[axis]) = (free_tilt[k], gradient[k].range());
        }
        let kept = set.keeps(&patch);
        Self {
            kept,
            value: value.range(),
            level,
            tilt,
            slopes: Slopes { steepest: steepest(subject, &gradient), along },
            rise_across: rise_across(subject, &patch, value).unwrap_or(Interval::UNDEFINED),
            axis: best_axis(subject, &patch, &gradient, kept.is_none()),
            patch,
            parent,
            children: None,
        }
    }
}

/// Squaring the models, and not their ranges, follows a gradient that turns.
fn steepest(subject: &Subject, gradient: &[&TaylorModel]) -> f64 {
    let by_ranges = Interval::norm(&gradient.iter().map(|g| g.range()).collect::<Vec<_>>()).upper();
    let (scale, taylor) = (Interval::point(by_ranges), &subject.taylor);
    let squares = gradient.iter().fold(TaylorModel::constant(Interval::ZERO), |sum, slope| {
        let scaled = taylor.operate(Op::Div, &[slope, &TaylorModel::constant(scale)]);
        taylor.operate(Op::Add, &[&sum, &taylor.operate(Op::PowInt(2), &[&scaled])])
    });
    by_ranges.min((squares.range().abs().sqrt() * scale).upper())
}

/// Opposite faces have the same free axes, so their models share their variables.
fn rise_across(subject: &Subject, patch: &Patch, value: &TaylorModel) -> Option<Interval> {
    let (set, part) = (subject.set, subject.set.opposite(patch.part)?);
    let axis = set.parts[part].face?.axis;
    let facing = Patch { part, ..patch.with_span(axis, set.parts[part].spans[axis]) };
    let there = subject.value(&subject.taylor, &facing);
    Some(subject.taylor.operate(Op::Sub, &[&there, value]).range())
}

/// The axis along which the function and its gradient change most, so that a ridge is cut across.
/// Every axis has some weight, so none stays wide for ever. Any choice would be sound.
fn best_axis(
    subject: &Subject,
    patch: &Patch,
    gradient: &[&TaylorModel],
    is_cut: bool,
) -> Option<usize> {
    let free_axes = &subject.set.parts[patch.part].free_axes;
    let count = free_axes.len();
    let width = |k: usize| patch.spans[free_axes[k]].width();
    let length = |k: usize| subject.set.lengths[free_axes[k]].middle();
    let change = shares((0..count).map(|k| gradient[k].range().magnitude() * length(k) * width(k)));
    let tilts: Vec<_> = gradient.iter().map(|slope| slope.linear_form(count).1).collect();
    let turn = shares((0..count).map(|k| tilts.iter().map(|tilt| tilt[k].abs()).sum()));
    let weight = |k: usize| if is_cut { 1.0 } else { change[k] + turn[k] + 0.01 };
    let score = |k: usize| weight(k) * width(k).sqrt();
    let best = (0..count).max_by(|&a, &b| score(a).total_cmp(&score(b)))?;
    (width(best) > LEAST_WIDTH).then(|| free_axes[best])
}

/// Each size over the largest; 1 for those that are infinite.
fn shares(sizes: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let largest = sizes.clone().fold(f64::MIN_POSITIVE, f64::max);
    sizes.map(|size| if size.is_finite() { size / largest } else { 1.0 }).collect()
}
