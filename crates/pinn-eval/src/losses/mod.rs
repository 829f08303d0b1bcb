//! Every loss functional of one trial function.

mod print;

use pinn_expr::Expr;
use pinn_loss::{
    Collocation, Cover, Enclosure, HolderExponent, Integral, LossError, Penalty, PenaltyWeight,
    Population, Region, Residuals, StatedWeights, seminorm, seminorm_bound,
};
use pinn_net::Trial;
use pinn_problem::{HolderOf, Problem};
use pinn_symbolic::{Split, split};
use serde::Serialize;

use crate::inequalities::Smoothness;
use crate::{DataMisfit, Inequalities, figure};

/// The empirical, population and regularized losses, in the user's units.
#[derive(Clone, Debug, PartialEq)]
pub struct Losses {
    /// The weighted mean squares at the points.
    pub empirical: f64,
    /// The weighted integrals of the squares.
    pub population: Integral,
    /// The seminorm over the domain. Those of several equations add as squares.
    pub holder_residual: Enclosure,
    /// The same over the boundary. `None` in one dimension, and if no face has a condition.
    pub holder_boundary: Option<Enclosure>,
    /// The empirical loss plus the weighted squares of the seminorms.
    pub regularized: Enclosure,
    /// The weights of the mean squares.
    pub weights: StatedWeights,
    /// The exponent and the weights of the seminorms.
    pub penalty: Penalty,
    /// The numbers of points, inside and on the boundary.
    pub counts: [usize; 2],
    /// For each equation, and then each condition whose place is not finite.
    pub inequalities: Vec<Inequalities>,
    /// What those inequalities say the population loss is at most.
    pub population_bound: f64,
    /// Pinned and periodic conditions and measurements, which are no part of any figure above.
    pub apart: Vec<Apart>,
}

/// A condition at a pinned point, a periodic one, or the measurements of a field.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Apart {
    /// As it was written.
    pub name: String,
    /// The unweighted mean square of its residual.
    #[serde(serialize_with = "figure::serialize")]
    pub mean_square: f64,
}

impl Losses {
    /// Those of `trial` at `points`. Weights that `problem` leaves out are 1, and Hölder weights 0.
    pub fn of(problem: &Problem, trial: &Trial, points: &Collocation) -> Result<Self, LossError> {
        // The quadrature takes one core, and the rest can take all the others.
        let (population, rest) = rayon::join(
            || Population::of(problem, trial),
            || Self::but_for_population(problem, trial, points),
        );
        let losses = rest?;
        Ok(Self { population: population?, ..losses })
    }

    fn but_for_population(
        problem: &Problem,
        trial: &Trial,
        points: &Collocation,
    ) -> Result<Self, LossError> {
        let weights = StatedWeights::of(problem)?;
        let [inside, outside] = weights.largest();
        let counts = [points.interior().len(), points.boundary_count()];
        let penalty = Penalty::of(problem, counts[0], counts[1], inside, outside)?;
        let residuals = points.residuals(problem, trial)?;
        let mut losses = Self {
            empirical: 0.0,
            population: Integral::exact(0.0),
            holder_residual: NOTHING,
            holder_boundary: None,
            regularized: NOTHING,
            weights: weights.clone(),
            penalty,
            counts,
            inequalities: Vec::new(),
            population_bound: 0.0,
            apart: Vec::new(),
        };
        for (at, weight) in
            residuals.iter().zip(weights.equations.iter().chain(&weights.conditions))
        {
            losses.include(problem, trial, at, weight.get())?;
        }
        for (index, periodic) in problem.periodic().iter().enumerate() {
            let mean_square = points.periodic_mismatch(problem, trial, index)?;
            losses.apart.push(Apart { name: periodic.name.clone(), mean_square });
        }
        for data in problem.data() {
            let DataMisfit { field, rms, .. } =
                DataMisfit::of(problem, data, trial, f64::INFINITY)?;
            losses
                .apart
                .push(Apart { name: format!("the data of {field}"), mean_square: rms * rms });
        }
        let seminorms = [
            (PenaltyWeight::new(penalty.interior)?, losses.holder_residual),
            (PenaltyWeight::new(penalty.boundary)?, losses.holder_boundary.unwrap_or(NOTHING)),
        ];
        losses.regularized = PenaltyWeight::added_to(losses.empirical, seminorms)?;
        Ok(losses)
    }

