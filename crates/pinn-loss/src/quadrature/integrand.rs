//! A sum of squared residuals times a density, on one cell.

use std::collections::HashMap;

use pinn_expr::{Expr, Graph, Number, Op, Variable};
use pinn_geometry::{Cell, Points};
use pinn_net::Trial;
use pinn_problem::Problem;

use super::landmarks::Landmarks;
use super::rounded::Rounded;
use super::{Sample, Span, Stop};
use crate::{LossError, NotFinite, Weight, describe_point};

/// About how many steps of a tape one integral may take: a few seconds' worth.
const WORK: usize = 1_000_000_000;
/// However costly or cheap the points are, the budget is between these numbers of them.
const POINTS: (usize, usize) = (1 << 18, 1 << 23);

/// An expression, and what a message calls it.
type Named<'a> = (&'a str, Expr);

/// One of the squares.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term<'a> {
    pub name: &'a str,
    pub residual: Expr,
    /// 1 where it counts, and 0 elsewhere.
    pub indicator: Expr,
    pub weight: Weight,
}

#[derive(Debug)]
pub(crate) struct Integrand<'a> {
    problem: &'a Problem,
    trial: &'a Trial,
    residuals: Rounded<'a>,
    weights: Vec<f64>,
    density: Option<(&'a str, Rounded<'a>)>,
    /// The residuals and the density as they were written, for messages.
    sources: Vec<Named<'a>>,
    pub(super) cell: &'a Cell,
    pub(super) spans: Vec<Span>,
    /// The axes along which the cell extends.
    pub(super) axes: Vec<usize>,
    pub(super) landmarks: Landmarks<'a>,
    pub(super) budget: usize,
    pub(super) points_left: usize,
    /// The most points without a value that one batch had, the middle one, and its source.
    undefined: (usize, Points, usize),
}

