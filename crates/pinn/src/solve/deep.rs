//! Trains all the weights of a network in rounds. Between rounds it looks at fresh points, and may
//! redraw or add points, widen the network, start again, or stop.

use pinn_net::Real;
use pinn_problem::Keep;
use pinn_train::Stop;

use super::schedule::Change;
use super::trainer::{MakeOptimizer, Trainer};
use super::{Candidate, Job, WORTH_A_LOOK, reason_to_stop};
use crate::Error;

/// Near the goal the error is estimated at least once in this many rounds: it may fall while a
/// singular spot holds the loss up.
const LONGEST_UNSEEN: usize = 10;

pub(super) fn train<T: Real>(
    job: &mut Job,
    make_optimizer: MakeOptimizer<T>,
) -> Result<(Candidate, Stop), Error> {
    let (plan, promised) = (job.plan, job.plan.problem.train().steps);
    let mut trainer = Trainer::new(plan, job.seed, make_optimizer);
    trainer.prepare(job)?;
    let mut points = trainer.first_points()?;
    let mut objective = trainer.objective(&points)?;
    // The root loss at fresh points at which the error is next estimated.
    let mut goal = promised.is_none().then(|| job.aim());
    let mut rounds_unseen = 0;
    let mut kept: Option<(f64, Candidate)> = None;
    loop {
        let (mut candidate, stop) = trainer.round(job, &mut objective, &points)?;
        let is_last =
            matches!(stop, Stop::Seconds | Stop::Interrupted) || promised == Some(job.steps);
        let survey =
            (goal.is_some() || plan.freedom.redraw).then(|| trainer.survey()).transpose()?;
        let fresh = survey.as_ref().map_or(candidate.loss, |survey| survey.loss);
        let covers_all_times = trainer.schedule.horizon == 1.0;

        let mut change = Change::None;
        if let Some(goal) = goal.as_mut().filter(|_| !is_last) {
            change = trainer.schedule.after_round(candidate.loss, fresh, *goal);
            rounds_unseen += 1;
            let is_due =
                change == Change::Wider || stop == Stop::Stalled || rounds_unseen >= LONGEST_UNSEEN;
            if covers_all_times && fresh.sqrt() <= *goal * if is_due { WORTH_A_LOOK } else { 1.0 } {
                rounds_unseen = 0;
                let estimated = job.estimate(&mut candidate)?;
                if let Some(stop) = reason_to_stop(estimated) {
                    return Ok((candidate, stop));
                }
                *goal = fresh.sqrt() * (0.7 / estimated.shortfall).clamp(0.2, 0.85);
            }
        }

        // Losses at different points can be compared only at fresh ones.
        let loss =
            if plan.freedom.redraw || plan.freedom.add_points { fresh } else { candidate.loss };
        let rank = if covers_all_times && !loss.is_nan() { loss } else { f64::INFINITY };
        let best = kept
            .take()
            .filter(|best| plan.keep == Keep::Best && best.0 < rank)
            .unwrap_or((rank, candidate));
        // Where the review doubts that the tolerance can be met, a larger network is no remedy.
        if matches!(change, Change::Wider | Change::Restart)
            && !plan.problem.review().findings.is_empty()
        {
            return Ok((best.1, Stop::Stalled));
        }
        let has_changed = trainer.apply(change)?;
        if change == Change::Restart && !is_last {
            trainer.prepare(job)?;
        }
        if is_last || (stop == Stop::Stalled && !has_changed && !plan.freedom.redraw) {
            return Ok((best.1, stop));
        }
        kept = Some(best);
        if let Some(survey) = survey.filter(|_| plan.freedom.redraw || has_changed) {
            points = trainer.redraw(survey, points, covers_all_times && !has_changed)?;
            objective = trainer.objective(&points)?;
        }
    }
}
