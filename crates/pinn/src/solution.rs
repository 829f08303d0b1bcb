//! A trial function together with its problem.

use pinn_dsl::{Scope, Source};
use pinn_eval::{Check, Checker, Constants, Estimated, Losses};
use pinn_expr::Expr;
use pinn_geometry::Points;
use pinn_loss::{Collocation, describe_point};
use pinn_net::{Evaluator, Network, Trial};
use pinn_problem::Problem;
use pinn_train::Training;

use crate::plan::{Choices, point_plan};
use crate::solve::draw_points;
use crate::{Error, Moment};

/// Interior points for the empirical loss of a formula, unless the problem says otherwise.
const POINTS_WITHOUT_A_NETWORK: usize = 2048;

/// A trained network, or a formula, as the answer to a problem. [`Solution::check`] says whether
/// it is right.
#[derive(Clone, Debug)]
pub struct Solution {
    /// Its graph holds the trial function's formulas too.
    pub(crate) problem: Problem,
    pub(crate) trial: Trial,
    pub(crate) training: Option<Training>,
    pub(crate) history: Vec<Moment>,
    /// Where it was trained.
    pub(crate) points: Option<Collocation>,
    /// The estimate that ended training, so that the check need not repeat it.
    pub(crate) estimated: Option<Estimated>,
}

impl Solution {
    /// A formula of the coordinates for each unknown, to be judged like a network.
    pub fn from_formulas(problem: &Problem, formulas: &[impl AsRef<str>]) -> Result<Self, Error> {
        let unknowns = &problem.names().fields;
        if formulas.len() != unknowns.len() {
            let (unknowns, count) = (unknowns.join(", "), formulas.len());
            return Err(Error::Argument(format!(
                "give one trial formula for each unknown ({unknowns}), not {count}"
            )));
        }
        let mut problem = problem.clone();
        let read = |text: &str| problem.scope_mut().formula(Source { origin: "trial", text });
        let fields = formulas.iter().map(AsRef::as_ref).map(read).collect::<Result<_, _>>()?;
        let trial = Trial::Formulas { dimension: problem.domain().dimension(), fields };
        Ok(Self::of_trial(problem, trial))
    }

    /// A trial function of whose training nothing is known.
    pub(crate) fn of_trial(problem: Problem, trial: Trial) -> Self {
        Self { problem, trial, training: None, history: Vec::new(), points: None, estimated: None }
    }

    /// The problem.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// What training did. A formula has none.
    pub fn training(&self) -> Option<&Training> {
        self.training.as_ref()
    }

    /// The loss as training went: at every step, or at up to 2,048 evenly spread ones and the last.
    pub fn history(&self) -> &[Moment] {
        &self.history
    }

    /// The network, unless this is a formula.
    pub fn network(&self) -> Option<&Network> {
        match &self.trial {
            Trial::Network(network) => Some(network),
            Trial::Formulas { .. } => None,
        }
    }

    /// The residuals at fresh points, the error as far as it can be told, and a verdict.
    pub fn check(&self) -> Result<Check, Error> {
        let checker = Checker::new(&self.problem)?;
        Ok(match self.estimated.clone() {
            Some(estimated) => checker.conclude(&self.trial, estimated)?,
            None => checker.check(&self.trial, self.points.as_ref())?,
        })
    }

    /// The constants of `[fit]`, with their standard errors. [`Solution::problem`] holds them as
    /// plain numbers.
    pub fn fitted(&self) -> Result<Constants, Error> {
        Ok(match &self.estimated {
            Some(estimated) => estimated.fit.fitted.clone(),
            None if self.problem.fit().is_empty() => Constants::default(),
            None => Checker::new(&self.problem)?.estimate(&self.trial, None)?.fit.fitted,
        })
    }

    /// The empirical loss at [`Solution::collocation`], the population loss, the Hölder seminorms
    /// and the regularized loss. Weights that the problem leaves out are 1, and Hölder weights 0.
    pub fn losses(&self) -> Result<Losses, Error> {
        Ok(Losses::of(&self.problem, &self.trial, &self.collocation()?)?)
    }

    /// The points that the network was trained at. For a formula, or a problem whose domain or
    /// conditions have been changed since, those that seed 0 would start from.
    pub fn collocation(&self) -> Result<Collocation, Error> {
        let draw = || {
            draw_points(
                &self.problem,
                &point_plan(&self.problem, POINTS_WITHOUT_A_NETWORK, &mut Choices::default()),
                0,
            )
        };
        self.points.clone().map_or_else(draw, Ok)
    }

    /// `formula` at each of `points`, which must lie in the domain. It may use the fields, their
    /// derivatives, the definitions, and `residual` (`residual1`, `residual2`, ... for a system).
    pub fn eval(&self, formula: &str, points: &[impl AsRef<[f64]>]) -> Result<Vec<f64>, Error> {
        let mut inside = Points::new(self.problem.domain().dimension());
        for (index, point) in points.iter().map(AsRef::as_ref).enumerate() {
            self.admit(point)
                .map_err(|cause| Error::Argument(format!("points[{index}]: {cause}")))?;
            inside.push(point);
        }
        Ok(self.evaluator(&[formula])?.values(&inside))
    }

    /// Refuses a point where the trial function says nothing about the solution.
    fn admit(&self, point: &[f64]) -> Result<(), String> {
        let (domain, names) = (self.problem.domain(), self.problem.names());
        if point.len() != domain.dimension() {
            return Err(format!(
                "a point needs the coordinates {}, but this one has {}",
                names.coordinates.join(", "),
                point.len()
            ));
        }
        match domain.contains(point) {
            true => Ok(()),
            false => Err(format!(
                "{} lies outside the domain, where the network was never trained; leave it out or check its units",
                describe_point(names, point)
            )),
        }
    }

    pub(crate) fn evaluator(&self, formulas: &[impl AsRef<str>]) -> Result<Evaluator<'_>, Error> {
        let mut scope: Scope = self.problem.scope().clone();
        for (name, equation) in self.residual_names().iter().zip(self.problem.equations()) {
            scope.bind(name, equation.residual);
        }
        let read = |text: &str| scope.expression(Source { origin: "formula", text });
        let rows: Vec<Expr> =
            formulas.iter().map(AsRef::as_ref).map(read).collect::<Result<_, _>>()?;
        Ok(self.trial.evaluator(scope.graph(), &rows)?)
    }

    pub(crate) fn residual_names(&self) -> Vec<String> {
        match self.problem.equations().len() {
            1 => vec!["residual".to_string()],
            count => (1..=count).map(|index| format!("residual{index}")).collect(),
        }
    }
}
