//! What holds for every trial function.

use pinn::{Losses, Points, Problem, ProblemBuilder, Sampler};
use pinn_loss::{Cover, Region};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::pairs::random_points;
use crate::{LINE, SQUARE, assert_close, losses, on_line, population, solution};

/// A problem whose solution is `x^3`, on a line or a square.
fn problem(dimension: usize, has_density: bool) -> ProblemBuilder {
    let builder = Problem::builder("-lap(u) = -6*x").domain([LINE, SQUARE][dimension - 1]);
    let builder = builder.condition("u = x^3 on boundary").interior(20).boundary(12);
    if has_density { builder.residual_density("1 + x").boundary_density("2 - x") } else { builder }
}

/// That problem, and a formula for the error of a trial function.
fn cases() -> impl Strategy<Value = (ProblemBuilder, String)> {
    (1..=2usize, any::<bool>(), -2.0..2.0, 0.5..4.0).prop_map(
        |(dimension, has_density, a, k): (_, _, f64, f64)| {
            let across = ["1", "y"][dimension - 1];
            (problem(dimension, has_density), format!("({a:.2}*x^2 + sin({k:.2}*x + {across}))"))
        },
    )
}

fn value(losses: &Losses) -> f64 {
    losses.population.value().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn they_vanish_at_the_solution_and_are_quadratic_around_it((builder, error) in cases(), factor in 1..9) {
        let at = |factor| losses(builder.clone().holder_residual_weight(1), &format!("x^3 + {factor}*{error}"));
        let (exact, unit, scaled) = (at(0), at(1), at(factor));
        prop_assert!(exact.empirical < 1e-28 && value(&exact) == 0.0 && exact.regularized.lower > 30.0);
        prop_assert!(unit.empirical > 0.0 && value(&unit) > 0.0);
        assert_close(scaled.empirical, f64::from(factor * factor) * unit.empirical, 1e-12);
        assert_close(value(&scaled), f64::from(factor * factor) * value(&unit), 1e-9);
    }

    #[test]
    fn they_are_affine_in_each_weight((builder, error) in cases(), step in 0.1..5.0f64) {
        for key in ["residual_weight", "boundary_weight", "holder_residual_weight", "holder_boundary_weight"] {
            let [a, b, c] = [1.0, 2.0, 3.0].map(|k: f64| {
                let found = losses(builder.clone().set(&format!("loss.{key}"), &(k * step).to_string()), &error);
                assert!([0.0, found.empirical, found.regularized.lower, found.regularized.upper].is_sorted());
                assert_eq!(found.regularized.upper == found.empirical, found.penalty.interior + found.penalty.boundary == 0.0);
                [found.empirical, value(&found), found.regularized.lower]
            });
            (0..3).for_each(|i| assert_close(a[i] + c[i], 2.0 * b[i], 1e-9));
        }
    }

    #[test]
    fn order_and_repetition_change_nothing(
        (points, shuffled) in prop::collection::vec(0.01..0.99, 1..20).prop_flat_map(|p| (Just(p.clone()), Just(p).prop_shuffle())),
    ) {
        let at = |points| losses(on_line().holder_residual_weight(1).interior_points(Points::from_rows(1, points)), "exp(x)");
        let (once, thrice) = (at(points), at(shuffled.repeat(3)));
        assert_close(thrice.empirical, once.empirical, 1e-12);
        assert_close(thrice.regularized.lower, once.regularized.lower, 1e-12);
        assert_close(thrice.inequalities[0].b, once.inequalities[0].b, 1e-12);
    }

    #[test]
    fn on_a_line_both_losses_have_the_same_boundary_term(a in -3.0..3.0f64, b in -3.0..3.0f64, share in 1..8) {
        let mass = f64::from(share) / 8.0;
        let found = losses(on_line().boundary_masses([mass, 1.0 - mass]), &format!("{a} + {b}*x"));
        assert_close(found.empirical, mass * a * a + (1.0 - mass) * (a + b).powi(2), 1e-12);
        prop_assert_eq!(found.empirical, value(&found));
    }

    #[test]
    fn the_empirical_loss_tends_to_the_population_loss((builder, error) in cases()) {
        for (count, tolerance) in [(256, 5e-2), (16_384, 2e-3)] {
            let found = losses(builder.clone().interior(count).boundary(count), &error);
            assert_close(found.empirical, value(&found), tolerance);
        }
    }

    #[test]
    fn the_three_inequalities_hold((builder, error) in cases(), count in 1..60, alpha in prop::sample::select(vec![0.5, 1.0])) {
        let builder = builder.interior(count).sampler(Sampler::Uniform).holder_exponent(alpha);
        let (trial, found) = (solution(builder.clone(), &error), losses(builder.clone(), &error));
        let inside = population(builder.set("conditions", "[]"), &error).unwrap().value().unwrap();
        let grid = trial.problem().domain().grid(40).points(0..1600);
        let residuals = trial.eval("residual", &grid.iter().collect::<Vec<_>>()).unwrap();
        let bounds = &found.inequalities[0];
        prop_assert!(inside <= bounds.a && inside.sqrt() <= bounds.b && bounds.a.is_finite());
        prop_assert!(residuals.iter().all(|residual| residual.abs() <= bounds.c));
        prop_assert!(value(&found) <= found.population_bound && found.population_bound.is_finite());
        if let Some(bounds) = found.inequalities.get(1) {
            prop_assert!(value(&found) - inside <= bounds.mean_square());
        }
    }
}

