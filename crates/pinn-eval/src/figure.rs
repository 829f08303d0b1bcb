//! Summaries of numbers that never hide a NaN, and their spellings.

use std::fmt;

use serde::Serializer;

/// The largest magnitude: NaN if any value is, and 0 if there are none.
pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    let larger = |most: f64, value: f64| {
        if value.abs() > most || value.is_nan() { value.abs() } else { most }
    };
    values.into_iter().fold(0.0, larger)
}

/// The largest of `values`, each as a share of its size.
pub(crate) fn largest_share(values: &[f64], sizes: &[f64]) -> f64 {
    largest(values.iter().zip(sizes).map(|(value, size)| value / size))
}

/// The first of `items` whose `badness` is largest in size. NaN is worst of all.
pub(crate) fn worst<T>(
    items: impl IntoIterator<Item = T>,
    badness: impl Fn(&T) -> f64,
) -> Option<T> {
    items.into_iter().min_by(|a, b| badness(b).abs().total_cmp(&badness(a).abs()))
}

/// The root mean square, without overflow or underflow on the way.
pub fn rms(values: &[f64]) -> f64 {
    let scale = largest(values.iter().copied());
    if scale == 0.0 || !scale.is_finite() {
        return scale;
    }
    let squares: f64 = values.iter().map(|value| (value / scale).powi(2)).sum();
    scale * (squares / values.len() as f64).sqrt()
}

/// Shows a number with two significant digits, as `3.1e-9`.
#[derive(Clone, Copy, Debug)]
pub struct Short(pub f64);

impl fmt::Display for Short {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&if self.0 == 0.0 { "0".to_string() } else { format!("{:.1e}", self.0) })
    }
}

/// JSON has no infinity or NaN, and `null` means "not known", so they are written as strings.
pub(crate) fn serialize<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    match value.is_finite() {
        true => serializer.serialize_f64(*value),
        false => serializer.serialize_str(&value.to_string().to_lowercase()),
    }
}

pub(crate) fn serialize_optional<S: Serializer>(
    value: &Option<f64>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match value {
        Some(value) => serialize(value, serializer),
        None => serializer.serialize_none(),
    }
}
