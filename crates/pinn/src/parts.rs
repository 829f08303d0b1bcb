//! The crates whose types show in this one's signatures, so that depending on `pinn` is enough.
//!
//! They are needed only to look inside a [`Problem`](crate::Problem), a
//! [`Network`](crate::Network) or an [`Error`](crate::Error).
//!
//! ```
//! let problem = pinn::Problem::builder("u' = u").domain("t in (0, 1)").build()?;
//! let domain: &pinn::parts::geometry::Domain = problem.domain();
//! assert_eq!(domain.dimension(), 1);
//! # Ok::<(), pinn::Error>(())
//! ```

pub use pinn_dsl as dsl;
pub use pinn_eval as eval;
pub use pinn_expr as expr;
pub use pinn_geometry as geometry;
pub use pinn_loss as loss;
pub use pinn_net as net;
pub use pinn_problem as problem;
pub use pinn_symbolic as symbolic;
pub use {candle_core, candle_nn, rayon, serde_json};
