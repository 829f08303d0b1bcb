//! The loss as training went, in a fixed amount of memory.

use serde::{Deserialize, Serialize};

/// At this many rows, every other one is dropped.
const MAX_ROWS: usize = 2048;

/// The loss at one step. Points and networks may change on the way, so it may jump.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    /// The steps taken.
    pub step: u64,
    /// The time that they took.
    pub seconds: f64,
    /// The loss at the training points.
    pub loss: f64,
}

/// Evenly spread steps, and the latest.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct History {
    pub rows: Vec<Moment>,
    halvings: u32,
}

impl History {
    /// Keeps the first loss that is known for each step.
    pub fn note(&mut self, moment: Moment) {
        if moment.loss.is_nan() || self.rows.last().is_some_and(|last| last.step >= moment.step) {
            return;
        }
        let stride = 1 << self.halvings;
        self.rows.pop_if(|last| !last.step.is_multiple_of(stride));
        if self.rows.len() >= MAX_ROWS {
            self.rows.retain(|row| row.step.is_multiple_of(2 * stride));
            self.halvings += 1;
        }
        self.rows.push(moment);
    }
}

pub(crate) fn to_csv(rows: &[Moment]) -> csv::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.iter().try_for_each(|row| writer.serialize(row))?;
    Ok(writer.into_inner().map_err(|failure| failure.into_error())?)
}

pub(crate) fn from_csv(bytes: &[u8]) -> csv::Result<Vec<Moment>> {
    csv::Reader::from_reader(bytes).deserialize().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_evenly_spread_steps_and_the_last() {
        let mut history = History::default();
        for step in (0..=10_001).flat_map(|step| [step, step]) {
            history.note(Moment { step, seconds: 0.1, loss: 1.0 / step as f64 });
        }
        let expected = (0..=10_000).step_by(8).chain([10_001]);
        assert!(history.rows.iter().map(|row| row.step).eq(expected));
        assert_eq!(from_csv(&to_csv(&history.rows).unwrap()).unwrap(), history.rows);
    }
}
