//! What the measurements say: the constants with their standard errors, and what is left unexplained.

mod misfit;
mod uncertainty;

use std::fmt;

use pinn_loss::LossError;
use pinn_net::Trial;
use pinn_problem::{Problem, Scales};
use serde::{Serialize, Serializer};

pub use self::misfit::DataMisfit;
use self::uncertainty::Uncertainty;
use crate::Short;
use crate::correction::Sensitivity;
use crate::figure::serialize_optional;

/// A systematic misfit above this share of the field's size means that the fit has failed.
const FAILED: f64 = 0.1;

/// One constant of `[fit]`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fitted {
    /// As it was written.
    #[serde(skip)]
    pub name: String,
    /// The value that the trial function is judged with.
    pub value: f64,
    /// From the scatter of the data, in the linearised problem. Infinite if they do not determine
    /// the constant, and `None` if none are left over to show their scatter.
    #[serde(serialize_with = "serialize_optional")]
    pub standard_error: Option<f64>,
}

/// The constants of a problem. In JSON they are a table by name, or `null` if there are none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Constants(pub Vec<Fitted>);

impl Constants {
    /// The one of this name.
    pub fn get(&self, name: &str) -> Option<&Fitted> {
        self.0.iter().find(|constant| constant.name == name)
    }
}

impl Serialize for Constants {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.is_empty() {
            true => serializer.serialize_none(),
            false => serializer.collect_map(self.0.iter().map(|fitted| (&fitted.name, fitted))),
        }
    }
}

/// How a trial function and the constants fit the measurements. Empty for a forward problem.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Fit {
    /// The constants.
    pub fitted: Constants,
    /// For each measured field.
    pub data: Vec<DataMisfit>,
    /// What speaks against the fit, and what no further training could mend.
    #[serde(skip)]
    pub(crate) doubts: Vec<String>,
}

impl Fit {
    /// Without a `sensitivity` there are no standard errors. If other constants would fit the data
    /// better, that is added to `faults`.
    pub(crate) fn of(
        problem: &Problem,
        scales: &Scales,
        trial: &Trial,
        sensitivity: Option<&Sensitivity>,
        faults: &mut Vec<String>,
    ) -> Result<Self, LossError> {
        let aim = scales.relative(problem.tolerance());
        let uncertainty = sensitivity.map(|sensitivity| Uncertainty::of(problem, sensitivity, aim));
        let fitted = problem.fit().iter().zip(&scales.constants).enumerate();
        let fitted = fitted.map(|(index, (constant, size))| Fitted {
            name: constant.name.clone(),
            value: constant.value,
            standard_error: uncertainty.as_ref().and_then(|all| Some(size * all.errors[index]?)),
        });
        let mut fit = Self { fitted: Constants(fitted.collect()), ..Self::default() };
        fit.doubts.extend(fit.undetermined(problem));
        for data in problem.data() {
            let size = scales.sizes[data.field];
            let misfit = DataMisfit::of(problem, data, trial, aim * size)?;
            if misfit.systematic && misfit.rms > FAILED * size {
                fit.doubts.push(format!(
                    "no solution was found that comes near the measurements of {}; check the \
                     equation and the units of the data, or start the constants nearer their values",
                    misfit.field
                ));
            }
            fit.data.push(misfit);
        }
        if let Some((index, step)) = uncertainty.and_then(|uncertainty| uncertainty.better) {
            let Fitted { name, value, .. } = &fit.fitted.0[index];
            faults.push(format!(
                "the constants are not yet those that fit the data best: {name} should change from \
                 {} by about {}; solve with more `seconds`",
                Short(*value),
                Short(step * scales.constants[index])
            ));
        }
        Ok(fit)
    }

    fn undetermined(&self, problem: &Problem) -> Option<String> {
        let is_loose = |fitted: &&Fitted| fitted.standard_error == Some(f64::INFINITY);
        let names: Vec<_> =
            self.fitted.0.iter().filter(is_loose).map(|c| c.name.as_str()).collect();
        let count: usize = problem.data().iter().map(|data| data.values.len()).sum();
        let cause = match names.len() {
            0 => return None,
            _ if count == 0 => "there are none, and no condition is to spare; add `data`",
            loose if count < loose => "there are fewer measurements than constants; add more",
            1 => {
                "it has no effect on them beyond their scatter; measure something that depends on it"
            }
            _ => {
                "other values fit as well, so at most a combination is known; measure more, or fix one"
            }
        };
        Some(format!(
            "the data cannot determine {}: {cause}, or give {} a value under [define]",
            names.join(", "),
            if names.len() == 1 { "it" } else { "each that is known" }
        ))
    }
}

/// Whole lines, each after a line break.
impl fmt::Display for Constants {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Fitted { name, value, standard_error } in &self.0 {
            match value.abs() {
                0.0 | 1e-3..1e6 => write!(f, "\n  fitted  {name} = {}", rounded(*value))?,
                _ => write!(f, "\n  fitted  {name} = {:e}", rounded(*value))?,
            }
            match standard_error {
                Some(f64::INFINITY) => write!(f, ", not determined")?,
                Some(error) => write!(f, " ± {} (standard error)", Short(*error))?,
                None => {}
            }
        }
        Ok(())
    }
}

/// Eight significant digits.
fn rounded(value: f64) -> f64 {
    format!("{value:.7e}").parse().unwrap_or(value)
}

/// Whole lines, each after a line break.
impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fitted.fmt(f)?;
        for DataMisfit { field, count, rms, systematic } in &self.data {
            write!(f, "\n  data    {field} is off by {} (rms of {count} measured)", Short(*rms))?;
            if *systematic {
                write!(f, ", systematically: the equation does not explain them")?;
            }
        }
        Ok(())
    }
}
