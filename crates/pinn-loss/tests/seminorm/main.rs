//! Hölder seminorms against closed forms, and their invariants.

mod invariants;
mod networks;
mod places;
mod rough;
mod shapes;
mod smooth;

use pinn_expr::Expr;
use pinn_loss::{Enclosure, HolderExponent, LossError, Region, seminorm};
use pinn_net::Trial;
use pinn_problem::Problem;

const LINE: &str = "x in (0, 1)";
const SQUARE: &str = "x in (0, 1), y in (0, 1)";
const EXPONENTS: [f64; 8] = [0.01, 0.25, 0.5, 0.7, 0.85, 0.95, 0.999, 1.0];

/// The seminorm of the equation's residual over the domain, or of the condition's over its place.
fn of_problem(problem: &Problem, trial: &Trial, alpha: f64) -> Result<Enclosure, LossError> {
    let (expr, region) = match problem.conditions() {
        [] => (problem.equations()[0].residual, Region::Domain),
        [condition, ..] => (condition.residual, Region::Place(&condition.place)),
    };
    seminorm(problem, problem.graph(), trial, expr, region, HolderExponent::new(alpha)?)
}

fn try_formula(
    domain: &str,
    [equation, condition]: [&str; 2],
    formula: &str,
    alpha: f64,
) -> Result<Enclosure, LossError> {
    let conditions = Some(condition).filter(|text| !text.is_empty());
    let builder = Problem::builder(equation).domain(domain).conditions(conditions).exact(formula);
    let problem = builder.build().unwrap();
    let fields: Vec<Expr> = problem.exact().unwrap().to_vec();
    of_problem(
        &problem,
        &Trial::Formulas { dimension: problem.domain().dimension(), fields },
        alpha,
    )
}

fn inside(domain: &str, operator: &str, formula: &str, alpha: f64) -> Enclosure {
    try_formula(domain, [operator, ""], formula, alpha).unwrap()
}

fn on(domain: &str, condition: &str, formula: &str, alpha: f64) -> Enclosure {
    try_formula(domain, ["u", condition], formula, alpha).unwrap()
}

/// `exact` was itself rounded.
#[track_caller]
fn assert_holds(found: Enclosure, exact: f64) {
    let holds = found.lower <= exact * (1.0 + 1e-9) && exact * (1.0 - 1e-9) <= found.upper;
    assert!(holds, "{found:?} misses {exact}");
}

#[track_caller]
fn assert_tight(found: Enclosure, exact: f64) {
    assert_holds(found, exact);
    assert!(found.upper <= 1.03 * found.lower, "{found:?} is wide around {exact}");
}

/// The largest value on (0, `end`] of a function with one peak, by golden sections.
fn peak(end: f64, f: impl Fn(f64) -> f64) -> f64 {
    let (mut low, mut high) = (1e-12 * end, end);
    for _ in 0..200 {
        let (a, b) = (low + 0.382 * (high - low), low + 0.618 * (high - low));
        if f(a) < f(b) { low = a } else { high = b }
    }
    f(low)
}

/// The seminorm of a wave of amplitude 1, on a set that holds a whole rise of it.
fn of_wave(wavenumber: f64, alpha: f64) -> f64 {
    peak(std::f64::consts::PI / wavenumber, |d| 2.0 * (wavenumber * d / 2.0).sin() / d.powf(alpha))
}
