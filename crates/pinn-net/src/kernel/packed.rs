//! Weights and gradients with their rows padded to whole registers.

use std::ops::Range;

use crate::shape::transpose;
use crate::simd::{Aligned, Real};
use crate::{Layer, Shape};

/// One layer within a packed vector.
#[derive(Clone, Debug)]
pub struct PackedLayer {
    pub flat: Layer,
    pub padded_inputs: usize,
    pub padded_outputs: usize,
    /// A padded row for each input. The output layer is narrow, so it has one for each output.
    pub matrix: Range<usize>,
    pub bias: Range<usize>,
    /// In the transposes: a padded row for each output. Only between two hidden layers.
    pub transpose: Range<usize>,
}

/// Where each layer lies once packed.
#[derive(Clone, Debug)]
pub struct Packing {
    pub hidden: Vec<PackedLayer>,
    pub output: PackedLayer,
}

/// Weights as the kernel reads them. The padding is zero.
#[derive(Debug)]
pub struct PackedWeights<T> {
    pub values: Aligned<T>,
    pub transposes: Aligned<T>,
}

impl Packing {
    pub fn new(shape: &Shape, lanes: usize) -> Self {
        let (mut end, mut transposes_end) = (0, 0);
        let last = shape.hidden().len();
        let next = |end: &mut usize, len: usize| {
            *end += len;
            *end - len..*end
        };
        let pack = |(index, flat): (usize, Layer)| {
            let padded_inputs = flat.inputs.next_multiple_of(lanes);
            let padded_outputs = flat.outputs.next_multiple_of(lanes);
            let (by_input, by_output) =
                (flat.inputs * padded_outputs, flat.outputs * padded_inputs);
            let is_inner = 0 < index && index < last;
            PackedLayer {
                matrix: next(&mut end, if index == last { by_output } else { by_input }),
                bias: next(&mut end, padded_outputs),
                transpose: next(&mut transposes_end, if is_inner { by_output } else { 0 }),
                flat,
                padded_inputs,
                padded_outputs,
            }
        };
        let mut hidden: Vec<_> = shape.layers().enumerate().map(pack).collect();
        let output = hidden.remove(last);
        Self { hidden, output }
    }

    pub fn len(&self) -> usize {
        self.output.bias.end
    }

    pub fn zero_weights<T: Real>(&self) -> PackedWeights<T> {
        let transposes = Aligned::zeros(self.output.transpose.end);
        PackedWeights { values: Aligned::zeros(self.len()), transposes }
    }

    /// Copies `flat` into `packed.values`.
    pub fn pack<T: Real>(&self, flat: &[T], packed: &mut PackedWeights<T>) {
        let values = &mut *packed.values;
        self.for_each_run(0, |from, to| values[to..][..from.len()].copy_from_slice(&flat[from]));
        let layer = &self.output;
        let to = &mut values[layer.matrix.clone()];
        transpose(&flat[layer.flat.matrix.clone()], layer.flat.outputs, to, layer.padded_inputs);
    }

    /// Fills `packed.transposes`, which only the backward pass reads.
    pub fn pack_transposes<T: Real>(&self, flat: &[T], packed: &mut PackedWeights<T>) {
        for layer in &self.hidden[1..] {
            let to = &mut packed.transposes[layer.transpose.clone()];
            transpose(
                &flat[layer.flat.matrix.clone()],
                layer.flat.outputs,
                to,
                layer.padded_inputs,
            );
        }
    }

    /// The layer with this index, where the output layer is the last.
    pub fn layer(&self, index: usize) -> &PackedLayer {
        self.hidden.get(index).unwrap_or(&self.output)
    }

    /// The inverse of [`Packing::pack`]. `flat` takes the layers from `first_layer` on.
    pub fn unpack<T: Real>(&self, packed: &[T], first_layer: usize, flat: &mut [T]) {
        let skipped = self.layer(first_layer).flat.matrix.start;
        self.for_each_run(first_layer, |to, from| {
            flat[to.start - skipped..][..to.len()].copy_from_slice(&packed[from..][..to.len()]);
        });
        let layer = &self.output;
        let matrix = &mut flat[layer.flat.matrix.start - skipped..][..layer.flat.matrix.len()];
        for (output, row) in packed[layer.matrix.clone()].chunks(layer.padded_inputs).enumerate() {
            for (to, &value) in matrix[output..].iter_mut().step_by(layer.flat.outputs).zip(row) {
                *to = value;
            }
        }
    }

    /// Calls `copy(flat range, packed start)` for the weights from `first_layer` on, except the
    /// output layer's matrix.
    fn for_each_run(&self, first_layer: usize, mut copy: impl FnMut(Range<usize>, usize)) {
        for layer in &self.hidden[first_layer..] {
            let (start, width) = (layer.flat.matrix.start, layer.flat.outputs);
            if width == layer.padded_outputs {
                copy(start..layer.flat.bias.end, layer.matrix.start);
                continue;
            }
            // The bias is one more row in both layouts.
            for row in 0..=layer.flat.inputs {
                let from = start + row * width;
                copy(from..from + width, layer.matrix.start + row * layer.padded_outputs);
            }
        }
        copy(self.output.flat.bias.clone(), self.output.bias.start);
    }
}
