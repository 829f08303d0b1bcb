//! Every setting of a run: those of the problem as written, and a choice for each that it leaves out.

mod built_in;
mod choices;
mod freedom;
mod trial_form;

pub use choices::Choices;
use freedom::{Freedom, has_penalty};
use pinn_eval::{Basis, wave_form};
use pinn_geometry::{Sampler, least_boundary_count};
use pinn_loss::{PointPlan, Programs, RowWeights, Weight};
use pinn_net::Shape;
use pinn_problem::{Keep, Optimizer, PointSet, Precision, Problem, Scales, short};
use pinn_symbolic::{Activation, TrialForm};
pub use trial_form::output_names;

use crate::Error;

/// Gauss-Newton starts small and grows. Gradient methods need room from the start.
const SMALL_WIDTH: usize = 16;
const SINE_WIDTH: usize = 48;
const ROOMY_WIDTH: usize = 32;
/// The largest Gram matrix that `auto` takes on, and the most entries of a Jacobian that it holds.
pub const MOST_DENSE_SIDE: usize = 4000;
const MOST_JACOBIAN_ENTRIES: usize = 1 << 26;
/// For gradient methods: on a line, and in more dimensions.
const GRADIENT_POINTS: [usize; 2] = [256, 2048];
const CONDITION_EMPHASIS: f64 = 100.0;
const SECONDS: f64 = 120.0;
const LEARNING_RATE: f64 = 1e-3;

/// How the weights are trained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Method {
    Adam,
    Lbfgs,
    GaussNewton,
    /// For networks too large for a dense solve, for single precision, and for a GPU.
    AdamThenLbfgs,
}

/// How a problem will be trained. It does not depend on the seed.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The problem, with the chosen formulas added to its graph.
    pub problem: Problem,
    pub scales: Scales,
    pub form: TrialForm,
    /// The forms of a layer of sines, the simplest first.
    pub bases: Vec<Basis>,
    pub shape: Shape,
    pub programs: Programs,
    pub points: PointPlan,
    pub weights: RowWeights,
    pub method: Method,
    pub freedom: Freedom,
    pub seconds: f64,
    pub learning_rate: f64,
    pub precision: Precision,
    pub keep: Keep,
    pub choices: Choices,
}

impl Plan {
    pub fn new(problem: &Problem) -> Result<Self, Error> {
        let (mut problem, mut choices) = (problem.clone(), Choices::default());
        let (scales, train) = (Scales::of(&problem), problem.train().clone());
        let asked = asked_method(&problem);
        let is_dense = asked.is_none_or(|method| method == Method::GaussNewton);

        let (hidden, activation) = usual_network(&problem, is_dense);
        let hidden = choices.take("network", "hidden", problem.network().hidden.clone(), hidden);
        let wave_form = wave_form(&mut problem, &scales);
        let activation = trial_form::activation(&problem, activation, &mut choices)?;
        let inputs = trial_form::inputs(&mut problem, &scales, &wave_form.inputs, &mut choices);
        let shape = Shape::new(inputs.len(), &hidden, wave_form.outputs.len())?;

        let interior = match is_dense && shape.weight_count() <= MOST_DENSE_SIDE {
            true => points_for(&problem, &shape),
            false => GRADIENT_POINTS[usize::from(wave_form.dimension > 1)],
        };
        let points = point_plan(&problem, interior, &mut choices);
        let method = asked.unwrap_or_else(|| method_by_size(&problem, &shape, &points));
        // Gauss-Newton meets conditions easily, and on fronts it does worse with them built in.
        let build_in = method != Method::GaussNewton;
        let outputs =
            trial_form::outputs(&mut problem, &scales, &wave_form.outputs, build_in, &mut choices);
        let form = TrialForm { dimension: wave_form.dimension, inputs, outputs, activation };
        let bases = Basis::all(&mut problem, &scales);
        let programs = Programs::fitting(&problem, &form, &scales)?;
        let freedom = Freedom::new(&problem, method, &mut choices)?;
        if !freedom.by_face && count_of(&points.boundary) > 0 && problem.points().boundary.is_none()
        {
            choices.note("points", "boundary", count_of(&points.boundary));
        }
        let weights = row_weights(&problem, &scales, method, &mut choices)?;

        if train.optimizer.is_none() {
            let optimizer = match method {
                Method::Adam => Optimizer::Adam,
                Method::GaussNewton => Optimizer::GaussNewton,
                Method::Lbfgs | Method::AdamThenLbfgs => Optimizer::Auto,
            };
            choices.note("train", "optimizer", optimizer.to_string());
        }
        let seconds = match train.steps {
            // A number of steps is a promise, which only a stated time may break.
            Some(_) => train.seconds.unwrap_or(f64::INFINITY),
            None => choices.take("train", "seconds", train.seconds, SECONDS),
        };
        let learning_rate = match method {
            Method::Adam => {
                choices.take("train", "learning_rate", train.learning_rate, LEARNING_RATE)
            }
            _ => LEARNING_RATE,
        };
        let precision = choices.take_word("train", "precision", train.precision, Precision::F64);
        let keep = choices.take_word("train", "keep", train.keep, Keep::Best);
        Ok(Self {
            problem,
            scales,
            form,
            bases,
            shape,
            programs,
            points,
            weights,
            method,
            freedom,
            seconds,
            learning_rate,
            precision,
            keep,
            choices,
        })
    }
}

