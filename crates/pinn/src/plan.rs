//! Every setting of a run: those of the problem as written, and a choice for each that it leaves out.

use std::fmt::{Debug, Display};

use pinn_dsl::Source;
use pinn_eval::rms;
use pinn_expr::{Derivative, Expr, Names};
use pinn_geometry::{Rng, Sampler};
use pinn_loss::{PointPlan, Programs, RowWeights, Weight};
use pinn_net::{Shape, Trial};
use pinn_problem::{Keep, PointSet, Precision, Problem};
use pinn_symbolic::{Activation, TrialForm, split};
use pinn_train::Budget;

use crate::Error;

const HIDDEN: [usize; 3] = [32; 3];
/// On a line, and in more dimensions.
const INTERIOR_POINTS: [usize; 2] = [256, 2048];
const BOUNDARY_POINTS: usize = 512;
const STEPS: u64 = 20_000;
const SECONDS: f64 = 120.0;
const LEARNING_RATE: f64 = 1e-3;
/// Points at which the size of the source is measured.
const SOURCE_SAMPLE: usize = 256;

/// The settings that were chosen, as lines of a problem file.
#[derive(Clone, Debug, Default)]
pub struct Choices(Vec<(&'static str, &'static str, String)>);

impl Choices {
    /// `given`, or else `default`, which is then noted. Its `Debug` form must be TOML.
    fn take<T: Debug>(
        &mut self,
        table: &'static str,
        key: &'static str,
        given: Option<T>,
        default: T,
    ) -> T {
        given.unwrap_or_else(|| self.note(table, key, default))
    }

    /// The same for a setting that is written as a word.
    fn take_word<T: Display>(
        &mut self,
        table: &'static str,
        key: &'static str,
        given: Option<T>,
        default: T,
    ) -> T {
        given.unwrap_or_else(|| {
            self.note(table, key, default.to_string());
            default
        })
    }

    fn note<T: Debug>(&mut self, table: &'static str, key: &'static str, value: T) -> T {
        self.0.push((table, key, format!("{value:?}")));
        value
    }

    /// The tables, in the order in which they were filled.
    pub fn to_toml(&self) -> String {
        let tables = self.0.chunk_by(|a, b| a.0 == b.0).map(|entries| {
            let lines = entries.iter().map(|(_, key, value)| format!("{key} = {value}\n"));
            format!("[{}]\n{}", entries[0].0, lines.collect::<String>())
        });
        tables.collect::<Vec<_>>().join("\n")
    }
}

/// How a problem will be trained. It does not depend on the seed.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The problem, with the chosen formulas added to its graph.
    pub problem: Problem,
    pub form: TrialForm,
    pub shape: Shape,
    pub programs: Programs,
    pub points: PointPlan,
    pub weights: RowWeights,
    pub budget: Budget,
    pub learning_rate: f64,
    pub precision: Precision,
    pub keep: Keep,
    pub choices: Choices,
}

impl Plan {
    pub fn new(problem: &Problem) -> Result<Self, Error> {
        let (mut problem, mut choices) = (problem.clone(), Choices::default());
        let hidden =
            choices.take("network", "hidden", problem.network().hidden.clone(), HIDDEN.to_vec());
        let form = trial_form(&mut problem, &mut choices)?;
        let shape = Shape::new(form.inputs.len(), &hidden, form.outputs.len())?;
        let programs = Programs::new(&problem, &form)?;
        let points = point_plan(&problem, &mut choices);
        let weights = row_weights(&problem, &mut choices)?;

        let train = problem.train();
        let budget = match train.steps {
            // A number of steps is a promise, which only a stated time may break.
            Some(steps) => Budget { steps, seconds: train.seconds.unwrap_or(f64::INFINITY) },
            None => Budget {
                steps: STEPS,
                seconds: choices.take("train", "seconds", train.seconds, SECONDS),
            },
        };
        let learning_rate =
            choices.take("train", "learning_rate", train.learning_rate, LEARNING_RATE);
        let precision = choices.take_word("train", "precision", train.precision, Precision::F64);
        let keep = choices.take_word("train", "keep", train.keep, Keep::Best);
        Ok(Self {
            problem,
            form,
            shape,
            programs,
            points,
            weights,
            budget,
            learning_rate,
            precision,
            keep,
            choices,
        })
    }
}

