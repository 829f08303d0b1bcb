//! Where a solution tends to be singular: at corners, and inside holes. These are found in floats,
//! as hints for a solver.

use std::f64::consts::TAU;
use std::ops::Range;

use crate::body::distance;
use crate::proof::Wall;
use crate::{Domain, Place, Points, Rng};

/// The directions in which the surroundings of a corner are looked at, and how far as a share of
/// its reach.
const DIRECTIONS: usize = 64;
const NEARBY: f64 = 1e-3;
/// Coordinates whose intervals differ by more than this factor are taken to have different units.
const MOST_ASPECT: f64 = 30.0;

/// A ball that is cut out of a domain, wholly or in part.
#[derive(Clone, Debug, PartialEq)]
pub struct Hole {
    /// The coordinates of its shape.
    pub axes: Range<usize>,
    /// Along those. It lies outside the domain.
    pub centre: Vec<f64>,
    /// Positive.
    pub radius: f64,
}

/// A corner of a domain that has two axes of space, or one and time.
#[derive(Clone, Debug, PartialEq)]
pub struct Corner {
    /// The two coordinates.
    pub axes: [usize; 2],
    /// Where it is.
    pub at: [f64; 2],
    /// A unit vector that points away from the domain, in units of `reach`.
    pub outward: [f64; 2],
    /// By axis, the size of the domain around it.
    reach: [f64; 2],
    /// Diffusion relates a time to the square of a length.
    is_time: [bool; 2],
}

impl Corner {
    /// By axis, the size of the neighbourhood that is this share of the domain around it.
    pub fn extent(&self, share: f64) -> [f64; 2] {
        [0, 1].map(|i| self.reach[i] * if self.is_time[i] { share * share } else { share })
    }

    /// Those of `points` that are still on `place`, or in the domain, once each is drawn toward the
    /// corner by a factor of its own, whose logarithm is spread evenly down to that of `least`.
    pub fn draw_in(
        &self,
        points: &Points,
        domain: &Domain,
        place: Option<&Place>,
        least: f64,
        rng: &mut Rng,
    ) -> Points {
        let mut near = Points::new(points.dimension());
        for (index, point) in points.iter().enumerate() {
            let (mut point, extent) = (point.to_vec(), self.extent(least.powf(rng.uniform())));
            for i in 0..2 {
                let x = &mut point[self.axes[i]];
                *x = self.at[i] + (*x - self.at[i]) * extent[i] / self.reach[i];
            }
            let is_along = |normal: &[f64]| {
                let across = |i: usize| normal[self.axes[i]] * (point[self.axes[i]] - self.at[i]);
                (across(0) + across(1)).abs() <= 1e-9 * extent[0].min(extent[1])
            };
            let normal = points.normal(index);
            let is_kept = place.map_or_else(
                || domain.is_inside(&point),
                |place| normal.is_some_and(is_along) && place.patch_at(&point).is_some(),
            );
            if is_kept {
                near.push_with_normal(&point, normal);
            }
        }
        near
    }
}

impl Domain {
    /// Its holes.
    pub fn holes(&self) -> Vec<Hole> {
        let mut holes = Vec::new();
        for body in &self.bodies {
            for (facet, sheets) in body.solid().facets.iter().zip(&body.sheets) {
                if let Wall::Sphere { centre, radius } = &body.shape.walls[facet.wall]
                    && !body.solid().primitives[facet.primitive].adds
                    && !sheets.is_empty()
                    && body.shape.holds(centre, None) == Some(false)
                {
                    holes.push(Hole {
                        axes: body.axes.clone(),
                        centre: centre.clone(),
                        radius: *radius,
                    });
                }
            }
        }
        holes
    }

    /// The corners of its boxes and polygons that are corners of it. With time, those at its start.
    pub fn corners(&self) -> Vec<Corner> {
        let space: Vec<usize> =
            (0..self.dimension()).filter(|&a| Some(a) != self.time_axis()).collect();
        let axes = match (&space[..], self.time_axis()) {
            (&[x, y], _) | (&[x], Some(y)) => [x, y],
            _ => return Vec::new(),
        };
        let ([xs, ys], is_time) =
            (axes.map(|axis| self.bounds()[axis]), axes.map(|axis| Some(axis) == self.time_axis()));
        let mut candidates = vec![[xs.0, ys.0], [xs.1, ys.0]];
        candidates.extend([[xs.0, ys.1], [xs.1, ys.1]].into_iter().filter(|_| !is_time[1]));
        let written = self.bodies.iter().flat_map(|body| body.shape.corners.iter().flatten());
        candidates.extend(written.filter_map(|corner| <[f64; 2]>::try_from(&corner[..]).ok()));
        let lengths = [xs.1 - xs.0, ys.1 - ys.0];
        let least = lengths[0].min(lengths[1]);
        let has_one_unit =
            !is_time[1] && (!self.is_box() || lengths[0].max(lengths[1]) <= MOST_ASPECT * least);
        let reach = if has_one_unit { [least; 2] } else { lengths };
        let mut corners: Vec<Corner> = Vec::new();
        for at in candidates {
            if corners.iter().all(|known| distance(&known.at, &at) > NEARBY * least) {
                let outward = self.outward(axes, at, reach);
                corners.extend(outward.map(|outward| Corner { axes, at, outward, reach, is_time }));
            }
        }
        corners
    }

    /// The middle of the directions that leave the domain at a point, if it is a corner.
    fn outward(&self, axes: [usize; 2], at: [f64; 2], reach: [f64; 2]) -> Option<[f64; 2]> {
        let mut point: Vec<f64> =
            self.bounds().iter().map(|(low, high)| low.midpoint(*high)).collect();
        let (mut sum, mut outside) = ([0.0; 2], 0);
        for step in 0..DIRECTIONS {
            let (sine, cosine) = (TAU * (step as f64 + 0.5) / DIRECTIONS as f64).sin_cos();
            point[axes[0]] = at[0] + NEARBY * reach[0] * cosine;
            point[axes[1]] = at[1] + NEARBY * reach[1] * sine;
            if !self.is_inside(&point) {
                (sum, outside) = ([sum[0] + cosine, sum[1] + sine], outside + 1);
            }
        }
        let length = sum[0].hypot(sum[1]);
        (outside != DIRECTIONS / 2 && length > 0.5).then(|| sum.map(|component| component / length))
    }
}
