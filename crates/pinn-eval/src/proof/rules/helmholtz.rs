//! `-sum a_i u_ii - k^2 u = f` with constants, on an interval or a box in up to three dimensions,
//! with `u` given on the whole boundary. The constant grows without bound toward a resonance.
//!
//! Each axis is stretched so that its `a_i` is 1.

use pinn_interval::Interval;

use super::{Fixed, Rule, Statement};
use crate::proof::Facts;
use crate::proof::inequality::{Inequality, Term};
use crate::proof::second_order::SecondOrder;

/// The pieces of an interval, on each of which the bound is enclosed.
const PIECES: usize = 4096;
/// About how many eigenvalues of a box are listed, at the least and at the most.
const LISTED: [f64; 2] = [4e3, 4e6];

pub(super) fn recognise(facts: &mut Facts, problem: &SecondOrder) -> Option<Box<dyn Rule>> {
    let form = &problem.form;
    (form.is_box && problem.evolution.is_none() && !form.is_periodic.contains(&true))
        .then_some(())?;
    let (walls, reaction) = (problem.given_values()?, problem.reaction(facts));
    let k_squared = Some(-facts.constant(reaction)?).filter(|square| square.lower() > 0.0)?;
    let stretched = |(&length, a): (&Interval, Interval)| length / a.sqrt();
    let lengths: Vec<_> =
        form.lengths.iter().zip(problem.constant_diffusion(facts)?).map(stretched).collect();
    let (interior, boundary) = match lengths[..] {
        [length] => on_interval(k_squared.sqrt(), length),
        [_, _] | [_, _, _] => on_box(k_squared, &lengths)?,
        _ => return None,
    };
    (interior.is_defined() && boundary.is_defined()).then_some(())?;
    let amplified = |wall: Term| Term::new(wall.row, boundary * Interval::point(wall.factor));
    let statement = Statement::new(
        "the Green's function of Helmholtz's equation",
        &[
            "the coefficients are constant",
            "the solution is given on the whole boundary",
            "the wave number is not that of a resonance",
        ],
    );
    let inequality =
        Inequality::with_largest(vec![Term::new(0, interior)], walls.into_iter().map(amplified));
    Some(Fixed::sharp(statement, inequality))
}

/// The factors of `R` and `Q`, from `G = sin(k min(x, y)) sin(k (l - max(x, y))) / (k sin kl)`.
fn on_interval(k: Interval, length: Interval) -> (Interval, Interval) {
    let (phase, mut most) = (k * length, (Interval::ZERO, Interval::ZERO));
    for piece in 0..PIECES {
        let share =
            Interval::new(piece as f64, (piece + 1) as f64) / Interval::point(PIECES as f64);
        let (left, right) = (phase * share, phase * (Interval::ONE - share));
        let (left_sine, right_sine) = (left.sin().abs(), right.sin().abs());
        let interior = right_sine * area_of_sine(left) + left_sine * area_of_sine(right);
        most = (most.0.max(interior), most.1.max(left_sine + right_sine));
    }
    let gap = phase.sin().abs();
    (most.0 / (k.powi(2) * gap), most.1 / gap)
}

/// An upper bound on the integral of `|sin|` from 0 to anywhere in `phase`. If rounding counts one
/// arch too many, the result is only larger.
fn area_of_sine(phase: Interval) -> Interval {
    let end = Interval::point(phase.upper());
    let arches = Interval::point((end / Interval::PI).upper().floor());
    Interval::point(2.0) * arches + Interval::ONE - (end - arches * Interval::PI).cos()
}

/// Less the harmonic function with its boundary values, the error is a sine series. By
/// Cauchy-Schwarz it is at most `S (R + k^2 Q)`, where `S^2 = 2^d sum 1 / (eigenvalue - k^2)^2`.
fn on_box(k_squared: Interval, lengths: &[Interval]) -> Option<(Interval, Interval)> {
    let (d, two) = (lengths.len() as i32, Interval::point(2.0));
    let ball = if d == 2 {
        Interval::PI
    } else {
        Interval::point(4.0) * Interval::PI / Interval::point(3.0)
    };
    // At most `density * z^(d/2)` eigenvalues lie below z.
    let density = lengths.iter().fold(ball, |product, &l| product * l / (two * Interval::PI));
    let limit = (LISTED[0] / density.upper()).powf(2.0 / f64::from(d)).max(4.0 * k_squared.upper());
    let limit = Interval::point(limit);
    let count = density * limit.sqrt().powi(d);
    (count.upper() <= LISTED[1]).then_some(())?;

    let tail = Interval::point(4.0) * count
        / (Interval::point((4 - d).into()) * (limit - k_squared).powi(2));
    let mut lowest: Vec<_> =
        lengths.iter().map(|&length| (Interval::PI / length).powi(2)).collect();
    // With the thinnest axis first, no loop runs on without finding eigenvalues.
    lowest.sort_by(|a, b| b.lower().total_cmp(&a.lower()));
    let sum = listed(&lowest, Interval::ZERO, limit.upper(), k_squared) + tail;
    let factor = (two.powi(d) * sum).sqrt();
    Some((factor, Interval::ONE + factor * k_squared))
}

/// The sum over every eigenvalue that may be at most `limit`, given the part `so_far` of it.
fn listed(lowest: &[Interval], so_far: Interval, limit: f64, k_squared: Interval) -> Interval {
    let Some((&first, others)) = lowest.split_first() else {
        return (so_far - k_squared).powi(-2);
    };
    let eigenvalues = (1u32..).map(|n| so_far + first * Interval::point(n.into()).powi(2));
    eigenvalues
        .take_while(|eigenvalue| eigenvalue.is_defined() && eigenvalue.lower() <= limit)
        .fold(Interval::ZERO, |sum, eigenvalue| sum + listed(others, eigenvalue, limit, k_squared))
}
