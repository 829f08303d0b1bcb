//! A small network, and its rows computed without channels or simplification.

use std::collections::HashMap;

use candle_core::{DType, Device, Tensor, Var};
use candle_nn::Linear;
use pinn_expr::{Expr, Tape, Variable};

use crate::cases::Problem;

pub const NORMAL: f64 = 0.6;

/// `count` irregular values in (0.1, 0.9).
pub fn irregular(count: usize, start: usize) -> Vec<f64> {
    (start..start + count).map(|i| 0.5 + 0.4 * ((i * i) as f64 + 0.3).sin()).collect()
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64, tolerance: f64, what: &str) {
    let close = (actual - expected).abs() <= tolerance * (1.0 + expected.abs());
    assert!(close, "{what}: {actual}, expected {expected}");
}

pub fn to_vec(tensor: &Tensor) -> Vec<f64> {
    tensor.to_dtype(DType::F64).unwrap().flatten_all().unwrap().to_vec1().unwrap()
}

/// Weights and biases, alternating.
pub struct Network(pub Vec<Var>);

impl Network {
    pub fn new(problem: &Problem, hidden: &[usize], dtype: DType) -> Self {
        let widths =
            [&[problem.trial.inputs.len()], hidden, &[problem.trial.outputs.len()]].concat();
        let shapes = widths.windows(2).flat_map(|pair| [vec![pair[1], pair[0]], vec![pair[1]]]);
        let variable = |(index, shape): (usize, Vec<usize>)| {
            let values = irregular(shape.iter().product(), 20 * index);
            let tensor = Tensor::from_vec(values, shape, &Device::Cpu).unwrap().affine(2.0, -1.0);
            Var::from_tensor(&tensor.unwrap().to_dtype(dtype).unwrap()).unwrap()
        };
        Self(shapes.enumerate().map(variable).collect())
    }

    pub fn layers(&self) -> Vec<Linear> {
        let layer = |pair: &[Var]| Linear::new((*pair[0]).clone(), Some((*pair[1]).clone()));
        self.0.chunks(2).map(layer).collect()
    }

    /// A tape from the coordinates to the rows, made by writing the whole network as one formula
    /// and differentiating that.
    pub fn closed_form(&self, problem: &Problem) -> Tape {
        let (graph, trial) = (&mut problem.text.graph.clone(), &problem.trial);
        let literal = |graph: &mut pinn_expr::Graph, value| {
            graph.number(pinn_expr::Number::from_f64(value).unwrap())
        };
        let mut values = trial.inputs.clone();
        for (depth, pair) in self.0.chunks(2).enumerate() {
            if depth > 0 {
                values = values.iter().map(|&z| trial.activation.formula(graph, z)).collect();
            }
            let neuron = |(weights, bias): (&[f64], f64)| {
                let start = literal(graph, bias);
                weights.iter().zip(&values).fold(start, |sum, (&weight, &value)| {
                    let weight = literal(graph, weight);
                    let term = graph.mul(weight, value);
                    graph.add(sum, term)
                })
            };
            values =
                to_vec(&pair[0]).chunks(values.len()).zip(to_vec(&pair[1])).map(neuron).collect();
        }
        let nets =
            (0..values.len()).map(|k| graph.field(k, Default::default())).zip(values).collect();
        let fields = graph.substitute(&trial.outputs, &nets);
        let mut replacements = HashMap::new();
        for variable in graph.variables(&problem.rows) {
            let value = match variable {
                Variable::Field(k, derivative) => derivative.axes().fold(fields[k], |e, axis| {
                    graph.partials(&[e], Variable::Coordinate(axis)).unwrap()[0]
                }),
                Variable::Normal(_) => literal(graph, NORMAL),
                _ => continue,
            };
            replacements.insert(graph.variable(variable), value);
        }
        let rows = graph.substitute(&problem.rows, &replacements);
        let coordinates: Vec<Expr> = (0..trial.dimension).map(|i| graph.coordinate(i)).collect();
        Tape::new(graph, &coordinates, &rows)
    }
}
