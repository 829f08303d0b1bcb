//! Unknown constants, and the measurements that they are fitted to.

use std::sync::Arc;

use pinn_expr::{Expr, Variable};
use pinn_geometry::Points;

use crate::document::{Document, Item, Origin, Value};
use crate::{Problem, ProblemError, Reference, read};

/// An entry of `[fit]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Constant {
    /// As it was written.
    pub name: String,
    /// The number that stands in its place in the problem's expressions: the starting value, or in
    /// a solution's problem the fitted one.
    pub value: f64,
}

/// What all the `data` files say of one field.
#[derive(Clone, Debug)]
pub struct Measurements {
    /// The field's index.
    pub field: usize,
    /// Where it was measured. There is at least one.
    pub points: Points,
    /// One for each point.
    pub values: Vec<f64>,
}

/// The `data` files, and their contents by field.
#[derive(Debug, Default)]
pub(crate) struct Data {
    pub files: Vec<Arc<Reference>>,
    pub measured: Vec<Measurements>,
}

impl Data {
    pub fn new(files: Vec<Arc<Reference>>, dimension: usize, fields: usize) -> Self {
        let of_field = |field| {
            let (mut points, mut values) = (Points::new(dimension), Vec::new());
            for file in &files {
                for &(row, value) in file.known(field) {
                    points.push(file.points().point(row));
                    values.push(value);
                }
            }
            (!values.is_empty()).then_some(Measurements { field, points, values })
        };
        Self { measured: (0..fields).filter_map(of_field).collect(), files }
    }
}

impl Problem {
    /// The constants of `[fit]`, in the order written.
    pub fn fit(&self) -> &[Constant] {
        &self.fit
    }

    /// The measurements of `data`, for each field that has any.
    pub fn data(&self) -> &[Measurements] {
        &self.data.measured
    }

    /// Whether it has unknown constants or measurements.
    pub fn is_inverse(&self) -> bool {
        !(self.fit.is_empty() && self.data().is_empty())
    }

    /// The residuals of [`Problem::rows`], with a [`Variable::Constant`] for each of
    /// [`Problem::fit`] instead of its value.
    pub fn rows_with_constants(&self) -> Vec<Expr> {
        let periodic = self.periodic.iter().flat_map(|periodic| &periodic.matched);
        self.with_constants.iter().chain(periodic).copied().collect()
    }

    /// For each of [`Problem::fit`], the derivative of each of [`Problem::rows`] by it, at the
    /// constants' values. They belong to [`Problem::graph`].
    pub fn slopes(&self) -> &[Vec<Expr>] {
        &self.slopes
    }

    /// Whether the residual with this index in [`Problem::rows`] holds any of [`Problem::fit`].
    pub fn holds_constant(&self, row: usize) -> bool {
        let is_constant = |variable: &Variable| matches!(variable, Variable::Constant(_));
        let holds = |&residual| self.graph().variables(&[residual]).iter().any(is_constant);
        !self.fit.is_empty() && self.with_constants.get(row).is_some_and(holds)
    }

    /// The same problem with these in place of [`Problem::data`], for a fit that draws a trial
    /// function through them.
    pub fn with_data(&self, measured: Vec<Measurements>) -> Self {
        Self {
            data: Arc::new(Data { files: Vec::new(), measured }),
            analyses: Arc::default(),
            ..self.clone()
        }
    }

    /// The same problem with these values for [`Problem::fit`], which must be finite. Every
    /// expression of this one stays valid.
    pub fn with_fitted(&self, values: &[f64]) -> Result<Self, ProblemError> {
        let mut document = Document::clone(&self.document);
        for (constant, value) in self.fit.iter().zip(values) {
            let item = Item { value: Value::Number(format!("{value:?}")), origin: Origin::Builder };
            document.set(&format!("fit.{}", constant.name), item);
        }
        read::with_values(Self {
            document: Arc::new(document),
            analyses: Arc::default(),
            ..self.clone()
        })
    }
}
