//! From residuals at points to the whole set.
//!
//! Let each point `x_i` have a cell of mass `p_i`, no part of which is farther than `delta` from it.
//! There `|r(x)| <= |r(x_i)| + delta^alpha [r]`, and so
//!
//! ```text
//! (A) int r^2       <= 3 max(p_i) sum r(x_i)^2 + 3 delta^(2 alpha) ([Lh]^2 + [f]^2)
//! (B) sqrt(int r^2) <= sqrt(sum p_i r(x_i)^2) + delta^alpha [r]
//! (C) sup |r|       <= max |r(x_i)| + delta^alpha [r]
//! ```

use pinn_loss::{Cover, HolderExponent, Residuals};
use serde::Serialize;

use crate::figure::{self, largest};

/// Upper bounds on the seminorms of one residual `r = Lh - f`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Smoothness {
    pub operator: f64,
    pub source: f64,
    pub residual: f64,
}

/// The right sides of the three inequalities for one equation or condition. The integrals are
/// unweighted, and any figure may be infinite.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Inequalities {
    /// As it was written.
    pub name: String,
    /// At least the distance from any point of the set to the nearest training point.
    #[serde(serialize_with = "figure::serialize")]
    pub delta: f64,
    /// At least the mass of the heaviest cell.
    pub largest_mass: f64,
    /// (A): at least the integral of the squared residual.
    #[serde(serialize_with = "figure::serialize")]
    pub a: f64,
    /// (B): at least the root of that integral.
    #[serde(serialize_with = "figure::serialize")]
    pub b: f64,
    /// (C): at least the largest magnitude of the residual.
    #[serde(serialize_with = "figure::serialize")]
    pub c: f64,
}

impl Inequalities {
    pub(crate) fn new(
        at: &Residuals,
        cover: &Cover,
        smoothness: Smoothness,
        alpha: HolderExponent,
    ) -> Self {
        let drift = |seminorm: f64| match cover.delta.is_finite() {
            true => cover.delta.powf(alpha.get()) * seminorm,
            false => f64::INFINITY,
        };
        let (largest_mass, peak) =
            (largest(cover.masses.iter().copied()), largest(at.values.iter().copied()));
        let squares = at.values.iter().map(|value| value * value);
        // By `hypot`, since the square of a small residual underflows to 0.
        let cells = at.values.iter().zip(&cover.masses);
        let weighted = cells.map(|(value, mass)| value * mass.sqrt()).fold(0.0, f64::hypot);
        let drifts = drift(smoothness.operator).powi(2) + drift(smoothness.source).powi(2);
        Self {
            name: at.name.to_owned(),
            delta: cover.delta,
            largest_mass,
            a: 3.0 * (largest_mass * squares.sum::<f64>() + drifts),
            // The true masses sum to at most 1, whatever their bounds do.
            b: weighted.min(peak) + drift(smoothness.residual),
            c: peak + drift(smoothness.residual),
        }
    }

    /// The least bound on the integral of the squared residual.
    pub fn mean_square(&self) -> f64 {
        self.a.min(self.b * self.b)
    }
}
