//! The set of a seminorm, in fractions of the domain's sides.
//!
//! The ends of a domain are exact numbers such as 1/10 or pi, which no float is. Fractions 0 and 1
//! stand for them exactly, so faces meet exactly, and nothing depends on the units.

use pinn_expr::{Graph, Op};
use pinn_geometry::{Domain, Face, Piece};
use pinn_interval::{Interval, Taylor, TaylorModel};

use super::Region;

const WHOLE: Interval = Interval::new(0.0, 1.0);

pub struct Set<'a> {
    pub domain: &'a Domain,
    pub is_open: bool,
    pub parts: Vec<Part<'a>>,
    pub lengths: Vec<Interval>,
    origin: Vec<Interval>,
}

/// A box of the set: the domain, a face or a pin, before its filter and the shapes narrow it.
pub struct Part<'a> {
    /// Along a fixed axis this encloses the one value.
    pub spans: Vec<Interval>,
    pub free_axes: Vec<usize>,
    /// The face that it lies on.
    pub face: Option<Face>,
    pub normal: Option<&'a [f64]>,
    pub piece: Piece<'a>,
}

/// A box within one part; perhaps a point.
#[derive(Clone, Debug)]
pub struct Patch {
    pub part: usize,
    pub spans: Vec<Interval>,
}

/// A point within one part.
#[derive(Clone, Debug)]
pub struct Spot {
    pub part: usize,
    pub at: Vec<f64>,
}

impl Part<'_> {
    /// The face, if this is all of its box and not a pin on it.
    pub fn whole_face(&self) -> Option<Face> {
        self.face.filter(|_| self.free_axes.len() + 1 == self.spans.len())
    }
}

impl Patch {
    pub fn centre(&self) -> Spot {
        Spot { part: self.part, at: self.spans.iter().map(|span| span.middle()).collect() }
    }

    pub fn with_span(&self, axis: usize, span: Interval) -> Self {
        let mut patch = self.clone();
        patch.spans[axis] = span;
        patch
    }

    /// The least box around both, as a patch of the first one's part.
    pub fn hull(&self, other: &Self) -> Self {
        let spans = self.spans.iter().zip(&other.spans).map(|(a, &b)| a.hull(b));
        Self { part: self.part, spans: spans.collect() }
    }
}

/// The exact ends of each side of `domain`.
pub fn enclosed_ends(graph: &Graph, domain: &Domain) -> impl Iterator<Item = (Interval, Interval)> {
    let enclosed = |end| Interval::of_constant(graph, end);
    domain.exact_bounds().iter().map(move |&(low, high)| (enclosed(low), enclosed(high)))
}

impl<'a> Set<'a> {
    pub fn new(graph: &Graph, domain: &'a Domain, region: Region<'a>) -> Self {
        let (origin, lengths) =
            enclosed_ends(graph, domain).map(|(low, high)| (low, high - low)).unzip();
        let is_open = matches!(region, Region::Domain);
        let mut set = Self { domain, is_open, parts: Vec::new(), lengths, origin };
        set.parts = match region {
            Region::Domain => vec![set.part(domain.piece())],
            Region::Place(place) => {
                place.pieces().into_iter().map(|piece| set.part(piece)).collect()
            }
        };
        set
    }

