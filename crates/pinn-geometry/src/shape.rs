//! Domains as they are written: products of intervals and shapes.

use pinn_expr::Expr;

/// The most faces, edges and spheres that the shapes of one factor may have between them.
pub const MAX_FACETS: usize = 4096;

/// One factor of a domain. Every formula in it is a constant.
#[derive(Clone, Debug, PartialEq)]
pub enum Factor {
    /// One coordinate, from the low end to the high one.
    Interval(Expr, Expr),
    /// As many coordinates as the shape has dimensions.
    Shape(Shape),
}

/// A set of points in any dimension.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// The low and the high end along each axis.
    Box(Vec<(Expr, Expr)>),
    /// A centre and a radius.
    Ball(Vec<Expr>, Expr),
    /// Corners in either winding. The edges may not cross or touch.
    Polygon(Vec<[Expr; 2]>),
    /// A shape, and a name for the boundary that it contributes.
    Named(Box<Shape>, String),
    /// A shape, and what is then done to it, from the left.
    Chain(Box<Shape>, Vec<(Operation, Shape)>),
}

/// A way to join two shapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// The points of either.
    Union,
    /// The points of the first that are not in the second.
    Difference,
    /// The points of both.
    Intersection,
}

/// What is wrong with a [`Shape`]. Edges count from 0, and messages from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    /// It has another dimension than the first shape of its factor.
    #[error("this shape has another dimension than the first")]
    Dimension,
    /// Its extent is not positive, or is lost in rounding.
    #[error("this shape has no size, or too little to resolve so far from 0")]
    NoSize,
    /// The edges of a polygon that start at these corners meet.
    #[error("the polygon meets itself: the edges from corners {} and {} cross or touch", .0 + 1, .1 + 1)]
    Crossing(usize, usize),
    /// It is past [`MAX_FACETS`].
    #[error("the shapes have more than {MAX_FACETS} faces, edges and spheres")]
    TooLarge,
    /// Nothing is left of it.
    #[error("the domain is empty")]
    Empty,
    /// Too few of its points could be found.
    #[error("the domain is empty, or too thin to draw points from")]
    Thin,
    /// On a line, it is not one interval.
    #[error("the domain falls into separate intervals")]
    Separate,
    /// One of its coordinates is time, and it is not a box.
    #[error("time cannot be a coordinate of this shape")]
    HoldsTime,
    /// The shapes with this name contribute no boundary.
    #[error("no part of the boundary belongs to `{0}`")]
    EmptyName(String),
}

type Ends = (Expr, Expr);

/// A [`Flaw`], and which box, ball or polygon of its factor has it, if one does.
pub(crate) type Fault = (Option<usize>, Flaw);

impl Shape {
    /// The number of coordinates of its first box, ball or polygon.
    pub fn dimension(&self) -> usize {
        match self {
            Self::Box(ends) => ends.len(),
            Self::Ball(centre, _) => centre.len(),
            Self::Polygon(_) => 2,
            Self::Named(first, _) | Self::Chain(first, _) => first.dimension(),
        }
    }

    /// The ends along each axis and the names, if it is a single box.
    pub(crate) fn as_box(&self) -> Option<(&[Ends], Vec<&str>)> {
        match self {
            Self::Box(ends) => Some((ends, Vec::new())),
            Self::Named(inner, name) => {
                inner.as_box().map(|(ends, names)| (ends, [names, vec![name]].concat()))
            }
            _ => None,
        }
    }
}
