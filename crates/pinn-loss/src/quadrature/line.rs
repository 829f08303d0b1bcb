//! The adaptive integral along one line.

use super::approach::{Approach, Behaviour, Singularity};
use super::landmarks::add_cut;
use super::panel::{NODES, Panel, Witness, ulp};
use super::{Curve, Sample, Span, Stop};

/// Panels are split until their errors, which are pessimistic, sum to this share of the integral.
const TOLERANCE: f64 = 1e-10;
/// The same in a nest of lines over a network. Its points are costly, and it is smooth, so that a sum
/// is right to about the square of this.
const NETWORK_TOLERANCE: f64 = 1e-6;
/// An error below this is lost in underflow.
const LEAST_ERROR: f64 = 1e-290;
/// A panel below this share of the line is as good as a point.
const POINT_LIKE: f64 = 1e-10;
/// A point-like panel with an error above this share of the integral holds a singular point.
const SUSPICIOUS_ERROR: f64 = 1e-9;
/// How many singular points are looked for, besides those that the formula gives away.
const MOST_DISCOVERIES: usize = 8;

/// How closely a line is examined.
#[derive(Clone, Copy, Debug)]
pub(super) struct Effort {
    first_panels: usize,
    most_splits: usize,
    tolerance: f64,
    /// How often the distance to an end at 0 is halved. An inner integral must see finer than
    /// the one around it.
    octaves: i32,
}

impl Effort {
    /// For one of `axes` nested lines, which spans this `share` of its cell.
    pub fn new(axes: usize, is_innermost: bool, share: f64, has_network: bool) -> Self {
        let (panels, most_splits) = [(128.0, 4000), (3.0, 400), (1.0, 200)][axes - 1];
        let first_panels = (panels * share).ceil() as usize;
        let tolerance = if has_network && axes > 1 { NETWORK_TOLERANCE } else { TOLERANCE };
        Self { first_panels, most_splits, tolerance, octaves: if is_innermost { 128 } else { 56 } }
    }

    /// At how many points to look for a change of sign.
    pub fn scan_points(self) -> usize {
        16 * self.first_panels
    }
}

/// The integral of `curve` over `span`. It may be singular at `cuts`, which are sorted and include
/// both ends.
pub(super) fn integral(
    curve: &mut Curve,
    span: Span,
    mut cuts: Vec<f64>,
    effort: Effort,
) -> Result<Sample, Stop> {
    let mut discoveries = 0..MOST_DISCOVERIES;
    loop {
        let mut line = Line { curve, span, cuts: &cuts, effort, panels: Vec::new() };
        let Some(singularities) = line.lay_out()? else { return Ok(Sample::exact(f64::INFINITY)) };
        line.refine()?;
        let rests = singularities.iter().map(|singularity| singularity.rest(&line.panels));
        let integral = line.panels.iter().map(|panel| panel.integral).chain(rests).sum();
        let found = line.hidden_singularity(integral)?;
        if !found.is_some_and(|at| discoveries.next().is_some() && add_cut(&mut cuts, at)) {
            return Ok(integral);
        }
    }
}

struct Line<'a, 'b> {
    curve: &'a mut Curve<'b>,
    span: Span,
    cuts: &'a [f64],
    effort: Effort,
    panels: Vec<Panel>,
}

impl Line<'_, '_> {
    /// Makes the first panels, which leave out the innermost part at each singular end. `None` if
    /// the integral diverges at one.
    fn lay_out(&mut self) -> Result<Option<Vec<Singularity>>, Stop> {
        let mut singularities = Vec::new();
        for cut in self.cuts.windows(2) {
            let (mut ends, mut spans, mut witnesses) = ([cut[0], cut[1]], Vec::new(), Vec::new());
            for (side, end) in ends.iter_mut().enumerate() {
                match Approach::new(*end, cut[1 - side], self.effort.octaves).examine(self.curve)? {
                    Behaviour::Divergent => return Ok(None),
                    Behaviour::Bounded(seen) => witnesses.extend(seen),
                    Behaviour::Singular(singularity) => {
                        *end = singularity.outer_edge();
                        spans.extend(singularity.shells());
                        singularities.push(singularity);
                    }
                }
            }
            let (length, whole) = (ends[1] - ends[0], self.span.1 - self.span.0);
            let count = (length / whole * self.effort.first_panels as f64).ceil().max(1.0) as usize;
            let mut joints: Vec<f64> =
                (0..count).map(|index| ends[0] + length * (index as f64 / count as f64)).collect();
            joints.push(ends[1]);
            spans.extend(joints.windows(2).map(|joint| (joint[0], joint[1])));
            self.add_panels(&spans, &joints[1..count], witnesses)?;
        }
        Ok(Some(singularities))
    }

