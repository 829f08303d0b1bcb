//! The linearised problem at some points, factored, so that it can cancel any residuals.

use pinn_loss::Squares;
use pinn_net::Network;
use pinn_train::{Cholesky, Columns, Gram};

use super::{change_along, terms_at};

/// The share of each diagonal entry that is added to it.
const RIDGE: f64 = 1e-13;

/// The last layers of the trial network, which may move too.
pub(super) struct Own<'a> {
    pub network: &'a Network,
    pub squares: Squares<'a>,
    pub first_layer: usize,
    pub count: usize,
}

pub(super) struct System<'a> {
    /// With their output weights at 0.
    waves: &'a Network,
    pub squares: Squares<'a>,
    own: Option<Own<'a>>,
    pub cholesky: Cholesky,
    /// Those of the trial function.
    pub terms: Vec<f64>,
}

/// The change that best cancels some terms.
pub(super) struct Response {
    /// The weights of the waves.
    pub waves: Vec<f64>,
    /// The change of the trial network's weights.
    pub step: Option<Vec<f64>>,
    /// What remains of the terms.
    pub left: Vec<f64>,
}

impl<'a> System<'a> {
    /// `None` if the problem is not finite.
    pub fn new(
        waves: &'a Network,
        mut squares: Squares<'a>,
        mut own: Option<Own<'a>>,
    ) -> Option<Self> {
        let (terms, count) =
            (terms_at(&mut squares, &waves.weights), waves.shape.output_weight_count());
        let mut parts =
            vec![Columns { squares: &mut squares, weights: &waves.weights, first_layer: 1, count }];
        parts.extend(own.as_mut().map(|Own { network, squares, first_layer, count }| Columns {
            squares,
            weights: &network.weights,
            first_layer: *first_layer,
            count: *count,
        }));
        let mut gram = Gram::default();
        gram.of_columns(&mut parts, |_, _| {});
        let (cholesky, _) = gram.factor_with_ridge(RIDGE)?;
        Some(Self { waves, squares, own, cholesky, terms })
    }

    pub fn cancel(&mut self, terms: &[f64]) -> Response {
        let mut waves = self.waves.weights.clone();
        let first = waves.len() - self.waves.shape.output_weight_count();
        let mut solution = self.squares.pull_back(&waves, terms).split_off(first);
        if let Some(Own { network, squares, count, .. }) = &mut self.own {
            let gradient = squares.pull_back(&network.weights, terms);
            solution.extend(&gradient[gradient.len() - *count..]);
        }
        self.cholesky.solve(&mut solution);
        solution.iter_mut().for_each(|value| *value = -*value);
        let (of_waves, of_own) = solution.split_at(waves.len() - first);
        waves[first..].copy_from_slice(of_waves);

        let mut left = terms_at(&mut self.squares, &waves);
        for ((left, wanted), built_in) in left.iter_mut().zip(terms).zip(&self.terms) {
            *left += wanted - built_in;
        }
        let step = self.own.as_mut().map(|Own { network, squares, count, .. }| {
            let step = [&vec![0.0; network.weights.len() - *count], of_own].concat();
            let change =
                change_along(&network.weights, &step, |weights| terms_at(squares, weights));
            left.iter_mut().zip(change).for_each(|(left, change)| *left += change);
            step
        });
        Response { waves, step, left }
    }
}
