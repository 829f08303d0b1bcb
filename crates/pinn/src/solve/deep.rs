//! Trains all the weights of a network in rounds. Between rounds it looks at fresh points, and may
//! redraw or add points, widen the network, start again, or stop.

use pinn_geometry::{End, Face, Rng};
use pinn_loss::{Collocation, Focus, LossError, Objective, Penalty, PointPlan, Spread};
use pinn_net::{Network, Real, Shape};
use pinn_problem::{Keep, PointSet, Problem};
use pinn_train::{Budget, Diverged, Optimizer, Stop, knob};

use super::schedule::{Change, Schedule};
use super::{Candidate, Job, POINT_STREAM, WEIGHT_STREAM, reason_to_stop};
use crate::Error;
use crate::plan::{MOST_DENSE_SIDE, Method, Plan, count_of, points_for};

/// Steps of Adam before L-BFGS takes over.
const WARM_UP: u64 = 1000;
/// Second-order methods do better from weights that keep the variance from layer to layer.
const GAIN: f64 = 1.7;
/// Of the interior points, when they are redrawn.
const FOCUSED_SHARE: f64 = 0.6;
const WIDENING: usize = 8;
const MOST_POINTS: usize = 40_000;
/// The most fresh points that a round is judged and redrawn from, unless it has more itself.
const MOST_CANDIDATES: usize = 100_000;

type MakeOptimizer<T> = fn(Method, usize, f64) -> Box<dyn Optimizer<T>>;

struct Trainer<'a, T> {
    plan: &'a Plan,
    network: Network,
    method: Method,
    optimizer: Box<dyn Optimizer<T>>,
    make_optimizer: MakeOptimizer<T>,
    interior: usize,
    focus: Focus,
    schedule: Schedule,
    weight_rng: Rng,
    point_rng: Rng,
}

/// The network after the last round, seen at fresh points.
struct Survey {
    points: Collocation,
    loss: f64,
    squares: Vec<Vec<f64>>,
}

pub(super) fn train<T: Real>(
    job: &mut Job,
    make_optimizer: MakeOptimizer<T>,
) -> Result<(Candidate, Stop), Error> {
    let (plan, promised) = (job.plan, job.plan.problem.train().steps);
    let mut trainer = Trainer::new(plan, job.seed, make_optimizer);
    let mut points = trainer.first_points()?;
    let mut objective = trainer.objective(&points)?;
    let mut best: Option<(f64, Candidate)> = None;
    let mut goal = if promised.is_none() { job.aim()? } else { 0.0 };
    loop {
        let (mut candidate, stop) = trainer.round(job, &mut objective, &points)?;
        let is_last =
            matches!(stop, Stop::Seconds | Stop::Interrupted) || promised == Some(job.steps);
        let is_free = promised.is_none() || plan.freedom.redraw;
        let survey = is_free.then(|| trainer.survey()).transpose()?;
        let fresh = survey.as_ref().map_or(candidate.loss, |survey| survey.loss);
        job.trace(format_args!(
            "{:?} points {} horizon {:.2} trained {:.1e} fresh {:.1e} goal {goal:.1e}",
            trainer.network.shape.hidden(),
            trainer.interior,
            trainer.schedule.horizon,
            candidate.loss.sqrt(),
            fresh.sqrt()
        ));

        let is_whole = trainer.schedule.horizon == 1.0;
        if promised.is_none() && !is_last && is_whole && fresh.sqrt() <= goal {
            let estimated = job.estimate(&mut candidate)?;
            job.trace(format_args!(
                "shortfall {:.1e} {:?}",
                estimated.shortfall,
                estimated.doubts()
            ));
            if let Some(stop) = reason_to_stop(estimated) {
                return Ok((candidate, stop));
            }
            goal = fresh.sqrt() * (0.7 / estimated.shortfall).clamp(0.2, 0.85);
        }
        // Losses at different points can be compared only at fresh ones.
        let rank =
            if plan.freedom.redraw || plan.freedom.add_points { fresh } else { candidate.loss };
        let trained = candidate.loss;
        if plan.keep == Keep::Last
            || !is_whole && best.as_ref().is_none_or(|best| best.0 == f64::INFINITY)
            || is_whole && best.as_ref().is_none_or(|best| rank <= best.0)
        {
            best = Some((if is_whole && !rank.is_nan() { rank } else { f64::INFINITY }, candidate));
        }
        let change = if promised.is_none() {
            trainer.schedule.after_round(trained, fresh, goal)
        } else {
            Change::None
        };
        let has_changed = trainer.apply(change, job.steps)?;
        let is_stuck = stop == Stop::Stalled && !has_changed && !plan.freedom.redraw;
        if let Some((_, best)) = best.take_if(|_| is_last || is_stuck) {
            return Ok((best, stop));
        }
        if let Some(survey) = survey.filter(|_| plan.freedom.redraw || has_changed) {
            points = trainer.redraw(survey, points, is_whole && !has_changed)?;
            objective = trainer.objective(&points)?;
        }
    }
}

