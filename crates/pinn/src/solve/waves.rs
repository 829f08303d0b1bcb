//! One hidden layer of sines, of which only the output weights are solved for.
//!
//! Each stage adds shorter waves. A linear problem takes one least-squares solve a stage, and a
//! nonlinear one a few Newton steps. Smooth solutions converge spectrally, and so do those that are
//! singular only at corners or in holes, in a basis with foci there. For the rest this gives up
//! within seconds.

use std::cell::LazyCell;
use std::ops::Range;

use pinn_eval::Basis;
use pinn_expr::Expr;
use pinn_geometry::Rng;
use pinn_loss::{Collocation, Objective, Programs};
use pinn_net::{Network, Trial};
use pinn_train::Stop;

use super::newton::Newton;
use super::search::Found;
use super::{Candidate, Job, WAVE_STREAM, WORTH_A_LOOK, reason_to_stop, start};
use crate::Error;
use crate::plan::Plan;

/// Waves in the first stage: on a line, and in more dimensions.
const FIRST_WAVES: [usize; 2] = [24, 64];
/// The most output weights, and the most waves on a line.
const MOST_WEIGHTS: usize = 3600;
const MOST_ON_A_LINE: usize = 1200;
/// Newton's method starts from a layer that is this near the rough solution.
const ON_TRAJECTORY: f64 = 3e-5;
/// If it takes more waves than this to come so near, a deep network is quicker.
const MOST_ALONG_TRAJECTORY: usize = 750;
/// From this many waves on, each stage must divide the root loss by `LEAST_GAIN`. A linear problem
/// that has not begun to converge goes on, since it may yet resolve a short wave.
const COSTLY_WAVES: [usize; 2] = [300, 200];
const LEAST_GAIN: f64 = 3.0;
/// The most further stages that a basis with foci may need at its pace so far.
const FOCI_STAGES: f64 = 5.0;
/// A stage gains this much only if the solution is smooth inside the holes too.
const SMOOTH_GAIN: f64 = 8.0;
/// Above this root loss, the waves have not begun to converge.
pub const UNRESOLVED_LOSS: f64 = 0.03;
/// A linear problem is not waited for beyond this many output weights.
const MOST_UNRESOLVED_WEIGHTS: usize = 1700;
/// Less changes too little to try again, and more means a layer or a front that waves cannot resolve.
const OTHER_STRETCH: Range<f64> = 2.5..100.0;

/// The best network, if any has a finite loss, and the reason to stop there, if there is one.
type Ending = (Option<Candidate>, Option<Stop>);

/// `first` is a layer that fits the data of an inverse problem, to go on from.
pub(super) fn train(job: &mut Job, first: Option<&Found>) -> Result<Ending, Error> {
    let (scales, bases) = (job.checker()?.corrector().scales(), &job.plan.bases);
    // The operator may carry the data into much shorter waves along some axis.
    let carried = LazyCell::new(|| {
        let carried =
            (2..=3).contains(&scales.wave_numbers.len()).then(|| scales.operator_wave_numbers())?;
        let ratios =
            || carried.iter().zip(&scales.wave_numbers).map(|(carried, data)| carried / data);
        let stretch = ratios().fold(0.0, f64::max) / ratios().fold(f64::INFINITY, f64::min);
        OTHER_STRETCH.contains(&stretch).then_some(carried)
    });
    let mut ending = climb(job, &bases[0], &scales.wave_numbers, first, &|| carried.is_none())?;
    if ending.1.is_none()
        && let Some(carried) = &*carried
    {
        ending = better(ending, climb(job, &bases[0], carried, first, &|| true)?);
    }
    for basis in bases[1..].iter().filter(|_| first.is_none()) {
        // What keeps a nonlinear problem far from solved is a front, and not a corner.
        let is_near = is_linear(job)? || loss(&ending).sqrt() < UNRESOLVED_LOSS;
        if ending.1.is_none() && (is_near || !basis.has_corners()) {
            ending = better(ending, climb(job, basis, &scales.wave_numbers, None, &|| false)?);
        }
    }
    // A thin layer leaves a large residual and a small error.
    if let (Some(last), None) = &mut ending
        && last.loss.sqrt() < WORTH_A_LOOK * job.aim()
    {
        ending.1 = reason_to_stop(job.estimate(last)?);
    }
    Ok(ending)
}

