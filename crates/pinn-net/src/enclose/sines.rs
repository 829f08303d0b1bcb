//! One hidden layer of sines of scaled coordinates, whose derivatives are sums of the same waves.

use pinn_expr::{Derivative, Expr, Graph, Op, Tape, Variable};
use pinn_interval::{Interval, Intervals, Taylor, TaylorModel, WaveSum, Waves};
use pinn_symbolic::Activation;

use crate::Network;

/// Some derivatives of such a network.
#[derive(Debug)]
pub(super) struct SineLayer {
    /// From the coordinates, the inputs.
    inputs: Tape,
    /// With a sum for each derivative and each output, taken with respect to the inputs.
    waves: Waves,
    /// For each derivative, what turns that into one along the coordinates, and the output's bias.
    finishes: Vec<(Interval, Vec<f64>)>,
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
        let frequencies: Vec<_> =
            weights[hidden.matrix].chunks(hidden.outputs).map(<[f64]>::to_vec).collect();
        let (mut sums, mut finishes) = (Vec::new(), Vec::new());
        for &derivative in derivatives {
            for index in 0..output.outputs {
                let amplitude = |(wave, row): (usize, &[f64])| {
                    let factors =
                        derivative.axes().map(|axis| Interval::point(frequencies[axis][wave]));
                    factors.fold(Interval::point(row[index]), |product, factor| product * factor)
                };
                let rows = weights[output.matrix.clone()].chunks(output.outputs);
                let amplitudes: Vec<_> = rows.enumerate().map(amplitude).collect();
                sums.push(WaveSum::new(&amplitudes, turns + derivative.order()));
            }
            let scale = derivative.axes().fold(Interval::ONE, |scale, axis| scale * slopes[axis]);
            let bias = |&bias: &f64| if derivative == Derivative::VALUE { bias } else { 0.0 };
            finishes.push((scale, weights[output.bias.clone()].iter().map(bias).collect()));
        }
        let waves = Waves { frequencies, offsets: weights[hidden.bias].to_vec(), sums };
        Some(Self { inputs: Tape::new(graph, coordinates, &network.form.inputs), waves, finishes })
    }

    /// For each derivative, each output; `None` on a cell that is not a box of the coordinates.
    pub fn outputs(
        &self,
        taylor: &Taylor,
        coordinates: &[TaylorModel],
    ) -> Option<Vec<Vec<TaylorModel>>> {
        let Ok(inputs) = self.inputs.evaluate(taylor, coordinates);
        let mut sums = self.waves.on(taylor, &inputs)?.into_iter();
        let finish = |(scale, biases): &(Interval, Vec<f64>)| {
            let output = |(&bias, sum): (&f64, TaylorModel)| {
                let scaled = taylor.operate(Op::Mul, &[&sum, &TaylorModel::constant(*scale)]);
                taylor.operate(Op::Add, &[&scaled, &TaylorModel::constant(Interval::point(bias))])
            };
            biases.iter().zip(&mut sums).map(output).collect()
        };
        Some(self.finishes.iter().map(finish).collect())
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
