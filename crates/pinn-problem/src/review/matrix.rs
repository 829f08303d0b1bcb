//! Small linear algebra that no scaling of rows or columns affects: a result counts as zero when
//! its own terms cancel, never because it is small.

/// Terms have cancelled if their sum is within this share of their magnitudes.
const CANCELLED: f64 = 1e-12;

/// The sum, or exactly 0 if it is only rounding.
pub fn sum(terms: impl IntoIterator<Item = f64>) -> f64 {
    let add = |(total, size): (f64, f64), term: f64| (total + term, size + term.abs());
    let (total, size) = terms.into_iter().fold((0.0, 0.0), add);
    if size.is_finite() && total.abs() <= CANCELLED * size { 0.0 } else { total }
}

/// The largest magnitude among the values that are finite.
pub fn largest_finite(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().filter(|value| value.is_finite()).fold(0.0, |most, v| most.max(v.abs()))
}

/// 1 if all are positive, and -1 if all are negative.
pub fn common_sign(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut signs = values.into_iter().map(|v| if v == 0.0 { f64::NAN } else { v.signum() });
    let first = signs.next().filter(|sign| !sign.is_nan())?;
    signs.all(|sign| sign == first).then_some(first)
}

fn eliminate(pivot: &[f64], column: usize, rows: &mut [Vec<f64>]) {
    for row in rows.iter_mut().filter(|row| row[column] != 0.0) {
        let factor = row[column] / pivot[column];
        row.iter_mut()
            .zip(pivot)
            .for_each(|(entry, above)| *entry = sum([*entry, -factor * above]));
    }
}

/// How many rows are independent.
#[derive(Clone, Copy)]
pub struct Rank {
    /// Among those that are finite.
    pub least: usize,
    /// If all the others are independent too.
    pub most: usize,
}

pub fn rank(mut rows: Vec<Vec<f64>>) -> Rank {
    let count = rows.len();
    rows.retain(|row| row.iter().all(|entry| entry.is_finite()));
    let (unknown, mut least) = (count - rows.len(), 0);
    while let Some(pivot) = rows.pop() {
        if let Some(column) = pivot.iter().position(|&entry| entry != 0.0) {
            eliminate(&pivot, column, &mut rows);
            least += 1;
        }
    }
    Rank { least, most: least + unknown }
}

/// For a symmetric matrix.
pub fn is_positive_definite(mut rows: Vec<Vec<f64>>) -> bool {
    while let Some(pivot) = rows.pop() {
        let column = rows.len();
        if pivot[column].is_nan() || pivot[column] <= 0.0 {
            return false;
        }
        eliminate(&pivot, column, &mut rows);
    }
    true
}
