//! A problem written in Rust.

use std::path::Path;
use std::sync::Arc;

use pinn_geometry::{Points, Sampler};

use crate::document::{Document, Item, Origin, Value};
use crate::{Device, HolderOf, Keep, Optimizer, Precision, Problem, ProblemError, read};

/// A number, or an expression as text. A float means the decimal that it prints as.
#[derive(Clone, Debug)]
pub struct Quantity(Value);

macro_rules! quantity_from_numbers {
    ($($number:ty),+) => {$(
        impl From<$number> for Quantity {
            fn from(number: $number) -> Self {
                Self(Value::Number(format!("{number:?}")))
            }
        }
    )+};
}

quantity_from_numbers!(f64, f32, i32, i64, u32, u64, usize);

impl From<String> for Quantity {
    fn from(expression: String) -> Self {
        Self(Value::Text(expression))
    }
}

impl From<&str> for Quantity {
    fn from(expression: &str) -> Self {
        expression.to_owned().into()
    }
}

fn item(value: Value) -> Item {
    Item { value, origin: Origin::Builder }
}

fn text(text: impl Into<String>) -> Value {
    Value::Text(text.into())
}

fn texts(texts: impl IntoIterator<Item: Into<String>>) -> Value {
    Value::List(texts.into_iter().map(text).map(item).collect())
}

fn quantities(quantities: impl IntoIterator<Item: Into<Quantity>>) -> Value {
    Value::List(quantities.into_iter().map(|quantity| item(quantity.into().0)).collect())
}

/// Collects the keys of a problem file, one method for each. [`ProblemBuilder::build`] checks them.
/// Setting a key again replaces it; equations, conditions and data add up.
#[derive(Clone, Debug)]
#[must_use]
pub struct ProblemBuilder {
    document: Document,
}

impl ProblemBuilder {
    pub(crate) fn new(document: Document) -> Self {
        Self { document }
    }

    /// Checks the problem.
    pub fn build(self) -> Result<Problem, ProblemError> {
        read::problem(Arc::new(self.document))
    }

    fn with(mut self, key: &str, value: Value) -> Self {
        self.document.set(key, item(value));
        self
    }

    fn with_quantity(self, key: &str, quantity: impl Into<Quantity>) -> Self {
        self.with(key, quantity.into().0)
    }

    /// Sets any dotted key, such as `train.steps`. The value is TOML, or else a bare string.
    pub fn set(self, key: &str, value: &str) -> Self {
        self.with(key, Item::parse(value, Origin::Builder).value)
    }

    /// Adds an equation to the system.
    pub fn equation(mut self, equation: impl Into<String>) -> Self {
        self.document.append("equation", item(text(equation)));
        self
    }

    /// Adds a condition, such as `u = 0 on boundary`.
    pub fn condition(mut self, condition: impl Into<String>) -> Self {
        self.document.append("conditions", item(text(condition)));
        self
    }

    /// Adds several conditions.
    pub fn conditions(self, conditions: impl IntoIterator<Item: Into<String>>) -> Self {
        conditions.into_iter().fold(self, Self::condition)
    }

    /// The names of the fields; `u` by default.
    pub fn unknowns(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with("unknowns", texts(names))
    }

    /// The domain, such as `x in (0, 1), t in (0, 2)`.
    pub fn domain(self, domain: impl Into<String>) -> Self {
        self.with("domain", text(domain))
    }

    /// The coordinate that is time; `t` by default.
    pub fn time(self, coordinate: impl Into<String>) -> Self {
        self.with("time", text(coordinate))
    }

    /// Names a number or a formula.
    pub fn define(self, name: &str, value: impl Into<Quantity>) -> Self {
        self.with_quantity(&format!("define.{name}"), value)
    }

    /// Names a constant that is to be fitted, and gives its starting value.
    pub fn fit(self, name: &str, start: impl Into<Quantity>) -> Self {
        self.with_quantity(&format!("fit.{name}"), start)
    }

