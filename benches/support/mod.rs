//! What the benchmarks share.
#![allow(dead_code, reason = "each benchmark uses a part")]

pub mod candle_loop;
pub mod peak;
pub mod peers;
pub mod steps;

use std::path::PathBuf;
use std::process::{Command, Stdio};

use pinn::{Problem, ProblemBuilder};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The headline is their geometric mean.
pub const MAIN_CASES: [&str; 5] = ["poisson1d", "burgers", "poisson2d", "poisson10d", "wide"];

pub fn has_flag(flag: &str) -> bool {
    std::env::args().any(|argument| argument == flag)
}

/// The cases that the command line names, or all of them.
pub fn selected<'a>(cases: &[&'a str]) -> Vec<&'a str> {
    let named: Vec<_> = cases.iter().copied().filter(|case| has_flag(case)).collect();
    if named.is_empty() { cases.to_vec() } else { named }
}

/// A file of `benches/problems`.
pub fn problem(case: &str) -> Result<ProblemBuilder> {
    Ok(Problem::from_file(format!("benches/problems/{case}.toml"), &[])?.to_builder())
}

/// The least time of each of some `contestants`. They take turns, so that a busy spell of the
/// machine does not fall on one alone.
pub fn fastest<const N: usize>(
    rounds: usize,
    mut contestants: [&mut dyn FnMut() -> Result<f64>; N],
) -> Result<[f64; N]> {
    let mut least = [f64::INFINITY; N];
    for _ in 0..rounds {
        for (least, seconds) in least.iter_mut().zip(&mut contestants) {
            *least = least.min(seconds()?);
        }
    }
    Ok(least)
}

/// The command: `$PINN_BINARY`, or else a release build.
pub fn binary() -> Result<PathBuf> {
    if let Some(path) = std::env::var_os("PINN_BINARY") {
        return Ok(path.into());
    }
    let build = Command::new(env!("CARGO"))
        .args(["build", "--release", "--bin", "pinn", "--message-format=json-render-diagnostics"])
        .stderr(Stdio::inherit())
        .output()?;
    let mut messages = serde_json::Deserializer::from_slice(&build.stdout).into_iter().flatten();
    let executable = |message: serde_json::Value| message["executable"].as_str().map(PathBuf::from);
    Ok(messages.find_map(executable).ok_or("`cargo build --release` failed")?)
}
