//! The search for a pair with a large quotient. It runs in floats and proves nothing; a pair
//! counts only once [`Search::confirm`] has enclosed it.

use pinn_geometry::{Points, Rng, Sampler};
use pinn_interval::Interval;
use pinn_net::Evaluator;

use super::HolderExponent;
use super::set::{Set, Spot};
use super::subject::Subject;

/// The values that the survey takes, neighbours included.
const SURVEY_VALUES: usize = 1200;
/// The fraction of a side between a point and its neighbours.
const NEAR: f64 = 1e-4;
/// How many far pairs are improved, and how many near ones.
const STARTS: usize = 3;
const ROUNDS: usize = 40;
const PROPOSALS: usize = 16;

type Pair = [Spot; 2];

pub struct Search<'a> {
    subject: &'a Subject<'a>,
    set: &'a Set<'a>,
    evaluator: Evaluator<'a>,
    alpha: f64,
    rng: Rng,
    lower: f64,
}

impl<'a> Search<'a> {
    pub fn new(subject: &'a Subject<'a>, evaluator: Evaluator<'a>, alpha: HolderExponent) -> Self {
        let (set, rng) = (subject.set, Rng::new(0, 0));
        Self { subject, set, evaluator, alpha: alpha.get(), rng, lower: 0.0 }
    }

    /// The seminorm is at least this.
    pub fn lower(&self) -> f64 {
        self.lower
    }

    /// Takes over a lower bound that was proved in another way.
    pub fn raise(&mut self, lower: f64) {
        self.lower = self.lower.max(lower);
    }

    /// Records the quotient of a pair that is proved to be in the set, rounded down. Gives the
    /// uncertainty of its difference.
    fn confirm(&mut self, pair: &Pair) -> f64 {
        let [a, b] = pair.each_ref().map(|spot| self.set.patch_at(spot));
        let difference = self.subject.range(&a) - self.subject.range(&b);
        let distance = Interval::point(Interval::norm(&self.set.offset(&a, &b)).upper());
        if self.set.keeps(&a) == Some(true) && self.set.keeps(&b) == Some(true) {
            let quotient = difference.abs() / distance.pow(Interval::point(self.alpha));
            self.raise(quotient.lower());
        }
        difference.width()
    }

    /// Tries all pairs of a sample, and each of its points with a neighbour up the slope. Fails with
    /// a point of the set at which the function is not finite.
    pub fn survey(&mut self) -> Result<(), Vec<f64>> {
        let parts = self.set.parts.len();
        let count = (SURVEY_VALUES / (self.set.dimension() + 2)).max(parts);
        let mut spots: Vec<_> = (0..count).map(|i| self.random_spot(i % parts, false)).collect();
        if self.set.is_open && !self.set.domain.is_box() {
            let inside = self.set.domain.sample(count, Sampler::LowDiscrepancy, &mut self.rng);
            spots = inside.iter().map(|point| self.set.spot_at(point)).collect();
        }
        spots.retain(|spot| self.is_kept(spot));
        let mut values = self.values(&spots);
        let is_undefined = |i: &usize| {
            !values[*i].is_finite()
                && !self.subject.range(&self.set.patch_at(&spots[*i])).is_defined()
        };
        if let Some(i) = (0..spots.len()).find(is_undefined) {
            return Err(self.set.position(&spots[i]));
        }
        let near = self.near_pairs(&spots, &values);
        let corners: Vec<_> = (0..count / 8).map(|i| self.random_spot(i % parts, true)).collect();
        values.extend(self.values(&corners));
        spots.extend(corners);
        let far = self.far_pairs(&spots, &values);
        for pairs in [near, far] {
            let mut ranked: Vec<_> = self.quotients(&pairs, 0.0).into_iter().zip(pairs).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            ranked.into_iter().take(STARTS).for_each(|(_, pair)| self.improve(pair));
        }
        Ok(())
    }

    /// Climbs from `pair` by random moves of every size. Differences are counted short by their
    /// rounding error, or the climb would end at two points that differ by nothing else.
    pub fn improve(&mut self, pair: Pair) {
        let mut pair = pair.map(|spot| self.set.confine(spot));
        let noise = Some(self.confirm(&pair)).filter(|noise| noise.is_finite()).unwrap_or(0.0);
        let mut best = f64::NEG_INFINITY;
        for _ in 0..ROUNDS {
            let mut proposals: Vec<_> = (0..PROPOSALS).map(|_| self.propose(&pair)).collect();
            proposals.push(pair.clone());
            for (quotient, proposal) in self.quotients(&proposals, noise).into_iter().zip(proposals)
            {
                if quotient > best {
                    (best, pair) = (quotient, proposal);
                }
            }
        }
        self.confirm(&pair);
    }

    fn random_spot(&mut self, part: usize, at_corner: bool) -> Spot {
        let mut fraction =
            |_| if at_corner { self.rng.uniform().round() } else { self.rng.uniform() };
        self.set.confine(Spot { part, at: (0..self.set.dimension()).map(&mut fraction).collect() })
    }

    fn is_kept(&self, spot: &Spot) -> bool {
        self.set.parts[spot.part].piece.is_filled()
            || self.set.keeps(&self.set.patch_at(spot)) == Some(true)
    }

