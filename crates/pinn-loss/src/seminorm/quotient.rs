//! Upper bounds on `|v(x) - v(y)| / |x - y|^alpha` for `x` in one cell and `y` in another.
//!
//! Each is sound alone. One that cannot be shown comes out undefined, and so infinite.

use pinn_interval::Interval;

use super::HolderExponent;
use super::cover::{Cell, Cover};

const HALF: Interval = Interval::point(0.5);

pub struct Quotient<'a> {
    cover: &'a Cover<'a>,
    a: &'a Cell,
    b: &'a Cell,
    alpha: Interval,
    /// Holds `x - y`.
    offset: Vec<Interval>,
    distance: Interval,
    /// At least `|v(x) - v(y)|`.
    swing: Interval,
}

impl<'a> Quotient<'a> {
    pub fn new(cover: &'a Cover<'a>, pair: [usize; 2], alpha: HolderExponent) -> Self {
        let [a, b] = pair.map(|index| &cover.cells[index]);
        let offset = cover.subject.set.offset(&a.patch, &b.patch);
        let swing = Interval::point((a.value - b.value).magnitude());
        let (alpha, distance) = (Interval::point(alpha.get()), Interval::norm(&offset));
        Self { cover, a, b, alpha, offset, distance, swing }
    }

    /// The least of the bounds, or the first that is at most `target`.
    pub fn bound(&self, target: f64) -> f64 {
        let rules: [&dyn Fn() -> Option<f64>; 4] = [
            &|| Some(self.by_ranges()),
            &|| self.by_linear_forms(target),
            &|| self.by_slopes(),
            &|| self.by_roots(),
        ];
        let tighten = |best: f64, rule: &&dyn Fn() -> Option<f64>| match best <= target {
            true => best,
            false => rule().map_or(best, |bound| bound.min(best)),
        };
        rules.iter().fold(f64::INFINITY, tighten)
    }

    /// The largest difference over the least distance.
    fn by_ranges(&self) -> f64 {
        if self.swing == Interval::ZERO {
            return 0.0;
        }
        (self.swing / Interval::point(self.distance.lower()).pow(self.alpha)).upper()
    }

    /// For cells that lie apart. Its error falls with the square of their size.
    ///
    /// For a unit vector `u`, `|x - y| >= s = u.(x - y)`. As `s^alpha` is concave, it is above any
    /// line that is below it at both ends of the range of `s`. The difference of the values, less
    /// `guess` times that line, is linear on the cells, so its largest value `excess` can be read
    /// off. The quotient is then at most `guess + excess/line`, whatever the guess.
    fn by_linear_forms(&self, guess: f64) -> Option<f64> {
        let apart =
            |gap: &Interval| Interval::point(if gap.contains(0.0) { 0.0 } else { gap.middle() });
        let direction: Vec<_> = self.offset.iter().map(apart).collect();
        let length = Some(Interval::norm(&direction)).filter(|length| length.lower() > 0.0)?;
        let unit: Vec<_> = direction.iter().map(|&component| component / length).collect();
        let s = unit.iter().zip(&self.offset).fold(Interval::ZERO, |s, (&u, &gap)| s + u * gap);
        let (intercept, slope) = line_below_power(s, self.alpha);
        let line = Some(intercept + slope * s).filter(|line| line.lower() > 0.0)?;
        let (guess, lengths) = (Interval::point(guess), &self.cover.subject.set.lengths);
        let pull: Vec<_> = unit.iter().zip(lengths).map(|(&u, &l)| guess * slope * u * l).collect();
        let with_sign = |sign| {
            let excess = self.tilted_range(self.a, sign, &pull)
                - self.tilted_range(self.b, sign, &pull)
                - guess * intercept;
            (guess + Interval::point(excess.upper()) / line).upper()
        };
        Some(with_sign(Interval::ONE).max(with_sign(-Interval::ONE)))
    }

    /// The range on `cell` of `sign * v` minus the product of `pull` with the position in fractions.
    fn tilted_range(&self, cell: &Cell, sign: Interval, pull: &[Interval]) -> Interval {
        let along = |axis: usize| {
            let span = cell.patch.spans[axis];
            let [low, high] = [span.lower(), span.upper()].map(|end| Interval::point(end) * HALF);
            let tilt = sign * Interval::point(cell.tilt[axis]) - pull[axis] * (high - low);
            tilt.hull(-tilt) - pull[axis] * (low + high)
        };
        (0..pull.len()).map(along).fold(sign * cell.level, |sum, term| sum + term)
    }

