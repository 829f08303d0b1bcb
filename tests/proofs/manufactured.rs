//! `lower <= true error <= upper`, for known solutions and trial functions of any quality.

use pinn::{Check, Optimizer, ProblemBuilder, solve_seed};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{LINE, ROD, SQUARE, check, problem};

/// An operator, a domain, and conditions as `(operator, place)`.
type Kind = (&'static str, &'static str, &'static [(&'static str, &'static str)]);

const VALUE: (&str, &str) = ("#", "boundary");
const START: (&str, &str) = ("#", "t = 0");
const KINDS: [Kind; 14] = [
    ("-3*dx(dx(#))", LINE, &[("2*# - dx(#)", "x = 0"), ("dx(#)", "x = 1")]),
    ("dx(dx(#)) + 30*#", LINE, &[VALUE]),
    ("-dx((2 + sin(3*x))*dx(#)) + 4*dx(#) - x*#", LINE, &[VALUE]),
    ("-dx(dx(#)) + #^3", LINE, &[VALUE]),
    ("diff(#, x, 4)", LINE, &[VALUE, ("dx(#)", "boundary")]),
    ("diff(#, x, 4)", LINE, &[VALUE, ("dx(dx(#))", "boundary")]),
    (
        "2*diff(#, x, 4)",
        LINE,
        &[("[#, dx(#)]", "x = 1"), ("[diff(#, x, 2), diff(#, x, 3)]", "x = 0")],
    ),
    ("lap(#) + 25*#", SQUARE, &[VALUE]),
    ("-lap(#) - dx(dy(#)) + y*dx(#)", SQUARE, &[VALUE]),
    ("lap(#)", SQUARE, &[("# + dn(#)", "x = 0"), ("dn(#)", "rest")]),
    ("dt(#) - dx(dx(#))/5 - 2*#", ROD, &[VALUE, START]),
    ("(1 + x)*dt(#) - dx(dx(#)) + exp(#)", ROD, &[("dn(#)", "boundary"), START]),
    ("dt(#) + (1 + t)*dx(#) - #", ROD, &[("#", "x = 0"), START]),
    ("dt(dt(#)) - 2*dx(dx(#))", ROD, &[VALUE, START, ("dt(#)", "t = 0")]),
];

/// A wave with the given numbers, in the coordinates of `domain`.
fn wave(domain: &str, [a, b, phase]: [f64; 3]) -> String {
    let other = [("y", SQUARE), ("t", ROD)].into_iter().find(|kind| kind.1 == domain);
    format!("sin({a:.3}*x + {b:.3}*{} + {phase:.3})", other.map_or("0", |other| other.0))
}

fn manufactured(&(operator, domain, conditions): &Kind, solution: &str) -> ProblemBuilder {
    let both = |text: &str| format!("{} = {}", text.replace('#', "u"), text.replace('#', "U"));
    let conditions = conditions.iter().map(|(text, place)| format!("{} on {place}", both(text)));
    problem(&both(operator), domain, &[]).conditions(conditions).define("U", solution).exact("U")
}

/// The sampled error is at most the true one, and on so fine a grid within a few percent of it.
pub(super) fn assert_encloses(check: &Check) -> Result<(), TestCaseError> {
    let (bound, error) = (check.bound.as_ref(), check.error.as_ref().unwrap().worst.max);
    let upper = bound.and_then(|bound| bound.upper);
    prop_assert!(upper.is_some_and(|upper| error <= upper + 1e-14), "{check}");
    prop_assert!(bound.and_then(|b| b.lower).is_none_or(|lower| lower <= 1.02 * error), "{check}");
    Ok(())
}

pub(super) fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(config(2))]

    #[test]
    fn for_perturbed_solutions(
        solution in prop::array::uniform3(-4.0..4.0),
        error in prop::array::uniform3(-9.0..9.0),
        digits in 1..7,
    ) {
        for kind in &KINDS {
            let solution = wave(kind.1, solution);
            let trial = format!("{solution} + 1e-{digits}*{}", wave(kind.1, error));
            let check = check(manufactured(kind, &solution), &trial);
            assert_encloses(&check)?;
            let (upper, error) = (check.bound.as_ref().unwrap().upper.unwrap(), check.error.as_ref().unwrap());
            prop_assert!(upper <= 10.0 * error.worst.max, "{check}");
        }
    }
}

proptest! {
    #![proptest_config(config(1))]

    #[test]
    fn for_badly_trained_networks(solution in prop::array::uniform3(-4.0..4.0), seed in 0..99u64) {
        for (steps, kind) in [0, 30, 300].into_iter().cycle().zip(&KINDS) {
            let problem = manufactured(kind, &wave(kind.1, solution));
            let problem = problem.hidden([6, 6]).interior(32).optimizer(Optimizer::Adam).steps(steps);
            assert_encloses(&solve_seed(&problem.build().unwrap(), seed).unwrap().check().unwrap())?;
        }
    }
}

#[test]
fn a_fast_residual_is_not_mistaken_for_a_large_error() {
    // The plain rule gives 1/8, which is 493 times the error.
    let check = check(problem("-u_xx", LINE, &["u = 0 on boundary"]), "sin(20*pi*x)/(20*pi)^2");
    let (bound, error) = (check.bound.unwrap(), (20.0 * std::f64::consts::PI).powi(-2));
    assert!((bound.sampled / error - 493.5).abs() < 1.0, "{bound:?}");
    let (lower, upper) = (bound.lower.unwrap(), bound.upper.unwrap());
    assert!(0.95 * error <= lower && lower <= error && error <= upper && upper <= 1.05 * error);
}
