//! A network as one self-contained file: its weights, and the formulas around them.

use pinn_dsl::Source;
use pinn_net::{Network, Trial, WeightFile};
use pinn_problem::Problem;
use pinn_symbolic::TrialForm;
use pinn_train::Training;
use serde::{Deserialize, Serialize};

use crate::{Architecture, Error, Solution};

const FORMAT: u32 = 1;

/// What is wrong with a model file. The caller knows which file that is.
type Cause = Box<dyn std::error::Error>;

/// What the model file says besides the weights.
#[derive(Serialize, Deserialize)]
pub(crate) struct Description {
    format: u32,
    coordinates: Vec<String>,
    fields: Vec<String>,
    activation: String,
    inputs: Vec<String>,
    output: Vec<String>,
    pub training: Option<Training>,
}

impl Description {
    pub fn parse(text: &str) -> Result<Self, Cause> {
        let value: serde_json::Value = serde_json::from_str(text)?;
        match &value["format"] {
            format if format == FORMAT => Ok(serde_json::from_value(value)?),
            format => {
                Err(format!("the model has format {format}, which needs a newer pinn").into())
            }
        }
    }

    /// Reads the formulas into the graph of `problem`.
    pub fn form(&self, problem: &mut Problem) -> Result<TrialForm, Cause> {
        let names = problem.names();
        if (&self.coordinates, &self.fields) != (&names.coordinates, &names.fields) {
            let (fields, coordinates) = (self.fields.join(", "), self.coordinates.join(", "));
            return Err(format!(
                "the model gives {fields} of {coordinates}, which are not the problem's unknowns \
                 and coordinates"
            )
            .into());
        }
        if self.output.len() != self.fields.len() {
            return Err("the model lacks one output formula for each field".into());
        }
        let scope = problem.scope_mut();
        let inputs =
            self.inputs.iter().map(|text| scope.formula(Source { origin: "inputs", text }));
        let inputs = inputs.collect::<Result<_, _>>()?;
        let outputs =
            self.output.iter().map(|text| scope.output(Source { origin: "output", text }));
        let outputs = outputs.collect::<Result<_, _>>()?;
        let (dimension, activation) = (self.coordinates.len(), self.activation.parse()?);
        Ok(TrialForm { dimension, inputs, outputs, activation })
    }
}

impl Solution {
    pub(crate) fn model_bytes(&self) -> Result<Vec<u8>, Error> {
        let (Network { shape, weights, .. }, Architecture { activation, inputs, output, .. }) =
            self.network().zip(self.architecture()).ok_or_else(|| {
                Error::Argument("only a network can be saved, not a formula".into())
            })?;
        let names = self.problem.names();
        let description = Description {
            format: FORMAT,
            coordinates: names.coordinates.clone(),
            fields: names.fields.clone(),
            activation,
            inputs,
            output,
            training: self.training.clone(),
        };
        let description = serde_json::to_string(&description)
            .map_err(|cause| Error::Argument(cause.to_string()))?;
        Ok(WeightFile { shape: shape.clone(), weights: weights.clone(), description }.to_bytes()?)
    }

    pub(crate) fn from_model(mut problem: Problem, bytes: &[u8]) -> Result<Self, Cause> {
        let WeightFile { shape, weights, description } = WeightFile::from_bytes(bytes)?;
        let description = Description::parse(&description)?;
        let form = description.form(&mut problem)?;
        if (shape.inputs(), shape.outputs()) != (form.inputs.len(), form.outputs.len()) {
            return Err("the model's weights do not fit its formulas".into());
        }
        let trial = Trial::Network(Network { form, shape, weights });
        Ok(Self { training: description.training, ..Self::of_trial(problem, trial) })
    }
}
