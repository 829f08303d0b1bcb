//! Sums of many sine waves of the same inputs, expanded directly.
//!
//! On a cell the argument of wave `j` is `phase[j] + sum of w[v][j] x[v]`, so the coefficient of the
//! monomial `x^b` is the sum of `amplitude[j] w[.][j]^b / b!` times the sine or cosine of the phase.
//! With `reach[j]` the sum of the `|w[v][j]|`, the terms of degree `k` of one wave of amplitude 1
//! sum to at most `reach^k/k!`, and Lagrange's remainder is at most the next such term.

use crate::basis::Basis;
use crate::lanes::{Eight, Lanes, sum_of_eight, vectorised};
use crate::model::{Model, balls};
use crate::rounding::{ROUNDING, above, two_sum};
use crate::{Interval, Taylor, TaylorModel};

/// The waves are taken this many at a time, so that their monomials stay in the cache.
const BLOCK: usize = 128;
type Block = [Eight; BLOCK / Eight::COUNT];

/// The remainder of an input moves its variable by at most this; see [`Input`].
const MOST_DRIFT: f64 = 0.01;
/// A phase whose low part may be larger is left to the general method.
const MOST_LOW_PART: f64 = 1e-9;

/// The sum over the waves of `amplitude * sin(argument + quarter_turns * pi/2)`.
#[derive(Clone, Debug)]
pub struct WaveSum {
    amplitudes: Vec<f64>,
    quarter_turns: usize,
    /// Bounds what the rounding of the amplitudes changes.
    doubt: f64,
    range: Interval,
}

impl WaveSum {
    /// With an amplitude for each wave.
    pub fn new(amplitudes: &[Interval], quarter_turns: usize) -> Self {
        let (amplitudes, radii): (Vec<f64>, Vec<f64>) =
            amplitudes.iter().map(|&amplitude| balls::<f64>(&[amplitude])).unzip();
        let doubt = above(radii.iter().sum(), radii.len());
        let height = above(crate::model::size(&amplitudes) + doubt, radii.len() + 1);
        Self { amplitudes, quarter_turns, doubt, range: Interval::new(-height, height) }
    }
}

/// Waves with exact frequencies and offsets, and some sums of them.
#[derive(Clone, Debug)]
pub struct Waves {
    /// By input, then by wave.
    pub frequencies: Vec<Vec<f64>>,
    /// By wave.
    pub offsets: Vec<f64>,
    /// What is wanted.
    pub sums: Vec<WaveSum>,
}

/// An input that is `centre + slope * x` for one variable `x`, but for a remainder.
///
/// A small remainder is the same as moving `x` by its `drift`. That changes the sum of the waves by
/// far less than it changes each of them, if they cancel. Any other is `loose`: an error of phase.
struct Input {
    centre: f64,
    /// The variable and the slope.
    along: Option<(usize, f64)>,
    drift: f64,
    loose: f64,
}

impl Input {
    fn of(model: &Model, basis: &Basis) -> Option<Self> {
        let mut terms = model.coefficients.iter().enumerate().skip(1).filter(|term| *term.1 != 0.0);
        let along = terms.next().map(|(position, &slope)| (position - 1, slope));
        if terms.next().is_some() || along.is_some_and(|(variable, _)| variable >= basis.variables)
        {
            return None;
        }
        let drift = along.map(|(_, slope)| above(model.remainder / slope.abs(), 1));
        let (drift, loose) = match drift {
            Some(drift) if drift <= MOST_DRIFT => (drift, 0.0),
            _ => (0.0, model.remainder),
        };
        Some(Self { centre: model.coefficients[0], along, drift, loose })
    }
}

/// One wave on a cell.
struct Wave {
    /// The sine of its phase, turned by 0 to 3 quarters; zeros if it is left to the remainder.
    turned: [f64; 4],
    /// Bounds the error of its polynomial, for an amplitude of 1.
    error: f64,
    is_kept: bool,
}

/// One monomial. Its parent, with one power less of an input, is the last step of lower degree.
struct Step {
    position: usize,
    degree: usize,
    input: usize,
    /// `1/b!`, with the sign that every second derivative of a sine takes.
    scale: f64,
}

