//! `-a u'' + g(x, u) = f` on an interval of length `l`, with a constant `a` and `g_u >= 0`. The
//! conditions are `a0 u - b0 u'` at 0 and `a1 u + b1 u'` at `l`, with no negative factor.
//!
//! `p = b0 + a0 x` and `s = b1 + a1 (l - x)` each meet one of them with zero data. With
//! `D = a0 a1 l + a0 b1 + a1 b0 > 0`, the Green's function `p(min) s(max) / (a D)` is not negative,
//! so the worst residual is a constant. The ends add `(q0 s + q1 p) / D`, which is a straight line.

use pinn_expr::Expr;
use pinn_geometry::End;
use pinn_interval::Interval;

use super::{Fixed, Rule, Statement};
use crate::proof::Facts;
use crate::proof::inequality::{Inequality, Term};
use crate::proof::second_order::SecondOrder;

pub(super) fn recognise(facts: &mut Facts, problem: &SecondOrder) -> Option<Box<dyn Rule>> {
    let (&[a], &[l]) = (&problem.constant_diffusion(facts)?[..], &problem.form.lengths[..]) else {
        return None;
    };
    let reaction = problem.reaction(facts);
    (problem.form.is_box && facts.least_for_any_field(reaction) >= 0.0).then_some(())?;
    let at = |end| {
        let wall =
            problem.walls.iter().find(|wall| wall.side.face.is_some_and(|f| f.end == end))?;
        (wall.gamma.lower() >= 0.0).then_some((wall.condition().row, wall.gamma, wall.beta))
    };
    let ((left, a0, b0), (right, a1, b1)) = (at(End::Low)?, at(End::High)?);
    let (d, two) = (a0 * a1 * l + a0 * b1 + a1 * b0, Interval::point(2.0));
    (d.lower() > 0.0).then_some(())?;

    // The response to a residual of 1 is (k p - x^2/2) / a, which peaks at x = k a0.
    let k = (a1 * l * l / two + b1 * l) / d;
    let peak = ((k * a0).powi(2) / two + k * b0) / a;
    let ends = [(b1 + a1 * l, b0), (b1, b0 + a0 * l)]
        .map(|(s, p)| vec![Term::new(left, s / d), Term::new(right, p / d)]);
    let statement = Statement::new(
        "the Green's function of -a u''",
        &["a is a positive constant", "each end has one condition, whose signs fix the solution"],
    );
    let inequality = Inequality::new(vec![Term::new(0, peak)], ends.into());
    Some(Box::new(Fixed { statement, inequality, is_sharp: reaction == Expr::ZERO }))
}
