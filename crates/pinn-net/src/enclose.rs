//! Rigorous enclosures of expressions of a trial function on a cell.
//!
//! They hold for the expression as it was written and the network in exact arithmetic, with its
//! weights taken as exact. Neither the simplifier nor the kernel has a part in them.

use std::collections::{BTreeSet, HashMap};

use pinn_expr::{Derivative, Expr, Function, Graph, Op, Tape, Variable};
use pinn_interval::{Interval, Taylor, TaylorModel};
use pinn_symbolic::{Activation, LowerError};

use crate::trial::{point_inputs, with_fields};
use crate::{Layer, NetError, Network, Trial};

/// Expressions with the formulas of a [`Trial`] written out. A field that is left in them is an
/// output of the bare perceptron.
#[derive(Debug)]
pub struct Expansion<'a> {
    /// The store of the expressions, in which more may be built from them.
    pub graph: Graph,
    /// The expressions, in the order given.
    pub rows: Vec<Expr>,
    trial: &'a Trial,
}

/// Some expressions of an [`Expansion`], ready to enclose.
#[derive(Debug)]
pub struct Encloser<'a> {
    jets: Option<Jets<'a>>,
    /// From the coordinates, the normal, and each channel of each output of the network.
    head: Tape,
}

/// Carries some derivatives, its channels, through a network. The first is the value.
#[derive(Debug)]
struct Jets<'a> {
    network: &'a Network,
    channels: Vec<Derivative>,
    /// From the coordinates, each input of the network, channel by channel.
    inputs: Tape,
    /// From the channels of one neuron to those of its activation.
    activation: Tape,
}

impl Trial {
    /// Writes out `rows`, after checking that the derivatives in them exist.
    pub fn expand(&self, graph: &Graph, rows: &[Expr]) -> Result<Expansion<'_>, NetError> {
        let mut graph = graph.clone();
        let rows = match self {
            Self::Formulas { fields, .. } => with_fields(&mut graph, rows, fields)?,
            Self::Network(network) => {
                let rows = with_fields(&mut graph, rows, &network.form.outputs)?;
                check_smoothness(&mut graph, &rows, network)?;
                rows
            }
        };
        Ok(Expansion { graph, rows, trial: self })
    }
}

fn derivatives_in(graph: &Graph, exprs: &[Expr]) -> BTreeSet<Derivative> {
    let derivative = |variable| match variable {
        Variable::Field(_, derivative) => Some(derivative),
        _ => None,
    };
    graph.variables(exprs).into_iter().filter_map(derivative).collect()
}

fn check_smoothness(graph: &mut Graph, rows: &[Expr], network: &Network) -> Result<(), NetError> {
    let activation = network.form.activation;
    for derivative in derivatives_in(graph, rows) {
        let order = derivative.order();
        if activation.smoothness().is_some_and(|smoothness| smoothness < order) {
            return Err(LowerError::RoughActivation { activation, order }.into());
        }
        for &input in &network.form.inputs {
            graph.derive(input, derivative)?;
        }
    }
    Ok(())
}

impl<'a> Expansion<'a> {
    /// Prepares `exprs`, which are built from the rows. Derivatives beyond those in the rows are
    /// taken as [`Graph::slope`] takes them.
    pub fn encloser(&mut self, exprs: &[Expr]) -> Result<Encloser<'a>, NetError> {
        let graph = &mut self.graph;
        let (dimension, network) = match self.trial {
            Trial::Formulas { dimension, .. } => (*dimension, None),
            Trial::Network(network) => (network.form.dimension, Some(network)),
        };
        let (mut inputs, needed) = (point_inputs(graph, dimension), derivatives_in(graph, exprs));
        let network = network.filter(|_| !needed.is_empty());
        let jets = network.map(|network| Jets::new(graph, network, needed)).transpose()?;
        if let Some(Jets { network, channels, .. }) = &jets {
            for &channel in channels {
                inputs.extend((0..network.shape.outputs()).map(|k| graph.field(k, channel)));
            }
        }
        Ok(Encloser { jets, head: Tape::new(graph, &inputs, exprs) })
    }
}

impl Encloser<'_> {
    /// The expressions on the cell with these `coordinates`, which `taylor` made. Without a
    /// `normal`, what depends on one is undefined.
    pub fn on(
        &self,
        taylor: &Taylor,
        coordinates: &[TaylorModel],
        normal: Option<&[f64]>,
    ) -> Vec<TaylorModel> {
        let component = |axis| normal.map_or(Interval::UNDEFINED, |n| Interval::point(n[axis]));
        let mut inputs = coordinates.to_vec();
        inputs.extend((0..coordinates.len()).map(component).map(TaylorModel::constant));
        if let Some(jets) = &self.jets {
            inputs.extend(jets.outputs(taylor, coordinates).into_iter().flatten());
        }
        let Ok(models) = self.head.evaluate(taylor, &inputs);
        models
    }

    /// The work of one cell, in multiplications of models by [`Op::cost`].
    pub fn cost(&self) -> usize {
        let network = |jets: &Jets| {
            let shape = &jets.network.shape;
            let neurons: usize = shape.hidden().iter().sum();
            // A weight costs far less than a product, since it only scales a model.
            let layers = shape.weight_count() * jets.channels.len() / 32;
            jets.inputs.cost() + neurons * jets.activation.cost() + layers
        };
        self.head.cost() + self.jets.as_ref().map_or(0, network)
    }
}

impl<'a> Jets<'a> {
    fn new(
        graph: &mut Graph,
        network: &'a Network,
        needed: BTreeSet<Derivative>,
    ) -> Result<Self, NetError> {
        let closure: BTreeSet<_> = needed.iter().flat_map(|d| d.below()).collect();
        let channels: Vec<_> = closure.union(&needed).copied().collect();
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

    /// For each channel, each output of the network.
    fn outputs(&self, taylor: &Taylor, coordinates: &[TaylorModel]) -> Vec<Vec<TaylorModel>> {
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
