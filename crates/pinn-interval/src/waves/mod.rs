//! Sums of many sine waves of the same inputs, expanded directly.
//!
//! On a cell the argument of a wave is its phase plus the sum of `w[v] x[v]`, so its coefficient of
//! the monomial `x^b` is `w^b/b!` times the sine or cosine of the phase. With its *reach* the sum of
//! the `|w[v]|`, its terms of degree `k` sum to at most `reach^k/k!`, and Lagrange's remainder is at
//! most the next such term.

mod double;
mod moments;

use double::{Double, sines};
use moments::{Step, additions, moments, steps};

use crate::basis::Basis;
use crate::model::Model;
use crate::rounding::{ROUNDING, above};
use crate::{Interval, Taylor, TaylorModel};

/// The remainder of an input moves its variable by at most this; see [`Input`].
const MOST_DRIFT: f64 = 0.01;
/// `(1 + MOST_DRIFT)^MAX_ORDER` is below this.
const MOST_SWELLING: f64 = 1.4;
/// The terms of a phase sum to at most this in size, as [`sines`] needs.
const MOST_PHASE: f64 = 1e6;
/// Bounds the error of the constant term of a wave, in phase, sine, amplitude and sum together.
const CONSTANT_ERROR: f64 = 1e-19;
/// An amplitude has at most nine factors of at most this size, which bounds how far they can
/// multiply an underflow up.
const MOST_FACTOR: f64 = 1e20;
/// Bounds all that underflow loses.
const UNDERFLOW: f64 = 1e-140;
/// By the number of variables, the size of the higher terms below which their rounding is not taken
/// to fall. That shows a search where smaller cells would cost more than they gain.
const LEAST_GROWTH: [f64; 4] = [0.0, 1.0 / 32.0, 0.25, 1.0];

/// Waves `sin(offset + frequencies . inputs)` with exact numbers, and some sums of them.
#[derive(Clone, Debug)]
pub struct Waves {
    /// By input, then by wave.
    frequencies: Vec<Vec<f64>>,
    offsets: Vec<f64>,
    sums: Vec<Sum>,
}

/// The sum over the waves of `amplitude * sin(argument + quarter_turns * pi/2)`, plus a constant.
#[derive(Clone, Debug)]
struct Sum {
    amplitudes: Vec<Double>,
    quarter_turns: usize,
    constant: f64,
    range: Interval,
}

/// An input that is `centre + slope * x` for one variable `x`, but for a remainder.
///
/// The remainder changes a sum of waves by far less than it changes each, if they cancel. So a small
/// one is taken to move `x` by its `drift`. Any other is `loose`, and multiplies the sum's derivative.
struct Input {
    centre: f64,
    /// The variable and the slope.
    along: Option<(usize, f64)>,
    drift: f64,
    loose: f64,
}

/// One wave on a cell.
struct Wave {
    /// The sine of its phase, turned by 0 to 3 quarters.
    sines: [Double; 4],
    /// Bounds the error of its polynomial, for an amplitude of 1.
    error: f64,
    /// If not, it changes too fast for a polynomial, and is all error.
    is_kept: bool,
}

impl Input {
    fn of(input: &TaylorModel, basis: &Basis) -> Option<Self> {
        let Model { coefficients, remainder } = &input.model;
        let mut terms = coefficients[1..].iter().copied().enumerate().filter(|term| term.1 != 0.0);
        let along = terms.next();
        let is_linear = terms.next().is_none() && along.is_none_or(|term| term.0 < basis.variables);
        let (drift, loose) = match along.map(|(_, slope)| above(remainder / slope.abs(), 1)) {
            Some(drift) if drift <= MOST_DRIFT => (drift, 0.0),
            _ => (0.0, *remainder),
        };
        let centre = coefficients[0];
        (is_linear && input.range().is_defined()).then_some(Self { centre, along, drift, loose })
    }
}

impl Waves {
    /// With `frequencies` by input and then by wave, and no sums yet.
    pub fn new(frequencies: Vec<Vec<f64>>, offsets: Vec<f64>) -> Self {
        Self { frequencies, offsets, sums: Vec::new() }
    }

