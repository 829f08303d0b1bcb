//! Evaluates a trial function at the probes and gathers the figures of a check.

mod comparison;
mod direction;
mod estimate;
mod expect;
mod posedness;
mod proof;
mod prospect;
mod residuals;
mod rival;
mod subject;
mod tolerance;

use std::sync::OnceLock;

use pinn_geometry::Points;
use pinn_loss::Collocation;
use pinn_net::Trial;
use pinn_problem::Problem;

pub use self::expect::Expectation;
use self::proof::Proof;
use self::subject::Subject;
use crate::probes::Probes;
use crate::proof::{Prover, Refusal};
use crate::{Basis, Check, CheckError, Corrector, Estimate, Fit, Residual, largest, verdict};

/// Checks trial functions of one problem, always at the same points.
#[derive(Debug)]
pub struct Checker<'a> {
    problem: &'a Problem,
    /// Made on first use, with the bases of a rival.
    prover: OnceLock<Result<(Prover, Vec<Basis>), Refusal>>,
    interior: Probes,
    conditions: Vec<Probes>,
    periodic: Vec<Points>,
    corrector: Corrector<'a>,
}

/// What can be said of a trial function without the solution.
#[derive(Clone, Debug)]
pub struct Estimated {
    /// The equations, then the conditions.
    pub residuals: Vec<Residual>,
    /// `None` if there is no way to make one.
    pub estimate: Option<Estimate>,
    /// The estimate over what a solver should aim for, for the worst field. That is the tolerance,
    /// taken of the field's range where it varies little about an offset.
    pub shortfall: f64,
    /// Whether the problem seems ill posed, so that no estimate can be trusted.
    pub is_ill_posed: bool,
    /// The constants, and the misfit of the data.
    pub fit: Fit,
    /// What keeps the figures from being trusted.
    pub(crate) faults: Vec<String>,
    /// By row of the problem, the largest residual that was seen.
    sampled_max: Vec<f64>,
    /// By field, about the error that the tolerance allows.
    allowed: Vec<f64>,
}

impl<'a> Checker<'a> {
    /// Chooses the points.
    pub fn new(problem: &'a Problem) -> Result<Self, CheckError> {
        let (periodic, corrector) = (Probes::of_periodic(problem), Corrector::new(problem)?);
        let (interior, conditions) =
            (Probes::interior(problem, &corrector.scales().layers), Probes::of_conditions(problem));
        Ok(Self { problem, prover: OnceLock::new(), interior, conditions, periodic, corrector })
    }

    /// What the estimates are made with.
    pub fn corrector(&self) -> &Corrector<'a> {
        &self.corrector
    }

    /// The residuals, and what they say about the error. `trained` holds the training points.
    pub fn estimate(
        &self,
        trial: &Trial,
        trained: Option<&Collocation>,
    ) -> Result<Estimated, CheckError> {
        let (subject, mut faults) = (self.subject(trial), Vec::new());
        let rows = self.residuals(subject, trained, Some(&mut faults))?;
        let sampled_max: Vec<f64> = rows.iter().map(|row| row.sampled_max).collect();
        let errors = if faults.is_empty() { self.errors(trial, &sampled_max)? } else { None };
        faults.extend(self.unresolved(subject));
        let ill_posed = self.ill_posed(subject, errors.as_ref().map(|errors| errors.amplification));
        let is_ill_posed = ill_posed.is_some() || self.problem.review().is_ill_posed();
        faults.extend(ill_posed);
        let sensitivity = errors.as_ref().and_then(|errors| errors.sensitivity.as_ref());
        let fit = Fit::of(self.problem, self.corrector.scales(), trial, sensitivity, &mut faults)?;

        let values = self.values(trial, &self.interior.points)?;
        let by_field = errors.iter().flat_map(|errors| &errors.largest).zip(&values).enumerate();
        let (fields, shortfalls): (Vec<_>, Vec<_>) =
            by_field.map(|(field, (&max, values))| self.weigh(field, max, values)).unzip();
        let shortfall = if fields.is_empty() { f64::INFINITY } else { largest(shortfalls) };
        faults.extend(self.too_far(&fields, &values));
        let allowed = |(field, values): (usize, &Vec<f64>)| {
            let of_values = || self.allowed(field, largest(values.iter().copied()));
            fields.get(field).map_or_else(of_values, |estimate| estimate.allowed)
        };
        let allowed = values.iter().enumerate().map(allowed).collect();
        let estimate = Estimate::of(fields);
        faults.splice(0..0, self.unsolved(&rows, estimate.as_ref()));
        Ok(Estimated {
            residuals: self.in_file_order(rows, |row| row.sampled_max),
            estimate,
            sampled_max,
            allowed,
            shortfall,
            is_ill_posed,
            fit,
            faults,
        })
    }

    /// The whole check, with the verdict.
    pub fn check(&self, trial: &Trial, trained: Option<&Collocation>) -> Result<Check, CheckError> {
        self.conclude(trial, self.estimate(trial, trained)?)
    }

    /// The whole check, given what [`Checker::estimate`] said of `trial`.
    pub fn conclude(&self, trial: &Trial, mut estimated: Estimated) -> Result<Check, CheckError> {
        // What even a proof does not settle.
        let mut objections = self.findings(true);
        objections.append(&mut estimated.fit.doubts);
        let expectations = self.expectations(self.subject(trial), &estimated.allowed)?;
        let error = self.true_error(trial, &mut objections)?;
        let Proof { residuals, bound, refusal, timed_out } = self.prove(trial, &estimated)?;
        estimated.faults.extend(self.hidden_peak(&estimated, &residuals));
        self.set_certified(&mut estimated.residuals, &residuals);
        let doubts = self.explained_doubts(&estimated);
        objections.extend(expectations.iter().filter_map(Expectation::doubt));
        let (verdict, reasons) =
            verdict::decide(objections, doubts, bound.as_ref(), error.as_ref());
        let Estimated { residuals, estimate, fit, .. } = estimated;
        Ok(Check {
            verdict,
            reasons,
            residuals,
            bound,
            unproved: refusal,
            timed_out,
            estimate,
            error,
            expectations,
            fit,
        })
    }
}
