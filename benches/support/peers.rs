//! Runs the peers' scripts in the Python of `$PINN_PYTHON`, or else `.venv/bin/python`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use super::Result;

const REMEDY: &str = "the peers need `python3 -m venv .venv && .venv/bin/pip install torch jax optax \
                      scipy`, or PINN_PYTHON set to such a Python; --alone skips them";

/// A script that answers each line with a line of JSON.
pub struct Script(Child);

impl Script {
    pub fn start(arguments: &[&str]) -> Result<Self> {
        let python = std::env::var("PINN_PYTHON").unwrap_or_else(|_| ".venv/bin/python".into());
        let mut command = Command::new(&python);
        let child = command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        Ok(Self(child.map_err(|error| format!("{python}: {error}; {REMEDY}"))?))
    }

    pub fn ask(&mut self, question: &str) -> Result<Value> {
        writeln!(self.0.stdin.as_mut().ok_or(REMEDY)?, "{question}").map_err(|_| REMEDY)?;
        self.answer()
    }

    fn answer(&mut self) -> Result<Value> {
        let line = BufReader::new(self.0.stdout.as_mut().ok_or(REMEDY)?).lines().next();
        Ok(serde_json::from_str(
            &line.ok_or(format!("a peer ended without an answer; {REMEDY}"))??,
        )?)
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

/// What a script prints unasked.
pub fn once(arguments: &[&str]) -> Result<Value> {
    Script::start(arguments)?.answer()
}
