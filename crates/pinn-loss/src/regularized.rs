//! The empirical loss plus squared Hölder seminorms.

use candle_core::{DType, Tensor};

use crate::{Empirical, Enclosure, LossError, Masses, Pairs, PenaltyWeight, Weight};

/// The regularized loss with `N` seminorms: that of `L[h]` over the domain and, only in two
/// dimensions or more, that of `B[h]` over the boundary.
///
/// ```
/// use pinn_loss::{Masses, PenaltyWeight, Regularized, Weight};
///
/// let (masses, penalty) = (Masses::new(vec![0.25, 0.75])?, PenaltyWeight::new(0.25)?);
/// let loss = Regularized::exact_boundary(Weight::new(2.0)?, Weight::new(4.0)?, masses, penalty);
/// assert_eq!(loss.value(&[-1.5, -3.0], &[0.0, 1.0], [6.0])?, 23.25);
/// # Ok::<(), pinn_loss::LossError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Regularized<const N: usize> {
    empirical: Empirical,
    weights: [PenaltyWeight; N],
}

impl Regularized<2> {
    /// For two dimensions or more: [`Empirical::sampled`], plus the squared seminorms over the
    /// domain and over the boundary with these weights.
    pub fn sampled(
        residual_weight: Weight,
        boundary_weight: Weight,
        weights: [PenaltyWeight; 2],
    ) -> Self {
        Self { empirical: Empirical::sampled(residual_weight, boundary_weight), weights }
    }
}

impl Regularized<1> {
    /// For one dimension: [`Empirical::exact_boundary`], plus the squared seminorm over the domain.
    pub fn exact_boundary(
        residual_weight: Weight,
        boundary_weight: Weight,
        masses: Masses,
        weight: PenaltyWeight,
    ) -> Self {
        let empirical = Empirical::exact_boundary(residual_weight, boundary_weight, masses);
        Self { empirical, weights: [weight] }
    }
}

impl<const N: usize> Regularized<N> {
    /// The loss, given the residuals at the points and the seminorms, which may be infinite.
    pub fn value(
        &self,
        interior: &[f64],
        boundary: &[f64],
        seminorms: [f64; N],
    ) -> Result<f64, LossError> {
        let exact = seminorms.map(|seminorm| Enclosure { lower: seminorm, upper: seminorm });
        let penalty = PenaltyWeight::penalties(self.weights.into_iter().zip(exact))?;
        Ok(self.empirical.value(interior, boundary)? + penalty.lower)
    }

    /// Where the loss lies, given where the seminorms do.
    pub fn enclosure(
        &self,
        interior: &[f64],
        boundary: &[f64],
        seminorms: [Enclosure; N],
    ) -> Result<Enclosure, LossError> {
        let empirical = self.empirical.value(interior, boundary)?;
        PenaltyWeight::added_to(empirical, self.weights.into_iter().zip(seminorms))
    }

    /// The loss as a differentiable scalar, with the stand-in of [`Pairs`] for each squared
    /// seminorm. `penalized` holds `L[h]`, and `B[h]`, at the points that its pairs were made for.
    pub fn tensor(
        &self,
        interior: &Tensor,
        boundary: &Tensor,
        penalized: [(&Pairs, &Tensor); N],
    ) -> Result<Tensor, LossError> {
        let mut total = self.empirical.tensor(&interior.to_dtype(DType::F64)?, boundary)?;
        for (weight, (pairs, values)) in self.weights.into_iter().zip(penalized) {
            if weight != PenaltyWeight::ZERO {
                total = (total + pairs.tensor(values)? * weight.get())?;
            }
        }
        Ok(total.to_dtype(interior.dtype())?)
    }
}

impl PenaltyWeight {
    /// Where the regularized loss lies, given the `empirical` one and each weight with its seminorm.
    pub fn added_to(
        empirical: f64,
        seminorms: impl IntoIterator<Item = (Self, Enclosure)>,
    ) -> Result<Enclosure, LossError> {
        /// More than the rounding of the few operations here.
        const ROUNDING: f64 = 8.0 * f64::EPSILON;
        let Enclosure { lower, upper } = Self::penalties(seminorms)?;
        let slack = if upper == 0.0 { 0.0 } else { ROUNDING };
        let lower = ((empirical + lower) * (1.0 - slack)).max(empirical);
        Ok(Enclosure { lower, upper: (empirical + upper) * (1.0 + slack) })
    }

    fn penalties(
        seminorms: impl IntoIterator<Item = (Self, Enclosure)>,
    ) -> Result<Enclosure, LossError> {
        let mut sum = Enclosure { lower: 0.0, upper: 0.0 };
        for (weight, seminorm) in seminorms {
            sum.lower += weight.penalty(seminorm.lower)?;
            sum.upper += weight.penalty(seminorm.upper)?;
        }
        Ok(sum)
    }
}
