//! Runs on disk. A run is a folder with the problem, the model, its points and the result.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use pinn_loss::Collocation;
use pinn_problem::Problem;
use tempfile::NamedTempFile;

use crate::{Error, Record, Run, Solution};

pub(crate) const SEED_PREFIX: &str = "seed-";
pub(crate) const PROBLEM_FILE: &str = "problem.toml";
pub(crate) const MODEL_FILE: &str = "model.safetensors";
pub(crate) const RESULT_FILE: &str = "result.json";
pub(crate) const REPORT_FILE: &str = "report.html";
/// The key of the result that holds the problem as it was given, if training changes it.
pub(crate) const STARTED_FROM: &str = "started_from";
const POINTS_FILE: &str = "points.safetensors";
/// It stays after the run: two processes could each lock a different file if it were removed.
const LOCK_FILE: &str = ".lock";

/// Whether `folder` holds a trained model, which must not be lost by accident.
pub(crate) fn holds_model(folder: &Path) -> bool {
    folder.join(MODEL_FILE).exists()
}

/// Refuses a folder that holds a trained model.
pub(crate) fn refuse_taken(folder: &Path) -> Result<(), Error> {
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
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::file(
                folder,
                "another process is working on this run; wait for it, or choose another seed or folder",
            ));
        }
        let claim = Self { folder: folder.to_owned(), may_replace, _lock: lock };
        claim.refuse_taken().map(|()| claim)
    }

    fn refuse_taken(&self) -> Result<(), Error> {
        if self.may_replace { Ok(()) } else { refuse_taken(&self.folder) }
    }

    /// Writes a run of `problem`: its result, and the model if there is one.
    pub fn save_run(&self, problem: &Problem, run: &Run) -> Result<(), Error> {
        let Record(mut result) = Record::of(run);
        if !problem.fit().is_empty() {
            result[STARTED_FROM] = problem.to_toml_with_copies().0.into();
        }
        let solution = run.solution.as_ref();
        let mut files = solution.map_or_else(|| Ok(problem_files(problem)), Solution::files)?;
        files.push((RESULT_FILE.into(), format!("{result:#}").into_bytes()));
        self.write(&files)
    }

    /// Every file is written in full before an older one goes, so a full disk loses nothing. The
    /// old model goes first and the new one comes last, so a model never lies among another's files.
    fn write(&self, files: &[(String, Vec<u8>)]) -> Result<(), Error> {
        let draft = |(name, bytes): &(String, Vec<u8>)| {
            draft_of(&self.folder.join(name), |mut file| file.write_all(bytes))
        };
        let mut drafts = files.iter().map(draft).collect::<Result<Vec<_>, _>>()?;
        drafts.sort_by_key(|draft| draft.path.ends_with(MODEL_FILE));
        self.refuse_taken()?;
        for path in
            [MODEL_FILE, RESULT_FILE, POINTS_FILE, REPORT_FILE].map(|name| self.folder.join(name))
        {
            if path.exists() {
                fs::remove_file(&path).map_err(Error::writing(&path))?;
            }
        }
        drafts.into_iter().try_for_each(Draft::commit)
    }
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
        if holds_model(folder) {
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
