//! What a rule concludes: the error is at most a combination of the largest residuals.

use pinn_interval::Interval;

/// The largest magnitude of one row of the problem, times a factor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Term {
    /// Among [`pinn_problem::Problem::rows`].
    pub row: usize,
    /// Rounded up, and not negative.
    pub factor: f64,
}

impl Term {
    pub fn new(row: usize, factor: Interval) -> Self {
        Self { row, factor: factor.magnitude() }
    }

    /// The sum of `terms`, given the `sizes` of the rows.
    pub fn sum(terms: &[Self], sizes: &[f64]) -> Interval {
        let value = |term: &Self| Interval::point(term.factor) * Interval::point(sizes[term.row]);
        terms.iter().map(value).fold(Interval::ZERO, |sum, value| sum + value)
    }
}

/// `|error of field k| <= shares[k] * (sum of `always` + the largest sum among `alternatives`)`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Inequality {
    pub always: Vec<Term>,
    pub alternatives: Vec<Vec<Term>>,
    pub shares: Vec<f64>,
    /// If the rule looked only this far from the trial function, by field. The inequality then
    /// holds only if what it gives is less, and other solutions may lie further away.
    pub tube: Option<Vec<f64>>,
    /// Whether the problem has no other solution at all.
    pub is_unique: bool,
}

impl Inequality {
    /// For one field, and without further conditions.
    pub fn new(always: Vec<Term>, alternatives: Vec<Vec<Term>>) -> Self {
        Self { always, alternatives, shares: vec![1.0], tube: None, is_unique: true }
    }

    /// The sum of `always` and the largest of `any`.
    pub fn with_largest(always: Vec<Term>, any: impl IntoIterator<Item = Term>) -> Self {
        Self::new(always, any.into_iter().map(|term| vec![term]).collect())
    }

    /// By field, the bound that these bounds on the rows give. NaN or infinity gives infinity.
    pub fn bounds(&self, sizes: &[f64]) -> Vec<f64> {
        let sum = |terms: &[Term]| Term::sum(terms, sizes);
        let worst =
            self.alternatives.iter().map(|terms| sum(terms)).fold(Interval::ZERO, Interval::max);
        let total = sum(&self.always) + worst;
        self.shares.iter().map(|&share| (Interval::point(share) * total).upper()).collect()
    }

    /// What the size of `row` is multiplied by at most, in the bound before the fields' shares.
    pub fn factor(&self, row: usize) -> f64 {
        let sum = |terms: &[Term]| {
            terms.iter().filter(|term| term.row == row).map(|term| term.factor).sum::<f64>()
        };
        sum(&self.always) + self.alternatives.iter().map(|terms| sum(terms)).fold(0.0, f64::max)
    }

    /// The size of the first `equations` rows at which the bound before the shares is `allowed`,
    /// given the `sizes` of the others. `None` if those alone exceed it.
    pub fn residual_needed(&self, equations: usize, sizes: &[f64], allowed: f64) -> Option<f64> {
        let needed = |terms: &[Term]| {
            let (interior, others): (Vec<&Term>, Vec<_>) =
                self.always.iter().chain(terms).partition(|term| term.row < equations);
            let left = allowed - others.iter().map(|t| t.factor * sizes[t.row]).sum::<f64>();
            let factor: f64 = interior.iter().map(|term| term.factor).sum();
            (left >= 0.0).then(|| if factor > 0.0 { left / factor } else { f64::INFINITY })
        };
        let mut each = self.alternatives.iter().map(|terms| needed(terms)).chain([needed(&[])]);
        each.try_fold(f64::INFINITY, |least, needed| Some(least.min(needed?)))
    }

    /// Whether it holds, given the `bounds` that it gave.
    pub fn admits(&self, bounds: &[f64]) -> bool {
        self.tube.iter().flatten().zip(bounds).all(|(radius, bound)| bound < radius)
    }
}
