//! Runs on disk. A run is a folder with the problem, the model and the result.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use pinn_dsl::Source;
use pinn_expr::{Expr, Names};
use pinn_net::{Network, Trial, WeightFile};
use pinn_problem::Problem;
use pinn_symbolic::TrialForm;
use pinn_train::Training;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::plan::output_names;
use crate::{Error, Solution};

const PROBLEM_FILE: &str = "problem.toml";
const MODEL_FILE: &str = "model.safetensors";
const RESULT_FILE: &str = "result.json";
const FORMAT: u32 = 1;

/// What the model file says besides the weights.
#[derive(Serialize, Deserialize)]
struct Description {
    format: u32,
    coordinates: Vec<String>,
    fields: Vec<String>,
    activation: String,
    inputs: Vec<String>,
    output: Vec<String>,
    training: Option<Training>,
    /// The residuals as they were trained, each with its root mean square at its points.
    trained: Vec<(String, Option<f64>)>,
}

/// Whether `folder` holds a trained model, which must not be lost by accident.
pub(crate) fn holds_model(folder: &Path) -> bool {
    folder.join(MODEL_FILE).exists()
}

/// A file beside `path` that can take its place at once.
pub(crate) fn draft_of(path: &Path) -> Result<NamedTempFile, Error> {
    let folder = path.parent().unwrap_or(Path::new("."));
    // A temporary file is private by default, and this one is to become an ordinary file.
    tempfile::Builder::new()
        .make_in(folder, |path| fs::File::create_new(path))
        .map_err(Error::writing(path))
}

/// Writes every file in full before any replaces an older one, so a full disk loses nothing.
fn write_together(folder: &Path, files: &[(&str, Vec<u8>)]) -> Result<(), Error> {
    fs::create_dir_all(folder).map_err(Error::writing(folder))?;
    let mut drafts = Vec::new();
    for (name, bytes) in files {
        let path = folder.join(name);
        let mut draft = draft_of(&path)?;
        draft
            .write_all(bytes)
            .and_then(|()| draft.as_file().sync_all())
            .map_err(Error::writing(&path))?;
        drafts.push((draft, path));
    }
    let replace = |(draft, path): (NamedTempFile, PathBuf)| {
        draft.persist(&path).map(drop).map_err(|failure| Error::writing(&path)(failure.error))
    };
    drafts.into_iter().try_for_each(replace)
}

/// Writes a run: its result, and the model if there is one.
pub(crate) fn save_run(
    folder: &Path,
    problem: &Problem,
    solution: Option<&Solution>,
    result: &impl Serialize,
) -> Result<(), Error> {
    let result = serde_json::to_vec_pretty(result).map_err(|cause| Error::file(folder, cause))?;
    let mut files = vec![(PROBLEM_FILE, problem.to_toml().into_bytes()), (RESULT_FILE, result)];
    files.extend(solution.map(Solution::model_bytes).transpose()?.map(|bytes| (MODEL_FILE, bytes)));
    write_together(folder, &files)
}

/// Tells the residuals of one problem from those of another, however each was spelled.
fn residual_texts(problem: &Problem) -> Vec<String> {
    const LONGEST: usize = 4096;
    let print = |expr| problem.graph().print_within(expr, problem.names(), LONGEST);
    let domain = problem.domain().bounds();
    let equations =
        problem.equations().iter().map(|e| format!("{} in {domain:?}", print(e.residual)));
    equations
        .chain(problem.conditions().iter().map(|c| format!("{}: {}", c.name, print(c.residual))))
        .collect()
}

