//! Rigorous enclosures: intervals, Taylor models, and branch and bound.
//!
//! [`Intervals`] and [`Taylor`] are arithmetics for a [`Tape`](pinn_expr::Tape). What they compute
//! holds the value in exact real arithmetic, whatever was rounded on the way. A sampled value is an
//! `f64`; an enclosure is an [`Interval`] or a [`TaylorModel`]. Where a value may be undefined, or
//! overflows, there is no enclosure, and nothing computed from it has one.
//!
//! ```
//! use pinn_expr::{Function, Graph, Tape};
//! use pinn_interval::{Interval, Taylor};
//!
//! let mut graph = Graph::new();
//! let x = graph.coordinate(0);
//! let sine = graph.call(Function::Sin, x);
//! let difference = graph.sub(x, sine);
//! let (tape, taylor) = (Tape::new(&graph, &[x], &[difference]), Taylor::new(1, 4));
//!
//! // The linear terms cancel in the model, as they would not in plain intervals.
//! let Ok(models) = tape.evaluate(&taylor, &taylor.variables(&[Interval::new(-0.1, 0.1)]));
//! let range = models[0].range();
//! assert!(range.contains(0.1 - 0.1f64.sin()) && range.magnitude() < 1.67e-4);
//! ```

mod basis;
mod bundle;
mod elementary;
mod enclosure;
mod interval;
mod intervals;
mod lanes;
mod model;
mod pieces;
mod rounding;
mod search;
mod series;
mod substitute;
mod taylor;
mod waves;

pub use bundle::{Affine, Bundle, Bundled};
pub use enclosure::TaylorModel;
pub use interval::Interval;
pub use intervals::Intervals;
pub use pieces::Piece;
pub use search::{Goal, Sense, Sheet, Supremum, mean_magnitude, suprema};
pub use taylor::{MAX_ORDER, Taylor};
pub use waves::Waves;
