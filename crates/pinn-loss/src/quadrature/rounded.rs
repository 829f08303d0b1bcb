//! Values together with how far rounding may have moved them.
//!
//! A good residual is a small difference of large terms. Without its rounding error, refinement
//! would chase noise, and the noise of a singular exact solution would seem to diverge.

use std::collections::HashMap;

use pinn_expr::{Expr, Function, Graph, Node};
use pinn_geometry::{Cell, Points, Rng, Sampler};
use pinn_net::{Evaluator, NetError, Trial};

/// The points at which a network's noise is measured.
const NOISE_POINTS: usize = 64;
/// The share of the cell between the values of one such measurement.
const NOISE_STEP: f64 = 1e-8;

/// Some expressions of a trial function.
#[derive(Debug)]
pub(super) struct Rounded<'a> {
    evaluator: Evaluator<'a>,
    pub count: usize,
    /// The noise of each, if it was measured. If not, further rows bound it at each point.
    measured: Option<Vec<f64>>,
    /// About how many operations one point takes.
    pub cost: usize,
}

impl<'a> Rounded<'a> {
    /// `rows` hold fields only if `trial` is a network.
    pub fn new(
        graph: &mut Graph,
        trial: &'a Trial,
        rows: &[Expr],
        cell: &Cell,
    ) -> Result<Self, NetError> {
        let count = rows.len();
        if let Trial::Network(network) = trial
            && rows.iter().any(|&row| graph.has_field(row))
        {
            let evaluator = trial.evaluator(graph, rows)?;
            let measured = Some(measure_noise(&evaluator, count, cell));
            // The kernel multiplies about this many weights in the time of one step of a tape.
            const WEIGHTS_A_STEP: usize = 40;
            let network = network.weights.len() * (cell.spans().len() + 2) / WEIGHTS_A_STEP;
            return Ok(Self { evaluator, count, measured, cost: network + graph.walk(rows).len() });
        }
        let rows = [rows, &error_bounds(graph, rows)].concat();
        let (evaluator, cost) = (trial.evaluator(graph, &rows)?, graph.walk(&rows).len());
        Ok(Self { evaluator, count, measured: None, cost })
    }

    pub fn has_network(&self) -> bool {
        self.measured.is_some()
    }

    /// Each value and its noise, point by point. A value that is all noise is 0.
    pub fn at(&self, points: &Points) -> Vec<(f64, f64)> {
        let width = if self.has_network() { self.count } else { 2 * self.count };
        let values = self.evaluator.values(points);
        let with_noise = |rows: &[f64], index: usize| {
            let (value, noise) = match &self.measured {
                Some(noise) => (rows[index], noise[index]),
                None => (rows[index], f64::EPSILON * rows[self.count + index]),
            };
            let noise = if noise.is_finite() { noise } else { 0.0 };
            if value.abs() <= noise { (0.0, 2.0 * noise) } else { (value, noise) }
        };
        let of_point = |rows| (0..self.count).map(move |index| with_noise(rows, index));
        values.chunks(width).flat_map(of_point).collect()
    }
}

/// The first-order rounding error of each row, in units of the machine epsilon.
fn error_bounds(graph: &mut Graph, rows: &[Expr]) -> Vec<Expr> {
    let mut bounds: HashMap<Expr, Expr> = HashMap::new();
    for expr in graph.walk(rows) {
        let bound = match *graph.node(expr) {
            _ if graph.constant_value(expr).is_some() => Expr::ZERO,
            Node::Apply(op, [a, b, c, d]) if op.is_branch() => {
                graph.apply(op, &[a, b, bounds[&c], bounds[&d]])
            }
            Node::Apply(op, operands) => {
                let mut terms = vec![graph.call(Function::Abs, expr)];
                for index in (0..op.arity()).filter(|&i| bounds[&operands[i]] != Expr::ZERO) {
                    let partial = graph.local_partial(expr, index);
                    let gain = graph.call(Function::Abs, partial);
                    terms.push(graph.mul(gain, bounds[&operands[index]]));
                }
                graph.sum(terms)
            }
            _ => Expr::ZERO,
        };
        bounds.insert(expr, bound);
    }
    rows.iter().map(|row| if graph.is_full() { Expr::ZERO } else { bounds[row] }).collect()
}

/// For each row, the upper quartile of third differences over steps so short that only noise is left.
fn measure_noise(evaluator: &Evaluator, count: usize, cell: &Cell) -> Vec<f64> {
    let mut points = Points::new(cell.spans().len());
    for start in cell.sample(NOISE_POINTS, Sampler::LowDiscrepancy, &mut Rng::new(0, 0)).iter() {
        let rows = (0..4).flat_map(|steps| {
            let step = f64::from(steps) * NOISE_STEP;
            start.iter().zip(cell.spans()).map(move |(x, (low, high))| x + step * (high - low))
        });
        let (run, _) = cell.points(&Points::from_rows(start.len(), rows.collect()));
        if run.len() == 4 {
            points.extend(&run);
        }
    }
    let values = evaluator.values(&points);
    let noise = |row: usize| {
        let third =
            |v: &[f64]| v[row] - v[3 * count + row] + 3.0 * (v[2 * count + row] - v[count + row]);
        let mut sizes: Vec<f64> = values.chunks(4 * count).map(|v| third(v).abs()).collect();
        sizes.sort_by(f64::total_cmp);
        sizes.get(3 * sizes.len() / 4).copied().unwrap_or(0.0)
    };
    (0..count).map(noise).collect()
}
