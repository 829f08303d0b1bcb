//! From a box of parameters to points of the domain or of its boundary.

use std::ops::Range;
use std::sync::Arc;

use crate::body::Layout;
use crate::proof::{Truth, all};
use crate::span::Span;
use crate::{Points, Rng, Sampler};

/// A map with one parameter for each coordinate, which keeps ratios of measure. Along an interval
/// the parameter is the coordinate. Only a part of its image may belong to the set.
#[derive(Clone, Debug, Default)]
pub(crate) struct Frame {
    /// For each shape, its axes and how they are filled.
    pub layouts: Vec<(Range<usize>, Arc<Layout>)>,
    /// The outward normal of a pin, or of a part of the boundary that lies across an axis.
    pub normal: Option<Vec<f64>>,
}

impl Frame {
    /// How much of the image belongs to the set.
    pub fn share(&self) -> f64 {
        self.layouts.iter().map(|(_, layout)| layout.share).product()
    }

    /// Whether all of the image is known to belong to the set.
    pub fn is_filled(&self) -> bool {
        self.layouts.iter().all(|(_, layout)| layout.is_filled)
    }

    pub fn layout_of(&self, axis: usize) -> Option<&(Range<usize>, Arc<Layout>)> {
        self.layouts.iter().find(|(axes, _)| axes.contains(&axis))
    }

    /// Whether the parameter `axis` is that coordinate.
    pub fn is_straight(&self, axis: usize) -> bool {
        self.layout_of(axis).is_none_or(|(_, layout)| layout.is_straight())
    }

    /// The point with these `parameters`, and whether it belongs to the set; `None` at its edge.
    pub fn place(&self, parameters: &[f64]) -> (Vec<f64>, Truth) {
        let mut point = parameters.to_vec();
        let holds = self.place_into(parameters, &mut point);
        (point, holds)
    }

    fn place_into(&self, parameters: &[f64], point: &mut [f64]) -> Truth {
        point.copy_from_slice(parameters);
        let mut holds = Some(true);
        for (axes, layout) in &self.layouts {
            holds = all([holds, layout.place(&parameters[axes.clone()], &mut point[axes.clone()])]);
        }
        holds
    }

    /// Adds `point`, which lies in the set, with its normal.
    pub fn push(&self, point: &[f64], points: &mut Points) {
        let on_facet =
            self.layouts.iter().find_map(|(axes, layout)| Some((axes, layout, layout.facet?)));
        let Some((axes, layout, facet)) = on_facet.filter(|_| self.normal.is_none()) else {
            return points.push_with_normal(point, self.normal.as_deref());
        };
        let mut normal = vec![0.0; point.len()];
        layout.shape.normal(facet, &point[axes.clone()], &mut normal[axes.clone()]);
        points.push_with_normal(point, Some(&normal));
    }

    /// Exactly `count` points from the parameters `spans`, off the edge of the set, that `keeps`
    /// accepts. They are about the given `share` of all.
    pub fn sample(
        &self,
        (spans, share): (&[Span], f64),
        count: usize,
        sampler: Sampler,
        rng: &mut Rng,
        keeps: impl Fn(&[f64]) -> bool,
    ) -> Points {
        // Leaving out every n-th point of a Halton sequence would leave out a stripe.
        let takes_first = sampler != Sampler::Grid && !self.layouts.is_empty();
        let spare = if takes_first && !self.is_filled() { count / 8 + 4 } else { 0 };
        let mut tries = ((count + spare) as f64 / share).ceil() as usize;
        let mut point = vec![0.0; spans.len()];
        loop {
            let mut found = Points::new(spans.len());
            sampler.spread(spans, tries, rng, |parameters| {
                if !(takes_first && found.len() == count)
                    && self.place_into(parameters, &mut point) == Some(true)
                    && keeps(&point)
                {
                    self.push(&point, &mut found);
                }
            });
            if found.len() >= count {
                return thinned(found, count);
            }
            tries += tries.div_ceil(8);
        }
    }
}

/// `count` of `points`, evenly chosen.
fn thinned(points: Points, count: usize) -> Points {
    if points.len() == count {
        return points;
    }
    let mut kept = Points::new(points.dimension());
    kept.extend_from(&points, (0..count).map(|i| (2 * i + 1) * points.len() / (2 * count)));
    kept
}
