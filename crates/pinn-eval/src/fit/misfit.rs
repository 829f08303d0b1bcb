//! How far a trial function is from the measurements, and whether that looks like noise.

use pinn_expr::Derivative;
use pinn_loss::LossError;
use pinn_net::Trial;
use pinn_problem::{Measurements, Problem};
use serde::Serialize;

use crate::rms;

/// The most measurements among which neighbours are sought.
const MOST_COMPARED: usize = 1000;
/// Neighbours' differences must be at least this correlated, and by this many standard deviations.
const CORRELATED: f64 = 0.5;
const SIGNIFICANT: f64 = 2.8;

/// The measurements of one field.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DataMisfit {
    /// The field's name.
    pub field: String,
    /// How many there are.
    pub count: usize,
    /// The root mean square of their differences from the trial function.
    #[serde(serialize_with = "crate::figure::serialize")]
    pub rms: f64,
    /// Whether neighbouring ones differ from it alike, as noise would not.
    pub systematic: bool,
}

/// The trial function less each measurement.
fn differences(
    problem: &Problem,
    data: &Measurements,
    trial: &Trial,
) -> Result<Vec<f64>, LossError> {
    let mut graph = problem.graph().clone();
    let field = graph.field(data.field, Derivative::VALUE);
    let values = trial.evaluator(&graph, &[field])?.values(&data.points);
    Ok(values.iter().zip(&data.values).map(|(value, measured)| value - measured).collect())
}

impl DataMisfit {
    /// A misfit within `allowed` may be the trial function's own error.
    pub(crate) fn of(
        problem: &Problem,
        data: &Measurements,
        trial: &Trial,
        allowed: f64,
    ) -> Result<Self, LossError> {
        let differences = differences(problem, data, trial)?;
        let (count, rms) = (differences.len(), rms(&differences));
        let systematic = rms > 3.0 * allowed && is_correlated(problem, data, &differences);
        Ok(Self { field: problem.names().fields[data.field].clone(), count, rms, systematic })
    }
}

fn is_correlated(problem: &Problem, data: &Measurements, differences: &[f64]) -> bool {
    let stride = differences.len().div_ceil(MOST_COMPARED);
    let chosen: Vec<usize> = (0..differences.len()).step_by(stride).collect();
    let distance = |i: usize, j: usize| -> f64 {
        let along = data.points.point(i).iter().zip(data.points.point(j));
        along
            .zip(problem.domain().bounds())
            .map(|((a, b), (low, high))| ((a - b) / (high - low)).powi(2))
            .sum()
    };
    // Each pairs with an earlier one only, so that for noise the products are uncorrelated.
    let product = |(position, &i): (usize, &usize)| {
        let earlier = chosen[..position].iter().map(|&j| (distance(i, j), j));
        Some(differences[i] * differences[earlier.min_by(|a, b| a.0.total_cmp(&b.0))?.1])
    };
    let products: Vec<f64> = chosen.iter().enumerate().filter_map(product).collect();
    let pairs = products.len() as f64;
    let correlation = products.iter().sum::<f64>() / pairs / rms(differences).powi(2);
    correlation > CORRELATED.max(SIGNIFICANT / pairs.sqrt())
}
