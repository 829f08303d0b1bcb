//! Syntax trees to scalars in the graph. This file holds the walk; its modules hold the cases.

mod arithmetic;
mod calculus;
mod call;
mod comparison;
mod context;
mod evaluation;
mod name;
mod value;

use std::collections::BTreeSet;

use pinn_expr::{Expr, Graph, MAX_NODES, Op};

use crate::Scope;
use crate::diagnostic::{Checked, Fault, brief, list};
use crate::syntax::{Form, Level, Operator, Syntax};
pub use context::{Context, Ingredient};
pub use evaluation::{Evaluation, Fixed};
pub use value::{Constant, Value};

/// The reading of one text, which lives for `'a`.
pub struct Lowering<'s, 'a> {
    pub scope: &'s mut Scope,
    context: Context,
    /// What the text has used so far.
    pub ingredients: BTreeSet<Ingredient>,
    /// The short forms met so far.
    pub evaluations: Vec<Evaluation<'a>>,
    /// Those of the integrals met so far, or `None` where an integral is not allowed.
    pub integrands: Option<Vec<Expr>>,
}

impl<'s, 'a> Lowering<'s, 'a> {
    pub fn new(scope: &'s mut Scope, context: Context) -> Self {
        Self {
            scope,
            context,
            ingredients: BTreeSet::new(),
            evaluations: Vec::new(),
            integrands: None,
        }
    }

    fn graph(&mut self) -> &mut Graph {
        &mut self.scope.graph
    }

    pub fn value(&mut self, syntax: &Syntax<'a>) -> Checked<'a, Value> {
        let text = syntax.text;
        let value = match &syntax.form {
            Form::Number(number) => Ok(Value::Scalar(self.graph().number((**number).clone()))),
            Form::Name(name) => self.name(name),
            Form::Vector(items) => self.vector(text, items),
            Form::Negation(inner) => self.negation(inner),
            Form::Power(parts) => self.power(parts),
            Form::Primes(inner, count) => self.primes(text, inner, *count),
            Form::Call(callee, arguments) => self.call(text, callee, arguments),
            Form::Chain(chain) => self.chain(text, chain),
        };
        if value.is_ok() && self.scope.graph.is_full() { Err(too_large(text)) } else { value }
    }

    pub fn scalar(&mut self, syntax: &Syntax<'a>) -> Checked<'a, Expr> {
        match self.value(syntax)? {
            Value::Scalar(expr) => Ok(expr),
            Value::Vector(components) => Err(not_a_scalar(syntax.text, components.len())),
        }
    }

    pub fn constant(&mut self, syntax: &Syntax<'a>) -> Checked<'a, Constant> {
        let expr = self.within(Context::Constant, |this| this.scalar(syntax))?;
        Constant::new(self.graph(), expr, syntax.text)
    }

    /// The components of a constant vector.
    pub fn constants(&mut self, syntax: &Syntax<'a>) -> Checked<'a, Vec<Constant>> {
        // A list of numbers is not a Cartesian vector, so polar coordinates may have one.
        if let Form::Vector(items) = &syntax.form {
            return items.iter().map(|item| self.constant(item)).collect();
        }
        let value = self.within(Context::Constant, |this| this.value(syntax))?;
        value.components().iter().map(|&e| Constant::new(self.graph(), e, syntax.text)).collect()
    }

    /// `lhs - rhs`, or a bare expression, by component.
    pub fn residuals(&mut self, syntax: &Syntax<'a>) -> Checked<'a, Vec<Expr>> {
        let residual = match (syntax.as_equality(), syntax.as_chain(Level::Comparison)) {
            (Some((left, right)), _) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                let (left, right) = (left.clone().zero_like(&right), right.zero_like(&left));
                self.combine(syntax.text, Op::Sub, left, right)?
            }
            (None, Some(chain)) => return Err(not_an_equation(syntax.text, &chain.operators)),
            (None, None) => self.value(syntax)?,
        };
        let components = residual.components();
        let Some(index) = components.iter().position(|&e| !self.scope.graph.has_field(e)) else {
            return Ok(components.to_vec());
        };
        let message = match residual {
            Value::Scalar(_) => "no unknown is left in this equation".into(),
            Value::Vector(_) => format!("no unknown is left in component {}", index + 1),
        };
        let help = format!("the unknowns are: {}", list(&self.scope.names().fields));
        Err(Fault::new(syntax.text, message, help))
    }
}

fn too_large(at: &str) -> Fault<'_> {
    let message = format!("written out, this takes more than {MAX_NODES} operations");
    Fault::new(at, message, "simplify it, or take fewer derivatives of it")
}

fn not_a_scalar(at: &str, length: usize) -> Fault<'_> {
    let text = brief(at);
    let help = match length {
        1 => format!("group with round brackets; its squared length is `dot({text}, {text})`"),
        _ => format!("its squared length is `dot({text}, {text})`"),
    };
    Fault::new(at, format!("`{text}` is a vector, and a scalar is needed here"), help)
}

fn not_an_equation<'a>(at: &'a str, operators: &[Operator]) -> Fault<'a> {
    if operators.iter().all(|&operator| operator == Operator::Equal) {
        Fault::new(at, "an equation has one `=`", "write each equation as its own string")
    } else {
        Fault::new(at, "an inequality cannot be solved", "write an equation with `=`")
    }
}
