//! The result of lowering: everything about a problem that a back end runs.

use std::sync::Arc;

use pinn_expr::{Graph, Tape};

use crate::{Activation, Channel};

/// A computation and its adjoint.
#[derive(Clone, Debug)]
pub struct Stage {
    /// From inputs to outputs.
    pub forward: Tape,
    /// From the adjoints of the outputs to those of the inputs.
    pub backward: Tape,
}

/// A value that does not depend on the weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fixed {
    /// The same at every point.
    Constant(f64),
    /// This output of [`Program::fixed`].
    Column(usize),
}

/// How to compute some rows, and their adjoints, from a multilayer perceptron.
///
/// Each of the `C` channels starts from its [`input_jets`](Self::input_jets). A layer multiplies
/// every channel by its weights, adds its bias to channel 0 alone and, unless it is the last,
/// applies [`activation`](Self::activation). [`head`](Self::head) turns the result into rows.
#[derive(Clone, Debug)]
pub struct Program {
    /// The derivatives that are carried through the network. Channel 0 is the value.
    pub channels: Vec<Channel>,
    /// From `d` coordinates, `d` components of the normal and the given values, to the columns:
    /// every value without a field that the rest needs and that is not constant. A column that only
    /// one branch of an `if` uses may be NaN where the other is taken.
    pub fixed: Tape,
    /// The network's inputs, by channel and then by input.
    pub input_jets: Vec<Vec<Fixed>>,
    /// The activation of one neuron. Forward, from `z[0..C]` to `h[0..C]` and then any costly
    /// values that it saves. Backward, from `z[0..C]`, all of those outputs and `hbar[0..C]` to
    /// `zbar[0..C]`.
    pub activation: Stage,
    /// Forward, from `net[k*C + c]` (channel `c` of output `k`) and all columns to the rows.
    /// Backward, from `net`, all columns and `rowbar` to `netbar[k*C + c]`.
    pub head: Stage,
    pub(crate) graph: Arc<Graph>,
    pub(crate) dimension: usize,
    pub(crate) function: Activation,
}

impl Program {
    /// The graph that holds the coefficients of the [`channels`](Self::channels).
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The number of coordinates.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The number of given values that [`fixed`](Self::fixed) takes.
    pub fn given_count(&self) -> usize {
        self.fixed.input_count() - 2 * self.dimension
    }

    /// The number of outputs of the network.
    pub fn output_count(&self) -> usize {
        self.head.backward.outputs().len() / self.channels.len()
    }
}
