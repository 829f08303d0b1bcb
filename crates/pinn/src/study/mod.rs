//! Several seeds of one problem, side by side.

mod worker;

use std::io::ErrorKind;
use std::ops::{ControlFlow, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{fs, thread};

use pinn_eval::{Check, Statistics, Verdict};
use pinn_problem::Problem;
use pinn_train::Training;
use serde::ser::{Serialize, SerializeMap, Serializer};

use self::worker::Worker;
use crate::checkpoint::{Checkpoints, Origin};
use crate::plan::Plan;
use crate::solve::Observer;
use crate::{Error, Moment, Pause, Progress, Record, Solution, device, memory, store};

/// The most seeds in one study.
pub(crate) const MAX_SEEDS: u64 = 100_000;
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(2);

/// Where runs are saved, each as `seed-N`.
#[derive(Clone, Debug)]
pub enum Destination {
    /// In this folder. A run that is there already is an error.
    Folder(PathBuf),
    /// In this folder, replacing runs of the same seeds.
    Replace(PathBuf),
    /// In this folder. A finished run is kept, and an unfinished one goes on to the weights that it
    /// would have had. One of another problem is an error.
    Resume(PathBuf),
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
    interval: Duration,
    pause: Option<&'a Pause>,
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
    /// Its check, if one was asked for and could be made.
    pub check: Option<Check>,
    /// Its saved result, if it had ended before the study was resumed. It is not checked again.
    pub kept: Option<Record>,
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
            interval: CHECKPOINT_INTERVAL,
            pause: None,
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

    /// Saves checkpoints, each model as soon as it is trained, and then its result.
    pub fn save_to(self, destination: Destination) -> Self {
        Self { destination: Some(destination), ..self }
    }

    /// Calls `observer` before each step. It may end that seed's training early.
    pub fn observe(self, observer: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync)) -> Self {
        Self { observer, ..self }
    }

    /// The time between checkpoints: 2 seconds, unless writing one takes over a twentieth of that.
    pub fn checkpoint_every(self, interval: Duration) -> Self {
        Self { interval, ..self }
    }

    /// Lets `pause` end the study so that it can be resumed.
    pub fn pause_on(self, pause: &'a Pause) -> Self {
        Self { pause: Some(pause), ..self }
    }

    /// Runs every seed. An error is one that no seed could get past.
    pub fn run(self) -> Result<Outcome, Error> {
        if self.seeds.is_empty() || self.seeds.end() - self.seeds.start() >= MAX_SEEDS {
            return Err(Error::Argument(format!("a study takes from 1 to {MAX_SEEDS} seeds")));
        }
        self.problem.admit()?;
        device::open(self.problem)?;
        let (plan, threads) = (Plan::new(self.problem)?, rayon::current_num_threads());
        let workers = memory::seeds_that_fit(&plan, threads.min(self.seeds.clone().count()))?;
        let origin = Origin::of(self.problem);
        let folder = self
            .destination
            .as_ref()
            .map(|destination| self.make_folder(destination, &origin))
            .transpose()?;

        let never = Pause::default();
        let pause = self.pause.unwrap_or(&never);
        if let Some(folder) = &folder {
            pause.folder.get_or_init(|| folder.clone());
        }
        let worker = Worker { study: &self, plan: &plan, origin: &origin, pause };
        let queue = Mutex::new(self.seeds.clone());
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let path = |seed| folder.as_deref().map(|folder| run_path(folder, seed));
        let work = || std::iter::from_fn(next).map(|seed| worker.run(seed, path(seed))).collect();
        let mut runs: Vec<Run> =
            if workers == 1 { work() } else { on_separate_pools(workers, threads, work)? };
        runs.sort_by_key(|run| run.seed);
        if runs.iter().any(|run| matches!(run.failure, Some(Error::Paused))) {
            let mut failures = runs.into_iter().filter_map(|run| run.failure);
            let unsaved = failures.find(|failure| matches!(failure, Error::Write { .. }));
            return Err(unsaved.unwrap_or(Error::Paused));
        }

        let statistics = Record::statistics(&runs.iter().map(Record::of).collect::<Vec<_>>());
        Ok(Outcome { runs, statistics })
    }

    /// Refuses before any seed is trained, if one would have nowhere to go or could not go on.
    fn make_folder(&self, destination: &Destination, origin: &Origin) -> Result<PathBuf, Error> {
        let folder = match destination {
            Destination::NewFolder(name) => return new_folder(name),
            Destination::Folder(folder)
            | Destination::Replace(folder)
            | Destination::Resume(folder) => folder,
        };
        for (seed, path) in self.seeds.clone().map(|seed| (seed, run_path(folder, seed))) {
            match destination {
                Destination::Folder(_) => store::refuse_taken(&path)?,
                Destination::Resume(_) if store::is_trained(&path) => origin.admit_model(&path)?,
                Destination::Resume(_) => {
                    Checkpoints::new(&path, origin, seed, self.interval).load::<()>()?;
                }
                _ => {}
            }
        }
        fs::create_dir_all(folder).map_err(Error::writing(folder))?;
        Ok(folder.clone())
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

    pub(crate) fn history(&self) -> &[Moment] {
        self.solution.as_ref().map_or(&[], Solution::history)
    }
}

impl Serialize for Run {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(kept) = &self.kept {
            return kept.serialize(serializer);
        }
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
        let verdict = |run: &Run| match &run.kept {
            Some(kept) => kept.verdict(),
            None => run.check.as_ref().map(|check| check.verdict),
        };
        self.runs.iter().filter_map(verdict).max()
    }
}
