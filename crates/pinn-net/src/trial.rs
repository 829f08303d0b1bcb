//! Trial functions, and formulas of them evaluated at points.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use candle_core::{DType, Device, Tensor};
use candle_nn::Linear;
use pinn_expr::{Expr, Graph, Tape, Variable};
use pinn_geometry::Points;
use pinn_symbolic::{TrialForm, lower};

use crate::kernel::evaluate_at;
use crate::{Batch, Compiled, Kernel, NetError, Shape, lock};

/// A kernel for more points than this holds too much memory to be kept.
const MOST_POINTS_KEPT: usize = 10_000;

/// A perceptron with its weights, and the formulas that turn it into fields.
#[derive(Clone, Debug)]
pub struct Network {
    /// The inputs, activation and outputs.
    pub form: TrialForm,
    /// The widths.
    pub shape: Shape,
    /// Laid out as [`Shape::layers`] says.
    pub weights: Vec<f64>,
}

impl Network {
    /// The weights of the output layer: a row for each neuron before it, and then the biases.
    pub fn output_weights_mut(&mut self) -> &mut [f64] {
        let first = self.weights.len() - self.shape.output_weight_count();
        &mut self.weights[first..]
    }

    /// The layers as candle's, for [`pinn_symbolic::CandleProgram::rows`].
    pub fn candle_layers(&self, dtype: DType, device: &Device) -> candle_core::Result<Vec<Linear>> {
        self.shape.candle_layers(&Tensor::new(&self.weights[..], device)?.to_dtype(dtype)?)
    }
}

/// A candidate solution. Its expressions belong to the problem's graph.
#[derive(Clone, Debug)]
pub enum Trial {
    /// A network.
    Network(Network),
    /// A formula of the coordinates for each field.
    Formulas {
        /// The number of coordinates.
        dimension: usize,
        /// By field.
        fields: Vec<Expr>,
    },
}

/// Some expressions of a [`Trial`], ready to evaluate in `f64`.
#[derive(Debug)]
pub struct Evaluator<'a>(Method<'a>);

#[derive(Debug)]
enum Method<'a> {
    /// With the kernels that are not in use, since fresh scratch space is slow to touch.
    Kernel(&'a Network, Arc<Compiled<f64>>, Mutex<Vec<Kernel<f64>>>),
    Tape(Tape),
}

impl Trial {
    /// Prepares `rows`, which may use the fields, their derivatives, coordinates and normals.
    pub fn evaluator(&self, graph: &Graph, rows: &[Expr]) -> Result<Evaluator<'_>, NetError> {
        let has_field = rows.iter().any(|&row| graph.has_field(row));
        let (dimension, fields) = match self {
            Self::Network(network) if has_field => {
                let program = Compiled::new(&lower(graph, rows, &network.form)?);
                return Ok(Evaluator(Method::Kernel(network, program, Mutex::default())));
            }
            Self::Network(network) => (network.form.dimension, &[][..]),
            Self::Formulas { dimension, fields } => (*dimension, &fields[..]),
        };
        let mut graph = graph.clone();
        let rows = with_fields(&mut graph, rows, fields)?;
        let inputs = point_inputs(&mut graph, dimension);
        Ok(Evaluator(Method::Tape(Tape::new(&graph, &inputs, &rows))))
    }

    /// `rows` with the formulas in place of the fields. A network leaves them as they are.
    pub fn substitute(&self, graph: &mut Graph, rows: &[Expr]) -> Result<Vec<Expr>, NetError> {
        match self {
            Self::Formulas { fields, .. } => with_fields(graph, rows, fields),
            Self::Network(_) => Ok(rows.to_vec()),
        }
    }
}

/// `rows` with each field, and each derivative of one, written in terms of its formula.
pub(crate) fn with_fields(
    graph: &mut Graph,
    rows: &[Expr],
    formulas: &[Expr],
) -> Result<Vec<Expr>, NetError> {
    let mut derivatives = HashMap::new();
    for variable in graph.variables(rows) {
        if let Variable::Field(field, derivative) = variable {
            derivatives
                .insert(graph.variable(variable), graph.derive(formulas[field], derivative)?);
        }
    }
    Ok(graph.substitute(rows, &derivatives))
}

/// The coordinates, then the normal.
pub(crate) fn point_inputs(graph: &mut Graph, dimension: usize) -> Vec<Expr> {
    let variables =
        (0..dimension).map(Variable::Coordinate).chain((0..dimension).map(Variable::Normal));
    variables.map(|variable| graph.variable(variable)).collect()
}

impl Evaluator<'_> {
    /// The value of every expression at the first point, then at the second, and so on.
    pub fn values(&self, points: &Points) -> Vec<f64> {
        match &self.0 {
            Method::Tape(tape) => evaluate_at(tape, points, &[]),
            Method::Kernel(network, program, spares) => {
                let spare = lock(spares).pop();
                let mut kernel = match spare {
                    Some(kernel) => kernel.moved_to(points),
                    None => Kernel::new(&network.shape, vec![Batch::new(program.clone(), points)]),
                };
                let mut rows = vec![0.0; kernel.row_count()];
                kernel.rows(&network.weights, &mut rows);
                if points.len() <= MOST_POINTS_KEPT {
                    lock(spares).push(kernel);
                }
                rows
            }
        }
    }
}
