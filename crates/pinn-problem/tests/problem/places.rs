use pinn_geometry::{End, Face, Rng, Sampler};

use crate::{LINE, ROD, SQUARE, read};

fn faces(text: &str, overrides: &[&str]) -> Vec<Option<Vec<Face>>> {
    read(text, overrides).conditions().iter().map(|c| c.place.whole_faces()).collect()
}

fn low(axis: usize) -> Face {
    Face { axis, end: End::Low }
}

fn high(axis: usize) -> Face {
    Face { axis, end: End::High }
}

#[test]
fn the_boundary_and_the_rest_are_spatial() {
    let conditions = r#"conditions=["u = 0 on rest", "u(x, 0) = 0", "u_x(x=1) = 0"]"#;
    assert_eq!(faces(ROD, &[conditions]), [low(0), low(1), high(0)].map(|face| Some(vec![face])));
    assert_eq!(faces(ROD, &["conditions=u = 0 on boundary"]), [Some(vec![low(0), high(0)])]);
    let joined = faces(ROD, &["conditions=u = 0 on t = 2 or x = 1 or rest"]);
    assert_eq!(joined, [Some(vec![low(0), high(0), high(1)])]);
}

#[test]
fn ends_are_found_in_any_units() {
    for length in ["1e-9", "pi", "6e12"] {
        let conditions = r#"conditions=["u(0) = 0", "u(sqrt(L)^2) = 0"]"#;
        let found = faces(LINE, &["domain=x in (0, L)", &format!("define.L={length}"), conditions]);
        assert_eq!(found, [Some(vec![low(0)]), Some(vec![high(0)])]);
    }
}

#[test]
fn the_rest_leaves_out_filtered_parts_but_not_pinned_points() {
    let conditions =
        r#"conditions=["u = 0 on rest", "u = 1 on x = 0 where y > 0.5", "u(x=1, y=0.5) = 0"]"#;
    let problem = read(SQUARE, &[conditions]);
    let points = problem.conditions()[0].place.sample(70, Sampler::Grid, &mut Rng::new(0, 0));
    let left: Vec<_> = points.iter().filter(|p| p[0] == 0.0).map(|p| p[1]).collect();
    assert!(left.len() == 10 && left.iter().all(|&y| y < 0.5));
    assert_eq!(points.iter().filter(|p| p[0] == 1.0).count(), 20);
    assert!(problem.conditions()[2].place.is_pinned());
}

#[test]
fn an_inner_point_of_a_line_is_pinned_apart_from_the_ends() {
    let problem = read(LINE, &["conditions=u = 0 on x = 0 or x = 0.5"]);
    let [end, pin] = problem.conditions() else { panic!("expected two conditions") };
    assert_eq!(end.place.whole_faces(), Some(vec![low(0)]));
    assert!(pin.place.is_pinned() && pin.place.is_finite());
    assert_eq!(pin.place.probes(9, &mut Rng::new(0, 0)).coordinates(), [0.5]);
}

#[test]
fn periodic_faces_leave_the_boundary_and_the_rest() {
    for place in ["boundary", "rest"] {
        let conditions = format!(r#"conditions=["u = 0 on {place}", "periodic in x"]"#);
        assert_eq!(faces(SQUARE, &[&conditions]), [Some(vec![low(1), high(1)])]);
    }
}

#[test]
fn periodic_axes_match_what_the_equations_leave_open() {
    let system = [
        r#"unknowns=["u", "p"]"#,
        r#"equation=["u_t + u_xxx + p_xt", "p - u"]"#,
        r#"conditions=["[u, p] = 0 on x = 0 and t = 1", "periodic in t and x", "u(x=0.5) = 0"]"#,
    ];
    let problem = read(ROD, &system);
    let found = problem.periodic().iter().map(|periodic| {
        let print = |&expr| problem.graph().print(expr, problem.names());
        assert_eq!(periodic.place.whole_faces(), Some(vec![low(periodic.axis)]));
        let matched: Vec<_> = periodic.matched.iter().map(print).collect();
        (periodic.axis, periodic.position, matched.join(" "))
    });
    let expected = [(1, 2, "u p".to_owned()), (0, 2, "u u_x u_xx p".to_owned())];
    assert_eq!(found.collect::<Vec<_>>(), expected);
    assert_eq!(problem.conditions().len(), 3);
}

#[test]
fn an_end_of_a_periodic_line_is_a_pinned_point() {
    let problem = read(LINE, &[r#"conditions=["periodic in x", "u(1) = 0"]"#]);
    let place = &problem.conditions()[0].place;
    assert!(place.is_pinned());
    assert_eq!(place.probes(9, &mut Rng::new(0, 0)).coordinates(), [1.0]);
    assert_eq!(
        (&*problem.periodic()[0].name, problem.periodic()[0].position),
        ("periodic in x", 0)
    );
}
