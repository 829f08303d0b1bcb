//! Equations that have no value at a network's usual start, or after a full step.

use pinn::{Optimizer, ProblemBuilder};

use crate::{problem, solve};

fn partial_equations() -> Vec<ProblemBuilder> {
    let on_line = |equation, conditions: &[&str], exact| {
        problem(equation, "x in (0, 1)", conditions).exact(exact)
    };
    vec![
        on_line("u'' = 20*u^1.5", &["u(0) = 1", "u(1) = 1/16"], "(1 + x)^-4"),
        on_line("u' = -1.8*sqrt(u)", &["u(0) = 1"], "(1 - 0.9*x)^2"),
        on_line(
            "u'' = u*(4 + log(u) - 2*x)",
            &["u'(0) = 2", "u(1) + u'(1) = 3*exp(2)"],
            "exp(2*x)",
        ),
        on_line("u'' = -16/u^3", &["u(0) = 1", "u(1) = 3"], "sqrt(1 + 8*x)"),
        on_line(
            "u'' = 1 - log(-u) + log(3 - 2*x - x^2/2)",
            &["u(0) = -3", "u(1) = -0.5"],
            "x^2/2 + 2*x - 3",
        ),
    ]
}

#[track_caller]
fn assert_met(builder: ProblemBuilder) {
    let check = solve(builder.check_seconds(0.01)).check().unwrap();
    assert!(check.verdict.is_met(), "{check}");
}

#[test]
fn the_layer_of_sines_finds_a_start() {
    partial_equations().into_iter().for_each(assert_met);
    assert_met(
        problem("u'' = 2*sqrt(u')", "x in (0, 1)", &["u(0) = 1/3", "u(1) = 8/3"])
            .exact("(1 + x)^3/3"),
    );
}

#[test]
fn a_field_may_reach_zero_under_a_root() {
    let conditions = ["u = 0 on boundary"];
    assert_met(
        problem("-u'' + u^1.5 = 2 + (x - x^2)^1.5", "x in (0, 1)", &conditions).exact("x - x^2"),
    );
}

#[test]
fn a_deep_network_finds_a_start() {
    partial_equations().into_iter().map(|builder| builder.hidden([12, 12])).for_each(assert_met);
}

#[test]
fn gradient_methods_shorten_their_steps() {
    for (optimizer, steps) in [(Optimizer::Adam, 5000), (Optimizer::Lbfgs, 300)] {
        let builder =
            problem("u' = -1.8*sqrt(u)", "x in (0, 1)", &["u(0) = 1"]).exact("(1 - 0.9*x)^2");
        let builder = builder
            .hidden([12])
            .output("net")
            .optimizer(optimizer)
            .steps(steps)
            .check_seconds(0.01);
        let builder =
            if optimizer == Optimizer::Adam { builder.learning_rate(0.03) } else { builder };
        let check = solve(builder).check().unwrap();
        assert!(check.error.as_ref().unwrap().worst.max < 0.02, "{check}");
    }
}

#[test]
fn what_no_start_can_mend_is_named() {
    let builder = problem("u'' = log(-1 - u^2)", "x in (0, 1)", &["u = 0 on boundary"]);
    let error = pinn::solve(&builder.build().unwrap()).unwrap_err().to_string();
    assert!(error.contains("`log(-1 - u^2)` is NaN") && error.contains("at x = 0."), "{error}");
}
