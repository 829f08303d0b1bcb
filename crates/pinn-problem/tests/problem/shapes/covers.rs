//! Charts and coverage, on which proofs rest.

use pinn_expr::{Graph, Tape, Variable};
use pinn_geometry::{Chart, Overlap, Place, Rng, coverage};
use pinn_interval::Interval;

use super::*;

/// A cell that a chart does not rule out: the image of its centre, and its measure.
struct Kept {
    point: Vec<f64>,
    normal: Vec<f64>,
    measure: f64,
    is_whole: bool,
}

/// The cells of `charts`, halved `depth` times unless that settles them earlier and `merges`.
fn kept(graph: &mut Graph, charts: &[Chart], depth: usize, merges: bool) -> Vec<Kept> {
    let mut kept = Vec::new();
    for chart in charts {
        let (count, dimension) = (chart.parameters.len(), chart.coordinates.len());
        let slots: Vec<_> = (0..count).map(|i| graph.variable(Variable::Slot(i))).collect();
        let tape = Tape::new(
            graph,
            &slots,
            &[chart.coordinates.clone(), chart.normal.clone().unwrap_or_default()].concat(),
        );
        let mut pending = vec![(chart.parameters.clone(), 0)];
        while let Some((cell, level)) = pending.pop() {
            let overlap = chart.overlap(&cell);
            if overlap == Overlap::None {
                continue;
            }
            let with = |axis: usize, span| [&cell[..axis], &[span], &cell[axis + 1..]].concat();
            if level < depth && count > 0 && !(merges && overlap == Overlap::Whole) {
                pending.extend(
                    cell[level % count]
                        .halves()
                        .unwrap()
                        .map(|half| (with(level % count, half), level + 1)),
                );
                continue;
            }
            let image = |cell: &[Interval]| {
                tape.values(&cell.iter().map(|span| span.middle()).collect::<Vec<_>>())
            };
            let side = |axis: usize| {
                let [a, b] = [cell[axis].lower(), cell[axis].upper()]
                    .map(|end| image(&with(axis, Interval::point(end))));
                (0..dimension).map(|i| a[i] - b[i]).fold(0.0, f64::hypot)
            };
            let (mut point, measure) = (image(&cell), (0..count).map(side).product());
            kept.push(Kept {
                normal: point.split_off(dimension),
                point,
                measure,
                is_whole: overlap == Overlap::Whole,
            });
        }
    }
    kept
}

fn of_place(problem: &Problem, condition: usize, depth: usize) -> Vec<Kept> {
    let mut graph = problem.graph().clone();
    let charts = problem.conditions()[condition].place.charts(&mut graph);
    kept(&mut graph, &charts, depth, false)
}

fn of_domain(problem: &Problem, depth: usize) -> Vec<Kept> {
    let mut graph = problem.graph().clone();
    let charts = problem.domain().charts(&mut graph);
    kept(&mut graph, &charts, depth, true)
}

/// The measure lies between that of the whole cells and that of all, which are close.
#[track_caller]
fn assert_brackets(cells: &[Kept], exact: f64, gap: f64, what: &str) {
    let [inner, outer] = [true, false]
        .map(|whole| cells.iter().filter(|c| c.is_whole || !whole).map(|c| c.measure).sum::<f64>());
    let holds = inner <= exact * (1.0 + 1e-9) && exact * (1.0 - 1e-5) <= outer;
    assert!(holds && outer - inner <= gap * exact, "{what}: {exact} against {inner} to {outer}");
}

/// The description and the holders of each region, and whether they are exact.
fn regions(domain: &str, conditions: &[&str]) -> (Vec<(String, Vec<usize>)>, bool) {
    let problem = pose(domain, conditions);
    let places: Vec<&Place> = problem.conditions().iter().map(|c| &c.place).collect();
    let found = coverage(&mut problem.graph().clone(), problem.domain(), &places);
    let regions =
        found.regions.iter().map(|r| (r.describe(&problem.names().coordinates), r.holders.clone()));
    (regions.collect(), found.is_exact)
}

fn is_held_once(domain: &str, conditions: &[&str]) -> bool {
    let (regions, is_exact) = regions(domain, conditions);
    is_exact && regions.iter().all(|region| region.1.len() == 1)
}

