//! Several seeds of one problem, side by side.

use std::io::ErrorKind;
use std::ops::{ControlFlow, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, thread};

use pinn_eval::{Check, Statistics, Verdict};
use pinn_problem::Problem;
use pinn_train::Training;
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::plan::Plan;
use crate::solve::{self, Observer};
use crate::store::{self, Claim};
use crate::{Error, History, Progress, Record, Solution, memory};

/// The most seeds in one study.
pub(crate) const MAX_SEEDS: u64 = 100_000;

/// Where runs are saved, each as `seed-N`.
#[derive(Clone, Debug)]
pub enum Destination {
    /// In this folder. A run that is there already is an error.
    Folder(PathBuf),
    /// In this folder, replacing runs of the same seeds.
    Replace(PathBuf),
    /// In a new folder of this name, with `-2`, `-3`, ... added if the name is taken.
    NewFolder(PathBuf),
}

/// Trains, checks and saves some seeds, in parallel.
#[must_use]
pub struct Study<'a> {
    problem: &'a Problem,
    seeds: RangeInclusive<u64>,
    check: bool,
    destination: Option<Destination>,
    observer: Observer<'a>,
}

/// One seed of a [`Study`].
#[derive(Debug)]
pub struct Run {
    /// The seed.
    pub seed: u64,
    /// Where it was saved.
    pub path: Option<PathBuf>,
    /// The network, if training ended well.
    pub solution: Option<Solution>,
    /// The loss as training went. It is not saved.
    pub history: History,
    /// Its check, if one was asked for and could be made.
    pub check: Option<Check>,
    /// Why it was not trained, checked or saved.
    pub failure: Option<Error>,
}

/// What a [`Study`] found.
#[derive(Debug, serde::Serialize)]
pub struct Outcome {
    /// By rising seed. Those that failed are among them.
    pub runs: Vec<Run>,
    /// Median and range over all of them.
    pub statistics: Statistics,
}

impl<'a> Study<'a> {
    /// Seed 0, checked and not saved.
    pub fn new(problem: &'a Problem) -> Self {
        Self {
            problem,
            seeds: 0..=0,
            check: true,
            destination: None,
            observer: &|_| ControlFlow::Continue(()),
        }
    }

    /// The seeds to run.
    pub fn seeds(self, seeds: RangeInclusive<u64>) -> Self {
        Self { seeds, ..self }
    }

    /// Whether each network is checked.
    pub fn check(self, check: bool) -> Self {
        Self { check, ..self }
    }

    /// Saves each run as soon as it ends.
    pub fn save_to(self, destination: Destination) -> Self {
        Self { destination: Some(destination), ..self }
    }

