//! Merged runs, for a person to read.

use std::fmt;

use super::{Group, LeftOut, Survey};
use crate::summary::Table;

impl fmt::Display for Survey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.groups.is_empty() {
            writeln!(f, "no run has a result")?;
        }
        for (index, group) in self.groups.iter().enumerate() {
            if self.groups.len() > 1 {
                let gap = if index == 0 { "" } else { "\n\n" };
                writeln!(f, "{gap}group {} of {}", index + 1, self.groups.len())?;
            }
            write!(f, "{group}")?;
        }
        let left_out = self.left_out();
        let gap = if self.groups.len() > 1 && !left_out.is_empty() { "\n" } else { "" };
        write!(f, "{gap}{left_out}")
    }
}

impl Survey {
    /// A line for each run that does not count, each after a line break.
    pub(crate) fn left_out(&self) -> String {
        let kinds = [
            ("unfinished", &self.unfinished),
            ("damaged", &self.damaged),
            ("repeated", &self.repeated),
        ];
        let line =
            |label: &str, run: &LeftOut| format!("\n  {label:11}  {}: {}", run.path, run.cause);
        kinds.iter().flat_map(|(label, runs)| runs.iter().map(|run| line(label, run))).collect()
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (key, value) in &self.settings {
            match value {
                Some(value) => writeln!(f, "  {key} = {value}")?,
                None => writeln!(f, "  {key} is not set")?,
            }
        }
        write!(f, "{}", Table { runs: &self.runs, statistics: &self.statistics })?;
        for run in &self.runs {
            if let Some((seed, failure)) = run.seed().zip(run.failure()) {
                write!(
                    f,
                    "\n  failed       seed {seed}: {}",
                    failure.lines().next().unwrap_or("")
                )?;
            }
        }
        match &self.missing[..] {
            [] => Ok(()),
            [seed] => write!(f, "\n  missing      seed {seed}"),
            seeds => write!(f, "\n  missing      seeds {}", as_ranges(seeds)),
        }
    }
}

/// As `2,5-7`, which `sbatch --array` takes.
fn as_ranges(seeds: &[u64]) -> String {
    let range = |run: &[u64]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    seeds.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
}
