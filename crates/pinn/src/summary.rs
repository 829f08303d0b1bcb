//! The outcome of a study, for a person to read at a glance.

use std::fmt;

use pinn_eval::{Outward, Short, Spread, Statistics};
use pinn_problem::Keep;
use pinn_train::{Stop, Training};
use serde::Deserialize;

use crate::{Outcome, Record, Run};

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [run] = &self.runs[..] {
            return write!(f, "{run}");
        }
        let runs: Vec<Record> = self.runs.iter().map(Record::of).collect();
        write!(f, "{}", Table { runs: &runs, statistics: &self.statistics })?;
        let folder = self.runs.iter().find_map(|run| run.path.as_ref()?.parent());
        folder.iter().try_for_each(|folder| write!(f, "\n  saved        {}", folder.display()))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(check) = &self.check {
            writeln!(f, "{check}\n")?;
        }
        if let Some(kept) = &self.kept
            && let Some(verdict) = kept.text("/check/verdict")
        {
            let reason = kept.text("/check/reasons/0").map(|reason| format!(": {reason}"));
            writeln!(f, "{verdict}{}", reason.unwrap_or_default())?;
            writeln!(f, "  This run had ended already. `pinn check` gives its figures.\n")?;
        }
        match self.training() {
            Some(training @ Training { method, steps, seconds, stop, loss, .. }) => {
                let plural = if *steps == 1 { "" } else { "s" };
                let (seed, loss, kept) = (self.seed, Short(*loss), kept(training));
                write!(
                    f,
                    "  seed {seed}  {steps} {method} step{plural} in {seconds:.2} s, {stop}; kept {kept}, with loss {loss}"
                )?
            }
            None => write!(f, "  seed {}  failed", self.seed)?,
        }
        // A check shows them itself.
        if let (None, Some(solution)) = (&self.check, &self.solution) {
            solution.fitted().iter().try_for_each(|fitted| write!(f, "{fitted}"))?;
        }
        self.path.iter().try_for_each(|path| write!(f, "\n  saved   {}", path.display()))
    }
}

fn kept(training: &Training) -> String {
    match training.kept {
        Keep::Last => "the last weights".to_string(),
        Keep::Best => format!("the best weights (step {})", training.kept_step),
    }
}

/// A line for each seed, and their statistics.
pub(crate) struct Table<'a> {
    pub runs: &'a [Record],
    pub statistics: &'a Statistics,
}

/// The title of each column of figures, and where a record holds it.
const FIGURES: [(&str, &str); 5] = [
    ("loss", "/training/loss"),
    ("bound", "/check/bound/upper"),
    ("estimate", "/check/estimate/max"),
    ("largest error", "/check/error/max"),
    ("relative L2", "/check/error/relative_l2"),
];
const FIGURE_WIDTH: usize = 8;

impl fmt::Display for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { runs, statistics } = self;
        write!(f, "seed  verdict      steps  seconds")?;
        FIGURES.iter().try_for_each(|(title, _)| write!(f, "  {title:>FIGURE_WIDTH$}"))?;
        write!(f, "  stop")?;
        runs.iter().try_for_each(|run| write_line(f, run))?;

        write!(f, "\n\n  seeds        {}, of which {} failed", runs.len(), statistics.failed)?;
        for (label, spread) in [
            ("relative L2", statistics.relative_l2),
            ("estimate", statistics.estimate),
            ("fresh rms", statistics.fresh_rms),
        ] {
            spread.iter().try_for_each(|spread| write!(f, "\n  {label:11}  {spread}"))?;
        }
        write_fitted(f, runs)?;
        if let Some(kept) = runs.iter().find_map(|run| run.text("/training/kept")) {
            write!(f, "\n  kept         the {kept} weights of each seed")?;
        }
        let worst = runs.iter().rev().max_by_key(|run| run.verdict());
        match worst.and_then(|run| run.seed().zip(run.text("/check/reasons/0"))) {
            Some((seed, reason)) => write!(f, "\n  worst        seed {seed}: {reason}"),
            None => Ok(()),
        }
    }
}

fn write_fitted(f: &mut fmt::Formatter<'_>, runs: &[Record]) -> fmt::Result {
    let constants = runs.iter().find_map(|run| run.0["fitted"].as_object());
    for name in constants.into_iter().flat_map(|constants| constants.keys()) {
        let pointer = format!("/fitted/{name}/value");
        if let Some(Spread { median, min, max }) =
            Spread::of(runs.iter().filter_map(|run| run.figure(&pointer)))
        {
            write!(
                f,
                "\n  fitted       {name}: median {median:.7e}, range {min:.7e} to {max:.7e}"
            )?;
        }
    }
    Ok(())
}

fn write_line(f: &mut fmt::Formatter<'_>, run: &Record) -> fmt::Result {
    write!(f, "\n{:>4}", run.seed().unwrap_or_default())?;
    if run.failure().is_some() {
        return write!(f, "  failed");
    }
    let cell = |pointer, spell: fn(f64) -> String| run.figure(pointer).map_or("-".into(), spell);
    let verdict = run.text("/check/verdict").unwrap_or("-");
    let steps = cell("/training/steps", |steps| steps.to_string());
    let seconds = cell("/training/seconds", |seconds| format!("{seconds:.2}"));
    write!(f, "  {verdict:9}  {steps:>7}  {seconds:>7}")?;
    for (title, pointer) in FIGURES {
        let figure = match title {
            "bound" => cell(pointer, |bound| Outward(bound, f64::ceil).to_string()),
            _ => cell(pointer, |figure| Short(figure).to_string()),
        };
        write!(f, "  {figure:>width$}", width = title.len().max(FIGURE_WIDTH))?;
    }
    match Stop::deserialize(&run.0["training"]["stop"]) {
        Ok(stop) => write!(f, "  {stop}"),
        Err(_) => write!(f, "  {}", run.text("/training/stop").unwrap_or("-")),
    }
}
