//! Studies that many processes make, and `pinn stats`.

use std::fs::{self, File};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::{Folder, POISSON};

fn study() -> Folder {
    Folder::with(&format!("{POISSON}network.hidden = [4]\ntrain.steps = 20\n"))
}

fn seeds(runs: &Value) -> Vec<u64> {
    runs.as_array().unwrap().iter().map(|run| run["seed"].as_u64().unwrap()).collect()
}

fn edit_result(folder: &Folder, run: &str, edit: impl Fn(&mut Value)) {
    let path = folder.path(&format!("{run}/result.json"));
    let mut result = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    edit(&mut result);
    fs::write(path, result.to_string()).unwrap();
}

#[test]
fn stats_prints_what_solve_did_however_often_a_run_is_given() {
    let folder = study();
    let solved = folder.pinn("solve p.toml --seeds 3 --out out --json").expect(0).json();
    assert_eq!(folder.pinn("stats out out/seed-1 ./out/ . --json").expect(0).json(), solved);
    folder.pinn("solve p.toml --seed 1 --out copy --no-check").expect(0);
    let merged = folder.pinn("stats copy out --json").expect(0).json();
    assert_eq!((&merged["runs"], &merged["statistics"]), (&solved["runs"], &solved["statistics"]));
    assert_eq!(merged["repeated"][0]["path"], "copy/seed-1");
}

#[test]
fn of_processes_with_the_same_seed_one_wins() {
    let folder = study();
    let start = |job: u64| {
        let (seed, steps) =
            (format!("--seed={}", job % 2), format!("--set=train.steps={}", 30 + job));
        let mut command =
            folder.command(&["solve", "p.toml", "--out=out", "--no-check", &seed, &steps]);
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    let jobs: Vec<_> = (0..8).map(start).collect();
    let statuses: Vec<_> =
        jobs.into_iter().map(|mut job| job.wait().unwrap().code().unwrap()).collect();
    assert_eq!(statuses.iter().filter(|&&status| status == 2).count(), 6, "{statuses:?}");
    for job in (0..8).filter(|&job| statuses[job] != 2) {
        let read = |name| fs::read(folder.path(&format!("out/seed-{}/{name}", job % 2))).unwrap();
        for (name, key) in [
            ("problem.toml", "steps = "),
            ("result.json", "steps\": "),
            ("model.safetensors", "steps\\\":"),
        ] {
            assert!(
                String::from_utf8_lossy(&read(name)).contains(&format!("{key}{}", 30 + job)),
                "{name}"
            );
        }
    }
}

#[test]
fn a_run_in_progress_is_not_taken_even_by_force_but_a_killed_one_is() {
    let folder = study();
    fs::create_dir_all(folder.path("out/seed-0")).unwrap();
    let lock = File::create(folder.path("out/seed-0/.lock")).unwrap();
    lock.lock().unwrap();
    assert!(
        folder.pinn("solve p.toml --out out --force").expect(2).err.contains("another process")
    );
    assert_eq!(seeds(&folder.pinn("stats out --json").expect(1).json()["unfinished"]), [0]);
    lock.unlock().unwrap();
    folder.pinn("solve p.toml --out out --no-check").expect(0);
}

#[test]
fn seeds_that_are_missing_failed_unfinished_or_damaged_are_named() {
    let folder = study();
    folder.pinn("solve p.toml --seeds 8 --out out --no-check").expect(0);
    for seed in [1, 2, 3] {
        fs::remove_dir_all(folder.path(&format!("out/seed-{seed}"))).unwrap();
    }
    fs::create_dir(folder.path("out/seed-3")).unwrap();
    fs::write(folder.path("out/seed-4/result.json"), "{\"seed\": 4, \"tr").unwrap();
    fs::write(folder.path("out/seed-5/model.safetensors"), "").unwrap();
    edit_result(&folder, "out/seed-6", |result| result["failure"] = json!("it diverged"));

    let merged = folder.pinn("stats out --seeds 9 --json").expect(1).json();
    assert_eq!((seeds(&merged["runs"]), &merged["missing"]), (vec![0, 6, 7], &json!([1, 2, 8])));
    assert_eq!((seeds(&merged["unfinished"]), seeds(&merged["damaged"])), (vec![3], vec![4, 5]));
    assert_eq!(merged["statistics"]["failed"], 1);
    let text = folder.pinn("stats out").expect(1).out;
    for part in ["seeds 1-2\n", "seed 6: it diverged", "unfinished   out/seed-3", "seed-5/model"] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    assert!(folder.pinn("stats out absent").expect(2).err.contains("absent"));
}

#[test]
fn other_settings_or_other_known_values_make_another_group() {
    let folder = study();
    let solve =
        |more: &str| folder.pinn(&format!("solve p.toml --no-check --out out {more}")).expect(0);
    solve("--seed 0");
    solve("--seed 1 --set tolerance=5e-2");
    solve("--seed 2 --set train.steps=5");
    for seed in [3, 4] {
        fs::write(folder.path("u.csv"), format!("x,u\n0.5,{seed}\n")).unwrap();
        solve(&format!("--seed {seed} --set reference=u.csv"));
    }
    let merged = folder.pinn("stats out --json").expect(0).json();
    let groups = merged["groups"].as_array().unwrap();
    let by_group: Vec<_> = groups.iter().map(|group| seeds(&group["runs"])).collect();
    assert_eq!(by_group, [vec![0, 1], vec![2], vec![3], vec![4]]);
    assert_eq!(groups[1]["settings"], json!({ "reference": null, "train.steps": "5" }));
}

#[test]
fn a_result_of_a_later_version_is_passed_on() {
    let folder = study();
    folder.pinn("solve p.toml --seeds 2 --out out").expect(0);
    edit_result(&folder, "out/seed-1", |result| {
        result["novelty"] = json!([1]);
        result["training"]["stop"] = json!("novel");
        result["check"]["verdict"] = json!("proved");
        result["check"]["error"]["max"] = json!("inf");
    });
    let merged = folder.pinn("stats out --json").expect(0).json();
    assert_eq!(merged["runs"][1]["novelty"], json!([1]));
    assert_eq!(merged["statistics"]["max_error"]["max"], "inf");
    let text = folder.pinn("stats out").expect(0).out;
    assert!(text.contains("   1  proved") && text.contains("  novel\n"), "{text}");
}

#[test]
fn inverse_problems_are_grouped_by_where_their_constants_start() {
    let inverse = POISSON.replace("= 2", "= k") + "data = 'u.csv'\nfit.k = 1\n";
    let folder = Folder::with(&inverse);
    fs::write(folder.path("u.csv"), "x,u\n0.5,0.25\n0.25,0.1875\n").unwrap();
    let solved = folder.pinn("solve p.toml --no-check --seeds 2 --out a --json").expect(0).json();
    assert_eq!(folder.pinn("stats a --json").expect(0).json(), solved);
    let text = folder.pinn("stats a").expect(0).out;
    let median = text.split_once("k: median ").and_then(|(_, rest)| rest.split_once(','));
    assert!((median.unwrap().0.parse::<f64>().unwrap() - 2.0).abs() < 0.1, "{text}");

    let single = folder.pinn("solve p.toml --no-check --set fit.k=3 --out b").expect(0);
    assert!(single.out.contains("fitted  k = "), "{}", single.out);
    let merged = folder.pinn("stats a b --json").expect(0).json();
    assert_eq!(merged["groups"][1]["settings"], json!({ "fit.k": "3" }));
}
