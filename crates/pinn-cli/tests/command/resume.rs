//! Runs that are killed, paused or damaged, against the same runs left alone.

use std::fs;
use std::ops::ControlFlow;
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::Duration;

use pinn::{Destination, Error, Pause, Problem, Solution, Study};
use pinn_geometry::Rng;

use crate::{Folder, POISSON};

const BRATU: &str = r#"
equation = "-u_xx = exp(u)"
domain = "x in (0, 1)"
conditions = ["u(0) = 0", "u(1) = 0"]
tolerance = 1e-6
network.hidden = [6, 6]
train.seconds = 1e6
check.seconds = 1e6
"#;
const DECAY: &str = r#"
equation = "u_t = -k*u"
domain = "t in (0, 1)"
conditions = ["u(0) = 1"]
data = "measured.csv"
fit.k = 1
network.hidden = [6]
"#;
/// Waves cannot resolve the kink, so a deep network takes over from them.
const KINK: &str = r#"
equation = "u_x = abs(x - 0.4)"
domain = "x in (0, 1)"
conditions = ["u(0) = 0"]
tolerance = 3e-6
train.seconds = 1e6
check.seconds = 1e6
"#;
const CHECKPOINT: &str = "out/seed-0/checkpoint.bin";

fn with_data(problem: &str) -> Folder {
    let folder = Folder::with(problem);
    let row = |index: i32| format!("{},{}\n", f64::from(index) / 8.0, 0.8f64.powi(index));
    let rows: String = (0..=8).map(row).collect();
    fs::write(folder.path("measured.csv"), format!("t,u\n{rows}")).unwrap();
    folder
}

/// All that must not depend on a break: the bits of the weights and constants, and the losses.
fn essence(folder: &Folder, run: &str) -> (Vec<u64>, Vec<(u64, f64)>) {
    let solution = Solution::load(folder.path(run), &[]).unwrap();
    let constants = solution.problem().fit().iter().map(|constant| &constant.value);
    let weights = solution.network().unwrap().weights.iter().chain(constants);
    let losses: Vec<_> = solution.history().iter().map(|row| (row.step, row.loss)).collect();
    assert_eq!(losses.last().unwrap().0, solution.training().unwrap().steps);
    (weights.map(|weight| weight.to_bits()).collect(), losses)
}

/// Resumes in `out`, and pauses before the step that follows so many.
fn pause_after(folder: &Folder, settings: &str, steps: usize) -> Result<(), Error> {
    let overrides: Vec<String> = settings.split_whitespace().map(String::from).collect();
    let problem = Problem::from_file(folder.path("p.toml"), &overrides).unwrap();
    let (pause, seen) = (Pause::default(), AtomicUsize::new(0));
    let observer = |_| {
        if seen.fetch_add(1, Ordering::Relaxed) == steps {
            pause.ask();
        }
        ControlFlow::Continue(())
    };
    let study = Study::new(&problem).check(false).observe(&observer).pause_on(&pause);
    let outcome = study.save_to(Destination::Resume(folder.path("out"))).run()?;
    outcome.runs.into_iter().find_map(|run| run.failure).map_or(Ok(()), Err)
}

fn paused(problem: &str, settings: &str, steps: usize) -> Folder {
    let folder = with_data(problem);
    assert!(matches!(pause_after(&folder, settings, steps), Err(Error::Paused)));
    folder
}

#[test]
fn every_method_goes_on_from_a_pause_to_the_same_bits() {
    for (problem, settings, stride) in [
        (BRATU, "train.optimizer=adam train.steps=200", 20),
        (
            BRATU,
            "train.optimizer=adam train.steps=1100 train.precision=f32 points.adaptive=true",
            90,
        ),
        (BRATU, "train.optimizer=lbfgs train.steps=60 train.keep=last", 5),
        (BRATU, "train.precision=f32 train.steps=100", 9),
        (BRATU, "train.device=candle train.steps=20", 2),
        (BRATU, "", 1),
        (KINK, "", 9),
        (DECAY, "train.steps=60", 12),
        (DECAY, "train.optimizer=lbfgs train.steps=500", 50),
    ] {
        let (whole, broken) = (with_data(problem), with_data(problem));
        pause_after(&whole, settings, usize::MAX).unwrap();
        // The stages before deep training start again each time, so the stints must grow.
        let stints = (1..).map(|stint| pause_after(&broken, settings, stint * stride));
        let pauses = stints.take_while(|ended| matches!(ended, Err(Error::Paused))).count();
        assert!(pauses >= 2, "{problem}{settings}: {pauses}");
        assert!(essence(&broken, "out") == essence(&whole, "out"), "{problem}{settings}");
        assert!(!broken.path(CHECKPOINT).exists());
    }
}