    /// Adds the derivative along `inputs` of the sum of `constant` and the waves times `weights`,
    /// each turned by `quarter_turns`. `None` past eight derivatives, or if a number is immense.
    pub fn with_sum(
        mut self,
        weights: &[f64],
        constant: f64,
        quarter_turns: usize,
        inputs: &[usize],
    ) -> Option<Self> {
        let amplitude = |(j, &weight): (usize, &f64)| {
            let mut factors = inputs.iter().map(|&i| self.frequencies[i][j]).chain([weight]);
            factors.try_fold(Double::of(1.0), |product, factor| {
                (factor.abs() <= MOST_FACTOR).then(|| product * Double::of(factor))
            })
        };
        let amplitudes: Vec<_> =
            weights.iter().enumerate().map(amplitude).collect::<Option<_>>()?;
        let height = amplitudes.iter().map(|amplitude| amplitude.high.abs()).sum::<f64>();
        let constant = if inputs.is_empty() { constant } else { 0.0 };
        let range = Interval::ball(constant, above(height + UNDERFLOW, amplitudes.len() + 3));
        let quarter_turns = quarter_turns + inputs.len();
        self.sums.push(Sum { amplitudes, quarter_turns, constant, range });
        (inputs.len() <= 8 && weights.len() == self.offsets.len()).then_some(self)
    }

    /// Each sum on the cell of `inputs`. `None` unless each input is constant or linear in a
    /// variable of its own, and the phases are moderate.
    pub fn on(&self, taylor: &Taylor, inputs: &[TaylorModel]) -> Option<Vec<TaylorModel>> {
        let (basis, may_jump) = (taylor.basis(), inputs.iter().any(|input| input.may_jump));
        let inputs: Vec<_> = inputs.iter().map(|i| Input::of(i, basis)).collect::<Option<_>>()?;
        let (mut variables, mut drifts) = (Vec::new(), vec![0.0; basis.variables]);
        let mut slopes: Vec<Vec<f64>> = Vec::new();
        for (input, row) in inputs.iter().zip(&self.frequencies) {
            let Some((variable, slope)) = input.along else { continue };
            if variables.contains(&variable) {
                return None;
            }
            variables.push(variable);
            drifts[variable] = input.drift;
            slopes.push(row.iter().map(|frequency| slope * frequency).collect());
        }
        let (waves, order) = self.waves(&inputs, &mut slopes, basis.order)?;
        let steps = steps(&variables, basis, order);
        let weights: Vec<_> =
            self.sums.iter().flat_map(|sum| self.weights(sum, &inputs, &waves)).collect();
        let moments = moments(&slopes, &weights, &steps, 0..waves.len());
        // Where the variables drift, a monomial changes by at most its powers times their drifts,
        // and is at most 1, both times the swelling.
        let change = |step: &Step| {
            let factors = basis.monomials[step.position].factors.iter();
            factors.map(|factor| drifts[factor.variable] * factor.power as f64).sum()
        };
        let changes: Vec<f64> = steps.iter().map(change).collect();
        let model = |(sum, moments): (&Sum, _)| {
            let model = sum.model(&waves, &steps, moments, &changes, basis);
            TaylorModel::new(Some(model), [sum.range], may_jump)
        };
        let each = moments.len() / self.sums.len().max(1);
        Some(self.sums.iter().zip(moments.chunks(each.max(1))).map(model).collect())
    }

    /// The waves on a cell, and the order past which all their terms are lost in rounding, if that
    /// is below the `most`. Those that are not kept lose their `slopes`.
    fn waves(
        &self,
        inputs: &[Input],
        slopes: &mut [Vec<f64>],
        most: usize,
    ) -> Option<(Vec<Wave>, usize)> {
        let reach =
            |j: usize| slopes.iter().map(|row| row[j].abs()).sum::<f64>() * (1.0 + MOST_DRIFT);
        let reaches: Vec<_> =
            (0..self.offsets.len()).map(|j| above(reach(j), slopes.len() + 2)).collect();
        let (longest, mut term) = (reaches.iter().copied().fold(0.0, f64::max), 1.0);
        let is_enough = |&order: &usize| {
            term *= longest / (order + 1) as f64;
            term < ROUNDING / 64.0
        };
        let order = (0..most).find(is_enough).unwrap_or(most);
        let phases: Vec<_> =
            (0..reaches.len()).map(|j| self.phase(inputs, j)).collect::<Option<_>>()?;
        let (least, mut waves) = (LEAST_GROWTH[slopes.len().min(3)], Vec::new());
        for (j, (sines, reach)) in sines(&phases).into_iter().zip(reaches).enumerate() {
            waves.push(
                match self.error(inputs, j, reach.is_finite().then_some(reach)?, order, least) {
                    Some(error) => Wave { sines, error, is_kept: true },
                    None => {
                        slopes.iter_mut().for_each(|row| row[j] = 0.0);
                        Wave { sines: Default::default(), error: 1.0, is_kept: false }
                    }
                },
            );
        }
        Some((waves, order))
    }

