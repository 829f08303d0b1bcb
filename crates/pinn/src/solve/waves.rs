//! One hidden layer of sines, of which only the output weights are solved for.
//!
//! Each stage adds shorter waves. A linear problem takes one least-squares solve a stage, and a
//! nonlinear one a few Newton steps. Smooth solutions converge spectrally; for the rest this gives
//! up within seconds.

use std::ops::ControlFlow;

use pinn_expr::Expr;
use pinn_geometry::Rng;
use pinn_loss::{CROWDING, Collocation, Objective, Programs, Spread};
use pinn_net::{Network, Trial};
use pinn_train::{OutputLayer, Stop};

use super::{Candidate, Job, WAVE_STREAM, WORTH_A_LOOK, reason_to_stop};
use crate::Error;

/// Waves in the first stage: on a line, and in more dimensions.
const FIRST_WAVES: [usize; 2] = [24, 64];
/// The most output weights.
const MOST_WEIGHTS: [usize; 2] = [1000, 3600];
/// From this many waves on, each stage must divide the root loss by `LEAST_GAIN`. A linear problem
/// that has not begun to converge goes on, since it may yet resolve a short wave.
const COSTLY_WAVES: [usize; 2] = [300, 200];
const LEAST_GAIN: f64 = 3.0;
pub const UNRESOLVED_LOSS: f64 = 0.03;
/// A linear problem is not waited for beyond this many output weights.
const MOST_UNRESOLVED_WEIGHTS: usize = 1700;
/// Less changes too little to try again, and more means a layer or a front that waves cannot resolve.
const OTHER_STRETCH: std::ops::Range<f64> = 2.5..100.0;
/// The ridge on the output weights, as a share of the tolerance.
const RIDGE: f64 = 1e-5;
const NEWTON_STEPS: usize = 12;
const HALVINGS: i32 = 6;

/// The best network, if any has a finite loss, and the reason to stop there, if there is one.
type Ending = (Option<Candidate>, Option<Stop>);

pub(super) fn train(job: &mut Job) -> Result<Ending, Error> {
    let scales = job.checker()?.corrector().scales();
    let mut ending = climb(job, &scales.wave_numbers)?;
    if ending.1.is_none() && (2..=3).contains(&scales.wave_numbers.len()) {
        // The operator may carry the data into much shorter waves along some axis.
        let carried = scales.operator_wave_numbers();
        let ratios =
            || carried.iter().zip(&scales.wave_numbers).map(|(carried, data)| carried / data);
        let stretch = ratios().fold(0.0, f64::max) / ratios().fold(f64::INFINITY, f64::min);
        if OTHER_STRETCH.contains(&stretch) {
            let (other, loss) = (climb(job, &carried)?, |ending: &Ending| {
                ending.0.as_ref().map_or(f64::INFINITY, |best| best.loss)
            });
            ending = if other.1 == Some(Stop::Tolerance) || loss(&other) < loss(&ending) {
                other
            } else {
                (ending.0, other.1)
            };
        }
    }
    // A thin layer leaves a large residual and a small error.
    if let (Some(last), None) = &mut ending
        && last.loss.sqrt() < WORTH_A_LOOK * job.aim()?
    {
        ending.1 = reason_to_stop(job.estimate(last)?);
    }
    Ok(ending)
}

