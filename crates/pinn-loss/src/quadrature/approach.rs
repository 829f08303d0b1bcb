//! How an integrand behaves as a line approaches one of its cuts.

use super::epsilon::rest_of_series;
use super::panel::{Panel, Witness, ulp};
use super::series::{Decay, LEAST_RUNGS, Rung, is_regular};
use super::{Curve, Sample, Span, Stop};

/// Octaves between the values of a first look, and between those of a closer one.
const WIDE_STEP: usize = 8;
const FINE_STEP: usize = 2;
/// Past this many octaves, a first look takes only the last two values.
const WITNESSED_OCTAVES: i32 = 48;
/// In units of rounding at the cut, the least distance of any value, of one that shows a trend,
/// and of a shell.
const NEAREST_VALUE: f64 = 16.0;
const NEAREST_TREND: f64 = 65_536.0;
const NEAREST_SHELL: f64 = 67_108_864.0;
/// How right a value must be to show growth, and to show a trend.
const ROUGH: f64 = 1e-2;
const PRECISE: f64 = 1e-5;
/// An integrand that grows more slowly than this power of the distance counts as bounded.
const LEAST_EXPONENT: f64 = 0.02;
/// If the exponent falls below this share of its former self, the integrand is levelling off.
const LEVELLING: f64 = 0.7;
/// The fewest shells, and how many are wanted once the integrand follows its final trend.
const LEAST_SHELLS: usize = 12;
const SETTLED_SHELLS: usize = 28;

/// One side of a cut.
#[derive(Clone, Copy, Debug)]
pub(super) struct Approach {
    cut: f64,
    /// The signed distance at which it starts. A power of 2, so that positions are exact.
    start: f64,
    octaves: i32,
}

pub(super) enum Behaviour {
    /// Panels can reach the cut, provided that they account for these values.
    Bounded(Vec<Witness>),
    Singular(Singularity),
    Divergent,
}

/// An end at which the integrand is unbounded. Shells of halving width lead towards it.
pub(super) struct Singularity {
    approach: Approach,
    shells: usize,
    decay: Decay,
}

impl Approach {
    /// To `cut` from the side of `other`, the next cut, through at most this many `octaves`.
    pub fn new(cut: f64, other: f64, octaves: i32) -> Self {
        let start = ((other - cut).abs() / 4.0).log2().floor().exp2().copysign(other - cut);
        let mut approach = Self { cut, start, octaves };
        approach.octaves = approach.octaves_to(NEAREST_VALUE);
        approach
    }

    fn octaves_to(self, ulps: f64) -> i32 {
        ((self.start.abs() / (ulps * ulp(self.cut))).log2() as i32).min(self.octaves)
    }

    fn position(self, octave: i32) -> f64 {
        self.cut + self.start * 0.5f64.powi(octave)
    }

    fn ladder(self, curve: &mut Curve, octaves: &[i32]) -> Result<Vec<Rung>, Stop> {
        let positions: Vec<f64> = octaves.iter().map(|&octave| self.position(octave)).collect();
        let rung = |((&octave, position), sample): ((_, &f64), _)| {
            let distance = (position - self.cut).abs();
            Rung { octave, distance, sample, blur: ulp(self.cut) / distance }
        };
        Ok(octaves.iter().zip(&positions).zip(curve(&positions)?).map(rung).collect())
    }

    pub fn examine(self, curve: &mut Curve) -> Result<Behaviour, Stop> {
        let is_telling = |&octave: &i32| {
            octave <= WITNESSED_OCTAVES || octave + 2 * WIDE_STEP as i32 > self.octaves
        };
        let mut octaves: Vec<i32> =
            (1..=self.octaves).rev().step_by(WIDE_STEP).filter(is_telling).collect();
        octaves.reverse();
        let glance = self.ladder(curve, &octaves)?;
        if final_exponent(&glance) > LEAST_EXPONENT {
            let octaves: Vec<i32> = (0..=self.octaves).step_by(FINE_STEP).collect();
            if let Some(behaviour) = self.unbounded(&self.ladder(curve, &octaves)?) {
                return Ok(behaviour);
            }
        }
        let witness = |rung: &Rung| Witness {
            position: self.position(rung.octave),
            sample: rung.sample,
            reach: rung.distance * f64::from(1 << WIDE_STEP),
        };
        Ok(Behaviour::Bounded(glance.iter().map(witness).collect()))
    }

    /// `None` if the integrand levels off after all, oscillates, or too little of it can be seen.
    fn unbounded(self, ladder: &[Rung]) -> Option<Behaviour> {
        let shows_trend = |rung: &Rung| {
            rung.sample.value > 0.0
                && rung.sample.is_within(PRECISE)
                && rung.octave <= self.octaves_to(NEAREST_TREND)
        };
        let trend =
            ladder.rsplit(|rung| !shows_trend(rung)).find(|run| run.len() >= LEAST_RUNGS)?;
        if !is_regular(trend)
            || final_exponent(ladder)
                <= LEAST_EXPONENT.max(LEVELLING * final_exponent(trend).min(1.0))
        {
            return None;
        }
        let Some(decay) = Decay::of(trend) else { return Some(Behaviour::Divergent) };
        let deepest = trend[trend.len() - 1].octave as usize;
        let shells = match decay {
            Decay::Logarithmic(_) => deepest,
            Decay::Geometric(ref geometric) => (geometric.settled_octave() + SETTLED_SHELLS)
                .min(self.octaves_to(NEAREST_SHELL).max(0) as usize)
                .clamp(LEAST_SHELLS, deepest),
        };
        Some(Behaviour::Singular(Singularity { approach: self, shells, decay }))
    }
}

/// The `a` of `distance^-a` between the last two values that can be trusted.
fn final_exponent(ladder: &[Rung]) -> f64 {
    let mut trusted = ladder.iter().rev().filter(|rung| rung.sample.is_within(ROUGH));
    match (trusted.next(), trusted.next()) {
        (Some(near), Some(far)) if near.sample.value > 0.0 => 1.0 + near.growth_since(far),
        _ => 0.0,
    }
}

impl Singularity {
    /// Where the shells start.
    pub fn outer_edge(&self) -> f64 {
        self.approach.position(0)
    }

    /// From the outside in.
    pub fn shells(&self) -> impl Iterator<Item = Span> {
        (0..self.shells as i32).map(|octave| {
            let (a, b) = (self.approach.position(octave), self.approach.position(octave + 1));
            (a.min(b), a.max(b))
        })
    }

    /// The integral between the last shell and the cut, given the panels that fill the shells.
    pub fn rest(&self, panels: &[Panel]) -> Sample {
        let geometric = match &self.decay {
            Decay::Logarithmic(rest) => return *rest,
            Decay::Geometric(geometric) => geometric,
        };
        let mass = |(low, high): Span| {
            let inside = panels.iter().filter(|panel| low <= panel.span.0 && panel.span.1 <= high);
            inside.map(|panel| panel.integral.value).sum()
        };
        let masses: Vec<f64> = self.shells().map(mass).collect();
        let mut rest = rest_of_series(&masses[masses.len().saturating_sub(SETTLED_SHELLS)..]);
        rest.error = geometric.honest_error(rest.error, self.shells);
        rest
    }
}