impl Solution {
    /// Writes the problem and the network to `folder`, which must not hold a model already.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        let folder = folder.as_ref();
        if holds_model(folder) {
            return Err(Error::file(
                folder,
                "holds a run already; remove it, or save to another folder",
            ));
        }
        write_together(
            folder,
            &[
                (PROBLEM_FILE, self.problem.to_toml().into_bytes()),
                (MODEL_FILE, self.model_bytes()?),
            ],
        )
    }

    fn model_bytes(&self) -> Result<Vec<u8>, Error> {
        let network = self
            .network()
            .ok_or_else(|| Error::Argument("only a network can be saved, not a formula".into()))?;
        let (graph, names) = (self.problem.graph(), self.problem.names());
        let print = |exprs: &[Expr], names: &Names| {
            exprs.iter().map(|&expr| graph.print(expr, names)).collect()
        };
        let trained = self.trained_rms.iter().flatten().map(|&rms| Some(rms));
        let description = Description {
            format: FORMAT,
            coordinates: names.coordinates.clone(),
            fields: names.fields.clone(),
            activation: network.form.activation.to_string(),
            inputs: print(&network.form.inputs, names),
            output: print(&network.form.outputs, &output_names(names)),
            training: self.training.clone(),
            trained: residual_texts(&self.problem).into_iter().zip(trained).collect(),
        };
        let description = serde_json::to_string(&description)
            .map_err(|cause| Error::Argument(cause.to_string()))?;
        Ok(WeightFile {
            shape: network.shape.clone(),
            weights: network.weights.clone(),
            description,
        }
        .to_bytes()?)
    }

    /// Opens a saved run, or a folder that holds exactly one. Each of `overrides` is `KEY=VALUE` and
    /// changes the problem that the network is judged against, never the network.
    pub fn load(folder: impl AsRef<Path>, overrides: &[String]) -> Result<Self, Error> {
        let folder = find_run(folder.as_ref())?;
        let problem = Problem::from_file(folder.join(PROBLEM_FILE), overrides)?;
        let path = folder.join(MODEL_FILE);
        let bytes = fs::read(&path).map_err(|cause| Error::file(&path, cause))?;
        Self::from_model(problem, &bytes).map_err(|cause| Error::file(&path, cause))
    }

    fn from_model(mut problem: Problem, bytes: &[u8]) -> Result<Self, Box<dyn std::error::Error>> {
        let WeightFile { shape, weights, description } = WeightFile::from_bytes(bytes)?;
        let description: serde_json::Value = serde_json::from_str(&description)?;
        if description["format"] != FORMAT {
            return Err(format!(
                "the model has format {}, which needs a newer pinn",
                description["format"]
            )
            .into());
        }
        let description: Description = serde_json::from_value(description)?;
        let names = problem.names();
        if (&description.coordinates, &description.fields) != (&names.coordinates, &names.fields) {
            let (fields, coordinates) =
                (description.fields.join(", "), description.coordinates.join(", "));
            return Err(format!("the model gives {fields} of {coordinates}, which are not the problem's unknowns and coordinates").into());
        }
        if (shape.inputs(), shape.outputs(), names.fields.len())
            != (description.inputs.len(), description.output.len(), shape.outputs())
        {
            return Err("the model's weights do not fit its formulas".into());
        }
        let scope = problem.scope_mut();
        let inputs = description
            .inputs
            .iter()
            .map(|text| scope.formula(Source { origin: "inputs", text }))
            .collect::<Result<_, _>>()?;
        let outputs = description
            .output
            .iter()
            .map(|text| scope.output(Source { origin: "output", text }))
            .collect::<Result<_, _>>()?;
        let form = TrialForm {
            dimension: description.coordinates.len(),
            inputs,
            outputs,
            activation: description.activation.parse()?,
        };

        let (texts, rms): (Vec<_>, Vec<_>) = description.trained.into_iter().unzip();
        let trained_rms =
            rms.into_iter().collect::<Option<_>>().filter(|_| texts == residual_texts(&problem));
        let trial = Trial::Network(Network { form, shape, weights });
        Ok(Self { problem, trial, training: description.training, trained_rms })
    }
}

fn find_run(folder: &Path) -> Result<PathBuf, Error> {
    if holds_model(folder) {
        return Ok(folder.to_owned());
    }
    let remedy = "give the folder of a run, such as runs/NAME/seed-0";
    let entries =
        fs::read_dir(folder).map_err(|cause| Error::file(folder, format!("{cause}; {remedy}")))?;
    let mut runs: Vec<PathBuf> =
        entries.flatten().map(|entry| entry.path()).filter(|path| holds_model(path)).collect();
    runs.sort();
    match &runs[..] {
        [run] => Ok(run.clone()),
        [] if folder.join(RESULT_FILE).exists() => Err(Error::file(
            folder,
            format!("this seed failed and has no model; {RESULT_FILE} says why"),
        )),
        [] => Err(Error::file(folder, format!("holds no trained model; {remedy}"))),
        [first, ..] => Err(Error::file(
            folder,
            format!("holds {} runs; name one, such as {}", runs.len(), first.display()),
        )),
    }
}
