//! Sums of waves that cancel.

use pinn_expr::{Function, Op};
use pinn_interval::{Interval, Taylor, TaylorModel, Waves};
use proptest::prelude::*;

use crate::oracle::{self, Real, along, real};
use crate::{config, holds, model_holds, position, span};

/// A weight, an offset and two frequencies.
type Wave = [f64; 4];

/// Each with a twin that cancels it to this many digits.
fn waves() -> impl Strategy<Value = Vec<Wave>> {
    let wave = [-1e3..1e3, -7.0..7.0, -30.0..30.0, -3.0..3.0];
    (prop::collection::vec(wave, 1..6), 0..17).prop_map(|(waves, digits)| {
        let near = 1.0 + 0.1f64.powi(digits);
        let twins = waves
            .iter()
            .map(|&[weight, offset, a, b]: &Wave| [-weight, offset * near, a * near, b]);
        twins.chain(waves.iter().copied()).collect()
    })
}

/// The sum with a constant of 1/2, or its derivative along `axes`.
fn sum_of(waves: &[Wave], axes: &[usize]) -> Waves {
    let [weights, offsets, a, b] =
        [0, 1, 2, 3].map(|i| waves.iter().map(|wave| wave[i]).collect::<Vec<_>>());
    Waves::new(vec![a, b], offsets).with_sum(&weights, 0.5, 0, axes).unwrap()
}

fn value(waves: &[Wave], axes: &[usize], at: &[Real]) -> Real {
    let [add, times] =
        [Op::Add, Op::Mul].map(|op| move |a: Real, b: Real| oracle::value(op, &[&a, &b]));
    let term = |wave: &Wave| {
        let parts = (0..2).map(|i| times(real(wave[2 + i]), at[i].clone()));
        let function = [Function::Sin, Function::Cos][axes.len() % 2];
        let sine = oracle::value(Op::Call(function), &[&parts.fold(real(wave[1]), add)]);
        let weight = if axes.len() % 4 < 2 { wave[0] } else { -wave[0] };
        axes.iter().map(|axis| real(wave[2 + axis])).fold(times(real(weight), sine), times)
    };
    waves.iter().map(term).fold(real(if axes.is_empty() { 0.5 } else { 0.0 }), add)
}

proptest! {
    #![proptest_config(config(150))]

    /// With fewer than two variables, the other inputs are plain intervals.
    #[test]
    fn models_hold_their_values(
        waves in waves(),
        axes in prop::collection::vec(0..2usize, 0..5),
        spans in [span(), span()],
        at in [position(), position()],
        variables in 0..=2usize,
        order in prop_oneof![0..4usize, 4..22usize],
    ) {
        let taylor = Taylor::new(variables, order);
        let model = sum_of(&waves, &axes).on(&taylor, &taylor.variables(&spans)).unwrap().remove(0);
        let value = value(&waves, &axes, &[0, 1].map(|i| along(spans[i], at[i])));
        prop_assert!(model.is_continuous() && model_holds(&model, &at[..variables], &value));
    }

    #[test]
    fn at_a_point_only_the_sum_is_rounded(waves in waves(), at in [-3e3..3e3, -1.0..1.0]) {
        let inputs = at.map(|x| TaylorModel::constant(Interval::point(x)));
        let range = sum_of(&waves, &[]).on(&Taylor::new(0, 0), &inputs).unwrap()[0].range();
        prop_assert!(holds(range, &value(&waves, &[], &at.map(real))));
        prop_assert!(range.width() < 1e-15 * range.magnitude() + 3e-15, "{range:?}");
    }

    /// The inputs are `sin(x) + y` and `x y`.
    #[test]
    fn inputs_that_are_put_in_hold_their_values(
        waves in waves(),
        spans in [span(), span()],
        at in [position(), position()],
        orders in [0..10usize, 0..16usize],
    ) {
        let [taylor, inner] = orders.map(|order| Taylor::new(2, order));
        let [x, y] = &taylor.variables(&spans)[..] else { unreachable!() };
        let sine = taylor.operate(Op::Call(Function::Sin), &[x]);
        let inputs = [taylor.operate(Op::Add, &[&sine, y]), taylor.operate(Op::Mul, &[x, y])];
        let expand = |variables: &[TaylorModel]| sum_of(&waves, &[]).on(&inner, variables);
        let model = taylor.substitute(&inputs, &inner, expand).unwrap().remove(0);

        let [x, y] = &[0, 1].map(|i| along(spans[i], at[i]));
        let sine = oracle::value(Op::Call(Function::Sin), &[x]);
        let inputs = [oracle::value(Op::Add, &[&sine, y]), oracle::value(Op::Mul, &[x, y])];
        prop_assert!(model.is_continuous() && model_holds(&model, &at, &value(&waves, &[], &inputs)));
    }
}

/// Waves are summed in blocks of several sizes. The cell is so small that a lost one would show.
#[test]
fn no_wave_is_lost_at_the_end_of_a_block() {
    let (taylor, spans) = (Taylor::new(2, 4), [Interval::new(0.5, 0.500001); 2]);
    let wave = |j: u16| [1.0, f64::from(j), 1.0 + f64::from(j % 7), 2.0];
    for count in [8, 9, 32, 33, 64, 65, 96, 97, 128, 129, 257] {
        let waves: Vec<Wave> = (0..count).map(wave).collect();
        let model = sum_of(&waves, &[]).on(&taylor, &taylor.variables(&spans)).unwrap().remove(0);
        let value = value(&waves, &[], &spans.map(|span| along(span, 1.0)));
        assert!(model_holds(&model, &[1.0; 2], &value), "{count} waves");
        assert!(model.linear_form(2).0.width() < 1e-9, "{count} waves");
    }
}

#[test]
fn what_is_immense_or_not_linear_is_declined() {
    let taylor = Taylor::new(1, 3);
    let x = taylor.variables(&[Interval::new(1.0, 2.0)]).remove(0);
    let (square, one) = (taylor.operate(Op::Mul, &[&x, &x]), TaylorModel::constant(Interval::ONE));
    let on = |frequency, inputs: [&TaylorModel; 2]| {
        sum_of(&[[1.0, 0.0, frequency, 1.0]], &[]).on(&taylor, &inputs.map(Clone::clone)).is_some()
    };
    assert!(on(1.0, [&x, &one]) && !on(1.0, [&x, &x]) && !on(1.0, [&square, &one]));
    assert!(!on(1e7, [&x, &one]) && !on(f64::NAN, [&x, &one]));
}
