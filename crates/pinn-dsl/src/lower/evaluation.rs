//! A value followed by arguments: the short forms `u(0)` and `u(t=0)`, and the plain `f(x)`.

use std::collections::BTreeMap;

use pinn_expr::Variable;

use super::{Constant, Context, Lowering, Value};
use crate::diagnostic::{Checked, Fault, brief};
use crate::symbols::Symbol;
use crate::syntax::{Form, Syntax, spanning};

/// The values of the axes that a place fixes.
pub type Fixed = BTreeMap<usize, Constant>;

/// A value that is taken at a place.
pub struct Evaluation<'a> {
    pub text: &'a str,
    pub fixed: Fixed,
}

impl<'a> Lowering<'_, 'a> {
    /// The value of `callee` itself. Its place is noted for the condition as a whole.
    pub(super) fn evaluate(
        &mut self,
        at: &'a str,
        callee: &Syntax<'a>,
        arguments: &[Syntax<'a>],
    ) -> Checked<'a, Value> {
        let value = self.value(callee)?;
        if !self.takes_place(callee, &value) {
            return Err(product(at, callee, arguments));
        }
        if !self.has_field(&value) && self.lists_own_coordinates(&value, arguments) {
            return Ok(value);
        }
        let fixed = self.fixed_by(at, callee, arguments)?;
        if !fixed.is_empty() && self.context != Context::Condition {
            return Err(outside_condition(at, callee));
        }
        self.evaluations.push(Evaluation { text: at, fixed });
        Ok(value)
    }

    /// Whether brackets after `callee` can be a place and not a factor.
    fn takes_place(&self, callee: &Syntax, value: &Value) -> bool {
        match callee.form {
            Form::Call(..) => self.has_field(value),
            _ => self.as_axis(callee).is_none() && !self.is_constant(value),
        }
    }

    /// Whether the arguments are coordinates in the domain's order, among them all that `value`
    /// uses, so that they change nothing.
    fn lists_own_coordinates(&self, value: &Value, arguments: &[Syntax]) -> bool {
        let axes: Option<Vec<_>> =
            arguments.iter().map(|argument| self.as_axis(argument)).collect();
        let Some(axes) = axes.filter(|axes| axes.is_sorted_by(|a, b| a < b)) else { return false };
        let is_listed = |variable| match variable {
            Variable::Coordinate(axis) => axes.contains(&axis),
            _ => true,
        };
        axes.len() == self.scope.names().coordinates.len()
            || self.scope.graph.variables(value.components()).into_iter().all(is_listed)
    }

    /// The axes that `arguments` fix, by name or by their position.
    fn fixed_by(
        &mut self,
        at: &'a str,
        callee: &Syntax<'a>,
        arguments: &[Syntax<'a>],
    ) -> Checked<'a, Fixed> {
        let count = self.scope.names().coordinates.len();
        let by_name = arguments.iter().any(|argument| argument.as_equality().is_some());
        let mut fixed = Fixed::new();
        for (position, argument) in arguments.iter().enumerate() {
            match (argument.as_equality(), self.as_axis(argument)) {
                (Some((coordinate, value)), _) => {
                    let axis = self.axis(coordinate)?;
                    self.fix(&mut fixed, axis, value)?;
                }
                (None, Some(_)) if by_name => {}
                (None, None) if arguments.len() == 1 && self.varies(argument)? => {
                    return Err(product(at, callee, arguments));
                }
                (None, axis) if arguments.len() != count || axis.is_some_and(|a| a != position) => {
                    return Err(self.out_of_order(at, callee));
                }
                (None, Some(_)) => {}
                (None, None) => self.fix(&mut fixed, position, argument)?,
            }
        }
        Ok(fixed)
    }

    /// Whether a name in `syntax` stands for something other than a constant.
    fn varies(&mut self, syntax: &Syntax<'a>) -> Checked<'a, bool> {
        for name in syntax.names() {
            if !matches!(self.scope.symbols.lookup(name), Some(Symbol::Builtin(_))) {
                let value = self.name(name)?;
                if !self.is_constant(&value) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Fixes `axis` at the constant `value`.
    pub fn fix(&mut self, fixed: &mut Fixed, axis: usize, value: &Syntax<'a>) -> Checked<'a, ()> {
        if fixed.insert(axis, self.constant(value)?).is_some() {
            let message = format!("`{}` is fixed twice", self.scope.names().coordinates[axis]);
            return Err(Fault::new(
                value.text,
                message,
                "join two faces as in `on x = 0 or x = 1`",
            ));
        }
        Ok(())
    }

    fn out_of_order(&self, at: &'a str, callee: &Syntax) -> Fault<'a> {
        let coordinates = &self.scope.names().coordinates;
        let (name, order) = (brief(callee.text), brief(&coordinates.join(", ")));
        let last = coordinates.last().map_or("x", String::as_str);
        let help = format!("follow `{name}({order})`, or name what is fixed: `{name}({last}=0)`");
        Fault::new(at, "the arguments must be one for each coordinate, in the domain's order", help)
    }
}

fn product<'a>(at: &'a str, callee: &Syntax, arguments: &[Syntax]) -> Fault<'a> {
    let inside = spanning(at, arguments[0].text, arguments[arguments.len() - 1].text);
    let (name, inside) = (brief(callee.text), brief(inside));
    let help = format!("for a product write `{name}*({inside})`; otherwise just `{name}`");
    Fault::new(at, format!("`{name}` cannot be taken at `{inside}`"), help)
}

fn outside_condition<'a>(at: &'a str, callee: &Syntax) -> Fault<'a> {
    let help = format!("write just `{}`, or put `*` before the bracket", brief(callee.text));
    Fault::new(at, "only a condition can take a value at one place", help)
}
