//! The layers of a perceptron, and where their weights lie in one flat vector.

use std::ops::Range;

use candle_core::Tensor;
use candle_nn::Linear;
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

    /// The width of the widest hidden layer.
    pub fn widest(&self) -> usize {
        self.hidden().iter().copied().max().unwrap_or(0)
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

    /// The layers as views of the flat `weights`.
    pub(crate) fn candle_layers(&self, weights: &Tensor) -> candle_core::Result<Vec<Linear>> {
        let part = |range: Range<usize>| weights.narrow(0, range.start, range.len());
        let linear = |layer: Layer| {
            let matrix = part(layer.matrix)?.reshape((layer.inputs, layer.outputs))?;
            Ok(Linear::new(matrix.t()?.contiguous()?, Some(part(layer.bias)?)))
        };
        self.layers().map(linear).collect()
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
    let mut turned = matrix.to_vec();
    transpose(matrix, width, &mut turned, matrix.len() / width);
    turned
}

/// The same into rows that are `stride` apart. It works on a band of rows at a time, so that each
/// line of `to` is written at once.
pub(crate) fn transpose<T: Copy>(from: &[T], width: usize, to: &mut [T], stride: usize) {
    const BAND: usize = 8;
    let bands = from.chunks_exact(BAND * width);
    let (rest, done) = (bands.remainder(), bands.len() * BAND);
    for (band, rows) in bands.enumerate() {
        let rows: [&[T]; BAND] = std::array::from_fn(|i| &rows[i * width..][..width]);
        for (column, line) in (0..width).zip(to.chunks_exact_mut(stride)) {
            line[band * BAND..][..BAND].copy_from_slice(&rows.map(|row| row[column]));
        }
    }
    for (row, values) in rest.chunks_exact(width).enumerate() {
        for (&value, line) in values.iter().zip(to.chunks_exact_mut(stride)) {
            line[done + row] = value;
        }
    }
}
