//! Weighted least squares in the output weights of one layer of sines, for linear rows that are
//! known only by their coefficients at points.

use std::f64::consts::FRAC_PI_2;

use pinn_expr::Derivative;
use pinn_geometry::{Domain, Points};
use pinn_net::Network;
use pinn_train::{Gram, dot};
use rayon::prelude::*;

/// The share of each diagonal entry that is added to it, which keeps the weights moderate.
const RIDGE: f64 = 1e-11;

/// Rows that are linear in the weights of one output, bias last.
#[derive(Clone, Debug)]
pub(crate) struct Design {
    width: usize,
    pub entries: Vec<f64>,
}

impl Design {
    /// At each of `points`, the sum of `derivatives` of the output of `waves`, a function of the
    /// centred coordinates, times that point's part of `coefficients`.
    pub fn new(
        waves: &Network,
        domain: &Domain,
        points: &Points,
        derivatives: &[Derivative],
        coefficients: &[f64],
    ) -> Self {
        let (count, bounds) = (waves.shape.hidden()[0], domain.bounds());
        let rate = |wave: usize, axis: usize| {
            2.0 * waves.weights[axis * count + wave] / (bounds[axis].1 - bounds[axis].0)
        };
        let mut entries = vec![0.0; points.len() * (count + 1)];
        entries.par_chunks_mut(count + 1).enumerate().for_each(|(index, row)| {
            let terms = || derivatives.iter().zip(&coefficients[index * derivatives.len()..]);
            for (wave, entry) in row[..count].iter_mut().enumerate() {
                let along = |(axis, x): (usize, &f64)| {
                    rate(wave, axis) * (x - bounds[axis].0.midpoint(bounds[axis].1))
                };
                let phase = waves.weights[bounds.len() * count + wave]
                    + points.point(index).iter().enumerate().map(along).sum::<f64>();
                let term = |(derivative, coefficient): (&Derivative, &f64)| {
                    let rates: f64 = derivative.axes().map(|axis| rate(wave, axis)).product();
                    coefficient * rates * (phase + derivative.order() as f64 * FRAC_PI_2).sin()
                };
                *entry = terms().map(term).sum();
            }
            row[count] = terms().filter(|term| term.0.order() == 0).map(|term| term.1).sum();
        });
        Self { width: count + 1, entries }
    }

    /// The value of one output at each of `points`.
    pub fn of_values(waves: &Network, domain: &Domain, points: &Points) -> Self {
        Self::new(waves, domain, points, &[Derivative::VALUE], &vec![1.0; points.len()])
    }

    pub fn times(&self, solution: &[f64]) -> Vec<f64> {
        self.entries.chunks(self.width).map(|row| dot(row, solution)).collect()
    }

    /// The solution whose rows are nearest to `targets`, each misfit times its `emphasis`.
    pub fn solve(&self, targets: &[f64], emphasis: &[f64]) -> Option<Vec<f64>> {
        let (mut weighted, mut solution) = (self.entries.clone(), vec![0.0; self.width]);
        for ((row, target), emphasis) in weighted.chunks_mut(self.width).zip(targets).zip(emphasis)
        {
            for (entry, sum) in row.iter_mut().zip(&mut solution) {
                *entry *= emphasis;
                *sum += *entry * emphasis * target;
            }
        }
        Gram::of_gradients(&weighted, self.width).factor_with_ridge(RIDGE)?.0.solve(&mut solution);
        solution.iter().all(|weight| weight.is_finite()).then_some(solution)
    }
}

/// `waves` with the weights of each output replaced.
pub(crate) fn with_outputs(waves: &Network, outputs: &[Vec<f64>]) -> Network {
    let mut network = waves.clone();
    let first = network.weights.len() - network.shape.output_weight_count();
    for (index, weight) in network.weights[first..].iter_mut().enumerate() {
        *weight = outputs[index % outputs.len()][index / outputs.len()];
    }
    network
}