fn loss(ending: &Ending) -> f64 {
    ending.0.as_ref().map_or(f64::INFINITY, |best| best.loss)
}

fn better(earlier: Ending, later: Ending) -> Ending {
    let is_better = later.1 == Some(Stop::Tolerance) || loss(&later) < loss(&earlier);
    if is_better { later } else { (earlier.0, later.1) }
}

/// Adds waves, stretched to suit the `expected` wave numbers, for as long as that pays. If it
/// `is_patient`, a linear problem that has not begun to converge goes on.
fn climb(
    job: &mut Job,
    basis: &Basis,
    expected: &[f64],
    first: Option<&Found>,
    is_patient: &dyn Fn() -> bool,
) -> Result<Ending, Error> {
    let (plan, is_linear) = (job.plan, is_linear(job)?);
    let least = FIRST_WAVES[usize::from(plan.form.dimension > 1)].max(basis.least_waves());
    let programs = Programs::fitting(&plan.problem, &basis.form, &plan.scales)?;
    let mut rng = Rng::new(job.seed, WAVE_STREAM);
    let (mut last, mut goal): (Option<Candidate>, _) = (None, job.aim());
    // The constants follow what is left of the residuals more than the fields do.
    if !plan.problem.fit().is_empty() && !plan.problem.data().is_empty() {
        goal /= WORTH_A_LOOK;
    }
    let mut pace = Pace::new(plan, basis, is_linear);
    let mut data_weight = first.map_or(1.0, |first| first.data_weight);
    let mut first = match first {
        Some(first) => Some(first.in_form_of(plan)),
        None if plan.scales.trajectory.is_some() && !is_linear => {
            match follow_trajectory(job, &mut rng)? {
                None => return Ok((None, None)),
                layer => layer,
            }
        }
        None => None,
    };
    for count in counts(plan, first.as_ref().map_or(least, width)) {
        let network = match (&last, first.take()) {
            (Some(Candidate { network: base, loss, .. }), _) => {
                let guide = (loss.sqrt() < UNRESOLVED_LOSS).then_some(base);
                base.joined(&added(job, basis, guide, expected, width(base)..count, &mut rng)?)?
            }
            (None, Some(first)) => first,
            (None, None) => added(job, basis, None, expected, 0..count, &mut rng)?,
        };
        let constants = last
            .as_ref()
            .map_or(vec![0.0; plan.problem.fit().len()], |last| last.constants.clone());
        let points =
            basis.spread(&plan.problem, &plan.scales, count).draw(&plan.problem, &mut rng)?;
        let (mut stage, stop) =
            fit(job, &programs, (network, constants), points, goal, &mut data_weight)?;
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
        pace.roots.push(root);
        last = Some(stage);
        if pace.is_hopeless(count, goal, is_patient) {
            break;
        }
    }
    Ok((last, None))
}

/// How the loss falls from stage to stage in one basis.
struct Pace<'a> {
    plan: &'a Plan,
    is_linear: bool,
    has_foci: bool,
    /// Plain waves creep toward a solution around holes, which the next basis reaches quickly.
    has_holes: bool,
    /// The root loss of each stage so far.
    roots: Vec<f64>,
}

impl<'a> Pace<'a> {
    fn new(plan: &'a Plan, basis: &Basis, is_linear: bool) -> Self {
        let has_foci = basis.has_foci();
        let has_holes = !has_foci && plan.bases.get(1).is_some_and(|next| !next.has_corners());
        Self { plan, is_linear, has_foci, has_holes, roots: Vec::new() }
    }

    /// Whether the stages after that of `count` waves are too unlikely to reach the `goal`.
    fn is_hopeless(&self, count: usize, goal: f64, is_patient: &dyn Fn() -> bool) -> bool {
        let (form, root) = (&self.plan.form, self.roots[self.roots.len() - 1]);
        let may_resolve = || {
            self.is_linear
                && !self.has_holes
                && root > UNRESOLVED_LOSS
                && 3 * count * form.outputs.len() <= 2 * MOST_UNRESOLVED_WEIGHTS
                && is_patient()
        };
        let stages_left = (counts(self.plan, count).count() - 1) as f64;
        count >= COSTLY_WAVES[usize::from(form.dimension > 1)]
            && self.is_too_slow(stages_left, goal)
            && !may_resolve()
    }

