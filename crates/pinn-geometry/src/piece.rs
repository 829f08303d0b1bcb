//! A place as it was defined, for bounds that may not rest on a survey of its filters.

use pinn_expr::Tape;

use crate::{Face, Place};

/// A face, or a pinned point for all times, and the filter that narrows it.
#[derive(Clone, Copy, Debug)]
pub struct Piece<'a> {
    /// The least and the greatest value of each coordinate, which are equal where it is fixed.
    pub spans: &'a [(f64, f64)],
    /// The face that it lies on.
    pub face: Option<Face>,
    /// The outward normal of that face.
    pub normal: Option<&'a [f64]>,
    /// From the coordinates, 1 at the points that belong to the place and 0 at the others.
    pub filter: Option<&'a Tape>,
}

impl Place {
    /// The pieces whose union it is. No two are the same face or the same pin.
    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        self.patches.iter().map(|patch| Piece {
            spans: &patch.spans,
            face: patch.face,
            normal: patch.normal.as_deref(),
            filter: patch.filter.as_ref(),
        })
    }
}
