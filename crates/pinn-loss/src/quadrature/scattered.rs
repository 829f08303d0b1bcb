//! Randomised quasi-Monte Carlo, guarded against what scattered points cannot see.
//!
//! A mean of samples is finite even if the integral is not. So the integrand is first climbed from
//! several points. If it rises far above every sample, the integral is taken along rays from the
//! summit instead, where the method for lines can sum the peak or show that it diverges.

use pinn_geometry::{Rng, Sampler};

use super::line::{self, Effort};
use super::{Integrand, Sample, Span, Stop};

/// The mean establishes a value if the error is at most this share of it.
pub(super) const ACCURACY: f64 = 0.25;
/// Independent scramblings, whose spread gives the error.
const REPLICATES: usize = 16;
/// The error is this many standard errors.
const STANDARD_ERRORS: f64 = 4.0;
const MOST_POINTS: usize = 1 << 15;
/// About how many values the integral along a ray takes.
const VALUES_A_RAY: usize = 2048;
/// A summit this many times above every sample may hold mass that they miss.
const TOWERING: f64 = 50.0;
/// The best samples of this many replicates are climbed from, and as many arbitrary points.
const CLIMBS: usize = 3;
const MOST_STRIDES: usize = 400;
/// A climb ends when its stride falls below this share of the box, or when it has gained less
/// than a hundredth over this many halvings.
const LEAST_STRIDE: f64 = 1e-17;
const IDLE_HALVINGS: usize = 12;
/// Nearer to a summit than this share of the box, the distance to it is uncertain.
const SUMMIT_BLUR: f64 = 1e-14;

/// A point and the value there.
type Height = (Vec<f64>, f64);

/// The set on which the integrand towers: some coordinates, each at a value.
type Ridge = Vec<(usize, f64)>;

/// The mean of `integrand` over the box `spans`.
pub(super) fn mean(integrand: &mut Integrand, spans: &[Span]) -> Result<Sample, Stop> {
    let count = (integrand.budget / (2 * REPLICATES)).clamp(64, MOST_POINTS);
    // The amount of work is fixed here, so nothing needs to count it.
    integrand.points_left = usize::MAX;
    let mut scatter = Scatter { integrand, spans, rng: Rng::new(0, 0) };
    let (mut means, mut highest) = (Vec::new(), Vec::new());
    for _ in 0..REPLICATES {
        let rows = scatter.points(1 << count.ilog2());
        let samples = scatter.integrand.at(rows.clone())?;
        means.push(average(&samples));
        highest.extend(best(&rows, &samples));
    }
    let mean = replicated(&means);
    if scatter.integrand.landmarks.is_gentle || !mean.value.is_finite() {
        return Ok(mean);
    }
    let ridges = scatter.ridges(&highest)?;
    let radial = ridges.iter().map(|ridge| scatter.radial_mean(ridge));
    Ok(match radial.collect::<Result<Vec<_>, _>>()?[..] {
        [] => mean,
        [radial] => radial,
        ref several if several.iter().any(|radial| radial.value == f64::INFINITY) => {
            Sample::exact(f64::INFINITY)
        }
        _ => Sample { error: f64::INFINITY, ..mean },
    })
}

fn average(samples: &[Sample]) -> Sample {
    samples.iter().copied().sum::<Sample>().times((samples.len() as f64).recip())
}

/// The mean of independent estimates, with their spread added to its error.
fn replicated(estimates: &[Sample]) -> Sample {
    let (mut mean, count) = (average(estimates), estimates.len() as f64);
    if mean.value.is_finite() {
        let spread =
            estimates.iter().map(|estimate| estimate.value - mean.value).fold(0.0, f64::hypot);
        mean.error += STANDARD_ERRORS * spread / (count * (count - 1.0)).sqrt();
    }
    mean
}

/// The point with the largest value, if any has one.
fn best(rows: &[f64], samples: &[Sample]) -> Option<Height> {
    let heights = rows.chunks(rows.len() / samples.len()).zip(samples);
    let defined = heights.filter(|(_, sample)| !sample.value.is_nan());
    let (point, sample) = defined.max_by(|a, b| a.1.value.total_cmp(&b.1.value))?;
    Some((point.to_vec(), sample.value))
}

struct Scatter<'a, 'b> {
    integrand: &'a mut Integrand<'b>,
    spans: &'a [Span],
    rng: Rng,
}

impl Scatter<'_, '_> {
    fn points(&mut self, count: usize) -> Vec<f64> {
        let mut rows = Vec::with_capacity(count * self.spans.len());
        let keep = |point: &[f64]| rows.extend_from_slice(point);
        Sampler::LowDiscrepancy.spread(self.spans, count, &mut self.rng, keep);
        rows
    }

    fn length(&self, axis: usize) -> f64 {
        self.spans[axis].1 - self.spans[axis].0
    }

    fn height(&mut self, point: Vec<f64>) -> Result<Height, Stop> {
        let value = self.integrand.at(point.clone())?[0].value;
        Ok((point, if value.is_nan() { 0.0 } else { value }))
    }

    /// The distinct sets on which the integrand towers above `highest`, the best samples.
    fn ridges(&mut self, highest: &[Height]) -> Result<Vec<Ridge>, Stop> {
        let threshold = TOWERING * highest.iter().map(|height| height.1).fold(0.0, f64::max);
        let mut landmark = self.points(1);
        for axis in self.integrand.axes.clone() {
            let cuts = self.integrand.landmarks.along(axis, self.spans[axis], &landmark, 64);
            landmark[axis] = if cuts.len() > 2 { cuts[1] } else { landmark[axis] };
        }
        let mut starts = vec![landmark];
        for (point, _) in &highest[..CLIMBS] {
            starts.extend([point.clone(), self.points(1)]);
        }
        let (mut ridges, limit) = (Vec::<Ridge>::new(), usize::MAX - self.integrand.budget);
        for (index, start) in starts.into_iter().enumerate() {
            if index > 1 && self.integrand.points_left < limit {
                break;
            }
            let summit = self.climb(start)?;
            if summit.1 > threshold {
                let ridge = self.ridge_through(summit.0, threshold)?;
                if !ridge.is_empty() && !ridges.iter().any(|known| self.coincide(known, &ridge)) {
                    ridges.push(ridge);
                }
            }
        }
        Ok(ridges)
    }

