//! A prediction as a table with a row for each point: CSV, and NumPy's `.npy`.

use std::fmt::Write as _;
use std::io::{self, BufWriter, Write};

use rayon::prelude::*;

use super::{Prediction, write_numbers};

/// Rows that one task spells.
const TASK_ROWS: usize = 1 << 9;
/// The mark of the format, and its version.
const NPY_START: &[u8] = b"\x93NUMPY\x01\x00";
/// Where the numbers start. NumPy asks for a multiple of 64.
const NPY_DATA_OFFSET: usize = 128;

impl Prediction<'_> {
    /// Writes a header and a line for each point: its coordinates, then its values, with 17 digits.
    pub fn write_csv(&self, mut out: impl Write) -> io::Result<()> {
        let titles = self.titles();
        let mut header = csv::Writer::from_writer(Vec::new());
        header.write_record(titles.iter().map(|title| as_text(title)))?;
        out.write_all(&header.into_inner().map_err(|failure| failure.into_error())?)?;
        self.each_table(|table| {
            let tasks = table.par_chunks(TASK_ROWS * titles.len());
            let texts: Vec<String> = tasks.map(|rows| lines(rows, titles.len())).collect();
            texts.iter().try_for_each(|text| out.write_all(text.as_bytes()))
        })?;
        out.flush()
    }

    /// Writes the numbers of the CSV as one matrix of `float64`.
    pub(super) fn write_npy(&self, out: impl Write) -> io::Result<()> {
        let (rows, columns) = (self.source.len(), self.titles().len());
        let header =
            format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({rows}, {columns}), }}");
        let length = NPY_DATA_OFFSET - NPY_START.len() - size_of::<u16>();
        let mut out = BufWriter::with_capacity(1 << 16, out);
        out.write_all(NPY_START)?;
        out.write_all(&(length as u16).to_le_bytes())?;
        writeln!(out, "{header:width$}", width = length - 1)?;
        self.each_table(|table| write_numbers(&mut out, table, |value| value.to_le_bytes()))?;
        out.flush()
    }
}

/// A spreadsheet would run a title that starts with a sign; in brackets it means the same.
fn as_text(title: &str) -> String {
    if title.starts_with(['=', '+', '-', '@']) { format!("({title})") } else { title.to_string() }
}

fn lines(table: &[f64], width: usize) -> String {
    let mut text = String::with_capacity(table.len() * "-1.0000000000000000e-10,".len());
    for row in table.chunks(width) {
        for value in row {
            // Writing to a string cannot fail.
            let _ = write!(text, "{value:.16e},");
        }
        text.pop();
        text.push('\n');
    }
    text
}
