//! A shape as a statement about the sides of its walls.
//!
//! Walls that coincide are one wall. A point off the walls is in the shape if the statement holds,
//! and a point on one wall is on the boundary if crossing that wall changes the answer. So an edge
//! that two shapes share is counted once or cancels, and no distance is ever compared.

use pinn_expr::Expr;
use pinn_interval::Interval;

use super::wall::{Truth, Wall};

/// With more walls of unknown side than this, their combinations are not tried one by one.
const MOST_UNKNOWN: usize = 8;

/// One step of a statement. Its operands are earlier steps.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Gate {
    /// The point is on this side of the wall with this index.
    Side(usize, bool),
    Not(usize),
    All(Vec<usize>),
    Any(Vec<usize>),
    /// An odd number of them hold.
    Odd(Vec<usize>),
}

/// A box, ball or polygon.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Primitive {
    pub(super) gate: usize,
    /// False if it is taken away.
    pub adds: bool,
    pub names: Vec<String>,
    /// Its sphere, if it is a ball.
    pub sphere: Option<usize>,
    pub bounds: Vec<(Expr, Expr)>,
}

/// A face, edge or sphere of a primitive. Any part of it, or none, may bound the shape.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Facet {
    pub primitive: usize,
    pub wall: usize,
    /// The side of the wall on which the shape lies.
    pub inner: bool,
    /// On a line, its two ends. Otherwise the lowest and the highest corner of a box that holds it.
    pub corners: [Vec<Expr>; 2],
    /// The primitives that come first where they give the same piece of boundary.
    pub(super) rivals: Vec<usize>,
}

/// A ball that lies on one side of another wall and touches it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Touch {
    pub sphere: usize,
    pub wall: usize,
    pub side: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Solid {
    pub walls: Vec<Wall<Expr>>,
    pub primitives: Vec<Primitive>,
    pub facets: Vec<Facet>,
    /// The ends of a box that holds it.
    pub bounds: Vec<(Expr, Expr)>,
    /// Primitives whose union holds it, few and small if there was a choice.
    pub hulls: Vec<usize>,
    /// Whether walls were taken as one that are only known to agree up to rounding.
    pub is_rounded: bool,
    pub(super) enclosed: Vec<Wall<Interval>>,
    /// The last is the statement.
    pub gates: Vec<Gate>,
    pub(super) touches: Vec<Touch>,
}

impl Solid {
    /// Whether the points of `cell` are in the closed shape. For a `facet`, whether those that are on
    /// its wall are in the closure of the boundary that it gives.
    pub fn holds_on(&self, cell: &[Interval], facet: Option<usize>) -> Truth {
        self.decide(self.enclosed.iter().map(|wall| wall.side(cell)).collect(), facet)
    }

    /// Whether the points of `cell`, and those next to it, are in the shape if they are strictly
    /// between these exact `ends`.
    pub(super) fn holds_within(&self, ends: &[(Expr, Expr)], cell: &[Interval]) -> Truth {
        let side = |(wall, enclosed): (&Wall<Expr>, &Wall<Interval>)| match *wall {
            Wall::Plane { axis, at } if at == ends[axis].0 => Some(false),
            Wall::Plane { axis, at } if at == ends[axis].1 => Some(true),
            _ => enclosed.side(cell),
        };
        self.decide(self.walls.iter().zip(&self.enclosed).map(side).collect(), None)
    }

    /// True only if `cell` has no point on the wall of `facet`.
    pub fn is_off(&self, cell: &[Interval], facet: usize) -> bool {
        self.enclosed[self.facets[facet].wall].side(cell).is_some()
    }

    /// [`Solid::holds_on`] for points on these sides of the walls.
    pub fn decide(&self, mut sides: Vec<Truth>, facet: Option<usize>) -> Truth {
        let facet = facet.map(|index| &self.facets[index]);
        let own = facet.map(|facet| facet.wall);
        for touch in &self.touches {
            if own == Some(touch.sphere) {
                sides[touch.wall] = Some(touch.side);
            } else if own == Some(touch.wall) {
                sides[touch.sphere] = Some(false);
            }
        }
        let test = |sides: &mut [Truth]| match facet {
            Some(facet) => self.is_bounded_by(facet, sides),
            None => evaluate(&self.gates, |wall| sides[wall])[self.gates.len() - 1],
        };
        let at_once = test(&mut sides);
        let unknown: Vec<_> =
            (0..sides.len()).filter(|&w| at_once.is_none() && sides[w].is_none()).collect();
        if at_once.is_some() || unknown.len() > MOST_UNKNOWN {
            return at_once;
        }
        let mut seen = [false; 2];
        for combination in 0..1_usize << unknown.len() {
            for (bit, &wall) in unknown.iter().enumerate() {
                sides[wall] = Some(combination >> bit & 1 == 1);
            }
            let is_broken = |touch: &Touch| {
                ![touch.sphere, touch.wall].map(Some).contains(&own)
                    && (sides[touch.sphere], sides[touch.wall]) == (Some(true), Some(!touch.side))
            };
            if !self.touches.iter().any(is_broken) {
                seen[usize::from(test(&mut sides)?)] = true;
            }
            if seen == [true; 2] {
                return None;
            }
        }
        Some(seen[1])
    }

    /// Whether points on these sides of the walls are in one of `primitives`.
    pub fn is_in_any(&self, sides: &[Truth], primitives: &[usize]) -> Truth {
        let values = evaluate(&self.gates, |wall| sides[wall]);
        any(primitives.iter().map(|&index| values[self.primitives[index].gate]))
    }

    /// Whether the shape ends across the wall of `facet`, and its primitive is the first to end too.
    fn is_bounded_by(&self, facet: &Facet, sides: &mut [Truth]) -> Truth {
        let [within, beyond] = [facet.inner, !facet.inner].map(|side| {
            sides[facet.wall] = Some(side);
            evaluate(&self.gates, |wall| sides[wall])
        });
        let ends = |gate: usize, adds: bool| all([is(within[gate], adds), is(beyond[gate], !adds)]);
        let primitive_ends =
            |&index: &usize| ends(self.primitives[index].gate, self.primitives[index].adds);
        let is_taken = any(facet.rivals.iter().map(primitive_ends));
        all([
            ends(self.gates.len() - 1, true),
            primitive_ends(&facet.primitive),
            is(is_taken, false),
        ])
    }
}

/// The value of every one of `gates`, given the side of each wall.
pub(crate) fn evaluate(gates: &[Gate], side_of: impl Fn(usize) -> Truth) -> Vec<Truth> {
    let mut values: Vec<Truth> = Vec::with_capacity(gates.len());
    for gate in gates {
        values.push(match gate {
            &Gate::Side(wall, side) => is(side_of(wall), side),
            &Gate::Not(operand) => is(values[operand], false),
            Gate::All(operands) => all(operands.iter().map(|&i| values[i])),
            Gate::Any(operands) => any(operands.iter().map(|&i| values[i])),
            Gate::Odd(operands) => {
                operands.iter().try_fold(false, |odd, &i| Some(odd != values[i]?))
            }
        });
    }
    values
}

fn is(truth: Truth, wanted: bool) -> Truth {
    truth.map(|value| value == wanted)
}

/// False if one is false, whatever is unknown.
pub(crate) fn all(truths: impl IntoIterator<Item = Truth>) -> Truth {
    let mut result = Some(true);
    for truth in truths {
        match truth {
            Some(false) => return truth,
            None => result = None,
            Some(true) => {}
        }
    }
    result
}

fn any(truths: impl Iterator<Item = Truth>) -> Truth {
    is(all(truths.map(|truth| is(truth, false))), false)
}
