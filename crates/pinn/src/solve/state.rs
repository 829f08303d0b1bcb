//! A deep network between two rounds of training, and the changes that it can undergo.

use pinn_geometry::{End, Face, Rng};
use pinn_loss::{Focus, Misfit};
use pinn_net::{Network, Shape};
use pinn_problem::Problem;
use pinn_train::{Adam, Lbfgs, Memory};
use serde::{Deserialize, Serialize};

use super::schedule::{Change, Schedule};
use super::snapshot::without_form;
use super::{POINT_STREAM, WEIGHT_STREAM};
use crate::Error;
use crate::plan::{MOST_DENSE_SIDE, Method, Plan, count_of, points_for};

/// Second-order methods do better from weights that keep the variance from layer to layer.
const GAIN: f64 = 1.7;
/// The factor by which the weight of the data may fall in one round.
const EASING: f64 = 2.0;
const WIDENING: usize = 8;
const MOST_POINTS: usize = 40_000;

/// It stays as it is while a round's steps are taken.
#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    #[serde(with = "without_form")]
    pub network: Network,
    /// As in a [`Candidate`](super::Candidate).
    pub constants: Vec<f64>,
    pub data_weight: f64,
    pub method: Method,
    /// The number of interior points.
    pub interior: usize,
    pub focus: Focus,
    pub schedule: Schedule,
    weight_rng: Rng,
    pub point_rng: Rng,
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

fn schedule(plan: &Plan) -> Schedule {
    let is_free =
        plan.freedom.redraw && plan.freedom.by_face && plan.problem.train().steps.is_none();
    // A jump in the data would keep the first window from ever being solved.
    let is_sound = || plan.problem.review().findings.is_empty();
    Schedule::new(is_free && is_sound() && evolves(&plan.problem) && !is_guided(plan))
}

/// Whether the network is first drawn along the rough solution of an initial-value problem.
pub fn is_guided(plan: &Plan) -> bool {
    let is_open = plan.method == Method::GaussNewton && plan.problem.train().steps.is_none();
    plan.scales.trajectory.is_some() && is_open && plan.freedom.by_face
}

fn random_network(plan: &Plan, shape: &Shape, rng: &mut Rng) -> Network {
    let gain = if plan.method == Method::Adam { 1.0 } else { GAIN };
    let mut weights = shape.random_weights(rng);
    let last = shape.layers().last().map_or(0, |layer| layer.matrix.start);
    weights[..last].iter_mut().for_each(|weight| *weight *= gain);
    Network { form: plan.form.clone(), shape: shape.clone(), weights }
}

impl State {
    pub fn new(plan: &Plan, seed: u64) -> Self {
        let mut weight_rng = Rng::new(seed, WEIGHT_STREAM);
        Self {
            network: random_network(plan, &plan.shape, &mut weight_rng),
            constants: vec![0.0; plan.problem.fit().len()],
            data_weight: 1.0,
            method: plan.method,
            interior: count_of(&plan.points.interior),
            focus: Focus::default(),
            schedule: schedule(plan),
            weight_rng,
            point_rng: Rng::new(seed, POINT_STREAM),
        }
    }

    /// The network's, and then the constants.
    pub fn weights(&self) -> Vec<f64> {
        [&self.network.weights[..], &self.constants].concat()
    }

    pub fn set_weights(&mut self, mut weights: Vec<f64>) {
        self.constants = weights.split_off(self.network.shape.weight_count());
        self.network.weights = weights;
    }

    /// That of an optimizer which has taken no step.
    pub fn blank_memory(&self, plan: &Plan) -> Memory {
        let count = self.network.weights.len() + self.constants.len();
        match self.method {
            Method::Adam | Method::AdamThenLbfgs => {
                Memory::Adam(Adam::new(count, plan.learning_rate))
            }
            Method::Lbfgs => Memory::Lbfgs(Lbfgs::default()),
            Method::GaussNewton => Memory::Damping(None),
        }
    }

    /// Lets the data count for less as the equations are met better.
    pub fn ease_data_weight(&mut self, misfit: Misfit) {
        // Gradient methods neglect a term that is much lighter than the others.
        let wanted =
            misfit.data_weight() * if self.method == Method::GaussNewton { 1.0 } else { 10.0 };
        let safe = misfit.safe_data_weight().min(0.9 * self.data_weight);
        self.data_weight = wanted.max(safe).clamp(self.data_weight / EASING, 1.0);
    }

    /// Makes the change. False if the problem does not allow it.
    pub fn apply(&mut self, plan: &Plan, change: Change) -> Result<bool, Error> {
        let (freedom, shape) = (plan.freedom, self.network.shape.clone());
        let widen = |width: &usize| width + WIDENING.max((width / 4).next_multiple_of(WIDENING));
        let wider: Vec<usize> = shape.hidden().iter().map(widen).collect();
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
                        self.interior.max(points_for(&plan.problem, &self.network.shape));
                }
            }
            Change::Restart if self.method == Method::GaussNewton => {
                self.network = random_network(plan, &shape, &mut self.weight_rng);
                (self.schedule, self.data_weight) = (schedule(plan), 1.0);
                self.constants.fill(0.0);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
