//! The grammar of expressions.
//!
//! ```text
//! expression = factor (operator factor)*
//! factor     = sign* operand [("^" sign* operand) | superscript]
//! operand    = number | "[" list "]" | ("(" expression ")" | name [arguments]) prime* [arguments]
//! ```
//!
//! `depth` counts the open brackets. The functions that recurse use plain loops and leave their
//! messages to others, so that the deepest nesting fits a small stack even without optimisation.

use pinn_expr::Number;

use super::token::{self, symbol};
use super::{MAX_NESTING, Parsed, read, unexpected};
use crate::builtin::Builtin;
use crate::diagnostic::{Checked, Fault, brief};
use crate::syntax::{Form, Syntax, spanning};

pub fn expression(input: &str, depth: usize) -> Parsed<'_, Syntax<'_>> {
    let (mut rest, mut operands, mut operators) = (input, Vec::new(), Vec::new());
    loop {
        let (after, operand) = factor(rest, depth)?;
        operands.push(operand);
        let Ok((after, operator)) = token::operator(after) else {
            return Ok((after, Syntax::by_precedence(input, operands, &operators)));
        };
        operators.push(operator);
        rest = after;
    }
}

fn factor(input: &str, depth: usize) -> Parsed<'_, Syntax<'_>> {
    let (start, negative) = token::signs(input)?;
    let (rest, base) = operand(start, depth)?;
    let (rest, power) = raised(start, base, rest, depth)?;
    if starts_operand(rest) {
        return Err(missing_operator(start, &power, rest, depth).into());
    }
    Ok((rest, signed(read(input, rest), negative, power)))
}

fn signed<'a>(text: &'a str, negative: bool, inner: Syntax<'a>) -> Syntax<'a> {
    if negative { Syntax { text, form: Form::Negation(Box::new(inner)) } } else { inner }
}

/// `base`, which was read from `start`, with the exponent that `input` may begin with.
fn raised<'a>(
    start: &'a str,
    base: Syntax<'a>,
    input: &'a str,
    depth: usize,
) -> Parsed<'a, Syntax<'a>> {
    let (rest, exponent) = match token::caret(input) {
        Ok((rest, _)) => exponent(rest, depth)?,
        Err(_) if token::superscript(input).is_ok() => superscript(input)?,
        Err(_) => return Ok((input, base)),
    };
    if token::caret(rest).is_ok() || token::superscript(rest).is_ok() {
        return Err(power_of_power(read(start, rest), start, rest).into());
    }
    Ok((rest, Syntax { text: read(start, rest), form: Form::Power(Box::new([base, exponent])) }))
}

fn exponent(input: &str, depth: usize) -> Parsed<'_, Syntax<'_>> {
    let (rest, negative) = token::signs(input)?;
    let (rest, size) = operand(rest, depth)?;
    Ok((rest, signed(read(input, rest), negative, size)))
}

fn superscript(input: &str) -> Parsed<'_, Syntax<'_>> {
    let (rest, (text, (negative, digits))) = token::superscript(input)?;
    Ok((rest, signed(text, negative, literal(text, &digits)?)))
}

fn literal<'a>(text: &'a str, decimal: &str) -> Checked<'a, Syntax<'a>> {
    let number = Number::from_decimal(decimal).ok_or_else(|| {
        let help = "use at most 1000 digits, and a size between 1e-308 and 1e308";
        Fault::new(text, "this number is too long to hold", help)
    })?;
    Ok(Syntax { text, form: Form::Number(Box::new(number)) })
}

fn operand(input: &str, depth: usize) -> Parsed<'_, Syntax<'_>> {
    match input.trim_start().chars().next() {
        Some('(') => group(input, depth),
        Some('[') => vector(input, depth),
        _ if token::name(input).is_ok() => named(input, depth),
        _ => number(input),
    }
}

fn number(input: &str) -> Parsed<'_, Syntax<'_>> {
    let (rest, text) = token::number(input)
        .map_err(|_| unexpected(input, "a value", "write a number, a name or a bracket here"))?;
    Ok((rest, literal(text, &token::plain_decimal(text))?))
}

fn vector(input: &str, depth: usize) -> Parsed<'_, Syntax<'_>> {
    let (rest, items) = list(input, ["[", "]"], depth)?;
    Ok((rest, Syntax { text: read(input, rest), form: Form::Vector(items) }))
}

fn group(input: &str, depth: usize) -> Parsed<'_, Syntax<'_>> {
    let (rest, mut items) = list(input, ["(", ")"], depth)?;
    let text = read(input, rest);
    if items.len() > 1 {
        let help = "write a vector as `[a, b]`; the decimal mark is `.`";
        return Err(Fault::new(text, "round brackets hold one value", help).into());
    }
    primed(input, Syntax { text, form: items.remove(0).form }, rest, depth)
}

