//! The CPU's fused kernel on tensors, for a loop that asks for the rows and then for a gradient.
//!
//! The kernel keeps nothing from a forward pass, so the gradient would need another. But the loss is
//! nearly always a mean square, whose adjoints are a multiple of the rows. While that holds from
//! step to step, the gradient for it is computed along with the rows.

use candle_core::{Device, Result, Tensor, TensorId};

use super::Passes;
use crate::{Kernel, Real};

/// How far an adjoint may be from the multiple of its row, in units in the last place.
const ROUNDING: f64 = 4.0;
/// A gradient that was computed at a scale further off may have left the range of its type.
const MOST_DOUBLINGS: f64 = 4.0;

pub struct HostPasses<T> {
    kernel: Kernel<T>,
    /// The weights that were last evaluated, and their rows.
    weights: Option<TensorId>,
    rows: Vec<T>,
    /// The gradient for adjoints that are this multiple of them, if it was computed.
    foreseen: Option<(T, Vec<T>)>,
    /// The multiple, if the last thing asked for was such a gradient.
    expected: Option<T>,
}

impl<T: Real> HostPasses<T> {
    pub fn new(kernel: Kernel<T>) -> Self {
        let rows = vec![T::zero(); kernel.row_count()];
        Self { kernel, weights: None, rows, foreseen: None, expected: None }
    }

    /// The factor that turns the rows into `adjoints`, if there is one.
    fn factor_of(&self, adjoints: &[T]) -> Option<T> {
        let pairs = || self.rows.iter().zip(adjoints).map(|(r, a)| (r.widen(), a.widen()));
        let (row, adjoint) = pairs().max_by(|a, b| a.0.abs().total_cmp(&b.0.abs()))?;
        let (factor, slack) = (adjoint / row, ROUNDING * T::epsilon().widen());
        let is_multiple = |(r, a): (f64, f64)| (a - factor * r).abs() <= slack * a.abs();
        Some(T::of(factor)).filter(|factor| factor.is_normal() && pairs().all(is_multiple))
    }
}

impl<T: Real> Passes for HostPasses<T> {
    fn rows(&mut self, weights: &Tensor) -> Result<Tensor> {
        let values = T::from_tensor(weights)?;
        self.weights = Some(weights.id());
        self.foreseen = self.expected.take().map(|factor| (factor, values.clone()));
        match &mut self.foreseen {
            Some((factor, gradient)) => {
                let adjoint = |_, row| *factor * row;
                self.kernel.rows_and_gradient(&values, adjoint, &mut self.rows, gradient)
            }
            None => self.kernel.rows(&values, &mut self.rows),
        }
        T::to_tensor(&self.rows, &Device::Cpu)
    }

    fn gradient(&mut self, weights: &Tensor, adjoints: &Tensor) -> Result<Tensor> {
        let adjoints = T::from_tensor(adjoints)?;
        let is_current = self.weights.take() == Some(weights.id());
        self.expected = self.factor_of(&adjoints).filter(|_| is_current);
        if let Some(((guess, mut gradient), factor)) = self.foreseen.take().zip(self.expected)
            && (factor / guess).abs().log2().abs().widen() < MOST_DOUBLINGS
        {
            gradient.iter_mut().for_each(|slope| *slope *= factor / guess);
            return T::to_tensor(&gradient, &Device::Cpu);
        }
        let values = T::from_tensor(weights)?;
        let mut gradient = values.clone();
        self.kernel.rows_and_gradient(
            &values,
            |row, _| adjoints[row],
            &mut self.rows,
            &mut gradient,
        );
        T::to_tensor(&gradient, &Device::Cpu)
    }
}
