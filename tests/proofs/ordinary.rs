//! Ordinary differential equations: initial values, systems, and two-point problems that have no
//! maximum principle.

use std::f64::consts::PI;

use pinn::{Check, Optimizer, ProblemBuilder, Solution, Verdict, solve, solve_seed};
use proptest::prelude::*;

use super::constants::assert_constant;
use super::manufactured::{assert_encloses, config};
use super::traps::{assert_covers, assert_no_proof};
use super::{LINE, bound, problem};

const ENDS: &[&str] = &["u(0) = 0", "u(1) = 0"];
const START: &[&str] = &["u(0) = 0"];
const AT_REST: &[&str] = &["u(0) = 0", "u'(0) = 0"];

fn system(equations: &[&str], domain: &str, conditions: &[&str]) -> ProblemBuilder {
    let first = problem(equations[0], domain, conditions);
    let all = equations[1..].iter().fold(first, |problem, &equation| problem.equation(equation));
    all.unknowns(["u", "v", "w"][..equations.len()].to_vec())
}

fn check(problem: ProblemBuilder, trial: &[&str]) -> Check {
    Solution::from_formulas(&problem.build().unwrap(), trial).unwrap().check().unwrap()
}

#[test]
fn constants_of_initial_value_problems() {
    assert_constant("u' + 100*u", "t in (0, 1)", START, 0.01, 0.01);
    assert_constant("u' + 1e4*u", "t in (0, 1)", START, 1e-4, 0.1);
    assert_constant("u' - u", "t in (0, 10)", START, 22_025.47, 0.02);
    assert_constant("2*u' + 2*u", "s in (0, 10)", &["3*u(10) = 0"], 22_025.47 / 2.0, 0.02);
    assert_constant("u' - u", "x in (-9, 1)", START, 1f64.exp() - 1.0, 0.02);
    // The integral of |sin(10 t)| / 10 over twenty periods.
    assert_constant("u'' + 100*u", "t in (0, 4*pi)", AT_REST, 0.8, 1.0);
}

#[test]
fn constants_of_two_point_problems() {
    // A coefficient that varies keeps the rule for Helmholtz's equation from applying.
    assert_constant("u'' + (100 + 1e-9*x)*u", LINE, ENDS, 0.117_797, 0.15);
    // The Green's function is cos(k min) cos(k (1 - max)) / (k sin k), which is worst at an end.
    let insulated = (2.0 - 4f64.sin()) / (16.0 * 4f64.sin().abs());
    assert_constant("u'' + 16*u", LINE, &["u' = 0 on boundary"], insulated, 0.1);
    // A uniform load bends it into x^2 (1 - x) (3 - 2x) / 48.
    let propped = &["u = 0 on boundary", "u'(0) = 0", "u''(1) = 0"];
    assert_constant("u''''", LINE, propped, 0.005_416_12, 0.1);
}

#[test]
fn the_upper_solutions_of_bratu() {
    // With c = sqrt(2 lambda) cosh(c/4).
    for (lambda, c, sharp) in [(1.0, 10.938_702_772_122, 0.068), (3.5, 5.054_342_698_6, 1.3899)] {
        let bratu = problem(&format!("-u_xx = {lambda}*exp(u)"), LINE, ENDS);
        let found = bound(bratu, &format!("-2*log(cosh({c}*(x - 1/2)/2)/cosh({c}/4))"));
        assert!(found.upper.unwrap() < 1e-8 && !found.is_unique, "{found:?}");
        assert!((0.999 * sharp..1.5 * sharp).contains(&found.constant), "{found:?}");
    }
}

