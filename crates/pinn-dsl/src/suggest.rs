//! What an unknown name was probably meant to be.

use pinn_expr::Function;

use crate::builtin::Builtin;
use crate::diagnostic::{Fault, brief, list};
use crate::symbols::{Suffixed, Symbol, Symbols};

/// Guessing takes time quadratic in the length, and so long a name is no slip of the finger.
const LONGEST_GUESSED: usize = 64;

/// Names from other languages, and what to write instead.
const FOREIGN: [(&[&str], &str); 10] = [
    (&["e"], "write Euler's number as `exp(1)`, and `e^x` as `exp(x)`"),
    (&["laplacian", "laplace", "Laplacian"], "write `lap(u)`"),
    (&["arctan"], "write `atan(x)`"),
    (&["pow"], "write `a^b`"),
    (&["log10"], "write `log(x)/log(10)`"),
    (&["norm"], "write `sqrt(dot(a, a))`"),
    (&["curl", "rot"], "spell it out: `v_x - u_y`"),
    (&["sign", "step", "heaviside"], "use `if(x < 0, a, b)`"),
    (&["inf", "infinity"], "values and domains are finite; choose a large number"),
    (&["net"], "`net` stands in a network's `output` only; a system has `net1`, `net2`, …"),
];

/// `name` has no meaning. If it `is_called`, arguments follow it.
pub fn unknown_name<'a>(symbols: &Symbols, name: &'a str, is_called: bool) -> Fault<'a> {
    let of_field = |split: &Suffixed| matches!(split.symbol, Symbol::Field(_));
    if let Some(split) = symbols.splits(name).find(of_field)
        && let Some(fault) = bad_suffix(symbols, name, split)
    {
        return fault;
    }
    let kind = if is_called { "function" } else { "name" };
    let help = guess(symbols, name, is_called).unwrap_or_else(|| match is_called {
        true => format!("the functions are: {}", Function::ALL.map(Function::name).join(", ")),
        false => format!("define it, or use a declared name: {}", list(symbols.declared())),
    });
    Fault::new(name, format!("unknown {kind} `{}`", brief(name)), help)
}

/// `name` is a field with a suffix that is not made of coordinates.
fn bad_suffix<'a>(symbols: &Symbols, name: &'a str, split: Suffixed) -> Option<Fault<'a>> {
    let Suffixed { base, suffix, .. } = split;
    let tidied = [suffix.replace('_', ""), suffix.to_lowercase()];
    let help = match tidied.iter().find(|suffix| symbols.is_suffix(suffix)) {
        Some(suffix) => format!("write `{base}_{}`", brief(suffix)),
        None if suffix == "n" => format!("write the outward derivative as `dn({base})`"),
        // A slip in `T_inf` is not an attempt at a derivative.
        None if nearest(name, symbols.declared()).is_some_and(|near| near.contains('_')) => {
            return None;
        }
        None => symbols.coordinates_help(),
    };
    let (shown, suffix) = (brief(name), brief(suffix));
    let message = format!("`{shown}` is not declared, and `{suffix}` is not made of coordinates");
    Some(Fault::new(name, message, help))
}

fn guess(symbols: &Symbols, name: &str, is_called: bool) -> Option<String> {
    if name.len() > LONGEST_GUESSED {
        return None;
    }
    let known = || {
        let builtins = Builtin::names().filter(move |_| is_called);
        symbols.declared().chain(["pi"]).chain(builtins)
    };
    let other_case = known().find(|known| known.to_lowercase() == name.to_lowercase());
    let foreign = FOREIGN.iter().find(|entry| entry.0.contains(&name));
    if let Some((_, help)) = foreign {
        let also = other_case.map(|known| format!("; or did you mean `{known}`?"));
        return Some(format!("{help}{}", also.unwrap_or_default()));
    }
    let spelling = (other_case.map(String::from))
        .or_else(|| run_together(symbols, name))
        .or_else(|| nearest(name, known()).map(String::from))?;
    Some(format!("did you mean `{spelling}`?"))
}

/// The spelling of `name` if it is two known things with nothing between them.
fn run_together(symbols: &Symbols, name: &str) -> Option<String> {
    let is_value = |symbol| !matches!(symbol, Symbol::Builtin(_));
    name.char_indices().skip(1).find_map(|(at, _)| {
        let (left, right) = name.split_at(at);
        match (symbols.lookup(left), symbols.lookup(right)) {
            (Some(Symbol::Field(_)), _) if symbols.is_suffix(right) => {
                Some(format!("{left}_{right}"))
            }
            (None, Some(Symbol::Field(_))) if left == "d" => {
                Some(format!("{right}_{}", symbols.names.coordinates.first()?))
            }
            (None, None) if left == "d" && symbols.is_suffix(right) => {
                Some(format!("{}_{right}", symbols.names.fields.first()?))
            }
            (Some(first), Some(second)) if is_value(second) => Some(match is_value(first) {
                true => format!("{left}*{right}"),
                false => format!("{left}({right})"),
            }),
            _ => None,
        }
    })
}

/// The closest of `candidates`, if it is close enough to be a slip.
pub fn nearest<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > LONGEST_GUESSED {
        return None;
    }
    let (name, length) = (name.to_lowercase(), name.chars().count());
    let allowed = (length + 1) / 3;
    candidates
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}
