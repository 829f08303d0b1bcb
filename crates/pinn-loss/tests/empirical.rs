//! The empirical loss against hand calculation, and its invariants.

use candle_core::{Device, Tensor, Var};
use pinn_geometry::{Points, Rng, Sampler};
use pinn_loss::{
    Collocation, Empirical, Masses, Objective, PointPlan, Programs, RowWeights, Weight,
};
use pinn_net::Shape;
use pinn_problem::{PointSet, Problem, ProblemBuilder};
use pinn_symbolic::TrialForm;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn weight(value: f64) -> Weight {
    Weight::new(value).unwrap()
}

/// The loss on the fused kernel of the trial function `formula`, with the network switched off.
fn fused_loss(builder: ProblemBuilder, formula: &str, weights: [f64; 2]) -> f64 {
    let mut problem = builder.output(format!("{formula} + net")).build().unwrap();
    let (dimension, outputs) =
        (problem.domain().dimension(), problem.network().output.clone().unwrap());
    let form =
        TrialForm { outputs, ..TrialForm::plain(problem.scope_mut().graph_mut(), dimension, 1) };
    let settings = problem.points().clone();
    let boundary = settings.boundary.unwrap_or(PointSet::Count(0));
    let plan =
        PointPlan { interior: settings.interior.unwrap(), boundary, sampler: Sampler::Uniform };
    let points = Collocation::draw(&problem, &plan, &mut Rng::new(0, 0)).unwrap();
    let (shape, weights) = (
        Shape::new(dimension, &[3], 1).unwrap(),
        RowWeights::uniform(&problem, weight(weights[0]), weight(weights[1])),
    );
    Objective::<f64>::new(&Programs::new(&problem, &form).unwrap(), &shape, &points, &weights)
        .loss(&vec![0.0; shape.weight_count()])
}

fn on_line() -> ProblemBuilder {
    Problem::builder("-u_xx")
        .domain("x in (0, 1)")
        .interior_points(Points::from_rows(1, vec![0.25, 0.5]))
}

#[test]
fn in_one_dimension_the_ends_are_summed_with_their_masses() {
    // r = -6x gives a mean square of 45/8; u is 0 at the left end and 1 at the right.
    let masses = |builder: ProblemBuilder| builder.boundary_masses([0.25, 0.75]);
    assert_eq!(
        fused_loss(masses(on_line().condition("u = 0 on boundary")), "x^3", [2.0, 4.0]),
        57.0 / 4.0
    );
    assert_eq!(
        fused_loss(masses(on_line().conditions(["u(1) = 0", "u(0) = 0"])), "x^3", [2.0, 4.0]),
        57.0 / 4.0
    );
    assert_eq!(
        fused_loss(on_line().condition("u = 0 on boundary"), "x^3", [1.0, 1.0]),
        45.0 / 8.0 + 0.5
    );
    assert_eq!(fused_loss(on_line().condition("u(1) = 0"), "x^3", [1.0, 1.0]), 53.0 / 8.0);
}

#[test]
fn squared_residuals_at_one_end_add() {
    let builder = on_line().conditions(["u = 0 on boundary", "u'(1) = 0"]);
    assert_eq!(fused_loss(builder, "x^3", [1.0, 1.0]), 45.0 / 8.0 + (1.0 + 9.0) / 2.0);
}

#[test]
fn in_two_dimensions_the_boundary_is_one_sample() {
    let square = || {
        let builder = Problem::builder("-lap(u)").domain("x in (0, 1), y in (0, 1)");
        builder.interior_points(Points::from_rows(2, vec![0.25, 0.25, 0.5, 0.5]))
    };
    let one_side = square()
        .condition("u = 0 on y = 0")
        .boundary_points(Points::from_rows(2, vec![0.5, 0.0, 1.0, 0.0]));
    assert_eq!(fused_loss(one_side, "x^3 + y^3", [1.0, 1.0]), 2945.0 / 128.0);
    // The residuals are 1 on one side and 2 on the three others.
    let all_sides = square().conditions(["u = -1 on y = 0", "u = -2 on rest"]).boundary(400);
    assert!((fused_loss(all_sides, "0", [1.0, 1.0]) - 13.0 / 4.0).abs() < 1e-12);
}

