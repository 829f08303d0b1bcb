//! What proofs rest on. Everything here follows from exact constants and interval arithmetic, and
//! nothing from a survey: a point that no chart covers would be a false proof.

mod assemble;
mod cases;
mod chart;
mod coverage;
mod piece;
mod polygon;
mod solid;
mod wall;

use pinn_expr::{Expr, Graph, Tape};
use pinn_interval::{Interval, Intervals};

pub use chart::{Chart, Overlap};
pub use coverage::{Coverage, Region, coverage};
pub use piece::Piece;
pub(crate) use solid::{Gate, Solid, all, evaluate};
pub(crate) use wall::{Truth, Wall};

/// The enclosure of a constant.
pub(crate) fn enclose(graph: &Graph, constant: Expr) -> Interval {
    ranges(&Tape::new(graph, &[], &[constant]), &[])[0]
}

/// The outputs of `tape` on a box.
fn ranges(tape: &Tape, cell: &[Interval]) -> Vec<Interval> {
    let Ok(ranges) = tape.evaluate(&Intervals, cell);
    ranges
}