impl Waves {
    /// Each sum on the cell of `inputs`. `None` unless each input is constant or linear in a
    /// variable of its own, and the phases are moderate.
    pub fn on(&self, taylor: &Taylor, inputs: &[TaylorModel]) -> Option<Vec<TaylorModel>> {
        let (basis, may_jump) = (taylor.basis(), inputs.iter().any(|input| input.may_jump));
        let linear = |input: &TaylorModel| {
            Input::of(&input.model, basis).filter(|_| input.range().is_defined())
        };
        let inputs: Vec<_> = inputs.iter().map(linear).collect::<Option<_>>()?;
        let mut drifts = vec![None; basis.variables];
        for input in &inputs {
            if input
                .along
                .is_some_and(|(variable, _)| drifts[variable].replace(input.drift).is_some())
            {
                return None;
            }
        }
        let reaches: Vec<_> = (0..self.offsets.len()).map(|j| self.reach(&inputs, j)).collect();
        let order = needed_order(reaches.iter().copied().fold(0.0, f64::max), basis.order);
        let wave = |(j, &reach)| self.wave(&inputs, j, reach, order);
        let waves: Vec<_> = reaches.iter().enumerate().map(wave).collect::<Option<_>>()?;
        let steps = steps(&inputs, basis, order);
        let moments = self.moments(&inputs, &waves, &steps, 0..waves.len().div_ceil(BLOCK));
        let terms = steps.iter().map(|step| step.position + 1).max().unwrap_or(1);
        let model = |(sum, moments): (&WaveSum, &[f64])| {
            let mut coefficients = vec![0.0; terms];
            // Where the variables drift, a monomial changes by at most the sum of its powers times
            // their drifts, times `(1 + MOST_DRIFT)^MAX_ORDER < 1.4`.
            let mut drifted = 0.0;
            for (step, moment) in steps.iter().zip(moments) {
                coefficients[step.position] = moment * step.scale;
                for factor in &basis.monomials[step.position].factors {
                    let drift = drifts[factor.variable].unwrap_or(0.0) * factor.power as f64;
                    drifted += 1.4 * drift * coefficients[step.position].abs();
                }
            }
            let errors = sum.amplitudes.iter().zip(&waves).map(|(a, wave)| a.abs() * wave.error);
            // The last term covers underflow in the moments, which no amplitude scales down.
            let remainder = errors.sum::<f64>() + drifted + sum.doubt + 1e-280;
            let remainder = above(remainder, waves.len() + steps.len() * basis.variables + 8);
            TaylorModel::new(Some(Model { coefficients, remainder }), [sum.range], may_jump)
        };
        Some(self.sums.iter().zip(moments.chunks(steps.len())).map(model).collect())
    }

    /// Bounds how far the argument of wave `j` gets from its phase, drift included.
    fn reach(&self, inputs: &[Input], j: usize) -> f64 {
        let part = |(input, row): (&Input, &Vec<f64>)| input.along.map_or(0.0, |a| a.1 * row[j]);
        let sum: f64 = inputs.iter().zip(&self.frequencies).map(part).map(f64::abs).sum();
        above(sum * (1.0 + MOST_DRIFT), inputs.len() + 2)
    }

    fn wave(&self, inputs: &[Input], j: usize, reach: f64, order: usize) -> Option<Wave> {
        // The phase is `high + low`, with the error of every product and sum in `low`.
        let (mut high, mut low, mut low_size, mut loose) = (self.offsets[j], 0.0, 0.0, 0.0);
        for (input, row) in inputs.iter().zip(&self.frequencies) {
            let product = row[j] * input.centre;
            let product_error = row[j].mul_add(input.centre, -product);
            let (sum, sum_error) = two_sum(high, product);
            (high, low) = (sum, low + (product_error + sum_error));
            low_size += product_error.abs() + sum_error.abs();
            loose += row[j].abs() * input.loose;
        }
        if !(low_size <= MOST_LOW_PART && high.is_finite() && reach.is_finite()) {
            return None;
        }
        let (mut term, mut growth) = (1.0, 0.0);
        for k in 1..=order + 1 {
            growth += term;
            term *= reach / k as f64;
        }
        if term > 1.0 || loose > 1.0 {
            return Some(Wave { turned: [0.0; 4], error: 1.0, is_kept: false });
        }
        let (sine, cosine) = pxfm::f_sincos(high);
        let (sine, cosine) = (sine + low * cosine, cosine - low * sine);
        // In roundings: the library's two steps, the sum with the low part, and a last one for the
        // square of that part and its own error; two products, for the weight and with the monomial;
        // the additions; and the scale. A term of degree `k` has `2k` more, in its monomial and its
        // factorial, and `k reach^k/k!` sums to at most `reach * growth`. Rounding each `w` moves
        // the argument by one rounding of the reach.
        let additions = 7 + self.offsets.len().div_ceil(BLOCK).next_power_of_two().ilog2();
        let roundings = growth * (f64::from(4 + 2 + additions + 1) + 2.0 * reach) + reach;
        let error = above(term + loose + roundings * ROUNDING, 3 * order + inputs.len() + 10);
        Some(Wave { turned: [sine, cosine, -sine, -cosine], error, is_kept: true })
    }

