//! The empirical loss, on residuals that the caller has computed.

use candle_core::{DType, Tensor};

use crate::weights::Shares;
use crate::{LossError, Masses, Weight};

/// The weighted mean squares of the interior residuals `r` and the boundary residuals `q`.
#[derive(Clone, Debug, PartialEq)]
pub struct Empirical {
    residual_weight: Weight,
    boundary_weight: Weight,
    masses: Option<Masses>,
}

impl Empirical {
    /// For two dimensions or more: `residual_weight * mean(r^2) + boundary_weight * mean(q^2)`.
    pub fn sampled(residual_weight: Weight, boundary_weight: Weight) -> Self {
        Self { residual_weight, boundary_weight, masses: None }
    }

    /// For one dimension, where the boundary is finite and is summed exactly:
    /// `residual_weight * mean(r^2) + boundary_weight * sum(mass * q^2)`.
    pub fn exact_boundary(
        residual_weight: Weight,
        boundary_weight: Weight,
        masses: Masses,
    ) -> Self {
        Self { residual_weight, boundary_weight, masses: Some(masses) }
    }

    fn shares(&self, interior: usize, boundary: usize) -> Result<[Shares; 2], LossError> {
        let on_boundary = match self.masses.as_ref().map(Masses::get) {
            None => Shares::of_sample(boundary, "boundary")?,
            Some(masses) if masses.len() == boundary => Shares::Each(masses.to_vec()),
            Some(masses) => {
                return Err(LossError::BoundaryCount { masses: masses.len(), values: boundary });
            }
        };
        Ok([Shares::of_sample(interior, "interior")?, on_boundary])
    }

    /// The loss of these residuals, one for each point. They must be finite.
    pub fn value(&self, interior: &[f64], boundary: &[f64]) -> Result<f64, LossError> {
        let [inside, outside] = self.shares(interior.len(), boundary.len())?;
        Ok(self.residual_weight.get() * mean_square(interior, &inside, "interior")?
            + self.boundary_weight.get() * mean_square(boundary, &outside, "boundary")?)
    }

    /// The loss as a differentiable scalar. The first axis of each tensor runs over the points;
    /// the squares along any further axes, as for a system, add.
    pub fn tensor(&self, interior: &Tensor, boundary: &Tensor) -> Result<Tensor, LossError> {
        let [inside, outside] = self.shares(interior.dim(0)?, boundary.dim(0)?)?;
        let total = tensor_mean_square(interior, &inside, self.residual_weight)?
            + tensor_mean_square(boundary, &outside, self.boundary_weight)?;
        Ok(total?.to_dtype(interior.dtype())?)
    }
}

pub(crate) fn mean_square(
    values: &[f64],
    shares: &Shares,
    kind: &'static str,
) -> Result<f64, LossError> {
    let square = |(index, &value): (usize, &f64)| match value.is_finite() {
        true => Ok(shares.at(index) * value * value),
        false => Err(LossError::Residual { kind, index, value }),
    };
    values.iter().enumerate().map(square).sum()
}

pub(crate) fn tensor_mean_square(
    values: &Tensor,
    shares: &Shares,
    weight: Weight,
) -> candle_core::Result<Tensor> {
    // candle's f32 sum of a million values is wrong in the fourth digit.
    let squares = values.to_dtype(DType::F64)?.sqr()?;
    match shares {
        Shares::Equal(share) => squares.sum_all()? * (share * weight.get()),
        Shares::Each(shares) => {
            let weights = shares.iter().map(|share| share * weight.get());
            let weights = Tensor::from_iter(weights, values.device())?.unsqueeze(1)?;
            squares.reshape((shares.len(), ()))?.broadcast_mul(&weights)?.sum_all()
        }
    }
}
