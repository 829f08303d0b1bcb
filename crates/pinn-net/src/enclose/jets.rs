//! The derivatives of a bare perceptron on a cell.

use std::collections::{BTreeSet, HashMap};

use pinn_expr::{Derivative, Expr, Function, Graph, Op, Tape};
use pinn_interval::{Interval, Taylor, TaylorModel};
use pinn_symbolic::{Activation, LowerError};

use crate::{Layer, NetError, Network};

/// Carries some derivatives, its channels, through a network. The first is the value.
#[derive(Debug)]
pub struct Jets<'a> {
    network: &'a Network,
    channels: Vec<Derivative>,
    /// From the coordinates, each input of the network, channel by channel.
    inputs: Tape,
    /// From the channels of one neuron to those of its activation.
    activation: Tape,
}

impl Network {
    /// Fails if the activation or an input has a kink that one of `derivatives` would cross.
    pub fn check_smoothness(
        &self,
        graph: &mut Graph,
        derivatives: &BTreeSet<Derivative>,
    ) -> Result<(), NetError> {
        let activation = self.form.activation;
        for &derivative in derivatives {
            let order = derivative.order();
            if activation.smoothness().is_some_and(|smoothness| smoothness < order) {
                return Err(LowerError::RoughActivation { activation, order }.into());
            }
            for &input in &self.form.inputs {
                graph.derive(input, derivative)?;
            }
        }
        Ok(())
    }
}

impl<'a> Jets<'a> {
    /// Prepares the `needed` derivatives, which are taken as [`Graph::slope`] takes them.
    pub fn new(
        graph: &mut Graph,
        network: &'a Network,
        needed: &BTreeSet<Derivative>,
    ) -> Result<Self, NetError> {
        let closure: BTreeSet<_> = needed.iter().flat_map(|d| d.below()).collect();
        let channels: Vec<_> = closure.union(needed).copied().collect();
        let mut known = HashMap::new();
        let mut derive = |graph: &mut Graph, expr, channel: Derivative| {
            channel.axes().try_fold(expr, |expr, axis| match known.get(&(expr, axis)) {
                Some(&slope) => Ok(slope),
                None => graph.slope(expr, axis).inspect(|&s| _ = known.insert((expr, axis), s)),
            })
        };
        let neuron: Vec<_> = channels.iter().map(|&channel| graph.field(0, channel)).collect();
        let active = smoothest_formula(graph, network.form.activation, neuron[0]);
        let (mut inputs, mut activation) = (Vec::new(), Vec::new());
        for &channel in &channels {
            activation.push(derive(graph, active, channel)?);
            for &input in &network.form.inputs {
                inputs.push(derive(graph, input, channel)?);
            }
        }
        let coordinates: Vec<_> =
            (0..network.form.dimension).map(|i| graph.coordinate(i)).collect();
        let inputs = Tape::new(graph, &coordinates, &inputs);
        Ok(Self { network, channels, inputs, activation: Tape::new(graph, &neuron, &activation) })
    }

    /// The derivatives that [`Jets::outputs`] gives. The needed ones are among them.
    pub fn channels(&self) -> &[Derivative] {
        &self.channels
    }

    /// The work of one cell, in multiplications of models by [`Op::cost`].
    pub fn cost(&self) -> usize {
        let shape = &self.network.shape;
        let neurons: usize = shape.hidden().iter().sum();
        // A weight costs far less than a product, since it only scales a model.
        let layers = shape.weight_count() * self.channels.len() / 32;
        self.inputs.cost() + neurons * self.activation.cost() + layers
    }

    /// For each channel, each output of the network on the cell with these `coordinates`.
    pub fn outputs(&self, taylor: &Taylor, coordinates: &[TaylorModel]) -> Vec<Vec<TaylorModel>> {
        let Ok(inputs) = self.inputs.evaluate(taylor, coordinates);
        let shape = &self.network.shape;
        let mut channels: Vec<_> = inputs.chunks(shape.inputs()).map(<[_]>::to_vec).collect();
        for (index, layer) in shape.layers().enumerate() {
            if index > 0 {
                self.activate(taylor, &mut channels);
            }
            self.transform(taylor, layer, &mut channels);
        }
        channels
    }

    /// Every channel is multiplied by the matrix. Only the value gets the bias.
    fn transform(&self, taylor: &Taylor, layer: Layer, channels: &mut [Vec<TaylorModel>]) {
        let weights = &self.network.weights;
        for channel in channels.iter_mut() {
            *channel = TaylorModel::combinations(channel, &weights[layer.matrix.clone()]);
        }
        for (value, &bias) in channels[0].iter_mut().zip(&weights[layer.bias]) {
            *value =
                taylor.operate(Op::Add, &[value, &TaylorModel::constant(Interval::point(bias))]);
        }
    }

    fn activate(&self, taylor: &Taylor, channels: &mut [Vec<TaylorModel>]) {
        for neuron in 0..channels[0].len() {
            let jet: Vec<_> = channels.iter().map(|channel| channel[neuron].clone()).collect();
            let Ok(jet) = self.activation.evaluate(taylor, &jet);
            channels.iter_mut().zip(jet).for_each(|(channel, model)| channel[neuron] = model);
        }
    }
}

/// The usual formula of softplus avoids overflow with kinks that cancel, which no enclosure can see.
fn smoothest_formula(graph: &mut Graph, activation: Activation, z: Expr) -> Expr {
    if activation != Activation::Softplus {
        return activation.formula(graph, z);
    }
    let growth = graph.call(Function::Exp, z);
    let argument = graph.add(Expr::ONE, growth);
    graph.call(Function::Log, argument)
}
