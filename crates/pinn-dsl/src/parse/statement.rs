//! The grammar of domains and conditions.
//!
//! ```text
//! domain    = factor ("," factor)*
//! factor    = (name | "(" name ("," name)* ")") "in" (interval | shape)
//! condition = expression ["on" expression] ["where" expression]
//! periodic  = "periodic" "in" name (("," | "and") name)*
//! ```

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{consumed, opt, recognize};
use nom::multi::separated_list1;
use nom::sequence::{delimited, preceded, separated_pair};

use super::shape::{SHAPES, ShapeSyntax, operator, shape};
use super::token::{identifier, keyword, symbol};
use super::{Parsed, expect, unexpected};
use crate::diagnostic::Fault;
use crate::syntax::{Form, Syntax};

const DOMAIN_HELP: &str =
    "a domain reads `x in (0, 1), t in (0, 2)` or `(x, y) in box([0, 0], [1, 2])`";
const PERIODIC_HELP: &str =
    "write `periodic in x` or `periodic in x, y`; it holds for every field, on the whole faces";

pub struct ConditionSyntax<'a> {
    pub equation: Syntax<'a>,
    /// What follows `on`.
    pub places: Option<Syntax<'a>>,
    /// What follows `where`.
    pub filter: Option<Syntax<'a>>,
}

/// One factor of a domain: some coordinates and the set that they range over.
pub struct Factor<'a> {
    pub coordinates: Vec<&'a str>,
    pub extent: Extent<'a>,
}

pub enum Extent<'a> {
    Interval { text: &'a str, low: Syntax<'a>, high: Syntax<'a> },
    Shape(ShapeSyntax<'a>),
}

fn expression(input: &str) -> Parsed<'_, Syntax<'_>> {
    super::expression::expression(input, 0)
}

pub fn condition(input: &str) -> Parsed<'_, ConditionSyntax<'_>> {
    let clause = |word| opt(preceded(keyword(word), expression));
    (expression, clause("on"), clause("where"))
        .map(|(equation, places, filter)| ConditionSyntax { equation, places, filter })
        .parse(input)
}

/// Whether `input` starts as no equation does, and so can only be meant as `periodic in`.
pub fn is_periodic(input: &str) -> bool {
    let is_word = |rest: &str| rest.trim_start().chars().next().is_none_or(char::is_alphabetic);
    keyword("periodic")(input).is_ok_and(|(rest, _)| is_word(rest))
}

pub fn periodic(input: &str) -> Parsed<'_, Vec<Syntax<'_>>> {
    let coordinate = expect(identifier, "the name of a coordinate", PERIODIC_HELP)
        .map(|name| Syntax { text: name, form: Form::Name(name) });
    let opening = (keyword("periodic"), expect(keyword("in"), "`in`", PERIODIC_HELP));
    let separator = alt((recognize((opt(symbol(",")), keyword("and"))), symbol(",")));
    let (rest, coordinates) =
        preceded(opening, separated_list1(separator, coordinate)).parse(input)?;
    if !rest.trim().is_empty() {
        return Err(unexpected(rest, "`,` or the end", PERIODIC_HELP).into());
    }
    Ok((rest, coordinates))
}

pub fn domain(input: &str) -> Parsed<'_, Vec<Factor<'_>>> {
    let (rest, factors) = separated_list1(symbol(","), factor).parse(input)?;
    if keyword("as")(rest).is_ok() || operator(rest).is_some() {
        let help = "only shapes are named or combined; write the interval as `box([0], [1])`";
        return Err(unexpected(rest, "`,` or the end", help).into());
    }
    if !rest.trim().is_empty() {
        return Err(unexpected(rest, "`,` or the end", DOMAIN_HELP).into());
    }
    Ok((rest, factors))
}

fn factor(input: &str) -> Parsed<'_, Factor<'_>> {
    let coordinate = || expect(identifier, "the name of a coordinate", DOMAIN_HELP);
    let closing = expect(symbol(")"), "`,` or `)`", DOMAIN_HELP);
    let several = delimited(symbol("("), separated_list1(symbol(","), coordinate()), closing);
    let coordinates = alt((several, coordinate().map(|name| vec![name])));
    let inside = expect(keyword("in").or(symbol("∈")), "`in`", DOMAIN_HELP);
    separated_pair(coordinates, inside, extent)
        .map(|(coordinates, extent)| Factor { coordinates, extent })
        .parse(input)
}

/// A bracket opens a shape only if the kind of one comes next.
fn extent(input: &str) -> Parsed<'_, Extent<'_>> {
    let start = input.trim_start();
    let opened = start.trim_start_matches(|c: char| c == '(' || c.is_whitespace());
    let is_kind = identifier(opened)
        .is_ok_and(|(rest, word)| SHAPES.contains(&word) && symbol("(")(rest).is_ok());
    if start.starts_with(['(', '[']) && !is_kind {
        return interval(input);
    }
    shape(input, 0).map(|(rest, shape)| (rest, Extent::Shape(shape)))
}

fn interval(input: &str) -> Parsed<'_, Extent<'_>> {
    let help = "an interval reads `(low, high)`";
    let ends = separated_pair(expression, expect(symbol(","), "`,`", help), expression);
    consumed(delimited(symbol("(["), ends, expect(symbol(")]"), "`)` or `]`", help)))
        .map(|(text, (low, high))| Extent::Interval { text: text.trim_start(), low, high })
        .parse(input)
}

impl<'a> Extent<'a> {
    /// `at` is not an interval or a shape that suits its coordinates.
    pub fn refused(at: &'a str, message: impl Into<String>) -> Fault<'a> {
        Fault::new(at, message, DOMAIN_HELP)
    }
}
