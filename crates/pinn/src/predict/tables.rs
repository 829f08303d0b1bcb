//! A prediction as a table with a row for each point: CSV, and NumPy's `.npy`.

use std::io::{self, Write};
use std::num::NonZero;

use lexical_write_float::{NumberFormatBuilder, Options, ToLexicalWithOptions};
use pinn_geometry::Points;

use super::Prediction;

/// As `-1.2500000000000000e-3`: the fewest digits that give the number back, and zeros up to 17.
const DIGITS: Options = Options::builder().min_significant_digits(NonZero::new(17)).build_strict();
const SCIENTIFIC: u128 = NumberFormatBuilder::new().required_exponent_notation(true).build_strict();
const NUMBER_BYTES: usize = DIGITS.buffer_size_const::<f64, SCIENTIFIC>();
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
        self.write_rows(out, |text, value, ends_row| {
            let mut room = [0; NUMBER_BYTES];
            text.extend_from_slice(value.to_lexical_with_options::<SCIENTIFIC>(&mut room, &DIGITS));
            text.push(if ends_row { b'\n' } else { b',' });
        })
    }

    /// Writes the numbers of the CSV as one matrix of `float64`.
    pub(super) fn write_npy(&self, mut out: impl Write) -> io::Result<()> {
        let (rows, columns) = (self.source.len(), self.titles().len());
        let header =
            format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({rows}, {columns}), }}");
        let length = NPY_DATA_OFFSET - NPY_START.len() - size_of::<u16>();
        out.write_all(NPY_START)?;
        out.write_all(&(length as u16).to_le_bytes())?;
        writeln!(out, "{header:width$}", width = length - 1)?;
        self.write_rows(out, |bytes, value, _| bytes.extend(value.to_le_bytes()))
    }

    /// Writes each point's coordinates and then its values. `spell` adds a number to some bytes,
    /// and is told whether it ends its row.
    fn write_rows(
        &self,
        mut out: impl Write,
        spell: impl Fn(&mut Vec<u8>, f64, bool) + Sync,
    ) -> io::Result<()> {
        let rows = |points: Points, values: Vec<f64>| {
            let mut bytes = Vec::new();
            for (point, values) in points.iter().zip(values.chunks(self.formulas.len())) {
                for (count, &value) in (1..).zip(point.iter().chain(values)) {
                    spell(&mut bytes, value, count == point.len() + values.len());
                }
            }
            bytes
        };
        self.each_block(rows, |bytes| out.write_all(&bytes))?;
        out.flush()
    }
}

/// A spreadsheet would run a title that starts with a sign; in brackets it means the same.
fn as_text(title: &str) -> String {
    if title.starts_with(['=', '+', '-', '@']) { format!("({title})") } else { title.to_string() }
}
