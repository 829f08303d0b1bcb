//! Where a solution is looked at: along its line, on its plane, or on a few slices.

use pinn_geometry::{Points, Rng};
use pinn_problem::{Problem, six_digits};

use super::axis::Axis;
use super::chart::Raster;

const LINE_POINTS: usize = 1001;
/// The fewest and the most pixels along a side of a map.
const SIDES: (f64, f64) = (32.0, 168.0);
/// Weights times derivatives times pixels, for all the maps: some tens of milliseconds.
const WORK: f64 = 4e8;
/// Points within this share of the sliced axis count as on a slice.
const NEAR: f64 = 0.1;
/// The most marks on one figure.
const MAX_MARKS: usize = 1200;

/// A plane through the domain, as pixels.
pub struct Slice {
    /// The axes that run across and up.
    axes: [usize; 2],
    bounds: Vec<(f64, f64)>,
    /// The axis along which the slices differ, and where this one is.
    level: Option<(usize, f64)>,
    side: usize,
    /// Where the other coordinates are held, in words.
    pub caption: String,
    pub across: Axis,
    pub up: Axis,
    pub aspect: f64,
    /// The centres of the pixels that lie in the domain.
    pub points: Points,
    pixels: Vec<usize>,
}

fn along((low, high): (f64, f64), fraction: f64) -> f64 {
    (low * (1.0 - fraction) + high * fraction).clamp(low, high)
}

pub fn axis_of(problem: &Problem, axis: usize) -> Axis {
    let (low, high) = problem.domain().bounds()[axis];
    Axis::linear(&problem.names().coordinates[axis], [low, high])
}

/// Points along a domain with one coordinate.
pub fn line(problem: &Problem) -> Points {
    let grid = problem.domain().grid(LINE_POINTS).points(0..LINE_POINTS);
    let inside = grid.iter().filter(|point| problem.domain().contains(point));
    Points::from_rows(1, inside.flatten().copied().collect())
}

/// Few enough of `pairs` to draw. Of each few, the one that `size` finds largest stays, or NaN.
pub fn thinned(pairs: Vec<(f64, f64)>, size: impl Fn(f64, f64) -> f64) -> Vec<(f64, f64)> {
    let largest =
        |few: &[(f64, f64)]| few.iter().copied().max_by_key(|&(a, b)| size(a, b).abs().to_bits());
    pairs.chunks(pairs.len().div_ceil(MAX_MARKS).max(1)).filter_map(largest).collect()
}

/// The whole of a plane domain. Of a larger one, planes along its first two axes of space, at three
/// times or else three values of the third coordinate.
pub fn slices(problem: &Problem, weights: usize) -> Vec<Slice> {
    let domain = problem.domain();
    let (dimension, time) = (domain.dimension(), domain.time_axis());
    let mut axes: Vec<usize> = (0..dimension).collect();
    axes.sort_by_key(|&axis| Some(axis) == time);
    let at = |axis: usize, fractions: [f64; 3]| {
        fractions.map(|fraction| Some((axis, along(domain.bounds()[axis], fraction)))).to_vec()
    };
    let levels = match time {
        _ if dimension == 2 => vec![None],
        Some(time) => at(time, [0.0, 0.5, 1.0]),
        None => at(axes[2], [0.25, 0.5, 0.75]),
    };
    let work = (weights * (dimension + 2) * levels.len()) as f64;
    let side = (WORK / work).sqrt().clamp(SIDES.0, SIDES.1) as usize;
    let slice = |level| Slice::new(problem, [axes[0], axes[1]], level, side);
    levels.into_iter().map(slice).filter(|slice| !slice.points.is_empty()).collect()
}

impl Slice {
    fn new(problem: &Problem, axes: [usize; 2], level: Option<(usize, f64)>, side: usize) -> Self {
        let (domain, bounds) = (problem.domain(), problem.domain().bounds());
        let mut point: Vec<f64> = bounds.iter().map(|&span| along(span, 0.5)).collect();
        let mut caption = String::new();
        if let Some((axis, value)) = level {
            point[axis] = value;
            let others = if point.len() > 3 { ", and the other coordinates midway" } else { "" };
            caption = format!(
                " at {} = {}{others}",
                problem.names().coordinates[axis],
                six_digits(value)
            );
        }
        let (mut points, mut pixels) = (Points::new(point.len()), Vec::new());
        let centre = |index: usize| (index as f64 + 0.5) / side as f64;
        for pixel in 0..side * side {
            point[axes[0]] = along(bounds[axes[0]], centre(pixel % side));
            point[axes[1]] = along(bounds[axes[1]], 1.0 - centre(pixel / side));
            if domain.contains(&point) {
                points.push(&point);
                pixels.push(pixel);
            }
        }
        let [width, height] = axes.map(|axis| bounds[axis].1 - bounds[axis].0);
        let is_space = domain.time_axis() != Some(axes[1]);
        let aspect = if is_space { (height / width).clamp(0.3, 3.0) } else { 0.75 };
        let [across, up] = axes.map(|axis| axis_of(problem, axis));
        Self {
            axes,
            bounds: bounds.to_vec(),
            level,
            side,
            caption,
            across,
            up,
            aspect,
            points,
            pixels,
        }
    }

    /// `values` are at [`Slice::points`].
    pub fn raster(&self, values: &[f64]) -> Raster {
        let mut raster = Raster { columns: self.side, values: vec![None; self.side * self.side] };
        self.pixels
            .iter()
            .zip(values)
            .for_each(|(&pixel, &value)| raster.values[pixel] = Some(value));
        raster
    }

    /// The largest of the magnitudes at scattered points, in pixels about as wide as their spacing.
    pub fn scattered(&self, points: &Points, values: &[f64]) -> Raster {
        let near: Vec<_> = points
            .iter()
            .zip(values)
            .filter_map(|(point, value)| Some((self.project(point)?, value)))
            .collect();
        let side = ((near.len() as f64).sqrt() / 2.0).clamp(SIDES.0 * 0.75, SIDES.1) as usize;
        let cell = |fraction: f64| ((fraction * side as f64) as usize).min(side - 1);
        let mut raster = Raster { columns: side, values: vec![None; side * side] };
        for ((across, up), &value) in near {
            let (row, column) =
                (cell(1.0 - self.up.fraction(up)), cell(self.across.fraction(across)));
            let pixel = &mut raster.values[row * side + column];
            *pixel = Some(pinn_eval::largest([value, pixel.unwrap_or(0.0)]));
        }
        raster
    }

    /// Those of `points` that are near, as seen from above.
    pub fn marks<'a>(&self, points: impl Iterator<Item = &'a [f64]>) -> Vec<(f64, f64)> {
        // Every other point of a low-discrepancy sequence may lie in one half, so choose erratically.
        let erratic = |a: f64, b: f64| Rng::new(a.to_bits(), b.to_bits()).uniform();
        thinned(points.filter_map(|point| self.project(point)).collect(), erratic)
    }

    fn project(&self, point: &[f64]) -> Option<(f64, f64)> {
        let is_near = |(axis, value): (usize, f64)| {
            (point[axis] - value).abs() <= NEAR * (self.bounds[axis].1 - self.bounds[axis].0)
        };
        self.level.is_none_or(is_near).then(|| (point[self.axes[0]], point[self.axes[1]]))
    }
}
