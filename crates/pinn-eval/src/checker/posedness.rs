//! What speaks against the problem having one solution: its review, and what shows only at a trial
//! function.

use pinn_problem::Severity;

use super::{Checker, Subject};
use crate::verdict::MORE_TIME;
use crate::{Estimate, Estimated, Residual, Short};

/// Above this amplification of its residuals, a problem counts as singular.
const SINGULAR: f64 = 1e5;
/// A residual above this share of its natural size belongs to no solution.
const UNSOLVED: f64 = 1e-3;

impl Checker<'_> {
    /// The findings of the review that are certain, or else those that explain a missed tolerance.
    pub(super) fn findings(&self, are_certain: bool) -> Vec<String> {
        let findings = self.problem.review().findings.iter();
        let chosen = findings.filter(|f| (f.severity == Severity::IllPosed) == are_certain);
        chosen.map(ToString::to_string).collect()
    }

    /// The doubts, led by the findings that explain them. No advice on training helps a problem
    /// that is ill posed, and more time helps neither a fault nor data that clash.
    pub(super) fn explained_doubts(&self, estimated: &Estimated) -> Vec<String> {
        let mut doubts = estimated.doubts();
        let is_untrained =
            estimated.residuals.iter().all(|residual| residual.trained_rms.is_none());
        if is_untrained
            || !estimated.faults.is_empty()
            || self.problem.review().findings.iter().any(|f| f.severity == Severity::Clash)
        {
            doubts.iter_mut().for_each(|doubt| *doubt = doubt.replace(MORE_TIME, ""));
        }
        match self.problem.review().is_ill_posed() {
            true => estimated.faults.clone(),
            false if doubts.is_empty() => doubts,
            false => [self.findings(false), doubts].concat(),
        }
    }

    /// Why no estimate can be trusted, where the symbols could not tell. `amplification` is that of
    /// the linearised problem.
    pub(super) fn ill_posed(&self, subject: Subject, amplification: Option<f64>) -> Option<String> {
        if self.problem.review().is_ill_posed() {
            return None;
        }
        let singular = amplification.filter(|factor| factor.is_nan() || *factor > SINGULAR).map(|_| {
            "some change of the solution hardly changes any residual, so the solution is not unique \
             or the problem is ill posed; look for a missing condition or a resonance"
                .to_string()
        });
        self.backward_diffusion(subject).or(singular)
    }

    /// Training has left a large residual in a nonlinear problem that is steady or an ODE, and the
    /// linearisation there leads to nothing nearby. `rows` has the equations first.
    pub(super) fn unsolved(
        &self,
        rows: &[Residual],
        estimate: Option<&Estimate>,
    ) -> Option<String> {
        let (domain, scales) = (self.problem.domain(), self.corrector.scales());
        let is_far = |estimate: &Estimate| {
            estimate.fields.iter().zip(&scales.sizes).any(|(field, size)| {
                field.max > *size && field.of_range.is_none_or(|share| share > 1.0)
            })
        };
        let may_have_none = !self.corrector.is_linear()
            && self.problem.review().findings.is_empty()
            && (domain.time_axis().is_none() || domain.dimension() == 1)
            && estimate.is_some_and(is_far);
        let is_large = |&(index, row): &(usize, &Residual)| {
            row.trained_rms
                .is_some_and(|rms| rms > UNSOLVED * scales.response(index, &scales.wave_numbers))
        };
        let (_, row) = rows.iter().enumerate().find(is_large).filter(|_| may_have_none)?;
        Some(format!(
            "no solution was found, and none may exist: `{}` keeps a residual of {} that no small \
             change removes; weaken the nonlinear term or shorten the domain to see where solutions \
             end, or try other seeds",
            row.name,
            Short(row.fresh_rms),
        ))
    }
}
