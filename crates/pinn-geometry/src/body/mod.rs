//! Shapes in floats, for drawing points and for quadrature. Proofs rest on `ends_on_line` alone.

mod crossings;
mod layout;
mod rounded;
mod shell;
mod statement;
mod tile;
mod zone;

use std::ops::Range;
use std::sync::Arc;

use pinn_expr::{Expr, Graph};

pub(crate) use layout::Layout;
pub(crate) use rounded::{Rounded, distance};
pub use shell::ln_unit_ball;

use crate::proof::{Solid, Wall};
use crate::shape::{Fault, Flaw};

/// A factor of a domain that is not a box.
#[derive(Debug)]
pub(crate) struct Body {
    pub axes: Range<usize>,
    pub shape: Arc<Rounded>,
    pub inside: Arc<Layout>,
    /// For each facet, the pieces of the boundary that it gives.
    pub sheets: Vec<Vec<Arc<Layout>>>,
    /// The area of the boundary over the volume of the image of `inside`.
    area: f64,
    sheet_count: usize,
}

/// All else follows from the solid.
impl PartialEq for Body {
    fn eq(&self, other: &Self) -> bool {
        (&self.axes, self.solid()) == (&other.axes, other.solid())
    }
}

impl Body {
    /// `solid`, in two dimensions or more, with its coordinates from `first_axis` on.
    pub fn new(graph: &Graph, solid: Solid, first_axis: usize) -> Result<Self, Fault> {
        let shape = Arc::new(Rounded::new(graph, solid));
        let inside = Arc::new(Layout::inside(&shape).map_err(|flaw| (None, flaw))?);
        let of_facet = |facet| Layout::of_facet(&shape, facet).into_iter().map(Arc::new).collect();
        let sheets: Vec<Vec<_>> = (0..shape.corners.len()).map(of_facet).collect();
        let (axes, sheet_count) =
            (first_axis..first_axis + shape.dimension(), sheets.iter().map(Vec::len).sum());
        let mut body = Self { axes, shape, inside, sheets, area: 0.0, sheet_count };
        body.area =
            body.sheets.iter().flatten().map(|sheet| body.size_of(sheet) * sheet.share).sum();
        if sheet_count == 0 { Err((None, Flaw::Thin)) } else { Ok(body) }
    }

    pub fn solid(&self) -> &Solid {
        &self.shape.solid
    }

    /// The area of the image of `sheet` over the volume of that of the inside.
    pub fn size_of(&self, sheet: &Layout) -> f64 {
        (sheet.ln_measure - self.inside.ln_measure).exp()
    }

    /// The volume over the area of the boundary.
    pub fn thickness(&self) -> f64 {
        self.inside.share / self.area
    }

    /// The points that `sheet` is due, where a face of a box is due 1. The boundary gets as many as
    /// that of a box, or up to twice that if it has more pieces. Half go by area and half evenly.
    pub fn quota_of(&self, sheet: &Layout) -> f64 {
        let faces = 2 * self.axes.len();
        let by_area = self.size_of(sheet) * sheet.share / self.area;
        self.sheet_count.clamp(faces, 2 * faces) as f64
            * by_area.midpoint(1.0 / self.sheet_count as f64)
    }
}

/// The two ends of a solid on a line, each with its facet.
pub(crate) fn ends_on_line(graph: &Graph, solid: Solid) -> Result<[(Expr, usize); 2], Flaw> {
    let shape = Rounded::new(graph, solid);
    let end = |facet: usize| match shape.solid.walls[shape.solid.facets[facet].wall] {
        Wall::Plane { at, .. }
            if shape.holds(&shape.corners[facet][0], Some(facet)) != Some(false) =>
        {
            Some((at, facet))
        }
        _ => None,
    };
    match (0..shape.corners.len()).filter_map(end).collect::<Vec<_>>()[..] {
        [] => Err(Flaw::Empty),
        [a, b] => Ok(if shape.solid.facets[b.1].inner { [a, b] } else { [b, a] }),
        _ => Err(Flaw::Separate),
    }
}