fn named(input: &str, depth: usize) -> Parsed<'_, Syntax<'_>> {
    let (rest, name) = token::name(input)?;
    let (rest, call) = called(input, Syntax { text: name, form: Form::Name(name) }, rest, depth)?;
    let (rest, call) = primed(input, call, rest, depth)?;
    // A second list of arguments is a place: `dn(u)(1)`.
    called(input, call, rest, depth)
}

/// `inner`, which was read from `start`, with the primes and then the place that may follow.
fn primed<'a>(
    start: &'a str,
    inner: Syntax<'a>,
    input: &'a str,
    depth: usize,
) -> Parsed<'a, Syntax<'a>> {
    let (rest, count) = token::primes(input)?;
    if count == 0 {
        return Ok((rest, inner));
    }
    let slope = Syntax { text: read(start, rest), form: Form::Primes(Box::new(inner), count) };
    called(start, slope, rest, depth)
}

/// `callee`, which was read from `start`, with the arguments that `input` may begin with.
fn called<'a>(
    start: &'a str,
    callee: Syntax<'a>,
    input: &'a str,
    depth: usize,
) -> Parsed<'a, Syntax<'a>> {
    if symbol("(")(input).is_err() {
        return Ok((input, callee));
    }
    let (rest, arguments) = list(input, ["(", ")"], depth)?;
    Ok((rest, Syntax { text: read(start, rest), form: Form::Call(Box::new(callee), arguments) }))
}

/// One or more expressions between brackets.
pub fn list<'a>(
    input: &'a str,
    [open, close]: [&'static str; 2],
    depth: usize,
) -> Parsed<'a, Vec<Syntax<'a>>> {
    let (mut rest, opening) = symbol(open)(input)?;
    if depth == MAX_NESTING {
        return Err(too_deep(opening).into());
    }
    let mut items = Vec::new();
    loop {
        let (after, item) = expression(rest, depth + 1)?;
        items.push(item);
        match (symbol(",")(after), symbol(close)(after)) {
            (Ok((after, _)), _) => rest = after,
            (_, Ok((after, _))) => return Ok((after, items)),
            _ => return Err(unclosed(opening, close, after).into()),
        }
    }
}

fn starts_operand(input: &str) -> bool {
    token::name(input).is_ok() || token::number(input).is_ok() || symbol("([")(input).is_ok()
}

pub fn too_deep(opening: &str) -> Fault<'_> {
    let message = format!("brackets are nested more than {MAX_NESTING} deep");
    Fault::new(opening, message, "move the inner parts into definitions")
}

pub fn unclosed<'a>(opening: &'a str, close: &str, rest: &'a str) -> Fault<'a> {
    if rest.trim().is_empty() {
        return Fault::new(opening, "this bracket is never closed", format!("add `{close}`"));
    }
    let help = format!("close the `{opening}` that is still open");
    unexpected(rest, &format!("`{close}`"), &help)
}

fn power_of_power<'a>(power: &str, start: &'a str, rest: &'a str) -> Fault<'a> {
    let at = spanning(start, power, token::next(rest));
    Fault::new(at, "a power of a power can be read in two ways", "write `a^(b^c)` or `(a^b)^c`")
}

/// Another operand begins at `rest`, right after `left`, which was read from `start`.
fn missing_operator<'a>(start: &'a str, left: &Syntax, rest: &'a str, depth: usize) -> Fault<'a> {
    let next = token::next(rest);
    if matches!(next, "at" | "for" | "when") {
        let help = "a condition reads `u = 0 on x = 0`";
        return Fault::new(next, format!("`{next}` is not a word of the language"), help);
    }
    if matches!(left.form, Form::Number(_)) && token::number(rest).is_ok() {
        let help = "put `,` or an operator between them, or close the gap";
        return Fault::new(spanning(start, left.text, next), "two numbers in a row", help);
    }
    let right = operand(rest, depth).map_or(next, |(_, right)| right.text);
    let (at, right) = (spanning(start, left.text, right), brief(right));
    let builtin = |syntax: &Syntax| syntax.as_name().and_then(Builtin::named).is_some();
    let (message, spelling) = match &left.form {
        Form::Name(name) if builtin(left) => {
            (format!("`{name}` needs brackets round its argument"), format!("{name}({right})"))
        }
        Form::Power(parts) if builtin(&parts[0]) => {
            let (name, power) = (parts[0].text, spanning(start, parts[0].text, parts[1].text));
            let exponent = brief(&power[name.len()..]);
            let argument = if next == "(" { right } else { format!("({right})") };
            let message = format!("the power of `{name}` goes after its argument");
            (message, format!("{name}{argument}{exponent}"))
        }
        _ => ("a product needs `*`".into(), format!("{}*{right}", brief(left.text))),
    };
    Fault::new(at, message, format!("write `{spelling}`"))
}
