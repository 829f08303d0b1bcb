//! The exact identities that building an expression applies.

use crate::{Expr, Function, Graph, Node, Number, Op};

impl Op {
    /// The exact result on literal operands, if it is rational and short enough to hold.
    fn exact_value(self, operands: &[&Number]) -> Option<Number> {
        match (self, operands) {
            (Self::Neg, [a]) => Some(a.negated()),
            (Self::Add, [a, b]) => a.checked_add(b),
            (Self::Sub, [a, b]) => a.checked_add(&b.negated()),
            (Self::Mul, [a, b]) => a.checked_mul(b),
            (Self::Div, [a, b]) => a.checked_div(b),
            (Self::PowInt(n), [a]) => a.checked_pow(n),
            (Self::Call(Function::Abs), [a]) => Some(a.negated().max((*a).clone())),
            (Self::Call(Function::Min), [a, b]) => Some((*a.min(b)).clone()),
            (Self::Call(Function::Max), [a, b]) => Some((*a.max(b)).clone()),
            _ => None,
        }
    }
}

impl Graph {
    pub(crate) fn fold(&mut self, op: Op, operands: [Expr; 4]) -> Option<Expr> {
        if let [Some(a), Some(b)] = [operands[0], operands[1]].map(|e| self.as_number(e))
            && let Some(number) = [a, b].get(..op.arity()).and_then(|used| op.exact_value(used))
        {
            return Some(self.number(number));
        }
        let [a, b, c, d] = operands;
        Some(match (op, a, b) {
            (Op::Add, Expr::ZERO, other) | (Op::Add | Op::Sub, other, Expr::ZERO) => other,
            (Op::Mul, Expr::ONE, other) | (Op::Mul | Op::Div, other, Expr::ONE) => other,
            (Op::Sub, Expr::ZERO, other)
            | (Op::Mul, Expr::MINUS_ONE, other)
            | (Op::Mul | Op::Div, other, Expr::MINUS_ONE) => self.neg(other),
            (Op::Mul, Expr::ZERO, other) | (Op::Mul, other, Expr::ZERO) if self.is_total(other) => {
                Expr::ZERO
            }
            (Op::Div, Expr::ZERO, _) if self.is_nonzero(b) => Expr::ZERO,
            (Op::Neg, ..) => match *self.node(a) {
                Node::Apply(Op::Neg, [inner, ..]) => inner,
                _ => return None,
            },
            (Op::PowInt(0), ..) if self.is_total(a) => Expr::ONE,
            (Op::PowInt(1), ..) => a,
            (Op::Pow, ..) => self.powi(a, self.as_number(b)?.to_i32()?),
            (Op::IfLess | Op::IfLessOrEqual, ..) => match (self.as_number(a), self.as_number(b)) {
                (Some(a), Some(b)) if a < b || (a == b && op == Op::IfLessOrEqual) => c,
                (Some(_), Some(_)) => d,
                _ if c == d && self.is_total(a) && self.is_total(b) => c,
                _ => return None,
            },
            _ => return None,
        })
    }
}
