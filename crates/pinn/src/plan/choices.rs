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

    /// The tables, in the order in which they were filled.
    pub fn to_toml(&self) -> String {
        let tables = self.0.chunk_by(|a, b| a.0 == b.0).map(|entries| {
            let lines = entries.iter().map(|(_, key, value)| format!("{key} = {value}\n"));
            format!("[{}]\n{}", entries[0].0, lines.collect::<String>())
        });
        tables.collect::<Vec<_>>().join("\n")
    }
}
