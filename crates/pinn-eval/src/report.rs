//! What a check found, for scripts (as JSON) and for people.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::bound::Outward;
use crate::figure::{serialize, serialize_optional, worst};
use crate::{Bound, Expectation, Fit, Short};

/// The widest name that the table of residuals shows whole.
const NAME_WIDTH: usize = 40;

/// Whether a trial function meets the tolerance. Later variants are worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// A rigorous bound on the error is within the tolerance.
    Proved,
    /// There is no proof, but fresh points agree with the trained ones, and the estimated error is
    /// within the tolerance.
    Plausible,
    /// Nothing shows that the tolerance is met, or that it is missed.
    Doubtful,
    /// A rigorous lower bound, `exact` or `reference` shows an error above the tolerance.
    Wrong,
}

impl Verdict {
    /// Whether it is `proved` or `plausible`.
    pub fn is_met(self) -> bool {
        self <= Self::Plausible
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Proved => "proved",
            Self::Plausible => "plausible",
            Self::Doubtful => "doubtful",
            Self::Wrong => "wrong",
        })
    }
}

/// The residual of one equation or condition, in the user's units.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Residual {
    /// As it was written.
    pub name: String,
    /// The root mean square at the training points, if there were any.
    #[serde(serialize_with = "serialize_optional")]
    pub trained_rms: Option<f64>,
    /// The root mean square at points that training never saw.
    #[serde(serialize_with = "serialize")]
    pub fresh_rms: f64,
    /// The largest magnitude seen, which the true maximum may exceed.
    #[serde(serialize_with = "serialize")]
    pub sampled_max: f64,
    /// A rigorous upper bound on the magnitude, if one was found.
    pub certified_max: Option<f64>,
}

/// The error of one field, as far as it can be told without the solution.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FieldEstimate {
    /// The field's name.
    pub field: String,
    /// The largest error.
    #[serde(serialize_with = "serialize")]
    pub max: f64,
    /// The largest error that the tolerance allows.
    #[serde(serialize_with = "serialize")]
    pub allowed: f64,
    /// The largest error over the field's range, unless the field is constant.
    #[serde(serialize_with = "serialize_optional")]
    pub of_range: Option<f64>,
}

/// The error as far as it can be told without the solution. It proves nothing.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The field that is worst against its tolerance.
    #[serde(flatten)]
    pub worst: FieldEstimate,
    /// Every field.
    pub fields: Vec<FieldEstimate>,
}

impl Estimate {
    pub(crate) fn of(fields: Vec<FieldEstimate>) -> Option<Self> {
        let worst = worst(&fields, |field| field.max / field.allowed)?.clone();
        Some(Self { worst, fields })
    }
}

/// The error of one field against the known solution.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FieldError {
    /// The field's name.
    pub field: String,
    /// The key that it was compared with: `exact` or `reference`.
    pub against: &'static str,
    /// The largest error seen.
    #[serde(serialize_with = "serialize")]
    pub max: f64,
    /// The root mean square of the error over that of the solution.
    #[serde(serialize_with = "serialize")]
    pub relative_l2: f64,
    /// The largest error that the tolerance allows.
    #[serde(serialize_with = "serialize")]
    pub allowed: f64,
}

/// The error against the known solution.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TrueError {
    /// The field that is worst against its tolerance.
    #[serde(flatten)]
    pub worst: FieldError,
    /// Every field of which something is known.
    pub fields: Vec<FieldError>,
}

/// The judgement of a trial function.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Check {
    /// Whether the tolerance is met.
    pub verdict: Verdict,
    /// Why the verdict is not better, and what to try. The first is the weightiest.
    pub reasons: Vec<String>,
    /// The equations, then the conditions.
    pub residuals: Vec<Residual>,
    /// `None` if no rule applies.
    pub bound: Option<Bound>,
    /// Why there is no rigorous bound, if there is none.
    pub unproved: Option<String>,
    /// Whether the budget ended some part of the proof. Only then can a check differ between runs.
    pub timed_out: bool,
    /// `None` if there is no way to make one.
    pub estimate: Option<Estimate>,
    /// `None` without `exact` or `reference`.
    pub error: Option<TrueError>,
    /// The facts of `[check] expect`.
    pub expectations: Vec<Expectation>,
    /// The fitted constants, and the misfit of the data.
    #[serde(flatten)]
    pub fit: Fit,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_headline(f)?;
        self.write_residuals(f)?;
        writeln!(f)?;
        self.bound.iter().try_for_each(|bound| write!(f, "\n{bound}"))?;
        self.unproved.iter().try_for_each(|why| write!(f, "\n  proof   none: {why}"))?;
        if self.timed_out {
            write!(f, "\n  budget  `check.seconds` ended the proof; more may tighten it")?;
        }
        for FieldError { field, max, relative_l2, .. } in
            self.error.iter().flat_map(|error| &error.fields)
        {
            write!(
                f,
                "\n  error   {} at most in {field}, {} in relative L2",
                Short(*max),
                Short(*relative_l2)
            )?;
        }
        for Expectation { name, holds, .. } in &self.expectations {
            write!(f, "\n  expect  {name}: {}", if *holds { "holds" } else { "broken" })?;
        }
        self.fit.fmt(f)?;
        self.reasons.iter().skip(1).try_for_each(|reason| write!(f, "\n  also    {reason}"))
    }
}

impl Check {
    fn write_headline(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = self.verdict;
        let proved =
            self.bound.as_ref().and_then(Bound::worst).filter(|_| verdict == Verdict::Proved);
        match (self.reasons.first(), proved, self.estimate.as_ref().map(|e| &e.worst)) {
            (Some(reason), ..) => writeln!(f, "{verdict}: {reason}"),
            (_, Some(bound), _) => {
                let (upper, allowed) = (Outward(bound.upper, f64::ceil), Short(bound.allowed));
                writeln!(
                    f,
                    "{verdict}: error at most {upper} everywhere, within the allowed {allowed}"
                )
            }
            (_, _, Some(estimate)) => {
                let (max, allowed) = (Short(estimate.max), Short(estimate.allowed));
                writeln!(
                    f,
                    "{verdict}: the error is estimated at {max}, within the allowed {allowed} (not proved)"
                )
            }
            _ => writeln!(f, "{verdict}"),
        }
    }

    fn write_residuals(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shorten = |name: &str| match name.chars().count() > NAME_WIDTH {
            // The end tells the components and the places apart.
            true => {
                let end = name.chars().skip(name.chars().count() - NAME_WIDTH / 3);
                name.chars().take(NAME_WIDTH - NAME_WIDTH / 3 - 1).chain(['…']).chain(end).collect()
            }
            false => name.to_string(),
        };
        let names: Vec<String> =
            self.residuals.iter().map(|residual| shorten(&residual.name)).collect();
        let width =
            names.iter().map(|name| name.chars().count()).max().unwrap_or(0).max("residual".len());
        write!(f, "\n  {:width$}  trained rms  fresh rms  sampled max  certified max", "residual")?;
        for (name, residual) in names.iter().zip(&self.residuals) {
            let trained =
                residual.trained_rms.map_or("-".to_string(), |rms| Short(rms).to_string());
            let (fresh, max) = (Short(residual.fresh_rms), Short(residual.sampled_max));
            let certified = residual
                .certified_max
                .map_or("-".to_string(), |max| Outward(max, f64::ceil).to_string());
            write!(f, "\n  {name:width$}  {trained:>11}  {fresh:>9}  {max:>11}  {certified:>13}")?;
        }
        Ok(())
    }
}
