//! `-sum a_i u_ii + g(x, u) = f` with constant `a_i`, `g_u >= 0`, and `u` given on the whole
//! boundary.
//!
//! By the maximum principle the error is at most `Q + T R`, where `T` is the largest value of the
//! solution of `-sum a_i w_ii = 1` that vanishes on the boundary of any enclosing domain.

use pinn_expr::Expr;
use pinn_interval::Interval;

use super::{Fixed, Rule, Statement};
use crate::proof::Facts;
use crate::proof::inequality::{Inequality, Term};
use crate::proof::second_order::SecondOrder;

/// The first step of the integral in [`box_constant`], as a share of the least squared length.
const STEP: f64 = 1e-4;
/// The integrand below which the rest of it is bounded in one piece.
const TAIL: f64 = 1e-3;

pub(super) fn recognise(facts: &mut Facts, problem: &SecondOrder) -> Option<Box<dyn Rule>> {
    let (reaction, walls) = (problem.reaction(facts), problem.given_values()?);
    (problem.evolution.is_none() && facts.least_for_any_field(reaction) >= 0.0).then_some(())?;
    let statement = Statement::new(
        "the maximum principle for Poisson's equation",
        &["the diffusivity is constant", "the solution is given on the whole boundary"],
    );
    let inequality = Inequality::with_largest(vec![Term::new(0, constant(facts, problem)?)], walls);
    let is_sharp = problem.form.is_box && reaction == Expr::ZERO;
    Some(Box::new(Fixed { statement, inequality, is_sharp }))
}

/// `T` for the bounding box, stretched so that each `a_i` is 1. A periodic axis has no walls.
pub(super) fn constant(facts: &mut Facts, problem: &SecondOrder) -> Option<Interval> {
    let axes = problem.space.iter().zip(problem.constant_diffusion(facts)?);
    let squares: Vec<f64> = axes
        .filter(|(axis, _)| !problem.form.is_periodic[**axis])
        .map(|(&axis, a)| (problem.form.lengths[axis].powi(2) / a).upper())
        .collect();
    let least = squares.iter().copied().reduce(f64::min)?;
    let slab = Interval::point(least) / Interval::point(8.0);
    let constant = if squares.len() == 1 { slab } else { box_constant(squares) };
    constant.is_defined().then_some(constant)
}

/// The integral over all time of the heat at the centre of a box with these squared lengths, which
/// starts at 1. It only falls, so steps from the left bound it from above.
fn box_constant(mut squares: Vec<f64>) -> Interval {
    squares.sort_by(f64::total_cmp);
    let least = Interval::point(squares[0]);
    let heat = |time: Interval| {
        let of_equal = |equal: &[f64]| {
            slab_heat(time * least / Interval::point(equal[0])).powi(equal.len() as i32)
        };
        squares.chunk_by(|a, b| a == b).map(of_equal).fold(Interval::ONE, |all, one| all * one)
    };
    let (mut time, mut sum) = (Interval::ZERO, Interval::ZERO);
    loop {
        let now = heat(time);
        if !now.is_defined() || now.upper() < TAIL {
            // From here each slab's heat falls, and that of the thinnest is below its first mode.
            let others = now / slab_heat(time);
            let first_mode =
                Interval::point(4.0) / Interval::PI * (-Interval::PI.powi(2) * time).exp();
            return (sum + others * first_mode / Interval::PI.powi(2)) * least;
        }
        let step = Interval::point(STEP / now.upper().sqrt());
        (time, sum) = (time + step, sum + step * now);
    }
}

/// An upper bound on the heat at the centre of a slab of width 1. Its series alternates, with
/// falling terms, so it is at most any sum that ends in a positive one.
fn slab_heat(time: Interval) -> Interval {
    let decay = (-Interval::PI.powi(2) * time).exp();
    // Term `n` holds `decay^(n^2)`, and the odd squares rise by 8, 16, 24 and so on.
    let eighth = decay.powi(8);
    let (mut sum, mut power, mut ratio) = (decay, decay, Interval::ONE);
    for signed_n in [-3.0, 5.0, -7.0, 9.0] {
        ratio = ratio * eighth;
        power = power * ratio;
        sum = sum + power / Interval::point(signed_n);
    }
    Interval::point((Interval::point(4.0) / Interval::PI * sum).upper().min(1.0))
}
