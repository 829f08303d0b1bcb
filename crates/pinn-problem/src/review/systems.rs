//! Conditions that are missing whatever the rest of the operator is. This is all that can be said of
//! a system, or of an equation whose type is not known.

use pinn_geometry::{End, Face};

use super::case::{Case, Part, Sampled};
use super::form::Site;
use super::matrix::{common_sign, rank};
use super::words::{conditions, listed};
use super::{Finding, state};

pub fn find(case: &Case) -> Vec<Finding> {
    if case.has_data() || case.is_cut_by_pin() {
        return Vec::new();
    }
    initial_data(case).into_iter().chain(bare_boundary(case)).collect()
}

/// Conditions at both ends of time count, since some fields may run forward and others backward.
fn initial_data(case: &Case) -> Option<Finding> {
    let axis = case.problem.domain().time_axis().filter(|&axis| !case.problem.is_periodic(axis))?;
    let ends = [End::Low, End::High].map(|end| case.parts_at(Face { axis, end }));
    let is_firm = |equation: &Sampled, site| {
        let rates = equation.terms().filter(|(_, term)| term.pure_axis() == Some(axis));
        (rates.max_by_key(|(_, term)| term.order()))
            .map(|(_, term)| equation.firm_symbol(site, term.field, term.order()).is_some())
    };
    for parts in ends.clone() {
        let site = parts.flat_map(Part::sites).next()?;
        let firm = case.equations.iter().filter_map(|equation| is_firm(equation, site));
        firm.reduce(|a, b| a && b).filter(|&all| all)?;
    }
    let most_on = |part: &Part| {
        part.sites().map(|site| case.independent(&part.region.holders, site).most).max()
    };
    let given: usize =
        ends.clone().map(|parts| parts.filter_map(most_on).max().unwrap_or(0)).iter().sum();
    let holders: Vec<usize> =
        ends.into_iter().flatten().flat_map(|part| part.region.holders.clone()).collect();
    let start = case
        .problem
        .describe_face(Face { axis, end: case.only_end_with_data(axis).unwrap_or(End::Low) });
    match state::orders(case, axis) {
        Some(orders) => (given < orders.iter().sum())
            .then(|| state::too_few_in_time(case, &start, given, &holders, (axis, &orders))),
        None if given == 0 && case.equations.iter().all(|e| e.form.order() > 0) => {
            Some(Finding::ill_posed(
                "the fields evolve in time, but there are no initial data",
                format!("give their values on {start}, or make time periodic"),
            ))
        }
        None => None,
    }
}

/// The fields that `equation` diffuses: it takes their second derivative along every axis of space
/// and no higher one, all with one sign.
fn diffused(case: &Case, equation: &Sampled) -> Vec<usize> {
    let domain = case.problem.domain();
    let space = (0..domain.dimension()).filter(|&axis| Some(axis) != domain.time_axis());
    let sign_along = |field, axis| {
        let mut terms = equation.terms();
        let term =
            terms.find(|(_, t)| (t.field, t.order(), t.pure_axis()) == (field, 2, Some(axis)));
        term.and_then(|(index, _)| equation.sign(index)).unwrap_or(0.0)
    };
    // An equation that alone holds some other field only defines that one.
    let is_private = |field: usize| {
        let holds = |e: &&Sampled| e.terms().any(|(_, term)| term.field == field);
        case.equations.iter().filter(holds).count() == 1
    };
    let is_diffused = |&field: &usize| {
        common_sign(space.clone().map(|axis| sign_along(field, axis))).is_some()
            && !equation.terms().any(|(_, term)| term.field != field && is_private(term.field))
    };
    let is_plain = equation.terms().all(|(_, term)| {
        term.order() < 2
            || term.order() == 2 && domain.time_axis().is_none_or(|t| term.order_along(t) != 1)
    });
    (0..case.equations.len()).filter(|_| is_plain).filter(is_diffused).collect()
}

/// Each field that diffuses on its own needs a condition, though that may be about any field.
fn bare_boundary(case: &Case) -> Option<Finding> {
    if case.equations.len() == 1 {
        return None;
    }
    let diffused: Vec<_> = case.equations.iter().map(|equation| diffused(case, equation)).collect();
    let needed_at = |site: Site| {
        let rows = case.equations.iter().zip(&diffused).map(|(equation, fields)| {
            let mut row = vec![0.0; diffused.len()];
            for &field in fields {
                row[field] = equation.firm_symbol(site, field, 2).unwrap_or(f64::NAN);
            }
            row
        });
        rank(rows.collect()).least
    };
    let time = case.problem.domain().time_axis();
    let (mut lacking, mut has_surplus) = (Vec::new(), false);
    for part in case.parts.iter().filter(|part| time.is_none_or(|t| part.end_of(t).is_none())) {
        let count = |site| (case.independent(&part.region.holders, site).most, needed_at(site));
        let counts: Vec<_> = part.sites().map(count).collect();
        has_surplus |= counts.iter().any(|&(given, needed)| given > needed);
        lacking
            .extend(counts.into_iter().find(|(given, needed)| given < needed).map(|c| (part, c)));
    }
    // On a line both conditions of a field may stand at one end, and constants absorb a surplus.
    let may_move =
        case.problem.domain().dimension() == 2 && time.is_some() || case.problem.is_inverse();
    let &(_, (given, needed)) = lacking.first().filter(|_| !(has_surplus && may_move))?;
    let alike = lacking.iter().filter(|(_, count)| *count == (given, needed));
    Some(Finding::ill_posed(
        format!(
            "the system has {} on {}, where it needs at least {needed}{}",
            conditions(given),
            listed(alike.map(|(part, _)| case.describe(part))),
            case.remark_on_pins(),
        ),
        "give a value, a flux or a traction there for each field that has second derivatives",
    ))
}
