//! Points inside shapes and on their boundaries.

use pinn_geometry::{Points, Rng, Sampler};

use super::*;

const COUNT: usize = 4096;

fn inside(problem: &Problem) -> Points {
    problem.domain().sample(COUNT, Sampler::LowDiscrepancy, &mut Rng::new(1, 0))
}

fn on_boundary(problem: &Problem) -> Points {
    problem.conditions()[0].place.sample(COUNT, Sampler::LowDiscrepancy, &mut Rng::new(1, 0))
}

fn mean(points: &Points, of: impl Fn(&[f64]) -> f64) -> f64 {
    points.iter().map(of).sum::<f64>() / points.len() as f64
}

fn length(vector: &[f64]) -> f64 {
    vector.iter().copied().fold(0.0, f64::hypot)
}

/// The mean of `x . n / d`, which by the divergence theorem is the volume over the boundary's area.
fn thickness(points: &Points) -> f64 {
    let flux =
        |i| points.point(i).iter().zip(points.normal(i).unwrap()).map(|(x, n)| x * n).sum::<f64>();
    (0..points.len()).map(flux).sum::<f64>() / points.coordinates().len() as f64
}

/// `shape` over `x1`, `x2` and so on, with `0*` and `1*` for that number along all other axes.
fn in_dimension(dimension: usize, shape: &str) -> Problem {
    let names: Vec<_> = (1..=dimension).map(|axis| format!("x{axis}")).collect();
    let fill = |text: String, value: &str| {
        text.replace(&format!("{value}*"), &vec![value; dimension - 1].join(", "))
    };
    let shape = ["-1", "0", "1"].into_iter().fold(shape.to_owned(), fill);
    pose(&format!("({}) in {shape}", names.join(", ")), &["u = 0 on boundary"])
}

#[test]
fn boundary_points_follow_the_length_and_their_normals_point_out() {
    for (domain, area, perimeter) in catalogue() {
        let problem = pose(&domain, &["u = 0 on boundary"]);
        let points = on_boundary(&problem);
        assert_near(thickness(&points), area / perimeter, 5e-3, &domain);
        for (i, point) in points.iter().enumerate() {
            let normal = points.normal(i).unwrap();
            let beyond = |step: f64| [point[0] + step * normal[0], point[1] + step * normal[1]];
            assert_near(length(normal), 1.0, 1e-14, &domain);
            assert!(problem.conditions()[0].place.contains(point), "{domain}: {point:?}");
            let sides = [-1e-12, 1e-12].map(|step| problem.domain().contains(&beyond(step)));
            assert_eq!(sides, [true, false], "{domain}: {point:?}");
        }
    }
}

#[test]
fn a_grid_keeps_the_points_of_the_closed_shape() {
    let count = |domain: &str, per_axis| {
        let domain = pose(domain, &[]).domain().clone();
        domain
            .grid(per_axis)
            .points(0..usize::MAX)
            .iter()
            .filter(|point| domain.contains(point))
            .count()
    };
    // Gauss's circle problem: 81 whole points lie within 5 of the origin, 12 of them on the circle.
    assert_eq!(count("(x, y) in disk([0, 0], 5e-6)", 11), 81);
    assert_eq!(count("(x, y) in box([0, 0], [0.2, 0.2]) - box([0.1, 0.1], [0.2, 0.2])", 5), 21);
    assert_eq!(count("(x, y) in polygon([0, 0], [0.3, 0], [0, 0.7]), t in (0, 1)", 4), 40);
    for (domain, area, _) in catalogue() {
        let bounds = pose(&domain, &[]).domain().bounds().to_vec();
        let cell: f64 = bounds.iter().map(|(low, high)| (high - low) / 200.0).product();
        assert_near(count(&domain, 201) as f64 * cell, area, 0.05, &domain);
    }
}

#[test]
fn every_sampler_gives_the_count_and_the_centroid() {
    let problem = pose(ELL, &[]);
    for sampler in Sampler::ALL {
        let points = problem.domain().sample(COUNT, sampler, &mut Rng::new(3, 0));
        assert_eq!(points.len(), COUNT);
        assert!(points.iter().all(|p| p[0].min(p[1]) < 1.0 && problem.domain().is_inside(p)));
        assert_near(mean(&points, |p| p[0]), 5.0 / 6.0, 0.03, &sampler.to_string());
    }
}

