//! Trial functions and their traces as ordinary expressions.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use pinn_expr::{Derivative, DifferentiateError, Expr, Function, Node, Op, Variable};
use pinn_net::Trial;

use super::{Certifier, FIRST_INDEX};

/// A bare network with some coordinates held at constants, by axis.
pub(super) type Slice = (usize, BTreeMap<usize, Expr>);

/// What a field of a certifier stands for: a derivative of an output of a network, in which some
/// coordinates were then held. It is constant along those.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Output {
    pub slice: Slice,
    pub index: usize,
    /// The axes along which the derivative is taken, rising.
    pub axes: Vec<usize>,
}

impl Output {
    /// Its `derivative`; `None` if that is 0.
    pub fn derived(&self, derivative: Derivative) -> Option<Self> {
        let mut axes: Vec<_> = self.axes.iter().copied().chain(derivative.axes()).collect();
        axes.sort_unstable();
        let is_zero = derivative.axes().any(|axis| self.slice.1.contains_key(&axis));
        (!is_zero).then(|| Self { axes, ..self.clone() })
    }
}

impl Certifier {
    /// The fields of `trial`, as expressions that may be combined and differentiated at will.
    pub fn function(&mut self, trial: &Trial) -> Vec<Expr> {
        let network = match trial {
            Trial::Formulas { fields, .. } => return fields.clone(),
            Trial::Network(network) => network,
        };
        let slice = (self.networks.len(), BTreeMap::new());
        self.networks.push(Arc::new(network.clone()));
        let mut replacements = HashMap::new();
        for (old, index, derivative) in self.fields_in(&network.form.outputs) {
            let axes = derivative.axes().collect();
            replacements.insert(old, self.field(Output { slice: slice.clone(), index, axes }));
        }
        self.graph.substitute(&network.form.outputs, &replacements)
    }

    /// `rows` with `fields`, and their derivatives, in place of the fields of the problem.
    pub fn apply(
        &mut self,
        rows: &[Expr],
        fields: &[Expr],
    ) -> Result<Vec<Expr>, DifferentiateError> {
        let mut replacements = HashMap::new();
        for (old, index, derivative) in self.fields_in(rows) {
            if let Some(&field) = fields.get(index) {
                replacements.insert(old, self.graph.derive(field, derivative)?);
            }
        }
        Ok(self.graph.substitute(rows, &replacements))
    }

    /// `expr` with the coordinate along `axis` held at the constant `at`: a function that is
    /// constant along that axis. A field of the problem cannot be held: it becomes one that
    /// [`Certifier::apply`] leaves alone, and so has no enclosure.
    pub fn trace(&mut self, expr: Expr, axis: usize, at: Expr) -> Expr {
        let mut replacements = HashMap::from([(self.graph.coordinate(axis), at)]);
        for (old, index, derivative) in self.fields_in(&[expr]) {
            let held = match self.output(index).map(|output| output.derived(derivative)) {
                None => self.graph.field(FIRST_INDEX - 1, Derivative::VALUE),
                Some(None) => Expr::ZERO,
                Some(Some(mut output)) => {
                    output.slice.1.entry(axis).or_insert(at);
                    self.field(output)
                }
            };
            replacements.insert(old, held);
        }
        self.graph.substitute(&[expr], &replacements)[0]
    }

    /// Whether `expr` and the networks in it are free of kinks, branches and cuts. It then has all
    /// derivatives wherever they have enclosures.
    pub fn is_smooth(&self, expr: Expr) -> bool {
        let mut roots = vec![expr];
        for (_, index, _) in self.fields_in(&[expr]) {
            match self.output(index).map(|output| &self.networks[output.slice.0].form) {
                Some(form) if form.activation.smoothness().is_none() => roots.extend(&form.inputs),
                _ => return false,
            }
        }
        let is_constant = |expr| self.graph.constant_value(expr).is_some();
        let is_rough = |expr| match *self.graph.node(expr) {
            Node::Apply(Op::Call(function), _) => {
                function.has_kink() || function == Function::Atan2
            }
            Node::Apply(op, _) => op.is_branch(),
            _ => false,
        };
        let parts = self.graph.walk_until(&roots, is_constant);
        parts.into_iter().all(|part| is_constant(part) || !is_rough(part))
    }

    /// `None` for a field of the problem.
    pub(super) fn output(&self, index: usize) -> Option<&Output> {
        self.outputs.get(index.checked_sub(FIRST_INDEX)?)
    }

    fn field(&mut self, output: Output) -> Expr {
        let index = self.outputs.iter().position(|known| *known == output).unwrap_or_else(|| {
            self.outputs.push(output);
            self.outputs.len() - 1
        });
        self.graph.field(FIRST_INDEX + index, Derivative::VALUE)
    }

    /// Each derivative of a field in `exprs`, with its index.
    fn fields_in(&self, exprs: &[Expr]) -> Vec<(Expr, usize, Derivative)> {
        let field = |expr| match self.graph.as_variable(expr)? {
            Variable::Field(index, derivative) => Some((expr, index, derivative)),
            _ => None,
        };
        self.graph.walk(exprs).into_iter().filter_map(field).collect()
    }
}
