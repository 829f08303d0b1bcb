//! Takes one seed from wherever it was left to its result.

use std::path::{Path, PathBuf};

use super::{Destination, Run, Study};
use crate::checkpoint::{Checkpoints, Origin};
use crate::plan::Plan;
use crate::solve::{self, Journal};
use crate::store::{self, Claim};
use crate::{Error, Pause, Record, Solution};

/// What the seeds of a study share.
pub(super) struct Worker<'a> {
    pub study: &'a Study<'a>,
    pub plan: &'a Plan,
    pub origin: &'a Origin,
    pub pause: &'a Pause,
}

impl Worker<'_> {
    pub fn run(&self, seed: u64, path: Option<PathBuf>) -> Run {
        let mut run = Run { seed, path, solution: None, check: None, kept: None, failure: None };
        if let Err(error) = self.fill_and_save(&mut run) {
            (run.path, run.failure) = (None, Some(error));
        }
        run
    }

    fn resumes(&self) -> bool {
        matches!(self.study.destination, Some(Destination::Resume(_)))
    }

    fn go_on(&self) -> Result<(), Error> {
        if self.pause.is_asked() { Err(Error::Paused) } else { Ok(()) }
    }

    /// An error is one that leaves no result. Any other is recorded in `run`.
    fn fill_and_save(&self, run: &mut Run) -> Result<(), Error> {
        self.go_on()?;
        let may_replace =
            self.resumes() || matches!(self.study.destination, Some(Destination::Replace(_)));
        let claim = run.path.as_ref().map(|path| Claim::new(path, may_replace)).transpose()?;
        match run.path.clone().filter(|path| self.resumes() && store::is_trained(path)) {
            Some(path) => self.take_up(&path, run)?,
            None => self.pause.while_unsaved(|| self.train(claim.as_ref(), run))?,
        }
        if run.kept.is_some() {
            return Ok(());
        }
        if let Some(solution) = run.solution.as_ref().filter(|_| self.study.check) {
            self.go_on()?;
            match solution.check() {
                Ok(check) => run.check = Some(check),
                Err(error) => run.failure = Some(error),
            }
        }
        // A failure is recorded, but never in place of another run.
        run.path.take_if(|path| run.solution.is_none() && store::refuse_taken(path).is_err());
        let claim = claim.filter(|_| run.path.is_some());
        claim.map_or(Ok(()), |claim| claim.save_result(self.study.problem, run))
    }

    /// The model is saved at once, since the check may take long.
    fn train(&self, claim: Option<&Claim>, run: &mut Run) -> Result<(), Error> {
        let checkpoints = |path| Checkpoints::new(path, self.origin, run.seed, self.study.interval);
        let mut journal =
            Journal::new(self.study.observer, self.pause, run.path.as_deref().map(checkpoints));
        if self.resumes() {
            journal.resume()?;
        }
        match solve::run(self.plan, run.seed, journal) {
            Ok(solution) => {
                let solution = run.solution.insert(solution);
                claim.map_or(Ok(()), |claim| claim.save_model(self.study.problem, solution))?;
            }
            Err(error) if error.would_recur() => run.failure = Some(error),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Loads a trained model, and its result if that says all that is asked for.
    fn take_up(&self, path: &Path, run: &mut Run) -> Result<(), Error> {
        self.origin.admit_model(path)?;
        run.solution = Some(Solution::load(path, &[])?);
        run.kept = Record::saved_in(path)?.filter(|record| {
            record.failure().is_none() && (record.verdict().is_some() || !self.study.check)
        });
        Ok(())
    }
}
