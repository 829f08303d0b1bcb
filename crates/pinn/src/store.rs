//! Runs on disk. A run is a folder with the problem, the model, its points and the result.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use pinn_loss::Collocation;
use pinn_problem::Problem;
use tempfile::NamedTempFile;

use crate::{Error, Record, Run, Solution, history};

pub(crate) const SEED_PREFIX: &str = "seed-";
pub(crate) const PROBLEM_FILE: &str = "problem.toml";
pub(crate) const MODEL_FILE: &str = "model.safetensors";
pub(crate) const RESULT_FILE: &str = "result.json";
pub(crate) const REPORT_FILE: &str = "report.html";
pub(crate) const CHECKPOINT_FILE: &str = "checkpoint.bin";
/// The problem as it was given, if training changes it.
const START_FILE: &str = "start.toml";
const HISTORY_FILE: &str = "history.csv";
const POINTS_FILE: &str = "points.safetensors";
/// It stays after the run: two processes could each lock a different file if it were removed.
const LOCK_FILE: &str = ".lock";
const DRAFT_PREFIX: &str = ".pinn-draft-";

/// Whether `folder` holds a trained model, which must not be lost by accident.
pub(crate) fn holds_model(folder: &Path) -> bool {
    folder.join(MODEL_FILE).exists()
}

/// Whether `folder` holds a run whose training has not ended.
pub(crate) fn holds_checkpoint(folder: &Path) -> bool {
    folder.join(CHECKPOINT_FILE).exists()
}

/// Whether it holds a model, and no run that is to replace it.
pub(crate) fn is_trained(folder: &Path) -> bool {
    holds_model(folder) && !holds_checkpoint(folder)
}

/// The file of the problem that the run in `folder` started from.
pub(crate) fn first_problem(folder: &Path) -> PathBuf {
    Some(folder.join(START_FILE)).filter(|path| path.exists()).unwrap_or(folder.join(PROBLEM_FILE))
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|cause| Error::file(path, cause))
}

pub(crate) fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(|cause| Error::file(path, cause)),
    }
}

pub(crate) fn remove_if_there(path: &Path) -> Result<(), Error> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(Error::writing(path)),
    }
}

/// Refuses a folder that holds a run, finished or not.
pub(crate) fn refuse_taken(folder: &Path) -> Result<(), Error> {
    let cause = "holds an unfinished run; pass --resume to go on with it, or --force to replace it";
    if holds_checkpoint(folder) || holds_model(folder) && !folder.join(RESULT_FILE).exists() {
        return Err(Error::file(folder, cause));
    }
    refuse_model(folder)
}

fn refuse_model(folder: &Path) -> Result<(), Error> {
    let cause = "holds a run already; choose another folder, or pass --force to replace it";
    if holds_model(folder) { Err(Error::file(folder, cause)) } else { Ok(()) }
}

/// A file that has been written in full beside its place. If it is dropped, it is removed.
pub(crate) struct Draft {
    file: NamedTempFile,
    path: PathBuf,
}

pub(crate) fn draft_of(
    path: &Path,
    write: impl FnOnce(&File) -> io::Result<()>,
) -> Result<Draft, Error> {
    let folder = path.parent().unwrap_or(Path::new("."));
    // A temporary file is private by default, and this one is to become an ordinary file.
    let file = tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .make_in(folder, |path| File::create_new(path))
        .map_err(Error::writing(path))?;
    write(file.as_file()).and_then(|()| file.as_file().sync_all()).map_err(Error::writing(path))?;
    Ok(Draft { file, path: path.to_owned() })
}

impl Draft {
    /// Takes the place of whatever is there, at once.
    pub fn commit(self) -> Result<(), Error> {
        let Self { file, path } = self;
        file.persist(&path).map(drop).map_err(|failure| Error::writing(&path)(failure.error))
    }
}

/// The folder of a run, which no other process can claim until this is dropped or its process dies.
pub(crate) struct Claim {
    folder: PathBuf,
    may_replace: bool,
    _lock: File,
}

impl Claim {
    pub fn new(folder: &Path, may_replace: bool) -> Result<Self, Error> {
        fs::create_dir_all(folder).map_err(Error::writing(folder))?;
        let lock = File::options().append(true).create(true).open(folder.join(LOCK_FILE));
        let lock = lock.map_err(Error::writing(folder))?;
        // Some network file systems have no locks. There, only the look before saving protects a run.
        match lock.try_lock() {
            Ok(()) => remove_drafts(folder)?,
            Err(TryLockError::Error(_)) => {}
            Err(TryLockError::WouldBlock) => {
                return Err(Error::file(
                    folder,
                    "another process is working on this run; wait for it, or choose another seed or folder",
                ));
            }
        }
        if !may_replace {
            refuse_taken(folder)?;
        }
        Ok(Self { folder: folder.to_owned(), may_replace, _lock: lock })
    }

