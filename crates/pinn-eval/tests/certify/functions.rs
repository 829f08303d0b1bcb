//! What expressions of a certifier mean, and which have no bound.

use pinn_interval::Interval;
use pinn_net::Trial;

use crate::*;

#[test]
fn what_has_no_meaning_has_no_bound() {
    let mut bench = Bench::new(LINE, &["u", "u_x", "abs(x - 0.5)"]);
    let [value, slope, kink] = bench.exprs[..] else { unreachable!() };
    assert_eq!(bench.magnitude(value).upper, f64::INFINITY);

    let kinked = bench.network(&[3], Activation::Relu, 1.0, 0);
    let mut broken = bench.network(&[3], Activation::Sin, 1.0, 0);
    *broken.weights.last_mut().unwrap() = f64::NAN;
    for (network, has_values) in [(kinked, true), (broken, false)] {
        let fields = bench.certifier.function(&Trial::Network(network));
        let rows = bench.certifier.apply(&[value, slope], &fields).unwrap();
        assert_eq!(bench.magnitude(rows[0]).upper.is_finite(), has_values);
        assert_eq!(bench.magnitude(rows[1]).upper, f64::INFINITY);
    }
    let early = bench.certifier.trace(value, 0, Expr::ONE);
    let late = bench.certifier.apply(&[early], &[kink]).unwrap()[0];
    assert_eq!(bench.magnitude(late).upper, f64::INFINITY);

    let steep = bench.certifier.apply(&[slope], &[kink]).unwrap();
    assert!(bench.certifier.apply(&[slope], &steep).is_err());
}

#[test]
fn kinks_are_seen_in_formulas_activations_and_inputs() {
    let texts = ["x*abs(-pi)", "abs(x)", "min(x, y)", "if(x < 2, 0, 1)", "atan2(y, x)", "u"];
    let mut bench = Bench::new(SQUARE, &texts);
    let smooth: Vec<_> = bench.exprs.iter().map(|&expr| bench.certifier.is_smooth(expr)).collect();
    assert_eq!(smooth, [true, false, false, false, false, false]);
    for (activation, input, is_smooth) in
        [(Activation::Softplus, 0, true), (Activation::Elu, 0, false), (Activation::Tanh, 1, false)]
    {
        let mut network = bench.network(&[2], activation, 1.0, 0);
        network.form.inputs[0] = bench.exprs[input];
        let field = bench.certifier.function(&Trial::Network(network))[0];
        assert_eq!(bench.certifier.is_smooth(field), is_smooth, "{activation}");
    }
}

#[test]
fn a_tube_is_bounded_for_all_its_values() {
    let mut bench = Bench::new(SQUARE, &["u^2 - 5", "sin(3*x)*y"]);
    let offset = bench.certifier.any_in(Interval::new(-0.1, 0.5));
    let tube = bench.certifier.graph.add(bench.exprs[1], offset);
    let row = bench.certifier.apply(&bench.exprs[..1], &[tube]).unwrap()[0];
    let found = bench.certifier.supremum(row, &bench.set, GOAL);
    assert!(found.lower <= 0.81 - 5.0 && (-2.75..-2.65).contains(&found.upper), "{found:?}");
    assert!(found.cells < 1000 && !bench.certifier.constant(offset).is_defined(), "{found:?}");
}

#[test]
fn several_rows_share_one_search() {
    let bench = Bench::new(SQUARE, &["1e-9*sin(9*x)*y", "1/(x - 0.3)", "1e9*sech(500*(y - 0.7))"]);
    let found = bench.certifier.magnitudes(&bench.exprs, &bench.set, GOAL);
    assert_tight(&found[0], 1e-9, 0.011);
    assert_eq!(found[1].upper, f64::INFINITY);
    assert_tight(&found[2], 1e9, 0.011);
}

#[test]
fn conditions_are_bounded_on_their_own_places() {
    let builder = Problem::builder("lap(u) = 0").domain("x in (0, 2), y in (0, 0.3)");
    let conditions = ["dn(u) = 0 on y = 0", "u = 0 on y = 0.3 where x < 0.5", "u(1, 0.1) = 0"];
    let mut problem = builder.conditions(conditions).build().unwrap();
    let text = "x*(1 + y)";
    let field = problem.scope_mut().formula(Source { origin: "test", text }).unwrap();
    let mut certifier = Certifier::new(problem.graph(), 2, None);
    for (condition, exact) in problem.conditions().iter().zip([-0.5, 0.65, 1.1]) {
        let set = condition.place.charts(&mut certifier.graph);
        let row = certifier.apply(&[condition.residual], &[field]).unwrap()[0];
        // The outward derivative is -x, whose supremum is too near 0 for a relative gap.
        let shift = certifier.graph.ratio(i32::from(exact < 0.0), 2);
        let row = certifier.graph.sub(row, shift);
        assert_tight(&certifier.supremum(row, &set, GOAL), exact, 0.011);
    }
}
