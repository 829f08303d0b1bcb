//! The values of a trial function, and of formulas of it, as columns.

use pinn_expr::{Derivative, Expr, Graph};
use pinn_geometry::Points;
use pinn_net::Trial;

use super::Checker;
use crate::CheckError;

/// A trial function, with a graph that holds its formulas and the problem's.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub graph: &'a Graph,
    pub trial: &'a Trial,
}

impl Subject<'_> {
    /// Each row's values at `points`.
    pub fn columns(
        self,
        name: &str,
        rows: &[Expr],
        points: &Points,
    ) -> Result<Vec<Vec<f64>>, CheckError> {
        let evaluator = self.trial.evaluator(self.graph, rows);
        let values = evaluator
            .map_err(|cause| CheckError::Evaluate { name: name.to_string(), cause })?
            .values(points);
        Ok((0..rows.len())
            .map(|row| values.iter().skip(row).step_by(rows.len()).copied().collect())
            .collect())
    }

    /// Each of the first `count` fields at `points`.
    pub fn values(self, count: usize, points: &Points) -> Result<Vec<Vec<f64>>, CheckError> {
        self.fields(&(0..count).map(|field| (field, Derivative::VALUE)).collect::<Vec<_>>(), points)
    }

    /// Each of these derivatives of a field at `points`.
    pub fn fields(
        self,
        fields: &[(usize, Derivative)],
        points: &Points,
    ) -> Result<Vec<Vec<f64>>, CheckError> {
        let mut graph = self.graph.clone();
        let rows: Vec<Expr> =
            fields.iter().map(|&(field, derivative)| graph.field(field, derivative)).collect();
        Subject { graph: &graph, trial: self.trial }.columns("the trial function", &rows, points)
    }
}

impl Checker<'_> {
    pub(super) fn subject<'a>(&'a self, trial: &'a Trial) -> Subject<'a> {
        Subject { graph: self.problem.graph(), trial }
    }

    /// Each field of `trial` at `points`.
    pub(super) fn values(
        &self,
        trial: &Trial,
        points: &Points,
    ) -> Result<Vec<Vec<f64>>, CheckError> {
        self.subject(trial).values(self.problem.names().fields.len(), points)
    }
}
