//! One self-contained HTML page that shows the verdict, and then the solution behind it.

mod axis;
mod chart;
mod figures;
mod html;
mod seeds;
mod view;

use std::io::Write;
use std::path::{Path, PathBuf};

pub(crate) use html::escaped;

use self::figures::Figures;
use crate::{Error, Group, Outcome, Record, Solution, Survey, store};

/// A part of the page. If it cannot be drawn, the page says why in its place.
type Drawn<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

impl Outcome {
    /// A page of HTML with the verdict, the pictures of the worst seed, and the spread over seeds.
    pub fn report(&self) -> String {
        let records: Vec<Record> = self.runs.iter().map(Record::of).collect();
        let shown = worst(&records).map(|index| &self.runs[index]);
        let check = shown.and_then(|run| run.check.as_ref()).map(|check| check.to_string());
        let mut text = shown.map(|run| run.to_string()).unwrap_or_default();
        let verdict = check.as_ref().and_then(|check| check.lines().next());
        text.drain(..verdict.map_or(0, str::len));
        let solution = shown.and_then(|run| run.solution.as_ref());
        let article = Article {
            records: &records,
            verdict,
            details: text.trim_start_matches('\n'),
            losses: shown.map_or(Ok(String::new()), |run| seeds::losses(run, &self.runs)),
            table: (records.len() > 1).then(|| self.to_string()),
            solution: solution.ok_or_else(|| "no seed has a network".to_string()),
        };
        html::page(&article.title(), &article.html())
    }

    /// Writes [`Outcome::report`] as `report.html`: into the run if there is one seed, so that
    /// processes that share a folder do not meet, and else beside the runs. `None` if none was saved.
    pub fn save_report(&self) -> Result<Option<PathBuf>, Error> {
        let mut saved = self.runs.iter().filter(|run| run.solution.is_some());
        let run = saved.find_map(|run| run.path.as_deref());
        let folder = if self.runs.len() == 1 { run } else { run.and_then(Path::parent) };
        let path = folder.map(|folder| folder.join(store::REPORT_FILE));
        // The page of a run that was kept says more than its record could.
        if matches!(&self.runs[..], [run] if run.kept.is_some())
            && path.as_ref().is_some_and(|path| path.exists())
        {
            return Ok(path);
        }
        path.map(|path| save(&self.report(), &path).map(|()| path)).transpose()
    }
}

impl Survey {
    /// Writes a page like [`Outcome::report`], with a part for each group.
    pub fn save_report(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if extension != "html" && extension != "htm" {
            return Err(Error::file(path, "the report is HTML; end the name in .html"));
        }
        let left_out = self.left_out();
        let left_out = if left_out.is_empty() { left_out } else { html::preformatted(&left_out) };
        let body: String = self.groups.iter().map(Group::html).collect();
        save(&html::page("pinn stats", &(body + &html::section("Left out", Ok(left_out)))), path)
    }
}

impl Group {
    fn html(&self) -> String {
        let folder = worst(&self.runs).and_then(|index| self.runs[index].text("/path"));
        let solution = Solution::load(folder.unwrap_or_default(), &[]);
        let solution = solution.as_ref().map_err(Error::to_string);
        let details = &self.to_string();
        Article {
            records: &self.runs,
            verdict: None,
            details,
            losses: Ok(String::new()),
            table: None,
            solution,
        }
        .html()
    }
}

fn save(page: &str, path: &Path) -> Result<(), Error> {
    store::draft_of(path, |mut file| file.write_all(page.as_bytes()))?.commit()
}

/// The run to show: of those that did not fail, the worst by verdict and then by estimate.
fn worst(records: &[Record]) -> Option<usize> {
    // The bits of a magnitude are ordered as it is, with NaN on top.
    let badness = |run: &Record| {
        let estimate = run.figure("/check/estimate/max").map(|max| max.abs().to_bits());
        (run.failure().is_none(), run.verdict(), estimate)
    };
    (0..records.len()).rev().max_by_key(|&index| badness(&records[index]))
}

/// The runs of one problem.
struct Article<'a> {
    records: &'a [Record],
    /// That of the worst run, in full.
    verdict: Option<&'a str>,
    details: &'a str,
    /// Their plot, if the histories are known.
    losses: Drawn<String>,
    /// A line for each seed, unless `details` has them.
    table: Option<String>,
    /// That of the worst run.
    solution: Result<&'a Solution, String>,
}

impl Article<'_> {
    fn title(&self) -> String {
        let equation = self.solution.as_ref().ok().and_then(|s| s.problem().equations().first());
        format!("pinn: {}", equation.map_or("report", |equation| &equation.name))
    }

    fn html(self) -> String {
        let mut page = self.head() + &html::preformatted(self.details);
        let figures = self.solution.clone().map_err(Into::into).and_then(Figures::new);
        match figures {
            Ok(figures) => page += &figures.sections(),
            Err(error) => page += &html::section("Solution", Err(error)),
        }
        page += &html::section("Loss", self.losses);
        let table = self.table.as_deref().map(html::preformatted).unwrap_or_default();
        let title = if self.records.len() > 1 { "Seeds" } else { "Bound and estimate" };
        page += &html::section(title, seeds::errors(self.records).map(|plot| plot + &table));
        if let Ok(solution) = self.solution {
            let problem = solution.problem().to_toml_with_copies().0;
            page += &html::section("Problem", Ok(html::preformatted(&problem)));
        }
        page
    }

    fn head(&self) -> String {
        let Some(run) = worst(self.records).map(|index| &self.records[index]) else {
            return String::new();
        };
        let (word, reason) = match run.failure() {
            Some(failure) => ("failed", Some(failure)),
            None => {
                (run.text("/check/verdict").unwrap_or("not checked"), run.text("/check/reasons/0"))
            }
        };
        let brief = reason.map_or(word.to_string(), |reason| format!("{word}: {reason}"));
        let head = html::headline(word, self.verdict.unwrap_or(&brief));
        let (seed, count) = (run.seed().unwrap_or_default(), self.records.len());
        let failed = self.records.iter().filter(|run| run.failure().is_some()).count();
        head + &match (count, failed) {
            (1, _) => String::new(),
            (_, 0) => html::paragraph(&format!(
                "The verdict and the pictures are of seed {seed}, the worst of {count}."
            )),
            _ => html::paragraph(&format!(
                "Of {count} seeds, {failed} failed. The verdict and the pictures are of seed {seed}, the worst of the rest."
            )),
        }
    }
}
