//! Diffusion whose direction depends on the solution, so that the review cannot judge it. If it runs
//! backward its short waves grow without bound, but they may be too short for the estimate to see.

use pinn_expr::{Derivative, Variable};
use pinn_geometry::{End, Face};

use super::{Checker, Subject};
use crate::largest;

impl Checker<'_> {
    /// For one equation of first order in time whose highest derivative along some axis is even.
    pub(super) fn backward_diffusion(&self, subject: Subject) -> Option<String> {
        let ([equation], time) = (self.problem.equations(), self.problem.domain().time_axis()?)
        else {
            return None;
        };
        if !self.problem.data().is_empty() {
            return None;
        }
        let has_data = |end| {
            self.problem.conditions().iter().any(|c| c.place.touches(Face { axis: time, end }))
        };
        let onward = match (has_data(End::Low), has_data(End::High)) {
            (true, false) => 1.0,
            (false, true) => -1.0,
            _ => return None,
        };
        let (mut graph, rate) = (subject.graph.clone(), Derivative::along([time])?);
        let jets: Vec<_> = graph.jets(&[equation.residual]).into_iter().map(|jet| jet.1).collect();
        if jets.iter().filter(|jet| jet.axes().any(|axis| axis == time)).ne([&rate]) {
            return None;
        }
        let (order, points) =
            (jets.last()?.order(), self.interior.points.slice(0..self.interior.sampled));
        let is_pure = |jet: &&Derivative| {
            jet.order() == order && order % 2 == 0 && jet.axes().min() == jet.axes().max()
        };
        let mut runs_backward = |highest: Derivative| {
            let mut factor =
                |jet| Some(graph.partials(&[equation.residual], Variable::Field(0, jet)).ok()?[0]);
            let factors = [factor(rate)?, factor(highest)?];
            let depends = factors.iter().any(|&factor| graph.has_field(factor));
            (depends || !self.problem.fit().is_empty()).then_some(())?;
            let subject = Subject { graph: &graph, ..subject };
            let values = subject.columns(&equation.name, &factors, &points).ok()?;
            let sign = if order % 4 == 0 { onward } else { -onward };
            let damping = || values[0].iter().zip(&values[1]).map(|(a, b)| sign * b / a);
            // A coefficient such as `u` may dip below zero by the trial function's own error.
            let slack = 0.01 * largest(damping().filter(|value| value.is_finite()));
            Some(damping().any(|value| value < -slack))
        };
        let highest = jets.iter().filter(is_pure).find(|&&jet| runs_backward(jet) == Some(true))?;
        Some(format!(
            "the sign of `{}` makes diffusion run backward from the data, so the problem is ill posed; \
             change that sign, or give the data at the other end of time",
            self.problem.names().spell(Variable::Field(0, *highest))
        ))
    }
}
