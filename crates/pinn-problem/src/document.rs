//! A problem as it was written, before any check. The builder and the file both fill one.

use std::path::{Path, PathBuf};

use pinn_geometry::Points;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::ProblemError;
use crate::syntax;

/// Keys and their values, in the order written.
pub(crate) type Table = toml::map::Map<String, Item>;

/// Where a value was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Line(usize),
    Override,
    Builder,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Text(String),
    /// The digits as typed, so that `0.1` stays one tenth.
    Number(String),
    Flag(bool),
    List(Vec<Item>),
    Table(Table),
    Points(Points),
}

#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub value: Value,
    pub origin: Origin,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Document {
    pub file: Option<String>,
    /// The folder of the file, which paths in it are relative to.
    pub folder: PathBuf,
    pub root: Table,
}

impl Document {
    pub fn parse(text: &str, path: Option<&Path>) -> Result<Self, ProblemError> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        let line = |offset| line_ends.partition_point(|&end| end < offset) + 1;
        let file = path.map(|path| path.display().to_string());
        let folder = path.and_then(Path::parent).map(PathBuf::from).unwrap_or_default();
        let mut document = Self { file, folder, root: Table::new() };
        match DeTable::parse(text) {
            Ok(table) => document.root = read_table(table.get_ref(), &|at| Origin::Line(line(at))),
            Err(error) => {
                let offset = error.span().map_or(0, |span| span.start);
                let location = document.location(Origin::Line(line(offset)));
                return Err(syntax::explain(text, offset, error.message()).located(location));
            }
        }
        Ok(document)
    }

    /// How a message names `origin`.
    pub fn location(&self, origin: Origin) -> Option<String> {
        match (origin, &self.file) {
            (Origin::Line(line), Some(file)) => Some(format!("{file}:{line}")),
            (Origin::Line(line), None) => Some(format!("line {line}")),
            (Origin::Override, _) => Some("--set".to_owned()),
            (Origin::Builder, _) => None,
        }
    }

    /// Applies `KEY=VALUE`.
    pub fn apply_override(&mut self, assignment: &str) -> Result<(), ProblemError> {
        let Some((key, value)) = assignment.split_once('=') else {
            let error = ProblemError::new(
                format!("`{assignment}` has no value"),
                "write KEY=VALUE, such as `train.steps=1000`",
            );
            return Err(error.located(self.location(Origin::Override)));
        };
        self.set(key, Item::parse(value, Origin::Override));
        Ok(())
    }

    /// Sets `key` or `table.key`.
    pub fn set(&mut self, dotted_key: &str, item: Item) {
        let unquoted = |name: &str| name.trim().trim_matches('"').to_owned();
        let Some((table, key)) = dotted_key.split_once('.') else {
            self.root.insert(unquoted(dotted_key), item);
            return;
        };
        if let Some(Item { value: Value::Table(entries), .. }) = self.root.get_mut(&unquoted(table))
        {
            entries.insert(unquoted(key), item);
        } else {
            let mut entries = Table::new();
            let origin = item.origin;
            entries.insert(unquoted(key), item);
            self.root.insert(unquoted(table), Item { value: Value::Table(entries), origin });
        }
    }

    /// Takes `key` out of `table`, and the table too if that leaves it empty.
    pub fn remove(&mut self, table: &str, key: &str) {
        if let Some(Item { value: Value::Table(entries), .. }) = self.root.get_mut(table) {
            entries.remove(key);
            if entries.is_empty() {
                self.root.remove(table);
            }
        }
    }

    /// Adds to the list at `key` or `table.key`.
    pub fn append(&mut self, dotted_key: &str, item: Item) {
        let list = match dotted_key.split_once('.') {
            None => self.root.get_mut(dotted_key),
            Some((table, key)) => match self.root.get_mut(table) {
                Some(Item { value: Value::Table(entries), .. }) => entries.get_mut(key),
                _ => None,
            },
        };
        let Some(list) = list else {
            let origin = item.origin;
            return self.set(dotted_key, Item { value: Value::List(vec![item]), origin });
        };
        match &mut list.value {
            Value::List(items) => items.push(item),
            _ => list.value = Value::List(vec![list.clone(), item]),
        }
    }

    /// TOML that parses to the same keys and values.
    pub fn to_toml(&self) -> String {
        let (mut plain, mut tables) = (String::new(), String::new());
        for (key, item) in &self.root {
            match &item.value {
                Value::Table(entries) => {
                    tables += &format!("\n[{key}]\n");
                    tables.extend(entries.iter().map(|(key, item)| write_entry(key, item) + "\n"));
                }
                _ => plain += &(write_entry(key, item) + "\n"),
            }
        }
        plain + &tables
    }
}

impl Item {
    /// `text` as a TOML value, or else as a bare string.
    pub fn parse(text: &str, origin: Origin) -> Self {
        match DeValue::parse(text.trim()) {
            Ok(value) => read_item(&value, &|_| origin),
            Err(_) => Self { value: Value::Text(text.trim().to_owned()), origin },
        }
    }
}

fn read_table(table: &DeTable, origin: &dyn Fn(usize) -> Origin) -> Table {
    let mut entries = Table::new();
    for (key, value) in table {
        entries.insert(key.get_ref().to_string(), read_item(value, origin));
    }
    entries
}

/// The parser limits the nesting, and so this recursion.
fn read_item(item: &Spanned<DeValue>, origin: &dyn Fn(usize) -> Origin) -> Item {
    let value = match item.get_ref() {
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Datetime(date) => Value::Text(date.to_string()),
        DeValue::Float(float) => Value::Number(float.to_string()),
        DeValue::Integer(integer) => Value::Number(
            i128::from_str_radix(integer.as_str(), integer.radix())
                .map_or_else(|_| integer.to_string(), |decimal| decimal.to_string()),
        ),
        DeValue::Boolean(flag) => Value::Flag(*flag),
        DeValue::Array(items) => Value::List(items.iter().map(|i| read_item(i, origin)).collect()),
        DeValue::Table(table) => Value::Table(read_table(table, origin)),
    };
    Item { value, origin: origin(item.span().start) }
}

fn write_entry(key: &str, item: &Item) -> String {
    let is_bare = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let key = if is_bare { key.to_owned() } else { toml::Value::from(key).to_string() };
    format!("{key} = {}", write_value(&item.value))
}

fn write_value(value: &Value) -> String {
    match value {
        Value::Text(text) => toml::Value::from(text.as_str()).to_string(),
        Value::Number(digits) => digits.clone(),
        Value::Flag(flag) => flag.to_string(),
        Value::List(items) => {
            format!("[{}]", joined(items.iter().map(|item| write_value(&item.value))))
        }
        Value::Table(entries) => {
            format!("{{ {} }}", joined(entries.iter().map(|(key, item)| write_entry(key, item))))
        }
        Value::Points(points) => format!("[{}]", joined(points.iter().map(|p| format!("{p:?}")))),
    }
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}
