//! A problem's rows, lowered for one form of trial function, and their weights.

use std::collections::HashMap;
use std::ops::Range;

use pinn_expr::{Derivative, Expr, Graph, Number, Variable};
use pinn_problem::{Measurements, Problem, Scales};
use pinn_symbolic::{LowerError, Program, TrialForm, lower};

use crate::{LossError, Weight};

/// What multiplies the mean square of each unscaled residual of [`Problem::rows`], and then of
/// each field of [`Problem::data`].
#[derive(Clone, Debug, PartialEq)]
pub struct RowWeights(pub Vec<Weight>);

impl RowWeights {
    /// One weight for all the equations, and one for all the conditions.
    pub fn uniform(problem: &Problem, residual_weight: Weight, boundary_weight: Weight) -> Self {
        let mut weights = vec![residual_weight; problem.equations().len()];
        weights.resize(problem.rows().len() + problem.data().len(), boundary_weight);
        Self(weights)
    }

    /// Divides each residual by its natural size at these wave numbers. The conditions then count
    /// `emphasis` times as much.
    pub fn natural(
        problem: &Problem,
        scales: &Scales,
        wave_numbers: &[f64],
        emphasis: f64,
    ) -> Self {
        let weight = |row| {
            let emphasis = if row < problem.equations().len() { 1.0 } else { emphasis };
            inverse_square(emphasis, scales.response(row, wave_numbers))
        };
        let measured =
            problem.data().iter().map(|data| inverse_square(1.0, scales.sizes[data.field]));
        Self((0..problem.rows().len()).map(weight).chain(measured).collect())
    }

    /// For [`Programs::smoothing`]. Against the data, curvature counts `smoothing`.
    pub fn smoothing(problem: &Problem, scales: &Scales, smoothing: f64) -> Self {
        let weight = |(field, derivative): (usize, Derivative)| {
            let along = derivative.axes().map(|axis| scales.lowest_wave_numbers[axis]);
            inverse_square(smoothing, scales.sizes[field] * along.product::<f64>())
        };
        let mut rest = Self::natural(problem, scales, &scales.wave_numbers, 1.0).0;
        for (row, weight) in rest.iter_mut().enumerate() {
            if problem.holds_constant(row) {
                *weight = inverse_square(f64::MIN_POSITIVE, 1.0);
            }
        }
        let rest = rest.split_off(problem.equations().len());
        Self(roughness(problem).map(weight).chain(rest).collect())
    }
}

fn inverse_square(factor: f64, size: f64) -> Weight {
    Weight::new(factor * size.powi(-2)).unwrap_or(Weight::ONE)
}

/// The slope and the curvature of each field along each axis.
fn roughness(problem: &Problem) -> impl Iterator<Item = (usize, Derivative)> {
    let (fields, axes) = (problem.names().fields.len(), problem.domain().dimension());
    let along =
        move || (0..axes).flat_map(|axis| [1, 2].map(|order| Derivative::along(vec![axis; order])));
    (0..fields).flat_map(move |field| along().flatten().map(move |derivative| (field, derivative)))
}

/// The rows that are evaluated at one set of points.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub program: Program,
    /// Among the [`RowWeights`].
    pub rows: Range<usize>,
    /// Expressions of another trial function, whose values the program takes as given.
    pub given: Vec<Expr>,
    /// If there are any, the one row is a field plus a given value, which they are taken from.
    pub measured: Option<Measurements>,
}

/// A program for the equations together, for each condition, for each periodic axis, and for each
/// measured field.
#[derive(Clone, Debug)]
pub struct Programs {
    pub(crate) groups: Vec<Group>,
    /// Holds the given expressions.
    pub(crate) graph: Graph,
    /// How many unknown constants follow the network's weights.
    pub(crate) constants: usize,
}

fn residuals(problem: &Problem) -> Vec<Expr> {
    problem.rows().into_iter().map(|(_, residual)| residual).collect()
}

impl Programs {
    /// The problem's own residuals.
    pub fn new(problem: &Problem, form: &TrialForm) -> Result<Self, LossError> {
        Self::build(problem, problem.graph().clone(), form, &residuals(problem), false)
    }

    /// The same with the constants of `[fit]` free. Each is one more weight after the network's:
    /// its change, in units of its natural size.
    pub fn fitting(
        problem: &Problem,
        form: &TrialForm,
        scales: &Scales,
    ) -> Result<Self, LossError> {
        let (mut graph, mut form, mut free) =
            (problem.graph().clone(), form.clone(), HashMap::new());
        for (index, (constant, &size)) in problem.fit().iter().zip(&scales.constants).enumerate() {
            let [value, size] = [constant.value, size].map(|value| {
                Number::from_f64(value).map_or(Expr::ZERO, |number| graph.number(number))
            });
            let weight = graph.field(form.outputs.len(), Derivative::VALUE);
            let change = graph.mul(size, weight);
            free.insert(graph.variable(Variable::Constant(index)), graph.add(value, change));
            form.outputs.push(weight);
        }
        let rows = graph.substitute(&problem.rows_with_constants(), &free);
        Ok(Self { constants: free.len(), ..Self::build(problem, graph, &form, &rows, false)? })
    }

