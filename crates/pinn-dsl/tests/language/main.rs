//! The language, through its public interface.

mod conditions;
mod diagnostics;
mod domains;
mod expressions;
mod limits;
mod mangled;
mod round_trip;

use pinn_dsl::{Declarations, Diagnostic, Scope, Source};
use proptest::test_runner::{Config, RngSeed};

fn source(text: &str) -> Source<'_> {
    Source { origin: "text", text }
}

fn declarations(fields: &[&str], definitions: &[(&str, &str)]) -> Declarations<'static> {
    Declarations {
        fields: fields.iter().map(|&name| name.into()).collect(),
        definitions: definitions.iter().map(|&(name, text)| (name.into(), text.into())).collect(),
        ..Declarations::default()
    }
}

/// A scope with the fields `u` and `v`.
fn try_scope(coordinates: &[&str], definitions: &[(&str, &str)]) -> Result<Scope, Diagnostic> {
    Scope::with_coordinates(coordinates, &declarations(&["u", "v"], definitions))
}

fn scope(coordinates: &[&str], definitions: &[(&str, &str)]) -> Scope {
    accepted(try_scope(coordinates, definitions))
}

#[track_caller]
fn accepted<T>(result: Result<T, Diagnostic>) -> T {
    result.unwrap_or_else(|diagnostic| panic!("{diagnostic}"))
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
