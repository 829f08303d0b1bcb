//! Random expressions with much sharing, and their values.

use pinn_expr::{Derivative, Expr, Function, Graph, Op, Tape};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

pub fn config() -> Config {
    Config {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Operations, each on operands counted back from the latest expression.
pub type Recipe = Vec<(Op, [usize; 4])>;

pub fn recipe() -> impl Strategy<Value = Recipe> {
    use {Function::*, Op::*};
    let common = prop::sample::select(vec![Add, Add, Sub, Sub, Mul, Mul, Mul, Div, Neg, PowInt(2)]);
    let calls = [Sin, Cos, Log, Sqrt, Tanh, Abs, Sech, Exp, Max].map(Call);
    let rare = prop::sample::select([&calls[..], &[PowInt(-1), PowInt(3), IfLess]].concat());
    let operand = prop_oneof![0..3usize, 0..20usize];
    let step = (prop_oneof![4 => common, 1 => rare], prop::array::uniform4(operand));
    prop::collection::vec(step, 1..14)
}

/// Values of `x`, `y`, `u` and `u_x`.
pub const POINTS: [[f64; 4]; 3] =
    [[0.731, 1.377, 0.419, 2.113], [-0.613, 0.291, -1.207, 0.853], [1.171, -1.523, 0.937, -0.347]];

pub struct Sample {
    pub graph: Graph,
    pub variables: [Expr; 4],
    /// The last two results.
    pub roots: Vec<Expr>,
}

impl Sample {
    pub fn new(recipe: &Recipe) -> Self {
        let mut graph = Graph::new();
        let [u, u_x] =
            [Derivative::VALUE, Derivative::along([0]).unwrap()].map(|d| graph.field(0, d));
        let variables = [graph.coordinate(0), graph.coordinate(1), u, u_x];
        let mut pool = vec![Expr::ZERO, Expr::ONE, graph.ratio(-3, 2), graph.integer(2)];
        pool.extend(variables);
        for (op, back) in recipe {
            let operands = back.map(|back| pool[pool.len() - 1 - back % pool.len()]);
            pool.push(graph.apply(*op, &operands[..op.arity()]));
        }
        Self { graph, variables, roots: pool.split_off(pool.len() - 2) }
    }

    pub fn tape(&self, roots: &[Expr]) -> Tape {
        Tape::new(&self.graph, &self.variables, roots)
    }

    /// The value in `Real` arithmetic.
    pub fn value(&self, root: Expr, point: [f64; 4]) -> Value {
        let inputs = point.map(Value::Defined);
        let Ok(values) = self.tape(&[root]).evaluate(&Real, &inputs);
        values[0]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Defined(f64),
    Undefined,
    /// Rounding may have decided a branch or a domain, or swamped the result.
    Unreliable,
}

/// `f64` where division by 0 is undefined, not infinite.
struct Real;

impl pinn_expr::Arithmetic for Real {
    type Value = Value;
    type Error = std::convert::Infallible;

    fn number(&self, _: &pinn_expr::Number, nearest: f64) -> Result<Value, Self::Error> {
        Ok(Value::Defined(nearest))
    }

    fn pi(&self) -> Result<Value, Self::Error> {
        Ok(Value::Defined(std::f64::consts::PI))
    }

    fn apply(&self, op: Op, operands: &[&Value]) -> Result<Value, Self::Error> {
        let strict = if op.is_branch() { &operands[..2] } else { operands };
        let mut values = [0.0; 4];
        for (value, operand) in values.iter_mut().zip(strict) {
            match **operand {
                Value::Defined(defined) => *value = defined,
                _ if strict.contains(&&Value::Undefined) => return Ok(Value::Undefined),
                _ => return Ok(Value::Unreliable),
            }
        }
        let doubtful = |size: f64| size != 0.0 && !(1e-6..1e4).contains(&size.abs());
        let value = op.value(values);
        Ok(match op {
            Op::IfLess if doubtful(values[0] - values[1]) => Value::Unreliable,
            Op::IfLess => *operands[if values[0] < values[1] { 2 } else { 3 }],
            _ if !value.is_finite() => Value::Undefined,
            _ if doubtful(value) => Value::Unreliable,
            _ => Value::Defined(value),
        })
    }
}
