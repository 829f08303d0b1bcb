//! Why rows cannot be lowered.

use std::fmt;

use pinn_expr::{DifferentiateError, Variable};

use crate::{Activation, MAX_CHANNELS};

/// One formula of a [`TrialForm`](crate::TrialForm), by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrialPart {
    /// One of `inputs`.
    Input(usize),
    /// One of `outputs`.
    Output(usize),
}

impl fmt::Display for TrialPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(index) => write!(f, "formula {} of the network's `inputs`", index + 1),
            Self::Output(index) => write!(f, "formula {} of the network's `output`", index + 1),
        }
    }
}

/// Why [`lower`](crate::lower) gave no program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LowerError {
    /// The activation lacks a derivative that the rows need.
    #[error(
        "the activation {activation} has no continuous derivative of order {order}, which this \
         problem needs; use a smooth one, such as tanh, gelu or softplus"
    )]
    RoughActivation {
        /// The activation.
        activation: Activation,
        /// The highest order in the rows.
        order: usize,
    },
    /// A formula of the trial function lacks a derivative that the rows need.
    #[error(
        "{part} has a kink or a jump (from if, abs, min or max), so it has no derivative of order \
         {order}, which this problem needs; use a smooth formula"
    )]
    RoughTrial {
        /// The formula.
        part: TrialPart,
        /// The order of the derivative that crosses a jump.
        order: usize,
    },
    /// A formula of the trial function cannot be differentiated for another reason.
    #[error("{part} cannot be differentiated: {cause}")]
    Underivable {
        /// The formula.
        part: TrialPart,
        /// The reason.
        cause: DifferentiateError,
    },
    /// An input of the network depends on its output.
    #[error("{0} holds a field; write it in the coordinates alone")]
    FieldInInput(TrialPart),
    /// An expression holds a coordinate or a field past the trial form's last, or a placeholder.
    #[error(
        "{variable:?} has no value in a trial function of {dimension} coordinates and {fields} \
         fields"
    )]
    UnknownVariable {
        /// The variable.
        variable: Variable,
        /// The number of coordinates.
        dimension: usize,
        /// The number of fields.
        fields: usize,
    },
    /// The rows need more than [`MAX_CHANNELS`] derivatives, or their program is too long.
    #[error(
        "the operator needs too many derivatives to carry through a network (at most \
         {MAX_CHANNELS}, and fewer at high orders); write it as a system of lower order"
    )]
    TooLarge,
}
