//! Runs on disk. A run is a folder with the problem, the model, its points and the result.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use pinn_loss::Collocation;
use pinn_problem::Problem;
use serde::Serialize;
use tempfile::NamedTempFile;

use crate::{Error, Solution};

const PROBLEM_FILE: &str = "problem.toml";
const MODEL_FILE: &str = "model.safetensors";
const POINTS_FILE: &str = "points.safetensors";
const RESULT_FILE: &str = "result.json";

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
fn write_together(folder: &Path, files: &[(String, Vec<u8>)]) -> Result<(), Error> {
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

/// The problem and a copy of what it refers to, so that the run is whole wherever it goes.
fn problem_files(problem: &Problem) -> Vec<(String, Vec<u8>)> {
    let (text, copies) = problem.to_toml_with_copies();
    let copies = copies.into_iter().map(|(name, bytes)| (name, bytes.to_vec()));
    copies.chain([(PROBLEM_FILE.into(), text.into_bytes())]).collect()
}

/// Writes a run: its result, and the model if there is one.
pub(crate) fn save_run(
    folder: &Path,
    problem: &Problem,
    solution: Option<&Solution>,
    result: &impl Serialize,
) -> Result<(), Error> {
    let result = serde_json::to_vec_pretty(result).map_err(|cause| Error::file(folder, cause))?;
    let mut files = vec![(RESULT_FILE.into(), result)];
    files.extend(solution.map_or_else(|| Ok(problem_files(problem)), Solution::files)?);
    write_together(folder, &files)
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
        write_together(folder, &self.files()?)
    }

    /// The model comes last: a folder that holds one is a whole run.
    fn files(&self) -> Result<Vec<(String, Vec<u8>)>, Error> {
        let mut files = problem_files(&self.problem);
        if let Some(points) = &self.points {
            files.push((POINTS_FILE.into(), points.to_bytes(&self.problem)?));
        }
        files.push((MODEL_FILE.into(), self.model_bytes()?));
        Ok(files)
    }

    /// Opens a saved run, or a folder that holds exactly one. Each of `overrides` is `KEY=VALUE` and
    /// changes the problem that the network is judged against, never the network.
    pub fn load(folder: impl AsRef<Path>, overrides: &[String]) -> Result<Self, Error> {
        let folder = find_run(folder.as_ref())?;
        let problem = Problem::from_file(folder.join(PROBLEM_FILE), overrides)?;
        let path = folder.join(MODEL_FILE);
        let bytes = fs::read(&path).map_err(|cause| Error::file(&path, cause))?;
        let solution =
            Self::from_model(problem, &bytes).map_err(|cause| Error::file(&path, cause))?;

        let path = folder.join(POINTS_FILE);
        let points = match fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            Err(cause) => return Err(Error::file(&path, cause)),
            Ok(bytes) => Collocation::from_bytes(&bytes, &solution.problem)
                .map_err(|cause| Error::file(&path, cause))?,
        };
        Ok(Self { points, ..solution })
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
