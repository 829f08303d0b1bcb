//! The `pinn` binary, as scripts and people use it.

mod bad_input;
mod help;
mod loss;
mod mangled;
mod predict;
mod reference;
mod report;
mod resume;
mod runs;
mod saved_earlier;
mod spellings;
mod stats;
mod weights;

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const POISSON: &str = r#"
equation = "-u_xx = 2"
domain = "x in (0, 1)"
conditions = ["u(0) = 0", "u(1) = 0"]
exact = "x*(1 - x)"
tolerance = 0.05
"#;

fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
fn assert_close(figure: &Value, expected: f64) {
    let error = figure.as_f64().unwrap() / expected - 1.0;
    assert!(error.abs() < 1e-9, "{figure} is not {expected}");
}

/// An empty folder with the problem in `p.toml`.
struct Folder(TempDir);

struct Ended {
    status: i32,
    out: String,
    err: String,
}

impl Folder {
    fn with(problem: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::write(folder.path("p.toml"), problem).unwrap();
        folder
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pinn"));
        command.current_dir(&self.0).args(arguments);
        command
    }

    fn run(&self, arguments: &[&str]) -> Ended {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ended {
            status: output.status.code().unwrap(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    /// Runs a command line whose arguments hold no spaces.
    fn pinn(&self, line: &str) -> Ended {
        self.run(&line.split(' ').collect::<Vec<_>>())
    }
}

impl Ended {
    #[track_caller]
    fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.out, self.err);
        self
    }

    /// The numbers of a CSV, below its header.
    fn rows(&self) -> Vec<Vec<f64>> {
        let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
        self.out.lines().skip(1).map(row).collect()
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}
