//! An ODE, or a system of them, takes as many conditions as its total order, wherever they stand.

use pinn_expr::Derivative;
use pinn_geometry::{Points, Rng, Sampler};

use super::case::{Case, Sampled};
use super::form::Site;
use super::words::{conditions, quoted};
use super::{Finding, Severity, resonance, state};

/// Steps of the grid on which singular points are sought.
const STEPS: usize = 60;
/// Near a zero or a pole, a coefficient changes by more than this factor from step to step.
const STEEP: f64 = 2.0;

/// A point that has conditions.
struct Station {
    at: Points,
    holders: Vec<usize>,
}

impl Station {
    fn site(&self) -> Site<'_> {
        Site { point: self.at.point(0), normal: self.at.normal(0).unwrap_or(&[]) }
    }
}

fn stations(case: &Case) -> Vec<Station> {
    let mut each = Vec::new();
    for (index, condition) in case.problem.conditions().iter().enumerate() {
        let points = condition.place.sample(1, Sampler::Grid, &mut Rng::new(0, 0));
        each.extend((0..points.len()).map(|i| (points.slice(i..i + 1), index)));
    }
    each.sort_by(|a, b| a.0.point(0)[0].total_cmp(&b.0.point(0)[0]));
    let station = |same: &[(Points, usize)]| Station {
        at: same[0].0.clone(),
        holders: same.iter().map(|pair| pair.1).collect(),
    };
    each.chunk_by(|a, b| a.0.point(0) == b.0.point(0)).map(station).collect()
}

/// Whether the closed interval has no singular point, at which smoothness may replace a condition.
fn is_regular(case: &Case, equation: &Sampled, orders: &[usize]) -> bool {
    if equation.terms().all(|(_, term)| !term.varies) {
        return true;
    }
    let (low, high) = case.problem.domain().bounds()[0];
    let at = |step| low + (high - low) * (step as f64 / STEPS as f64);
    let values: Vec<_> =
        (0..=STEPS).map(|i| equation.form.coefficients(Site::at(&[at(i)]))).collect();
    equation.terms().filter(|(_, term)| term.varies).all(|(index, term)| {
        let is_gentle =
            |pair: &[Vec<f64>]| (1.0 / STEEP..STEEP).contains(&(pair[0][index] / pair[1][index]));
        let is_bounded = term.order() < orders[term.field] && case.graph.is_total(term.coefficient);
        is_bounded || values.windows(2).all(is_gentle)
    })
}

pub fn find(case: &Case) -> Option<Finding> {
    let (orders, stations) = (state::orders(case, 0)?, stations(case));
    if case.problem.is_periodic(0) || !case.equations.iter().all(|e| is_regular(case, e, &orders)) {
        return None;
    }
    let given: usize = stations.iter().map(|s| case.independent(&s.holders, s.site()).most).sum();
    match given < orders.iter().sum() {
        true => (!case.has_data()).then(|| too_few(case, &orders, given)),
        false => too_many(case, &orders, &stations),
    }
}

fn too_few(case: &Case, orders: &[usize], given: usize) -> Finding {
    let (order, all) = (orders.iter().sum::<usize>(), Vec::from_iter(0..case.conditions.len()));
    let bare: Vec<_> = case.parts.iter().filter(|part| part.region.holders.is_empty()).collect();
    let (unmentioned, lacking) = (case.unmentioned(&all, 0, orders), conditions(order - given));
    let mut cause = format!(
        "an ODE of total order {order} needs {}, and this has {given}, so the solution is not unique",
        conditions(order)
    );
    let mut remedy = format!("add {lacking}");
    if let ([end], None) = (&bare[..], case.problem.domain().time_axis()) {
        cause += &format!(": the end {} has no condition", case.describe(end));
        remedy += ", there or at the other end";
    }
    if !unmentioned.is_empty() {
        remedy += &format!(" (none gives {})", quoted(unmentioned));
    }
    Finding::ill_posed(cause, remedy)
}

fn too_many(case: &Case, orders: &[usize], stations: &[Station]) -> Option<Finding> {
    let order: usize = orders.iter().sum();
    // The equations may imply a condition on a derivative that they decide.
    let count = |keep: &dyn Fn(usize) -> bool| -> usize {
        let is_on_state = |&index: &usize| {
            keep(index) && case.conditions[index].terms.iter().all(|t| t.order() < orders[t.field])
        };
        let at = |station: &Station| {
            let holders: Vec<_> = station.holders.iter().copied().filter(is_on_state).collect();
            case.independent(&holders, station.site()).least
        };
        stations.iter().map(at).sum()
    };
    let (given, taken) = (count(&|_| true), order + case.problem.fit().len());
    if given <= taken {
        return None;
    }
    // A further condition is needed where a constant is free, or to normalise an eigenfunction.
    let frees_constant = |field| {
        !case.equations.iter().any(|equation| equation.form.holds(field, Derivative::VALUE))
            && count(&|index| !case.conditions[index].holds(field, Derivative::VALUE)) >= order
    };
    let may_resonate = order > 1
        && case.equations.iter().all(|equation| equation.form.is_linear())
        && count(&|index| case.conditions[index].is_homogeneous()) >= order
        && given == taken + 1;
    let resonates = if may_resonate { resonance::is_resonant(case) } else { Some(false) };
    // A point inside may fix the phase of a nonlinear wave, or state a value that is known.
    let is_by_pins = count(&|index| !case.is_pinned(index)) <= taken;
    let is_linear = case.equations.iter().all(|equation| equation.form.is_linear());
    let may_be_eigenfunction = case.equations.iter().all(|e| e.form.is_homogeneous());
    if (0..orders.len()).any(frees_constant)
        || resonates.unwrap_or(may_be_eigenfunction)
        || (is_by_pins && !is_linear)
    {
        return None;
    }
    Some(Finding::new(
        if is_by_pins { Severity::Suspect } else { Severity::IllPosed },
        format!(
            "an ODE of total order {order} takes {}, and this has {given}, so there is no solution \
             unless they happen to agree",
            conditions(taken)
        ),
        format!(
            "remove {}, give measurements as `data`, or leave a constant open under [fit]",
            given - taken
        ),
    ))
}
