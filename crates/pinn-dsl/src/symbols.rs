//! What each name means, and which names may be declared.

use std::collections::BTreeMap;

use pinn_expr::{Derivative, MAX_COORDINATES, MAX_ORDER, Names};

use crate::builtin::Builtin;
use crate::diagnostic::{Checked, Fault, brief, list};
use crate::{Declarations, Diagnostic, Source, parse};

const MAX_NAME_BYTES: usize = 200;
/// Coordinates that are probably time, which is too much to assume.
const TIME_LIKE: [&str; 3] = ["time", "tau", "τ"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    Coordinate(usize),
    Field(usize),
    Given(usize),
    Constant(usize),
    Definition(usize),
    /// The network's output for this field.
    Net(usize),
    Pi,
    Builtin(Builtin),
}

impl Symbol {
    fn describe(self) -> &'static str {
        match self {
            Self::Coordinate(_) => "a coordinate",
            Self::Field(_) => "an unknown",
            Self::Given(_) => "a given value",
            Self::Constant(_) => "a constant of [fit]",
            Self::Definition(_) => "a definition",
            Self::Net(_) => "the network's output",
            Self::Pi => "the number pi",
            Self::Builtin(Builtin::Function(_)) => "a function",
            Self::Builtin(Builtin::Along(_)) => "the derivative along a coordinate",
            Self::Builtin(_) => "an operator",
        }
    }
}

/// A name, as a slice of the text that declares it.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub source: Source<'a>,
    pub name: &'a str,
}

impl<'a> Declared<'a> {
    /// A name that is the whole of its text.
    pub fn alone(origin: &'a str, name: &'a str) -> Self {
        Self { source: Source { origin, text: name }, name }
    }

    fn refuse(self, message: String, help: impl Into<String>) -> Diagnostic {
        Fault::new(self.name, message, help).within(self.source)
    }
}

/// A name that reads as `base_suffix`, where the suffix is a run of coordinates.
#[derive(Clone, Copy)]
pub struct Suffixed<'a> {
    pub base: &'a str,
    pub symbol: Symbol,
    pub suffix: &'a str,
}

#[derive(Clone, Debug, Default)]
pub struct Symbols {
    pub names: Names,
    pub time_axis: Option<usize>,
    declared: BTreeMap<String, Symbol>,
}

impl Symbols {
    pub fn new(coordinates: &[Declared], declarations: &Declarations) -> Result<Self, Diagnostic> {
        if let Some(extra) = coordinates.get(MAX_COORDINATES) {
            let message = format!("there are more than {MAX_COORDINATES} coordinates");
            return Err(extra.refuse(message, "use fewer"));
        }
        let names = Names {
            coordinates: coordinates.iter().map(|declared| declared.name.into()).collect(),
            fields: declarations.fields.clone(),
            given: declarations.given.clone(),
            constants: declarations.constants.clone(),
        };
        let mut symbols = Self { names, ..Self::default() };
        let all = numbered(coordinates, declarations);
        for &(declared, symbol) in &all {
            symbols.declare(declared, symbol)?;
        }
        for &(declared, _) in &all {
            symbols.refuse_derivative_as_name(declared)?;
        }
        symbols.time_axis = symbols.find_time(coordinates, declarations.time)?;
        Ok(symbols)
    }

    pub fn declare(&mut self, declared: Declared, symbol: Symbol) -> Result<(), Diagnostic> {
        let name = declared.name;
        if !parse::is_name(name) || name.len() > MAX_NAME_BYTES {
            let help = format!(
                "a name is a letter and then letters, digits or `_`, up to {MAX_NAME_BYTES} bytes, \
                 and is none of {}",
                list(parse::KEYWORDS)
            );
            return Err(declared.refuse(format!("`{}` cannot be a name", brief(name)), help));
        }
        if let Some(taken) = self.lookup(name) {
            let message = format!("`{name}` is already {}", taken.describe());
            let help = match taken {
                Symbol::Pi => "remove the declaration".into(),
                _ => format!("choose another name, such as `{name}0`"),
            };
            return Err(declared.refuse(message, help));
        }
        self.declared.insert(name.into(), symbol);
        Ok(())
    }

    /// Only a field's derivatives are reserved: `k_x` may be declared beside `k`.
    fn refuse_derivative_as_name(&self, declared: Declared) -> Result<(), Diagnostic> {
        let name = declared.name;
        let of_field = |reading: &Suffixed| matches!(reading.symbol, Symbol::Field(_));
        self.readings(name).find(of_field).map_or(Ok(()), |Suffixed { base, suffix, .. }| {
            let message = format!("`{name}` is already a derivative of `{base}`");
            Err(declared.refuse(message, format!("choose another name, such as `{base}{suffix}`")))
        })
    }