    /// Adds a CSV file of measurements.
    pub fn data(mut self, path: impl AsRef<Path>) -> Self {
        self.document.append("data", item(text(path.as_ref().to_string_lossy())));
        self
    }

    /// The known solution of a problem with one unknown.
    pub fn exact(self, formula: impl Into<String>) -> Self {
        self.with("exact", text(formula))
    }

    /// The known solution of a system, by field.
    pub fn exact_fields(self, formulas: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with("exact", texts(formulas))
    }

    /// A CSV file of known values, which is used like the known solution.
    pub fn reference(self, path: impl AsRef<Path>) -> Self {
        self.with("reference", text(path.as_ref().to_string_lossy()))
    }

    /// The largest acceptable error, relative to each field's largest magnitude. It replaces an
    /// absolute tolerance that was set before.
    pub fn tolerance(mut self, tolerance: impl Into<Quantity>) -> Self {
        self.document.root.remove("absolute_tolerance");
        self.with_quantity("tolerance", tolerance)
    }

    /// The largest acceptable error of every field, in the user's units.
    pub fn absolute_tolerance(self, tolerance: impl Into<Quantity>) -> Self {
        self.with_quantity("absolute_tolerance", tolerance)
    }

    /// The largest acceptable error of one field. Every field then needs one.
    pub fn absolute_tolerance_of(self, field: &str, tolerance: impl Into<Quantity>) -> Self {
        self.with_quantity(&format!("absolute_tolerance.{field}"), tolerance)
    }

    /// The widths of the hidden layers.
    pub fn hidden(self, widths: impl IntoIterator<Item: Into<Quantity>>) -> Self {
        self.with("network.hidden", quantities(widths))
    }

    /// The activation, by name.
    pub fn activation(self, name: impl Into<String>) -> Self {
        self.with("network.activation", text(name))
    }

    /// The formulas that the network is fed with.
    pub fn inputs(self, formulas: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with("network.inputs", texts(formulas))
    }

    /// The trial function of a problem with one unknown, in the coordinates and `net`.
    pub fn output(self, formula: impl Into<String>) -> Self {
        self.with("network.output", text(formula))
    }

    /// The trial functions of a system, in the coordinates and `net1`, `net2` and so on.
    pub fn outputs(self, formulas: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with("network.output", texts(formulas))
    }

    /// The number of interior points.
    pub fn interior(self, count: impl Into<Quantity>) -> Self {
        self.with_quantity("points.interior", count)
    }

    /// The interior points themselves.
    pub fn interior_points(self, points: Points) -> Self {
        self.with("points.interior", Value::Points(points))
    }

    /// The number of boundary points, for all conditions together.
    pub fn boundary(self, count: impl Into<Quantity>) -> Self {
        self.with_quantity("points.boundary", count)
    }

    /// The boundary points themselves.
    pub fn boundary_points(self, points: Points) -> Self {
        self.with("points.boundary", Value::Points(points))
    }

    /// How points are spread.
    pub fn sampler(self, sampler: Sampler) -> Self {
        self.with("points.sampler", text(sampler.to_string()))
    }

    /// Whether points follow the residual.
    pub fn adaptive(self, adaptive: bool) -> Self {
        self.with("points.adaptive", Value::Flag(adaptive))
    }

    /// Whether points are added when fresh ones disagree with the trained ones.
    pub fn grow_points(self, grow: bool) -> Self {
        self.with("points.grow", Value::Flag(grow))
    }

    /// Whether the network is widened when progress stalls.
    pub fn grow_network(self, grow: bool) -> Self {
        self.with("network.grow", Value::Flag(grow))
    }

    /// Whether one layer of sines is tried before the network.
    pub fn waves_first(self, waves_first: bool) -> Self {
        self.with("network.waves_first", Value::Flag(waves_first))
    }

