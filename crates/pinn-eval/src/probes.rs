//! The points at which a trial function is checked. Training never sees them.

use pinn_geometry::{Points, Rng, Sampler};
use pinn_loss::{facing_points, layer_points};
use pinn_problem::{Layer, Problem};

/// Training draws from the first few streams of its seed.
pub const STREAM: u64 = u64::MAX;
const FRESH_INTERIOR: usize = 4096;
const FRESH_LAYER: usize = 1024;
const FRESH_BOUNDARY: usize = 1024;
/// Points along each axis of the dense grid, by dimension. Higher ones get none.
pub const GRID_POINTS: [usize; 4] = [4001, 101, 25, 9];
/// The equation holds in the open domain and its data may be undefined on the boundary, so the
/// grid stops short of it by this share of each interval.
const INSET: f64 = 1e-13;

/// Points of one set: a fair sample for means, and others that help to find a maximum.
#[derive(Debug)]
pub struct Probes {
    /// The sample first.
    pub points: Points,
    pub sampled: usize,
}

impl Probes {
    /// Inside the domain. The sample is followed by points in the layers and near the boundaries
    /// of shapes, and then by a grid in rising order.
    pub fn interior(problem: &Problem, layers: &[Layer]) -> Self {
        let domain = problem.domain();
        let mut points =
            domain.sample(FRESH_INTERIOR, Sampler::LowDiscrepancy, &mut Rng::new(0, STREAM));
        for layer in layers {
            points.extend(&layer_points(problem, layer, FRESH_LAYER, &mut Rng::new(0, STREAM)));
        }
        points.extend(&domain.sample_near_shapes(FRESH_LAYER, &mut Rng::new(0, STREAM)));
        if let Some(&per_axis) = GRID_POINTS.get(domain.dimension() - 1) {
            for point in domain.grid(per_axis).points(0..usize::MAX).iter() {
                let inside = |(&x, &(low, high)): (&f64, &(f64, f64))| {
                    let inset = INSET * (high - low);
                    x.max((low + inset).next_up()).min((high - inset).next_down())
                };
                let point: Vec<_> = point.iter().zip(domain.bounds()).map(inside).collect();
                if domain.is_box() || domain.is_inside(&point) {
                    points.push(&point);
                }
            }
        }
        Self { points, sampled: FRESH_INTERIOR }
    }

    /// On the place of each condition.
    pub fn of_conditions(problem: &Problem) -> Vec<Self> {
        let mut rng = Rng::new(1, STREAM);
        let probes = problem.conditions().iter().map(|condition| {
            let mut points =
                condition.place.sample(FRESH_BOUNDARY, Sampler::LowDiscrepancy, &mut rng);
            let sampled = points.len();
            points.extend(&condition.place.probes(FRESH_BOUNDARY, &mut rng));
            // By surface measure, a face that is small in the user's units gets almost no points.
            points.extend(
                &condition
                    .place
                    .sample_each_face(FRESH_BOUNDARY / condition.place.face_count(), STREAM),
            );
            Self { points, sampled }
        });
        probes.collect()
    }

    /// On the two faces of each periodic axis.
    pub fn of_periodic(problem: &Problem) -> Vec<Points> {
        problem
            .periodic()
            .iter()
            .map(|periodic| facing_points(problem, periodic, FRESH_BOUNDARY, STREAM))
            .collect()
    }
}