    /// For each sum and each step, the sum over these `blocks` of the amplitudes, times the sine or
    /// cosine, times the monomial of the `w`. They are added in pairs, to keep the rounding low.
    fn moments(
        &self,
        inputs: &[Input],
        waves: &[Wave],
        steps: &[Step],
        blocks: std::ops::Range<usize>,
    ) -> Vec<f64> {
        if blocks.len() > 1 {
            let middle = blocks.start + blocks.len() / 2;
            let [left, right] = [blocks.start..middle, middle..blocks.end]
                .map(|half| self.moments(inputs, waves, steps, half));
            return left.iter().zip(right).map(|(a, b)| a + b).collect();
        }
        let block = |value: &dyn Fn(usize) -> f64| -> Block {
            let kept =
                |j: usize| if waves.get(j).is_some_and(|w| w.is_kept) { value(j) } else { 0.0 };
            let first = blocks.start * BLOCK;
            std::array::from_fn(|row| Eight::from_fn(|i| kept(first + row * Eight::COUNT + i)))
        };
        let slopes = |(input, row): (&Input, &Vec<f64>)| {
            block(&|j| input.along.map_or(0.0, |(_, slope)| slope * row[j]))
        };
        let weights = |sum: &WaveSum| {
            [0, 1].map(|odd| {
                block(&|j| sum.amplitudes[j] * waves[j].turned[(sum.quarter_turns + odd) % 4])
            })
        };
        let slopes: Vec<_> = inputs.iter().zip(&self.frequencies).map(slopes).collect();
        let weights: Vec<_> = self.sums.iter().map(weights).collect();
        vectorised(
            #[inline(always)]
            || block_moments(&slopes, &weights, steps),
        )
    }
}

/// [`Waves::moments`] of one block. No term goes through more than seven additions.
#[inline(always)]
fn block_moments(slopes: &[Block], weights: &[[Block; 2]], steps: &[Step]) -> Vec<f64> {
    let mut moments = vec![0.0; weights.len() * steps.len()];
    // By degree, the monomial of the last step that had it.
    let mut monomials = [[Eight::splat(1.0); _]; crate::MAX_ORDER + 1];
    for (index, step) in steps.iter().enumerate() {
        if let [.., parent, monomial] = &mut monomials[..=step.degree] {
            for ((new, old), slope) in monomial.iter_mut().zip(&*parent).zip(&slopes[step.input]) {
                *new = *old * *slope;
            }
        }
        let monomial: &Block = &monomials[step.degree];
        for (sum, weights) in weights.iter().enumerate() {
            let weights = &weights[step.degree % 2];
            let lanes = sum_of_eight(
                #[inline(always)]
                |i| monomial[i] * weights[i] + monomial[i + 8] * weights[i + 8],
            );
            moments[sum * steps.len() + index] = sum_of_eight(
                #[inline(always)]
                |i| lanes.lane(i),
            );
        }
    }
    moments
}

/// The least order, up to `most`, past which the terms of every wave are lost in rounding.
fn needed_order(reach: f64, most: usize) -> usize {
    let mut term = 1.0;
    let is_enough = |&order: &usize| {
        term *= reach / (order + 1) as f64;
        term < ROUNDING
    };
    (0..most).find(is_enough).unwrap_or(most)
}

/// Every monomial up to `order` in the variables of `inputs`, depth first.
fn steps(inputs: &[Input], basis: &Basis, order: usize) -> Vec<Step> {
    let mut steps = Vec::new();
    // Each with the power of its input.
    let mut pending = vec![(Step { position: 0, degree: 0, input: 0, scale: 1.0 }, 0)];
    while let Some((step, power)) = pending.pop() {
        for input in (step.input..inputs.len()).filter(|_| step.degree < order) {
            let Some((variable, _)) = inputs[input].along else { continue };
            let power = if input == step.input { power + 1 } else { 1 };
            let sign = if step.degree % 2 == 1 { -1.0 } else { 1.0 };
            let position = basis.products[variable + 1][step.position] as usize;
            let scale = sign * step.scale / f64::from(power);
            pending.push((Step { position, degree: step.degree + 1, input, scale }, power));
        }
        steps.push(step);
    }
    steps
}
