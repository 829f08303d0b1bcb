//! Text as rows of cells.

use csv::{Reader, ReaderBuilder, StringRecord};
use memchr::memchr2;

use super::window::Window;

/// The whole rows of a window that hold anything. One buffer serves them all.
pub struct Rows<'a> {
    /// How much of the text has been read.
    pub used: usize,
    window: &'a Window,
    reader: Reader<&'a [u8]>,
    record: StringRecord,
    separator: u8,
}

/// One row. Its cells have no space around them.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// Where it starts in the text, or at an empty line above.
    pub offset: usize,
    window: &'a Window,
    end: usize,
    record: &'a StringRecord,
    is_aligned: bool,
}

impl<'a> Rows<'a> {
    pub fn new(window: &'a Window, separator: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(separator);
        let reader = builder.from_reader(window.text.as_bytes());
        Self { used: 0, window, reader, record: StringRecord::new(), separator }
    }

    pub fn next(&mut self) -> Option<Row<'_>> {
        // Text that is valid UTF-8, with rows of any length, has no errors to drop.
        while self.reader.read_record(&mut self.record).ok()? {
            let end = self.reader.position().byte() as usize;
            if end == self.window.text.len() && !self.window.is_last {
                return None;
            }
            self.used = end;
            if self.record.as_slice().trim().is_empty() {
                continue;
            }
            let is_aligned = self.separator == b' ';
            if is_aligned {
                let position = self.record.position().cloned();
                self.record = self
                    .record
                    .iter()
                    .flat_map(|c| c.split('\t'))
                    .filter(|c| !c.is_empty())
                    .collect();
                self.record.set_position(position);
            }
            let offset = self.record.position()?.byte() as usize;
            return Some(Row {
                offset,
                window: self.window,
                end,
                record: &self.record,
                is_aligned,
            });
        }
        // Only line ends are left, and the last may be half of one.
        self.used = self.window.text.strip_suffix('\r').unwrap_or(&self.window.text).len();
        None
    }
}

impl<'a> Row<'a> {
    pub fn cells(self) -> impl Iterator<Item = &'a str> {
        self.record.iter().map(str::trim)
    }

    /// Empty past the end of the row.
    pub fn cell(self, column: usize) -> &'a str {
        self.record.get(column).unwrap_or_default().trim()
    }

    pub fn width(self) -> usize {
        self.record.len()
    }

    /// Whether spaces separate its cells, so that none can be empty.
    pub fn is_aligned(self) -> bool {
        self.is_aligned
    }

    /// `#` alone or before a space. A spreadsheet's `#DIV/0!` is no remark.
    pub fn is_remark(self) -> bool {
        let rest = self.cell(0).strip_prefix('#');
        rest.is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace))
    }

    /// Whether a stray quotation mark has made later lines a part of it.
    pub fn swallows_lines(self) -> bool {
        let quotes = || self.window.text[self.offset..self.end].matches('"').count();
        memchr2(b'\n', b'\r', self.record.as_slice().trim_end().as_bytes()).is_some()
            && (self.is_remark() || quotes() % 2 == 1)
    }

    /// Its line in the file, counted from 1. This reads all the window above it.
    pub fn line(self) -> usize {
        self.window.line_at(self.offset)
    }
}
