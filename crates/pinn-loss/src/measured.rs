//! The part of an objective that measurements add, and how much it counts.
//!
//! The answer is the solution of the equations that fits the data best, so the data must count for
//! little: noise would otherwise be followed at the equations' expense. But they must outweigh what
//! the network's own residual gains from a change of the constants.

use pinn_net::Real;

use crate::Objective;

/// The least weight that normal equations still see.
const LEAST_DATA_WEIGHT: f64 = 1e-12;

/// The loss in two parts, each as a root mean square of scaled residuals.
#[derive(Clone, Copy, Debug)]
pub struct Misfit {
    /// Of the equations and the conditions.
    pub model: f64,
    /// Of the measurements, whatever their weight.
    pub data: f64,
}

impl Misfit {
    /// The weight of the data at which their pull on the solution, which grows with it, is about as
    /// small as the pull of the network's residual on the constants, which falls with it.
    pub fn data_weight(self) -> f64 {
        let weight = self.model / (10.0 * self.data.sqrt());
        if weight < 1.0 { weight.max(LEAST_DATA_WEIGHT) } else { 1.0 }
    }

    /// The weight below which the constants may drift to where the solution is easier for the
    /// network, if `model` is the least that it can do.
    pub fn safe_data_weight(self) -> f64 {
        (100.0 * self.model).powi(2).min(1.0)
    }
}

impl<T: Real> Objective<T> {
    /// The two parts of the loss at the weights that were last evaluated.
    pub fn misfit(&self) -> Misfit {
        let root = |is_measured| {
            let sets = self.sets.iter().filter(|set| set.is_measured == is_measured);
            sets.map(|set| set.sum_of_squares(&self.rows, &self.weights)).sum::<f64>().abs().sqrt()
        };
        Misfit { model: root(false), data: root(true) / self.data_weight.sqrt() }
    }

    /// The factor of the measurements' mean square. It starts as 1.
    pub fn data_weight(&self) -> f64 {
        self.data_weight
    }

    /// Sets that factor, which must be positive.
    pub fn weigh_data(&mut self, weight: f64) {
        let factor = T::of(weight / std::mem::replace(&mut self.data_weight, weight));
        for set in self.sets.iter().filter(|set| set.is_measured) {
            self.weights[set.rows.clone()].iter_mut().for_each(|weight| *weight *= factor);
        }
    }
}
