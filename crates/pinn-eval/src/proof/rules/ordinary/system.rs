//! Equations in one coordinate, read as `y' = F(t, y)` with as many conditions as `y` has entries.
//!
//! The state `y` lists each field and its derivatives below the highest. The equations must be
//! `M(t, y) z + g(t, y) = 0` in the highest derivatives `z`. A trial function with residuals `r`
//! then has `y' = F(t, y) + S r`, where `S` holds the inverse of `M`.

use std::collections::HashMap;

use pinn_expr::{Derivative, Expr, Function, Graph, Node, Op, Variable};
use pinn_geometry::{Chart, Overlap};
use pinn_interval::Interval;
use pinn_problem::Problem;

use crate::proof::form::jumps_with_field;
use crate::proof::{Facts, Refusal};

/// The most entries of a state. The work grows with the cube of their number.
const MOST_ENTRIES: usize = 24;

/// What a condition takes from the state at one point.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    /// Among the ends of [`System::stretches`].
    pub stop: usize,
    pub chart: Chart,
    /// The partial derivatives in the entries of the state.
    pub slopes: Vec<Expr>,
}

/// A condition at one point, or one that joins the two ends.
#[derive(Clone, Debug)]
pub(crate) struct Constraint {
    /// Among [`Problem::rows`].
    pub row: usize,
    pub readings: Vec<Reading>,
}

/// A system of ordinary differential equations with its conditions.
#[derive(Clone, Debug)]
pub(crate) struct System {
    /// The field and the derivative of each entry.
    pub state: Vec<(usize, Derivative)>,
    /// Row by row, `A = F_y`. Then `S`, with a column for each of [`Problem::rows`].
    pub rates: Vec<Expr>,
    /// The interval, cut at every point that has a condition: each part and its length.
    pub stretches: Vec<(Chart, Interval)>,
    pub constraints: Vec<Constraint>,
}

impl System {
    pub fn of(facts: &mut Facts, problem: &Problem) -> Result<Self, Refusal> {
        if problem.domain().dimension() != 1 || !problem.domain().is_box() {
            return Err("the domain is not an interval".into());
        }
        if let Some(row) = problem.rows().iter().find(|r| jumps_with_field(facts.graph(), r.1)) {
            return Err(format!("`{}` may jump as the solution changes", row.0));
        }
        let equations: Vec<Expr> = problem.equations().iter().map(|e| e.residual).collect();
        let mut highest = vec![Derivative::VALUE; equations.len()];
        for (field, derivative) in facts.graph().jets(&equations) {
            highest[field] = highest[field].max(derivative);
        }
        if highest.contains(&Derivative::VALUE) {
            return Err("no rule covers an unknown that has no derivative".into());
        }
        let below = |field: usize| highest[field].below().into_iter().map(move |d| (field, d));
        let state: Vec<_> = (0..highest.len()).flat_map(below).collect();
        if state.len() > MOST_ENTRIES {
            return Err(format!("the orders of the equations add up to over {MOST_ENTRIES}"));
        }
        let rates = rates(facts, &equations, &highest, &state, problem.rows().len()).ok_or(
            "the equations are not linear in their highest derivatives, with factors that do not jump",
        )?;
        let (stretches, constraints) = conditions(facts, problem, &state)
            .filter(|(_, constraints)| constraints.len() == state.len())
            .ok_or_else(|| {
                let count = state.len();
                format!("the equations need exactly {count} conditions on their lower derivatives")
            })?;
        Ok(Self { state, rates, stretches, constraints })
    }

    /// By field, its entry in the state.
    pub fn values(&self) -> Vec<usize> {
        (0..self.state.len()).filter(|&entry| self.state[entry].1 == Derivative::VALUE).collect()
    }

    /// The same, with the column of `S` of each equation multiplied by one of `residuals`.
    pub fn with_residuals(&self, graph: &mut Graph, residuals: &[Expr]) -> Self {
        let (mut system, size) = (self.clone(), self.state.len());
        for inputs in system.rates[size * size..].chunks_mut(self.rates.len() / size - size) {
            for (input, &residual) in inputs.iter_mut().zip(residuals) {
                *input = graph.mul(*input, residual);
            }
        }
        system
    }

