//! The error of a trial function, by steps along the problem linearised about it.
//!
//! Such a problem may amplify a residual a million times and still be well posed. Least squares
//! cannot see that far, and steps can.

use pinn_expr::{Expr, Graph};
use pinn_geometry::{End, Points};

use super::{Trajectory, residuals};
use crate::Problem;

/// The residuals and their slopes after the jets have changed by `change`, to first order.
fn moved(values: &[f64], change: &[f64]) -> Vec<f64> {
    let (mut moved, count) = (values.to_vec(), values.len() / (1 + change.len()));
    for (slopes, change) in values[count..].chunks(count).zip(change) {
        moved.iter_mut().zip(slopes).for_each(|(residual, slope)| *residual += slope * change);
    }
    moved
}

impl Trajectory {
    /// By field, the largest error of the trial function with which `evaluate` gives expressions at
    /// points. The steps end at `places` and at the trajectory's own. The fields' rounding `noise` hides
    /// an error of that size at the start, which is followed too. `None` if the equations may be
    /// singular somewhere, so that steps could overlook other solutions.
    pub fn largest_errors(
        &self,
        problem: &Problem,
        places: impl IntoIterator<Item = f64>,
        noise: &[f64],
        evaluate: impl Fn(&Graph, &[Expr], &Points) -> Option<Vec<f64>>,
    ) -> Option<Vec<f64>> {
        let (mut graph, jets) = (problem.graph().clone(), &self.jets);
        let [equations, conditions] =
            residuals(problem).map(|rows| jets.with_slopes(&mut graph, &rows));
        let (equations, conditions) = (equations?, conditions?);
        let slopes = equations.chunks(problem.equations().len()).skip(1).zip(&jets.depths);
        let mut leading = slopes.filter(|(_, depth)| depth.1 == 0).flat_map(|(slopes, _)| slopes);
        leading.all(|&slope| graph.constant_value(slope).is_some()).then_some(())?;

        let mut places: Vec<f64> = places.into_iter().chain(self.places.iter().copied()).collect();
        places.sort_by(f64::total_cmp);
        places.dedup();
        if self.start == End::High {
            places.reverse();
        }
        let mut start = Points::new(1);
        start.push_with_normal(&places[..1], Some(&[self.start.of((-1.0, 1.0))]));
        let (at_start, conditions) =
            (evaluate(&graph, &equations, &start)?, evaluate(&graph, &conditions, &start)?);
        // A step of no length fails if a coefficient is singular at the start.
        let guess =
            jets.step(|change| moved(&at_start, change), &vec![0.0; jets.variables.len()], 0.0)?;
        let error = jets.start(|change| moved(&conditions, change), guess)?;

        let middles =
            Points::from_rows(1, places.windows(2).map(|ends| ends[0].midpoint(ends[1])).collect());
        let values = evaluate(&graph, &equations, &middles)?;
        let mut hidden = error.clone();
        jets.values().zip(noise).for_each(|(jet, noise)| hidden[jet] += noise.copysign(error[jet]));
        let mut largest: Vec<f64> = jets.values().map(|jet| hidden[jet].abs()).collect();
        for mut error in [error, hidden] {
            for (ends, values) in places.windows(2).zip(values.chunks(equations.len())) {
                error = jets.step(|change| moved(values, change), &error, ends[1] - ends[0])?;
                for (most, jet) in largest.iter_mut().zip(jets.values()) {
                    *most = most.max(error[jet].abs());
                }
            }
        }
        Some(largest)
    }
}
