//! The record of what was chosen.

use std::fmt::{Debug, Display};

/// The settings that were chosen, as lines of a problem file.
#[derive(Clone, Debug, Default)]
pub struct Choices(Vec<(&'static str, &'static str, String)>);

impl Choices {
    /// `given`, or else `default`, which is then noted. Its `Debug` form must be TOML.
    pub fn take<T: Debug>(
        &mut self,
        table: &'static str,
        key: &'static str,
        given: Option<T>,
        default: T,
    ) -> T {
        given.unwrap_or_else(|| self.note(table, key, default))
    }

    /// The same for a setting that is written as a word.
    pub fn take_word<T: Display>(
        &mut self,
        table: &'static str,
        key: &'static str,
        given: Option<T>,
        default: T,
    ) -> T {
        given.unwrap_or_else(|| {
            self.note(table, key, default.to_string());
            default
        })
    }

    pub fn note<T: Debug>(&mut self, table: &'static str, key: &'static str, value: T) -> T {
        self.0.push((table, key, format!("{value:?}")));
        value
    }

    /// The tables that hold any choice.
    pub fn to_toml(&self) -> String {
        let table = |name: &str| {
            let entries = self.0.iter().filter(|entry| entry.0 == name);
            let lines: String =
                entries.map(|(_, key, value)| format!("{key} = {value}\n")).collect();
            (!lines.is_empty()).then(|| format!("[{name}]\n{lines}"))
        };
        ["network", "points", "loss", "train"]
            .into_iter()
            .filter_map(table)
            .collect::<Vec<_>>()
            .join("\n")
    }
}