#[test]
fn units_do_not_matter() {
    let at = |size: f64| {
        let domain = "(x, y) in polygon([0, 0], [3*L, 0], [0, 4*L]) - disk([L, L], L/2) - box([2*L, 0], [3*L, L/3])";
        let problem = pose(&domain.replace('L', &format!("{size:e}")), &["u = 0 on boundary"]);
        [inside(&problem), on_boundary(&problem)].map(|points| mean(&points, length) / size)
    };
    for size in [1e-6, 1e-100, 1e9] {
        at(size)
            .into_iter()
            .zip(at(1.0))
            .for_each(|(a, b)| assert_near(a, b, 1e-9, "mean distance"));
    }
}

#[test]
fn balls_of_any_dimension_are_uniform() {
    for dimension in [3, 4, 5, 10, 51] {
        let (d, ball) = (dimension as f64, in_dimension(dimension, "ball([0, 0*], 2)"));
        let (inside, boundary) = (inside(&ball), on_boundary(&ball));
        assert_near(mean(&inside, length), 2.0 * d / (d + 1.0), 1e-3, "radius");
        assert_near(thickness(&boundary), 2.0 / d, 1e-12, "sphere");
        for axis in [0, dimension / 2, dimension - 1] {
            assert_near(mean(&inside, |p| p[axis].powi(2)), 4.0 / (d + 2.0), 0.06, "second moment");
            assert_near(
                mean(&boundary, |p| p[axis].powi(4)),
                48.0 / (d * (d + 2.0)),
                0.15,
                "fourth moment",
            );
        }
    }
}

#[test]
fn parts_and_unions_of_balls_need_no_luck() {
    // The ball of radius 1 has volume pi^10/10! in 20 dimensions, and 2^19 9! pi^9 / 19! in 19.
    let factorial = |n: u32| (1..=n).map(f64::from).product::<f64>();
    let (volume, section) =
        (PI.powi(10) / factorial(10), 2f64.powi(19) * factorial(9) * PI.powi(9) / factorial(19));
    let half = in_dimension(20, "ball([0, 0*], 1) & box([0, -1*], [1, 1*])");
    assert_near(
        thickness(&on_boundary(&half)),
        volume / (20.0 * volume + 2.0 * section),
        1e-3,
        "half",
    );
    let orthant = in_dimension(20, "ball([0, 0*], 1) & box([0, 0*], [1, 1*])");
    assert!(inside(&orthant).coordinates().iter().all(|&x| x > 0.0));
    assert_near(
        thickness(&on_boundary(&orthant)),
        volume / (20.0 * volume + 40.0 * section),
        1e-2,
        "orthant",
    );
    let pair = in_dimension(20, "ball([0, 0*], 1) + ball([0.1, 0*], 1)");
    assert_near(mean(&inside(&pair), |p| p[0]), 0.05, 0.2, "centroid");
}

#[test]
fn thin_shapes_need_no_luck() {
    let ring = inside(&pose("(x, y) in disk([0, 0], 1) - disk([0, 0], 1 - 1e-9)", &[]));
    assert!(ring.iter().all(|p| (1.0 - 1e-9..1.0).contains(&length(p))));
    let band = inside(&pose("(x, y) in polygon([0, 0], [1e-4, 0], [1 + 1e-4, 1], [1, 1])", &[]));
    assert!(band.iter().all(|p| (0.0..1e-4).contains(&(p[0] - p[1]))));
    assert_near(mean(&band, |p| p[1]), 0.5, 0.03, "band");
    let frame = inside(&pose("(x, y) in box([0, 0], [1, 1]) - box([1e-7, 1e-7], [1, 1])", &[]));
    assert_near(mean(&frame, |p| p[0]), 0.25, 0.02, "frame");
    let specks = inside(&pose("(x, y) in disk([0, 0], 1e-5) + disk([1, 1], 2e-5)", &[]));
    assert_near(mean(&specks, |p| p[0]), 0.8, 0.01, "specks");
}

#[test]
fn a_small_cap_of_a_large_sphere_is_found() {
    let domain = "(x, y, z) in box([0, 0, 0], [1, 1, 1]) - ball([0.5, 0.5, 1000.5], 1000) as lid";
    let lid = on_boundary(&pose(domain, &["u = 0 on lid"]));
    assert_near(mean(&lid, |p| p[0] * p[0]), 1.0 / 3.0, 0.02, "moment");
    assert!(lid.normal(0).unwrap()[2] > 0.999);
}

