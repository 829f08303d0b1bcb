//! The stand-in for the seminorm.

use pinn::Points;
use pinn::candle::Pairs;
use pinn_geometry::Rng;

use crate::assert_close;

pub fn random_points(dimension: usize, count: usize) -> Points {
    let mut rng = Rng::new(1, 0);
    Points::from_rows(dimension, (0..dimension * count).map(|_| rng.uniform()).collect())
}

fn stand_in(points: &Points, alpha: f64, v: impl Fn(&[f64]) -> f64) -> f64 {
    Pairs::new(points, alpha).squared_seminorm(|i| v(points.point(i)), |_, _| {})
}

#[test]
fn it_is_near_the_squared_seminorm_and_never_above() {
    let (line, square) = (random_points(1, 1000), random_points(2, 1000));
    for (found, exact) in [
        (stand_in(&line, 1.0, |x| (7.0 * x[0]).sin()), 49.0),
        (stand_in(&line, 0.5, |x| 12.0 * x[0] * x[0]), 512.0 / 3.0),
        (stand_in(&square, 1.0, |x| 3.0 * x[0] - 4.0 * x[1]), 25.0),
    ] {
        assert!([0.9 * exact, found, exact].is_sorted(), "{found} for {exact}");
    }
}

#[test]
fn each_point_meets_its_nearest_among_few_pairs() {
    let points = random_points(2, 300);
    let pairs = Pairs::new(&points, 1.0);
    let distance = |i, j| {
        (0..2).map(|axis| points.point(i)[axis] - points.point(j)[axis]).fold(0.0, f64::hypot)
    };
    for i in 0..300 {
        let others = (0..300).filter(|&j| j != i);
        let j = others.min_by(|&a, &b| distance(i, a).total_cmp(&distance(i, b))).unwrap();
        let pair =
            pairs.list().iter().find(|pair| [pair.0, pair.1] == [i.min(j) as u32, i.max(j) as u32]);
        assert_close(pair.unwrap().2, distance(i, j).recip(), 1e-12);
    }
    assert!(Pairs::new(&random_points(20, 500), 0.5).list().len() <= 7 * 500);
}

#[test]
fn fewer_than_two_distinct_points_give_zero() {
    for coordinates in [vec![], vec![0.5], vec![0.5; 4]] {
        assert_eq!(stand_in(&Points::from_rows(1, coordinates), 0.5, |x| x[0]), 0.0);
    }
    assert_eq!(stand_in(&Points::from_rows(1, vec![0.0, 0.0, 1.0]), 1.0, |x| 2.0 * x[0]), 4.0);
    assert!(stand_in(&random_points(1, 9), 1.0, |x| (x[0] - 0.5).sqrt()).is_nan());
}

#[test]
fn its_gradient_matches_differences() {
    let points = random_points(2, 20);
    let (pairs, mut gradient) = (Pairs::new(&points, 0.5), [0.0; 20]);
    let value = |i: usize| points.point(i)[0].exp();
    pairs.squared_seminorm(value, |i, part| gradient[i] += part);
    for (index, slope) in gradient.iter().enumerate() {
        let moved = |step: f64| {
            pairs.squared_seminorm(|i| value(i) + if i == index { step } else { 0.0 }, |_, _| {})
        };
        assert!(((moved(1e-6) - moved(-1e-6)) / 2e-6 - slope).abs() < 1e-6);
    }
}