    fn find_time(
        &self,
        coordinates: &[Declared],
        key: Option<&str>,
    ) -> Result<Option<usize>, Diagnostic> {
        if let Some(name) = key {
            return self.axis(name).map(Some).ok_or_else(|| {
                let message = format!("`{}` is not a coordinate", brief(name));
                Declared::alone("time", name).refuse(message, self.coordinates_help())
            });
        }
        match coordinates.iter().find(|declared| TIME_LIKE.contains(&declared.name)) {
            Some(declared) => {
                let name = declared.name;
                let help = format!("set `time = \"{name}\"` if it is, and rename it if it is not");
                Err(declared.refuse(format!("it is not clear whether `{name}` is time"), help))
            }
            None => Ok(self.axis("t")),
        }
    }

    pub fn lookup(&self, name: &str) -> Option<Symbol> {
        let along = || name.strip_prefix('d').and_then(|name| self.axis(name)).map(Builtin::Along);
        (self.declared.get(name).copied())
            .or_else(|| matches!(name, "pi" | "π").then_some(Symbol::Pi))
            .or_else(|| Builtin::named(name).or_else(along).map(Symbol::Builtin))
            .or_else(|| self.net(name).map(Symbol::Net))
    }

    fn net(&self, name: &str) -> Option<usize> {
        let count = self.names.fields.len();
        match name.strip_prefix("net")? {
            "" => (count == 1).then_some(0),
            number => number.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < count),
        }
    }

    /// The declared names, sorted.
    pub fn declared(&self) -> impl Iterator<Item = &str> {
        self.declared.keys().map(String::as_str)
    }

    pub fn axis(&self, name: &str) -> Option<usize> {
        self.names.coordinates.iter().position(|coordinate| coordinate == name)
    }

    pub fn space_axes(&self) -> Vec<usize> {
        (0..self.names.coordinates.len()).filter(|&axis| Some(axis) != self.time_axis).collect()
    }

    pub fn coordinates_help(&self) -> String {
        format!("the coordinates are: {}", list(&self.names.coordinates))
    }

    /// Every way to read `name` as a value's name, `_`, and anything else.
    pub fn splits<'a>(&self, name: &'a str) -> impl Iterator<Item = Suffixed<'a>> {
        let underscores = name.match_indices('_').take_while(|&(at, _)| at <= MAX_NAME_BYTES);
        underscores.filter_map(move |(at, _)| {
            let (base, suffix) = (&name[..at], &name[at + 1..]);
            let symbol = self.lookup(base)?;
            let varies = !matches!(symbol, Symbol::Coordinate(_) | Symbol::Pi | Symbol::Builtin(_));
            varies.then_some(Suffixed { base, symbol, suffix })
        })
    }

    /// Every way to read `name` as a derivative.
    pub fn readings<'a>(&self, name: &'a str) -> impl Iterator<Item = Suffixed<'a>> {
        self.splits(name).filter(|split| self.is_suffix(split.suffix))
    }

    pub fn is_suffix(&self, text: &str) -> bool {
        !text.is_empty() && self.names.count_splits(text) > 0
    }

    /// The one reading of `name` as a derivative, if it has any.
    pub fn derivative<'a>(&self, name: &'a str) -> Checked<'a, Option<(Suffixed<'a>, Derivative)>> {
        let mut readings = self.readings(name);
        let Some(reading) = readings.next() else { return Ok(None) };
        if readings.next().is_some() || self.names.count_splits(reading.suffix) > 1 {
            let message = format!("`{}` splits into coordinates in more than one way", brief(name));
            let first = &self.names.coordinates[0];
            let help = format!("name each coordinate, as in `diff({}, {first}, 2)`", reading.base);
            return Err(Fault::new(name, message, help));
        }
        let derivative = Derivative::along(self.axes_of(reading.suffix));
        Ok(Some((reading, derivative.ok_or_else(|| order_too_high(name))?)))
    }

    /// The axes in a suffix that splits in one way.
    fn axes_of(&self, mut suffix: &str) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let (axis, rest) =
                self.names.coordinates.iter().enumerate().find_map(|(axis, name)| {
                    let rest = suffix.strip_prefix(name.as_str())?;
                    (self.names.count_splits(rest) > 0).then_some((axis, rest))
                })?;
            suffix = rest;
            Some(axis)
        })
    }
}

pub fn order_too_high(at: &str) -> Fault<'_> {
    let message = format!("derivatives above order {MAX_ORDER} are not supported");
    Fault::new(at, message, "make a lower derivative a second unknown, and solve the system")
}

/// Every declared name with its meaning.
fn numbered<'a>(
    coordinates: &[Declared<'a>],
    declarations: &'a Declarations,
) -> Vec<(Declared<'a>, Symbol)> {
    let fields = declarations.fields.iter().map(|name| Declared::alone("unknowns", name));
    let given = declarations.given.iter().map(|name| Declared::alone("given", name));
    let constants = declarations.constants.iter().map(|name| Declared::alone("fit", name));
    let defined = declarations.definitions.iter().map(|(name, _)| Declared::alone("define", name));
    (coordinates.iter().copied().zip((0..).map(Symbol::Coordinate)))
        .chain(fields.zip((0..).map(Symbol::Field)))
        .chain(given.zip((0..).map(Symbol::Given)))
        .chain(constants.zip((0..).map(Symbol::Constant)))
        .chain(defined.zip((0..).map(Symbol::Definition)))
        .collect()
}
