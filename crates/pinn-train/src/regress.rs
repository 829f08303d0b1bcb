//! The constants with which a given function comes closest to satisfying a problem.
//!
//! The function stays fixed, so a trial of the constants costs one tape at a few points. That makes
//! it cheap to come from many orders of magnitude away.

use pinn_expr::{Expr, Tape, Variable};
use pinn_geometry::Points;
use pinn_loss::Collocation;
use pinn_net::Trial;
use pinn_problem::Problem;

use crate::dense::{dot, modes};

const STEPS: usize = 60;
const MOST_POINTS: usize = 256;
/// A scan tries this many values a decade, over this many decades either side of 1.
const A_DECADE: i32 = 4;
const DECADES: i32 = 24;
/// Keeps a residual that can be met exactly from outweighing all others.
const FLOOR: f64 = 1e-8;
/// A scan must divide the geometric mean of the squares by this to be followed.
const WORTH_A_JUMP: f64 = 1.2;

/// One residual that holds constants.
#[derive(Debug)]
struct Row {
    /// From the other variables and then all constants, to the residual and its slope by each.
    tape: Tape,
    /// The other variables, point by point.
    known: Vec<Vec<f64>>,
}

/// The residuals of a problem that hold constants and no field without measurements.
#[derive(Debug)]
pub struct Regression {
    rows: Vec<Row>,
    /// By constant: whether it is in any row, and whether it is in one other than linearly.
    is_held: Vec<bool>,
    is_curved: Vec<bool>,
}

impl Row {
    /// At each point, the residual and then its slopes.
    fn at(&self, constants: &[f64]) -> Vec<Vec<f64>> {
        self.known.iter().map(|known| self.tape.values(&[known, constants].concat())).collect()
    }

    /// The sum of squares, kept away from 0.
    fn size(values: &[Vec<f64>], constants: &[f64]) -> f64 {
        let square = |values: &Vec<f64>| {
            let terms =
                values[1..].iter().zip(constants).map(|(slope, value)| (slope * value).powi(2));
            values[0] * values[0] + FLOOR * terms.filter(|term| term.is_finite()).sum::<f64>()
        };
        values.iter().map(square).sum::<f64>() + 1e-280
    }
}

impl Regression {
    /// Evaluates `trial` at `points`. Rows that it cannot be applied to are left out.
    pub fn new(problem: &Problem, trial: &Trial, points: &Collocation) -> Self {
        let count = problem.fit().len();
        let mut regression =
            Self { rows: Vec::new(), is_held: vec![false; count], is_curved: vec![false; count] };
        let inside = problem.equations().iter().map(|_| points.interior());
        let places = inside.chain((0..problem.conditions().len()).map(|i| points.of_condition(i)));
        for (residual, points) in problem.rows_with_constants().into_iter().zip(places) {
            regression.add(problem, trial, residual, points);
        }
        regression
    }

    fn add(&mut self, problem: &Problem, trial: &Trial, residual: Expr, at: &Points) -> Option<()> {
        let mut graph = problem.graph().clone();
        let (held, others): (Vec<_>, Vec<_>) = (graph.variables(&[residual]).into_iter())
            .partition(|variable| matches!(variable, Variable::Constant(_)));
        let is_known = |variable: &Variable| match *variable {
            Variable::Field(field, _) => problem.data().iter().any(|data| data.field == field),
            _ => true,
        };
        (!held.is_empty() && others.iter().all(is_known)).then_some(())?;
        let mut inputs: Vec<Expr> = others.into_iter().map(|other| graph.variable(other)).collect();
        let known = trial.evaluator(&graph, &inputs).ok()?.values(at);
        let known = known.chunks(inputs.len()).step_by(at.len().div_ceil(MOST_POINTS));
        let (known, mut outputs) = (known.map(<[f64]>::to_vec).collect(), vec![residual]);
        for index in 0..self.is_held.len() {
            let constant = Variable::Constant(index);
            let slope = graph.partials(&[residual], constant).ok()?[0];
            self.is_held[index] |= held.contains(&constant);
            self.is_curved[index] |= graph.variables(&[slope]).contains(&constant);
            inputs.push(graph.variable(constant));
            outputs.push(slope);
        }
        self.rows.push(Row { tape: Tape::new(&graph, &inputs, &outputs), known });
        Some(())
    }

