//! Derivatives, and the vector notation that reduces to them.

use std::iter::repeat_n;

use pinn_expr::{DifferentiateError, Expr, MAX_ORDER, Number, Variable};

use super::arithmetic::matrix;
use super::{Context, Ingredient, Lowering, Value, too_large};
use crate::diagnostic::{Checked, Fault, brief};
use crate::symbols::order_too_high;
use crate::syntax::Syntax;

const RADII: [&str; 3] = ["r", "rho", "ρ"];
const ANGLES: [&str; 5] = ["theta", "phi", "θ", "φ", "ϕ"];
/// About how much of a jump's formula a message shows.
const SHOWN_BYTES: usize = 60;

impl<'a> Lowering<'_, 'a> {
    fn differentiate(&mut self, at: &'a str, expr: Expr, axis: usize) -> Checked<'a, Expr> {
        if self.context == Context::Output && self.scope.graph.has_field(expr) {
            let message = "a trial formula cannot use derivatives of the network";
            return Err(Fault::new(at, message, "use `net` itself"));
        }
        self.graph().differentiate(expr, axis).map_err(|error| match error {
            DifferentiateError::Jump(jump) => self.across_jump(at, jump),
            DifferentiateError::Unknown(variable) => self.unknown_slope(at, variable),
            DifferentiateError::OrderTooHigh => order_too_high(at),
            DifferentiateError::TooLarge => too_large(at),
        })
    }

    /// The derivative of each component along each of `axes` in turn.
    pub(super) fn derive(
        &mut self,
        at: &'a str,
        value: Value,
        axes: impl IntoIterator<Item = usize>,
    ) -> Checked<'a, Value> {
        let step = |value: Value, axis| value.try_map(|expr| self.differentiate(at, expr, axis));
        axes.into_iter().try_fold(value, step)
    }

    /// `dx(operand)`.
    pub(super) fn along(
        &mut self,
        at: &'a str,
        operand: &Syntax<'a>,
        axis: usize,
    ) -> Checked<'a, Value> {
        let value = self.value(operand)?;
        self.derive(at, value, [axis])
    }

    pub(super) fn primes(
        &mut self,
        at: &'a str,
        operand: &Syntax<'a>,
        count: usize,
    ) -> Checked<'a, Value> {
        let value = self.value(operand)?;
        if count > MAX_ORDER {
            return Err(order_too_high(at));
        }
        if self.scope.names().coordinates.len() != 1 {
            return Err(self.ambiguous_primes(at, operand, count));
        }
        self.derive(at, value, repeat_n(0, count))
    }

    /// `diff(operand, x, 2, y)`: each coordinate may be followed by an order.
    pub(super) fn diff(
        &mut self,
        at: &'a str,
        operand: &Syntax<'a>,
        steps: &[Syntax<'a>],
    ) -> Checked<'a, Value> {
        let value = self.value(operand)?;
        let (mut axes, mut steps) = (Vec::new(), steps.iter().peekable());
        while let Some(coordinate) = steps.next() {
            let axis = self.axis(coordinate)?;
            let order = steps.next_if(|step| self.as_axis(step).is_none());
            let order = order.map_or(Ok(1), |order| self.order(order))?;
            if axes.len() + order > MAX_ORDER {
                return Err(order_too_high(at));
            }
            axes.extend(repeat_n(axis, order));
        }
        self.derive(at, value, axes)
    }

    fn order(&mut self, syntax: &Syntax<'a>) -> Checked<'a, usize> {
        let expr = self.constant(syntax)?.expr;
        let whole = self.scope.graph.as_number(expr).and_then(Number::to_i32);
        whole.and_then(|order| order.try_into().ok()).ok_or_else(|| {
            let message = format!("an order is a whole number from 0 to {MAX_ORDER}");
            Fault::new(syntax.text, message, "write it as in `diff(u, x, 2)`")
        })
    }

    pub(super) fn gradient(&mut self, at: &'a str, operand: &Syntax<'a>) -> Checked<'a, Value> {
        self.require_cartesian(at)?;
        match self.value(operand)? {
            Value::Scalar(expr) => self.slopes(at, expr).map(Value::Vector),
            Value::Vector(_) => Err(matrix(at)),
        }
    }

    pub(super) fn divergence(&mut self, at: &'a str, operand: &Syntax<'a>) -> Checked<'a, Value> {
        self.require_cartesian(at)?;
        let value = self.value(operand)?;
        let dimension = self.space(at)?.len();
        if value.length() != Some(dimension) {
            return Err(not_a_flux(operand.text, &value, dimension));
        }
        self.summed_slopes(at, value.components()).map(Value::Scalar)
    }

    pub(super) fn laplacian(&mut self, at: &'a str, operand: &Syntax<'a>) -> Checked<'a, Value> {
        self.require_cartesian(at)?;
        self.value(operand)?.try_map(|expr| {
            let slopes = self.slopes(at, expr)?;
            self.summed_slopes(at, &slopes)
        })
    }

    pub(super) fn dot(
        &mut self,
        at: &'a str,
        a: &Syntax<'a>,
        b: &Syntax<'a>,
    ) -> Checked<'a, Value> {
        self.require_cartesian(at)?;
        match (self.value(a)?, self.value(b)?) {
            (Value::Vector(a), Value::Vector(b)) if a.len() == b.len() => {
                Ok(Value::Scalar(self.inner_product(&a, &b)))
            }
            (a, b) => Err(not_a_pair(at, &a, &b)),
        }
    }

    /// `dn(operand)`.
    pub(super) fn outward_derivative(
        &mut self,
        at: &'a str,
        operand: &Syntax<'a>,
    ) -> Checked<'a, Value> {
        let normal = self.normal(at)?;
        self.value(operand)?.try_map(|expr| {
            let slopes = self.slopes(at, expr)?;
            Ok(self.inner_product(&normal, &slopes))
        })
    }

    /// The components of the outward normal.
    pub(super) fn normal(&mut self, at: &'a str) -> Checked<'a, Vec<Expr>> {
        self.admit(Ingredient::Normal, at)?;
        let axes = self.space(at)?.into_iter();
        Ok(axes.map(|axis| self.graph().variable(Variable::Normal(axis))).collect())
    }

    /// `normal(x)`.
    pub(super) fn normal_component(
        &mut self,
        at: &'a str,
        coordinate: &Syntax<'a>,
    ) -> Checked<'a, Value> {
        self.admit(Ingredient::Normal, at)?;
        let axis = self.axis(coordinate)?;
        if Some(axis) == self.scope.time_axis() {
            let message = "the outward normal has no component along time";
            return Err(Fault::new(at, message, "name a coordinate of space"));
        }
        Ok(Value::Scalar(self.graph().variable(Variable::Normal(axis))))
    }

    /// The derivative along each axis of space.
    fn slopes(&mut self, at: &'a str, expr: Expr) -> Checked<'a, Vec<Expr>> {
        self.space(at)?.into_iter().map(|axis| self.differentiate(at, expr, axis)).collect()
    }

    /// The sum of each component's derivative along its own axis of space.
    fn summed_slopes(&mut self, at: &'a str, components: &[Expr]) -> Checked<'a, Expr> {
        let pairs = components.iter().zip(self.space(at)?);
        let terms = pairs.map(|(&expr, axis)| self.differentiate(at, expr, axis));
        let terms: Vec<_> = terms.collect::<Checked<_>>()?;
        Ok(self.graph().sum(terms))
    }

    fn inner_product(&mut self, a: &[Expr], b: &[Expr]) -> Expr {
        let terms: Vec<_> = a.iter().zip(b).map(|(&a, &b)| self.graph().mul(a, b)).collect();
        self.graph().sum(terms)
    }

    /// The axes of space, which the text `at` needs.
    fn space(&self, at: &'a str) -> Checked<'a, Vec<usize>> {
        let axes = self.scope.symbols.space_axes();
        if axes.is_empty() {
            let message = format!("`{}` acts on space, and no coordinate is spatial", brief(at));
            return Err(Fault::new(at, message, "write a derivative in time as `u_t`"));
        }
        Ok(axes)
    }

    /// Refuses the vector notation `at` if a coordinate is named like a polar one.
    pub(super) fn require_cartesian(&self, at: &'a str) -> Checked<'a, ()> {
        let names = &self.scope.names().coordinates;
        let find =
            |like: &[&str]| names.iter().map(String::as_str).find(|name| like.contains(name));
        let (radius, angle) = (find(&RADII), find(&ANGLES));
        let Some(name) = radius.or(angle) else { return Ok(()) };
        let r = radius.unwrap_or("r");
        let laplacian = match angle {
            Some(a) => format!("`u_{r}{r} + u_{r}/{r} + u_{a}{a}/{r}^2` in the plane"),
            None => format!(
                "`u_{r}{r} + u_{r}/{r}` in the plane and `u_{r}{r} + 2*u_{r}/{r}` in a ball"
            ),
        };
        let message =
            format!("vector notation is Cartesian, and `{name}` names a polar coordinate");
        Err(Fault::new(at, message, format!("spell it out: the Laplacian is {laplacian}")))
    }

    fn across_jump(&self, at: &'a str, jump: Expr) -> Fault<'a> {
        let formula = self.scope.graph.print_within(jump, self.scope.names(), SHOWN_BYTES);
        let named = self.scope.definitions.iter().find(|d| d.value == Value::Scalar(jump));
        let name = named.map(|definition| format!("{} = ", definition.name)).unwrap_or_default();
        let message = format!("this derivative is taken across the jump in `{name}{formula}`");
        let help = "the term at the jump would be lost (the slopes of `abs`, `min` and `max` jump \
                    too);\nuse a smooth step, such as `a + (b - a)*(1 + tanh((x - 0.5)/0.01))/2`";
        Fault::new(at, message, help)
    }

    fn unknown_slope(&self, at: &'a str, variable: Variable) -> Fault<'a> {
        if let Variable::Slot(_) = variable {
            let help = "take the derivative inside, as in `integral(u_t)`";
            return Fault::new(at, "an integral cannot be differentiated", help);
        }
        let name = self.scope.names().spell(variable);
        let help = match variable {
            Variable::Normal(_) => "take the derivatives first, as in `dn(lap(u))` or `dn(u_x)`",
            _ => "define it by a formula, or expand the derivative and give its slope a name too",
        };
        Fault::new(at, format!("`{name}` is only known at points, so it has no derivative"), help)
    }

    fn ambiguous_primes(&self, at: &'a str, operand: &Syntax, count: usize) -> Fault<'a> {
        let x = self.scope.names().coordinates.first().map_or("x", String::as_str);
        let spelling = match operand.as_name() {
            Some(name) if !name.contains('_') => format!("{name}_{}", x.repeat(count)),
            _ => format!("diff({}, {x}, {count})", brief(operand.text)),
        };
        let help = format!("name the coordinate, as in `{spelling}`");
        Fault::new(at, "a prime needs a domain with exactly one coordinate", help)
    }
}

fn not_a_flux<'a>(at: &'a str, value: &Value, dimension: usize) -> Fault<'a> {
    let message = format!("`div` needs a vector of length {dimension}, not {}", value.shape());
    Fault::new(at, message, "give one component for each axis of space, as in `div(k*grad(u))`")
}

fn not_a_pair<'a>(at: &'a str, a: &Value, b: &Value) -> Fault<'a> {
    let (a, b) = (a.shape(), b.shape());
    let message = format!("`dot` needs two vectors of one length, not {a} and {b}");
    Fault::new(at, message, "write it as in `dot([a, b], grad(u))`; multiply by a scalar with `*`")
}
