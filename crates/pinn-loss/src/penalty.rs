//! The Hölder terms of a problem's loss, and the schedule for their weights.

use std::f64::consts::LN_2;

use pinn_geometry::{Cell, ln_unit_ball};
use pinn_problem::{HolderOf, HolderWeight, Problem};

use crate::measure::Measure;
use crate::{LossError, Weight};

/// A density that falls below this share of its greatest value counts as vanishing.
const LEAST_DENSITY_RATIO: f64 = 1e-12;

/// The Hölder terms that a problem asks for, with every weight as a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Penalty {
    /// Above 0 and at most 1.
    pub exponent: f64,
    /// What the seminorms are taken of.
    pub of: HolderOf,
    /// The factor of the squared seminorm over the domain. Finite and not negative.
    pub interior: f64,
    /// The same over the boundary. It is 0 in one dimension, and where no face has a condition.
    pub boundary: f64,
}

impl Penalty {
    /// Reads `[loss]`. A weight that is left out is 0, and the schedule is resolved for these
    /// numbers of points and these weights of the mean squares.
    pub fn of(
        problem: &Problem,
        interior_count: usize,
        boundary_count: usize,
        residual_weight: Weight,
        boundary_weight: Weight,
    ) -> Result<Self, LossError> {
        let settings = problem.loss();
        let exponent = settings.holder_exponent.unwrap_or(1.0);
        let mut sets = vec![(Measure::interior(problem), interior_count, residual_weight)];
        sets.extend(Measure::boundary(problem).map(|on| (on, boundary_count, boundary_weight)));
        let resolve = |set: usize, weight| match weight {
            Some(HolderWeight::Fixed(weight)) if set < sets.len() => Ok(weight),
            Some(HolderWeight::Schedule) if set < sets.len() => {
                scheduled(problem, exponent, &sets, set)
            }
            _ => Ok(0.0),
        };
        Ok(Self {
            exponent,
            of: settings.holder_of.unwrap_or(HolderOf::Operator),
            interior: resolve(0, settings.holder_residual_weight)?,
            boundary: resolve(1, settings.holder_boundary_weight)?,
        })
    }
}

/// `P(m) = 1 - sqrt(m) (1 - 1/sqrt(m))^m`. With at least this probability, `count` independent
/// points leave no gap wider than the schedule assumes.
pub fn schedule_confidence(count: usize) -> f64 {
    let (count, root) = (count as f64, (count as f64).sqrt());
    1.0 - root * (count * (-root.recip()).ln_1p()).exp()
}

/// `3 lam d^alpha c^(-2 alpha/s) m^(-alpha/s) / C_m` for one of `sets`, where `C_m` is the largest
/// `3 (C/c) d^(s/2) sqrt(m)` among them.
fn scheduled(
    problem: &Problem,
    alpha: f64,
    sets: &[(Measure, usize, Weight)],
    set: usize,
) -> Result<f64, LossError> {
    let ln_d = (problem.domain().dimension() as f64).ln();
    let (mut ln_numerator, mut ln_denominator) = (0.0, f64::NEG_INFINITY);
    for (index, (measure, count, _)) in sets.iter().enumerate() {
        if *count == 0 {
            return Err(LossError::NoPoints(["interior", "boundary"][index]));
        }
        let Regularity { s, ln_piece, ln_ball } = Regularity::of(problem, measure)?;
        let ln_m = (*count as f64).ln();
        ln_denominator = ln_denominator.max(ln_ball - ln_piece + (s * ln_d + ln_m) / 2.0);
        if index == set {
            ln_numerator = alpha * (ln_d - (2.0 * ln_piece + ln_m) / s);
        }
    }
    let weight = sets[set].2.get() * (ln_numerator - ln_denominator).exp();
    match weight.is_finite() {
        true => Ok(weight),
        false => Err(LossError::Schedule("it overflows in these units".to_owned())),
    }
}

/// The constants `c` and `C` of a measure on a set of dimension `s`: the set splits into pieces of
/// mass at least `c eps^s`, each within a cube of side `eps`, and a ball of radius `eps` has mass
/// at most `C eps^s`. They are held as logarithms, since volumes overflow in many dimensions.
struct Regularity {
    s: f64,
    ln_piece: f64,
    ln_ball: f64,
}

impl Regularity {
    /// Let `D` be the longest side of the domain. For `eps >= D` the whole set is one piece. Below
    /// that, cutting a side `L` into `ceil(L/eps)` parts leaves each at least
    /// `eps min(1/2, L/D)` long. A ball meets each flat piece in at most a ball of dimension `s`,
    /// and the boundary of a convex set in at most the area of its own sphere.
    fn of(problem: &Problem, measure: &Measure) -> Result<Self, LossError> {
        let (cells, d) = (&measure.cells, problem.domain().dimension());
        if !problem.domain().is_box() {
            return Err(LossError::Schedule("its constants are known only for a box".to_owned()));
        }
        if !cells.iter().all(Cell::is_filled) {
            let cause = "a `where` test does not cut its face into boxes, as `y > 0.5` does";
            return Err(LossError::Schedule(cause.to_owned()));
        }
        let (least, greatest) = measure.density_range()?;
        if least.is_nan() || least <= LEAST_DENSITY_RATIO * greatest {
            let cause = format!("{} is not bounded, or not bounded away from 0", measure.key);
            return Err(LossError::Schedule(cause));
        }
        let sides = problem.domain().bounds().iter().map(|(low, high)| high - low);
        let ln_longest = sides.fold(0.0, f64::max).ln();
        let ln_least_part = |cell| ln_sides(cell).map(|side| (side - ln_longest).min(-LN_2)).sum();
        let ln_least_part = cells.iter().map(ln_least_part).fold(f64::INFINITY, f64::min);
        let cells_in_all = cells.iter().map(Cell::size).sum::<f64>() / cells[0].size();
        let ln_area = ln_sides(&cells[0]).sum::<f64>() + cells_in_all.ln();

        let s = cells[0].free_axes().len();
        let faces = cells.chunk_by(|a, b| a.normal() == b.normal()).count() as f64;
        let ln_in_ball = (faces.ln() + ln_unit_ball(s)).min((d as f64).ln() + ln_unit_ball(d));
        Ok(Self {
            s: s as f64,
            ln_piece: ln_least_part - ln_area + least.ln(),
            ln_ball: ln_in_ball - ln_area + greatest.ln(),
        })
    }
}

fn ln_sides(cell: &Cell) -> impl Iterator<Item = f64> {
    cell.spans().iter().filter(|(low, high)| low < high).map(|(low, high)| (high - low).ln())
}
