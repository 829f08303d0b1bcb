//! Solves the problem, linearised about a trial function, for what would have to be added to it.

mod amplification;
mod sensitivity;
mod system;

use std::ops::Range;

use pinn_expr::{Derivative, Expr, Graph};
use pinn_geometry::{Points, Rng, Sampler};
use pinn_loss::{Collocation, LossError, Objective, Programs, RowWeights, Squares};
use pinn_net::{Batch, Compiled, Kernel, NetError, Network, Trial};
use pinn_problem::{Problem, Scales};
use pinn_symbolic::{Activation, TrialForm, lower};
use pinn_train::{Cholesky, dot};

pub(crate) use self::sensitivity::Sensitivity;
use self::system::{Own, Response, System};
use crate::features::field_values;
use crate::{Features, centred_coordinates, rms, scaled_outputs};

/// A condition's residual enters the error undamped, while an equation's is smoothed.
const CONDITION_EMPHASIS: f64 = 30.0;
/// Measurements weigh less here than in training, so that a correction undoes their pull.
const DATA_SHARE: f64 = 0.03;
const LEAST_DATA_WEIGHT: f64 = 1e-9;
/// The most weights of the trial network that may move, on a line and in more dimensions. Its last
/// layers are taken.
const MOST_FREE_WEIGHTS: [usize; 2] = [1000, 4000];
/// Earlier layers of a deep network add much to the cost and little to the estimate.
const MOST_FREE_LAYERS: usize = 5;
/// The length of the step in the weights at which their effect is measured.
const NUDGE: f64 = 1e-5;
const SURVEY_POINTS: usize = 512;

/// Finds corrections for the trial functions of one problem.
#[derive(Debug)]
pub struct Corrector<'a> {
    problem: &'a Problem,
    scales: Scales,
    graph: Graph,
    form: TrialForm,
    programs: Programs,
    weights: RowWeights,
}

/// The least-squares solution of the linearised problem.
#[derive(Debug)]
pub struct Correction {
    /// The part that is made of sines. Its outputs are scaled by the fields' sizes.
    pub waves: Network,
    /// For each residual, its weighted mean square before.
    pub before: Vec<f64>,
    /// The same after, to first order.
    pub after: Vec<f64>,
    /// `None` for a forward problem.
    pub(crate) sensitivity: Option<Sensitivity>,
    /// The part that is a change of the trial network's own weights.
    step: Option<Vec<f64>>,
    objective: Objective<f64>,
    cholesky: Cholesky,
}

/// `(f(weights + step) - f(weights))` to first order.
fn change_along(weights: &[f64], step: &[f64], mut f: impl FnMut(&[f64]) -> Vec<f64>) -> Vec<f64> {
    let nudge = (NUDGE / dot(step, step).sqrt()).min(1.0);
    let [ahead, behind] = [nudge, -nudge]
        .map(|by| f(&weights.iter().zip(step).map(|(w, s)| w + by * s).collect::<Vec<_>>()));
    ahead.iter().zip(behind).map(|(ahead, behind)| (ahead - behind) / (2.0 * nudge)).collect()
}

fn terms_at(squares: &mut Squares, weights: &[f64]) -> Vec<f64> {
    squares.loss(weights);
    squares.terms()
}

/// The first of the last layers that may move, and the number of their weights.
pub(crate) fn free_layers(network: &Network) -> Option<(usize, usize)> {
    let counts = network.shape.layers().map(|layer| network.weights.len() - layer.matrix.start);
    counts
        .enumerate()
        .skip((network.shape.hidden().len() + 1).saturating_sub(MOST_FREE_LAYERS))
        .find(|&(_, count)| count <= MOST_FREE_WEIGHTS[usize::from(network.form.dimension > 1)])
}

impl<'a> Corrector<'a> {
    /// Measures and linearises `problem`.
    pub fn new(problem: &'a Problem) -> Result<Self, LossError> {
        let (scales, mut graph) = (Scales::of(problem), problem.graph().clone());
        let (inputs, outputs) = (
            centred_coordinates(&mut graph, problem.domain()),
            scaled_outputs(&mut graph, &scales.sizes),
        );
        let form =
            TrialForm { dimension: inputs.len(), inputs, outputs, activation: Activation::Sin };
        let programs = Programs::linearised(problem, graph.clone(), &form)?;
        let weights = Self::row_weights(problem, &scales);
        Ok(Self { problem, scales, graph, form, programs, weights })
    }

    /// What [`Corrector::weights`] would be.
    pub fn row_weights(problem: &Problem, scales: &Scales) -> RowWeights {
        RowWeights::natural(problem, scales, &scales.wave_numbers, CONDITION_EMPHASIS)
    }

    /// The sizes of the fields.
    pub fn scales(&self) -> &Scales {
        &self.scales
    }

    /// The weights of the residuals in the least-squares problem.
    pub fn weights(&self) -> &RowWeights {
        &self.weights
    }

    /// Whether one correction is as good as many.
    pub fn is_linear(&self) -> bool {
        self.programs.is_linear()
    }

