//! The activations, as formulas over the function table.

use std::fmt;
use std::str::FromStr;

use pinn_expr::{Expr, Function, Graph, Op};

/// The function that a network applies after each hidden layer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Activation {
    /// `tanh(z)`.
    #[default]
    Tanh,
    /// `sin(z)`.
    Sin,
    /// `cos(z)`.
    Cos,
    /// `1/(1 + exp(-z))`.
    Sigmoid,
    /// `z*sigmoid(z)`, also called swish.
    Silu,
    /// `z*(1 + erf(z/sqrt(2)))/2`.
    Gelu,
    /// `log(1 + exp(z))`.
    Softplus,
    /// `erf(z)`.
    Erf,
    /// `atan(z)`.
    Atan,
    /// `sech(z)`.
    Sech,
    /// `exp(-z^2)`.
    Gaussian,
    /// `max(z, 0)`.
    Relu,
    /// `if(z < 0, exp(z) - 1, z)`.
    Elu,
}

/// A name that is not an [`Activation`]'s.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown activation `{0}`; choose one of {choices}", choices = choices())]
pub struct UnknownActivation(pub String);

fn choices() -> String {
    Activation::ALL.map(Activation::name).join(", ")
}

impl Activation {
    /// Every activation.
    pub const ALL: [Self; 13] = {
        use Activation::*;
        [Tanh, Sin, Cos, Sigmoid, Silu, Gelu, Softplus, Erf, Atan, Sech, Gaussian, Relu, Elu]
    };

    /// The spelling.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tanh => "tanh",
            Self::Sin => "sin",
            Self::Cos => "cos",
            Self::Sigmoid => "sigmoid",
            Self::Silu => "silu",
            Self::Gelu => "gelu",
            Self::Softplus => "softplus",
            Self::Erf => "erf",
            Self::Atan => "atan",
            Self::Sech => "sech",
            Self::Gaussian => "gaussian",
            Self::Relu => "relu",
            Self::Elu => "elu",
        }
    }

    /// The number of continuous derivatives, or `None` if they all are.
    pub fn smoothness(self) -> Option<usize> {
        match self {
            Self::Relu => Some(0),
            Self::Elu => Some(1),
            _ => None,
        }
    }

    /// The activation of `z`, spelled so that no exponential in it or its derivatives overflows.
    pub fn formula(self, graph: &mut Graph, z: Expr) -> Expr {
        match self {
            Self::Tanh => graph.call(Function::Tanh, z),
            Self::Sin => graph.call(Function::Sin, z),
            Self::Cos => graph.call(Function::Cos, z),
            Self::Erf => graph.call(Function::Erf, z),
            Self::Atan => graph.call(Function::Atan, z),
            Self::Sech => graph.call(Function::Sech, z),
            Self::Relu => graph.apply(Op::Call(Function::Max), &[z, Expr::ZERO]),
            Self::Sigmoid => {
                let half = graph.ratio(1, 2);
                smooth_step(graph, Function::Tanh, half, z)
            }
            Self::Silu => {
                let gate = Self::Sigmoid.formula(graph, z);
                graph.mul(z, gate)
            }
            Self::Gelu => {
                let half = graph.ratio(1, 2);
                let steepness = graph.call(Function::Sqrt, half);
                let gate = smooth_step(graph, Function::Erf, steepness, z);
                graph.mul(z, gate)
            }
            Self::Gaussian => {
                let square = graph.powi(z, 2);
                decay(graph, square)
            }
            Self::Softplus => {
                let (positive, _) = signed_parts(graph, z);
                let size = graph.call(Function::Abs, z);
                let tail = decay(graph, size);
                let argument = graph.add(Expr::ONE, tail);
                let rounding = graph.call(Function::Log, argument);
                graph.add(positive, rounding)
            }
            Self::Elu => {
                let (positive, negative) = signed_parts(graph, z);
                let growth = graph.call(Function::Exp, negative);
                let tail = graph.sub(growth, Expr::ONE);
                graph.add(positive, tail)
            }
        }
    }
}

/// `1/2 + odd(steepness*z)/2`, which rises from 0 to 1.
fn smooth_step(graph: &mut Graph, odd: Function, steepness: Expr, z: Expr) -> Expr {
    let (half, argument) = (graph.ratio(1, 2), graph.mul(steepness, z));
    let step = graph.call(odd, argument);
    let scaled = graph.mul(half, step);
    graph.add(half, scaled)
}

/// `exp(-a)`.
fn decay(graph: &mut Graph, a: Expr) -> Expr {
    let exponent = graph.neg(a);
    graph.call(Function::Exp, exponent)
}

/// `max(z, 0)` and `min(z, 0)`. Like `abs`, both take their slope at 0 from the right, so kinks
/// that cancel elsewhere cancel there too.
fn signed_parts(graph: &mut Graph, z: Expr) -> (Expr, Expr) {
    let negative = graph.apply(Op::Call(Function::Min), &[z, Expr::ZERO]);
    (graph.sub(z, negative), negative)
}

impl FromStr for Activation {
    type Err = UnknownActivation;

    fn from_str(text: &str) -> Result<Self, UnknownActivation> {
        let name = if text.eq_ignore_ascii_case("swish") { "silu" } else { text };
        let found = Self::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| UnknownActivation(text.into()))
    }
}

impl fmt::Display for Activation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