    /// The values at `joints` become witnesses, since a jump may hide between two panels' nodes.
    fn add_panels(
        &mut self,
        spans: &[Span],
        joints: &[f64],
        mut witnesses: Vec<Witness>,
    ) -> Result<(), Stop> {
        let nodes = spans.iter().flat_map(|&span| Panel::nodes(span));
        let samples = (self.curve)(&nodes.chain(joints.iter().copied()).collect::<Vec<_>>())?;
        let (at_nodes, at_joints) = samples.split_at(spans.len() * NODES);
        let witness = |(&position, &sample)| Witness { position, sample, reach: f64::INFINITY };
        witnesses.extend(joints.iter().zip(at_joints).map(witness));
        let negligible = POINT_LIKE * (self.span.1 - self.span.0);
        let panel = |(&span, samples)| Panel::new(span, samples, &witnesses, negligible);
        self.panels.extend(spans.iter().zip(at_nodes.chunks(NODES)).map(panel));
        Ok(())
    }

    /// Splits the worst panel until the errors are small enough. One that ends at a cut is split
    /// nearer to that, since trouble is likeliest there.
    fn refine(&mut self) -> Result<(), Stop> {
        for _ in 0..self.effort.most_splits {
            let (mut value, mut reducible, mut worst) = (0.0, 0.0, 0);
            for (index, panel) in self.panels.iter().enumerate() {
                value += panel.integral.value;
                reducible += panel.reducible;
                if panel.reducible > self.panels[worst].reducible {
                    worst = index;
                }
            }
            if !value.is_finite() || reducible <= self.effort.tolerance * value + LEAST_ERROR {
                break;
            }
            let Panel { span: (low, high), witnesses, .. } = self.panels.swap_remove(worst);
            let fraction = match (self.cuts.contains(&low), self.cuts.contains(&high)) {
                (true, false) => 0.3,
                (false, true) => 0.7,
                _ => 0.5,
            };
            let joint = low + fraction * (high - low);
            self.add_panels(&[(low, joint), (joint, high)], &[joint], witnesses)?;
        }
        Ok(())
    }

    /// The peak of a point-like panel that refinement could not settle, to the last digit.
    fn hidden_singularity(&mut self, integral: Sample) -> Result<Option<f64>, Stop> {
        let is_suspicious = |panel: &&Panel| {
            let (low, high) = panel.span;
            high - low < POINT_LIKE * (self.span.1 - self.span.0)
                && panel.integral.error > SUSPICIOUS_ERROR * integral.value
                && self.cuts.iter().all(|cut| (cut - low).abs() > 8.0 * (high - low))
        };
        let suspects = self.panels.iter().filter(is_suspicious);
        let Some(worst) = suspects.max_by(|a, b| a.integral.error.total_cmp(&b.integral.error))
        else {
            return Ok(None);
        };
        let (mut peak, mut radius) = (worst.span.0, 2.0 * (worst.span.1 - worst.span.0));
        for _ in 0..self.effort.octaves / 8 {
            radius /= 8.0;
            let near = (-8..=8).map(|step| peak + f64::from(step) * radius);
            let near: Vec<f64> = near.map(|at| at.clamp(self.span.0, self.span.1)).collect();
            let samples = near.iter().zip((self.curve)(&near)?);
            // An undefined value marks the point as surely as an infinite one.
            let highest = samples.max_by(|a, b| a.1.value.abs().total_cmp(&b.1.value.abs()));
            peak = highest.map_or(peak, |highest| *highest.0);
            if radius < ulp(peak) / 2.0 {
                break;
            }
        }
        Ok(Some(peak))
    }
}