    /// The residuals of `v + h` to first order in `h`, which has this form. The trial function `v`
    /// is named later. `graph` holds the problem's expressions and the form's.
    pub fn linearised(
        problem: &Problem,
        graph: Graph,
        form: &TrialForm,
    ) -> Result<Self, LossError> {
        Self::build(problem, graph, form, &residuals(problem), true)
    }

    /// With slopes and curvatures in place of the equations, and no condition that holds a constant.
    pub fn smoothing(problem: &Problem, form: &TrialForm) -> Result<Self, LossError> {
        let mut graph = problem.graph().clone();
        let harmless = graph.field(0, Derivative::VALUE);
        let mut rows: Vec<Expr> =
            roughness(problem).map(|(field, d)| graph.field(field, d)).collect();
        let rest = residuals(problem).into_iter().enumerate().skip(problem.equations().len());
        rows.extend(
            rest.map(
                |(row, residual)| if problem.holds_constant(row) { harmless } else { residual },
            ),
        );
        Self::build(problem, graph, form, &rows, false)
    }

    /// `rows` end with one for each of the problem's rows that is no equation.
    fn build(
        problem: &Problem,
        graph: Graph,
        form: &TrialForm,
        rows: &[Expr],
        is_linearised: bool,
    ) -> Result<Self, LossError> {
        let mut names: Vec<&str> = problem.equations().iter().map(|e| e.name.as_str()).collect();
        names.dedup();
        let (names, inside) =
            (names.join("; "), rows.len() + problem.equations().len() - problem.rows().len());
        let conditions = problem.conditions().iter().map(|condition| (&condition.name, 1));
        let periodic =
            problem.periodic().iter().map(|periodic| (&periodic.name, periodic.matched.len()));
        let (mut programs, mut rest) = (Self { groups: Vec::new(), graph, constants: 0 }, rows);
        for (name, size) in std::iter::once((&names, inside)).chain(conditions).chain(periodic) {
            let own;
            (own, rest) = rest.split_at(size);
            programs.add(name, own, form, is_linearised, None)?;
        }
        for data in problem.data() {
            let field = programs.graph.field(data.field, Derivative::VALUE);
            programs.add("data", &[field], form, true, Some(data.clone()))?;
        }
        Ok(programs)
    }

    fn add(
        &mut self,
        name: &str,
        rows: &[Expr],
        form: &TrialForm,
        is_linearised: bool,
        measured: Option<Measurements>,
    ) -> Result<(), LossError> {
        let (graph, mut given) = (&mut self.graph, Vec::new());
        let rewrite =
            |&row: &Expr| if is_linearised { linearise(graph, row, &mut given) } else { Ok(row) };
        let rewritten: Result<Vec<_>, _> = rows.iter().map(rewrite).collect();
        let program = rewritten.and_then(|rows| lower(graph, &rows, form));
        let program = program.map_err(|cause| LossError::Lower { name: name.to_owned(), cause })?;
        let start = self.groups.last().map_or(0, |group| group.rows.end);
        self.groups.push(Group { program, rows: start..start + rows.len(), given, measured });
        Ok(())
    }

    /// The program of the equations.
    pub fn equations(&self) -> &Program {
        &self.groups[0].program
    }

    /// Of linearised programs: whether no coefficient depends on the trial function.
    pub fn is_linear(&self) -> bool {
        self.groups.iter().all(|group| group.given.len() == group.rows.len())
    }
}

/// Coefficients without a field stay formulas, so that derivatives can still share a channel.
fn linearise(graph: &mut Graph, row: Expr, given: &mut Vec<Expr>) -> Result<Expr, LowerError> {
    let mut give = |graph: &mut Graph, expr: Expr, is_shared: bool| {
        let index =
            given.iter().position(|&known| is_shared && known == expr).unwrap_or_else(|| {
                given.push(expr);
                given.len() - 1
            });
        graph.variable(Variable::Given(index))
    };
    let mut total = give(graph, row, false);
    let jets = graph.jets(&[row]).into_iter();
    let jets: Vec<_> = jets.map(|(field, derivative)| graph.field(field, derivative)).collect();
    let partials = graph.adjoints(&[(row, Expr::ONE)], &jets).map_err(|_| LowerError::TooLarge)?;
    for (jet, partial) in jets.into_iter().zip(partials) {
        let coefficient =
            if graph.has_field(partial) { give(graph, partial, true) } else { partial };
        let term = graph.mul(coefficient, jet);
        total = graph.add(total, term);
    }
    Ok(total)
}
