use std::fs;

use serde_json::{Value, json};

use crate::{Folder, POISSON};

#[test]
fn solve_saves_a_run_that_check_and_predict_read() {
    let folder = Folder::with(POISSON);
    let solved = folder.pinn("solve p.toml --json").expect(0).json();
    let run = &solved["runs"][0];
    assert_eq!(
        (&run["seed"], &run["path"], &run["check"]["verdict"]),
        (&json!(0), &json!("runs/p/seed-0"), &json!("proved"))
    );
    assert_eq!(
        (&run["training"]["kept"], &run["training"]["stop"]),
        (&json!("best"), &json!("tolerance"))
    );
    assert_eq!(solved["statistics"]["relative_l2"]["median"], run["check"]["error"]["relative_l2"]);
    assert_eq!(folder.pinn("check runs/p --json").expect(0).json(), run["check"]);
    assert!(
        folder
            .pinn("check runs/p/seed-0 --set tolerance=1e-18")
            .expect(3)
            .out
            .starts_with("wrong: u differs")
    );

    let csv =
        folder.pinn("predict runs/p --grid 3 --expr u --expr -u_xx --expr residual").expect(0).out;
    let lines: Vec<&str> = csv.lines().collect();
    assert_eq!((lines.len(), lines[0]), (4, "x,u,(-u_xx),residual"));
    assert!(lines[2].starts_with("5.0000000000000000e-1,"));
    let middle: Vec<f64> = lines[2].split(',').map(|cell| cell.parse().unwrap()).collect();
    assert!((middle[1] - 0.25).abs() < 0.0125 && (middle[2] - 2.0 - middle[3]).abs() < 1e-12);

    folder.pinn("predict runs/p --grid 3 --out grid.csv").expect(0);
    let again = folder.pinn("predict runs/p --at grid.csv").expect(0).out;
    assert_eq!(again, fs::read_to_string(folder.path("grid.csv")).unwrap());
    folder.pinn("predict runs/p --at grid.csv --out ./grid.csv").expect(2);
}

#[test]
fn a_run_is_replaced_only_by_force() {
    let folder = Folder::with(POISSON);
    let solve = |more: &str| folder.pinn(&format!("solve p.toml --no-check {more}"));
    let model = || fs::read(folder.path("out/seed-1/model.safetensors")).unwrap();
    solve("--set train.steps=3 --seed 1 --out out").expect(0);
    let first = model();
    assert!(solve("--set train.steps=4 --seeds 2 --out out").expect(2).err.contains("--force"));
    solve("--set equation=u_xx=log(-x) --seed 1 --out out --force").expect(2);
    assert!(model() == first && !folder.path("out/seed-0").exists());
    folder.pinn("predict out --grid 2").expect(0);
    solve("--set train.steps=4 --seeds 2 --out out --force").expect(0);
    assert_ne!(model(), first);
    assert!(folder.pinn("check out").expect(2).err.contains("holds 2 runs"));

    for name in ["runs/p/seed-0", "runs/p-2/seed-0"] {
        assert!(solve("--set train.steps=1").expect(0).out.contains(name));
    }
}

#[test]
fn seeds_differ_and_threads_do_not() {
    let folder = Folder::with(POISSON);
    let checks = |threads| {
        let solved = folder
            .pinn(&format!("solve p.toml --seeds 3 --set train.steps=2 --json --threads {threads}"))
            .expect(3)
            .json();
        solved["runs"]
            .as_array()
            .unwrap()
            .iter()
            .map(|run| run["check"].clone())
            .collect::<Vec<Value>>()
    };
    let one = checks(1);
    assert!(one == checks(2) && one == checks(7));
    assert!(one[0] != one[1] && one[1] != one[2]);
}

#[test]
fn a_seed_that_fails_is_counted() {
    // Only some seeds draw a point where the source is undefined.
    let folder = Folder::with(&POISSON.replace("= 2", "= sqrt(0.8 - x)"));
    let ended = folder.pinn("solve p.toml --seeds 12 --set points.interior=3 --set points.sampler=uniform --set train.steps=2 --json").expect(1);
    let solved = ended.json();
    let failed =
        solved["runs"].as_array().unwrap().iter().filter(|run| run["failure"].is_string()).count();
    assert!((1..12).contains(&failed) && solved["runs"][11]["seed"] == 11);
    assert_eq!(
        (&solved["statistics"]["failed"], &solved["statistics"]["relative_l2"]["max"]),
        (&json!(failed), &json!("inf"))
    );
    assert_eq!(ended.err.matches("error: seed").count(), failed);
}

#[test]
fn a_formula_is_checked_like_a_network() {
    let folder = Folder::with(POISSON);
    let check = folder.pinn("check p.toml --trial -x^2+x+0.001 --json").expect(0).json();
    assert_eq!(
        (&check["residuals"][0]["name"], &check["residuals"][0]["trained_rms"]),
        (&json!("-u_xx = 2"), &Value::Null)
    );
    assert_eq!(check["bound"]["constant"], json!(0.125));
    assert!((0.001..0.00101).contains(&check["bound"]["upper"].as_f64().unwrap()), "{check}");
    assert!((check["bound"]["sampled"].as_f64().unwrap() - 0.001).abs() < 1e-15);
    folder.pinn("check p.toml --trial 0").expect(3);
}

#[test]
fn explain_shows_the_split_the_choices_and_the_rule() {
    let folder = Folder::with(POISSON);
    let text = folder.pinn("explain p.toml").expect(0).out;
    for expected in ["L[u] = -u_xx", "f = 2", "on x = 1", "[network]", "Green's function"] {
        assert!(text.contains(expected), "{expected} is not in {text}");
    }
    assert_eq!(folder.pinn("explain p.toml --json").expect(0).json()["channels"], 3);
    assert!(!folder.path("runs").exists());
}
