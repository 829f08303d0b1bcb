//! Trains all the weights of a network in rounds. Between rounds it looks at fresh points, and may
//! redraw or add points, widen the network, start again, or stop.

use pinn_loss::Collocation;
use pinn_net::{Real, Trial};
use pinn_problem::Keep;
use pinn_train::Stop;
use serde::{Deserialize, Serialize};

use super::schedule::{Change, Patience};
use super::snapshot::Snapshot;
use super::trainer::{Revive, Trainer};
use super::{Candidate, Job, WORTH_A_LOOK, reason_to_stop, start};
use crate::Error;

/// Near the goal the error is estimated at least once in this many rounds: it may fall while a
/// singular spot holds the loss up.
const LONGEST_UNSEEN: usize = 10;
/// More training is not expected to lower the residuals by more than this.
const WIDEST_GAP: f64 = 300.0;

/// What is carried from one round to the next, apart from the [`Trainer`].
#[derive(Clone, Serialize, Deserialize)]
pub struct Rounds {
    pub points: Collocation,
    /// The root loss at fresh points at which the error is next estimated.
    goal: Option<f64>,
    unseen: usize,
    patience: Patience,
    /// With the loss that it is ranked by.
    kept: Option<(f64, Candidate)>,
    /// The latest network that meets the tolerance, while training goes on toward a proof.
    unproved: Option<Candidate>,
}

pub(super) fn train<T: Real>(
    job: &mut Job,
    resumed: Option<Snapshot>,
    revive: Revive<T>,
) -> Result<(Candidate, Stop), Error> {
    let (plan, promised) = (job.plan, job.plan.problem.train().steps);
    let (mut trainer, mut rounds) = begin(job, resumed, revive)?;
    let mut objective = trainer.take_up(&rounds.points)?;
    loop {
        let (mut candidate, stop) = trainer.round(job, &mut objective, &rounds)?;
        let is_last =
            matches!(stop, Stop::Seconds | Stop::Interrupted) || promised == Some(job.steps);
        let survey = (promised.is_none() || plan.freedom.redraw)
            .then(|| trainer.state.survey(plan))
            .transpose()?;
        let fresh = survey.as_ref().map_or(candidate.loss, |survey| survey.loss);
        let covers_all_times = trainer.state.schedule.horizon == 1.0;

        let (mut change, mut is_in_vain) = (Change::None, false);
        if let Some(goal) = rounds.goal.filter(|_| !is_last) {
            change = trainer.state.schedule.after_round(candidate.loss, fresh, goal);
            is_in_vain = rounds.patience.has_run_out(plan, change, fresh);
            rounds.unseen += 1;
            let is_due =
                change == Change::Wider || stop == Stop::Stalled || rounds.unseen >= LONGEST_UNSEEN;
            if covers_all_times
                && fresh.sqrt() <= goal * if is_due { WORTH_A_LOOK } else { 1.0 }
                && let Some(stop) = rounds.look_at(job, &mut candidate, fresh)?
            {
                return Ok((candidate, stop));
            }
        }

        // Losses at different points can be compared only at fresh ones.
        let loss =
            if plan.freedom.redraw || plan.freedom.add_points { fresh } else { candidate.loss };
        let rank = if covers_all_times && !loss.is_nan() { loss } else { f64::INFINITY };
        let kept = rounds.kept.take().filter(|best| plan.keep == Keep::Best && best.0 < rank);
        let best = kept.unwrap_or((rank, candidate));
        trainer.end_warm_up()?;
        let has_changed = trainer.apply(change)?;
        let is_stuck = stop == Stop::Stalled && !has_changed && !plan.freedom.redraw;
        let is_spent = change == Change::Restart || change == Change::Wider && !has_changed;
        if is_last || is_in_vain || is_stuck || is_spent && rounds.unproved.is_some() {
            return Ok(match rounds.unproved {
                Some(unproved) => (unproved, if is_last { stop } else { Stop::Tolerance }),
                None => (best.1, if is_last { stop } else { Stop::Stalled }),
            });
        }
        rounds.kept = Some(best);
        if change == Change::Restart {
            trainer.prepare(job)?;
        }
        let survey = survey.filter(|_| plan.freedom.redraw || has_changed);
        // The weight of the data changes with every round, and a field may come to rest on a root.
        let is_outdated =
            survey.is_some() || !plan.problem.data().is_empty() || start::is_partial(&plan.problem);
        if let Some(survey) = survey {
            let is_current = covers_all_times && !has_changed;
            rounds.points = trainer.state.redraw(plan, survey, rounds.points, is_current)?;
        }
        if is_outdated {
            objective = trainer.take_up(&rounds.points)?;
        }
    }
}

fn begin<'a, T: Real>(
    job: &Job<'a, '_>,
    resumed: Option<Snapshot>,
    revive: Revive<T>,
) -> Result<(Trainer<'a, T>, Rounds), Error> {
    if let Some(Snapshot { rounds, trainer, descent, memory, .. }) = resumed {
        let trainer = Trainer::resumed(job.plan, trainer.into_owned(), &descent, &memory, revive)?;
        return Ok((trainer, rounds.into_owned()));
    }
    let mut trainer = Trainer::new(job.plan, job.seed, revive)?;
    trainer.prepare(job)?;
    let rounds = Rounds {
        points: trainer.state.first_points(job.plan)?,
        goal: job.plan.problem.train().steps.is_none().then(|| job.aim()),
        unseen: 0,
        patience: Patience::default(),
        kept: None,
        unproved: None,
    };
    Ok((trainer, rounds))
}

impl Rounds {
    pub(super) fn candidates(&mut self) -> impl Iterator<Item = &mut Candidate> {
        self.kept.iter_mut().map(|kept| &mut kept.1).chain(&mut self.unproved)
    }

    /// Estimates the error. Gives the reason to stop here, or else sets the next goal.
    fn look_at(
        &mut self,
        job: &Job,
        candidate: &mut Candidate,
        fresh: f64,
    ) -> Result<Option<Stop>, Error> {
        let estimated = job.estimate(candidate)?;
        let mut shortfall = estimated.shortfall;
        if let Some(stop) = reason_to_stop(estimated) {
            let Some(gap) = gap_to_proof(job, candidate, stop)? else { return Ok(Some(stop)) };
            (shortfall, self.unproved) = (gap, Some(candidate.clone()));
        }
        self.unseen = 0;
        self.goal = Some(fresh.sqrt() * (0.7 / shortfall).clamp(0.2, 0.85));
        Ok(None)
    }
}

/// How many times smaller the residuals must get for a proof, if that is worth more training.
fn gap_to_proof(job: &Job, candidate: &Candidate, stop: Stop) -> Result<Option<f64>, Error> {
    let (Stop::Tolerance, Some(estimated)) = (stop, &candidate.estimated) else {
        return Ok(None);
    };
    let gap = job.checker()?.proof_gap(&Trial::Network(candidate.network.clone()), estimated)?;
    Ok(gap.filter(|&gap| 1.0 < gap && gap <= WIDEST_GAP))
}
