//! A bound on the solution of `e' = A(t) e + S(t) r` with the conditions `B e = q`.
//!
//! The values at the ends of some segments solve a linear system `D e = f`, where `D` lies in a
//! known matrix of intervals. For any matrix `X`, `|e| <= |X| |f| + C |e|` with `C = |I - X D|`. If
//! the geometric series of `C` converges on a positive vector, `D` has an inverse, and the series
//! bounds `e`. So a resonance or a repeated condition never passes.

use std::collections::HashMap;

use pinn_expr::Expr;
use pinn_geometry::Chart;
use pinn_interval::{Interval, TaylorModel};
use rayon::prelude::*;

use super::crossing::{Crossing, geometric_sum, jacobian};
use super::matrix::Matrix;
use super::{System, search};
use crate::proof::Case;

/// The interval has at least this many segments, and at most this many values at their ends.
const LEAST_SEGMENTS: f64 = 64.0;
const MOST_SEGMENTS: usize = 512;
const MOST_VALUES: usize = 1200;
const MOST_HALVINGS: usize = 12;
/// It is added to a vector to make it positive.
const FLOOR: Interval = Interval::point(1e-100);

struct Segment {
    /// Of the parameter of its stretch.
    span: Interval,
    length: Interval,
    stretch: usize,
    rates: Vec<TaylorModel>,
}

/// For each entry of the state and each row of the problem, the most error that a residual of 1
/// causes. It holds for the problem linearised anywhere within `radii` of the trial function's
/// state.
pub(crate) fn response(case: &mut Case, system: &System, radii: &[f64]) -> Option<Matrix> {
    let (size, near) = (system.state.len(), near_state(case, system, radii)?);
    let rates = case.facts.graph().substitute(&system.rates, &near);
    let segments = segments(case, system, &rates)?;
    let cross = |segment: &Segment| Crossing::new(&segment.rates, size, segment.length);
    let crossings: Vec<Crossing> = segments.par_iter().map(cross).collect::<Option<_>>()?;

    let values = size * (segments.len() + 1);
    let (mut d, mut f) =
        (Matrix::zero(values, values), Matrix::zero(values, case.problem.rows().len()));
    for (index, crossing) in crossings.iter().enumerate() {
        for i in 0..size {
            let row = size * (index + 1) + i;
            d[(row, row)] = Interval::ONE;
            (0..size).for_each(|j| d[(row, size * index + j)] = -crossing.transition[(i, j)]);
            (0..f.columns).for_each(|j| f[(row, j)] = crossing.forced[(i, j)]);
        }
    }
    for (row, constraint) in system.constraints.iter().enumerate() {
        f[(row, constraint.row)] = Interval::ONE;
        for reading in &constraint.readings {
            let node = segments.partition_point(|segment| segment.stretch < reading.stop);
            let slopes = case.facts.graph().substitute(&reading.slopes, &near);
            let slopes = case.facts.certifier.on_cells(&slopes, &reading.chart, &[Vec::new()])?;
            (0..size).for_each(|j| d[(row, size * node + j)] = slopes[0][j].range());
        }
    }
    let at_nodes = solution_bound(&d, &f, radii)?;
    let peak = |(index, crossing): (usize, &Crossing)| {
        crossing.peak(&at_nodes.slice(size * index..size * (index + 1)))
    };
    let peaks = crossings.par_iter().enumerate().map(peak);
    peaks.reduce_with(|a, b| a.combined(&b, Interval::max)).filter(Matrix::is_defined)
}

/// For each entry of the state, what stands for any value within its radius of the trial function's.
fn near_state(case: &mut Case, system: &System, radii: &[f64]) -> Option<HashMap<Expr, Expr>> {
    let mut near = HashMap::new();
    for entry in system.watched(case.facts.graph()) {
        let ((field, derivative), radius) = (system.state[entry], radii[entry]);
        let function = case.smooth_fields().ok()?[field];
        let offset = case.facts.certifier.any_in(Interval::new(-radius, radius));
        let graph = case.facts.graph();
        let value = graph.derive(function, derivative).ok()?;
        near.insert(graph.field(field, derivative), graph.add(value, offset));
    }
    Some(near)
}

/// Segments that tile the stretches, in order. They are short where the solution can change fast.
fn segments(case: &Case, system: &System, rates: &[Expr]) -> Option<Vec<Segment>> {
    let size = system.state.len();
    let enclose = |stretch: usize, spans: Vec<Interval>| {
        let (chart, length): &(Chart, Interval) = &system.stretches[stretch];
        let cells: Vec<_> = spans.iter().map(|&span| vec![span]).collect();
        let segment = |(span, rates): (Interval, _)| {
            let share = Interval::point(span.upper()) - Interval::point(span.lower());
            Segment { span, length: share * *length, stretch, rates }
        };
        let models = case.facts.certifier.on_cells(rates, chart, &cells)?;
        Some(spans.into_iter().zip(models).map(segment).collect::<Vec<_>>())
    };
    let total: f64 = system.stretches.iter().map(|stretch| stretch.1.upper()).sum();
    let (most, mut segments) = (MOST_SEGMENTS.min(MOST_VALUES / size), Vec::new());
    for (stretch, (_, length)) in system.stretches.iter().enumerate() {
        let count = (LEAST_SEGMENTS.min(most as f64) * length.upper() / total).ceil().max(1.0);
        let span = |index: u32| Interval::new(index as f64 / count, (index + 1) as f64 / count);
        segments.extend(enclose(stretch, (0..count as u32).map(span).collect())?);
    }
    for _ in 0..MOST_HALVINGS {
        let stiffness = |s: &Segment| search::stiffness(&jacobian(&s.rates, size), s.length);
        let chosen = search::to_halve(segments.par_iter().map(stiffness).collect(), most);
        if chosen.is_empty() {
            break;
        }
        let mut halves = vec![Vec::new(); system.stretches.len()];
        for index in chosen {
            let halved = segments.remove(index);
            halves[halved.stretch].extend(halved.span.halves()?);
        }
        for (stretch, spans) in halves.into_iter().enumerate() {
            segments.extend(enclose(stretch, spans)?);
        }
    }
    let position = |segment: &Segment| (segment.stretch, segment.span.lower().to_bits());
    segments.sort_by_key(position);
    Some(segments)
}

/// For each column of `f`, a bound on `|e|` wherever `|D e| <= f`, for every matrix in `d`. The
/// `scales` of the entries of the state only help the search.
fn solution_bound(d: &Matrix, f: &Matrix, scales: &[f64]) -> Option<Matrix> {
    (d.is_defined() && f.is_defined()).then_some(())?;
    let x = search::inverse(d, scales)?;
    let minus_d = d.transposed().map(|entry| -entry);
    let c = (&minus_d * &x.transposed()).plus_identity().magnitudes().transposed();
    geometric_sum(&c, &(&x.magnitudes() * f).map(|entry| entry + FLOOR))
}
