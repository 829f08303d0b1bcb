//! An operator as text inside a candle training loop of your own.
//!
//! ```
//! use candle_core::{Device, Tensor};
//! use candle_nn::Linear;
//! use pinn::candle::Operator;
//!
//! let x = Tensor::new(&[[0.25f64], [0.5]], &Device::Cpu)?;
//! let residual = Operator::new("-u_xx - f", &["x"]).bind_with("f", |x| x[0].sin()).at(&x)?;
//!
//! // The network u = tanh(x).
//! let layer = Linear::new(Tensor::new(&[[1f64]], &Device::Cpu)?, None);
//! let r = residual.apply(&[layer.clone(), layer])?.to_vec1::<f64>()?;
//! let u = 0.5f64.tanh();
//! assert!((r[1] - (2.0 * u * (1.0 - u * u) - 0.5f64.sin())).abs() < 1e-14);
//! # Ok::<(), pinn::Error>(())
//! ```

use std::sync::OnceLock;

use candle_core::{DType, Tensor};
use candle_nn::Linear;
use pinn_dsl::{Declarations, Scope, Source};
pub use pinn_geometry::Points;
pub use pinn_loss::{
    Empirical, Enclosure, Masses, Pairs, PenaltyWeight, Population, Regularized, Weight,
};
use pinn_net::FusedRows;
pub use pinn_symbolic::Activation;
use pinn_symbolic::{CandleProgram, Program, TrialForm, lower};

use crate::Error;

type PointFunction<'a> = Box<dyn Fn(&[f64]) -> f64 + 'a>;

enum Binding<'a> {
    Tensor(Tensor),
    Closure(PointFunction<'a>),
}

/// An equation, what its names mean, and the form of the network that it will be applied to.
#[must_use]
pub struct Operator<'a> {
    equations: Vec<String>,
    coordinates: Vec<String>,
    declarations: Declarations<'static>,
    bindings: Vec<Binding<'a>>,
    inputs: Option<Vec<String>>,
    outputs: Option<Vec<String>>,
    activation: Activation,
}

fn owned(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

impl<'a> Operator<'a> {
    /// An equation in the field `u`, for a tanh network that is fed the coordinates as they are.
    pub fn new(equation: &str, coordinates: &[&str]) -> Self {
        Self::system(&[equation], &["u"], coordinates)
    }

    /// Several equations in the fields `unknowns`, which are the network's outputs.
    pub fn system(equations: &[&str], unknowns: &[&str], coordinates: &[&str]) -> Self {
        Self {
            equations: owned(equations),
            coordinates: owned(coordinates),
            declarations: Declarations { fields: owned(unknowns), ..Declarations::default() },
            bindings: Vec::new(),
            inputs: None,
            outputs: None,
            activation: Activation::default(),
        }
    }

    /// Names a formula, which may be differentiated.
    pub fn define(mut self, name: &str, formula: &str) -> Self {
        self.declarations.definitions.push((name.to_string(), formula.to_string()));
        self
    }

    /// Names a tensor: a scalar, or a value for each point. It may be a `Var` to be fitted.
    pub fn bind(self, name: &str, values: &Tensor) -> Self {
        self.with_binding(name, Binding::Tensor(values.clone()))
    }

    /// Names a function of a point's coordinates, which is called once for each point.
    pub fn bind_with(self, name: &str, function: impl Fn(&[f64]) -> f64 + 'a) -> Self {
        self.with_binding(name, Binding::Closure(Box::new(function)))
    }

    fn with_binding(mut self, name: &str, binding: Binding<'a>) -> Self {
        self.declarations.given.push(name.to_string());
        self.bindings.push(binding);
        self
    }

    /// The formulas that feed the network.
    pub fn inputs(self, formulas: &[&str]) -> Self {
        Self { inputs: Some(owned(formulas)), ..self }
    }

    /// Each field as a formula in the coordinates and `net` (`net1`, `net2`, ... for a system).
    pub fn output(self, formulas: &[&str]) -> Self {
        Self { outputs: Some(owned(formulas)), ..self }
    }

    /// The function that follows every layer but the last.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// Lowers the operator and evaluates its field-free terms at `points`, which is `[n, d]`.
    pub fn at(&self, points: &Tensor) -> Result<Residual, Error> {
        let coordinates: Vec<&str> = self.coordinates.iter().map(String::as_str).collect();
        let mut scope = Scope::with_coordinates(&coordinates, &self.declarations)?;
        let mut rows = Vec::new();
        for text in &self.equations {
            rows.extend(scope.equation(Source { origin: "equation", text })?);
        }
        let fields = self.declarations.fields.len();
        let mut form = TrialForm::plain(scope.graph_mut(), coordinates.len(), fields);
        form.activation = self.activation;
        if let Some(inputs) = &self.inputs {
            form.inputs = inputs
                .iter()
                .map(|text| scope.formula(Source { origin: "inputs", text }))
                .collect::<Result<_, _>>()?;
        }
        if let Some(outputs) = &self.outputs {
            form.outputs = outputs
                .iter()
                .map(|text| scope.output(Source { origin: "output", text }))
                .collect::<Result<_, _>>()?;
        }
        let given = self
            .bindings
            .iter()
            .map(|binding| binding.at(points))
            .collect::<Result<Vec<_>, _>>()?;
        let program = lower(scope.graph(), &rows, &form)?;
        let graph = program.on_candle(points, None, &given)?;
        let is_fixed = !given.iter().chain([points]).any(Tensor::track_op);
        let fixed = is_fixed.then(|| on_host(points, &given)).transpose()?;
        Ok(Residual { program, graph, fixed, points: points.clone(), fused: OnceLock::new() })
    }
}

impl Binding<'_> {
    fn at(&self, points: &Tensor) -> candle_core::Result<Tensor> {
        match self {
            Self::Tensor(values) => Ok(values.clone()),
            Self::Closure(function) => {
                let rows = points.to_dtype(DType::F64)?.to_vec2::<f64>()?;
                Tensor::from_iter(rows.iter().map(|point| function(point)), points.device())?
                    .to_dtype(points.dtype())
            }
        }
    }
}

