//! A problem's loss as a function of a network's weights, on the fused kernel.

use std::ops::Range;

use pinn_geometry::Points;
use pinn_net::{Batch, Compiled, Network, Real, Shape, Trial};
use pinn_problem::{HolderOf, Problem};
use pinn_symbolic::split;

use crate::model::Model;
use crate::{Collocation, LossError, NotFinite, Pairs, Penalty, Programs, RowWeights};

/// The values of one group of residuals at its points.
#[derive(Clone, Debug)]
pub(crate) struct Set {
    /// Among [`Problem::rows`].
    pub residuals: Range<usize>,
    /// Among the kernel's rows.
    pub rows: Range<usize>,
    /// Whether its two halves are to be equal, rather than each to be zero.
    pub is_periodic: bool,
    pub is_measured: bool,
}

impl Set {
    /// For a periodic set, each row of the low face with its partner.
    pub fn partners(&self) -> impl Iterator<Item = (usize, usize)> {
        let half = if self.is_periodic { self.rows.len() / 2 } else { 0 };
        self.rows.clone().take(half).map(move |row| (row, row + half))
    }

    /// What it adds to the loss.
    pub fn sum_of_squares<T: Real>(&self, rows: &[T], weights: &[T]) -> f64 {
        let square = |row: usize, value: T| weights[row].widen() * value.widen() * value.widen();
        match self.is_periodic {
            true => self.partners().map(|(low, high)| square(low, rows[low] - rows[high])).sum(),
            false => self.rows.clone().map(|row| square(row, rows[row])).sum(),
        }
    }
}

/// The stand-in for one squared Hölder seminorm, with its weight.
#[derive(Debug)]
pub(crate) struct Seminorm {
    pub weight: f64,
    pub pairs: Pairs,
    first_row: usize,
    stride: usize,
    /// What turns the residual at each point into the value that is measured.
    pub sources: Vec<f64>,
}

impl Seminorm {
    pub fn row(&self, point: usize) -> usize {
        self.first_row + point * self.stride
    }
}

/// The loss of a network's weights: weighted squares of rows, and any Hölder penalty. Optimizers
/// see a problem only through this. With [`Programs::fitting`], the unknown constants follow the
/// network's weights.
#[derive(Debug)]
pub struct Objective<T> {
    pub(crate) kernel: Model<T>,
    pub(crate) sets: Vec<Set>,
    pub(crate) seminorms: Vec<Seminorm>,
    /// For each row, the weight of its square, or of its squared difference from its partner.
    pub(crate) weights: Vec<T>,
    /// The rows at the weights that were last evaluated.
    pub(crate) rows: Vec<T>,
    /// The derivative of the loss by each row. Empty if each depends on its own row alone.
    pub(crate) adjoints: Vec<T>,
    pub(crate) data_weight: f64,
}

impl<T: Real> Objective<T> {
    /// The empirical loss at `points` of a network of this shape.
    pub fn new(
        programs: &Programs,
        shape: &Shape,
        points: &Collocation,
        weights: &RowWeights,
    ) -> Self {
        Self::with_given(programs, shape, points, weights, Vec::new())
    }

    /// The same for [`Programs::linearised`], about the trial function `about`.
    pub fn linearised(
        programs: &Programs,
        about: &Trial,
        shape: &Shape,
        points: &Collocation,
        weights: &RowWeights,
    ) -> Result<Self, LossError> {
        let groups = programs.groups.iter().zip(places(programs, points));
        let given = groups.map(|(group, points)| {
            Ok(about.evaluator(&programs.graph, &group.given)?.values(points))
        });
        Ok(Self::with_given(
            programs,
            shape,
            points,
            weights,
            given.collect::<Result<Vec<_>, LossError>>()?,
        ))
    }

    fn with_given(
        programs: &Programs,
        shape: &Shape,
        points: &Collocation,
        weights: &RowWeights,
        given: Vec<Vec<f64>>,
    ) -> Self {
        let (mut batches, mut row_weights, mut sets) = (Vec::new(), Vec::new(), Vec::new());
        let measured = programs.groups.iter().flat_map(|group| &group.measured);
        let (measured, mut given) =
            (measured.map(|data| data.values.len()).sum::<usize>(), given.into_iter());
        for (index, (group, at)) in programs.groups.iter().zip(places(programs, points)).enumerate()
        {
            let mut given = given.next().unwrap_or_default();
            if let Some(data) = &group.measured {
                given.resize(data.values.len(), 0.0);
                given.iter_mut().zip(&data.values).for_each(|(given, value)| *given -= value);
            }
            batches.push(Batch::with_given(Compiled::new(&group.program), at, &given));
            let is_measured = group.measured.is_some();
            let (start, shares) =
                (row_weights.len(), points.sets.get(index).map(|(_, shares)| shares));
            for point in 0..at.len() {
                let share = match shares {
                    Some(shares) => shares.at(point),
                    None if is_measured => 1.0 / measured as f64,
                    None => 2.0 / at.len() as f64,
                };
                row_weights.extend(
                    weights.0[group.rows.clone()].iter().map(|weight| T::of(weight.get() * share)),
                );
            }
            sets.push(Set {
                residuals: group.rows.clone(),
                rows: start..row_weights.len(),
                is_periodic: shares.is_none() && !is_measured,
                is_measured,
            });
        }
        let rows = vec![T::zero(); row_weights.len()];
        let adjoints = if points.periodic.is_empty() { Vec::new() } else { rows.clone() };
        Self {
            kernel: Model::new(shape, programs.constants, batches),
            sets,
            seminorms: Vec::new(),
            weights: row_weights,
            rows,
            adjoints,
            data_weight: 1.0,
        }
    }

