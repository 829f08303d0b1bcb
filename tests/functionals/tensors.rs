//! The functionals on numbers and tensors that the caller has computed.

use candle_core::{Device, Result, Tensor, Var};
use pinn::candle::{Enclosure, Masses, Pairs, PenaltyWeight, Population, Regularized, Weight};

use crate::assert_close;
use crate::pairs::random_points;

#[test]
fn the_regularized_loss_and_its_side_conditions() -> Result<()> {
    let weights = [PenaltyWeight::new(1.0 / 8.0)?, PenaltyWeight::new(1.0 / 3.0)?];
    let loss = Regularized::sampled(Weight::ONE, Weight::ONE, weights);
    let (r, q) = ([-3.0, -6.0], [0.125, 1.0]);
    assert_close(loss.value(&r, &q, [72f64.sqrt(), 3.0])?, 4481.0 / 128.0, 1e-14);
    assert_eq!(loss.value(&r, &q, [0.0, f64::INFINITY])?, f64::INFINITY);
    assert!(
        loss.value(&r, &q, [f64::NAN, 0.0]).is_err() && loss.value(&r, &q, [0.0, -1.0]).is_err()
    );
    assert!(loss.value(&[f64::INFINITY], &q, [0.0; 2]).is_err());
    assert!([-1.0, f64::NAN, f64::INFINITY].into_iter().all(|w| PenaltyWeight::new(w).is_err()));

    let unbounded = Enclosure { lower: 4.0, upper: f64::INFINITY };
    let found = loss.enclosure(&r, &q, [unbounded, Enclosure { lower: 0.0, upper: 3.0 }])?;
    assert_close(found.lower, 2945.0 / 128.0 + 2.0, 1e-14);
    assert_eq!(found.upper, f64::INFINITY);
    let plain = Regularized::exact_boundary(
        Weight::ONE,
        Weight::ONE,
        Masses::equal(2)?,
        PenaltyWeight::ZERO,
    );
    assert_eq!(plain.value(&r, &q, [f64::INFINITY])?, 2945.0 / 128.0);
    Ok(())
}

#[test]
fn tensors_have_the_stand_in_and_its_gradient() -> Result<()> {
    let points = random_points(1, 30);
    let pairs = Pairs::new(&points, 0.5);
    let loss = Regularized::exact_boundary(
        Weight::ONE,
        Weight::ONE,
        Masses::equal(1)?,
        PenaltyWeight::new(0.5)?,
    );
    let ends = Tensor::new(&[2f64], &Device::Cpu)?;
    for slope in [3.0, 0.0] {
        let values: Vec<f64> = points.iter().map(|x| (slope * x[0]).cos()).collect();
        let mut expected: Vec<f64> = values.iter().map(|value| value / 15.0).collect();
        let penalty = pairs.squared_seminorm(|i| values[i], |i, part| expected[i] += part / 2.0);
        let variable = Var::new(&values[..], &Device::Cpu)?;
        let total = loss.tensor(&variable, &ends, [(&pairs, &variable)])?;
        assert_close(total.to_scalar()?, loss.value(&values, &[2.0], [penalty.sqrt()])?, 1e-12);
        let gradient: Vec<f64> = total.backward()?.get(&variable).unwrap().to_vec1()?;
        assert!(gradient.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-11), "{gradient:?}");
    }
    assert!(loss.tensor(&ends, &ends, [(&pairs, &ends)]).is_err());
    Ok(())
}

#[test]
fn the_population_loss_by_the_callers_rule() -> Result<()> {
    // Simpson's rule is exact for the square of -6x.
    let (simpson, ends) =
        (Masses::in_proportion_to(vec![1.0, 4.0, 1.0])?, Masses::new(vec![0.25, 0.75])?);
    let loss = Population::new(Weight::new(2.0)?, Weight::new(4.0)?);
    assert_close(loss.value((&[0.0, -3.0, -6.0], &simpson), (&[0.0, 1.0], &ends))?, 27.0, 1e-14);
    assert!(loss.value((&[0.0], &simpson), (&[0.0, 1.0], &ends)).is_err());
    let (r, q) =
        (Var::new(&[0f32, -3.0, -6.0], &Device::Cpu)?, Tensor::new(&[0f32, 1.0], &Device::Cpu)?);
    let total = loss.tensor((&r, &simpson), (&q, &ends))?;
    assert_eq!(total.to_scalar::<f32>()?, 27.0);
    assert_eq!(total.backward()?.get(&r).unwrap().to_vec1::<f32>()?, [0.0, -8.0, -4.0]);
    Ok(())
}
