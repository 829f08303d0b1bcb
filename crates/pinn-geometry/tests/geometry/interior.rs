use pinn_expr::Graph;
use pinn_geometry::{Domain, DomainError, Points, Rng, Sampler};

use crate::{Scene, literal, rng};

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

#[test]
fn the_generator_has_the_right_moments() {
    let mut rng = rng();
    let n = 200_000;
    assert!((mean((0..n).map(|_| rng.uniform().powi(2))) - 1.0 / 3.0).abs() < 3e-3);
    assert!(mean((0..n).map(|_| rng.normal())).abs() < 1e-2);
    assert!((mean((0..n).map(|_| rng.normal().powi(4))) - 3.0).abs() < 0.1);
    assert!((mean((0..n).map(|_| rng.below(7) as f64)) - 3.0).abs() < 2e-2);
}

#[test]
fn samples_depend_on_seed_and_stream_alone() {
    let domain = Scene::new(&[(0.0, 1.0); 2]).domain;
    for sampler in [Sampler::Uniform, Sampler::LowDiscrepancy] {
        let draw = |seed, stream| domain.sample(9, sampler, &mut Rng::new(seed, stream));
        assert_eq!(draw(1, 2), draw(1, 2));
        for other in [draw(2, 1), draw(1, 3), draw(0, 2)] {
            assert_ne!(draw(1, 2), other);
        }
    }
}

#[test]
fn samples_have_the_exact_count_and_stay_strictly_inside() {
    let bounds = [(0.0, 1e-200), (-1e300, 1e300), (1e9, 1e9 + 1e-5)];
    let domain = Scene::new(&bounds).domain;
    for sampler in Sampler::ALL {
        for count in [0, 1, 2, 7, 1000] {
            let points = domain.sample(count, sampler, &mut rng());
            assert_eq!(points.len(), count);
            for point in points.iter() {
                assert!(point.iter().zip(bounds).all(|(&x, (low, high))| low < x && x < high));
            }
        }
        assert_eq!(sampler.to_string().parse(), Ok(sampler));
    }
}

#[test]
fn the_grid_sampler_gives_cell_midpoints() {
    let grid = |bounds, count| Scene::new(bounds).domain.sample(count, Sampler::Grid, &mut rng());
    assert_eq!(grid(&[(0.0, 1.0)], 4).coordinates(), [0.125, 0.375, 0.625, 0.875]);
    let square = grid(&[(0.0, 4.0), (0.0, 8.0)], 4);
    assert_eq!(square.coordinates(), [1.0, 2.0, 1.0, 6.0, 3.0, 2.0, 3.0, 6.0]);
    // Cells of equal volume integrate a bilinear function exactly, whatever the count.
    for count in [3, 10, 97] {
        let points = grid(&[(0.0, 1.0); 3], count);
        assert!((mean(points.iter().map(|p| p[0] * p[1] * p[2])) - 0.125).abs() < 1e-14);
    }
}

#[test]
fn the_default_sampler_puts_one_point_in_each_cell() {
    let points =
        Scene::new(&[(0.0, 8.0), (0.0, 9.0)]).domain.sample(72, <_>::default(), &mut rng());
    let mut cells: Vec<_> = points.iter().map(|p| 9 * p[0] as usize + p[1] as usize).collect();
    cells.sort_unstable();
    assert_eq!(cells, (0..72).collect::<Vec<_>>());
}

#[test]
fn the_default_sampler_has_uncorrelated_axes_in_200_dimensions() {
    let points = Scene::new(&[(-1.0, 1.0); 200]).domain.sample(1000, <_>::default(), &mut rng());
    for axis in 1..200 {
        // Independent points have a standard error of 1/sqrt(1000) = 0.032.
        assert!(mean(points.iter().map(|p| 3.0 * p[axis - 1] * p[axis])).abs() < 0.13);
        assert!(mean(points.iter().map(|p| p[axis])).abs() < 0.05);
    }
}

#[test]
fn a_closed_grid_has_exact_ends_and_is_made_on_demand() {
    let grid = Scene::new(&[(0.1, 0.3), (-1.0, 1.0)]).domain.grid(3);
    assert_eq!(grid.len(), Some(9));
    assert_eq!(grid.points(0..2).coordinates(), [0.1, -1.0, 0.1, 0.0]);
    assert_eq!(grid.points(8..100).coordinates(), [0.3, 1.0]);
    let huge = Scene::new(&[(0.0, 9.0); 50]).domain.grid(10);
    assert_eq!(huge.len(), None);
    assert_eq!(huge.points(123..124).point(0)[46..], [0.0, 1.0, 2.0, 3.0]);
}

#[test]
fn containment_is_relative_to_the_size() {
    for size in [1e-9, 1.0, 1e9] {
        let domain = Scene::new(&[(0.0, size)]).domain;
        assert!(domain.contains(&[0.0]) && domain.contains(&[size.next_up()]));
        assert!(!domain.contains(&[-1e-12 * size]) && !domain.contains(&[f64::NAN]));
        assert!(!domain.contains(&[0.0, 0.0]));
    }
}

#[test]
fn unusable_intervals_are_refused() {
    let error = |low, high| {
        let mut graph = Graph::new();
        let interval = (literal(&mut graph, low), literal(&mut graph, high));
        Domain::new(&graph, vec![interval], None).unwrap_err()
    };
    assert_eq!(error(1.0, 0.0), DomainError::NoLength(0));
    assert_eq!(error(-1e308, 1e308), DomainError::NoLength(0));
    assert_eq!(error(1e16, 1e16 + 2.0), DomainError::Unresolved(0));
}

#[test]
fn normals_stay_with_their_points() {
    let mut points = Points::from_rows(1, vec![0.5]);
    points.push_with_normal(&[1.0], Some(&[1.0]));
    points.push(&[0.7]);
    points.extend(&points.slice(1..2));
    let normals: Vec<_> = (0..4).map(|i| points.normal(i).map(|normal| normal[0])).collect();
    assert_eq!(normals, [None, Some(1.0), None, Some(1.0)]);
}
