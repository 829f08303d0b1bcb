//! The outcome of a study, for a person to read at a glance.

use std::fmt;

use pinn_eval::Short;
use pinn_problem::Keep;
use pinn_train::Training;

use crate::{Outcome, Run};

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.runs[..] {
            [run] => write!(f, "{run}"),
            _ => self.write_table(f),
        }
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(check) = &self.check {
            writeln!(f, "{check}\n")?;
        }
        match self.training() {
            Some(training @ Training { method, steps, seconds, stop, loss, .. }) => {
                let (seed, loss, kept) = (self.seed, Short(*loss), kept(training));
                write!(
                    f,
                    "  seed {seed}  {steps} {method} steps in {seconds:.2} s, {stop}; kept {kept}, with loss {loss}"
                )?
            }
            None => write!(f, "  seed {}  failed", self.seed)?,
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

impl Outcome {
    fn write_table(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "seed  verdict      steps  seconds      loss  estimate  largest error  relative L2  stop"
        )?;
        for run in &self.runs {
            let (Some(training), None) = (run.training(), &run.failure) else {
                write!(f, "\n{:>4}  failed", run.seed)?;
                continue;
            };
            let check = run.check.as_ref();
            let cell = |figure: Option<f64>| {
                figure.map_or("-".to_string(), |figure| Short(figure).to_string())
            };
            let verdict = check.map_or("-".to_string(), |check| check.verdict.to_string());
            let estimate = cell(check.and_then(|check| Some(check.estimate.as_ref()?.worst.max)));
            let error = check.and_then(|check| Some(&check.error.as_ref()?.worst));
            let (max, relative) = (cell(error.map(|e| e.max)), cell(error.map(|e| e.relative_l2)));
            let (Training { steps, seconds, stop, .. }, loss) = (training, Short(training.loss));
            write!(
                f,
                "\n{:>4}  {verdict:9}  {steps:>7}  {seconds:>7.2}  {loss:>8}  {estimate:>8}  {max:>13}  {relative:>11}  {stop}",
                run.seed
            )?;
        }
        write!(
            f,
            "\n\n  seeds        {}, of which {} failed",
            self.runs.len(),
            self.statistics.failed
        )?;
        let statistics = &self.statistics;
        for (label, spread) in [
            ("relative L2", statistics.relative_l2),
            ("estimate", statistics.estimate),
            ("fresh rms", statistics.fresh_rms),
        ] {
            spread.iter().try_for_each(|spread| write!(f, "\n  {label:11}  {spread}"))?;
        }
        if let Some(training) = self.runs.iter().find_map(Run::training) {
            write!(f, "\n  kept         the {} weights of each seed", training.kept)?;
        }
        let worst = self
            .runs
            .iter()
            .filter_map(|run| Some((run.seed, run.check.as_ref()?)))
            .rev()
            .max_by_key(|(_, check)| check.verdict);
        if let Some((seed, reason)) =
            worst.and_then(|(seed, check)| Some((seed, check.reasons.first()?)))
        {
            write!(f, "\n  worst        seed {seed}: {reason}")?;
        }
        let folder = self.runs.iter().find_map(|run| run.path.as_ref()?.parent());
        folder.iter().try_for_each(|folder| write!(f, "\n  saved        {}", folder.display()))
    }
}
