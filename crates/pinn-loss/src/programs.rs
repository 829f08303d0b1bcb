//! A problem's rows, lowered for one form of trial function, and their weights.

use std::ops::Range;

use pinn_expr::{Expr, Graph, Variable};
use pinn_problem::{Problem, Scales};
use pinn_symbolic::{LowerError, Program, TrialForm, lower};

use crate::{LossError, Weight};

/// What multiplies the mean square of each unscaled residual of [`Problem::rows`].
#[derive(Clone, Debug, PartialEq)]
pub struct RowWeights(pub Vec<Weight>);

impl RowWeights {
    /// One weight for all the equations, and one for all the conditions.
    pub fn uniform(problem: &Problem, residual_weight: Weight, boundary_weight: Weight) -> Self {
        let mut weights = vec![residual_weight; problem.equations().len()];
        weights.resize(problem.rows().len(), boundary_weight);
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
            Weight::new(emphasis * scales.response(row, wave_numbers).powi(-2))
                .unwrap_or(Weight::ONE)
        };
        Self((0..problem.rows().len()).map(weight).collect())
    }
}

/// The rows that are evaluated at one set of points.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub program: Program,
    /// Among [`Problem::rows`].
    pub rows: Range<usize>,
    /// Expressions of another trial function, whose values the program takes as given.
    pub given: Vec<Expr>,
}

/// A program for the equations together, for each condition, and for each periodic axis.
#[derive(Clone, Debug)]
pub struct Programs {
    pub(crate) groups: Vec<Group>,
    /// Holds the given expressions.
    pub(crate) graph: Graph,
}

impl Programs {
    /// The problem's own residuals.
    pub fn new(problem: &Problem, form: &TrialForm) -> Result<Self, LossError> {
        Self::build(problem, problem.graph().clone(), form, |_, row, _| Ok(row))
    }

    /// The residuals of `v + h` to first order in `h`, which has this form. The trial function `v`
    /// is named later. `graph` holds the problem's expressions and the form's.
    pub fn linearised(
        problem: &Problem,
        graph: Graph,
        form: &TrialForm,
    ) -> Result<Self, LossError> {
        Self::build(problem, graph, form, linearise)
    }

    fn build(
        problem: &Problem,
        mut graph: Graph,
        form: &TrialForm,
        rewrite: impl Fn(&mut Graph, Expr, &mut Vec<Expr>) -> Result<Expr, LowerError>,
    ) -> Result<Self, LossError> {
        let sizes = std::iter::once(problem.equations().len())
            .chain(problem.conditions().iter().map(|_| 1));
        let (all, mut groups) = (problem.rows(), Vec::<Group>::new());
        for size in sizes.chain(problem.periodic().iter().map(|periodic| periodic.matched.len())) {
            let start = groups.last().map_or(0, |group| group.rows.end);
            let (rows, mut given) = (start..start + size, Vec::new());
            let rewritten =
                all[rows.clone()].iter().map(|&(_, row)| rewrite(&mut graph, row, &mut given));
            let program = rewritten
                .collect::<Result<Vec<_>, _>>()
                .and_then(|rows| lower(&graph, &rows, form));
            let program = program.map_err(|cause| {
                let mut names: Vec<&str> = all[rows.clone()].iter().map(|row| row.0).collect();
                names.dedup();
                LossError::Lower { name: names.join("; "), cause }
            })?;
            groups.push(Group { program, rows, given });
        }
        Ok(Self { groups, graph })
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
    for variable in graph
        .variables(&[row])
        .into_iter()
        .filter(|variable| matches!(variable, Variable::Field(..)))
    {
        let partial = graph.partials(&[row], variable).map_err(|_| LowerError::TooLarge)?[0];
        let coefficient =
            if graph.has_field(partial) { give(graph, partial, true) } else { partial };
        let jet = graph.variable(variable);
        let term = graph.mul(coefficient, jet);
        total = graph.add(total, term);
    }
    Ok(total)
}
