//! Domains, the places where conditions hold, and points drawn from them.
//!
//! A [`Domain`] is a product of intervals. A [`Place`] is a part of its boundary, or some pinned
//! points. Faces are known by axis and end, and every tolerance is relative to the interval, so
//! nothing depends on the units. Every random number comes from a seeded [`Rng`].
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

mod boundary;
mod cell;
mod domain;
mod grid;
mod patch;
mod piece;
mod place;
mod points;
mod proof;
mod rng;
mod sampler;
mod span;
mod strata;
mod words;

pub use boundary::{
    BoundaryError, BoundarySample, assign_boundary, least_boundary_count, sample_boundary,
    sample_boundary_by,
};
pub use cell::Cell;
pub use domain::{Domain, DomainError, End, Face, Location, LocationError, Pin};
pub use grid::Grid;
pub use piece::Piece;
pub use place::{FacePart, Place, PlaceError};
pub use points::Points;
pub use proof::{Chart, Coverage, Overlap, Region, coverage};
pub use rng::Rng;
pub use sampler::{Sampler, UnknownSampler};
