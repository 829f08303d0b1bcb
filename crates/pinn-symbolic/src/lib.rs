//! Simplifies differential operators and lowers them to programs that a network can run.
//!
//! [`lower`] takes rows (residuals in the fields) and a [`TrialForm`] through these stages:
//!
//! 1. Each derivative of a field becomes that derivative of the trial function.
//! 2. [`simplify`] shortens the rows in an e-graph.
//! 3. The derivatives that remain become [`Channel`]s; those used only as a sum share one.
//! 4. The rows, the [`Activation`]'s rule for those channels, and the adjoints of both become the
//!    tapes of a [`Program`]. What holds no field goes to a tape that runs once per point set.

mod activation;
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
pub use channels::{Channel, MAX_CHANNELS};
pub use error::{LowerError, TrialPart};
pub use lower::{TrialForm, lower};
pub use program::{Fixed, Program, Stage};
pub use simplify::simplify;
pub use split::{Split, split};