/// Adds waves, stretched to suit the `expected` wave numbers, for as long as that pays.
fn climb(job: &mut Job, expected: &[f64]) -> Result<Ending, Error> {
    let (plan, corrector) = (job.plan, job.checker()?.corrector());
    let (problem, kind) = (&plan.problem, usize::from(plan.form.dimension > 1));
    let programs = Programs::new(problem, &plan.wave_form)?;
    let (mut rng, fields) = (Rng::new(job.seed, WAVE_STREAM), plan.form.outputs.len());
    let (mut last, mut goal): (Option<Candidate>, _) = (None, job.aim()?);
    let counts = std::iter::successors(Some(FIRST_WAVES[kind]), |count| {
        Some((count * 3 / 2).next_multiple_of(8))
    });
    for count in counts.take_while(|count| count * fields <= MOST_WEIGHTS[kind]) {
        let resting =
            Trial::Formulas { dimension: plan.form.dimension, fields: vec![Expr::ZERO; fields] };
        let (base, last_loss) = (
            last.as_ref().map(|last| &last.network),
            last.as_ref().map_or(f64::INFINITY, |last| last.loss),
        );
        let guide = base
            .filter(|_| last_loss.sqrt() < UNRESOLVED_LOSS)
            .map_or(resting, |base| Trial::Network(base.clone()));
        let added = corrector
            .features(
                &guide,
                expected,
                base.map_or(0, |base| base.shape.hidden()[0])..count,
                &mut rng,
            )?
            .network;
        let added = Network { form: plan.wave_form.clone(), ..added };
        let network = base.map_or(Ok(added.clone()), |base| base.joined(&added))?;
        let interior = (5 * count / 2).max(256);
        let points = Spread { crowding: CROWDING, ..Spread::even(problem, &plan.scales, interior) }
            .draw(problem, &mut rng)?;
        let (mut stage, stop) = fit(job, &programs, network, points)?;
        let root = stage.loss.sqrt();
        if stop.is_some() || !root.is_finite() {
            return Ok((last, stop));
        }
        if root <= goal {
            let estimated = job.estimate(&mut stage)?;
            if let Some(stop) = reason_to_stop(estimated) {
                return Ok((Some(stage), Some(stop)));
            }
            goal = root / estimated.shortfall.clamp(1.0, 1e3);
        }
        let may_resolve = corrector.is_linear()
            && root > UNRESOLVED_LOSS
            && 3 * count * fields <= 2 * MOST_UNRESOLVED_WEIGHTS;
        last = Some(stage);
        // Spectral convergence speeds up, so twice the last gain is allowed for each stage to come.
        let stages_left = (MOST_WEIGHTS[kind] as f64 / (count * fields) as f64).log(1.5).floor();
        let gain = last_loss.sqrt() / root;
        let is_hopeless =
            gain < LEAST_GAIN || root / (2.0 * gain).powf(stages_left) > WORTH_A_LOOK * goal;
        if count >= COSTLY_WAVES[kind] && is_hopeless && !may_resolve {
            break;
        }
    }
    Ok((last, None))
}

/// Newton's method on the output weights, with the step halved until the loss falls.
fn fit(
    job: &mut Job,
    programs: &Programs,
    mut network: Network,
    points: Collocation,
) -> Result<(Candidate, Option<Stop>), Error> {
    let (corrector, ridge) = (job.checker()?.corrector(), RIDGE * job.aim()?);
    let mut objective =
        Objective::<f64>::new(programs, &network.shape, &points, corrector.weights());
    let (mut loss, mut stop) = (objective.loss(&network.weights), None);
    for _ in 0..NEWTON_STEPS {
        if let ControlFlow::Break(reason) = job.observe(0, loss) {
            stop = Some(reason);
            break;
        }
        let Some(target) =
            OutputLayer::new(&mut objective, &network, ridge).map(OutputLayer::fitted)
        else {
            break;
        };
        job.steps += 1;
        let toward = |halvings: i32| {
            let part = |(from, to): (&f64, &f64)| to + (1.0 - 0.5f64.powi(halvings)) * (from - to);
            let weights: Vec<f64> = network.weights.iter().zip(&target).map(part).collect();
            Some((objective.loss(&weights), weights, halvings)).filter(|moved| moved.0 < loss)
        };
        let Some((new_loss, weights, halvings)) = (0..HALVINGS).find_map(toward) else { break };
        // What a step leaves through nonlinearity is about the square of the residual before it.
        let has_converged = halvings == 0 && loss < 0.1 * new_loss.sqrt() || new_loss > 0.8 * loss;
        (network.weights, loss) = (weights, new_loss);
        if corrector.is_linear() || has_converged {
            break;
        }
    }
    Ok((
        Candidate {
            network,
            points,
            method: "least-squares",
            loss,
            step: job.steps,
            estimated: None,
        },
        stop,
    ))
}
