//! A file as text, a part at a time, so that its length costs no memory.

use std::io::Read;

use encoding_rs::{CoderResult, Decoder, UTF_8};
use memchr::{memchr_iter, memmem};

use super::Fault;

/// What is read at once, and so the longest row that is sure to fit.
const WINDOW_BYTES: usize = 1 << 20;
/// In UTF-8, with a mark for a broken one before it.
const LONGEST_CHARACTER: usize = 8;

/// The part of a file that has been decoded and not yet used.
pub struct Window {
    pub text: String,
    lines_above: usize,
    /// Whether the file starts here.
    pub is_first: bool,
    /// Whether the file ends here. If not, the last row may be cut short.
    pub is_last: bool,
    decoder: Decoder,
}

impl Window {
    pub fn first(file: &mut impl Read) -> Result<Self, Fault> {
        let mut window = Self {
            text: String::new(),
            lines_above: 0,
            is_first: true,
            is_last: false,
            decoder: UTF_8.new_decoder(),
        };
        window.advance(0, file)?;
        Ok(window)
    }

    /// Drops the `used` bytes of the text, and reads on.
    pub fn advance(&mut self, used: usize, file: &mut impl Read) -> Result<(), Fault> {
        if self.text.len() - used > WINDOW_BYTES {
            return Err(Fault::new(
                format!("row {} is longer than 1 MiB", self.line_at(used)),
                "close its quotation mark, or remove the columns that are not needed",
            ));
        }
        let splits_line_end =
            self.text[..used].ends_with('\r') && self.text[used..].starts_with('\n');
        self.lines_above += line_ends(&self.text[..used]) - usize::from(splits_line_end);
        self.text.drain(..used);
        self.is_first &= used == 0;

        let mut bytes = Vec::with_capacity(WINDOW_BYTES);
        file.take(WINDOW_BYTES as u64).read_to_end(&mut bytes)?;
        self.is_last = bytes.len() < WINDOW_BYTES;
        // The decoder touches all spare room, and only stray bytes need more than their own.
        let mut rest = &bytes[..];
        loop {
            self.text.reserve_exact(rest.len() + LONGEST_CHARACTER);
            match self.decoder.decode_to_string(rest, &mut self.text, self.is_last) {
                (CoderResult::InputEmpty, ..) => break,
                (CoderResult::OutputFull, read, _) => rest = &rest[read..],
            }
        }
        Ok(())
    }

    /// The line of the file, counted from 1, on which the first text from `offset` on stands.
    pub fn line_at(&self, offset: usize) -> usize {
        let from_here = self.text[offset..].trim_start_matches(['\r', '\n']);
        1 + self.lines_above + line_ends(&self.text[..self.text.len() - from_here.len()])
    }
}

fn line_ends(text: &str) -> usize {
    let count = |end: u8| memchr_iter(end, text.as_bytes()).count();
    count(b'\r') + count(b'\n') - memmem::find_iter(text.as_bytes(), "\r\n").count()
}
