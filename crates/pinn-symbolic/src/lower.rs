//! From rows and a trial function to a [`Program`].

use std::collections::HashMap;
use std::sync::Arc;

use pinn_expr::{Derivative, DifferentiateError, Expr, ExprMap, Graph, Tape, Variable};
use rustc_hash::FxHashMap;

use crate::channels::{collapse, fields_in, find_channels};
use crate::jets::activation_stage;
use crate::{Activation, Channel, Fixed, LowerError, Program, Stage, TrialPart, simplify};

/// The fields as formulas around a multilayer perceptron.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrialForm {
    /// The number of coordinates.
    pub dimension: usize,
    /// What the network is fed, in the coordinates.
    pub inputs: Vec<Expr>,
    /// One formula for each field. Here field `k` means output `k` of the network, which has as
    /// many outputs as there are formulas.
    pub outputs: Vec<Expr>,
    /// The activation of the hidden layers.
    pub activation: Activation,
}

impl TrialForm {
    /// A network that is fed the bare coordinates and whose outputs are the fields.
    pub fn plain(graph: &mut Graph, dimension: usize, fields: usize) -> Self {
        Self {
            dimension,
            inputs: (0..dimension).map(|axis| graph.coordinate(axis)).collect(),
            outputs: (0..fields).map(|k| graph.field(k, Derivative::VALUE)).collect(),
            activation: Activation::default(),
        }
    }
}

/// The program that computes `rows` for the fields of `trial`. A row is any expression in the
/// fields, their derivatives, the coordinates, the normal and given values.
pub fn lower(graph: &Graph, rows: &[Expr], trial: &TrialForm) -> Result<Program, LowerError> {
    let sources = sources(graph, rows, trial)?;
    let mut graph = graph.clone();
    let (channels, rows) = network_rows(&mut graph, rows, trial)?;
    let order = channels.iter().map(Channel::order).max().unwrap_or(0);
    if trial.activation.smoothness().is_some_and(|smoothness| smoothness < order) {
        return Err(LowerError::RoughActivation { activation: trial.activation, order });
    }
    let (channels, activation) = activation_stage(&mut graph, channels, &rows, trial.activation)?;
    let jets = input_jets(&mut graph, &channels, &trial.inputs)?;

    let fields = trial.outputs.len();
    let slots = (0..fields).flat_map(|k| channels.iter().map(move |c| (k, c.pivot())));
    let net: Vec<_> = slots.map(|(k, derivative)| graph.field(k, derivative)).collect();
    let rowbar: Vec<_> =
        (0..rows.len()).map(|row| graph.field(fields + row, Derivative::VALUE)).collect();
    let seeds: Vec<_> = rows.iter().copied().zip(rowbar.iter().copied()).collect();
    let netbar = graph.adjoints(&seeds, &net).map_err(|_| LowerError::TooLarge)?;
    let netbar = simplify(&mut graph, &netbar);
    let columns = graph.fixed_parts(&[&jets.concat()[..], &rows, &netbar].concat());
    let head = Stage {
        forward: Tape::new(&graph, &[&net[..], &columns].concat(), &rows),
        backward: Tape::new(&graph, &[&net[..], &columns, &rowbar].concat(), &netbar),
    };

    let column: ExprMap<usize> = columns.iter().copied().zip(0..).collect();
    let locate = |expr: &Expr| match graph.constant_value(*expr) {
        Some(value) => Fixed::Constant(value),
        None => Fixed::Column(column[expr]),
    };
    let input_jets = jets.iter().map(|jet| jet.iter().map(locate).collect()).collect();
    let sources: Vec<_> = sources.into_iter().map(|source| graph.variable(source)).collect();
    Ok(Program {
        fixed: Tape::new(&graph, &sources, &columns),
        graph: Arc::new(graph),
        dimension: trial.dimension,
        function: trial.activation,
        channels,
        input_jets,
        activation,
        head,
    })
}

