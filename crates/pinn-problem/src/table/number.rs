//! Numbers with a decimal point or a decimal comma.

use memchr::memchr;
use pinn_expr::rounded;

use super::Fault;
use super::rows::Row;
use crate::error::excerpt;

pub fn number(cell: &str) -> Option<f64> {
    let value = cell.parse().or_else(|_| cell.replace(',', ".").replace('−', "-").parse());
    value.ok().filter(|value: &f64| value.is_finite())
}

/// The first cell of each kind that tells what a comma means in this file.
#[derive(Default)]
pub struct Marks {
    point: Option<String>,
    decimal_comma: Option<String>,
    /// Such as `1,234`.
    either_comma: Option<String>,
}

impl Marks {
    pub fn note(&mut self, cell: &str, row: Row) {
        let holds = |mark: u8| memchr(mark, cell.as_bytes()).is_some();
        let parts = holds(b',').then(|| cell.trim_start_matches(['+', '-', '−']).split_once(','));
        let kind = match parts.flatten() {
            None if self.point.is_none() && holds(b'.') => &mut self.point,
            None => return,
            Some((whole, rest))
                if (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3 =>
            {
                &mut self.either_comma
            }
            Some(_) => &mut self.decimal_comma,
        };
        kind.get_or_insert_with(|| format!("`{}` in row {}", excerpt(cell), row.line()));
    }

    pub fn verify(self) -> Result<(), Fault> {
        let message = match (self.point, self.decimal_comma, self.either_comma) {
            (Some(point), Some(comma), _) | (Some(point), _, Some(comma)) => {
                format!("{comma} has a comma, but {point} has a point")
            }
            (None, None, Some(comma)) => {
                format!("the comma of {comma} could mark decimals or thousands")
            }
            _ => return Ok(()),
        };
        Err(Fault::new(
            message,
            "write every number with a decimal point and no thousands separator",
        ))
    }
}

/// The most that rounding explains, as a share of the interval.
const MOST: f64 = 1e-3;

/// How far from `value` the number may be that a file rounded to it, within this interval.
pub fn rounding_of(value: f64, (low, high): (f64, f64)) -> f64 {
    let is_spelled = |digits: &usize| rounded(value, digits + 1) == value;
    let decimal = (0..15).find(is_spelled).map_or(0.0, |digits| {
        let size = if value == 0.0 { high - low } else { value.abs() };
        0.5 * 10f64.powf(size.log10().floor() - digits as f64)
    });
    decimal.max(f64::from(f32::EPSILON) * low.abs().max(high.abs())).min(MOST * (high - low))
}

/// `value`, moved onto an end of the interval if it is that end as a file may have rounded it: to
/// fewer decimals, or to single precision.
pub fn unrounded(value: f64, (low, high): (f64, f64)) -> f64 {
    let end = value.clamp(low, high);
    let excess = (value - end).abs();
    let is_single = || excess <= f64::from(f32::EPSILON) * low.abs().max(high.abs());
    let is_decimal = || (1..=15).any(|digits| rounded(end, digits) == value);
    if excess <= MOST * (high - low) && (is_single() || is_decimal()) { end } else { value }
}
