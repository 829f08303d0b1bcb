//! Branch and bound.

use pinn_interval::{Goal, Interval, Supremum, supremum};

const GOAL: Goal = Goal { relative_gap: 1e-3, enough: 0.0, cells: 10_000 };
const UNIT: Interval = Interval::new(0.0, 1.0);

/// `1/(1 + (distance/1e-6)^2)`, which is 1 at a point that no grid meets.
fn spike(goal: Goal) -> Supremum {
    supremum(&[UNIT, UNIT], goal, |cell| {
        let offset =
            |i: usize, at| ((cell[i] - Interval::point(at)) * Interval::point(1e6)).powi(2);
        Interval::ONE / (Interval::ONE + offset(0, 0.50025) + offset(1, 0.3))
    })
}

#[test]
fn finds_a_hidden_spike() {
    let peak = spike(GOAL);
    assert!(0.999 <= peak.lower && peak.lower <= 1.0 && (1.0..1.001).contains(&peak.upper));
    assert!((peak.at[0] - 0.50025).abs() < 1e-6 && peak.cells < GOAL.cells);
}

#[test]
fn is_valid_whenever_it_stops() {
    for cells in 0..100 {
        let peak = spike(Goal { cells, ..GOAL });
        assert!(peak.lower <= 1.0 && 1.0 <= peak.upper && peak.cells <= cells.max(1));
    }
    assert_eq!(spike(Goal { enough: 2.0, ..GOAL }).cells, 1);
}

#[test]
fn does_not_depend_on_the_threads() {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| spike(GOAL))
    };
    assert_eq!(on(1), on(5));
}

#[test]
fn one_undefined_point_leaves_no_upper_bound() {
    let hole = |cell: &[Interval]| Interval::ZERO / (cell[0] - Interval::point(0.3));
    assert_eq!(supremum(&[UNIT], GOAL, hole).upper, f64::INFINITY);
}
