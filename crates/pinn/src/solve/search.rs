//! Finds the neighbourhood of the unknown constants, from starting values that may be far off.
//!
//! A layer of sines is drawn through the measurements, and the constants are regressed on its
//! residuals. From each guess, sines and constants are fitted together, and the best fit is kept.

use std::ops::ControlFlow;

use pinn_eval::Corrector;
use pinn_geometry::Rng;
use pinn_loss::{Collocation, Misfit, Objective, Programs};
use pinn_net::{Network, Trial};
use pinn_problem::{Problem, Scales};
use pinn_train::Regression;

use super::newton::Newton;
use super::{Job, SEARCH_STREAM, start, waves};
use crate::Error;
use crate::plan::Plan;

/// The numbers of waves that are tried: on a line, and in more dimensions.
const RUNGS: [&[usize]; 2] = [&[24, 56, 128], &[64, 144]];
const MOST_WEIGHTS: usize = 1000;
/// How much curvature counts against the measurements: for few or noisy ones, and for many.
const SMOOTHING: [f64; 2] = [1e-5, 1e-9];
/// Multiples of its natural size, for a constant that cannot be regressed.
const MULTIPLES: [f64; 4] = [1.0, 5.0, 0.2, -1.0];
/// A residual's weight may be off by this factor, and a fit is repeated this often to make it so.
const APT: f64 = 30.0;
const REPEATS: usize = 3;
/// A fit with this score leaves nothing to look for, and one with that needs no more waves.
const PERFECT: f64 = 1e-3;
const FAIR: f64 = 0.1;

/// A layer of sines that fits the data, with the problem at the constants that go with it.
pub struct Found {
    pub problem: Problem,
    pub network: Network,
    /// What the network's outputs are in units of.
    scales: Scales,
    misfit: Misfit,
    pub data_weight: f64,
}

impl Found {
    fn score(&self) -> f64 {
        self.misfit.data + 3.0 * self.misfit.model
    }

    fn is_out_of_scale(&self) -> bool {
        let [used, apt] = [&self.scales, &Scales::of(&self.problem)]
            .map(|scales| Corrector::row_weights(&self.problem, scales).0);
        used.iter().zip(apt).any(|(used, apt)| (used.get() / apt.get()).ln().abs() > APT.ln())
    }

    /// The same function in the form of `plan`'s layers of sines.
    pub fn in_form_of(&self, plan: &Plan) -> Network {
        let network = in_units(&self.network, &self.scales, &plan.scales);
        Network { form: plan.bases[0].form.clone(), ..network }
    }
}

/// The weights that give the same fields with other offsets and sizes.
fn in_units(network: &Network, from: &Scales, to: &Scales) -> Network {
    let (mut network, fields) = (network.clone(), from.sizes.len());
    for (index, weight) in network.output_weights_mut().iter_mut().enumerate() {
        *weight *= from.sizes[index % fields] / to.sizes[index % fields];
    }
    for (field, bias) in start::biases(&mut network).iter_mut().enumerate() {
        *bias += (from.offsets[field] - to.offsets[field]) / to.sizes[field];
    }
    network
}

/// `None` if no guess has a finite loss.
pub fn search(job: &mut Job) -> Result<Option<Found>, Error> {
    let (plan, mut rng) = (job.plan, Rng::new(job.seed, SEARCH_STREAM));
    let (fields, mut best) = (plan.scales.sizes.len(), None::<Found>);
    let rungs = RUNGS[usize::from(plan.form.dimension > 1)];
    for &count in rungs.iter().filter(|&&count| count == rungs[0] || count * fields <= MOST_WEIGHTS)
    {
        let layer =
            waves::added(job, &plan.bases[0], None, &plan.scales.wave_numbers, 0..count, &mut rng)?;
        let points = plan.bases[0]
            .spread(&plan.problem, &plan.scales, count)
            .draw(&plan.problem, &mut rng)?;
        for (values, smooth) in guesses(job, &layer, &points) {
            let Some(found) = refine(job, &values, &smooth, &points)? else { continue };
            if found.score() < 0.9 * best.as_ref().map_or(f64::INFINITY, Found::score) {
                best = Some(found);
            }
            if best.as_ref().is_some_and(|best| best.score() < PERFECT)
                || job.observe(0, f64::NAN).is_break()
            {
                return Ok(best);
            }
        }
        if best.as_ref().is_some_and(|best| best.score() < FAIR && best.misfit.model < PERFECT) {
            break;
        }
    }
    Ok(best)
}

