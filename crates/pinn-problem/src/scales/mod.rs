//! The natural sizes of the fields and of the residuals, from the data and the operator alone.
//!
//! A field's size is that at which its terms balance what drives a residual. Every step commutes
//! with a change of units.

mod layers;
mod offsets;
mod row;
mod sizes;

use std::f64::consts::PI;
use std::sync::Arc;

use pinn_expr::Graph;
use pinn_geometry::{Rng, Sampler};

pub use self::layers::Layer;
pub use self::offsets::value_given_by;
use self::offsets::{offset, offsets};
use self::row::{Row, SAMPLE};
use crate::{Problem, Tolerance, Trajectory, short};

/// A size below this share of what the other fields call for is rounding in the data.
const NEGLIGIBLE: f64 = 1e-6;

/// How large each field is, and how fast the data vary.
#[derive(Clone, Debug)]
pub struct Scales {
    /// By field: a value that it varies little about, or 0.
    pub offsets: Vec<f64>,
    /// By field: roughly how far it strays from its offset. Positive.
    pub sizes: Vec<f64>,
    /// By field: whether any data or offset keep it from being zero.
    pub driven: Vec<bool>,
    /// Where a steady problem may have a boundary layer much thinner than anything in its data.
    pub layers: Vec<Layer>,
    /// By axis: the wave number of one half-wave across the domain.
    pub lowest_wave_numbers: Vec<f64>,
    /// By axis: that of the data, and at least the lowest.
    pub wave_numbers: Vec<f64>,
    /// By constant of `[fit]`: a change that moves some residual by about its own size. Positive.
    pub constants: Vec<f64>,
    /// For an initial-value problem on a line, a rough solution, which the scales then follow.
    pub trajectory: Option<Trajectory>,
    /// One for each of [`Problem::rows`].
    rows: Arc<[Row]>,
    /// How many of the rows are equations.
    equations: usize,
}

impl Problem {
    pub(crate) fn scales(&self) -> &Scales {
        self.analyses.scales.get_or_init(|| Scales::measure(self))
    }
}

impl Scales {
    /// Those of `problem`, which is measured once. Neither `exact` nor `reference` is looked at.
    pub fn of(problem: &Problem) -> Self {
        problem.scales().clone()
    }

    fn measure(problem: &Problem) -> Self {
        let (mut graph, domain) = (problem.graph().clone(), problem.domain());
        let rows = sampled_rows(problem, &mut graph);
        let offsets = offsets(problem, &mut graph, &rows[problem.equations().len()..]);
        let lowest: Vec<f64> =
            domain.bounds().iter().map(|(low, high)| PI / (high - low)).collect();
        let mut scales = Self {
            sizes: vec![0.0; offsets.len()],
            constants: Vec::new(),
            trajectory: None,
            driven: Vec::new(),
            layers: Vec::new(),
            offsets,
            wave_numbers: lowest.clone(),
            lowest_wave_numbers: lowest,
            rows,
            equations: problem.equations().len(),
        };
        scales.balance_forcing(problem);
        scales.driven = scales
            .sizes
            .iter()
            .zip(&scales.offsets)
            .map(|(size, offset)| *size != 0.0 || *offset != 0.0)
            .collect();
        scales.balance_fields();
        if let Some(trajectory) = Trajectory::of(problem, &scales) {
            scales.follow(trajectory);
        }
        scales.layers = scales.find_layers(problem);
        scales.constants = (0..problem.fit().len())
            .map(|index| scales.size_of_constant(problem, &mut graph, index))
            .collect();
        scales
    }

    /// A field that stays at rest keeps the size that its terms give it.
    fn follow(&mut self, trajectory: Trajectory) {
        for field in 0..self.sizes.len() {
            let (low, high) = trajectory.range(field);
            if high - low > NEGLIGIBLE * self.sizes[field] {
                self.offsets[field] = offset((low, high));
                self.sizes[field] =
                    short((high - self.offsets[field]).max(self.offsets[field] - low));
                let half_waves = trajectory.variation(field) / (high - low);
                self.wave_numbers[0] =
                    self.wave_numbers[0].max(half_waves * self.lowest_wave_numbers[0]);
            }
        }
        self.trajectory = Some(trajectory);
    }

    /// The constants of `problem` after these changes, which are in units of their natural sizes.
    pub fn constants_at(&self, problem: &Problem, changes: &[f64]) -> Vec<f64> {
        let constants = problem.fit().iter().zip(&self.constants).zip(changes);
        constants.map(|((constant, size), change)| constant.value + size * change).collect()
    }

    /// `tolerance` as a share of the fields' sizes.
    pub fn relative(&self, tolerance: &Tolerance) -> f64 {
        match tolerance {
            Tolerance::Relative(tolerance) => *tolerance,
            Tolerance::Absolute(each) => each
                .iter()
                .zip(&self.sizes)
                .map(|(each, size)| each / size)
                .fold(f64::INFINITY, f64::min),
        }
    }

    /// The size of residual `row` of [`Problem::rows`], for fields that vary at these wave numbers.
    pub fn response(&self, row: usize, wave_numbers: &[f64]) -> f64 {
        Some(self.rows[row].about(&self.offsets).response(&self.sizes, wave_numbers))
            .filter(|size| size.is_normal())
            .unwrap_or(1.0)
    }
}

/// Each of [`Problem::rows`], at points where it holds.
fn sampled_rows(problem: &Problem, graph: &mut Graph) -> Arc<[Row]> {
    let inside = problem.domain().sample(SAMPLE, Sampler::LowDiscrepancy, &mut Rng::new(0, 0));
    let places = problem.conditions().iter().map(|c| &c.place);
    let periodic = problem.periodic().iter().flat_map(|p| p.matched.iter().map(|_| &p.place));
    let on_places = places
        .chain(periodic)
        .map(|place| place.sample_each_face(SAMPLE.div_ceil(place.face_count()).max(2), 0));
    let points = problem.equations().iter().map(|_| inside.clone()).chain(on_places);
    let rows = problem.rows().into_iter().zip(points);
    rows.map(|((_, row), points)| Row::new(graph, row, points)).collect()
}
