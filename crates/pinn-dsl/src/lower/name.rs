//! Names, with or without a derivative suffix.

use pinn_expr::{Derivative, Expr, Variable};

use super::{Ingredient, Lowering, Value};
use crate::builtin::Builtin;
use crate::diagnostic::{Checked, Fault, brief};
use crate::suggest::unknown_name;
use crate::symbols::Symbol;
use crate::syntax::Syntax;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn name(&mut self, name: &'a str) -> Checked<'a, Value> {
        if let Some(symbol) = self.scope.symbols.lookup(name) {
            return self.symbol(symbol, name);
        }
        let Some((reading, derivative)) = self.scope.symbols.derivative(name)? else {
            return Err(unknown_name(&self.scope.symbols, name, false));
        };
        let value = self.symbol(reading.symbol, name)?;
        // With a constant `k`, `k_x` is far more likely a missing definition than a way to write 0.
        if self.is_constant(&value) {
            let help =
                format!("define it; `{}` is a constant, whose derivative is 0", reading.base);
            return Err(Fault::new(name, format!("unknown name `{name}`"), help));
        }
        self.derive(name, value, derivative.axes())
    }

    fn symbol(&mut self, symbol: Symbol, at: &'a str) -> Checked<'a, Value> {
        let (ingredient, variable) = match symbol {
            Symbol::Coordinate(axis) => (Ingredient::Coordinate, Variable::Coordinate(axis)),
            Symbol::Field(index) => (Ingredient::Field, Variable::Field(index, Derivative::VALUE)),
            Symbol::Net(index) => (Ingredient::Net, Variable::Field(index, Derivative::VALUE)),
            Symbol::Given(index) => (Ingredient::Given, Variable::Given(index)),
            Symbol::Constant(index) => (Ingredient::Unknown, Variable::Constant(index)),
            Symbol::Pi => return Ok(Value::Scalar(Expr::PI)),
            Symbol::Definition(index) => return self.definition(index, at),
            Symbol::Builtin(Builtin::Normal) => return self.normal(at).map(Value::Vector),
            Symbol::Builtin(builtin) => {
                let help = format!("write it as in `{}`", builtin.usage(at));
                return Err(Fault::new(at, format!("`{at}` needs arguments in brackets"), help));
            }
        };
        self.admit(ingredient, at)?;
        let variable = self.graph().variable(variable);
        Ok(Value::Scalar(self.scope.with_constant_values(&[variable])[0]))
    }

    fn definition(&mut self, index: usize, at: &'a str) -> Checked<'a, Value> {
        for ingredient in self.scope.definitions[index].ingredients.clone() {
            self.admit(ingredient, at)?;
        }
        let definition = &mut self.scope.definitions[index];
        definition.used = true;
        Ok(definition.value.clone().map(|expr| self.scope.with_constant_values(&[expr])[0]))
    }

    /// The axis of the coordinate that `syntax` must name.
    pub fn axis(&self, syntax: &Syntax<'a>) -> Checked<'a, usize> {
        self.as_axis(syntax).ok_or_else(|| {
            let message = format!("`{}` is not a coordinate", brief(syntax.text));
            Fault::new(syntax.text, message, self.scope.symbols.coordinates_help())
        })
    }

    pub(super) fn as_axis(&self, syntax: &Syntax) -> Option<usize> {
        self.scope.symbols.axis(syntax.as_name()?)
    }

    pub(super) fn is_constant(&self, value: &Value) -> bool {
        let graph = &self.scope.graph;
        let varies = |variable| !matches!(variable, Variable::Constant(_));
        let is_unknown = |expr| {
            !self.scope.names().constants.is_empty()
                && !graph.variables(&[expr]).into_iter().any(varies)
        };
        value
            .components()
            .iter()
            .all(|&expr| graph.constant_value(expr).is_some() || is_unknown(expr))
    }

    pub(super) fn has_field(&self, value: &Value) -> bool {
        value.components().iter().any(|&expr| self.scope.graph.has_field(expr))
    }
}
