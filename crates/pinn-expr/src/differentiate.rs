//! Derivatives along coordinates, with respect to variables, and in reverse.
//!
//! All three chain the same [`Graph::local_partial`].

use crate::function::Call;
use crate::{Derivative, Expr, ExprMap, ExprSet, Graph, MAX_NODES, MAX_ORDER, Node, Op, Variable};

/// Why an expression has no derivative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DifferentiateError {
    /// This `if`, written or the slope of `abs`, `min` or `max`, switches along the axis.
    #[error("the derivative is taken across a jump, so the term at the jump would be lost")]
    Jump(Expr),
    /// Nothing says how this variable changes from point to point.
    #[error("the derivative of a value that is only given at points is unknown")]
    Unknown(Variable),
    /// The result would hold a derivative past [`MAX_ORDER`].
    #[error("derivatives above order {MAX_ORDER} are not supported")]
    OrderTooHigh,
    /// The result would outgrow [`MAX_NODES`].
    #[error("the derivative has more than {MAX_NODES} operations; simplify the expression")]
    TooLarge,
}

/// What to do at an `if` whose condition changes.
#[derive(Clone, Copy, PartialEq)]
enum Jumps {
    Refuse,
    /// Differentiate each branch, which is right wherever the condition does not switch.
    Ignore,
}

fn indicator(holds: bool) -> Expr {
    if holds { Expr::ONE } else { Expr::ZERO }
}

impl Graph {
    /// The derivative of the operation at the top of `expr` with respect to one of its operands.
    pub fn local_partial(&mut self, expr: Expr, operand: usize) -> Expr {
        let Node::Apply(op, [a, b, ..]) = *self.node(expr) else {
            return Expr::ZERO;
        };
        match (op, operand) {
            (Op::Add, _) | (Op::Sub, 0) => Expr::ONE,
            (Op::Neg | Op::Sub, _) => Expr::MINUS_ONE,
            (Op::Mul, 0) => b,
            (Op::Mul, _) => a,
            (Op::Div, 0) => self.div(Expr::ONE, b),
            (Op::Div, _) => {
                let quotient = self.div(expr, b);
                self.neg(quotient)
            }
            (Op::PowInt(0), _) => Expr::ZERO,
            (Op::PowInt(n), _) => {
                let exponent = self.integer(n);
                self.power_rule(a, exponent)
            }
            (Op::Pow, 0) => self.power_rule(a, b),
            (Op::Pow, _) => {
                let log = self.call(crate::Function::Log, a);
                self.mul(expr, log)
            }
            (Op::Call(function), _) => function.partial(self, operand, Call { a, b, result: expr }),
            (Op::IfLess | Op::IfLessOrEqual, 2) => self.apply(op, &[a, b, Expr::ONE, Expr::ZERO]),
            (Op::IfLess | Op::IfLessOrEqual, 3) => self.apply(op, &[a, b, Expr::ZERO, Expr::ONE]),
            (Op::IfLess | Op::IfLessOrEqual, _) => Expr::ZERO,
        }
    }

    fn power_rule(&mut self, base: Expr, exponent: Expr) -> Expr {
        let lowered = self.sub(exponent, Expr::ONE);
        let power = self.pow(base, lowered);
        self.mul(exponent, power)
    }

    /// `a * b` in a chain rule. A zero factor, in one branch or everywhere, gives zero even where
    /// the other is undefined: a branch that is not taken must not leak its NaN.
    fn chain(&mut self, a: Expr, b: Expr) -> Expr {
        let product = |graph: &mut Self, a, b| match (graph.node(a), b) {
            _ if a == Expr::ZERO || b == Expr::ZERO => Expr::ZERO,
            (&Node::Apply(Op::Div, [Expr::ONE, denominator, ..]), _) => graph.div(b, denominator),
            _ => graph.mul(a, b),
        };
        for (gate, other) in [(a, b), (b, a)] {
            if let Node::Apply(op, [left, right, then, otherwise]) = *self.node(gate)
                && op.is_branch()
                && (then == Expr::ZERO || otherwise == Expr::ZERO)
                && other != Expr::ZERO
            {
                let branches = [then, otherwise].map(|branch| product(self, branch, other));
                return self.apply(op, &[left, right, branches[0], branches[1]]);
            }
        }
        product(self, a, b)
    }

    /// `a + b`, spelled as a difference where `b` is negated.
    fn accumulate(&mut self, a: Expr, b: Expr) -> Expr {
        match *self.node(b) {
            Node::Apply(Op::Neg, [inner, ..]) => self.sub(a, inner),
            _ => self.add(a, b),
        }
    }

    fn push_forward(
        &mut self,
        roots: &[Expr],
        jumps: Jumps,
        mut tangent_of: impl FnMut(&mut Self, Variable) -> Result<Expr, DifferentiateError>,
    ) -> Result<Vec<Expr>, DifferentiateError> {
        let mut tangents: ExprMap<Expr> = ExprMap::default();
        for expr in self.walk(roots) {
            let tangent = match *self.node(expr) {
                Node::Number(_) | Node::Pi => Expr::ZERO,
                Node::Variable(variable) => tangent_of(self, variable)?,
                Node::Apply(op, [a, b, c, d]) if op.is_branch() => {
                    let switches = tangents[&a] != Expr::ZERO || tangents[&b] != Expr::ZERO;
                    if switches && jumps == Jumps::Refuse {
                        return Err(DifferentiateError::Jump(expr));
                    }
                    match (tangents[&c], tangents[&d]) {
                        (Expr::ZERO, Expr::ZERO) => Expr::ZERO,
                        (then, otherwise) => self.apply(op, &[a, b, then, otherwise]),
                    }
                }
                Node::Apply(op, operands) => {
                    let mut total = Expr::ZERO;
                    for (i, operand) in operands[..op.arity()].iter().enumerate() {
                        if tangents[operand] != Expr::ZERO {
                            let partial = self.local_partial(expr, i);
                            let term = self.chain(partial, tangents[operand]);
                            total = self.accumulate(total, term);
                        }
                    }
                    total
                }
            };
            if self.is_full() {
                return Err(DifferentiateError::TooLarge);
            }
            tangents.insert(expr, tangent);
        }
        Ok(roots.iter().map(|root| tangents[root]).collect())
    }

