//! Opposite faces that are joined, as in a periodic domain.

use pinn_expr::{Expr, Graph};

use crate::{Domain, End, Face, FacePart, Place, Rng, Sampler};

/// The points of each face that must have a partner on the other. Every piece gets some.
const COMPARED_POINTS: usize = 8192;

/// Why the two ends of an axis cannot be joined.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum JoinError {
    /// The boundary has no flat part in this face of the bounds.
    #[error("the domain has no flat face there")]
    NoFace(Face),
    /// This point of one face has no partner on the other.
    #[error("the two faces do not match at {0:?}")]
    Mismatch(Vec<f64>),
}

impl Place {
    /// The low face along `axis`, if moving it to the other end gives the high face.
    pub fn joined(graph: &mut Graph, domain: &Domain, axis: usize) -> Result<Self, JoinError> {
        let [low, high] = [End::Low, End::High].map(|end| {
            let sides = domain.sides_in(Face { axis, end }).into_iter();
            let parts: Vec<_> = sides.map(|side| FacePart { side, filter: Expr::ONE }).collect();
            Self::on_faces(graph, domain, &parts).map_err(|_| JoinError::NoFace(Face { axis, end }))
        });
        let (low, high, ends) = (low?, high?, domain.bounds()[axis]);
        if domain.is_interval(axis) {
            return Ok(low);
        }
        for (from, to, end) in [(&low, &high, ends.1), (&high, &low, ends.0)] {
            let points = from.sample(COMPARED_POINTS, Sampler::Grid, &mut Rng::new(0, 0));
            let moved =
                points.clone().mapped(|along, value| if along == axis { end } else { value });
            if let Some(stray) = moved.iter().position(|point| !to.contains(point)) {
                return Err(JoinError::Mismatch(points.point(stray).to_vec()));
            }
        }
        Ok(low)
    }
}