#[test]
fn resonance_and_conditions_that_do_not_fit() {
    assert_no_proof(problem("u'' + 4*pi^2*u", LINE, &["u' = 0 on boundary"]), "0");
    assert_no_proof(problem("u'' + 4*pi^2*u", LINE, &["periodic in x"]), "0");
    assert_no_proof(problem("u'' + 4*pi^2*u", LINE, &["u(0) = 0", "u(1/2) = 0"]), "0");
    assert_no_proof(problem("u'' + u", LINE, START), "0");
    assert_no_proof(problem("u'' + u", LINE, &["u(0) + u'(0) = 0", "2*u(0) = -2*u'(0)"]), "0");
    assert_no_proof(problem("u'' + u", LINE, &["u(0) = 0", "u''(0) = 0"]), "0");
    assert_no_proof(problem("u''''", LINE, &["u'' = 0 on boundary", "u''' = 0 on boundary"]), "0");
    assert_no_proof(
        problem("u''''", LINE, &["u(0) = 0", "u'' = 0 on boundary", "u'''(1) = 0"]),
        "x",
    );
    // This has the solution sin(pi x) exp(x^2), so its coefficients vary.
    let varying = "u'' - 4*x*u' + (4*x^2 - 2 + pi^2)*u";
    assert_no_proof(problem(varying, LINE, ENDS), "0");
    assert_covers(problem("u'' + (2*pi - 1e-3)^2*u*(1 + 1e-12*x)", LINE, ENDS), "sin(2*pi*x)", 1.0);
}

#[test]
fn solutions_that_branch_or_blow_up() {
    assert_no_proof(problem("u' = sqrt(abs(u))", LINE, START), "0");
    assert_no_proof(problem("x*u' = u", LINE, START), "x");
    assert_no_proof(problem("u*u' = x", LINE, START), "x");
    assert_no_proof(problem("u'^2 = 1", LINE, START), "x");
    assert_no_proof(problem("u' = if(u < 0.5, 1, -1)", LINE, START), "x");
    assert_no_proof(problem("u' = 1 + u^2", "x in (0, 2)", START), "x + x^3/3");
    // The slope is 0 at the trial function, yet the solution tan(1.6 x) blows up.
    assert_no_proof(problem("u' = 1.6*(1 + u^2)", LINE, START), "0");
    // The same, hidden in the derivative: u' is tan(1.6 x), which blows up.
    let hidden = problem("u'' = 1.6*(1 + u'^2)", LINE, AT_REST);
    assert_no_proof(hidden, "0");
    assert_covers(problem("u'", LINE, START), "if(x < 0.5, 0, 1)", 1.0);
    let either = bound(problem("u' + u", LINE, &["u(0)^2 = 1"]), "exp(-x)");
    assert!(either.upper.unwrap() < 1e-12 && !either.is_unique, "{either:?}");
}

#[test]
fn a_wrong_phase_is_proved_wrong() {
    let logistic = problem("u' = u*(1 - u)", "t in (0, 10)", &["u(0) = 1/100"]);
    let check = check(logistic, &["1/(1 + 99*exp(-1.001*t))"]);
    assert_eq!(check.verdict, Verdict::Wrong, "{check}");
}

#[test]
fn a_late_residual_has_no_time_to_grow() {
    // The residual is 5e-10 at the end, where the plain rule takes it to have grown for all the time.
    let growth = problem("u' = u", "t in (0, 10)", &["u(0) = 1"]);
    let found = bound(growth, "exp(t) + 1e-10*exp(6*(t - 10))");
    assert!(found.sampled > 1e-5 && (1e-10..1e-7).contains(&found.upper.unwrap()), "{found:?}");
}

#[test]
fn each_field_is_bounded_in_its_own_units() {
    let equations = ["u' = 1e9*v", "v' = -1e-9*u"];
    let problem = system(&equations, "t in (0, 2*pi)", &["u(0) = 1e6", "v(0) = 0"]);
    let check = check(problem, &["1e6*cos(1.000001*t)", "-1e-3*sin(1.000001*t)"]);
    assert_eq!(check.verdict, Verdict::Proved, "{check}");
    // The errors are about 1e-6 t sin(t) and 1e-6 t cos(t) of the sizes.
    for (field, error) in check.bound.unwrap().fields.iter().zip([4.81, 2e-9 * PI]) {
        assert!((error..2.0 * error).contains(&field.upper), "{field:?}");
    }
}

/// Equations in `#` and `@`, and conditions as `(operator, point)`.
type Kind = (&'static [&'static str], &'static [(&'static str, &'static str)]);