    /// NaN outside the set.
    fn values<'s>(&self, spots: impl IntoIterator<Item = &'s Spot, IntoIter: Clone>) -> Vec<f64> {
        let (spots, mut points) = (spots.into_iter(), Points::new(self.set.dimension()));
        let no_normal = vec![f64::NAN; self.set.dimension()];
        for spot in spots.clone() {
            let normal = self.set.parts[spot.part].normal.unwrap_or(&no_normal);
            points.push_with_normal(&self.set.position(spot), Some(normal));
        }
        let values = self.evaluator.values(&points).into_iter().zip(spots);
        values.map(|(value, spot)| if self.is_kept(spot) { value } else { f64::NAN }).collect()
    }

    fn length(&self, axis: usize) -> f64 {
        self.set.lengths[axis].middle()
    }

    fn distance(&self, a: &Spot, b: &Spot) -> f64 {
        (0..a.at.len()).map(|i| (a.at[i] - b.at[i]) * self.length(i)).fold(0.0, f64::hypot)
    }

    /// Minus infinity where there is none.
    fn quotient(&self, [a, b]: [&Spot; 2], values: [f64; 2], noise: f64) -> f64 {
        let noise = noise + 8.0 * f64::EPSILON * (values[0].abs() + values[1].abs());
        let quotient =
            ((values[0] - values[1]).abs() - noise) / self.distance(a, b).powf(self.alpha);
        if quotient.is_finite() { quotient } else { f64::NEG_INFINITY }
    }

    fn quotients(&self, pairs: &[Pair], noise: f64) -> Vec<f64> {
        let values = self.values(pairs.iter().flatten());
        let both = pairs.iter().zip(values.as_chunks().0);
        both.map(|(pair, &values)| self.quotient(pair.each_ref(), values, noise)).collect()
    }

    /// Each spot with its best partner among those before it.
    fn far_pairs(&self, spots: &[Spot], values: &[f64]) -> Vec<Pair> {
        let with_partner = |i: usize| {
            let quotient =
                |j: usize| self.quotient([&spots[i], &spots[j]], [values[i], values[j]], 0.0);
            let (_, j) = (0..i).map(|j| (quotient(j), j)).max_by(|a, b| a.0.total_cmp(&b.0))?;
            Some([spots[i].clone(), spots[j].clone()])
        };
        (0..spots.len()).filter_map(with_partner).collect()
    }

    /// Each spot with a neighbour along its gradient, which differences estimate.
    fn near_pairs(&self, spots: &[Spot], values: &[f64]) -> Vec<Pair> {
        let dimension = self.set.dimension();
        let step = |spot: &Spot, axis| self.moved(spot, |i| if i == axis { NEAR } else { 0.0 });
        let steps = spots.iter().flat_map(|spot| (0..dimension).map(move |axis| step(spot, axis)));
        let beside = self.values(&steps.collect::<Vec<_>>());
        let with_neighbour = |((spot, value), beside): ((&Spot, &f64), &[f64])| {
            let direction = |i: usize| (beside[i] - value) / self.length(i) / self.length(i);
            let largest =
                (0..dimension).map(|i| direction(i).abs()).fold(f64::MIN_POSITIVE, f64::max);
            [spot.clone(), self.moved(spot, |i| NEAR * (direction(i) / largest))]
        };
        spots.iter().zip(values).zip(beside.chunks(dimension)).map(with_neighbour).collect()
    }

    fn moved(&self, spot: &Spot, mut shift: impl FnMut(usize) -> f64) -> Spot {
        let at = spot.at.iter().enumerate().map(|(axis, at)| at + shift(axis));
        self.set.confine(Spot { part: spot.part, at: at.collect() })
    }

    /// Moves one point, or both together, or stretches the pair.
    fn propose(&mut self, pair: &Pair) -> Pair {
        let (rng, dimension) = (&mut self.rng, self.set.dimension());
        let first = rng.below(2);
        let (a, b) = (&pair[first], &pair[1 - first]);
        let (kind, size, only) = (rng.below(5), rng.uniform(), rng.below(2 * dimension));
        let mut component =
            |axis| if only >= dimension || axis == only { rng.normal() } else { 0.0 };
        let random: Vec<_> = (0..dimension).map(&mut component).collect();
        let distance = self.distance(a, b);
        let local =
            |i: usize| random[i] * 10f64.powf(-2.0 * size) * (distance / self.length(i)).min(1.0);
        let together = |shift: &dyn Fn(usize) -> f64| {
            let (low, high) = (|i: usize| a.at[i].min(b.at[i]), |i: usize| a.at[i].max(b.at[i]));
            [a, b].map(|spot| self.moved(spot, |i| shift(i).max(-low(i)).min(1.0 - high(i))))
        };
        match kind {
            0 | 1 => [self.moved(a, local), b.clone()],
            2 => together(&local),
            3 => together(&|i| random[i] * 10f64.powf(-3.0 * size)),
            _ => {
                let stretch = 8f64.powf(2.0 * size - 1.0) - 1.0;
                [self.moved(a, |i| stretch * (a.at[i] - b.at[i])), b.clone()]
            }
        }
    }
}
