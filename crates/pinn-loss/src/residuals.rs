//! A trial function's residuals at the training points.

use pinn_expr::Expr;
use pinn_geometry::Points;
use pinn_net::Trial;
use pinn_problem::{Condition, Problem};

use crate::empirical::mean_square;
use crate::weights::Shares;
use crate::{Collocation, LossError, NotFinite};

/// One equation or condition at its points.
#[derive(Clone, Debug)]
pub struct Residuals<'a> {
    /// As it was written.
    pub name: &'a str,
    /// What should vanish.
    pub residual: Expr,
    /// `None` for an equation.
    pub condition: Option<&'a Condition>,
    /// Where it is trained.
    pub points: &'a Points,
    /// The residual at each point. All are finite.
    pub values: Vec<f64>,
    /// What it adds to the empirical loss, before the weight.
    pub mean_square: f64,
}

impl Collocation {
    /// The residuals of every equation and then every condition. A trial function for which one is
    /// not finite is refused.
    pub fn residuals<'a>(
        &'a self,
        problem: &'a Problem,
        trial: &Trial,
    ) -> Result<Vec<Residuals<'a>>, LossError> {
        // Training may temper the weights of some points inside, but the loss is a plain mean.
        let inside = (self.interior(), &Shares::of_sample(self.interior().len(), "interior")?);
        let equations = problem.equations().iter().map(|e| (&e.name, e.residual, None, inside));
        let conditions = problem.conditions().iter().zip(&self.sets[1..]);
        let conditions =
            conditions.map(|(c, set)| (&c.name, c.residual, Some(c), (&set.0, &set.1)));
        let mut all = Vec::new();
        for (name, residual, condition, (points, shares)) in equations.chain(conditions) {
            let values = finite_values(problem, trial, name, residual, points)?;
            let mean_square = mean_square(&values, shares, "training")?;
            all.push(Residuals { name, residual, condition, points, values, mean_square });
        }
        Ok(all)
    }

    /// The mean square by which the two faces of the periodic condition with this index differ.
    pub fn periodic_mismatch(
        &self,
        problem: &Problem,
        trial: &Trial,
        index: usize,
    ) -> Result<f64, LossError> {
        let (periodic, points) = (&problem.periodic()[index], self.of_periodic(index));
        let mismatch = |&matched: &Expr| {
            let values = finite_values(problem, trial, &periodic.name, matched, points)?;
            let (low, high) = values.split_at(values.len() / 2);
            Ok(low.iter().zip(high).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / low.len() as f64)
        };
        periodic.matched.iter().map(mismatch).sum()
    }
}

/// `expr` at `points`, or else what keeps it from being finite.
pub(crate) fn finite_values(
    problem: &Problem,
    trial: &Trial,
    name: &str,
    expr: Expr,
    points: &Points,
) -> Result<Vec<f64>, LossError> {
    let evaluator = trial.evaluator(problem.graph(), &[expr]);
    let evaluator =
        evaluator.map_err(|cause| LossError::Trial { name: Some(name.to_owned()), cause })?;
    let values = evaluator.values(points);
    match values.iter().position(|value| !value.is_finite()) {
        Some(i) => {
            Err(NotFinite::trace(problem, trial, name, expr, &points.slice(i..i + 1)).into())
        }
        None => Ok(values),
    }
}