impl<'a> Integrand<'a> {
    /// `graph` is a clone of the problem's that holds the indicators of `terms`.
    pub fn new(
        problem: &'a Problem,
        mut graph: Graph,
        trial: &'a Trial,
        cell: &'a Cell,
        terms: &[Term<'a>],
        density: Option<Named<'a>>,
    ) -> Result<Self, LossError> {
        let sources: Vec<Named> =
            terms.iter().map(|term| (term.name, term.residual)).chain(density).collect();
        let failed = |cause| LossError::Trial { name: Some(sources[0].0.to_owned()), cause };
        let rows = restricted(&mut graph, cell, terms);
        let rows = trial.substitute(&mut graph, &rows).map_err(failed)?;

        let mut formulas: Vec<Expr> = rows.iter().copied().chain(density.map(|d| d.1)).collect();
        if let Trial::Network(network) = trial {
            formulas.extend(network.form.inputs.iter().chain(&network.form.outputs));
        }
        let (spans, axes) = (cell.spans().to_vec(), cell.free_axes());
        let landmarks = Landmarks::new(&mut graph, &formulas, cell);

        let mut prepare =
            |rows: &[Expr]| Rounded::new(&mut graph, trial, rows, cell).map_err(failed);
        let residuals = prepare(&rows)?;
        let density = density.map(|(key, expr)| prepare(&[expr]).map(|d| (key, d))).transpose()?;
        let corner: Vec<f64> = spans.iter().map(|span| span.0).collect();
        let cost = residuals.cost + density.as_ref().map_or(0, |density| density.1.cost);
        let budget = (WORK / (cost + spans.len())).clamp(POINTS.0, POINTS.1);
        Ok(Self {
            problem,
            trial,
            residuals,
            weights: terms.iter().map(|term| term.weight.get()).collect(),
            density,
            sources,
            cell,
            spans,
            axes,
            landmarks,
            budget,
            points_left: budget,
            undefined: (0, Points::from_rows(cell.spans().len(), cell.position(&corner)), 0),
        })
    }

    /// Makes it one of `count` integrals that share the work of a few.
    pub fn among(mut self, count: usize) -> Self {
        self.budget /= count.div_ceil(4);
        self
    }

    /// The value at each of `points`, which are parameters of its cell.
    pub fn values(&mut self, points: &Points) -> Result<Vec<f64>, LossError> {
        Ok(self.samples(points)?.into_iter().map(|sample| sample.value).collect())
    }

    /// The ends of the cell along `axis`, and the places between them where the value may jump.
    pub fn cuts(&self, axis: usize, scan_points: usize) -> Vec<f64> {
        let centre: Vec<f64> = self.spans.iter().map(|span| span.0.midpoint(span.1)).collect();
        self.landmarks.along(axis, self.spans[axis], &centre, scan_points)
    }

    pub(super) fn has_network(&self) -> bool {
        self.residuals.has_network()
    }

    pub(super) fn renew_budget(&mut self) {
        self.points_left = self.budget;
    }

    /// The values at the points with these coordinates, which count against the budget.
    pub(super) fn at(&mut self, rows: Vec<f64>) -> Result<Vec<Sample>, Stop> {
        let points = Points::from_rows(self.spans.len(), rows);
        self.points_left = self.points_left.checked_sub(points.len()).ok_or(Stop::Budget)?;
        self.samples(&points).map_err(Stop::Fault)
    }

    /// It is 0 where the shapes of the domain leave its cell.
    pub(super) fn samples(&mut self, parameters: &Points) -> Result<Vec<Sample>, LossError> {
        if !self.cell.has_shape() {
            return self.samples_at(parameters);
        }
        let (points, indices) = self.cell.points(parameters);
        let mut samples = vec![Sample::default(); parameters.len()];
        for (index, sample) in indices.into_iter().zip(self.samples_at(&points)?) {
            samples[index] = sample;
        }
        Ok(samples)
    }

    fn samples_at(&mut self, points: &Points) -> Result<Vec<Sample>, LossError> {
        let (residuals, count) = (self.residuals.at(points), self.residuals.count);
        let densities = self.density.as_ref().map(|(key, density)| (*key, density.at(points)));
        let mut samples = Vec::with_capacity(points.len());
        for (index, residuals) in residuals.chunks(count).enumerate() {
            let square = |&(r, noise): &(f64, f64)| Sample {
                value: r * r,
                error: 0.0,
                noise: noise * (2.0 * r.abs() + noise),
            };
            let squares = residuals.iter().map(square).zip(&self.weights);
            let mut sample: Sample = squares.map(|(square, &weight)| square.times(weight)).sum();
            if let Some((key, densities)) = densities.as_ref().filter(|_| sample.value != 0.0) {
                sample = self.weighted(sample, densities[index], key, points.point(index))?;
            }
            samples.push(sample);
        }
        let undefined: Vec<usize> =
            (0..samples.len()).filter(|&i| samples[i].value.is_nan()).collect();
        if undefined.len() > self.undefined.0 {
            let index = undefined[undefined.len() / 2];
            let source = residuals[index * count..][..count].iter().position(|r| r.0.is_nan());
            self.undefined =
                (undefined.len(), points.slice(index..index + 1), source.unwrap_or(count));
        }
        Ok(samples)
    }

    fn weighted(
        &self,
        squares: Sample,
        (density, noise): (f64, f64),
        key: &str,
        point: &[f64],
    ) -> Result<Sample, LossError> {
        if density < 0.0 {
            let cause =
                format!("it is negative at {}", describe_point(self.problem.names(), point));
            return Err(LossError::Density { key: key.to_owned(), cause });
        }
        let mut sample = if density == 0.0 { Sample::default() } else { squares.times(density) };
        sample.noise += if squares.value.is_finite() { noise * squares.value } else { 0.0 };
        Ok(sample)
    }

    /// Why it has no value on a part of its cell.
    pub(super) fn undefined(&self) -> LossError {
        let (_, point, source) = &self.undefined;
        let (name, expr) = self.sources[(self.sources.len() - 1).min(*source)];
        let mut at = Points::new(point.dimension());
        at.push_with_normal(point.point(0), point.normal(0).or(self.cell.normal()));
        NotFinite::trace(self.problem, self.trial, name, expr, &at).into()
    }
}

/// Each residual with the normal of `cell` filled in, and 0 where its indicator is.
fn restricted(graph: &mut Graph, cell: &Cell, terms: &[Term]) -> Vec<Expr> {
    let where_indicated = |term: &Term| match term.indicator {
        Expr::ONE => term.residual,
        indicator => graph.apply(Op::IfLess, &[Expr::ZERO, indicator, term.residual, Expr::ZERO]),
    };
    let rows: Vec<Expr> = terms.iter().map(where_indicated).collect();
    let component = |(axis, &value): (usize, &f64)| {
        (graph.variable(Variable::Normal(axis)), graph.number(Number::from(value as i32)))
    };
    let normal = cell.normal().unwrap_or_default().iter().enumerate();
    let normal: HashMap<Expr, Expr> = normal.map(component).collect();
    graph.substitute(&rows, &normal)
}
