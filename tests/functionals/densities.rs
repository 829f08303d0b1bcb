//! Integrals against densities, and points drawn from them.

use pinn::{Points, Problem, ProblemBuilder, Sampler};

use crate::{LINE, SQUARE, assert_close, assert_integral, cube, population, solution};

fn on(domain: &str) -> ProblemBuilder {
    Problem::builder("u").domain(domain)
}

fn drawn(builder: ProblemBuilder) -> Points {
    solution(builder, "0").collocation().unwrap().interior().clone()
}

fn mean(points: &Points, of: impl Fn(&[f64]) -> f64) -> f64 {
    points.iter().map(of).sum::<f64>() / points.len() as f64
}

#[test]
fn a_density_is_normalised() {
    let of =
        |domain, density: &str, h| population(on(domain).residual_density(density), h).unwrap();
    assert_integral(&of(LINE, "x^(-1/2)", "x"), 0.2, 1e-6);
    assert_integral(&of(LINE, "x", "1/sqrt(x)"), 2.0, 1e-9);
    assert_integral(&of(LINE, "if(x > 0.5, 3, 0)", "1/x"), 2.0, 1e-9);
    assert_integral(&of(SQUARE, "x + y", "x"), 5.0 / 12.0, 1e-9);
}

#[test]
fn what_is_no_density_is_refused() {
    let cases = [
        ("x - 0.01", "negative at x"),
        ("0", "is 0"),
        ("1/x", "infinite"),
        ("sqrt(x - 0.5)", "not finite"),
    ];
    for (density, cause) in cases {
        let builder = on(LINE).residual_density(density);
        let drawing = solution(builder.clone(), "0").collocation().unwrap_err().to_string();
        for error in [drawing, population(builder, "1").unwrap_err().to_string()] {
            assert!(error.contains("loss.residual_density") && error.contains(cause), "{error}");
        }
    }
}

#[test]
fn on_a_line_the_points_are_quantiles() {
    type Law = fn(f64) -> f64;
    let laws: [(_, Law); 4] = [
        ("2*x", |x| x * x),
        ("(1 - x)^(-1/2)", |x| 1.0 - (1.0 - x).sqrt()),
        ("x^(-0.9)", |x| x.powf(0.1)),
        ("if(x < 0.3, 0, 1)", |x| (x - 0.3) / 0.7),
    ];
    for (density, law) in laws {
        for (sampler, slack) in [(Sampler::Grid, 0.02), (Sampler::LowDiscrepancy, 0.52)] {
            let points = drawn(on(LINE).residual_density(density).interior(64).sampler(sampler));
            let mut ranks: Vec<f64> = points.coordinates().iter().map(|&x| 64.0 * law(x)).collect();
            ranks.sort_by(f64::total_cmp);
            let is_in_place =
                |(rank, index): (&f64, u8)| (rank - f64::from(index) - 0.5).abs() < slack;
            assert!(ranks.iter().zip(0..).all(is_in_place), "{density}: {ranks:?}");
        }
    }
}

#[test]
fn in_more_dimensions_the_points_have_the_moments() {
    for sampler in Sampler::ALL {
        let sample = |domain: &str, density| {
            drawn(on(domain).residual_density(density).interior(8000).sampler(sampler))
        };
        let triangle = sample(SQUARE, "if(y < x, x, 0)");
        assert!(triangle.len() == 8000 && triangle.iter().all(|point| point[1] < point[0]));
        assert_close(mean(&triangle, |point| point[0] * point[1]), 0.3, 0.03);
        assert_close(mean(&sample(SQUARE, "y^(-1/2)"), |point| point[1]), 1.0 / 3.0, 0.03);
    }
    let points = drawn(on(&cube(6)).residual_density("x1*x2*x3*x4*x5*x6"));
    assert_close(mean(&points, |point| point[0] * point[5]), 4.0 / 9.0, 0.02);
}

#[test]
fn boundary_points_follow_their_density() {
    // The sides x = 0, x = 1 and the two others have the masses 0, 1/2 and 1/4.
    let builder = on(SQUARE).conditions(["u = 0 on x = 0", "u = 0 on rest"]).boundary_density("x");
    assert_integral(
        &population(builder.clone().set("equation", "u - x"), "x").unwrap(),
        0.75,
        1e-9,
    );
    let solution = solution(builder.boundary(400).hidden([4]).steps(2), "x");
    let points = solution.collocation().unwrap();
    assert!(points.of_condition(0).is_empty());
    assert_eq!(points.of_condition(1).iter().filter(|point| point[0] == 1.0).count(), 200);
    assert_close(mean(points.of_condition(1), |point| point[0] * point[0]), 0.75, 5e-3);
    assert!(pinn::solve(solution.problem()).unwrap().losses().unwrap().empirical > 0.0);
}