    /// With a Lipschitz constant `G`, the difference is at most `G d`. Being also at most the swing,
    /// it is at most `(G d)^alpha swing^(1 - alpha)`.
    fn by_slopes(&self) -> Option<f64> {
        let (lipschitz, rest) = (Interval::point(self.lipschitz()?), Interval::ONE - self.alpha);
        let by_distance = lipschitz * Interval::point(self.distance.upper()).pow(rest);
        let by_swing = lipschitz.pow(self.alpha) * self.swing.pow(rest);
        Some(by_distance.upper().min(by_swing.upper()))
    }

    /// A bound on `|v(x) - v(y)| / |x - y|`, from a path within the hull of the two cells.
    fn lipschitz(&self) -> Option<f64> {
        let (subject, hull) = (self.cover.subject, self.a.patch.hull(&self.b.patch));
        let (from, to) = (self.b.patch.part, self.a.patch.part);
        let slopes = |part| self.cover.slopes(part, &hull.spans);
        if from == to {
            let slopes = slopes(from);
            return Some(slopes.steepest.min(self.along_axes(&slopes.along)));
        }
        let axis = subject.set.parts[from].whole_face()?.axis;
        if subject.is_joined(from, to) {
            // Over the first face to the common edge, then straight away from it on the second.
            let mut along = slopes(from).along;
            along[axis] = slopes(to).along[axis];
            return Some(self.along_axes(&along));
        }
        // Straight across from one cell, then over the other face; either may come first.
        let crossing = |part, rise: Interval| {
            let mut along = slopes(part).along;
            along[axis] = rise / self.offset[axis];
            self.along_axes(&along)
        };
        let either = || crossing(to, self.b.rise_across).min(crossing(from, -self.a.rise_across));
        (subject.set.opposite(from) == Some(to)).then(either)
    }

    /// A path that moves along each axis once gives `v(x) - v(y) = sum g_i (x_i - y_i)`, with `g_i`
    /// in `slopes[i]`. Terms that can only have the wrong sign are left out of Cauchy-Schwarz.
    fn along_axes(&self, slopes: &[Interval]) -> f64 {
        let with_sign = |sign: Interval| {
            let gain = |(&slope, gap): (&Interval, &Interval)| {
                let slope = sign * slope;
                let forward = if gap.upper() > 0.0 { slope.upper() } else { 0.0 };
                let backward = if gap.lower() < 0.0 { -slope.lower() } else { 0.0 };
                Interval::point(forward.max(backward).max(0.0))
            };
            Interval::norm(&slopes.iter().zip(&self.offset).map(gain).collect::<Vec<_>>()).upper()
        };
        let is_defined = slopes.iter().all(|slope| slope.is_defined());
        if is_defined {
            with_sign(Interval::ONE).max(with_sign(-Interval::ONE))
        } else {
            f64::INFINITY
        }
    }

    /// For cells that touch, near a point where a root has no slope.
    fn by_roots(&self) -> Option<f64> {
        let subject = self.cover.subject;
        let one_formula = self.a.patch.part == self.b.patch.part || !subject.uses_normal;
        let rough =
            subject.rough.as_ref().filter(|_| one_formula && self.distance.contains(0.0))?;
        let hull = self.a.patch.hull(&self.b.patch);
        let is_smooth =
            |cell: &Cell| self.cover.slopes(cell.patch.part, &hull.spans).steepest.is_finite();
        if is_smooth(self.a) && is_smooth(self.b) {
            return None;
        }
        rough.seminorm(subject, &hull, self.alpha)
    }
}

/// The intercept and the slope of a line close to the chord of `s^alpha`, and below it.
fn line_below_power(s: Interval, alpha: Interval) -> (Interval, Interval) {
    let ends = [s.lower(), s.upper()].map(Interval::point);
    let powers = ends.map(|end| end.pow(alpha));
    let slope = Interval::point(((powers[1] - powers[0]) / (ends[1] - ends[0])).middle());
    let intercepts = (powers[0] - slope * ends[0]).hull(powers[1] - slope * ends[1]);
    (Interval::point(intercepts.lower()), slope)
}
