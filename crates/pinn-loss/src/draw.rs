//! Points that follow a density.
//!
//! The sampler spreads points over the unit cube, and each axis is then stretched to follow the
//! density. Along a single axis that is the inverse of the distribution function, so an even spread
//! stays even. With more axes it fits only the marginals, and rejection does the rest.

use pinn_geometry::{
    BoundarySample, Cell, Place, Points, Rng, Sampler, sample_boundary, sample_boundary_by,
};
use pinn_problem::Problem;

use crate::LossError;
use crate::measure::Measure;
use crate::quadrature::Integrand;

/// Along a single axis, no piece of the table has more than this share of the length or the mass.
const FINEST: f64 = 1.0 / 1024.0;
/// Nor is a piece split once it is below this share of its distance from 0, or of the length.
const NARROWEST: (f64, f64) = (1e-6, 1e-60);
/// The marginals are fitted in this many rounds, with this many points in this many bins.
const ROUNDS: usize = 8;
const FITTING_POINTS: usize = 8192;
const BINS: usize = 64;
/// The share of the points that each round leaves as they were, in case it missed something.
const CAUTION: f64 = 0.2;
/// About the most coordinates that rejection chooses from, unless more points are asked for.
const POOL_COORDINATES: usize = 1 << 22;
/// The share of the mass by which drawn points may fall short where the density peaks.
const MOST_CLIPPED: f64 = 0.05;
const GOLDEN_RATIO: f64 = 0.618_033_988_749_894_9;

/// `count` points from the measure on the domain.
pub(crate) fn draw_interior(
    problem: &Problem,
    count: usize,
    sampler: Sampler,
    rng: &mut Rng,
) -> Result<Points, LossError> {
    let measure = Measure::interior(problem);
    if measure.density.is_none() {
        return Ok(problem.domain().sample(count, sampler, rng));
    }
    measure.mass()?;
    draw(&measure, &measure.cells[0], count, sampler, rng)
}

/// `count` points from the measure on Gamma, the union of `places`.
pub(crate) fn draw_boundary(
    problem: &Problem,
    places: &[&Place],
    count: usize,
    sampler: Sampler,
    rng: &mut Rng,
) -> Result<BoundarySample, LossError> {
    let Some(measure) = Measure::boundary(problem).filter(|on| on.density.is_some()) else {
        return Ok(sample_boundary(places, count, sampler, rng)?);
    };
    measure.mass()?;
    let mean = |cell: &Cell| Ok(measure.mean_on(cell)?.0);
    sample_boundary_by(places, count, mean, |cell, count| draw(&measure, cell, count, sampler, rng))
}

fn draw(
    measure: &Measure,
    cell: &Cell,
    count: usize,
    sampler: Sampler,
    rng: &mut Rng,
) -> Result<Points, LossError> {
    if count == 0 {
        return Ok(Points::new(cell.spans().len()));
    }
    let (mut density, axes) = (measure.density_on(cell)?, cell.free_axes());
    if let [axis] = axes[..] {
        let stretches = vec![Stretch::inverting(measure, &mut density, cell, axis)?];
        let (points, _) =
            cell.points(&Warp { cell, axes, stretches }.spread(count, sampler, rng).0);
        return Ok(points);
    }
    let (warp, weights) = Warp::fitted(cell, &mut density)?;
    let mean = weights.iter().sum::<f64>() / weights.len() as f64;
    let excess = weights.iter().fold(0.0, |most, weight| f64::max(most, weight / mean));
    let most = (POOL_COORDINATES / cell.spans().len()).max(4 * count);
    let pool = (((count + 16) as f64 * 1.1 * excess) as usize).min(most);
    let finds_the_mass = (mean / measure.mean_on(cell)?.0 - 1.0).abs() < 4.0 * MOST_CLIPPED;
    let (candidates, volumes) = warp.spread(pool, sampler, rng);
    let weights = weighted(&mut density, &candidates, volumes)?;
    let chosen = accepted(&weights, count, sampler, rng).filter(|_| finds_the_mass);
    let mut points = Points::new(candidates.dimension());
    for index in chosen.ok_or(LossError::Concentrated(measure.key))? {
        points.push(candidates.point(index));
    }
    Ok(cell.points(&points).0)
}

/// The mass that each point stands for. A point at which the density is singular has none.
fn weighted(
    density: &mut Integrand,
    points: &Points,
    volumes: Vec<f64>,
) -> Result<Vec<f64>, LossError> {
    let weights =
        density.values(points)?.into_iter().zip(volumes).map(|(value, volume)| value * volume);
    Ok(weights.map(|weight| if weight.is_finite() { weight } else { 0.0 }).collect())
}

/// Rejection, with the bar set so that exactly `count` candidates pass. `None` if too many would
/// have had to pass more than once.
fn accepted(weights: &[f64], count: usize, sampler: Sampler, rng: &mut Rng) -> Option<Vec<usize>> {
    let mut lot = rng.uniform();
    let ranked = weights.iter().enumerate().map(|(index, weight)| {
        lot =
            if sampler == Sampler::Uniform { rng.uniform() } else { (lot + GOLDEN_RATIO).fract() };
        (lot / weight, index)
    });
    let mut ranked: Vec<_> = ranked.filter(|rank| rank.0.is_finite()).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let bar = ranked.get(count)?.0;
    let clipped: f64 = weights.iter().map(|weight| (weight * bar - 1.0).max(0.0)).sum();
    let mut chosen: Vec<usize> = ranked[..count].iter().map(|rank| rank.1).collect();
    chosen.sort_unstable();
    (clipped <= 1.0 + MOST_CLIPPED * count as f64).then_some(chosen)
}

/// A rising, piecewise linear map from (0, 1) onto an interval.
struct Stretch {
    knots: Vec<f64>,
    /// The mass up to each knot.
    cumulative: Vec<f64>,
}

