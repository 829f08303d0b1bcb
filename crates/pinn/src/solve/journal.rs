//! What goes on beside training and never changes its course: the clock, the history of the loss,
//! the observer and the checkpoints.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::time::Instant;

use pinn_train::Stop;
use serde::{Deserialize, Serialize};

use super::snapshot::Snapshot;
use super::{Observer, Progress};
use crate::checkpoint::Checkpoints;
use crate::history::{History, Moment};
use crate::plan::Plan;
use crate::{Error, Pause};

/// A checkpoint holds one of these, or `None` before deep training: what comes earlier is done again.
#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    seconds: f64,
    history: Cow<'a, History>,
    snapshot: Snapshot<'a>,
}

pub(crate) struct Journal<'a> {
    observer: Observer<'a>,
    pause: &'a Pause,
    checkpoints: Option<Checkpoints<'a>>,
    /// What was loaded, until training has come that far. The clock stands still meanwhile.
    ahead: Option<Saved<'a>>,
    start: Instant,
    earlier_seconds: f64,
    pub(super) history: History,
    /// Whether some stage was ended early, so that no unbroken run would get to what follows.
    is_cut_short: bool,
    halt: Option<Error>,
}

impl<'a> Journal<'a> {
    pub fn new(
        observer: Observer<'a>,
        pause: &'a Pause,
        checkpoints: Option<Checkpoints<'a>>,
    ) -> Self {
        Self {
            observer,
            pause,
            checkpoints,
            ahead: None,
            start: Instant::now(),
            earlier_seconds: 0.0,
            history: History::default(),
            is_cut_short: false,
            halt: None,
        }
    }

    /// Goes on from the last checkpoint, if there is one.
    pub fn resume(&mut self) -> Result<(), Error> {
        if let Some(checkpoints) = &mut self.checkpoints {
            self.ahead = checkpoints.load::<Option<Saved>>()?.flatten();
        }
        Ok(())
    }

    /// Where training is to go on. The clock and the history then go on from there too.
    pub(super) fn catch_up(&mut self, plan: &Plan) -> Result<Option<Snapshot<'a>>, Error> {
        let Some((mut saved, checkpoints)) = self.ahead.take().zip(self.checkpoints.as_ref())
        else {
            return Ok(None);
        };
        if !saved.snapshot.fit_to(plan) {
            return Err(checkpoints.refusal("this machine chooses other inputs for the network"));
        }
        (self.start, self.earlier_seconds) = (Instant::now(), saved.seconds);
        self.history = saved.history.into_owned();
        Ok(Some(saved.snapshot))
    }

    pub(super) fn seconds(&self) -> f64 {
        match self.ahead {
            Some(_) => 0.0,
            None => self.earlier_seconds + self.start.elapsed().as_secs_f64(),
        }
    }

    pub(super) fn note(&mut self, step: u64, loss: f64) {
        self.history.note(Moment { step, seconds: self.seconds(), loss });
    }

    /// Called before each step. After a break, [`Journal::halted`] says whether the run has a result.
    pub(super) fn observe<'s>(
        &mut self,
        progress: Progress,
        is_out_of_time: bool,
        snapshot: impl FnOnce() -> Option<Snapshot<'s>>,
    ) -> ControlFlow<Stop> {
        self.note(progress.step, progress.loss);
        let is_paused = self.pause.is_asked();
        if !self.is_cut_short {
            self.halt = self.save_if_due(is_paused, snapshot).err();
        }
        let is_stopped = (self.observer)(progress).is_break();
        if is_paused || is_stopped && self.ahead.is_some() {
            self.halt.get_or_insert(Error::Paused);
        }
        let stop = match is_stopped || self.halt.is_some() {
            true => Some(Stop::Interrupted),
            false => is_out_of_time.then_some(Stop::Seconds),
        };
        self.is_cut_short |= stop.is_some();
        stop.map_or(ControlFlow::Continue(()), ControlFlow::Break)
    }

    fn save_if_due<'s>(
        &mut self,
        is_paused: bool,
        snapshot: impl FnOnce() -> Option<Snapshot<'s>>,
    ) -> Result<(), Error> {
        let Some(checkpoints) = &self.checkpoints else { return Ok(()) };
        if !is_paused && !checkpoints.is_due() {
            return Ok(());
        }
        let (began, seconds, history) =
            (Instant::now(), self.seconds(), Cow::Borrowed(&self.history));
        let saved = snapshot().map(|snapshot| Saved { seconds, history, snapshot });
        match &mut self.checkpoints {
            Some(checkpoints) if saved.is_some() || !checkpoints.is_current => {
                checkpoints.save(&saved, began)
            }
            _ => Ok(()),
        }
    }

    /// An error if the run was paused, or a checkpoint could not be written.
    pub(super) fn halted(&mut self) -> Result<(), Error> {
        self.halt.take().map_or(Ok(()), Err)
    }

    /// Why a run that met `error` has ended. A checkpoint that would only lead there again is removed.
    pub(super) fn failure(&self, error: Error) -> Error {
        let discarded = match &self.checkpoints {
            Some(checkpoints) if error.would_recur() => checkpoints.discard(),
            _ => Ok(()),
        };
        discarded.err().unwrap_or(error)
    }
}
