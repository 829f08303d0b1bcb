//! Calls of functions and operators.

use pinn_expr::{Function, Op};

use super::{Lowering, Value};
use crate::builtin::Builtin;
use crate::diagnostic::{Checked, Fault};
use crate::suggest::unknown_name;
use crate::symbols::Symbol;
use crate::syntax::Syntax;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn call(
        &mut self,
        at: &'a str,
        callee: &Syntax<'a>,
        arguments: &[Syntax<'a>],
    ) -> Checked<'a, Value> {
        if self.is_integral(callee) {
            return self.integral(at, arguments);
        }
        let Some(builtin) = self.builtin(callee)? else {
            return self.evaluate(at, callee, arguments);
        };
        match (builtin, arguments) {
            (Builtin::Function(function), _) if takes(function, arguments.len()) => {
                self.function(function, arguments)
            }
            (Builtin::If, [test, then, otherwise]) => self.branch(at, [test, then, otherwise]),
            (Builtin::Diff, [operand, steps @ ..]) if !steps.is_empty() => {
                self.diff(at, operand, steps)
            }
            (Builtin::Along(axis), [operand]) => self.along(at, operand, axis),
            (Builtin::Lap, [operand]) => self.laplacian(at, operand),
            (Builtin::Grad, [operand]) => self.gradient(at, operand),
            (Builtin::Div, [operand]) => self.divergence(at, operand),
            (Builtin::Dot, [a, b]) => self.dot(at, a, b),
            (Builtin::Dn, [operand]) => self.outward_derivative(at, operand),
            (Builtin::Normal, [coordinate]) => self.normal_component(at, coordinate),
            _ => Err(wrong_count(at, callee.text, builtin)),
        }
    }

    /// What `callee` names, unless it is a value.
    fn builtin(&self, callee: &Syntax<'a>) -> Checked<'a, Option<Builtin>> {
        let Some(name) = callee.as_name() else { return Ok(None) };
        let symbols = &self.scope.symbols;
        match symbols.lookup(name) {
            Some(Symbol::Builtin(builtin)) => Ok(Some(builtin)),
            None if symbols.readings(name).next().is_none() => {
                Err(unknown_name(symbols, name, true))
            }
            _ => Ok(None),
        }
    }

    fn function(&mut self, function: Function, arguments: &[Syntax<'a>]) -> Checked<'a, Value> {
        let mut result = self.scalar(&arguments[0])?;
        if function.arity() == 1 {
            result = self.graph().call(function, result);
        }
        for argument in &arguments[1..] {
            let next = self.scalar(argument)?;
            result = self.graph().apply(Op::Call(function), &[result, next]);
        }
        Ok(Value::Scalar(result))
    }
}

fn takes(function: Function, count: usize) -> bool {
    count == function.arity() || (count > 2 && matches!(function, Function::Min | Function::Max))
}

fn wrong_count<'a>(at: &'a str, name: &str, builtin: Builtin) -> Fault<'a> {
    let help = format!("write it as in `{}`", builtin.usage(name));
    Fault::new(at, format!("`{name}` has the wrong number of arguments"), help)
}
