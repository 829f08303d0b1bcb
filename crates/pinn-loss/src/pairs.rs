//! A differentiable stand-in for the Hölder seminorm, from a few pairs for each point.

use candle_core::{DType, Tensor};
use pinn_geometry::{Points, Rng};

use crate::nearest::{Tree, distance};

/// In two dimensions or more, each point is paired with this many neighbours.
const NEIGHBOURS: usize = 4;
/// The search for them gives up after this many points, which matters only in many dimensions.
const VISITS: usize = 48;
/// The quotients are squared this often, so the mean is of their 128th powers.
const SQUARINGS: u32 = 7;
/// The power of the squared quotients.
const POWER: f64 = (1 << (SQUARINGS - 1)) as f64;
/// A quotient below this share of the largest adds less than 1e-19 to the sum of the powers.
const NEGLIGIBLE: f64 = 0.7;

/// The pairs of points at which training measures a Hölder seminorm.
///
/// The stand-in for `[v]^2` is the 64th power mean of `(v(x) - v(y))^2 / |x - y|^(2 alpha)` over
/// the pairs. Like `[v]^2` it is convex, quadratic in a scaling of `v` and blind to constants. It
/// is smooth, and **never exceeds** `[v]^2`, so it bounds nothing from above.
#[derive(Clone, Debug, PartialEq)]
pub struct Pairs {
    list: Vec<(u32, u32, f64)>,
    point_count: usize,
}

impl Pairs {
    /// How much more the stand-in curves across a scaling of its quotients than along one.
    pub(crate) const CURVATURE_ACROSS: f64 = 2.0 * POWER - 1.0;

    /// Pairs each point with its near neighbours and, if `alpha < 1`, where the supremum may lie
    /// at a distance, with three far points. Points that coincide count once.
    pub fn new(points: &Points, alpha: f64) -> Self {
        let tree = Tree::new(points);
        let order = tree.order();
        let mut pairs = near_pairs(points, &tree, &order);
        if alpha < 1.0 && order.len() > 2 {
            pairs.extend(far_pairs(points, &order));
        }
        pairs.iter_mut().for_each(|(i, j)| (*i, *j) = (*i.min(j), *i.max(j)));
        pairs.sort_unstable();
        pairs.dedup();
        let with_factor = |(i, j): (usize, usize)| {
            (i as u32, j as u32, distance(points.point(i), points.point(j)).powf(-alpha))
        };
        let list = pairs.into_iter().map(with_factor).filter(|pair| pair.2.is_finite()).collect();
        Self { list, point_count: points.len() }
    }

    /// The indices of each pair, and `1 / distance^alpha`.
    pub fn list(&self) -> &[(u32, u32, f64)] {
        &self.list
    }

    /// The stand-in for `[v]^2`, given `v` at each point: 0 without pairs, and not finite if a
    /// value is not. `adjoint` gets the derivative by each value in parts, which add up.
    pub fn squared_seminorm(
        &self,
        values: impl Fn(usize) -> f64,
        mut adjoint: impl FnMut(usize, f64),
    ) -> f64 {
        self.squared_seminorm_by_pair(values, |i, j, slope| {
            adjoint(i, slope);
            adjoint(j, -slope);
        })
    }

    /// The same, with the derivative by `v(i) - v(j)` for each pair `(i, j)` that matters.
    pub(crate) fn squared_seminorm_by_pair(
        &self,
        values: impl Fn(usize) -> f64,
        mut adjoint: impl FnMut(usize, usize, f64),
    ) -> f64 {
        let quotient =
            |&(i, j, factor): &(u32, u32, f64)| (values(i as usize) - values(j as usize)) * factor;
        // The bits of magnitudes sort as the magnitudes do, with NaN above all.
        let bits = self.list.iter().map(|pair| quotient(pair).abs().to_bits()).max();
        let largest = f64::from_bits(bits.unwrap_or(0));
        if !largest.is_normal() {
            return largest * largest;
        }
        let scale = largest.recip();
        let ratios = self.list.iter().map(|pair| (pair, quotient(pair) * scale));
        let leading = ratios.filter(|(_, ratio)| ratio.abs() > NEGLIGIBLE);
        let sum: f64 = leading.clone().map(|(_, ratio)| high_power(ratio)).sum();
        let mean = (sum / self.list.len() as f64).powf(POWER.recip());
        let slope = 2.0 * largest * mean / sum;
        for (&(i, j, factor), ratio) in leading {
            adjoint(i as usize, j as usize, slope * factor * high_power(ratio) / ratio);
        }
        largest * largest * mean
    }

