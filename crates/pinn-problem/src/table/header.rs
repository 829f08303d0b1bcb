//! Which row names the columns, and what separates them.

use std::cmp::Reverse;

use super::number::number;
use super::rows::{Row, Rows};
use super::window::Window;
use super::{Fault, Wanted};
use crate::error::excerpt;

/// With one column the first is taken, so that a comma in a number is a decimal comma.
const SEPARATORS: [u8; 5] = *b";,\t| ";
/// How far down the header may be, below titles and empty rows.
const HEADER_ROWS: usize = 100;

pub struct Header<'a> {
    wanted: Wanted<'a>,
    separator: u8,
    pub width: usize,
    offset: usize,
    line: usize,
    /// For each wanted name, the columns that have it.
    columns: Vec<Vec<usize>>,
}

impl<'a> Header<'a> {
    /// The first row that names the columns and has numbers below it: a title may name them too.
    pub fn find(window: &Window, wanted: Wanted<'a>) -> Result<Self, Fault> {
        let mut candidates = Vec::new();
        for separator in SEPARATORS {
            let mut rows = Rows::new(window, separator);
            for _ in 0..HEADER_ROWS {
                let Some(row) = rows.next() else { break };
                candidates.extend(Self::of(row, separator, wanted));
            }
        }
        // Spaces separate columns only where nothing else does.
        let rank = |header: &Self| {
            (
                header.separator == b' ',
                !header.has_numbers_below(window),
                header.line,
                Reverse(header.width),
            )
        };
        let header =
            candidates.into_iter().min_by_key(rank).ok_or_else(|| missing(&window.text, wanted))?;
        match wanted.all().zip(&header.columns).find(|(_, found)| found.len() > 1) {
            Some((name, _)) => Err(Fault::new(
                format!("row {}: several columns are named `{name}`", header.line),
                "rename all but one",
            )),
            None => Ok(header),
        }
    }

    fn of(row: Row, separator: u8, wanted: Wanted<'a>) -> Option<Self> {
        // NumPy writes `# x y` above columns that have no such mark.
        let is_marked = row.is_aligned() && row.cell(0) == "#";
        let titles: Vec<_> = row.cells().skip(is_marked.into()).map(bare).collect();
        let mut columns = Vec::new();
        for name in &wanted.names.coordinates {
            columns.push(Some(columns_named(&titles, name, wanted)).filter(|c| !c.is_empty())?);
        }
        let fields: Vec<_> =
            wanted.fields.iter().map(|name| columns_named(&titles, name, wanted)).collect();
        if !fields.is_empty() && fields.iter().all(Vec::is_empty) {
            return None;
        }
        columns.extend(fields);
        Some(Self {
            wanted,
            separator,
            width: titles.len(),
            offset: row.offset,
            line: row.line(),
            columns,
        })
    }

    /// The column of each wanted name, if it has one.
    pub fn columns(&self) -> impl Iterator<Item = Option<usize>> {
        self.columns.iter().map(|found| found.first().copied())
    }

    /// Gives `visit` each row that should hold numbers, until it fails. Says how much text they took.
    pub fn each_row_below<E>(
        &self,
        window: &Window,
        mut visit: impl FnMut(Row) -> Result<(), E>,
    ) -> Result<usize, E> {
        let (mut rows, mut is_first) = (Rows::new(window, self.separator), window.is_first);
        while let Some(row) = rows.next() {
            if window.is_first && row.offset <= self.offset {
                continue;
            }
            let is_skipped = row.is_remark() || std::mem::take(&mut is_first) && self.is_units(row);
            if !is_skipped || row.swallows_lines() {
                visit(row)?;
            }
        }
        Ok(rows.used)
    }

    fn has_numbers_below(&self, window: &Window) -> bool {
        let first = self.each_row_below(window, |row| Err(number(row.cell(self.columns[0][0]))));
        first != Err(None)
    }

    /// Whether `row` reads as `m, s, K`, and not as data gone wrong or as the true header.
    fn is_units(&self, row: Row) -> bool {
        let named = self.columns().flatten().map(|column| row.cell(column));
        let cells: Vec<_> = named.filter(|cell| !cell.is_empty()).collect();
        match cells[..] {
            [] => false,
            _ if Self::of(row, self.separator, self.wanted).is_some() => false,
            // One word alone is as likely a slip.
            [cell] => is_unit(cell) && (cell.starts_with(['(', '[']) || cell.chars().count() <= 2),
            _ => cells.into_iter().all(is_unit),
        }
    }
}

fn is_unit(cell: &str) -> bool {
    let is_missing =
        ["na", "n/a", "null", "none"].iter().any(|word| cell.eq_ignore_ascii_case(word));
    let unsigned = cell.trim_start_matches(['+', '-', '−']);
    let starts_as_number = unsigned.starts_with(|c: char| c.is_ascii_digit() || "#.,".contains(c));
    cell.starts_with("1/") && !cell[2..].starts_with(|c: char| c.is_ascii_digit())
        || !(is_missing || starts_as_number || cell.parse::<f64>().is_ok())
}

/// `x` for a title such as `x (m)`, `x [m]` or `# x`.
fn bare(title: &str) -> &str {
    let name = title.trim_start_matches(['#', '%']).split(['(', '[']).next().unwrap_or(title);
    name.trim().trim_matches('"')
}

/// Another letter case serves, unless that spells another of the problem's names.
fn columns_named(titles: &[&str], name: &str, wanted: Wanted) -> Vec<usize> {
    let matching = |is_match: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..titles.len()).filter(|&column| is_match(titles[column])).collect()
    };
    let is_taken = |title: &str| {
        wanted.names.coordinates.iter().chain(&wanted.names.fields).any(|n| n == title)
    };
    let exact = matching(&|title| title == name);
    let other_case = |title: &str| title.to_lowercase() == name.to_lowercase() && !is_taken(title);
    if exact.is_empty() { matching(&other_case) } else { exact }
}

fn missing(text: &str, wanted: Wanted) -> Fault {
    let example = wanted.all().collect::<Vec<_>>().join(",");
    let help = format!("the file needs a header such as `{example}`");
    let Some(first) = text.split(['\r', '\n']).find(|line| !line.trim().is_empty()) else {
        return Fault::new("the file is empty", help);
    };
    let fields = if wanted.fields.is_empty() { "" } else { " and at least one field" };
    let first = excerpt(first).replace(|c: char| c.is_control(), " ");
    Fault::new(format!("no row names every coordinate{fields}; the first is `{first}`"), help)
}
