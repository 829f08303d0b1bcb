//! A prediction as an unstructured grid for ParaView, in VTK's legacy format or as XML.
//!
//! Both hold all the positions, then the cells, and each array whole. So the values wait in spools.

use std::io::{self, BufWriter, Seek, Write};
use std::iter::repeat_n;

use tempfile::SpooledTempFile;

use super::mesh::Mesh;
use super::source::{Source, spool};
use super::{Prediction, write_numbers};
use crate::report::escaped;

const SPACE: usize = 3;
/// VTK's numbers for a vertex, a line, a quadrilateral and a hexahedron.
const CELL_TYPES: [u8; 4] = [1, 3, 9, 12];
/// The legacy reader takes no longer names.
const MAX_NAME_BYTES: usize = 250;

/// The cells of a grid, or else a vertex for each point.
struct Cells<'a> {
    mesh: Option<&'a Mesh>,
    dimension: usize,
    count: usize,
}

impl Cells<'_> {
    fn corners_each(&self) -> usize {
        1 << self.dimension
    }

    /// Gives `visit` the corners of each.
    fn each(&self, mut visit: impl FnMut(&[u32]) -> io::Result<()>) -> io::Result<()> {
        match self.mesh {
            Some(mesh) => mesh.each_cell(visit),
            None => (0..self.count as u32).try_for_each(|point| visit(&[point])),
        }
    }
}

