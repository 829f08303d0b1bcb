//! Expressions as text that reads back as the same expression.

use crate::{Expr, Graph, Node, Op, Variable};

/// Shared parts are written out at each use, which can take exponential room. Longer text is cut.
const MAX_PRINTED_BYTES: usize = 1 << 20;

/// `value` for a message: the fewest digits that give it back, with an exponent if it needs one.
pub fn shortest(value: f64) -> String {
    format!("{value:?}").trim_end_matches(".0").to_owned()
}

/// `value` to so many significant `digits`, and at least one.
pub fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.0$e}", digits.saturating_sub(1)).parse().unwrap_or(value)
}

/// The spellings of the variables.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Names {
    /// By axis.
    pub coordinates: Vec<String>,
    /// By field index.
    pub fields: Vec<String>,
    /// By index of [`Variable::Given`].
    pub given: Vec<String>,
    /// By index of [`Variable::Constant`].
    pub constants: Vec<String>,
}

impl Names {
    /// How `variable` is written.
    pub fn spell(&self, variable: Variable) -> String {
        let name =
            |names: &[String], i: usize| names.get(i).cloned().unwrap_or_else(|| format!("#{i}"));
        let axis = |axis| name(&self.coordinates, axis);
        match variable {
            Variable::Coordinate(i) => axis(i),
            Variable::Normal(i) => format!("normal({})", axis(i)),
            Variable::Given(i) => name(&self.given, i),
            Variable::Constant(i) => name(&self.constants, i),
            Variable::Slot(i) => format!("slot{i}"),
            Variable::Field(i, derivative) => {
                let field = name(&self.fields, i);
                let suffix: String = derivative.axes().map(axis).collect();
                if suffix.is_empty() {
                    field
                } else if self.count_splits(&suffix) == 1 {
                    format!("{field}_{suffix}")
                } else {
                    derivative.axes().fold(field, |inner, i| format!("diff({inner}, {})", axis(i)))
                }
            }
        }
    }

    /// In how many ways `suffix` is a run of coordinate names.
    pub fn count_splits(&self, suffix: &str) -> usize {
        let bytes = suffix.as_bytes();
        let mut ways = vec![0usize; bytes.len() + 1];
        ways[0] = 1;
        for start in 0..bytes.len() {
            for name in self.coordinates.iter().filter(|c| bytes[start..].starts_with(c.as_bytes()))
            {
                ways[start + name.len()] = ways[start + name.len()].saturating_add(ways[start]);
            }
        }
        ways[bytes.len()]
    }
}

/// How tightly the top of an expression binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Power,
    Atom,
}

enum Piece {
    Text(String),
    /// An expression, in brackets unless it binds at least this tightly.
    Leading(Expr, Binding),
    /// The same after an operator, where a minus sign needs brackets too.
    Trailing(Expr, Binding),
}

impl Graph {
    /// `expr` in the language's own spelling. Text past a mebibyte ends in `…`.
    pub fn print(&self, expr: Expr, names: &Names) -> String {
        self.print_within(expr, names, MAX_PRINTED_BYTES)
    }

    /// [`Graph::print`], cut with `…` after about `limit` bytes.
    pub fn print_within(&self, expr: Expr, names: &Names, limit: usize) -> String {
        let mut text = String::new();
        let mut pending = vec![Piece::Leading(expr, Binding::Sum)];
        while let Some(piece) = pending.pop() {
            if text.len() > limit {
                return text + "…";
            }
            let (expr, bracketed) = match piece {
                Piece::Text(piece) => {
                    text.push_str(&piece);
                    continue;
                }
                Piece::Leading(expr, least) => (expr, self.binding(expr) < least),
                Piece::Trailing(expr, least) => {
                    (expr, self.binding(expr) < least || self.starts_with_minus(expr))
                }
            };
            if bracketed {
                text.push('(');
                pending.push(Piece::Text(")".into()));
            }
            pending.extend(self.pieces(expr, names).into_iter().rev());
        }
        text
    }

    fn binding(&self, expr: Expr) -> Binding {
        match self.node(expr) {
            Node::Number(n) if n.is_negative() || n.prints_as_fraction() => Binding::Product,
            Node::Apply(Op::Add | Op::Sub, _) => Binding::Sum,
            Node::Apply(Op::Mul | Op::Div | Op::Neg, _) => Binding::Product,
            Node::Apply(Op::Pow | Op::PowInt(_), _) => Binding::Power,
            _ => Binding::Atom,
        }
    }

    fn starts_with_minus(&self, mut expr: Expr) -> bool {
        while let Node::Apply(Op::Mul | Op::Div, [left, ..]) = self.node(expr) {
            expr = *left;
        }
        matches!(self.node(expr), Node::Apply(Op::Neg, _))
            || self.as_number(expr).is_some_and(|number| number.is_negative())
    }

    fn pieces(&self, expr: Expr, names: &Names) -> Vec<Piece> {
        use {Binding::*, Piece::*};
        let text = |text: &str| Text(text.into());
        let whole = |expr| Leading(expr, Sum);
        let (op, [a, b, c, d]) = match self.node(expr) {
            Node::Number(number) => return vec![Text(number.to_string())],
            Node::Pi => return vec![text("pi")],
            Node::Variable(variable) => return vec![Text(names.spell(*variable))],
            Node::Apply(op, operands) => (*op, *operands),
        };
        match op {
            Op::Neg => vec![text("-"), Trailing(a, Power)],
            Op::Add => vec![whole(a), text(" + "), Trailing(b, Product)],
            Op::Sub => vec![whole(a), text(" - "), Trailing(b, Product)],
            Op::Mul => vec![Leading(a, Product), text("*"), Trailing(b, Power)],
            Op::Div => vec![Leading(a, Product), text("/"), Trailing(b, Power)],
            Op::PowInt(n) if n < 0 => vec![Leading(a, Atom), Text(format!("^({n})"))],
            Op::PowInt(n) => vec![Leading(a, Atom), Text(format!("^{n}"))],
            Op::Pow => vec![Leading(a, Atom), text("^"), Trailing(b, Atom)],
            Op::Call(function) => {
                let mut pieces = vec![Text(format!("{}(", function.name())), whole(a)];
                if function.arity() == 2 {
                    pieces.extend([text(", "), whole(b)]);
                }
                pieces.push(text(")"));
                pieces
            }
            Op::IfLess | Op::IfLessOrEqual => {
                let relation = text(if op == Op::IfLess { " < " } else { " <= " });
                let condition = [text("if("), whole(a), relation, whole(b)];
                let branches = [text(", "), whole(c), text(", "), whole(d), text(")")];
                condition.into_iter().chain(branches).collect()
            }
        }
    }
}