#[test]
fn charts_bracket_areas_and_perimeters_and_stay_close() {
    for (domain, area, perimeter) in catalogue() {
        let problem = pose(&domain, &["u = 0 on boundary"]);
        let (inside, boundary) = (of_domain(&problem, 16), of_place(&problem, 0, 11));
        assert_brackets(&inside, area, 0.2, &domain);
        assert_brackets(&boundary, perimeter, 0.02, &domain);
        let flux =
            |c: &Kept| c.measure * (c.point[0] * c.normal[0] + c.point[1] * c.normal[1]) / 2.0;
        assert_near(boundary.iter().map(flux).sum(), area, 0.02, &domain);
        for cell in inside.iter().chain(&boundary) {
            let ends = cell.point.iter().zip(problem.domain().bounds());
            let held: Vec<_> = ends.map(|(x, &(low, high))| x.clamp(low, high)).collect();
            let is_close = held.iter().zip(&cell.point).all(|(a, b)| (a - b).abs() < 0.01);
            assert!(
                is_close && problem.domain().comes_within(&held, &[0.04; 2]),
                "{domain}: {:?}",
                cell.point
            );
        }
        assert!(is_held_once(&domain, &["u = 0 on boundary"]), "{domain}");
    }
}

#[test]
fn a_ball_that_touches_what_removes_it_leaves_no_stray_point() {
    let problem =
        pose("(x, y) in disk([0, 0], 1) - box([0, -0.5], [1, 0.5])", &["u = 0 on boundary"]);
    let cells = of_domain(&problem, 14).into_iter().chain(of_place(&problem, 0, 9));
    assert!(cells.into_iter().all(|cell| cell.point[0] < 0.1 || cell.point[1].abs() > 0.4));
}

#[test]
fn random_boxes_agree_with_their_pixels() {
    let mut rng = Rng::new(5, 0);
    for _ in 0..60 {
        let (mut text, mut pixels) = (String::new(), [[false; 6]; 6]);
        for step in 0..5 {
            let [(a, b), (c, d)] = [(); 2].map(|()| {
                let low = 1 + rng.below(4);
                (low, low + 1 + rng.below(5 - low))
            });
            let operator =
                if step == 0 { "" } else { ["+", "+", "+", "-", "-", "&"][rng.below(6)] };
            text += &match rng.below(2) {
                0 => format!(" {operator} box([{a}/10, {c}/10], [{b}/10, {d}/10])"),
                _ => format!(
                    " {operator} polygon([{a}/10, {c}/10], [{a}/10, {d}/10], [{b}/10, {d}/10], [{b}/10, {c}/10])"
                ),
            };
            for (i, j) in (0..36).map(|n| (n / 6, n % 6)) {
                let (was, is) = (pixels[i][j], (a..b).contains(&i) && (c..d).contains(&j));
                pixels[i][j] = match operator {
                    "-" => was && !is,
                    "&" => was && is,
                    _ => was || is,
                };
            }
        }
        let area = pixels.iter().flatten().filter(|&&pixel| pixel).count() as f64 / 100.0;
        let edges = |(i, j): (usize, usize)| {
            [pixels[i + 1][j], pixels[i][j + 1]].iter().filter(|&&p| p != pixels[i][j]).count()
        };
        let perimeter = (0..25).map(|n| edges((n / 5, n % 5))).sum::<usize>() as f64 / 10.0;
        let Ok(problem) = try_pose(&format!("(x, y) in{text}"), &["u = 0 on boundary"]) else {
            assert_eq!(area, 0.0, "{text}");
            continue;
        };
        assert_brackets(&of_domain(&problem, 14), area, 0.3, &text);
        assert_brackets(&of_place(&problem, 0, 8), perimeter, 0.1, &text);
        let cells = pinn_geometry::Cell::of_place(&problem.conditions()[0].place);
        let lengths = cells.iter().flat_map(|cell| cell.spans().iter().map(|span| span.1 - span.0));
        assert_near(lengths.sum(), perimeter, 1e-12, &text);
    }
}

#[test]
fn charts_of_spheres_cylinders_and_pins() {
    let sphere = of_place(&pose("(x, y, z) in ball([1, 2, 3], 2)", &["u = 0 on boundary"]), 0, 12);
    assert_near(sphere.iter().map(|cell| cell.measure).sum(), 16.0 * PI, 1e-3, "sphere");
    let can = pose(
        "(x, y) in disk([0, 0], 1), z in (0, 2)",
        &["u = 0 on z = 2", "u(x=0.6, y=0.8, z=1) = 0"],
    );
    assert_brackets(&of_place(&can, 0, 12), PI, 0.1, "lid");
    let pin = &of_place(&can, 1, 0)[0];
    assert_eq!(
        (&pin.point[..], &pin.normal[..], pin.is_whole),
        (&[0.6, 0.8, 1.0][..], &[0.6, 0.8, 0.0][..], true)
    );
}

