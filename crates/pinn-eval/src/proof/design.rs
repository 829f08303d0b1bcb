//! Weighted least squares in the output weights of one layer of sines, for linear rows that are
//! known only by their coefficients at points.

use std::f64::consts::FRAC_PI_2;

use pinn_expr::Derivative;
use pinn_geometry::Points;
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
    /// At each of `inputs`, the sum of `derivatives` of the output of `waves` by its inputs, times
    /// that point's part of `coefficients`.
    pub fn new(
        waves: &Network,
        inputs: &Points,
        derivatives: &[Derivative],
        coefficients: &[f64],
    ) -> Self {
        let count = waves.shape.hidden()[0];
        let rate = |wave: usize, input: usize| waves.weights[input * count + wave];
        let mut entries = vec![0.0; inputs.len() * (count + 1)];
        entries.par_chunks_mut(count + 1).enumerate().for_each(|(index, row)| {
            let terms = || derivatives.iter().zip(&coefficients[index * derivatives.len()..]);
            for (wave, entry) in row[..count].iter_mut().enumerate() {
                let with_bias = inputs.point(index).iter().chain(&[1.0]).enumerate();
                let phase: f64 = with_bias.map(|(input, x)| rate(wave, input) * x).sum();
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

    /// The value of one output at each of `inputs`.
    pub fn of_values(waves: &Network, inputs: &Points) -> Self {
        Self::new(waves, inputs, &[Derivative::VALUE], &vec![1.0; inputs.len()])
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
    for (index, weight) in network.output_weights_mut().iter_mut().enumerate() {
        *weight = outputs[index % outputs.len()][index / outputs.len()];
    }
    network
}
