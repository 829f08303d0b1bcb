//! Evaluates a trial function at the probes and gathers the figures of a check.

mod comparison;
mod direction;
mod estimate;
mod expect;
mod posedness;
mod proof;
mod prospect;
mod residuals;
mod rival;

use std::sync::OnceLock;

use pinn_expr::{Derivative, Expr, Graph};
use pinn_geometry::Points;
use pinn_loss::{Collocation, NotFinite, describe_point};
use pinn_net::Trial;
use pinn_problem::{Problem, Tolerance};

pub use self::expect::Expectation;
use self::proof::Proof;
use crate::probes::{GRID_POINTS, Probes};
use crate::proof::{Prover, Refusal};
use crate::{
    Basis, Check, CheckError, Corrector, Estimate, FieldEstimate, Fit, Residual, largest, verdict,
};

/// A field that is within this many estimated errors of zero may be zero.
const VANISHING: f64 = 3.0;
/// The share of a field's size within which a nonlinear problem is taken to be nearly linear.
const NEARBY: f64 = 0.5;

/// Checks trial functions of one problem, always at the same points.
#[derive(Debug)]
pub struct Checker<'a> {
    problem: &'a Problem,
    /// Made on first use, with the bases of a rival.
    prover: OnceLock<Result<(Prover, Vec<Basis>), Refusal>>,
    interior: Probes,
    conditions: Vec<Probes>,
    periodic: Vec<Points>,
    corrector: Corrector<'a>,
}

