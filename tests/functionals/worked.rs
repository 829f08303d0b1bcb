//! Values worked by hand.

use std::f64::consts::PI;

use pinn::{Enclosure, HolderOf, Integral, Points, Problem, ProblemBuilder, Sampler, Solution};

use crate::{LINE, SQUARE, assert_close, assert_integral, losses, on_line, solution};

/// Both ends are within 5% of `expected`, on their own sides.
#[track_caller]
fn assert_encloses(found: Enclosure, expected: f64) {
    let ends = [0.95 * expected, found.lower, expected, found.upper, 1.05 * expected];
    assert!(ends.is_sorted(), "{found:?} does not closely enclose {expected}");
}

fn at_two_points(equation: &str) -> ProblemBuilder {
    Problem::builder(equation).domain(LINE).interior_points(Points::from_rows(1, vec![0.25, 0.5]))
}

#[test]
fn a_cubic_with_weights_and_masses() {
    let weighted = on_line().residual_weight(2).boundary_weight(4).boundary_masses([0.25, 0.75]);
    let found = losses(weighted.holder_residual_weight(0.25), "x^3");
    assert_integral(&found.population, 27.0, 1e-9);
    assert_eq!((found.empirical, found.holder_boundary), (57.0 / 4.0, None));
    assert_encloses(found.holder_residual, 6.0);
    assert_encloses(found.regularized, 93.0 / 4.0);
}

#[test]
fn the_exact_solution_is_penalized_unless_the_seminorm_is_of_the_residual() {
    let builder = at_two_points("-u_xx = -6*x").condition("u = x^3 on boundary");
    let builder = builder.holder_residual_weight(0.25);
    let found = losses(builder.clone(), "x^3");
    assert_eq!((found.empirical, found.population.value()), (0.0, Some(0.0)));
    assert_encloses(found.regularized, 9.0);
    assert!(losses(builder.holder_of(HolderOf::Residual), "x^3").regularized.upper < 1e-20);
}

#[test]
fn a_density_and_one_end() {
    for density in ["2*x", "x/7"] {
        let builder = at_two_points("-u_xx").condition("u(1) = 0").residual_density(density);
        let found = losses(builder, "x^3");
        assert_integral(&found.population, 19.0, 1e-9);
        assert_eq!(found.empirical, 53.0 / 8.0);
    }
}

#[test]
fn an_infinite_seminorm_counts_only_with_a_weight() {
    let found = losses(on_line(), "x^(3/2)");
    assert_eq!(
        (found.population, found.holder_residual.upper),
        (Integral::Infinite, f64::INFINITY)
    );
    assert_close(found.empirical, 35.0 / 16.0, 1e-14);
    assert_eq!(found.regularized, Enclosure { lower: found.empirical, upper: found.empirical });
    let penalized = losses(on_line().holder_residual_weight(1e-3), "x^(3/2)");
    assert_eq!(penalized.regularized.upper, f64::INFINITY);
}

#[test]
fn fractional_powers() {
    assert_integral(&losses(on_line(), "x^(7/4)").population, 505.0 / 128.0, 1e-9);
    let found = losses(on_line().holder_exponent(0.5), "x^(5/2)");
    assert_integral(&found.population, 241.0 / 32.0, 1e-9);
    let Enclosure { lower, upper } = found.holder_residual;
    assert!([0.95 * 3.75, lower, 3.75, upper].is_sorted(), "{lower} {upper}");
    assert_eq!(
        losses(on_line().holder_exponent(0.6), "x^(5/2)").holder_residual.upper,
        f64::INFINITY
    );
}

#[test]
fn a_supremum_at_a_distant_pair() {
    let found = losses(on_line().holder_exponent(0.5), "x^4");
    assert_encloses(found.holder_residual, (512.0f64 / 3.0).sqrt());
}

