//! Rigorous enclosures: intervals, Taylor models, and branch and bound.
//!
//! [`Intervals`] and [`Taylor`] are arithmetics for a [`Tape`](pinn_expr::Tape). What they compute
//! holds the value in exact real arithmetic, whatever was rounded on the way. A sampled value is an
//! `f64`; an enclosure is an [`Interval`] or a [`TaylorModel`]. Where a value may be undefined, or
//! overflows, there is no enclosure, and nothing computed from it has one.
//!
//! ```
//! use pinn_expr::{Function, Graph, Tape};
//! use pinn_interval::{Goal, Interval, Taylor, supremum};
//!
//! let mut graph = Graph::new();
//! let x = graph.coordinate(0);
//! let (sine, cosine) = (graph.call(Function::Sin, x), graph.call(Function::Cos, x));
//! let sum = graph.add(sine, cosine);
//! let (tape, taylor) = (Tape::new(&graph, &[x], &[sum]), Taylor::new(1, 4));
//!
//! let goal = Goal { relative_gap: 1e-6, enough: 0.0, cells: 1000 };
//! let peak = supremum(&[Interval::new(0.0, 3.0)], goal, |cell| {
//!     let Ok(models) = tape.evaluate(&taylor, &taylor.variables(cell));
//!     models[0].range()
//! });
//! assert!(peak.lower <= 2f64.sqrt() && 2f64.sqrt() <= peak.upper && peak.upper < 1.41422);
//! ```

mod basis;
mod elementary;
mod interval;
mod intervals;
mod model;
mod rounding;
mod series;
mod supremum;
mod taylor;

pub use interval::Interval;
pub use intervals::Intervals;
pub use supremum::{Goal, Supremum, supremum};
pub use taylor::{Taylor, TaylorModel};
