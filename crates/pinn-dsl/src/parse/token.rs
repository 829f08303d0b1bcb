//! Words, numbers and signs, in their typed and pasted spellings. Each skips the space before it.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while};
use nom::character::complete::{anychar, char, digit1, one_of, satisfy};
use nom::combinator::{consumed, map_opt, not, opt, recognize, value, verify};
use nom::multi::{fold_many0, fold_many1, many0_count};
use nom::sequence::{preceded, terminated};

use super::{Parsed, Stop};
use crate::syntax::Operator;

pub const KEYWORDS: [&str; 6] = ["and", "as", "in", "on", "or", "where"];
pub const MINUS: &str = "-−–";
const RAISED_DIGITS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹";

fn token<'a, T>(
    parser: impl Parser<&'a str, Output = T, Error = Stop<'a>>,
) -> impl Parser<&'a str, Output = T, Error = Stop<'a>> {
    preceded(take_while(char::is_whitespace), parser)
}

/// Any one of `characters`.
pub fn symbol<'a>(characters: &'static str) -> impl Fn(&'a str) -> Parsed<'a, &'a str> {
    move |input| token(recognize(one_of(characters))).parse(input)
}

pub fn keyword<'a>(keyword: &'static str) -> impl Fn(&'a str) -> Parsed<'a, &'a str> {
    move |input| verify(word, |word: &str| word == keyword).parse(input)
}

fn word(input: &str) -> Parsed<'_, &str> {
    let continues = |c: char| c == '_' || (c.is_alphanumeric() && !RAISED_DIGITS.contains(c));
    token(recognize((satisfy(char::is_alphabetic), take_while(continues)))).parse(input)
}

/// A word that is not a keyword.
pub fn identifier(input: &str) -> Parsed<'_, &str> {
    verify(word, |word: &str| !KEYWORDS.contains(&word)).parse(input)
}

/// Whether `text` could be declared as a name.
pub fn is_name(text: &str) -> bool {
    identifier(text).is_ok_and(|(_, name)| name == text)
}

/// An identifier, or the symbol of a vector operator.
pub fn name(input: &str) -> Parsed<'_, &str> {
    let nabla = (char('∇'), opt(alt((tag("²"), tag("^2"), tag("·"), tag("⋅")))));
    alt((identifier, token(recognize(nabla)), symbol("∆"))).parse(input)
}

pub fn number(input: &str) -> Parsed<'_, &str> {
    // Not `digit0`: in nom 8.0.0, `recognize` loses the digits that it reads at the end of the text.
    let mantissa =
        alt((recognize((digit1, opt((char('.'), opt(digit1))))), recognize((char('.'), digit1))));
    let exponent = (one_of("eE"), opt(one_of("+").or(one_of(MINUS))), digit1);
    token(recognize((mantissa, opt(exponent)))).parse(input)
}

/// A number's text with its minus sign in ASCII.
pub fn plain_decimal(number: &str) -> String {
    number.replace(|c| MINUS.contains(c), "-")
}

pub fn operator(input: &str) -> Parsed<'_, Operator> {
    token(alt((
        value(Operator::Add, char('+')),
        value(Operator::Subtract, one_of(MINUS)),
        value(Operator::Multiply, one_of("*×·⋅∗")),
        value(Operator::Divide, one_of("/÷")),
        value(Operator::Equal, terminated(char('='), not(char('=')))),
        value(Operator::LessOrEqual, tag("<=").or(tag("≤"))),
        value(Operator::GreaterOrEqual, tag(">=").or(tag("≥"))),
        value(Operator::Less, char('<')),
        value(Operator::Greater, char('>')),
        value(Operator::And, keyword("and")),
        value(Operator::Or, keyword("or")),
    )))
    .parse(input)
}

/// Any number of signs; true if they negate.
pub fn signs(input: &str) -> Parsed<'_, bool> {
    let pluses = || many0_count(symbol("+"));
    let minuses = preceded(pluses(), many0_count((symbol(MINUS), pluses())));
    minuses.map(|count| count % 2 == 1).parse(input)
}

pub fn caret(input: &str) -> Parsed<'_, &str> {
    token(tag("^").or(tag("**"))).parse(input)
}

/// A raised whole number: its text, whether it is negative, and its digits in ASCII.
pub fn superscript(input: &str) -> Parsed<'_, (&str, (bool, String))> {
    let lowered = |raised| RAISED_DIGITS.chars().zip('0'..='9').find(|pair| pair.0 == raised);
    let digits = fold_many1(map_opt(anychar, lowered), String::new, |mut digits, (_, digit)| {
        digits.push(digit);
        digits
    });
    token(consumed((opt(char('⁻')).map(|minus| minus.is_some()), digits))).parse(input)
}

/// How many primes follow, perhaps none.
pub fn primes(input: &str) -> Parsed<'_, usize> {
    let prime = alt((value(1, one_of("'′’")), value(2, char('″')), value(3, char('‴'))));
    fold_many0(prime, || 0, |total, count| total + count).parse(input)
}

/// The next word, number or character, to show in a message. Empty at the end.
pub fn next(input: &str) -> &str {
    let found = alt((word, number, token(recognize(anychar)))).parse(input);
    found.map_or(&input[..0], |(_, text)| text)
}
