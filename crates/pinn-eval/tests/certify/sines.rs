//! One layer of sines over inputs that are not linear, of which each wave sees only a few.

use std::collections::BTreeSet;

use pinn_expr::{Derivative, Op, Tape};
use pinn_interval::{Interval, Taylor, TaylorModel};
use pinn_net::Jets;

use crate::networks::{both_ways, check, written_out};
use crate::oracle::{Oracle, along, model_holds};
use crate::*;

/// The coordinates, and for two points outside the square, the inversion and the logarithm.
const FOCI: [&str; 8] = [
    "2*x - 1",
    "2*y - 1",
    "0.3*(x + 0.2)/((x + 0.2)^2 + (y + 0.1)^2)",
    "0.3*(y + 0.1)/((x + 0.2)^2 + (y + 0.1)^2)",
    "0.4*log((x + 0.2)^2 + (y + 0.1)^2) - 1",
    "0.5*(x - 1.4)/((x - 1.4)^2 + (y - 0.5)^2)",
    "0.5*(y - 0.5)/((x - 1.4)^2 + (y - 0.5)^2)",
    "0.7*log((x - 1.4)^2 + (y - 0.5)^2)",
];
/// What the waves see of those: groups that overlap, parts of groups, and nothing.
const SEEN: [&[usize]; 7] = [&[0, 1], &[2, 3, 4], &[1, 5, 6, 7], &[0, 4], &[3], &[5, 7], &[]];
/// Maps of the square into itself: a box, a face, a point, a circle, and a sector of a ring.
const CHARTS: [[&str; 2]; 5] = [
    ["x", "y"],
    ["0.3", "x"],
    ["0.75", "0.5"],
    ["0.5 + 0.4*cos(6*x)", "0.5 + 0.4*sin(6*x)"],
    ["(0.3 + 0.6*y)*cos(x)", "(0.3 + 0.6*y)*sin(x)"],
];

/// For each of `seen` a wave and a twin, which cancel to this many `digits` and leave about 1.
fn twins(
    bench: &mut Bench,
    (inputs, seen): (&[Expr], &[&[usize]]),
    (activation, outputs): (Activation, usize),
    digits: i32,
) -> Network {
    let (mut rng, count, size) = (Rng::new(digits as u64, 0), 2 * seen.len(), 10f64.powi(digits));
    let shape = Shape::new(inputs.len(), &[count], outputs).unwrap();
    let (mut draw, last) = (|| 4.0 * rng.uniform() - 2.0, shape.layers().last().unwrap());
    let mut weights = vec![0.0; shape.weight_count()];
    for (wave, own) in (0..count).step_by(2).zip(seen) {
        // The phases follow the frequencies, as if they were one more input.
        for at in own.iter().chain([&inputs.len()]).map(|input| input * count + wave) {
            weights[at] = draw();
            weights[at + 1] = weights[at] + draw() / size;
        }
        for at in (0..outputs).map(|k| last.matrix.start + wave * outputs + k) {
            weights[at] = size * draw();
            weights[at + outputs] = -weights[at];
        }
    }
    weights[last.bias].fill_with(draw);
    let plain = TrialForm::plain(&mut bench.certifier.graph, 2, outputs);
    Network { form: TrialForm { activation, inputs: inputs.to_vec(), ..plain }, shape, weights }
}

/// Some derivatives of a network, as they are enclosed and as formulas in the same order.
struct Derived<'a> {
    jets: Jets<'a>,
    formulas: Tape,
}

impl<'a> Derived<'a> {
    fn new(bench: &mut Bench, network: &'a Network, axes: &[&[usize]]) -> Self {
        let graph = &mut bench.certifier.graph;
        let needed: BTreeSet<_> =
            axes.iter().map(|axes| Derivative::along(axes.to_vec()).unwrap()).collect();
        let (outputs, mut formulas) = (written_out(graph, network), Vec::new());
        for &derivative in &needed {
            formulas.extend(outputs.iter().map(|&u| graph.derive(u, derivative).unwrap()));
        }
        Self { jets: Jets::new(graph, network, &needed).unwrap(), formulas: tape(bench, &formulas) }
    }

    /// The models on a `cell` of `chart`, checked at a corner and inside.
    #[track_caller]
    fn checked(&self, taylor: &Taylor, chart: &Tape, cell: [Interval; 2]) -> Vec<TaylorModel> {
        let Ok(coordinates) = chart.evaluate(taylor, &taylor.variables(&cell));
        let models = self.jets.outputs(taylor, &coordinates).concat();
        for at in [[1.0, -1.0], [-0.6, 0.3]] {
            let Ok(point) = chart.evaluate(&Oracle, &[0, 1].map(|i| along(cell[i], at[i])));
            let Ok(values) = self.formulas.evaluate(&Oracle, &point);
            assert_eq!(models.len(), values.len());
            for (model, value) in models.iter().zip(&values) {
                assert!(model_holds(model, &at, value), "{model:?} misses {value} on {cell:?}");
            }
        }
        models
    }
}

fn tape(bench: &mut Bench, exprs: &[Expr]) -> Tape {
    let coordinates = [0, 1].map(|axis| bench.certifier.graph.coordinate(axis));
    Tape::new(&bench.certifier.graph, &coordinates, exprs)
}

fn square(corner: [f64; 2], side: f64) -> [Interval; 2] {
    corner.map(|low| Interval::new(low, low + side))
}

