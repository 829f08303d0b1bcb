//! The probability measures on the domain and on the boundary.

use pinn_expr::{Expr, Tape};
use pinn_geometry::{Cell, Place, Points, Rng, Sampler};
use pinn_problem::Problem;

/// About how many coordinates a survey of a density draws.
const SURVEY_COORDINATES: usize = 1 << 14;

/// A set, and a density on it.
#[derive(Clone, Debug)]
pub(crate) struct Measure {
    pub cells: Vec<Cell>,
    /// The key that gives the density.
    pub key: &'static str,
    density: Option<Tape>,
}

impl Measure {
    /// On the domain.
    pub fn interior(problem: &Problem) -> Self {
        let cells = vec![Cell::of_domain(problem.domain())];
        Self::new(problem, cells, "loss.residual_density", problem.loss().residual_density)
    }

    /// On Gamma, in two dimensions or more. `None` if no condition holds on a face.
    pub fn boundary(problem: &Problem) -> Option<Self> {
        let places: Vec<&Place> = problem.conditions().iter().map(|c| &c.place).collect();
        let cells = Cell::of_boundary(&places);
        (problem.domain().dimension() > 1 && !cells.is_empty()).then(|| {
            Self::new(problem, cells, "loss.boundary_density", problem.loss().boundary_density)
        })
    }

    fn new(problem: &Problem, cells: Vec<Cell>, key: &'static str, density: Option<Expr>) -> Self {
        let density = density.map(|density| {
            let mut graph = problem.graph().clone();
            let axes = 0..problem.domain().dimension();
            let coordinates: Vec<Expr> = axes.map(|axis| graph.coordinate(axis)).collect();
            Tape::new(&graph, &coordinates, &[density])
        });
        Self { cells, key, density }
    }

    /// The least and the greatest ratio of the density to the uniform one, by a survey that
    /// reaches the edges.
    pub fn density_range(&self) -> (f64, f64) {
        let Some(density) = &self.density else { return (1.0, 1.0) };
        let at = |points: Points| points.iter().map(|at| density.values(at)[0]).collect::<Vec<_>>();
        let (mut values, mut mass) = (Vec::new(), 0.0);
        for cell in &self.cells {
            let count = (SURVEY_COORDINATES / cell.spans().len() / self.cells.len()).max(16);
            let per_axis = (count as f64).powf(1.0 / cell.free_axes().len() as f64) as usize | 1;
            let sample = at(cell.sample(count, Sampler::LowDiscrepancy, &mut Rng::new(0, 0)));
            mass += cell.size() * sample.iter().sum::<f64>() / count as f64;
            values.extend(sample.into_iter().chain(at(cell.grid(per_axis).points(0..4 * count))));
        }
        let mean = mass / self.cells.iter().map(Cell::size).sum::<f64>();
        let ratios = values.iter().map(|value| value / mean);
        (ratios.clone().fold(f64::INFINITY, f64::min), ratios.fold(0.0, f64::max))
    }
}
