//! Affine layers between activations.

use pinn_expr::{Arithmetic, Function, Op};
use pinn_interval::{Affine, Bundle, Bundled, Interval, MAX_ORDER, Taylor, TaylorModel};
use proptest::prelude::*;

use crate::oracle::{self, Real, along, real};
use crate::{config, model_holds, position, span};

const WIDTH: usize = 3;

fn combinations(inputs: &[Real], matrix: &[f64]) -> Vec<Real> {
    let term = |i: usize, j| oracle::value(Op::Mul, &[&inputs[i], &real(matrix[i * WIDTH + j])]);
    let sum = |j| (0..WIDTH).fold(real(0.0), |sum, i| oracle::value(Op::Add, &[&sum, &term(i, j)]));
    (0..WIDTH).map(sum).collect()
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn random_networks_hold_their_values(
        layers in prop::collection::vec(prop::collection::vec(-3.0..3.0, WIDTH * WIDTH), 4),
        spans in [span(), span(), span()],
        at in [position(), position(), position()],
        order in 0..10usize,
    ) {
        let (taylor, tanh) = (Taylor::new(WIDTH, order), Op::Call(Function::Tanh));
        let mut bundles = Bundle::pack(&taylor.variables(&spans));
        let mut values: Vec<_> = (0..WIDTH).map(|i| along(spans[i], at[i])).collect();
        for matrix in &layers {
            bundles = Affine::new(matrix, &[0.0; WIDTH]).apply(&bundles, true);
            values = combinations(&values, matrix);
            for (lane, value) in values.iter_mut().enumerate() {
                let model = bundles[0].lane(lane);
                prop_assert!(model.is_continuous() && model_holds(&model, &at, value));
                *value = oracle::value(tanh, &[value]);
            }
            bundles[0] = Bundled(&taylor).apply(tanh, &[&bundles[0]]).unwrap();
        }
    }
}

#[test]
fn a_zero_weight_does_not_hide_an_undefined_input() {
    let inputs = [Interval::ONE, Interval::UNDEFINED].map(TaylorModel::constant);
    let sums = Affine::new(&[1.0, 0.0], &[0.0]).apply(&Bundle::pack(&inputs), true);
    assert!(!sums[0].lane(0).range().is_defined());
}

#[test]
fn every_curve_is_sharp_at_the_highest_order() {
    let (taylor, span) = (Taylor::new(1, MAX_ORDER), Interval::new(0.5, 0.625));
    let x = taylor.variables(&[span]).remove(0);
    for function in Function::ALL.into_iter().filter(|function| function.arity() == 1) {
        let op = Op::Call(function);
        let model = taylor.operate(op, &[&x]);
        for at in [-1.0, 0.3, 1.0] {
            assert!(model_holds(&model, &[at], &oracle::value(op, &[&along(span, at)])));
        }
        // All that is left of a model less itself is twice its remainder.
        let doubt = taylor.operate(Op::Sub, &[&model, &model]).range();
        assert!(doubt.magnitude() < 1e-14, "{function:?}: {doubt:?}");
    }
}
