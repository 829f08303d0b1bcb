//! Places on the boundary of a shape.
//!
//! The upper end is taken over boxes around the place, so it also counts how the function changes
//! across it. No such box lies in the place, so the lower end comes from points of its charts.

use std::collections::HashMap;

use pinn_expr::{Expr, Graph, Tape, Variable};
use pinn_geometry::{Chart, Overlap, Place, Rng, Sampler};
use pinn_interval::{Interval, Intervals, Taylor, TaylorModel};
use pinn_net::{NetError, Trial};

use super::HolderExponent;

/// The points of all charts together, and the least on one.
const POINTS: (usize, usize) = (256, 2);
/// Each has a neighbour this share of the way to the next.
const NEAR: f64 = 1e-4;

/// The coordinates of a point and the value there, enclosed.
type Witness = (Vec<Interval>, Interval);

/// A formula of the coordinates alone that equals `expr` on `place`, if there is one.
pub fn extended(graph: &mut Graph, expr: Expr, place: &Place) -> Option<Expr> {
    if !graph.variables(&[expr]).iter().any(|v| matches!(v, Variable::Normal(_))) {
        return Some(expr);
    }
    let field = place.normal_field(graph)?.into_iter().enumerate();
    let normal: HashMap<_, _> =
        field.map(|(axis, n)| (graph.variable(Variable::Normal(axis)), n)).collect();
    Some(graph.substitute(&[expr], &normal)[0])
}

/// The largest quotient among some points that are proved to lie on `place`.
pub fn lower_bound(
    graph: &Graph,
    trial: &Trial,
    expr: Expr,
    place: &Place,
    alpha: HolderExponent,
) -> Result<f64, NetError> {
    let mut graph = graph.clone();
    let charts = place.charts(&mut graph);
    let (count, mut witnesses) = ((POINTS.0 / charts.len().max(1)).max(POINTS.1), Vec::new());
    let mut expansion = trial.expand(&graph, &[expr])?;
    let value = expansion.rows[0];
    let (encloser, plain) = (expansion.encloser(&[value])?, Taylor::new(0, 0));
    for chart in charts.iter().take(POINTS.0) {
        let slots: Vec<_> =
            (0..chart.parameters.len()).map(|i| graph.variable(Variable::Slot(i))).collect();
        let tape = Tape::new(&graph, &slots, &chart.coordinates);
        for parameters in points_of(chart, count) {
            let Ok(point) = tape.evaluate(&Intervals, &parameters);
            let models: Vec<_> = point.iter().copied().map(TaylorModel::constant).collect();
            witnesses.push((point, encloser.on(&plain, &models, None)[0].range()));
        }
    }
    let quotient = |a: &Witness, b: &Witness| {
        let offset: Vec<_> = a.0.iter().zip(&b.0).map(|(&x, &y)| x - y).collect();
        let distance = Interval::point(Interval::norm(&offset).upper());
        ((a.1 - b.1).abs() / distance.pow(Interval::point(alpha.get()))).lower()
    };
    let pairs =
        witnesses.iter().enumerate().flat_map(|(i, a)| witnesses[..i].iter().map(move |b| (a, b)));
    Ok(pairs.map(|(a, b)| quotient(a, b)).fold(0.0, f64::max))
}

/// Of `count` pairs of neighbours among the parameters of `chart`, the points that belong to its set.
fn points_of(chart: &Chart, count: usize) -> Vec<Vec<Interval>> {
    let spans: Vec<_> = chart.parameters.iter().map(|span| (span.lower(), span.upper())).collect();
    let (mut points, mut previous) = (Vec::<Vec<Interval>>::new(), vec![0.5; spans.len()]);
    Sampler::LowDiscrepancy.spread(&spans, count, &mut Rng::new(0, 0), |at| {
        for share in [0.0, NEAR] {
            points.push(
                at.iter()
                    .zip(&previous)
                    .map(|(x, y)| Interval::point(x + share * (y - x)))
                    .collect(),
            );
        }
        previous = at.to_vec();
    });
    points.retain(|point| chart.overlap(point) == Overlap::Whole);
    points
}