    fn survey(&self) -> Points {
        self.problem.domain().sample(SURVEY_POINTS, Sampler::LowDiscrepancy, &mut Rng::new(0, 0))
    }

    /// The waves with these indices in an endless list of ever shorter ones. They are stretched
    /// along the axes where the `expected` wave numbers, or those of `trial`, are highest.
    pub fn features(
        &self,
        trial: &Trial,
        expected: &[f64],
        waves: Range<usize>,
        rng: &mut Rng,
    ) -> Result<Features, NetError> {
        let (mut graph, mut wave_numbers) = (self.graph.clone(), expected.to_vec());
        let (fields, axes) = (self.scales.sizes.len(), wave_numbers.len());
        let derivatives = std::iter::once(Derivative::VALUE)
            .chain((0..axes).filter_map(|axis| Derivative::along([axis])));
        let rows: Vec<Expr> = derivatives
            .flat_map(|d| (0..fields).map(move |field| (field, d)))
            .map(|(f, d)| graph.field(f, d))
            .collect();
        // A trial function without a slope says nothing, and the expected ones decide.
        if let Ok(evaluator) = trial.evaluator(&graph, &rows) {
            let values = evaluator.values(&self.survey());
            let size = |row: usize| {
                let scaled = values.chunks(rows.len()).flat_map(|point| {
                    (0..fields).map(move |field| (field, point[row * fields + field]))
                });
                let offset = |field: usize| if row == 0 { self.scales.offsets[field] } else { 0.0 };
                rms(&scaled
                    .map(|(field, value)| (value - offset(field)) / self.scales.sizes[field])
                    .collect::<Vec<_>>())
            };
            let value = size(0);
            for (axis, wave_number) in wave_numbers.iter_mut().enumerate() {
                *wave_number = Some(size(1 + axis) / value)
                    .filter(|k| k.is_finite())
                    .map_or(*wave_number, |k| k.max(*wave_number));
            }
        }
        let centred = wave_numbers
            .iter()
            .zip(self.problem.domain().bounds())
            .map(|(k, (low, high))| k * (high - low) / 2.0);
        Features::new(&self.form, &centred.collect::<Vec<_>>(), waves, rng)
    }

    /// The combination of `features` that best cancels the residuals of `trial` at `points`. With
    /// `own`, which is the trial network lowered, its weights may change too. `None` if the
    /// linearised problem is not finite.
    pub fn correct(
        &self,
        trial: &Trial,
        features: &Features,
        points: &Collocation,
        own: Option<(&Network, &Programs)>,
    ) -> Result<Option<Correction>, LossError> {
        let waves = &features.network;
        let mut objective =
            Objective::linearised(&self.programs, trial, &waves.shape, points, &self.weights)?;
        objective.loss(&waves.weights);
        let data_weight = (DATA_SHARE * objective.misfit().data_weight()).max(LEAST_DATA_WEIGHT);
        objective.weigh_data(data_weight);
        let mut own = own.and_then(|(network, programs)| {
            let free = free_layers(network)?;
            Some((network, free, Objective::new(programs, &network.shape, points, &self.weights)))
        });
        let own = own.as_mut().map(|(network, (first_layer, count), objective)| {
            objective.weigh_data(data_weight);
            Own { network, squares: objective.squares(), first_layer: *first_layer, count: *count }
        });
        let Some(mut system) = System::new(waves, objective.squares(), own) else {
            return Ok(None);
        };
        let Response { waves: weights, step, left } = system.cancel(&system.terms.clone());
        let [before, after] = [&system.terms, &left].map(|terms| {
            let mut sums = system.squares.by_residual(terms);
            sums.truncate(sums.len() - self.problem.data().len());
            sums
        });
        if !after.iter().all(|square| square.is_finite()) {
            return Ok(None);
        }
        let sensitivity = self
            .problem
            .is_inverse()
            .then(|| self.sensitivity(&mut system, (trial, points), &left));
        let (sensitivity, cholesky) = (sensitivity.transpose()?, system.cholesky);
        let waves = Network { weights, ..waves.clone() };
        Ok(Some(Correction { waves, before, after, sensitivity, step, objective, cholesky }))
    }

    /// Each field of the correction at `points`, point by point.
    pub fn values(
        &self,
        trial: &Trial,
        correction: &Correction,
        points: &Points,
    ) -> Result<Vec<f64>, NetError> {
        let mut graph = self.graph.clone();
        let fields = field_values(&mut graph, self.scales.sizes.len());
        let mut values =
            Trial::Network(correction.waves.clone()).evaluator(&graph, &fields)?.values(points);
        if let (Trial::Network(network), Some(step)) = (trial, &correction.step) {
            let mut kernel = Kernel::new(
                &network.shape,
                vec![Batch::new(Compiled::new(&lower(&graph, &fields, &network.form)?), points)],
            );
            let change = change_along(&network.weights, step, |weights| {
                let mut rows = vec![0.0; kernel.row_count()];
                kernel.rows(weights, &mut rows);
                rows
            });
            values.iter_mut().zip(change).for_each(|(value, change)| *value += change);
        }
        Ok(values)
    }
}
