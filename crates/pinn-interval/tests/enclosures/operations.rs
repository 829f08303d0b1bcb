//! Single operations.

use pinn_expr::{Arithmetic, Function, Number, Op};
use pinn_interval::{Interval, Intervals, Taylor};
use proptest::prelude::*;

use crate::oracle::{self, Oracle, along, real};
use crate::{config, every_op, holds, model_holds, position, span};

fn range(op: Op, operands: &[Interval]) -> Interval {
    let Ok(range) = Intervals.apply(op, &operands.iter().take(op.arity()).collect::<Vec<_>>());
    range
}

/// Floats of every size, subnormals included.
fn any_size() -> impl Strategy<Value = f64> {
    let power = prop_oneof![-1074..1023, -60..60, -4..11];
    (-2.0..2.0f64, power).prop_map(|(digits, n)| digits * 2f64.powi(n / 2) * 2f64.powi(n - n / 2))
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn rounding_is_outward_at_every_size(at in prop::array::uniform4(any_size())) {
        let exact = at.map(real);
        for op in every_op() {
            let value = oracle::value(op, &exact.each_ref()[..op.arity()]);
            let range = range(op, &at.map(Interval::point));
            prop_assert!(holds(range, &value), "{op:?}: {range:?} misses {value}");
        }
    }

    #[test]
    fn every_operation_holds_its_values(
        spans in prop::array::uniform4(span()),
        at in prop::array::uniform4(position()),
        order in 0..6usize,
    ) {
        let exact: [_; 4] = std::array::from_fn(|i| along(spans[i], at[i]));
        let taylor = Taylor::new(4, order);
        let variables = taylor.variables(&spans);
        for op in every_op() {
            let value = oracle::value(op, &exact.each_ref()[..op.arity()]);
            let model = taylor.operate(op, &variables.iter().take(op.arity()).collect::<Vec<_>>());
            prop_assert!(holds(range(op, &spans), &value), "{op:?} misses {value}");
            prop_assert!(model_holds(&model, &at, &value), "{op:?}: {model:?} misses {value}");
        }
    }

    #[test]
    fn literals_are_enclosed(digits in 1..u64::MAX, short in any::<bool>(), power in -345..285) {
        let (digits, power) = if short { (digits % 1000, power % 4) } else { (digits, power) };
        let number = Number::from_decimal(&format!("{digits}e{power}")).unwrap();
        let Ok(range) = Intervals.number(&number, number.to_f64());
        let Ok(value) = Oracle.number(&number, 0.0);
        prop_assert!(range.is_defined() && holds(range, &value));
    }
}

#[test]
fn pi_is_enclosed() {
    let Ok(pi) = Oracle.pi();
    assert!(Interval::PI.width() < 5e-16 && holds(Interval::PI, &pi));
}

#[test]
fn at_points_both_arithmetics_agree_with_floats() {
    let values = [-2.0, -0.75, 0.0, 0.5, 1.0, 3.0, f64::NAN];
    let taylor = Taylor::new(4, 3);
    for op in every_op() {
        for at in values.iter().flat_map(|&a| values.map(|b| [a, b, 5.0, f64::NAN])) {
            let (value, spans) = (op.value(at), at.map(Interval::point));
            let variables = taylor.variables(&spans);
            let model = taylor.operate(op, &variables.iter().take(op.arity()).collect::<Vec<_>>());
            let on_cut = op == Op::Call(Function::Atan2) && at[0] == 0.0 && at[1] <= 0.0;
            for range in [range(op, &spans), model.range()] {
                assert_eq!(range.is_defined(), value.is_finite(), "{op:?} at {at:?}");
                let error = (range - Interval::point(value)).magnitude();
                let is_close = error <= 1e-14 * (1.0 + value.abs());
                assert!(is_close || on_cut || !value.is_finite(), "{op:?} at {at:?}: {range:?}");
            }
        }
    }
}

#[test]
fn a_cell_with_one_bad_point_has_no_enclosure() {
    let (across, touching) = (Interval::new(-1.0, 2.0), Interval::new(0.0, 1.0));
    for (op, operands) in [
        (Op::Div, [Interval::ONE, touching]),
        (Op::PowInt(-2), [across, across]),
        (Op::Pow, [across, Interval::point(0.5)]),
        (Op::Pow, [touching, Interval::point(-0.5)]),
        (Op::Call(Function::Log), [touching, touching]),
        (Op::Call(Function::Sqrt), [across, across]),
        (Op::Call(Function::Tan), [across, across]),
        (Op::Call(Function::Exp), [Interval::new(0.0, 710.0), across]),
        (Op::Call(Function::Max), [Interval::UNDEFINED, across]),
        (Op::Mul, [Interval::ZERO, Interval::UNDEFINED]),
    ] {
        assert_eq!(range(op, &operands).upper(), f64::INFINITY, "{op:?}");
    }
}

#[test]
fn exact_results_are_not_widened() {
    let x = Interval::new(-1.0, 1.0);
    assert_eq!((Interval::ONE - x.powi(2)).sqrt(), Interval::new(0.0, 1.0));
    let sides = [3.0, 4.0].map(|side| Interval::point(side * 2f64.powi(-700)));
    assert_eq!(Interval::norm(&sides), Interval::point(5.0 * 2f64.powi(-700)));
}