    /// Calls `observer` before each step. It may end that seed's training early.
    pub fn observe(self, observer: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync)) -> Self {
        Self { observer, ..self }
    }

    /// Runs every seed. An error is one that no seed could get past.
    pub fn run(self) -> Result<Outcome, Error> {
        if self.seeds.is_empty() || self.seeds.end() - self.seeds.start() >= MAX_SEEDS {
            return Err(Error::Argument(format!("a study takes from 1 to {MAX_SEEDS} seeds")));
        }
        self.problem.admit()?;
        let (plan, threads) = (Plan::new(self.problem)?, rayon::current_num_threads());
        let workers = memory::seeds_that_fit(&plan, threads.min(self.seeds.clone().count()))?;
        let folder = self
            .destination
            .as_ref()
            .map(|destination| self.make_folder(destination))
            .transpose()?;

        let queue = Mutex::new(self.seeds.clone());
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || {
            std::iter::from_fn(next)
                .map(|seed| self.run_seed(&plan, seed, folder.as_deref()))
                .collect()
        };
        let mut runs: Vec<Run> =
            if workers == 1 { work() } else { on_separate_pools(workers, threads, work)? };
        runs.sort_by_key(|run| run.seed);

        let statistics = Record::statistics(&runs.iter().map(Record::of).collect::<Vec<_>>());
        Ok(Outcome { runs, statistics })
    }

    /// Refuses before any seed is trained, if one would have nowhere to go.
    fn make_folder(&self, destination: &Destination) -> Result<PathBuf, Error> {
        let folder = match destination {
            Destination::NewFolder(name) => return new_folder(name),
            Destination::Folder(folder) => {
                self.seeds
                    .clone()
                    .try_for_each(|seed| store::refuse_taken(&run_path(folder, seed)))?;
                folder
            }
            Destination::Replace(folder) => folder,
        };
        fs::create_dir_all(folder).map_err(Error::writing(folder))?;
        Ok(folder.clone())
    }

    fn run_seed(&self, plan: &Plan, seed: u64, folder: Option<&Path>) -> Run {
        let path = folder.map(|folder| run_path(folder, seed));
        let mut run = Run {
            seed,
            path,
            solution: None,
            history: History::default(),
            check: None,
            failure: None,
        };
        if let Err(error) = self.fill_and_save(plan, &mut run) {
            (run.path, run.failure) = (None, Some(error));
        }
        run
    }

    /// An error is one of saving. Any other is recorded in `run`.
    fn fill_and_save(&self, plan: &Plan, run: &mut Run) -> Result<(), Error> {
        let may_replace = matches!(self.destination, Some(Destination::Replace(_)));
        let claim = run.path.as_ref().map(|path| Claim::new(path, may_replace)).transpose()?;
        let history = Mutex::new(&mut run.history);
        let solved = solve::run(plan, run.seed, &|progress| {
            history.lock().unwrap_or_else(PoisonError::into_inner).note(progress);
            (self.observer)(progress)
        });
        match solved {
            Ok(solution) => {
                match self.check.then(|| solution.check()).transpose() {
                    Ok(check) => run.check = check,
                    Err(error) => run.failure = Some(error),
                }
                run.solution = Some(solution);
            }
            Err(error) => run.failure = Some(error),
        }
        // A failure is recorded, but never in place of a model.
        run.path.take_if(|path| run.solution.is_none() && store::holds_model(path));
        claim
            .filter(|_| run.path.is_some())
            .map_or(Ok(()), |claim| claim.save_run(self.problem, run))
    }
}

/// Gives each worker its own share of the threads. In one pool, a thread that waited for half a
/// step could take up a whole other seed, and the waiting seed's clock would run on.
fn on_separate_pools(
    workers: usize,
    threads: usize,
    work: impl Fn() -> Vec<Run> + Sync,
) -> Result<Vec<Run>, Error> {
    let pool =
        |worker| rayon::ThreadPoolBuilder::new().num_threads((threads + worker) / workers).build();
    let pools = (0..workers).map(pool).collect::<Result<Vec<_>, _>>()?;
    thread::scope(|scope| {
        let handles: Vec<_> =
            pools.iter().map(|pool| scope.spawn(|| pool.install(&work))).collect();
        let join = |handle: thread::ScopedJoinHandle<_>| {
            handle.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        Ok(handles.into_iter().flat_map(join).collect())
    })
}

fn run_path(folder: &Path, seed: u64) -> PathBuf {
    folder.join(format!("{}{seed}", store::SEED_PREFIX))
}

fn new_folder(name: &Path) -> Result<PathBuf, Error> {
    name.parent().map_or(Ok(()), fs::create_dir_all).map_err(Error::writing(name))?;
    let (mut folder, mut number) = (name.to_owned(), 1);
    loop {
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            made => return made.map(|()| folder).map_err(Error::writing(name)),
        }
        folder = name.as_os_str().to_owned().into();
        folder.as_mut_os_string().push(format!("-{number}"));
    }
}

impl Run {
    /// What training did, if it ended well.
    pub fn training(&self) -> Option<&Training> {
        self.solution.as_ref()?.training()
    }
}

impl Serialize for Run {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("seed", &self.seed)?;
        map.serialize_entry("path", &self.path.as_ref().map(|path| path.to_string_lossy()))?;
        map.serialize_entry("training", &self.training())?;
        let fitted = self.solution.as_ref().and_then(|solution| solution.fitted().ok());
        map.serialize_entry("fitted", &fitted)?;
        map.serialize_entry("check", &self.check)?;
        map.serialize_entry("failure", &self.failure.as_ref().map(Error::to_string))?;
        map.end()
    }
}

impl Outcome {
    /// The worst verdict, if any seed has one.
    pub fn verdict(&self) -> Option<Verdict> {
        self.runs.iter().filter_map(|run| Some(run.check.as_ref()?.verdict)).max()
    }
}
