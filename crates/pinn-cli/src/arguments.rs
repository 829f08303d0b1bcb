//! The command line.

use std::error::Error;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, value_parser};
use clap_complete::Shell;

use crate::help;

/// Solve a PDE that is written as text, and learn whether the answer is right.
#[derive(Debug, Parser)]
#[command(name = "pinn", version, after_help = help::PINN)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Use this many threads [default: every core]. No result depends on it
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024), display_order = 100)]
    pub threads: Option<u16>,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Train a network for a problem file, check it, and save the run
    #[command(after_help = help::SOLVE)]
    Solve(Solve),
    /// Judge a saved run, a network from PyTorch, or a formula
    #[command(after_help = help::CHECK)]
    Check(Subject),
    /// Evaluate the empirical, population and regularized losses of a run, a network or a formula
    #[command(after_help = help::LOSS)]
    Loss(Subject),
    /// Write a run's fields, or any formulas, at points: CSV, NumPy or VTK
    #[command(after_help = help::PREDICT)]
    Predict(Predict),
    /// Merge saved runs, and give the median and range over their seeds
    #[command(after_help = help::STATS)]
    Stats(Stats),
    /// Show how a problem file was read, its lowered program, and what was chosen for it
    #[command(after_help = help::EXPLAIN)]
    Explain(Explain),
    /// Print a script that lets a shell complete pinn's commands and options
    #[command(after_help = help::COMPLETIONS)]
    Completions {
        /// The shell
        shell: Shell,
    },
}

#[derive(Debug, Args)]
pub struct Overrides {
    /// Change a key of the problem, as in --set train.steps=500
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Format {
    /// Print one JSON value instead of text
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, Args)]
pub struct Solve {
    /// The problem file
    pub file: PathBuf,
    /// Run this seed
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "seeds")]
    pub seed: u64,
    /// Run this many seeds in parallel, counting from 0
    #[arg(long, value_name = "COUNT", value_parser = value_parser!(u64).range(1..))]
    pub seeds: Option<u64>,
    /// Save each run as DIR/seed-N [default: a new folder under runs/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Replace runs that are in DIR already
    #[arg(long)]
    pub force: bool,
    /// Go on with the runs in DIR: keep those that have ended, and finish the others
    #[arg(long)]
    pub resume: bool,
    /// The time between checkpoints [default: 2]
    #[arg(long, value_name = "SECONDS", value_parser = duration)]
    pub checkpoint_every: Option<Duration>,
    /// Train and save, but give no verdict
    #[arg(long)]
    pub no_check: bool,
    /// Where to train. A GPU runs Adam or L-BFGS [default: cpu]
    #[arg(long, value_name = "DEVICE", value_parser = ["cpu", "cuda"], ignore_case = true)]
    pub device: Option<String>,
    #[command(flatten)]
    pub overrides: Overrides,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Debug, Args)]
pub struct Subject {
    /// The folder of a run, or a problem file with --weights or --trial
    #[arg(value_name = "RUN|FILE")]
    pub path: PathBuf,
    /// Use the perceptron in this state_dict (.safetensors, .pt or .pth)
    #[arg(long, value_name = "W", conflicts_with = "trial")]
    pub weights: Option<PathBuf>,
    /// Use this formula; for a system, give one for each unknown
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    pub trial: Vec<String>,
    #[command(flatten)]
    pub overrides: Overrides,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Debug, Args)]
#[command(group = clap::ArgGroup::new("points").required(true))]
pub struct Predict {
    /// The folder of a run
    pub run: PathBuf,
    /// At the rows of this file, which has a column named after each coordinate
    #[arg(long, value_name = "CSV", group = "points")]
    pub at: Option<PathBuf>,
    /// On a grid with N points along each axis
    #[arg(long, value_name = "N", group = "points")]
    pub grid: Option<usize>,
    /// Write this instead of the fields, such as u_x or residual
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    pub expr: Vec<String>,
    /// Write a .csv, .npy, .vtk or .vtu file instead of CSV on standard output
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Debug, Args)]
pub struct Stats {
    /// Runs, or folders with runs anywhere below them
    #[arg(value_name = "DIR", required = true)]
    pub folders: Vec<PathBuf>,
    /// Expect this many seeds, counting from 0 [default: those between the first and the last]
    #[arg(long, value_name = "COUNT")]
    pub seeds: Option<u64>,
    /// Also write a page with the pictures
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Debug, Args)]
pub struct Explain {
    /// The problem file
    pub file: PathBuf,
    #[command(flatten)]
    pub overrides: Overrides,
    #[command(flatten)]
    pub format: Format,
}

fn duration(seconds: &str) -> Result<Duration, Box<dyn Error + Send + Sync>> {
    Ok(Duration::try_from_secs_f64(seconds.parse()?)?)
}
