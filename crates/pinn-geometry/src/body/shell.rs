//! Balls, shells and spheres as images of a cube, by maps that keep the measure.

use std::f64::consts::{LN_2, TAU};

use super::rounded::Rounded;
use crate::proof::{Truth, Wall};
use crate::span::Span;

/// Up to this dimension, rejection copes with a ball that planes cut through its centre.
const MOST_UNFOLDED: usize = 3;

/// The points between two radii about a centre, along some of the axes.
#[derive(Clone, Debug)]
pub(crate) struct Shell {
    centre: Vec<f64>,
    axes: Vec<usize>,
    /// The same for a sphere.
    radii: Span,
    /// Axes along which it lies on one side of the centre only, and whether that is the lower.
    halves: Vec<(usize, bool)>,
}

/// The logarithm of the volume of the ball of radius 1.
pub fn ln_unit_ball(dimension: usize) -> f64 {
    let start = if dimension % 2 == 1 { LN_2 } else { 0.0 };
    start + (2..=dimension).rev().step_by(2).map(|n| (TAU / n as f64).ln()).sum::<f64>()
}

impl Shell {
    pub fn ball(centre: &[f64], radius: f64) -> Self {
        let axes = (0..centre.len()).collect();
        Self { centre: centre.to_vec(), axes, radii: (0.0, radius), halves: Vec::new() }
    }

    /// One that holds what the solid has inside the sphere `wall`, and whether the solid fills it.
    pub fn inside(shape: &Rounded, wall: usize) -> Option<(Self, bool)> {
        let Wall::Sphere { centre, radius } = &shape.walls[wall] else { return None };
        let mut shell = Self::ball(centre, *radius);
        let mut sides: Vec<Truth> = vec![None; shape.walls.len()];
        sides[wall] = Some(true);
        for (index, other) in shape.walls.iter().enumerate() {
            let is_bare = |side: &bool| {
                let mut sides = sides.clone();
                sides[index] = Some(*side);
                shape.solid.decide(sides, None) == Some(false)
            };
            match *other {
                Wall::Sphere { centre: ref own, radius: inner }
                    if own == centre && inner < *radius && is_bare(&true) =>
                {
                    shell.radii.0 = shell.radii.0.max(inner);
                    sides[index] = Some(false);
                }
                Wall::Plane { axis, at } if at == centre[axis] && centre.len() > MOST_UNFOLDED => {
                    if let Some(bare) = [true, false].into_iter().find(is_bare) {
                        shell.halves.push((axis, !bare));
                        sides[index] = Some(!bare);
                    }
                }
                _ => {}
            }
        }
        Some((shell, shape.solid.decide(sides, None) == Some(true)))
    }

    /// The sphere about its centre with this radius, and the same halves.
    pub fn sphere(&self, radius: f64) -> Self {
        Self { radii: (radius, radius), ..self.clone() }
    }

    pub fn centre(&self) -> &[f64] {
        &self.centre
    }

    pub fn outer_radius(&self) -> f64 {
        self.radii.1
    }

    /// Its section by a plane, if they meet.
    pub fn section(&self, axis: usize, at: f64) -> Option<Self> {
        let (mut section, gap) = (self.clone(), (at - self.centre[axis]).abs());
        let shrunk = |radius: f64| (radius - gap).max(0.0).sqrt() * (radius + gap).sqrt();
        (section.centre[axis], section.radii) = (at, (shrunk(self.radii.0), shrunk(self.radii.1)));
        section.axes.retain(|&free| free != axis);
        section.halves.retain(|half| half.0 != axis);
        (gap < self.radii.1).then_some(section)
    }

    fn is_sphere(&self) -> bool {
        self.radii.0 == self.radii.1
    }

    /// The box of its parameters: the radius unless that is fixed, and the direction. The last is an
    /// angle, in turns.
    pub fn spans(&self) -> Vec<Span> {
        let free = &self.axes[usize::from(self.is_sphere())..];
        (0..self.centre.len()).map(|axis| (0.0, f64::from(free.contains(&axis)))).collect()
    }

    /// The share of the outer ball that is hollow.
    fn hollow(&self) -> f64 {
        (self.radii.0 / self.radii.1).powi(self.axes.len() as i32)
    }

    pub fn ln_measure(&self) -> f64 {
        let (dimension, radius) = (self.axes.len() as f64, self.radii.1);
        let share = if self.is_sphere() { dimension / radius } else { 1.0 - self.hollow() };
        ln_unit_ball(self.axes.len()) + dimension * radius.ln() + share.ln()
            - LN_2 * self.halves.len() as f64
    }

    /// A uniform point of a sphere, less two of its coordinates, is a uniform point of a ball. So
    /// the coordinates are set two at a time, by the radius in that ball and an angle.
    pub fn place(&self, parameters: &[f64], point: &mut [f64]) {
        let (hollow, dimension) = (self.hollow(), self.axes.len());
        let volume = hollow + (1.0 - hollow) * parameters[self.axes[0]];
        let mut reach = self.radii.1 * volume.powf(1.0 / dimension as f64);
        point.fill(0.0);
        for first in (0..dimension - 1).step_by(2) {
            let (axes, next) = (&self.axes[first..], parameters[self.axes[first + 1]]);
            let (rest, turns) = match axes.len() {
                2 => (0.0, next),
                3 => (2.0 * next - 1.0, parameters[axes[2]]),
                left => (next.powf(1.0 / (left - 2) as f64), parameters[axes[2]]),
            };
            let (ring, (sine, cosine)) =
                (reach * (1.0 - rest * rest).sqrt(), (TAU * turns).sin_cos());
            (point[axes[0]], point[axes[1]], reach) = (ring * cosine, ring * sine, reach * rest);
            if let [_, _, last] = *axes {
                point[last] = reach;
            }
        }
        for &(axis, is_lower) in &self.halves {
            point[axis] = if is_lower { -point[axis].abs() } else { point[axis].abs() };
        }
        point.iter_mut().zip(&self.centre).for_each(|(x, c)| *x += c);
    }
}