    /// Adds what one equation or condition contributes.
    fn include(
        &mut self,
        problem: &Problem,
        trial: &Trial,
        at: &Residuals,
        weight: f64,
    ) -> Result<(), LossError> {
        let region = match at.condition {
            None => Region::Domain,
            Some(condition) if condition.place.is_pinned() => {
                self.apart.push(Apart { name: at.name.to_owned(), mean_square: at.mean_square });
                return Ok(());
            }
            Some(condition) => Region::Place(&condition.place),
        };
        self.empirical += weight * at.mean_square;
        let Some(cover) = Cover::of(problem, region, at.points)? else {
            self.population_bound += weight * at.mean_square;
            return Ok(());
        };
        let alpha = HolderExponent::new(self.penalty.exponent)?;
        let (penalized, smoothness) =
            seminorms(problem, trial, at.residual, region, &self.penalty)?;
        let total = match region {
            Region::Domain => &mut self.holder_residual,
            Region::Place(_) => self.holder_boundary.get_or_insert(NOTHING),
        };
        *total = in_quadrature(*total, penalized);
        let inequalities = Inequalities::new(at, &cover, smoothness, alpha);
        self.population_bound += weight * inequalities.mean_square();
        self.inequalities.push(inequalities);
        Ok(())
    }
}

const NOTHING: Enclosure = Enclosure { lower: 0.0, upper: 0.0 };

/// The seminorm that `penalty` weighs, and bounds on those of `L[h]`, of `f`, and of `residual`, their
/// difference. Only the first is reported, so the others get less work.
fn seminorms(
    problem: &Problem,
    trial: &Trial,
    residual: Expr,
    region: Region,
    penalty: &Penalty,
) -> Result<(Enclosure, Smoothness), LossError> {
    let (mut graph, alpha) = (problem.graph().clone(), HolderExponent::new(penalty.exponent)?);
    let Split { operator, source } = split(&mut graph, residual);
    let has_source = graph.constant_value(source).is_none();
    let residual = if has_source { residual } else { operator };
    let penalized = if penalty.of == HolderOf::Operator { operator } else { residual };
    let unbounded = Enclosure { lower: 0.0, upper: f64::INFINITY };
    let mut found =
        or_if_singular(seminorm(problem, &graph, trial, penalized, region, alpha), unbounded)?;
    let bound = |expr| match expr == penalized {
        true => Ok(found.upper),
        false => or_if_singular(
            seminorm_bound(problem, &graph, trial, expr, region, alpha),
            f64::INFINITY,
        ),
    };
    let (operator, source) = (bound(operator)?, if has_source { bound(source)? } else { 0.0 });
    let residual = bound(residual)?.min((operator + source).next_up());
    if penalty.of == HolderOf::Residual {
        found.upper = residual;
    }
    Ok((found, Smoothness { operator, source, residual }))
}

/// A singular point between the training points leaves the other figures their values.
fn or_if_singular<T>(result: Result<T, LossError>, unbounded: T) -> Result<T, LossError> {
    if matches!(result, Err(LossError::NotFinite(_))) { Ok(unbounded) } else { result }
}

/// Encloses the root of the sum of the squares.
fn in_quadrature(a: Enclosure, b: Enclosure) -> Enclosure {
    let root = |a: f64, b: f64, outward: f64| {
        if a == 0.0 || b == 0.0 { a + b } else { a.hypot(b) * (1.0 + outward * f64::EPSILON) }
    };
    Enclosure { lower: root(a.lower, b.lower, -4.0), upper: root(a.upper, b.upper, 4.0) }
}
