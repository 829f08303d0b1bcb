//! Fields and formulas at many points, evaluated and written a block at a time.

mod mesh;
mod source;
mod tables;
mod vtk;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pinn_geometry::Points;
use pinn_net::Evaluator;
use pinn_problem::Problem;
use rayon::prelude::*;

use self::source::Source;
use crate::{Error, Solution, store};

/// Blocks that are prepared ahead of the writing.
const BLOCKS_A_THREAD: usize = 4;

/// The points to predict at.
#[derive(Clone, Debug)]
pub enum Where {
    /// The points in the closed domain of a grid with this many along each axis, ends included.
    Grid(usize),
    /// The rows of a CSV file with a column named after each coordinate.
    File(PathBuf),
}

/// The kinds of file that a prediction can be saved as.
#[derive(Clone, Copy)]
enum Format {
    Csv,
    Npy,
    Vtk,
    Vtu,
}

impl Format {
    fn of(path: &Path) -> Result<Self, Error> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "" | "csv" | "txt" | "dat" => Ok(Self::Csv),
            "npy" => Ok(Self::Npy),
            "vtk" => Ok(Self::Vtk),
            "vtu" => Ok(Self::Vtu),
            _ => Err(Error::file(
                path,
                "this kind of file is not known; end the name in .csv, .npy, .vtk or .vtu",
            )),
        }
    }
}

/// Formulas and points that have been checked, ready to be written.
#[derive(Debug)]
pub struct Prediction<'a> {
    problem: &'a Problem,
    formulas: Vec<String>,
    evaluator: Evaluator<'a>,
    source: Source,
}

impl Solution {
    /// Prepares `formulas`, which are as for [`Solution::eval`], or the fields if there are none.
    pub fn predict(&self, formulas: &[String], at: &Where) -> Result<Prediction<'_>, Error> {
        let expand = |formula: &String| match formula.trim() {
            "residual" => self.residual_names(),
            _ => vec![formula.clone()],
        };
        let formulas = if formulas.is_empty() {
            self.problem.names().fields.clone()
        } else {
            formulas.iter().flat_map(expand).collect()
        };
        let evaluator = self.evaluator(&formulas)?;
        let source = Source::new(&self.problem, at)?;
        Ok(Prediction { problem: &self.problem, formulas, evaluator, source })
    }
}

impl Prediction<'_> {
    /// Writes a file of the kind that the extension names: `.csv`, `.npy`, `.vtk` or `.vtu`. It
    /// takes the place of an older one only once all of it is written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let format = Format::of(path)?;
        if matches!(format, Format::Vtk | Format::Vtu) {
            self.refuse_unviewable().map_err(|cause| Error::file(path, cause))?;
        }
        let write = |file: &File| match format {
            Format::Csv => self.write_csv(file),
            Format::Npy => self.write_npy(file),
            Format::Vtk => self.write_vtk(file),
            Format::Vtu => self.write_vtu(file),
        };
        if is_stream(path) {
            let file = File::options().append(true).open(path);
            return file.and_then(|file| write(&file)).map_err(Error::writing(path));
        }
        // A link stays a link.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        store::draft_of(&target, write)?.commit()
    }

    /// Gives `visit`, in order, what `prepare` makes of each block of points and of the formulas'
    /// values there, point by point. Later blocks are prepared in parallel meanwhile.
    fn each_block<T: Send>(
        &self,
        prepare: impl Fn(Points, Vec<f64>) -> T + Sync,
        mut visit: impl FnMut(T) -> io::Result<()>,
    ) -> io::Result<()> {
        let block = |index: &usize| {
            let points = self.source.block(*index)?;
            let values =
                if points.is_empty() { Vec::new() } else { self.evaluator.values(&points) };
            Ok(prepare(points, values))
        };
        let (indices, mut ready) = (Vec::from_iter(0..self.source.block_count()), Vec::new());
        for indices in indices.chunks(BLOCKS_A_THREAD * rayon::current_num_threads()) {
            let mut next = io::Result::Ok(Vec::new());
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| next = indices.par_iter().map(block).collect());
                ready.into_iter().try_for_each(&mut visit)
            })?;
            ready = next?;
        }
        ready.into_iter().try_for_each(visit)
    }

    /// The title of each column: the coordinates, then the formulas.
    fn titles(&self) -> Vec<String> {
        let on_one_line = |title: &String| title.split_whitespace().collect::<Vec<_>>().join(" ");
        self.problem.names().coordinates.iter().chain(&self.formulas).map(on_one_line).collect()
    }
}

/// Whether `path` is a device, a pipe or a name such as `/dev/stdout`, which must not be replaced.
fn is_stream(path: &Path) -> bool {
    let is_descriptor =
        path.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc"));
    is_descriptor || path.exists() && !path.is_file()
}

/// Writes numbers in the byte order that `bytes` gives them.
fn write_numbers<T, const N: usize>(
    out: &mut impl Write,
    numbers: impl IntoIterator<Item = T>,
    bytes: impl Fn(T) -> [u8; N],
) -> io::Result<()> {
    numbers.into_iter().try_for_each(|number| out.write_all(&bytes(number)))
}
