//! A rough solution of an initial-value problem on a line, by steps from the end with the data.
//!
//! Nothing in the data tells how large such a solution grows or how often it turns, and Newton's
//! method from a constant finds an equilibrium instead. This gives the scales and a start.

mod error;
mod march;
mod midpoint;

use pinn_expr::{Derivative, Expr, Graph, Tape, Variable};
use pinn_geometry::{End, Points};

use self::march::March;
use self::midpoint::Jets;
use crate::{Measurements, Problem, Scales};

/// The share of its size below which a value's error is not taken relative to itself.
const FLOOR: f64 = 1e-3;
/// The share of the interval that counts as right after the start.
const EARLY: f64 = 0.02;
const MOST_FIELDS: usize = 40;

/// The fields at some points along the line.
#[derive(Clone, Debug)]
pub struct Trajectory {
    jets: Jets,
    /// Where the conditions hold.
    start: End,
    /// Rising, from one end to the other.
    places: Vec<f64>,
    /// By field, then by place.
    values: Vec<Vec<f64>>,
}

/// The end of the line at which all the conditions hold, if there is one.
fn starting_end(problem: &Problem) -> Option<End> {
    let is_plain =
        problem.domain().dimension() == 1 && problem.periodic().is_empty() && !problem.is_inverse();
    let mut faces = problem.conditions().iter().map(|condition| condition.place.whole_faces());
    let first = faces.next().filter(|_| is_plain)??;
    (first.len() == 1 && faces.all(|other| other.as_ref() == Some(&first))).then(|| first[0].end)
}

/// The residuals of the equations, and those of the conditions.
fn residuals(problem: &Problem) -> [Vec<Expr>; 2] {
    [
        problem.equations().iter().map(|equation| equation.residual).collect(),
        problem.conditions().iter().map(|condition| condition.residual).collect(),
    ]
}

/// From the coordinate, the normal and the jets to `residuals` and their slopes.
fn tape(graph: &mut Graph, jets: &Jets, residuals: &[Expr]) -> Option<Tape> {
    let inputs = [Variable::Coordinate(0), Variable::Normal(0)].iter().chain(&jets.variables);
    let inputs: Vec<Expr> = inputs.map(|&input| graph.variable(input)).collect();
    let outputs = jets.with_slopes(graph, residuals)?;
    Some(Tape::new(graph, &inputs, &outputs))
}

impl Trajectory {
    /// `None` unless the conditions at one end give a start, from which steps reach the other.
    /// `scales` are those that the data suggest.
    pub(crate) fn of(problem: &Problem, scales: &Scales) -> Option<Self> {
        let start = starting_end(problem).filter(|_| scales.sizes.len() <= MOST_FIELDS)?;
        let (mut graph, [equations, conditions]) = (problem.graph().clone(), residuals(problem));
        let floor = |field: usize, order| {
            FLOOR * scales.sizes[field] * scales.wave_numbers[0].powi(order as i32)
        };
        let jets = Jets::of(&graph, &equations, floor)?;
        let state: Vec<Variable> = jets.state().map(|jet| jets.variables[jet]).collect();
        let is_beyond = |variable: &Variable| {
            matches!(variable, Variable::Field(..)) && !state.contains(variable)
        };
        if state.len() != conditions.len() || graph.variables(&conditions).iter().any(is_beyond) {
            return None;
        }

        let (low, high) = problem.domain().bounds()[0];
        let (ends, normal) = start.of((((low, high), -1.0), ((high, low), 1.0)));
        let at_rest = |variable: &Variable| match *variable {
            Variable::Field(field, Derivative::VALUE) => scales.offsets[field],
            _ => 0.0,
        };
        let (conditions, guess) =
            (tape(&mut graph, &jets, &conditions)?, jets.variables.iter().map(at_rest));
        let first = jets.start(
            |jets| conditions.values(&[&[ends.0, normal], jets].concat()),
            guess.collect(),
        )?;
        let equations = tape(&mut graph, &jets, &equations)?;
        let mut path = March { jets: jets.clone(), equations }.run(ends, first)?;
        // A field without a derivative has no value until a step has been solved.
        for jet in jets.values().filter(|&jet| jets.depths[jet].1 == 0) {
            path[0].1[jet] = path[1].1[jet];
        }
        path.sort_by(|a, b| a.0.total_cmp(&b.0));
        path.dedup_by_key(|(place, _)| *place);
        let values =
            jets.values().map(|jet| path.iter().map(|(_, jets)| jets[jet]).collect()).collect();
        Some(Self { jets, start, places: path.iter().map(|(place, _)| *place).collect(), values })
    }

    /// Every field at `points`, by linear interpolation.
    pub fn at(&self, points: &Points) -> Vec<Measurements> {
        let value = |values: &[f64], x: f64| {
            let after = self.places.partition_point(|&place| place < x).clamp(1, values.len() - 1);
            let share =
                (x - self.places[after - 1]) / (self.places[after] - self.places[after - 1]);
            values[after - 1] + share * (values[after] - values[after - 1])
        };
        let of_field = |(field, values): (usize, &Vec<f64>)| Measurements {
            field,
            points: points.clone(),
            values: points.iter().map(|point| value(values, point[0])).collect(),
        };
        self.values.iter().enumerate().map(of_field).collect()
    }

    /// Whether a third of the steps were needed right after the start.
    pub(crate) fn starts_fast(&self) -> bool {
        let (low, high) = (self.places[0], self.places[self.places.len() - 1]);
        let start = self.start.of((low, high));
        let early =
            self.places.iter().filter(|&place| (place - start).abs() < EARLY * (high - low));
        3 * early.count() > self.places.len()
    }

    /// The least and the largest value of `field`.
    pub(crate) fn range(&self, field: usize) -> (f64, f64) {
        let values = self.values[field].iter();
        values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &value| {
            (low.min(value), high.max(value))
        })
    }

    /// How far `field` moves up and down in all.
    pub(crate) fn variation(&self, field: usize) -> f64 {
        self.values[field].windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum()
    }
}
