//! From the figures of a check to a verdict and its reasons.

use crate::bound::Outward;
use crate::{Bound, Estimated, FieldBound, Short, TrueError, Verdict};

/// Fresh points disagree with the trained ones if their residual is this many times larger.
const GAP: f64 = 10.0;
/// An estimate this far inside the tolerance is rounding, in which a gap means nothing.
const NEGLIGIBLE: f64 = 1e-6;

/// The advice that ends the doubt about an estimate that is too large.
pub(crate) const MORE_TIME: &str = "; give it more `seconds`, or raise `tolerance`";

impl Estimated {
    /// Why the tolerance may not be met, without a look at the solution. Empty if it is plausible.
    pub fn doubts(&self) -> Vec<String> {
        let mut doubts = self.faults.clone();
        let negligible =
            self.estimate.as_ref().is_some_and(|e| e.worst.max <= NEGLIGIBLE * e.worst.allowed);
        for residual in self.residuals.iter().filter(|_| !negligible) {
            if let Some(trained) =
                residual.trained_rms.filter(|trained| residual.fresh_rms > GAP * trained)
            {
                doubts.push(format!(
                    "`{}` has a residual of {} at fresh points but {} where it was trained; use more points",
                    residual.name,
                    Short(residual.fresh_rms),
                    Short(trained),
                ));
            }
        }
        match self.estimate.as_ref().map(|estimate| &estimate.worst) {
            Some(estimate) if estimate.max <= estimate.allowed => {}
            Some(estimate) => doubts.push(format!(
                "the error of {} is estimated at {}, above the allowed {}{MORE_TIME}",
                estimate.field,
                Short(estimate.max),
                Short(estimate.allowed),
            )),
            None => doubts.push(
                "the error cannot be estimated, because the equation has no finite derivative at this trial function"
                    .to_string(),
            ),
        }
        doubts
    }
}

/// A proof settles the `doubts`, which are about the error, but not the `objections`.
pub(crate) fn decide(
    objections: Vec<String>,
    doubts: Vec<String>,
    bound: Option<&Bound>,
    error: Option<&TrueError>,
) -> (Verdict, Vec<String>) {
    let fields = bound.map_or(&[][..], |bound| &bound.fields);
    let is_proved = !fields.is_empty() && fields.iter().all(FieldBound::is_met);
    let compared =
        error.map(|error| &error.worst).filter(|worst| worst.max > worst.allowed).map(|worst| {
            let (field, max, allowed) = (&worst.field, Short(worst.max), Short(worst.allowed));
            let against = worst.against;
            let hint = match is_proved {
                true => {
                    format!(", yet it is proved to lie that near to a solution; check `{against}`")
                }
                false => String::new(),
            };
            format!("{field} differs from `{against}` by {max}, above the allowed {allowed}{hint}")
        });
    let refuted = fields.iter().find(|field| field.is_missed()).map(|field| {
        let (lower, allowed) =
            (Outward(field.lower.unwrap_or(0.0), f64::floor), Short(field.allowed_at_most));
        format!(
            "the error of {} is proved to be at least {lower}, above the allowed {allowed}",
            field.field
        )
    });
    let is_wrong = compared.is_some() || refuted.is_some();
    let doubts = doubts.into_iter().filter(|_| !is_proved);
    let reasons: Vec<String> =
        compared.into_iter().chain(refuted).chain(objections).chain(doubts).collect();
    let verdict = match (is_wrong, reasons.is_empty()) {
        (true, _) => Verdict::Wrong,
        (_, false) => Verdict::Doubtful,
        _ if is_proved => Verdict::Proved,
        _ => Verdict::Plausible,
    };
    (verdict, reasons)
}
