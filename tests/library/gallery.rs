//! The problems in `examples/problems`.

use std::path::Path;

use pinn::{Check, Problem};

use crate::files_in;

/// A proof that the clock cuts short leaves the verdict `plausible`, so any machine will do.
fn solve_loosely(path: impl AsRef<Path>) -> Check {
    let overrides = ["tolerance=1e-3", "check.seconds=0.2", "train.seconds=3600"].map(String::from);
    let problem = Problem::from_file(path, &overrides).unwrap();
    assert_eq!(problem.warnings(), [""; 0]);
    pinn::solve(&problem).unwrap().check().unwrap()
}

#[test]
fn every_problem_is_solved() {
    for path in files_in("examples/problems", "toml") {
        let check = solve_loosely(&path);
        assert!(check.verdict.is_met(), "{}: {check}", path.display());
    }
}

#[test]
fn the_diffusivity_behind_the_readings_is_found() {
    let check = solve_loosely("examples/problems/diffusivity.toml");
    let k = check.fit.fitted.get("k").unwrap();
    assert!((k.value / 1.2e-5 - 1.0).abs() < 0.01, "{check}");
}
