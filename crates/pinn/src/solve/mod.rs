//! Trains one seed: a layer of sines where that is enough, and a deep network otherwise.

mod deep;
mod journal;
mod newton;
mod points;
mod schedule;
mod search;
mod snapshot;
mod start;
mod state;
mod trainer;
mod waves;

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use pinn_eval::{Checker, Estimated};
use pinn_geometry::Rng;
use pinn_loss::{Collocation, PointPlan};
use pinn_net::{Network, Trial};
use pinn_problem::{Precision, Problem};
use pinn_train::{GaussNewton, Memory, Stop, Training};
use serde::{Deserialize, Serialize};

pub(crate) use self::journal::Journal;
use self::search::Found;
use self::snapshot::{Snapshot, without_form};
use crate::plan::Plan;
use crate::{Error, Pause, Solution, memory};

/// The streams of a seed, so that changing the points leaves the starting weights as they were.
const WEIGHT_STREAM: u64 = 0;
const POINT_STREAM: u64 = 1;
const WAVE_STREAM: u64 = 2;
const SEARCH_STREAM: u64 = 3;
/// Training stops once the estimate is within this share of the tolerance.
const SAFE_SHARE: f64 = 0.5;
/// Shifts of the fields, as shares of the tolerance, that may keep one on the right side of 0.
const LAST_SHIFTS: [f64; 4] = [1e-6, 1e-4, 1e-2, 0.1];
/// A root loss this many times the aim may still mean a small enough error.
const WORTH_A_LOOK: f64 = 30.0;

/// How far one seed has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The seed.
    pub seed: u64,
    /// The steps taken.
    pub step: u64,
    /// The share of its steps, or else of its time, that is spent.
    pub spent: f64,
    /// The current loss.
    pub loss: f64,
}

/// Sees the progress before each step, and may end the run.
pub(crate) type Observer<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync);

/// Trains a network for `problem`, from seed 0.
pub fn solve(problem: &Problem) -> Result<Solution, Error> {
    solve_seed(problem, 0)
}

/// Trains a network for `problem`. The seed decides the starting weights and the points.
pub fn solve_seed(problem: &Problem, seed: u64) -> Result<Solution, Error> {
    problem.admit()?;
    let plan = Plan::new(problem)?;
    memory::seeds_that_fit(&plan, 1)?;
    run(&plan, seed, Journal::new(&|_| ControlFlow::Continue(()), &Pause::default(), None))
}

pub(crate) fn draw_points(
    problem: &Problem,
    plan: &PointPlan,
    seed: u64,
) -> Result<Collocation, Error> {
    Ok(Collocation::draw(problem, plan, &mut Rng::new(seed, POINT_STREAM))?)
}

/// A trained network and how it came about.
#[derive(Clone, Serialize, Deserialize)]
struct Candidate {
    #[serde(with = "without_form")]
    network: Network,
    /// How far each constant is from its value in the plan, in units of its natural size.
    constants: Vec<f64>,
    points: Collocation,
    method: String,
    loss: f64,
    step: u64,
    /// It is made again where it is missing.
    #[serde(skip)]
    estimated: Option<Estimated>,
}

/// One seed's budget and progress.
struct Job<'a, 'j> {
    plan: &'a Plan,
    seed: u64,
    journal: &'a RefCell<Journal<'j>>,
    steps: u64,
    /// The best layer of sines, which a deep network has to beat.
    waves: Option<Candidate>,
    checker: &'a OnceLock<Checker<'a>>,
}

impl<'a> Job<'a, '_> {
    /// Made on first use: a run of so many steps never estimates its error.
    fn checker(&self) -> Result<&'a Checker<'a>, Error> {
        if let Some(checker) = self.checker.get() {
            return Ok(checker);
        }
        let checker = Checker::new(&self.plan.problem)?;
        Ok(self.checker.get_or_init(|| checker))
    }

    /// The problem with the constants moved by `changes`.
    fn problem_at(&self, changes: &[f64]) -> Result<Problem, Error> {
        let Plan { problem, scales, .. } = self.plan;
        Ok(match changes {
            [] => problem.clone(),
            _ => problem.with_fitted(&scales.constants_at(problem, changes))?,
        })
    }

    fn estimate<'c>(&self, candidate: &'c mut Candidate) -> Result<&'c Estimated, Error> {
        let estimated = match candidate.estimated.take() {
            Some(estimated) => estimated,
            None if candidate.constants.is_empty() => {
                self.estimate_with(self.checker()?, candidate)?
            }
            None => self.estimate_with(
                &Checker::new(&self.problem_at(&candidate.constants)?)?,
                candidate,
            )?,
        };
        Ok(candidate.estimated.insert(estimated))
    }

    /// Where a field is 0 under a root, its error decides whether the residual has a value.
    fn estimate_with(
        &self,
        checker: &Checker,
        candidate: &mut Candidate,
    ) -> Result<Estimated, Error> {
        let Candidate { network, points, .. } = candidate;
        let estimate =
            |network: &Network| checker.estimate(&Trial::Network(network.clone()), Some(points));
        let is_finite = |estimated: &Estimated| {
            estimated.residuals.iter().all(|row| row.sampled_max.is_finite())
        };
        let mut estimated = estimate(network)?;
        if !is_finite(&estimated) {
            start::shift(network, LAST_SHIFTS.map(|nudge| nudge * self.aim()), |network| {
                estimate(network).ok().filter(is_finite).map(|better| estimated = better).is_some()
            });
        }
        Ok(estimated)
    }

    /// The tolerance as a share of the fields' sizes.
    fn aim(&self) -> f64 {
        self.plan.scales.relative(self.plan.problem.tolerance())
    }

    /// Reports the state after `steps` more steps. The clock may end a run, but decides nothing else.
    fn observe(&self, steps: u64, loss: f64) -> ControlFlow<Stop> {
        self.observe_with(steps, loss, || None)
    }

    /// The same where a checkpoint can be taken.
    fn observe_with<'s>(
        &self,
        steps: u64,
        loss: f64,
        snapshot: impl FnOnce() -> Option<Snapshot<'s>>,
    ) -> ControlFlow<Stop> {
        let mut journal = self.journal.borrow_mut();
        let (step, time) = (self.steps + steps, journal.seconds() / self.plan.seconds);
        let promised = self.plan.problem.train().steps;
        let spent = promised.map_or(time, |steps| step as f64 / steps.max(1) as f64);
        let is_out_of_time = time >= 1.0 && promised != Some(step);
        journal.observe(Progress { seed: self.seed, step, spent, loss }, is_out_of_time, snapshot)
    }

    /// Records the loss after the steps so far.
    fn note(&self, loss: f64) {
        self.journal.borrow_mut().note(self.steps, loss);
    }

    fn halted(&self) -> Result<(), Error> {
        self.journal.borrow_mut().halted()
    }
}

