//! Limits of sequences that are sums of geometric ones, by Wynn's epsilon algorithm.

use super::Sample;

/// An estimate's error is its distance from the ones before it, in a run of this many.
const RUN: usize = 4;

/// Two estimates of a limit.
pub(super) struct Limit {
    /// The steadiest that uses the last term.
    pub latest: Sample,
    /// The steadiest of all that `latest` bears out. Rounding grows towards the last terms.
    pub steadiest: Sample,
}

impl Limit {
    /// Of a sequence whose terms are about 1 in size. `None` if it is too short.
    pub fn of(sequence: &[f64]) -> Option<Self> {
        let with_spread = |run: &[f64]| {
            let value = run[RUN - 1];
            let spread: f64 = run.iter().map(|other| (other - value).abs()).sum();
            Sample { value, error: spread + f64::EPSILON, noise: 0.0 }
        };
        let (mut column, mut previous) = (sequence.to_vec(), vec![0.0; sequence.len()]);
        let (mut estimates, mut latest) = (Vec::new(), Vec::new());
        for index in 1..sequence.len() {
            let next = |i: usize| previous[i + 1] + (column[i + 1] - column[i]).recip();
            (column, previous) = ((0..column.len() - 1).map(next).collect(), column);
            if index % 2 == 0 {
                estimates.extend(column.windows(RUN).map(with_spread));
                latest.extend(column.windows(RUN).last().map(with_spread));
            }
        }
        let latest = steadiest(latest)?;
        estimates.retain(|estimate| (estimate.value - latest.value).abs() <= 2.0 * latest.error);
        Some(Self { latest, steadiest: steadiest(estimates)? })
    }
}

fn steadiest(estimates: Vec<Sample>) -> Option<Sample> {
    let sound = estimates.into_iter().filter(|estimate| estimate.error.is_finite());
    sound.min_by(|a, b| a.error.total_cmp(&b.error))
}

/// What a series of positive terms adds after `terms`.
pub(super) fn rest_of_series(terms: &[f64]) -> Sample {
    let total: f64 = terms.iter().sum();
    let partial_sum = |sum: &mut f64, term: &f64| {
        *sum += term / total;
        Some(*sum)
    };
    let partial_sums: Vec<f64> = terms.iter().scan(-1.0, partial_sum).collect();
    // The steadiest of many estimates flatters itself.
    let humble = |Limit { steadiest, .. }| Sample { error: 4.0 * steadiest.error, ..steadiest };
    match Limit::of(&partial_sums).map(humble) {
        Some(rest) if rest.value >= -rest.error => rest.times(total),
        _ => Sample { error: f64::INFINITY, ..Sample::default() },
    }
}
