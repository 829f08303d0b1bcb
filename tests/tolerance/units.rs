//! A change of units changes only the units of the answer.
//!
//! Each problem is written in `X`, `Y`, `U` and `V`, which are its coordinates and fields divided
//! by the units `a`, `b`, `s` and `r`. Equations and conditions are multiplied by `e`, `f`, `c`, `d`.

use pinn::ProblemBuilder;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::inverse::Sheet;
use crate::{problem, solve};

const UNITS: [&str; 8] = ["a", "b", "s", "r", "e", "f", "c", "d"];

fn units() -> impl Strategy<Value = [f64; 8]> {
    let power = prop_oneof![Just(-9.0), Just(9.0), -9.0..9.0];
    proptest::array::uniform8(power.prop_map(|power| 10f64.powf(power)))
}

fn in_units(builder: ProblemBuilder, units: [f64; 8]) -> ProblemBuilder {
    let builder = builder.define("X", "x/a").define("U", "u/s").check_seconds(0.01);
    UNITS.iter().zip(units).fold(builder, |builder, (name, unit)| builder.define(name, unit))
}

#[track_caller]
fn assert_met(builder: ProblemBuilder, units: [f64; 8]) -> pinn::Solution {
    let solution = solve(in_units(builder, units));
    let check = solution.check().unwrap();
    assert!(check.verdict.is_met() && check.error.is_some(), "{check}");
    solution
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn robin(units in units()) {
        let conditions = ["c*(a*dn(U) + 2*U - 1) = 0 on x = 0", "d*(a*dn(U) + U - 2*exp(1)) = 0 on x = a"];
        let builder = problem("e*(a^2*U_xx - exp(X))", "x in (0, a)", &conditions);
        assert_met(builder.exact("s*exp(X)"), units);
    }

    #[test]
    fn nonlinear(units in units()) {
        let conditions = ["c*(U - 6) = 0 on x = 0", "d*(a*U_x + 1.5) = 0 on x = a"];
        let builder = problem("e*(a^2*U_xx - U^2)", "x in (0, a)", &conditions);
        assert_met(builder.exact("6*s/(1 + X)^2"), units);
    }

    #[test]
    fn system(units in units()) {
        let conditions = ["c*U = 0 on x = 0", "d*(V - cos(3)) = 0 on x = 3*a"];
        let builder = problem("e*(a*U_x - V)", "x in (0, 3*a)", &conditions)
            .equation("f*(a*V_x + U)").unknowns(["u", "v"]).define("V", "v/r");
        assert_met(builder.exact_fields(["s*sin(X)", "r*cos(X)"]), units);
    }

    #[test]
    fn nonlinear_system_from_one_end(units in units()) {
        let conditions = ["c*(U - 0.01) = 0 on x = 0", "d*(V - 0.99) = 0 on x = 0"];
        let builder = problem("e*(a*U_x - U*V)", "x in (0, 10*a)", &conditions)
            .equation("f*(a*V_x + U*V)").unknowns(["u", "v"]).define("V", "v/r");
        assert_met(builder.exact_fields(["s/(1 + 99*exp(-X))", "r/(1 + exp(X)/99)"]), units);
    }

    #[test]
    fn time_dependent(units in units()) {
        let conditions = ["c*a*dn(U) = 0 on boundary", "d*(U - cos(pi*X)) = 0 on t = 0"];
        let builder = problem("e*(b*U_t - 0.1*a^2*U_xx)", "x in (0, a), t in (0, b)", &conditions);
        assert_met(builder.exact("s*cos(pi*X)*exp(-0.1*pi^2*t/b)"), units);
    }

    #[test]
    fn disk(units in units()) {
        let conditions = ["c*(a*dn(U) + U - exp(X)*(1 + X)) = 0 on boundary"];
        let builder = problem("e*(a^2*lap(U) - exp(X))", "(x, y) in disk([0, 0], a)", &conditions);
        assert_met(builder.exact("s*exp(X)"), units);
    }

    /// The constants start at 1, so the units take them up to 18 decades away.
    #[test]
    fn inverse(units in units()) {
        let [a, _, s, ..] = units;
        let rows = (1..=12).map(|i| f64::from(i) / 12.0).map(|x| vec![a * x, 2.0 * s / (1.0 + 6.0 * x)]);
        let sheet = Sheet::new("x,u", rows);
        let builder = problem("e*(u_x + k*u^2)", "x in (0, a)", &["c*(u - start) = 0 on x = 0"]);
        let builder = builder.fit("k", 1).fit("start", 1).data(sheet.path()).exact("2*s/(1 + 6*X)");
        let fitted = assert_met(builder, units).fitted().unwrap();
        for (name, expected) in [("k", 3.0 / (a * s)), ("start", 2.0 * s)] {
            let value = fitted.get(name).unwrap().value;
            prop_assert!((value / expected - 1.0).abs() < 1e-4, "{name} = {value}, not {expected}");
        }
    }
}
