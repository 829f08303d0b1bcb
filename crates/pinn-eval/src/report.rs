//! What a check found, for scripts (as JSON) and for people.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::figure::{serialize, serialize_optional};
use crate::{Fit, Short};

/// The widest name that the table of residuals shows whole.
const NAME_WIDTH: usize = 40;

/// Whether a trial function meets the tolerance. Later variants are worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Fresh points agree with the trained ones, and the estimated error is within the tolerance.
    Plausible,
    /// Nothing shows that the tolerance is met, or that it is missed.
    Doubtful,
    /// `exact` or `reference` shows an error above the tolerance.
    Wrong,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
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

/// What a rule says about the largest error.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Bound {
    /// A rigorous upper bound, if one was found.
    pub upper: Option<f64>,
    /// A rigorous lower bound, if one was found.
    pub lower: Option<f64>,
    /// The rule applied to sampled maxima. It proves nothing.
    #[serde(serialize_with = "serialize")]
    pub sampled: f64,
    /// The factor that multiplies the largest interior residual.
    #[serde(serialize_with = "serialize")]
    pub constant: f64,
    /// The largest residual at which the rule would meet the tolerance. `None` if the error on the
    /// boundary is too large by itself.
    #[serde(serialize_with = "serialize_optional")]
    pub residual_needed: Option<f64>,
    /// The rule, in words.
    pub rule: String,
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
        let badness = |field: &FieldEstimate| (field.max / field.allowed).abs();
        let worst = fields.iter().max_by(|a, b| badness(a).total_cmp(&badness(b)))?.clone();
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
    /// `None` if there is no way to make one.
    pub estimate: Option<Estimate>,
    /// `None` without `exact` or `reference`.
    pub error: Option<TrueError>,
    /// The fitted constants, and the misfit of the data.
    #[serde(flatten)]
    pub fit: Fit,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.reasons.first(), &self.estimate) {
            (Some(reason), _) => writeln!(f, "{}: {reason}", self.verdict)?,
            (None, Some(Estimate { worst: FieldEstimate { max, allowed, .. }, .. })) => {
                let (max, allowed) = (Short(*max), Short(*allowed));
                writeln!(
                    f,
                    "{}: the error is estimated at {max}, within the allowed {allowed} (not proved)",
                    self.verdict
                )?
            }
            (None, None) => writeln!(f, "{}", self.verdict)?,
        }
        self.write_residuals(f)?;
        if let Some(bound) = &self.bound {
            write!(
                f,
                "\n\n  bound   {}, from sampled residuals: {}",
                Short(bound.sampled),
                bound.rule
            )?;
            match bound.residual_needed {
                Some(needed) => write!(
                    f,
                    "\n          a residual below {} would meet the tolerance",
                    Short(needed)
                )?,
                None => write!(
                    f,
                    "\n          the error on the boundary is above the tolerance by itself"
                )?,
            }
        } else if self.error.is_some() || self.fit != Fit::default() {
            writeln!(f)?;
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
        self.fit.fmt(f)?;
        self.reasons.iter().skip(1).try_for_each(|reason| write!(f, "\n  also    {reason}"))
    }
}

impl Check {
    fn write_residuals(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shorten = |name: &str| match name.chars().count() > NAME_WIDTH {
            true => name.chars().take(NAME_WIDTH - 1).chain(['…']).collect(),
            false => name.to_string(),
        };
        let names: Vec<String> =
            self.residuals.iter().map(|residual| shorten(&residual.name)).collect();
        let width =
            names.iter().map(|name| name.chars().count()).max().unwrap_or(0).max("residual".len());
        write!(f, "\n  {:width$}  trained rms  fresh rms  sampled max", "residual")?;
        for (name, residual) in names.iter().zip(&self.residuals) {
            let trained =
                residual.trained_rms.map_or("-".to_string(), |rms| Short(rms).to_string());
            let (fresh, max) = (Short(residual.fresh_rms), Short(residual.sampled_max));
            write!(f, "\n  {name:width$}  {trained:>11}  {fresh:>9}  {max:>11}")?;
        }
        Ok(())
    }
}
