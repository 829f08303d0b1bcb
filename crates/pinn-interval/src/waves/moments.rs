//! Weighted sums over the waves of the monomials of their slopes: the inner loop of a sine layer.

use std::ops::Range;

use crate::basis::Basis;
use crate::lanes::{Eight, Lanes, sum_of_eight, vectorised};

/// The waves are taken this many at a time, so that their monomials stay in the cache.
const BLOCK: usize = 128;

/// One monomial. Its parent, with one power less of a variable, is the last step of lower degree.
pub(super) struct Step {
    /// In the basis.
    pub position: usize,
    /// One over the factorials of its powers, with the sign that two derivatives give a sine.
    pub scale: f64,
    degree: usize,
    /// The index of that variable among those that are used.
    last: usize,
}

/// Every monomial of `variables` up to `order`, depth first. The first is 1.
pub(super) fn steps(variables: &[usize], basis: &Basis, order: usize) -> Vec<Step> {
    let mut steps = Vec::new();
    // Each with the power of its last variable.
    let mut pending = vec![(Step { position: 0, scale: 1.0, degree: 0, last: 0 }, 0)];
    while let Some((step, power)) = pending.pop() {
        for last in (step.last..variables.len()).filter(|_| step.degree < order) {
            let power = if last == step.last { power + 1 } else { 1 };
            let sign = if step.degree % 2 == 1 { -1.0 } else { 1.0 };
            let position = basis.products[variables[last] + 1][step.position] as usize;
            let scale = sign * step.scale / f64::from(power);
            pending.push((Step { position, scale, degree: step.degree + 1, last }, power));
        }
        steps.push(step);
    }
    steps
}

/// The most additions that a term of a moment of this many `waves` goes through.
pub(super) fn additions(waves: usize) -> u32 {
    7 + waves.div_ceil(BLOCK).next_power_of_two().ilog2()
}

/// For each of `weights` and each step, the sum over `waves` of the weight times the monomial of the
/// `slopes`. Even degrees take the first weight of a pair, and odd ones the second. Blocks are added
/// in pairs, to keep the rounding low.
pub(super) fn moments(
    slopes: &[Vec<f64>],
    weights: &[[Vec<f64>; 2]],
    steps: &[Step],
    waves: Range<usize>,
) -> Vec<f64> {
    if waves.len() > BLOCK {
        let middle = waves.start + waves.len().div_ceil(BLOCK) / 2 * BLOCK;
        let [left, right] = [waves.start..middle, middle..waves.end]
            .map(|half| moments(slopes, weights, steps, half));
        return left.iter().zip(right).map(|(a, b)| a + b).collect();
    }
    match waves.len().div_ceil(Eight::COUNT) {
        ..=4 => of_block::<4>(slopes, weights, steps, waves),
        5..=8 => of_block::<8>(slopes, weights, steps, waves),
        9..=12 => of_block::<12>(slopes, weights, steps, waves),
        _ => of_block::<16>(slopes, weights, steps, waves),
    }
}

/// The same for as many waves as fit into `ROWS` vectors.
fn of_block<const ROWS: usize>(
    slopes: &[Vec<f64>],
    weights: &[[Vec<f64>; 2]],
    steps: &[Step],
    waves: Range<usize>,
) -> Vec<f64> {
    let block = |values: &Vec<f64>| {
        let mut block = [Eight::splat(0.0); ROWS];
        for (row, values) in block.iter_mut().zip(values[waves.clone()].chunks(Eight::COUNT)) {
            *row = Eight::from_fn(|i| *values.get(i).unwrap_or(&0.0));
        }
        block
    };
    let slopes: Vec<_> = slopes.iter().map(block).collect();
    let weights: Vec<_> = weights.iter().map(|pair| pair.each_ref().map(block)).collect();
    vectorised(
        #[inline(always)]
        || of_rows(&slopes, &weights, steps),
    )
}

/// No term goes through more than seven additions.
#[inline(always)]
fn of_rows<const ROWS: usize>(
    slopes: &[[Eight; ROWS]],
    weights: &[[[Eight; ROWS]; 2]],
    steps: &[Step],
) -> Vec<f64> {
    let mut moments = vec![0.0; weights.len() * steps.len()];
    // By degree, the monomial of the last step that had it.
    let mut monomials = [[Eight::splat(1.0); ROWS]; crate::MAX_ORDER + 1];
    for (index, step) in steps.iter().enumerate() {
        if let [.., parent, monomial] = &mut monomials[..=step.degree] {
            for ((new, old), slope) in monomial.iter_mut().zip(&*parent).zip(&slopes[step.last]) {
                *new = *old * *slope;
            }
        }
        let monomial = monomials[step.degree];
        for (sum, weights) in weights.iter().enumerate() {
            let weights = &weights[step.degree % 2];
            // Adding minus zero changes no bit, so the compiler leaves it out.
            let row = |i| if i < ROWS { monomial[i] * weights[i] } else { Eight::splat(-0.0) };
            let lanes = sum_of_eight(
                #[inline(always)]
                |i| row(i) + row(i + 8),
            );
            // If it sees the sum across the lanes, the compiler uses narrow vectors for all of this.
            let lanes = std::hint::black_box(lanes);
            moments[sum * steps.len() + index] = sum_of_eight(|i| lanes.lane(i));
        }
    }
    moments
}