    /// Writes all but the result of a run of `problem`.
    pub fn save_model(&self, problem: &Problem, solution: &Solution) -> Result<(), Error> {
        let mut files = solution.files()?;
        if !problem.fit().is_empty() {
            files.push((START_FILE.into(), problem.to_toml_with_copies().0.into_bytes()));
        }
        self.write(&files)
    }

    /// Writes the result of a run of `problem`, and the problem too if no model brought it.
    pub fn save_result(&self, problem: &Problem, run: &Run) -> Result<(), Error> {
        let result = format!("{:#}", Record::of(run).0).into_bytes();
        match run.solution {
            Some(_) => self.draft(RESULT_FILE, &result)?.commit(),
            None => {
                self.write(&[problem_files(problem), vec![(RESULT_FILE.into(), result)]].concat())
            }
        }
    }

    fn draft(&self, name: &str, bytes: &[u8]) -> Result<Draft, Error> {
        draft_of(&self.folder.join(name), |mut file| file.write_all(bytes))
    }

    /// Every file is written in full before an older one goes, so a full disk loses nothing. The
    /// old model goes first and the new one comes last, so a model never lies among another's files.
    fn write(&self, files: &[(String, Vec<u8>)]) -> Result<(), Error> {
        let drafts = files.iter().map(|(name, bytes)| self.draft(name, bytes));
        let mut drafts = drafts.collect::<Result<Vec<_>, _>>()?;
        drafts.sort_by_key(|draft| draft.path.ends_with(MODEL_FILE));
        if !self.may_replace {
            refuse_model(&self.folder)?;
        }
        let remove = |name| remove_if_there(&self.folder.join(name));
        [MODEL_FILE, RESULT_FILE, POINTS_FILE, HISTORY_FILE, START_FILE, REPORT_FILE]
            .into_iter()
            .try_for_each(remove)?;
        drafts.into_iter().try_for_each(Draft::commit)?;
        remove(CHECKPOINT_FILE)
    }
}

/// Those of a process that was killed as it wrote them.
fn remove_drafts(folder: &Path) -> Result<(), Error> {
    let entries = fs::read_dir(folder).map_err(Error::writing(folder))?.flatten();
    let mut drafts =
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX));
    drafts.try_for_each(|draft| remove_if_there(&draft.path()))
}

/// The problem and a copy of what it refers to, so that the run is whole wherever it goes.
fn problem_files(problem: &Problem) -> Vec<(String, Vec<u8>)> {
    let (text, copies) = problem.to_toml_with_copies();
    let copies = copies.into_iter().map(|(name, bytes)| (name, bytes.to_vec()));
    copies.chain([(PROBLEM_FILE.into(), text.into_bytes())]).collect()
}

impl Solution {
    /// Writes the problem and the network to `folder`, which must not hold a model already.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        let folder = folder.as_ref();
        if holds_model(folder) || holds_checkpoint(folder) {
            return Err(Error::file(
                folder,
                "holds a run already; remove it, or save to another folder",
            ));
        }
        let files = self.files()?;
        Claim::new(folder, false)?.write(&files)
    }

    fn files(&self) -> Result<Vec<(String, Vec<u8>)>, Error> {
        let mut files = problem_files(&self.problem);
        if let Some(points) = &self.points {
            files.push((POINTS_FILE.into(), points.to_bytes(&self.problem)?));
        }
        if !self.history.is_empty() {
            let csv = history::to_csv(&self.history).map_err(io::Error::from);
            files.push((HISTORY_FILE.into(), csv.map_err(Error::writing(HISTORY_FILE.as_ref()))?));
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
        let mut solution =
            Self::from_model(problem, &read(&path)?).map_err(|cause| Error::file(&path, cause))?;

        let path = folder.join(POINTS_FILE);
        if let Some(bytes) = read_if_there(&path)? {
            solution.points = Collocation::from_bytes(&bytes, &solution.problem)
                .map_err(|cause| Error::file(&path, cause))?;
        }
        let path = folder.join(HISTORY_FILE);
        solution.history = history::from_csv(&read_if_there(&path)?.unwrap_or_default())
            .map_err(|cause| Error::file(&path, format!("{cause}; mend it or remove it")))?;
        Ok(solution)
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
        [] if holds_checkpoint(folder) => Err(Error::file(
            folder,
            "this run has no model yet; wait for it, or go on with `pinn solve --resume`",
        )),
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