const KINDS: [Kind; 9] = [
    (&["dx(#) + 30*#"], &[("#", "0")]),
    (&["(2 + x)*dx(#) - #^2"], &[("5*#", "1/3")]),
    (&["dx(dx(#)) + dx(#)*abs(dx(#)) + 9*sin(#)"], &[("#", "1"), ("dx(#)", "1")]),
    (&["dx(dx(#)) + (40 + 9*x)*#"], &[("dx(#)", "0"), ("# + dx(#)", "1")]),
    (&["dx((2 + #^2)*dx(#))"], &[("#", "0"), ("#", "1")]),
    (&["diff(#, x, 3) + x*#"], &[("#", "0"), ("#", "1/2"), ("#", "1")]),
    (&["diff(#, x, 4) + 900*#"], &[("#", "0"), ("dx(#)", "0"), ("#", "1"), ("dx(dx(#))", "1")]),
    (&["dx(@) - #*@", "dx(#) + 2*dx(@) + @"], &[("# + @", "0"), ("@", "0")]),
    (&["dx(dx(#)) - 3*@", "dx(@) + #^3"], &[("#", "0"), ("#", "1"), ("@", "1")]),
];

fn manufactured((operators, conditions): Kind, solutions: &[String; 2]) -> ProblemBuilder {
    let with = |text: &str, [a, b]: [&str; 2]| text.replace('#', a).replace('@', b);
    let both = |text: &&str| {
        let known = solutions.each_ref().map(String::as_str);
        format!("{} = {}", with(text, ["u", "v"]), with(text, known))
    };
    let equations: Vec<String> = operators.iter().map(both).collect();
    system(&equations.iter().map(String::as_str).collect::<Vec<_>>(), LINE, &[])
        .conditions(conditions.iter().map(|(text, at)| format!("{} on x = {at}", both(text))))
        .exact_fields(&solutions[..operators.len()])
}

fn waves([a, b, phase]: [f64; 3]) -> [String; 2] {
    [format!("sin({a:.3}*x + {phase:.3})"), format!("cos({b:.3}*x + {phase:.3})")]
}

proptest! {
    #![proptest_config(config(2))]

    #[test]
    fn for_perturbed_solutions(
        solution in prop::array::uniform3(-4.0..4.0),
        error in prop::array::uniform3(-9.0..9.0),
        digits in 2..8,
    ) {
        let (solutions, errors) = (waves(solution), waves(error));
        let trial = [0, 1].map(|i| format!("{} + 1e-{digits}*{}", solutions[i], errors[i]));
        for kind in KINDS {
            let trial = &trial.each_ref().map(String::as_str)[..kind.0.len()];
            assert_encloses(&check(manufactured(kind, &solutions), trial))?;
        }
    }
}

proptest! {
    #![proptest_config(config(1))]

    #[test]
    fn for_badly_trained_networks(solution in prop::array::uniform3(-2.0..2.0), seed in 0..99u64) {
        let mut bounded = 0;
        for (steps, kind) in [30, 300].into_iter().cycle().zip(KINDS) {
            let problem = manufactured(kind, &waves(solution));
            let problem = problem.hidden([6, 6]).interior(32).optimizer(Optimizer::Adam).steps(steps);
            let check = solve_seed(&problem.build().unwrap(), seed).unwrap().check().unwrap();
            // A nonlinear problem has no bound if the network is far from every solution.
            if check.unproved.is_none() {
                assert_encloses(&check)?;
                bounded += 1;
            }
        }
        prop_assert!(bounded >= 6);
    }
}

#[test]
fn familiar_problems_end_proved() {
    for problem in [
        problem("u'' + u'/5 + 100*u = cos(3*t)", "t in (0, 6)", &["u(0) = 1", "u'(0) = 0"]),
        problem("u'' + sin(u)", "t in (0, 10)", &["u(0) = 2", "u'(0) = 0"]),
        problem("u'' + u'/2 + 9*u + u^3 = cos(t)", "t in (0, 2*pi)", &["periodic in t"]),
        system(&["u' = u - u*v", "v' = u*v - v"], "t in (0, 6)", &["u(0) = 2", "v(0) = 1"]),
    ] {
        let check = solve(&problem.build().unwrap()).unwrap().check().unwrap();
        assert_eq!(check.verdict, Verdict::Proved, "{check}");
    }
}