    /// By constant, whether the regression says anything about it.
    pub fn is_held(&self) -> &[bool] {
        &self.is_held
    }

    /// The best values that can be found from `start`.
    pub fn solve(&self, start: &[f64]) -> Vec<f64> {
        let mut best = self.descend(start.to_vec());
        let curved: Vec<usize> = (0..best.len()).filter(|&index| self.is_curved[index]).collect();
        for &index in curved.iter().chain(&curved) {
            // A descent may have run off to where nothing matters any more, so the start counts too.
            for from in [best.clone(), start.to_vec()] {
                let other = self.descend(self.scan(from, index));
                if self.cost(&other) + WORTH_A_JUMP.ln() < self.cost(&best) {
                    best = other;
                }
            }
        }
        best
    }

    /// The sum of the logarithms of the rows' squares, which no row's units can tilt.
    fn cost(&self, constants: &[f64]) -> f64 {
        let cost: f64 =
            self.rows.iter().map(|row| Row::size(&row.at(constants), constants).ln()).sum();
        if cost.is_nan() { f64::INFINITY } else { cost }
    }

    /// `constants` with the best of all magnitudes at `index`. Its sign changes only for a gain.
    fn scan(&self, constants: Vec<f64>, index: usize) -> Vec<f64> {
        let mut best = (self.cost(&constants), constants.clone());
        for sign in [1f64, -1.0].map(|sign| sign * constants[index].signum()) {
            for step in -DECADES * A_DECADE..=DECADES * A_DECADE {
                let mut other = constants.clone();
                other[index] = sign * 10f64.powf(f64::from(step) / f64::from(A_DECADE));
                let cost = self.cost(&other);
                if cost + 1e-6 < best.0 {
                    best = (cost, other);
                }
            }
        }
        best.1
    }

    /// Levenberg-Marquardt, with each row weighted by its current size.
    fn descend(&self, mut constants: Vec<f64>) -> Vec<f64> {
        let mut cost = self.cost(&constants);
        for _ in 0..STEPS {
            let (terms, mut columns) = self.linearised(&constants);
            let lengths: Vec<f64> =
                columns.iter().map(|column| dot(column, column).sqrt()).collect();
            for (column, &length) in columns.iter_mut().zip(&lengths) {
                column
                    .iter_mut()
                    .for_each(|slope| *slope = if length > 0.0 { *slope / length } else { 0.0 });
            }
            let (modes, gradient) =
                (modes(&columns), columns.iter().map(|column| dot(column, &terms)));
            let gradient: Vec<f64> = gradient.collect();
            let moved = |power: i32| {
                let mut moved = constants.clone();
                for mode in &modes {
                    let along = dot(&mode.direction, &gradient) / (mode.square + 10f64.powi(power));
                    for ((value, unit), length) in
                        moved.iter_mut().zip(&mode.direction).zip(&lengths)
                    {
                        *value -= if *length > 0.0 { along * unit / length } else { 0.0 };
                    }
                }
                Some((self.cost(&moved), moved)).filter(|moved| moved.0 < cost - 1e-6)
            };
            let Some(better) = (-10..8).find_map(moved) else { break };
            (cost, constants) = better;
        }
        constants
    }

    /// The weighted residuals, and their slopes by each constant.
    fn linearised(&self, constants: &[f64]) -> (Vec<f64>, Vec<Vec<f64>>) {
        let mut columns = vec![Vec::new(); 1 + constants.len()];
        for row in &self.rows {
            let values = row.at(constants);
            let size = Row::size(&values, constants).sqrt();
            for (index, column) in columns.iter_mut().enumerate() {
                column.extend(values.iter().map(|values| values[index] / size));
            }
        }
        (columns.remove(0), columns)
    }
}
