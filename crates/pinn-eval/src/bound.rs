//! What a rule says about the error, for scripts and for people.

use std::fmt;

use serde::Serialize;

use crate::Short;
use crate::figure::{serialize, serialize_optional, worst};

/// What is proved of the largest error of one field.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FieldBound {
    /// The field's name.
    pub field: String,
    /// The error is at most this everywhere in the closed domain.
    pub upper: f64,
    /// The error is at least this somewhere. `None` if there may be several solutions.
    pub lower: Option<f64>,
    /// The tolerance allows at least this error.
    pub allowed: f64,
    /// The tolerance allows at most this error. The two differ as the solution's magnitude is known
    /// only within bounds.
    pub allowed_at_most: f64,
}

/// What a rule says about the largest error. For a system the figures are those of the field that
/// is worst against its tolerance.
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
    /// The rule's name.
    pub rule: String,
    /// What was checked for it.
    pub hypotheses: Vec<String>,
    /// Whether the solution is known to be the only one. If not, the bound is on the distance to one
    /// of them.
    pub is_unique: bool,
    /// Whether the rule was applied to a more accurate solution, to which the distance was measured.
    pub is_corrected: bool,
    /// Every field, if there is a rigorous bound.
    pub fields: Vec<FieldBound>,
}

impl FieldBound {
    /// The index of the one that is furthest from its tolerance.
    pub(crate) fn worst_of(fields: &[Self]) -> Option<usize> {
        let badness =
            |field: &Self| if field.upper == 0.0 { 0.0 } else { field.upper / field.allowed };
        worst(0..fields.len(), |&index| badness(&fields[index]))
    }

    pub(crate) fn is_met(&self) -> bool {
        self.upper <= self.allowed
    }

    pub(crate) fn is_missed(&self) -> bool {
        self.lower.is_some_and(|lower| lower > self.allowed_at_most)
    }
}

impl Bound {
    /// The field whose bound is furthest from its tolerance.
    pub fn worst(&self) -> Option<&FieldBound> {
        self.fields.get(FieldBound::worst_of(&self.fields)?)
    }
}

/// Shows a bound with two digits, rounded away from what it bounds.
pub struct Outward(pub f64, pub fn(f64) -> f64);

impl fmt::Display for Outward {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(value, round) = *self;
        let unit = 10f64.powf(value.log10().floor() - 1.0);
        Short(if unit.is_normal() { round(value / unit) * unit } else { value }).fmt(f)
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for FieldBound { field, upper, lower, .. } in &self.fields {
            write!(f, "  bound   the largest error of {field} is ")?;
            if let Some(lower) = lower.filter(|lower| *lower > 0.0) {
                write!(f, "at least {} and ", Outward(lower, f64::floor))?;
            }
            let which =
                if self.is_unique { "" } else { ", from one solution; there may be others" };
            writeln!(f, "at most {}{which}", Outward(*upper, f64::ceil))?;
        }
        let corrected =
            if self.is_corrected { ", applied to a more accurate solution" } else { "" };
        writeln!(f, "  rule    {}{corrected}; its constant is {:.4e}", self.rule, self.constant)?;
        writeln!(f, "  checked {}", self.hypotheses.join("\n          "))?;
        write!(f, "  sampled {} by the plain rule, which proves nothing; ", Short(self.sampled))?;
        match self.residual_needed {
            Some(needed) => {
                write!(f, "a residual below {} would meet the tolerance", Short(needed))
            }
            None => write!(f, "the error on the boundary is above the tolerance by itself"),
        }
    }
}
