//! Times the whole `pinn solve --no-check` process to a true relative L2 error, beside
//! Gauss-Newton in JAX, on each file of `benches/problems/accuracy`.
//!
//!     cargo bench --bench time_to_accuracy -- [--alone] [--seconds N] [CASE]...
//!
//! `--seconds` caps each run of either side. The command is `$PINN_BINARY`, or else is built. The
//! peer runs in the Python of `$PINN_PYTHON`, or else `.venv/bin/python`; `--alone` skips it.

mod support;

use std::f64::consts::PI;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use pinn::{Sampler, Short, Solution, Spread};
use pinn_geometry::Rng;
use support::{Result, binary, has_flag, peers, selected};

const SEEDS: [&str; 3] = ["0", "1", "2"];
const DEFAULT_SECONDS: f64 = 120.0;
const PROBES: usize = 10_000;

struct Case {
    name: &'static str,
    /// The relative L2 error to reach, as the peer spells it.
    level: &'static str,
    solution: fn(&[f64]) -> f64,
}

const CASES: [Case; 5] = [
    Case { name: "poisson1d", level: "1e-9", solution: |p| (4.0 * PI * p[0]).sin() },
    Case { name: "poisson2d", level: "1e-7", solution: |p| (PI * p[0]).sin() * (PI * p[1]).sin() },
    Case {
        name: "heat",
        level: "1e-7",
        solution: |p| (PI * p[0]).sin() * (-PI * PI * p[1] / 4.0).exp(),
    },
    Case {
        name: "helmholtz2d",
        level: "1e-5",
        solution: |p| (PI * p[0]).sin() * (4.0 * PI * p[1]).sin(),
    },
    Case { name: "burgers", level: "1e-4", solution: |p| cole_hopf(p[0], p[1]) },
];

/// The solution of Burgers' equation as a quotient of two Gaussian integrals. The integrands are
/// smooth and negligible past 12, so the trapezoid rule is exact to rounding.
fn cole_hopf(x: f64, t: f64) -> f64 {
    let viscosity = 0.01 / PI;
    let (mut moment, mut mass) = (0.0, 0.0);
    for z in (-120..=120).map(|node| f64::from(node) / 10.0) {
        let angle = PI * (x - 2.0 * (viscosity * t).sqrt() * z);
        let weight = (-z * z - angle.cos() / (2.0 * PI * viscosity)).exp();
        moment -= angle.sin() * weight;
        mass += weight;
    }
    moment / mass
}

fn main() -> Result<()> {
    let (binary, cap) = (binary()?, cap()?);
    let is_alone = has_flag("--alone");
    println!(
        "Seconds to a relative L2 error: medians of {} seeds, at most {cap} each",
        SEEDS.len()
    );
    print!("{:12}{:>7}{:>9}{:>9}{:>9}", "", "level", "reached", "error", "pinn");
    if !is_alone {
        print!("{:>10}{:>10}{:>10}{:>10}", "JAX", "ratio", "compiled", "ratio");
    }
    println!();
    let names = selected(&CASES.map(|case| case.name));
    for case in CASES.iter().filter(|case| names.contains(&case.name)) {
        let level: f64 = case.level.parse()?;
        let runs = each_seed(|seed| solve(&binary, case, seed, cap))?;
        let reached = runs.iter().filter(|run| run.error <= level).count();
        let time = |run: &Run| if run.error <= level { run.seconds } else { f64::INFINITY };
        let (ours, error) =
            (median(runs.iter().map(time)), median(runs.iter().map(|run| run.error)));
        let mut line = format!(
            "{:12}{:>7}{reached:>9}{:>9}{:>9}",
            case.name,
            case.level,
            Short(error),
            shown(ours, false)
        );
        if !is_alone {
            line += &comparison(&each_seed(|seed| peer(case, seed, cap))?, ours);
        }
        println!("{line}");
    }
    println!("`reached` counts our seeds, and `-` means that most of them missed the level.");
    if !is_alone {
        println!("A ratio is the peer's time over ours. `compiled` leaves out its first round.");
    }
    Ok(())
}

