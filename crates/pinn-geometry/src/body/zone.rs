//! A tree of boxes over a solid, in each of which only the walls nearby are tested.
//!
//! So a point costs about as much among a thousand holes as beside one. A box is halved when a
//! point first falls into it, and the answers do not depend on which have been.

use std::sync::OnceLock;

use super::rounded::Rounded;
use super::statement::unsettled;
use crate::proof::{Gate, Solid, Truth, evaluate};
use crate::span::{self, Span};

/// A statement this short is not worth a smaller box.
const FEW_GATES: usize = 12;
/// How often a box may be halved.
const MOST_DEPTH: usize = 14;
/// In more dimensions, halving leaves few walls behind.
const MOST_DIMENSIONS: usize = 4;

#[derive(Debug)]
pub(super) struct Zone {
    spans: Vec<Span>,
    /// The solid's statement, less all that is settled in this box.
    gates: Vec<Gate>,
    /// The axis to halve across, and how many more halvings are allowed.
    axis: usize,
    depth_left: usize,
    halves: [OnceLock<Box<Zone>>; 2],
}

impl Zone {
    pub fn whole(solid: &Solid, bounds: &[Span]) -> Self {
        let depth = if bounds.len() <= MOST_DIMENSIONS { MOST_DEPTH } else { 0 };
        Self::new(bounds.to_vec(), solid.gates.clone(), depth)
    }

    fn new(spans: Vec<Span>, gates: Vec<Gate>, depth_left: usize) -> Self {
        let length = |&axis: &usize| spans[axis].1 - spans[axis].0;
        let axis = (0..spans.len()).max_by(|a, b| length(a).total_cmp(&length(b))).unwrap_or(0);
        let depth_left = if gates.len() > FEW_GATES { depth_left } else { 0 };
        Self { spans, gates, axis, depth_left, halves: Default::default() }
    }

    /// Whether `shape` holds `point`. `None` outside the box, and within rounding of a wall that
    /// matters.
    pub fn holds(&self, shape: &Rounded, point: &[f64]) -> Truth {
        point.iter().zip(&self.spans).all(|(x, (low, high))| low <= x && x <= high).then_some(())?;
        let mut zone = self;
        while zone.depth_left > 0 {
            let is_upper = point[zone.axis] > zone.middle(zone.axis);
            zone = zone.halves[usize::from(is_upper)]
                .get_or_init(|| zone.half(shape, is_upper).into());
        }
        *evaluate(&zone.gates, |wall| shape.side_at(wall, point)).last()?
    }

    fn middle(&self, axis: usize) -> f64 {
        self.spans[axis].0.midpoint(self.spans[axis].1)
    }

    fn half(&self, shape: &Rounded, is_upper: bool) -> Self {
        let mut spans = self.spans.clone();
        let (low, high) = &mut spans[self.axis];
        *(if is_upper { low } else { high }) = self.middle(self.axis);
        let (centre, reach) = span::centre_and_reach(&spans);
        let settled = evaluate(&self.gates, |wall| shape.side_throughout(wall, &centre, &reach));
        Self::new(spans, unsettled(&self.gates, &settled), self.depth_left - 1)
    }
}
