//! What `check` and `loss` look at: a run, someone else's weights, or a formula.

use std::fmt::{self, Display};

use pinn::{Architecture, Error, Solution};
use serde::Serialize;

use crate::arguments::Subject;
use crate::read_problem;

/// Some findings, and how the weights were put to use if they came from a file of their own.
#[derive(Serialize)]
pub struct Report<T> {
    #[serde(flatten)]
    findings: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    network: Option<Architecture>,
}

impl Subject {
    pub fn read(&self) -> Result<Solution, Error> {
        let problem = || read_problem(&self.path, &self.overrides);
        if let Some(weights) = &self.weights {
            Solution::from_weights(&problem()?, weights)
        } else if !self.trial.is_empty() {
            Solution::from_formulas(&problem()?, &self.trial)
        } else if self.path.is_file() {
            Err(Error::Argument(format!(
                "{} is a file; give the folder of a run, or a problem file with --weights W or \
                 --trial FORMULA",
                self.path.display()
            )))
        } else {
            Solution::load(&self.path, &self.overrides.set)
        }
    }

    pub fn report<T>(&self, solution: &Solution, findings: T) -> Report<T> {
        Report { findings, network: self.weights.as_ref().and_then(|_| solution.architecture()) }
    }
}

impl<T: Display> Display for Report<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.findings)?;
        self.network.iter().try_for_each(|network| write!(f, "\n\n  network {network}"))
    }
}
