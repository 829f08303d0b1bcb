//! Passes over all the parts of some expressions.

use std::collections::HashMap;

use crate::{Derivative, Expr, ExprMap, ExprSet, Graph, Node, Variable};

impl Graph {
    /// Every subexpression of `roots` once, operands before their users. The walk visits an
    /// expression for which `is_leaf` holds, but not its operands.
    pub fn walk_until(&self, roots: &[Expr], is_leaf: impl Fn(Expr) -> bool) -> Vec<Expr> {
        let (mut order, mut seen) = (Vec::new(), ExprSet::default());
        let mut stack: Vec<_> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((expr, operands_done)) = stack.pop() {
            if operands_done {
                order.push(expr);
            } else if seen.insert(expr) {
                stack.push((expr, true));
                if !is_leaf(expr) {
                    stack.extend(self.node(expr).operands().iter().rev().map(|&e| (e, false)));
                }
            }
        }
        order
    }

    /// Every subexpression of `roots` once, operands before their users.
    pub fn walk(&self, roots: &[Expr]) -> Vec<Expr> {
        self.walk_until(roots, |_| false)
    }

    /// The subexpressions of `roots` that hold a field, and their operands. Operands come first.
    pub fn varying_part(&self, roots: &[Expr]) -> Vec<Expr> {
        self.walk_until(roots, |expr| !self.has_field(expr))
    }

    /// The largest subexpressions of `roots` that hold no field and are not constant.
    pub fn fixed_parts(&self, roots: &[Expr]) -> Vec<Expr> {
        let mut parts = self.varying_part(roots);
        parts.retain(|&expr| !self.has_field(expr) && self.constant_value(expr).is_none());
        parts
    }

    /// The variables in `roots`, sorted.
    pub fn variables(&self, roots: &[Expr]) -> Vec<Variable> {
        let found = self.walk(roots).into_iter().filter_map(|expr| self.as_variable(expr));
        let mut variables: Vec<_> = found.collect();
        variables.sort_unstable();
        variables
    }

    /// Each field or derivative of one in `roots`, as its index and the derivative. Sorted.
    pub fn jets(&self, roots: &[Expr]) -> Vec<(usize, Derivative)> {
        let jet = |variable| match variable {
            Variable::Field(field, derivative) => Some((field, derivative)),
            _ => None,
        };
        self.variables(roots).into_iter().filter_map(jet).collect()
    }

    /// The highest order of a field's derivative in `roots`, or `None` if they hold no field.
    pub fn order(&self, roots: &[Expr]) -> Option<usize> {
        self.jets(roots).into_iter().map(|(_, derivative)| derivative.order()).max()
    }

    /// Both sides of the test of every `if` in `roots`.
    pub fn compared(&self, roots: &[Expr]) -> Vec<Expr> {
        let sides = |expr| match *self.node(expr) {
            Node::Apply(op, [a, b, ..]) if op.is_branch() => Some([a, b]),
            _ => None,
        };
        self.walk(roots).into_iter().filter_map(sides).flatten().collect()
    }

    /// `roots` with the keys of `replacements` replaced, all at once.
    pub fn substitute(&mut self, roots: &[Expr], replacements: &HashMap<Expr, Expr>) -> Vec<Expr> {
        let mut new: ExprMap<Expr> = ExprMap::default();
        for expr in self.walk_until(roots, |expr| replacements.contains_key(&expr)) {
            let rebuilt = match (replacements.get(&expr), self.node(expr)) {
                (Some(&replacement), _) => replacement,
                (None, &Node::Apply(op, mut operands)) => {
                    let operands = &mut operands[..op.arity()];
                    operands.iter_mut().for_each(|operand| *operand = new[operand]);
                    self.apply(op, operands)
                }
                (None, _) => expr,
            };
            new.insert(expr, rebuilt);
        }
        roots.iter().map(|root| new[root]).collect()
    }
}