    /// [`Pairs::squared_seminorm`] as a differentiable `f64` scalar. The first axis of `values`
    /// runs over the points; along any further axes, as for a system, the results add.
    pub fn tensor(&self, values: &Tensor) -> candle_core::Result<Tensor> {
        let (count, device) = (values.dim(0)?, values.device());
        if count != self.point_count {
            candle_core::bail!("{count} values for pairs among {} points", self.point_count);
        }
        if self.list.is_empty() {
            return Tensor::zeros((), DType::F64, device);
        }
        let values = values.to_dtype(DType::F64)?.reshape((count, ()))?.contiguous()?;
        let at = |end: fn(&(u32, u32, f64)) -> u32| {
            values.index_select(&Tensor::from_iter(self.list.iter().map(end), device)?, 0)
        };
        let factors = Tensor::from_iter(self.list.iter().map(|pair| pair.2), device)?;
        let differences = (at(|pair| pair.0)? - at(|pair| pair.1)?)?;
        let quotients = differences.broadcast_mul(&factors.unsqueeze(1)?)?;
        // The mean is homogeneous, so holding the scale fixed leaves its gradient as it is.
        let largest = quotients.detach().abs()?.max(0)?;
        let is_flat = largest.eq(0.0)?.to_dtype(DType::F64)?;
        let ratios = quotients.broadcast_div(&(&largest + &is_flat)?)?;
        let powers = (0..SQUARINGS).try_fold(ratios, |power, _| power.sqr())?;
        ((powers.mean(0)? + is_flat)?.powf(POWER.recip())? * largest.sqr()?)?.sum_all()
    }
}

fn high_power(ratio: f64) -> f64 {
    (0..SQUARINGS).fold(ratio, |power, _| power * power)
}

fn near_pairs(points: &Points, tree: &Tree, order: &[usize]) -> Vec<(usize, usize)> {
    if points.dimension() == 1 {
        return order.windows(2).map(|pair| (pair[0], pair[1])).collect();
    }
    let (mut pairs, mut found) = (Vec::new(), Vec::new());
    for &i in order {
        tree.near(points.point(i), NEIGHBOURS + 1, VISITS, &mut found);
        pairs.extend(found.iter().filter(|near| near.1 != i).map(|near| (i, near.1)));
    }
    pairs
}

/// For each point: any other, one at a distance that is spread evenly over the scales, and an
/// outermost one, since a distant supremum tends to have an end on the edge.
fn far_pairs(points: &Points, order: &[usize]) -> Vec<(usize, usize)> {
    let outermost = (0..points.dimension()).flat_map(|axis| {
        let along =
            |a: &&usize, b: &&usize| points.point(**a)[axis].total_cmp(&points.point(**b)[axis]);
        order.iter().min_by(along).into_iter().chain(order.iter().max_by(along))
    });
    let (outermost, count): (Vec<usize>, _) = (outermost.copied().collect(), order.len());
    let mut rng = Rng::new(0, 0);
    let partners = |(position, &i): (usize, &usize)| {
        let offset = (count as f64).powf(rng.uniform()) as usize;
        let anywhere = order[rng.below(count)];
        [anywhere, order[(position + offset) % count], outermost[position % outermost.len()]]
            .map(|j| (i, j))
    };
    order.iter().enumerate().flat_map(partners).collect()
}
