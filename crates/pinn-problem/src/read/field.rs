//! One value of a document, with what it takes to complain about it.

use std::fmt::Display;
use std::path::PathBuf;

use pinn_dsl::{Scope, Source};

use super::keys;
use crate::ProblemError;
use crate::document::{Document, Item, Origin, Value};
use crate::error::excerpt;
use crate::syntax::without_decimal_comma;

#[derive(Clone)]
pub(super) struct Field<'a> {
    document: &'a Document,
    key: String,
    item: &'a Item,
}

impl<'a> Field<'a> {
    pub fn top_level(document: &'a Document) -> impl Iterator<Item = (&'a str, Self)> {
        document
            .root
            .iter()
            .map(move |(key, item)| (&**key, Self { document, key: excerpt(key), item }))
    }

    /// The value at `key` or `table.key`.
    pub fn find(document: &'a Document, dotted_key: &str) -> Option<Self> {
        let item = match dotted_key.split_once('.') {
            None => document.root.get(dotted_key)?,
            Some((table, key)) => match &document.root.get(table)?.value {
                Value::Table(entries) => entries.get(key)?,
                _ => return None,
            },
        };
        Some(Self { document, key: dotted_key.to_owned(), item })
    }

    pub fn value(&self) -> &'a Value {
        &self.item.value
    }

    pub fn location(&self) -> Option<String> {
        self.document.location(self.item.origin)
    }

    pub fn error(&self, message: impl Display, help: impl Into<String>) -> ProblemError {
        ProblemError::new(format!("{}: {message}", self.key), help).located(self.location())
    }

    /// An error that underlines all of the text.
    pub fn refuse(&self, message: impl Into<String>, help: impl Into<String>) -> ProblemError {
        let source = Source { origin: &self.key, text: self.text().unwrap_or_default() };
        ProblemError::from(Scope::diagnostic(source, message, help)).located(self.location())
    }

    pub fn warning(&self, message: impl Display) -> String {
        let location = self.location().map_or(String::new(), |location| location + ": ");
        format!("{location}{}: {message}", self.key)
    }

    /// The error for a value of the wrong kind.
    pub fn expected(&self, kind: &str, help: impl Into<String>) -> ProblemError {
        let found = match self.value() {
            Value::Text(text) => format!("the text {:?}", excerpt(text)),
            Value::Number(digits) => format!("the number {}", excerpt(digits)),
            Value::Flag(flag) => format!("`{flag}`"),
            Value::List(_) | Value::Points(_) => "a list".to_owned(),
            Value::Table(_) => "a table".to_owned(),
        };
        self.error(format!("expected {kind}, found {found}"), help)
    }

    /// The entries of a table.
    pub fn entries(&self) -> Result<Vec<(&'a str, Self)>, ProblemError> {
        let Value::Table(entries) = self.value() else {
            let help = format!("write a line [{}] with its keys below it", self.key);
            return Err(self.expected("a table", help));
        };
        let child = |key, item| self.child(format!("{}.{}", self.key, excerpt(key)), item);
        Ok(entries.iter().map(|(key, item)| (&**key, child(key, item))).collect())
    }

    /// The elements of a list. Any other value stands for a list of one.
    pub fn elements(&self) -> Vec<Self> {
        match self.value() {
            Value::List(items) if items.len() == 1 => vec![self.child(self.key.clone(), &items[0])],
            Value::List(items) => (0..items.len()).map(|index| self.element(index)).collect(),
            _ => vec![self.clone()],
        }
    }

    /// The element of a list at `index`, or else the value itself under that name.
    pub fn element(&self, index: usize) -> Self {
        let item = if let Value::List(items) = self.value() { &items[index] } else { self.item };
        self.child(format!("{}[{index}]", self.key), item)
    }

    /// Refuses a list that is empty or too long.
    pub fn check_length(&self, most: usize, plural: &str) -> Result<(), ProblemError> {
        let length = match self.value() {
            Value::List(items) => items.len(),
            Value::Points(points) => points.len(),
            _ => 1,
        };
        if (1..=most).contains(&length) {
            return Ok(());
        }
        Err(self.error(format!("the list has {length} {plural}"), format!("list from 1 to {most}")))
    }

    fn child(&self, key: String, item: &'a Item) -> Self {
        Self { document: self.document, key, item }
    }

    pub fn text(&self) -> Result<&'a str, ProblemError> {
        match self.value() {
            Value::Text(text) => Ok(text),
            _ => Err(self.expected("text", "write it as one string in double quotes")),
        }
    }

    /// A path in a file is relative to that file, and any other to the current folder.
    pub fn path(&self) -> Result<PathBuf, ProblemError> {
        match (self.text()?, self.item.origin) {
            ("", _) => Err(self.error("the path is empty", "name a file, or leave the key out")),
            (text, Origin::Line(_)) => Ok(self.document.folder.join(text)),
            (text, Origin::Override | Origin::Builder) => Ok(text.into()),
        }
    }

    /// Text in the expression language, for which a bare number also serves.
    pub fn source(&self) -> Result<Source<'_>, ProblemError> {
        let text = match self.value() {
            Value::Number(digits) if digits.parse().is_ok_and(f64::is_finite) => {
                digits.trim_start_matches('+')
            }
            Value::Number(digits) => {
                let message = format!("{} is not a finite number", excerpt(digits));
                return Err(self.error(message, "use a number below 1e308 in size"));
            }
            Value::Text(text) => text,
            _ => {
                let help = "write a number, or one formula in double quotes";
                return Err(self.expected("a number or a formula", help));
            }
        };
        if let Some(number) = without_decimal_comma(text) {
            let (text, number) = (excerpt(text), excerpt(&number));
            let help = format!("write {number}, or [{text}] if this is a list");
            return Err(self.error(format!("`{text}` has a decimal comma"), help));
        }
        Ok(Source { origin: &self.key, text })
    }

    pub fn flag(&self) -> Result<bool, ProblemError> {
        match self.value() {
            Value::Flag(flag) => Ok(*flag),
            _ => Err(self.expected("true or false", "write `true` or `false`, without quotes")),
        }
    }

    /// The one of `choices` that the text spells.
    pub fn choice<T: Copy + Display>(&self, choices: &[T]) -> Result<T, ProblemError> {
        let names: Vec<String> = choices.iter().map(T::to_string).collect();
        let names = names.iter().map(String::as_str);
        let word = self.text().unwrap_or_default();
        if let Some(index) = names.clone().position(|name| name == word) {
            return Ok(choices[index]);
        }
        let help = match keys::nearest(word, names.clone()) {
            Some(name) => format!("did you mean `{name}`?"),
            None => "choose one of those, or leave the key out".to_owned(),
        };
        Err(self.expected(&format!("one of {}", keys::quoted(names)), help))
    }
}
