//! Errors that underline a place in the user's text.

use std::fmt;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use nom::Offset;

/// Longer lines are cut round the underlined place.
const LINE_WIDTH: usize = 100;
/// Longer text is cut where a message repeats it.
const QUOTED_CHARS: usize = 60;
/// Longer lists of names are cut.
const LISTED_NAMES: usize = 12;

/// A piece of the user's text, and where it came from.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// The setting that holds the text: `equation`, `conditions[1]`, `define.f`.
    pub origin: &'a str,
    /// The text.
    pub text: &'a str,
}

/// What is wrong with some text. It displays as the cause, the underlined place and the remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    origin: Box<str>,
    message: Box<str>,
    rendered: Box<str>,
}

impl Diagnostic {
    /// The [`Source::origin`] of the text.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// The cause alone, on one line.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rendered)
    }
}

impl std::error::Error for Diagnostic {}

/// A [`Diagnostic`] that does not know its source yet. Boxed to keep recursive frames small.
#[derive(Debug)]
pub(crate) struct Fault<'a>(Box<Finding<'a>>);

#[derive(Debug)]
struct Finding<'a> {
    at: &'a str,
    message: String,
    help: String,
}

/// The result of reading text that lives for `'a`.
pub(crate) type Checked<'a, T> = Result<T, Fault<'a>>;

impl<'a> Fault<'a> {
    /// `at` must be a slice of the text that is being read.
    pub fn new(at: &'a str, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self(Box::new(Finding { at, message: message.into(), help: help.into() }))
    }

    pub fn within(self, source: Source) -> Diagnostic {
        let Finding { at, message, help } = *self.0;
        let start = source.text.offset(at);
        let snippet = Snippet::source(source.text)
            .path(source.origin)
            .annotation(AnnotationKind::Primary.span(start..start + at.len()));
        let help = (!help.is_empty()).then(|| Level::HELP.message(help));
        let report = Level::ERROR.no_name().primary_title(&message).element(snippet).elements(help);
        let rendered = Renderer::plain().term_width(LINE_WIDTH).render(&[report]).into();
        Diagnostic { origin: source.origin.into(), message: message.into(), rendered }
    }
}

/// `text` on one short line, for use inside a message.
pub(crate) fn brief(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// The first few of `names`, quoted.
pub(crate) fn list(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter().map(|name| format!("`{}`", name.as_ref()));
    let mut shown: Vec<_> = names.by_ref().take(LISTED_NAMES).collect();
    shown.extend(names.next().map(|_| "…".into()));
    if shown.is_empty() { "none".into() } else { shown.join(", ") }
}