#[test]
fn a_square_with_one_side() {
    let builder = Problem::builder("-lap(u)")
        .domain(SQUARE)
        .condition("u = 0 on y = 0")
        .interior_points(Points::from_rows(2, vec![0.25, 0.25, 0.5, 0.5]))
        .boundary_points(Points::from_rows(2, vec![0.5, 0.0, 1.0, 0.0]));
    let found =
        losses(builder.holder_residual_weight("1/8").holder_boundary_weight("1/3"), "x^3 + y^3");
    assert_integral(&found.population, 295.0 / 7.0, 1e-9);
    assert_eq!(found.empirical, 2945.0 / 128.0);
    assert_encloses(found.holder_residual, 72f64.sqrt());
    assert_encloses(found.holder_boundary.unwrap(), 3.0);
    assert_encloses(found.regularized, 4481.0 / 128.0);
}

#[test]
fn a_system_adds_its_squares_and_pinned_points_stay_apart() {
    let builder = at_two_points("u_x").equation("v_x").unknowns(["u", "v"]);
    let problem = builder.condition("u(0.5) = 2").set("loss.equation_weights", "[2, 1]").build();
    let formulas = ["3*x^2/2", "2*x^2"];
    let found = Solution::from_formulas(&problem.unwrap(), &formulas).unwrap().losses().unwrap();
    assert_integral(&found.population, 34.0 / 3.0, 1e-9);
    assert_close(found.empirical, 34.0 * 5.0 / 32.0, 1e-14);
    assert_encloses(found.holder_residual, 5.0);
    assert_eq!(found.apart[0].mean_square, (13.0f64 / 8.0).powi(2));
}

#[test]
fn periodic_faces_stay_apart() {
    // The values at the ends differ by 1, and the slopes by 2.
    let found = losses(at_two_points("u_xx").condition("periodic in x"), "x^2");
    assert_eq!((found.empirical, found.apart[0].mean_square), (4.0, 5.0));
}

#[test]
fn a_singular_source_between_the_points_spoils_only_the_inequalities() {
    let found = losses(at_two_points("u_x = abs(x - 3/4)^(-1/4)"), "0");
    assert_integral(&found.population, 3f64.sqrt() + 1.0, 1e-6);
    assert_eq!((found.holder_residual.upper, found.population_bound), (0.0, f64::INFINITY));
}

#[test]
fn a_trial_function_must_be_finite_at_the_points() {
    let error = solution(on_line(), "1/(x - 0.5)").losses().unwrap_err().to_string();
    assert!(error.contains("is not finite at x = 0.5"), "{error}");
}

fn four_half_waves() -> ProblemBuilder {
    let builder = Problem::builder("-u_xx = (4*pi)^2*sin(4*pi*x)").domain(LINE);
    builder.condition("u = 0 on boundary").interior(64).sampler(Sampler::Grid)
}

#[test]
fn inequality_a_cannot_certify_the_exact_solution() {
    // 64 points whose widest gap is the schedule's 1/4.
    let crowded = Points::from_rows(1, (0..64).map(|i| 0.25 + f64::from(i) / 126.0).collect());
    let cases = [
        (four_half_waves(), 1.0 / 128.0, 38.0),
        (four_half_waves().interior_points(crowded), 0.25, 1215.0),
    ];
    for (builder, delta, rms) in cases {
        let bounds = losses(builder, "sin(4*pi*x)").inequalities.remove(0);
        assert_close(bounds.delta, delta, 1e-9);
        let exact = 6f64.sqrt() * delta * (4.0 * PI).powi(3);
        assert_eq!(exact.round(), rms);
        assert!([exact, bounds.a.sqrt(), 1.05 * exact].is_sorted(), "{bounds:?}");
        assert!(bounds.b < 1e-6 && bounds.c < 1e-6, "{bounds:?}");
    }
}

#[test]
fn the_penalty_biases_the_answer() {
    // Among multiples a of the exact solution, the loss is (1 - a)^2 * misfit + a^2 * penalty.
    let scheduled = || four_half_waves().holder_residual_weight("schedule");
    let misfit = losses(scheduled(), "0").regularized.upper;
    let penalty = losses(scheduled(), "sin(4*pi*x)").regularized;
    let [most, least] = [penalty.lower, penalty.upper].map(|penalty| misfit / (misfit + penalty));
    assert!(
        [0.59, least, 0.61855].is_sorted() && [0.61845, most, 0.62].is_sorted(),
        "{least} {most}"
    );
}