/// The inputs of [`Program::fixed`], after checking that every variable has a value.
fn sources(graph: &Graph, rows: &[Expr], trial: &TrialForm) -> Result<Vec<Variable>, LowerError> {
    if let Some(index) = trial.inputs.iter().position(|&input| graph.has_field(input)) {
        return Err(LowerError::FieldInInput(TrialPart::Input(index)));
    }
    let (dimension, fields, mut given) = (trial.dimension, trial.outputs.len(), 0);
    for variable in graph.variables(&[rows, &trial.inputs, &trial.outputs].concat()) {
        match variable {
            Variable::Given(index) => given = given.max(index + 1),
            Variable::Coordinate(axis) | Variable::Normal(axis) if axis < dimension => {}
            Variable::Field(k, d) if k < fields && d.axes().all(|axis| axis < dimension) => {}
            _ => return Err(LowerError::UnknownVariable { variable, dimension, fields }),
        }
    }
    let (coordinates, normal) = ((0..dimension).map(Variable::Coordinate), 0..dimension);
    Ok(coordinates
        .chain(normal.map(Variable::Normal))
        .chain((0..given).map(Variable::Given))
        .collect())
}

/// The channels, and the rows in terms of the network's outputs along their pivots.
fn network_rows(
    graph: &mut Graph,
    rows: &[Expr],
    trial: &TrialForm,
) -> Result<(Vec<Channel>, Vec<Expr>), LowerError> {
    let formulas = trial.outputs.iter().enumerate();
    let mut outputs: Vec<_> =
        formulas.map(|(k, &e)| Formula::new(TrialPart::Output(k), e)).collect();
    let mut replacements = HashMap::new();
    for (expr, k, derivative) in fields_in(graph, rows) {
        replacements.insert(expr, outputs[k].derivative(graph, derivative)?);
    }
    let rows = graph.substitute(rows, &replacements);
    let rows = simplify(graph, &rows);
    let channels = find_channels(graph, &rows)?;
    let collapsed = collapse(graph, &rows, &channels);
    Ok((channels, if collapsed == rows { rows } else { simplify(graph, &collapsed) }))
}

/// Each channel of each input of the network, by channel.
fn input_jets(
    graph: &mut Graph,
    channels: &[Channel],
    inputs: &[Expr],
) -> Result<Vec<Vec<Expr>>, LowerError> {
    let mut jets = vec![vec![Expr::ZERO; inputs.len()]; channels.len()];
    for (i, &input) in inputs.iter().enumerate() {
        let mut formula = Formula::new(TrialPart::Input(i), input);
        for (jet, channel) in jets.iter_mut().zip(channels) {
            for &(derivative, coefficient) in &channel.terms {
                let value = formula.derivative(graph, derivative)?;
                if value != Expr::ZERO {
                    let term = graph.mul(coefficient, value);
                    jet[i] = graph.add(jet[i], term);
                }
            }
        }
    }
    Ok(jets)
}

/// A formula of the trial function, and those of its derivatives that have been taken.
struct Formula {
    part: TrialPart,
    expr: Expr,
    slopes: FxHashMap<(Expr, usize), Expr>,
}

impl Formula {
    fn new(part: TrialPart, expr: Expr) -> Self {
        Self { part, expr, slopes: FxHashMap::default() }
    }

    fn derivative(&mut self, graph: &mut Graph, which: Derivative) -> Result<Expr, LowerError> {
        let (part, order) = (self.part, which.order());
        which.axes().try_fold(self.expr, |expr, axis| {
            if graph.constant_value(expr).is_some() {
                return Ok(Expr::ZERO);
            }
            if let Some(&known) = self.slopes.get(&(expr, axis)) {
                return Ok(known);
            }
            let slope = graph.differentiate(expr, axis).map_err(|cause| match cause {
                DifferentiateError::Jump(_) => LowerError::RoughTrial { part, order },
                _ => LowerError::Underivable { part, cause },
            })?;
            self.slopes.insert((expr, axis), slope);
            Ok(slope)
        })
    }
}
