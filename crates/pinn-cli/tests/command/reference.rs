use std::fs;

use crate::{Folder, POISSON};

/// The solution is `x*(1 - x)`.
const KNOWN: &str = "x,u\n0,0\n0.25,0.1875\n0.5,0.25\n0.75,\n";

fn folder(problem: &str, csv: &str) -> Folder {
    let folder = Folder::with(&format!("{problem}reference = \"u.csv\"\n"));
    fs::write(folder.path("u.csv"), csv).unwrap();
    folder
}

fn without_exact() -> String {
    POISSON.replace("exact", "# exact")
}

#[test]
fn a_reference_gives_the_error_and_can_show_a_trial_wrong() {
    let folder = folder(&without_exact(), KNOWN);
    folder.pinn("check p.toml --trial x*(1-x)").expect(0);
    let check = folder.pinn("check p.toml --trial 1.5*x*(1-x) --json").expect(3).json();
    assert_eq!(check["verdict"], "wrong");
    assert_eq!(check["error"]["max"], 0.125);
    assert!((check["error"]["relative_l2"].as_f64().unwrap() - 0.5).abs() < 1e-12);
    assert!(check["reasons"][0].as_str().unwrap().contains("`reference`"));
}

#[test]
fn of_exact_and_reference_the_worse_counts() {
    let folder = folder(POISSON, "x,u\n0.5,0.5\n");
    for (trial, against) in [("x*(1-x)", "reference"), ("2*x*(1-x)", "exact")] {
        let check = folder.pinn(&format!("check p.toml --trial {trial} --json")).expect(3).json();
        assert_eq!(check["error"]["against"], against);
    }
}

#[test]
fn values_near_a_zero_do_not_tighten_the_tolerance() {
    folder(&without_exact(), "x,u\n0,1e-9\n").pinn("check p.toml --trial x*(1-x)").expect(0);
}

#[test]
fn a_moved_run_keeps_its_reference() {
    let folder = folder(&without_exact(), KNOWN);
    let solved = folder
        .pinn("solve p.toml --set train.steps=0 --set tolerance=1e-9 --out a --json")
        .expect(3)
        .json();
    fs::remove_file(folder.path("u.csv")).unwrap();
    fs::rename(folder.path("a/seed-0"), folder.path("moved")).unwrap();
    let check = folder.pinn("check moved --json").expect(3).json();
    assert_eq!(check["verdict"], "wrong");
    assert_eq!(check["error"], solved["runs"][0]["check"]["error"]);

    fs::write(folder.path("other.csv"), "x,u\n0.5,1e6\n").unwrap();
    let check = folder.pinn("check moved --set reference=other.csv --json").expect(3).json();
    assert!(check["error"]["max"].as_f64().unwrap() > 9e5);
}
