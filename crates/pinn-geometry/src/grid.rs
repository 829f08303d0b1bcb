//! Regular grids that reach the boundary.

use std::ops::Range;

use crate::Points;
use crate::span::{self, Span};

/// Evenly spaced points that include the ends of each axis, made on demand. The last axis varies
/// fastest. With one point an axis, that point is the centre.
#[derive(Clone, Debug)]
pub struct Grid {
    spans: Vec<Span>,
    free_axes: Vec<usize>,
    per_axis: usize,
}

impl Grid {
    pub(crate) fn new(spans: &[Span], per_axis: usize) -> Self {
        Self { spans: spans.to_vec(), free_axes: span::free_axes(spans), per_axis }
    }

    /// The number of points, or `None` if it overflows.
    pub fn len(&self) -> Option<usize> {
        self.per_axis.checked_pow(self.free_axes.len() as u32)
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.len() == Some(0)
    }

    /// The points whose indices are in `range`. Indices past the end are left out.
    pub fn points(&self, range: Range<usize>) -> Points {
        let mut points = Points::new(self.spans.len());
        let mut point: Vec<f64> = self.spans.iter().map(|span| span.0).collect();
        for mut index in range.start..range.end.min(self.len().unwrap_or(usize::MAX)) {
            for &axis in self.free_axes.iter().rev() {
                point[axis] = span::along(self.spans[axis], self.fraction(index % self.per_axis));
                index /= self.per_axis;
            }
            points.push(&point);
        }
        points
    }

    fn fraction(&self, step: usize) -> f64 {
        if self.per_axis == 1 { 0.5 } else { step as f64 / (self.per_axis - 1) as f64 }
    }
}
