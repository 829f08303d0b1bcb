//! Taylor models as an arithmetic for tapes.

use std::convert::Infallible;

use pinn_expr::{Arithmetic, Function, Number, Op};

use crate::Interval;
use crate::basis::Basis;
use crate::elementary::by_squaring;
use crate::intervals::{self, Sector, decide};
use crate::model::Model;
use crate::series::{Curve, Series};

/// The highest order of a model.
pub const MAX_ORDER: usize = 32;

/// An enclosure of a function on a cell: a polynomial in variables that run over [-1, 1], plus a
/// remainder. A plain interval is carried beside it, and takes over where no polynomial fits.
#[derive(Clone, Debug)]
pub struct TaylorModel {
    model: Model,
    range: Interval,
    may_jump: bool,
}

impl TaylorModel {
    /// A number that is known to lie in `value`.
    pub fn constant(value: Interval) -> Self {
        Self { model: Model::constant(value), range: value, may_jump: false }
    }

    /// Joins two enclosures of one function. A model that says less than the range is dropped.
    fn new(model: Option<Model>, range: Interval, may_jump: bool) -> Self {
        let bound = model.as_ref().map_or(Interval::UNDEFINED, Model::range);
        let range = if range.is_defined() { range.meet(bound) } else { range };
        let radius = 0.5 * (range.upper() - range.lower());
        let helps = |model: &Model| bound.is_defined() && model.remainder < radius;
        let model = model.filter(|model| range.is_defined() && helps(model));
        Self { model: model.unwrap_or_else(|| Model::constant(range)), range, may_jump }
    }

    pub(crate) fn model(&self) -> &Model {
        &self.model
    }

    /// Holds every value on the cell.
    pub fn range(&self) -> Interval {
        self.range
    }

    /// True only if the function is defined and continuous on the whole cell.
    pub fn is_continuous(&self) -> bool {
        self.range.is_defined() && !self.may_jump
    }

    /// An interval and a slope for each of the first `variables`. At each point of the cell, the
    /// function minus the sum of the slopes times their variables lies in the interval.
    pub fn linear_form(&self, variables: usize) -> (Interval, Vec<f64>) {
        let slope = |index| self.model.coefficients.get(index).copied().unwrap_or(0.0);
        (self.model.range_from(variables + 1), (1..=variables).map(slope).collect())
    }

    /// The products of `inputs` with a matrix of exact weights that has one row for each of them.
    ///
    /// # Panics
    /// If the matrix is empty, or its size is not a multiple of their number.
    pub fn combinations(inputs: &[Self], matrix: &[f64]) -> Vec<Self> {
        assert!(matrix.len().is_multiple_of(inputs.len()), "one row for each input");
        let models: Vec<_> = inputs.iter().map(|input| &input.model).collect();
        let may_jump = inputs.iter().any(|input| input.may_jump);
        // An undefined input has an infinite remainder, which no weight makes finite.
        let sums = Model::combinations(&models, matrix, matrix.len() / inputs.len());
        let enclose = |model: Model| match model.range() {
            range if range.is_defined() => Self { model, range, may_jump },
            undefined => Self::constant(undefined),
        };
        sums.into_iter().map(enclose).collect()
    }
}

/// The arithmetic of [`TaylorModel`]s of one order. Operands must come from the same arithmetic and
/// the same cell. Order 0 is interval arithmetic that also knows where a function may jump.
#[derive(Debug)]
pub struct Taylor {
    basis: Basis,
    series: Series,
}

impl Taylor {
    /// Models of `order` in this many `variables`. They have `(variables + order) choose order`
    /// terms.
    ///
    /// # Panics
    /// If the order exceeds [`MAX_ORDER`].
    pub fn new(variables: usize, order: usize) -> Self {
        assert!(order <= MAX_ORDER, "the order of a model is at most {MAX_ORDER}");
        Self { basis: Basis::new(variables, order), series: Series::new(order) }
    }

    /// The highest degree of a term.
    pub fn order(&self) -> usize {
        self.basis.order
    }

    /// The number of terms of a model.
    pub fn terms(&self) -> usize {
        self.basis.len()
    }

    /// The number of products of terms in a product of models.
    pub fn products(&self) -> usize {
        self.basis.products.iter().map(Vec::len).sum()
    }

    pub(crate) fn basis(&self) -> &Basis {
        &self.basis
    }

    /// The coordinates of a cell. Variable `i` runs along `spans[i]`, from its low end at -1 to its
    /// high end at 1. Spans past the number of variables are taken as plain intervals.
    pub fn variables(&self, spans: &[Interval]) -> Vec<TaylorModel> {
        let coordinate = |(index, &span)| {
            let fits = index < self.basis.variables && self.basis.len() > 1;
            TaylorModel::new(fits.then(|| Model::variable(index, span)), span, false)
        };
        spans.iter().enumerate().map(coordinate).collect()
    }

