//! The kernel as a function of a network's weights followed by some unknown constants.
//!
//! Each constant is a further output of the network, which has a bias and no other weight. So the
//! kernel differentiates by it like by any weight.

use candle_core::Device;
use pinn_net::{Batch, DeviceKernel, Kernel, Real, Shape};

#[derive(Debug)]
pub(crate) struct Model<T> {
    kernel: Kernel<T>,
    layout: Layout,
    /// The weights, and some gradients, as the kernel lays them out.
    weights: Vec<T>,
    gradients: Vec<T>,
}

/// The output layer.
#[derive(Clone, Copy, Debug)]
struct Layout {
    inputs: usize,
    fields: usize,
    constants: usize,
}

impl Layout {
    /// The number of weights that only the kernel has. They are 0.
    fn padding(self) -> usize {
        self.inputs * self.constants
    }

    /// `weights` as the kernel takes them.
    fn pad<'a, T: Real>(self, weights: &'a [T], padded: &'a mut Vec<T>) -> &'a [T] {
        if self.constants == 0 {
            return weights;
        }
        let (rest, biases) = weights.split_at(weights.len() - self.fields - self.constants);
        let (hidden, matrix) = rest.split_at(rest.len() - self.inputs * self.fields);
        padded.clear();
        padded.extend(hidden);
        for row in matrix.chunks(self.fields) {
            padded.extend(row);
            padded.resize(padded.len() + self.constants, T::zero());
        }
        padded.extend(biases);
        padded
    }

    /// Lets `write` fill `count` gradients in the kernel's layout, and leaves them in `out`.
    fn unpadded<T: Real>(
        self,
        count: usize,
        out: &mut [T],
        scratch: &mut Vec<T>,
        write: impl FnOnce(&mut [T]),
    ) {
        if self.constants == 0 || count == 0 {
            return write(out);
        }
        let (width, outputs) = (out.len() / count, self.fields + self.constants);
        scratch.resize(count * (width + self.padding()), T::zero());
        write(scratch);
        for (out, padded) in out.chunks_mut(width).zip(scratch.chunks(width + self.padding())) {
            let (rest, biases) = padded.split_at(padded.len() - outputs);
            let (hidden, matrix) = rest.split_at(rest.len() - self.inputs * outputs);
            let matrix = matrix.chunks(outputs).flat_map(|row| &row[..self.fields]);
            let kept = hidden.iter().chain(matrix).chain(biases);
            out.iter_mut().zip(kept).for_each(|(to, from)| *to = *from);
        }
    }
}

impl<T: Real> Model<T> {
    pub fn new(shape: &Shape, constants: usize, batches: Vec<Batch<T>>) -> Self {
        let fields = shape.outputs();
        let layout = Layout { inputs: shape.output_weight_count() / fields - 1, fields, constants };
        let kernel = Kernel::new(&shape.with_more_outputs(constants), batches);
        Self { kernel, layout, weights: Vec::new(), gradients: Vec::new() }
    }

    /// As [`Kernel::on_device`]. It takes the weights in the kernel's layout.
    pub fn on_device(&self, device: &Device) -> candle_core::Result<DeviceKernel> {
        self.kernel.on_device(device)
    }

    /// If the layouts differ: for each of the kernel's weights the index of ours, or their count
    /// where it is 0, and for each of ours the index of the kernel's.
    pub fn padding_indices(&self) -> Option<[Vec<u32>; 2]> {
        if self.layout.constants == 0 {
            return None;
        }
        let count = (self.kernel.weight_count() - self.layout.padding()) as u32;
        let (numbers, mut padded): (Vec<_>, _) = ((1..=count).map(f64::from).collect(), Vec::new());
        let numbers = self.layout.pad(&numbers, &mut padded).iter();
        let sources: Vec<_> =
            numbers.map(|&n| (n as u32).checked_sub(1).unwrap_or(count)).collect();
        let kept = (0..).zip(&sources).filter(|(_, source)| **source < count).map(|(at, _)| at);
        let kept = kept.collect();
        Some([sources, kept])
    }

    /// As [`Kernel::rows`].
    pub fn rows(&mut self, weights: &[T], rows: &mut [T]) {
        self.kernel.rows(self.layout.pad(weights, &mut self.weights), rows);
    }

    /// As [`Kernel::rows_and_gradient`].
    pub fn rows_and_gradient(
        &mut self,
        weights: &[T],
        adjoint: impl Fn(usize, T) -> T + Sync,
        rows: &mut [T],
        gradient: &mut [T],
    ) {
        let weights = self.layout.pad(weights, &mut self.weights);
        self.layout.unpadded(1, gradient, &mut self.gradients, |gradient| {
            self.kernel.rows_and_gradient(weights, adjoint, rows, gradient)
        });
    }

    /// As [`Kernel::jacobian`].
    pub fn jacobian(&mut self, weights: &[T], rows: &[usize], first_layer: usize, out: &mut [T]) {
        let weights = self.layout.pad(weights, &mut self.weights);
        self.layout.unpadded(rows.len(), out, &mut self.gradients, |out| {
            self.kernel.jacobian(weights, rows, first_layer, out)
        });
    }
}
