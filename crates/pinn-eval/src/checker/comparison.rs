//! The true error, where the problem says what its solution is.

use pinn_expr::Expr;
use pinn_loss::describe_point;
use pinn_net::Trial;
use pinn_problem::Reference;

use super::Checker;
use crate::figure::worst;
use crate::{CheckError, FieldError, TrueError, largest, rms};

/// One field beside what it should be.
struct Comparison {
    field: usize,
    against: &'static str,
    errors: Vec<f64>,
    truth: Vec<f64>,
    /// How many of the values, from the first, are a fair sample for the L2 norm.
    sampled: usize,
    /// What a relative tolerance is a share of.
    magnitude: f64,
}

impl Checker<'_> {
    /// The error against `exact` and `reference`, and for each field the worse of the two.
    pub(super) fn true_error(
        &self,
        trial: &Trial,
        faults: &mut Vec<String>,
    ) -> Result<Option<TrueError>, CheckError> {
        let mut comparisons = Vec::new();
        if let Some(exact) = self.problem.exact() {
            comparisons.extend(self.against_exact(trial, exact, faults)?);
        }
        if let Some(reference) = self.problem.reference() {
            comparisons.extend(self.against_reference(trial, reference, faults)?);
        }
        let overall = largest(comparisons.iter().map(|comparison| comparison.magnitude));
        let badness = |error: &FieldError| error.max / error.allowed;
        let of_field = |field| {
            worst(
                comparisons.iter().filter(|c| c.field == field).map(|c| self.judge(c, overall)),
                badness,
            )
        };
        let fields: Vec<_> = (0..self.problem.names().fields.len()).filter_map(of_field).collect();
        Ok(worst(fields.iter().cloned(), badness).map(|worst| TrueError { worst, fields }))
    }

    fn against_exact(
        &self,
        trial: &Trial,
        exact: &[Expr],
        faults: &mut Vec<String>,
    ) -> Result<Vec<Comparison>, CheckError> {
        let (against, points) = ("exact", &self.interior.points);
        let truths = self.subject(trial).columns(against, exact, points)?;
        let compare = |(field, (values, truth)): (usize, (Vec<f64>, Vec<f64>))| {
            faults.extend(self.fault(trial, against, exact[field], &truth, points));
            let errors = values.iter().zip(&truth).map(|(value, truth)| value - truth).collect();
            let magnitude = largest(truth.iter().copied());
            Comparison { field, against, errors, truth, sampled: self.interior.sampled, magnitude }
        };
        Ok(self.values(trial, points)?.into_iter().zip(truths).enumerate().map(compare).collect())
    }

    fn against_reference(
        &self,
        trial: &Trial,
        reference: &Reference,
        faults: &mut Vec<String>,
    ) -> Result<Vec<Comparison>, CheckError> {
        let (names, points) = (self.problem.names(), reference.points());
        let everywhere = self.values(trial, &self.interior.points)?;
        let mut comparisons = Vec::new();
        for (field, values) in self.values(trial, points)?.iter().enumerate() {
            let known = reference.known(field);
            if let Some(&(row, _)) = known.iter().find(|&&(row, _)| !values[row].is_finite()) {
                let (name, at) = (&names.fields[field], describe_point(names, points.point(row)));
                faults.push(format!("{name} has no finite value at {at}, a point of `reference`"));
            }
            let (errors, truth): (Vec<f64>, Vec<f64>) =
                known.iter().map(|&(row, truth)| (values[row] - truth, truth)).unzip();
            // A few known values may all lie where the field is small.
            let sizes = truth.iter().chain(&everywhere[field]).copied();
            let magnitude = largest(sizes.filter(|size| size.is_finite()));
            let (against, sampled) = ("reference", known.len());
            let comparison = Comparison { field, against, errors, truth, sampled, magnitude };
            comparisons.extend((sampled > 0).then_some(comparison));
        }
        Ok(comparisons)
    }

    /// A field that vanishes is measured against the `overall` magnitude, or else against 1.
    fn judge(&self, comparison: &Comparison, overall: f64) -> FieldError {
        let &Comparison { field, against, ref errors, ref truth, sampled, magnitude } = comparison;
        let first_nonzero =
            |size: f64| [size, overall].into_iter().find(|&size| size != 0.0).unwrap_or(1.0);
        FieldError {
            field: self.problem.names().fields[field].clone(),
            against,
            max: largest(errors.iter().copied()),
            relative_l2: rms(&errors[..sampled]) / first_nonzero(rms(&truth[..sampled])),
            allowed: self.allowed(field, first_nonzero(magnitude)),
        }
    }
}