#[test]
fn side_conditions_are_enforced() {
    assert!(
        [0.0, -1.0, f64::NAN, f64::INFINITY].into_iter().all(|value| Weight::new(value).is_err())
    );
    assert!(
        [vec![], vec![0.5, 0.6], vec![1.5, -0.5], vec![f64::NAN]]
            .into_iter()
            .all(|masses| Masses::new(masses).is_err())
    );
    let (sampled, exact) = (
        Empirical::sampled(Weight::ONE, Weight::ONE),
        Empirical::exact_boundary(Weight::ONE, Weight::ONE, Masses::equal(2).unwrap()),
    );
    assert!(sampled.value(&[], &[1.0]).is_err() && sampled.value(&[1.0], &[]).is_err());
    assert!(sampled.value(&[1.0, f64::NAN], &[1.0]).unwrap_err().to_string().contains("index 1"));
    assert!(exact.value(&[1.0], &[1.0]).is_err());
}

#[test]
fn tensors_give_the_same_loss_and_its_gradient() -> candle_core::Result<()> {
    let loss = Empirical::exact_boundary(weight(2.0), weight(4.0), Masses::new(vec![0.25, 0.75])?);
    let (interior, boundary) =
        (Var::new(&[-1.5f32, -3.0], &Device::Cpu)?, Var::new(&[2f32, 1.0], &Device::Cpu)?);
    let value = loss.tensor(&interior, &boundary)?;
    assert_eq!(value.to_scalar::<f32>()?, 11.25 + 7.0);
    let gradients = value.backward()?;
    assert_eq!(gradients.get(&interior).unwrap().to_vec1::<f32>()?, [-3.0, -6.0]);
    assert_eq!(gradients.get(&boundary).unwrap().to_vec1::<f32>()?, [4.0, 6.0]);
    Ok(())
}

#[test]
fn a_million_single_precision_residuals_lose_no_digits() -> candle_core::Result<()> {
    let residuals = Tensor::full(0.3f32, 1_000_000, &Device::Cpu)?.contiguous()?;
    let value = Empirical::sampled(Weight::ONE, Weight::ONE).tensor(&residuals, &residuals)?;
    assert!((value.to_scalar::<f32>()? - 0.18).abs() < 1e-7);
    Ok(())
}

fn residuals() -> impl Strategy<Value = Vec<f64>> {
    prop::collection::vec(-100.0..100.0, 1..40)
}

fn sampled(weights: [f64; 2], interior: &[f64], boundary: &[f64]) -> f64 {
    Empirical::sampled(weight(weights[0]), weight(weights[1])).value(interior, boundary).unwrap()
}

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-12 * (a.abs() + b.abs())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn it_is_quadratic_in_the_residuals(r in residuals(), q in residuals(), factor in -10.0..10.0f64) {
        let scaled = |values: &[f64]| values.iter().map(|value| factor * value).collect::<Vec<_>>();
        let loss = sampled([2.0, 3.0], &r, &q);
        prop_assert!(loss >= 0.0);
        prop_assert!(close(sampled([2.0, 3.0], &scaled(&r), &scaled(&q)), factor * factor * loss));
    }

    #[test]
    fn it_is_affine_in_each_weight(r in residuals(), q in residuals(), a in 0.01..100.0, b in 0.01..100.0) {
        let middle = (a + b) / 2.0;
        prop_assert!(close(sampled([a, 1.0], &r, &q) + sampled([b, 1.0], &r, &q), 2.0 * sampled([middle, 1.0], &r, &q)));
        prop_assert!(close(sampled([1.0, a], &r, &q) + sampled([1.0, b], &r, &q), 2.0 * sampled([1.0, middle], &r, &q)));
    }

    #[test]
    fn order_and_repetition_change_nothing(
        (r, shuffled) in residuals().prop_flat_map(|r| (Just(r.clone()), Just(r).prop_shuffle())),
        q in residuals(),
        times in 1..5usize,
    ) {
        prop_assert!(close(sampled([2.0, 3.0], &r, &q), sampled([2.0, 3.0], &shuffled.repeat(times), &q.repeat(times + 1))));
    }
}
