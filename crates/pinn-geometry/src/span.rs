//! Arithmetic on one closed interval, which may be a single point.

/// The low end and the high end.
pub(crate) type Span = (f64, f64);

/// How far rounding may have moved a value that was meant to be an end.
pub(crate) fn slack((low, high): Span) -> f64 {
    8.0 * f64::EPSILON * low.abs().max(high.abs())
}

/// The point a `fraction` of the way along; exact at both ends.
pub(crate) fn along((low, high): Span, fraction: f64) -> f64 {
    if fraction == 1.0 { high } else { (low + fraction * (high - low)).min(high) }
}

/// [`along`], kept off the ends unless they coincide.
pub(crate) fn inside(span @ (low, high): Span, fraction: f64) -> f64 {
    if low == high { low } else { along(span, fraction).max(low.next_up()).min(high.next_down()) }
}

/// The axes of a box that are not fixed at one value.
pub(crate) fn free_axes(spans: &[Span]) -> Vec<usize> {
    (0..spans.len()).filter(|&axis| spans[axis].0 < spans[axis].1).collect()
}

/// The centre of a box, and its half widths.
pub(crate) fn centre_and_reach(spans: &[Span]) -> (Vec<f64>, Vec<f64>) {
    spans.iter().map(|&(low, high)| (low.midpoint(high), (high - low) / 2.0)).unzip()
}

/// Whether two closed boxes have a point in common, up to rounding.
pub(crate) fn boxes_meet(a: &[Span], b: &[Span]) -> bool {
    a.iter().zip(b).all(|(&a, &b)| a.0.max(b.0) - a.1.min(b.1) <= slack(a).max(slack(b)))
}