impl Prediction<'_> {
    pub(super) fn refuse_unviewable(&self) -> Result<(), String> {
        match (&self.source, self.problem.domain().dimension()) {
            (Source::Grid(_), dimension) if dimension > SPACE => Err(format!(
                "a VTK grid has at most {SPACE} axes, and this one has {dimension}; write .npy or \
                 .csv, or list the points of a slice in a CSV file"
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn write_vtk(&self, out: impl Write) -> io::Result<()> {
        let (points, cells, names) = (self.source.len(), self.cells(), self.array_names());
        let mut out = BufWriter::with_capacity(1 << 16, out);
        writeln!(out, "# vtk DataFile Version 4.2\npinn\nBINARY\nDATASET UNSTRUCTURED_GRID")?;
        writeln!(out, "POINTS {points} double")?;
        let arrays = self.write_positions(&mut out, f64::to_be_bytes)?;

        let each = cells.corners_each();
        writeln!(out, "\nCELLS {} {}", cells.count, cells.count * (1 + each))?;
        cells.each(|corners| {
            write_numbers(&mut out, [each as u32].iter().chain(corners), |n| n.to_be_bytes())
        })?;
        writeln!(out, "\nCELL_TYPES {}", cells.count)?;
        let types = repeat_n(CELL_TYPES[cells.dimension].into(), cells.count);
        write_numbers(&mut out, types, u32::to_be_bytes)?;

        // A viewer colours by the scalars, and some read only one array of them.
        writeln!(out, "\nPOINT_DATA {points}")?;
        for (index, (name, mut array)) in names.iter().zip(arrays).enumerate() {
            let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
            match index {
                0 => writeln!(out, "SCALARS {name} double 1\nLOOKUP_TABLE default")?,
                1 => writeln!(out, "FIELD more {}\n{name} 1 {points} double", names.len() - 1)?,
                _ => writeln!(out, "{name} 1 {points} double")?,
            }
            io::copy(&mut array, &mut out)?;
            writeln!(out)?;
        }
        out.flush()
    }

    pub(super) fn write_vtu(&self, out: impl Write) -> io::Result<()> {
        let (points, cells, names) = (self.source.len(), self.cells(), self.array_names());
        let each = cells.corners_each();
        let mut sizes =
            vec![8 * SPACE * points, 4 * each * cells.count, 4 * cells.count, cells.count];
        sizes.extend(repeat_n(8 * points, names.len()));
        let mut out = BufWriter::with_capacity(1 << 16, out);
        out.write_all(xml_head(points, cells.count, &names, &sizes).as_bytes())?;

        let mut sizes = sizes.iter().map(|&size| size as u64);
        let mut announce =
            |out: &mut BufWriter<_>| write_numbers(out, sizes.next(), u64::to_le_bytes);
        announce(&mut out)?;
        let arrays = self.write_positions(&mut out, f64::to_le_bytes)?;
        announce(&mut out)?;
        cells.each(|corners| write_numbers(&mut out, corners, |corner| corner.to_le_bytes()))?;
        announce(&mut out)?;
        write_numbers(&mut out, 1..=cells.count, |cell| ((cell * each) as u32).to_le_bytes())?;
        announce(&mut out)?;
        write_numbers(&mut out, repeat_n(CELL_TYPES[cells.dimension], cells.count), |kind| [kind])?;
        for mut array in arrays {
            announce(&mut out)?;
            io::copy(&mut array, &mut out)?;
        }
        writeln!(out, "\n</AppendedData>\n</VTKFile>")?;
        out.flush()
    }

    fn cells(&self) -> Cells<'_> {
        let dimension = self.problem.domain().dimension();
        if let Source::Grid(mesh) = &self.source
            && let count @ 1.. = mesh.cell_count()
        {
            return Cells { mesh: Some(mesh), dimension, count };
        }
        Cells { mesh: None, dimension: 0, count: self.source.len() }
    }

    /// The axes that give a point's position, and the rest. Time gives way to space.
    fn axes(&self) -> (Vec<usize>, Vec<usize>) {
        let domain = self.problem.domain();
        let mut placed: Vec<usize> = (0..domain.dimension()).collect();
        if placed.len() > SPACE {
            placed.sort_by_key(|&axis| Some(axis) == domain.time_axis());
        }
        let rest = placed.split_off(placed.len().min(SPACE));
        (placed, rest)
    }

    /// The formulas, then the coordinates that are no part of the position.
    fn array_names(&self) -> Vec<String> {
        let coordinates = &self.problem.names().coordinates;
        let rest = self.axes().1.into_iter().map(|axis| &coordinates[axis]);
        self.formulas.iter().chain(rest).map(|name| name.split_whitespace().collect()).collect()
    }

    /// Writes three numbers for each point, and returns the bytes of each array.
    fn write_positions(
        &self,
        out: &mut impl Write,
        bytes: impl Fn(f64) -> [u8; 8] + Copy,
    ) -> io::Result<Vec<SpooledTempFile>> {
        let ((placed, rest), width) = (self.axes(), self.formulas.len());
        let mut arrays: Vec<_> = (0..width + rest.len()).map(|_| spool()).collect();
        self.each_block(
            |points, values| (points, values),
            |(points, values)| {
                for (point, values) in points.iter().zip(values.chunks(width)) {
                    let position =
                        (0..SPACE).map(|k| placed.get(k).map_or(0.0, |&axis| point[axis]));
                    write_numbers(out, position, bytes)?;
                    let row = values.iter().chain(rest.iter().map(|&axis| &point[axis]));
                    for (array, &value) in arrays.iter_mut().zip(row) {
                        array.write_all(&bytes(value))?;
                    }
                }
                Ok(())
            },
        )?;
        let rewound =
            |mut array: BufWriter<SpooledTempFile>| array.rewind().map(|()| array.into_parts().0);
        arrays.into_iter().map(rewound).collect()
    }
}

/// All that comes before the numbers. `sizes` are those of the blocks of bytes that follow.
fn xml_head(points: usize, cells: usize, names: &[String], sizes: &[usize]) -> String {
    let array = |block: usize, kind: &str, name: &str, more: &str| {
        let offset: usize = sizes[..block].iter().map(|size| size_of::<u64>() + size).sum();
        format!(
            r#"<DataArray type="{kind}" Name="{name}"{more} format="appended" offset="{offset}"/>"#
        )
    };
    let names: Vec<String> = names.iter().map(|name| escaped(name)).collect();
    let positions = array(0, "Float64", "Points", r#" NumberOfComponents="3""#);
    let topology = [(1, "Int32", "connectivity"), (2, "Int32", "offsets"), (3, "UInt8", "types")]
        .map(|(block, kind, name)| array(block, kind, name, ""))
        .join("\n");
    let data: Vec<_> =
        (4..).zip(&names).map(|(block, name)| array(block, "Float64", name, "")).collect();
    let (first, data) = (&names[0], data.join("\n"));
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<VTKFile type="UnstructuredGrid" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<UnstructuredGrid>
<Piece NumberOfPoints="{points}" NumberOfCells="{cells}">
<Points>
{positions}
</Points>
<Cells>
{topology}
</Cells>
<PointData Scalars="{first}">
{data}
</PointData>
</Piece>
</UnstructuredGrid>
<AppendedData encoding="raw">
_"#
    )
}
