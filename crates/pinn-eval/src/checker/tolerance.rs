//! Estimated errors, set against the tolerance.

use pinn_problem::Tolerance;

use super::Checker;
use crate::{FieldEstimate, largest};

/// A field that is within this many estimated errors of zero may be zero.
const VANISHING: f64 = 3.0;
/// The share of a field's size within which a nonlinear problem is taken to be nearly linear.
const NEARBY: f64 = 0.5;

impl Checker<'_> {
    /// The largest error that the tolerance allows in a field of this magnitude.
    pub(super) fn allowed(&self, field: usize, magnitude: f64) -> f64 {
        match self.problem.tolerance() {
            Tolerance::Relative(tolerance) => tolerance * magnitude,
            Tolerance::Absolute(tolerances) => tolerances[field],
        }
    }

    /// The estimate of a nonlinear problem comes from its linearisation, which holds only nearby.
    pub(super) fn too_far(
        &self,
        estimates: &[FieldEstimate],
        values: &[Vec<f64>],
    ) -> Option<String> {
        let mut fields = estimates.iter().zip(values).zip(&self.corrector.scales().sizes);
        let ((estimate, _), _) = fields.find(|((estimate, values), size)| {
            let is_large = estimate.max > NEARBY * largest(values.iter().copied()).max(**size);
            is_large && estimate.max <= estimate.allowed && !self.corrector.is_linear()
        })?;
        Some(format!("{} is too far from a solution for its error to be estimated", estimate.field))
    }

    /// Sets a field's estimated error against the tolerance, and against a solver's aim.
    pub(super) fn weigh(&self, field: usize, max: f64, values: &[f64]) -> (FieldEstimate, f64) {
        let max = largest([max, self.problem.review().least_error(field)]);
        let (size, magnitude) =
            (self.corrector.scales().sizes[field], largest(values.iter().copied()));
        let vanishes = magnitude <= VANISHING * max
            && magnitude <= self.allowed(field, size)
            && self.may_vanish(field);
        let magnitude = if vanishes { size } else { magnitude };
        let (low, high) = values
            .iter()
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &v| (low.min(v), high.max(v)));
        let allowed = self.allowed(field, magnitude);
        let aim = self
            .allowed(field, magnitude.min((high - low).max(size)))
            .max(allowed.min(1e-14 * magnitude));
        let (name, of_range) =
            (self.problem.names().fields[field].clone(), (high > low).then(|| max / (high - low)));
        (FieldEstimate { field: name, max, allowed, of_range }, max / aim)
    }

    /// A single field that any data drive cannot be zero, however small a trial function is.
    fn may_vanish(&self, field: usize) -> bool {
        self.problem.names().fields.len() > 1 || !self.corrector.scales().driven[field]
    }
}
