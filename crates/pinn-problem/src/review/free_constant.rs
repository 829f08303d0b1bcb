//! A field of which only derivatives appear, so that a constant may be added to it.

use pinn_expr::Derivative;

use super::balance::{Balance, balance};
use super::case::Case;
use super::form::Form;
use super::{Finding, Severity};

pub fn find(case: &Case) -> Option<Finding> {
    (0..case.equations.len()).find_map(|field| of_field(case, field))
}

fn of_field(case: &Case, field: usize) -> Option<Finding> {
    let has_value = |form: &Form| form.holds(field, Derivative::VALUE);
    if case.equations.iter().any(|equation| has_value(&equation.form)) {
        return None;
    }
    let anchors: Vec<usize> =
        (0..case.conditions.len()).filter(|&index| has_value(&case.conditions[index])).collect();
    let (name, balance) = (&case.problem.names().fields[field], balance(case));
    let is_free = anchors.is_empty() && !case.has_data();
    if let Balance::Broken { is_certain } = balance {
        return Some(Finding::new(
            if is_certain || is_free { Severity::IllPosed } else { Severity::Suspect },
            "there is no solution: the source has nowhere to go, since it does not balance the flux \
             that the conditions let through the boundary",
            format!("make the two balance, or give `{name}` itself on some part of the boundary"),
        ));
    }
    let remedy = format!("pin it at one point, as in `{}`", pin(case, name));
    if is_free {
        let proviso = match balance {
            Balance::Unknown => ", and there is none unless the source balances the flux",
            _ => "",
        };
        let cause = format!(
            "only derivatives of `{name}` appear, so any constant may be added to it: the solution \
             is not unique{proviso}"
        );
        return Some(Finding::ill_posed(cause, remedy));
    }
    drifts(case, field, &anchors).then(|| {
        let cause = format!(
            "`{name}` is fixed only at single moments, so any function of time may be added to it: \
             the solution is not unique"
        );
        Finding::ill_posed(cause, format!("{remedy}, which holds at all times"))
    })
}

/// Whether nothing carries the level of `field` from one time to the next, as with a pressure.
fn drifts(case: &Case, field: usize, anchors: &[usize]) -> bool {
    let domain = case.problem.domain();
    let Some(time) = domain.time_axis().filter(|_| domain.dimension() > 1) else { return false };
    let mut terms = case.terms().chain(case.conditions.iter().flat_map(|form| &form.terms));
    let is_momentary = |&index: &usize| {
        let place = &case.problem.conditions()[index].place;
        place.is_finite()
            || place.whole_faces().is_some_and(|all| all.iter().all(|f| f.axis == time))
    };
    !case.has_data()
        && !terms.any(|term| term.field == field && term.pure_axis() == Some(time))
        && anchors.iter().all(is_momentary)
}

/// A condition that pins the field at a point of the domain.
fn pin(case: &Case, name: &str) -> String {
    let (domain, names) = (case.problem.domain(), &case.problem.names().coordinates);
    let corner: Vec<f64> = domain.bounds().iter().map(|span| span.0).collect();
    let point = if domain.contains(&corner) { &corner } else { case.interior.point(0) };
    let is_fixed = |&axis: &usize| names.len() == 1 || Some(axis) != domain.time_axis();
    let fixed = |axis: usize| format!("{}={}", names[axis], crate::six_digits(point[axis]));
    let fixed: Vec<_> = (0..names.len()).filter(is_fixed).map(fixed).collect();
    format!("{name}({}) = 0", crate::error::excerpt(&fixed.join(", ")))
}
