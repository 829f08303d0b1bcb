//! The wording and underlining of refusals. A new case is one more line in a list.

use insta::assert_snapshot;
use pinn_dsl::{Declarations, Diagnostic, Scope, Source};

use crate::{accepted, declarations, source, try_scope};

const DEFINITIONS: [(&str, &str); 5] = [
    ("k", "if(x < 0.5, 1, 2)"),
    ("L", "2"),
    ("T_inf", "300"),
    ("kappa", "1 + x"),
    ("flux", "kappa*dn(u)"),
];

fn refusals<C: Copy + std::fmt::Debug, T>(
    cases: &[C],
    mut read: impl FnMut(C) -> Result<T, Diagnostic>,
) -> String {
    let refusal = |&case| read(case).err().unwrap_or_else(|| panic!("{case:?} is accepted"));
    cases.iter().map(refusal).map(|diagnostic| format!("{diagnostic}\n\n")).collect()
}

fn scope(coordinates: &[&str]) -> Scope {
    let given = vec!["q".into()];
    let declarations = Declarations { given, ..declarations(&["u", "v"], &DEFINITIONS) };
    accepted(Scope::with_coordinates(coordinates, &declarations))
}

fn equations(coordinates: &[&str], cases: &[&str]) -> String {
    let mut scope = scope(coordinates);
    refusals(cases, |text| scope.equation(Source { origin: "equation", text }))
}

#[test]
#[rustfmt::skip]
fn syntax() {
    assert_snapshot!(equations(&["x", "t"], &[
        "u_xx = 2x",
        "u_t + u u_x",
        "u = (x + 1)(x - 1)",
        "u = -sin x",
        "u = sin^2(x)",
        "u = cos²(pi*x)",
        "u = x^t^2",
        "u = sin(x",
        "u = sin(x]",
        "u = x)",
        "u = ",
        "",
        "u == 0",
        "u = |x|",
        "u_{xx} = 0",
        "u = 0,5",
        "u = (1, 2)",
        "u = 1e9999",
        "u =\u{200b} 1",
        "u = 0 on boundary",
        "u_t =\n  u_xx +\n  2 x",
        &format!("u = {0}2x{0}", "(1 + x) + ".repeat(30)),
    ]));
}

#[test]
#[rustfmt::skip]
fn names() {
    assert_snapshot!(equations(&["x", "t"], &[
        "uxx = 0",
        "u_z = 0",
        "u_x_t = 0",
        "u_n = 0",
        "du/dx = 0",
        "dxx(u) = 0",
        "Δu = 0",
        "u = e^x",
        "u = kapa",
        "u = t_inf",
        "u = Sin(x)",
        "u = sinn(x)",
        "u = bessel(x)",
        "u = sin(πx)",
        "u = y",
        "u = L_x",
        "u = sin",
        "u = atan2(x)",
        "u = net1",
        "u_t = u(1 - u)",
        "u = L(x + 1)",
        "u_t = u(0, t)",
    ]));
}

#[test]
#[rustfmt::skip]
fn meaning() {
    assert_snapshot!(equations(&["x", "y", "t"], &[
        "grad(u)^2 = 1",
        "grad(u)*grad(v)",
        "u/grad(u)",
        "grad(u) = 1",
        "div(u)",
        "dot(u, grad(u))",
        "grad([u, v])",
        "dn(u) = 0",
        "u + flux",
        "dx(k*u_x) = 0",
        "u = lap(abs(x))",
        "dx(q*u)",
        "u'' = 0",
        "diff(u, z)",
        "diff(u, x, 1.5)",
        "u = (x < 1)",
        "u = if(x, 1, 2)",
        "u = if(x = 0, 1, 2)",
        "u = v = 0",
        "u >= 0",
        "x = 1",
        "[u, x] = 0",
    ]));
}

#[test]
fn coordinates() {
    assert_snapshot!(
        equations(&["x", "r"], &["lap(u) = 0"])
            + &equations(&["x", "rho", "θ"], &["div([u, v, u])"])
            + &equations(&["x", "y", "xy"], &["u_xy"])
            + &refusals(&["lap(u)"], |text| try_scope(&["t"], &[])?.equation(source(text)))
    );
}

