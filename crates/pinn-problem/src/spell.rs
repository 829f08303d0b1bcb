//! Numbers and points, for messages.

use pinn_expr::Names;

const SHOWN_COORDINATES: usize = 12;

/// A point as `x = 0.25, t = 1`.
pub fn describe_point(names: &Names, point: &[f64]) -> String {
    let pairs = names
        .coordinates
        .iter()
        .zip(point)
        .map(|(name, value)| format!("{name} = {}", six_digits(*value)));
    let more = (point.len() > SHOWN_COORDINATES).then(|| "…".to_string());
    pairs.take(SHOWN_COORDINATES).chain(more).collect::<Vec<_>>().join(", ")
}

/// Six significant digits.
pub fn six_digits(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    match rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        true => format!("{rounded}"),
        false => format!("{rounded:e}"),
    }
}