/// Whether the data come from the start of time alone, so that early times can be solved first.
fn evolves(problem: &Problem) -> bool {
    let Some(axis) = problem.domain().time_axis() else { return false };
    let touched = |end| {
        problem.conditions().iter().any(|condition| condition.place.touches(Face { axis, end }))
    };
    touched(End::Low)
        && !touched(End::High)
        && problem.conditions().iter().all(|c| c.place.whole_faces().is_some())
}

impl<'a, T: Real> Trainer<'a, T> {
    fn new(plan: &'a Plan, seed: u64, make_optimizer: MakeOptimizer<T>) -> Self {
        let mut weight_rng = Rng::new(seed, WEIGHT_STREAM);
        let network = Self::random_network(plan, &plan.shape, &mut weight_rng);
        let (optimizer, interior) = (
            make_optimizer(plan.method, network.weights.len(), plan.learning_rate),
            count_of(&plan.points.interior),
        );
        let (point_rng, schedule) = (Rng::new(seed, POINT_STREAM), Self::schedule(plan));
        Self {
            plan,
            network,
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
        Schedule::new(is_free && evolves(&plan.problem) && knob("WINDOWS", 1.0) > 0.0)
    }

    fn random_network(plan: &Plan, shape: &Shape, rng: &mut Rng) -> Network {
        let gain = if plan.method == Method::Adam { 1.0 } else { knob("GAIN", GAIN) };
        let mut weights = shape.random_weights(rng);
        let last = shape.layers().last().map_or(0, |layer| layer.matrix.start);
        weights[..last].iter_mut().for_each(|weight| *weight *= gain);
        Network { form: plan.form.clone(), shape: shape.clone(), weights }
    }

    fn first_points(&mut self) -> Result<Collocation, LossError> {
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
        Objective::new(programs, &self.network.shape, points, weights)
            .regularized(problem, points, &penalty)
    }

    fn round_steps(&self, job: &Job) -> u64 {
        let promised = self.plan.problem.train().steps;
        let length = match self.method {
            Method::AdamThenLbfgs => {
                WARM_UP.min(promised.map_or(u64::MAX, |steps| steps.div_ceil(2)))
            }
            _ if promised.is_some() && !self.plan.freedom.redraw => u64::MAX,
            Method::Adam => 500,
            Method::Lbfgs => 200,
            Method::GaussNewton => knob("ROUND", 4.0) as u64,
        };
        length.min(promised.map_or(u64::MAX, |steps| steps - job.steps))
    }

    fn round(
        &mut self,
        job: &mut Job,
        objective: &mut Objective<T>,
        points: &Collocation,
    ) -> Result<(Candidate, Stop), Error> {
        let mut weights: Vec<T> =
            self.network.weights.iter().map(|&weight| T::of(weight)).collect();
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
        self.network.weights = weights.into_iter().map(T::widen).collect();
        let round = outcome.map_err(|Diverged(step)| {
            self.explain_divergence(objective, points, job.steps + step)
        })?;
        let (network, method, step) =
            (self.network.clone(), self.optimizer.name(), job.steps + round.kept_step);
        job.steps += round.steps;
        Ok((
            Candidate {
                network,
                points: points.clone(),
                method,
                loss: round.loss,
                step,
                estimated: None,
            },
            round.stop,
        ))
    }

    fn survey(&mut self) -> Result<Survey, LossError> {
        let factor = if self.plan.freedom.redraw { knob("CAND", 10.0) as usize } else { 2 };
        let points =
            self.draw(self.interior, factor.min(MOST_CANDIDATES / self.interior).max(1))?;
        let mut objective = Objective::<f64>::new(
            &self.plan.programs,
            &self.network.shape,
            &points,
            &self.plan.weights,
        );
        Ok(Survey {
            loss: objective.loss(&self.network.weights),
            squares: objective.squares_by_point(),
            points,
        })
    }

    /// The points of the next round. `is_current` says that the survey still describes the network.
    fn redraw(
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
    fn apply(&mut self, change: Change, steps: u64) -> Result<bool, Error> {
        let (freedom, shape) = (self.plan.freedom, self.network.shape.clone());
        if self.method == Method::AdamThenLbfgs && steps > 0 {
            self.method = Method::Lbfgs;
            self.optimizer =
                (self.make_optimizer)(self.method, shape.weight_count(), self.plan.learning_rate);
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
                self.network =
                    self.network.widened(&wider, knob("WGAIN", GAIN), &mut self.weight_rng)?;
                if freedom.add_points {
                    self.interior =
                        self.interior.max(points_for(&self.plan.problem, &self.network.shape));
                }
                self.optimizer = (self.make_optimizer)(
                    self.method,
                    self.network.weights.len(),
                    self.plan.learning_rate,
                );
            }
            Change::Restart if self.method == Method::GaussNewton => {
                (self.network, self.schedule) = (
                    Self::random_network(self.plan, &shape, &mut self.weight_rng),
                    Self::schedule(self.plan),
                );
                self.optimizer = (self.make_optimizer)(
                    self.method,
                    shape.weight_count(),
                    self.plan.learning_rate,
                );
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn explain_divergence(
        &self,
        objective: &Objective<T>,
        points: &Collocation,
        step: u64,
    ) -> Error {
        let cause = match objective.fault(&self.plan.problem, points, &self.network) {
            _ if self.network.weights.iter().any(|weight| !weight.is_finite()) => {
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
