//! Diffusion that runs the wrong way from its data, so that short waves grow without bound.

use super::Finding;
use super::case::{Case, Sampled};
use super::form::Term;
use super::operator::Operator;

pub fn find(case: &Case, operator: &Operator) -> Option<Finding> {
    let evolution = operator.demands.as_ref().and_then(|demands| demands.evolution);
    let time = evolution.or(case.problem.domain().time_axis()).filter(|_| !case.has_data())?;
    let onward = case.only_end_with_data(time)?.of((1.0, -1.0));
    let rates: Vec<usize> = case.equations.iter().map(|e| rate(e, time)).collect::<Option<_>>()?;
    let mut fields: Vec<_> =
        case.equations.iter().zip(&rates).map(|(e, &rate)| e.form.terms[rate].field).collect();
    fields.sort_unstable();
    fields.dedup();
    if fields.len() < rates.len() {
        return None;
    }
    let mut equations = case.equations.iter().zip(rates);
    let term = equations.find_map(|(equation, rate)| backward(equation, rate, onward))?;
    let names = case.problem.names();
    Some(Finding::ill_posed(
        format!(
            "the sign of `{}` makes diffusion run backward from the data",
            names.spell(term.variable())
        ),
        format!(
            "change that sign, or give the data at the other end of `{}`",
            names.coordinates[time]
        ),
    ))
}

/// The one term that is differentiated in time, if it is of first order, and other fields enter
/// below second order.
fn rate(equation: &Sampled, time: usize) -> Option<usize> {
    let mut in_time = equation.terms().filter(|(_, term)| term.order_along(time) > 0);
    let (index, rate) = in_time.next().filter(|(_, term)| term.order() == 1)?;
    let is_apart = equation.terms().all(|(_, term)| term.field == rate.field || term.order() < 2);
    (in_time.next().is_none() && is_apart).then_some(index)
}

/// A highest derivative along some axis that is of even order and amplifies, anywhere.
fn backward(equation: &Sampled, rate: usize, onward: f64) -> Option<&Term> {
    let is_highest = |term: &Term| {
        let is_above = |(_, other): (usize, &Term)| {
            other.order() > term.order() && other.pure_axis() == term.pure_axis()
        };
        term.pure_axis().is_some() && !equation.terms().any(is_above)
    };
    let amplifies = |&(index, term): &(usize, &Term)| {
        let sign = if term.order() % 4 == 0 { onward } else { -onward };
        let mut pairs = equation.inside[index].iter().zip(&equation.inside[rate]);
        term.is_known
            && term.order() % 2 == 0
            && pairs.any(|(a, b)| *b != 0.0 && sign * a / b < 0.0)
            && is_highest(term)
    };
    equation.terms().find(amplifies).filter(|_| equation.form.terms[rate].is_known).map(|t| t.1)
}
