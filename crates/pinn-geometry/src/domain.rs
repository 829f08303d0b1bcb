//! The set on which the equations hold.

use std::collections::BTreeMap;
use std::sync::Arc;

use pinn_expr::{Expr, Graph};
use pinn_interval::Interval;

use crate::body::{Body, distance, ends_on_line};
use crate::patch::Patch;
use crate::proof::{Solid, enclose};
use crate::shape::{Factor, Fault, Flaw, Shape};
use crate::span::{self, Span};
use crate::strata::round_shares;
use crate::{End, Face, Grid, Points, Rng, Sampler, Side};

/// Why some intervals and shapes are not a domain.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DomainError {
    /// There are no intervals, or time is not among them.
    #[error("an axis has no interval")]
    MissingInterval,
    /// The interval of this axis has no finite positive length.
    #[error("interval {} does not have a finite positive length", .0 + 1)]
    NoLength(usize),
    /// The ends of the interval of this axis differ by little more than rounding.
    #[error("interval {} is too short to resolve so far from 0", .0 + 1)]
    Unresolved(usize),
    /// Something is wrong with a shape.
    #[error("{flaw}")]
    Shape {
        /// The index of its factor.
        factor: usize,
        /// Which box, ball or polygon of that factor, from the left, if one is to blame.
        primitive: Option<usize>,
        /// What is wrong.
        flaw: Flaw,
    },
}

/// A product of intervals and shapes. One of the intervals may be time.
#[derive(Clone, Debug, PartialEq)]
pub struct Domain {
    bounds: Vec<Span>,
    exact_bounds: Vec<(Expr, Expr)>,
    pub(crate) enclosed_bounds: Vec<(Interval, Interval)>,
    time_axis: Option<usize>,
    /// The factors that are not boxes.
    pub(crate) bodies: Vec<Arc<Body>>,
    /// Whether walls were taken as one that are only known to agree up to rounding.
    pub(crate) is_rounded: bool,
    /// Whether a position was taken to be on a wall that it is only known to be near.
    pub(crate) has_rounded_position: bool,
    /// The sides that go with each name, in order.
    pub(crate) names: Arc<BTreeMap<String, Vec<Side>>>,
}

impl Domain {
    /// The product of `intervals`, whose ends are constants of `graph`.
    pub fn new(
        graph: &Graph,
        intervals: Vec<(Expr, Expr)>,
        time_axis: Option<usize>,
    ) -> Result<Self, DomainError> {
        Self { exact_bounds: intervals, time_axis, ..Self::blank() }.measured(graph)
    }

    /// The product of `factors`, whose formulas are constants of `graph`.
    pub fn product(
        graph: &mut Graph,
        factors: &[Factor],
        time_axis: Option<usize>,
    ) -> Result<Self, DomainError> {
        let (mut domain, mut named_by) = (Self { time_axis, ..Self::blank() }, BTreeMap::new());
        for (factor, extent) in factors.iter().enumerate() {
            let named = match extent {
                &Factor::Interval(low, high) => {
                    domain.exact_bounds.push((low, high));
                    continue;
                }
                Factor::Shape(shape) => domain.extend(graph, shape),
            };
            for (name, sides) in
                named.map_err(|(primitive, flaw)| DomainError::Shape { factor, primitive, flaw })?
            {
                named_by.entry(name.clone()).or_insert(factor);
                Arc::make_mut(&mut domain.names).entry(name).or_default().extend(sides);
            }
        }
        Arc::make_mut(&mut domain.names).values_mut().for_each(|sides| sides.sort_unstable());
        let is_bare =
            |name: &str| !domain.named_sides(name).iter().any(|&side| domain.has_points_on(side));
        match named_by.into_iter().find(|named| is_bare(&named.0)) {
            Some((name, factor)) => {
                Err(DomainError::Shape { factor, primitive: None, flaw: Flaw::EmptyName(name) })
            }
            None => domain.measured(graph),
        }
    }

