//! Taylor models as an arithmetic for tapes.

use std::convert::Infallible;

use pinn_expr::{Arithmetic, Function, Number, Op};

use crate::basis::Basis;
use crate::elementary::by_squaring;
use crate::intervals::{self, Sector, decide};
use crate::lanes::Lanes;
use crate::model::Model;
use crate::series::{Curve, Series};
use crate::{Interval, TaylorModel};

/// The highest order of a model.
pub const MAX_ORDER: usize = 32;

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
            TaylorModel::new(fits.then(|| Model::variable(index, span)), [span], false)
        };
        spans.iter().enumerate().map(coordinate).collect()
    }

    /// [`Arithmetic::apply`], which cannot fail here.
    pub fn operate(&self, op: Op, operands: &[&TaylorModel]) -> TaylorModel {
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        if is_plain(op) {
            return self.plain(op, a, b);
        }
        let ranges = std::array::from_fn(|i| operands.get(i).map_or(Interval::ZERO, |a| a.range()));
        let range = intervals::range(op, ranges);
        if op.is_branch() {
            return match self.compare(op, a, b) {
                Some(holds) => operands[if holds { 2 } else { 3 }].clone(),
                None => TaylorModel::new(None, [range], true),
            };
        }
        let crosses_cut =
            op == Op::Call(Function::Atan2) && Sector::of(a.range(), b.range()).is_none();
        let has_model = (a.varies() || b.varies()) && range.is_defined();
        let model = if has_model { self.piecewise(op, a, b) } else { None };
        TaylorModel::new(model, [range], a.may_jump || b.may_jump || crosses_cut)
    }

    /// An operation for which [`is_plain`] holds, in every lane. With one operand, `b` is `a`.
    pub(crate) fn plain<L: Lanes>(
        &self,
        op: Op,
        a: &TaylorModel<L>,
        b: &TaylorModel<L>,
    ) -> TaylorModel<L> {
        let zero = Interval::ZERO;
        let ranges = L::intervals(|i| intervals::range(op, [a.ranges[i], b.ranges[i], zero, zero]));
        let times = |a: &Model<L>, b: &Model<L>| a.times(b, &self.basis, self.order());
        let model = || match op {
            Op::Neg => a.model.negated(),
            Op::Add => a.model.clone().plus(1.0, &b.model),
            Op::Sub => a.model.clone().plus(-1.0, &b.model),
            Op::Mul => times(&a.model, &b.model),
            Op::Div => times(&a.model, &self.reciprocal(b)),
            Op::PowInt(n) if n < 0 => by_squaring(self.reciprocal(a), n.unsigned_abs(), times),
            Op::PowInt(n) if n > 0 => by_squaring(a.model.clone(), n.unsigned_abs(), times),
            Op::Call(function) => self.compose(Curve::Call(function), a),
            _ => Model::constant(&ranges),
        };
        let model = (a.varies() || b.varies()).then(model);
        TaylorModel::new(model, ranges, a.may_jump || b.may_jump)
    }

    /// Whether the comparison of the branch `op` holds on all of the cell, or on none of it.
    fn compare(&self, op: Op, a: &TaylorModel, b: &TaylorModel) -> Option<bool> {
        decide(op, self.plain(Op::Sub, a, b).range(), Interval::ZERO)
    }

    /// The model of an operation that is not plain, and is known to be defined on the cell.
    fn piecewise(&self, op: Op, a: &TaylorModel, b: &TaylorModel) -> Option<Model> {
        let call = |function, a: &TaylorModel| self.plain(Op::Call(function), a, a);
        Some(match op {
            Op::Pow => call(Function::Exp, &self.plain(Op::Mul, b, &call(Function::Log, a))).model,
            Op::Call(Function::Abs) if a.range().lower() >= 0.0 => a.model.clone(),
            Op::Call(Function::Abs) if a.range().upper() <= 0.0 => a.model.negated(),
            Op::Call(function @ (Function::Min | Function::Max)) => {
                let takes_a = self.compare(Op::IfLessOrEqual, a, b)? == (function == Function::Min);
                if takes_a { a.model.clone() } else { b.model.clone() }
            }
            Op::Call(Function::Atan2) => {
                let angle = |y, x| call(Function::Atan, &self.plain(Op::Div, y, x)).model;
                match Sector::of(a.range(), b.range())? {
                    Sector::Right => angle(a, b),
                    Sector::Around(axis) => Model::constant(&[axis]).plus(-1.0, &angle(b, a)),
                }
            }
            _ => return None,
        })
    }

    fn reciprocal<L: Lanes>(&self, a: &TaylorModel<L>) -> Model<L> {
        match a.varies() {
            true => self.compose(Curve::Reciprocal, a),
            false => Model::constant(&L::intervals(|i| Interval::ONE / a.ranges[i])),
        }
    }

    /// Taylor's theorem about a point in the range of `a`, with a remainder in Lagrange's form: a
    /// factor that [`Series::expand`] encloses, times the next power of the offset.
    fn compose<L: Lanes>(&self, curve: Curve, a: &TaylorModel<L>) -> Model<L> {
        let (spans, middle) = (&a.ranges, a.model.coefficients[0]);
        let centre = L::from_fn(|i| middle.lane(i).clamp(spans[i].lower(), spans[i].upper()));
        let (coefficients, next) = self.series.expand(curve, centre, spans);
        let reach = |i| (spans[i] - Interval::point(centre.lane(i))).powi(self.order() as i32 + 1);
        let lagrange = Model::constant(&L::intervals(|i| next[i] * reach(i)));
        let constant = |(middle, remainder)| Model { coefficients: vec![middle], remainder };
        let offset = a.model.clone().plus(-1.0, &constant((centre, L::splat(0.0))));
        let mut terms = coefficients.into_iter().rev().map(constant);
        let highest = terms.next().expect("a series has a constant term");
        // What is yet to be multiplied by `k` offsets can do without its `k` highest degrees.
        let horner =
            |sum: Model<L>, (term, order)| sum.times(&offset, &self.basis, order).plus(1.0, &term);
        terms.zip(1..).fold(highest, horner).plus(1.0, &lagrange)
    }
}

/// Whether `op` is smooth wherever it is defined, so that no lane needs a decision of its own.
pub(crate) fn is_plain(op: Op) -> bool {
    match op {
        Op::Call(function) => function.arity() == 1 && !function.has_kink(),
        _ => op != Op::Pow && !op.is_branch(),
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