#[test]
fn cells_are_exact_on_a_line() {
    let problem = on_line().residual_density("x").build().unwrap();
    let cover = Cover::of(&problem, Region::Domain, &Points::from_rows(1, vec![0.5, 0.25]))
        .unwrap()
        .unwrap();
    assert_close(cover.delta, 0.5, 1e-9);
    assert_close(cover.masses[0], 55.0 / 64.0, 1e-9);
    assert_close(cover.masses[1], 9.0 / 64.0, 1e-9);
}

#[test]
fn cells_reach_the_exact_ends_of_a_domain_far_from_zero() {
    // Both ends round up, by about 2e-8.
    const FAR: &str = "x in (1e9 + 0.1, 1e9 + 1.1)";
    let cover = |domain: &str, dimension, rows| {
        let problem = Problem::builder("u").domain(domain).build().unwrap();
        Cover::of(&problem, Region::Domain, &Points::from_rows(dimension, rows)).unwrap().unwrap()
    };
    let line = cover(FAR, 1, vec![1e9 + 0.75, 1e9 + 1.0]);
    let square = cover(&format!("{FAR}, y in (0, 1)"), 2, vec![1e9 + 1.0, 0.5]);
    for (bound, exact) in
        [(line.delta, 0.65), (line.masses[0], 0.775), (square.delta, 0.9f64.hypot(0.5))]
    {
        assert!(exact <= bound && bound < 1.001 * exact, "{bound} for {exact}");
    }
}

#[test]
fn a_residual_whose_square_underflows_is_still_bounded() {
    let found = losses(on_line(), "1e-170*x^2");
    assert_close(found.inequalities[0].b, 2e-170, 1e-9);
}

#[test]
fn delta_is_a_close_upper_bound_on_a_square() {
    let (problem, points) = (problem(2, false).build().unwrap(), random_points(2, 50));
    let cover = Cover::of(&problem, Region::Domain, &points).unwrap().unwrap();
    let gap =
        |at: &[f64]| points.iter().map(|p| (p[0] - at[0]).hypot(p[1] - at[1])).fold(2.0, f64::min);
    let widest =
        problem.domain().grid(201).points(0..201 * 201).iter().map(gap).fold(0.0, f64::max);
    assert!([widest, cover.delta, 1.1 * widest].is_sorted(), "{} for {widest}", cover.delta);
    assert_close(cover.masses.iter().sum(), 1.0, 1e-9);
}
