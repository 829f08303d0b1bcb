//! The points that a deep network is trained at, and the fresh ones that it is judged at.

use pinn_loss::{Collocation, LossError, Objective, PointPlan, Spread};
use pinn_problem::PointSet;

use super::start;
use super::state::State;
use crate::plan::Plan;

/// Of the interior points, when they are redrawn.
const FOCUSED_SHARE: f64 = 0.6;
const CANDIDATES_A_POINT: usize = 10;
/// The most fresh points that a round is judged at, unless more are to be redrawn from them.
const MOST_CANDIDATES: usize = 100_000;

/// The network after the last round, seen at fresh points.
pub struct Fresh {
    points: Collocation,
    pub loss: f64,
    squares: Vec<Vec<f64>>,
}

impl State {
    pub fn first_points(&mut self, plan: &Plan) -> Result<Collocation, LossError> {
        match plan.points.interior {
            PointSet::Listed(_) => {
                Collocation::draw(&plan.problem, &plan.points, &mut self.point_rng)
            }
            PointSet::Count(_) => self.draw(plan, self.interior, 1),
        }
    }

    /// `factor` times `count` interior points, and those of the conditions.
    pub fn draw(
        &mut self,
        plan: &Plan,
        count: usize,
        factor: usize,
    ) -> Result<Collocation, LossError> {
        let (Plan { problem, points, freedom, .. }, horizon) = (plan, self.schedule.horizon);
        if freedom.by_face {
            return Spread { horizon, ..Spread::even(problem, &plan.scales, count) }
                .denser(factor)
                .draw(problem, &mut self.point_rng);
        }
        let interior = PointSet::Count(factor * count);
        Collocation::draw(problem, &PointPlan { interior, ..points.clone() }, &mut self.point_rng)
    }

    pub fn survey(&mut self, plan: &Plan) -> Result<Fresh, LossError> {
        let factor = if plan.freedom.redraw { CANDIDATES_A_POINT } else { 2 };
        let count =
            if plan.freedom.redraw { self.interior } else { self.interior.min(MOST_CANDIDATES) };
        let points = self.draw(plan, count, factor.min(MOST_CANDIDATES / count).max(1))?;
        let mut objective =
            Objective::<f64>::new(&plan.programs, &self.network.shape, &points, &plan.weights);
        if !objective.loss(&self.weights()).is_finite() {
            start::shift(&mut self.network, start::NUDGES, |network| {
                start::is_usable(&mut objective, network, &self.constants)
            });
            objective.loss(&self.weights());
        }
        Ok(Fresh {
            loss: objective.misfit().model.powi(2),
            squares: objective.squares_by_point(),
            points,
        })
    }

    /// The points of the next round. `is_current` says that the survey still describes the network.
    pub fn redraw(
        &mut self,
        plan: &Plan,
        survey: Fresh,
        old: Collocation,
        is_current: bool,
    ) -> Result<Collocation, LossError> {
        if !plan.freedom.redraw {
            return if self.interior == old.interior().len() {
                Ok(old)
            } else {
                self.draw(plan, self.interior, 1)
            };
        }
        let survey = if is_current { survey } else { self.survey(plan)? };
        let focused = (FOCUSED_SHARE * self.interior as f64) as usize;
        let even = self.draw(plan, self.interior - focused, 1)?;
        let like = plan.freedom.by_face.then_some(&even);
        self.focus.update(&survey.points, &survey.squares, focused, like, &mut self.point_rng);
        self.focus.added_to(&plan.problem, even)
    }
}