/// Why to stop at a network whose residuals are small and which has this estimate, if at all.
fn reason_to_stop(estimated: &Estimated) -> Option<Stop> {
    if estimated.is_ill_posed {
        return Some(Stop::Stalled);
    }
    (estimated.shortfall <= SAFE_SHARE && estimated.doubts().is_empty()).then_some(Stop::Tolerance)
}

pub(crate) fn run(plan: &Plan, seed: u64, journal: Journal) -> Result<Solution, Error> {
    // On a thread of the pool, handing out a step's work takes no system call.
    rayon::scope(|_| {
        let journal = RefCell::new(journal);
        search_and_train(plan, seed, &journal).map_err(|error| journal.borrow().failure(error))
    })
}

fn search_and_train(plan: &Plan, seed: u64, journal: &RefCell<Journal>) -> Result<Solution, Error> {
    let checker = OnceLock::new();
    let mut job = Job { plan, seed, journal, steps: 0, waves: None, checker: &checker };
    let found = plan.problem.is_inverse().then(|| search::search(&mut job)).transpose()?;
    job.halted()?;
    let Some(found) = found.flatten() else { return solution(job, None) };
    // The scales and the weights of the residuals depend on the constants.
    let (plan, checker) = (&Plan::new(&found.problem)?, &OnceLock::new());
    solution(Job { plan, seed, journal, steps: 0, waves: None, checker }, Some(&found))
}

/// `first` is a layer of sines to go on from.
fn solution(mut job: Job, first: Option<&Found>) -> Result<Solution, Error> {
    (job.steps, job.journal.borrow_mut().history) = Default::default();
    let (mut candidate, stop) = train(&mut job, first)?;
    if job.plan.problem.is_inverse() {
        job.estimate(&mut candidate)?;
    }
    let Candidate { network, constants, points, method, loss, step, estimated } = candidate;
    let training = Training {
        method,
        steps: job.steps,
        seconds: job.journal.borrow().seconds(),
        loss,
        stop,
        kept: job.plan.keep,
        kept_step: step,
    };
    Ok(Solution {
        training: Some(training),
        history: job.journal.borrow().history.rows.clone(),
        points: Some(points),
        estimated,
        ..Solution::of_trial(job.problem_at(&constants)?, Trial::Network(network))
    })
}

fn train(job: &mut Job, first: Option<&Found>) -> Result<(Candidate, Stop), Error> {
    let mut resumed = job.journal.borrow_mut().catch_up(job.plan)?;
    if let Some(snapshot) = &mut resumed {
        (job.steps, job.waves) = (snapshot.steps, snapshot.waves.to_mut().take());
    } else if job.plan.freedom.waves_first {
        let ending = waves::train(job, first)?;
        job.halted()?;
        match ending {
            (Some(waves), Some(stop)) => return Ok((waves, stop)),
            (waves, _) => job.waves = waves,
        }
    }
    let (mut deep, stop) = match job.plan.precision {
        Precision::F32 => deep::train::<f32>(job, resumed, |memory| memory.revive(&Vec::new()))?,
        Precision::F64 => deep::train::<f64>(job, resumed, |memory| match memory {
            Memory::Damping(damping) => Ok(Box::new(GaussNewton::with_damping(*damping))),
            _ => memory.revive(&Vec::new()),
        })?,
    };
    if let Some(mut waves) = job.waves.take().filter(|waves| {
        stop != Stop::Tolerance && waves.loss < deep.loss.min(waves::UNRESOLVED_LOSS.powi(2))
    }) && job.estimate(&mut waves)?.shortfall < job.estimate(&mut deep)?.shortfall
    {
        return Ok((waves, stop));
    }
    Ok((deep, stop))
}
