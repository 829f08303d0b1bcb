//! The declared names, and the ways to read text with them.

use std::collections::HashMap;

use pinn_expr::{Expr, Graph, Names, Number, Variable};

use crate::definitions::Definition;
use crate::diagnostic::{Checked, Fault};
use crate::lower::{Context, Lowering};
use crate::symbols::{Declared, Symbols};
use crate::syntax::Syntax;
use crate::{Diagnostic, Source, parse};

/// The names that text may use besides the coordinates.
#[derive(Clone, Debug, Default)]
pub struct Declarations<'a> {
    /// The unknown fields.
    pub fields: Vec<String>,
    /// Names whose values the caller supplies at each point, as [`pinn_expr::Variable::Given`].
    pub given: Vec<String>,
    /// Numbers that are not known yet, as [`Variable::Constant`] until [`Scope::fix_constants`].
    pub constants: Vec<String>,
    /// Names and their formulas, in any order.
    pub definitions: Vec<(String, String)>,
    /// The coordinate that is time. Without it that is `t`, if there is one.
    pub time: Option<&'a str>,
}

/// Reads text into one graph. Making a scope checks every name and definition, used or not.
#[derive(Clone, Debug)]
pub struct Scope {
    pub(crate) graph: Graph,
    pub(crate) symbols: Symbols,
    pub(crate) definitions: Vec<Definition>,
    /// What `as` names in the domain.
    pub(crate) boundary_names: Vec<String>,
    /// The value of each unknown constant, once they are fixed.
    pub(crate) constant_values: HashMap<Expr, Expr>,
}

impl Scope {
    pub(crate) fn new(
        coordinates: &[Declared],
        declarations: &Declarations,
    ) -> Result<Self, Diagnostic> {
        let symbols = Symbols::new(coordinates, declarations)?;
        let mut scope = Self {
            graph: Graph::new(),
            symbols,
            definitions: Vec::new(),
            boundary_names: Vec::new(),
            constant_values: HashMap::new(),
        };
        scope.define(&declarations.definitions)?;
        Ok(scope)
    }

    /// A scope with these coordinates, in the order of their axes.
    pub fn with_coordinates(
        coordinates: &[&str],
        declarations: &Declarations,
    ) -> Result<Self, Diagnostic> {
        let declared = coordinates.iter().map(|name| Declared::alone("coordinates", name));
        Self::new(&declared.collect::<Vec<_>>(), declarations)
    }

    /// The graph that holds everything read so far.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The graph, to build further expressions in.
    pub fn graph_mut(&mut self) -> &mut Graph {
        &mut self.graph
    }

    /// The spellings of the graph's variables.
    pub fn names(&self) -> &Names {
        &self.symbols.names
    }

    /// The axis of time, if there is one.
    pub fn time_axis(&self) -> Option<usize> {
        self.symbols.time_axis
    }

    /// Makes the unknown constants stand for these numbers in all text that is read from now on.
    pub fn fix_constants(&mut self, values: Vec<Number>) {
        let graph = &mut self.graph;
        let pair =
            |(index, value)| (graph.variable(Variable::Constant(index)), graph.number(value));
        self.constant_values = values.into_iter().enumerate().map(pair).collect();
    }

    /// `exprs` with the numbers of [`Scope::fix_constants`] in place of the unknown constants.
    pub fn with_constant_values(&mut self, exprs: &[Expr]) -> Vec<Expr> {
        match self.constant_values.is_empty() {
            true => exprs.to_vec(),
            false => self.graph.substitute(exprs, &self.constant_values),
        }
    }

    /// The residuals of `lhs = rhs` or of a bare expression: one for each component, and each with
    /// a field in it.
    pub fn equation(&mut self, source: Source) -> Result<Vec<Expr>, Diagnostic> {
        self.read(source, Context::Interior, Lowering::residuals)
    }

    /// A scalar that may use the fields.
    pub fn expression(&mut self, source: Source) -> Result<Expr, Diagnostic> {
        self.read(source, Context::Interior, Lowering::scalar)
    }

    /// A scalar of the coordinates only.
    pub fn formula(&mut self, source: Source) -> Result<Expr, Diagnostic> {
        self.read(source, Context::Formula, Lowering::scalar)
    }

    /// A finite number.
    pub fn constant(&mut self, source: Source) -> Result<f64, Diagnostic> {
        Ok(self.read(source, Context::Constant, Lowering::constant)?.value)
    }

    /// A trial formula in the coordinates and `net` (or `net1`, `net2`, ...). In the result the
    /// fields stand for those outputs of the network.
    pub fn output(&mut self, source: Source) -> Result<Expr, Diagnostic> {
        self.read(source, Context::Output, Lowering::scalar)
    }

    /// A finding of the caller's own, which underlines the whole text. `help` may be empty.
    pub fn diagnostic(
        source: Source,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Diagnostic {
        Fault::new(source.text.trim(), message, help).within(source)
    }

    fn read<'s, 'a, T>(
        &'s mut self,
        source: Source<'a>,
        context: Context,
        lower: impl FnOnce(&mut Lowering<'s, 'a>, &Syntax<'a>) -> Checked<'a, T>,
    ) -> Result<T, Diagnostic> {
        parse::expression(source.text)
            .and_then(|syntax| lower(&mut Lowering::new(self, context), &syntax))
            .map_err(|fault| fault.within(source))
    }
}
