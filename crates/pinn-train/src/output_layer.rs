//! Normal equations that keep nearly all digits.
//!
//! Plain ones lose half of them, and a good basis is very ill conditioned. So their Cholesky factor
//! only preconditions the Jacobian, whose normal equations are then formed again (shifted Cholesky
//! QR). The Jacobian is never held whole.

use pinn_loss::Objective;
use pinn_net::Shape;

use crate::dense::{Cholesky, dot};
use crate::normal::{Columns, Gram};

/// The share of the diagonal that the first factorisation adds, and the range for the second.
const SHIFT: f64 = 1e-12;
const LEAST_SECOND_SHIFT: f64 = 1e-15;
const MOST_SECOND_SHIFT: f64 = 1e-6;
const REFINEMENTS: usize = 2;

/// The linearised least-squares problem in a network's output weights and any constants, factored.
#[derive(Debug)]
pub struct OutputLayer {
    first: Cholesky,
    second: Cholesky,
    /// How many of the weights, which are the last, the factors are for.
    free: usize,
    /// All the weights, with the output layer at its optimum.
    fitted: Vec<f64>,
}

impl OutputLayer {
    /// Linearises the loss at `weights`. Output weights of size 1 are penalised like a relative
    /// error of `ridge`, which keeps them small. `None` if the loss or a derivative is not finite.
    pub fn new(
        objective: &mut Objective<f64>,
        shape: &Shape,
        weights: &[f64],
        ridge: f64,
    ) -> Option<Self> {
        Self::holding(objective, shape, weights, ridge, 0)
    }

    /// The same with the last `held` weights staying as they are.
    pub fn holding(
        objective: &mut Objective<f64>,
        shape: &Shape,
        weights: &[f64],
        ridge: f64,
        held: usize,
    ) -> Option<Self> {
        let first_layer = shape.hidden().len();
        let (hidden, output) = weights.split_at(shape.weight_count() - shape.output_weight_count());
        objective.loss(weights);
        let mut squares = objective.squares();
        let terms = squares.terms();
        let mut parts =
            [Columns { squares: &mut squares, weights, first_layer, count: output.len() }];

        let mut gram = Gram::default();
        let free = output.len() - held;
        let hold = |gradients: &mut [f64]| {
            gradients.chunks_mut(output.len()).for_each(|gradient| gradient[free..].fill(0.0));
        };
        gram.of_columns(&mut parts, |_, gradients| hold(gradients));
        let (first, shift) = gram.factor_with_ridge(SHIFT)?;
        let mut solution = vec![0.0; output.len()];
        gram.of_columns(&mut parts, |start, gradients| {
            hold(gradients);
            let target = |(gradient, term): (&[f64], &f64)| dot(gradient, output) - term;
            let targets: Vec<f64> =
                gradients.chunks(output.len()).zip(&terms[start..]).map(target).collect();
            first.precondition(gradients);
            for (gradient, target) in gradients.chunks(output.len()).zip(targets) {
                solution.iter_mut().zip(gradient).for_each(|(sum, slope)| *sum += target * slope);
            }
        });

        // The two shifts multiply into the ridge.
        let (mut second, wanted) = (
            Cholesky::default(),
            (ridge * ridge / shift).clamp(LEAST_SECOND_SHIFT, MOST_SECOND_SHIFT),
        );
        let shift = [1.0, 1e2, 1e4]
            .map(|more| more * wanted)
            .into_iter()
            .find(|&shift| second.factor(gram.matrix(), |_| shift))?;
        second.solve(&mut solution);
        // The second shift also shrinks the whole solution by its own size, which this undoes.
        solution.iter_mut().for_each(|value| *value *= 1.0 + shift);
        first.undo_preconditioning(&mut solution);
        solution.iter().all(|weight| weight.is_finite()).then(|| Self {
            first,
            second,
            free: output.len(),
            fitted: [hidden, &solution[..free], &output[free..]].concat(),
        })
    }

    /// The network's weights with the output layer that minimises the linearised loss.
    pub fn fitted(self) -> Vec<f64> {
        self.fitted
    }

    /// The same, less what rounding in the factors left: those of a good basis lose six digits.
    /// They come with their loss.
    pub fn refined(self, objective: &mut Objective<f64>) -> (Vec<f64>, f64) {
        let (mut weights, mut loss) = (self.fitted.clone(), objective.loss(&self.fitted));
        for _ in 0..REFINEMENTS {
            let mut squares = objective.squares();
            let terms = squares.terms();
            let mut step = squares.pull_back(&weights, &terms);
            let first = step.len() - self.free;
            step[..first].fill(0.0);
            self.solve(&mut step[first..]);
            let moved: Vec<f64> =
                weights.iter().zip(step).map(|(weight, step)| weight - step).collect();
            match objective.loss(&moved) {
                less if less < 0.5 * loss => (weights, loss) = (moved, less),
                _ => break,
            }
        }
        (weights, loss)
    }

    /// Multiplies `vector` by the inverse of the Gram matrix with its ridge.
    pub fn solve(&self, vector: &mut [f64]) {
        self.first.precondition(vector);
        self.second.solve(vector);
        self.first.undo_preconditioning(vector);
    }
}
