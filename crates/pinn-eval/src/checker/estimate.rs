//! The error of a trial function, from the problem linearised about it and solved on fresh points.
//!
//! The solution is sought among sine waves, which share no blind spot with the network, and the
//! network's own derivatives by its weights, which resolve its fronts. What is left of the
//! residuals is too fine for either, and acts only where it stands.

use std::cell::LazyCell;
use std::ops::Range;

use pinn_geometry::Rng;
use pinn_loss::{CROWDING, Collocation, Focus, LossError, Objective, Programs, Spread};
use pinn_net::{Network, Trial};
use pinn_symbolic::Activation;

use super::Checker;
use crate::correction::{Sensitivity, free_layers};
use crate::features::field_values;
use crate::figure::largest_share;
use crate::probes::STREAM;
use crate::{Correction, Features, largest, rms};

/// The numbers of waves that are tried, for all fields together: on a line, and in more dimensions.
const LADDERS: [[usize; 3]; 2] = [[64, 200, 600], [160, 400, 1000]];
/// A layer of sines is checked with this many times its own waves, and then with this many.
const BEYOND: [f64; 2] = [1.4, 2.5];
/// Fewer waves cannot tell a problem that amplifies its residuals from one that is ill posed.
const TELLING_WAVES: usize = 400;
const MOST_WAVES: usize = 4000;
const MOST_TRAINED_SINE_WEIGHTS: usize = 2000;
/// Evenly spread points for each unknown: alone, and beside as many at large residuals.
const POINTS_A_WEIGHT: [usize; 2] = [3, 2];
const CANDIDATES_A_POINT: usize = 16;
/// Candidates times weights, for the four derivatives that two dimensions take.
const MOST_CANDIDATE_WORK: usize = 1 << 27;
/// More waves are not needed once the leftover adds at most this share of what was solved for.
const SMALL_LEFTOVER: f64 = 0.3;
/// The same for an error outside these multiples of the tolerance, where less depends on it.
const NEAR_THE_TOLERANCE: Range<f64> = 0.15..30.0;
const ROUGH_LEFTOVER: f64 = 1.0;
/// The same far above the tolerance in many dimensions, where more waves hardly lessen the leftover.
const VAST_LEFTOVER: f64 = 5.0;
/// If more than this share of the loss is left, what was solved for may be only sampling noise.
const UNRESOLVED: f64 = 0.5;
/// Least squares shrinks what it cannot quite represent, the more so the more the problem amplifies
/// it. So the part that was solved for is raised by a factor that grows with the amplification.
const LEAST_MARGIN: f64 = 1.2;
const MOST_MARGIN: f64 = 5.0;
const BENIGN: f64 = 25.0;
/// In more dimensions, measuring the residual's wave numbers costs more than it tells.
const MOST_MEASURED_AXES: usize = 4;
const STEP: f64 = 1e-6;
const ROUNDING_STEP: f64 = 1e-11;
const ROUNDING_POINTS: usize = 256;
/// Even steps along an initial-value problem, besides those between the probes.
const STEPS_A_WAVE: usize = 32;
const MOST_STEPS: usize = 16_000;

/// What the linearised problem says.
#[derive(Clone, Debug)]
pub(super) struct Errors {
    /// By field, the largest error.
    pub largest: Vec<f64>,
    /// As from [`crate::Corrector::amplification`].
    pub amplification: f64,
    /// `None` for a forward problem.
    pub sensitivity: Option<Sensitivity>,
}

