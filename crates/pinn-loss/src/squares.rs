//! An objective as a plain sum of squares, for least-squares methods.

use std::ops::Range;

use pinn_expr::{Expr, Graph};
use pinn_net::Trial;

use crate::{Collocation, LossError, Objective, Pairs};

/// `scale * (row - partner + shift)`.
#[derive(Clone, Copy, Debug)]
struct Square {
    row: usize,
    partner: Option<usize>,
    scale: f64,
    shift: f64,
    /// Among [`pinn_problem::Problem::rows`], unless it belongs to a penalty.
    residual: Option<usize>,
}

/// Terms whose squares add up to the loss. A Hölder penalty is no sum of squares, so it is replaced
/// by one that has the same gradient and curvature in the rows at the weights that were last evaluated.
#[derive(Debug)]
pub struct Squares<'a> {
    objective: &'a mut Objective<f64>,
    list: Vec<Square>,
    stiffenings: Vec<Stiffening>,
}

/// A power mean curves like a plain sum of squares when all its quotients scale together, and far
/// more sharply across that direction.
#[derive(Clone, Debug)]
struct Stiffening {
    terms: Range<usize>,
    /// The unit vector along which the terms scale together.
    direction: Vec<f64>,
}

impl Stiffening {
    fn factor() -> f64 {
        Pairs::CURVATURE_ACROSS.sqrt()
    }

    /// Multiplies by the symmetric matrix that stretches everything but the direction.
    fn apply(&self, all: &mut [f64]) {
        let terms = &mut all[self.terms.clone()];
        let along: f64 = terms.iter().zip(&self.direction).map(|(term, unit)| term * unit).sum();
        for (term, unit) in terms.iter_mut().zip(&self.direction) {
            *term = Self::factor() * (*term - along * unit) + along * unit;
        }
    }
}

impl Objective<f64> {
    /// The loss as a sum of squares, about the weights that were last evaluated.
    pub fn squares(&mut self) -> Squares<'_> {
        let mut list = Vec::with_capacity(self.rows.len());
        for set in &self.sets {
            let square = |(row, partner): (usize, Option<usize>)| {
                let residual =
                    Some(set.residuals.start + (row - set.rows.start) % set.residuals.len());
                Square { row, partner, scale: self.weights[row].sqrt(), shift: 0.0, residual }
            };
            let alone = set.rows.clone().filter(|_| !set.is_periodic).map(|row| (row, None));
            list.extend(
                alone.chain(set.partners().map(|(low, high)| (low, Some(high)))).map(square),
            );
        }
        let mut stiffenings = Vec::new();
        for seminorm in &self.seminorms {
            let (start, mut direction) = (list.len(), Vec::new());
            let value = |point| self.rows[seminorm.row(point)] + seminorm.sources[point];
            seminorm.pairs.squared_seminorm_by_pair(value, |i, j, slope| {
                let scale = (seminorm.weight * slope / (2.0 * (value(i) - value(j)))).sqrt();
                direction.push(scale * (value(i) - value(j)));
                let shift = seminorm.sources[i] - seminorm.sources[j];
                list.push(Square {
                    row: seminorm.row(i),
                    partner: Some(seminorm.row(j)),
                    scale,
                    shift,
                    residual: None,
                });
            });
            let length = direction.iter().fold(0f64, |length, term| length.hypot(*term));
            direction.iter_mut().for_each(|term| *term /= length);
            stiffenings.push(Stiffening { terms: start..list.len(), direction });
        }
        Squares { objective: self, list, stiffenings }
    }
}

