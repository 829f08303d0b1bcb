//! The loss as training went, in a fixed amount of memory.

use crate::Progress;

/// At this many samples, every other one is dropped.
const MAX_SAMPLES: usize = 512;

/// The loss at evenly spread steps.
#[derive(Clone, Debug, Default)]
pub struct History {
    samples: Vec<(u64, f64)>,
    seen: u64,
    halvings: u32,
}

impl History {
    /// Each step with its loss. Points and networks may change on the way, so the loss may jump.
    pub fn samples(&self) -> &[(u64, f64)] {
        &self.samples
    }

    pub(crate) fn note(&mut self, Progress { step, loss, .. }: Progress) {
        if self.seen.is_multiple_of(1 << self.halvings) {
            self.samples.push((step, loss));
        }
        self.seen += 1;
        if self.samples.len() == MAX_SAMPLES {
            self.samples = self.samples.iter().step_by(2).copied().collect();
            self.halvings += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_evenly_spread_steps() {
        let mut history = History::default();
        (0..10_000)
            .for_each(|step| history.note(Progress { seed: 0, step, spent: 0.0, loss: 1.0 }));
        assert!(history.samples().iter().map(|sample| sample.0).eq((0..10_000).step_by(32)));
    }
}
