//! What a piece of text lowers to.

use std::fmt;

use pinn_expr::{Expr, Graph, shortest};

use crate::diagnostic::{Checked, Fault, brief};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Scalar(Expr),
    Vector(Vec<Expr>),
}

impl Value {
    pub fn components(&self) -> &[Expr] {
        match self {
            Self::Scalar(expr) => std::slice::from_ref(expr),
            Self::Vector(components) => components,
        }
    }

    /// The number of components of a vector.
    pub fn length(&self) -> Option<usize> {
        matches!(self, Self::Vector(_)).then(|| self.components().len())
    }

    pub fn map(&self, mut change: impl FnMut(Expr) -> Expr) -> Self {
        match self {
            Self::Scalar(expr) => Self::Scalar(change(*expr)),
            Self::Vector(components) => {
                Self::Vector(components.iter().map(|&e| change(e)).collect())
            }
        }
    }

    pub fn try_map<E>(&self, mut change: impl FnMut(Expr) -> Result<Expr, E>) -> Result<Self, E> {
        Ok(match self {
            Self::Scalar(expr) => Self::Scalar(change(*expr)?),
            Self::Vector(components) => {
                Self::Vector(components.iter().map(|&e| change(e)).collect::<Result<_, _>>()?)
            }
        })
    }

    /// Joins matching components, or refuses the text `at` if the shapes differ.
    pub fn zip<'a>(
        &self,
        other: &Self,
        at: &'a str,
        mut join: impl FnMut(Expr, Expr) -> Expr,
    ) -> Checked<'a, Self> {
        match (self, other) {
            (&Self::Scalar(a), &Self::Scalar(b)) => Ok(Self::Scalar(join(a, b))),
            (Self::Vector(a), Self::Vector(b)) if a.len() == b.len() => {
                Ok(Self::Vector(a.iter().zip(b).map(|(&a, &b)| join(a, b)).collect()))
            }
            _ => {
                let message = format!("this joins {} and {}", self.shape(), other.shape());
                let help = "give both the same shape; `[ ]` makes a vector, and `( )` only groups";
                Err(Fault::new(at, message, help))
            }
        }
    }

    /// A plain 0 in the shape of `other`, so that `[u, v] = 0` reads; anything else as it is.
    pub fn zero_like(self, other: &Self) -> Self {
        if self == Self::Scalar(Expr::ZERO) { other.map(|_| Expr::ZERO) } else { self }
    }

    pub fn shape(&self) -> String {
        self.length().map_or("a scalar".into(), |length| format!("a vector of length {length}"))
    }
}

/// A finite constant. Two are equal if their values are.
#[derive(Clone, Copy, Debug)]
pub struct Constant {
    pub expr: Expr,
    pub value: f64,
}

impl Constant {
    /// `expr`, which was read from `at` and holds no variable.
    pub fn new<'a>(graph: &Graph, expr: Expr, at: &'a str) -> Checked<'a, Self> {
        let value = graph.constant_value(expr).filter(|value| value.is_finite());
        value.map(|value| Self { expr, value }).ok_or_else(|| {
            let help =
                "look for a division by 0, a root or logarithm of a negative, or an overflow";
            Fault::new(at, format!("`{}` is not a finite number", brief(at)), help)
        })
    }
}

impl PartialEq for Constant {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&shortest(self.value))
    }
}
