//! An objective as a function of weights that stay on a candle device.

use candle_core::{Device, Result, Tensor};
use pinn_net::{Awaited, DeviceKernel, Real};

use crate::Objective;

/// The loss of an [`Objective`], with its points copied to a device.
///
/// A plain sum of squares sends back one number. Periodic conditions and Hölder penalties pair the
/// rows, which the objective does on the host.
pub struct OnDevice<'a, T> {
    objective: &'a mut Objective<T>,
    kernel: DeviceKernel,
    row_weights: Tensor,
    /// With unknown constants: the indices that gather the kernel's weights from ours followed by a
    /// zero, and our gradient from the kernel's.
    padding: Option<[Tensor; 2]>,
}

impl<T: Real> Objective<T> {
    /// Copies what the loss needs to `device`.
    pub fn on_device(&mut self, device: &Device) -> Result<OnDevice<'_, T>> {
        let tensors =
            |[a, b]: [Vec<u32>; 2]| Ok([Tensor::new(a, device)?, Tensor::new(b, device)?]);
        let padding: Option<Result<_>> = self.kernel.padding_indices().map(tensors);
        Ok(OnDevice {
            kernel: self.kernel.on_device(device)?,
            row_weights: T::to_tensor(&self.weights, device)?,
            padding: padding.transpose()?,
            objective: self,
        })
    }
}

impl<T: Real> OnDevice<'_, T> {
    /// The loss and its gradient. The device may still be working on them.
    pub fn loss_and_gradient(&mut self, weights: &Tensor) -> Result<(Awaited, Tensor)> {
        let padded = self.padded(weights)?;
        let (loss, gradient) = if self.objective.adjoints.is_empty() {
            self.kernel.squares(&padded, &self.row_weights)?
        } else {
            self.objective.rows = T::from_tensor(&self.kernel.rows(&padded)?)?;
            let loss = self.objective.total();
            let adjoints = T::to_tensor(&self.objective.adjoints, weights.device())?;
            (Box::new(move || Ok(loss)) as Awaited, self.kernel.gradient(&padded, &adjoints)?)
        };
        match &self.padding {
            Some([_, kept]) => Ok((loss, gradient.index_select(kept, 0)?)),
            None => Ok((loss, gradient)),
        }
    }

    fn padded(&self, weights: &Tensor) -> Result<Tensor> {
        match &self.padding {
            Some([sources, _]) => weights.pad_with_zeros(0, 0, 1)?.index_select(sources, 0),
            None => Ok(weights.clone()),
        }
    }
}
