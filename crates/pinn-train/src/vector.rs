//! What the gradient methods need of their vectors, and of a loss on them. So each method is written
//! once, for the host and for a device.

use pinn_loss::Objective;
use pinn_net::Real;
use rayon::prelude::*;

use crate::adam::AdamStep;

/// Only a device can fail.
pub type Result<T> = candle_core::Result<T>;

/// One task of a product with a stack takes about this many values.
const TASK_VALUES: usize = 1 << 15;
/// Sums that an inner product keeps side by side, whatever the width of a register.
const PARTIAL_SUMS: usize = 32;

/// Weights, or a gradient. A long one also serves as a *stack* of shorter ones.
pub trait Vector: Clone + 'static {
    /// The entries.
    fn values(&self) -> Result<Vec<f64>>;

    /// Other entries in the same precision and place.
    fn like(&self, values: Vec<f64>) -> Result<Self>;

    /// `len` zeros in the same precision and place.
    fn zeros(&self, len: usize) -> Result<Self>;

    /// The number of entries.
    fn size(&self) -> usize;

    /// `self + factor * other`.
    fn plus(&self, factor: f64, other: &Self) -> Result<Self>;

    /// Replaces the stack's vector with this index. A clone of the stack may change too.
    fn set(&mut self, index: usize, vector: &Self) -> Result<()>;

    /// The inner products of the stack's first `count` vectors with each of `others`, in `f64`.
    fn products<const N: usize>(&self, count: usize, others: [&Self; N]) -> Result<Vec<[f64; N]>>;

    /// `factor * self` plus the first vectors of `stack`, each times its entry of `factors`.
    fn combined(&self, factor: f64, stack: &Self, factors: &[f64]) -> Result<Self>;

    /// Moves these weights and their two moments.
    fn adam(&mut self, moments: &mut [Self; 2], gradient: &Self, step: AdamStep) -> Result<()>;

    /// The inner product.
    fn dot(&self, other: &Self) -> Result<f64> {
        Ok(self.products(1, [other])?[0][0])
    }

    /// The same entries in the precision and place of `like`.
    fn converted<V: Vector>(&self, like: &V) -> Result<V> {
        like.like(self.values()?)
    }
}

/// A loss that a gradient method can descend.
pub trait Landscape {
    /// Where the weights are.
    type Vector: Vector;

    /// The loss, which may be NaN or infinite.
    fn loss(&mut self, weights: &Self::Vector) -> Result<f64>;

    /// The loss, with its gradient left in `gradient`.
    fn slope(&mut self, weights: &Self::Vector, gradient: &mut Self::Vector) -> Result<f64>;

    /// The same where `next` can tell from the gradient which weights will be asked about next. A
    /// device starts on those before the loss is waited for, so that it is never idle.
    fn slope_then(
        &mut self,
        weights: &Self::Vector,
        gradient: &mut Self::Vector,
        _next: impl FnOnce(&Self::Vector) -> Result<Self::Vector>,
    ) -> Result<f64> {
        self.slope(weights, gradient)
    }
}

impl<T: Real> Landscape for Objective<T> {
    type Vector = Vec<T>;

    fn loss(&mut self, weights: &Vec<T>) -> Result<f64> {
        Ok(Objective::loss(self, weights))
    }

    fn slope(&mut self, weights: &Vec<T>, gradient: &mut Vec<T>) -> Result<f64> {
        Ok(self.loss_and_gradient(weights, gradient))
    }
}

/// Runs `work` with the widest registers. It must be inlined, and may not depend on their width.
fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

fn wide_dot<T: Real>(a: &[T], b: &[T]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<PARTIAL_SUMS>(), b.as_chunks::<PARTIAL_SUMS>());
    let sums = vectorised(
        #[inline(always)]
        || {
            let mut sums = [0.0; PARTIAL_SUMS];
            for (a, b) in a.iter().zip(b) {
                for lane in 0..PARTIAL_SUMS {
                    sums[lane] += a[lane].widen() * b[lane].widen();
                }
            }
            sums
        },
    );
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| a.widen() * b.widen());
    sums.into_iter().chain(rest).sum()
}

impl<T: Real> Vector for Vec<T> {
    fn values(&self) -> Result<Vec<f64>> {
        Ok(self.iter().copied().map(T::widen).collect())
    }

    fn like(&self, values: Vec<f64>) -> Result<Self> {
        Ok(values.into_iter().map(T::of).collect())
    }

    fn zeros(&self, len: usize) -> Result<Self> {
        Ok(vec![T::zero(); len])
    }

    fn size(&self) -> usize {
        self.len()
    }

    fn plus(&self, factor: f64, other: &Self) -> Result<Self> {
        Ok(self.iter().zip(other).map(|(a, b)| T::of(a.widen() + factor * b.widen())).collect())
    }

    fn set(&mut self, index: usize, vector: &Self) -> Result<()> {
        self[index * vector.len()..][..vector.len()].copy_from_slice(vector);
        Ok(())
    }

    fn products<const N: usize>(&self, count: usize, others: [&Self; N]) -> Result<Vec<[f64; N]>> {
        let len = others[0].len();
        let vectors = self[..count * len].par_chunks(len).with_min_len(TASK_VALUES.div_ceil(len));
        Ok(vectors.map(|vector| others.map(|other| wide_dot(vector, other))).collect())
    }

    fn combined(&self, factor: f64, stack: &Self, factors: &[f64]) -> Result<Self> {
        const BAND: usize = 1024;
        let mut result = self.clone();
        result.par_chunks_mut(BAND).enumerate().for_each(|(band, result)| {
            vectorised(
                #[inline(always)]
                || {
                    let sums = &mut [0.0; BAND][..result.len()];
                    for (vector, factor) in stack.chunks(self.len()).zip(factors) {
                        for (sum, term) in sums.iter_mut().zip(&vector[band * BAND..]) {
                            *sum += factor * term.widen();
                        }
                    }
                    for (value, sum) in result.iter_mut().zip(sums) {
                        *value = T::of(*sum + factor * value.widen());
                    }
                },
            )
        });
        Ok(result)
    }

    fn adam(&mut self, moments: &mut [Self; 2], gradient: &Self, step: AdamStep) -> Result<()> {
        let ([means, mean_squares], step) = (moments, step.numbers().map(T::of));
        let entries = self.iter_mut().zip(means).zip(mean_squares).zip(gradient);
        vectorised(
            #[inline(always)]
            move || {
                for (((weight, mean), mean_square), &slope) in entries {
                    let before = [*weight, *mean, *mean_square, slope];
                    [*weight, *mean, *mean_square] = AdamStep::update(before, step, T::sqrt);
                }
            },
        );
        Ok(())
    }
}
