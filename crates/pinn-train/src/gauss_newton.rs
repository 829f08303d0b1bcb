//! Levenberg-Marquardt with geodesic acceleration.
//!
//! A step solves `J^T r(w + step) + damping * step = 0`, with the Jacobian `J` held at `w`, by
//! iterating with one factorisation. The first iterate is the plain damped step and the second adds
//! the geodesic acceleration. Later ones follow a curved valley further, and cost far less than a
//! new Jacobian.

use pinn_loss::{Objective, Squares};

use crate::dense::{Cholesky, dot};
use crate::normal::{Columns, Gram};
use crate::vector::Result;
use crate::{Memory, Optimizer};

/// Against the trace of the Gram matrix.
const FIRST_DAMPING: f64 = 1e-5;
const LEAST_DAMPING: f64 = 1e-24;
/// Below this damping, rounding would swamp the Gram matrix. It is then formed a second time, from
/// the Jacobian divided by the factor for a damping of `PRECONDITIONER`.
const ROUNDING: f64 = 3e-16;
const PRECONDITIONER: f64 = 1e-13;
/// Dampings that are tried for one Jacobian, and iterates for one damping.
const ATTEMPTS: usize = 24;
const ITERATES: usize = 12;
/// Each change of the step must be at most this share of the last, or the iteration is not converging.
const CONTRACTION: f64 = 0.75;

/// The optimizer's state.
#[derive(Clone, Debug, Default)]
pub struct GaussNewton {
    damping: Option<f64>,
    gram: Gram,
    cholesky: Cholesky,
    preconditioner: Option<Cholesky>,
}

/// The best iterate for one damping.
struct Candidate {
    weights: Vec<f64>,
    loss: f64,
}

impl GaussNewton {
    /// One that goes on from the [`Memory::Damping`] of another.
    pub fn with_damping(damping: Option<f64>) -> Self {
        Self { damping, ..Self::default() }
    }

    /// The next iterate, given the terms at `weights + step`.
    fn iterate(
        &self,
        squares: &mut Squares,
        weights: &[f64],
        step: &[f64],
        mut terms: Vec<f64>,
        damping: f64,
    ) -> Vec<f64> {
        if terms.len() < weights.len() {
            let gradients = self.gram.gradients.chunks(weights.len());
            terms
                .iter_mut()
                .zip(gradients.clone())
                .for_each(|(term, gradient)| *term -= dot(gradient, step));
            self.cholesky.solve(&mut terms);
            let mut next = vec![0.0; weights.len()];
            for (factor, gradient) in terms.iter().zip(gradients) {
                next.iter_mut().zip(gradient).for_each(|(next, slope)| *next -= factor * slope);
            }
            return next;
        }
        let mut change = squares.pull_back(weights, &terms);
        change.iter_mut().zip(step).for_each(|(change, step)| *change += damping * step);
        self.preconditioner.iter().for_each(|first| first.precondition(&mut change));
        self.cholesky.solve(&mut change);
        self.preconditioner.iter().for_each(|first| first.undo_preconditioning(&mut change));
        step.iter().zip(change).map(|(step, change)| step - change).collect()
    }

    fn follow(
        &self,
        squares: &mut Squares,
        weights: &[f64],
        terms: &[f64],
        loss: f64,
        damping: f64,
    ) -> Option<Candidate> {
        let (mut step, mut terms) = (vec![0.0; weights.len()], terms.to_vec());
        let (mut best, mut last_change, mut last_loss) =
            (None::<Candidate>, f64::INFINITY, f64::INFINITY);
        for _ in 0..ITERATES {
            let next = self.iterate(squares, weights, &step, terms, damping);
            let change = next.iter().zip(&step).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt();
            if change.is_nan() || change > CONTRACTION * last_change {
                break;
            }
            let moved: Vec<f64> =
                weights.iter().zip(&next).map(|(weight, step)| weight + step).collect();
            let moved_loss = squares.loss(&moved);
            if moved_loss < best.as_ref().map_or(loss, |best| best.loss) {
                best = Some(Candidate { weights: moved, loss: moved_loss });
            }
            let gained_little = last_loss - moved_loss < 0.1 * (loss - moved_loss).abs();
            if !moved_loss.is_finite() || gained_little {
                break;
            }
            (step, terms, last_change, last_loss) = (next, squares.terms(), change, moved_loss);
        }
        best
    }
}

impl Optimizer<Objective<f64>> for GaussNewton {
    fn name(&self) -> &'static str {
        "gauss-newton"
    }

    fn memory(&self) -> Result<Memory> {
        Ok(Memory::Damping(self.damping))
    }

    fn evaluate(&mut self, objective: &mut Objective<f64>, weights: &Vec<f64>) -> Result<f64> {
        Ok(objective.loss(weights))
    }

    fn advance(
        &mut self,
        objective: &mut Objective<f64>,
        weights: &mut Vec<f64>,
        loss: f64,
    ) -> Result<bool> {
        let mut squares = objective.squares();
        let terms = squares.terms();
        let is_tall = terms.len() >= weights.len();
        let mut parts =
            [Columns { squares: &mut squares, weights, first_layer: 0, count: weights.len() }];
        match is_tall {
            true => self.gram.of_columns(&mut parts, |_, _| {}),
            false => self.gram.of_rows(parts[0].squares, weights),
        }
        let trace = self.gram.trace(0..terms.len().min(weights.len()));
        let mut damping =
            self.damping.take().unwrap_or(FIRST_DAMPING * trace).max(LEAST_DAMPING * trace);
        let mut first = self.preconditioner.take().unwrap_or_default();
        let shift = PRECONDITIONER * trace;
        if is_tall && damping < ROUNDING * trace && first.factor(self.gram.matrix(), |_| shift) {
            self.gram.of_columns(&mut parts, |_, gradients| first.precondition(gradients));
            self.preconditioner = Some(first);
        }
        let unit = if self.preconditioner.is_some() { shift } else { 1.0 };
        for attempt in 0..ATTEMPTS {
            if self.cholesky.factor(self.gram.matrix(), |_| damping / unit)
                && let Some(candidate) = self.follow(&mut squares, weights, &terms, loss, damping)
            {
                weights.copy_from_slice(&candidate.weights);
                self.damping = Some(damping / if attempt == 0 { 3.0 } else { 1.5 });
                return Ok(true);
            }
            damping *= 2.0 * (1 + attempt) as f64;
        }
        Ok(false)
    }
}
