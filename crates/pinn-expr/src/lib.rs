//! Expression graphs, differentiation and tapes.
//!
//! A [`Graph`] holds expressions with exact literals, each distinct one once. Derivative rules are
//! written once, in the [`Function`] table and in [`Graph::local_partial`]. A [`Tape`] is the
//! straight-line program of some expressions, and runs in any [`Arithmetic`].
//!
//! No pass recurses over an expression, so none can overflow the stack.
//!
//! ```
//! use pinn_expr::{Function, Graph, Tape};
//!
//! let mut graph = Graph::new();
//! let x = graph.coordinate(0);
//! let sine = graph.call(Function::Sin, x);
//! let slope = graph.differentiate(sine, 0)?;
//! let tape = Tape::new(&graph, &[x], &[slope]);
//! assert_eq!(tape.values(&[0.5]), [0.5f64.cos()]);
//! # Ok::<(), pinn_expr::DifferentiateError>(())
//! ```

mod differentiate;
mod fold;
mod function;
mod graph;
mod lanes;
mod normal_form;
mod number;
mod op;
mod print;
mod tape;
mod variable;
mod walk;

pub use differentiate::DifferentiateError;
pub use function::Function;
pub use graph::{Expr, ExprMap, ExprSet, Graph, MAX_NODES, Node};
pub use lanes::{LANES, Lanes, Sweep};
pub use normal_form::{Monomial, Polynomial};
pub use number::Number;
pub use op::Op;
pub use print::{Names, rounded, shortest};
pub use tape::{Arithmetic, Float, Step, Tape};
pub use variable::{Derivative, MAX_COORDINATES, MAX_ORDER, Variable};
