//! Networks, against the same functions written out as formulas.

use pinn_expr::{Graph, Tape};
use pinn_net::Trial;

use crate::oracle::{Oracle, Real, real};
use crate::*;

/// The literal that equals a float.
fn exactly(graph: &mut Graph, value: f64) -> Expr {
    let size = pinn_expr::Number::from_decimal(&format!("{:.200}", value.abs())).unwrap();
    graph.number(if value < 0.0 { size.negated() } else { size })
}

/// The outputs of `network`, as formulas.
pub fn written_out(graph: &mut Graph, network: &Network) -> Vec<Expr> {
    let mut values = network.form.inputs.clone();
    for (depth, layer) in network.shape.layers().enumerate() {
        if depth > 0 {
            let activation = network.form.activation;
            values = values.iter().map(|&value| activation.formula(graph, value)).collect();
        }
        let neuron = |j| {
            let mut sum = exactly(graph, network.weights[layer.bias.start + j]);
            for (i, &value) in values.iter().enumerate() {
                let weight =
                    exactly(graph, network.weights[layer.matrix.start + i * layer.outputs + j]);
                let term = graph.mul(weight, value);
                sum = graph.add(sum, term);
            }
            sum
        };
        values = (0..layer.outputs).map(neuron).collect();
    }
    values
}

/// The operator of `bench` applied to `network`, as the certifier has it and as a formula.
pub fn both_ways(bench: &mut Bench, network: &Network) -> [Expr; 2] {
    let formula = written_out(&mut bench.certifier.graph, network)[0];
    let fields = [bench.certifier.function(&Trial::Network(network.clone()))[0], formula];
    fields.map(|field| bench.certifier.apply(&bench.exprs[..1], &[field]).unwrap()[0])
}

fn value_at(bench: &mut Bench, formula: Expr, at: &[f64]) -> Real {
    let graph = &mut bench.certifier.graph;
    let coordinates: Vec<_> = (0..at.len()).map(|axis| graph.coordinate(axis)).collect();
    let at: Vec<_> = at.iter().map(|&x| real(x)).collect();
    let Ok(mut values) = Tape::new(graph, &coordinates, &[formula]).evaluate(&Oracle, &at);
    values.remove(0)
}

/// Checks the supremum of `expr` and of its negative, stopped early and not, against `formula` at
/// the points that were reported. The domain's ends must be short binary fractions.
/// Gives the last result.
#[track_caller]
pub fn check(bench: &mut Bench, [expr, formula]: [Expr; 2], gap: f64, effort: f64) -> Supremum {
    let mut last = Supremum::UNKNOWN;
    let negated = [expr, formula].map(|expr| bench.certifier.graph.neg(expr));
    for [expr, formula] in [negated, [expr, formula]] {
        let found = [0.0, effort / 8.0, effort]
            .map(|effort| bench.certifier.supremum(expr, &bench.set, Goal::within(gap, effort)));
        for one in &found {
            let Some(at) = &one.at else { continue };
            let value = value_at(bench, formula, at);
            assert!(real(one.lower) <= value, "{one:?} is above {value}");
            assert!(found.iter().all(|any| value <= real(any.upper)), "{found:?} miss {value}");
        }
        last = found[2].clone();
    }
    last
}

/// A box with a random corner and this length of side, whose ends are short binary fractions.
fn cell(rng: &mut Rng, dimension: usize, halvings: i32) -> String {
    let side = |name| {
        let low = (rng.uniform() * 64.0) as i32 - 32;
        format!("{name} in ({low}/32, {low}/32 + 2^({}))", -halvings)
    };
    ["x", "y", "z"][..dimension].iter().map(side).collect::<Vec<_>>().join(", ")
}

#[test]
fn every_smooth_activation_on_random_cells() {
    let operators = ["u*u_xy - u_xx + sin(y)", "u_xxx + u_y^2", "exp(u)*lap(u)", "u"];
    let mut rng = Rng::new(1, 0);
    let smooth = Activation::ALL.into_iter().filter(|a| a.smoothness().is_none());
    for (index, activation) in smooth.enumerate() {
        for (case, halvings) in [0, 3, 24].into_iter().enumerate() {
            // The usual formula of softplus has a kink, so it has no second derivative here.
            let operator = if activation == Activation::Softplus { 3 } else { (index + case) % 4 };
            let mut bench = Bench::new(&cell(&mut rng, 2, halvings), &[operators[operator]]);
            let network = bench.network(&[9, 2], activation, 2.0, (3 * index + case) as u64);
            let pair = both_ways(&mut bench, &network);
            let found = check(&mut bench, pair, 1e-4, 0.03);
            assert!(halvings == 0 || found.upper - found.lower < 1e-3, "{activation}: {found:?}");
        }
    }
}

