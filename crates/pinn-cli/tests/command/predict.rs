//! The files that `predict` writes, read as their formats' specifications say.

use std::fs;

use crate::{Folder, fixture};

/// The bytes of `file`, for the saved run on x in (0, 2), t in (0, 1).
fn saved(folder: &Folder, file: &str, more: &[&str]) -> Vec<u8> {
    folder.run(&[&["predict", &fixture("format-1"), "--out", file], more].concat()).expect(0);
    fs::read(folder.path(file)).unwrap()
}

/// What follows the first `mark`.
fn after<'a>(bytes: &'a [u8], mark: &str) -> &'a [u8] {
    let at = bytes.windows(mark.len()).position(|window| window == mark.as_bytes());
    &bytes[at.unwrap_or_else(|| panic!("no {mark}")) + mark.len()..]
}

fn numbers<T, const N: usize>(bytes: &[u8], count: usize, read: fn([u8; N]) -> T) -> Vec<T> {
    bytes.as_chunks().0[..count].iter().copied().map(read).collect()
}

#[test]
fn npy_holds_the_numbers_of_the_csv_and_listed_points_keep_their_order() {
    let folder = Folder::with("");
    // More points than one block holds, and more text than is read at once.
    let csv = saved(&folder, "grid.csv", &["--grid=200"]);
    assert!(saved(&folder, "again.CSV", &["--at=grid.csv"]) == csv);
    let npy = saved(&folder, "grid.NPY", &["--at=grid.csv"]);
    let header = "{'descr': '<f8', 'fortran_order': False, 'shape': (40000, 3), }";
    assert!(after(&npy, "NUMPY\x01\0\x76\0").starts_with(header.as_bytes()));
    assert_eq!((npy[127], npy.len()), (b'\n', 128 + 8 * 120_000));
    let text = String::from_utf8(csv).unwrap();
    let cells = text.split_terminator([',', '\n']).skip(3).map(|cell| cell.parse::<f64>().unwrap());
    assert!(cells.eq(numbers(&npy[128..], 120_000, f64::from_le_bytes)));
}

const ON_A_GRID: [&str; 3] = ["--grid=3", "--expr=x + 10*t", "--expr=if(x < 1, 1, 2)"];
const SUMS: [f64; 9] = [0.0, 5.0, 10.0, 1.0, 6.0, 11.0, 2.0, 7.0, 12.0];
/// Each goes round against the clock.
const QUADRILATERALS: [[u32; 4]; 4] = [[0, 3, 4, 1], [1, 4, 5, 2], [3, 6, 7, 4], [4, 7, 8, 5]];

#[test]
fn legacy_vtk_has_cells_on_a_grid_and_vertices_otherwise() {
    let folder = Folder::with("");
    let vtk = saved(&folder, "u.Vtk", &ON_A_GRID);
    let positions = numbers(after(&vtk, "POINTS 9 double\n"), 27, f64::from_be_bytes);
    assert_eq!(positions[15..18], [1.0, 1.0, 0.0]);
    let cells = numbers(after(&vtk, "CELLS 4 20\n"), 20, u32::from_be_bytes);
    assert_eq!(cells, QUADRILATERALS.map(|[a, b, c, d]| [4, a, b, c, d]).concat());
    assert_eq!(numbers(after(&vtk, "CELL_TYPES 4\n"), 4, u32::from_be_bytes), [9; 4]);
    let first = after(&vtk, "SCALARS x+10*t double 1\nLOOKUP_TABLE default\n");
    assert_eq!(numbers(first, 9, f64::from_be_bytes), SUMS);
    let second = after(&vtk, "FIELD more 1\nif(x<1,1,2) 1 9 double\n");
    assert_eq!(numbers(second, 4, f64::from_be_bytes), [1.0, 1.0, 1.0, 2.0]);

    fs::write(folder.path("at.csv"), "t,x\n0,1\n1,2\n").unwrap();
    let vtk = saved(&folder, "u.vtk", &["--at=at.csv"]);
    assert_eq!(numbers(after(&vtk, "CELLS 2 4\n"), 4, u32::from_be_bytes), [1, 0, 1, 1]);
}

#[test]
fn the_offsets_of_a_vtu_lead_to_its_arrays() {
    let vtu = saved(&Folder::with(""), "u.vtu", &ON_A_GRID);
    let array = |name: &str| {
        let offset = after(after(&vtu, &format!("Name=\"{name}\"")), "offset=\"");
        let digits = offset.split(|&byte| byte == b'"').next().unwrap();
        let offset: usize = str::from_utf8(digits).unwrap().parse().unwrap();
        let (size, rest) = after(&vtu, "\"raw\">\n_")[offset..].split_first_chunk().unwrap();
        &rest[..u64::from_le_bytes(*size) as usize]
    };
    assert_eq!(numbers(array("connectivity"), 16, u32::from_le_bytes), QUADRILATERALS.concat());
    assert_eq!(numbers(array("offsets"), 4, u32::from_le_bytes), [4, 8, 12, 16]);
    assert_eq!(array("types"), [9; 4]);
    assert_eq!(numbers(array("x+10*t"), 9, f64::from_le_bytes), SUMS);
    assert_eq!(array("if(x&lt;1,1,2)").len(), 72);
}

#[test]
fn a_refusal_writes_nothing() {
    let (folder, run) = (Folder::with(""), fixture("format-1"));
    let unknown = folder.run(&["predict", &run, "--grid=2", "--out=u.xlsx"]).expect(2);
    assert!(unknown.err.contains(".npy") && !folder.path("u.xlsx").exists());

    fs::write(folder.path("at.csv"), format!("x,t\n{}3,0\n", "1,0\n".repeat(300_000))).unwrap();
    let outside = folder.run(&["predict", &run, "--at=at.csv"]).expect(2);
    assert!(outside.out.is_empty() && outside.err.contains("row 300002"), "{}", outside.err);
    fs::write(folder.path("u.npy"), "older").unwrap();
    folder.run(&["predict", &run, "--at=at.csv", "--out=u.npy"]).expect(2);
    assert_eq!(fs::read(folder.path("u.npy")).unwrap(), b"older");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 3);
}

#[test]
fn a_hole_has_neither_points_nor_cells() {
    let domain = "(x, y) in box([0, 0], [3, 3]) - disk([1, 1], 0.25)";
    let folder = Folder::with(&format!(
        "equation = 'lap(u) = 1'\ndomain = '{domain}'\nconditions = ['u = 0 on boundary']\n\
         network.hidden = [2]\ntrain.steps = 0"
    ));
    folder.pinn("solve p.toml --no-check --out run").expect(0);
    let rows = folder.pinn("predict run --grid 4").expect(0).rows();
    assert_eq!((rows.len(), &rows[5][..2]), (15, &[1.0, 2.0][..]));
    folder.pinn("predict run --grid 4 --out u.vtk").expect(0);
    let vtk = fs::read(folder.path("u.vtk")).unwrap();
    assert_eq!(numbers(after(&vtk, "CELLS 5 25\n"), 5, u32::from_be_bytes), [4, 2, 5, 6, 3]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_file_behind_standard_output_is_not_replaced() {
    let folder = Folder::with("");
    fs::write(folder.path("log"), "earlier\n").unwrap();
    let log = fs::File::options().append(true).open(folder.path("log")).unwrap();
    let arguments = ["predict", &fixture("format-1"), "--grid=1", "--out=/dev/stdout"];
    assert!(folder.command(&arguments).stdout(log).status().unwrap().success());
    assert!(fs::read_to_string(folder.path("log")).unwrap().starts_with("earlier\nx,t,u\n"));
}
