//! The blocks of code in the README and the manual.

use std::fs;
use std::path::PathBuf;

use pinn::{Problem, Severity};

use crate::files_in;

/// Each fenced block of this `language`, with its page.
fn blocks(language: &str) -> Vec<(PathBuf, String)> {
    let mut blocks = Vec::new();
    for page in files_in("docs", "md").into_iter().chain(["README.md".into()]) {
        let text = fs::read_to_string(&page).unwrap();
        for fenced in text.split("```").skip(1).step_by(2) {
            let (tag, block) = fenced.split_once('\n').unwrap();
            if tag.trim().split(',').next() == Some(language) {
                blocks.push((page.clone(), block.to_owned()));
            }
        }
    }
    assert!(!blocks.is_empty(), "no block is in {language}");
    blocks
}

/// A block may name the CSV files of the gallery.
#[test]
fn every_block_with_an_equation_is_a_sound_problem() {
    let folder = tempfile::tempdir().unwrap();
    for table in files_in("examples/problems", "csv") {
        fs::copy(&table, folder.path().join(table.file_name().unwrap())).unwrap();
    }
    let mut problems = blocks("toml");
    problems.retain(|(_, block)| block.lines().any(|line| line.starts_with("equation")));
    assert!(!problems.is_empty());
    for (page, block) in problems {
        let (page, file) = (page.display(), folder.path().join("block.toml"));
        fs::write(&file, block).unwrap();
        let problem =
            Problem::from_file(file, &[]).unwrap_or_else(|error| panic!("{page}: {error}"));
        assert_eq!(problem.warnings(), [""; 0], "{page}");
        for finding in &problem.review().findings {
            assert_ne!(finding.severity, Severity::IllPosed, "{page}: {finding:?}");
        }
    }
}

#[test]
fn every_page_with_rust_is_a_doctest() {
    let listed = fs::read_to_string("docs/doctests.rs").unwrap();
    for (page, _) in blocks("rust") {
        let name = page.file_name().unwrap().to_string_lossy();
        assert!(listed.contains(&format!("{name}\")")), "add {name} to docs/doctests.rs");
    }
}
