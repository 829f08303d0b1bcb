//! The operations that expressions are made of.

use crate::Function;

/// An operation on one to four operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Op {
    /// `-a`.
    Neg,
    /// `a + b`.
    Add,
    /// `a - b`.
    Sub,
    /// `a * b`.
    Mul,
    /// `a / b`.
    Div,
    /// `a ^ n`, for `a` of either sign.
    PowInt(i32),
    /// `a ^ b`, where `b` is not a whole literal.
    Pow,
    /// A function from the table.
    Call(Function),
    /// `if(a < b, c, d)`. The branch that is not taken may be undefined.
    IfLess,
    /// `if(a <= b, c, d)`.
    IfLessOrEqual,
}

impl Op {
    /// The number of operands.
    #[inline]
    pub fn arity(self) -> usize {
        match self {
            Self::Neg | Self::PowInt(_) => 1,
            Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Pow => 2,
            Self::Call(function) => function.arity(),
            Self::IfLess | Self::IfLessOrEqual => 4,
        }
    }

    /// Whether this is one of the two forms of `if`.
    pub fn is_branch(self) -> bool {
        matches!(self, Self::IfLess | Self::IfLessOrEqual)
    }

    /// The value in `f64`, which every other arithmetic follows. A NaN operand gives NaN, except
    /// in a branch that is not taken. Operands past the arity are ignored.
    #[inline(always)]
    pub fn value(self, [a, b, c, d]: [f64; 4]) -> f64 {
        match self {
            Self::Neg => -a,
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            _ if a.is_nan() || (b.is_nan() && self.arity() > 1) => f64::NAN,
            Self::PowInt(2) => a * a,
            Self::PowInt(n) => a.powf(n.into()),
            Self::Pow => a.powf(b),
            Self::Call(function) => function.value(a, b),
            Self::IfLess if a < b => c,
            Self::IfLessOrEqual if a <= b => c,
            Self::IfLess | Self::IfLessOrEqual => d,
        }
    }

    /// A rough price in multiplications, to choose between equal programs.
    pub fn cost(self) -> usize {
        match self {
            Self::Neg | Self::Add | Self::Sub | Self::Mul => 1,
            Self::Call(Function::Abs | Function::Min | Function::Max) => 1,
            Self::IfLess | Self::IfLessOrEqual => 2,
            Self::Div | Self::Call(Function::Sqrt) => 4,
            Self::PowInt(n) => {
                let size = n.unsigned_abs().max(1);
                let products = (size.ilog2() + size.count_ones() - 1) as usize;
                products.max(1) + if n < 0 { 4 } else { 0 }
            }
            Self::Call(_) => 16,
            Self::Pow => 32,
        }
    }
}
