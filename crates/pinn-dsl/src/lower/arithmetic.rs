//! Sums, products and powers of scalars and vectors.

use pinn_expr::{MAX_COORDINATES, Op};

use super::{Lowering, Value};
use crate::diagnostic::{Checked, Fault, brief};
use crate::syntax::{Chain, Level, Operator, Syntax, spanning};

impl<'a> Lowering<'_, 'a> {
    pub(super) fn vector(&mut self, at: &'a str, items: &[Syntax<'a>]) -> Checked<'a, Value> {
        self.require_cartesian(at)?;
        if items.len() > MAX_COORDINATES {
            return Err(too_long(at));
        }
        let mut components = Vec::new();
        for item in items {
            match self.value(item)? {
                Value::Scalar(expr) => components.push(expr),
                Value::Vector(_) => return Err(matrix(item.text)),
            }
        }
        Ok(Value::Vector(components))
    }

    pub(super) fn negation(&mut self, inner: &Syntax<'a>) -> Checked<'a, Value> {
        Ok(self.value(inner)?.map(|expr| self.graph().neg(expr)))
    }

    pub(super) fn power(&mut self, [base, exponent]: &[Syntax<'a>; 2]) -> Checked<'a, Value> {
        let (base, exponent) = (self.scalar(base)?, self.scalar(exponent)?);
        Ok(Value::Scalar(self.graph().pow(base, exponent)))
    }

    pub(super) fn chain(&mut self, text: &'a str, chain: &Chain<'a>) -> Checked<'a, Value> {
        if chain.level < Level::Sum {
            return Err(not_a_value(text, chain));
        }
        let first = &chain.operands[0];
        let mut total = self.value(first)?;
        for (operator, operand) in chain.operators.iter().zip(&chain.operands[1..]) {
            let op = match operator {
                Operator::Add => Op::Add,
                Operator::Subtract => Op::Sub,
                Operator::Multiply => Op::Mul,
                _ => Op::Div,
            };
            let next = self.value(operand)?;
            total = self.combine(spanning(text, first.text, operand.text), op, total, next)?;
        }
        Ok(total)
    }

    /// One of the four operations, on the operands that the text `at` holds.
    pub(super) fn combine(
        &mut self,
        at: &'a str,
        op: Op,
        a: Value,
        b: Value,
    ) -> Checked<'a, Value> {
        let mut apply = |a, b| self.scope.graph.apply(op, &[a, b]);
        match (op, &a, &b) {
            (Op::Add | Op::Sub, ..) => a.zip(&b, at, apply),
            (_, _, &Value::Scalar(b)) => Ok(a.map(|a| apply(a, b))),
            (Op::Mul, &Value::Scalar(a), _) => Ok(b.map(|b| apply(a, b))),
            (Op::Mul, ..) => {
                Err(Fault::new(at, "this multiplies two vectors", "write `dot(a, b)`"))
            }
            _ => {
                let help = "group with round brackets; the length of `a` is `sqrt(dot(a, a))`";
                Err(Fault::new(at, "this divides by a vector", help))
            }
        }
    }
}

/// The text `at` would be a vector of vectors.
pub fn matrix(at: &str) -> Fault<'_> {
    let help = "write each component, as in `[dot(a, grad(u)), dot(a, grad(v))]`";
    Fault::new(at, "this makes a matrix, and there are only scalars and vectors", help)
}

fn too_long(at: &str) -> Fault<'_> {
    let message = format!("a vector has at most {MAX_COORDINATES} components");
    Fault::new(at, message, "write the components as separate equations")
}

fn not_a_value<'a>(at: &'a str, chain: &Chain) -> Fault<'a> {
    let is_equality = |part: &Syntax| part.as_equality().is_some();
    if chain.operators.contains(&Operator::Equal) || chain.operands.iter().any(is_equality) {
        let help = "write a formula without `=`, and give each equation its own string";
        return Fault::new(at, "expected a value, found an equation", help);
    }
    let help = format!("write `if({}, 1, 0)`", brief(at));
    Fault::new(at, "a comparison is not a value", help)
}