fn each_seed<T>(run: impl FnMut(&'static str) -> Result<T>) -> Result<Vec<T>> {
    SEEDS.into_iter().map(run).collect()
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    Spread::of(values).map_or(f64::NAN, |spread| spread.median)
}

fn shown(figure: f64, is_lower_bound: bool) -> String {
    match (figure.is_finite(), is_lower_bound) {
        (false, _) => "-".to_string(),
        (true, true) => format!("> {figure:.2}"),
        (true, false) => format!("{figure:.2}"),
    }
}

/// The peer's time and the ratio, with its compilation and then without.
fn comparison(runs: &[PeerRun], ours: f64) -> String {
    let columns = |seconds: fn(&PeerRun) -> f64| {
        let theirs = median(runs.iter().map(seconds));
        let if_arrived = |run: &PeerRun| if run.arrived { seconds(run) } else { f64::INFINITY };
        let is_lower_bound = median(runs.iter().map(if_arrived)) > theirs;
        let ratio = if ours.is_finite() { theirs / ours } else { f64::NAN };
        format!("{:>10}{:>10}", shown(theirs, is_lower_bound), shown(ratio, is_lower_bound))
    };
    columns(|run| run.seconds) + &columns(|run| (run.seconds - run.compilation).max(0.0))
}

fn cap() -> Result<f64> {
    let mut arguments = std::env::args().skip_while(|argument| argument != "--seconds");
    if arguments.next().is_none() {
        return Ok(DEFAULT_SECONDS);
    }
    let seconds = arguments.next().and_then(|text| text.parse::<f64>().ok());
    Ok(seconds.filter(|s| s.is_finite() && *s > 0.0).ok_or("--seconds needs a positive number")?)
}

struct Run {
    seconds: f64,
    error: f64,
}

/// The tolerance is on the largest error, which is about three times the L2 error.
fn solve(binary: &Path, case: &Case, seed: &str, cap: f64) -> Result<Run> {
    let folder = tempfile::tempdir()?;
    let mut command = Command::new(binary);
    command
        .args(["solve", &format!("benches/problems/accuracy/{}.toml", case.name)])
        .args(["--no-check", "--seed", seed, "--set", &format!("tolerance=3*{}", case.level)])
        .args(["--set", &format!("train.seconds={cap}"), "--out"])
        .arg(folder.path());
    let start = Instant::now();
    let output = command.output()?;
    let seconds = start.elapsed().as_secs_f64();
    if !output.status.success() {
        eprintln!("{}, seed {seed}: {}", case.name, String::from_utf8_lossy(&output.stderr));
        return Ok(Run { seconds, error: f64::INFINITY });
    }
    Ok(Run { seconds, error: relative_l2(&Solution::load(folder.path(), &[])?, case)? })
}

fn relative_l2(solution: &Solution, case: &Case) -> Result<f64> {
    let points =
        solution.problem().domain().sample(PROBES, Sampler::LowDiscrepancy, &mut Rng::new(123, 0));
    let points: Vec<&[f64]> = points.iter().collect();
    let (mut error, mut size) = (0.0, 0.0);
    for (value, point) in solution.eval("u", &points)?.into_iter().zip(&points) {
        let truth = (case.solution)(point);
        error += (value - truth).powi(2);
        size += truth.powi(2);
    }
    Ok((error / size).sqrt())
}

struct PeerRun {
    arrived: bool,
    /// To the level, or else the cap. Imports and set-up are not counted.
    seconds: f64,
    compilation: f64,
}

fn peer(case: &Case, seed: &str, cap: f64) -> Result<PeerRun> {
    let (script, seconds) = ("benches/peers/time_to_accuracy.py", cap.to_string());
    let options = ["--until", case.level, "--seconds", &seconds, "--seed", seed];
    let report = peers::once(&[&[script, case.name, "gauss-newton"], &options[..]].concat())?;
    let arrival = report["seconds_to"][case.level].as_f64();
    let compilation = report["first_round_seconds"].as_f64().ok_or("the peer reported no time")?;
    Ok(PeerRun { arrived: arrival.is_some(), seconds: arrival.unwrap_or(cap), compilation })
}
