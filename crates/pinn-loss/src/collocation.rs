//! The points that a problem is trained at, and the share of the loss that each one has.

use pinn_geometry::{Face, Place, Points, Rng, Sampler, assign_boundary, sample_boundary};
use pinn_problem::{PointSet, Problem};

use crate::draw::{draw_boundary, draw_interior};
use crate::spread::{face_points, facing_points};
use crate::weights::Shares;
use crate::{LossError, Masses};

/// The times at which a point that is pinned for all times is trained.
const PINNED_TIMES: usize = 64;

/// Which points to use.
#[derive(Clone, Debug)]
pub struct PointPlan {
    /// Inside the domain.
    pub interior: PointSet,
    /// On the places that carry conditions. In one dimension all of them are used instead.
    pub boundary: PointSet,
    /// How counted points are spread.
    pub sampler: Sampler,
}

/// The points of every equation and condition. Set 0 serves all the equations, and set `1 + i`
/// serves condition `i`.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Collocation {
    pub(crate) sets: Vec<(Points, Shares)>,
    /// For each periodic condition, points on the low face and then the same on the high one.
    pub(crate) periodic: Vec<Points>,
    boundary_count: usize,
}

impl Collocation {
    /// Draws the points that `plan` asks for.
    pub fn draw(problem: &Problem, plan: &PointPlan, rng: &mut Rng) -> Result<Self, LossError> {
        let interior = match &plan.interior {
            PointSet::Count(count) => draw_interior(problem, *count, plan.sampler, rng)?,
            PointSet::Listed(points) => points.clone(),
        };
        let places: Vec<&Place> = problem.conditions().iter().map(|c| &c.place).collect();
        let on_line = problem.domain().dimension() == 1;
        let gamma = match &plan.boundary {
            _ if places.iter().all(|place| place.is_pinned()) => None,
            PointSet::Listed(points) if !on_line => Some(assign_boundary(&places, points)?),
            PointSet::Count(count) if !on_line => {
                Some(draw_boundary(problem, &places, *count, plan.sampler, rng)?)
            }
            _ => Some(sample_boundary(&places, 2, plan.sampler, rng)?),
        };
        let (total, mut drawn) = gamma.map_or((0, Vec::new()), |gamma| (gamma.total, gamma.sets));

        let of_place = |(index, place): (usize, &&Place)| match place.is_pinned() {
            true => place.sample(PINNED_TIMES, plan.sampler, rng),
            false => std::mem::replace(&mut drawn[index], Points::new(1)),
        };
        Self::from_sets(problem, interior, places.iter().enumerate().map(of_place).collect(), total)
    }

    /// From the points of the equations and of each condition, which hold `boundary_count` distinct
    /// points of the boundary.
    pub(crate) fn from_sets(
        problem: &Problem,
        interior: Points,
        conditions: Vec<Points>,
        boundary_count: usize,
    ) -> Result<Self, LossError> {
        let shares = Shares::of_sample(interior.len(), "interior")?;
        let count = face_points(problem, interior.len());
        let periodic = problem
            .periodic()
            .iter()
            .map(|periodic| facing_points(problem, periodic, count, 0))
            .collect();
        let mut sets = vec![(interior, shares)];
        for (condition, points) in problem.conditions().iter().zip(conditions) {
            let shares = if condition.place.is_pinned() {
                Shares::of_sample(points.len(), "pinned")?
            } else if points.dimension() == 1 {
                end_masses(problem, &condition.place)?
            } else {
                Shares::of_sample(boundary_count, "boundary")?
            };
            sets.push((points, shares));
        }
        Ok(Self { sets, periodic, boundary_count })
    }

    /// The number of distinct points on the boundary. Pinned points are not among them.
    pub fn boundary_count(&self) -> usize {
        self.boundary_count
    }

    /// The points of the equations, of each condition, and of each periodic axis.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Points> {
        self.sets.iter().map(|(points, _)| points).chain(&self.periodic)
    }

    /// The points of the periodic condition with this index, as from [`facing_points`].
    pub fn of_periodic(&self, index: usize) -> &Points {
        &self.periodic[index]
    }

    /// The points of the equations.
    pub fn interior(&self) -> &Points {
        &self.sets[0].0
    }

    /// The points of the condition with this index.
    pub fn of_condition(&self, index: usize) -> &Points {
        &self.sets[1 + index].0
    }
}

/// In one dimension, the masses of the ends that `place` covers.
pub(crate) fn end_masses(problem: &Problem, place: &Place) -> Result<Shares, LossError> {
    let mut gamma: Vec<Face> = problem.conditions().iter().flat_map(|c| c.place.faces()).collect();
    gamma.sort_unstable();
    gamma.dedup();
    let masses = match &problem.loss().boundary_masses {
        Some(masses) => Masses::new(masses.clone())?,
        None => Masses::equal(gamma.len())?,
    };
    let covered = gamma.iter().zip(masses.get()).filter(|(end, _)| place.touches(**end));
    Ok(Shares::Each(covered.map(|(_, &mass)| mass).collect()))
}
