//! The points of a prediction. They are counted and checked before anything is written.

use std::fmt;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use pinn_geometry::Points;
use pinn_problem::Problem;
use tempfile::SpooledTempFile;

use super::mesh::Mesh;
use super::{Where, write_numbers};
use crate::Error;

/// Points that are evaluated at once.
const BLOCK_POINTS: usize = 1 << 14;
/// What a spool holds before it moves to a temporary file.
const SPOOL_BYTES: usize = 1 << 20;

#[derive(Debug)]
pub enum Source {
    Grid(Mesh),
    Listed(Listed),
}

/// Points from a file, which may be a pipe and so is read only once.
pub struct Listed {
    dimension: usize,
    count: usize,
    coordinates: Mutex<SpooledTempFile>,
}

/// Room for any number of bytes, of which few are in memory.
pub fn spool() -> BufWriter<SpooledTempFile> {
    BufWriter::with_capacity(1 << 16, SpooledTempFile::new(SPOOL_BYTES))
}

impl Source {
    pub fn new(problem: &Problem, at: &Where) -> Result<Self, Error> {
        Ok(match at {
            Where::Grid(per_axis) => Self::Grid(Mesh::new(problem.domain(), *per_axis)?),
            Where::File(path) => Self::Listed(Listed::read(problem, path)?),
        })
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Grid(mesh) => mesh.len(),
            Self::Listed(listed) => listed.count,
        }
    }

    pub fn each_block(&self, mut visit: impl FnMut(&Points) -> io::Result<()>) -> io::Result<()> {
        match self {
            Self::Grid(mesh) => mesh.blocks(BLOCK_POINTS).try_for_each(|points| visit(&points)),
            Self::Listed(listed) => listed.each_block(visit),
        }
    }
}

impl Listed {
    fn read(problem: &Problem, path: &Path) -> Result<Self, Error> {
        let temporary = std::env::temp_dir();
        let (mut spool, mut count) = (spool(), 0);
        problem.read_points(path, |points| {
            count += points.len();
            write_numbers(&mut spool, points.coordinates(), |value| value.to_ne_bytes())
                .map_err(Error::writing(&temporary))
        })?;
        spool.flush().map_err(Error::writing(&temporary))?;
        let coordinates = Mutex::new(spool.into_parts().0);
        Ok(Self { dimension: problem.domain().dimension(), count, coordinates })
    }

    fn each_block(&self, mut visit: impl FnMut(&Points) -> io::Result<()>) -> io::Result<()> {
        let point_bytes = size_of::<f64>() * self.dimension;
        for start in (0..self.count).step_by(BLOCK_POINTS) {
            let mut bytes = vec![0; BLOCK_POINTS.min(self.count - start) * point_bytes];
            let mut file = self.coordinates.lock().unwrap_or_else(PoisonError::into_inner);
            file.seek(io::SeekFrom::Start((start * point_bytes) as u64))?;
            file.read_exact(&mut bytes)?;
            drop(file);
            let coordinates = bytes.as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes));
            visit(&Points::from_rows(self.dimension, coordinates.collect()))?;
        }
        Ok(())
    }
}

impl fmt::Debug for Listed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} points", self.count)
    }
}
