//! The points of a prediction. They are counted and checked before anything is written.

use std::fmt;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use pinn_geometry::Points;
use pinn_problem::Problem;
use tempfile::SpooledTempFile;

use super::mesh::Mesh;
use super::{Where, write_numbers};
use crate::Error;

/// About how many coordinates are evaluated at once.
const BLOCK_COORDINATES: usize = 1 << 13;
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

    /// The number of places to take points from, and how many of those make a block.
    fn places(&self) -> (usize, usize) {
        let (places, dimension) = match self {
            Self::Grid(mesh) => (mesh.total(), mesh.dimension()),
            Self::Listed(listed) => (listed.count, listed.dimension),
        };
        (places, (BLOCK_COORDINATES / dimension).next_power_of_two())
    }

    pub fn block_count(&self) -> usize {
        let (places, each) = self.places();
        places.div_ceil(each)
    }

    /// One of a grid may be empty.
    pub fn block(&self, index: usize) -> io::Result<Points> {
        let (places, each) = self.places();
        let indices = index * each..places.min((index + 1) * each);
        match self {
            Self::Grid(mesh) => Ok(mesh.points(indices)),
            Self::Listed(listed) => listed.points(indices),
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

    fn points(&self, indices: Range<usize>) -> io::Result<Points> {
        let point_bytes = size_of::<f64>() * self.dimension;
        let mut bytes = vec![0; indices.len() * point_bytes];
        let mut file = self.coordinates.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(io::SeekFrom::Start((indices.start * point_bytes) as u64))?;
        file.read_exact(&mut bytes)?;
        let coordinates = bytes.as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes));
        Ok(Points::from_rows(self.dimension, coordinates.collect()))
    }
}

impl fmt::Debug for Listed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} points", self.count)
    }
}
