//! `m (u_tt - c^2 u_xx) = f` with constants `m` and `c`, `u` given at both ends, and `u` and `u_t`
//! at the start.
//!
//! In d'Alembert's formula with odd reflections, the kernel after a time `s` is at most `1/(2c)`,
//! on a length of at most `min(2cs, l)`. Each end's error arrives at most `ceil(ct/l)` times.

use pinn_geometry::End;
use pinn_interval::Interval;

use super::{Fixed, Rule, Statement};
use crate::proof::Facts;
use crate::proof::form::Form;
use crate::proof::inequality::{Inequality, Term};

pub(super) fn recognise(facts: &mut Facts, form: &Form) -> Option<Box<dyn Rule>> {
    (form.dimension() == 2 && form.equation.has_only(&[&[0, 0], &[1, 1]])).then_some(())?;
    along(facts, form, 0, 1).or_else(|| along(facts, form, 1, 0))
}

fn along(facts: &mut Facts, form: &Form, x: usize, t: usize) -> Option<Box<dyn Rule>> {
    let [m, stiffness] = [t, x].map(|axis| facts.constant(form.equation.along(&[axis, axis])));
    let c = Some(-stiffness? / m?).filter(|square| square.lower() > 0.0)?.sqrt();
    let [shape, speed] = form.face(t, form.start(t)?)?.given(facts, [&[], &[t]])?;
    let [left] = form.face(x, End::Low)?.given(facts, [&[]])?;
    let [right] = form.face(x, End::High)?.given(facts, [&[]])?;

    let (l, time, two) = (form.lengths[x], form.lengths[t], Interval::point(2.0));
    // The time for which the kernel's length grows. Both factors that hold it rise with it.
    let growing = Interval::point((l / (two * c)).upper().min(time.upper()));
    let gathered = growing * Interval::point(time.upper()) - growing.powi(2) / two;
    let arrivals = Interval::point((c * time / l).upper().ceil());
    let terms = vec![
        Term::new(0, gathered / m?),
        Term::new(shape.0, shape.1),
        Term::new(speed.0, speed.1 * growing),
        Term::new(left.0, left.1 * arrivals),
        Term::new(right.0, right.1 * arrivals),
    ];
    let statement = Statement::new(
        "d'Alembert's formula",
        &[
            "the speed is constant",
            "the solution is given at both ends, and with its rate at the start",
        ],
    );
    Some(Fixed::sharp(statement, Inequality::new(terms, Vec::new())))
}