    /// Adds the Hölder terms, each seminorm replaced by the stand-in of [`Pairs`] at `points`.
    pub fn regularized(
        mut self,
        problem: &Problem,
        points: &Collocation,
        penalty: &Penalty,
    ) -> Result<Self, LossError> {
        let on_gamma = problem
            .conditions()
            .iter()
            .map(|c| if c.place.is_pinned() { 0.0 } else { penalty.boundary });
        let weights = std::iter::once(penalty.interior).chain(on_gamma);
        for ((set, at), weight) in
            self.sets.iter().zip(points.all()).zip(weights).filter(|(_, weight)| *weight > 0.0)
        {
            let pairs = Pairs::new(at, penalty.exponent);
            for (member, residual) in set.residuals.clone().enumerate() {
                let sources = match penalty.of {
                    HolderOf::Operator => sources_at(problem, residual, at)?,
                    HolderOf::Residual => vec![0.0; at.len()],
                };
                let (first_row, stride) = (set.rows.start + member, set.residuals.len());
                self.seminorms.push(Seminorm {
                    weight,
                    pairs: pairs.clone(),
                    first_row,
                    stride,
                    sources,
                });
            }
            self.adjoints.resize(self.rows.len(), T::zero());
        }
        Ok(self)
    }

    /// The loss. It is NaN or infinite if a row is; [`Objective::fault`] then says why.
    pub fn loss(&mut self, network_weights: &[T]) -> f64 {
        self.kernel.rows(network_weights, &mut self.rows);
        self.total()
    }

    /// The loss, with its gradient left in `gradient`.
    pub fn loss_and_gradient(&mut self, network_weights: &[T], gradient: &mut [T]) -> f64 {
        if self.adjoints.is_empty() {
            let weights = &self.weights;
            let adjoint = |row: usize, value: T| weights[row] * (value + value);
            self.kernel.rows_and_gradient(network_weights, adjoint, &mut self.rows, gradient);
            return self.total();
        }
        // An adjoint needs rows from other tiles, so the rows are computed first.
        let (loss, adjoints) = (self.loss(network_weights), &self.adjoints);
        self.kernel.rows_and_gradient(
            network_weights,
            |row, _| adjoints[row],
            &mut self.rows,
            gradient,
        );
        loss
    }

    /// The loss of the current rows. Fills in the adjoints, if they are kept.
    pub(crate) fn total(&mut self) -> f64 {
        let (rows, weights, adjoints) = (&self.rows, &self.weights, &mut self.adjoints);
        for ((adjoint, &row), &weight) in adjoints.iter_mut().zip(rows).zip(weights) {
            *adjoint = weight * (row + row);
        }
        let mut total = 0.0;
        for set in &self.sets {
            total += set.sum_of_squares(rows, weights);
            for (low, high) in set.partners() {
                let jump = rows[low] - rows[high];
                adjoints[low] = weights[low] * (jump + jump);
                adjoints[high] = -adjoints[low];
            }
        }
        for seminorm in &self.seminorms {
            let value = |point| rows[seminorm.row(point)].widen() + seminorm.sources[point];
            let credit =
                |point, slope: f64| adjoints[seminorm.row(point)] += T::of(seminorm.weight * slope);
            total += seminorm.weight * seminorm.pairs.squared_seminorm(value, credit);
        }
        total
    }

    /// For each set of points, the sum of the squared rows at each point, weighted and as last
    /// evaluated.
    pub fn squares_by_point(&self) -> Vec<Vec<f64>> {
        let square = |row: usize| self.weights[row].widen() * self.rows[row].widen().powi(2);
        let of_set = |set: &Set| {
            let at_point = |first| (first..first + set.residuals.len()).map(square).sum();
            set.rows.clone().step_by(set.residuals.len()).map(at_point).collect()
        };
        self.sets.iter().map(of_set).collect()
    }

    /// The first row that was not finite when the loss of `network` was last evaluated. `problem`
    /// has the values that the constants had then.
    pub fn fault(
        &self,
        problem: &Problem,
        points: &Collocation,
        network: &Network,
    ) -> Option<NotFinite> {
        let row = self.rows.iter().position(|row| !row.is_finite())?;
        let (set, at) =
            self.sets.iter().zip(points.all()).find(|(set, _)| set.rows.contains(&row))?;
        let (within, members) = (row - set.rows.start, set.residuals.len());
        let (name, residual) = problem.rows()[set.residuals.start + within % members];
        let at = at.slice(within / members..within / members + 1);
        Some(NotFinite::trace(problem, &Trial::Network(network.clone()), name, residual, &at))
    }
}

/// The points of each group of `programs`.
fn places<'a>(programs: &'a Programs, points: &'a Collocation) -> impl Iterator<Item = &'a Points> {
    let measured = programs.groups.iter().flat_map(|group| &group.measured);
    points.all().chain(measured.map(|data| &data.points))
}

/// The f or g of a residual.
fn sources_at(problem: &Problem, residual: usize, points: &Points) -> Result<Vec<f64>, LossError> {
    let mut graph = problem.graph().clone();
    let source = split(&mut graph, problem.rows()[residual].1).source;
    let no_fields = Trial::Formulas { dimension: points.dimension(), fields: Vec::new() };
    Ok(no_fields.evaluator(&graph, &[source])?.values(points))
}
