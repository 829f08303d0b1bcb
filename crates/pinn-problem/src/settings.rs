//! The choices that a problem may make for its solver. `None` leaves one to the solver.

use std::fmt;

use pinn_dsl::Fact;
use pinn_expr::Expr;
use pinn_geometry::{Points, Sampler};
use serde::{Deserialize, Serialize};

/// The most interior points, and the most boundary points.
pub const MAX_POINTS: usize = 10_000_000;
/// The most units in a layer, and the most inputs.
pub const MAX_WIDTH: usize = 16_384;
/// The most hidden layers.
pub const MAX_DEPTH: usize = 256;

/// The largest acceptable error.
#[derive(Clone, Debug, PartialEq)]
pub enum Tolerance {
    /// As a share of each field's largest magnitude.
    Relative(f64),
    /// For each field, in the user's units.
    Absolute(Vec<f64>),
}

impl Default for Tolerance {
    fn default() -> Self {
        Self::Relative(1e-4)
    }
}

/// The `[network]` table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NetworkSettings {
    /// The width of each hidden layer. There is at least one.
    pub hidden: Option<Vec<usize>>,
    /// The name of the activation, which the network checks.
    pub activation: Option<String>,
    /// Formulas in the coordinates that the network is fed with.
    pub inputs: Option<Vec<Expr>>,
    /// The trial function of each field, as [`pinn_dsl::Scope::output`] reads it.
    pub output: Option<Vec<Expr>>,
    /// Whether one layer of sines is tried before this network.
    pub waves_first: Option<bool>,
    /// Whether the network is widened when progress stalls.
    pub grow: Option<bool>,
}

/// Points to train on.
#[derive(Clone, Debug, PartialEq)]
pub enum PointSet {
    /// This many, drawn by the sampler.
    Count(usize),
    /// These.
    Listed(Points),
}

/// The `[points]` table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PointSettings {
    /// The points for the equations.
    pub interior: Option<PointSet>,
    /// The points for all conditions together. `None` wherever there is no boundary sample.
    pub boundary: Option<PointSet>,
    /// How counted points are spread.
    pub sampler: Option<Sampler>,
    /// Whether points follow the residual.
    pub adaptive: Option<bool>,
    /// Whether points are added when fresh ones disagree with the trained ones.
    pub grow: Option<bool>,
}

/// The `[loss]` table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LossSettings {
    /// The factor of the mean squared residual of the equations. Positive and finite.
    pub residual_weight: Option<f64>,
    /// The factor of the mean squared residual of the conditions. Positive and finite.
    pub boundary_weight: Option<f64>,
    /// In place of `residual_weight`, a factor for each scalar equation.
    pub equation_weights: Option<Vec<f64>>,
    /// In place of `boundary_weight`, a factor for each of [`crate::Problem::conditions`].
    pub condition_weights: Option<Vec<f64>>,
    /// With one coordinate, the mass of each end that carries a condition, from left to right.
    /// They are not negative and sum to 1.
    pub boundary_masses: Option<Vec<f64>>,
    /// The density of the measure on the domain, up to a factor: a formula in the coordinates.
    pub residual_density: Option<Expr>,
    /// The same on the boundary. `None` with one coordinate, where the ends have masses.
    pub boundary_density: Option<Expr>,
    /// The exponent of the Hölder seminorms: above 0 and at most 1.
    pub holder_exponent: Option<f64>,
    /// The factor of the squared seminorm over the domain.
    pub holder_residual_weight: Option<HolderWeight>,
    /// The factor of the squared seminorm over the boundary. `None` with one coordinate, where
    /// the loss has no such term.
    pub holder_boundary_weight: Option<HolderWeight>,
    /// What the seminorms are taken of.
    pub holder_of: Option<HolderOf>,
}

/// The factor of a squared Hölder seminorm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HolderWeight {
    /// This number, which is finite and not negative.
    Fixed(f64),
    /// One that falls as the number of points grows.
    Schedule,
}

/// The `[train]` table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrainSettings {
    /// The method.
    pub optimizer: Option<Optimizer>,
    /// Run exactly this many steps.
    pub steps: Option<u64>,
    /// The time budget for each seed. Positive and finite.
    pub seconds: Option<f64>,
    /// The size of a step. Positive and finite.
    pub learning_rate: Option<f64>,
    /// The arithmetic of training.
    pub precision: Option<Precision>,
    /// Which weights are the result.
    pub keep: Option<Keep>,
    /// Where the steps are taken.
    pub device: Option<Device>,
}

/// The `[check]` table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CheckSettings {
    /// The time budget for the check. Positive and finite.
    pub seconds: Option<f64>,
    /// What should be true of the solution. It is for the verdict, never for training.
    pub expect: Vec<Fact>,
}

/// An enum whose variants are the words that a file may hold.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$about])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),+];
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $word),+ })
            }
        }
    };
}

choice! {
    /// What the Hölder seminorms are taken of.
    HolderOf {
        /// `L[h]` and `B[h]`, the terms that hold a field.
        Operator = "operator",
        /// The whole residuals.
        Residual = "residual",
    }
}

choice! {
    /// The training method.
    Optimizer {
        /// The solver chooses.
        Auto = "auto",
        /// Adam.
        Adam = "adam",
        /// Limited-memory BFGS with a line search.
        Lbfgs = "lbfgs",
        /// Damped Gauss-Newton, in double precision only.
        GaussNewton = "gauss-newton",
    }
}

choice! {
    /// The floating-point type of training.
    Precision {
        /// Single precision.
        F32 = "f32",
        /// Double precision.
        F64 = "f64",
    }
}

choice! {
    /// Which weights training returns.
    Keep {
        /// Those with the least loss.
        Best = "best",
        /// Those after the last step.
        Last = "last",
    }
}

choice! {
    /// Where the steps of training are taken. Checks and proofs always run on the CPU.
    Device {
        /// On the processor.
        Cpu = "cpu",
        /// On the first NVIDIA GPU, by Adam or L-BFGS. It needs the `cuda` feature.
        Cuda = "cuda",
        /// As on a GPU, but as a plain candle graph on the processor. It is slow, and for testing.
        Candle = "candle",
    }
}

impl TrainSettings {
    /// Whether the precision and the device allow least-squares methods.
    pub fn allows_least_squares(&self) -> bool {
        self.precision != Some(Precision::F32) && self.device.is_none_or(|d| d == Device::Cpu)
    }
}
