//! Gives a computed value the gradient that the function table prescribes.

use candle_core::backend::BackendStorage;
use candle_core::{
    CpuStorage, CudaStorage, CustomOp2, Layout, MetalStorage, Result, Shape, Tensor,
};
use pinn_expr::{Expr, Graph, Op, Tape, Variable};

use super::{TensorValue, Tensors};

/// `value`, which is `op` on `operands` and fills its own storage, as a function of those of them
/// that are tracked.
pub(super) fn attach(op: Op, operands: &[Tensor], value: &Tensor) -> Result<Tensor> {
    let mut tracked = operands.iter().enumerate().filter(|(_, operand)| operand.track_op());
    tracked.try_fold(value.clone(), |result, (index, operand)| {
        let operands = operands.iter().map(Tensor::detach).collect();
        result.apply_op2(operand, Dependence { op, operands, index })
    })
}

/// Passes its first argument through, and declares that it depends on its second, which is
/// `operands[index]`.
struct Dependence {
    op: Op,
    operands: Vec<Tensor>,
    index: usize,
}

impl Dependence {
    fn slope(&self, result: &Tensor) -> Result<Tensor> {
        let mut graph = Graph::new();
        let slots = (0..self.operands.len()).map(|i| graph.variable(Variable::Slot(i)));
        let mut inputs: Vec<_> = slots.collect();
        let applied = graph.apply(self.op, &inputs);
        let slope = match inputs[self.index] {
            // `a^1` folds to `a`, which has no operands.
            operand if operand == applied => Expr::ONE,
            _ => graph.local_partial(applied, self.index),
        };
        inputs.push(applied);
        let values = self.operands.iter().cloned().chain([result.detach()]);
        let values: Vec<_> = values.map(TensorValue::Tensor).collect();
        Tape::new(&graph, &inputs, &[slope]).evaluate(&Tensors, &values)?[0].shaped_like(result)
    }
}

fn copy<S: BackendStorage>(storage: &S, layout: &Layout) -> Result<(S, Shape)> {
    Ok((storage.try_clone(layout)?, layout.shape().clone()))
}

impl CustomOp2 for Dependence {
    fn name(&self) -> &'static str {
        "pinn-dependence"
    }

    fn cpu_fwd(
        &self,
        value: &CpuStorage,
        layout: &Layout,
        _: &CpuStorage,
        _: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        copy(value, layout)
    }

    fn cuda_fwd(
        &self,
        value: &CudaStorage,
        layout: &Layout,
        _: &CudaStorage,
        _: &Layout,
    ) -> Result<(CudaStorage, Shape)> {
        copy(value, layout)
    }

    fn metal_fwd(
        &self,
        value: &MetalStorage,
        layout: &Layout,
        _: &MetalStorage,
        _: &Layout,
    ) -> Result<(MetalStorage, Shape)> {
        copy(value, layout)
    }

    fn bwd(
        &self,
        value: &Tensor,
        _: &Tensor,
        result: &Tensor,
        gradient: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>)> {
        // A branch that is not taken gets a gradient of 0, which must stay 0 whatever the slope.
        let product = (gradient * self.slope(result)?)?;
        let share = gradient.eq(0.0)?.where_cond(gradient, &product)?;
        Ok((value.track_op().then(|| gradient.clone()), Some(share)))
    }
}
