//! The planes, lines and spheres that bound shapes.

use pinn_expr::{Expr, Function, Graph, Polynomial};
use pinn_interval::Interval;

use super::enclose;

/// Which side of a wall, or whether a statement holds; `None` if that is not known.
pub(crate) type Truth = Option<bool>;

/// A surface that divides space. The side called `true` is below a plane, to the left of a line,
/// and inside a sphere.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Wall<T> {
    Plane {
        axis: usize,
        at: T,
    },
    /// In two dimensions, and along neither axis.
    Line {
        from: [T; 2],
        to: [T; 2],
    },
    Sphere {
        centre: Vec<T>,
        radius: T,
    },
}

impl<T: Copy> Wall<T> {
    pub fn map<U>(&self, convert: impl Fn(T) -> U) -> Wall<U> {
        match *self {
            Self::Plane { axis, at } => Wall::Plane { axis, at: convert(at) },
            Self::Line { from, to } => {
                Wall::Line { from: from.map(&convert), to: to.map(&convert) }
            }
            Self::Sphere { ref centre, radius } => Wall::Sphere {
                centre: centre.iter().map(|&c| convert(c)).collect(),
                radius: convert(radius),
            },
        }
    }
}

impl Wall<Interval> {
    /// The distance from the wall, counted negative on the side `true`.
    pub fn level(&self, cell: &[Interval]) -> Interval {
        match self {
            &Self::Plane { axis, at } => cell[axis] - at,
            Self::Line { from, to } => {
                let along = [to[0] - from[0], to[1] - from[1]];
                let length = Interval::norm(&along);
                along[1] / length * (cell[0] - from[0]) - along[0] / length * (cell[1] - from[1])
            }
            Self::Sphere { centre, radius } => {
                let offset: Vec<_> = cell.iter().zip(centre).map(|(&x, &c)| x - c).collect();
                Interval::norm(&offset) - *radius
            }
        }
    }

    /// The side that all of `cell` is on.
    pub fn side(&self, cell: &[Interval]) -> Truth {
        let level = self.level(cell);
        (!level.contains(0.0)).then(|| level.upper() < 0.0)
    }
}

impl Wall<Expr> {
    /// A formula of `point` that is 0 on the wall and nowhere else.
    pub fn equation(&self, graph: &mut Graph, point: &[Expr]) -> Expr {
        match self {
            &Self::Plane { axis, at } => graph.sub(point[axis], at),
            Self::Line { from, to } => {
                let (along, offset) = (difference(graph, to, from), difference(graph, point, from));
                let (a, b) = (graph.mul(along[1], offset[0]), graph.mul(along[0], offset[1]));
                graph.sub(a, b)
            }
            Self::Sphere { centre, radius } => {
                let squares = [squared_distance(graph, point, centre), graph.powi(*radius, 2)];
                graph.sub(squares[0], squares[1])
            }
        }
    }

    /// The unit normal at `point`, on the wall, that leads away from the side `inner`.
    pub fn normal(&self, graph: &mut Graph, point: &[Expr], inner: bool) -> Vec<Expr> {
        let (direction, length) = match self {
            &Self::Plane { axis, .. } => {
                let component = |along| if along == axis { Expr::ONE } else { Expr::ZERO };
                ((0..point.len()).map(component).collect(), Expr::ONE)
            }
            Self::Line { from, to } => {
                let (along, square) =
                    (difference(graph, to, from), squared_distance(graph, to, from));
                (vec![along[1], graph.neg(along[0])], graph.call(Function::Sqrt, square))
            }
            Self::Sphere { centre, radius } => (difference(graph, point, centre), *radius),
        };
        let length = if inner { length } else { graph.neg(length) };
        direction.into_iter().map(|component| graph.div(component, length)).collect()
    }

    /// The side of this wall that holds all of a ball, if the two are proved to touch.
    pub fn side_of_touching(&self, graph: &mut Graph, centre: &[Expr], radius: Expr) -> Truth {
        let point: Vec<_> = centre.iter().map(|&c| enclose(graph, c)).collect();
        let side = self.map(|constant| enclose(graph, constant)).side(&point)?;
        let (square, reach) = match self {
            Self::Sphere { centre: own, radius: own_radius } => {
                let reach = if side {
                    graph.sub(*own_radius, radius)
                } else {
                    graph.add(*own_radius, radius)
                };
                if enclose(graph, reach).lower() <= 0.0 {
                    return None;
                }
                (squared_distance(graph, centre, own), graph.powi(reach, 2))
            }
            flat => {
                let scale = match flat {
                    Self::Line { from, to } => squared_distance(graph, to, from),
                    _ => Expr::ONE,
                };
                let (level, reach) = (flat.equation(graph, centre), graph.powi(radius, 2));
                (graph.powi(level, 2), graph.mul(reach, scale))
            }
        };
        are_equal(graph, square, reach).then_some(side)
    }
}

/// True only if two constants are exactly equal.
pub(super) fn are_equal(graph: &mut Graph, a: Expr, b: Expr) -> bool {
    let difference = graph.sub(a, b);
    Polynomial::of(graph, difference).is_some_and(|form| form.is_zero())
}

fn difference(graph: &mut Graph, a: &[Expr], b: &[Expr]) -> Vec<Expr> {
    a.iter().zip(b).map(|(&a, &b)| graph.sub(a, b)).collect()
}

fn squared_distance(graph: &mut Graph, a: &[Expr], b: &[Expr]) -> Expr {
    let squares: Vec<_> = difference(graph, a, b).into_iter().map(|d| graph.powi(d, 2)).collect();
    graph.sum(squares)
}