    /// The factor of the mean squared residual of the equations.
    pub fn residual_weight(self, weight: impl Into<Quantity>) -> Self {
        self.with_quantity("loss.residual_weight", weight)
    }

    /// The factor of the mean squared residual of the conditions.
    pub fn boundary_weight(self, weight: impl Into<Quantity>) -> Self {
        self.with_quantity("loss.boundary_weight", weight)
    }

    /// In place of the one residual weight, a factor for each scalar equation.
    pub fn equation_weights(self, weights: impl IntoIterator<Item: Into<Quantity>>) -> Self {
        self.with("loss.equation_weights", quantities(weights))
    }

    /// In place of the one boundary weight, a factor for each of [`Problem::conditions`].
    pub fn condition_weights(self, weights: impl IntoIterator<Item: Into<Quantity>>) -> Self {
        self.with("loss.condition_weights", quantities(weights))
    }

    /// With one coordinate, the mass of each end that carries a condition, from left to right.
    pub fn boundary_masses(self, masses: impl IntoIterator<Item: Into<Quantity>>) -> Self {
        self.with("loss.boundary_masses", quantities(masses))
    }

    /// The density of the measure on the domain, up to a factor.
    pub fn residual_density(self, formula: impl Into<String>) -> Self {
        self.with("loss.residual_density", text(formula))
    }

    /// The density of the measure on the boundary, up to a factor.
    pub fn boundary_density(self, formula: impl Into<String>) -> Self {
        self.with("loss.boundary_density", text(formula))
    }

    /// The exponent of the Hölder seminorms; 1 by default.
    pub fn holder_exponent(self, exponent: impl Into<Quantity>) -> Self {
        self.with_quantity("loss.holder_exponent", exponent)
    }

    /// The factor of the squared seminorm over the domain: a number, or `"schedule"`.
    pub fn holder_residual_weight(self, weight: impl Into<Quantity>) -> Self {
        self.with_quantity("loss.holder_residual_weight", weight)
    }

    /// The factor of the squared seminorm over the boundary: a number, or `"schedule"`.
    pub fn holder_boundary_weight(self, weight: impl Into<Quantity>) -> Self {
        self.with_quantity("loss.holder_boundary_weight", weight)
    }

    /// What the seminorms are taken of; the operators by default.
    pub fn holder_of(self, of: HolderOf) -> Self {
        self.with("loss.holder_of", text(of.to_string()))
    }

    /// The training method.
    pub fn optimizer(self, optimizer: Optimizer) -> Self {
        self.with("train.optimizer", text(optimizer.to_string()))
    }

    /// Train for exactly this many steps.
    pub fn steps(self, steps: impl Into<Quantity>) -> Self {
        self.with_quantity("train.steps", steps)
    }

    /// The time budget of training, for each seed.
    pub fn seconds(self, seconds: impl Into<Quantity>) -> Self {
        self.with_quantity("train.seconds", seconds)
    }

    /// The size of a step.
    pub fn learning_rate(self, rate: impl Into<Quantity>) -> Self {
        self.with_quantity("train.learning_rate", rate)
    }

    /// The arithmetic of training.
    pub fn precision(self, precision: Precision) -> Self {
        self.with("train.precision", text(precision.to_string()))
    }

    /// Where the steps of training are taken.
    pub fn device(self, device: Device) -> Self {
        self.with("train.device", text(device.to_string()))
    }

    /// Which weights training returns.
    pub fn keep(self, keep: Keep) -> Self {
        self.with("train.keep", text(keep.to_string()))
    }

    /// Adds a fact for the check to test, such as `0 <= u <= 1` or `integral(u) = 0`.
    pub fn expect(mut self, fact: impl Into<String>) -> Self {
        self.document.append("check.expect", item(text(fact)));
        self
    }

    /// The time budget of the check.
    pub fn check_seconds(self, seconds: impl Into<Quantity>) -> Self {
        self.with_quantity("check.seconds", seconds)
    }
}
