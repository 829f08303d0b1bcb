//! The layers of a perceptron, and where their weights lie in one flat vector.

use std::ops::Range;

use pinn_geometry::Rng;

use crate::NetError;

/// The widths of a multilayer perceptron, from its inputs to its outputs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    widths: Vec<usize>,
}

/// One affine layer within the flat weights.
#[derive(Clone, Debug)]
pub struct Layer {
    /// How many values it reads.
    pub inputs: usize,
    /// How many values it gives.
    pub outputs: usize,
    /// The matrix, with one row for each input.
    pub matrix: Range<usize>,
    /// The bias, which follows the matrix.
    pub bias: Range<usize>,
}

impl Shape {
    /// A perceptron with at least one hidden layer and no empty one.
    pub fn new(inputs: usize, hidden: &[usize], outputs: usize) -> Result<Self, NetError> {
        let widths = [&[inputs], hidden, &[outputs]].concat();
        if hidden.is_empty() || widths.contains(&0) {
            return Err(NetError::EmptyLayer);
        }
        Ok(Self { widths })
    }

    /// The widths of the hidden layers.
    pub fn hidden(&self) -> &[usize] {
        &self.widths[1..self.widths.len() - 1]
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.widths[0]
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.widths[self.widths.len() - 1]
    }

    /// The same with `count` more outputs.
    pub fn with_more_outputs(&self, count: usize) -> Self {
        Self { widths: [&[self.inputs()], self.hidden(), &[self.outputs() + count]].concat() }
    }

    /// The affine layers, first to last.
    pub fn layers(&self) -> impl Iterator<Item = Layer> {
        self.widths.windows(2).scan(0, |end, pair| {
            let (start, middle) = (*end, *end + pair[0] * pair[1]);
            *end = middle + pair[1];
            Some(Layer {
                inputs: pair[0],
                outputs: pair[1],
                matrix: start..middle,
                bias: middle..*end,
            })
        })
    }

    /// The number of weights, biases included.
    pub fn weight_count(&self) -> usize {
        self.layers().last().map_or(0, |layer| layer.bias.end)
    }

    /// The number of weights in the output layer, which are the last.
    pub fn output_weight_count(&self) -> usize {
        self.layers().last().map_or(0, |layer| layer.bias.end - layer.matrix.start)
    }

    /// Starting weights, uniform within `1/sqrt(inputs)` of 0 as in PyTorch's `Linear`.
    pub fn random_weights(&self, rng: &mut Rng) -> Vec<f64> {
        let mut weights = Vec::with_capacity(self.weight_count());
        for layer in self.layers() {
            let bound = (layer.inputs as f64).sqrt().recip();
            weights.resize_with(layer.bias.end, || bound * (2.0 * rng.uniform() - 1.0));
        }
        weights
    }
}

/// The transpose of a row-major matrix with `width` columns.
pub(crate) fn transposed(matrix: &[f64], width: usize) -> Vec<f64> {
    (0..width).flat_map(|column| matrix[column..].iter().step_by(width).copied()).collect()
}
