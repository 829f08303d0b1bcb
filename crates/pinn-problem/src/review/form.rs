//! A residual as a sum of coefficients times derivatives of the fields, plus a source.

use std::collections::HashMap;

use pinn_expr::{Derivative, Expr, ExprSet, Graph, Tape, Variable};
use pinn_geometry::Points;

use super::matrix::sum;

/// The value that stands for a field or a constant that is not known yet.
const SOME_VALUE: f64 = 0.137;

/// A point, with its outward normal if it has one.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub point: &'a [f64],
    /// Empty if there is none.
    pub normal: &'a [f64],
}

impl<'a> Site<'a> {
    pub fn at(point: &'a [f64]) -> Self {
        Self { point, normal: &[] }
    }

    pub fn all(points: &'a Points) -> impl Iterator<Item = Self> + Clone {
        let site = |i| Self { point: points.point(i), normal: points.normal(i).unwrap_or(&[]) };
        (0..points.len()).map(site)
    }

    pub fn normal(self, axis: usize) -> f64 {
        self.normal.get(axis).copied().unwrap_or(0.0)
    }

    /// The product of the normal's components along the axes of `derivative`.
    pub fn across(self, derivative: Derivative) -> f64 {
        derivative.axes().map(|axis| self.normal(axis)).product()
    }
}

/// One derivative of one field in a residual.
#[derive(Clone, Copy)]
pub struct Term {
    pub field: usize,
    pub derivative: Derivative,
    pub coefficient: Expr,
    /// Whether the coefficient is free of the fields and of the constants to be fitted.
    pub is_known: bool,
    /// Whether the coefficient holds a coordinate.
    pub varies: bool,
}

impl Term {
    pub fn order(&self) -> usize {
        self.derivative.order()
    }

    pub fn order_along(&self, axis: usize) -> usize {
        self.derivative.order_along(axis)
    }

    /// The axis of a derivative that is taken along only one.
    pub fn pure_axis(&self) -> Option<usize> {
        self.derivative.axes().next().filter(|&axis| self.order_along(axis) == self.order())
    }

    pub fn variable(&self) -> Variable {
        Variable::Field(self.field, self.derivative)
    }
}

/// A tape, and the variables that it reads.
struct Formulas(Tape, Vec<Variable>);

impl Formulas {
    fn new(graph: &mut Graph, outputs: &[Expr]) -> Self {
        let variables = graph.variables(outputs);
        let inputs: Vec<_> = variables.iter().map(|&variable| graph.variable(variable)).collect();
        Self(Tape::new(graph, &inputs, outputs), variables)
    }

    fn at(&self, site: Site) -> Vec<f64> {
        let value = |(index, variable): (usize, &Variable)| match *variable {
            Variable::Coordinate(axis) => site.point[axis],
            Variable::Normal(axis) => site.normal(axis),
            _ => SOME_VALUE / (1 + index) as f64,
        };
        self.0.values(&self.1.iter().enumerate().map(value).collect::<Vec<_>>())
    }
}

/// An equation or a condition, linearised.
pub struct Form {
    pub name: String,
    pub terms: Vec<Term>,
    coefficients: Formulas,
    /// The right side, if the residual is linear and holds no constant to be fitted.
    source: Option<Formulas>,
}

/// The subexpressions among `order` that hold a variable of which `test` is true.
fn holders(graph: &Graph, order: &[Expr], test: impl Fn(Variable) -> bool) -> ExprSet {
    let mut holders = ExprSet::default();
    for &expr in order {
        let mut operands = graph.node(expr).operands().iter();
        if graph.as_variable(expr).is_some_and(&test) || operands.any(|e| holders.contains(e)) {
            holders.insert(expr);
        }
    }
    holders
}

impl Form {
    pub fn new(graph: &mut Graph, name: &str, residual: Expr) -> Self {
        let jets = graph.jets(&[residual]);
        let inputs: Vec<_> = jets.iter().map(|&(field, along)| graph.field(field, along)).collect();
        let coefficients = graph.pull_back(&[(residual, Expr::ONE)], &inputs);
        let zeros: HashMap<_, _> = inputs.iter().map(|&input| (input, Expr::ZERO)).collect();
        let at_rest = graph.substitute(&[residual], &zeros)[0];
        let source = graph.neg(at_rest);

        let order = graph.walk(&[&coefficients[..], &[source]].concat());
        let is_coordinate = |variable| matches!(variable, Variable::Coordinate(_));
        let is_open = |v| !is_coordinate(v) && !matches!(v, Variable::Normal(_));
        let (open, varying) =
            (holders(graph, &order, is_open), holders(graph, &order, is_coordinate));
        // No derivative shows the influence of what an `if` compares.
        let compared = graph.jets(&graph.compared(&[residual]));
        let term = |((field, derivative), coefficient)| Term {
            field,
            derivative,
            coefficient,
            is_known: !open.contains(&coefficient) && !compared.contains(&(field, derivative)),
            varies: varying.contains(&coefficient),
        };
        let mut terms: Vec<Term> = jets.into_iter().zip(coefficients).map(term).collect();
        terms.retain(|term| !term.is_known || graph.constant_value(term.coefficient) != Some(0.0));

        let is_linear = terms.iter().all(|term| term.is_known) && !open.contains(&source);
        let coefficients: Vec<_> = terms.iter().map(|term| term.coefficient).collect();
        Self {
            name: crate::error::excerpt(name),
            terms,
            coefficients: Formulas::new(graph, &coefficients),
            source: is_linear.then(|| Formulas::new(graph, &[source])),
        }
    }

    pub fn is_linear(&self) -> bool {
        self.source.is_some()
    }

    /// Whether it is linear, with coefficients that hold no coordinate.
    pub fn is_uniform(&self) -> bool {
        self.is_linear() && self.terms.iter().all(|term| !term.varies)
    }

    pub fn has_constant_source(&self) -> bool {
        self.source.as_ref().is_some_and(|source| source.1.is_empty())
    }

    pub fn is_homogeneous(&self) -> bool {
        self.has_constant_source() && self.source(Site::at(&[])) == 0.0
    }

    pub fn order(&self) -> usize {
        self.terms.iter().map(Term::order).max().unwrap_or(0)
    }

    pub fn holds(&self, field: usize, derivative: Derivative) -> bool {
        self.terms.iter().any(|term| (term.field, term.derivative) == (field, derivative))
    }

    /// By term. One that is not known gets the value that it has for some small fields.
    pub fn coefficients(&self, site: Site) -> Vec<f64> {
        self.coefficients.at(site)
    }

    /// By term, and NaN where it is not known.
    pub fn known_coefficients(&self, site: Site) -> Vec<f64> {
        let known = |(term, value): (&Term, f64)| if term.is_known { value } else { f64::NAN };
        self.terms.iter().zip(self.coefficients(site)).map(known).collect()
    }

    /// NaN unless it is linear.
    pub fn source(&self, site: Site) -> f64 {
        self.source.as_ref().map_or(f64::NAN, |source| source.at(site)[0])
    }

    /// The factor of the derivative of `field` of this order along the normal, given the
    /// coefficients at `site`.
    pub fn symbol(&self, coefficients: &[f64], site: Site, field: usize, order: usize) -> f64 {
        let terms = self.terms.iter().zip(coefficients);
        let terms = terms.filter(|(term, _)| (term.field, term.order()) == (field, order));
        let parts = terms.map(|(term, value)| (site.across(term.derivative), value));
        sum(parts.filter(|part| part.0 != 0.0).map(|(across, value)| across * value))
    }
}