    /// The total derivative along the coordinate `axis`; `u_x` becomes `u_xx`.
    pub fn differentiate(&mut self, expr: Expr, axis: usize) -> Result<Expr, DifferentiateError> {
        self.along_axis(expr, axis, Jumps::Refuse)
    }

    /// [`Graph::differentiate`] for a continuous function with kinks, almost everywhere. An `if` is
    /// differentiated branch by branch, and the normal is constant, as on a flat face.
    pub fn slope(&mut self, expr: Expr, axis: usize) -> Result<Expr, DifferentiateError> {
        self.along_axis(expr, axis, Jumps::Ignore)
    }

    fn along_axis(
        &mut self,
        expr: Expr,
        axis: usize,
        jumps: Jumps,
    ) -> Result<Expr, DifferentiateError> {
        let tangents = self.push_forward(&[expr], jumps, |graph, variable| match variable {
            Variable::Coordinate(other) => Ok(indicator(other == axis)),
            Variable::Field(index, derivative) => {
                let higher = derivative.then(axis).ok_or(DifferentiateError::OrderTooHigh)?;
                Ok(graph.field(index, higher))
            }
            Variable::Constant(_) => Ok(Expr::ZERO),
            Variable::Normal(_) if jumps == Jumps::Ignore => Ok(Expr::ZERO),
            _ => Err(DifferentiateError::Unknown(variable)),
        })?;
        Ok(tangents[0])
    }

    /// The total derivative along each axis of `derivative` in turn.
    pub fn derive(
        &mut self,
        expr: Expr,
        derivative: Derivative,
    ) -> Result<Expr, DifferentiateError> {
        derivative.axes().try_fold(expr, |expr, axis| self.differentiate(expr, axis))
    }

    /// The derivatives of `roots` with respect to one variable, all others held fixed. An `if` is
    /// differentiated branch by branch.
    pub fn partials(
        &mut self,
        roots: &[Expr],
        variable: Variable,
    ) -> Result<Vec<Expr>, DifferentiateError> {
        self.push_forward(roots, Jumps::Ignore, |_, other| Ok(indicator(other == variable)))
    }

    /// [`Graph::pull_back`] to some fields and derivatives of fields, where a branch that is not
    /// taken may be undefined.
    pub fn adjoints(
        &mut self,
        seeds: &[(Expr, Expr)],
        jets: &[Expr],
    ) -> Result<Vec<Expr>, DifferentiateError> {
        let outputs: Vec<_> = seeds.iter().map(|&(output, _)| output).collect();
        let is_branch = |&expr: &Expr| {
            matches!(self.node(expr), Node::Apply(op, _) if op.is_branch()) && self.has_field(expr)
        };
        if !self.varying_part(&outputs).iter().any(is_branch) {
            return Ok(self.pull_back(seeds, jets));
        }
        // A reverse sweep would multiply the NaN of that branch by 0.
        let terms: Vec<_> = seeds.iter().map(|&(output, bar)| self.mul(bar, output)).collect();
        let total = self.sum(terms);
        let variables: Vec<_> = jets.iter().filter_map(|&jet| self.as_variable(jet)).collect();
        variables.into_iter().map(|variable| Ok(self.partials(&[total], variable)?[0])).collect()
    }

    /// For each of `inputs`, the sum over `seeds` of `adjoint * d(output)/d(input)`, where a seed is
    /// `(output, adjoint)`. One reverse sweep serves all inputs, but unlike [`Graph::partials`] it
    /// needs both branches of an `if` to be defined.
    pub fn pull_back(&mut self, seeds: &[(Expr, Expr)], inputs: &[Expr]) -> Vec<Expr> {
        let outputs: Vec<_> = seeds.iter().map(|&(output, _)| output).collect();
        let mut active: ExprSet = inputs.iter().copied().collect();
        let order = self.walk(&outputs);
        for &expr in &order {
            if self.node(expr).operands().iter().any(|operand| active.contains(operand)) {
                active.insert(expr);
            }
        }
        let mut adjoints: ExprMap<Expr> = ExprMap::default();
        let credit = |graph: &mut Self, adjoints: &mut ExprMap<Expr>, expr, term| {
            let total = adjoints.entry(expr).or_insert(Expr::ZERO);
            *total = graph.accumulate(*total, term);
        };
        for &(output, adjoint) in seeds {
            credit(self, &mut adjoints, output, adjoint);
        }
        for &expr in order.iter().rev() {
            let Some(&adjoint) = adjoints.get(&expr) else { continue };
            for (i, operand) in self.node(expr).operands().to_vec().into_iter().enumerate() {
                if active.contains(&operand) {
                    let partial = self.local_partial(expr, i);
                    let term = self.chain(partial, adjoint);
                    credit(self, &mut adjoints, operand, term);
                }
            }
        }
        inputs.iter().map(|input| adjoints.get(input).copied().unwrap_or(Expr::ZERO)).collect()
    }
}
