//! Simplifies differential operators and lowers them to programs that a network can run.
//!
//! [`lower`] takes rows (residuals in the fields) and a [`TrialForm`] through these stages:
//!
//! 1. Each derivative of a field becomes that derivative of the trial function.
//! 2. [`simplify`] shortens the rows in an e-graph.
//! 3. The derivatives that remain become [`Channel`]s; those that the rows, or the
//!    activation, use only as a sum share one.
//! 4. The rows, the [`Activation`]'s rule for those channels, and the adjoints of both become the
//!    tapes of a [`Program`]. What holds no field goes to a tape that runs once per point set.
//!
//! [`Program::on_candle`] runs a program as a candle graph. [`split`] separates `L[h]` from `f`.
//!
//! ```
//! use candle_core::{Device, Tensor};
//! use candle_nn::Linear;
//! use pinn_expr::{Derivative, Graph};
//! use pinn_symbolic::{TrialForm, lower};
//!
//! let mut graph = Graph::new();
//! let u_x = graph.field(0, Derivative::along([0]).unwrap());
//! let trial = TrialForm::plain(&mut graph, 1, 1);
//! let program = lower(&graph, &[u_x], &trial)?;
//!
//! // The slope of 3*tanh(2*x) at 0.
//! let matrix = |value: f64| Tensor::new(&[[value]], &Device::Cpu);
//! let layers = [Linear::new(matrix(2.0)?, None), Linear::new(matrix(3.0)?, None)];
//! let rows = program.on_candle(&matrix(0.0)?, None, &[])?.rows(&layers)?;
//! assert_eq!(rows[0].to_vec1::<f64>()?, [6.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod activation;
mod candle;
mod channels;
mod error;
mod factor;
mod jets;
mod listing;
mod lower;
mod program;
mod rank;
mod simplify;
mod split;

pub use activation::{Activation, UnknownActivation};
pub use candle::{CandleProgram, TensorValue, Tensors};
pub use channels::{Channel, MAX_CHANNELS};
pub use error::{LowerError, TrialPart};
pub use lower::{TrialForm, lower};
pub use program::{Fixed, Program, Stage};
pub use simplify::simplify;
pub use split::{Split, split};