impl Stretch {
    fn new(knots: Vec<f64>, masses: impl Iterator<Item = f64>) -> Self {
        let mut cumulative = vec![0.0];
        masses.for_each(|mass| cumulative.push(cumulative[cumulative.len() - 1] + mass));
        Self { knots, cumulative }
    }

    fn even((low, high): (f64, f64)) -> Self {
        Self::new(vec![low, high], [1.0].into_iter())
    }

    /// The inverse of the distribution function along the only axis of `cell`.
    fn inverting(
        measure: &Measure,
        density: &mut Integrand,
        cell: &Cell,
        axis: usize,
    ) -> Result<Self, LossError> {
        let (mut spans, cuts) = (cell.spans().to_vec(), density.cuts(axis, 2048));
        let (length, mean) = (spans[axis].1 - spans[axis].0, measure.mean_on(cell)?.0);
        let (mut knots, mut masses) = (vec![cuts[0]], Vec::new());
        let mut pending: Vec<_> = cuts.windows(2).rev().map(|cut| (cut[0], cut[1])).collect();
        while let Some((low, high)) = pending.pop() {
            let share = (high - low) / length;
            let can_split = high - low > NARROWEST.0 * low.abs() && share > NARROWEST.1;
            spans[axis] = (low, high);
            let mass = match can_split && share > FINEST {
                true => f64::INFINITY,
                false => share * measure.finite(density.mean_over(&spans)?)?.0,
            };
            if can_split && mass > 2.0 * FINEST * mean {
                pending.extend([(low.midpoint(high), high), (low, low.midpoint(high))]);
            } else {
                knots.push(high);
                masses.push(mass);
            }
        }
        Ok(Self::new(knots, masses.into_iter()))
    }

    /// The image of `fraction`, strictly inside, and the slope there as a share of the mean slope.
    fn at(&self, fraction: f64) -> (f64, f64) {
        let last = self.knots.len() - 1;
        let (total, (low, high)) = (self.cumulative[last], (self.knots[0], self.knots[last]));
        let piece = self.cumulative.partition_point(|&mass| mass < fraction * total).clamp(1, last);
        let (from, before) = (self.knots[piece - 1], self.cumulative[piece - 1]);
        let (width, mass) = (self.knots[piece] - from, self.cumulative[piece] - before);
        let image = from + width * ((fraction * total - before) / mass);
        (image.max(low.next_up()).min(high.next_down()), width / (high - low) * total / mass)
    }

    /// Moves the points of each of its bins towards `masses`.
    fn refit(&mut self, masses: &[f64; BINS]) {
        let total: f64 = masses.iter().sum();
        if total > 0.0 {
            let mut knots: Vec<f64> =
                (0..=BINS).map(|bin| self.at(bin as f64 / BINS as f64).0).collect();
            (knots[0], knots[BINS]) = (self.knots[0], self.knots[self.knots.len() - 1]);
            let share = |mass: &f64| (1.0 - CAUTION) * mass / total + CAUTION / BINS as f64;
            *self = Self::new(knots, masses.iter().map(share));
        }
    }
}

/// A stretch for each free axis of a cell.
struct Warp<'a> {
    cell: &'a Cell,
    axes: Vec<usize>,
    stretches: Vec<Stretch>,
}

impl<'a> Warp<'a> {
    /// One that follows the marginals of `density`, and the weights of a sample through it.
    fn fitted(cell: &'a Cell, density: &mut Integrand) -> Result<(Self, Vec<f64>), LossError> {
        let axes = cell.free_axes();
        let stretches = axes.iter().map(|&axis| Stretch::even(cell.spans()[axis])).collect();
        let (mut warp, mut rng) = (Self { cell, axes, stretches }, Rng::new(0, 0));
        let (mut fractions, mut weights) = (Vec::new(), Vec::new());
        for _ in 0..=ROUNDS {
            for (index, stretch) in warp.stretches.iter_mut().enumerate() {
                let mut masses = [0.0; BINS];
                for (fraction, weight) in
                    fractions.iter().skip(index).step_by(warp.axes.len()).zip(&weights)
                {
                    masses[(fraction * BINS as f64) as usize] += weight;
                }
                stretch.refit(&masses);
            }
            fractions = warp.fractions(FITTING_POINTS, Sampler::LowDiscrepancy, &mut rng);
            let (points, volumes) = warp.map(&fractions);
            weights = weighted(density, &points, volumes)?;
        }
        Ok((warp, weights))
    }

    fn fractions(&self, count: usize, sampler: Sampler, rng: &mut Rng) -> Vec<f64> {
        let (cube, mut fractions) = (vec![(0.0, 1.0); self.axes.len()], Vec::new());
        sampler.spread(&cube, count, rng, |point| fractions.extend_from_slice(point));
        fractions
    }

    /// The images of points of the unit cube, and the relative volume around each.
    fn map(&self, fractions: &[f64]) -> (Points, Vec<f64>) {
        let mut point: Vec<f64> = self.cell.spans().iter().map(|span| span.0).collect();
        let (mut points, mut volumes) = (Points::new(point.len()), Vec::new());
        for fractions in fractions.chunks(self.axes.len()) {
            let mut volume = 1.0;
            for ((&axis, stretch), &fraction) in
                self.axes.iter().zip(&self.stretches).zip(fractions)
            {
                let (image, slope) = stretch.at(fraction);
                (point[axis], volume) = (image, volume * slope);
            }
            points.push(&point);
            volumes.push(volume);
        }
        (points, volumes)
    }

    fn spread(&self, count: usize, sampler: Sampler, rng: &mut Rng) -> (Points, Vec<f64>) {
        self.map(&self.fractions(count, sampler, rng))
    }
}
