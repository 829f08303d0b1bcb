//! The range and labels of an axis, for numbers of any size.

use std::ops::Range;

/// The least span, relative to the values, that the labels can still tell apart.
const FINEST: f64 = 1e-9;
/// Larger values are drawn as this, so that spans stay finite.
const LARGEST: f64 = 1e300;

/// Maps values to positions of moderate size, which is what the plotting library copes with.
#[derive(Clone)]
pub struct Axis {
    name: String,
    /// Positions.
    pub range: Range<f64>,
    /// A position is a value over ten to this power, or without one its logarithm.
    power: Option<i32>,
    /// Whether only whole positions are labelled.
    is_whole: bool,
}

fn extremes(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

impl Axis {
    /// Just holds those of `values` that are finite.
    pub fn linear(name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extremes(values).unwrap_or_default();
        let (low, high) = (low.clamp(-LARGEST, LARGEST), high.clamp(-LARGEST, LARGEST));
        let size = Some(low.abs().max(high.abs())).filter(|&size| size > 1.0 / LARGEST);
        let size = size.unwrap_or(1.0);
        let power = if (1e-2..1e5).contains(&size) { 0 } else { size.log10().floor() as i32 };
        let margin = if high - low < FINEST * size { 0.01 * size } else { 0.0 };
        let unit = 10f64.powi(power);
        let range = (low - margin) / unit..(high + margin) / unit;
        Self { name: name.into(), range, power: Some(power), is_whole: false }
    }

    /// Whole decades that hold the positive `values`, but no more than `decades` below the top.
    pub fn logarithmic(name: &str, values: impl IntoIterator<Item = f64>, decades: f64) -> Self {
        let (low, high) = extremes(values.into_iter().map(f64::log10)).unwrap_or_default();
        let top = high.floor() + 1.0;
        Self {
            name: name.into(),
            range: low.floor().max(top - decades)..top,
            power: None,
            is_whole: true,
        }
    }

    /// With room at both ends, so that nothing is drawn on the frame.
    pub fn padded(self) -> Self {
        let margin = 0.05 * self.span();
        Self { range: self.range.start - margin..self.range.end + margin, ..self }
    }

    /// For things that are counted.
    pub fn whole(self) -> Self {
        Self { is_whole: self.power == Some(0), ..self }
    }

    fn span(&self) -> f64 {
        self.range.end - self.range.start
    }

    /// Where `value` is drawn. What lies beyond an end is drawn there.
    pub fn position(&self, value: f64) -> f64 {
        let position = self.power.map_or(value.abs().log10(), |power| value / 10f64.powi(power));
        position.clamp(self.range.start, self.range.end)
    }

    /// How far along `value` lies, from 0 to 1.
    pub fn fraction(&self, value: f64) -> f64 {
        (self.position(value) - self.range.start) / self.span()
    }

    pub fn title(&self) -> String {
        match self.power {
            None | Some(0) => self.name.clone(),
            Some(power) => format!("{} (× 1e{power})", self.name),
        }
    }

    pub fn label(&self, position: f64) -> String {
        let scale = 10f64.powi((3.0 - self.span().log10()).ceil() as i32);
        // Adding zero turns -0 into 0.
        let rounded = (position * scale).round() / scale + 0.0;
        match self.power {
            _ if self.is_whole && rounded.fract() != 0.0 => String::new(),
            None => format!("1e{rounded}"),
            Some(_) => rounded.to_string(),
        }
    }
}
