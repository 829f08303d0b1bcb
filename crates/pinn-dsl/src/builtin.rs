//! The functions and operators that need no declaration.

use pinn_expr::Function;

/// A name that is followed by arguments in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Function(Function),
    If,
    Diff,
    /// `dx`, for the coordinate along this axis.
    Along(usize),
    Lap,
    Grad,
    Div,
    Dot,
    Dn,
    Normal,
}

const OPERATORS: [(&str, Builtin); 8] = [
    ("if", Builtin::If),
    ("diff", Builtin::Diff),
    ("lap", Builtin::Lap),
    ("grad", Builtin::Grad),
    ("div", Builtin::Div),
    ("dot", Builtin::Dot),
    ("dn", Builtin::Dn),
    ("normal", Builtin::Normal),
];

impl Builtin {
    /// What `name` means whatever the coordinates are, so never [`Builtin::Along`].
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "Δ" | "∆" | "∇²" | "∇^2" => Some(Self::Lap),
            "∇" => Some(Self::Grad),
            "∇·" | "∇⋅" => Some(Self::Div),
            _ => (OPERATORS.iter().find(|entry| entry.0 == name).map(|entry| entry.1))
                .or_else(|| Function::named(name).map(Self::Function)),
        }
    }

    /// The plain spelling of each of those.
    pub fn names<'a>() -> impl Iterator<Item = &'a str> {
        Function::ALL.map(Function::name).into_iter().chain(OPERATORS.map(|entry| entry.0))
    }

    /// A call with placeholders for the arguments.
    pub fn usage(self, name: &str) -> String {
        let arguments = match self {
            Self::Function(function) if function.arity() == 2 => "a, b",
            Self::Function(_) | Self::Normal => "x",
            Self::If => "x < 0.5, a, b",
            Self::Diff => "u, x, 2",
            Self::Along(_) | Self::Lap | Self::Grad | Self::Dn => "u",
            Self::Div => "[u, v]",
            Self::Dot => "[a, b], grad(u)",
        };
        format!("{name}({arguments})")
    }
}
