//! The memory of a pass on the GPU, and the order of its kernels and products.

use candle_core::{CudaDevice, DType, Device, Result, Tensor};

use super::driver::{Command, Launch, Matrices, Products, address};
use super::layout::{LANES, Layout, Load, Tables, WARPS};
use crate::{Batch, Real};

/// As in `passes.cu`.
#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    Rows,
    /// The factors are the adjoints of the rows.
    Gradient,
    /// The factors weigh the squares of the rows.
    Squares,
}

pub struct Buffers {
    pub weights: Tensor,
    pub factors: Tensor,
    pub rows: Tensor,
    places: Tensor,
    terms: Tensor,
    columns: Tensor,
    /// For each matrix between hidden layers, what it multiplies and what it gives. The backward
    /// pass replaces the latter by its adjoint.
    products: Vec<[Tensor; 2]>,
    /// Of the layer that the backward pass has come to, or of the network's outputs.
    adjoints: Tensor,
    parts: Tensor,
    losses: Tensor,
    pub unread_loss: Tensor,
}

impl Buffers {
    pub fn new<T: Real>(
        layout: &Layout,
        Tables { places, terms }: Tables,
        batches: &[Batch<T>],
        gpu: &CudaDevice,
    ) -> Result<Self> {
        let (device, shape, room) = (&Device::Cuda(gpu.clone()), &layout.shape, layout.room());
        let zeros = |len: usize| Tensor::zeros(len, T::DTYPE, device);
        let table = |words: Vec<u32>| Tensor::new(words, device);
        let rows = batches.iter().map(Batch::row_count).sum();
        // One more, since nothing cannot be allocated.
        let columns = batches.iter().flat_map(Batch::columns).copied().chain([T::zero()]);
        let product = |pair: &[usize]| Ok([zeros(room * pair[0])?, zeros(room * pair[1])?]);
        Ok(Self {
            weights: zeros(shape.weight_count())?,
            factors: zeros(rows)?,
            rows: zeros(rows)?,
            places: table(places)?,
            terms: table(terms)?,
            columns: T::to_tensor(&columns.collect::<Vec<_>>(), device)?,
            products: shape.hidden().windows(2).map(product).collect::<Result<_>>()?,
            adjoints: zeros(room * shape.widest().max(shape.outputs()))?,
            parts: zeros(layout.part_count)?,
            losses: Tensor::zeros(layout.head_blocks, DType::F64, device)?,
            unread_loss: Tensor::zeros(1, DType::F64, device)?,
        })
    }
}

/// The address of an entry.
fn entry(buffer: &Tensor, index: usize) -> Result<u64> {
    Ok(address(buffer)? + (index * buffer.dtype().size_in_bytes()) as u64)
}

fn matrices(address: u64, height: usize, width: usize) -> Matrices {
    Matrices { address, height, width, is_transposed: false }
}

fn transposed(matrices: Matrices) -> Matrices {
    Matrices { is_transposed: true, ..matrices }
}

/// All that `job` takes, from the buffers of weights and factors to those of rows and parts.
pub fn list(job: Job, layout: &Layout, buffers: &Buffers) -> Result<Vec<Command>> {
    let mut commands = Vec::new();
    for (index, load) in layout.loads.iter().enumerate() {
        let mut pass = Pass { layout, buffers, load, adds: index > 0, commands: &mut commands };
        pass.forward(job)?;
        if job != Job::Rows {
            pass.backward()?;
        }
    }
    Ok(commands)
}

/// Adds up the parts into `gradient`, and the loss into the `f64` at the address `loss`.
pub fn total(layout: &Layout, buffers: &Buffers, gradient: &Tensor, loss: u64) -> Result<Launch> {
    let (weights, warps) = (layout.shape.weight_count(), layout.total_warps());
    let arguments = vec![
        address(&buffers.terms)?,
        weights as u64,
        address(&buffers.parts)?,
        address(gradient)?,
        address(&buffers.losses)?,
        layout.head_blocks as u64,
        loss,
    ];
    Ok(Launch { blocks: [weights.div_ceil(LANES) + 1, 1], threads: [LANES, warps], arguments })
}

/// One load's way through the network and back.
struct Pass<'a> {
    layout: &'a Layout,
    buffers: &'a Buffers,
    load: &'a Load,
    /// Whether earlier loads have left their sums.
    adds: bool,
    commands: &'a mut Vec<Command>,
}

