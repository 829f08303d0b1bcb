//! Saved runs, made at any time and on any machine, merged by problem and settings.

mod print;
mod saved;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pinn_eval::{Statistics, Verdict};
use serde::{Serialize, Serializer};

use self::saved::{Saved, Settings};
use crate::study::MAX_SEEDS;
use crate::{Error, Record};

/// What [`stats`] found. With one group and nothing amiss, its JSON is that of an
/// [`crate::Outcome`].
#[derive(Clone, Debug, Serialize)]
pub struct Survey {
    /// One for each problem with its settings, in the order in which they were met.
    #[serde(flatten, serialize_with = "one_or_many")]
    pub groups: Vec<Group>,
    /// Seeds that began and have no result: they are still running, or were killed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unfinished: Vec<LeftOut>,
    /// Runs that cannot be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub damaged: Vec<LeftOut>,
    /// Runs whose problem, settings and seed are those of one that is counted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub repeated: Vec<LeftOut>,
}

/// The runs of one problem with the same settings.
#[derive(Clone, Debug, Serialize)]
pub struct Group {
    /// The keys in which the groups differ, with their values here. `None` where one is not set.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, Option<String>>,
    /// By rising seed. Those that failed are among them.
    pub runs: Vec<Record>,
    /// Median and range over all of them.
    pub statistics: Statistics,
    /// Seeds of which there is no trace.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<u64>,
}

/// A run that is no part of any statistics.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LeftOut {
    /// Its seed, if that can be told.
    pub seed: Option<u64>,
    /// Its folder.
    pub path: String,
    /// Why it is left out.
    pub cause: String,
}

/// Merges the runs that are in or below `folders`.
///
/// The seeds from 0 to below `expected` should be there, and all between a group's first and last.
pub fn stats(folders: &[impl AsRef<Path>], expected: Option<u64>) -> Result<Survey, Error> {
    if expected > Some(MAX_SEEDS) {
        return Err(Error::Argument(format!("a study has at most {MAX_SEEDS} seeds")));
    }
    let (mut unfinished, mut damaged, mut repeated) = (Vec::new(), Vec::new(), Vec::new());
    let mut sets: Vec<(Settings, Vec<Saved>)> = Vec::new();
    for folder in saved::find_all(folders)? {
        match saved::read(&folder) {
            Ok(Some((settings, run))) => match sets.iter_mut().find(|set| set.0 == settings) {
                Some((_, runs)) => runs.push(run),
                None => sets.push((settings, vec![run])),
            },
            Ok(None) => unfinished.push(left_out(folder, "it is still running, or was killed")),
            Err(error) => damaged.push(left_out(folder, error)),
        }
    }
    let keys = keys_that_differ(sets.iter().map(|set| &set.0));
    let named: BTreeSet<u64> = unfinished.iter().chain(&damaged).flat_map(|run| run.seed).collect();
    let group = |(settings, runs): (Settings, Vec<Saved>)| {
        let runs = without_repeats(runs, &mut repeated);
        let missing = missing(&runs, &named, expected.unwrap_or(0));
        let runs: Vec<Record> = runs.into_values().map(|run| run.record).collect();
        let settings = keys.iter().map(|key| (key.clone(), settings.get(key).cloned())).collect();
        Group { settings, statistics: Record::statistics(&runs), runs, missing }
    };
    let groups = sets.into_iter().map(group).collect();
    Ok(Survey { groups, unfinished, damaged, repeated })
}

impl Survey {
    /// The runs that are counted.
    pub fn runs(&self) -> impl Iterator<Item = &Record> {
        self.groups.iter().flat_map(|group| &group.runs)
    }

    /// The worst verdict, if any run has one.
    pub fn verdict(&self) -> Option<Verdict> {
        self.runs().filter_map(Record::verdict).max()
    }
}

fn left_out(folder: PathBuf, cause: impl ToString) -> LeftOut {
    let (seed, path) = (saved::seed_in_name(&folder), folder.to_string_lossy().into());
    LeftOut { seed, path, cause: cause.to_string() }
}

fn keys_that_differ<'a>(all: impl Iterator<Item = &'a Settings> + Clone) -> BTreeSet<String> {
    let keys: BTreeSet<&String> = all.clone().flat_map(Settings::keys).collect();
    let differs = |key: &&String| {
        all.clone().map(|settings| settings.get(*key)).collect::<BTreeSet<_>>().len() > 1
    };
    keys.into_iter().filter(differs).cloned().collect()
}

/// Of the runs with one seed, the first of those that got furthest counts.
fn without_repeats(mut runs: Vec<Saved>, repeated: &mut Vec<LeftOut>) -> BTreeMap<u64, Saved> {
    runs.sort_by_key(|run| (run.record.failure().is_some(), run.record.0["check"].is_null()));
    let mut by_seed = BTreeMap::<u64, Saved>::new();
    for run in runs {
        match by_seed.get(&run.seed) {
            Some(first) => {
                let cause = format!("it repeats {}", first.folder.display());
                repeated.push(LeftOut { seed: Some(run.seed), ..left_out(run.folder, cause) });
            }
            None => drop(by_seed.insert(run.seed, run)),
        }
    }
    by_seed
}

fn missing(runs: &BTreeMap<u64, Saved>, named: &BTreeSet<u64>, expected: u64) -> Vec<u64> {
    let ends = runs.keys().next().zip(runs.keys().next_back());
    // Seeds that lie further apart than any study's were not counted out.
    let between = ends.filter(|&(first, last)| last - first < MAX_SEEDS).map(|(&a, &b)| a..b);
    let due: BTreeSet<u64> = (0..expected).chain(between.into_iter().flatten()).collect();
    due.into_iter().filter(|seed| !runs.contains_key(seed) && !named.contains(seed)).collect()
}

fn one_or_many<S: Serializer>(groups: &[Group], serializer: S) -> Result<S::Ok, S::Error> {
    match groups {
        [group] => group.serialize(serializer),
        _ => serializer.collect_map([("groups", groups)]),
    }
}
