//! One hidden layer of sines, of which only the output weights are solved for.
//!
//! Each stage adds more and shorter waves, fitted to the error of those before. A linear problem
//! takes one least-squares solve a stage, and a nonlinear one a few Newton steps. Smooth solutions
//! converge spectrally; for the rest this gives up within seconds.

use std::ops::ControlFlow;

use pinn_eval::{Corrector, Features};
use pinn_geometry::Rng;
use pinn_loss::{Collocation, Objective, Programs, Spread};
use pinn_net::{Network, Trial};
use pinn_problem::Tolerance;
use pinn_train::{Stop, knob};

use super::{Candidate, Job, WAVE_STREAM, reason_to_stop};
use crate::Error;

/// Waves in the first stage: on a line, and in more dimensions.
const FIRST_WAVES: [usize; 2] = [24, 64];
/// The most output weights in a stage.
const MOST_WEIGHTS: [usize; 2] = [1600, 4200];
/// A stage is kept only if it divides the loss by this. Waves that are too long for the solution
/// lower it a little, with huge weights that later stages would have to cancel.
const WORTHWHILE_GAIN: f64 = 9.0;
/// From this many waves on, a nonlinear problem must gain at every stage: each costs several solves.
const COSTLY_WAVES: [usize; 2] = [700, 250];
const NEWTON_STEPS: usize = 12;
const HALVINGS: usize = 6;

/// The best network, if any stage was kept, and the reason to stop there, if there is one.
pub(super) fn train(job: &mut Job) -> Result<(Option<Candidate>, Option<Stop>), Error> {
    let (plan, corrector) = (job.plan, job.checker()?.corrector());
    let (problem, kind) = (&plan.problem, usize::from(plan.form.dimension > 1));
    let programs = Programs::new(problem, &plan.wave_form)?;
    let (mut rng, fields) = (Rng::new(job.seed, WAVE_STREAM), plan.form.outputs.len());
    let mut best: Option<Candidate> = None;
    // The shortfall that a root loss of 1 is expected to mean.
    let mut shortfall_per_loss = 0.1 / aim(job, corrector);
    let counts = std::iter::successors(Some(FIRST_WAVES[kind]), |count| Some(2 * count));
    for count in counts.take_while(|count| count * fields <= MOST_WEIGHTS[kind]) {
        let base = best.as_ref().map(|best| &best.network);
        let resting = Trial::Formulas {
            dimension: plan.form.dimension,
            fields: vec![pinn_expr::Expr::ZERO; fields],
        };
        let features = corrector.features(
            &base.map_or(resting, |base| Trial::Network(base.clone())),
            count,
            &mut rng,
        )?;
        let interior = ((knob("WPP", 2.5) * count as f64) as usize).max(256);
        let points = Spread { interior, crowding: knob("CROWD", 0.7), horizon: 1.0 }
            .draw(problem, &mut rng)?;
        let (stage, before, stop) = fit(job, &programs, base, &features, points)?;
        job.trace(format_args!(
            "waves {count} reach {:.1?} rms {:.1e} -> {:.1e}",
            features.reach,
            before.sqrt(),
            stage.loss.sqrt()
        ));

        let is_kept = stage.loss.is_finite() && (stage.loss * WORTHWHILE_GAIN <= before);
        if is_kept && stop.is_none() && stage.loss.sqrt() * shortfall_per_loss <= 1.0 {
            let estimated = job.estimate(&stage)?;
            job.trace(format_args!(
                "shortfall {:.1e} {:?}",
                estimated.shortfall,
                estimated.doubts()
            ));
            if let Some(stop) = reason_to_stop(&estimated) {
                return Ok((Some(stage), Some(stop)));
            }
            shortfall_per_loss = shortfall_per_loss
                .max((estimated.shortfall / stage.loss.sqrt() / 4.0).min(1e3 * shortfall_per_loss));
        }
        if is_kept {
            best = Some(stage);
        }
        if stop.is_some()
            || !before.is_finite()
            || (!is_kept && !corrector.is_linear() && count >= COSTLY_WAVES[kind])
        {
            return Ok((best, stop));
        }
    }
    Ok((best, None))
}

/// The tolerance as a share of the fields' sizes.
pub(super) fn aim(job: &Job, corrector: &Corrector) -> f64 {
    match job.plan.problem.tolerance() {
        Tolerance::Relative(tolerance) => *tolerance,
        Tolerance::Absolute(each) => each
            .iter()
            .zip(&corrector.scales().sizes)
            .map(|(each, size)| each / size)
            .fold(f64::INFINITY, f64::min),
    }
}

/// `base` with `features` added and fitted, and the loss before that.
fn fit(
    job: &mut Job,
    programs: &Programs,
    base: Option<&Network>,
    features: &Features,
    points: Collocation,
) -> Result<(Candidate, f64, Option<Stop>), Error> {
    let corrector = job.checker()?.corrector();
    let mut added = Network { form: job.plan.wave_form.clone(), ..features.network.clone() };
    let whole = |added: &Network| base.map_or(Ok(added.clone()), |base| base.joined(added));
    let first_output = added.shape.layers().last().map_or(0, |layer| layer.matrix.start);
    let mut network = whole(&added)?;
    let mut objective =
        Objective::<f64>::new(programs, &network.shape, &points, corrector.weights());
    let before = objective.loss(&network.weights);
    let (mut loss, mut stop) = (before, None);
    for _ in 0..if corrector.is_linear() { 1 } else { NEWTON_STEPS } {
        if let ControlFlow::Break(reason) = job.observe(0, loss) {
            stop = Some(reason);
            break;
        }
        let Some(correction) =
            corrector.correct(&Trial::Network(network.clone()), features, &points, None)?
        else {
            break;
        };
        job.steps += 1;
        let (start, last_loss) = (added.weights.clone(), loss);
        for share in (0..HALVINGS as i32).map(|halvings| 0.5f64.powi(halvings)) {
            let mut moved = Network { weights: start.clone(), ..added.clone() };
            let changes = moved.weights[first_output..]
                .iter_mut()
                .zip(&correction.waves.weights[first_output..]);
            changes.for_each(|(weight, change)| *weight += share * change);
            let trial = whole(&moved)?;
            let trial_loss = objective.loss(&trial.weights);
            if trial_loss < loss {
                (added, network, loss) = (moved, trial, trial_loss);
                break;
            }
        }
        // These waves can do little better than the linearised problem says.
        if loss == last_loss || loss <= 2.0 * correction.after.iter().sum::<f64>() {
            break;
        }
    }
    Ok((
        Candidate { network, points, method: "least-squares", loss, step: job.steps },
        before,
        stop,
    ))
}
