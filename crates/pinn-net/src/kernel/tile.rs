//! One tile's way through the network and back, while it is in cache.
//!
//! A layer's values form a matrix with a padded row for each channel and point, channel by
//! channel, so that one product moves all the derivatives and a channel is one array.

use std::ops::Range;

use pinn_symbolic::Fixed;

use super::batch::{Batch, Compiled};
use super::packed::{PackedWeights, Packing};
use crate::simd::{Aligned, Dots, InstructionSet, Left, Product, Real, Routine, Run, Start};

/// The scratch space of one thread.
#[derive(Debug)]
pub struct Workspace<T> {
    inputs: Vec<T>,
    ones: Vec<T>,
    /// For each hidden layer, its values before and after the activation.
    layers: Vec<(Aligned<T>, Aligned<T>)>,
    before_adjoint: Aligned<T>,
    after_adjoint: Aligned<T>,
    /// These five hold an array over the points for each value.
    net: Aligned<T>,
    net_adjoint: Aligned<T>,
    columns: Aligned<T>,
    rows: Aligned<T>,
    row_adjoints: Aligned<T>,
    scratch: Aligned<T>,
}

impl<T: Real> Workspace<T> {
    /// Room for each program at its number of points.
    pub fn new(packing: &Packing, lanes: usize, loads: &[(&Compiled<T>, usize)]) -> Self {
        let most = |len: &dyn Fn(&Compiled<T>, usize) -> usize| {
            loads.iter().map(|&(program, points)| len(program, points)).max().unwrap_or(0)
        };
        let arrays = |count: &dyn Fn(&Compiled<T>) -> usize| {
            Aligned::zeros(most(&|program, points| count(program) * points.next_multiple_of(lanes)))
        };
        let before = most(&|program, points| program.channels * points);
        let after = most(&|program, points| program.activation_outputs * points);
        let widths = || packing.hidden.iter().map(|layer| layer.padded_outputs);
        let widest = widths().max().unwrap_or(0);
        let fields = packing.output.flat.outputs;
        let entries = |program: &Compiled<T>| {
            program.input_jets.iter().map(|jet| jet.values.len()).sum::<usize>()
        };
        let scratch = |program: &Compiled<T>| {
            program.routines().map(|r| r.scratch_len(lanes)).into_iter().max()
        };
        Self {
            inputs: vec![T::zero(); most(&|program, points| entries(program) * points)],
            ones: vec![T::one(); most(&|_, points| points)],
            layers: widths()
                .map(|width| (Aligned::zeros(before * width), Aligned::zeros(after * width)))
                .collect(),
            before_adjoint: Aligned::zeros(before * widest),
            after_adjoint: Aligned::zeros(before * widest),
            net: arrays(&|program| program.channels * fields),
            net_adjoint: arrays(&|program| program.channels * fields),
            columns: arrays(&|program| program.columns),
            rows: arrays(&|program| program.rows),
            row_adjoints: arrays(&|program| program.rows),
            scratch: Aligned::zeros(most(&|program, _| scratch(program).unwrap_or(0))),
        }
    }
}

/// A tile with everything that its passes read.
pub struct Pass<'a, T> {
    pub set: InstructionSet,
    pub packing: &'a Packing,
    pub weights: &'a PackedWeights<T>,
    pub batch: &'a Batch<T>,
    pub points: Range<usize>,
    /// The number of points, rounded up to whole registers.
    pub padded_points: usize,
}

/// The `index`th of some arrays of `len` values each.
fn nth(index: usize, len: usize) -> Range<usize> {
    index * len..(index + 1) * len
}

