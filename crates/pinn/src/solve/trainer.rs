//! A network in training, with its optimizer and its points, and the changes that they can undergo.

use pinn_geometry::{End, Face, Rng};
use pinn_loss::{Collocation, Focus, LossError, Objective, Penalty, PointPlan, Spread};
use pinn_net::{Network, Real, Shape};
use pinn_problem::{PointSet, Problem};
use pinn_train::{Budget, Diverged, Optimizer, Stop};

use super::schedule::{Change, Schedule};
use super::{Candidate, Job, POINT_STREAM, WEIGHT_STREAM, start};
use crate::Error;
use crate::plan::{MOST_DENSE_SIDE, Method, Plan, count_of, points_for};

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

/// From the method, the number of weights and the learning rate.
pub type MakeOptimizer<T> = fn(Method, usize, f64) -> Box<dyn Optimizer<T>>;

pub struct Trainer<'a, T> {
    plan: &'a Plan,
    network: Network,
    /// As in a [`Candidate`].
    constants: Vec<f64>,
    data_weight: f64,
    method: Method,
    optimizer: Box<dyn Optimizer<T>>,
    make_optimizer: MakeOptimizer<T>,
    interior: usize,
    focus: Focus,
    pub schedule: Schedule,
    weight_rng: Rng,
    point_rng: Rng,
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
    pub fn new(plan: &'a Plan, seed: u64, make_optimizer: MakeOptimizer<T>) -> Self {
        let mut weight_rng = Rng::new(seed, WEIGHT_STREAM);
        let network = Self::random_network(plan, &plan.shape, &mut weight_rng);
        let (optimizer, interior) = (
            make_optimizer(
                plan.method,
                network.weights.len() + plan.problem.fit().len(),
                plan.learning_rate,
            ),
            count_of(&plan.points.interior),
        );
        let (point_rng, schedule) = (Rng::new(seed, POINT_STREAM), Self::schedule(plan));
        Self {
            plan,
            network,
            constants: vec![0.0; plan.problem.fit().len()],
            data_weight: 1.0,
            method: plan.method,
            optimizer,
            make_optimizer,
            interior,
            focus: Focus::default(),
            schedule,
            weight_rng,
            point_rng,
        }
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
            let points = self.draw(self.interior, 1)?;
            let start = start::through_data(self.plan, &self.network, &points, start::SMOOTHING);
            start.into_iter().for_each(|start| self.network = start);
        }
        while Self::is_guided(self.plan) {
            let points = self.draw(self.interior, 2)?;
            if start::train_on_trajectory(job, &mut self.network, &points)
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
                Collocation::draw(&self.plan.problem, &self.plan.points, &mut self.point_rng)
            }
            PointSet::Count(_) => self.draw(self.interior, 1),
        }
    }

    /// `factor` times `count` interior points, and those of the conditions.
    fn draw(&mut self, count: usize, factor: usize) -> Result<Collocation, LossError> {
        let (Plan { problem, points, freedom, .. }, horizon) = (self.plan, self.schedule.horizon);
        if freedom.by_face {
            return Spread { horizon, ..Spread::even(problem, &self.plan.scales, count) }
                .denser(factor)
                .draw(problem, &mut self.point_rng);
        }
        let interior = PointSet::Count(factor * count);
        Collocation::draw(problem, &PointPlan { interior, ..points.clone() }, &mut self.point_rng)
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
        Objective::new(programs, &self.network.shape, points, weights)
            .regularized(problem, points, &penalty)
    }

    fn round_steps(&self, job: &Job) -> u64 {
        let promised = self.plan.problem.train().steps;
        let length = match self.method {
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
        points: &Collocation,
    ) -> Result<(Candidate, Stop), Error> {
        objective.weigh_data(self.data_weight);
        self.make_finite(objective, points);
        let mut weights: Vec<T> = self.weights().into_iter().map(T::of).collect();
        let budget = Budget {
            steps: self.round_steps(job),
            may_stall: self.plan.problem.train().steps.is_none(),
        };
        let settings = (budget, self.plan.keep);
        let outcome = pinn_train::train(
            objective,
            &mut *self.optimizer,
            &mut weights,
            settings,
            |step, loss| job.observe(step, loss),
        );
        self.network.weights = weights.iter().copied().map(T::widen).collect();
        self.constants = self.network.weights.split_off(self.network.shape.weight_count());
        let mut round = outcome.map_err(|Diverged(step)| {
            self.explain_divergence(job, objective, points, job.steps + step)
        })?;
        if !self.plan.problem.data().is_empty() {
            objective.loss(&weights);
            let misfit = objective.misfit();
            round.loss = misfit.model.powi(2);
            // Gradient methods neglect a term that is much lighter than the others.
            let wanted =
                misfit.data_weight() * if self.method == Method::GaussNewton { 1.0 } else { 10.0 };
            let safe = misfit.safe_data_weight().min(0.9 * self.data_weight);
            self.data_weight = wanted.max(safe).clamp(self.data_weight / EASING, 1.0);
        }
        let (network, method, step) =
            (self.network.clone(), self.optimizer.name(), job.steps + round.kept_step);
        job.steps += round.steps;
        Ok((
            Candidate {
                network,
                constants: self.constants.clone(),
                points: points.clone(),
                method,
                loss: round.loss,
                step,
                estimated: None,
            },
            round.stop,
        ))
    }

    fn weights(&self) -> Vec<f64> {
        [&self.network.weights[..], &self.constants].concat()
    }

    /// Moves the network as little as will give it a finite loss and gradient, if anything will.
    fn make_finite(&mut self, objective: &mut Objective<T>, points: &Collocation) {
        let mut is_usable =
            |network: &Network| start::is_usable(objective, network, &self.constants);
        if !start::shift(&mut self.network, NUDGES, &mut is_usable) {
            start::recover(self.plan, &mut self.network, points, is_usable);
        }
    }

    fn new_optimizer(&mut self) {
        self.optimizer =
            (self.make_optimizer)(self.method, self.weights().len(), self.plan.learning_rate);
    }

    pub fn survey(&mut self) -> Result<Survey, LossError> {
        let factor = if self.plan.freedom.redraw { CANDIDATES_A_POINT } else { 2 };
        let points =
            self.draw(self.interior, factor.min(MOST_CANDIDATES / self.interior).max(1))?;
        let mut objective = Objective::<f64>::new(
            &self.plan.programs,
            &self.network.shape,
            &points,
            &self.plan.weights,
        );
        if !objective.loss(&self.weights()).is_finite() {
            start::shift(&mut self.network, NUDGES, |network| {
                start::is_usable(&mut objective, network, &self.constants)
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
            return if self.interior == old.interior().len() {
                Ok(old)
            } else {
                self.draw(self.interior, 1)
            };
        }
        let survey = if is_current { survey } else { self.survey()? };
        let focused = (FOCUSED_SHARE * self.interior as f64) as usize;
        let even = self.draw(self.interior - focused, 1)?;
        let like = self.plan.freedom.by_face.then_some(&even);
        self.focus.update(&survey.points, &survey.squares, focused, like, &mut self.point_rng);
        self.focus.added_to(&self.plan.problem, even)
    }

    /// Makes the change, or the nearest one that the problem allows. False if it allows none.
    pub fn apply(&mut self, change: Change) -> Result<bool, Error> {
        let (freedom, shape) = (self.plan.freedom, self.network.shape.clone());
        if self.method == Method::AdamThenLbfgs {
            self.method = Method::Lbfgs;
            self.new_optimizer();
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
            Change::MorePoints if freedom.add_points && self.interior < MOST_POINTS => {
                self.interior += self.interior / 2
            }
            Change::Wider if may_widen => {
                self.network = self.network.widened(&wider, GAIN, &mut self.weight_rng)?;
                if freedom.add_points {
                    self.interior =
                        self.interior.max(points_for(&self.plan.problem, &self.network.shape));
                }
                self.new_optimizer();
            }
            Change::Restart if self.method == Method::GaussNewton => {
                (self.network, self.schedule) = (
                    Self::random_network(self.plan, &shape, &mut self.weight_rng),
                    Self::schedule(self.plan),
                );
                self.constants.fill(0.0);
                self.data_weight = 1.0;
                self.new_optimizer();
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
        let problem = job.problem_at(&self.constants).unwrap_or_else(|_| self.plan.problem.clone());
        let cause = match objective.fault(&problem, points, &self.network) {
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
