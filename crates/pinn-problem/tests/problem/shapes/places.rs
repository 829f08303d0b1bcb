//! What conditions select on shapes.

use pinn_geometry::{Points, Rng, Sampler};

use super::*;

fn points(problem: &Problem, condition: usize) -> Points {
    problem.conditions()[condition].place.sample(600, Sampler::LowDiscrepancy, &mut Rng::new(0, 0))
}

fn share(points: &Points, holds: impl Fn(&[f64]) -> bool) -> f64 {
    points.iter().filter(|point| holds(point)).count() as f64 / points.len() as f64
}

#[track_caller]
fn assert_refused(domain: &str, conditions: &[&str], cause: &str) {
    let message = try_pose(domain, conditions).unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn a_shared_name_selects_both_holes_and_rest_the_frame() {
    let problem = pose(PLATE, &["u = 0 on holes", "u = 1 on x = 0", "dn(u) = 0 on rest"]);
    let on_circle = |p: &[f64], centre: f64, radius: f64| {
        ((p[0] - centre).hypot(p[1] - 1.0) - radius).abs() < 1e-15
    };
    assert_near(
        share(&points(&problem, 0), |p| on_circle(p, 1.0, 0.5)),
        2.0 / 3.0,
        0.01,
        "large hole",
    );
    assert_near(
        share(&points(&problem, 0), |p| on_circle(p, 3.0, 0.25)),
        1.0 / 3.0,
        0.01,
        "small hole",
    );
    assert_eq!(share(&points(&problem, 2), |p| p[0] == 4.0 || p[1] == 0.0 || p[1] == 2.0), 1.0);
}

#[test]
fn a_plane_selects_the_flat_boundary_in_it() {
    for domain in [
        ELL,
        "(x, y) in box([0, 0], [2, 2]) - box([1, 1], [2, 2])",
        "(x, y) in box([0, 0], [1, 2]) + box([1, 0], [2, 1])",
    ] {
        let inner = points(&pose(domain, &["u = 0 on x = 1"]), 0);
        assert_eq!(share(&inner, |p| p[0] == 1.0 && p[1] > 1.0), 1.0, "{domain}");
        assert_eq!(inner.normal(0), Some(&[1.0, 0.0][..]));
        assert_refused(domain, &["u = 0 on x = 0.5"], "no flat part of the boundary has x = 0.5");
    }
    assert_refused("(x, y) in disk([0, 0], 1)", &["u = 0 on x = 1"], "no flat part");
}

#[test]
fn where_narrows_a_curve_and_leaves_the_rest() {
    let problem =
        pose("(x, y) in disk([0, 0], 2)", &["u = 0 on boundary where y > 1", "u = 1 on rest"]);
    assert_eq!(share(&points(&problem, 0), |p| p[1] > 1.0), 1.0);
    assert_near(share(&points(&problem, 1), |p| p[1] > 0.0), 0.25, 0.03, "rest");
}

#[test]
fn a_pin_has_the_normal_of_the_one_wall_that_it_is_on() {
    let problem = pose(PLATE, &["dn(u)(x=1.3, y=1.4) = 0", "u(x=2, y=1) = 0"]);
    let normal = points(&problem, 0).normal(0).unwrap().to_vec();
    assert!((normal[0] + 0.6).hypot(normal[1] + 0.8) < 1e-14, "{normal:?}");
    assert_refused(PLATE, &["u(x=1, y=1) = 0"], "outside the domain");
    assert_refused(ELL, &["dn(u)(x=1, y=1) = 0"], "no outward normal");
}

#[test]
fn periodic_faces_must_match() {
    let problem = pose(PLATE, &["periodic in x", "u = 0 on rest", "u = 1 on holes"]);
    assert_eq!(share(&points(&problem, 0), |p| p[1] == 0.0 || p[1] == 2.0), 1.0);
    let bitten = "(x, y) in box([0, 0], [2, 2]) - disk([0, 1], 0.5)";
    pose(&format!("{bitten} - disk([2, 1], 0.5)"), &["periodic in x, y", "u = 0 on boundary"]);
    assert_refused(bitten, &["periodic in x"], "nothing lies opposite x = 2");
    assert_refused("(x, y) in disk([0, 0], 1)", &["periodic in x"], "no flat face at x = -1");
    assert_refused(PLATE, &["periodic in x", "u = 0 on x = 4"], "joins it to the opposite face");
}

#[test]
fn a_named_box_and_shapes_on_a_line_are_boxes() {
    let problem = pose("(x, t) in box([0, 0], [1, 2]) as ends", &["u = 0 on ends"]);
    assert_eq!(problem.conditions()[0].place.whole_faces(), Some(problem.domain().spatial_faces()));
    let line = pose("x in ball([0], 2) - box([1], [5]) as cut", &["u = 0 on cut"]);
    assert_eq!((line.domain().is_box(), line.domain().bounds()), (true, &[(-2.0, 1.0)][..]));
    assert_eq!(points(&line, 0).coordinates(), [1.0]);
}

#[test]
fn listed_points_get_the_normal_of_their_part() {
    let file = |points: &str| {
        format!(
            "equation = 'lap(u)'\ndomain = '{PLATE}'\nconditions = ['dn(u) = 1 on holes']\n[points]\n{points}"
        )
    };
    crate::read(&file("boundary = [[1.3, 1.4], [3.25, 1]]\ninterior = [[2, 1]]"), &[]);
    assert!(
        crate::try_read(&file("boundary = [[0, 1]]"), &[])
            .unwrap_err()
            .contains("no condition holds")
    );
    assert!(
        crate::try_read(&file("interior = [[1, 1]]"), &[])
            .unwrap_err()
            .contains("outside the domain")
    );
    let problem = pose(PLATE, &["u = 0 on boundary"]);
    let listed = Points::from_rows(2, vec![3.25, 1.0]);
    let sample =
        pinn_geometry::assign_boundary(&[&problem.conditions()[0].place], &listed).unwrap();
    assert_eq!(sample.sets[0].normal(0), Some(&[-1.0, 0.0][..]));
}

#[test]
fn a_fault_in_the_domain_or_a_definition_names_its_line() {
    let file = |shape: &str, r: &str| {
        format!("equation = 'lap(u)'\ndomain = '(x, y) in {shape}'\n[define]\nR = '{r}'")
    };
    assert!(
        crate::try_read(&file("disk([0, 0], -R)", "1"), &[]).unwrap_err().starts_with("line 2")
    );
    assert!(
        crate::try_read(&file("disk([0, 0], R)", "2x"), &[]).unwrap_err().starts_with("line 4")
    );
}

#[test]
fn long_and_deep_shapes_fit_the_stack() {
    let deep = format!(
        "(x, y) in {}disk([0, 0], 1){}",
        "(".repeat(190),
        " + disk([0, 0], 1)) as a".repeat(190)
    );
    assert!(pose(&deep, &["u = 0 on a"]).domain().contains(&[0.6, 0.8]));
    assert_refused(
        &format!("(x, y) in {}disk([0, 0], 1)", "(".repeat(5000)),
        &[],
        "nested more than",
    );
    let long = format!("(x, y) in disk([0, 0], 1){}", " + box([0, 0], [1, 1])".repeat(5000));
    assert_refused(&long, &[], "more than 4096");
}

#[test]
fn a_file_may_round_a_point_of_a_curve_but_no_more() {
    let folder = tempfile::tempdir().unwrap();
    let read = |row: &str| {
        let path = folder.path().join("known.csv");
        std::fs::write(&path, format!("x,y,u\n{row},0\n")).unwrap();
        let file = format!(
            "equation = 'lap(u)'\ndomain = '(x, y) in disk([0, 0], 1)'\nreference = '{}'",
            path.display()
        );
        crate::try_read(&file, &[]).map(drop)
    };
    assert_eq!(
        (read("0.707107,0.707107"), read("0.70710682868957520,0.70710682868957520")),
        (Ok(()), Ok(()))
    );
    for row in ["0.707207,0.707107", "0.8,0.8"] {
        assert!(read(row).unwrap_err().contains("lies outside the domain"), "{row}");
    }
}