/// One layer of sines in pairs that nearly cancel, of coordinates that are not scaled exactly.
fn cancelling(bench: &mut Bench, activation: Activation, pairs: usize, seed: u64) -> Network {
    let mut network = bench.network(&[2 * pairs], activation, 9.0, seed);
    network.form.inputs = bench.exprs[1..=bench.dimension].to_vec();
    let rows = bench.dimension + 2;
    for (row, weights) in network.weights.chunks_mut(2 * pairs).take(rows).enumerate() {
        for j in 0..pairs {
            weights[pairs + j] =
                if row + 1 == rows { -weights[j] } else { weights[j] * (1.0 + 1e-9) };
        }
    }
    network
}

#[test]
fn sine_layers_whose_weights_cancel() {
    let inputs = ["(x - 0.1)/0.7", "y", "(z - 1/3)*0.6"];
    let mut rng = Rng::new(2, 0);
    for (dimension, operator, activation, pairs) in [
        (1, "u_xxxx", Activation::Sin, 12),
        (1, "u_x", Activation::Cos, 140),
        (2, "lap(u) + x*u_y", Activation::Sin, 70),
        (2, "u_xy", Activation::Cos, 5),
        (3, "u_z - u_xxy", Activation::Sin, 9),
    ] {
        for halvings in [0, 4, 30] {
            let texts = [&[operator], &inputs[..dimension]].concat();
            let mut bench = Bench::new(&cell(&mut rng, dimension, halvings), &texts);
            let network = cancelling(&mut bench, activation, pairs, halvings as u64);
            let pair = both_ways(&mut bench, &network);
            let found = check(&mut bench, pair, 1e-3, 0.2);
            let size = bench.magnitude(pair[0]).upper;
            assert!(
                size < 1e-3 && found.upper - found.lower < 0.02 * size,
                "{operator}: {found:?}"
            );
        }
    }
}

#[test]
fn a_network_less_its_formula_is_zero_on_every_cell() {
    let mut rng = Rng::new(3, 0);
    for seed in 0..40 {
        let (hidden, activation) = if seed % 2 == 0 {
            (&[5][..], Activation::Sin)
        } else {
            (&[3, 2][..], Activation::Tanh)
        };
        let domain = cell(&mut rng, 2, seed % 5 - 1);
        let mut bench = Bench::new(&domain, &["u_xx - 3*u_y"]);
        let network =
            bench.network(hidden, activation, if seed % 2 == 0 { 9.0 } else { 2.5 }, seed as u64);
        let [expr, formula] = both_ways(&mut bench, &network);
        for (a, b) in [(expr, formula), (formula, expr)] {
            let difference = bench.certifier.graph.sub(a, b);
            let found = bench.certifier.supremum(difference, &bench.set, Goal::within(0.0, 0.005));
            assert!(found.lower <= 0.0 && 0.0 <= found.upper, "{domain}: {found:?}");
        }
    }
}

#[test]
fn traces_of_a_sum_of_two_networks() {
    let mut bench = Bench::new(SQUARE, &["x*u_x + u_yy", "0.3", "cos(pi*x)", "x*y"]);
    let mut deep = bench.network(&[4, 3], Activation::Tanh, 2.0, 1);
    deep.form.inputs = bench.exprs[2..].to_vec();
    let shallow = bench.network(&[6], Activation::Sin, 5.0, 2);
    let (first, second) = (both_ways(&mut bench, &deep), both_ways(&mut bench, &shallow));
    let (certifier, at) = (&mut bench.certifier, bench.exprs[1]);
    let pair = [0, 1].map(|way| {
        let sum = certifier.graph.add(first[way], second[way]);
        let side = certifier.trace(sum, 0, at);
        let corner = certifier.trace(side, 1, Expr::ONE);
        // Holding an axis again changes nothing, and a trace is constant along its axis.
        let side = certifier.trace(side, 0, Expr::ONE);
        let [across, along] = [0, 1].map(|axis| certifier.graph.differentiate(side, axis).unwrap());
        let product = certifier.graph.mul(corner, sum);
        certifier.graph.sum([product, across, along])
    });
    let found = check(&mut bench, pair, 1e-4, 0.5);
    assert!(found.upper - found.lower <= 1.1e-4 * found.lower.abs(), "{found:?}");
}

