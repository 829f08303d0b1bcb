//! The size of every residual, where it was trained and where it was not.

use pinn_expr::Expr;
use pinn_geometry::Points;
use pinn_loss::Collocation;

use super::{Checker, Subject};
use crate::{CheckError, Residual, largest, rms};

impl Checker<'_> {
    /// One for each row of the problem. A value that is not finite is added to `faults`.
    pub(super) fn residuals(
        &self,
        subject: Subject,
        trained: Option<&Collocation>,
        faults: &mut Vec<String>,
    ) -> Result<Vec<Residual>, CheckError> {
        let problem = self.problem;
        let equations = (
            problem.equations().len(),
            &self.interior.points,
            Some(self.interior.sampled),
            trained.map(Collocation::interior),
        );
        let conditions =
            self.conditions.iter().enumerate().map(|(i, at)| {
                (1, &at.points, Some(at.sampled), trained.map(|t| t.of_condition(i)))
            });
        let periodic = problem.periodic().iter().zip(&self.periodic).enumerate();
        let periodic = periodic.map(|(i, (periodic, at))| {
            (periodic.matched.len(), at, None, trained.map(|t| t.of_periodic(i)))
        });

        let (rows, mut residuals) = (problem.rows(), Vec::new());
        for (count, probes, sampled, trained) in
            std::iter::once(equations).chain(conditions).chain(periodic)
        {
            let (names, exprs): (Vec<&str>, Vec<Expr>) =
                rows[residuals.len()..][..count].iter().copied().unzip();
            let columns = |points: &Points| -> Result<Vec<Vec<f64>>, CheckError> {
                let columns = subject.columns(names[0], &exprs, points)?;
                Ok(if sampled.is_some() {
                    columns
                } else {
                    columns.iter().map(|column| jumps(column)).collect()
                })
            };
            let trained = trained.map(columns).transpose()?;
            for (member, values) in columns(probes)?.into_iter().enumerate() {
                faults.extend(self.fault(
                    subject.trial,
                    names[member],
                    exprs[member],
                    &values,
                    probes,
                ));
                residuals.push(Residual {
                    name: names[member].to_string(),
                    trained_rms: trained.as_ref().map(|trained| rms(&trained[member])),
                    fresh_rms: rms(&values[..sampled.unwrap_or(values.len())]),
                    sampled_max: largest(values),
                    certified_max: None,
                });
            }
        }
        Ok(residuals)
    }

    /// Puts each periodic condition in its place, as the worst of the jumps that it forbids.
    pub(super) fn in_file_order(&self, mut rows: Vec<Residual>) -> Vec<Residual> {
        let equations = self.problem.equations().len();
        let mut matched = rows.split_off(equations + self.problem.conditions().len()).into_iter();
        for (earlier, periodic) in self.problem.periodic().iter().enumerate() {
            let worst = matched
                .by_ref()
                .take(periodic.matched.len())
                .max_by(|a, b| a.sampled_max.total_cmp(&b.sampled_max));
            let at = equations + periodic.position + earlier;
            rows.splice(at..at, worst);
        }
        rows
    }
}

/// The first half of `values` less the second.
fn jumps(values: &[f64]) -> Vec<f64> {
    let (low, high) = values.split_at(values.len() / 2);
    low.iter().zip(high).map(|(low, high)| low - high).collect()
}
