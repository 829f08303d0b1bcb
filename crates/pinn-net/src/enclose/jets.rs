//! The derivatives of a bare perceptron on a cell.

use std::collections::{BTreeSet, HashMap};

use pinn_expr::{Derivative, Expr, Function, Graph, Tape};
use pinn_interval::{Affine, Bundle, Bundled, Taylor, TaylorModel};
use pinn_symbolic::{Activation, LowerError};

use super::sines::SineLayer;
use crate::{Layer, NetError, Network};

/// Encloses some derivatives of a network, by carrying them and those below them through it.
#[derive(Debug)]
pub struct Jets<'a> {
    network: &'a Network,
    needed: Vec<Derivative>,
    /// All that are carried, rising. The first is the value.
    channels: Vec<Derivative>,
    /// From the coordinates, each input of the network, channel by channel.
    inputs: Tape,
    layers: Vec<Affine>,
    /// From the channels of one neuron to those of its activation.
    activation: Tape,
    /// A quicker way for most cells, if the network has that form.
    sines: Option<SineLayer>,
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
    /// Prepares the `needed` derivatives, at least one. They are taken as [`Graph::slope`] takes them.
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
        let affine = |layer: Layer| {
            Affine::new(&network.weights[layer.matrix], &network.weights[layer.bias])
        };
        let needed: Vec<_> = needed.iter().copied().collect();
        Ok(Self {
            network,
            channels,
            inputs,
            layers: network.shape.layers().map(affine).collect(),
            activation: Tape::new(graph, &neuron, &activation),
            sines: SineLayer::new(graph, network, &coordinates, &needed),
            needed,
        })
    }

    /// The derivatives that [`Jets::outputs`] gives, rising.
    pub fn derivatives(&self) -> &[Derivative] {
        &self.needed
    }

    /// Whether the network is one layer of sines of scaled coordinates, which costs little even at a high order.
    pub fn is_sine_layer(&self) -> bool {
        self.sines.as_ref().is_some_and(|sines| sines.is_plain)
    }

    /// The work of one cell, in multiplications of models by [`pinn_expr::Op::cost`].
    pub fn cost(&self) -> usize {
        let shape = &self.network.shape;
        let neurons: usize = shape.hidden().iter().sum();
        // A weight costs far less than a product, since it only scales a model.
        let layers = shape.weight_count() * self.channels.len() / 32;
        self.inputs.cost() + neurons * self.activation.cost() + layers
    }

    /// The work of one cell, in units of roughly a nanosecond. `is_box` says whether each coordinate
    /// runs along a variable of its own.
    pub fn work(&self, taylor: &Taylor, is_box: bool) -> usize {
        let (shape, terms) = (&self.network.shape, taylor.terms());
        let neurons: usize = shape.hidden().iter().sum();
        if let Some(work) = self.sines.as_ref().and_then(|sines| sines.work(taylor, is_box)) {
            return work;
        }
        let activations = neurons.div_ceil(Bundle::LANES) * self.activation.cost();
        let layers = shape.weight_count() * self.channels.len() * terms / 16;
        (activations + self.inputs.cost()) * (700 + taylor.products() * 2 / 3) + layers
    }

    /// For each of the derivatives, each output on the cell with these `coordinates`.
    pub fn outputs(&self, taylor: &Taylor, coordinates: &[TaylorModel]) -> Vec<Vec<TaylorModel>> {
        let direct = self.sines.as_ref().and_then(|sines| sines.outputs(taylor, coordinates));
        direct.unwrap_or_else(|| self.layer_by_layer(taylor, coordinates))
    }

    fn layer_by_layer(
        &self,
        taylor: &Taylor,
        coordinates: &[TaylorModel],
    ) -> Vec<Vec<TaylorModel>> {
        let Ok(inputs) = self.inputs.evaluate(taylor, coordinates);
        let shape = &self.network.shape;
        let mut channels: Vec<_> = inputs.chunks(shape.inputs()).map(Bundle::pack).collect();
        for (index, layer) in self.layers.iter().enumerate() {
            if index > 0 {
                self.activate(taylor, &mut channels);
            }
            // Every channel is multiplied by the matrix. Only the value gets the bias.
            for (channel, bundles) in channels.iter_mut().enumerate() {
                *bundles = layer.apply(bundles, channel == 0);
            }
        }
        let outputs = |(bundles, _): (&Vec<Bundle>, _)| {
            (0..shape.outputs())
                .map(|k| bundles[k / Bundle::LANES].lane(k % Bundle::LANES))
                .collect()
        };
        let is_needed =
            |(_, channel): &(_, &Derivative)| self.needed.binary_search(channel).is_ok();
        channels.iter().zip(&self.channels).filter(is_needed).map(outputs).collect()
    }

    fn activate(&self, taylor: &Taylor, channels: &mut [Vec<Bundle>]) {
        for bundle in 0..channels[0].len() {
            let jet: Vec<_> = channels.iter().map(|channel| channel[bundle].clone()).collect();
            let Ok(jet) = self.activation.evaluate(&Bundled(taylor), &jet);
            channels.iter_mut().zip(jet).for_each(|(channel, models)| channel[bundle] = models);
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
