//! Boxes of parameters, and the maps that take them into space with a constant density.

use std::f64::consts::TAU;
use std::sync::Arc;

use super::rounded::{Rounded, distance};
use super::shell::Shell;
use crate::Grid;
use crate::proof::Wall;
use crate::span::{self, Span};

/// Curved tiles with more parameters than this are too costly to measure by their corners.
const MOST_CURVED_AXES: usize = 3;

#[derive(Clone, Debug)]
pub(crate) enum Map {
    /// The parameters are the coordinates.
    Straight,
    /// In two dimensions, the first parameter is the share of the way from one point to the other.
    Segment([Vec<f64>; 2]),
    Round(Arc<Shell>),
}

#[derive(Clone, Debug)]
pub(crate) struct Tile {
    pub map: Map,
    /// One for each coordinate of the solid. Those that are not needed have no length.
    pub spans: Vec<Span>,
    /// In a union, which of the solid's hulls it stands for.
    pub hull: Option<usize>,
}

impl Tile {
    pub fn straight(spans: Vec<Span>) -> Self {
        Self { map: Map::Straight, spans, hull: None }
    }

    pub fn segment(ends: [Vec<f64>; 2]) -> Self {
        Self { map: Map::Segment(ends), spans: vec![(0.0, 1.0), (0.0, 0.0)], hull: None }
    }

    pub fn round(shell: Shell) -> Self {
        Self { spans: shell.spans(), map: Map::Round(Arc::new(shell)), hull: None }
    }

    pub fn with_span(&self, axis: usize, span: Span) -> Self {
        let mut tile = self.clone();
        tile.spans[axis] = span;
        tile
    }

    pub fn place(&self, parameters: &[f64], point: &mut [f64]) {
        match &self.map {
            Map::Straight => point.copy_from_slice(parameters),
            Map::Segment([from, to]) => {
                (0..2).for_each(|axis| {
                    point[axis] = from[axis] + parameters[0] * (to[axis] - from[axis])
                });
            }
            Map::Round(shell) => shell.place(parameters, point),
        }
    }

    pub fn point(&self, parameters: &[f64]) -> Vec<f64> {
        let mut point = vec![0.0; parameters.len()];
        self.place(parameters, &mut point);
        point
    }

    /// The point at which the parameter `axis` is `value`, and the others are as in `parameters`.
    pub fn point_with(&self, parameters: &[f64], axis: usize, value: f64) -> Vec<f64> {
        self.point(&[&parameters[..axis], &[value], &parameters[axis + 1..]].concat())
    }

    pub fn middle(&self) -> Vec<f64> {
        self.spans.iter().map(|span| span.0.midpoint(span.1)).collect()
    }

    pub fn ln_measure(&self) -> f64 {
        let lengths = self.spans.iter().map(|span| span.1 - span.0).filter(|&length| length > 0.0);
        lengths.map(f64::ln).sum::<f64>()
            + match &self.map {
                Map::Straight => 0.0,
                Map::Segment([from, to]) => distance(from, to).ln(),
                Map::Round(shell) => shell.ln_measure(),
            }
    }

    /// The centre and the half widths of a box that holds its image, if the map gives one simply.
    pub fn certain_box(&self) -> Option<(Vec<f64>, Vec<f64>)> {
        let half = |span: &Span| (span.1 - span.0) / 2.0;
        let reach = match (&self.map, &self.spans[..]) {
            (Map::Straight, spans) => spans.iter().map(half).collect(),
            (Map::Segment([from, to]), spans) => {
                (0..2).map(|axis| half(&spans[0]) * (to[axis] - from[axis]).abs()).collect()
            }
            (Map::Round(shell), [fixed, turns]) if half(fixed) == 0.0 => {
                vec![TAU * half(turns) * shell.outer_radius(); 2]
            }
            (Map::Round(_), _) => return None,
        };
        Some((self.point(&self.middle()), reach))
    }

    /// [`Tile::certain_box`], or a generous guess from the corners.
    pub fn likely_box(&self) -> Option<(Vec<f64>, Vec<f64>)> {
        self.certain_box().or_else(|| {
            let centre = self.point(&self.middle());
            let is_small = span::free_axes(&self.spans).len() <= MOST_CURVED_AXES;
            let marks = is_small.then(|| Grid::new(&self.spans, 3).points(0..usize::MAX))?;
            let reach =
                marks.iter().map(|mark| distance(&self.point(mark), &centre)).fold(0.0, f64::max);
            Some((centre, vec![1.5 * reach; self.spans.len()]))
        })
    }

    /// Its two parts: at a plane of `shape` that passes through it, or else across its longest side.
    pub fn split(&self, shape: &Rounded) -> [Self; 2] {
        let cuts_through = |facet| match (&self.map, shape.wall_of(facet)) {
            (Map::Straight, &Wall::Plane { axis, at })
                if self.spans[axis].0 < at && at < self.spans[axis].1 =>
            {
                span::boxes_meet(&shape.box_of(facet), &self.spans).then_some((axis, at))
            }
            _ => None,
        };
        let planes: Vec<_> = (0..shape.corners.len()).filter_map(cuts_through).collect();
        let middle = self.middle();
        let (axis, at) = planes.get(planes.len() / 2).copied().unwrap_or_else(|| {
            let length = |axis: usize| {
                let [low, high] = [self.spans[axis].0, self.spans[axis].1]
                    .map(|end| self.point_with(&middle, axis, end));
                distance(&low, &self.point(&middle)) + distance(&high, &self.point(&middle))
            };
            let lengths = span::free_axes(&self.spans).into_iter().map(|axis| (length(axis), axis));
            let axis = lengths.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |longest| longest.1);
            (axis, middle[axis])
        });
        [(self.spans[axis].0, at), (at, self.spans[axis].1)].map(|span| self.with_span(axis, span))
    }
}