/// The points, and the given values point by point.
fn on_host(points: &Tensor, given: &[Tensor]) -> candle_core::Result<(Points, Vec<f64>)> {
    let (count, dimension) = points.dims2()?;
    let values = |tensor: &Tensor| tensor.to_dtype(DType::F64)?.flatten_all()?.to_vec1();
    let columns =
        given.iter().map(|column| column.broadcast_as(count)).collect::<Result<Vec<_>, _>>()?;
    let given = if columns.is_empty() { Vec::new() } else { values(&Tensor::stack(&columns, 1)?)? };
    Ok((Points::from_rows(dimension, values(points)?), given))
}

/// An [`Operator`] at some points, to be applied at each step.
pub struct Residual {
    program: Program,
    graph: CandleProgram,
    /// Unless the points or a binding are being fitted.
    fixed: Option<(Points, Vec<f64>)>,
    points: Tensor,
    /// Made for the first network that is seen.
    fused: OnceLock<Option<FusedRows>>,
}

impl Residual {
    /// The residual of the network made of `layers`: `[n]`, or `[n, equations]` for a system.
    /// One ordinary `backward()` gives its gradient.
    ///
    /// On the CPU and on an NVIDIA GPU this runs the fused kernel, for networks like the first that
    /// it is applied to. With a tracked binding, a layer without a bias or another device, it is an ordinary candle graph.
    pub fn apply(&self, layers: &[Linear]) -> Result<Tensor, Error> {
        let fused = match self.fused.get() {
            Some(fused) => fused,
            None => {
                let made = self.fuse(layers)?;
                self.fused.get_or_init(|| made)
            }
        };
        let rows = match fused.as_ref().filter(|fused| fused.fits(layers)) {
            Some(fused) => fused.apply(layers)?,
            None => Tensor::stack(&self.graph.rows(layers)?, 1)?,
        };
        Ok(rows.squeeze(1)?)
    }

    /// Layers that do not match the points are left to the graph, which says what is wrong.
    fn fuse(&self, layers: &[Linear]) -> candle_core::Result<Option<FusedRows>> {
        let matches = |weight: &Tensor| {
            weight.dtype() == self.points.dtype()
                && weight.device().same_device(self.points.device())
        };
        match &self.fixed {
            Some((points, given)) if layers.iter().map(Linear::weight).all(matches) => {
                FusedRows::new(&self.program, points, given, layers)
            }
            _ => Ok(None),
        }
    }
}
