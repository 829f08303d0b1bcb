//! The batches as candle graphs, differentiated by candle.

use candle_core::{Device, Result, Tensor, Var};
use candle_nn::Linear;
use pinn_expr::{Graph, Tape, Variable};
use pinn_symbolic::CandleProgram;

use super::Passes;
use crate::{Batch, Real, Shape};

pub struct GraphRows {
    shape: Shape,
    batches: Vec<CandleProgram>,
}

/// The batch's columns are at hand in full precision, so its program reads them as given values.
fn on_candle<T: Real>(batch: &Batch<T>, device: &Device) -> Result<CandleProgram> {
    let mut program = batch.program().clone();
    let (points, dimension) = (batch.point_count(), program.dimension());
    let (mut graph, width) = (Graph::new(), program.fixed.outputs().len());
    let inputs: Vec<_> =
        (0..2 * dimension + width).map(|index| graph.variable(Variable::Slot(index))).collect();
    program.fixed = Tape::new(&graph, &inputs, &inputs[2 * dimension..]);
    let column = |index| {
        let values: Vec<T> = batch.columns()[index..].iter().step_by(width).copied().collect();
        T::to_tensor(&values, device)
    };
    let given = (0..width).map(column).collect::<Result<Vec<_>>>()?;
    let unread = T::to_tensor(&[T::zero()], device)?.broadcast_as((points, dimension))?;
    program.on_candle(&unread, None, &given)
}

impl GraphRows {
    pub fn new<T: Real>(shape: &Shape, batches: &[Batch<T>], device: &Device) -> Result<Self> {
        let batches = batches.iter().filter(|batch| batch.row_count() > 0);
        let batches = batches.map(|batch| on_candle(batch, device)).collect::<Result<_>>()?;
        Ok(Self { shape: shape.clone(), batches })
    }
}

impl Passes for GraphRows {
    fn rows(&mut self, weights: &Tensor) -> Result<Tensor> {
        let layers: Vec<Linear> = self.shape.candle_layers(weights)?;
        let rows = |batch: &CandleProgram| Tensor::stack(&batch.rows(&layers)?, 1)?.flatten_all();
        Tensor::cat(&self.batches.iter().map(rows).collect::<Result<Vec<_>>>()?, 0)
    }

    fn gradient(&mut self, weights: &Tensor, adjoints: &Tensor) -> Result<Tensor> {
        let weights = Var::from_tensor(weights)?;
        let gradients = (self.rows(&weights)? * adjoints)?.sum_all()?.backward()?;
        gradients.get(&weights).map_or_else(|| weights.zeros_like(), |found| Ok(found.detach()))
    }
}