    fn coincide(&self, a: &Ridge, b: &Ridge) -> bool {
        let is_same = |(a, b): (&(usize, f64), &(usize, f64))| {
            a.0 == b.0 && (a.1 - b.1).abs() < 1e-3 * self.length(a.0)
        };
        a.len() == b.len() && a.iter().zip(b).all(is_same)
    }

    /// A compass search for a maximum in the closed box.
    fn climb(&mut self, start: Vec<f64>) -> Result<Height, Stop> {
        let (mut here, mut stride, mut history) = (self.height(start)?, 0.25, Vec::new());
        for _ in 0..MOST_STRIDES {
            let earlier = history.iter().rev().nth(IDLE_HALVINGS);
            if stride < LEAST_STRIDE || earlier.is_some_and(|earlier| here.1 <= 1.01 * earlier) {
                break;
            }
            let next = self.stride_from(&here, stride)?;
            if next.1 <= 1.001 * here.1 {
                stride /= 2.0;
                history.push(here.1);
            }
            here = if next.1 > here.1 { next } else { here };
        }
        Ok(here)
    }

    /// The best of a stride along each axis, and of all the strides that gain taken at once.
    fn stride_from(&mut self, here: &Height, stride: f64) -> Result<Height, Stop> {
        let (axes, dimension) = (self.integrand.axes.clone(), self.spans.len());
        let mut rows = here.0.repeat(2 * axes.len());
        for (index, row) in rows.chunks_mut(dimension).enumerate() {
            let (axis, sign) = (axes[index / 2], [-1.0, 1.0][index % 2]);
            let (low, high) = self.spans[axis];
            row[axis] = (row[axis] + sign * stride * (high - low)).clamp(low, high);
        }
        let samples = self.integrand.at(rows.clone())?;
        let mut combined = here.0.clone();
        for ((&axis, rows), samples) in
            axes.iter().zip(rows.chunks(2 * dimension)).zip(samples.chunks(2))
        {
            if let Some((point, _)) = best(rows, samples).filter(|better| better.1 > here.1) {
                combined[axis] = point[axis];
            }
        }
        let combined = self.height(combined)?;
        Ok(best(&rows, &samples).filter(|single| single.1 > combined.1).unwrap_or(combined))
    }

    /// The coordinates of `summit` that cannot be moved without falling below `threshold`.
    fn ridge_through(&mut self, mut summit: Vec<f64>, threshold: f64) -> Result<Ridge, Stop> {
        let (mut ridge, elsewhere) = (Ridge::new(), self.points(1));
        for axis in self.integrand.axes.clone() {
            let at = std::mem::replace(&mut summit[axis], elsewhere[axis]);
            if self.height(summit.clone())?.1 <= threshold {
                summit[axis] = at;
                ridge.push((axis, at));
            }
        }
        Ok(ridge)
    }

    /// The mean as an integral over the distance from `ridge`, of a mean over directions.
    fn radial_mean(&mut self, ridge: &Ridge) -> Result<Sample, Stop> {
        let rays = (self.integrand.budget / (REPLICATES * VALUES_A_RAY)).max(16);
        let mut estimates = Vec::new();
        while estimates.len() < REPLICATES && average(&estimates).value != f64::INFINITY {
            let mut tips = self.points(1 << rays.ilog2());
            tips.chunks_mut(self.spans.len()).for_each(|tip| self.extend_to_wall(ridge, tip));
            // The distance is counted from 1, so that the line resolves no finer than the box does.
            let mut curve = |positions: &[f64]| {
                positions.iter().map(|at| self.shell_mean(ridge, &tips, at - 1.0)).collect()
            };
            let effort = Effort::new(3, false, 1.0, false);
            estimates.push(line::integral(&mut curve, (1.0, 2.0), vec![1.0, 2.0], effort)?);
        }
        Ok(replicated(&estimates))
    }

    /// Moves `tip` away from `ridge` until it meets the side of the box.
    fn extend_to_wall(&self, ridge: &Ridge, tip: &mut [f64]) {
        let way_out = |&(axis, at): &(usize, f64)| {
            let wall = if tip[axis] < at { self.spans[axis].0 } else { self.spans[axis].1 };
            (tip[axis] - at) / (wall - at)
        };
        let share = ridge.iter().map(way_out).fold(f64::MIN_POSITIVE, f64::max);
        ridge.iter().for_each(|&(axis, at)| tip[axis] = at + (tip[axis] - at) / share);
    }

    /// The density of the mean at this `share` of the way from `ridge` to `tips`.
    fn shell_mean(&mut self, ridge: &Ridge, tips: &[f64], share: f64) -> Result<Sample, Stop> {
        let mut rows = tips.to_vec();
        for row in rows.chunks_mut(self.spans.len()) {
            ridge.iter().for_each(|&(axis, at)| row[axis] = at + share * (row[axis] - at));
        }
        let volume = ridge.len() as f64 * share.powi(ridge.len() as i32 - 1);
        let mut mean = average(&self.integrand.at(rows)?).times(volume);
        mean.error += mean.value * SUMMIT_BLUR / share;
        Ok(mean)
    }
}
