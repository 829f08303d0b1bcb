//! Steps of the midpoint rule whose length follows their error.

use pinn_expr::Tape;

use super::FLOOR;
use super::midpoint::Jets;

/// The error of one step, against the value or else against its floor.
const STEP_ERROR: f64 = 3e-7;
/// As shares of the interval.
const LONGEST_STEP: f64 = 1.0 / 64.0;
const SHORTEST_STEP: f64 = 1e-12;
/// Steps times jets.
const MOST_WORK: usize = 200_000;

pub(super) struct March {
    pub jets: Jets,
    /// From the coordinate, the normal and the jets to the equations and their slopes.
    pub equations: Tape,
}

impl March {
    fn step(&self, place: f64, from: &[f64], length: f64) -> Option<Vec<f64>> {
        let equations =
            |jets: &[f64]| self.equations.values(&[&[place + length / 2.0, 0.0], jets].concat());
        self.jets.step(equations, from, length)
    }

    /// Two half steps, and their error as a share of what is allowed.
    fn checked_step(&self, place: f64, from: &[f64], length: f64) -> Option<(Vec<f64>, f64)> {
        let (whole, half) =
            (self.step(place, from, length)?, self.step(place, from, length / 2.0)?);
        let halves = self.step(place + length / 2.0, &half, length / 2.0)?;
        let error = |jet: usize| {
            (whole[jet] - halves[jet]).abs() / (halves[jet].abs() + self.jets.floors[jet])
        };
        let error = self.jets.state().map(error).fold(0.0, f64::max);
        Some((halves, error / (3.0 * STEP_ERROR)))
    }

    /// The places from `start` to `end`, each with the jets there.
    pub fn run(
        mut self,
        (start, end): (f64, f64),
        first: Vec<f64>,
    ) -> Option<Vec<(f64, Vec<f64>)>> {
        let (mut path, mut done, mut share) = (vec![(start, first)], 0.0, LONGEST_STEP / 64.0);
        for _ in 0..MOST_WORK / self.jets.floors.len() {
            let (place, from) = path.last()?;
            share = share.min(1.0 - done);
            let step = self.checked_step(*place, from, share * (end - start));
            let error = step.as_ref().map_or(f64::INFINITY, |step| step.1);
            if let Some((jets, _)) = step.filter(|_| error <= 1.0) {
                for (floor, jet) in self.jets.floors.iter_mut().zip(&jets) {
                    *floor = floor.max(FLOOR * jet.abs());
                }
                done += share;
                if done >= 1.0 - SHORTEST_STEP {
                    path.push((end, jets));
                    return Some(path);
                }
                path.push((start + done * (end - start), jets));
            }
            share = (share * (0.8 / error.cbrt()).clamp(0.2, 3.0)).min(LONGEST_STEP);
            (share >= SHORTEST_STEP).then_some(())?;
        }
        None
    }
}
