//! What expressions mean.

use std::f64::consts::PI;

use pinn_dsl::{Declarations, Scope};
use pinn_expr::{Derivative, Tape, Variable};

use crate::{accepted, declarations, scope, source};

const X: f64 = 0.3;
const Y: f64 = 0.7;
const T: f64 = 1.9;

#[track_caller]
fn assert_values(definitions: &[(&str, &str)], cases: &[(&str, f64)]) {
    let mut scope = scope(&["x", "y", "t"], definitions);
    let inputs = [0, 1, 2].map(|axis| scope.graph_mut().coordinate(axis));
    for &(text, expected) in cases {
        let expr = accepted(scope.formula(source(text)));
        let value = Tape::new(scope.graph(), &inputs, &[expr]).values(&[X, Y, T])[0];
        assert!((value - expected).abs() <= 1e-13 * expected.abs(), "{text}: {value} {expected}");
    }
}

/// Each equation gives the same residuals as its scalar spellings.
#[track_caller]
fn assert_reads_as(scope: &mut Scope, cases: &[(&str, &[&str])]) {
    for &(text, expected) in cases {
        let residuals = accepted(scope.equation(source(text)));
        let printed: Vec<_> =
            residuals.iter().map(|&expr| scope.graph().print(expr, scope.names())).collect();
        assert_eq!(printed, expected, "{text}");
    }
}

#[test]
fn operators_bind_as_in_mathematics() {
    assert_values(
        &[],
        &[
            ("1/2", 0.5),
            ("-x^2", -X * X),
            ("(-x)**2", X * X),
            ("1 - x - y", 1.0 - X - Y),
            ("1/x/y*t", 1.0 / X / Y * T),
            ("1 + 2*x^3/4", 1.0 + X * X * X / 2.0),
            ("2^-x*y", Y / 2f64.powf(X)),
            ("x*-y - -+-t", -X * Y - T),
            ("x^(y^t)", X.powf(Y.powf(T))),
            ("1. + .5 + 1.5e-3 + 2E+2", 201.5015),
            (" x\n\t+ pi ", X + PI),
            ("−2×π·x² + y⁻¹ + t¹⁰ + 1e−2", -2.0 * PI * X * X + 1.0 / Y + T.powi(10) + 0.01),
        ],
    );
}

#[test]
fn a_number_may_end_the_text() {
    assert_values(&[], &[("0.25", 0.25), ("x + 1.5", X + 1.5), ("2.", 2.0), ("1.5e10", 1.5e10)]);
}

#[test]
fn every_function_has_its_value() {
    assert_values(
        &[],
        &[
            ("sin(x) + 2*cos(x) + 3*tan(x)", X.sin() + 2.0 * X.cos() + 3.0 * X.tan()),
            ("exp(x) + 2*log(y) + ln(t) + sqrt(t)", X.exp() + 2.0 * Y.ln() + T.ln() + T.sqrt()),
            ("sinh(x) + 2*cosh(x) + 3*tanh(x)", X.sinh() + 2.0 * X.cosh() + 3.0 * X.tanh()),
            ("sech(x) + abs(-y) + atan(t)", 1.0 / X.cosh() + Y + T.atan()),
            ("atan2(y, -x)", PI - (Y / X).atan()),
            ("erf(1)", 0.842_700_792_949_714_9),
            ("min(t, x) + 10*max(x, t, y)", X + 10.0 * T),
        ],
    );
}

#[test]
fn comparisons_choose_a_branch() {
    let holds = ["x < y", "x <= 0.3", "x ≥ 0.3", "t > y > x", "0 ≤ x < 1", "y < x or x < y"];
    let holds = holds.into_iter().chain(["x < y or y < x and t < 0", "y < x and t < 0 or t > 1"]);
    let fails = ["x < 0.3", "x > 0.3", "x >= y", "x < t < y", "(x < y or y < x) and t < 0"];
    for (test, expected) in holds.map(|test| (test, 2.0)).chain(fails.map(|test| (test, 3.0))) {
        assert_values(&[], &[(&format!("if({test}, 2, 3)"), expected)]);
    }
    assert_values(&[], &[("if(x > 1 and log(x - 1) > 0, 2, 3)", 3.0)]);
}

