//! Reads points and values, by name, from CSV as spreadsheets and people save it.

mod header;
mod number;
mod rows;
mod window;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use pinn_expr::Names;
use pinn_geometry::{Domain, Points};

use self::header::Header;
use self::number::{Marks, number, rounding_of, unrounded};
use self::rows::Row;
use self::window::Window;
use crate::error::excerpt;
use crate::spell::{exact_point, intervals};
use crate::{MAX_POINTS, ProblemError};

/// The columns to read: every coordinate, and at least one of `fields` if there are any.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'a> {
    pub names: &'a Names,
    pub domain: &'a Domain,
    pub fields: &'a [String],
}

impl Wanted<'_> {
    fn all(&self) -> impl Iterator<Item = &str> {
        self.names.coordinates.iter().chain(self.fields).map(String::as_str)
    }
}

/// For each wanted field, the indices of the points where it has a value, with those values.
type Known = Vec<Vec<(usize, f64)>>;

#[derive(Debug)]
pub(crate) struct Table {
    /// The file as it was read.
    pub bytes: Vec<u8>,
    pub points: Points,
    pub known: Known,
}

/// What is wrong with a file.
struct Fault {
    message: String,
    help: String,
}

impl Fault {
    fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into() }
    }

    fn in_file(self, path: &Path) -> ProblemError {
        ProblemError::new(format!("{}: {}", path.display(), self.message), self.help)
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::new(error.to_string(), "give the path of a CSV file")
    }
}

impl Table {
    pub fn read(path: &Path, wanted: Wanted) -> Result<Self, ProblemError> {
        let (mut points, mut bytes) = (Points::new(wanted.domain.dimension()), Vec::new());
        let known = read_in_blocks(path, wanted, Some(&mut bytes), |block| {
            points.extend(&block);
            Ok::<_, ProblemError>(())
        })?;
        Ok(Self { bytes, points, known })
    }
}

/// Gives `visit` the points a block at a time. A fault may still come after the last block.
pub(crate) fn read_in_blocks<E: From<ProblemError>>(
    path: &Path,
    wanted: Wanted,
    copy: Option<&mut Vec<u8>>,
    mut visit: impl FnMut(Points) -> Result<(), E>,
) -> Result<Known, E> {
    let located = |fault: Fault| fault.in_file(path);
    let mut file = Copying { file: File::open(path).map_err(|e| located(e.into()))?, copy };
    let mut window = Window::first(&mut file).map_err(located)?;
    let header = Header::find(&window, wanted).map_err(located)?;
    let mut body = Body {
        wanted,
        header: &header,
        rows: 0,
        coordinates: Vec::new(),
        known: vec![Vec::new(); wanted.fields.len()],
        marks: Marks::default(),
        outside: None,
    };
    loop {
        let used = header.each_row_below(&window, |row| body.add(row)).map_err(located)?;
        let coordinates = std::mem::take(&mut body.coordinates);
        visit(Points::from_rows(wanted.domain.dimension(), coordinates))?;
        if window.is_last {
            return Ok(body.finish().map_err(located)?);
        }
        window.advance(used, &mut file).map_err(located)?;
    }
}

/// A file that keeps a copy of what is read from it, if there is room for one.
struct Copying<'a> {
    file: File,
    copy: Option<&'a mut Vec<u8>>,
}

impl Read for Copying<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.copy.iter_mut().for_each(|copy| copy.extend_from_slice(&buffer[..count]));
        Ok(count)
    }
}

/// The rows below the header, as far as they have been read.
struct Body<'a> {
    wanted: Wanted<'a>,
    header: &'a Header<'a>,
    rows: usize,
    /// Of the points that have not been handed on.
    coordinates: Vec<f64>,
    known: Known,
    marks: Marks,
    /// The first point outside the domain.
    outside: Option<Fault>,
}

impl Body<'_> {
    fn add(&mut self, row: Row) -> Result<(), Fault> {
        check_shape(row, self.header.width)?;
        let (wanted, start) = (self.wanted, self.coordinates.len());
        let bounds = wanted.domain.bounds();
        let index = self.rows;
        self.rows += 1;
        if index == MAX_POINTS {
            return Err(Fault::new(format!("there are more than {MAX_POINTS} rows"), "use fewer"));
        }
        for (position, (name, column)) in wanted.all().zip(self.header.columns()).enumerate() {
            let cell = column.map_or("", |column| row.cell(column));
            let field = position.checked_sub(bounds.len());
            match (number(cell), field) {
                (Some(value), None) => self.coordinates.push(unrounded(value, bounds[position])),
                (Some(value), Some(field)) => self.known[field].push((index, value)),
                (None, Some(_)) if cell.is_empty() => {}
                (None, _) => return Err(bad_cell(row, name, cell, field.is_some())),
            }
            self.marks.note(cell, row);
        }
        let point = &self.coordinates[start..];
        if self.outside.is_none() && !may_be_in(wanted.domain, point) {
            self.outside = Some(outside(row, point, wanted));
        }
        Ok(())
    }

    fn finish(self) -> Result<Known, Fault> {
        // A misread number explains a point outside, so it is reported first.
        self.marks.verify()?;
        self.outside.map_or(Ok(()), Err)?;
        if self.rows == 0 {
            let help = "add a row for each point";
            return Err(Fault::new("there are no numbers below the header", help));
        }
        if !self.known.is_empty() && self.known.iter().all(Vec::is_empty) {
            let help = "fill in the known values";
            return Err(Fault::new("every cell of every field is empty", help));
        }
        Ok(self.known)
    }
}

fn check_shape(row: Row, width: usize) -> Result<(), Fault> {
    if row.swallows_lines() {
        let message = format!("row {}: a quotation mark is not closed on its line", row.line());
        return Err(Fault::new(message, "close it or remove it"));
    }
    let help = if row.width() > width && row.cells().skip(width).any(|cell| !cell.is_empty()) {
        "name every column; with decimal commas, separate the columns by semicolons"
    } else if row.width() < width && row.is_aligned() {
        "to leave a cell empty, separate the columns by commas"
    } else {
        return Ok(());
    };
    let (line, cells) = (row.line(), row.width());
    Err(Fault::new(format!("row {line} has {cells} cells but the header has {width}"), help))
}

fn bad_cell(row: Row, name: &str, cell: &str, may_be_empty: bool) -> Fault {
    let place = format!("row {}, column `{name}`", row.line());
    if cell.is_empty() {
        return Fault::new(format!("{place} is empty"), "fill it in or remove the row");
    }
    let otherwise = if may_be_empty { ", or leave the cell empty if it is not known" } else { "" };
    Fault::new(
        format!("{place}: `{}` is not a finite number", excerpt(cell)),
        format!("write one such as 0.25 or 1e-3{otherwise}"),
    )
}

/// A point of a curved or slanted boundary has no short spelling, so a file can only come near it.
fn may_be_in(domain: &Domain, point: &[f64]) -> bool {
    let rounding = |(&value, &bounds)| rounding_of(value, bounds);
    let reach = || point.iter().zip(domain.bounds()).map(rounding).collect::<Vec<_>>();
    domain.contains(point) || domain.comes_within(point, &reach())
}

fn outside(row: Row, point: &[f64], wanted: Wanted) -> Fault {
    let (at, intervals) =
        (exact_point(wanted.names, point), intervals(wanted.names, wanted.domain));
    let relation = if wanted.domain.is_box() { "is" } else { "is a shape within" };
    Fault::new(
        format!("row {}: {at} lies outside the domain", row.line()),
        format!("leave it out or check its units; the domain {relation} {intervals}"),
    )
}
