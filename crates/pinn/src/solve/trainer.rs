//! A network in training, with its optimizer and its points, and the changes that they can undergo.

use std::borrow::Cow;

use pinn_geometry::{End, Face, Rng};
use pinn_loss::{Collocation, Focus, LossError, Objective, Penalty, PointPlan, Spread};
use pinn_net::{Network, Real, Shape};
use pinn_problem::{PointSet, Problem};
use pinn_train::{
    Adam, Budget, Descent, Glimpse, Lbfgs, Memory, Optimizer, Round, Stop, TrainError,
};
use serde::{Deserialize, Serialize};

use super::deep::Rounds;
use super::schedule::{Change, Schedule};
use super::snapshot::{Snapshot, without_form};
use super::{Candidate, Job, POINT_STREAM, WEIGHT_STREAM, start};
use crate::plan::{MOST_DENSE_SIDE, Method, Plan, count_of, points_for};
use crate::{Error, device};

/// Steps of Adam before L-BFGS takes over.
const WARM_UP: u64 = 1000;
/// Second-order methods do better from weights that keep the variance from layer to layer.
const GAIN: f64 = 1.7;
/// Of the interior points, when they are redrawn.
const FOCUSED_SHARE: f64 = 0.6;
/// The factor by which the weight of the data may fall in one round.
const EASING: f64 = 2.0;
/// Shifts of the outputs, in units of the fields' sizes, that may give new points a finite loss.
const NUDGES: [f64; 7] = [1e-8, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1];
const WIDENING: usize = 8;
const MOST_POINTS: usize = 40_000;
const CANDIDATES_A_POINT: usize = 10;
/// The most fresh points that a round is judged and redrawn from, unless it has more itself.
const MOST_CANDIDATES: usize = 100_000;

type AnyOptimizer<T> = Box<dyn Optimizer<Objective<T>>>;
/// Gives the optimizer that goes on from a memory. Only double precision has Gauss-Newton.
pub type Revive<T> = fn(&Memory) -> candle_core::Result<AnyOptimizer<T>>;

pub struct Trainer<'a, T: Real> {
    plan: &'a Plan,
    pub state: State,
    optimizer: AnyOptimizer<T>,
    revive: Revive<T>,
    device: Option<candle_core::Device>,
    /// A round that an earlier process began.
    midway: Option<Descent<Vec<T>>>,
}

/// It stays as it is while a round's steps are taken.
#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    #[serde(with = "without_form")]
    pub network: Network,
    /// As in a [`Candidate`].
    constants: Vec<f64>,
    data_weight: f64,
    method: Method,
    interior: usize,
    focus: Focus,
    pub schedule: Schedule,
    weight_rng: Rng,
    point_rng: Rng,
}

impl State {
    /// That of an optimizer which has taken no step.
    fn blank_memory(&self, plan: &Plan) -> Memory {
        let count = self.network.weights.len() + self.constants.len();
        match self.method {
            Method::Adam | Method::AdamThenLbfgs => {
                Memory::Adam(Adam::new(count, plan.learning_rate))
            }
            Method::Lbfgs => Memory::Lbfgs(Lbfgs::default()),
            Method::GaussNewton => Memory::Damping(None),
        }
    }
}

/// The network after the last round, seen at fresh points.
pub struct Survey {
    points: Collocation,
    pub loss: f64,
    squares: Vec<Vec<f64>>,
}

/// Whether the data come from the start of time alone, so that early times can be solved first.
fn evolves(problem: &Problem) -> bool {
    let Some(axis) = problem.domain().time_axis() else { return false };
    let touched = |end| {
        problem.conditions().iter().any(|condition| condition.place.touches(Face { axis, end }))
    };
    touched(End::Low)
        && !problem.is_inverse()
        && !touched(End::High)
        && problem.conditions().iter().all(|c| c.place.is_whole())
}

impl<'a, T: Real> Trainer<'a, T> {
    pub fn new(plan: &'a Plan, seed: u64, revive: Revive<T>) -> Result<Self, Error> {
        let mut weight_rng = Rng::new(seed, WEIGHT_STREAM);
        let state = State {
            network: Self::random_network(plan, &plan.shape, &mut weight_rng),
            constants: vec![0.0; plan.problem.fit().len()],
            data_weight: 1.0,
            method: plan.method,
            interior: count_of(&plan.points.interior),
            focus: Focus::default(),
            schedule: Self::schedule(plan),
            weight_rng,
            point_rng: Rng::new(seed, POINT_STREAM),
        };
        let (optimizer, device) =
            (revive(&state.blank_memory(plan))?, device::open(&plan.problem)?);
        Ok(Self { plan, state, optimizer, revive, device, midway: None })
    }

