//! One hidden layer of sines of scaled coordinates, whose derivatives are sums of the same waves.

use pinn_expr::{Derivative, Expr, Graph, Op, Tape, Variable};
use pinn_interval::{Interval, Intervals, Taylor, TaylorModel, Waves};
use pinn_symbolic::Activation;

use crate::Network;
use crate::shape::transposed;

/// One or more derivatives of such a network.
#[derive(Debug)]
pub(super) struct SineLayer {
    /// From the coordinates, the inputs.
    inputs: Tape,
    /// With a sum for each derivative and each output, taken with respect to the inputs.
    waves: Waves,
    /// For each derivative, what turns that into one along the coordinates.
    scales: Vec<Interval>,
}

impl SineLayer {
    /// `None` unless the network has one hidden layer of sines or cosines, and each input depends
    /// on its own coordinate alone, with a constant slope.
    pub fn new(
        graph: &mut Graph,
        network: &Network,
        coordinates: &[Expr],
        derivatives: &[Derivative],
    ) -> Option<Self> {
        let turns = [Activation::Sin, Activation::Cos]
            .iter()
            .position(|&a| a == network.form.activation)?;
        let [hidden, output] = network.shape.layers().collect::<Vec<_>>().try_into().ok()?;
        let slopes =
            slopes(graph, &network.form.inputs).filter(|s| s.len() == coordinates.len())?;
        let weights = &network.weights;
        let frequencies = weights[hidden.matrix].chunks(hidden.outputs).map(<[f64]>::to_vec);
        let mut waves = Waves::new(frequencies.collect(), weights[hidden.bias].to_vec());
        let columns = transposed(&weights[output.matrix], output.outputs);
        for derivative in derivatives {
            let axes: Vec<_> = derivative.axes().collect();
            for (column, &bias) in columns.chunks(output.inputs).zip(&weights[output.bias.clone()])
            {
                waves = waves.with_sum(column, bias, turns, &axes)?;
            }
        }
        let scale = |derivative: &Derivative| {
            derivative.axes().fold(Interval::ONE, |scale, axis| scale * slopes[axis])
        };
        let inputs = Tape::new(graph, coordinates, &network.form.inputs);
        Some(Self { inputs, waves, scales: derivatives.iter().map(scale).collect() })
    }

    /// For each derivative, each output; `None` on a cell that is not a box of the coordinates.
    pub fn outputs(
        &self,
        taylor: &Taylor,
        coordinates: &[TaylorModel],
    ) -> Option<Vec<Vec<TaylorModel>>> {
        let Ok(inputs) = self.inputs.evaluate(taylor, coordinates);
        let sums = self.waves.on(taylor, &inputs)?;
        let scaled = |(sums, &scale): (&[TaylorModel], _)| {
            let scale = TaylorModel::constant(scale);
            sums.iter().map(|sum| taylor.operate(Op::Mul, &[sum, &scale])).collect()
        };
        Some(sums.chunks(sums.len() / self.scales.len()).zip(&self.scales).map(scaled).collect())
    }
}

/// The slope of each input along the axis with its index, if it is constant and the only one.
fn slopes(graph: &mut Graph, inputs: &[Expr]) -> Option<Vec<Interval>> {
    let mut slopes = Vec::new();
    for (axis, &input) in inputs.iter().enumerate() {
        let slope = graph.differentiate(input, axis).ok()?;
        let is_own = graph.variables(&[input]) == [Variable::Coordinate(axis)];
        slopes.push((is_own && graph.constant_value(slope).is_some()).then_some(slope)?);
    }
    let Ok(slopes) = Tape::new(graph, &[], &slopes).evaluate(&Intervals, &[]);
    Some(slopes)
}
