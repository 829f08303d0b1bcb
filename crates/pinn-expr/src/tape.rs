//! Straight-line programs, and the arithmetics that run them.

use std::convert::Infallible;

use crate::{Expr, ExprMap, Graph, Node, Number, Op};

/// A kind of value that a [`Tape`] can compute with. It supplies values only, never derivatives.
pub trait Arithmetic {
    /// A number, a tensor, an enclosure.
    type Value: Clone;
    /// Why an operation could not be done.
    type Error;

    /// A literal. `nearest` is `number` rounded to `f64`.
    fn number(&self, number: &Number, nearest: f64) -> Result<Self::Value, Self::Error>;

    /// Pi.
    fn pi(&self) -> Result<Self::Value, Self::Error>;

    /// `op` applied to as many operands as its arity. [`Op::value`] defines the meaning.
    fn apply(&self, op: Op, operands: &[&Self::Value]) -> Result<Self::Value, Self::Error>;
}

/// Plain `f64` arithmetic.
#[derive(Clone, Copy, Debug)]
pub struct Float;

impl Arithmetic for Float {
    type Value = f64;
    type Error = Infallible;

    fn number(&self, _: &Number, nearest: f64) -> Result<f64, Infallible> {
        Ok(nearest)
    }

    fn pi(&self) -> Result<f64, Infallible> {
        Ok(std::f64::consts::PI)
    }

    #[inline]
    fn apply(&self, op: Op, operands: &[&f64]) -> Result<f64, Infallible> {
        Ok(op.value(std::array::from_fn(|i| operands.get(i).map_or(0.0, |&&value| value))))
    }
}

/// One line of a [`Tape`]. Its value is known to later lines by its position.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// The input with this index.
    Input(usize),
    /// A literal, and the nearest `f64`.
    Number(Box<Number>, f64),
    /// Pi.
    Pi,
    /// An operation on earlier steps. Positions past its arity repeat the first.
    Apply(Op, [usize; 4]),
}

/// A program that computes some expressions from others, each shared part once.
#[derive(Clone, Debug, PartialEq)]
pub struct Tape {
    steps: Vec<Step>,
    outputs: Vec<usize>,
    input_count: usize,
}

impl Tape {
    /// The program for `outputs`, given the values of `inputs`. An input may be any expression; it
    /// is then read and not computed.
    ///
    /// # Panics
    /// If the outputs need a variable that the inputs do not supply.
    pub fn new(graph: &Graph, inputs: &[Expr], outputs: &[Expr]) -> Self {
        let input_index: ExprMap<usize> = inputs.iter().copied().zip(0..).collect();
        let order = graph.walk_until(outputs, |expr| input_index.contains_key(&expr));
        let position: ExprMap<usize> = order.iter().copied().zip(0..).collect();
        let step = |expr: &Expr| match (input_index.get(expr), graph.node(*expr)) {
            (Some(&index), _) => Step::Input(index),
            (None, Node::Number(number)) => Step::Number(number.clone(), number.to_f64()),
            (None, Node::Pi) => Step::Pi,
            (None, Node::Apply(op, operands)) => {
                let at = |i| position[&operands[if i < op.arity() { i } else { 0 }]];
                Step::Apply(*op, std::array::from_fn(at))
            }
            (None, Node::Variable(variable)) => panic!("{variable:?} is not an input of the tape"),
        };
        Self {
            steps: order.iter().map(step).collect(),
            outputs: outputs.iter().map(|output| position[output]).collect(),
            input_count: inputs.len(),
        }
    }

    /// The lines of the program.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The position of the step that gives each output.
    pub fn outputs(&self) -> &[usize] {
        &self.outputs
    }

    /// The number of inputs, used or not.
    pub fn input_count(&self) -> usize {
        self.input_count
    }

    /// The summed [`Op::cost`] of the operations that depend on an input.
    pub fn cost(&self) -> usize {
        let (mut varies, mut cost) = (Vec::with_capacity(self.steps.len()), 0);
        for step in &self.steps {
            varies.push(match step {
                Step::Apply(op, operands) if operands.iter().any(|&i| varies[i]) => {
                    cost += op.cost();
                    true
                }
                _ => matches!(step, Step::Input(_)),
            });
        }
        cost
    }

    /// Runs the program and leaves the value of every step in `trace`, whose storage is reused.
    pub fn trace<A: Arithmetic>(
        &self,
        arithmetic: &A,
        inputs: &[A::Value],
        trace: &mut Vec<A::Value>,
    ) -> Result<(), A::Error> {
        trace.clear();
        for step in &self.steps {
            trace.push(match step {
                Step::Input(index) => inputs[*index].clone(),
                Step::Number(number, nearest) => arithmetic.number(number, *nearest)?,
                Step::Pi => arithmetic.pi()?,
                Step::Apply(op, operands) => {
                    arithmetic.apply(*op, &operands.map(|i| &trace[i])[..op.arity()])?
                }
            });
        }
        Ok(())
    }

    /// The outputs in any arithmetic.
    pub fn evaluate<A: Arithmetic>(
        &self,
        arithmetic: &A,
        inputs: &[A::Value],
    ) -> Result<Vec<A::Value>, A::Error> {
        let mut trace = Vec::with_capacity(self.steps.len());
        self.trace(arithmetic, inputs, &mut trace)?;
        Ok(self.outputs.iter().map(|&i| trace[i].clone()).collect())
    }

    /// The outputs in `f64`.
    pub fn values(&self, inputs: &[f64]) -> Vec<f64> {
        let Ok(values) = self.evaluate(&Float, inputs);
        values
    }
}