impl Pass<'_> {
    fn forward(&mut self, job: Job) -> Result<()> {
        let Self { layout, buffers, load, .. } = *self;
        for (layer, [after, _]) in buffers.products.iter().enumerate() {
            let blocks = [load.points.len().div_ceil(WARPS), self.bands(layer)];
            self.launch("forward", layer, blocks, &[address(after)?])?;
            let ([values, products], matrix) = self.matrices(layer + 1, load.rows)?;
            self.commands.push(Command::Multiply(self.product(values, matrix, products.address)));
        }
        let more = [
            job as u64,
            address(&buffers.factors)?,
            address(&buffers.rows)?,
            address(&buffers.adjoints)?,
            address(&buffers.losses)?,
            self.adds.into(),
        ];
        self.launch("head", buffers.products.len(), [layout.head_blocks, 1], &more)
    }

    fn backward(&mut self) -> Result<()> {
        let Self { layout, buffers, load, adds, .. } = *self;
        let (last, adjoints) = (buffers.products.len(), address(&buffers.adjoints)?);
        let slice_rows = layout.slice_rows(load);
        if layout.loads.len() > 1 {
            self.clear(load.rows, slice_rows * layout.slices)?;
        }
        for (layer, hidden) in layout.layers.iter().enumerate().rev() {
            let parts = entry(&buffers.parts, hidden.bias_parts)?;
            let more =
                [(layer == last).into(), adjoints, parts, layout.block_parts as u64, adds.into()];
            self.launch("backward", layer, [layout.backward_blocks, self.bands(layer)], &more)?;
            if layer > 0 {
                let ([values, products], _) = self.matrices(layer, slice_rows)?;
                let parts = entry(&buffers.parts, hidden.matrix_parts)?;
                let one = self.product(transposed(values), products, parts);
                let all = Products { count: layout.slices, adds, ..one };
                self.commands.push(Command::MultiplyAside(all));
                let ([_, products], matrix) = self.matrices(layer, load.rows)?;
                let back = self.product(products, transposed(matrix), adjoints);
                self.commands.push(Command::Multiply(back));
            }
        }
        self.commands.extend((last > 0).then_some(Command::Join));
        Ok(())
    }

    /// Zeroes the rows from `start` to `end`, which a larger load may have written.
    fn clear(&mut self, start: usize, end: usize) -> Result<()> {
        for buffer in self.buffers.products.iter().flatten().filter(|_| start < end) {
            let width = buffer.elem_count() / self.layout.room();
            let (start, end) = (entry(buffer, start * width)?, entry(buffer, end * width)?);
            self.commands.push(Command::Clear(start, (end - start) as usize));
        }
        Ok(())
    }

    /// How many warps it takes to cover a layer's neurons.
    fn bands(&self, layer: usize) -> usize {
        self.layout.layers[layer].flat.outputs.div_ceil(LANES)
    }

    /// For any layer but the first: `height` rows of its inputs and products, and its weights.
    fn matrices(&self, layer: usize, height: usize) -> Result<([Matrices; 2], Matrices)> {
        let flat = &self.layout.layers[layer].flat;
        let [values, products] = &self.buffers.products[layer - 1];
        let sides = [
            matrices(address(values)?, height, flat.inputs),
            matrices(address(products)?, height, flat.outputs),
        ];
        let weights = entry(&self.buffers.weights, flat.matrix.start)?;
        Ok((sides, matrices(weights, flat.inputs, flat.outputs)))
    }

    fn product(&self, left: Matrices, right: Matrices, results: u64) -> Products {
        Products {
            dtype: self.buffers.weights.dtype(),
            left,
            right,
            results,
            count: 1,
            adds: false,
        }
    }

    /// Runs a kernel that takes a `Layer` and then `more`.
    fn launch(
        &mut self,
        kernel: &'static str,
        layer: usize,
        blocks: [usize; 2],
        more: &[u64],
    ) -> Result<()> {
        let (buffers, flat) = (self.buffers, &self.layout.layers[layer].flat);
        let mut arguments = vec![
            entry(&buffers.places, 4 * self.load.points.start)?,
            self.load.points.len() as u64,
            address(&buffers.columns)?,
            entry(&buffers.weights, flat.bias.start)?,
            flat.outputs as u64,
            if layer == 0 { 0 } else { address(&buffers.products[layer - 1][1])? },
        ];
        arguments.extend(more);
        let launch = Launch { blocks, threads: [LANES, WARPS], arguments };
        self.commands.push(Command::Kernel(kernel, launch));
        Ok(())
    }
}
