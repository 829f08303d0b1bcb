//! What is wrong with a problem, and how to put it right.

use std::fmt;

use pinn_dsl::Diagnostic;

/// Why a problem was refused. It prints the place, the cause and the remedy.
#[derive(Clone, Debug)]
pub struct ProblemError {
    /// The file and line, where there is one.
    location: Option<String>,
    cause: Box<Cause>,
}

#[derive(Clone, Debug)]
enum Cause {
    Plain { message: String, help: String },
    Underlined(Diagnostic),
}

impl ProblemError {
    pub(crate) fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        let cause = Cause::Plain { message: message.into(), help: help.into() };
        Self { location: None, cause: Box::new(cause) }
    }

    pub(crate) fn located(self, location: Option<String>) -> Self {
        Self { location, ..self }
    }
}

impl From<Diagnostic> for ProblemError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { location: None, cause: Box::new(Cause::Underlined(diagnostic)) }
    }
}

impl fmt::Display for ProblemError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{location}: ")?;
        }
        match &*self.cause {
            Cause::Plain { message, help } => write!(f, "{message}\nhelp: {help}"),
            Cause::Underlined(diagnostic) => diagnostic.fmt(f),
        }
    }
}

impl std::error::Error for ProblemError {}

/// The start of `text`, short enough to quote in a message.
pub(crate) fn excerpt(text: &str) -> String {
    const LIMIT: usize = 80;
    match text.char_indices().nth(LIMIT) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
