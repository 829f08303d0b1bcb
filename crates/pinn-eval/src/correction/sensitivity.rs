//! How the solution of the linearised problem, seen at the measurements, follows each constant.

use pinn_geometry::Rng;
use pinn_loss::{Collocation, LossError};
use pinn_net::Trial;
use pinn_train::dot;

use super::Corrector;
use super::system::System;

/// The data's degrees of freedom are counted exactly up to this many measurements.
const PROBES: usize = 32;
const RESOLVED: f64 = 3e-4;

/// Differences from the measurements are listed field by field, each over its field's size.
#[derive(Clone, Debug)]
pub(crate) struct Sensitivity {
    /// The differences of the corrected trial function.
    pub misfit: Vec<f64>,
    /// By constant: how they change when it grows by its natural size.
    pub in_data: Vec<Vec<f64>>,
    /// By constant: the weighted residuals that no solution can then cancel.
    pub in_model: Vec<Vec<f64>>,
    /// The root of the loss that the correction itself leaves.
    pub residual: f64,
    /// How many numbers the data settle in place of missing conditions.
    pub free: usize,
}

impl Sensitivity {
    /// Whether a solution was found for a change of every constant, so that more waves add nothing.
    pub fn is_resolved(&self) -> bool {
        self.in_model.iter().all(|left| dot(left, left) < RESOLVED * RESOLVED)
    }
}

impl Corrector<'_> {
    /// `left` is what `system` leaves of the trial function's own terms.
    pub(super) fn sensitivity(
        &self,
        system: &mut System,
        (trial, points): (&Trial, &Collocation),
        left: &[f64],
    ) -> Result<Sensitivity, LossError> {
        let count: usize = self.problem.data().iter().map(|data| data.values.len()).sum();
        let (first, scale) =
            (left.len() - count, (count as f64 / system.squares.data_weight()).sqrt());
        let at_data = |terms: &[f64]| terms[first..].iter().map(|term| scale * term).collect();
        let (mut in_data, mut in_model) = (Vec::new(), Vec::new());
        for (slopes, size) in self.problem.slopes().iter().zip(&self.scales.constants) {
            let mut terms = system.squares.terms_of(&self.graph, slopes, trial, points)?;
            terms.iter_mut().for_each(|term| *term *= size);
            let left = system.cancel(&terms).left;
            in_data.push(at_data(&left));
            in_model.push(left[..first].to_vec());
        }
        let residual = dot(&left[..first], &left[..first]).sqrt();
        let free = absorbed(system, first).round() as usize;
        Ok(Sensitivity { misfit: at_data(left), in_data, in_model, residual, free })
    }
}

/// The trace of the map from the terms of the data, which start at `first`, to their fit.
fn absorbed(system: &mut System, first: usize) -> f64 {
    let (all, mut rng) = (system.terms.len(), Rng::new(0, 0));
    let mut probe = |start: usize, stride: usize| {
        let mut terms = vec![0.0; all];
        (start..all).step_by(stride).for_each(|term| terms[term] = rng.normal().signum());
        dot(&terms, &terms) - dot(&terms, &system.cancel(&terms).left)
    };
    if first == all || (0..3).map(|_| probe(first, 1)).sum::<f64>() < 1e-3 {
        return 0.0;
    }
    (first..all.min(first + PROBES)).map(|start| probe(start, PROBES)).sum()
}