/// The names with which an `output` formula is written.
pub fn output_names(names: &Names) -> Names {
    let fields = match names.fields.len() {
        1 => vec!["net".to_string()],
        count => (1..=count).map(|index| format!("net{index}")).collect(),
    };
    Names { fields, ..names.clone() }
}

fn trial_form(problem: &mut Problem, choices: &mut Choices) -> Result<TrialForm, Error> {
    let settings = problem.network().clone();
    let activation = settings.activation.as_deref().map(str::parse).transpose()?;
    let activation = choices.take_word("network", "activation", activation, Activation::default());
    let inputs = match settings.inputs {
        Some(inputs) => inputs,
        None => {
            let texts = choices.note("network", "inputs", centred_coordinates(problem));
            let read = |text: &String| {
                problem.scope_mut().formula(Source { origin: "network.inputs", text })
            };
            texts.iter().map(read).collect::<Result<_, _>>()?
        }
    };
    let outputs = settings.output.unwrap_or_else(|| {
        let names = choices.note("network", "output", output_names(problem.names()).fields);
        (0..names.len())
            .map(|net| problem.scope_mut().graph_mut().field(net, Derivative::VALUE))
            .collect()
    });
    Ok(TrialForm { dimension: problem.domain().dimension(), inputs, outputs, activation })
}

/// Each coordinate, mapped to the interval from -1 to 1.
fn centred_coordinates(problem: &Problem) -> Vec<String> {
    let mut graph = problem.graph().clone();
    let centred = |(axis, &(low, high)): (usize, &(Expr, Expr))| {
        let (x, two, sum, length) =
            (graph.coordinate(axis), graph.integer(2), graph.add(low, high), graph.sub(high, low));
        let (centre, half) = (graph.div(sum, two), graph.div(length, two));
        let offset = graph.sub(x, centre);
        let scaled = graph.div(offset, half);
        graph.print(scaled, problem.names())
    };
    problem.domain().exact_bounds().iter().enumerate().map(centred).collect()
}

pub fn point_plan(problem: &Problem, choices: &mut Choices) -> PointPlan {
    let (settings, dimension) = (problem.points().clone(), problem.domain().dimension());
    let mut count = |key, count: usize| PointSet::Count(choices.note("points", key, count));
    let interior = settings
        .interior
        .unwrap_or_else(|| count("interior", INTERIOR_POINTS[usize::from(dimension > 1)]));
    let boundary = match settings.boundary {
        Some(boundary) => boundary,
        None if dimension == 1 => PointSet::Count(0),
        None => count("boundary", BOUNDARY_POINTS.max(8 * dimension)),
    };
    let sampler = choices.take_word("points", "sampler", settings.sampler, Sampler::default());
    PointPlan { interior, boundary, sampler }
}

fn row_weights(problem: &Problem, choices: &mut Choices) -> Result<RowWeights, Error> {
    let settings = problem.loss();
    let residual = match settings.residual_weight {
        Some(weight) => weight,
        None => choices.note("loss", "residual_weight", natural_weight(problem)?),
    };
    let boundary = choices.take("loss", "boundary_weight", settings.boundary_weight, 1.0);
    Ok(RowWeights::uniform(problem, Weight::new(residual)?, Weight::new(boundary)?))
}

/// Divides the residual by its natural size: that of the source, if it is above 1.
fn natural_weight(problem: &Problem) -> Result<f64, Error> {
    let mut graph = problem.graph().clone();
    let sources: Vec<Expr> =
        problem.equations().iter().map(|e| split(&mut graph, e.residual).source).collect();
    let points =
        problem.domain().sample(SOURCE_SAMPLE, Sampler::LowDiscrepancy, &mut Rng::new(0, 0));
    let no_fields = Trial::Formulas { dimension: points.dimension(), fields: Vec::new() };
    let weight = rms(&no_fields.evaluator(&graph, &sources)?.values(&points)).max(1.0).powi(-2);
    Ok(format!("{weight:.1e}")
        .parse()
        .ok()
        .filter(|weight: &f64| weight.is_normal())
        .unwrap_or(1.0))
}