    fn blank() -> Self {
        let (bounds, exact_bounds, enclosed_bounds) = Default::default();
        Self {
            bounds,
            exact_bounds,
            enclosed_bounds,
            time_axis: None,
            bodies: Vec::new(),
            is_rounded: false,
            has_rounded_position: false,
            names: Arc::default(),
        }
    }

    /// Adds the axes of `shape`, and gives the sides that go with each use of a name.
    fn extend(
        &mut self,
        graph: &mut Graph,
        shape: &Shape,
    ) -> Result<Vec<(String, Vec<Side>)>, Fault> {
        let first = self.exact_bounds.len();
        let (axes, time) = (first..first + shape.dimension(), self.time_axis);
        let ends = |axis| [End::Low, End::High].map(|end| Side::Face(Face { axis, end }));
        if let Some((bounds, names)) = shape.as_box() {
            self.exact_bounds.extend(bounds);
            let sides: Vec<_> = axes.filter(|&axis| Some(axis) != time).flat_map(ends).collect();
            return Ok(names.into_iter().map(|name| (name.to_owned(), sides.clone())).collect());
        }
        if time.is_some_and(|time| axes.contains(&time)) {
            return Err((None, Flaw::HoldsTime));
        }
        let solid = Solid::new(graph, shape)?;
        self.is_rounded |= solid.is_rounded;
        let mut sides = vec![None; solid.facets.len()];
        if axes.len() == 1 {
            let [low, high] = ends_on_line(graph, solid.clone()).map_err(|flaw| (None, flaw))?;
            self.exact_bounds.push((low.0, high.0));
            [sides[low.1], sides[high.1]] = ends(first).map(Some);
        } else {
            let body = self.bodies.len();
            sides = (0..sides.len()).map(|index| Some(Side::Facet { body, index })).collect();
            self.exact_bounds.extend(&solid.bounds);
            self.bodies.push(Arc::new(Body::new(graph, solid.clone(), first)?));
        }
        let named = solid.facets.iter().zip(sides).flat_map(|(facet, side)| {
            let names = solid.primitives[facet.primitive].names.iter();
            names.map(move |name| (name.clone(), Vec::from_iter(side)))
        });
        Ok(named.collect())
    }

    /// With its bounds rounded and checked.
    fn measured(mut self, graph: &Graph) -> Result<Self, DomainError> {
        if self.time_axis.unwrap_or(0) >= self.exact_bounds.len() {
            return Err(DomainError::MissingInterval);
        }
        let value = |end| graph.constant_value(end).unwrap_or(f64::NAN);
        for (axis, &ends) in self.exact_bounds.iter().enumerate() {
            let (low, high) = (value(ends.0), value(ends.1));
            if !(high - low).is_finite() || high <= low {
                return Err(DomainError::NoLength(axis));
            }
            if high - low < (4.0 * span::slack((low, high))).max(f64::MIN_POSITIVE) {
                return Err(DomainError::Unresolved(axis));
            }
            self.bounds.push((low, high));
            self.enclosed_bounds.push((enclose(graph, ends.0), enclose(graph, ends.1)));
        }
        Ok(self)
    }

    /// The number of coordinates, time included.
    pub fn dimension(&self) -> usize {
        self.bounds.len()
    }

    /// The axis that is time.
    pub fn time_axis(&self) -> Option<usize> {
        self.time_axis
    }

    /// Whether it is a product of intervals, and so fills its [`Domain::bounds`].
    pub fn is_box(&self) -> bool {
        self.bodies.is_empty()
    }

    /// Whether the coordinate `axis` takes all values within its bounds, whatever the others are.
    pub fn is_interval(&self, axis: usize) -> bool {
        self.bodies.iter().all(|body| !body.axes.contains(&axis))
    }

    /// The ends of a box that holds it.
    pub fn bounds(&self) -> &[(f64, f64)] {
        &self.bounds
    }

    /// [`Domain::bounds`] before rounding.
    pub fn exact_bounds(&self) -> &[(Expr, Expr)] {
        &self.exact_bounds
    }

