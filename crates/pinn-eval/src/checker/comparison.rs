//! The true error, where the problem says what its solution is.

use pinn_expr::{Derivative, Expr};
use pinn_net::Trial;

use super::{Checker, Subject};
use crate::{CheckError, FieldError, TrueError, largest, rms};

impl Checker<'_> {
    pub(super) fn true_error(
        &self,
        trial: &Trial,
        faults: &mut Vec<String>,
    ) -> Result<Option<TrueError>, CheckError> {
        self.problem.exact().map(|exact| self.compare(trial, exact, faults)).transpose()
    }

    fn compare(
        &self,
        trial: &Trial,
        exact: &[Expr],
        faults: &mut Vec<String>,
    ) -> Result<TrueError, CheckError> {
        let (subject, points) =
            (Subject { graph: self.problem.graph(), trial }, &self.interior.points);
        let values: Vec<_> = (0..exact.len()).map(|field| (field, Derivative::VALUE)).collect();
        let (values, truths) =
            (subject.fields(&values, points)?, subject.columns("exact", exact, points)?);
        let overall = largest(truths.iter().flatten().copied());
        let mut fields = Vec::new();
        for (field, (values, truth)) in values.iter().zip(&truths).enumerate() {
            faults.extend(self.fault(trial, "exact", exact[field], truth, points));
            let errors: Vec<f64> =
                values.iter().zip(truth).map(|(value, truth)| value - truth).collect();
            // A field that vanishes is measured against the others, or else against 1.
            let first_nonzero =
                |size: f64| [size, overall].into_iter().find(|&size| size != 0.0).unwrap_or(1.0);
            fields.push(FieldError {
                field: self.problem.names().fields[field].clone(),
                relative_l2: rms(&errors[..self.interior.sampled])
                    / first_nonzero(rms(&truth[..self.interior.sampled])),
                max: largest(errors),
                allowed: self.allowed(field, first_nonzero(largest(truth.iter().copied()))),
            });
        }
        let badness = |error: &FieldError| (error.max / error.allowed).abs();
        let worst = fields
            .iter()
            .fold(&fields[0], |a, b| if badness(b).total_cmp(&badness(a)).is_gt() { b } else { a });
        Ok(TrueError { worst: worst.clone(), fields })
    }
}
