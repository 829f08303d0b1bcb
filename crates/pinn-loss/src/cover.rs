//! A set divided into one cell for each of some points, with upper bounds on size and mass.

use pinn_geometry::{Cell, Points};
use pinn_interval::Interval;
use pinn_net::Trial;
use pinn_problem::Problem;

use crate::measure::Measure;
use crate::nearest::{Tree, distance};
use crate::residuals::finite_values;
use crate::seminorm::enclosed_ends;
use crate::{HolderExponent, LossError, Region, seminorm_bound};

/// The boxes that are dealt out to the points: so many for each, within these limits.
const BOXES_A_POINT: usize = 32;
const BOXES: (usize, usize) = (1 << 12, 1 << 18);
/// How many points a search for the nearest looks at. Missing it only loosens the bounds.
const VISITS: usize = 24;
/// Covers the rounding of a distance or of a sum of volumes.
const OUTWARD: f64 = 1.0 + 1e-12;
/// Halving a side moves the new end by at most half of `EPSILON` times the largest coordinate, and
/// no side is halved 32 times.
const HALVING_ERROR: f64 = 16.0 * f64::EPSILON;

/// The cells of some points. On a line they are the sets nearest to each point. In more dimensions
/// the set is cut into small boxes, and each joins the cell of the point nearest to its centre.
#[derive(Clone, Debug, PartialEq)]
pub struct Cover {
    /// No part of a cell is farther than this from its point. Infinite if there are no points.
    pub delta: f64,
    /// No cell has more mass than this, by point.
    pub masses: Vec<f64>,
}

impl Cover {
    /// The cells of `points` in `region`, under the problem's measure on the domain or on all of
    /// Gamma. `None` if the region is finite, so that there is nothing between the points.
    pub fn of(
        problem: &Problem,
        region: Region,
        points: &Points,
    ) -> Result<Option<Self>, LossError> {
        let (measure, cells) = match region {
            Region::Domain => {
                (Some(Measure::interior(problem)), vec![Cell::of_domain(problem.domain())])
            }
            Region::Place(place) => (Measure::boundary(problem), Cell::of_place(place)),
        };
        let Some(measure) = measure.filter(|_| !cells.is_empty()) else { return Ok(None) };
        if points.is_empty() {
            return Ok(Some(Self { delta: f64::INFINITY, masses: Vec::new() }));
        }
        let play = Play::of(problem);
        let (mut reaches, mut masses) = match points.dimension() {
            1 => on_line(&measure, points, play.share)?,
            _ => by_boxes(&cells, points),
        };
        reaches.iter_mut().for_each(|reach| *reach += play.distance);
        if let Some(density) = measure.density.filter(|_| points.dimension() > 1) {
            let no_fields = Trial::Formulas { dimension: points.dimension(), fields: Vec::new() };
            let (graph, alpha) = (problem.graph(), HolderExponent::LIPSCHITZ);
            // A singular density leaves only the bound 1.
            let slope = seminorm_bound(problem, graph, &no_fields, density, region, alpha)
                .unwrap_or(f64::INFINITY);
            let values = finite_values(problem, &no_fields, measure.key, density, points);
            let values = values.unwrap_or_else(|_| vec![f64::INFINITY; points.len()]);
            for ((mass, value), reach) in masses.iter_mut().zip(values).zip(&reaches) {
                *mass *= if *mass > 0.0 { value + slope * reach } else { 0.0 };
            }
        }
        let total = measure.mass()?;
        let factor = OUTWARD * (1.0 + play.share).powi(2) * (1.0 + total.uncertainty) / total.value;
        masses.iter_mut().for_each(|mass| *mass = (*mass * factor).min(1.0));
        Ok(Some(Self { delta: OUTWARD * reaches.into_iter().fold(0.0, f64::max), masses }))
    }
}

/// How far the cells, whose ends are floats, may lie from those of the exact domain. It matters
/// where the domain is small beside its distance from 0.
struct Play {
    /// By which a corner may be misplaced.
    distance: f64,
    /// Of the domain's volume, or of a face's area, that may be misplaced.
    share: f64,
}