#[test]
fn derivatives_hold_their_values_on_every_kind_of_cell() {
    let mut bench = Bench::new(SQUARE, &[&FOCI[..], CHARTS.as_flattened()].concat());
    let (exprs, mut rng) = (bench.exprs.clone(), Rng::new(4, 0));
    let (inputs, charts) = exprs.split_at(FOCI.len());
    let arithmetics = [0, 1, 2, 9].map(|order| Taylor::new(2, order));
    let (low, high): (&[&[usize]], &[&[usize]]) =
        (&[&[], &[0], &[1], &[0, 1], &[1, 1]], &[&[0, 0, 1], &[0, 0, 1, 1], &[1, 1, 1, 1]]);
    for (form, digits, axes) in [
        ((Activation::Sin, 2), 0, low),
        ((Activation::Cos, 3), 9, low),
        ((Activation::Cos, 1), 1, high),
        ((Activation::Sin, 1), 6, high),
    ] {
        let network = twins(&mut bench, (inputs, &SEEN), form, digits);
        let derived = Derived::new(&mut bench, &network, axes);
        for (index, chart) in charts.chunks(2).enumerate() {
            let chart = tape(&mut bench, chart);
            for (case, side) in [0.1, 0.01, 1e-5, 1e-10, 3e-16, 0.0].into_iter().enumerate() {
                let cell = square([(); 2].map(|()| 0.1 + 0.8 * rng.uniform()), side);
                let taylor = &arithmetics[(index + case + digits as usize) % arithmetics.len()];
                let models = derived.checked(taylor, &chart, cell);
                assert!(side > 0.01 || models.iter().all(TaylorModel::is_continuous), "{cell:?}");
            }
        }
    }
}

#[test]
fn kinks_jumps_and_gaps_in_an_input_are_not_lost() {
    let texts = ["abs(x - 0.5)", "y^2", "log(x)", "atan2(y - 0.5, x - 0.8)", "x", "y"];
    let (mut bench, taylor) = (Bench::new(SQUARE, &texts), Taylor::new(2, 4));
    let exprs = bench.exprs.clone();
    let chart = tape(&mut bench, &exprs[4..]);
    let mut on = |seen: &[&[usize]], corner| {
        let network = twins(&mut bench, (&exprs[..4], seen), (Activation::Sin, 1), 0);
        Derived::new(&mut bench, &network, &[&[], &[0]]).checked(
            &taylor,
            &chart,
            square(corner, 0.1),
        )
    };
    let kinked = on(&[&[0, 1], &[2]], [0.45, 0.2]);
    assert!(kinked[0].is_continuous() && kinked[1].range().is_defined());
    assert!(!kinked[1].is_continuous());
    let cut = on(&[&[1], &[2, 3]], [0.2, 0.45]);
    assert!(cut[0].range().is_defined() && !cut[0].is_continuous());
    // No wave sees the logarithm, but the network is still written with it.
    assert!(on(&[&[0, 1]], [-0.05, 0.2]).iter().all(|model| !model.range().is_defined()));
}

#[test]
fn weights_cancel_before_the_remainders_of_the_inputs_enter() {
    let (mut bench, taylor) = (Bench::new(SQUARE, &FOCI), Taylor::new(2, 6));
    let inputs = bench.exprs.clone();
    let network = twins(&mut bench, (&inputs, &SEEN), (Activation::Sin, 1), 7);
    let derived = Derived::new(&mut bench, &network, &[&[], &[0, 0]]);
    let cell = taylor.variables(&square([0.4, 0.5], 0.03));
    let Ok(wave_by_wave) = derived.formulas.evaluate(&taylor, &cell);
    // All that is left of a model less itself is twice its remainder.
    let doubt = |model| taylor.operate(Op::Sub, &[model, model]).range().magnitude();
    let models = derived.jets.outputs(&taylor, &cell).concat();
    for (model, other) in models.iter().zip(&wave_by_wave) {
        let (own, other) = (doubt(model), doubt(other));
        assert!(own < 1e-4 && own < 1e-3 * other, "{own} against {other}");
    }
}

/// Unlike a linear form, a search reads every term of a model.
#[test]
fn suprema_on_a_box_and_on_a_disk_are_tight() {
    for (domain, operator, digits) in [
        ("x in (0.25, 0.5), y in (0.5, 0.75)", "lap(u) - u", 6),
        ("x in (0, 1), y in (0, 1)", "u", 0),
        ("(x, y) in disk([0.5, 0.5], 0.125)", "u_x", 4),
    ] {
        let mut bench = Bench::new(domain, &[&[operator], &FOCI[..]].concat());
        let inputs = bench.exprs[1..].to_vec();
        let network = twins(&mut bench, (&inputs, &SEEN), (Activation::Cos, 1), digits);
        let [expr, formula] = both_ways(&mut bench, &network);
        let found = check(&mut bench, [expr, formula], 1e-4, 1.0);
        assert!(found.upper - found.lower < 1e-3 * found.upper.abs(), "{domain}: {found:?}");
        for (a, b) in [(expr, formula), (formula, expr)] {
            let difference = bench.certifier.graph.sub(a, b);
            let found = bench.certifier.supremum(difference, &bench.set, Goal::within(0.0, 0.05));
            assert!(found.lower <= 0.0 && 0.0 <= found.upper, "{domain}: {found:?}");
        }
    }
}
