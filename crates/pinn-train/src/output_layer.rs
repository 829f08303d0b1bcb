//! Solves for a network's output weights by linear least squares, to nearly full precision.
//!
//! Normal equations lose half of the digits, and a good basis is very ill conditioned. So their
//! Cholesky factor only preconditions the Jacobian, whose normal equations are then formed again
//! (shifted Cholesky QR). The Jacobian is never held whole.

use pinn_loss::Objective;
use pinn_net::Network;

use crate::dense::{Cholesky, dot};
use crate::normal::{Columns, Gram};

/// The share of the diagonal that the first factorisation adds, and the least that the second does.
const SHIFT: f64 = 1e-12;
const LEAST_SECOND_SHIFT: f64 = 1e-15;
const MOST_SECOND_SHIFT: f64 = 1e-6;

/// The weights of `network` with the output layer that minimises the loss, to first order in that
/// layer. Output weights of size 1 are penalised like a relative error of `ridge`, which keeps them
/// small. `None` if the loss or its derivatives are not finite.
pub fn fit_output_layer(
    objective: &mut Objective<f64>,
    network: &Network,
    ridge: f64,
) -> Option<Vec<f64>> {
    let (weights, first_layer) = (&network.weights[..], network.shape.hidden().len());
    let (hidden, output) = weights.split_at(weights.len() - network.shape.output_weight_count());
    objective.loss(weights);
    let mut squares = objective.squares();
    let terms = squares.terms();
    let mut parts = [Columns { squares: &mut squares, weights, first_layer, count: output.len() }];

    let mut gram = Gram::default();
    gram.of_columns(&mut parts, |_, _| {});
    let (first, shift) = gram.factor_with_ridge(SHIFT)?;
    let mut solution = vec![0.0; output.len()];
    gram.of_columns(&mut parts, |start, gradients| {
        let target = |(gradient, term): (&[f64], &f64)| dot(gradient, output) - term;
        let targets: Vec<f64> =
            gradients.chunks(output.len()).zip(&terms[start..]).map(target).collect();
        first.precondition(gradients);
        for (gradient, target) in gradients.chunks(output.len()).zip(targets) {
            solution.iter_mut().zip(gradient).for_each(|(sum, slope)| *sum += target * slope);
        }
    });

    // The two shifts multiply into the ridge.
    let (mut second, wanted) =
        (Cholesky::default(), (ridge * ridge / shift).clamp(LEAST_SECOND_SHIFT, MOST_SECOND_SHIFT));
    let shift = [1.0, 1e2, 1e4]
        .map(|more| more * wanted)
        .into_iter()
        .find(|&shift| second.factor(gram.matrix(), |_| shift))?;
    second.solve(&mut solution);
    // The second shift also shrinks the whole solution by its own size, which this undoes.
    solution.iter_mut().for_each(|value| *value *= 1.0 + shift);
    first.undo_preconditioning(&mut solution);
    solution.iter().all(|weight| weight.is_finite()).then(|| [hidden, &solution].concat())
}
