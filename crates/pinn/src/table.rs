//! Reads columns of numbers, by name, from CSV as spreadsheets and people save it.

use std::path::Path;

use csv::{ReaderBuilder, StringRecord, Trim};
use pinn_problem::MAX_POINTS;

use crate::Error;

/// With one column the first is taken, so that a comma in a number is a decimal comma.
const SEPARATORS: [u8; 5] = *b";,\t| ";
/// How far down the header may be, below titles and empty rows.
const HEADER_LINES: usize = 100;

/// The named columns, row by row. `admit` may refuse a row.
pub fn read(
    path: &Path,
    names: &[String],
    admit: impl Fn(&[f64]) -> Result<(), String>,
) -> Result<Vec<f64>, Error> {
    let bytes = std::fs::read(path).map_err(|cause| Error::file(path, cause))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    parse(&text, names, admit).map_err(|cause| Error::file(path, cause))
}

/// The rows that hold anything, each with its number in the file.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(separator);
    let (mut line, mut counted) = (1, 0);
    // Text that is valid UTF-8, with rows of any length, has no errors to drop.
    let numbered =
        builder.from_reader(text.as_bytes()).into_records().flatten().map(move |record| {
            let from = record.position().map_or(counted, |position| position.byte() as usize);
            let start = from
                + text.as_bytes()[from..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
            let bytes = text.as_bytes();
            line += (counted..start)
                .filter(|&i| {
                    bytes[i] == b'\n' || (bytes[i] == b'\r' && bytes.get(i + 1) != Some(&b'\n'))
                })
                .count();
            counted = start;
            let aligned = |cell: &&str| !cell.is_empty();
            (line, if separator == b' ' { record.iter().filter(aligned).collect() } else { record })
        });
    numbered.filter(|(_, record)| record.iter().any(|cell| !cell.is_empty()))
}

struct Header {
    separator: u8,
    line: usize,
    width: usize,
    /// For each name, the columns that have it.
    columns: Vec<Vec<usize>>,
}

/// `x` for a title such as `x (m)`, `x [m]` or `# x`.
fn bare(title: &str) -> &str {
    let name = title.trim_start_matches('#').split(['(', '[']).next().unwrap_or(title);
    name.trim().trim_matches('"')
}

fn columns_named(record: &StringRecord, name: &str, names: &[String]) -> Vec<usize> {
    let matching = |is_match: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..record.len()).filter(|&column| is_match(bare(&record[column]))).collect()
    };
    let exact = matching(&|title| title == name);
    let other_case = |title: &str| {
        title.to_lowercase() == name.to_lowercase() && !names.iter().any(|n| n == title)
    };
    if exact.is_empty() { matching(&other_case) } else { exact }
}

/// The first row that names every column and has numbers below it: a title may name them too.
fn find_header(text: &str, names: &[String]) -> Option<Header> {
    let candidates = SEPARATORS.into_iter().flat_map(|separator| {
        let above_numbers = |(_, record): &(usize, StringRecord)| {
            !record.iter().all(|cell| cell.is_empty() || number(cell).is_some())
        };
        rows(text, separator).take(HEADER_LINES).filter(above_numbers).filter_map(
            move |(line, record)| {
                // NumPy writes `# x y` above columns that have no such mark.
                let marked = separator == b' ' && &record[0] == "#";
                let record: StringRecord = record.iter().skip(marked.into()).collect();
                let columns: Vec<_> =
                    names.iter().map(|name| columns_named(&record, name, names)).collect();
                columns.iter().all(|found| !found.is_empty()).then_some(Header {
                    separator,
                    line,
                    width: record.len(),
                    columns,
                })
            },
        )
    });
    let first_number = |header: &Header| {
        let below = rows(text, header.separator)
            .find(|(line, record)| *line > header.line && !record[0].starts_with('#'));
        below.is_none_or(|(_, record)| record.get(header.columns[0][0]).and_then(number).is_some())
    };
    // Spaces separate columns only where nothing else does.
    candidates.min_by_key(|header| {
        (header.separator == b' ', !first_number(header), header.line, usize::MAX - header.width)
    })
}

fn number(cell: &str) -> Option<f64> {
    let value = cell.parse().or_else(|_| cell.replace(',', ".").replace('−', "-").parse());
    value.ok().filter(|value: &f64| value.is_finite())
}

/// The first cell of each kind that tells what a comma means in this file.
#[derive(Default)]
struct Marks {
    point: Option<String>,
    decimal_comma: Option<String>,
    /// Such as `1,234`.
    either_comma: Option<String>,
}

impl Marks {
    fn note(&mut self, cell: &str, line: usize) {
        let kind = match cell.trim_start_matches(['+', '-', '−']).split_once(',') {
            None if cell.contains('.') => &mut self.point,
            None => return,
            Some((whole, rest))
                if (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3 =>
            {
                &mut self.either_comma
            }
            Some(_) => &mut self.decimal_comma,
        };
        kind.get_or_insert_with(|| format!("`{cell}` in row {line}"));
    }

    fn verify(self) -> Result<(), String> {
        let remedy = "write every number with a decimal point and no thousands separator";
        match (self.point, self.decimal_comma, self.either_comma) {
            (Some(point), Some(comma), _) | (Some(point), _, Some(comma)) => {
                Err(format!("{comma} has a comma, but {point} has a point; {remedy}"))
            }
            (None, None, Some(comma)) => {
                Err(format!("the comma of {comma} could mark decimals or thousands; {remedy}"))
            }
            _ => Ok(()),
        }
    }
}

fn parse(
    text: &str,
    names: &[String],
    admit: impl Fn(&[f64]) -> Result<(), String>,
) -> Result<Vec<f64>, String> {
    let header = find_header(text, names).ok_or_else(|| {
        let first = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let first: String = first.chars().take(80).collect();
        format!("no row names the columns; the file starts with `{first}` and needs a header such as `{}`", names.join(","))
    })?;
    if let Some((name, _)) = names.iter().zip(&header.columns).find(|(_, found)| found.len() > 1) {
        return Err(format!(
            "row {}: several columns are named `{name}`; rename all but one",
            header.line
        ));
    }
    let (mut values, mut marks, mut refusal) = (Vec::new(), Marks::default(), None);
    for (line, record) in rows(text, header.separator)
        .filter(|(line, record)| *line > header.line && !record[0].starts_with('#'))
    {
        if record.iter().skip(header.width).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "row {line} has {} cells but the header has {}; with decimal commas, separate the columns by semicolons",
                record.len(),
                header.width
            ));
        }
        if values.len() == MAX_POINTS * names.len() {
            return Err(format!("there are more than {MAX_POINTS} rows; split the file"));
        }
        for (name, columns) in names.iter().zip(&header.columns) {
            let cell = record.get(columns[0]).unwrap_or_default();
            values.push(number(cell).ok_or_else(|| match cell.chars().take(40).collect::<String>() {
                shown if shown.is_empty() => format!("row {line}, column `{name}` is empty; fill it in or remove the row"),
                shown => format!("row {line}, column `{name}`: `{shown}` is not a finite number; write one such as 0.25 or 1e-3"),
            })?);
            marks.note(cell, line);
        }
        if refusal.is_none() {
            refusal = admit(&values[values.len() - names.len()..])
                .err()
                .map(|cause| format!("row {line}: {cause}"));
        }
    }
    // A misread number explains a refused row, so it is reported first.
    marks.verify()?;
    match refusal {
        Some(refusal) => Err(refusal),
        None if values.is_empty() => {
            Err(format!("there are no numbers below the header in row {}", header.line))
        }
        None => Ok(values),
    }
}