/// The hidden widths and the activation, unless the problem sets them.
fn usual_network(problem: &Problem, is_dense: bool) -> (Vec<usize>, Activation) {
    match problem.domain().dimension() {
        _ if !is_dense => (vec![ROOMY_WIDTH; 3], Activation::Tanh),
        1 => (vec![SMALL_WIDTH; 2], Activation::Tanh),
        2 | 3 => (vec![SMALL_WIDTH; 4], Activation::Tanh),
        // No network can resolve every direction here, but sines can find the few that matter.
        _ if problem.network().hidden.is_none() => (vec![SINE_WIDTH], Activation::Sin),
        _ => (Vec::new(), Activation::Tanh),
    }
}

/// The method that the settings call for, by name or otherwise.
fn asked_method(problem: &Problem) -> Option<Method> {
    let train = problem.train();
    match train.optimizer.unwrap_or(Optimizer::Auto) {
        Optimizer::Adam => Some(Method::Adam),
        Optimizer::Lbfgs => Some(Method::Lbfgs),
        Optimizer::GaussNewton => Some(Method::GaussNewton),
        Optimizer::Auto if train.learning_rate.is_some() => Some(Method::Adam),
        Optimizer::Auto => (!train.allows_least_squares()).then_some(Method::AdamThenLbfgs),
    }
}

fn method_by_size(problem: &Problem, shape: &Shape, points: &PointPlan) -> Method {
    let rows = count_of(&points.interior) * problem.equations().len()
        + count_of(&points.boundary) * problem.conditions().len();
    let weights = shape.weight_count();
    let is_small = weights <= MOST_DENSE_SIDE
        || (rows <= MOST_DENSE_SIDE && rows * weights <= MOST_JACOBIAN_ENTRIES);
    if is_small { Method::GaussNewton } else { Method::AdamThenLbfgs }
}

/// The number of points in a set.
pub fn count_of(set: &PointSet) -> usize {
    match set {
        PointSet::Count(count) => *count,
        PointSet::Listed(points) => points.len(),
    }
}

/// Enough interior points that Gauss-Newton cannot simply interpolate them.
pub fn points_for(problem: &Problem, shape: &Shape) -> usize {
    (2 * shape.weight_count() / problem.equations().len()).max(512).next_multiple_of(32)
}

pub fn point_plan(problem: &Problem, interior: usize, choices: &mut Choices) -> PointPlan {
    let (settings, dimension) = (problem.points().clone(), problem.domain().dimension());
    let interior = settings
        .interior
        .unwrap_or_else(|| PointSet::Count(choices.note("points", "interior", interior)));
    let boundary = settings.boundary.unwrap_or(PointSet::Count(if dimension == 1 {
        0
    } else {
        let places: Vec<_> = problem.conditions().iter().map(|c| &c.place).collect();
        (count_of(&interior) / 4).max(64 * dimension).max(least_boundary_count(&places))
    }));
    let sampler = choices.take_word("points", "sampler", settings.sampler, Sampler::default());
    PointPlan { interior, boundary, sampler }
}

/// Each residual is divided by its natural size. But a Hölder weight means something only beside
/// the other weights, so with one they are 1, as in `pinn loss`.
fn row_weights(
    problem: &Problem,
    scales: &Scales,
    method: Method,
    choices: &mut Choices,
) -> Result<RowWeights, Error> {
    // Heavy conditions cost Gauss-Newton nothing, but they slow gradient methods down.
    let emphasis = if method == Method::GaussNewton { CONDITION_EMPHASIS } else { 1.0 };
    let natural = match has_penalty(problem) {
        true => RowWeights::uniform(problem, Weight::ONE, Weight::ONE),
        false => RowWeights::natural(problem, scales, &scales.wave_numbers, emphasis),
    };
    let natural: Vec<f64> = natural.0.iter().map(|weight| short(weight.get())).collect();
    let (equations, rest) = natural.split_at(problem.equations().len());
    let (conditions, rest) = rest.split_at(problem.conditions().len());
    let (periodic, measured) = rest.split_at(rest.len() - problem.data().len());
    let mut choose =
        |key, single: Option<f64>, each: &Option<Vec<f64>>, natural: &[f64]| match single {
            Some(weight) => vec![weight; natural.len()],
            None if natural.is_empty() => Vec::new(),
            None => choices.take("loss", key, each.clone(), natural.to_vec()),
        };
    let loss = problem.loss();
    let mut weights =
        choose("equation_weights", loss.residual_weight, &loss.equation_weights, equations);
    weights.extend(choose(
        "condition_weights",
        loss.boundary_weight,
        &loss.condition_weights,
        conditions,
    ));
    weights.extend(periodic.iter().map(|&natural| loss.boundary_weight.unwrap_or(natural)));
    weights.extend(measured);
    Ok(RowWeights(weights.into_iter().map(Weight::new).collect::<Result<_, _>>()?))
}
