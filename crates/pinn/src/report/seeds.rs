//! How the seeds trained, and what their checks say of the error.

use super::axis::Axis;
use super::chart::{BLUE, GREEN, GREY, ORANGE, PALE, Series, Style};
use super::{Drawn, html};
use crate::{Record, Run};

/// Errors and losses can be anywhere between rounding and nonsense.
const DECADES: f64 = 40.0;
/// The most seeds whose loss is drawn behind that of the one shown.
const MAX_OTHERS: usize = 20;

/// The loss of `shown` against the step, in front of those of the other `runs`.
pub fn losses(shown: &Run, runs: &[Run]) -> Drawn<String> {
    let curve = |run: &Run, name: String, colour| {
        let points = run.history().iter().map(|row| (row.step as f64, row.loss));
        let style = if points.len() == 1 { Style::Dots } else { Style::Line };
        Series { name, colour, style, points: points.collect() }
    };
    if shown.history().is_empty() {
        return Ok(String::new());
    }
    let others = runs.iter().filter(|run| run.seed != shown.seed).take(MAX_OTHERS);
    let mut all: Vec<Series> = others.map(|run| curve(run, "other seeds".into(), PALE)).collect();
    all.push(curve(shown, format!("seed {}", shown.seed), BLUE));
    let kept = shown.training().map(|training| (training.kept_step as f64, training.loss));
    let points = kept.into_iter().collect();
    all.push(Series {
        name: "the weights kept".into(),
        colour: ORANGE,
        style: Style::Dots,
        points,
    });
    let steps = all.iter().flat_map(|series| &series.points).map(|point| point.0);
    let across = Axis::linear("step", steps.chain([0.0, 1.0])).whole().padded();
    html::plot(&across, &Axis::logarithmic("loss", html::heights(&all), DECADES).padded(), all)
}

/// The bound, the estimate and the true error of each seed, beside what the tolerance allows.
pub fn errors(runs: &[Record]) -> Drawn<String> {
    let seed = |run: &Record| run.seed().unwrap_or_default() as f64;
    let (Some(first), Some(last)) = (runs.first(), runs.last()) else { return Ok(String::new()) };
    // The three kinds stand side by side, since they may be close.
    let dots = |(name, pointer, colour, shift): (&str, &str, _, f64)| {
        let points = runs.iter().filter_map(|run| Some((seed(run) + shift, run.figure(pointer)?)));
        Series { name: name.into(), colour, style: Style::Dots, points: points.collect() }
    };
    let allowed =
        runs.iter().filter_map(|run| Some((seed(run), run.figure("/check/estimate/allowed")?)));
    let steps = allowed.flat_map(|(seed, allowed)| [(seed - 0.5, allowed), (seed + 0.5, allowed)]);
    let mut all = vec![Series {
        name: "allowed".into(),
        colour: GREY,
        style: Style::Line,
        points: steps.collect(),
    }];
    all.extend(
        [
            ("proved bound", "/check/bound/upper", GREEN, -0.1),
            ("estimate", "/check/estimate/max", BLUE, 0.0),
            ("true error", "/check/error/max", ORANGE, 0.1),
        ]
        .map(dots),
    );
    if html::heights(&all).next().is_none() {
        return Ok(String::new());
    }
    let across = Axis::linear("seed", [seed(first) - 0.5, seed(last) + 0.5]).whole();
    let up = Axis::logarithmic("largest error", html::heights(&all), DECADES).padded();
    html::plot(&across, &up, all)
}
