//! Points for a solver that is free to choose them: they need not follow the loss's measures.

use std::f64::consts::PI;

use pinn_geometry::{Corner, End, Place, Points, Rng, Sampler, count_on_each_face};
use pinn_problem::{Condition, Layer, Periodic, Problem, Scales};

use crate::{Collocation, LossError};

/// Faces together get at most this share of the interior's count, but each at least a few points.
const MOST_ON_FACES: f64 = 1.5;
const LEAST_ON_A_FACE: usize = 8;
/// The points that go to corners, as a share of the others inside.
const AT_CORNERS: f64 = 0.6;
/// At the greatest crowding, this share of the interior points is drawn near the boundary of a shape.
const NEAR_SHAPES: f64 = 0.5;

/// The [`Spread::crowding`] that suits a fit by smooth waves.
pub const CROWDING: f64 = 0.7;

/// How to lay out low-discrepancy points. Every face gets the same number, whatever the units.
#[derive(Clone, Copy, Debug)]
pub struct Spread<'a> {
    /// The number inside the domain.
    pub interior: usize,
    /// The number on each face of each condition.
    pub on_face: usize,
    /// From 0 to 1: how far they crowd toward the boundary, as Chebyshev's points do. Smooth fits
    /// go wrong there first.
    pub crowding: f64,
    /// The share of the time interval, from its start, that they cover.
    pub horizon: f64,
    /// Where some of the interior points go instead.
    pub layers: &'a [Layer],
    /// Where further points go, down to this share of the domain around each corner.
    pub corners: (&'a [Corner], f64),
    /// Whether the equations are also to hold on the boundary, where a fit's residual peaks.
    pub is_closed: bool,
}

impl<'a> Spread<'a> {
    /// Evenly over the whole domain and the layers of `scales`, with a fitting number on the faces.
    pub fn even(problem: &Problem, scales: &'a Scales, interior: usize) -> Self {
        Self {
            interior,
            on_face: face_points(problem, interior),
            crowding: 0.0,
            horizon: 1.0,
            layers: &scales.layers,
            corners: (&[], 1.0),
            is_closed: false,
        }
    }

    /// With `factor` times as many points everywhere.
    pub fn denser(self, factor: usize) -> Self {
        Self { interior: factor * self.interior, on_face: factor * self.on_face, ..self }
    }

    /// Points inside and for the conditions.
    pub fn draw(&self, problem: &Problem, rng: &mut Rng) -> Result<Collocation, LossError> {
        let in_layers = self.interior / (2 * self.layers.len() + 2);
        let count = self.interior - in_layers * self.layers.len();
        let near = (NEAR_SHAPES * self.crowding * count as f64) as usize;
        let mut interior = problem.domain().sample_near_shapes(near, rng);
        interior.extend(&problem.domain().sample(
            count - interior.len(),
            Sampler::LowDiscrepancy,
            rng,
        ));
        let mut interior = self.warp(problem, interior);
        self.layers
            .iter()
            .for_each(|layer| interior.extend(&layer_points(problem, layer, in_layers, rng)));
        let (domain, (corners, least)) = (problem.domain(), self.corners);
        for corner in corners {
            let count = (AT_CORNERS * self.interior as f64) as usize / corners.len();
            let points = domain.sample(count, Sampler::LowDiscrepancy, rng);
            interior.extend(&corner.draw_in(&points, domain, None, least, rng));
        }
        let (count, seed) = (self.on_face, rng.below(usize::MAX) as u64);
        let sets = problem.conditions().iter().map(|Condition { place, .. }| {
            let even = place.sample_each_face(count, seed);
            let mut points =
                if place.is_whole() { self.warp(problem, even.clone()) } else { even.clone() };
            for corner in corners {
                points.extend(&corner.draw_in(&even, domain, Some(place), least, rng));
            }
            points
        });
        let sets: Vec<Points> = sets.collect();
        if self.is_closed {
            sets.iter().for_each(|points| interior.extend(points));
            let ends = (0..domain.dimension()).filter(|&axis| domain.is_interval(axis));
            for (axis, end) in ends.flat_map(|axis| [(axis, End::Low), (axis, End::High)]) {
                let (points, at) = (
                    domain.sample(count / 2, Sampler::LowDiscrepancy, rng),
                    end.of(domain.bounds()[axis]),
                );
                interior.extend(
                    &self.warp(
                        problem,
                        points.mapped(|other, x| if other == axis { at } else { x }),
                    ),
                );
            }
        }
        let places: Vec<&Place> = problem.conditions().iter().map(|c| &c.place).collect();
        let total = count_on_each_face(&places, count);
        Collocation::from_sets(problem, interior, sets, total)
    }

    fn warp(&self, problem: &Problem, points: Points) -> Points {
        let domain = problem.domain();
        points.mapped(|axis, value| {
            let (low, high) = domain.bounds()[axis];
            if value == low || value == high || !domain.is_interval(axis) {
                return value;
            }
            let share = (value - low) / (high - low);
            let crowded = share + self.crowding * ((PI / 2.0 * share).sin().powi(2) - share);
            let reach = if domain.time_axis() == Some(axis) { self.horizon } else { 1.0 };
            (low + reach * crowded * (high - low)).clamp(low.next_up(), high.next_down())
        })
    }
}

/// Points whose distance from the face of `layer`, plus its width, is spread evenly in logarithm.
pub fn layer_points(problem: &Problem, layer: &Layer, count: usize, rng: &mut Rng) -> Points {
    let (low, high) = problem.domain().bounds()[layer.face.axis];
    let squeeze = |value: f64| {
        let depth = layer.width
            * ((value - low) / (high - low) * layer.width.recip().ln_1p()).exp_m1()
            * (high - low);
        layer.face.end.of((low + depth, high - depth)).clamp(low.next_up(), high.next_down())
    };
    let points = problem.domain().sample(count, Sampler::LowDiscrepancy, rng);
    points.mapped(|axis, value| if axis == layer.face.axis { squeeze(value) } else { value })
}

/// The points on one face that go with `interior` points inside: about twice as dense.
pub(crate) fn face_points(problem: &Problem, interior: usize) -> usize {
    let (d, interior) = (problem.domain().dimension() as f64, interior as f64);
    let count = (2.5 * interior.powf(1.0 - 1.0 / d)).min(MOST_ON_FACES * interior / (2.0 * d));
    (count as usize).max(LEAST_ON_A_FACE)
}

/// Points on the low face of a periodic axis, and then the same ones on its high face.
pub fn facing_points(problem: &Problem, periodic: &Periodic, count: usize, seed: u64) -> Points {
    let mut points = periodic.place.sample_each_face(count, seed);
    let high = problem.domain().bounds()[periodic.axis].1;
    points.extend(
        &points.clone().mapped(|axis, value| if axis == periodic.axis { high } else { value }),
    );
    points
}
