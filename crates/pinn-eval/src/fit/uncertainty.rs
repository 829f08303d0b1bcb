//! Linear least squares in the constants, among the solutions of the linearised problem.

use pinn_problem::Problem;
use pinn_train::{Mode, dot, modes};

use crate::correction::Sensitivity;

/// A change of the constants by their natural size must do at least this to be noticed.
const NOTICED: f64 = 1e-5;
/// It contradicts a surplus condition if it leaves this residual, and this many times what is left
/// anyway.
const CONTRADICTS: f64 = 1e-3;
const ABOVE_RESIDUAL: f64 = 100.0;
/// A constant with more than this part in an undetermined change is undetermined itself.
const INVOLVED: f64 = 1e-2;
/// The constants are near enough the best within this many standard errors.
const NEAR_ENOUGH: f64 = 0.2;

/// Everything is in units of each constant's natural size.
pub(super) struct Uncertainty {
    /// By constant, its standard error.
    pub errors: Vec<Option<f64>>,
    /// If other values fit the data noticeably better, the constant that changes most, and its change.
    pub better: Option<(usize, f64)>,
}

/// A change of the constants, and of the solution at the measurements.
struct Change {
    constants: Vec<f64>,
    data: Vec<f64>,
}

fn combination<'a>(vectors: impl IntoIterator<Item = &'a Vec<f64>>, factors: &[f64]) -> Vec<f64> {
    let mut sum = Vec::new();
    for (vector, factor) in vectors.into_iter().zip(factors) {
        sum.resize(vector.len(), 0.0);
        sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += factor * value);
    }
    sum
}

/// The changes that the equations and conditions allow, with orthogonal effects on the data.
fn allowed_changes(sensitivity: &Sensitivity) -> Vec<Change> {
    let limit = CONTRADICTS.max(ABOVE_RESIDUAL * sensitivity.residual);
    let allowed =
        modes(&sensitivity.in_model).into_iter().filter(|mode| mode.square <= limit * limit);
    let allowed: Vec<_> = allowed.map(|mode| mode.direction).collect();
    let effects: Vec<_> =
        allowed.iter().map(|change| combination(&sensitivity.in_data, change)).collect();
    let change = |Mode { direction, .. }| Change {
        constants: combination(&allowed, &direction),
        data: combination(&effects, &direction),
    };
    modes(&effects).into_iter().map(change).collect()
}

/// For each measurement, the variance of its field's noise, after fitting this many numbers.
fn variances(problem: &Problem, misfit: &[f64], fitted: usize) -> Option<Vec<f64>> {
    let spare = misfit.len().checked_sub(fitted).filter(|&spare| spare > 0)?;
    let mut variances = Vec::new();
    for count in problem.data().iter().map(|data| data.values.len()) {
        let own = &misfit[variances.len()..][..count];
        let variance = dot(own, own) / count as f64 * misfit.len() as f64 / spare as f64;
        variances.resize(variances.len() + count, variance);
    }
    Some(variances)
}

impl Uncertainty {
    /// `aim` is the tolerance, as a share of the fields' sizes.
    pub fn of(problem: &Problem, sensitivity: &Sensitivity, aim: f64) -> Self {
        let Sensitivity { misfit, free, .. } = sensitivity;
        let count = misfit.len() as f64;
        let scatter = dot(misfit, misfit) / count.max(1.0);
        let is_seen = |change: &Change| {
            dot(&change.data, &change.data) > scatter.max(count * NOTICED * NOTICED)
        };
        let (seen, unseen): (Vec<_>, Vec<_>) =
            allowed_changes(sensitivity).into_iter().partition(is_seen);
        let variances = variances(problem, misfit, seen.len() + free);

        // How each constant follows each measurement.
        let influence = |index: usize| {
            let factor =
                |change: &Change| change.constants[index] / dot(&change.data, &change.data);
            combination(
                seen.iter().map(|change| &change.data),
                &seen.iter().map(factor).collect::<Vec<_>>(),
            )
        };
        let influences: Vec<_> = (0..problem.fit().len()).map(influence).collect();
        let error = |(index, influence): (usize, &Vec<f64>)| {
            if unseen.iter().any(|change| change.constants[index].abs() > INVOLVED) {
                return Some(f64::INFINITY);
            }
            let terms = influence
                .iter()
                .zip(variances.as_ref()?)
                .map(|(slope, variance)| slope * slope * variance);
            Some(terms.sum::<f64>().abs().sqrt())
        };
        let gain =
            |change: &Change| dot(&change.data, misfit).powi(2) / dot(&change.data, &change.data);
        let negligible = (count * aim * aim).max(NEAR_ENOUGH * NEAR_ENOUGH * scatter);
        let steps = influences.iter().map(|influence| -dot(influence, misfit)).enumerate();
        let better = (seen.iter().map(gain).sum::<f64>() > negligible)
            .then(|| steps.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())));
        Self {
            errors: influences.iter().enumerate().map(error).collect(),
            better: better.flatten(),
        }
    }
}
