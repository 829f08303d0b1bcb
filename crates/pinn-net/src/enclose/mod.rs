//! Rigorous enclosures of expressions of a trial function on a cell.
//!
//! They hold for the expression as it was written and the network in exact arithmetic, with its
//! weights taken as exact. Neither the simplifier nor the kernel has a part in them.

mod jets;
mod sines;

use std::collections::BTreeSet;

use pinn_expr::{Derivative, Expr, Graph, Tape};
use pinn_interval::{Interval, Taylor, TaylorModel};

pub use jets::Jets;

use crate::trial::{point_inputs, with_fields};
use crate::{NetError, Trial};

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

impl Trial {
    /// Writes out `rows`, after checking that the derivatives in them exist.
    pub fn expand(&self, graph: &Graph, rows: &[Expr]) -> Result<Expansion<'_>, NetError> {
        let mut graph = graph.clone();
        let rows = match self {
            Self::Formulas { fields, .. } => with_fields(&mut graph, rows, fields)?,
            Self::Network(network) => {
                let rows = with_fields(&mut graph, rows, &network.form.outputs)?;
                let needed = derivatives_in(&graph, &rows);
                network.check_smoothness(&mut graph, &needed)?;
                rows
            }
        };
        Ok(Expansion { graph, rows, trial: self })
    }
}

fn derivatives_in(graph: &Graph, exprs: &[Expr]) -> BTreeSet<Derivative> {
    graph.jets(exprs).into_iter().map(|(_, derivative)| derivative).collect()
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
        let jets = network.map(|network| Jets::new(graph, network, &needed)).transpose()?;
        if let Some((network, jets)) = network.zip(jets.as_ref()) {
            for &channel in jets.derivatives() {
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

    /// The work of one cell, in multiplications of models by [`pinn_expr::Op::cost`].
    pub fn cost(&self) -> usize {
        self.head.cost() + self.jets.as_ref().map_or(0, Jets::cost)
    }
}