impl Play {
    fn of(problem: &Problem) -> Self {
        let (domain, mut distance, mut growth) = (problem.domain(), 0.0, 1.0);
        for (exact, &(low, high)) in enclosed_ends(problem.graph(), domain).zip(domain.bounds()) {
            let errors = (exact.0 - Interval::point(low)).hull(exact.1 - Interval::point(high));
            let play = errors.magnitude() + HALVING_ERROR * low.abs().max(high.abs());
            distance = play.hypot(distance);
            growth /= (1.0 - 2.0 * play / (high - low)).max(0.0);
        }
        Self { distance, share: growth - 1.0 }
    }
}

/// For each point, how far its cell reaches and the integral of the density over that. A cell may
/// be longer than it seems by the share `play` of the line.
fn on_line(
    measure: &Measure,
    points: &Points,
    play: f64,
) -> Result<(Vec<f64>, Vec<f64>), LossError> {
    let (cell, order, x) = (&measure.cells[0], Tree::new(points).order(), points.coordinates());
    let (low, high) = cell.spans()[0];
    let mut density = measure.density.map(|_| measure.density_on(cell)).transpose()?;
    let (mut reaches, mut masses, mut from) = (vec![0.0; x.len()], vec![0.0; x.len()], low);
    for (rank, &index) in order.iter().enumerate() {
        let to = order.get(rank + 1).map_or(high, |&next| x[index].midpoint(x[next]));
        let mean = match &mut density {
            Some(density) if from < to => measure.finite(density.mean_over(&[(from, to)])?),
            _ => Ok((1.0, 0.0)),
        };
        reaches[index] = (x[index] - from).max(to - x[index]);
        // Where the quadrature fails, the whole mass is still a bound.
        masses[index] = mean.map_or(f64::INFINITY, |(mean, error)| {
            (mean + error) * ((to - from).max(0.0) / (high - low) + play)
        });
        from = to;
    }
    Ok((reaches, masses))
}

/// For each point, how far its cell reaches and its volume in the units of [`Cell::size`].
fn by_boxes(cells: &[Cell], points: &Points) -> (Vec<f64>, Vec<f64>) {
    let (tree, dimension) = (Tree::new(points), points.dimension());
    let count = (BOXES_A_POINT * points.len()).min(2 * BOXES.1 / dimension).max(BOXES.0) as f64;
    let whole: f64 = cells.iter().map(Cell::size).sum();
    let (mut reaches, mut volumes) = (vec![0.0; points.len()], vec![0.0; points.len()]);
    let mut pending: Vec<_> =
        cells.iter().map(|cell| (cell, cell.spans().to_vec(), cell.size())).collect();
    let mut found = Vec::new();
    while let Some((cell, mut spans, volume)) = pending.pop() {
        let Some(extent) = cell.extent(&spans) else { continue };
        if volume * count > 1.5 * whole {
            let axis = longest_side(cell, &spans, &extent);
            let (mut upper, middle) = (spans.clone(), spans[axis].0.midpoint(spans[axis].1));
            (spans[axis].1, upper[axis].0) = (middle, middle);
            pending.extend([(cell, spans, volume / 2.0), (cell, upper, volume / 2.0)]);
            continue;
        }
        let centre: Vec<f64> = extent.iter().map(|span| span.0.midpoint(span.1)).collect();
        tree.near(&centre, 1, VISITS, &mut found);
        let owner = found.first().map_or(0, |nearest| nearest.1);
        let farther =
            |(&(low, high), &x): (&(f64, f64), &f64)| if x - low > high - x { low } else { high };
        let corner: Vec<f64> = extent.iter().zip(points.point(owner)).map(farther).collect();
        reaches[owner] = distance(&corner, points.point(owner)).max(reaches[owner]);
        volumes[owner] += volume;
    }
    (reaches, volumes)
}

/// The parameter behind the longest side of `extent`, the image of `spans`.
fn longest_side(cell: &Cell, spans: &[(f64, f64)], extent: &[(f64, f64)]) -> usize {
    let sides = (0..spans.len())
        .filter_map(|axis| Some((extent[axis].1 - extent[axis].0, cell.last_parameter_of(axis)?)));
    sides.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |longest| longest.1)
}