    /// [`Arithmetic::apply`], which cannot fail here.
    pub fn operate(&self, op: Op, operands: &[&TaylorModel]) -> TaylorModel {
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        let ranges = std::array::from_fn(|i| operands.get(i).map_or(Interval::ZERO, |a| a.range));
        let range = intervals::range(op, ranges);
        let may_jump = a.may_jump || b.may_jump;
        if op.is_branch() {
            return match self.compare(op, a, b) {
                Some(holds) => operands[if holds { 2 } else { 3 }].clone(),
                None => TaylorModel::new(None, range, true),
            };
        }
        let crosses_cut = op == Op::Call(Function::Atan2) && Sector::of(a.range, b.range).is_none();
        let varies = a.model.coefficients.len() > 1 || b.model.coefficients.len() > 1;
        let model = if varies && range.is_defined() { self.model(op, a, b) } else { None };
        TaylorModel::new(model, range, may_jump || crosses_cut)
    }

    /// Whether the comparison of the branch `op` holds on all of the cell, or on none of it.
    fn compare(&self, op: Op, a: &TaylorModel, b: &TaylorModel) -> Option<bool> {
        decide(op, self.operate(Op::Sub, &[a, b]).range, Interval::ZERO)
    }

    /// The model of an operation that is known to be defined on the cell.
    fn model(&self, op: Op, a: &TaylorModel, b: &TaylorModel) -> Option<Model> {
        let call = |function, a: &TaylorModel| self.operate(Op::Call(function), &[a]);
        let times = |a: &Model, b: &Model| a.times(b, &self.basis);
        Some(match op {
            Op::Neg => a.model.negated(),
            Op::Add => a.model.clone().plus(1.0, &b.model),
            Op::Sub => a.model.clone().plus(-1.0, &b.model),
            Op::Mul => times(&a.model, &b.model),
            Op::Div => times(&a.model, &self.reciprocal(b)),
            Op::PowInt(0) | Op::IfLess | Op::IfLessOrEqual => return None,
            Op::PowInt(n) if n < 0 => by_squaring(self.reciprocal(a), n.unsigned_abs(), times),
            Op::PowInt(n) => by_squaring(a.model.clone(), n.unsigned_abs(), times),
            Op::Pow => {
                call(Function::Exp, &self.operate(Op::Mul, &[b, &call(Function::Log, a)])).model
            }
            Op::Call(Function::Abs) if a.range.lower() >= 0.0 => a.model.clone(),
            Op::Call(Function::Abs) if a.range.upper() <= 0.0 => a.model.negated(),
            Op::Call(Function::Abs) => return None,
            Op::Call(function @ (Function::Min | Function::Max)) => {
                let takes_a = self.compare(Op::IfLessOrEqual, a, b)? == (function == Function::Min);
                if takes_a { a.model.clone() } else { b.model.clone() }
            }
            Op::Call(Function::Atan2) => {
                let angle = |y, x| call(Function::Atan, &self.operate(Op::Div, &[y, x])).model;
                match Sector::of(a.range, b.range)? {
                    Sector::Right => angle(a, b),
                    Sector::Around(axis) => Model::constant(axis).plus(-1.0, &angle(b, a)),
                }
            }
            Op::Call(function) => self.compose(Curve::Call(function), a),
        })
    }

    fn reciprocal(&self, a: &TaylorModel) -> Model {
        match a.model.coefficients.len() {
            1 => Model::constant(Interval::ONE / a.range),
            _ => self.compose(Curve::Reciprocal, a),
        }
    }

    /// Taylor's theorem about a point in the range of `a`, with Lagrange's remainder: the next
    /// coefficient, somewhere in that range, times the next power of the offset.
    fn compose(&self, curve: Curve, a: &TaylorModel) -> Model {
        let centre = a.model.coefficients[0].clamp(a.range.lower(), a.range.upper());
        let (mut coefficients, next) = self.series.expand(curve, centre, a.range);
        let centre = Interval::point(centre);
        let remainder = next * (a.range - centre).powi(coefficients.len() as i32);
        coefficients[0] = coefficients[0] + remainder;
        let offset = a.model.clone().plus(-1.0, &Model::constant(centre));
        let terms = coefficients.into_iter().rev().map(Model::constant);
        let horner = |sum: Model, term| sum.times(&offset, &self.basis).plus(1.0, &term);
        terms.reduce(horner).expect("a series has a constant term")
    }
}

impl Arithmetic for Taylor {
    type Value = TaylorModel;
    type Error = Infallible;

    fn number(&self, number: &Number, nearest: f64) -> Result<TaylorModel, Infallible> {
        Ok(TaylorModel::constant(Interval::literal(number, nearest)))
    }

    fn pi(&self) -> Result<TaylorModel, Infallible> {
        Ok(TaylorModel::constant(Interval::PI))
    }

    fn apply(&self, op: Op, operands: &[&TaylorModel]) -> Result<TaylorModel, Infallible> {
        Ok(self.operate(op, operands))
    }
}
