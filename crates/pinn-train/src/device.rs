//! Vectors that stay on a candle device.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Sub};
use std::rc::Rc;

use candle_core::{DType, Device, Tensor, TensorId, bail};
use pinn_expr::{Expr, Function, Graph, Op, Tape, Variable};
use pinn_loss::OnDevice;
use pinn_net::{Awaited, Elementwise, Real};

use crate::adam::AdamStep;
use crate::vector::{Landscape, Result, Vector};

/// A tensor with one axis. A clone shares its storage.
#[derive(Clone)]
pub struct DeviceVector {
    tensor: Tensor,
    formulas: Rc<Formulas>,
}

struct Formulas {
    plus: Elementwise,
    adam: Elementwise,
}

impl DeviceVector {
    /// A copy of `values` on `device`.
    pub fn new<T: Real>(values: &[T], device: &Device) -> Result<Self> {
        let plus = record(|[a, b, factor]| [a + factor * b]);
        let adam = record(|[a, b, c, d, e, f, g, h]| {
            AdamStep::update([a, b, c, d], [e, f, g, h], |x| {
                x.apply(Op::Call(Function::Sqrt), None)
            })
        });
        Ok(Self {
            tensor: T::to_tensor(values, device)?,
            formulas: Rc::new(Formulas { plus, adam }),
        })
    }

    fn with(&self, tensor: Tensor) -> Self {
        Self { tensor, formulas: self.formulas.clone() }
    }

    /// The first `count` vectors of this stack, which are `len` long, as a matrix in `f64`.
    fn matrix(&self, count: usize, len: usize) -> Result<Tensor> {
        self.tensor.narrow(0, 0, count * len)?.reshape((count, len))?.to_dtype(DType::F64)
    }
}

impl Vector for DeviceVector {
    fn values(&self) -> Result<Vec<f64>> {
        self.tensor.to_device(&Device::Cpu)?.to_dtype(DType::F64)?.to_vec1()
    }

    fn like(&self, values: Vec<f64>) -> Result<Self> {
        let on_host = Tensor::new(values, &Device::Cpu)?.to_dtype(self.tensor.dtype())?;
        Ok(self.with(on_host.to_device(self.tensor.device())?))
    }

    fn zeros(&self, len: usize) -> Result<Self> {
        // candle's kernels count in 32 bits.
        if u32::try_from(len).is_err() {
            bail!("the network has too many weights for L-BFGS here, though not for `adam`");
        }
        Ok(self.with(Tensor::zeros(len, self.tensor.dtype(), self.tensor.device())?))
    }

    fn size(&self) -> usize {
        self.tensor.elem_count()
    }

    fn plus(&self, factor: f64, other: &Self) -> Result<Self> {
        Ok(self
            .with(self.formulas.plus.apply(&[&self.tensor, &other.tensor], &[factor])?.remove(0)))
    }

    fn set(&mut self, index: usize, vector: &Self) -> Result<()> {
        self.tensor.slice_set(&vector.tensor, 0, index * vector.size())
    }

    fn products<const N: usize>(&self, count: usize, others: [&Self; N]) -> Result<Vec<[f64; N]>> {
        let stack = self.matrix(count, others[0].size())?;
        let others = Tensor::stack(&others.map(|other| &other.tensor), 0)?.to_dtype(DType::F64)?;
        let products = stack.matmul(&others.t()?)?.flatten_all()?.to_vec1()?;
        Ok(products.as_chunks().0.to_vec())
    }

    fn combined(&self, factor: f64, stack: &Self, factors: &[f64]) -> Result<Self> {
        let row = Tensor::from_slice(factors, (1, factors.len()), self.tensor.device())?;
        let sum = row.matmul(&stack.matrix(factors.len(), self.size())?)?.flatten_all()?;
        self.with(sum.to_dtype(self.tensor.dtype())?).plus(factor, self)
    }

    fn adam(&mut self, moments: &mut [Self; 2], gradient: &Self, step: AdamStep) -> Result<()> {
        let [mean, mean_square] = moments;
        let before = [&self.tensor, &mean.tensor, &mean_square.tensor, &gradient.tensor];
        let after = self.formulas.adam.apply(&before, &step.numbers())?;
        [self, mean, mean_square].into_iter().zip(after).for_each(|(old, new)| old.tensor = new);
        Ok(())
    }
}

/// A loss on a device, which may be one evaluation ahead of its caller.
pub struct DeviceLandscape<'a, T> {
    loss: OnDevice<'a, T>,
    ahead: Option<(TensorId, (Awaited, Tensor))>,
}

impl<'a, T: Real> DeviceLandscape<'a, T> {
    pub fn new(loss: OnDevice<'a, T>) -> Self {
        Self { loss, ahead: None }
    }

    fn start(&mut self, weights: &DeviceVector, gradient: &mut DeviceVector) -> Result<Awaited> {
        let loss;
        (loss, gradient.tensor) = match self.ahead.take() {
            Some((id, started)) if id == weights.tensor.id() => started,
            _ => self.loss.loss_and_gradient(&weights.tensor)?,
        };
        Ok(loss)
    }
}

impl<T: Real> Landscape for DeviceLandscape<'_, T> {
    type Vector = DeviceVector;

    fn loss(&mut self, weights: &DeviceVector) -> Result<f64> {
        self.start(weights, &mut weights.clone())?()
    }

    fn slope(&mut self, weights: &DeviceVector, gradient: &mut DeviceVector) -> Result<f64> {
        self.start(weights, gradient)?()
    }

    fn slope_then(
        &mut self,
        weights: &DeviceVector,
        gradient: &mut DeviceVector,
        next: impl FnOnce(&DeviceVector) -> Result<DeviceVector>,
    ) -> Result<f64> {
        let (loss, next) = (self.start(weights, gradient)?, next(gradient)?.tensor);
        self.ahead = Some((next.id(), self.loss.loss_and_gradient(&next)?));
        loss()
    }
}

/// Stands for a number, and notes what is done with it.
#[derive(Clone, Copy)]
struct Symbol<'a>(Expr, &'a RefCell<Graph>);

impl Symbol<'_> {
    fn apply(self, op: Op, other: Option<Self>) -> Self {
        let operands: Vec<_> = [self].into_iter().chain(other).map(|symbol| symbol.0).collect();
        Self(self.1.borrow_mut().apply(op, &operands), self.1)
    }
}

macro_rules! note_operators {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Symbol<'_> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                self.apply(Op::$name, Some(other))
            }
        }
    )*};
}

note_operators!(Add add, Sub sub, Mul mul, Div div);

/// What `formula` does to its inputs, for tensors.
fn record<const INPUTS: usize, const OUTPUTS: usize>(
    formula: impl for<'a> FnOnce([Symbol<'a>; INPUTS]) -> [Symbol<'a>; OUTPUTS],
) -> Elementwise {
    let graph = RefCell::new(Graph::new());
    let inputs = std::array::from_fn(|index| graph.borrow_mut().variable(Variable::Slot(index)));
    let outputs = formula(inputs.map(|input| Symbol(input, &graph))).map(|output| output.0);
    Elementwise::new(Tape::new(&graph.borrow(), &inputs, &outputs))
}
