//! A polynomial model and a plain interval of the same function, each of which helps the other.

use crate::Interval;
use crate::lanes::Lanes;
use crate::model::{Model, balls};

/// An enclosure of a function on a cell: a polynomial in variables that run over [-1, 1], plus a
/// remainder. A plain interval is carried beside it, and takes over where no polynomial fits.
#[derive(Clone, Debug)]
pub struct TaylorModel<L: Lanes = f64> {
    pub(crate) model: Model<L>,
    pub(crate) ranges: L::Intervals,
    pub(crate) may_jump: bool,
}

impl<L: Lanes> TaylorModel<L> {
    /// Joins two enclosures of each function. A model that says less than the range is dropped.
    /// Where the range is undefined, the function may be, whatever the model says.
    pub(crate) fn new(model: Option<Model<L>>, ranges: L::Intervals, may_jump: bool) -> Self {
        let Some(mut model) = model else {
            return Self { model: Model::constant(&ranges), ranges, may_jump };
        };
        let bounds = model.range();
        let narrowed =
            |i| if ranges[i].is_defined() { ranges[i].meet(bounds[i]) } else { ranges[i] };
        let (ranges, remainder) = (L::intervals(narrowed), model.remainder);
        let helps = |i: usize| {
            let radius = 0.5 * (ranges[i].upper() - ranges[i].lower());
            ranges[i].is_defined() && bounds[i].is_defined() && remainder.lane(i) < radius
        };
        if !(0..L::COUNT).any(helps) {
            return Self::new(None, ranges, may_jump);
        }
        for lane in (0..L::COUNT).filter(|&lane| !helps(lane)) {
            let set =
                |old: &mut L, new| *old = L::from_fn(|i| if i == lane { new } else { old.lane(i) });
            let (middle, radius) = balls::<f64>(&[ranges[lane]]);
            model.coefficients.iter_mut().for_each(|coefficient| set(coefficient, 0.0));
            set(&mut model.coefficients[0], middle);
            set(&mut model.remainder, radius);
        }
        Self { model, ranges, may_jump }
    }

    /// Whether the polynomial may be other than constant.
    pub(crate) fn varies(&self) -> bool {
        self.model.coefficients.len() > 1
    }
}

impl TaylorModel {
    /// A number that is known to lie in `value`.
    pub fn constant(value: Interval) -> Self {
        Self::new(None, [value], false)
    }

    /// Holds every value on the cell.
    pub fn range(&self) -> Interval {
        self.ranges[0]
    }

    /// True only if the function is defined and continuous on the whole cell.
    pub fn is_continuous(&self) -> bool {
        self.range().is_defined() && !self.may_jump
    }

    /// An interval and a slope for each of the first `variables`. At each point of the cell, the
    /// function minus the sum of the slopes times their variables lies in the interval.
    pub fn linear_form(&self, variables: usize) -> (Interval, Vec<f64>) {
        let slope = |index| self.model.coefficients.get(index).copied().unwrap_or(0.0);
        (self.model.range_from(variables + 1)[0], (1..=variables).map(slope).collect())
    }
}
