//! One trial function, made ready for the rules.

use pinn_expr::{Derivative, Expr};
use pinn_geometry::Chart;
use pinn_interval::Interval;
use pinn_net::Trial;
use pinn_problem::Problem;

use super::{Facts, Refusal};

/// A trial function of a problem, as expressions that can be bounded.
#[derive(Debug)]
pub(crate) struct Case<'a> {
    pub problem: &'a Problem,
    /// Covers the closed domain.
    pub inside: &'a [Chart],
    pub trial: &'a Trial,
    pub facts: Facts,
    /// By field, the trial function itself.
    pub plain: Vec<Expr>,
    /// By field, what the rules see: the same, lifted so that it is exactly periodic. `None` if it
    /// has a kink, where its residuals say nothing.
    pub fields: Option<Vec<Expr>>,
}

impl<'a> Case<'a> {
    pub fn new(
        problem: &'a Problem,
        inside: &'a [Chart],
        mut facts: Facts,
        trial: &'a Trial,
    ) -> Self {
        let plain = facts.certifier.function(trial);
        let mut case = Self { problem, inside, trial, facts, plain, fields: None };
        case.fields = case.lifted(case.plain.clone());
        case
    }

    /// The fields of another `function`, lifted in the same way, unless it has a kink.
    pub fn smooth_function(&mut self, function: &Trial) -> Option<Vec<Expr>> {
        let fields = self.facts.certifier.function(function);
        self.lifted(fields)
    }

    /// [`Case::fields`], for a rule that cannot do without them.
    pub fn smooth_fields(&self) -> Result<&[Expr], Refusal> {
        let refusal = "the trial function has a kink or a jump, where its residuals say nothing";
        self.fields.as_deref().ok_or_else(|| refusal.into())
    }

    /// `exprs`, which hold no derivative, for every value of the fields within `tube` of the trial
    /// function's.
    pub fn in_tube(&mut self, exprs: &[Expr], tube: &[f64]) -> Result<Vec<Expr>, Refusal> {
        if !exprs.iter().any(|&expr| self.facts.graph().has_field(expr)) {
            return Ok(exprs.to_vec());
        }
        let near = |(field, &radius): (Expr, &f64)| {
            let offset = self.facts.certifier.any_in(Interval::new(-radius, radius));
            self.facts.graph().add(field, offset)
        };
        let near: Vec<_> =
            self.fields.clone().unwrap_or_default().into_iter().zip(tube).map(near).collect();
        self.smooth_fields()?;
        self.facts.certifier.apply(exprs, &near).map_err(|error| error.to_string())
    }

    /// Takes from each function a parabola along each periodic axis, so that its value and its
    /// slope agree on the two faces. Axes that came earlier stay periodic.
    fn lifted(&mut self, functions: Vec<Expr>) -> Option<Vec<Expr>> {
        let lift = |function| {
            self.facts.certifier.is_smooth(function).then_some(())?;
            let mut joined = self.problem.periodic().iter();
            joined.try_fold(function, |function, periodic| {
                join(&mut self.facts, function, periodic.axis, periodic.matched.len())
            })
        };
        functions.into_iter().map(lift).collect()
    }
}

/// Makes the first `orders` derivatives of `function`, counting its value, agree on the faces of
/// `axis`. No rule needs more than two.
fn join(facts: &mut Facts, function: Expr, axis: usize, orders: usize) -> Option<Expr> {
    let ((low, high), graph) = (facts.bounds[axis], facts.graph());
    let (x, length, two) = (graph.coordinate(axis), graph.sub(high, low), graph.integer(2));
    let (from_low, from_high) = (graph.sub(x, low), graph.sub(x, high));
    let (ramp, half) = (graph.div(from_low, length), graph.div(from_high, two));
    // The first jumps by 1 in value alone, and the second by 1 in slope alone.
    let shapes = [ramp, graph.mul(ramp, half)];
    let mut lifted = function;
    for (order, shape) in shapes.into_iter().enumerate().take(orders) {
        let derivative =
            facts.graph().derive(function, Derivative::along(vec![axis; order])?).ok()?;
        let [at_low, at_high] = facts.on_faces(derivative, axis);
        let jump = facts.graph().sub(at_high, at_low);
        let part = facts.graph().mul(jump, shape);
        lifted = facts.graph().sub(lifted, part);
    }
    Some(lifted)
}
