//! The points that a problem is trained at, and the share of the loss that each one has.

use pinn_geometry::{Face, Place, Points, Rng, Sampler, assign_boundary, sample_boundary};
use pinn_problem::{PointSet, Problem};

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
#[derive(Clone, Debug)]
pub struct Collocation {
    pub(crate) sets: Vec<(Points, Shares)>,
}

impl Collocation {
    /// Draws the points that `plan` asks for.
    pub fn draw(problem: &Problem, plan: &PointPlan, rng: &mut Rng) -> Result<Self, LossError> {
        let interior = match &plan.interior {
            PointSet::Count(count) => problem.domain().sample(*count, plan.sampler, rng),
            PointSet::Listed(points) => points.clone(),
        };
        let places: Vec<&Place> = problem.conditions().iter().map(|c| &c.place).collect();
        let on_line = problem.domain().dimension() == 1;
        let gamma = match &plan.boundary {
            _ if places.iter().all(|place| place.is_pinned()) => None,
            PointSet::Listed(points) if !on_line => Some(assign_boundary(&places, points)?),
            PointSet::Count(count) if !on_line => {
                Some(sample_boundary(&places, *count, plan.sampler, rng)?)
            }
            _ => Some(sample_boundary(&places, 2, plan.sampler, rng)?),
        };
        let (total, mut drawn) = gamma.map_or((0, Vec::new()), |gamma| (gamma.total, gamma.sets));

        let shares = Shares::of_sample(interior.len(), "interior")?;
        let mut sets = vec![(interior, shares)];
        for (index, place) in places.iter().enumerate() {
            sets.push(if place.is_pinned() {
                let points = place.sample(PINNED_TIMES, plan.sampler, rng);
                let shares = Shares::of_sample(points.len(), "pinned")?;
                (points, shares)
            } else {
                let points = std::mem::replace(&mut drawn[index], Points::new(1));
                let shares = if on_line {
                    end_masses(problem, place)?
                } else {
                    Shares::of_sample(total, "boundary")?
                };
                (points, shares)
            });
        }
        Ok(Self { sets })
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
fn end_masses(problem: &Problem, place: &Place) -> Result<Shares, LossError> {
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
