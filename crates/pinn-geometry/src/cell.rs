//! Sets as images of boxes, for integrating over them and covering them.

use pinn_expr::{Expr, Graph};

use crate::boundary::overlays;
use crate::frame::Frame;
use crate::patch::Patch;
use crate::span::{self, Span};
use crate::strata::Stratum;
use crate::{Domain, Grid, Place, Points, Rng, Sampler, strata};

/// How far from 1 a sum of surveyed shares may be through rounding alone.
const SHARE_SLACK: f64 = 1e-9;

/// A box of parameters for the domain or its boundary. The cells of one set do not overlap, and
/// together they contain it. In a product of intervals the parameters are the coordinates; with
/// shapes, [`Cell::points`] gives those, by a map that keeps ratios of measure.
#[derive(Clone, Debug)]
pub struct Cell {
    spans: Vec<Span>,
    size: f64,
    share: f64,
    frame: Frame,
    /// The places on it, by index, and their filters.
    filters: Vec<(usize, Expr)>,
    /// The set is where the filters pass or fail in one of these ways, or else all of the box.
    patterns: Option<Vec<Vec<bool>>>,
}

impl Cell {
    /// The domain itself.
    pub fn of_domain(domain: &Domain) -> Self {
        let Patch { spans, frame, .. } = Patch::inside(domain);
        Self { spans, size: 1.0, share: 1.0, frame, filters: Vec::new(), patterns: None }
    }

    /// The cells of Gamma, the union of the `places` that are not pinned, face by face.
    pub fn of_boundary(places: &[&Place]) -> Vec<Self> {
        let overlays = overlays(places);
        overlays.iter().flat_map(|face| Self::of_patches(&face.patches, &face.owners)).collect()
    }

    /// The cells of one place, which they know by the index 0.
    pub fn of_place(place: &Place) -> Vec<Self> {
        Self::of_boundary(&[place])
    }

    fn of_patches(patches: &[&Patch], owners: &[usize]) -> Vec<Self> {
        let strata = strata::stratify(patches);
        strata.chunk_by(|a, b| a.cell == b.cell).map(|same| Self::of_strata(same, owners)).collect()
    }

    /// The union of strata that lie in one box.
    pub(crate) fn of_strata(strata: &[Stratum], owners: &[usize]) -> Self {
        let Stratum { patches, cell, .. } = &strata[0];
        let is_whole = patches.iter().all(|patch| patch.is_whole());
        Self {
            spans: cell.clone(),
            size: patches[0].size * strata::share_of_box(cell, &patches[0].spans),
            share: strata.iter().map(|stratum| stratum.share_of_cell).sum(),
            frame: patches[0].frame.clone(),
            filters: owners.iter().copied().zip(patches.iter().map(|p| p.formula)).collect(),
            patterns: (!is_whole).then(|| strata.iter().map(|s| s.members.clone()).collect()),
        }
    }

    /// The least and the greatest value of each parameter.
    pub fn spans(&self) -> &[(f64, f64)] {
        &self.spans
    }

    /// The axes along which it extends.
    pub fn free_axes(&self) -> Vec<usize> {
        span::free_axes(&self.spans)
    }

    /// The measure of the box, relative to the other cells of its set.
    pub fn size(&self) -> f64 {
        self.size
    }

    /// The outward normal, if it lies across an axis.
    pub fn normal(&self) -> Option<&[f64]> {
        self.frame.normal.as_deref()
    }

    /// Whether all of the box belongs to the set, as far as a survey of the filters can tell.
    pub fn is_filled(&self) -> bool {
        self.frame.is_filled() && self.share > 1.0 - SHARE_SLACK
    }

    /// The places that touch its face, by index, each with a formula that is 1 where it holds.
    pub fn filters(&self) -> &[(usize, Expr)] {
        &self.filters
    }

    /// A formula that is 1 where the filters keep a point, and 0 elsewhere.
    pub fn indicator(&self, graph: &mut Graph) -> Expr {
        let Some(patterns) = &self.patterns else { return Expr::ONE };
        let matches = |pattern: &Vec<bool>| {
            self.filters.iter().zip(pattern).fold(Expr::ONE, |product, (&(_, filter), &passes)| {
                let factor = if passes { filter } else { graph.sub(Expr::ONE, filter) };
                graph.mul(product, factor)
            })
        };
        let terms: Vec<Expr> = patterns.iter().map(matches).collect();
        graph.sum(terms)
    }

    /// Whether some of its parameters belong to a shape.
    pub fn has_shape(&self) -> bool {
        !self.frame.layouts.is_empty()
    }

    /// Whether its map is continuous, as nested quadrature needs.
    pub fn is_continuous(&self) -> bool {
        self.frame.layouts.iter().all(|(_, layout)| layout.lone_tile().is_some())
    }

    /// Whether the parameter `axis` is that coordinate.
    pub fn is_straight(&self, axis: usize) -> bool {
        self.frame.is_straight(axis)
    }

    /// The last parameter that the coordinate `axis` depends on, if it varies.
    pub fn last_parameter_of(&self, axis: usize) -> Option<usize> {
        let curved = self.frame.layout_of(axis).filter(|(_, layout)| !layout.is_straight());
        let axes = curved.map_or(axis..axis + 1, |(axes, _)| axes.clone());
        axes.rev().find(|&axis| self.spans[axis].0 < self.spans[axis].1)
    }

    /// The coordinates that go with `parameters`, whether or not the shapes hold that point.
    pub fn position(&self, parameters: &[f64]) -> Vec<f64> {
        let mut point = parameters.to_vec();
        for (axes, layout) in &self.frame.layouts {
            layout.position(&parameters[axes.clone()], &mut point[axes.clone()]);
        }
        point
    }

    /// The points with these `parameters` that the closed shapes hold, with their normals, and the
    /// index of each among the parameters.
    pub fn points(&self, parameters: &Points) -> (Points, Vec<usize>) {
        let (mut points, mut indices) = (Points::new(self.spans.len()), Vec::new());
        for (index, (point, holds)) in parameters.iter().map(|at| self.frame.place(at)).enumerate()
        {
            if holds != Some(false) {
                self.frame.push(&point, &mut points);
                indices.push(index);
            }
        }
        (points, indices)
    }

    /// The values of the parameter `axis` at which the part that the shapes keep of the later ones
    /// may jump or bend, while the earlier ones are as in `parameters`. In no order.
    pub fn breaks(&self, parameters: &[f64], axis: usize) -> Vec<f64> {
        let Some((axes, layout)) = self.frame.layout_of(axis) else { return Vec::new() };
        layout.breaks(&parameters[axes.clone()], axis - axes.start)
    }

    /// A box of coordinates that holds the image of the parameters `spans`, up to rounding. `None`
    /// if the shapes keep none of that.
    pub fn extent(&self, spans: &[Span]) -> Option<Vec<Span>> {
        let mut extent = spans.to_vec();
        for (axes, layout) in &self.frame.layouts {
            extent[axes.clone()].copy_from_slice(&layout.extent(&spans[axes.clone()])?);
        }
        Some(extent)
    }

    /// `count` sets of parameters strictly inside the box.
    pub fn sample(&self, count: usize, sampler: Sampler, rng: &mut Rng) -> Points {
        let mut points = Points::new(self.spans.len());
        sampler.spread(&self.spans, count, rng, |at| points.push(at));
        points
    }

    /// The closed grid with `per_axis` points along each free axis.
    pub fn grid(&self, per_axis: usize) -> Grid {
        Grid::new(&self.spans, per_axis)
    }
}