    /// One whose next round goes on from `descent`.
    pub fn resumed(
        plan: &'a Plan,
        state: State,
        descent: &Descent<Vec<f64>>,
        memory: &Memory,
        revive: Revive<T>,
    ) -> Result<Self, Error> {
        let (optimizer, device) = (revive(memory)?, device::open(&plan.problem)?);
        let midway = Some(descent.converted(&Vec::new())?);
        Ok(Self { plan, state, optimizer, revive, device, midway })
    }

    fn schedule(plan: &Plan) -> Schedule {
        let is_free =
            plan.freedom.redraw && plan.freedom.by_face && plan.problem.train().steps.is_none();
        // A jump in the data would keep the first window from ever being solved.
        let is_sound = || plan.problem.review().findings.is_empty();
        Schedule::new(is_free && is_sound() && evolves(&plan.problem) && !Self::is_guided(plan))
    }

    /// Whether the network is first drawn along the rough solution of an initial-value problem.
    fn is_guided(plan: &Plan) -> bool {
        let is_open = plan.method == Method::GaussNewton && plan.problem.train().steps.is_none();
        plan.scales.trajectory.is_some() && is_open && plan.freedom.by_face
    }

    /// Does that, and widens the network as far as it takes and may. Failing that, a problem with a
    /// pole or a root starts from its conditions, since a random start may lie on the wrong side.
    pub fn prepare(&mut self, job: &Job) -> Result<(), Error> {
        if !Self::is_guided(self.plan) && start::is_partial(&self.plan.problem) {
            let points = self.draw(self.state.interior, 1)?;
            let start =
                start::through_data(self.plan, &self.state.network, &points, start::SMOOTHING);
            start.into_iter().for_each(|start| self.state.network = start);
        }
        while Self::is_guided(self.plan) {
            let points = self.draw(self.state.interior, 2)?;
            if start::train_on_trajectory(job, &mut self.state.network, &points)
                || !self.apply(Change::Wider)?
            {
                break;
            }
        }
        Ok(())
    }

    fn random_network(plan: &Plan, shape: &Shape, rng: &mut Rng) -> Network {
        let gain = if plan.method == Method::Adam { 1.0 } else { GAIN };
        let mut weights = shape.random_weights(rng);
        let last = shape.layers().last().map_or(0, |layer| layer.matrix.start);
        weights[..last].iter_mut().for_each(|weight| *weight *= gain);
        Network { form: plan.form.clone(), shape: shape.clone(), weights }
    }

    pub fn first_points(&mut self) -> Result<Collocation, LossError> {
        match self.plan.points.interior {
            PointSet::Listed(_) => {
                Collocation::draw(&self.plan.problem, &self.plan.points, &mut self.state.point_rng)
            }
            PointSet::Count(_) => self.draw(self.state.interior, 1),
        }
    }

    /// `factor` times `count` interior points, and those of the conditions.
    fn draw(&mut self, count: usize, factor: usize) -> Result<Collocation, LossError> {
        let (Plan { problem, points, freedom, .. }, horizon) =
            (self.plan, self.state.schedule.horizon);
        if freedom.by_face {
            return Spread { horizon, ..Spread::even(problem, &self.plan.scales, count) }
                .denser(factor)
                .draw(problem, &mut self.state.point_rng);
        }
        let interior = PointSet::Count(factor * count);
        Collocation::draw(
            problem,
            &PointPlan { interior, ..points.clone() },
            &mut self.state.point_rng,
        )
    }

    pub fn objective(&self, points: &Collocation) -> Result<Objective<T>, LossError> {
        let Plan { problem, programs, weights, .. } = self.plan;
        let (residual, boundary) =
            (weights.0[0], weights.0[problem.equations().len().min(weights.0.len() - 1)]);
        let penalty = Penalty::of(
            problem,
            points.interior().len(),
            points.boundary_count(),
            residual,
            boundary,
        )?;
        Objective::new(programs, &self.state.network.shape, points, weights)
            .regularized(problem, points, &penalty)
    }

