//! Whether the mass near a singular point is finite, and how much of it there is.
//!
//! With `t = -log(distance)`, the integral is that of `m(t) = distance * value` up to `t = inf`.
//! Where `m` falls exponentially the integral converges. Where it is a power `(t + t0)^-b`, the
//! integral converges for `b > 1`. Where it does not fall, the integral diverges.

use super::Sample;
use super::epsilon::Limit;

/// A trend is measured over this many rungs.
const STRIDE: usize = 2;
/// Three trends need this many.
pub(super) const LEAST_RUNGS: usize = 3 * STRIDE + 1;
/// Rates of growth that differ by more than this belong to different regimes.
const REGIME_CHANGE: f64 = 0.2;
/// Fits of a power of `t` agree if their exponents differ by less than this share.
const SAME_POWER: f64 = 2e-3;
/// A limit of `m` is believed if its error is below this share of it, and counts as 0 below this
/// share of the last value.
const FIRM_LIMIT: f64 = 1e-3;
const LEAST_SHARE: f64 = 1e-2;
/// The decay is slowing if the length over which `m` falls grows by this share of `t`.
const SLOWING: f64 = 0.05;

/// A value on the way to a cut.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rung {
    pub octave: i32,
    pub distance: f64,
    pub sample: Sample,
    /// The share of the distance by which the cut may be misplaced.
    pub blur: f64,
}

impl Rung {
    fn mass(&self) -> f64 {
        self.distance * self.sample.value
    }

    fn steps_since(&self, far: &Self) -> f64 {
        (far.distance / self.distance).ln()
    }

    /// The rate at which `log m` grows with `t`.
    pub fn growth_since(&self, far: &Self) -> f64 {
        (self.sample.value / far.sample.value).ln() / self.steps_since(far) - 1.0
    }
}

/// How `m` falls.
pub(super) enum Decay {
    Geometric(Geometric),
    /// As a power of `t`, which leaves this much beyond the last rung.
    Logarithmic(Sample),
}

/// `m` is a sum of exponentials, perhaps times polynomials.
pub(super) struct Geometric {
    rungs: Vec<Rung>,
    /// The final growth, which is negative if there is any decay to see.
    growth: f64,
    /// Whether all the rungs fit a sum of exponentials that tends to 0.
    is_confirmed: bool,
    /// Whether the decay is slowing so much that it may not be geometric.
    is_slowing: bool,
}

impl Decay {
    /// From at least [`LEAST_RUNGS`] evenly spaced, positive values. `None` if they diverge.
    pub fn of(rungs: &[Rung]) -> Option<Self> {
        let back = |strides: usize| &rungs[rungs.len() - 1 - strides * STRIDE];
        let growths = [2, 1, 0].map(|near| back(near).growth_since(back(near + 1)));
        let (last, step) = (back(0), back(0).steps_since(back(1)));
        let resolution = 1e-12 + 2.0 * (last.blur + last.sample.slack() / last.sample.value);
        let depth = last.distance.ln().abs().max(last.steps_since(&rungs[0]));
        if never_falls(growths, resolution, depth / step) {
            return None;
        }
        if let Some(fits) = PowerOfLog::agreeing_fits(rungs) {
            let [value, other, _] = fits.map(|fit| fit.beyond(last));
            let error = (value - other).abs() * depth;
            let converges = fits[0].exponent > 1.0 + SAME_POWER;
            return converges.then_some(Self::Logarithmic(Sample { value, error, noise: 0.0 }));
        }
        let share = final_share(rungs);
        share.is_none_or(|share| share <= LEAST_SHARE).then(|| {
            Self::Geometric(Geometric {
                rungs: rungs.to_vec(),
                growth: growths[2],
                is_confirmed: share.is_some_and(|share| share.abs() < FIRM_LIMIT * LEAST_SHARE),
                is_slowing: (growths[1].recip() - growths[2].recip()) / step > SLOWING,
            })
        })
    }
}

/// Whether three successive rates of growth, the last of them this many `strides` deep, tend to a
/// limit that is not negative.
fn never_falls([first, second, third]: [f64; 3], resolution: f64, strides: f64) -> bool {
    // A logarithmic factor lends a growth that fades as 1/t.
    let fading = (second - third - resolution).max(0.0);
    let is_convex = first <= second && second <= third;
    (is_convex || first >= -resolution) && second.min(third - 1.5 * fading * strides) >= -resolution
}

