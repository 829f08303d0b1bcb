//! Places in words.

use crate::{Place, Rng, Sampler};

impl Place {
    /// Its first part in words, given the names of the coordinates.
    pub(crate) fn describe(&self, names: &[String]) -> String {
        let patch = &self.patches[0];
        let point = self.sample(1, Sampler::Grid, &mut Rng::new(0, 0));
        let spell = |fixed: bool| {
            let axes =
                (0..names.len()).filter(|&a| (patch.spans[a].0 == patch.spans[a].1) == fixed);
            let values = axes.map(|axis| format!("{} = {}", names[axis], point.point(0)[axis]));
            values.collect::<Vec<_>>().join(", ")
        };
        if patch.is_whole() {
            spell(true)
        } else {
            format!("part of {} near {}", spell(true), spell(false))
        }
    }
}