/// Starts a command, and gives it back once it has written a checkpoint or ended.
fn started(folder: &Folder, line: &str) -> Child {
    let before = fs::read(folder.path(CHECKPOINT)).ok();
    let mut command = folder.command(&line.split(' ').collect::<Vec<_>>());
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    while fs::read(folder.path(CHECKPOINT)).ok() == before && child.try_wait().unwrap().is_none() {
        sleep(Duration::from_millis(2));
    }
    child
}

#[test]
fn kills_at_random_moments_change_nothing() {
    let mut rng = Rng::new(7, 0);
    for (problem, options) in [
        (BRATU, "--set train.optimizer=adam --set train.steps=6000 --set train.precision=f32"),
        (BRATU, "--set train.optimizer=lbfgs --set train.steps=600 --set points.interior=1000"),
        (BRATU, "--set tolerance=1e-8 --set network.hidden=[12,12]"),
        (DECAY, "--set train.steps=150"),
    ] {
        let folder = with_data(problem);
        let solve = format!("solve p.toml --seeds 2 --threads 1 --no-check {options}");
        folder.pinn(&format!("{solve} --out whole")).expect(0);
        let resume = format!("{solve} --out out --resume --checkpoint-every 0");
        for _ in 0..5 {
            let mut child = started(&folder, &resume);
            sleep(Duration::from_millis(rng.below(150) as u64));
            child.kill().unwrap();
            child.wait().unwrap();
        }
        folder.pinn(&resume).expect(0);
        for seed in ["seed-0", "seed-1"] {
            let [broken, whole] = ["out", "whole"].map(|top| format!("{top}/{seed}"));
            assert!(essence(&folder, &broken) == essence(&folder, &whole), "{options}");
            let files = fs::read_dir(folder.path(&broken)).unwrap().count();
            assert_eq!(files, fs::read_dir(folder.path(&whole)).unwrap().count(), "{options}");
        }
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_saves_and_says_how_to_go_on() {
    use std::os::unix::process::ExitStatusExt;

    let folder = Folder::with(POISSON);
    let endless = "--set train.optimizer=adam --set train.steps=1000000000 --checkpoint-every 1e6";
    let child = started(&folder, &format!("solve p.toml --out out --threads 1 {endless}"));
    let signal = format!("kill -INT {}", child.id());
    assert!(std::process::Command::new("sh").args(["-c", &signal]).status().unwrap().success());
    let ended = child.wait_with_output().unwrap();
    assert_eq!(ended.status.signal(), Some(2));
    assert!(String::from_utf8(ended.stderr).unwrap().contains("--out out --resume"));
    assert!(folder.path(CHECKPOINT).exists() && !folder.path("out/seed-0/result.json").exists());
}

#[test]
fn an_unfinished_run_is_kept_from_other_problems_and_from_mistakes() {
    let folder = paused(DECAY, "train.steps=80", 70);
    let saved = fs::read(folder.path(CHECKPOINT)).unwrap();
    let solve =
        |more: &str| folder.pinn(&format!("solve p.toml --no-check --set train.steps={more}"));
    assert!(solve("80 --resume").expect(2).err.contains("--out runs/p"));
    assert!(solve("80 --out out").expect(2).err.contains("--resume"));
    assert!(solve("81 --out out --resume").expect(2).err.contains("`steps = 80` has become"));
    assert!(folder.pinn("check out/seed-0").expect(2).err.contains("--resume"));
    let data = fs::read_to_string(folder.path("measured.csv")).unwrap();
    fs::write(folder.path("measured.csv"), data.replace("0.8\n", "0.9\n")).unwrap();
    assert!(solve("80 --out out --resume").expect(2).err.contains("its data"));
    fs::write(folder.path("measured.csv"), data).unwrap();
    assert!(fs::read(folder.path(CHECKPOINT)).unwrap() == saved);

    let flipped = |at: usize| [&saved[..at], &[saved[at] ^ 1], &saved[at + 1..]].concat();
    for damaged in [flipped(5), flipped(saved.len() - 9), saved[..saved.len() / 2].into(), vec![]] {
        fs::write(folder.path(CHECKPOINT), &damaged).unwrap();
        assert!(solve("80 --out out --resume").expect(2).err.contains("damaged"));
        assert!(fs::read(folder.path(CHECKPOINT)).unwrap() == damaged);
    }
    solve("1 --out out --force").expect(0);
    assert!(!folder.path(CHECKPOINT).exists());
    assert!(solve("1 --set fit.k=2 --out out --resume").expect(2).err.contains("has changed"));
    solve("1 --out out --resume").expect(0);
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_last_checkpoint() {
    let folder = paused(POISSON, "train.optimizer=adam train.steps=50", 20);
    let saved = fs::read(folder.path(CHECKPOINT)).unwrap();
    let solve = "solve p.toml --set train.optimizer=adam --set train.steps=50 --out out --resume --no-check";
    // The first fails at a checkpoint, and the second at the model.
    for interval in ["0", "1e6"] {
        let line =
            format!("trap '' XFSZ; ulimit -f 2; exec \"$0\" {solve} --checkpoint-every {interval}");
        let mut shell = std::process::Command::new("sh");
        let shell = shell.current_dir(folder.path("")).args(["-c", &line]);
        let ended = shell.arg(env!("CARGO_BIN_EXE_pinn")).output().unwrap();
        assert_eq!(ended.status.code(), Some(1));
        assert!(String::from_utf8(ended.stderr).unwrap().contains("cannot write"));
        assert!(fs::read(folder.path(CHECKPOINT)).unwrap() == saved);
    }
    folder.pinn(solve).expect(0);
}

#[test]
fn a_trained_seed_is_only_checked_and_a_finished_one_is_kept() {
    let folder = Folder::with(POISSON);
    let solve = "solve p.toml --set train.steps=0 --set check.seconds=1e6 --json";
    let first = folder.pinn(&format!("{solve} --seeds 2 --out out")).expect(3).json();
    // As a kill during its check leaves it.
    fs::remove_file(folder.path("out/seed-1/result.json")).unwrap();
    assert_eq!(folder.pinn("stats out --json").json()["unfinished"][0]["seed"], 1);
    assert!(folder.pinn(&format!("{solve} --seed 1 --out out")).expect(2).err.contains("--resume"));

    let resumed = folder.pinn(&format!("{solve} --seeds 3 --out out --resume")).expect(3).json();
    let runs = resumed["runs"].as_array().unwrap();
    assert!(runs.len() == 3 && runs[..2] == first["runs"].as_array().unwrap()[..]);
    let kept = folder.pinn(&format!("{} --out out --resume", solve.trim_end_matches(" --json")));
    assert!(kept.expect(3).out.starts_with("wrong: "));
}

#[test]
fn a_moved_run_goes_on_and_predicts_the_bits_of_the_process_that_trained_it() {
    let settings = "train.optimizer=adam train.steps=40";
    let (old, new) = (paused(BRATU, settings, 20), with_data(BRATU));
    fs::rename(old.path("out"), new.path("out")).unwrap();
    drop(old);
    pause_after(&new, settings, 25).unwrap();
    fs::rename(new.path("out/seed-0"), new.path("elsewhere")).unwrap();

    let overrides: Vec<String> = settings.split(' ').map(String::from).collect();
    let solution = pinn::solve(&Problem::from_file(new.path("p.toml"), &overrides).unwrap());
    let rows = new.pinn("predict elsewhere --grid 9").expect(0).rows();
    let points: Vec<_> = rows.iter().map(|row| [row[0]]).collect();
    let values = solution.unwrap().eval("u", &points).unwrap();
    assert_eq!(rows.iter().map(|row| row[1]).collect::<Vec<_>>(), values);
}
