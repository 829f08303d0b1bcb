//! Facts about a solution: comparisons of formulas, which may hold integrals over space.

use pinn_expr::{Expr, Variable};

use crate::diagnostic::{Checked, Fault, brief};
use crate::lower::{Context, Lowering, Value};
use crate::syntax::{Level, Operator, Syntax};
use crate::{Diagnostic, Scope, Source, parse};

/// Something that should be true of a solution at every point, or with integrals at every time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fact {
    /// As it was written.
    pub name: String,
    /// All must hold. There is at least one.
    pub comparisons: Vec<Comparison>,
    /// In the comparisons, [`Variable::Slot`] `i` is the integral over space of the `i`th of these.
    /// If there are any, the comparisons hold no other variable but time.
    pub integrands: Vec<Expr>,
}

/// `lower <= upper`, or `lower = upper`. No computed solution can tell `<` from `<=`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    /// The side that may be smaller.
    pub lower: Expr,
    /// The side that may be larger.
    pub upper: Expr,
    /// Whether neither may.
    pub is_equality: bool,
}

impl Scope {
    /// A chain of comparisons such as `0 <= u <= 1` or `integral(u) = 0`, or several joined by `and`.
    pub fn fact(&mut self, source: Source) -> Result<Fact, Diagnostic> {
        parse::expression(source.text)
            .and_then(|syntax| Lowering::new(self, Context::Interior).fact(&syntax))
            .map_err(|fault| fault.within(source))
    }
}

impl<'a> Lowering<'_, 'a> {
    fn fact(&mut self, syntax: &Syntax<'a>) -> Checked<'a, Fact> {
        self.integrands = Some(Vec::new());
        let mut comparisons = Vec::new();
        for part in syntax.split(Level::And) {
            let Some(chain) = part.as_chain(Level::Comparison) else {
                let help = "write a fact such as `0 <= u <= 1`, `u_x < 0` or `integral(u) = 1`";
                return Err(Fault::new(part.text, "expected a comparison", help));
            };
            let sides: Vec<Expr> =
                chain.operands.iter().map(|side| self.scalar(side)).collect::<Checked<_>>()?;
            comparisons.extend(chain.operators.iter().zip(sides.windows(2)).map(|(sign, pair)| {
                let falls = matches!(sign, Operator::Greater | Operator::GreaterOrEqual);
                let (lower, upper) = if falls { (pair[1], pair[0]) } else { (pair[0], pair[1]) };
                Comparison { lower, upper, is_equality: *sign == Operator::Equal }
            }));
        }
        let integrands = self.integrands.take().unwrap_or_default();
        let sides: Vec<Expr> = comparisons.iter().flat_map(|c| [c.lower, c.upper]).collect();
        let varies_in_space = |variable: &Variable| match *variable {
            Variable::Coordinate(axis) => Some(axis) != self.scope.time_axis(),
            other => matches!(other, Variable::Field(..)),
        };
        let stray = self.scope.graph.variables(&sides).into_iter().find(varies_in_space);
        if let Some(stray) = stray.filter(|_| !integrands.is_empty()) {
            let message = format!(
                "`{}` varies in space, but stands outside the integral",
                self.scope.names().spell(stray)
            );
            let help = "move it inside, or state it as a fact of its own";
            return Err(Fault::new(syntax.text, message, help));
        }
        Ok(Fact { name: syntax.text.to_owned(), comparisons, integrands })
    }

    /// Whether `callee` is `integral`, which no declaration has taken for itself.
    pub(crate) fn is_integral(&self, callee: &Syntax) -> bool {
        callee.as_name() == Some("integral") && self.scope.symbols.lookup("integral").is_none()
    }

    pub(crate) fn integral(&mut self, at: &'a str, arguments: &[Syntax<'a>]) -> Checked<'a, Value> {
        let Some(mut integrands) = self.integrands.take() else {
            let help = "an integral can stand only in a fact of `check.expect`, and not in another";
            return Err(Fault::new(at, "`integral` cannot be used here", help));
        };
        let [integrand] = arguments else {
            let help = "write `integral(u)`, which is taken over all of space at every time";
            return Err(Fault::new(at, "`integral` has the wrong number of arguments", help));
        };
        if self.scope.symbols.space_axes().is_empty() {
            let message = "time is the only coordinate, so there is no space to integrate over";
            let help = format!(
                "compare `{}` itself, which is tested at every time",
                brief(integrand.text)
            );
            return Err(Fault::new(at, message, help));
        }
        let slot = self.scope.graph.variable(Variable::Slot(integrands.len()));
        integrands.push(self.scalar(integrand)?);
        self.integrands = Some(integrands);
        Ok(Value::Scalar(slot))
    }
}
