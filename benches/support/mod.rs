//! What the benchmarks share: choosing cases and running the peers.

use std::process::Command;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The cases that the command line names, or all of them.
pub fn selected<'a>(cases: &[&'a str]) -> Vec<&'a str> {
    let is_named = |case: &&str| std::env::args().any(|argument| argument == *case);
    let named: Vec<_> = cases.iter().copied().filter(is_named).collect();
    if named.is_empty() { cases.to_vec() } else { named }
}

/// Runs a peer script and reads the JSON line that it prints.
pub fn python(arguments: &[&str]) -> Result<serde_json::Value> {
    let python = std::env::var("PINN_PYTHON").unwrap_or_else(|_| ".venv/bin/python".to_string());
    let failure = |cause: &dyn std::fmt::Display| {
        eprintln!("{python}: {cause}");
        "the peers need `python3 -m venv .venv && .venv/bin/pip install torch jax optax scipy`, \
         or PINN_PYTHON set to such a Python; --alone skips them"
    };
    let output = Command::new(&python).args(arguments).output().map_err(|error| failure(&error))?;
    if !output.status.success() {
        return Err(failure(&String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}