    /// The entries of the state on which the linearised problem depends. A linear one has none.
    pub fn watched(&self, graph: &Graph) -> Vec<usize> {
        let slopes = self.readings().flat_map(|reading| &reading.slopes);
        let found = graph.jets(&slopes.chain(&self.rates).copied().collect::<Vec<_>>());
        (0..self.state.len()).filter(|&entry| found.contains(&self.state[entry])).collect()
    }

    /// Whether the conditions are linear, and all at one point.
    pub fn has_initial_values(&self, graph: &Graph) -> bool {
        let first = self.constraints[0].readings[0].stop;
        self.readings().all(|reading| {
            reading.stop == first && reading.slopes.iter().all(|&slope| !graph.has_field(slope))
        })
    }

    fn readings(&self) -> impl Iterator<Item = &Reading> {
        self.constraints.iter().flat_map(|constraint| &constraint.readings)
    }
}

/// The partial derivatives of `expr` in `entries`.
fn slopes(facts: &mut Facts, expr: Expr, entries: &[(usize, Derivative)]) -> Option<Vec<Expr>> {
    let slope = |&(field, derivative): &(usize, Derivative)| {
        facts.slope(expr, Variable::Field(field, derivative)).ok()
    };
    entries.iter().map(slope).collect()
}

/// [`System::rates`], for a problem with this many `rows`.
fn rates(
    facts: &mut Facts,
    equations: &[Expr],
    highest: &[Derivative],
    state: &[(usize, Derivative)],
    rows: usize,
) -> Option<Vec<Expr>> {
    let highest: Vec<_> = highest.iter().copied().enumerate().collect();
    let mass = equations.iter().map(|&equation| slopes(facts, equation, &highest));
    let (mass, graph) = (mass.collect::<Option<Vec<_>>>()?, facts.graph());
    // A jump in a factor is usually meant as an interface, which the equation does not describe.
    let jumps = |expr| match *graph.node(expr) {
        Node::Apply(op, _) => op.is_branch() || op == Op::Call(Function::Atan2),
        Node::Variable(Variable::Field(field, derivative)) => highest[field].1 == derivative,
        _ => false,
    };
    (!graph.walk(&mass.concat()).into_iter().any(jumps)).then_some(())?;
    let zeros: HashMap<_, _> =
        highest.iter().map(|&(field, d)| (graph.field(field, d), Expr::ZERO)).collect();
    let (lower, inverse) = (graph.substitute(equations, &zeros), inverse(facts, mass)?);

    let (mut jacobian, mut inputs) = (Vec::new(), Vec::new());
    for &(field, derivative) in state {
        let next = (field, derivative.then(0)?);
        let (rate, mut input) = if next == highest[field] {
            let opposite = facts.dot(&inverse[field], &lower);
            (facts.graph().neg(opposite), inverse[field].clone())
        } else {
            (facts.graph().field(next.0, next.1), Vec::new())
        };
        input.resize(rows, Expr::ZERO);
        jacobian.extend(slopes(facts, rate, state)?);
        inputs.extend(input);
    }
    Some([jacobian, inputs].concat())
}