#[test]
fn a_steep_unit_cannot_hide() {
    for domain in [LINE, SQUARE] {
        let mut bench = Bench::new(domain, &["lap(u)"]);
        let mut network = bench.network(&[1], Activation::Tanh, 0.0, 0);
        network.weights[0] = 1e6;
        network.weights[bench.dimension..].copy_from_slice(&[-500_250.0, 1.0, 0.0]);
        let [expr, _] = both_ways(&mut bench, &network);
        assert_tight(&bench.magnitude(expr), 4e12 / 27f64.sqrt(), 0.011);
    }
}

#[test]
fn the_thread_count_changes_no_bit() {
    let mut bench = Bench::new(SQUARE, &["u_y + u*u_x - u_xx/100"]);
    let network = bench.network(&[10, 10], Activation::Tanh, 4.0, 0);
    let fields = bench.certifier.function(&Trial::Network(network));
    let row = bench.certifier.apply(&bench.exprs, &fields).unwrap()[0];
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let mean = || bench.certifier.integral(row, &bench.set, Goal::within(0.3, 1.0));
        pool.install(|| (bench.magnitude(row), mean()))
    });
    assert!(
        one == three && one.1[0] < one.0.lower && one.0.upper <= 1.011 * one.0.lower,
        "{one:?}"
    );
}

#[test]
fn many_dimensions_get_a_bound_from_few_cells() {
    for (dimension, activation) in
        [(5, Activation::Tanh), (12, Activation::Sin), (100, Activation::Tanh)]
    {
        let sides: Vec<_> = (1..=dimension).map(|i| format!("x{i} in (0, 1)")).collect();
        let mut bench = Bench::new(&sides.join(", "), &["lap(u)"]);
        let network = bench.network(&[3], activation, 1.0, 0);
        let [expr, formula] = both_ways(&mut bench, &network);
        let found = bench.certifier.magnitude(expr, &bench.set, Goal::within(0.01, 1e3));
        let value = value_at(&mut bench, formula, found.at.as_ref().unwrap()).abs();
        assert!(real(found.lower) <= value && value <= real(found.upper), "{found:?}");
        assert!(found.upper < 10.0 && found.cells < 50_000, "{found:?}");
    }
}

#[test]
fn a_sine_layer_on_a_ring_and_its_circles() {
    const RING: &str = "(x, y) in disk([0, 0], 1) - disk([0, 0], 0.5)";
    let mut bench = Bench::new(RING, &["u", "u/(x^2 + y^2)"]);
    // sin(0.3 x + 0.4 y), whose argument is at most half the radius.
    let mut network = bench.network(&[1], Activation::Sin, 0.0, 0);
    network.weights.copy_from_slice(&[0.3, 0.4, 0.0, 1.0, 0.0]);
    let fields = bench.certifier.function(&Trial::Network(network));
    let rows = bench.certifier.apply(&bench.exprs, &fields).unwrap();
    assert_tight(&bench.magnitude(rows[0]), 0.5f64.sin(), 0.011);
    assert_tight(&bench.magnitude(rows[1]), 4.0 * 0.25f64.sin(), 0.011);

    let problem = Problem::builder("lap(u) = 0").domain(RING).condition("dn(u) = 0 on boundary");
    let problem = problem.build().unwrap();
    let mut certifier = Certifier::new(problem.graph(), 2, None);
    let form = TrialForm::plain(&mut certifier.graph, 2, 1);
    let form = TrialForm { activation: Activation::Sin, ..form };
    let (shape, weights) = (Shape::new(2, &[1], 1).unwrap(), vec![0.3, 0.4, 0.0, 1.0, 0.0]);
    let fields = certifier.function(&Trial::Network(Network { form, shape, weights }));
    let condition = &problem.conditions()[0];
    let set = condition.place.charts(&mut certifier.graph);
    let row = certifier.apply(&[condition.residual], &fields).unwrap()[0];
    assert_tight(&certifier.magnitude(row, &set, GOAL), 0.5 * 0.25f64.cos(), 0.011);
}
