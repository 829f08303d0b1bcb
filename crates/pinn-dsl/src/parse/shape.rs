//! The grammar of shapes. The operators are applied from the left.
//!
//! ```text
//! shape = part (("+" | "-" | "&") part)*
//! part  = (name "(" list ")" | "(" shape ")") ["as" name]
//! ```

use pinn_geometry::Operation;

use super::expression::{list, too_deep, unclosed};
use super::token::{MINUS, identifier, keyword, symbol};
use super::{MAX_NESTING, Parsed, expect, read, unexpected};
use crate::syntax::Syntax;

pub const SHAPES: [&str; 4] = ["ball", "box", "disk", "polygon"];
const OPERATORS: [(&str, Operation); 3] =
    [("+∪", Operation::Union), (MINUS, Operation::Difference), ("&∩", Operation::Intersection)];
pub const SHAPE_HELP: &str = "the shapes are `box([0, 0], [2, 1])`, `ball([0, 0], 1)` or `disk`, and \
                          `polygon([0, 0], [1, 0], [0, 1])`; an interval reads `(0, 1)`";

pub struct ShapeSyntax<'a> {
    pub text: &'a str,
    pub form: ShapeForm<'a>,
}

pub enum ShapeForm<'a> {
    /// The kind of a shape, and its arguments.
    Call(&'a str, Vec<Syntax<'a>>),
    Named(Box<ShapeSyntax<'a>>, &'a str),
    Chain(Box<ShapeSyntax<'a>>, Vec<(Operation, ShapeSyntax<'a>)>),
}

/// `depth` counts the open brackets.
pub fn shape(input: &str, depth: usize) -> Parsed<'_, ShapeSyntax<'_>> {
    let ((mut rest, first), mut steps) = (part(input, depth)?, Vec::new());
    while let Some((after, operation)) = operator(rest) {
        let (after, next) = part(after, depth)?;
        steps.push((operation, next));
        rest = after;
    }
    if steps.is_empty() {
        return Ok((rest, first));
    }
    Ok((
        rest,
        ShapeSyntax { text: read(input, rest), form: ShapeForm::Chain(Box::new(first), steps) },
    ))
}

pub fn operator(input: &str) -> Option<(&str, Operation)> {
    OPERATORS
        .iter()
        .find_map(|&(spellings, operation)| Some((symbol(spellings)(input).ok()?.0, operation)))
}

fn part(input: &str, depth: usize) -> Parsed<'_, ShapeSyntax<'_>> {
    let (rest, inner) = match symbol("(")(input) {
        Ok((_, opening)) if depth == MAX_NESTING => return Err(too_deep(opening).into()),
        Ok((rest, opening)) => {
            let (rest, inner) = shape(rest, depth + 1)?;
            (symbol(")")(rest).map_err(|_| unclosed(opening, ")", rest))?.0, inner)
        }
        Err(_) => call(input, depth)?,
    };
    let Ok((rest, _)) = keyword("as")(rest) else { return Ok((rest, inner)) };
    let (rest, name) =
        expect(identifier, "a name", "name a boundary as in `disk([0, 0], 1) as hole`")(rest)?;
    Ok((
        rest,
        ShapeSyntax { text: read(input, rest), form: ShapeForm::Named(Box::new(inner), name) },
    ))
}

fn call(input: &str, depth: usize) -> Parsed<'_, ShapeSyntax<'_>> {
    let Some((rest, kind)) = identifier(input).ok().filter(|(rest, _)| symbol("(")(rest).is_ok())
    else {
        return Err(unexpected(input, "a shape", SHAPE_HELP).into());
    };
    let (rest, arguments) = list(rest, ["(", ")"], depth)?;
    Ok((rest, ShapeSyntax { text: read(input, rest), form: ShapeForm::Call(kind, arguments) }))
}
