//! The store of expressions.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Derivative, Function, Number, Op, Variable};

/// Passes that can multiply the size of a graph stop with an error once it has this many nodes.
pub const MAX_NODES: usize = 2_000_000;

/// An expression in a [`Graph`], or in any clone made of that graph afterwards. Two expressions
/// are equal exactly when they are built alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr(u32);

impl Expr {
    /// 0, in every graph.
    pub const ZERO: Self = Self(0);
    /// 1, in every graph.
    pub const ONE: Self = Self(1);
    /// -1, in every graph.
    pub const MINUS_ONE: Self = Self(2);
    /// Pi, in every graph.
    pub const PI: Self = Self(3);
}

/// A map from expressions, with a hash that is quick on them.
pub type ExprMap<V> = FxHashMap<Expr, V>;
/// A set of expressions, with a hash that is quick on them.
pub type ExprSet = FxHashSet<Expr>;

/// The top of an expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// An exact literal.
    Number(Box<Number>),
    /// Pi.
    Pi,
    /// A quantity that takes a value at each point.
    Variable(Variable),
    /// An operation. Operands past its arity are [`Expr::ZERO`].
    Apply(Op, [Expr; 4]),
}

impl Node {
    /// The operands; a leaf has none.
    pub fn operands(&self) -> &[Expr] {
        match self {
            Self::Apply(op, operands) => &operands[..op.arity()],
            _ => &[],
        }
    }
}

/// What is known of an expression from its operands alone.
#[derive(Clone, Copy, Debug)]
struct Facts {
    constant: Option<f64>,
    has_field: bool,
    total: bool,
    nonzero: bool,
}

/// Holds each distinct expression once. Building folds only what is exact and keeps every point
/// where an expression is undefined: `1/4 + 1/4` is `1/2` and `1*a` is `a`, but `0*log(x)` stays.
#[derive(Clone, Debug)]
pub struct Graph {
    nodes: Vec<(Node, Facts)>,
    index: FxHashMap<Node, Expr>,
}

impl Default for Graph {
    fn default() -> Self {
        Self::new()
    }
}

impl Graph {
    /// A graph that holds only the constants of [`Expr`].
    pub fn new() -> Self {
        let mut graph = Self { nodes: Vec::new(), index: FxHashMap::default() };
        for value in [0, 1, -1] {
            graph.integer(value);
        }
        graph.intern(Node::Pi);
        graph
    }

    fn intern(&mut self, node: Node) -> Expr {
        if let Some(&known) = self.index.get(&node) {
            return known;
        }
        let expr = Expr(self.nodes.len() as u32);
        self.nodes.push((node.clone(), self.deduce(&node)));
        self.index.insert(node, expr);
        expr
    }

    fn deduce(&self, node: &Node) -> Facts {
        let leaf =
            |constant, has_field, nonzero| Facts { constant, has_field, total: true, nonzero };
        let (op, operands) = match node {
            Node::Number(number) => return leaf(Some(number.to_f64()), false, !number.is_zero()),
            Node::Pi => return leaf(Some(std::f64::consts::PI), false, true),
            Node::Variable(variable) => {
                return leaf(None, matches!(variable, Variable::Field(..)), false);
            }
            Node::Apply(op, operands) => (*op, operands.map(|operand| self.facts(operand))),
        };
        let [a, b, ..] = operands;
        let op_is_total = match op {
            Op::Div => b.nonzero,
            Op::PowInt(n) => n >= 0 || a.nonzero,
            Op::Pow => false,
            Op::Call(function) => function.is_total(),
            _ => true,
        };
        let total = op_is_total && operands.iter().all(|facts| facts.total);
        let nonzero = match op {
            Op::Neg | Op::PowInt(_) => a.nonzero,
            Op::Mul | Op::Div => a.nonzero && b.nonzero,
            Op::Call(Function::Exp | Function::Cosh | Function::Sech) => true,
            _ => false,
        };
        let constant = match operands.map(|facts| facts.constant) {
            [Some(a), Some(b), Some(c), Some(d)] => Some(op.value([a, b, c, d])),
            _ => None,
        };
        let has_field = operands.iter().any(|facts| facts.has_field);
        Facts { constant, has_field, total, nonzero: total && nonzero }
    }

    fn facts(&self, expr: Expr) -> Facts {
        self.nodes[expr.0 as usize].1
    }

