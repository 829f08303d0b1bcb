//! Text to syntax trees. Nothing here knows which names are declared.

mod expression;
mod shape;
mod statement;
mod token;

use nom::error::{ErrorKind, ParseError};
use nom::{Finish, IResult, Parser};

use crate::diagnostic::{Checked, Fault, brief};
use crate::syntax::Syntax;
pub use shape::{SHAPE_HELP, SHAPES, ShapeForm, ShapeSyntax};
pub use statement::{ConditionSyntax, Extent, Factor};
pub use token::{KEYWORDS, is_name};

/// The longest expression, domain or condition.
pub const MAX_TEXT_BYTES: usize = 1 << 20;
/// How many brackets may be open at once.
pub const MAX_NESTING: usize = 200;

/// Spellings from other notations, and what to write instead.
const FOREIGN: [(&[&str], &str); 9] = [
    (&["=="], "write `=`"),
    (&["!=", "≠"], "compare with `<`, `<=`, `>` or `>=`"),
    (&["&&", "&"], "join comparisons with `and`"),
    (&["||"], "join comparisons with `or`"),
    (&["|"], "write an absolute value as `abs(x)`"),
    (&["{", "}"], "group with round brackets, and write a derivative as `u_xx`"),
    (&["∂"], "write a derivative as `u_x` or `dx(u)`"),
    (&["√"], "write `sqrt(x)`"),
    (&["\\"], "write names without a backslash: `pi`, `sin(x)`"),
];

/// Why a parser stopped.
enum Stop<'a> {
    /// This text is something else, which another parser may take.
    Mismatch(&'a str),
    Fault(Fault<'a>),
}

impl<'a> ParseError<&'a str> for Stop<'a> {
    fn from_error_kind(input: &'a str, _: ErrorKind) -> Self {
        Self::Mismatch(input)
    }

    fn append(_: &'a str, _: ErrorKind, other: Self) -> Self {
        other
    }
}

impl<'a> From<Fault<'a>> for nom::Err<Stop<'a>> {
    fn from(fault: Fault<'a>) -> Self {
        Self::Failure(Stop::Fault(fault))
    }
}

type Parsed<'a, T> = IResult<&'a str, T, Stop<'a>>;

/// An expression, an equation or a comparison.
pub fn expression(text: &str) -> Checked<'_, Syntax<'_>> {
    whole(text, |input| expression::expression(input, 0))
}

pub fn condition(text: &str) -> Checked<'_, ConditionSyntax<'_>> {
    whole(text, statement::condition)
}

/// The coordinates of `periodic in x, y`, or `None` for text of another kind.
pub fn periodic(text: &str) -> Checked<'_, Option<Vec<Syntax<'_>>>> {
    statement::is_periodic(text).then(|| whole(text, statement::periodic)).transpose()
}

pub fn domain(text: &str) -> Checked<'_, Vec<Factor<'_>>> {
    whole(text, statement::domain)
}

fn whole<'a, T>(text: &'a str, parser: impl Fn(&'a str) -> Parsed<'a, T>) -> Checked<'a, T> {
    if text.len() > MAX_TEXT_BYTES {
        let message = format!("the text has {} bytes; the limit is {MAX_TEXT_BYTES}", text.len());
        return Err(Fault::new(&text[..0], message, "move parts of it into definitions"));
    }
    match parser(text).finish() {
        Ok((rest, parsed)) if rest.trim().is_empty() => Ok(parsed),
        Ok((rest, _)) | Err(Stop::Mismatch(rest)) => Err(left_over(rest)),
        Err(Stop::Fault(fault)) => Err(fault),
    }
}

fn left_over(rest: &str) -> Fault<'_> {
    let help = match token::next(rest) {
        ")" | "]" => "this bracket closes nothing; remove it, or open it earlier",
        "," | ";" => "give each equation or condition its own string; the decimal mark is `.`",
        "on" | "where" => {
            "a condition reads `EQUATION on PLACE where COMPARISON`; nothing else has a place"
        }
        _ => "the operators are `+`, `-`, `*`, `/` and `^`",
    };
    unexpected(rest, "an operator or the end", help)
}

/// `rest` does not start with what is `wanted`.
fn unexpected<'a>(rest: &'a str, wanted: &str, help: &str) -> Fault<'a> {
    let rest = rest.trim_start();
    let foreign = FOREIGN.iter().find_map(|&(spellings, help)| {
        let spelling = spellings.iter().find(|&spelling| rest.starts_with(spelling))?;
        Some((&rest[..spelling.len()], help))
    });
    let (at, help) = foreign.unwrap_or((token::next(rest), help));
    let found = match at.chars().next() {
        None => "the end".into(),
        // An invisible character would leave nothing to see between the quotes.
        Some(c) if c.escape_debug().len() > 2 => format!("`{}`", c.escape_unicode()),
        Some(_) => format!("`{}`", brief(at)),
    };
    Fault::new(at, format!("expected {wanted}, found {found}"), help)
}

/// `parser`, where nothing else may stand.
fn expect<'a, T>(
    mut parser: impl Parser<&'a str, Output = T, Error = Stop<'a>>,
    wanted: &'static str,
    help: &'static str,
) -> impl FnMut(&'a str) -> Parsed<'a, T> {
    move |input| match parser.parse(input) {
        Err(nom::Err::Error(_)) => Err(unexpected(input, wanted, help).into()),
        outcome => outcome,
    }
}

/// What was read of `input` to leave `rest`.
fn read<'a>(input: &'a str, rest: &str) -> &'a str {
    input[..input.len() - rest.len()].trim_start()
}
