use std::fs;

use pinn_problem::{Problem, ProblemError};

use crate::{LINE, ROD, read};

const PAIR: &str = r#"unknowns = ["u", "v"]
equation = ["u_t = v_x", "v_t = u_x"]
domain = "x in (0, pi), t in (0, 0.1)"
"#;

/// `problem` with a reference that holds `csv`.
fn with_reference(problem: &str, csv: &str) -> Result<Problem, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("known.csv"), csv).unwrap();
    let path = folder.path().join("p.toml");
    fs::write(&path, format!("{problem}reference = \"known.csv\"")).unwrap();
    Problem::from_file(path, &[]).map_err(|error| error.to_string())
}

#[test]
fn an_empty_cell_or_a_missing_column_is_not_known() {
    let problem = with_reference(PAIR, "v,t,x,u\n5,0,1,\n,0.1,2,7\n6,0,3\n").unwrap();
    let reference = problem.reference().unwrap();
    assert_eq!(reference.points().coordinates(), [1.0, 0.0, 2.0, 0.1, 3.0, 0.0]);
    assert_eq!(reference.known(0), [(1, 7.0)]);
    assert_eq!(reference.known(1), [(0, 5.0), (2, 6.0)]);
    let problem = with_reference(PAIR, "x,t,v\n1,0,5\n").unwrap();
    assert!(problem.reference().unwrap().known(0).is_empty());
}

#[test]
fn units_and_remarks_are_passed_over() {
    for csv in [
        "x,t,u\nm,s,1/s\n1,0,5\n",
        "x;t;u\n[mm];-;°C\n#\n# a remark\n1;0;5\n",
        "x, t, u and more\nx,t,u\n(m),,\n1,0,5\n",
        "u, t, x\nx,t,u\n1,0,5\n",
        "x t u\nm s K\n1 0 5\n",
        "id,x,t,u\n#7,1,0,5\n",
        "x,t,u,note\n1,0,5,\"two\nlines\"\n",
    ] {
        let problem = with_reference(PAIR, csv).unwrap_or_else(|error| panic!("{csv}: {error}"));
        assert_eq!(problem.reference().unwrap().known(0), [(0, 5.0)], "{csv}");
    }
}

#[test]
fn an_end_that_the_file_rounded_is_that_end() {
    let csv = "x,t,u\n3.1416,0.10000000149,0\n3.14159265358980,-1e-17,0\n3.142,0,0\n";
    let (problem, pi) = (with_reference(PAIR, csv).unwrap(), std::f64::consts::PI);
    assert_eq!(problem.reference().unwrap().points().coordinates(), [pi, 0.1, pi, 0.0, pi, 0.0]);
}

#[test]
fn a_bad_reference_is_refused_with_its_place() {
    for (csv, expected) in [
        ("", "the file is empty"),
        ("x,u\n1,1\n", "every coordinate and at least one field"),
        ("x,t,w\n1,0,1\n", "such as `x,t,u,v`"),
        ("x,t,u\n1,0,\n", "every cell of every field is empty"),
        ("x,t,u\n,0,1\n", "row 2, column `x` is empty"),
        ("u,x,t\n1,1,0\n#DIV/0!,2,0\n", "row 3, column `u`: `#DIV/0!`"),
        ("x,t,u\n#N/A,#N/A,#N/A\n1,0,1\n", "row 2, column `x`: `#N/A`"),
        ("x,t,u\nnan,nan,nan\n1,0,1\n", "row 2, column `x`: `nan`"),
        ("x,t,u\nabc,0,1\n1,0,1\n", "row 2, column `x`: `abc`"),
        ("x,t,u\n1,0,1\nm,s,K\n", "row 3, column `x`: `m`"),
        ("x t u v\n1 0 5\n", "row 2 has 3 cells"),
        ("x,t,u,note\n1,0,1,\"oops\n2,0,1,\n", "row 2: a quotation mark"),
        ("x t u\n# the \"best\n2 0 1\n", "row 2: a quotation mark"),
        ("x,t,u\n3.1417,0,1\n", "row 2: x = 3.1417, t = 0 lies outside"),
        ("x,t,u\n1,0.100001,1\n", "lies outside"),
    ] {
        let message = with_reference(PAIR, csv).unwrap_err();
        assert!(message.contains(expected), "{csv:?}: {message}");
        assert!(message.contains("p.toml:4: ") && message.contains("known.csv: "), "{message}");
    }
}