    /// The top of `expr`.
    pub fn node(&self, expr: Expr) -> &Node {
        &self.nodes[expr.0 as usize].0
    }

    /// Whether the graph has outgrown [`MAX_NODES`].
    pub fn is_full(&self) -> bool {
        self.nodes.len() > MAX_NODES
    }

    /// The exact value, if `expr` is a literal.
    pub fn as_number(&self, expr: Expr) -> Option<&Number> {
        match self.node(expr) {
            Node::Number(number) => Some(number),
            _ => None,
        }
    }

    /// The variable, if `expr` is one.
    pub fn as_variable(&self, expr: Expr) -> Option<Variable> {
        match self.node(expr) {
            Node::Variable(variable) => Some(*variable),
            _ => None,
        }
    }

    /// The value in `f64`, if `expr` holds no variable. It may be NaN or infinite.
    pub fn constant_value(&self, expr: Expr) -> Option<f64> {
        self.facts(expr).constant
    }

    /// Whether `expr` holds a field or a derivative of one.
    pub fn has_field(&self, expr: Expr) -> bool {
        self.facts(expr).has_field
    }

    /// True only if `expr` is defined for all real values of its variables.
    pub fn is_total(&self, expr: Expr) -> bool {
        self.facts(expr).total
    }

    /// True only if `expr` is total and never 0.
    pub fn is_nonzero(&self, expr: Expr) -> bool {
        self.facts(expr).nonzero
    }

    /// A literal.
    pub fn number(&mut self, number: Number) -> Expr {
        self.intern(Node::Number(Box::new(number)))
    }

    /// A whole literal.
    pub fn integer(&mut self, value: i32) -> Expr {
        self.number(value.into())
    }

    /// `numerator / denominator`, exactly.
    pub fn ratio(&mut self, numerator: i32, denominator: i32) -> Expr {
        let (a, b) = (self.integer(numerator), self.integer(denominator));
        self.div(a, b)
    }

    /// A variable.
    pub fn variable(&mut self, variable: Variable) -> Expr {
        self.intern(Node::Variable(variable))
    }

    /// The coordinate along `axis`.
    pub fn coordinate(&mut self, axis: usize) -> Expr {
        self.variable(Variable::Coordinate(axis))
    }

    /// A derivative of the field with this index.
    pub fn field(&mut self, index: usize, derivative: Derivative) -> Expr {
        self.variable(Variable::Field(index, derivative))
    }

    /// `op` applied to `operands`.
    ///
    /// # Panics
    /// If their number is not the arity of `op`.
    pub fn apply(&mut self, op: Op, operands: &[Expr]) -> Expr {
        let mut padded = [Expr::ZERO; 4];
        padded[..op.arity()].copy_from_slice(operands);
        self.fold(op, padded).unwrap_or_else(|| self.intern(Node::Apply(op, padded)))
    }

    /// `-a`.
    pub fn neg(&mut self, a: Expr) -> Expr {
        self.apply(Op::Neg, &[a])
    }

    /// `a + b`.
    pub fn add(&mut self, a: Expr, b: Expr) -> Expr {
        self.apply(Op::Add, &[a, b])
    }

    /// `a - b`.
    pub fn sub(&mut self, a: Expr, b: Expr) -> Expr {
        self.apply(Op::Sub, &[a, b])
    }

    /// `a * b`.
    pub fn mul(&mut self, a: Expr, b: Expr) -> Expr {
        self.apply(Op::Mul, &[a, b])
    }

    /// `a / b`.
    pub fn div(&mut self, a: Expr, b: Expr) -> Expr {
        self.apply(Op::Div, &[a, b])
    }

    /// `a ^ b`.
    pub fn pow(&mut self, a: Expr, b: Expr) -> Expr {
        self.apply(Op::Pow, &[a, b])
    }

    /// `a ^ n`.
    pub fn powi(&mut self, a: Expr, n: i32) -> Expr {
        self.apply(Op::PowInt(n), &[a])
    }

    /// A function of one argument.
    pub fn call(&mut self, function: Function, a: Expr) -> Expr {
        self.apply(Op::Call(function), &[a])
    }

    /// The sum of `terms`, from the left.
    pub fn sum(&mut self, terms: impl IntoIterator<Item = Expr>) -> Expr {
        terms.into_iter().fold(Expr::ZERO, |total, term| self.add(total, term))
    }
}
