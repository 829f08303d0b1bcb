//! The neurons of a layer, eight at a time.

use std::convert::Infallible;

use pinn_expr::{Arithmetic, Number, Op};

use crate::lanes::{Eight, Lanes, sum_of_eight, vectorised};
use crate::model::{Model, vectorised_size};
use crate::rounding::ROUNDING;
use crate::taylor::is_plain;
use crate::{Interval, Taylor, TaylorModel};

/// The enclosures of eight functions on one cell.
pub type Bundle = TaylorModel<Eight>;

impl Bundle {
    /// How many functions it holds.
    pub const LANES: usize = Eight::COUNT;

    /// `models` in order. The last bundle is filled up with zeros.
    pub fn pack(models: &[TaylorModel]) -> Vec<Self> {
        let zero = TaylorModel::constant(Interval::ZERO);
        let bundle = |models: &[TaylorModel]| {
            let lane = |i: usize| models.get(i).unwrap_or(&zero);
            Self {
                model: Model::pack(|i| &lane(i).model),
                ranges: Eight::intervals(|i| lane(i).range()),
                may_jump: models.iter().any(|lane| lane.may_jump),
            }
        };
        models.chunks(Self::LANES).map(bundle).collect()
    }

    /// One of the functions.
    pub fn lane(&self, index: usize) -> TaylorModel {
        let model = self.model.lane(index);
        TaylorModel { model, ranges: [self.ranges[index]], may_jump: self.may_jump }
    }
}

/// The arithmetic of [`Bundle`]s.
#[derive(Clone, Copy, Debug)]
pub struct Bundled<'a>(pub &'a Taylor);

impl Arithmetic for Bundled<'_> {
    type Value = Bundle;
    type Error = Infallible;

    fn number(&self, number: &Number, nearest: f64) -> Result<Bundle, Infallible> {
        Ok(Bundle::new(None, [Interval::literal(number, nearest); Bundle::LANES], false))
    }

    fn pi(&self) -> Result<Bundle, Infallible> {
        Ok(Bundle::new(None, [Interval::PI; Bundle::LANES], false))
    }

    fn apply(&self, op: Op, operands: &[&Bundle]) -> Result<Bundle, Infallible> {
        if is_plain(op) {
            return Ok(self.0.plain(op, operands[0], operands[operands.len() - 1]));
        }
        let alone = |index| {
            let operands: Vec<_> = operands.iter().map(|bundle| bundle.lane(index)).collect();
            self.0.operate(op, &operands.iter().collect::<Vec<_>>())
        };
        Ok(Bundle::pack(&(0..Bundle::LANES).map(alone).collect::<Vec<_>>()).remove(0))
    }
}

/// A matrix and a bias of exact weights.
#[derive(Clone, Debug)]
pub struct Affine {
    /// For each bundle of outputs, its bias and its weights for each bundle of inputs.
    columns: Vec<(Eight, Vec<[Eight; Bundle::LANES]>)>,
}

impl Affine {
    /// `matrix` has a row for each input, as long as `bias`. The lanes past the last output get the
    /// value 1, where no activation has a kink.
    pub fn new(matrix: &[f64], bias: &[f64]) -> Self {
        let lanes =
            |row: &[f64], first, filler| Eight::from_fn(|i| *row.get(first + i).unwrap_or(&filler));
        let column = |first| {
            let block = |rows: &[f64]| {
                std::array::from_fn(|i| {
                    lanes(rows.chunks(bias.len()).nth(i).unwrap_or(&[]), first, 0.0)
                })
            };
            (
                lanes(bias, first, 1.0),
                matrix.chunks(Bundle::LANES * bias.len()).map(block).collect(),
            )
        };
        Self { columns: (0..bias.len()).step_by(Bundle::LANES).map(column).collect() }
    }

    /// The outputs. An undefined input has an infinite remainder, which no weight makes finite.
    ///
    /// # Panics
    /// If `inputs` are not as many as the rows need.
    pub fn apply(&self, inputs: &[Bundle], with_bias: bool) -> Vec<Bundle> {
        let terms = inputs.iter().map(|input| input.model.coefficients.len()).max().unwrap_or(1);
        let may_jump = inputs.iter().any(|input| input.may_jump);
        // What a weight of 1 brings in: the remainder, a product and three additions.
        let error = |Bundle { model, .. }: &Bundle| {
            let rounding = vectorised_size(&model.coefficients) * Eight::splat(4.0 * ROUNDING);
            (model.remainder + rounding).above(terms + 2)
        };
        let errors: Vec<_> = inputs.iter().map(error).collect();
        let output = |(bias, blocks): &(Eight, Vec<_>)| {
            assert_eq!(blocks.len(), inputs.len(), "one row for each input");
            let mut coefficients = vec![Eight::splat(0.0); terms];
            if with_bias {
                coefficients[0] = *bias;
            }
            let remainder = vectorised(
                #[inline(always)]
                || accumulate(&mut coefficients, inputs, &errors, blocks),
            );
            let model = Model { coefficients, remainder };
            let ranges = model.range();
            Bundle::new(Some(model), ranges, may_jump)
        };
        self.columns.iter().map(output).collect()
    }
}

/// Adds the weighted inputs to `sums`, and bounds the error. Each running sum is off by one more
/// rounding of itself.
#[inline(always)]
fn accumulate(
    sums: &mut [Eight],
    inputs: &[Bundle],
    errors: &[Eight],
    blocks: &[[Eight; Bundle::LANES]],
) -> Eight {
    let [mut carried, mut running] = [Eight::splat(0.0); 2];
    for ((input, error), &weights) in inputs.iter().zip(errors).zip(blocks) {
        for (sum, terms) in sums.iter_mut().zip(&input.model.coefficients) {
            *sum = *sum
                + sum_of_eight(
                    #[inline(always)]
                    |i| weights[i] * Eight::splat(terms.lane(i)),
                );
            running = running + sum.size();
        }
        carried = carried
            + sum_of_eight(
                #[inline(always)]
                |i| weights[i].size() * Eight::splat(error.lane(i)),
            );
    }
    let rounding = running.above(inputs.len() * sums.len()) * Eight::splat(ROUNDING);
    (carried + rounding).above(inputs.len() + 6)
}
