//! The `pinn` command.

mod arguments;
mod help;
mod interrupt;
mod progress;
mod subject;

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

use arguments::{Arguments, Command, Format, Overrides};
use clap::{CommandFactory, Parser};
use pinn::{Destination, Error, Problem, Solution, Study, Verdict, Where};
use serde::Serialize;

/// The exit status.
#[derive(Clone, Copy)]
enum Status {
    Fine = 0,
    Failure = 1,
    BadInput = 2,
    NotRight = 3,
}

impl From<Option<Verdict>> for Status {
    fn from(verdict: Option<Verdict>) -> Self {
        if verdict >= Some(Verdict::Doubtful) { Self::NotRight } else { Self::Fine }
    }
}

impl From<&Error> for Status {
    fn from(error: &Error) -> Self {
        if error.is_bad_input() { Self::BadInput } else { Self::Failure }
    }
}

fn main() -> ExitCode {
    let status = run(Arguments::parse()).unwrap_or_else(|error| {
        if !matches!(error, Error::Paused) {
            tell(format_args!("error: {error}"));
        }
        Status::from(&error)
    });
    interrupt::end_if_signalled();
    ExitCode::from(status as u8)
}

fn run(arguments: Arguments) -> Result<Status, Error> {
    if let Some(threads) = arguments.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
    }
    match arguments.command {
        Command::Solve(arguments) => solve(arguments),
        Command::Check(arguments) => check(arguments),
        Command::Loss(subject) => {
            let solution = subject.read()?;
            print(&subject.report(&solution, solution.losses()?), &subject.format)?;
            Ok(Status::Fine)
        }
        Command::Predict(arguments) => predict(arguments),
        Command::Stats(arguments) => stats(arguments),
        Command::Completions { shell } => {
            // Given standard output, the generator would panic on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "pinn", &mut script);
            to_standard_output(io::stdout().write_all(&script))?;
            Ok(Status::Fine)
        }
        Command::Explain(arguments::Explain { file, overrides, format }) => {
            print(&pinn::explain(&read_problem(&file, &overrides)?)?, &format)?;
            Ok(Status::Fine)
        }
    }
}

fn solve(mut arguments: arguments::Solve) -> Result<Status, Error> {
    let device =
        arguments.device.as_ref().map(|device| format!("train.device={}", device.to_lowercase()));
    arguments.overrides.set.extend(device);
    let problem = read_problem(&arguments.file, &arguments.overrides)?;
    problem.admit()?.iter().for_each(|finding| tell(format_args!("warning: {finding}")));
    let destination = destination(&arguments)?;
    if let Err(error) = interrupt::listen() {
        tell(format_args!("warning: Ctrl-C will take no checkpoint: {error}"));
    }
    let seeds = arguments.seeds.map_or(arguments.seed..=arguments.seed, |count| 0..=count - 1);
    let outcome = {
        let bar = progress::Bar::new(arguments.seeds.unwrap_or(1));
        let observer = |progress| bar.observe(progress);
        let study = Study::new(&problem).seeds(seeds).check(!arguments.no_check);
        let mut study = study.save_to(destination).pause_on(&interrupt::PAUSE);
        if let Some(interval) = arguments.checkpoint_every {
            study = study.checkpoint_every(interval);
        }
        if bar.is_hidden() { study } else { study.observe(&observer) }.run()?
    };

    let failures: Vec<_> =
        outcome.runs.iter().filter_map(|run| Some((run.seed, run.failure.as_ref()?))).collect();
    let all_failed = failures.len() == outcome.runs.len();
    if arguments.format.json || !all_failed {
        print(&outcome, &arguments.format)?;
    }
    // The runs are saved, so a page that cannot be written is no reason to fail.
    match outcome.save_report() {
        Ok(Some(path)) if !arguments.format.json => {
            let label = if outcome.runs.len() == 1 { "report " } else { "report      " };
            to_standard_output(writeln!(io::stdout(), "  {label} {}", path.display()))?;
        }
        Ok(_) => {}
        Err(error) => tell(format_args!("warning: {error}")),
    }
    for (seed, error) in &failures {
        tell(format_args!("error: seed {seed}: {error}"));
    }
    Ok(match failures.first() {
        Some(&(_, error)) if all_failed => error.into(),
        Some(_) => Status::Failure,
        None => outcome.verdict().into(),
    })
}

fn destination(arguments: &arguments::Solve) -> Result<Destination, Error> {
    let usual = Path::new("runs").join(arguments.file.file_stem().unwrap_or("run".as_ref()));
    match arguments.out.clone() {
        Some(folder) if arguments.resume => Ok(Destination::Resume(folder)),
        Some(folder) if arguments.force => Ok(Destination::Replace(folder)),
        Some(folder) => Ok(Destination::Folder(folder)),
        None if arguments.resume => Err(Error::Argument(format!(
            "--resume needs the folder to go on in; pass it as in --out {}",
            usual.display()
        ))),
        None => Ok(Destination::NewFolder(usual)),
    }
}

fn check(subject: arguments::Subject) -> Result<Status, Error> {
    let solution = subject.read()?;
    let check = solution.check()?;
    print(&subject.report(&solution, &check), &subject.format)?;
    Ok(Some(check.verdict).into())
}

fn predict(arguments: arguments::Predict) -> Result<Status, Error> {
    if let (Some(out), Some(at)) = (&arguments.out, &arguments.at)
        && out.is_file()
        && out.canonicalize().ok() == at.canonicalize().ok()
    {
        let cause = "this is the file of points, which would be lost; write to another".into();
        return Err(Error::File { path: out.clone(), cause });
    }
    let solution = Solution::load(&arguments.run, &arguments.overrides.set)?;
    let at = arguments.at.map_or(Where::Grid(arguments.grid.unwrap_or(0)), Where::File);
    let prediction = solution.predict(&arguments.expr, &at)?;
    match arguments.out {
        Some(path) => unless_closed(prediction.save(path))?,
        None => to_standard_output(prediction.write_csv(io::stdout().lock()))?,
    }
    Ok(Status::Fine)
}

fn stats(arguments: arguments::Stats) -> Result<Status, Error> {
    let survey = pinn::stats(&arguments.folders, arguments.seeds)?;
    print(&survey, &arguments.format)?;
    arguments.report.map_or(Ok(()), |path| survey.save_report(path))?;
    let has_failed = survey.runs().any(|run| run.failure().is_some());
    Ok(if has_failed || survey.groups.is_empty() || !survey.damaged.is_empty() {
        Status::Failure
    } else {
        survey.verdict().into()
    })
}

fn read_problem(file: &Path, overrides: &Overrides) -> Result<Problem, Error> {
    let problem = Problem::from_file(file, &overrides.set)?;
    problem.warnings().iter().for_each(|warning| tell(format_args!("warning: {warning}")));
    Ok(problem)
}

fn print(value: &(impl Display + Serialize), format: &Format) -> Result<(), Error> {
    let text = if format.json {
        serde_json::to_string_pretty(value).map_err(io::Error::from)
    } else {
        Ok(value.to_string())
    };
    to_standard_output(text.and_then(|text| writeln!(io::stdout(), "{text}")))
}

fn to_standard_output(written: io::Result<()>) -> Result<(), Error> {
    unless_closed(written.map_err(|cause| Error::Write { path: "standard output".into(), cause }))
}

/// A reader that has seen enough, such as `head`, is no failure.
fn unless_closed(written: Result<(), Error>) -> Result<(), Error> {
    match written {
        Err(Error::Write { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

fn tell(message: impl Display) {
    // If standard error is closed there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{message}");
}
