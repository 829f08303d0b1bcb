//! A line search for the strong Wolfe conditions (Nocedal and Wright, algorithms 3.5 and 3.6).

use crate::vector::Result;

const SUFFICIENT_DECREASE: f64 = 1e-4;
const CURVATURE: f64 = 0.9;
const EVALUATIONS: usize = 25;

/// The loss at one point of a line.
pub struct Probe<P> {
    pub distance: f64,
    pub loss: f64,
    pub slope: f64,
    /// Whatever else was found there. The start has nothing.
    pub found: Option<P>,
}

/// The least point of the cubic through two probes, kept away from both.
fn interpolate<P>(a: &Probe<P>, b: &Probe<P>) -> f64 {
    let width = b.distance - a.distance;
    let d1 = a.slope + b.slope - 3.0 * (b.loss - a.loss) / width;
    let d2 = (d1 * d1 - a.slope * b.slope).sqrt().copysign(width);
    let share = 1.0 - (b.slope + d2 - d1) / (b.slope - a.slope + 2.0 * d2);
    a.distance + width * if share.is_finite() { share.clamp(0.05, 0.9) } else { 0.25 }
}

/// A lower point on the line that starts with this loss and slope. It meets the strong Wolfe
/// conditions unless rounding prevents it.
pub fn search<P>(
    loss: f64,
    slope: f64,
    mut probe: impl FnMut(f64) -> Result<Probe<P>>,
) -> Result<Option<Probe<P>>> {
    let (mut low, mut high) = (Probe { distance: 0.0, loss, slope, found: None }, None::<Probe<_>>);
    let mut distance = 1.0;
    for _ in 0..EVALUATIONS {
        let trial = probe(distance)?;
        let is_lower =
            trial.loss <= loss + SUFFICIENT_DECREASE * distance * slope && trial.loss < low.loss;
        if !(is_lower && trial.slope.is_finite()) {
            high = Some(trial);
        } else if trial.slope.abs() <= -CURVATURE * slope {
            return Ok(Some(trial));
        } else {
            let onward = high.as_ref().map_or(1.0, |high| high.distance - low.distance);
            let has_turned = trial.slope * onward >= 0.0;
            let before = std::mem::replace(&mut low, trial);
            high = if has_turned { Some(before) } else { high };
        }
        distance = high.as_ref().map_or(4.0 * distance, |high| interpolate(&low, high));
    }
    Ok((low.distance > 0.0).then_some(low))
}
