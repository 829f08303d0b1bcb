//! Step sizes, an approximate inverse and the sum of a series. Nothing here is trusted.

use pinn_interval::Interval;
use pinn_train::dot;

use super::matrix::Matrix;

/// The stiffness above which a segment is halved, and that which is sought and allowed of a cell.
const STIFF_SEGMENT: f64 = 0.5;
const STIFF_CELL: [f64; 2] = [0.008, 0.2];
/// The cells of a segment, at the least and where there is no need for more.
const CELLS: [usize; 2] = [32, 256];
/// The products of intervals that one product of matrices may cost over all cells of a segment.
const WORK: usize = 1 << 17;
const SQUARINGS: i32 = 5;
const SWEEPS: usize = 60;
/// Each sweep overshoots by this factor, so that the sum is passed after finitely many.
const OVERSHOOT: f64 = 1.002;
/// A sum that is typically this many times its first term comes from a tube that is too wide.
const MOST_INFLATION: f64 = 4.0;

/// About `length` times the spectral radius of `|a|`. No choice of units changes a diagonal.
pub(super) fn stiffness(a: &Matrix, length: Interval) -> f64 {
    let first = a.clone().scaled(length).magnitudes().plus_identity();
    let power = (0..SQUARINGS).fold(first, |power, _| (&power * &power).magnitudes());
    let diagonal = (0..a.rows).map(|i| power[(i, i)].upper()).fold(1.0, f64::max);
    if a.is_defined() { diagonal.powf(0.5f64.powi(SQUARINGS)) - 1.0 } else { f64::INFINITY }
}

/// The stiffest segments, so many that halving them gives at most `most`. The last comes first.
pub(super) fn to_halve(stiffness: Vec<f64>, most: usize) -> Vec<usize> {
    let mut chosen: Vec<_> =
        (0..stiffness.len()).filter(|&i| stiffness[i] > STIFF_SEGMENT).collect();
    chosen.sort_by(|&a, &b| stiffness[b].total_cmp(&stiffness[a]));
    chosen.truncate(most.saturating_sub(stiffness.len()));
    chosen.sort_by(|a, b| b.cmp(a));
    chosen
}

/// How many cells a segment gets; `None` if it needs too many.
pub(super) fn cell_count(a: &Matrix, length: Interval) -> Option<usize> {
    let (stiffness, affordable) = (stiffness(a, length), WORK / a.rows.pow(3));
    let [sought, needed] = STIFF_CELL.map(|cell| (stiffness / cell).ceil() as usize);
    let count = sought.clamp(CELLS[0], CELLS[1]).min(affordable).max(needed).max(1);
    (count <= 4 * CELLS[1].min(affordable)).then_some(count)
}

/// A little more than `b + C b + C^2 b + ...`, if that converges quickly.
pub(super) fn series_bound(c: &Matrix, b: &Matrix) -> Option<Matrix> {
    let uppers = |matrix: &Matrix| matrix.entries.iter().map(|e| e.upper()).collect::<Vec<_>>();
    let (c, first) = (uppers(c), uppers(&b.transposed()));
    let sum = |first: &[f64]| {
        let mut sum = first.to_vec();
        for _ in 0..SWEEPS {
            let next: Vec<f64> =
                c.chunks(b.rows).zip(first).map(|(c, b)| b + dot(c, &sum)).collect();
            if next.iter().zip(&sum).all(|(next, sum)| next * (1.0 + 1e-9) <= *sum) {
                return Some(sum);
            }
            sum = next.iter().map(|next| OVERSHOOT * next).collect();
        }
        None
    };
    let sums = first.chunks(b.rows).map(sum).collect::<Option<Vec<_>>>()?;
    let gains = sums[0].iter().zip(&first).filter(|pair| *pair.1 > 1e-90);
    let excess: f64 = gains.map(|(sum, first)| (sum / first / MOST_INFLATION).ln()).sum();
    (excess <= 0.0).then(|| Matrix::from_fn(b.rows, b.columns, |i, j| Interval::point(sums[j][i])))
}

/// About the inverse of the middle of `d`, whose unknowns have the sizes `scales`, over and over.
/// Elimination passes over zeros, so a band stays cheap.
pub(super) fn inverse(d: &Matrix, scales: &[f64]) -> Option<Matrix> {
    let size = d.rows;
    let augmented = |i: usize| {
        let mut row: Vec<f64> = (0..size).map(|j| d[(i, j)].middle()).collect();
        let sized = row.iter().zip(scales.iter().cycle()).map(|(entry, scale)| entry * scale);
        let weight = crate::largest(sized).recip();
        row.extend((0..size).map(|j| f64::from(i == j)));
        row.into_iter().map(|entry| weight * entry).collect()
    };
    let mut rows: Vec<Vec<f64>> = (0..size).map(augmented).collect();
    let subtract = |row: &mut [f64], factor: f64, other: &[f64]| {
        if factor != 0.0 {
            row.iter_mut().zip(other).for_each(|(entry, other)| *entry -= factor * other);
        }
    };
    for k in 0..size {
        let pivot = (k..size).max_by(|&a, &b| rows[a][k].abs().total_cmp(&rows[b][k].abs()))?;
        rows.swap(k, pivot);
        let (pivots, below) = rows[k..].split_first_mut()?;
        let pivot = Some(pivots[k]).filter(|pivot| pivot.is_normal())?;
        pivots[k..].iter_mut().for_each(|entry| *entry /= pivot);
        for row in below {
            let factor = row[k];
            subtract(&mut row[k..], factor, &pivots[k..]);
        }
    }
    for k in (0..size).rev() {
        let (row, below) = rows[k..].split_first_mut()?;
        let (factors, solved) = row.split_at_mut(size);
        for (&factor, other) in factors[k + 1..].iter().zip(below) {
            subtract(solved, factor, &other[size..]);
        }
    }
    let inverse = Matrix::from_fn(size, size, |i, j| Interval::point(rows[i][size + j]));
    inverse.is_defined().then_some(inverse)
}
