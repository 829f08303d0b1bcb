//! Evaluates a trial function at the probes and gathers the figures of a check.

mod comparison;

use pinn_expr::{Derivative, Expr, Graph};
use pinn_geometry::Points;
use pinn_loss::{Collocation, NotFinite, describe_point};
use pinn_net::Trial;
use pinn_problem::{Problem, Tolerance};

use crate::probes::Probes;
use crate::{Bound, Check, CheckError, Estimate, Residual, Rule, largest, rms, verdict};

/// Checks trial functions of one problem, always at the same points.
#[derive(Debug)]
pub struct Checker<'a> {
    problem: &'a Problem,
    rule: Option<Rule>,
    interior: Probes,
    conditions: Vec<Probes>,
}

/// What can be said of a trial function without the solution.
#[derive(Clone, Debug)]
pub struct Estimated {
    /// The equations, then the conditions.
    pub residuals: Vec<Residual>,
    /// `None` if no rule applies.
    pub bound: Option<Bound>,
    /// `None` if there is no way to make one.
    pub estimate: Option<Estimate>,
    /// What keeps the figures from being trusted.
    pub(crate) faults: Vec<String>,
}

/// A trial function, with a graph that holds its formulas and the problem's.
#[derive(Clone, Copy)]
struct Subject<'a> {
    graph: &'a Graph,
    trial: &'a Trial,
}

impl Subject<'_> {
    /// Each row's values at `points`.
    fn columns(
        self,
        name: &str,
        rows: &[Expr],
        points: &Points,
    ) -> Result<Vec<Vec<f64>>, CheckError> {
        let evaluator = self.trial.evaluator(self.graph, rows);
        let values =
            evaluator.map_err(|cause| CheckError { name: name.to_string(), cause })?.values(points);
        Ok((0..rows.len())
            .map(|row| values.iter().skip(row).step_by(rows.len()).copied().collect())
            .collect())
    }

    /// Each of these derivatives of a field at `points`.
    fn fields(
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

impl<'a> Checker<'a> {
    /// Chooses the points and the rule.
    pub fn new(problem: &'a Problem) -> Self {
        let (interior, conditions) = (Probes::interior(problem), Probes::of_conditions(problem));
        Self { problem, rule: Rule::for_problem(problem), interior, conditions }
    }

    /// Whether [`Checker::estimate`] can estimate this problem's error.
    pub fn can_estimate(&self) -> bool {
        self.rule.is_some()
    }

    /// The root mean square of each residual at its training points.
    fn trained_rms(&self, trial: &Trial, points: &Collocation) -> Result<Vec<f64>, CheckError> {
        let subject = Subject { graph: self.problem.graph(), trial };
        let equations: Vec<Expr> = self.problem.equations().iter().map(|e| e.residual).collect();
        let mut columns =
            subject.columns(&self.problem.equations()[0].name, &equations, points.interior())?;
        for (index, condition) in self.problem.conditions().iter().enumerate() {
            columns.extend(subject.columns(
                &condition.name,
                &[condition.residual],
                points.of_condition(index),
            )?);
        }
        Ok(columns.iter().map(|column| rms(column)).collect())
    }

    /// The residuals, and what they say about the error. `trained` holds the training points.
    pub fn estimate(
        &self,
        trial: &Trial,
        trained: Option<&Collocation>,
    ) -> Result<Estimated, CheckError> {
        let (problem, subject) = (self.problem, Subject { graph: self.problem.graph(), trial });
        let equations = problem.equations().iter().map(|e| (&e.name, e.residual, &self.interior));
        let conditions = problem.conditions().iter().zip(&self.conditions);
        let trained = trained.map(|points| self.trained_rms(trial, points)).transpose()?;
        let (mut residuals, mut faults) = (Vec::new(), Vec::new());
        for (name, residual, probes) in
            equations.chain(conditions.map(|(c, at)| (&c.name, c.residual, at)))
        {
            let values = subject.columns(name, &[residual], &probes.points)?.remove(0);
            faults.extend(self.fault(trial, name, residual, &values, &probes.points));
            residuals.push(Residual {
                name: name.clone(),
                trained_rms: trained.as_ref().map(|trained| trained[residuals.len()]),
                fresh_rms: rms(&values[..probes.sampled]),
                sampled_max: largest(values),
                certified_max: None,
            });
        }
        let Some(rule) = &self.rule else {
            return Ok(Estimated { residuals, bound: None, estimate: None, faults });
        };
        let jet: Vec<_> =
            (0..=2).filter_map(|order| Some((0, Derivative::along(vec![0; order])?))).collect();
        let jet = subject.fields(&jet, &self.interior.points)?;
        faults.extend(self.unresolved(&jet));

        let allowed = self.allowed(0, largest(jet[0].iter().copied()));
        let at_ends =
            rule.boundary_part(residuals[1..].iter().map(|residual| residual.sampled_max));
        let bound = Bound {
            upper: None,
            lower: None,
            sampled: at_ends + rule.constant * residuals[0].sampled_max,
            constant: rule.constant,
            residual_needed: (at_ends <= allowed).then(|| (allowed - at_ends) / rule.constant),
            rule: rule.statement.clone(),
        };
        let estimate = Some(Estimate { max: bound.sampled, allowed });
        Ok(Estimated { residuals, bound: Some(bound), estimate, faults })
    }

    /// The whole check, with the verdict.
    pub fn check(&self, trial: &Trial, trained: Option<&Collocation>) -> Result<Check, CheckError> {
        let mut estimated = self.estimate(trial, trained)?;
        let error = self.true_error(trial, &mut estimated.faults)?;
        let (verdict, reasons) = verdict::decide(estimated.doubts(), error.as_ref());
        let Estimated { residuals, bound, estimate, .. } = estimated;
        Ok(Check { verdict, reasons, residuals, bound, estimate, error })
    }

    /// The largest error that the tolerance allows in a field of this magnitude.
    fn allowed(&self, field: usize, magnitude: f64) -> f64 {
        match self.problem.tolerance() {
            Tolerance::Relative(tolerance) => tolerance * magnitude,
            Tolerance::Absolute(tolerances) => tolerances[field],
        }
    }

    fn fault(
        &self,
        trial: &Trial,
        name: &str,
        expr: Expr,
        values: &[f64],
        points: &Points,
    ) -> Option<String> {
        let index = values.iter().position(|value| !value.is_finite())?;
        Some(
            NotFinite::trace(self.problem, trial, name, expr, &points.slice(index..index + 1))
                .to_string(),
        )
    }

    /// A step between two grid points that their derivatives cannot explain. A residual may hide there.
    fn unresolved(&self, jet: &[Vec<f64>]) -> Option<String> {
        let [value, slope, bend] = jet else { return None };
        let x = self.interior.points.coordinates();
        let (rounding, most_bend) =
            (1e-12 * largest(value.iter().copied()), largest(bend.iter().copied()));
        let jump = (self.interior.sampled..x.len() - 1).find(|&i| {
            let step = x[i + 1] - x[i];
            let unexplained = value[i + 1] - value[i] - step * slope[i].midpoint(slope[i + 1]);
            let turn = step * (slope[i + 1] - slope[i]);
            unexplained.abs().max(turn.abs()) > 2.0 * step * step * most_bend + rounding
        })?;
        Some(format!(
            "the trial function changes abruptly between the checked points near {}, so its sampled residual \
             means nothing",
            describe_point(self.problem.names(), &x[jump..=jump]),
        ))
    }
}
