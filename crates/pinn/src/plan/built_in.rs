//! An `output` that meets a field's given values exactly: `G + D*net`, where `G` blends the data of
//! the faces and `D` vanishes on them.

use std::collections::BTreeMap;

use pinn_eval::{largest, literal};
use pinn_expr::{Derivative, Expr, Graph};
use pinn_geometry::{End, Face, Points};
use pinn_loss::facing_points;
use pinn_net::Trial;
use pinn_problem::{Problem, Scales, value_given_by};

/// The blend triples in size with each axis.
const MOST_AXES: usize = 3;
const MOST_OPERATIONS: usize = 400;
/// Against a field's size, a mismatch below this is rounding.
const ROUNDING: f64 = 1e-13;
/// Data whose derivatives are this many times their natural size make a poor start.
const ROUGH: f64 = 1e3;
const FACE_POINTS: usize = 16;
const GRID_POINTS: usize = 9;

/// `None` if no face has a given value, or the data cannot be blended smoothly: they clash at a
/// corner, have a kink or a singularity, or are not periodic where the problem is.
pub fn output(problem: &mut Problem, scales: &Scales, field: usize) -> Option<Expr> {
    if problem.domain().dimension() > MOST_AXES {
        return None;
    }
    let (mut data, mut conditions, bounds) =
        (BTreeMap::new(), Vec::new(), problem.domain().exact_bounds().to_vec());
    for (row, condition) in (problem.equations().len()..).zip(problem.conditions().to_vec()) {
        let given = value_given_by(problem.scope_mut().graph_mut(), condition.residual)
            .filter(|given| given.0 == field && !problem.holds_constant(row));
        if let Some(((_, value), faces)) = given.zip(condition.place.whole_faces()) {
            data.extend(faces.into_iter().map(|face| (face, value)));
            conditions.push((value, condition.place.sample_each_face(FACE_POINTS, 0)));
        }
    }
    let graph = problem.scope_mut().graph_mut();
    let offset = literal(graph, scales.offsets[field]);
    let (blend, vanishing) = bounds
        .iter()
        .enumerate()
        .fold((offset, Expr::ONE), |parts, (axis, &ends)| along(graph, parts, axis, ends, &data));
    let (size, net) = (literal(graph, scales.sizes[field]), graph.field(field, Derivative::VALUE));
    let factor = graph.mul(size, vanishing);
    let free = graph.mul(factor, net);
    let output = graph.add(blend, free);
    (!data.is_empty() && is_sound(problem, scales, field, blend, &conditions)?).then_some(output)
}

/// Makes `blend` meet the data on the faces of one more axis.
fn along(
    graph: &mut Graph,
    (mut blend, mut vanishing): (Expr, Expr),
    axis: usize,
    ends: (Expr, Expr),
    data: &BTreeMap<Face, Expr>,
) -> (Expr, Expr) {
    let (x, length) = (graph.coordinate(axis), graph.sub(ends.1, ends.0));
    let distances = (graph.sub(x, ends.0), graph.sub(ends.1, x));
    let distances = (graph.div(distances.0, length), graph.div(distances.1, length));
    let given: Vec<(End, Expr)> = [End::Low, End::High]
        .into_iter()
        .filter_map(|end| Some((end, *data.get(&Face { axis, end })?)))
        .collect();
    let before = blend;
    for &(end, value) in &given {
        let misfit = graph.sub(value, before);
        let misfit = graph.substitute(&[misfit], &[(x, end.of(ends))].into())[0];
        let reach = if given.len() == 2 { end.of((distances.1, distances.0)) } else { Expr::ONE };
        let (term, two) = (graph.mul(reach, misfit), graph.integer(2));
        let distance = graph.mul(two, end.of(distances));
        (blend, vanishing) = (graph.add(blend, term), graph.mul(vanishing, distance));
    }
    (pinn_symbolic::simplify(graph, &[blend])[0], vanishing)
}

fn is_sound(
    problem: &Problem,
    scales: &Scales,
    field: usize,
    blend: Expr,
    conditions: &[(Expr, Points)],
) -> Option<bool> {
    let (mut graph, dimension) = (problem.graph().clone(), problem.domain().dimension());
    if graph.walk(&[blend]).len() > MOST_OPERATIONS {
        return None;
    }
    let no_fields = Trial::Formulas { dimension, fields: Vec::new() };
    let values = |graph: &Graph, expr, points: &Points| {
        Some(no_fields.evaluator(graph, &[expr]).ok()?.values(points))
    };
    let magnitude = scales.sizes[field] + scales.offsets[field].abs();
    for (value, points) in conditions {
        let misfit = graph.sub(blend, *value);
        (largest(values(&graph, misfit, points)?) <= ROUNDING * magnitude).then_some(())?;
    }
    let rows: Vec<Expr> = problem.equations().iter().map(|equation| equation.residual).collect();
    let (order, mut grid) = (graph.order(&rows)?, Points::new(dimension));
    for point in problem.domain().grid(GRID_POINTS).points(0..usize::MAX).iter() {
        if problem.domain().contains(point) {
            grid.push(point);
        }
    }
    for axis in 0..dimension {
        let (mut derivative, mut natural) = (blend, magnitude);
        let seam = problem.periodic().iter().find(|periodic| periodic.axis == axis);
        // One more than the equations take, so that the residual is continuous.
        for _ in 0..=order + 1 {
            (largest(values(&graph, derivative, &grid)?) <= ROUGH * natural).then_some(())?;
            if let Some(periodic) = seam {
                let faces =
                    values(&graph, derivative, &facing_points(problem, periodic, FACE_POINTS, 0))?;
                let jumps =
                    faces.iter().zip(&faces[faces.len() / 2..]).map(|(low, high)| low - high);
                (largest(jumps) <= 10.0 * ROUNDING * natural).then_some(())?;
            }
            (derivative, natural) =
                (graph.differentiate(derivative, axis).ok()?, natural * scales.wave_numbers[axis]);
        }
    }
    Some(true)
}
