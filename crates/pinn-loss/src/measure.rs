//! The probability measures on the domain and on the boundary.

use pinn_expr::Expr;
use pinn_geometry::{Cell, Place, Rng, Sampler};
use pinn_net::Trial;
use pinn_problem::Problem;

use crate::quadrature::{Integrand, Term};
use crate::{Integral, LossError, Weight};

/// About how many coordinates a survey of a density draws.
const SURVEY_COORDINATES: usize = 1 << 14;

/// A set, and a density on it that is yet to be normalised.
#[derive(Clone, Debug)]
pub(crate) struct Measure<'a> {
    problem: &'a Problem,
    pub cells: Vec<Cell>,
    /// The key that gives the density.
    pub key: &'static str,
    pub density: Option<Expr>,
    no_fields: Trial,
}

/// The integral of a density, in the units of [`Cell::size`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mass {
    /// Positive and finite.
    pub value: f64,
    /// The share of it that may be error.
    pub uncertainty: f64,
}

impl<'a> Measure<'a> {
    /// On the domain.
    pub fn interior(problem: &'a Problem) -> Self {
        let cells = vec![Cell::of_domain(problem.domain())];
        Self::new(problem, cells, "loss.residual_density", problem.loss().residual_density)
    }

    /// On Gamma, in two dimensions or more. `None` if no condition holds on a face.
    pub fn boundary(problem: &'a Problem) -> Option<Self> {
        let places: Vec<&Place> = problem.conditions().iter().map(|c| &c.place).collect();
        let cells = Cell::of_boundary(&places);
        (problem.domain().dimension() > 1 && !cells.is_empty()).then(|| {
            Self::new(problem, cells, "loss.boundary_density", problem.loss().boundary_density)
        })
    }

    fn new(
        problem: &'a Problem,
        cells: Vec<Cell>,
        key: &'static str,
        density: Option<Expr>,
    ) -> Self {
        let dimension = problem.domain().dimension();
        let no_fields = Trial::Formulas { dimension, fields: Vec::new() };
        Self { problem, cells, key, density, no_fields }
    }

    /// The density on the part of `cell` that belongs to the set, and 0 on the rest.
    pub fn density_on<'b>(&'b self, cell: &'b Cell) -> Result<Integrand<'b>, LossError> {
        let mut graph = self.problem.graph().clone();
        let indicator = cell.indicator(&mut graph);
        let one = [Term { name: self.key, residual: Expr::ONE, indicator, weight: Weight::ONE }];
        let density = self.density.map(|density| (self.key, density));
        let integrand = Integrand::new(self.problem, graph, &self.no_fields, cell, &one, density)?;
        Ok(integrand.among(self.cells.len()))
    }

    /// The mean of [`Measure::density_on`] over `cell`, and its error.
    pub fn mean_on(&self, cell: &Cell) -> Result<(f64, f64), LossError> {
        if self.density.is_none() && cell.is_filled() {
            return Ok((1.0, 0.0));
        }
        self.finite(self.density_on(cell)?.mean()?)
    }

    /// The value and the error of an integral of the density, which must converge.
    pub fn finite(&self, integral: Integral) -> Result<(f64, f64), LossError> {
        match integral {
            Integral::Finite { value, error } => Ok((value, error)),
            Integral::Infinite => Err(self.fault("its integral is infinite")),
            Integral::Unknown(_) => Err(self.fault("its integral could not be established")),
        }
    }

    /// What the density is divided by.
    pub fn mass(&self) -> Result<Mass, LossError> {
        let (mut value, mut error) = (0.0, 0.0);
        for cell in &self.cells {
            let mean = self.mean_on(cell)?;
            (value, error) = (value + cell.size() * mean.0, error + cell.size() * mean.1);
        }
        match value.is_normal() && value > 2.0 * error {
            true => Ok(Mass { value, uncertainty: error / (value - error) }),
            false => Err(self.fault("its integral is 0")),
        }
    }

    fn fault(&self, cause: &str) -> LossError {
        LossError::Density { key: self.key.to_owned(), cause: cause.to_owned() }
    }

    /// The least and the greatest ratio of the density to the uniform one, by a survey that reaches
    /// the edges and the places where the formula may peak or vanish.
    pub fn density_range(&self) -> Result<(f64, f64), LossError> {
        if self.density.is_none() {
            return Ok((1.0, 1.0));
        }
        let mean = self.mass()?.value / self.cells.iter().map(Cell::size).sum::<f64>();
        let (mut least, mut greatest) = (f64::INFINITY, 0.0);
        for cell in &self.cells {
            let count = (SURVEY_COORDINATES / cell.spans().len() / self.cells.len()).max(16);
            let per_axis = (count as f64).powf(1.0 / cell.free_axes().len() as f64) as usize | 1;
            let mut points = cell.sample(count, Sampler::LowDiscrepancy, &mut Rng::new(0, 0));
            let (mut density, mut landmark) = (self.density_on(cell)?, points.point(0).to_vec());
            points.extend(&cell.grid(per_axis).points(0..4 * count));
            for axis in cell.free_axes() {
                let cuts = density.cuts(axis, count);
                // The last one is an inner cut, if there is any, and stays for the later axes.
                for &cut in cuts[cuts.len() - 1..].iter().chain(&cuts[..cuts.len() - 1]) {
                    landmark[axis] = cut;
                    points.push(&landmark);
                }
            }
            for value in density.values(&points)? {
                (least, greatest) = (least.min(value / mean), f64::max(greatest, value / mean));
            }
        }
        Ok((least, greatest))
    }
}