    fn is_too_slow(&self, stages_left: f64, goal: f64) -> bool {
        match self.roots[..] {
            // With foci the gain is uneven, and does not grow.
            [.., earlier, _, root] if self.has_foci => {
                root / (earlier / root).powf(stages_left.min(FOCI_STAGES) / 2.0) > goal
            }
            // Spectral convergence speeds up, so twice the last gain is allowed for each stage to come.
            [.., last, root] if !self.has_foci => {
                let gain = last / root;
                let stages = if self.has_holes && gain < SMOOTH_GAIN { 1.0 } else { stages_left };
                gain < LEAST_GAIN || root / (2.0 * gain).powf(stages) > WORTH_A_LOOK * goal
            }
            _ => false,
        }
    }
}

/// The numbers of waves of the stages, from `first` on.
fn counts(plan: &Plan, first: usize) -> impl Iterator<Item = usize> {
    let most = (MOST_WEIGHTS / plan.form.outputs.len()).min(if plan.form.dimension == 1 {
        MOST_ON_A_LINE
    } else {
        usize::MAX
    });
    std::iter::successors(Some(first), |count| Some((count * 3 / 2).next_multiple_of(8)))
        .take_while(move |&count| count <= most)
}

/// The fewest waves that resolve the rough solution of an initial-value problem, drawn along it.
fn follow_trajectory(job: &Job, rng: &mut Rng) -> Result<Option<Network>, Error> {
    for count in
        counts(job.plan, FIRST_WAVES[0]).take_while(|&count| count <= MOST_ALONG_TRAJECTORY)
    {
        let Plan { problem, scales, bases, .. } = job.plan;
        let layer = added(job, &bases[0], None, &scales.wave_numbers, 0..count, rng)?;
        match start::on_trajectory(
            job.plan,
            &layer,
            &bases[0].spread(problem, scales, count).draw(problem, rng)?,
        ) {
            Some((layer, distance)) if distance < ON_TRAJECTORY => return Ok(Some(layer)),
            _ if job.observe(0, f64::NAN).is_break() => break,
            _ => {}
        }
    }
    Ok(None)
}

fn width(network: &Network) -> usize {
    network.shape.hidden()[0]
}

fn is_linear(job: &Job) -> Result<bool, Error> {
    Ok(job.checker()?.corrector().is_linear() && job.plan.problem.fit().is_empty())
}

/// The waves with these indices, stretched to suit the `expected` wave numbers and those of `guide`.
pub(super) fn added(
    job: &Job,
    basis: &Basis,
    guide: Option<&Network>,
    expected: &[f64],
    indices: Range<usize>,
    rng: &mut Rng,
) -> Result<Network, Error> {
    let form = &basis.form;
    let resting =
        Trial::Formulas { dimension: form.dimension, fields: vec![Expr::ZERO; form.outputs.len()] };
    let guide = guide.map_or(resting, |guide| Trial::Network(guide.clone()));
    Ok(basis.waves(job.checker()?.corrector(), &guide, expected, indices, rng)?)
}

/// Solves for the output weights and the constants, and lowers `data_weight`.
fn fit(
    job: &mut Job,
    programs: &Programs,
    (mut network, constants): (Network, Vec<f64>),
    points: Collocation,
    goal: f64,
    data_weight: &mut f64,
) -> Result<(Candidate, Option<Stop>), Error> {
    let is_linear = is_linear(job)?;
    let mut objective =
        Objective::new(programs, &network.shape, &points, job.checker()?.corrector().weights());
    if !is_linear {
        start::recover(job.plan, &mut network, &points, |network| {
            start::is_usable(&mut objective, network, &constants)
        });
    }
    let weights = [&network.weights[..], &constants].concat();
    let mut newton = Newton { objective, shape: &network.shape, weights, is_linear, goal };
    newton.objective.weigh_data(*data_weight);
    let stop = newton.settle(job, *data_weight / 3.0).break_value();
    *data_weight = newton.objective.data_weight();
    let (loss, constants) =
        (newton.misfit().model.powi(2), newton.weights.split_off(network.weights.len()));
    network.weights = newton.weights;
    job.note(loss);
    let (method, step) = ("least-squares".into(), job.steps);
    Ok((Candidate { network, constants, points, method, loss, step, estimated: None }, stop))
}
