//! Times whole commands, from the start of the process to its end.
//!
//!     cargo bench --bench commands -- [TOPIC]...
//!
//! The command is `$PINN_BINARY`, or else is built. Memory is shown where Linux reports it.

mod support;

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use pinn::Problem;
use support::{Result, binary, selected};

type Topic = fn(&Bench) -> Result<()>;

const TOPICS: [(&str, Topic); 6] = [
    ("explain", explain),
    ("start", start),
    ("train", train),
    ("predict", predict),
    ("prove", prove),
    ("loss", loss),
];
/// A command is repeated for this long, and at most five times. The least time is shown.
const ENOUGH: Duration = Duration::from_secs(3);

struct Bench {
    binary: PathBuf,
    folder: tempfile::TempDir,
}

fn main() -> Result<()> {
    let bench = Bench { binary: binary()?, folder: tempfile::tempdir()? };
    println!("{:64}{:>9}{:>7}", "", "seconds", "MB");
    let names = selected(&TOPICS.map(|topic| topic.0));
    TOPICS.iter().filter(|topic| names.contains(&topic.0)).try_for_each(|topic| topic.1(&bench))
}

fn least_seconds(mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    let (first, mut least) = (Instant::now(), f64::INFINITY);
    for _ in (0..5).take_while(|_| first.elapsed() < ENOUGH) {
        let start = Instant::now();
        run()?;
        least = least.min(start.elapsed().as_secs_f64());
    }
    Ok(least)
}

/// The most memory that a running process has held.
fn megabytes(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<f64>().ok()? * 1.024e-3)
}

impl Bench {
    /// Runs a line in which `@` stands for the scratch folder.
    fn time(&self, label: &str, line: &str) -> Result<()> {
        let folder = self.folder.path().to_string_lossy();
        let arguments: Vec<_> = line.split_whitespace().map(|w| w.replace('@', &folder)).collect();
        let (log, mut memory) = (self.folder.path().join("log"), None);
        let seconds = least_seconds(|| {
            let mut command = Command::new(&self.binary);
            command.args(&arguments).stdout(Stdio::null()).stderr(fs::File::create(&log)?);
            let mut child = command.spawn()?;
            let status = loop {
                memory = megabytes(child.id()).or(memory);
                match child.try_wait()? {
                    Some(status) => break status,
                    None => std::thread::sleep(Duration::from_millis(1)),
                }
            };
            // The status 3 is a verdict.
            match status.code() {
                Some(0 | 3) => Ok(()),
                _ => Err(format!("pinn {line}: {}", fs::read_to_string(&log)?).into()),
            }
        })?;
        println!(
            "{label:64}{seconds:9.3}{:>7}",
            memory.map_or("-".into(), |mb| format!("{mb:.0}"))
        );
        Ok(())
    }

    fn solve(&self, label: &str, file: &str, options: &str) -> Result<()> {
        self.time(label, &format!("solve {file} --out @/run --force {options}"))
    }

    /// A plate with a grid of `side` by `side` round holes.
    fn sieve(&self, side: u32) -> Result<&'static str> {
        let mut shape = format!("box([0, 0], [{side}, {side}])");
        for hole in 0..side * side {
            write!(shape, " - ball([{}.5, {}.5], 0.25)", hole / side, hole % side)?;
        }
        let problem = format!(
            "equation = '-lap(u) = 1'\ndomain = '(x, y) in {shape}'\nconditions = ['u = 0 on boundary']"
        );
        fs::write(self.folder.path().join("sieve.toml"), problem)?;
        Ok("@/sieve.toml")
    }
}

fn file(case: &str) -> String {
    format!("benches/problems/{case}.toml")
}

fn explain(bench: &Bench) -> Result<()> {
    for case in ["poisson1d", "poisson10d", "fourth", "system", "poisson100d"] {
        bench.time(&format!("explain {case}"), &format!("explain {}", file(case)))?;
    }
    bench.time("explain kovasznay", "explain examples/problems/kovasznay.toml")?;
    bench.time("explain 64 holes", &format!("explain {}", bench.sieve(8)?))
}

fn start(bench: &Bench) -> Result<()> {
    let one_step = "--no-check --set train.optimizer=adam --set train.steps=1";
    for case in ["poisson1d", "poisson2d", "poisson10d", "poisson100d", "million"] {
        bench.solve(&format!("solve {case}, one step"), &file(case), one_step)?;
    }
    bench.solve("solve 64 holes, one step", bench.sieve(8)?, one_step)
}

fn in_library(label: &str, path: &Path, is_checked: bool) -> Result<()> {
    let seconds = least_seconds(|| {
        let solution = pinn::solve(&Problem::from_file(path, &[])?)?;
        Ok(is_checked.then(|| solution.check()).transpose().map(drop)?)
    })?;
    println!("{label:64}{seconds:9.3}");
    Ok(())
}

fn train(bench: &Bench) -> Result<()> {
    for case in ["poisson1d", "burgers", "poisson2d", "poisson10d", "wide", "million"] {
        bench.solve(&format!("solve {case} --no-check"), &file(case), "--no-check")?;
        in_library("  the same by pinn::solve", file(case).as_ref(), false)?;
        bench.solve("  the command with its check", &file(case), "")?;
    }
    let many = format!("solve {} --seeds 16 --out @/seeds --force", file("poisson1d"));
    bench.time("solve poisson1d --seeds 16", &many)
}

fn predict(bench: &Bench) -> Result<()> {
    for case in ["accuracy/poisson2d", "poisson2d"] {
        bench.solve(&format!("solve {case} --no-check"), &file(case), "--no-check")?;
        for (label, options) in [
            ("a million grid points to CSV", "--grid 1000 --out @/grid.csv"),
            ("a million grid points to NumPy", "--grid 1000 --out @/grid.npy"),
            ("a million points from CSV to CSV", "--at @/grid.csv --out @/at.csv"),
        ] {
            bench.time(&format!("  predict {label}"), &format!("predict @/run {options}"))?;
        }
    }
    Ok(())
}

fn prove(bench: &Bench) -> Result<()> {
    let accuracy = ["poisson1d", "poisson2d", "heat", "helmholtz2d", "burgers"];
    let accuracy = accuracy.map(|case| file(&format!("accuracy/{case}")));
    for file in accuracy.iter().map(String::as_str).chain(["examples/problems/cooled_pipe.toml"]) {
        bench.solve(&format!("solve {file}"), file, "")?;
        in_library("  the same by pinn::solve and check", file.as_ref(), true)?;
    }
    Ok(())
}

fn loss(bench: &Bench) -> Result<()> {
    for case in ["poisson1d", "poisson2d"] {
        bench.solve(&format!("solve {case} --no-check"), &file(case), "--no-check")?;
        bench.time("  loss", "loss @/run")?;
    }
    Ok(())
}
