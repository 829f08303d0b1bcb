//! The size of every residual, where it was trained and where it was not.

use pinn_expr::{Derivative, Expr};
use pinn_geometry::Points;
use pinn_loss::{Collocation, NotFinite, describe_point};
use pinn_net::Trial;

use super::{Checker, Subject};
use crate::probes::GRID_POINTS;
use crate::{CheckError, Estimated, Residual, Short, Supremum, largest, rms};

/// Samples that fall short of a residual's peak by this factor have not seen it at all.
const HIDDEN: f64 = 100.0;

impl Checker<'_> {
    /// One for each row of the problem. A value that is not finite is added to `faults`.
    pub(super) fn residuals(
        &self,
        subject: Subject,
        trained: Option<&Collocation>,
        mut faults: Option<&mut Vec<String>>,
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
                if let Some(faults) = &mut faults {
                    let (name, expr) = (names[member], exprs[member]);
                    faults.extend(self.fault(subject.trial, name, expr, &values, probes));
                }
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
    pub(super) fn in_file_order<T>(&self, mut rows: Vec<T>, size: impl Fn(&T) -> f64) -> Vec<T> {
        let equations = self.problem.equations().len();
        let mut matched = rows.split_off(equations + self.problem.conditions().len()).into_iter();
        for (earlier, periodic) in self.problem.periodic().iter().enumerate() {
            let jumps = matched.by_ref().take(periodic.matched.len());
            let at = equations + periodic.position + earlier;
            rows.splice(at..at, jumps.max_by(|a, b| size(a).total_cmp(&size(b))));
        }
        rows
    }

    /// `residuals` are in the file's order, and `certified` in that of the rows.
    pub(super) fn set_certified(&self, residuals: &mut [Residual], certified: &[Supremum]) {
        let uppers = certified.iter().map(|certified| certified.upper).collect();
        for (residual, upper) in
            residuals.iter_mut().zip(self.in_file_order(uppers, |&upper| upper))
        {
            // Rounding may lift a sample above the bound, which is for exact arithmetic.
            residual.certified_max = upper.is_finite().then(|| upper.max(residual.sampled_max));
        }
    }

    /// A residual that the samples missed, and that is too large to ignore.
    pub(super) fn hidden_peak(
        &self,
        estimated: &Estimated,
        certified: &[Supremum],
    ) -> Option<String> {
        let (scales, rows) = (self.corrector.scales(), self.problem.rows());
        let aim = scales.relative(self.problem.tolerance());
        let is_hidden = |&(row, peak): &(usize, &Supremum)| {
            peak.lower > HIDDEN * estimated.sampled_max[row]
                && peak.lower > aim * scales.response(row, &scales.wave_numbers)
        };
        let (row, peak) = certified.iter().enumerate().find(is_hidden)?;
        Some(format!(
            "the residual of `{}` reaches {} near {}, between the checked points, so its samples mean nothing",
            rows[row].0,
            Short(peak.lower),
            describe_point(self.problem.names(), peak.at.as_ref()?),
        ))
    }

    /// Why the `values` of `expr` at `points` are not all finite, if they are not.
    pub(super) fn fault(
        &self,
        trial: &Trial,
        name: &str,
        expr: Expr,
        values: &[f64],
        points: &Points,
    ) -> Option<String> {
        let index = values.iter().position(|value| !value.is_finite())?;
        Some(
            NotFinite::trace(self.problem, trial, name, expr, &points.slice(index..index + 1))
                .to_string(),
        )
    }

    /// A step between two grid points that their derivatives cannot explain. A residual may hide there.
    pub(super) fn unresolved(&self, subject: Subject) -> Option<String> {
        let jet: Vec<_> =
            (0..=2).filter_map(|order| Some((0, Derivative::along(vec![0; order])?))).collect();
        let jet = (self.problem.domain().dimension() == 1)
            .then(|| subject.fields(&jet, &self.interior.points).ok())??;
        let [value, slope, bend] = &jet[..] else { return None };
        let x = self.interior.points.coordinates();
        let (rounding, most_bend) =
            (1e-12 * largest(value.iter().copied()), largest(bend.iter().copied()));
        let jump = (x.len() - GRID_POINTS[0]..x.len() - 1).find(|&i| {
            let step = x[i + 1] - x[i];
            let unexplained = value[i + 1] - value[i] - step * slope[i].midpoint(slope[i + 1]);
            let turn = step * (slope[i + 1] - slope[i]);
            unexplained.abs().max(turn.abs()) > 2.0 * step * step * most_bend + rounding
        })?;
        Some(format!(
            "the trial function changes abruptly between the checked points near {}, so its sampled residual \
             means nothing",
            describe_point(self.problem.names(), &x[jump..=jump]),
        ))
    }
}

/// The first half of `values` less the second.
fn jumps(values: &[f64]) -> Vec<f64> {
    let (low, high) = values.split_at(values.len() / 2);
    low.iter().zip(high).map(|(low, high)| low - high).collect()
}