#[test]
fn each_of_a_hundred_holes_gets_points() {
    let hole = |i: usize| format!(" - disk([{}.5, {}.5], 0.01) as holes", i / 10, i % 10);
    let domain =
        format!("(x, y) in box([0, 0], [10, 10]){}", (0..100).map(hole).collect::<String>());
    let problem = pose(&domain, &["u = 0 on boundary", "u = 1 on holes"]);
    assert_near(
        thickness(&on_boundary(&problem)),
        (100.0 - 0.01 * PI) / (40.0 + 2.0 * PI),
        0.02,
        "plate",
    );
    let mut counts = [0; 100];
    let points = problem.conditions()[1].place.sample_each_face(20, 0);
    points.iter().for_each(|p| counts[10 * p[0] as usize + p[1] as usize] += 1);
    assert!(counts.iter().all(|count| (8..20).contains(count)), "{counts:?}");
}

#[test]
fn products_and_solids_have_their_areas() {
    let solids = [
        ("(x, y) in disk([0, 0], 1), z in (0, 3)", 3.0 * PI / (8.0 * PI)),
        ("(x, y, z) in ball([0, 0, 0], 1) & box([-2, -2, 0], [2, 2, 2])", 2.0 / 9.0),
        ("(x, y, z) in box([0, 0, 0], [2, 2, 2]) - box([1, 1, 1], [2, 2, 2])", 7.0 / 24.0),
        (
            "(x, y, z) in box([0, 0, 0], [2, 2, 2]) - ball([0, 0, 0], 1)",
            (8.0 - PI / 6.0) / (24.0 - PI / 4.0),
        ),
        ("(x, y) in disk([0, 0], 1), (z, w) in polygon([0, 0], [4, 0], [0, 3])", 0.25),
    ];
    for (domain, expected) in solids {
        assert_near(
            thickness(&on_boundary(&pose(domain, &["u = 0 on boundary"]))),
            expected,
            0.01,
            domain,
        );
    }
}

/// The centres of `count` by `count` cells of the unit square.
fn lattice(count: usize) -> impl Iterator<Item = [f64; 2]> {
    let centre = move |index: usize| (index as f64 + 0.5) / count as f64;
    (0..count * count).map(move |index| [centre(index / count), centre(index % count)])
}

#[test]
fn a_point_among_many_holes_is_placed_by_the_nearest() {
    let holes: String = lattice(16).map(|[x, y]| format!(" - disk([{x}, {y}], 1/64)")).collect();
    let problem = pose(&format!("(x, y) in box([0, 0], [1, 1]){holes}"), &["u = 0 on boundary"]);
    for point in lattice(101) {
        let gap = length(&point.map(|x| (16.0 * x).fract() - 0.5));
        assert_eq!(problem.domain().contains(&point), gap >= 0.25, "{point:?}");
    }
    for point in on_boundary(&problem).iter() {
        assert!(
            problem.domain().contains(point) && !problem.domain().is_inside(point),
            "{point:?}"
        );
    }
}

#[test]
fn a_point_is_in_a_saw_if_it_is_below_the_teeth() {
    let teeth: String = (0..=128).map(|x| format!(", [{x}, {}]", 8 + 56 * (x % 2))).collect();
    let problem = pose(&format!("(x, y) in polygon([128, 0], [0, 0]{teeth})"), &[]);
    for point in lattice(101).map(|[x, y]| [128.0 * x, 64.0 * y]) {
        let top = 64.0 - 56.0 * (point[0] % 2.0 - 1.0).abs();
        assert_eq!(problem.domain().contains(&point), point[1] <= top, "{point:?}");
    }
}

#[test]
fn a_lone_ball_bounds_all_over_or_nowhere() {
    let shape =
        "ball([0, 0, 0], 4) - ball([2, 0, 0], 1) + ball([-2, 0, 0], 1) - ball([9, 0, 0], 1)";
    let problem = pose(&format!("(x, y, z) in {shape}"), &["u = 0 on boundary"]);
    assert_near(thickness(&on_boundary(&problem)), (64.0 - 1.0) / 3.0 / (16.0 + 1.0), 0.01, shape);
}