impl<T: Real> Pass<'_, T> {
    fn multiply(
        &self,
        left: Left<T>,
        right: &[T],
        start: Start<T>,
        result: &mut [T],
        padded_width: usize,
    ) {
        T::multiply(self.set, Product { left, right, start, result, padded_width });
    }

    fn run(
        &self,
        routine: &Routine<T>,
        inputs: [&mut [T]; 3],
        outputs: &mut [T],
        scratch: &mut [T],
        len: usize,
    ) {
        let [a, b, c] = inputs;
        T::run(self.set, Run { routine, inputs: [a, b, c], outputs, scratch, len });
    }

    /// Computes the rows, point by point, and leaves in `space` what [`Pass::backward`] needs.
    pub fn forward(&self, space: &mut Workspace<T>, rows: &mut [T]) {
        let (program, n) = (&*self.batch.program, self.points.len());
        for (index, layer) in self.packing.hidden.iter().enumerate() {
            if index == 0 {
                self.first_layer(space);
            } else {
                self.inner_layer(space, index);
            }
            let (before, after) = &mut space.layers[index];
            let inputs = [&mut **before, &mut [], &mut []];
            self.run(
                &program.activate,
                inputs,
                after,
                &mut space.scratch,
                n * layer.padded_outputs,
            );
        }
        self.output_layer(space);

        let padded = self.padded_points;
        for (column, values) in (0..program.columns).zip(space.columns.chunks_exact_mut(padded)) {
            self.batch.gather(Fixed::Column(column), self.points.start, &mut values[..n]);
        }
        let inputs = [&mut *space.net, &mut *space.columns, &mut []];
        self.run(&program.head, inputs, &mut space.rows, &mut space.scratch, padded);
        for (row, values) in (0..program.rows).zip(space.rows.chunks_exact(padded)) {
            for (point, &value) in rows.chunks_exact_mut(program.rows).zip(values) {
                point[row] = value;
            }
        }
    }

    fn first_layer(&self, space: &mut Workspace<T>) {
        let (layer, n) = (&self.packing.hidden[0], self.points.len());
        let (width, weights) = (layer.padded_outputs, &self.weights.values);
        let mut entry = 0;
        for (channel, jet) in self.batch.program.input_jets.iter().enumerate() {
            let inputs = &mut space.inputs[entry * n..];
            for (&source, values) in jet.values.iter().zip(inputs.chunks_exact_mut(n)) {
                self.batch.gather(source, self.points.start, values);
            }
            entry += jet.values.len();
            let matrix =
                &weights[layer.matrix.clone()][jet.inputs.start * width..jet.inputs.end * width];
            let start =
                if channel == 0 { Start::Row(&weights[layer.bias.clone()]) } else { Start::Zero };
            let result = &mut space.layers[0].0[nth(channel, n * width)];
            self.multiply(Left::ByColumn(inputs, n), matrix, start, result, width);
        }
    }

    fn inner_layer(&self, space: &mut Workspace<T>, index: usize) {
        let (layer, n) = (&self.packing.hidden[index], self.points.len());
        let (width, stride) = (layer.padded_outputs, layer.padded_inputs);
        let weights = &self.weights.values;
        let (matrix, bias) = (&weights[layer.matrix.clone()], &weights[layer.bias.clone()]);
        let (earlier, later) = space.layers.split_at_mut(index);
        let (inputs, result) = (&earlier[index - 1].1, &mut later[0].0);
        // Only the value has a bias; the derivatives of a constant are zero.
        let (values, derivatives) =
            result[..self.batch.program.channels * n * width].split_at_mut(n * width);
        self.multiply(Left::ByRow(inputs, stride), matrix, Start::Row(bias), values, width);
        if !derivatives.is_empty() {
            let inputs = Left::ByRow(&inputs[n * stride..], stride);
            self.multiply(inputs, matrix, Start::Zero, derivatives, width);
        }
    }

    fn output_layer(&self, space: &mut Workspace<T>) {
        let (layer, n, channels) =
            (&self.packing.output, self.points.len(), self.batch.program.channels);
        let (width, weights) = (layer.padded_inputs, &self.weights.values);
        let hidden = &space.layers[space.layers.len() - 1].1;
        for (field, vector) in weights[layer.matrix.clone()].chunks_exact(width).enumerate() {
            for channel in 0..channels {
                let matrix = &hidden[nth(channel, n * width)];
                let start =
                    if channel == 0 { weights[layer.bias.start + field] } else { T::zero() };
                let result = &mut space.net[nth(field * channels + channel, self.padded_points)];
                T::dots(self.set, Dots { matrix, vector, start, result });
            }
        }
    }

    /// Adds to the packed `gradient` that of the rows, each times `adjoint(its index in the tile)`.
    /// Layers before `first_layer` are left out.
    pub fn backward(
        &self,
        space: &mut Workspace<T>,
        adjoint: impl Fn(usize) -> T,
        first_layer: usize,
        gradient: &mut [T],
    ) {
        let (program, n) = (&*self.batch.program, self.points.len());
        self.head_back(space, adjoint);
        self.output_gradient(space, 0..n, gradient);
        self.output_layer_back(space);

        for (index, layer) in self.packing.hidden.iter().enumerate().skip(first_layer).rev() {
            let (width, (before, after)) = (layer.padded_outputs, &mut space.layers[index]);
            let inputs = [&mut **before, &mut **after, &mut *space.after_adjoint];
            self.run(
                &program.activate_back,
                inputs,
                &mut space.before_adjoint,
                &mut space.scratch,
                n * width,
            );
            let (values, bias) =
                (&space.before_adjoint[..n * width], &mut gradient[layer.bias.clone()]);
            self.multiply(Left::ByRow(&space.ones, n), values, Start::Existing, bias, width);
            if index == 0 {
                self.first_layer_back(space, gradient);
            } else {
                self.inner_layer_back(space, index, gradient);
            }
        }
    }

    /// From the adjoints of the rows to those of the network's outputs.
    pub fn head_back(&self, space: &mut Workspace<T>, adjoint: impl Fn(usize) -> T) {
        let (program, n, padded) = (&*self.batch.program, self.points.len(), self.padded_points);
        for (row, adjoints) in (0..program.rows).zip(space.row_adjoints.chunks_exact_mut(padded)) {
            for (point, value) in adjoints[..n].iter_mut().enumerate() {
                *value = adjoint(point * program.rows + row);
            }
        }
        let inputs = [&mut *space.net, &mut *space.columns, &mut *space.row_adjoints];
        self.run(&program.head_back, inputs, &mut space.net_adjoint, &mut space.scratch, padded);
    }

    /// After [`Pass::head_back`], adds what some of the tile's points give to the output layer's
    /// part of `gradient`.
    pub fn output_gradient(&self, space: &Workspace<T>, points: Range<usize>, gradient: &mut [T]) {
        let (layer, channels) = (&self.packing.output, self.batch.program.channels);
        let (width, field_stride) = (layer.padded_inputs, channels * self.padded_points);
        let hidden = &space.layers[space.layers.len() - 1].1;
        for channel in 0..channels {
            let adjoints = &space.net_adjoint[channel * self.padded_points + points.start..];
            let values = &hidden[(channel * self.points.len() + points.start) * width..];
            let (left, right) =
                (Left::ByRow(adjoints, field_stride), &values[..points.len() * width]);
            self.multiply(left, right, Start::Existing, &mut gradient[layer.matrix.clone()], width);
        }
        let biases = &mut gradient[layer.bias.clone()][..layer.flat.outputs];
        for (bias, adjoints) in biases.iter_mut().zip(space.net_adjoint.chunks(field_stride)) {
            *bias += adjoints[points.clone()].iter().fold(T::zero(), |sum, &term| sum + term);
        }
    }

    fn output_layer_back(&self, space: &mut Workspace<T>) {
        let (layer, channels) = (&self.packing.output, self.batch.program.channels);
        let (width, matrix) = (layer.padded_inputs, &self.weights.values[layer.matrix.clone()]);
        for channel in 0..channels {
            let adjoints = &space.net_adjoint[channel * self.padded_points..];
            let left = Left::ByColumn(adjoints, channels * self.padded_points);
            let result = &mut space.after_adjoint[nth(channel, self.points.len() * width)];
            self.multiply(left, matrix, Start::Zero, result, width);
        }
    }

    fn inner_layer_back(&self, space: &mut Workspace<T>, index: usize, gradient: &mut [T]) {
        let (layer, height) =
            (&self.packing.hidden[index], self.batch.program.channels * self.points.len());
        let (width, input_width) = (layer.padded_outputs, layer.padded_inputs);
        let (inputs, adjoints) =
            (&space.layers[index - 1].1, &space.before_adjoint[..height * width]);
        let matrix = &mut gradient[layer.matrix.clone()];
        self.multiply(
            Left::ByColumn(inputs, input_width),
            adjoints,
            Start::Existing,
            matrix,
            width,
        );
        let transpose = &self.weights.transposes[layer.transpose.clone()];
        let result = &mut space.after_adjoint[..height * input_width];
        self.multiply(Left::ByRow(adjoints, width), transpose, Start::Zero, result, input_width);
    }

    fn first_layer_back(&self, space: &Workspace<T>, gradient: &mut [T]) {
        let (layer, n) = (&self.packing.hidden[0], self.points.len());
        let (width, mut entry) = (layer.padded_outputs, 0);
        for (channel, jet) in self.batch.program.input_jets.iter().enumerate() {
            if !jet.values.is_empty() {
                let (inputs, adjoints) =
                    (&space.inputs[entry * n..], &space.before_adjoint[nth(channel, n * width)]);
                let matrix = &mut gradient[layer.matrix.clone()]
                    [jet.inputs.start * width..jet.inputs.end * width];
                self.multiply(Left::ByRow(inputs, n), adjoints, Start::Existing, matrix, width);
                entry += jet.values.len();
            }
        }
    }
}
