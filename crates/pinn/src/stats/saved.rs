//! Finds the folders of runs, and reads what each one says of itself.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};

use pinn_net::WeightFile;
use toml::{Table, Value};

use crate::Error;
use crate::record::Record;
use crate::store::{self, MODEL_FILE, RESULT_FILE, SEED_PREFIX, holds_model};

/// The keys whose values are the paths of files, which count by their contents.
const FILE_KEYS: [&str; 2] = ["reference", "data"];

/// The value of each dotted key of a problem file.
pub type Settings = BTreeMap<String, String>;

pub struct Saved {
    pub folder: PathBuf,
    pub seed: u64,
    pub record: Record,
}

pub fn seed_in_name(folder: &Path) -> Option<u64> {
    folder.file_name()?.to_str()?.strip_prefix(SEED_PREFIX)?.parse().ok()
}

/// Each run in or below `folders`, once, however many paths lead to it.
pub fn find_all(folders: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>, Error> {
    let (mut runs, mut seen) = (Vec::new(), BTreeSet::new());
    for folder in folders.iter().map(AsRef::as_ref) {
        let found = find(folder)?;
        if found.is_empty() {
            return Err(Error::file(folder, "holds no runs; give a folder that `solve` saved to"));
        }
        runs.extend(found.into_iter().filter(|(_, real)| seen.insert(real.clone())));
    }
    Ok(runs.into_iter().map(|(folder, _)| folder).collect())
}

/// The runs in or below `top`, each also by its path without links.
fn find(top: &Path) -> Result<Vec<(PathBuf, PathBuf)>, Error> {
    let (mut runs, mut seen, mut pending) = (Vec::new(), BTreeSet::new(), vec![top.to_owned()]);
    while let Some(folder) = pending.pop() {
        let unreadable = |cause| Error::file(&folder, format!("{cause}; give a folder of runs"));
        let real = folder.canonicalize().map_err(unreadable)?;
        if !seen.insert(real.clone()) {
            continue;
        }
        let is_seed = folder.is_dir() && seed_in_name(&folder).is_some();
        if is_seed || holds_model(&folder) || folder.join(RESULT_FILE).exists() {
            runs.push((folder, real));
            continue;
        }
        let entries = fs::read_dir(&folder).map_err(unreadable)?.flatten();
        let mut below: Vec<PathBuf> =
            entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
        below.sort_by_key(|path| (seed_in_name(path), path.clone()));
        pending.extend(below.into_iter().rev());
    }
    Ok(runs)
}

/// `None` if the run has not ended.
pub fn read(folder: &Path) -> Result<Option<(Settings, Saved)>, Error> {
    let Some(record) = Record::saved_in(folder)? else { return Ok(None) };
    let path = folder.join(RESULT_FILE);
    let seed = record.seed().ok_or_else(|| Error::file(&path, "names no seed"))?;
    if record.failure().is_none() {
        let path = folder.join(MODEL_FILE);
        WeightFile::from_bytes(&store::read(&path)?).map_err(|cause| Error::file(&path, cause))?;
    }
    Ok(Some((settings(folder)?, Saved { folder: folder.to_owned(), seed, record })))
}

/// The keys are not checked, since a later version may have more.
fn settings(folder: &Path) -> Result<Settings, Error> {
    let path = store::first_problem(folder);
    let table: Table = toml::from_slice(&store::read(&path)?)
        .map_err(|cause| Error::file(&path, cause.message()))?;
    if !table.contains_key("equation") {
        return Err(Error::file(&path, "holds no equation"));
    }
    let mut settings = Settings::new();
    for (key, value) in table {
        match value {
            Value::Table(entries) => settings.extend(
                entries.iter().map(|(name, value)| (format!("{key}.{name}"), spelled(value))),
            ),
            _ if FILE_KEYS.contains(&key.as_str()) => {
                drop(settings.insert(key, digest(folder, &value)?))
            }
            _ => drop(settings.insert(key, spelled(&value))),
        }
    }
    Ok(settings)
}

/// The same text for `1`, `1.0` and `1e0`.
fn spelled(value: &Value) -> String {
    match value {
        Value::Float(number) if number.fract() == 0.0 && number.abs() < 1e15 => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(spelled).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

fn digest(folder: &Path, names: &Value) -> Result<String, Error> {
    let mut hasher = DefaultHasher::new();
    let names = names.as_array().map_or(std::slice::from_ref(names), Vec::as_slice);
    for name in names.iter().filter_map(Value::as_str) {
        hasher.write(&store::read(&folder.join(name))?);
    }
    Ok(format!("contents {:016x}", hasher.finish()))
}
