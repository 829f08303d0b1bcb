//! Problems of each kind that a rule covers end `proved` on automatic settings.

use pinn::{ProblemBuilder, Verdict, solve};

use super::{LINE, ROD, SQUARE, problem};

#[track_caller]
fn assert_proved(problem: ProblemBuilder, exact: &str) {
    let check = solve(&problem.exact(exact).build().unwrap()).unwrap().check().unwrap();
    assert_eq!(check.verdict, Verdict::Proved, "{check}");
    let (upper, error) =
        (check.bound.as_ref().unwrap().upper.unwrap(), check.error.as_ref().unwrap());
    assert!(error.worst.max <= upper && upper <= error.worst.allowed, "{check}");
}

#[test]
fn on_a_line() {
    assert_proved(
        problem("dx((1 + 9*x)*u_x)", LINE, &["u(0) = 0", "u(1) = 1"]),
        "log(1 + 9*x)/log(10)",
    );
    assert_proved(problem("u'' + 400*u", LINE, &["u = sin(20*x) on boundary"]), "sin(20*x)");
    assert_proved(problem("u'' = 2*u^3", LINE, &["u(0) = 1", "u(1) = 1/2"]), "1/(1 + x)");
}

#[test]
fn in_the_plane() {
    let insulated = ["u = cosh(pi)*cos(pi*y) on x = 1", "dn(u) = 0 on rest"];
    assert_proved(problem("lap(u)", SQUARE, &insulated), "cosh(pi*x)*cos(pi*y)");
}

#[test]
fn in_time() {
    let periodic = ["periodic in x", "u(t=0) = sin(2*pi*x)"];
    assert_proved(problem("u_t + u_x", ROD, &periodic), "sin(2*pi*(x - t))");
    let string = ["u = 0 on boundary", "u(t=0) = sin(pi*x)", "u_t(t=0) = 0"];
    assert_proved(problem("u_tt = u_xx", ROD, &string), "sin(pi*x)*cos(pi*t)");
}