impl Squares<'_> {
    /// The number of terms.
    pub fn count(&self) -> usize {
        self.list.len()
    }

    /// The objective's own loss. [`Squares::terms`] are then those at `weights`.
    pub fn loss(&mut self, weights: &[f64]) -> f64 {
        self.objective.loss(weights)
    }

    /// The terms at the weights that were last evaluated.
    pub fn terms(&self) -> Vec<f64> {
        self.terms_for(&self.objective.rows)
    }

    /// The terms if the problem's rows were these `exprs` of `trial`, and the data were met.
    pub fn terms_of(
        &self,
        graph: &Graph,
        exprs: &[Expr],
        trial: &Trial,
        points: &Collocation,
    ) -> Result<Vec<f64>, LossError> {
        let mut rows = Vec::new();
        for (set, at) in self.objective.sets.iter().zip(points.all()) {
            rows.extend(trial.evaluator(graph, &exprs[set.residuals.clone()])?.values(at));
        }
        rows.resize(self.objective.rows.len(), 0.0);
        Ok(self.terms_for(&rows))
    }

    /// As [`Objective::data_weight`]. The terms of the data come last but for a penalty's.
    pub fn data_weight(&self) -> f64 {
        self.objective.data_weight
    }

    fn terms_for(&self, rows: &[f64]) -> Vec<f64> {
        let term = |s: &Square| {
            s.scale * (rows[s.row] - s.partner.map_or(0.0, |partner| rows[partner]) + s.shift)
        };
        let mut terms: Vec<f64> = self.list.iter().map(term).collect();
        self.stiffenings.iter().for_each(|stiffening| stiffening.apply(&mut terms));
        terms
    }

    /// The loss at the weights `to`, with the terms linearised at `from`.
    pub fn predicted(&mut self, from: &[f64], to: &[f64]) -> f64 {
        const SHARE: f64 = 1e-3;
        let [ahead, behind, here] = [SHARE, -SHARE, 0.0].map(|share| {
            self.loss(
                &from
                    .iter()
                    .zip(to)
                    .map(|(from, to)| from + share * (to - from))
                    .collect::<Vec<_>>(),
            );
            self.terms()
        });
        let terms = here.iter().zip(ahead.iter().zip(behind));
        terms.map(|(here, (ahead, behind))| (here + (ahead - behind) / (2.0 * SHARE)).powi(2)).sum()
    }

    /// For each residual of the problem, the sum of the squares of its `terms`.
    pub fn by_residual(&self, terms: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.objective.sets.last().map_or(0, |set| set.residuals.end)];
        for (square, term) in self.list.iter().zip(terms) {
            square.residual.into_iter().for_each(|residual| sums[residual] += term * term);
        }
        sums
    }

    /// Writes the gradient of each of `terms`, one after another, in the weights of the layers from
    /// `first_layer` on.
    pub fn jacobian(
        &mut self,
        weights: &[f64],
        terms: Range<usize>,
        first_layer: usize,
        out: &mut [f64],
    ) {
        let (squares, kernel) = (&self.list[terms.clone()], &mut self.objective.kernel);
        let width = out.len() / squares.len().max(1);
        kernel.jacobian(
            weights,
            &squares.iter().map(|square| square.row).collect::<Vec<_>>(),
            first_layer,
            out,
        );
        let partners: Vec<usize> = squares.iter().filter_map(|square| square.partner).collect();
        let mut theirs = vec![0.0; partners.len() * width];
        kernel.jacobian(weights, &partners, first_layer, &mut theirs);
        let mut theirs = theirs.chunks(width);
        for (square, gradient) in squares.iter().zip(out.chunks_mut(width)) {
            if let Some(theirs) = square.partner.and_then(|_| theirs.next()) {
                gradient.iter_mut().zip(theirs).for_each(|(own, theirs)| *own -= theirs);
            }
            gradient.iter_mut().for_each(|slope| *slope *= square.scale);
        }
        for Stiffening { terms: own, direction } in self.stiffenings.clone() {
            let shared = own.start.max(terms.start)..own.end.min(terms.end);
            if shared.is_empty() {
                continue;
            }
            let mut factors = vec![0.0; self.list.len()];
            factors[own.clone()].copy_from_slice(&direction);
            let along = self.pull_back(weights, &factors).split_off(weights.len() - width);
            for term in shared {
                let unit = direction[term - own.start];
                for (slope, along) in out[(term - terms.start) * width..].iter_mut().zip(&along) {
                    *slope = Stiffening::factor() * (*slope - along * unit) + along * unit;
                }
            }
        }
    }

    /// The sum of the terms' gradients at `weights`, each times its factor.
    pub fn pull_back(&mut self, weights: &[f64], factors: &[f64]) -> Vec<f64> {
        let mut factors = factors.to_vec();
        self.stiffenings.iter().for_each(|stiffening| stiffening.apply(&mut factors));
        let mut adjoints = vec![0.0; self.objective.rows.len()];
        for (square, factor) in self.list.iter().zip(factors) {
            adjoints[square.row] += square.scale * factor;
            square
                .partner
                .into_iter()
                .for_each(|partner| adjoints[partner] -= square.scale * factor);
        }
        let (Objective { kernel, rows, .. }, mut gradient) =
            (&mut *self.objective, vec![0.0; weights.len()]);
        kernel.rows_and_gradient(weights, |row, _| adjoints[row], rows, &mut gradient);
        gradient
    }
}