#[test]
fn derivatives_of_formulas_match_closed_forms() {
    assert_values(
        &[("w", "exp(2*x)*sin(3*y)*t^2"), ("a", "[x*y, y^2]"), ("step", "if(x < 0.5, 2, 3)")],
        &[
            ("dx(x^3)", 3.0 * X * X),
            ("diff(exp(2*x), x, 8)", 256.0 * (2.0 * X).exp()),
            ("diff(x^3*y^2, x, 2, y)", 12.0 * X * Y),
            ("diff(x, x, 0)", X),
            ("w_xt/w", 4.0 / T),
            ("lap(w)/w", -5.0),
            ("(Δ(w) + ∇²(w) + ∇·(∇(w)))/w", -15.0),
            ("div(a)", 3.0 * Y),
            ("dot(a, grad(x + 2*y + t))", X * Y + 2.0 * Y * Y),
            ("dot(lap(a) - a/2, [0, 1])", 2.0 - Y * Y / 2.0),
            ("dot(if(x < y, -a, a)*t, [1, 0])", -X * Y * T),
            ("dy(step*y^2)", 4.0 * Y),
            ("dx(abs(x - 1))", -1.0),
        ],
    );
}

#[test]
fn equations_become_residuals() {
    assert_reads_as(
        &mut scope(&["x", "y", "t"], &[("k", "1 + x"), ("k_x", "7"), ("w", "[u, v]")]),
        &[
            ("u_t = lap(u)", &["u_t - (u_xx + u_yy)"]),
            ("u_tx - u_xt", &["u_xt - u_xt"]),
            ("dx(k*u_x) = k_x", &["u_x + (1 + x)*u_xx - 7"]),
            ("dot([u, v], grad(u)) = 0", &["u*u_x + v*u_y"]),
            ("dt(w) = 2*grad(v)", &["u_t - 2*v_x", "v_t - 2*v_y"]),
            ("w_x = 0", &["u_x", "v_x"]),
            ("u(x, y, t) = k(x)", &["u - (1 + x)"]),
            ("u + 0*log(x)", &["u + 0*log(x)"]),
        ],
    );
}

#[test]
fn primes_follow_the_only_coordinate() {
    assert_reads_as(
        &mut scope(&["s"], &[]),
        &[("u'''' = v″ + v′(s)", &["u_ssss - (v_ss + v_s)"]), ("(s*u')'", &["u_s + s*u_ss"])],
    );
}

#[test]
fn suffixes_split_into_long_names() {
    let mut scope = scope(&["x1", "x10", "x2", "θ_a"], &[]);
    for (text, axes) in [("u_x1x2", [0, 2]), ("u_x10x1", [0, 1]), ("u_θ_ax10", [1, 3])] {
        let expr = accepted(scope.expression(source(text)));
        let expected = Variable::Field(0, Derivative::along(axes).unwrap());
        assert_eq!(scope.graph().as_variable(expr), Some(expected), "{text}");
    }
}

#[test]
fn declared_names_are_just_names() {
    let definitions =
        [("ΔT", "T_inf - u_0"), ("T_inf", "5*λ"), ("u_0", "1"), ("λ", "dz"), ("dz", "2")];
    assert_values(&definitions, &[("ΔT", 9.0)]);
}

#[test]
fn time_is_left_out_of_space() {
    let declarations = Declarations { time: Some("tau"), ..declarations(&["u"], &[]) };
    let mut timed = accepted(Scope::with_coordinates(&["tau", "t"], &declarations));
    assert_eq!(timed.time_axis(), Some(0));
    assert_reads_as(&mut timed, &[("u_tau = lap(u)", &["u_tau - u_tt"])]);
    assert_eq!(scope(&["x", "t"], &[]).time_axis(), Some(1));
    assert_eq!(scope(&["x", "y"], &[]).time_axis(), None);
}

#[test]
fn given_values_are_variables() {
    let declarations = Declarations { given: vec!["f".into()], ..declarations(&["u"], &[]) };
    let mut scope = accepted(Scope::with_coordinates(&["x"], &declarations));
    let residuals = accepted(scope.equation(source("-u_xx - f(x)")));
    let second = Variable::Field(0, Derivative::along([0, 0]).unwrap());
    assert_eq!(scope.graph().variables(&residuals), [second, Variable::Given(0)]);
}

#[test]
fn the_network_stands_in_for_the_fields() {
    let mut system = scope(&["x"], &[("lift", "1 - x")]);
    let output = accepted(system.output(source("dx(lift) + net2*net1")));
    assert_eq!(output, accepted(system.expression(source("-1 + v*u"))));
    let mut single = accepted(Scope::with_coordinates(&["x"], &declarations(&["T"], &[])));
    assert_eq!(single.output(source("x*net")), single.expression(source("x*T")));
}

#[test]
fn use_of_definitions_is_followed_through_others() {
    let definitions = [("c", "d"), ("a", "b + 1"), ("b", "2"), ("d", "3"), ("g", "x^2")];
    let mut scope = scope(&["x"], &definitions);
    assert_eq!(scope.unused_definitions(), ["c", "a", "b", "d", "g"]);
    assert_eq!(scope.constant(source("1/a^2")), Ok(1.0 / 9.0));
    accepted(scope.formula(source("g_x")));
    assert_eq!(scope.unused_definitions(), ["c", "d"]);
}