/// Whether the last rungs follow a trend at all, as an oscillation does not.
pub(super) fn is_regular(rungs: &[Rung]) -> bool {
    let last = rungs[rungs.len() - LEAST_RUNGS..].windows(2);
    let mut growths: Vec<f64> = last.map(|pair| pair[1].growth_since(&pair[0])).collect();
    let is_monotonic = growths.is_sorted() || growths.iter().rev().is_sorted();
    growths.sort_by(f64::total_cmp);
    is_monotonic || growths[growths.len() - 1] - growths[0] < REGIME_CHANGE
}

/// The limit of `m` as a share of its last value, if weaker powers are all that fades.
fn final_share(rungs: &[Rung]) -> Option<f64> {
    let last = rungs[rungs.len() - 1].mass();
    let shares: Vec<f64> = rungs.iter().map(|rung| rung.mass() / last).collect();
    let limit = Limit::of(&shares)?.latest;
    (limit.error < FIRM_LIMIT * limit.value.max(LEAST_SHARE)).then_some(limit.value)
}

/// `m = (t + t0)^-exponent`, up to a factor.
#[derive(Clone, Copy)]
struct PowerOfLog {
    exponent: f64,
    /// A rung that it passes through, and `t + t0` there.
    anchor: Rung,
    shifted: f64,
}

impl PowerOfLog {
    /// Three fits to the last rungs, the deepest first, if they have the same exponent.
    fn agreeing_fits(rungs: &[Rung]) -> Option<[Self; 3]> {
        let fit = |skipped: usize| {
            Self::through([2, 1, 0].map(|i| rungs[rungs.len() - 1 - (skipped + i) * STRIDE]))
        };
        if rungs.len() < LEAST_RUNGS + STRIDE {
            return None;
        }
        let fits = [fit(0)?, fit(1)?, fit(2)?];
        let agrees = |fit: &Self| (fit.exponent / fits[0].exponent - 1.0).abs() < SAME_POWER;
        fits.iter().all(agrees).then_some(fits)
    }

    fn through([far, middle, near]: [Rung; 3]) -> Option<Self> {
        let (growth, step) = (near.growth_since(&middle), near.steps_since(&middle));
        let ratio = growth / middle.growth_since(&far);
        if !(0.5..0.999).contains(&ratio) {
            return None;
        }
        // With u = step / (t + t0) at the middle rung, the ratio is -log(1 + u) / log(1 - u).
        let (mut low, mut high) = (0.0f64, 1.0);
        for _ in 0..f64::MANTISSA_DIGITS {
            let u = low.midpoint(high);
            *(if -u.ln_1p() / (-u).ln_1p() > ratio { &mut low } else { &mut high }) = u;
        }
        let exponent = -growth * step / low.ln_1p();
        Some(Self { exponent, anchor: near, shifted: step / low + step })
    }

    /// The integral of `m` from `rung` on.
    fn beyond(self, rung: &Rung) -> f64 {
        let shifted = self.shifted + rung.steps_since(&self.anchor);
        let mass = self.anchor.mass() * (self.shifted / shifted).powf(self.exponent);
        mass * shifted / (self.exponent - 1.0)
    }
}

impl Geometric {
    /// The octave from which the growth is the final one.
    pub fn settled_octave(&self) -> usize {
        let is_unsettled =
            |pair: &&[Rung]| (pair[1].growth_since(&pair[0]) - self.growth).abs() > REGIME_CHANGE;
        self.rungs.windows(2).rfind(is_unsettled).map_or(self.rungs[0], |pair| pair[1]).octave
            as usize
    }

    /// The error of extrapolating from this many `shells`, whose last estimates differ by `spread`.
    /// Mass that follows another law than the shells did is all counted as error.
    pub fn honest_error(&self, spread: f64, shells: usize) -> f64 {
        if self.growth >= 0.0 {
            return f64::INFINITY;
        }
        let length = -self.growth.recip();
        let last = self.rungs[self.rungs.len() - 1].mass();
        let unforeseen = if self.is_confirmed {
            0.0
        } else if self.settled_octave() + STRIDE * 2 > shells {
            let unseen = self.rungs.iter().filter(|rung| rung.octave as usize + STRIDE > shells);
            2.0 * unseen.map(Rung::mass).sum::<f64>() + last * length
        } else if self.is_slowing {
            last * length * length
        } else {
            0.0
        };
        spread * (length / 2.0).max(1.0) + unforeseen
    }
}