#[test]
fn a_filter_narrows_the_charts_and_leaves_no_lone_point() {
    let conditions =
        ["u = 0 on x = 0 where y < 0.3", "u = 1 on x = 0 where 0.3 < y < 0.6", "u = 2 on rest"];
    let problem = pose("x in (0, 1), y in (0, 1)", &conditions);
    assert_brackets(&of_place(&problem, 1, 10), 0.3, 0.01, "middle");
    assert!(
        of_place(&problem, 2, 10).iter().all(|cell| cell.point[0] > 0.0 || cell.point[1] > 0.59)
    );
    let arc = pose("(x, y) in disk([0, 0], 2)", &["u = 0 on boundary where y > 1"]);
    assert_brackets(&of_place(&arc, 0, 11), 4.0 * PI / 3.0, 0.01, "arc");
}

#[test]
fn a_sliver_without_a_condition_is_never_overlooked() {
    for domain in ["x in (0, 1), y in (0, 1)", "(x, y) in disk([0, 0], 1)", ELL] {
        let split = |a: &str, b: &str| {
            is_held_once(
                domain,
                &[&format!("u = 0 on boundary where {a}"), &format!("u = 1 on boundary where {b}")],
            )
        };
        assert!(split("y < 0.5", "y > 0.5") && split("x + y <= 0.7", "0.7 < x + y"), "{domain}");
        assert!(
            !split("y < 0.5", "y > 0.5000001") && !split("y < 0.5", "y > 0.5 + 1e-30"),
            "{domain}"
        );
        assert!(
            !split("y < 0.5 + 1e-30", "y > 0.5") && !split("x + y < 0.7", "x + y > 0.7 + 1e-12"),
            "{domain}"
        );
        // This operand is 0.5 all along a sliver.
        let level = "max(y - 1e-9, min(y, 0.5))";
        assert!(!split(&format!("{level} < 0.5"), &format!("{level} > 0.5")), "{domain}");
        assert!(
            is_held_once(domain, &["u = 0 on boundary where sin(9*x) > y", "u = 1 on rest"]),
            "{domain}"
        );
    }
    // The test fails on all of the face y = 1.
    assert!(!is_held_once("x in (0, 1), y in (0, 1)", &["u = 0 on boundary where y < 1"]));
}

#[test]
fn walls_that_agree_only_up_to_rounding_are_one_but_not_exact() {
    let domain = |at: &str| format!("(x, y) in box([0, 0], [1/3, 1]) + box([{at}, 0], [1, 1])");
    assert!(is_held_once(&domain("2/6"), &["u = 0 on boundary"]));
    let (found, is_exact) = regions(&domain("0.3333333333333334"), &["u = 0 on boundary"]);
    assert_eq!((found.len(), is_exact), (6, false));
}

#[test]
fn faces_are_equal_only_if_that_is_proved() {
    let equal = |domain: &str| [0, 1].map(|axis| pose(domain, &[]).domain().has_equal_faces(axis));
    assert_eq!(equal(PLATE), [true, true]);
    assert_eq!(equal("x in (0, 1), (y, z) in disk([0, 0], 1)"), [true, false]);
    assert_eq!(
        equal("(x, y) in box([0, 0], [2, 2]) - disk([0, 1], 0.5) - disk([2, 1], 0.5 + 1e-9)"),
        [false, true]
    );
}

#[test]
fn regions_are_told_in_words() {
    let told = |domain: &str, conditions: &[&str]| {
        let (regions, is_exact) = regions(domain, conditions);
        assert!(is_exact, "{domain}");
        regions
            .iter()
            .map(|(words, holders)| format!("{words} {holders:?}"))
            .collect::<Vec<_>>()
            .join("; ")
    };
    assert_eq!(
        told(PLATE, &["u = 0 on holes or x = 4"]),
        "x = 0 []; x = 4 [0]; y = 0 []; y = 2 []; holes [0]"
    );
    assert_eq!(
        told(
            "(x, y) in polygon([0, 0], [1, 2], [0, 2]), t in (0, 1)",
            &["u = 0 on t = 0", "u = 0 on x = 0"]
        ),
        "t = 0 [0]; t = 1 []; the edge from (0, 0) to (1, 2) []; y = 2 []; x = 0 [1]"
    );
    assert_eq!(
        told("(x, y) in disk([0, 0], 1) & box([-2, 0], [2, 2])", &["u = 0 on y = 0 where x < 0.4"]),
        "the circle of radius 1 about (0, 0) []; part of y = 0 near x = 0.7 []; part of y = 0 near x = -0.3 [0]"
    );
}
