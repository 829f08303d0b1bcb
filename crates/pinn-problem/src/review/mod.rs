//! Whether a problem is well posed, as far as its symbols tell.
//!
//! Each module looks for one kind of finding, and says nothing where it cannot be sure. Every test
//! compares like with like, so none depends on the units.

mod balance;
mod case;
mod contradiction;
mod corners;
mod direction;
mod faces;
mod finding;
mod form;
mod free_constant;
mod matrix;
mod ode;
mod operator;
mod resonance;
mod state;
mod systems;
mod words;

use self::case::Case;
pub use self::finding::{Finding, Kind, Severity};
use self::operator::Operator;
use crate::{Problem, ProblemError};

/// What the symbols of a problem say about it.
#[derive(Clone, Debug)]
pub struct Review {
    /// The type of the operator.
    pub kind: Kind,
    /// The gravest first. A sound problem has none, but so may one that the symbols cannot judge.
    pub findings: Vec<Finding>,
    /// By field, the largest jump in its data.
    jumps: Vec<f64>,
}

impl Problem {
    /// What can be told before training of whether it has one solution.
    pub fn review(&self) -> &Review {
        self.analyses.review.get_or_init(|| Review::of(self))
    }

    /// Refuses to have it trained if it is certainly ill posed, and otherwise gives the findings.
    ///
    /// A problem that sets `train.steps` is a fixed experiment, and one that sets the form of its
    /// trial function may have conditions built into it. Those are admitted whatever is found.
    pub fn admit(&self) -> Result<&[Finding], ProblemError> {
        let (review, network) = (self.review(), self.network());
        let is_fixed =
            self.train().steps.is_some() || network.output.is_some() || network.inputs.is_some();
        if is_fixed || !review.is_ill_posed() {
            return Ok(&review.findings);
        }
        let findings: Vec<_> = review.findings.iter().map(Finding::to_string).collect();
        let help = "to train on it all the same, set `train.steps`";
        Err(ProblemError::new(findings.join("\n"), help).located(self.document.file.clone()))
    }
}

impl Review {
    fn of(problem: &Problem) -> Self {
        let case = Case::new(problem);
        let operator = Operator::of(&case);
        let mut findings = contradiction::find(&case).into_iter().collect::<Vec<_>>();
        if findings.is_empty() {
            findings = counts(&case, &operator);
        }
        if findings.is_empty() {
            findings.extend(free_constant::find(&case).or_else(|| resonance::find(&case)));
        }
        let (jumps, clashes) = corners::find(&case);
        if findings.iter().all(|finding| finding.severity != Severity::IllPosed) {
            findings.extend(clashes);
        }
        Self { kind: operator.kind, findings, jumps }
    }

    /// Whether the problem is certainly ill posed.
    pub fn is_ill_posed(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::IllPosed)
    }

    /// An error in `field` that no continuous function stays below: half of the largest jump that
    /// was found in its data, however harmless.
    pub fn least_error(&self, field: usize) -> f64 {
        self.jumps[field] / 2.0
    }
}

/// Conditions that are too few, too many, or in the wrong place.
fn counts(case: &Case, operator: &Operator) -> Vec<Finding> {
    if case.problem.domain().dimension() == 1 {
        return ode::find(case).into_iter().collect();
    }
    if let Some(backward) = direction::find(case, operator) {
        return vec![backward];
    }
    match &operator.demands {
        Some(demands) => faces::find(case, demands),
        None => systems::find(case),
    }
}