    /// The argument of wave `j` at the centre of the cell, unless it is immense.
    fn phase(&self, inputs: &[Input], j: usize) -> Option<Double> {
        let (mut phase, mut size) = (Double::of(self.offsets[j]), self.offsets[j].abs());
        for (input, row) in inputs.iter().zip(&self.frequencies) {
            phase = phase + Double::of(row[j]) * Double::of(input.centre);
            size += (row[j] * input.centre).abs();
        }
        (size <= MOST_PHASE).then_some(phase)
    }

    /// [`Wave::error`], unless wave `j` changes too fast for a polynomial.
    fn error(
        &self,
        inputs: &[Input],
        j: usize,
        reach: f64,
        order: usize,
        least: f64,
    ) -> Option<f64> {
        let rates = self.frequencies.iter().map(|row| row[j].abs());
        let loose: f64 = inputs.iter().zip(rates).map(|(input, rate)| rate * input.loose).sum();
        // The summed sizes of the terms from degree 1 to the order, and the size of the next.
        let (mut growth, mut next) = (0.0, reach);
        for k in 2..=order + 1 {
            growth += next;
            next *= reach / k as f64;
        }
        if next > 1.0 || loose > 1.0 {
            return None;
        }
        // A higher term has roundings in its amplitude and its sine, in two products, in the
        // additions and with its scale, and one more covers the error of the sine. Degree `k` has
        // `2k` more, in monomial and factorial, and `k reach^k/k!` sums to at most
        // `reach (1 + growth)`. Rounding the slopes moves the argument by one rounding of the reach.
        let each = f64::from(6 + additions(self.offsets.len()));
        let roundings = growth.max(least) * each + reach * (3.0 + 2.0 * growth);
        let error = next + CONSTANT_ERROR + roundings * ROUNDING;
        // `sin(a + d)` is within `d^2/2` of `sin(a) + d cos(a)`. That cosine has two more roundings
        // in every term, and its constant term is in floats too.
        let of_loose = loose * (2.0 * error + (each + 2.0) * ROUNDING + loose / 2.0);
        Some(above(error + of_loose, 3 * order + 2 * inputs.len() + 16))
    }

    /// What [`moments`] needs for `sum`, and then for each loose input, for the derivative of the
    /// sum along it times its remainder.
    fn weights(&self, sum: &Sum, inputs: &[Input], waves: &[Wave]) -> Vec<[Vec<f64>; 2]> {
        let pair = |turns: usize, factor: &dyn Fn(usize) -> f64| {
            [turns, turns + 1].map(|turns| {
                let weight =
                    |j: usize| sum.amplitudes[j].high * waves[j].sines[turns % 4].high * factor(j);
                (0..waves.len()).map(|j| if waves[j].is_kept { weight(j) } else { 0.0 }).collect()
            })
        };
        let loose = inputs.iter().zip(&self.frequencies).filter(|(input, _)| input.loose > 0.0);
        let derivatives =
            loose.map(|(input, row)| pair(sum.quarter_turns + 1, &|j| row[j] * input.loose));
        std::iter::once(pair(sum.quarter_turns, &|_| 1.0)).chain(derivatives).collect()
    }
}

impl Sum {
    /// From the `moments` of its [`Waves::weights`], and by step the `changes` that drift may cause.
    fn model(
        &self,
        waves: &[Wave],
        steps: &[Step],
        moments: &[f64],
        changes: &[f64],
        basis: &Basis,
    ) -> Model {
        let mut coefficients =
            vec![0.0; steps.iter().map(|step| step.position + 1).max().unwrap_or(1)];
        let mut moved = 0.0;
        for ((step, moment), change) in steps.iter().zip(moments).zip(changes) {
            coefficients[step.position] = moment * step.scale;
            moved += change * (moment * step.scale).abs();
        }
        let derivatives = steps.iter().cycle().zip(&moments[steps.len()..]);
        moved += derivatives.map(|(step, moment)| (moment * step.scale).abs()).sum::<f64>();

        let (mut constant, mut errors) =
            (Double::of(self.constant), self.constant.abs() * CONSTANT_ERROR);
        for (&amplitude, wave) in self.amplitudes.iter().zip(waves) {
            constant = constant + amplitude * wave.sines[self.quarter_turns % 4];
            errors += amplitude.high.abs() * wave.error;
        }
        coefficients[0] = constant.high;
        let remainder = errors + constant.high.abs() * ROUNDING + MOST_SWELLING * moved + UNDERFLOW;
        let roundings = waves.len() + moments.len() + steps.len() * basis.variables + 10;
        Model { coefficients, remainder: above(remainder, roundings) }
    }
}
