//! From the figures of a check to a verdict and its reasons.

use crate::{Estimated, Short, TrueError, Verdict};

/// Fresh points disagree with the trained ones if their residual is this many times larger.
const GAP: f64 = 10.0;
/// An estimate this far inside the tolerance is rounding, in which a gap means nothing.
const NEGLIGIBLE: f64 = 1e-6;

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
                "the error of {} is estimated at {}, above the allowed {}; give it more `seconds`, or raise `tolerance`",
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

pub(crate) fn decide(
    mut reasons: Vec<String>,
    error: Option<&TrueError>,
) -> (Verdict, Vec<String>) {
    if let Some(worst) = error.map(|error| &error.worst).filter(|worst| worst.max > worst.allowed) {
        let (field, max, allowed) = (&worst.field, Short(worst.max), Short(worst.allowed));
        reasons.insert(
            0,
            format!(
                "{field} differs from `{}` by {max}, above the allowed {allowed}",
                worst.against
            ),
        );
        return (Verdict::Wrong, reasons);
    }
    (if reasons.is_empty() { Verdict::Plausible } else { Verdict::Doubtful }, reasons)
}