    fn part(&self, piece: Piece<'a>) -> Part<'a> {
        let Piece { spans, face, normal, .. } = piece;
        let fraction = |axis: usize| match (spans[axis], self.domain.bounds()[axis]) {
            ((low, high), _) if low < high => WHOLE,
            ((at, _), (low, _)) if at == low => Interval::ZERO,
            ((at, _), (_, high)) if at == high => Interval::ONE,
            // A pin is known only as a float, so allow for the rounding of what was written.
            ((at, _), _) => {
                let written = Interval::ball(at, 4.0 * f64::EPSILON * at.abs());
                (written - self.origin[axis]) / self.lengths[axis]
            }
        };
        let free_axes = (0..spans.len()).filter(|&axis| spans[axis].0 < spans[axis].1).collect();
        Part { spans: (0..spans.len()).map(fraction).collect(), free_axes, face, normal, piece }
    }

    pub fn dimension(&self) -> usize {
        self.lengths.len()
    }

    pub fn is_one_point(&self) -> bool {
        matches!(&self.parts[..], [part] if part.free_axes.is_empty())
    }

    pub fn whole(&self, part: usize) -> Patch {
        Patch { part, spans: self.parts[part].spans.clone() }
    }

    /// The pairs of parts that are faces with a common edge.
    pub fn neighbours(&self) -> impl Iterator<Item = [(usize, Face); 2]> {
        let faces = |from| {
            (from..self.parts.len()).filter_map(|part| Some((part, self.parts[part].whole_face()?)))
        };
        let pairs = faces(0).flat_map(move |a| faces(a.0 + 1).map(move |b| [a, b]));
        pairs.filter(|[a, b]| a.1.axis != b.1.axis)
    }

    /// The part that is the face across the domain from this one.
    pub fn opposite(&self, part: usize) -> Option<usize> {
        let face = self.parts[part].whole_face()?;
        let faces = |other: Face| other.axis == face.axis && other.end != face.end;
        self.parts.iter().position(|other| other.whole_face().is_some_and(faces))
    }

    /// Moves `spot` into the box of its part, and off the boundary of the open domain.
    pub fn confine(&self, mut spot: Spot) -> Spot {
        let inside = Interval::new(1e-200, 1f64.next_down());
        for (at, &span) in spot.at.iter_mut().zip(&self.parts[spot.part].spans) {
            let span = if self.is_open { inside } else { span };
            *at = if at.is_nan() { span.middle() } else { at.clamp(span.lower(), span.upper()) };
        }
        spot
    }

    pub fn patch_at(&self, spot: &Spot) -> Patch {
        let mut patch = self.whole(spot.part);
        for &axis in &self.parts[spot.part].free_axes {
            patch.spans[axis] = Interval::point(spot.at[axis]);
        }
        patch
    }

    /// The spot of the first part that is nearest to `point`.
    pub fn spot_at(&self, point: &[f64]) -> Spot {
        let fraction = |(x, (low, high)): (&f64, &(f64, f64))| (x - low) / (high - low);
        self.confine(Spot {
            part: 0,
            at: point.iter().zip(self.domain.bounds()).map(fraction).collect(),
        })
    }

    /// The coordinates of `spot`, rounded.
    pub fn position(&self, spot: &Spot) -> Vec<f64> {
        let along = |(&(low, high), at): (&(f64, f64), &f64)| (low + at * (high - low)).min(high);
        self.domain.bounds().iter().zip(&spot.at).map(along).collect()
    }

    /// The coordinates on `patch`. The variables of the models are the free axes of its part.
    pub fn coordinates(&self, taylor: &Taylor, patch: &Patch) -> Vec<TaylorModel> {
        let free_axes = &self.parts[patch.part].free_axes;
        let free_spans: Vec<_> = free_axes.iter().map(|&axis| patch.spans[axis]).collect();
        let mut fractions: Vec<_> = patch.spans.iter().map(|&s| TaylorModel::constant(s)).collect();
        for (&axis, variable) in free_axes.iter().zip(taylor.variables(&free_spans)) {
            fractions[axis] = variable;
        }
        let coordinate = |(axis, fraction): (usize, &TaylorModel)| {
            let [origin, length] =
                [self.origin[axis], self.lengths[axis]].map(TaylorModel::constant);
            taylor.operate(Op::Add, &[&origin, &taylor.operate(Op::Mul, &[&length, fraction])])
        };
        fractions.iter().enumerate().map(coordinate).collect()
    }

    /// Whether all of `patch` belongs to the set, or none of it; `None` if neither is known.
    pub fn keeps(&self, patch: &Patch) -> Option<bool> {
        let piece = self.parts[patch.part].piece;
        if piece.is_filled() {
            return Some(true);
        }
        let coordinate = |axis: usize| self.origin[axis] + self.lengths[axis] * patch.spans[axis];
        let coordinates: Vec<_> = (0..self.dimension()).map(coordinate).collect();
        piece.keeps(&coordinates)
    }

    /// Holds `x - y` for every `x` in `a` and `y` in `b`.
    pub fn offset(&self, a: &Patch, b: &Patch) -> Vec<Interval> {
        (0..self.dimension()).map(|i| (a.spans[i] - b.spans[i]) * self.lengths[i]).collect()
    }
}
