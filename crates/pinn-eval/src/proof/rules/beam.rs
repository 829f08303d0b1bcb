//! `a u'''' = f` on an interval of length `l`, with a constant `a`: clamped, simply supported, or
//! clamped at one end and free at the other.
//!
//! A cubic carries the errors at the ends. Each of the three Green's functions is not negative, so
//! the worst residual is a constant.

use pinn_geometry::End;
use pinn_interval::Interval;

use super::{Fixed, Rule, Statement};
use crate::proof::Facts;
use crate::proof::form::{Form, Side};
use crate::proof::inequality::{Inequality, Term};

/// The orders of the derivatives that are given at an end.
type Support = [usize; 2];
const CLAMPED: Support = [0, 1];
const HINGED: Support = [0, 2];
const FREE: Support = [2, 3];

pub(super) fn recognise(facts: &mut Facts, form: &Form) -> Option<Box<dyn Rule>> {
    let &[l] = &form.lengths[..] else { return None };
    form.equation.has_only(&[&[0; 4]]).then_some(())?;
    let a = facts.constant(form.equation.along(&[0; 4])).filter(|a| !a.contains(0.0))?;
    let (low, high) = (form.face(0, End::Low)?, form.face(0, End::High)?);
    let over = |power, divisor: f64| l.powi(power) / Interval::point(divisor);
    // The errors at an end, each times l^order over its divisor.
    let mut end = |side: &Side, support: Support, divisors: [f64; 2]| {
        let given = side.given(facts, support.map(|order| &[0; 3][..order]))?;
        Some(
            [0, 1]
                .map(|i| Term::new(given[i].0, given[i].1 * over(support[i] as i32, divisors[i]))),
        )
    };
    let mut both = |support, divisor, peak: Interval| {
        let (low, high) = (end(low, support, [1.0, divisor])?, end(high, support, [1.0, divisor])?);
        let pairs = [(low, low), (low, high), (high, low), (high, high)];
        Some((peak, pairs.map(|(value, other)| vec![value[0], other[1]]).to_vec()))
    };
    let supported = both(CLAMPED, 4.0, over(4, 384.0))
        .or_else(|| both(HINGED, 8.0, Interval::point(5.0) * over(4, 384.0)));
    let mut cantilever = |fixed, free| {
        let terms = [end(fixed, CLAMPED, [1.0, 1.0])?, end(free, FREE, [2.0, 3.0])?];
        Some((over(4, 8.0), vec![terms.concat()]))
    };
    let (peak, ends) =
        supported.or_else(|| cantilever(low, high)).or_else(|| cantilever(high, low))?;
    let statement = Statement::new(
        "the Green's function of a beam",
        &["the stiffness is constant", "the beam is clamped, simply supported or a cantilever"],
    );
    Some(Fixed::sharp(statement, Inequality::new(vec![Term::new(0, peak / a)], ends)))
}
