//! Domains, the places where conditions hold, and points drawn from them.
//!
//! A [`Domain`] is a product of intervals and [`Shape`]s. A [`Place`] is a part of its boundary, or
//! some pinned points. Each [`Side`] is known by the interval or the shape that gives it, and every
//! tolerance is relative, so nothing depends on the units. Every random number comes from a seeded
//! [`Rng`]. [`Chart`]s and [`coverage`] describe the same sets exactly, for proofs.
//!
//! ```
//! use pinn_expr::{Expr, Graph};
//! use pinn_geometry::{Domain, FacePart, Place, Rng, Sampler, sample_boundary};
//!
//! let mut graph = Graph::new();
//! let square = Domain::new(&graph, vec![(Expr::ZERO, Expr::ONE); 2], None)?;
//! let sides: Vec<_> = square.spatial_faces().into_iter().map(FacePart::whole).collect();
//! let boundary = Place::on_faces(&mut graph, &square, &sides)?;
//! let sample = sample_boundary(&[&boundary], 40, Sampler::default(), &mut Rng::new(0, 0))?;
//! assert_eq!(sample.sets[0].iter().filter(|point| point[0] == 0.0).count(), 10);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
mod boundary;
mod cell;
mod domain;
mod frame;
mod grid;
mod join;
mod landmarks;
mod patch;
mod place;
mod points;
mod proof;
mod rng;
mod sampler;
mod shape;
mod side;
mod span;
mod strata;
mod words;

pub use body::ln_unit_ball;
pub use boundary::{
    BoundaryError, BoundarySample, assign_boundary, count_on_each_face, least_boundary_count,
    sample_boundary, sample_boundary_by,
};
pub use cell::Cell;
pub use domain::{Domain, DomainError};
pub use grid::Grid;
pub use join::JoinError;
pub use landmarks::{Corner, Hole};
pub use place::{FacePart, Place, PlaceError};
pub use points::Points;
pub use proof::{Chart, Coverage, Overlap, Piece, Region, coverage};
pub use rng::Rng;
pub use sampler::{Sampler, UnknownSampler};
pub use shape::{Factor, Flaw, MAX_FACETS, Operation, Shape};
pub use side::{End, Face, Location, LocationError, Pin, Side};
