//! The syntax tree. Runs of operators are flat, so only brackets add depth.

use nom::Offset;
use pinn_expr::Number;

/// A parsed piece of text.
#[derive(Debug)]
pub struct Syntax<'a> {
    /// The slice of the source that it was read from.
    pub text: &'a str,
    pub form: Form<'a>,
}

#[derive(Debug)]
pub enum Form<'a> {
    Number(Box<Number>),
    Name(&'a str),
    Vector(Vec<Syntax<'a>>),
    Negation(Box<Syntax<'a>>),
    /// A base and an exponent.
    Power(Box<[Syntax<'a>; 2]>),
    /// `u''`.
    Primes(Box<Syntax<'a>>, usize),
    /// `sin(x)`, and also `u'(0)`.
    Call(Box<Syntax<'a>>, Vec<Syntax<'a>>),
    Chain(Box<Chain<'a>>),
}

/// Two or more operands, joined by operators of one level.
#[derive(Debug)]
pub struct Chain<'a> {
    pub level: Level,
    pub operands: Vec<Syntax<'a>>,
    /// One fewer than the operands.
    pub operators: Vec<Operator>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
}

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Or,
    And,
    Comparison,
    Sum,
    Product,
}

impl Operator {
    pub fn level(self) -> Level {
        match self {
            Self::Or => Level::Or,
            Self::And => Level::And,
            Self::Add | Self::Subtract => Level::Sum,
            Self::Multiply | Self::Divide => Level::Product,
            _ => Level::Comparison,
        }
    }
}

impl<'a> Syntax<'a> {
    /// The tree of `operands` with `operators` between them, all read from `source`.
    pub fn by_precedence(source: &'a str, mut operands: Vec<Self>, operators: &[Operator]) -> Self {
        let Some(level) = operators.iter().map(|operator| operator.level()).min() else {
            return operands.remove(0);
        };
        let text = spanning(source, operands[0].text, operands[operators.len()].text);
        let is_loosest = |operator: &Operator| operator.level() == level;
        let mut operands = operands.into_iter();
        let gather = |tighter: &[Operator]| {
            Self::by_precedence(
                source,
                operands.by_ref().take(tighter.len() + 1).collect(),
                tighter,
            )
        };
        let chain = Chain {
            level,
            operands: operators.split(is_loosest).map(gather).collect(),
            operators: operators.iter().copied().filter(is_loosest).collect(),
        };
        Self { text, form: Form::Chain(Box::new(chain)) }
    }

    pub fn as_name(&self) -> Option<&'a str> {
        match self.form {
            Form::Name(name) => Some(name),
            _ => None,
        }
    }

    pub fn as_chain(&self, level: Level) -> Option<&Chain<'a>> {
        match &self.form {
            Form::Chain(chain) if chain.level == level => Some(chain),
            _ => None,
        }
    }

    /// The two sides of `a = b`.
    pub fn as_equality(&self) -> Option<(&Self, &Self)> {
        let chain = self.as_chain(Level::Comparison)?;
        (chain.operators == [Operator::Equal]).then(|| (&chain.operands[0], &chain.operands[1]))
    }

    /// The operands that the operators of `level` join; without any, the whole is the only one.
    pub fn split(&self, level: Level) -> &[Self] {
        self.as_chain(level).map_or(std::slice::from_ref(self), |chain| &chain.operands)
    }

    /// Every name in the tree, from the left.
    pub fn names(&self) -> Vec<&'a str> {
        let (mut names, mut pending) = (Vec::new(), vec![self]);
        while let Some(syntax) = pending.pop() {
            match &syntax.form {
                Form::Number(_) => {}
                Form::Name(name) => names.push(*name),
                Form::Vector(items) => pending.extend(items.iter().rev()),
                Form::Negation(inner) | Form::Primes(inner, _) => pending.push(inner),
                Form::Power(parts) => pending.extend(parts.iter().rev()),
                Form::Call(callee, items) => pending.extend(items.iter().rev().chain([&**callee])),
                Form::Chain(chain) => pending.extend(chain.operands.iter().rev()),
            }
        }
        names
    }
}

/// The slice of `source` from the start of its slice `first` to the end of its slice `last`.
pub fn spanning<'a>(source: &'a str, first: &str, last: &str) -> &'a str {
    &source[source.offset(first)..source.offset(last) + last.len()]
}