    fn round_steps(&self, job: &Job) -> u64 {
        let promised = self.plan.problem.train().steps;
        let length = match self.state.method {
            Method::AdamThenLbfgs => {
                WARM_UP.min(promised.map_or(u64::MAX, |steps| steps.div_ceil(2)))
            }
            _ if promised.is_some()
                && !self.plan.freedom.redraw
                && self.plan.problem.data().is_empty() =>
            {
                u64::MAX
            }
            Method::Adam => 500,
            Method::Lbfgs => 200,
            Method::GaussNewton => 4,
        };
        length.min(promised.map_or(u64::MAX, |steps| steps - job.steps))
    }

    pub fn round(
        &mut self,
        job: &mut Job,
        objective: &mut Objective<T>,
        rounds: &Rounds,
    ) -> Result<(Candidate, Stop), Error> {
        let points = &rounds.points;
        objective.weigh_data(self.state.data_weight);
        let mut descent = self.midway.take().unwrap_or_else(|| {
            self.make_finite(objective, points);
            Descent::new(self.weights().into_iter().map(T::of).collect(), &mut *self.optimizer)
        });
        let outcome = self.descend(job, objective, rounds, &mut descent);
        job.halted()?;
        let weights = descent.weights;
        self.state.network.weights = weights.iter().copied().map(T::widen).collect();
        self.state.constants =
            self.state.network.weights.split_off(self.state.network.shape.weight_count());
        let mut round = outcome.map_err(|error| match error {
            TrainError::Device(cause) => Error::Device(cause),
            TrainError::Diverged(step) => {
                objective.loss(&weights);
                self.explain_divergence(job, objective, points, job.steps + step)
            }
        })?;
        if !self.plan.problem.data().is_empty() {
            objective.loss(&weights);
            let misfit = objective.misfit();
            round.loss = misfit.model.powi(2);
            // Gradient methods neglect a term that is much lighter than the others.
            let wanted = misfit.data_weight()
                * if self.state.method == Method::GaussNewton { 1.0 } else { 10.0 };
            let safe = misfit.safe_data_weight().min(0.9 * self.state.data_weight);
            self.state.data_weight = wanted.max(safe).clamp(self.state.data_weight / EASING, 1.0);
        }
        let (network, method, step) =
            (self.state.network.clone(), self.optimizer.name().into(), job.steps + round.kept_step);
        job.steps += round.steps;
        Ok((
            Candidate {
                network,
                constants: self.state.constants.clone(),
                points: points.clone(),
                method,
                loss: round.loss,
                step,
                estimated: None,
            },
            round.stop,
        ))
    }

    fn descend(
        &mut self,
        job: &Job,
        objective: &mut Objective<T>,
        rounds: &Rounds,
        descent: &mut Descent<Vec<T>>,
    ) -> Result<Round, TrainError> {
        let may_stall = self.plan.problem.train().steps.is_none();
        let settings = (Budget { steps: self.round_steps(job), may_stall }, self.plan.keep);
        let observe = |now: Glimpse| {
            job.observe_with(now.step, now.loss, || {
                // A device that fails here fails in the next step too, and says why there.
                let (descent, memory) = (now.save)().ok()?;
                Some(Snapshot {
                    waves: Cow::Borrowed(&job.waves),
                    basis: job.waves.as_ref().and_then(|waves| {
                        job.plan.bases.iter().position(|basis| basis.form == waves.network.form)
                    }),
                    rounds: Cow::Borrowed(rounds),
                    trainer: Cow::Borrowed(&self.state),
                    steps: job.steps,
                    descent,
                    memory,
                })
            })
        };
        match &self.device {
            Some(device) => {
                descent.run_on(device, objective, &mut self.optimizer, settings, observe)
            }
            None => descent.run(objective, &mut *self.optimizer, settings, observe),
        }
    }

    fn weights(&self) -> Vec<f64> {
        [&self.state.network.weights[..], &self.state.constants].concat()
    }

    /// Moves the network as little as will give it a finite loss and gradient, if anything will.
    fn make_finite(&mut self, objective: &mut Objective<T>, points: &Collocation) {
        let mut is_usable =
            |network: &Network| start::is_usable(objective, network, &self.state.constants);
        if !start::shift(&mut self.state.network, NUDGES, &mut is_usable) {
            start::recover(self.plan, &mut self.state.network, points, is_usable);
        }
    }

