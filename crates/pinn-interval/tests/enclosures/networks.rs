//! Affine layers between activations.

use pinn_expr::{Function, Op};
use pinn_interval::{Interval, Taylor, TaylorModel};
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
        order in 0..6usize,
    ) {
        let (taylor, tanh) = (Taylor::new(WIDTH, order), Op::Call(Function::Tanh));
        let mut models = taylor.variables(&spans);
        let mut values: Vec<_> = (0..WIDTH).map(|i| along(spans[i], at[i])).collect();
        for matrix in &layers {
            (models, values) = (TaylorModel::combinations(&models, matrix), combinations(&values, matrix));
            for (model, value) in models.iter_mut().zip(&mut values) {
                prop_assert!(model.is_continuous() && model_holds(model, &at, value));
                (*model, *value) = (taylor.operate(tanh, &[model]), oracle::value(tanh, &[value]));
            }
        }
    }
}

#[test]
fn a_zero_weight_does_not_hide_an_undefined_input() {
    let inputs = [Interval::ONE, Interval::UNDEFINED].map(TaylorModel::constant);
    assert!(!TaylorModel::combinations(&inputs, &[1.0, 0.0])[0].range().is_defined());
}