    /// Whether `point` is in the closed domain, up to rounding.
    pub fn contains(&self, point: &[f64]) -> bool {
        self.box_contains(&self.bounds, point)
            && self
                .bodies
                .iter()
                .all(|body| body.shape.holds(&point[body.axes.clone()], None) != Some(false))
    }

    /// Whether `point` is within its bounds, and its shapes may hold a point that differs from that
    /// by at most `reach` along each axis.
    pub fn comes_within(&self, point: &[f64], reach: &[f64]) -> bool {
        self.box_contains(&self.bounds, point)
            && self.bodies.iter().all(|body| {
                let sides =
                    body.shape.sides_around(&point[body.axes.clone()], &reach[body.axes.clone()]);
                body.solid().decide(sides, None) != Some(false)
            })
    }

    /// Whether `point` is in the open domain, and more than rounding away from the edge of a shape.
    pub fn is_inside(&self, point: &[f64]) -> bool {
        point.iter().zip(&self.bounds).all(|(x, (low, high))| low < x && x < high)
            && self
                .bodies
                .iter()
                .all(|body| body.shape.holds(&point[body.axes.clone()], None) == Some(true))
    }

    /// Exactly `count` points strictly inside.
    pub fn sample(&self, count: usize, sampler: Sampler, rng: &mut Rng) -> Points {
        if self.is_box() {
            let mut rows = Vec::with_capacity(count * self.dimension());
            sampler.spread(&self.bounds, count, rng, |point| rows.extend_from_slice(point));
            return Points::from_rows(self.dimension(), rows);
        }
        let Patch { spans, frame, .. } = Patch::inside(self);
        frame.sample((&spans, frame.share()), count, sampler, rng, |_| true)
    }

    /// At most `count` points strictly inside, which crowd toward the boundaries of its shapes as
    /// Chebyshev's points do toward the ends of an interval. Small holes get their share.
    pub fn sample_near_shapes(&self, count: usize, rng: &mut Rng) -> Points {
        let facets = self.sides().filter(|side| side.as_face().is_none());
        let patches: Vec<_> = facets.flat_map(|side| Patch::on_side(self, side)).collect();
        let (quotas, mut points) = (
            patches.iter().map(|patch| patch.quota).collect::<Vec<_>>(),
            Points::new(self.dimension()),
        );
        for (patch, count) in patches.iter().zip(round_shares(&quotas, count)) {
            let Some(Side::Facet { body, index }) = patch.side else { continue };
            let (body, frame) = (&self.bodies[body], &patch.frame);
            let [first, last] = &body.shape.corners[index];
            let reach = body.thickness().min(distance(first, last));
            let feet = frame.sample(
                (&patch.spans, frame.share()),
                count,
                Sampler::LowDiscrepancy,
                rng,
                |_| true,
            );
            for (i, foot) in feet.iter().enumerate() {
                let (depth, normal) =
                    (reach * rng.uniform().powi(2), feet.normal(i).unwrap_or_default());
                let point: Vec<_> = foot.iter().zip(normal).map(|(x, n)| x - depth * n).collect();
                if self.is_inside(&point) {
                    points.push(&point);
                }
            }
        }
        points
    }

    /// The closed grid on its bounds with `per_axis` points along each axis. A shape holds only some.
    pub fn grid(&self, per_axis: usize) -> Grid {
        Grid::new(&self.bounds, per_axis)
    }

    /// Whether `point` is in a closed box within the domain, up to rounding.
    pub(crate) fn box_contains(&self, spans: &[Span], point: &[f64]) -> bool {
        point.len() == spans.len()
            && (0..spans.len()).all(|axis| self.span_contains(axis, spans[axis], point[axis]))
    }

    pub(crate) fn span_contains(&self, axis: usize, (low, high): Span, value: f64) -> bool {
        let slack = span::slack(self.bounds[axis]);
        low - value <= slack && value - high <= slack
    }
}
