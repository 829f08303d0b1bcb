//! Where a line of parameters meets the walls, in closed form.

use std::f64::consts::TAU;

use super::rounded::{Rounded, distance, norm};
use super::tile::{Map, Tile};
use crate::proof::Wall;
use crate::span;

/// A piece of a curve is tested this far along, where no symmetry puts a wall.
const TESTED_AT: f64 = 0.414_213_562_373_095_1;

/// The parts of `tile`, a curve that holds `facet`, that bound the shape.
pub(super) fn arcs(shape: &Rounded, facet: usize, tile: &Tile) -> Vec<Tile> {
    let Some(&axis) = span::free_axes(&tile.spans).first() else { return Vec::new() };
    let (whole, middle, own) = (tile.spans[axis], tile.middle(), &shape.solid.facets[facet]);
    let (mut cuts, own_box) = (vec![whole.0, whole.1], shape.box_of(facet));
    for (index, other) in shape.solid.facets.iter().enumerate() {
        if other.primitive != own.primitive
            && other.wall != own.wall
            && span::boxes_meet(&shape.box_of(index), &own_box)
        {
            cuts.extend(on_curve(shape.wall_of(index), tile, &middle, axis));
        }
    }
    cuts.retain(|cut| (whole.0..=whole.1).contains(cut));
    cuts.sort_by(f64::total_cmp);
    let (mut arcs, mut is_open) = (Vec::<Tile>::new(), false);
    for cut in cuts.windows(2) {
        let point = tile.point_with(&middle, axis, span::along((cut[0], cut[1]), TESTED_AT));
        // A piece within rounding of another wall neither starts an arc nor ends one.
        let Some(holds) = shape.solid.decide(shape.sides_at(&point), Some(facet)) else { continue };
        match arcs.last_mut() {
            Some(arc) if holds && is_open => arc.spans[axis].1 = cut[1],
            _ if holds && cut[0] < cut[1] => arcs.push(tile.with_span(axis, (cut[0], cut[1]))),
            _ if holds => continue,
            _ => {}
        }
        is_open = holds;
    }
    arcs
}

/// The values of the parameter `axis` at which the integral over the later ones may jump or bend,
/// while the earlier ones are as in `parameters`.
pub(super) fn breaks(shape: &Rounded, tile: &Tile, parameters: &[f64], axis: usize) -> Vec<f64> {
    let facets = 0..shape.corners.len();
    let free = span::free_axes(&tile.spans);
    match tile.map {
        Map::Straight => {
            let fixed: Vec<_> =
                (0..parameters.len()).filter(|a| *a < axis || !free.contains(a)).collect();
            facets
                .flat_map(|facet| extent(shape, facet, parameters, &fixed, axis))
                .flatten()
                .collect()
        }
        _ if free.last() == Some(&axis) => facets
            .flat_map(|facet| on_curve(shape.wall_of(facet), tile, parameters, axis))
            .collect(),
        _ => Vec::new(),
    }
}

/// How far `facet` reaches along `axis` among the points that agree with `point` along `fixed`.
fn extent(
    shape: &Rounded,
    facet: usize,
    point: &[f64],
    fixed: &[usize],
    axis: usize,
) -> Option<[f64; 2]> {
    let [first, last] = &shape.corners[facet];
    if !fixed
        .iter()
        .all(|&a| first[a].min(last[a]) <= point[a] && point[a] <= first[a].max(last[a]))
    {
        return None;
    }
    match shape.wall_of(facet) {
        Wall::Line { .. } if !fixed.is_empty() => Some(
            [first[1] + (point[0] - first[0]) / (last[0] - first[0]) * (last[1] - first[1]); 2],
        ),
        Wall::Sphere { centre, radius } => {
            let half = half_chord(*radius, norm(fixed.iter().map(|&a| point[a] - centre[a])))?;
            Some([centre[axis] - half, centre[axis] + half])
        }
        _ => Some([first[axis], last[axis]]),
    }
}

fn half_chord(radius: f64, gap: f64) -> Option<f64> {
    (gap < radius).then(|| (radius - gap).sqrt() * (radius + gap).sqrt())
}

/// Where the line or circle that the parameter `axis` runs through meets `wall`.
fn on_curve(wall: &Wall<f64>, tile: &Tile, parameters: &[f64], axis: usize) -> Vec<f64> {
    let point = |value| tile.point_with(parameters, axis, value);
    let (low, high) = tile.spans[axis];
    match (&tile.map, wall) {
        (Map::Round(_), _) => on_circle(wall, [0.0, 0.25, 0.5].map(point)),
        (Map::Straight, &Wall::Plane { axis: across, at }) => {
            (across == axis).then_some(at).into_iter().collect()
        }
        _ => on_segment(wall, &point(low), &point(high))
            .into_iter()
            .map(|share| low + share * (high - low))
            .collect(),
    }
}

/// As shares of the way.
fn on_segment(wall: &Wall<f64>, from: &[f64], to: &[f64]) -> Vec<f64> {
    let Wall::Sphere { centre, radius } = wall else {
        return vec![wall.level(from) / (wall.level(from) - wall.level(to))];
    };
    let (length, axes) = (distance(from, to), 0..from.len());
    let direction = |axis: usize| (to[axis] - from[axis]) / length;
    let nearest: f64 = axes.clone().map(|axis| (centre[axis] - from[axis]) * direction(axis)).sum();
    let gap = norm(axes.map(|axis| from[axis] + nearest * direction(axis) - centre[axis]));
    half_chord(*radius, gap)
        .into_iter()
        .flat_map(|half| [nearest - half, nearest + half])
        .map(|at| at / length)
        .collect()
}

/// In turns, given the points at none, a quarter and a half. Along a circle, a flat wall's level
/// and the squared distance from a centre are both `mean + cosine*cos + sine*sin`.
fn on_circle(wall: &Wall<f64>, marks: [Vec<f64>; 3]) -> Vec<f64> {
    let [start, quarter, half] = marks.map(|mark| match wall {
        Wall::Sphere { radius, .. } => wall.level(&mark) * (wall.level(&mark) / radius + 2.0),
        _ => wall.level(&mark),
    });
    let mean = start.midpoint(half);
    let (cosine, sine) = (start - mean, quarter - mean);
    let (highest, spread) = (sine.atan2(cosine), (-mean / sine.hypot(cosine)).acos());
    let roots = [highest - spread, highest + spread].map(|angle| (angle / TAU).rem_euclid(1.0));
    roots.into_iter().filter(|root| root.is_finite()).collect()
}
