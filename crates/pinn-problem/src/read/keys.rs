//! Which keys exist, and what to say about one that does not.

use super::field::Field;
use crate::ProblemError;
use crate::document::Document;

const TOP_LEVEL: [&str; 10] = [
    "equation",
    "unknowns",
    "domain",
    "conditions",
    "tolerance",
    "absolute_tolerance",
    "time",
    "exact",
    "reference",
    "data",
];

/// The tables and their keys. In those that list none, the user chooses the names.
const TABLES: [(&str, &[&str]); 7] = [
    ("define", &[]),
    ("fit", &[]),
    ("network", &["hidden", "activation", "inputs", "output", "waves_first", "grow"]),
    ("points", &["interior", "boundary", "sampler", "adaptive", "grow"]),
    (
        "loss",
        &[
            "residual_weight",
            "boundary_weight",
            "equation_weights",
            "condition_weights",
            "boundary_masses",
            "residual_density",
            "boundary_density",
            "holder_exponent",
            "holder_residual_weight",
            "holder_boundary_weight",
            "holder_of",
        ],
    ),
    ("train", &["optimizer", "steps", "seconds", "learning_rate", "precision", "keep", "device"]),
    ("check", &["seconds", "expect"]),
];

/// Refuses keys that are unknown or misplaced.
pub(super) fn check(document: &Document) -> Result<(), ProblemError> {
    for (name, field) in Field::top_level(document) {
        let Some((_, keys)) = TABLES.iter().find(|(table, _)| *table == name) else {
            if TOP_LEVEL.contains(&name) {
                continue;
            }
            return Err(unknown(&field, None, name));
        };
        for (key, entry) in field.entries()? {
            if TOP_LEVEL.contains(&key) {
                return Err(entry.error(
                    format!("`{key}` is a top-level key, but here it falls under [{name}]"),
                    "move it above the first [table] line",
                ));
            }
            if !keys.is_empty() && !keys.contains(&key) {
                return Err(unknown(&entry, Some(name), key));
            }
        }
    }
    Ok(())
}

fn unknown(field: &Field, table: Option<&str>, key: &str) -> ProblemError {
    let help = suggestion(table, key).unwrap_or_else(|| {
        let here = known_keys().filter(|&(home, _)| home == table);
        format!("the keys here are {}", quoted(here.map(|(_, key)| key)))
    });
    field.error("unknown key", help)
}

/// Every key and its table. The name of a table is a top-level key.
fn known_keys<'a>() -> impl Iterator<Item = (Option<&'a str>, &'a str)> {
    let top_level = TOP_LEVEL.into_iter().chain(TABLES.map(|(name, _)| name));
    let nested = TABLES.into_iter().flat_map(|(t, keys)| keys.iter().map(move |&k| (Some(t), k)));
    top_level.map(|key| (None, key)).chain(nested)
}

/// The key that `key` in `table` most likely stands for, as a sentence.
pub(super) fn suggestion(table: Option<&str>, key: &str) -> Option<String> {
    let ranked = known_keys()
        .filter_map(|(home, known)| Some((distance(key, known)?, home != table, home, known)));
    let (distance, moved, home, known) =
        ranked.min_by_key(|&(distance, moved, ..)| (distance, moved))?;
    let place = home.map_or("at the top level".to_owned(), |home| format!("under [{home}]"));
    Some(match (moved, distance) {
        (false, _) => format!("did you mean `{known}`?"),
        (true, 0) => format!("`{known}` belongs {place}"),
        (true, _) => format!("did you mean `{known}`, {place}?"),
    })
}

/// The one of `choices` that `word` most likely stands for.
pub(super) fn nearest<'a>(word: &str, choices: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    choices.filter_map(|choice| Some((distance(word, choice)?, choice))).min().map(|near| near.1)
}

/// How far `word` is from `known`, if it is near enough to be a slip or an abbreviation.
fn distance(word: &str, known: &str) -> Option<usize> {
    const ABBREVIATION: usize = 3;
    if word.len() > 4 * known.len() {
        return None;
    }
    let word = word.to_lowercase();
    let edits = strsim::osa_distance(&word, known);
    let overlaps = word.len() >= 3 && (known.starts_with(&word) || word.contains(known));
    let is_slip = edits <= known.len() / 4;
    is_slip.then_some(edits).or(overlaps.then_some(ABBREVIATION))
}

/// The names in backticks, with commas between.
pub(super) fn quoted<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