    fn new_optimizer(&mut self) -> Result<(), Error> {
        self.optimizer = (self.revive)(&self.state.blank_memory(self.plan))?;
        Ok(())
    }

    pub fn survey(&mut self) -> Result<Survey, LossError> {
        let factor = if self.plan.freedom.redraw { CANDIDATES_A_POINT } else { 2 };
        let points = self
            .draw(self.state.interior, factor.min(MOST_CANDIDATES / self.state.interior).max(1))?;
        let mut objective = Objective::<f64>::new(
            &self.plan.programs,
            &self.state.network.shape,
            &points,
            &self.plan.weights,
        );
        if !objective.loss(&self.weights()).is_finite() {
            start::shift(&mut self.state.network, NUDGES, |network| {
                start::is_usable(&mut objective, network, &self.state.constants)
            });
            objective.loss(&self.weights());
        }
        Ok(Survey {
            loss: objective.misfit().model.powi(2),
            squares: objective.squares_by_point(),
            points,
        })
    }

    /// The points of the next round. `is_current` says that the survey still describes the network.
    pub fn redraw(
        &mut self,
        survey: Survey,
        old: Collocation,
        is_current: bool,
    ) -> Result<Collocation, LossError> {
        if !self.plan.freedom.redraw {
            return if self.state.interior == old.interior().len() {
                Ok(old)
            } else {
                self.draw(self.state.interior, 1)
            };
        }
        let survey = if is_current { survey } else { self.survey()? };
        let focused = (FOCUSED_SHARE * self.state.interior as f64) as usize;
        let even = self.draw(self.state.interior - focused, 1)?;
        let like = self.plan.freedom.by_face.then_some(&even);
        self.state.focus.update(
            &survey.points,
            &survey.squares,
            focused,
            like,
            &mut self.state.point_rng,
        );
        self.state.focus.added_to(&self.plan.problem, even)
    }

    /// Makes the change, or the nearest one that the problem allows. False if it allows none.
    pub fn apply(&mut self, change: Change) -> Result<bool, Error> {
        let (freedom, shape) = (self.plan.freedom, self.state.network.shape.clone());
        if self.state.method == Method::AdamThenLbfgs {
            self.state.method = Method::Lbfgs;
            self.new_optimizer()?;
        }
        let wider: Vec<usize> = shape
            .hidden()
            .iter()
            .map(|width| width + WIDENING.max((width / 4).next_multiple_of(WIDENING)))
            .collect();
        let may_widen = freedom.widen
            && Shape::new(shape.inputs(), &wider, shape.outputs())?.weight_count()
                <= MOST_DENSE_SIDE;
        match change {
            Change::MorePoints if freedom.add_points && self.state.interior < MOST_POINTS => {
                self.state.interior += self.state.interior / 2
            }
            Change::Wider if may_widen => {
                self.state.network =
                    self.state.network.widened(&wider, GAIN, &mut self.state.weight_rng)?;
                if freedom.add_points {
                    self.state.interior = self
                        .state
                        .interior
                        .max(points_for(&self.plan.problem, &self.state.network.shape));
                }
                self.new_optimizer()?;
            }
            Change::Restart if self.state.method == Method::GaussNewton => {
                (self.state.network, self.state.schedule) = (
                    Self::random_network(self.plan, &shape, &mut self.state.weight_rng),
                    Self::schedule(self.plan),
                );
                self.state.constants.fill(0.0);
                self.state.data_weight = 1.0;
                self.new_optimizer()?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn explain_divergence(
        &self,
        job: &Job,
        objective: &Objective<T>,
        points: &Collocation,
        step: u64,
    ) -> Error {
        let problem =
            job.problem_at(&self.state.constants).unwrap_or_else(|_| self.plan.problem.clone());
        let cause = match objective.fault(&problem, points, &self.state.network) {
            _ if self.weights().iter().any(|weight| !weight.is_finite()) => {
                "the last step made the weights NaN or infinite; lower `learning_rate` or the loss weights, use \
                 precision = \"f64\", or avoid a root or a fractional power of a field where it is 0"
                    .to_string()
            }
            Some(fault) if step == 0 => return LossError::from(fault).into(),
            Some(fault) => fault.to_string(),
            None => "the weighted squares of the residuals overflow; lower `learning_rate` or the loss weights".to_string(),
        };
        Error::Diverged { step, cause }
    }
}
