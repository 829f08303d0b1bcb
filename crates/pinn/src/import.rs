//! Networks that were trained elsewhere.

use std::path::Path;
use std::{fmt, fs};

use pinn_dsl::Source;
use pinn_expr::{Expr, Names, Variable};
use pinn_net::{Network, Trial, WeightFile};
use pinn_problem::{MAX_WIDTH, Problem};
use pinn_symbolic::{Activation, TrialForm};
use serde::Serialize;

use crate::model::Description;
use crate::plan::output_names;
use crate::{Error, Solution};

/// The largest weight file that is read.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// How a network's weights are put to use.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Architecture {
    /// The formulas that it is fed with.
    pub inputs: Vec<String>,
    /// The widths of its hidden layers.
    pub hidden: Vec<usize>,
    /// What follows each hidden layer.
    pub activation: String,
    /// Whether neither the problem nor the weight file names the activation.
    pub activation_assumed: bool,
    /// The formula of each field.
    pub output: Vec<String>,
}

impl Solution {
    /// A perceptron from a PyTorch `state_dict`, in safetensors or as `torch.save` wrote it.
    ///
    /// The problem's `[network]` says how it is used. What that leaves out comes from the file if
    /// pinn wrote it, and is otherwise `tanh`, the bare coordinates and `net`.
    pub fn from_weights(problem: &Problem, path: impl AsRef<Path>) -> Result<Self, Error> {
        let (path, mut problem) = (path.as_ref(), problem.clone());
        let settings = problem.network().clone();
        let activation = settings.activation.as_deref().map(str::parse).transpose()?;
        let inputs = settings.inputs.as_ref().map_or(problem.domain().dimension(), Vec::len);
        let WeightFile { shape, weights, description } =
            WeightFile::import(&read_file(path)?, inputs).map_err(|e| Error::file(path, e))?;

        let (fallback, training) = match description.as_str() {
            "" => (bare_form(&mut problem)?, None),
            text => Description::parse(text)
                .and_then(|description| Ok((description.form(&mut problem)?, description.training)))
                .map_err(|cause| Error::file(path, cause))?,
        };
        let form = TrialForm {
            dimension: fallback.dimension,
            inputs: settings.inputs.unwrap_or(fallback.inputs),
            outputs: settings.output.unwrap_or(fallback.outputs),
            activation: activation.unwrap_or(fallback.activation),
        };
        let network = Network { form, shape, weights };
        refuse_misfit(&network, &problem).map_err(|cause| Error::file(path, cause))?;
        Ok(Self { training, ..Self::of_trial(problem, Trial::Network(network)) })
    }

    /// How the network is put together, unless this is a formula.
    pub fn architecture(&self) -> Option<Architecture> {
        let (network, names) = (self.network()?, self.problem.names());
        Some(Architecture {
            inputs: printed(&self.problem, &network.form.inputs, names),
            hidden: network.shape.hidden().to_vec(),
            activation: network.form.activation.to_string(),
            activation_assumed: self.training.is_none()
                && self.problem.network().activation.is_none(),
            output: printed(&self.problem, &network.form.outputs, &output_names(names)),
        })
    }
}

fn printed(problem: &Problem, exprs: &[Expr], names: &Names) -> Vec<String> {
    exprs.iter().map(|&expr| problem.graph().print(expr, names)).collect()
}

fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    let remedy = "give a .safetensors, .pt or .pth file of at most 1 GiB";
    let unreadable = |cause| Error::file(path, format!("{cause}; {remedy}"));
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(Error::file(path, format!("this cannot be a file of weights; {remedy}")));
    }
    fs::read(path).map_err(unreadable)
}

fn bare_form(problem: &mut Problem) -> Result<TrialForm, Error> {
    let (dimension, nets) = (problem.domain().dimension(), output_names(problem.names()).fields);
    let scope = problem.scope_mut();
    let inputs =
        (0..dimension).map(|axis| scope.graph_mut().variable(Variable::Coordinate(axis))).collect();
    let outputs = nets.iter().map(|text| scope.output(Source { origin: "output", text }));
    let outputs = outputs.collect::<Result<_, _>>()?;
    Ok(TrialForm { dimension, inputs, outputs, activation: Activation::Tanh })
}

fn refuse_misfit(Network { form, shape, .. }: &Network, problem: &Problem) -> Result<(), String> {
    let (names, hidden) = (problem.names(), shape.hidden());
    if shape.inputs() != form.inputs.len() {
        return Err(format!(
            "the network's first layer takes {}, but its inputs here are [{}]; list what it was \
             trained on as `inputs` under [network]",
            shape.inputs(),
            printed(problem, &form.inputs, names).join(", ")
        ));
    }
    if shape.outputs() != names.fields.len() {
        return Err(format!(
            "the network's last layer gives {}, but the unknowns are [{}]; it must give one value \
             for each",
            shape.outputs(),
            names.fields.join(", ")
        ));
    }
    if hidden.iter().any(|&width| width > MAX_WIDTH) {
        return Err(format!(
            "a layer may have at most {MAX_WIDTH} units, and these have {hidden:?}"
        ));
    }
    match &problem.network().hidden {
        Some(stated) if stated != hidden => Err(format!(
            "the hidden layers have the widths {hidden:?}, but network.hidden is {stated:?}; \
             correct that key, or leave it out"
        )),
        _ => Ok(()),
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { hidden, activation, .. } = self;
        let (inputs, output) = (self.inputs.join(", "), self.output.join(", "));
        write!(f, "inputs [{inputs}], hidden {hidden:?}, output [{output}], {activation}")?;
        match self.activation_assumed {
            true => write!(f, " (assumed; set network.activation if it had another)"),
            false => Ok(()),
        }
    }
}
