//! Extra points where the residuals are large.

use pinn_geometry::{Points, Rng};
use pinn_problem::Problem;

use crate::weights::Shares;
use crate::{Collocation, LossError};

/// The share of the extra points that stays from one draw to the next. Without them, the residual
/// that they were drawn to would grow back.
const KEPT: f64 = 0.7;
/// A point whose squared residual is above this many times the median counts only as much as one at
/// that limit. Else a singular spot, whose residual hardly affects the error, would decide every step.
const OUTLIER: f64 = 1000.0;

/// For the equations and for each condition, points that were drawn in proportion to the squared
/// residual.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Focus {
    sets: Vec<Points>,
    /// For each interior point, the share of the usual weight that it gets.
    interior_weights: Vec<f64>,
}

impl Focus {
    /// Replaces some points by `candidates`, whose weighted `squares` are given set by set. There
    /// will be `interior` of them inside, and for each condition as many as `like` has, if given.
    pub fn update(
        &mut self,
        candidates: &Collocation,
        squares: &[Vec<f64>],
        interior: usize,
        like: Option<&Collocation>,
        rng: &mut Rng,
    ) {
        self.sets.resize(candidates.sets.len(), Points::new(candidates.interior().dimension()));
        for (index, (set, (candidates, _))) in
            self.sets.iter_mut().zip(&candidates.sets).enumerate()
        {
            // A place with no more candidates than points is finite, and wholly covered already.
            let on_place =
                like.map(|like| like.sets[index].0.len()).filter(|&count| count < candidates.len());
            let count = if index == 0 { interior } else { on_place.unwrap_or(0) };
            let kept: Vec<usize> =
                (0..set.len()).filter(|_| rng.uniform() < KEPT).take(count).collect();
            let drawn = in_proportion(&squares[index], count - kept.len(), rng);
            *set = select(set, &kept);
            set.extend(&select(candidates, &drawn));
            if index == 0 {
                let limit = OUTLIER * median(&squares[0]);
                let tempered = |&i: &usize| {
                    if squares[0][i] > limit && limit > 0.0 { limit / squares[0][i] } else { 1.0 }
                };
                self.interior_weights = kept
                    .iter()
                    .map(|&i| self.interior_weights[i])
                    .chain(drawn.iter().map(tempered))
                    .collect();
            }
        }
    }

    /// `even`, with these points added.
    pub fn added_to(&self, problem: &Problem, even: Collocation) -> Result<Collocation, LossError> {
        let doubled = self.sets.iter().skip(1).any(|set| !set.is_empty());
        let boundary_count = even.boundary_count() * if doubled { 2 } else { 1 };
        let mut sets: Vec<Points> = even.sets.into_iter().map(|(points, _)| points).collect();
        sets.iter_mut().zip(&self.sets).for_each(|(set, extra)| set.extend(extra));
        let count = sets[0].len();
        let mut points = Collocation::from_sets(problem, sets.remove(0), sets, boundary_count)?;
        let weights = std::iter::repeat_n(&1.0, count - self.interior_weights.len())
            .chain(&self.interior_weights);
        points.sets[0].1 = Shares::Each(weights.map(|weight| weight / count as f64).collect());
        Ok(points)
    }
}

fn median(values: &[f64]) -> f64 {
    *values.to_vec().select_nth_unstable_by(values.len() / 2, f64::total_cmp).1
}

fn select(points: &Points, indices: &[usize]) -> Points {
    let mut chosen = Points::new(points.dimension());
    indices
        .iter()
        .for_each(|&index| chosen.push_with_normal(points.point(index), points.normal(index)));
    chosen
}

/// `count` different indices, each with a chance in proportion to its size.
fn in_proportion(sizes: &[f64], count: usize, rng: &mut Rng) -> Vec<usize> {
    // None is taken twice, so the chances are capped at 1 and the others raised to make up.
    let chance = |factor: f64, size: f64| (factor * size).min(1.0);
    let mut factor = count as f64 / sizes.iter().sum::<f64>();
    for _ in 0..8 {
        factor *= count as f64 / sizes.iter().map(|&size| chance(factor, size)).sum::<f64>();
    }
    let mut owed = rng.uniform();
    let (mut chosen, spare): (Vec<usize>, Vec<usize>) = (0..sizes.len()).partition(|&index| {
        owed += if factor.is_finite() { chance(factor, sizes[index]) } else { 0.0 };
        let is_due = owed >= 1.0;
        owed -= f64::from(is_due);
        is_due
    });
    // The chances may still fall short of the count; the rest is then spread over all candidates.
    let missing = count.saturating_sub(chosen.len());
    chosen.extend(spare.iter().step_by((spare.len() / missing.max(1)).max(1)));
    chosen.truncate(count);
    chosen
}