/// What can be said of a trial function without the solution.
#[derive(Clone, Debug)]
pub struct Estimated {
    /// The equations, then the conditions.
    pub residuals: Vec<Residual>,
    /// `None` if there is no way to make one.
    pub estimate: Option<Estimate>,
    /// The estimate over what a solver should aim for, for the worst field. That is the tolerance,
    /// taken of the field's range where it varies little about an offset.
    pub shortfall: f64,
    /// Whether the problem seems ill posed, so that no estimate can be trusted.
    pub is_ill_posed: bool,
    /// The constants, and the misfit of the data.
    pub fit: Fit,
    /// What keeps the figures from being trusted.
    pub(crate) faults: Vec<String>,
    /// By row of the problem, the largest residual that was seen.
    sampled_max: Vec<f64>,
    /// By field, about the error that the tolerance allows.
    allowed: Vec<f64>,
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
        let values = evaluator
            .map_err(|cause| CheckError::Evaluate { name: name.to_string(), cause })?
            .values(points);
        Ok((0..rows.len())
            .map(|row| values.iter().skip(row).step_by(rows.len()).copied().collect())
            .collect())
    }

    /// Each of the first `count` fields at `points`.
    fn values(self, count: usize, points: &Points) -> Result<Vec<Vec<f64>>, CheckError> {
        self.fields(&(0..count).map(|field| (field, Derivative::VALUE)).collect::<Vec<_>>(), points)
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
    /// Chooses the points.
    pub fn new(problem: &'a Problem) -> Result<Self, CheckError> {
        let (periodic, corrector) = (Probes::of_periodic(problem), Corrector::new(problem)?);
        let (interior, conditions) =
            (Probes::interior(problem, &corrector.scales().layers), Probes::of_conditions(problem));
        Ok(Self { problem, prover: OnceLock::new(), interior, conditions, periodic, corrector })
    }

    /// What the estimates are made with.
    pub fn corrector(&self) -> &Corrector<'a> {
        &self.corrector
    }

    /// The residuals, and what they say about the error. `trained` holds the training points.
    pub fn estimate(
        &self,
        trial: &Trial,
        trained: Option<&Collocation>,
    ) -> Result<Estimated, CheckError> {
        let (subject, mut faults) = (Subject { graph: self.problem.graph(), trial }, Vec::new());
        let rows = self.residuals(subject, trained, Some(&mut faults))?;
        let sampled_max: Vec<f64> = rows.iter().map(|row| row.sampled_max).collect();
        let errors = if faults.is_empty() { self.errors(trial, &sampled_max)? } else { None };
        faults.extend(self.unresolved(subject));
        let ill_posed = self.ill_posed(subject, errors.as_ref().map(|errors| errors.amplification));
        let is_ill_posed = ill_posed.is_some() || self.problem.review().is_ill_posed();
        faults.extend(ill_posed);
        let sensitivity = errors.as_ref().and_then(|errors| errors.sensitivity.as_ref());
        let fit = Fit::of(self.problem, self.corrector.scales(), trial, sensitivity, &mut faults)?;

        let values = subject.values(self.problem.names().fields.len(), &self.interior.points)?;
        let by_field = errors.iter().flat_map(|errors| &errors.largest).zip(&values).enumerate();
        let (fields, shortfalls): (Vec<_>, Vec<_>) =
            by_field.map(|(field, (&max, values))| self.weigh(field, max, values)).unzip();
        let shortfall = if fields.is_empty() { f64::INFINITY } else { largest(shortfalls) };
        faults.extend(self.too_far(&fields, &values));
        let allowed = |(field, values): (usize, &Vec<f64>)| {
            let of_values = || self.allowed(field, largest(values.iter().copied()));
            fields.get(field).map_or_else(of_values, |estimate| estimate.allowed)
        };
        let allowed = values.iter().enumerate().map(allowed).collect();
        let estimate = Estimate::of(fields);
        faults.splice(0..0, self.unsolved(&rows, estimate.as_ref()));
        Ok(Estimated {
            residuals: self.in_file_order(rows, |row| row.sampled_max),
            estimate,
            sampled_max,
            allowed,
            shortfall,
            is_ill_posed,
            fit,
            faults,
        })
    }

    /// The estimate of a nonlinear problem comes from its linearisation, which holds only nearby.
    fn too_far(&self, estimates: &[FieldEstimate], values: &[Vec<f64>]) -> Option<String> {
        let mut fields = estimates.iter().zip(values).zip(&self.corrector.scales().sizes);
        let ((estimate, _), _) = fields.find(|((estimate, values), size)| {
            let is_large = estimate.max > NEARBY * largest(values.iter().copied()).max(**size);
            is_large && estimate.max <= estimate.allowed && !self.corrector.is_linear()
        })?;
        Some(format!("{} is too far from a solution for its error to be estimated", estimate.field))
    }

    /// Sets a field's estimated error against the tolerance, and against a solver's aim.
    fn weigh(&self, field: usize, max: f64, values: &[f64]) -> (FieldEstimate, f64) {
        let max = largest([max, self.problem.review().least_error(field)]);
        let (size, magnitude) =
            (self.corrector.scales().sizes[field], largest(values.iter().copied()));
        let vanishes = magnitude <= VANISHING * max
            && magnitude <= self.allowed(field, size)
            && self.may_vanish(field);
        let magnitude = if vanishes { size } else { magnitude };
        let (low, high) = values
            .iter()
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &v| (low.min(v), high.max(v)));
        let allowed = self.allowed(field, magnitude);
        let aim = self
            .allowed(field, magnitude.min((high - low).max(size)))
            .max(allowed.min(1e-14 * magnitude));
        let (name, of_range) =
            (self.problem.names().fields[field].clone(), (high > low).then(|| max / (high - low)));
        (FieldEstimate { field: name, max, allowed, of_range }, max / aim)
    }

    /// A single field that any data drive cannot be zero, however small a trial function is.
    fn may_vanish(&self, field: usize) -> bool {
        self.problem.names().fields.len() > 1 || !self.corrector.scales().driven[field]
    }

    /// The whole check, with the verdict.
    pub fn check(&self, trial: &Trial, trained: Option<&Collocation>) -> Result<Check, CheckError> {
        self.conclude(trial, self.estimate(trial, trained)?)
    }

    /// The whole check, given what [`Checker::estimate`] said of `trial`.
    pub fn conclude(&self, trial: &Trial, mut estimated: Estimated) -> Result<Check, CheckError> {
        // What even a proof does not settle.
        let mut objections = self.findings(true);
        objections.append(&mut estimated.fit.doubts);
        let subject = Subject { graph: self.problem.graph(), trial };
        let expectations = self.expectations(subject, &estimated.allowed)?;
        let error = self.true_error(trial, &mut objections)?;
        let Proof { residuals, bound, refusal, timed_out } = self.prove(trial, &estimated)?;
        estimated.faults.extend(self.hidden_peak(&estimated, &residuals));
        self.set_certified(&mut estimated.residuals, &residuals);
        let doubts = self.explained_doubts(&estimated);
        objections.extend(expectations.iter().filter_map(Expectation::doubt));
        let (verdict, reasons) =
            verdict::decide(objections, doubts, bound.as_ref(), error.as_ref());
        let Estimated { residuals, estimate, fit, .. } = estimated;
        Ok(Check {
            verdict,
            reasons,
            residuals,
            bound,
            unproved: refusal,
            timed_out,
            estimate,
            error,
            expectations,
            fit,
        })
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
    fn unresolved(&self, subject: Subject) -> Option<String> {
        let jet: Vec<_> =
            (0..=2).filter_map(|order| Some((0, Derivative::along(vec![0; order])?))).collect();
        let jet = (self.problem.domain().dimension() == 1)
            .then(|| subject.fields(&jet, &self.interior.points).ok())??;
        let [value, slope, bend] = &jet[..] else { return None };
        let x = self.interior.points.coordinates();
        let (rounding, most_bend) =
            (1e-12 * largest(value.iter().copied()), largest(bend.iter().copied()));
        let jump = (x.len() - GRID_POINTS[0]..x.len() - 1).find(|&i| {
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
