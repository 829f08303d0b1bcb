//! Pieces of messages.

use crate::spell::counted;

/// Longer lists are cut.
const MOST_LISTED: usize = 4;

/// `a`, `a and b`, `a, b and c`, each once.
pub fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut distinct: Vec<String> = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    if distinct.len() > MOST_LISTED + 1 {
        let others = distinct.split_off(MOST_LISTED).len();
        distinct.push(format!("{others} more"));
    }
    match distinct.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => distinct.concat(),
    }
}

/// [`listed`], with each in backticks.
pub fn quoted(items: impl IntoIterator<Item: AsRef<str>>) -> String {
    listed(items.into_iter().map(|item| format!("`{}`", item.as_ref())))
}

/// `no condition`, `1 condition`, `2 conditions`.
pub fn conditions(count: usize) -> String {
    if count == 0 { "no condition".to_owned() } else { counted(count, "condition", "conditions") }
}
