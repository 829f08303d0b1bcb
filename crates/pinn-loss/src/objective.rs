//! A problem's empirical loss as a weighted sum of squared rows, on the fused kernel.

use std::ops::Range;

use pinn_expr::Expr;
use pinn_net::{Batch, Compiled, Kernel, Network, Real, Shape, Trial};
use pinn_problem::Problem;
use pinn_symbolic::{Program, TrialForm, lower};

use crate::{Collocation, LossError, NotFinite, Weight};

/// What multiplies the mean square of each unscaled residual: the equations', then the conditions'.
#[derive(Clone, Debug, PartialEq)]
pub struct RowWeights(pub Vec<Weight>);

impl RowWeights {
    /// One weight for all the equations, and one for all the conditions.
    pub fn uniform(problem: &Problem, residual_weight: Weight, boundary_weight: Weight) -> Self {
        let mut weights = vec![residual_weight; problem.equations().len()];
        weights.extend(problem.conditions().iter().map(|_| boundary_weight));
        Self(weights)
    }
}

/// The name and the residual of every equation and then every condition.
fn residuals(problem: &Problem) -> Vec<(&str, Expr)> {
    let equations = problem.equations().iter().map(|e| (e.name.as_str(), e.residual));
    equations.chain(problem.conditions().iter().map(|c| (c.name.as_str(), c.residual))).collect()
}

/// A problem lowered for one form of trial function: a program for each set of a [`Collocation`].
#[derive(Clone, Debug)]
pub struct Programs {
    /// Each with the residuals that are its rows.
    programs: Vec<(Program, Range<usize>)>,
}

impl Programs {
    /// Lowers the equations together, and each condition by itself.
    pub fn new(problem: &Problem, form: &TrialForm) -> Result<Self, LossError> {
        let (residuals, equations) = (residuals(problem), problem.equations().len());
        let conditions = (equations..residuals.len()).map(|index| index..index + 1);
        let lower_group = |group: Range<usize>| {
            let (names, rows): (Vec<_>, Vec<_>) = residuals[group.clone()].iter().copied().unzip();
            match lower(problem.graph(), &rows, form) {
                Ok(program) => Ok((program, group)),
                Err(cause) => Err(LossError::Lower { name: names.join("; "), cause }),
            }
        };
        let groups = std::iter::once(0..equations).chain(conditions);
        Ok(Self { programs: groups.map(lower_group).collect::<Result<_, _>>()? })
    }

    /// The program of the equations.
    pub fn equations(&self) -> &Program {
        &self.programs[0].0
    }
}

/// The loss of a network's weights. Optimizers see a problem only through this.
#[derive(Debug)]
pub struct Objective<T> {
    kernel: Kernel<T>,
    /// For each row, the weight of its square.
    weights: Vec<T>,
    /// The rows at the weights that were last evaluated.
    rows: Vec<T>,
    /// For each set of points, its residuals and its rows.
    layout: Vec<(Range<usize>, Range<usize>)>,
}

impl<T: Real> Objective<T> {
    /// The loss at `points` of a network of this shape.
    pub fn new(
        programs: &Programs,
        shape: &Shape,
        points: &Collocation,
        weights: &RowWeights,
    ) -> Self {
        let (mut batches, mut row_weights, mut layout) = (Vec::new(), Vec::new(), Vec::new());
        for ((program, residuals), (points, shares)) in programs.programs.iter().zip(&points.sets) {
            batches.push(Batch::new(Compiled::new(program), points));
            let start = row_weights.len();
            for point in 0..points.len() {
                let weights = weights.0[residuals.clone()].iter();
                row_weights.extend(weights.map(|weight| T::of(weight.get() * shares.at(point))));
            }
            layout.push((residuals.clone(), start..row_weights.len()));
        }
        let rows = vec![T::zero(); row_weights.len()];
        Self { kernel: Kernel::new(shape, batches), weights: row_weights, rows, layout }
    }

    /// The loss. It is NaN or infinite if a row is; [`Objective::fault`] then says why.
    pub fn loss(&mut self, network_weights: &[T]) -> f64 {
        self.kernel.rows(network_weights, &mut self.rows);
        self.weighted_squares()
    }

    /// The loss, with its gradient left in `gradient`.
    pub fn loss_and_gradient(&mut self, network_weights: &[T], gradient: &mut [T]) -> f64 {
        let weights = &self.weights;
        let adjoint = |row: usize, value: T| weights[row] * (value + value);
        self.kernel.rows_and_gradient(network_weights, adjoint, &mut self.rows, gradient);
        self.weighted_squares()
    }

    fn weighted_squares(&self) -> f64 {
        let terms = self.rows.iter().zip(&self.weights);
        terms.map(|(row, weight)| weight.widen() * row.widen() * row.widen()).sum()
    }

    /// The first row that was not finite when the loss of `network` was last evaluated.
    pub fn fault(
        &self,
        problem: &Problem,
        points: &Collocation,
        network: &Network,
    ) -> Option<NotFinite> {
        let row = self.rows.iter().position(|row| !row.is_finite())?;
        let set = self.layout.iter().position(|(_, rows)| rows.contains(&row))?;
        let (group, rows) = &self.layout[set];
        let (point, member) = ((row - rows.start) / group.len(), (row - rows.start) % group.len());
        let (name, residual) = residuals(problem)[group.start + member];
        let at = points.sets[set].0.slice(point..point + 1);
        Some(NotFinite::trace(problem, &Trial::Network(network.clone()), name, residual, &at))
    }
}