#[test]
#[rustfmt::skip]
fn conditions() {
    let mut scope = scope(&["x", "t"]);
    assert_snapshot!(refusals(&[
        "u = 0",
        "u = 0 at x = 0",
        "u = 0 on boundry",
        "u = 0 on holes",
        "u = 0 on x > 0",
        "u = 0 on y = 0",
        "u = 0 on x = t",
        "u = 0 on x = 1/0",
        "u = 0 on x = 0 and x = 1",
        "u = 0 on boundary where u > 0",
        "u(0) = 0",
        "u(0, x) = 0",
        "u(0, t) = u(1, t)",
        "u(x=0) = 0 on boundary",
        "dn(u) = 0 on t = 0",
        "u = normal(t) on boundary",
        "dn(dn(u)) = 0 on boundary",
    ], |text| scope.condition(Source { origin: "conditions[1]", text })));
}

#[test]
#[rustfmt::skip]
fn domains() {
    let declarations = declarations(&["u"], &[("L", "2")]);
    assert_snapshot!(refusals(&[
        "x in (L, 2)",
        "x in (1, 0.5)",
        "x in (-1e308, 1e308)",
        "x in (0, inf)",
        "x in (0, 1), y in (0, x)",
        "x in (0, 1), x in (0, 2)",
        "x in (0, 1) y in (0, 1)",
        "x in (0, 1),",
        "x = (0, 1)",
        "x in (0 1)",
        "u in (0, 1)",
        "x in (0, 1), tau in (0, 1)",
        "(x, y) in (0, 1)",
        "(x, y) in box([0, 0], [1, 1, 1])",
        "(x, y) in disk([0, 0, 0], 1)",
        "(x, y) in disk([0, 0], 1 - L)",
        "(x, y) in disk(1)",
        "(x, y) in circle([0, 0], 1)",
        "(x, y) in disk([0, 0], 1) - L",
        "(x, y) in disk([0, 0], 1) - disk([0, 0], L)",
        "(x, y) in box([0, 0], [1, 1]) & box([1, 0], [2, 1])",
        "(x, y) in disk([0, 0], 1) - disk([3, 0], 1) as hole",
        "(x, y) in disk([0, 0], 1) as rest",
        "(x, y) in (disk([0, 0], 1) + disk([1, 0], 1) as",
        "(x, y) in disk([0, 0], 1) - disk([1e20, 0], 1)",
        "(x, y) in polygon([0, 0], [1, 1])",
        "(x, y) in polygon([0, 0], [1, 1], [1, 0], [0, 1])",
        "(x, y) in polygon([0, 0], [1, 1], [2, 2])",
        "(x, y, z) in polygon([0, 0], [1, 0], [0, 1])",
        "(x, t) in disk([0, 0], 1)",
        "x in box([0], [3]) - ball([1.5], 1)",
        "x in (0, 1) as walls",
    ], |text| Scope::with_domain(Source { origin: "domain", text }, &declarations)));
}

#[test]
#[rustfmt::skip]
fn definitions() {
    assert_snapshot!(refusals::<&[_], _>(&[
        &[("a", "2*b"), ("b", "c + 1"), ("c", "sin(a)")],
        &[("unused", "1 + sqr(x)")],
        &[("f", "f = 1")],
        &[("u_x", "1")],
        &[("dt", "0.1")],
        &[("pi", "3")],
        &[("x", "1")],
        &[("f(x)", "x")],
    ], |definitions| try_scope(&["x", "t"], definitions)));
}

#[test]
fn settings() {
    let mut scope = scope(&["x", "t"]);
    let time = |name| {
        Scope::with_coordinates(&["x"], &Declarations { time: Some(name), ..Default::default() })
    };
    let own = Scope::diagnostic(source(" u = 0 on x = 7 "), "this selects no points", "");
    assert_snapshot!(
        refusals(&["x*u", "net", "net1_x", "dx(x*net2)"], |text| scope.output(source(text)))
            + &refusals(&["u", "q"], |text| scope.formula(source(text)))
            + &refusals(&["kappa", "log(-L)"], |text| scope.constant(source(text)))
            + &refusals(&["s"], time)
            + &own.to_string()
    );
}