/// By Gauss and Jordan. The result is undefined wherever a pivot is 0.
fn inverse(facts: &mut Facts, mut matrix: Vec<Vec<Expr>>) -> Option<Vec<Vec<Expr>>> {
    let size = matrix.len();
    for (i, row) in matrix.iter_mut().enumerate() {
        row.extend((0..size).map(|j| if i == j { Expr::ONE } else { Expr::ZERO }));
    }
    for k in 0..size {
        let chosen = (k..size).find(|&i| facts.reduced(matrix[i][k]) != Expr::ZERO)?;
        matrix.swap(k, chosen);
        let (graph, pivot) = (facts.graph(), matrix[k][k]);
        let divided =
            |&entry: &Expr| if entry == Expr::ZERO { entry } else { graph.div(entry, pivot) };
        let pivots: Vec<Expr> = matrix[k].iter().map(divided).collect();
        for row in matrix.iter_mut().filter(|row| row[k] != Expr::ZERO) {
            let factor = row[k];
            for (entry, &pivot) in row.iter_mut().zip(&pivots).filter(|(_, p)| **p != Expr::ZERO) {
                let product = graph.mul(factor, pivot);
                *entry = graph.sub(*entry, product);
            }
        }
        matrix[k] = pivots;
    }
    Some(matrix.into_iter().map(|row| row[size..].to_vec()).collect())
}

type Stretches = Vec<(Chart, Interval)>;

/// `None` if a condition holds a highest derivative, or its points cannot be told.
fn conditions(
    facts: &mut Facts,
    problem: &Problem,
    state: &[(usize, Derivative)],
) -> Option<(Stretches, Vec<Constraint>)> {
    let places = problem.conditions().iter().map(|condition| condition.place.charts(facts.graph()));
    let places: Vec<Vec<Chart>> = places.collect();
    let is_point = |c: &Chart| c.parameters.is_empty() && c.overlap(&[]) == Overlap::Whole;
    places.iter().flatten().all(is_point).then_some(())?;
    let stops = stops(facts, places.iter().flatten().map(|chart| chart.coordinates[0]))?;

    let (mut constraints, rows) = (Vec::new(), problem.rows());
    for (row, &(_, residual)) in rows.iter().enumerate().skip(problem.equations().len()) {
        facts.graph().jets(&[residual]).iter().all(|e| state.contains(e)).then_some(())?;
        let slopes = slopes(facts, residual, state)?;
        let Some(points) = places.get(row - problem.equations().len()) else {
            // The slopes of a periodic row are constant, so one chart serves both ends.
            let chart = problem.periodic()[0].place.charts(facts.graph()).pop()?;
            let opposite = slopes.iter().map(|&slope| facts.graph().neg(slope)).collect();
            let high = Reading { stop: stops.len() - 1, chart: chart.clone(), slopes: opposite };
            let readings = vec![Reading { stop: 0, chart, slopes }, high];
            constraints.push(Constraint { row, readings });
            continue;
        };
        for chart in points {
            let stop = stops.iter().position(|&at| is_same(facts, at, chart.coordinates[0]))?;
            let reading = Reading { stop, chart: chart.clone(), slopes: slopes.clone() };
            constraints.push(Constraint { row, readings: vec![reading] });
        }
    }
    let stretch = |ends: &[Expr]| {
        let graph = facts.graph();
        let (length, fraction) = (graph.sub(ends[1], ends[0]), graph.variable(Variable::Slot(0)));
        let (mut chart, step) =
            (problem.domain().charts(graph).pop()?, graph.mul(length, fraction));
        chart.coordinates = vec![graph.add(ends[0], step)];
        Some((chart, facts.enclose(length))).filter(|(_, length)| length.lower() > 0.0)
    };
    Some((stops.windows(2).map(stretch).collect::<Option<_>>()?, constraints))
}

/// The low end, the distinct `points` that are not ends in about rising order, and the high end.
fn stops(facts: &mut Facts, points: impl Iterator<Item = Expr>) -> Option<Vec<Expr>> {
    let mut stops = vec![facts.bounds[0].0, facts.bounds[0].1];
    for point in points {
        if !stops.iter().any(|&stop| is_same(facts, stop, point)) {
            let (value, inner) = (facts.constant(point)?.middle(), &stops[1..stops.len() - 1]);
            let before = inner.partition_point(|&stop| facts.enclose(stop).middle() < value);
            stops.insert(1 + before, point);
        }
    }
    Some(stops)
}

fn is_same(facts: &mut Facts, a: Expr, b: Expr) -> bool {
    let difference = facts.graph().sub(a, b);
    facts.reduced(difference) == Expr::ZERO
}
