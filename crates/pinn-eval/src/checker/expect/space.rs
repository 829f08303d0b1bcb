//! Integrals over space, each by several rules whose disagreement shows their error.

use pinn_geometry::{Domain, Points, Rng, Sampler};

use super::formula::Rough;
use crate::probes::STREAM;

/// By the dimension of a box, the Gauss panels along each axis: in the rule, and in its two checks.
const PANELS: [[usize; 3]; 3] = [[256, 181, 127], [18, 13, 11], [6, 5, 4]];
/// Any other space gets this many independent samples, of about so many points each.
const SAMPLES: usize = 8;
const SAMPLE_POINTS: usize = 1024;
/// A shape that fills little of its box gets up to this many tries in each.
const MOST_TRIES: usize = 1 << 17;
/// The error is taken as this many times the disagreement, or the standard error.
const MARGINS: [f64; 2] = [3.0, 6.0];

pub struct Space {
    time_axis: Option<usize>,
    /// The points of all rules, one after another, at the start of time.
    points: Points,
    /// By rule, then by point.
    weights: Vec<Vec<f64>>,
    is_sampled: bool,
}

/// Nodes and weights on an interval: three Gauss-Legendre points in each panel.
fn gauss((low, high): (f64, f64), panels: usize) -> Vec<(f64, f64)> {
    let (width, offset) = ((high - low) / panels as f64, 0.15f64.sqrt());
    let nodes = [(0.5 - offset, 5.0 / 18.0), (0.5, 8.0 / 18.0), (0.5 + offset, 5.0 / 18.0)];
    let panel =
        |i: usize| nodes.map(|(at, weight)| (low + width * (i as f64 + at), width * weight));
    (0..panels).flat_map(panel).collect()
}

impl Space {
    pub fn of(domain: &Domain) -> Self {
        let (time_axis, mut spans) = (domain.time_axis(), domain.bounds().to_vec());
        time_axis.into_iter().for_each(|axis| spans[axis].1 = spans[axis].0);
        let dimension = spans.len() - usize::from(time_axis.is_some());
        let panels = PANELS.get(dimension - 1).filter(|_| domain.is_box());
        let points = Points::new(spans.len());
        let mut space =
            Self { time_axis, points, weights: Vec::new(), is_sampled: panels.is_none() };
        match panels {
            Some(panels) => panels.iter().for_each(|&panels| space.add_product(&spans, panels)),
            None => space.add_samples(domain, &spans),
        }
        space
    }

    fn add_product(&mut self, spans: &[(f64, f64)], panels: usize) {
        let mut rule = vec![(Vec::new(), 1.0)];
        for &span in spans {
            let nodes = if span.0 < span.1 { gauss(span, panels) } else { vec![(span.0, 1.0)] };
            let extended = rule.iter().flat_map(|(point, weight): &(Vec<f64>, f64)| {
                nodes
                    .iter()
                    .map(move |(at, factor)| ([point, &[*at][..]].concat(), weight * factor))
            });
            rule = extended.collect();
        }
        rule.iter().for_each(|(point, _)| self.points.push(point));
        self.weights.push(rule.into_iter().map(|(_, weight)| weight).collect());
    }

    /// Each sample measures the volume by the share of its box that the domain fills, and takes the
    /// mean from the domain's own sampler.
    fn add_samples(&mut self, domain: &Domain, spans: &[(f64, f64)]) {
        let lengths = spans.iter().map(|(low, high)| high - low).filter(|&length| length > 0.0);
        let (whole, mut rng) = (lengths.product::<f64>(), Rng::new(3, STREAM));
        let tries = if domain.is_box() { 1 } else { MOST_TRIES / spans.len() };
        for _ in 0..SAMPLES {
            let mut hits = 0;
            let count = |point: &[f64]| hits += usize::from(domain.contains(point));
            Sampler::LowDiscrepancy.spread(spans, tries, &mut rng, count);
            let points = domain.sample(SAMPLE_POINTS, Sampler::LowDiscrepancy, &mut rng);
            let weight = whole * hits as f64 / (tries * points.len()) as f64;
            self.weights.push(vec![weight; points.len()]);
            self.points.extend(&points);
        }
    }

    /// Where [`Space::integral`] needs the integrand.
    pub fn points(&self, time: f64) -> Points {
        self.points.clone().mapped(|axis, at| if Some(axis) == self.time_axis { time } else { at })
    }

    pub fn integral(&self, integrand: &[Rough]) -> Rough {
        let mut values = integrand.iter();
        let sum = |weights: &Vec<f64>| {
            weights.iter().zip(&mut values).fold(Rough::exact(0.0), |sum, (weight, term)| Rough {
                value: sum.value + weight * term.value,
                error: sum.error + weight * term.error,
            })
        };
        let sums: Vec<Rough> = self.weights.iter().map(sum).collect();
        let count = sums.len() as f64;
        let mean = sums.iter().map(|sum| sum.value).sum::<f64>() / count;
        let value = if self.is_sampled || !mean.is_finite() { mean } else { sums[0].value };
        let spread = sums.iter().fold(0f64, |norm, sum| norm.hypot(sum.value - value));
        let error = match self.is_sampled {
            // No hit leaves the volume unknown.
            true if self.weights.iter().all(|weights| weights[0] == 0.0) => f64::INFINITY,
            true => MARGINS[1] * spread / (count * (count - 1.0)).sqrt(),
            false => MARGINS[0] * spread,
        };
        Rough { value, error: error + sums[0].error }
    }
}
