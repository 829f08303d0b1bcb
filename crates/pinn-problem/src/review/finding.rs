//! What a review reports.

use std::fmt;

use serde::Serialize;

/// The type of an operator. Where that depends on the solution, it is the type for small fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Derivatives along one coordinate at most.
    Ode,
    /// As Laplace's equation, or a plate.
    Elliptic,
    /// As the heat equation.
    Parabolic,
    /// As the wave equation.
    Hyperbolic,
    /// Of first order.
    Transport,
    /// As the KdV equation, or a vibrating beam.
    Dispersive,
    /// None of those, or not the same one everywhere.
    Mixed,
    /// Several partial differential equations.
    System,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ode => "ODE",
            Self::Elliptic => "elliptic",
            Self::Parabolic => "parabolic",
            Self::Hyperbolic => "hyperbolic",
            Self::Transport => "transport",
            Self::Dispersive => "dispersive",
            Self::Mixed => "mixed",
            Self::System => "system",
        })
    }
}

/// What a finding means for solving the problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// The data jump. There is a solution, but no continuous function meets the tolerance.
    Clash,
    /// There is a solution only if the data happen to agree, which the residuals will show.
    Suspect,
    /// There is no solution, or more than one, or it does not depend continuously on the data.
    IllPosed,
}

/// One thing that is wrong with a problem.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// What it means for solving.
    pub severity: Severity,
    /// What is wrong, and where.
    pub cause: String,
    /// What to do about it.
    pub remedy: String,
}

impl Finding {
    pub(super) fn new(
        severity: Severity,
        cause: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self { severity, cause: cause.into(), remedy: remedy.into() }
    }

    pub(super) fn ill_posed(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(Severity::IllPosed, cause, remedy)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = match self.severity {
            Severity::IllPosed => "the problem is ill posed: ",
            Severity::Clash | Severity::Suspect => "",
        };
        write!(f, "{verdict}{}; {}", self.cause, self.remedy)
    }
}