impl Checker<'_> {
    /// `sampled_max` is the largest magnitude of each row of the problem.
    pub(super) fn errors(
        &self,
        trial: &Trial,
        sampled_max: &[f64],
    ) -> Result<Option<Errors>, LossError> {
        let (corrector, scales) = (&self.corrector, self.corrector.scales());
        let rounding = self.rounding(trial)?;
        if let Some(stepped) = self.by_steps(trial, &rounding) {
            let parts = stepped.iter().zip(rounding);
            let largest = parts.map(|(error, rounding)| LEAST_MARGIN * error + rounding).collect();
            return Ok(Some(Errors { largest, amplification: 1.0, sensitivity: None }));
        }
        let own = match trial {
            Trial::Network(network) if sine_width(network).is_none() => {
                Some((network, Programs::new(self.problem, &network.form)?))
            }
            _ => None,
        };
        let own = own.as_ref().map(|(network, programs)| (*network, programs));
        let (fields, rungs) = (scales.sizes.len(), self.rungs(trial));
        let (mut rng, measured) =
            (Rng::new(2, STREAM), LazyCell::new(|| self.residual_wave_numbers(trial)));
        for (index, &count) in rungs.iter().enumerate() {
            // Each field of a system needs enough waves of its own to show a mode that is free.
            let each = (count / fields).max(count.min(TELLING_WAVES) / 2);
            let features = corrector.features(trial, &scales.wave_numbers, 0..each, &mut rng)?;
            let points = self.fresh_points(each * fields, own, &mut rng)?;
            let Some(mut correction) = corrector.correct(trial, &features, &points, own)? else {
                break;
            };
            let values = corrector.values(trial, &correction, &self.interior.points)?;
            let solved: Vec<f64> = (0..fields)
                .map(|field| largest(values.iter().skip(field).step_by(fields).copied()))
                .collect();

            let small = self.small_leftover(largest_share(&solved, &scales.sizes));
            let is_resolved = correction.after.iter().sum::<f64>()
                <= UNRESOLVED * correction.before.iter().sum::<f64>();
            let mut leftover = self.leftover(&correction, &features, sampled_max, None);
            if !(is_resolved && leftover <= small) {
                leftover = self.leftover(&correction, &features, sampled_max, measured.as_deref());
            }
            let is_last = index + 1 == rungs.len();
            let is_settled = correction.sensitivity.as_ref().is_none_or(Sensitivity::is_resolved);
            if !(is_last || is_resolved && is_settled && leftover <= small) {
                continue;
            }
            let amplification = corrector.amplification(&mut correction)?;
            if is_last || amplification <= BENIGN || count >= TELLING_WAVES {
                let margin =
                    (LEAST_MARGIN * (1.0 + amplification / BENIGN).sqrt()).min(MOST_MARGIN);
                let parts = solved.iter().zip(&scales.sizes).zip(rounding);
                let largest = parts
                    .map(|((solved, size), rounding)| margin * solved + leftover * size + rounding)
                    .collect();
                return Ok(Some(Errors {
                    largest,
                    amplification,
                    sensitivity: correction.sensitivity,
                }));
            }
        }
        Ok(None)
    }

    /// The leftover that needs no more waves, beside an error that was `solved` for. Both are shares
    /// of the fields' sizes.
    fn small_leftover(&self, solved: f64) -> f64 {
        let multiple = solved / self.corrector.scales().relative(self.problem.tolerance());
        let is_vast = self.problem.domain().dimension() > MOST_MEASURED_AXES;
        solved
            * match NEAR_THE_TOLERANCE.contains(&multiple) {
                true => SMALL_LEFTOVER,
                false if is_vast && multiple > 1.0 => VAST_LEFTOVER,
                false => ROUGH_LEFTOVER,
            }
    }

    /// By field, the largest error in an initial-value problem on a line.
    fn by_steps(&self, trial: &Trial, rounding: &[f64]) -> Option<Vec<f64>> {
        let trajectory = self.corrector.scales().trajectory.as_ref()?;
        let waves = if let Trial::Network(network) = trial { sine_width(network) } else { None };
        let even = self
            .problem
            .domain()
            .grid(waves.map_or(MOST_STEPS, |waves| (STEPS_A_WAVE * waves).min(MOST_STEPS)));
        let even = even.points(0..usize::MAX);
        let places = even.coordinates().iter().chain(self.interior.points.coordinates()).copied();
        trajectory.largest_errors(self.problem, places, rounding, |graph, rows, points| {
            Some(trial.evaluator(graph, rows).ok()?.values(points))
        })
    }

    /// The numbers of waves to try in turn.
    fn rungs(&self, trial: &Trial) -> Vec<usize> {
        let ladder = LADDERS[usize::from(self.problem.domain().dimension() > 1)];
        let Trial::Network(network) = trial else { return ladder.to_vec() };
        let Some(width) = sine_width(network) else {
            let is_rich =
                free_layers(network).is_some_and(|(first, count)| first == 0 || count > ladder[2]);
            return ladder[1..if is_rich { 2 } else { 3 }].to_vec();
        };
        let weights = (width * network.shape.outputs()) as f64;
        let beyond =
            |(factor, least): (&f64, usize)| ((factor * weights) as usize).clamp(least, MOST_WAVES);
        let mut rungs: Vec<usize> = BEYOND.iter().zip(ladder).map(beyond).collect();
        rungs.dedup();
        rungs
    }

    /// By field, the noise in the values themselves, which large weights that cancel give rise to.
    /// Over so short a step a second difference holds nothing else.
    pub(super) fn rounding(&self, trial: &Trial) -> Result<Vec<f64>, LossError> {
        let (mut graph, bounds) = (self.problem.graph().clone(), self.problem.domain().bounds());
        let fields = field_values(&mut graph, self.problem.names().fields.len());
        let evaluator = trial.evaluator(&graph, &fields)?;
        let [a, b, c] = [0.0, 1.0, 2.0].map(|steps| {
            let inward = |axis: usize, x: f64| {
                x + steps * ROUNDING_STEP * (bounds[axis].0.midpoint(bounds[axis].1) - x)
            };
            evaluator.values(&self.interior.points.slice(0..ROUNDING_POINTS).mapped(inward))
        });
        let noise = |field| {
            largest((field..a.len()).step_by(fields.len()).map(|i| a[i] - 2.0 * b[i] + c[i])) / 2.0
        };
        Ok((0..fields.len()).map(noise).collect())
    }

    /// Enough points for the unknowns. A network's residual is often confined, so half go to it.
    fn fresh_points(
        &self,
        waves: usize,
        own: Option<(&Network, &Programs)>,
        rng: &mut Rng,
    ) -> Result<Collocation, LossError> {
        let unknowns =
            waves + own.and_then(|(network, _)| free_layers(network)).map_or(0, |(_, count)| count);
        let interior = (POINTS_A_WEIGHT[usize::from(own.is_some())] * unknowns
            / self.problem.equations().len())
        .max(512);
        let spread = Spread::even(self.problem, self.corrector.scales(), interior);
        let Some((network, programs)) = own else {
            return Spread { crowding: CROWDING, ..spread }.draw(self.problem, rng);
        };
        let work = network.weights.len() * ((network.form.dimension + 2) / 4).max(1);
        let affordable = MOST_CANDIDATE_WORK / (work * interior);
        let candidates =
            spread.denser(affordable.clamp(2, CANDIDATES_A_POINT)).draw(self.problem, rng)?;
        let mut objective =
            Objective::<f64>::new(programs, &network.shape, &candidates, self.corrector.weights());
        objective.loss(&network.weights);
        let (even, mut focus) = (spread.draw(self.problem, rng)?, Focus::default());
        focus.update(&candidates, &objective.squares_by_point(), interior, Some(&even), rng);
        focus.added_to(self.problem, even)
    }

    /// The error, as a share of the fields' sizes, that the residuals still cause after
    /// `correction`: each over its row's response at wave numbers beyond the features' reach.
    fn leftover(
        &self,
        correction: &Correction,
        features: &Features,
        sampled_max: &[f64],
        measured: Option<&[f64]>,
    ) -> f64 {
        let (scales, equations) = (self.corrector.scales(), self.problem.equations().len());
        let halves = self.problem.domain().bounds().iter().map(|(low, high)| (high - low) / 2.0);
        let reach: Vec<f64> = features
            .reach
            .iter()
            .zip(halves)
            .zip(&scales.lowest_wave_numbers)
            .map(|((k, half), lowest)| lowest.max(k / half))
            .collect();
        let inside: Vec<f64> = match measured {
            // A residual that is smooth and still there calls for something that cannot be resolved.
            Some(measured) if measured.iter().zip(&reach).all(|(k, reach)| 2.0 * k < *reach) => {
                scales.wave_numbers.clone()
            }
            Some(measured) => measured.iter().zip(&reach).map(|(k, reach)| k.max(*reach)).collect(),
            None => reach.clone(),
        };
        let of_row = |row: usize| {
            let share = (correction.after[row] / correction.before[row]).sqrt().min(1.0);
            share * sampled_max[row]
                / scales.response(row, if row < equations { &inside } else { &reach })
        };
        largest((0..equations).map(of_row)) + largest((equations..sampled_max.len()).map(of_row))
    }

    /// By axis, how fast the residual of the first equation varies.
    fn residual_wave_numbers(&self, trial: &Trial) -> Option<Vec<f64>> {
        let bounds = Some(self.problem.domain().bounds())
            .filter(|bounds| bounds.len() <= MOST_MEASURED_AXES)?;
        let evaluator =
            trial.evaluator(self.problem.graph(), &[self.problem.equations()[0].residual]).ok()?;
        let points = self.interior.points.slice(0..self.interior.sampled);
        let values = evaluator.values(&points);
        let along = |(axis, &(low, high)): (usize, &(f64, f64))| {
            let step = STEP * (high - low);
            let inward = |other, x: f64| {
                if other == axis { x + step.copysign(low.midpoint(high) - x) } else { x }
            };
            let moved = evaluator.values(&points.clone().mapped(inward));
            let changes: Vec<f64> =
                moved.iter().zip(&values).map(|(moved, value)| moved - value).collect();
            // A change as large as the residual itself is a jump or rounding, not a wave.
            Some(rms(&changes) / rms(&values))
                .filter(|share| *share < 0.1)
                .map(|share| share / step)
        };
        bounds.iter().enumerate().map(along).collect()
    }
}

/// The width of a network that is one layer of sines, and that more waves can therefore outdo. In
/// many dimensions they cannot outdo a small layer whose frequencies were trained.
pub(super) fn sine_width(network: &Network) -> Option<usize> {
    let is_trained =
        network.form.dimension > 3 && network.weights.len() <= MOST_TRAINED_SINE_WEIGHTS;
    match network.shape.hidden() {
        &[width] if network.form.activation == Activation::Sin && !is_trained => Some(width),
        _ => None,
    }
}
