//! One interval, with its Gauss-Legendre sum and an estimate of that sum's error.

use std::f64::consts::PI;
use std::sync::LazyLock;

use super::{Sample, Span};

/// Even, so that no node falls on the middle of an interval, where singular points like to be.
pub(super) const NODES: usize = 20;
/// An error within this factor of the integrand's own uncertainty is not worth refining.
const NOISE_MARGIN: f64 = 4.0;
/// The narrowest panel that is split, in units of rounding.
const LEAST_ULPS: f64 = 1024.0;

/// A node of the rule on (-1, 1).
struct Node {
    position: f64,
    weight: f64,
    /// What its value adds to the last two Legendre coefficients of the interpolant.
    highest_terms: [f64; 2],
    barycentric: f64,
}

static RULE: LazyLock<[Node; NODES]> = LazyLock::new(|| std::array::from_fn(node));

fn node(index: usize) -> Node {
    const NEWTON_STEPS: usize = 6;
    let n = NODES as f64;
    // The three highest Legendre polynomials, and the slope of the last.
    let legendre = |x: f64| {
        let next = |[_, before, last]: [f64; 3], k: usize| {
            let k = k as f64;
            [before, last, ((2.0 * k + 1.0) * x * last - k * before) / (k + 1.0)]
        };
        let values = (1..NODES).fold([0.0, 1.0, x], next);
        (values, n * (values[1] - x * values[2]) / (1.0 - x * x))
    };
    let guess = -(PI * (index as f64 + 0.75) / (n + 0.5)).cos();
    let x = (0..NEWTON_STEPS).fold(guess, |x, _| x - legendre(x).0[2] / legendre(x).1);
    let (values, slope) = legendre(x);
    let weight = 2.0 / ((1.0 - x * x) * slope * slope);
    let highest_terms = [(n - 1.5) * weight * values[0], (n - 0.5) * weight * values[1]];
    Node { position: x, weight, highest_terms, barycentric: slope.recip() }
}

/// The spacing of the floats near `x`, or up to twice that.
pub(super) fn ulp(x: f64) -> f64 {
    (x.abs() * f64::EPSILON).max(f64::MIN_POSITIVE)
}

/// A value away from the nodes. If the interpolant misses it, the nodes have missed something.
#[derive(Clone, Copy, Debug)]
pub(super) struct Witness {
    pub position: f64,
    pub sample: Sample,
    /// The longest stretch that it speaks for.
    pub reach: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Panel {
    pub span: Span,
    pub integral: Sample,
    /// The part of the error that splitting would remove.
    pub reducible: f64,
    /// What its parts must account for: its own witnesses, and its largest value, last.
    pub witnesses: Vec<Witness>,
}

impl Panel {
    /// Where to evaluate the integrand.
    pub fn nodes((low, high): Span) -> impl Iterator<Item = f64> {
        RULE.iter().map(move |node| low + (high - low) * (1.0 + node.position) / 2.0)
    }

    /// From the values at [`Panel::nodes`]. Of `witnesses`, those outside are ignored. A value that
    /// is not finite at several nodes decides the integral, unless the panel is `negligible`.
    pub fn new(span: Span, samples: &[Sample], witnesses: &[Witness], negligible: f64) -> Self {
        let (width, ulp) = (span.1 - span.0, ulp(span.0).max(ulp(span.1)));
        let is_inside = |w: &&Witness| (span.0..=span.1).contains(&w.position);
        let mut witnesses: Vec<Witness> = witnesses.iter().filter(is_inside).copied().collect();
        let bad: Vec<f64> = samples.iter().map(|s| s.value).filter(|v| !v.is_finite()).collect();
        let (integral, reducible) = match bad.len() {
            0 => estimate(span, samples, &witnesses, ulp),
            2.. if width > negligible => (Sample::exact(bad.iter().sum()), 0.0),
            count => {
                let reducible = if count == 1 { f64::INFINITY } else { 0.0 };
                (Sample { error: f64::INFINITY, ..Sample::default() }, reducible)
            }
        };
        let largest = Self::nodes(span).zip(samples).max_by(|a, b| a.1.value.total_cmp(&b.1.value));
        witnesses.extend(largest.map(|(position, &sample)| Witness {
            position,
            sample,
            reach: width,
        }));
        let reducible = if width < LEAST_ULPS * ulp { 0.0 } else { reducible };
        Self { span, integral, reducible, witnesses }
    }
}

/// The integral, and the part of its error that can be reduced. The error is that of the
/// interpolant, which for a smooth function is far above that of the sum.
fn estimate(span: Span, samples: &[Sample], witnesses: &[Witness], ulp: f64) -> (Sample, f64) {
    let (width, nodes) = (span.1 - span.0, RULE.iter().zip(samples));
    let mut integral: Sample = nodes.clone().map(|(n, s)| s.times(n.weight * width / 2.0)).sum();
    let coefficient = |k: usize| nodes.clone().map(|(n, s)| n.highest_terms[k] * s.value).sum();
    let unresolved = width * (f64::abs(coefficient(0)) + f64::abs(coefficient(1)));

    let gap = width * (1.0 + RULE[0].position);
    let missed =
        witnesses.iter().filter(|witness| witness.sample.value.is_finite()).map(|witness| {
            let expected = interpolate(samples, 2.0 * (witness.position - span.0) / width - 1.0);
            let surprise = (witness.sample.value - expected).abs() - witness.sample.slack();
            surprise.max(0.0) * witness.reach.min(gap)
        });
    let error = unresolved + missed.sum::<f64>();

    // The nodes and the ends are rounded, which matters where the values change fast or jump.
    let variation: f64 = samples.windows(2).map(|pair| (pair[1].value - pair[0].value).abs()).sum();
    let at_ends = samples[0].value + samples[NODES - 1].value;
    integral.error += ulp * (variation + at_ends) / 2.0 + f64::EPSILON * integral.value;
    let reducible = if error > NOISE_MARGIN * integral.slack() { error } else { 0.0 };
    integral.error += (error - NOISE_MARGIN * integral.noise).max(0.0);
    (integral, reducible)
}

fn interpolate(samples: &[Sample], x: f64) -> f64 {
    let (mut numerator, mut denominator) = (0.0, 0.0);
    for (node, sample) in RULE.iter().zip(samples) {
        if x == node.position {
            return sample.value;
        }
        let factor = node.barycentric / (x - node.position);
        numerator += factor * sample.value;
        denominator += factor;
    }
    numerator / denominator
}
