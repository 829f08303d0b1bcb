//! The last steps, and the direction that they give.
//!
//! The two-loop recursion (Nocedal and Wright, algorithm 7.4) runs on inner products that are kept
//! from step to step (Chen, Wang and Zhou, "Large-scale L-BFGS using MapReduce"). The long vectors
//! are then read twice a step, by operations that divide among threads or suit a GPU.

use std::collections::VecDeque;

use crate::vector::{Result, Vector};

/// The steps whose curvature is remembered.
pub const LBFGS_MEMORY: usize = 40;

/// A step `s`, and the change `y` of the gradient over it.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
struct Pair {
    /// They are the vectors `2 * slot` and `2 * slot + 1` of the stack.
    slot: usize,
    /// The inner products of `y` with the stack as it was when they were added.
    with_change: Vec<f64>,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Curvature<V> {
    stack: V,
    /// The oldest first. Their slots are the first ones, in some order.
    pairs: VecDeque<Pair>,
}

impl<V: Vector> Curvature<V> {
    pub fn new(like: &V) -> Result<Self> {
        Ok(Self { stack: like.zeros(2 * LBFGS_MEMORY * like.size())?, pairs: VecDeque::new() })
    }

    pub fn converted<W: Vector>(&self, like: &W) -> Result<Curvature<W>> {
        Ok(Curvature { stack: self.stack.converted(like)?, pairs: self.pairs.clone() })
    }

    /// Where to go from a point with this `gradient`. `latest` is a step that has not been seen yet,
    /// and its change of the gradient. Their inner product must be positive.
    pub fn direction(&mut self, gradient: &V, latest: Option<&[V; 2]>) -> Result<V> {
        let Some([step, change]) = latest else {
            let products = self.stack.products(2 * self.pairs.len(), [gradient])?;
            return self.combine(gradient, products.as_flattened());
        };
        let is_full = self.pairs.len() == LBFGS_MEMORY;
        let slot = self.pairs.pop_front_if(|_| is_full).map_or(self.pairs.len(), |old| old.slot);
        self.stack.set(2 * slot, step)?;
        self.stack.set(2 * slot + 1, change)?;
        let products = self.stack.products(2 * self.pairs.len() + 2, [gradient, change])?;
        let (with_gradient, with_change): (Vec<_>, _) =
            products.into_iter().map(|[a, b]| (a, b)).unzip();
        self.pairs.push_back(Pair { slot, with_change });
        self.combine(gradient, &with_gradient)
    }

    /// The recursion, on the factors of the stack's vectors. There is at least one pair.
    fn combine(&self, gradient: &V, with_gradient: &[f64]) -> Result<V> {
        let pairs: Vec<&Pair> = self.pairs.iter().collect();
        let (s, y) = (|i: usize| 2 * pairs[i].slot, |i: usize| 2 * pairs[i].slot + 1);
        // Of an older step with a newer change, and of any two changes.
        let step_change = |i: usize, j: usize| pairs[j].with_change[s(i)];
        let changes = |i: usize, j: usize| pairs[i.max(j)].with_change[y(i.min(j))];
        let (count, mut shares) = (pairs.len(), vec![0.0; pairs.len()]);
        for i in (0..count).rev() {
            let newer: f64 = (i + 1..count).map(|j| shares[j] * step_change(i, j)).sum();
            shares[i] = (with_gradient[s(i)] - newer) / step_change(i, i);
        }
        let scale = step_change(count - 1, count - 1) / changes(count - 1, count - 1);
        let mut factors = vec![0.0; 2 * count];
        for i in 0..count {
            let taken: f64 = (0..count).map(|j| shares[j] * changes(i, j)).sum();
            let older: f64 = (0..i).map(|j| factors[s(j)] * step_change(j, i)).sum();
            let along = scale * (with_gradient[y(i)] - taken) - older;
            factors[s(i)] = along / step_change(i, i) - shares[i];
            factors[y(i)] = scale * shares[i];
        }
        gradient.combined(-scale, &self.stack, &factors)
    }
}

#[cfg(test)]
mod tests {
    use pinn_geometry::Rng;

    use super::*;
    use crate::dot;

    /// Against the BFGS update of a dense inverse Hessian, also once the oldest pairs are forgotten.
    #[test]
    fn the_direction_is_that_of_the_dense_update() {
        const N: usize = 5;
        let mut rng = Rng::new(1, 0);
        let mut random = || (0..N).map(|_| rng.uniform() - 0.5).collect::<Vec<_>>();
        let (mut curvature, mut pairs) = (Curvature::new(&random()).unwrap(), Vec::new());
        for _ in 0..LBFGS_MEMORY + 7 {
            let (step, gradient) = (random(), random());
            let change: Vec<_> = step.iter().zip(random()).map(|(s, r)| s * (2.0 + r)).collect();
            let scale = dot(&step, &change) / dot(&change, &change);
            pairs.push([step, change]);
            let mut inverse = faer::Mat::<f64>::identity(N, N) * scale;
            for [s, y] in &pairs[pairs.len().saturating_sub(LBFGS_MEMORY)..] {
                let outer =
                    |a: &[f64], b: &[f64]| faer::Mat::from_fn(N, N, |i, j| a[i] * b[j] / dot(s, y));
                let left = faer::Mat::<f64>::identity(N, N) - outer(s, y);
                inverse = &left * inverse * left.transpose() + outer(s, s);
            }
            let expected = -(inverse * faer::ColRef::from_slice(&gradient));
            for latest in [pairs.last(), None] {
                let found = curvature.direction(&gradient, latest).unwrap();
                assert!((0..N).all(|i| (found[i] - expected[i]).abs() < 1e-12), "{}", pairs.len());
            }
        }
    }
}