/// Values of the constants, each with a function to start from. The likeliest come first.
fn guesses(job: &Job, layer: &Network, points: &Collocation) -> Vec<(Vec<f64>, Network)> {
    let problem = &job.plan.problem;
    let given: Vec<f64> = problem.fit().iter().map(|constant| constant.value).collect();
    let smooth = SMOOTHING.map(|smoothing| {
        start::through_data(job.plan, layer, points, smoothing).unwrap_or_else(|| layer.clone())
    });
    let mut guesses = Vec::new();
    let mut is_held = Vec::new();
    for network in &smooth {
        let regression = Regression::new(problem, &Trial::Network(network.clone()), points);
        guesses.push((regression.solve(&given), network.clone()));
        is_held = regression.is_held().to_vec();
    }
    let regressed = guesses[0].0.clone();
    guesses.push((given.clone(), smooth[0].clone()));
    let natural = natural_sizes(problem).unwrap_or_else(|| job.plan.scales.constants.clone());
    let are_all_held = is_held.iter().all(|&is_held| is_held);
    for multiple in MULTIPLES.into_iter().take(if are_all_held { 1 } else { MULTIPLES.len() }) {
        let value = |index: usize| match is_held[index] && !are_all_held {
            true => regressed[index],
            false => multiple * natural[index],
        };
        guesses.push(((0..given.len()).map(value).collect(), smooth[0].clone()));
    }
    guesses.dedup_by(|a, b| a.0 == b.0 && a.1.weights == b.1.weights);
    guesses
}

/// By constant, the value at which its terms are as large as those without any.
fn natural_sizes(problem: &Problem) -> Option<Vec<f64>> {
    Some(Scales::of(&problem.with_fitted(&vec![0.0; problem.fit().len()]).ok()?).constants)
}

/// Attempts a fit again while that changes the weights of the residuals, which then were not apt.
fn refine(
    job: &mut Job,
    values: &[f64],
    smooth: &Network,
    points: &Collocation,
) -> Result<Option<Found>, Error> {
    let mut found = attempt(job, values, (smooth, &job.plan.scales), points)?;
    for _ in 0..REPEATS {
        let Some(last) = found.take_if(|found| found.is_out_of_scale()) else { break };
        let values: Vec<f64> = last.problem.fit().iter().map(|constant| constant.value).collect();
        found = attempt(job, &values, (&last.network, &last.scales), points)?;
    }
    Ok(found.filter(|found| !found.is_out_of_scale()))
}

/// Fits sines and constants together, in the units that suit these `values`.
fn attempt(
    job: &mut Job,
    values: &[f64],
    (start, units): (&Network, &Scales),
    points: &Collocation,
) -> Result<Option<Found>, Error> {
    let Ok(mut problem) = job.plan.problem.with_fitted(values) else { return Ok(None) };
    let scales = Scales::of(&problem);
    let form = pinn_eval::wave_form(&mut problem, &scales);
    let programs = Programs::fitting(&problem, &form, &scales)?;
    let mut network = Network { form, ..in_units(start, units, &scales) };
    let weights = Corrector::row_weights(&problem, &scales);
    let mut objective = Objective::new(&programs, &network.shape, points, &weights);
    let mut constants = vec![0.0; values.len()];
    start::lift(&mut network, |network| start::is_usable(&mut objective, network, &constants));

    let weights = [&network.weights[..], &constants].concat();
    let mut newton =
        Newton { objective, shape: &network.shape, weights, is_linear: false, goal: PERFECT };
    let (ControlFlow::Continue(()) | ControlFlow::Break(_)) = newton.settle(job, 1.0);
    let (misfit, data_weight) = (newton.misfit(), newton.objective.data_weight());
    constants = newton.weights.split_off(network.weights.len());
    network.weights = newton.weights;
    let problem = problem.with_fitted(&scales.constants_at(&problem, &constants)).ok();
    Ok(problem.map(|problem| Found { problem, network, scales, misfit, data_weight }))
}
