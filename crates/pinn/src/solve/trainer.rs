//! Takes a deep network through one round of steps.

use std::borrow::Cow;

use pinn_loss::{Collocation, LossError, Objective, Penalty};
use pinn_net::{Network, Real};
use pinn_train::{Budget, Descent, Glimpse, Memory, Optimizer, Round, Stop, TrainError};

use super::deep::Rounds;
use super::schedule::Change;
use super::snapshot::Snapshot;
use super::state::{State, is_guided};
use super::{Candidate, Job, start};
use crate::plan::{Method, Plan};
use crate::{Error, device};

/// Steps of Adam before L-BFGS takes over.
const WARM_UP: u64 = 1000;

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

impl<'a, T: Real> Trainer<'a, T> {
    pub fn new(plan: &'a Plan, seed: u64, revive: Revive<T>) -> Result<Self, Error> {
        let state = State::new(plan, seed);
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

    /// Draws the network along a rough solution if there is one, and widens it as far as that takes
    /// and may. Otherwise a problem with a pole or a root starts from its conditions, since a random
    /// start may lie on the wrong side.
    pub fn prepare(&mut self, job: &Job) -> Result<(), Error> {
        let plan = self.plan;
        if !is_guided(plan) && start::is_partial(&plan.problem) {
            let points = self.state.draw(plan, self.state.interior, 1)?;
            let start = start::through_data(plan, &self.state.network, &points, start::SMOOTHING);
            start.into_iter().for_each(|start| self.state.network = start);
        }
        while is_guided(plan) {
            let points = self.state.draw(plan, self.state.interior, 2)?;
            if start::train_on_trajectory(job, &mut self.state.network, &points)
                || !self.apply(Change::Wider)?
            {
                break;
            }
        }
        Ok(())
    }

    /// As [`State::apply`]. Another network gets another optimizer.
    pub fn apply(&mut self, change: Change) -> Result<bool, Error> {
        let has_changed = self.state.apply(self.plan, change)?;
        if has_changed && change != Change::MorePoints {
            self.renew_optimizer()?;
        }
        Ok(has_changed)
    }

    /// Lets L-BFGS take over, if Adam was only to warm up.
    pub fn end_warm_up(&mut self) -> Result<(), Error> {
        if self.state.method != Method::AdamThenLbfgs {
            return Ok(());
        }
        self.state.method = Method::Lbfgs;
        self.renew_optimizer()
    }

    fn renew_optimizer(&mut self) -> Result<(), Error> {
        self.optimizer = (self.revive)(&self.state.blank_memory(self.plan))?;
        Ok(())
    }

    /// The loss at `points`. The network moves as little as will give it a finite value and
    /// gradient there, if anything will.
    pub fn take_up(&mut self, points: &Collocation) -> Result<Objective<T>, LossError> {
        let mut objective = self.objective(points)?;
        objective.weigh_data(self.state.data_weight);
        let State { network, constants, .. } = &mut self.state;
        let mut is_usable =
            |network: &Network| start::is_usable(&mut objective, network, constants);
        if self.midway.is_none() && !start::shift(network, start::NUDGES, &mut is_usable) {
            start::recover(self.plan, network, points, is_usable);
        }
        Ok(objective)
    }

    fn objective(&self, points: &Collocation) -> Result<Objective<T>, LossError> {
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
        let mut descent = self.midway.take().unwrap_or_else(|| {
            Descent::new(
                self.state.weights().into_iter().map(T::of).collect(),
                &mut *self.optimizer,
            )
        });
        let outcome = self.descend(job, objective, rounds, &mut descent);
        job.halted()?;
        let weights = descent.weights;
        self.state.set_weights(weights.iter().copied().map(T::widen).collect());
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
            self.state.ease_data_weight(misfit);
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
            _ if self.state.weights().iter().any(|weight| !weight.is_finite()) => {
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
