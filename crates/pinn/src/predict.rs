//! Fields and formulas at many points, written as CSV a block at a time.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pinn_geometry::{Grid, Points};
use pinn_net::Evaluator;
use pinn_problem::MAX_POINTS;
use rayon::prelude::*;

use crate::{Error, Solution, store};

/// Points that are evaluated at once, and that one task spells.
const BLOCK_POINTS: usize = 1 << 15;
const TASK_POINTS: usize = 1 << 10;

/// The points to predict at.
#[derive(Clone, Debug)]
pub enum Where {
    /// A grid with this many points along each axis, ends included.
    Grid(usize),
    /// The rows of a CSV file with a column named after each coordinate.
    File(PathBuf),
}

#[derive(Debug)]
enum Source {
    Grid(Grid),
    Listed(Points),
}

/// Formulas and points that have been checked, ready to be written.
#[derive(Debug)]
pub struct Prediction<'a> {
    header: Vec<String>,
    evaluator: Evaluator<'a>,
    source: Source,
    count: usize,
}

impl Solution {
    /// Prepares `formulas`, which are as for [`Solution::eval`], or the fields if there are none.
    pub fn predict(&self, formulas: &[String], at: &Where) -> Result<Prediction<'_>, Error> {
        let names = self.problem.names();
        let expand = |formula: &String| {
            if formula == "residual" { self.residual_names() } else { vec![formula.clone()] }
        };
        let formulas = if formulas.is_empty() {
            names.fields.clone()
        } else {
            formulas.iter().flat_map(expand).collect()
        };
        let evaluator = self.evaluator(&formulas)?;
        let (count, source) = match at {
            Where::Grid(per_axis) => {
                let (grid, dimension) =
                    (self.problem.domain().grid(*per_axis), names.coordinates.len());
                let count = grid.len().filter(|count| (1..=MAX_POINTS).contains(count)).ok_or_else(|| {
                    Error::Argument(format!(
                        "a grid must have from 1 to {MAX_POINTS} points, and this one has {per_axis}^{dimension}; \
                         choose another size, or list the points in a CSV file"
                    ))
                })?;
                (count, Source::Grid(grid))
            }
            Where::File(path) => {
                let points = self.problem.read_points(path)?;
                (points.len(), Source::Listed(points))
            }
        };
        let header =
            names.coordinates.iter().chain(&formulas).map(|title| as_text(title)).collect();
        Ok(Prediction { header, evaluator, source, count })
    }
}

/// A spreadsheet would run a title that starts with a sign; in brackets it means the same.
fn as_text(title: &str) -> String {
    let title = title.trim();
    if title.starts_with(['=', '+', '-', '@']) { format!("({title})") } else { title.to_string() }
}

impl Prediction<'_> {
    /// Writes a header and a line for each point: its coordinates, then its values, with 17 digits.
    pub fn write_csv(&self, mut out: impl Write) -> io::Result<()> {
        let mut header = csv::Writer::from_writer(Vec::new());
        header.write_record(&self.header)?;
        out.write_all(&header.into_inner().map_err(|failure| failure.into_error())?)?;
        for start in (0..self.count).step_by(BLOCK_POINTS) {
            let range = start..self.count.min(start + BLOCK_POINTS);
            let points = match &self.source {
                Source::Grid(grid) => grid.points(range),
                Source::Listed(points) => points.slice(range),
            };
            let (values, dimension) = (self.evaluator.values(&points), points.dimension());
            let width = self.header.len() - dimension;
            let tasks = points
                .coordinates()
                .par_chunks(TASK_POINTS * dimension)
                .zip(values.par_chunks(TASK_POINTS * width));
            let texts: Vec<String> = tasks
                .map(|(points, values)| lines(points.chunks(dimension).zip(values.chunks(width))))
                .collect();
            texts.iter().try_for_each(|text| out.write_all(text.as_bytes()))?;
        }
        out.flush()
    }

    /// Writes the CSV to a file, which is replaced only once all of it is written.
    pub fn save_csv(&self, path: &Path) -> Result<(), Error> {
        // A device or a pipe cannot be replaced.
        if path.exists() && !path.is_file() {
            return std::fs::File::create(path)
                .and_then(|file| self.write_csv(file))
                .map_err(Error::writing(path));
        }
        let mut draft = store::draft_of(path)?;
        self.write_csv(&mut draft).map_err(Error::writing(path))?;
        draft.persist(path).map(drop).map_err(|failure| Error::writing(path)(failure.error))
    }
}

fn lines<'a>(rows: impl Iterator<Item = (&'a [f64], &'a [f64])>) -> String {
    let mut text = String::new();
    for (point, values) in rows {
        for value in point.iter().chain(values) {
            // Writing to a string cannot fail.
            let _ = write!(text, "{value:.16e},");
        }
        text.pop();
        text.push('\n');
    }
    text
}