#[test]
fn a_lone_word_below_the_header_is_a_unit_only_if_it_looks_like_one() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let points = |csv| {
        fs::write(&file, csv).unwrap();
        let mut count = 0;
        let outcome = read(LINE, &[]).read_points(&file, |points| {
            count += points.len();
            Ok::<_, ProblemError>(())
        });
        outcome.ok().map(|()| count)
    };
    assert_eq!(points("x\nmm\n0.5\n"), Some(1));
    assert_eq!(points("x\nabc\n0.5\n"), None);
}

#[test]
fn a_problem_with_a_reference_reads_back_from_any_folder() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("u.csv"), "x,t,u\n1,2,3\n").unwrap();
    fs::write(folder.path().join("p.toml"), format!("{ROD}reference = \"u.csv\"")).unwrap();
    let problem = Problem::from_file(folder.path().join("p.toml"), &[]).unwrap();
    let built = read(ROD, &[]).to_builder().reference(folder.path().join("u.csv"));
    for again in [
        read(&problem.to_toml(), &[]),
        problem.to_builder().build().unwrap(),
        built.build().unwrap(),
    ] {
        assert_eq!(again.reference().unwrap().known(0), [(0, 3.0)]);
    }
}

#[test]
fn a_long_file_reads_the_same_wherever_it_is_cut_into_parts() {
    // Each shift moves the cut at 1 MiB to another byte of a row.
    let row = "1,0,25,\"é\r\nµ\"\r\n";
    let rows = (1 << 20) / row.len() + 100;
    for shift in 0..row.len() {
        let csv = format!("x,t,u,note{}\r\n{}", "_".repeat(shift), row.repeat(rows));
        let problem = with_reference(PAIR, &csv).unwrap();
        let known = problem.reference().unwrap().known(0);
        assert!(known.iter().copied().eq((0..rows).map(|index| (index, 25.0))), "{shift}");
        let message = with_reference(PAIR, &(csv + "9,0,1")).unwrap_err();
        assert!(message.contains(&format!("row {}: x = 9", 2 * rows + 2)), "{shift}: {message}");
    }
}

#[test]
fn empty_rows_may_fill_megabytes_but_one_row_may_not() {
    let csv = format!("x,t,u\r\n1,0,5\r\n{}9,0,6", "\r\n".repeat(1_500_000));
    assert!(with_reference(PAIR, &csv).unwrap_err().contains("row 1500003: x = 9"));
    let csv = format!("x,t,u\n1,0,5\n1,0,\"5\n{}", "1,0,5\n".repeat(400_000));
    assert!(with_reference(PAIR, &csv).unwrap_err().contains("row 3 is longer than 1 MiB"));
}

#[test]
fn stray_bytes_in_another_column_lose_no_rows() {
    let folder = tempfile::tempdir().unwrap();
    let (path, rows) = (folder.path().join("latin-1.csv"), 100_000);
    let row = b"0.5,\xb0\xb0\xb0\xb0\xb0\xb0\xb0\xb0,2\n";
    std::fs::write(&path, [&b"x,unit,u\n"[..], &row.repeat(rows)].concat()).unwrap();
    let problem = Problem::builder("u_x").domain("x in (0, 1)").reference(path).build().unwrap();
    assert_eq!(problem.reference().unwrap().known(0), Vec::from_iter((0..rows).map(|i| (i, 2.0))));
}
