//! Lists of points.

use std::ops::Range;

/// Points of one dimension, row by row. Those on a boundary carry their outward normal.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Points {
    dimension: usize,
    coordinates: Vec<f64>,
    /// Rows up to the last point that has a normal. A row of zeros stands for none.
    normals: Vec<f64>,
}

impl Points {
    /// No points.
    ///
    /// # Panics
    /// If `dimension` is 0.
    pub fn new(dimension: usize) -> Self {
        Self::from_rows(dimension, Vec::new())
    }

    /// Points from their coordinates, one point after another.
    ///
    /// # Panics
    /// If `dimension` is 0 or does not divide the number of coordinates.
    pub fn from_rows(dimension: usize, coordinates: Vec<f64>) -> Self {
        let whole_rows = dimension > 0 && coordinates.len().is_multiple_of(dimension);
        assert!(whole_rows, "{} numbers are not rows of {dimension}", coordinates.len());
        Self { dimension, coordinates, normals: Vec::new() }
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.coordinates.len() / self.dimension
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.coordinates.is_empty()
    }

    /// The number of coordinates of a point.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// All coordinates, one point after another.
    pub fn coordinates(&self) -> &[f64] {
        &self.coordinates
    }

    /// The coordinates of point `i`.
    pub fn point(&self, i: usize) -> &[f64] {
        &self.coordinates[self.positions(i..i + 1)]
    }

    /// The outward unit normal at point `i`, if it has one.
    pub fn normal(&self, i: usize) -> Option<&[f64]> {
        let row = self.normals.get(self.positions(i..i + 1))?;
        row.iter().any(|&component| component != 0.0).then_some(row)
    }

    /// The coordinates of each point.
    pub fn iter(&self) -> std::slice::ChunksExact<'_, f64> {
        self.coordinates.chunks_exact(self.dimension)
    }

    /// Adds a point that has no normal.
    ///
    /// # Panics
    /// If its dimension differs.
    pub fn push(&mut self, point: &[f64]) {
        self.push_with_normal(point, None);
    }

    /// Adds a point with its normal, if it has one.
    ///
    /// # Panics
    /// If the dimension of either differs.
    pub fn push_with_normal(&mut self, point: &[f64], normal: Option<&[f64]>) {
        assert_eq!(point.len(), self.dimension, "the point has another dimension");
        if let Some(normal) = normal {
            assert_eq!(normal.len(), self.dimension, "the normal has another dimension");
            self.normals.resize(self.coordinates.len(), 0.0);
            self.normals.extend_from_slice(normal);
        }
        self.coordinates.extend_from_slice(point);
    }

    /// Adds the points of `other`, with their normals.
    ///
    /// # Panics
    /// If their dimension differs.
    pub fn extend(&mut self, other: &Self) {
        self.extend_from(other, 0..other.len());
    }

    /// The points with each coordinate replaced by `map(axis, value)`. The normals stay.
    pub fn mapped(mut self, map: impl Fn(usize, f64) -> f64) -> Self {
        for (value, axis) in self.coordinates.iter_mut().zip((0..self.dimension).cycle()) {
            *value = map(axis, *value);
        }
        self
    }

    /// A copy of the points in `range`, with their normals.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let mut part = Self::new(self.dimension);
        part.extend_from(self, range);
        part
    }

    pub(crate) fn extend_from(&mut self, other: &Self, indices: impl Iterator<Item = usize>) {
        for i in indices {
            self.push_with_normal(other.point(i), other.normal(i));
        }
    }

    fn positions(&self, points: Range<usize>) -> Range<usize> {
        points.start * self.dimension..points.end * self.dimension
    }
}
