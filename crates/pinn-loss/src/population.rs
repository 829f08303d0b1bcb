//! The population loss: the squared residuals integrated against probability measures.

use candle_core::Tensor;
use pinn_expr::Expr;
use pinn_geometry::{Cell, Rng, Sampler};
use pinn_net::Trial;
use pinn_problem::{Condition, Equation, Problem};

use crate::collocation::end_masses;
use crate::empirical::{mean_square, tensor_mean_square};
use crate::measure::Measure;
use crate::quadrature::{Integrand, Term};
use crate::residuals::finite_values;
use crate::weights::Shares;
use crate::{Integral, LossError, Masses, StatedWeights, Weight};

/// `residual_weight * integral(r^2) + boundary_weight * integral(q^2)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Population {
    residual_weight: Weight,
    boundary_weight: Weight,
}

impl Population {
    /// With these weights.
    pub fn new(residual_weight: Weight, boundary_weight: Weight) -> Self {
        Self { residual_weight, boundary_weight }
    }

    /// The loss of `trial` under the measures and the [`StatedWeights`] of `problem`. Pinned points
    /// and periodic faces are no part of it.
    pub fn of(problem: &Problem, trial: &Trial) -> Result<Integral, LossError> {
        let weights = StatedWeights::of(problem)?;
        let equations = |_: &Cell| {
            let terms = problem.equations().iter().zip(&weights.equations);
            terms
                .map(|(Equation { name, residual }, &weight)| Term {
                    name,
                    residual: *residual,
                    indicator: Expr::ONE,
                    weight,
                })
                .collect()
        };
        let conditions = |cell: &Cell| {
            let term = |&(index, indicator): &(usize, Expr)| {
                let Condition { name, residual, .. } = &problem.conditions()[index];
                Term { name, residual: *residual, indicator, weight: weights.conditions[index] }
            };
            cell.filters().iter().map(term).collect()
        };
        let inside = integral(problem, trial, &Measure::interior(problem), equations)?;
        Ok(inside
            + match Measure::boundary(problem) {
                Some(measure) => integral(problem, trial, &measure, conditions)?,
                None => Integral::exact(at_the_ends(problem, trial, &weights.conditions)?),
            })
    }

    /// The loss by a quadrature rule of the caller's: the residuals at its nodes, which must be
    /// finite, and the masses of the nodes.
    pub fn value(
        &self,
        interior: (&[f64], &Masses),
        boundary: (&[f64], &Masses),
    ) -> Result<f64, LossError> {
        let part = |(values, masses): (&[f64], _), kind| {
            mean_square(values, &node_shares(masses, values.len(), kind)?, kind)
        };
        Ok(self.residual_weight.get() * part(interior, "interior")?
            + self.boundary_weight.get() * part(boundary, "boundary")?)
    }

    /// [`Population::value`] as a differentiable scalar. The first axis of each tensor runs over
    /// the nodes; the squares along any further axes, as for a system, add.
    pub fn tensor(
        &self,
        interior: (&Tensor, &Masses),
        boundary: (&Tensor, &Masses),
    ) -> Result<Tensor, LossError> {
        let part = |(values, masses): (&Tensor, _), kind, weight| -> Result<_, LossError> {
            Ok(tensor_mean_square(values, &node_shares(masses, values.dim(0)?, kind)?, weight)?)
        };
        let total = part(interior, "interior", self.residual_weight)?
            + part(boundary, "boundary", self.boundary_weight)?;
        Ok(total?.to_dtype(interior.0.dtype())?)
    }
}

fn node_shares(masses: &Masses, values: usize, kind: &'static str) -> Result<Shares, LossError> {
    match masses.get().len() {
        nodes if nodes == values => Ok(Shares::Each(masses.get().to_vec())),
        nodes => Err(LossError::NodeCount { kind, nodes, values }),
    }
}

/// The integral of the squares of the `terms` of each cell.
fn integral<'a>(
    problem: &'a Problem,
    trial: &Trial,
    measure: &Measure,
    terms: impl Fn(&Cell) -> Vec<Term<'a>>,
) -> Result<Integral, LossError> {
    let (mass, density) = (measure.mass()?, measure.density.map(|density| (measure.key, density)));
    let on_cell = |cell: &Cell| {
        let (graph, terms) = (problem.graph().clone(), terms(cell));
        let integrand = Integrand::new(problem, graph, trial, cell, &terms, density)?;
        Ok(match integrand.among(measure.cells.len()).mean()? {
            Integral::Unknown(reason) => {
                Integral::Unknown(format!("for `{}`, {reason}", terms[0].name))
            }
            mean => mean.times(cell.size() / mass.value, mass.uncertainty),
        })
    };
    measure.cells.iter().map(on_cell).sum()
}

/// The exact sum over the ends of a line. It is 0 if no condition holds on a face.
fn at_the_ends(problem: &Problem, trial: &Trial, weights: &[Weight]) -> Result<f64, LossError> {
    let term = |(Condition { name, residual, place }, weight): (&Condition, &Weight)| {
        let ends = place.sample(2, Sampler::Grid, &mut Rng::new(0, 0));
        let values = finite_values(problem, trial, name, *residual, &ends)?;
        Ok(weight.get() * mean_square(&values, &end_masses(problem, place)?, "boundary")?)
    };
    let conditions = problem.conditions().iter().zip(weights);
    conditions.filter(|(condition, _)| !condition.place.is_pinned()).map(term).sum()
}
