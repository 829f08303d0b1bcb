//! The tensor arithmetic against `Op::value`.

use candle_core::{DType, Device, Tensor, Var};
use pinn_expr::{Arithmetic, Function, Op, Tape};
use pinn_symbolic::{TensorValue, Tensors};

use crate::network::{assert_close, to_vec};
use crate::text::Text;

const SAMPLES: [f64; 9] =
    [-2.0, -0.5, 0.0, 0.25, 1.0, 3.0, f64::NAN, f64::INFINITY, -f64::INFINITY];

pub fn every_op() -> Vec<Op> {
    let plain =
        [Op::Neg, Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Pow, Op::IfLess, Op::IfLessOrEqual];
    let powers = [-3, -1, 0, 1, 2, 3, 17].map(Op::PowInt);
    plain.into_iter().chain(powers).chain(Function::ALL.map(Op::Call)).collect()
}

fn apply(op: Op, operands: &[TensorValue], model: &Tensor) -> Tensor {
    let operands: Vec<_> = operands[..op.arity()].iter().collect();
    Tensors.apply(op, &operands).unwrap().shaped_like(model).unwrap()
}

#[test]
fn every_op_follows_its_definition() {
    let pairs = SAMPLES.into_iter().flat_map(|a| SAMPLES.map(|b| [a, b, 7.0, -7.0]));
    for (operands, dtype) in pairs.flat_map(|pair| [(pair, DType::F32), (pair, DType::F64)]) {
        let tensor = |value| Tensor::new(&[value], &Device::Cpu).unwrap().to_dtype(dtype).unwrap();
        for (op, constants) in
            every_op().into_iter().flat_map(|op| [0, 1, 2, 3, 12].map(|c| (op, c)))
        {
            let values: [_; 4] = std::array::from_fn(|i| match constants >> i & 1 {
                1 => TensorValue::Constant(operands[i]),
                _ => tensor(operands[i]).into(),
            });
            let (actual, expected) =
                (to_vec(&apply(op, &values, &tensor(0.0)))[0], op.value(operands));
            if actual != expected && !(actual.is_nan() && expected.is_nan()) {
                let what = format!("{op:?} of {operands:?} in {dtype:?}");
                assert!(expected.is_finite(), "{what}: {actual}, expected {expected}");
                assert_close(
                    actual,
                    expected,
                    if dtype == DType::F32 { 1e-6 } else { 1e-15 },
                    &what,
                );
            }
        }
    }
}

#[test]
fn every_op_has_the_gradient_of_its_definition() {
    for (op, at) in
        every_op().into_iter().flat_map(|op| [0.7, -0.7].map(|a| (op, [a, 1.3, 2.0, 3.0])))
    {
        if op.value(at).is_nan() {
            continue;
        }
        let variables = at.map(|value| Var::new(&[value], &Device::Cpu).unwrap());
        let values = variables.each_ref().map(|variable| variable.as_tensor().clone().into());
        let gradients = apply(op, &values, &variables[0]).backward().unwrap();
        for (i, variable) in variables.iter().enumerate() {
            let moved =
                |step| op.value(std::array::from_fn(|k| at[k] + if k == i { step } else { 0.0 }));
            let actual = gradients.get(variable).map_or(0.0, |gradient| to_vec(gradient)[0]);
            assert_close(actual, (moved(1e-6) - moved(-1e-6)) / 2e-6, 1e-8, &format!("{op:?}"));
        }
    }
}

#[test]
fn operands_of_any_layout_broadcast() {
    let matrix = Var::new(&[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], &Device::Cpu).unwrap();
    let row = Tensor::new(&[10.0, 100.0], &Device::Cpu).unwrap();
    let transposed = matrix.t().unwrap();
    let product = apply(Op::Mul, &[row.into(), transposed.clone().into()], &transposed);
    assert_eq!(to_vec(&product), [10.0, 400.0, 20.0, 500.0, 30.0, 600.0]);
    let square = apply(Op::PowInt(2), &[transposed.clone().into()], &transposed);
    assert_eq!(to_vec(&square), [1.0, 16.0, 4.0, 25.0, 9.0, 36.0]);
}

#[test]
fn a_branch_that_is_not_taken_leaks_no_nan() {
    let mut text = Text::new("x", "u");
    let [x, formula] = ["x", "if(x <= 0, 3*x, x*sqrt(x) + tanh(log(x))/x)"].map(|s| text.parse(s));
    let variable = Var::new(&[-1.0, 0.0, 1.0], &Device::Cpu).unwrap();
    let tape = Tape::new(&text.graph, &[x], &[formula]);
    let value = &tape.evaluate(&Tensors, &[variable.as_tensor().clone().into()]).unwrap()[0];
    let gradients = value.shaped_like(&variable).unwrap().backward().unwrap();
    assert_eq!(to_vec(gradients.get(&variable).unwrap()), [3.0, 3.0, 2.5]);
}
