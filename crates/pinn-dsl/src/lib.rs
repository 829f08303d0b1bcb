//! The language of pinn: equations, domains and conditions as text.
//!
//! Text goes through two stages. `parse` turns it into a syntax tree whose nodes remember their
//! text, and `lower` resolves names, reduces vector notation and differentiates, leaving scalars in
//! a [`pinn_expr::Graph`]. Nothing is simplified beyond what building a graph does. A [`Scope`]
//! holds the declared names and the graph, and every failure is an underlined [`Diagnostic`].
//!
//! ```
//! use pinn_dsl::{Declarations, Scope, Source};
//!
//! let declarations = Declarations {
//!     fields: vec!["u".into()],
//!     definitions: vec![("k".into(), "1 + x".into())],
//!     ..Declarations::default()
//! };
//! let mut scope = Scope::with_coordinates(&["x"], &declarations)?;
//! let residuals = scope.equation(Source { origin: "equation", text: "div(k*grad(u)) = 1" })?;
//! assert_eq!(scope.graph().print(residuals[0], scope.names()), "u_x + (1 + x)*u_xx - 1");
//! # Ok::<(), pinn_dsl::Diagnostic>(())
//! ```

mod builtin;
mod condition;
mod definitions;
mod diagnostic;
mod domain;
mod fact;
mod lower;
mod parse;
mod scope;
mod suggest;
mod symbols;
mod syntax;

pub use condition::{Condition, Place};
pub use diagnostic::{Diagnostic, Source};
pub use fact::{Comparison, Fact};
pub use parse::{MAX_NESTING, MAX_TEXT_BYTES};
pub use scope::{Declarations, Scope};
