//! Known values of the solution, from a file.

use std::path::PathBuf;

use pinn_geometry::Points;

use crate::table::Table;

/// The contents of a `reference` or `data` file.
#[derive(Debug)]
pub struct Reference {
    /// Absolute, so that it can be written into a problem file in any folder.
    pub(crate) path: PathBuf,
    pub(crate) table: Table,
}

impl Reference {
    /// One point for each row. All lie in the closed domain.
    pub fn points(&self) -> &Points {
        &self.table.points
    }

    /// Where `field` is known, as indices into [`Reference::points`], each with its value. At
    /// least one field is known somewhere.
    pub fn known(&self, field: usize) -> &[(usize, f64)] {
        &self.table.known[field]
    }

    /// The file as it was when it was read.
    pub fn bytes(&self) -> &[u8] {
        &self.table.bytes
    }
}
