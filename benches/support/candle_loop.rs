//! A training loop as a candle user writes it, for the Poisson problems.

use candle_core::{DType, Device, Tensor, Var};
use candle_nn::{AdamW, Linear, Optimizer, ParamsAdamW};
use pinn::Solution;
use pinn::candle::{Empirical, Operator, Weight};

use super::Result;
use super::steps::block_seconds;

/// The time of a step in one block, with the network and as many points as `start` has.
pub fn step_seconds(start: &Solution, dtype: DType, device: &Device) -> Result<f64> {
    let (network, points) = (start.network().ok_or("no network")?, start.collocation()?);
    let names: Vec<_> = (1..=network.form.dimension).map(|axis| format!("x{axis}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let inside = Tensor::from_slice(points.interior().coordinates(), ((), names.len()), device)?;
    let inside = inside.to_dtype(dtype)?;
    let interior =
        Operator::new("-lap(u) - f", &names).bind_with("f", |x| x[0].sin()).at(&inside)?;
    // Where the points lie does not change the cost of a step.
    let boundary =
        Operator::new("u", &names).at(&inside.narrow(0, 0, points.boundary_count())?)?;
    let loss = Empirical::sampled(Weight::ONE, Weight::ONE);

    let (mut layers, mut variables) = (Vec::new(), Vec::new());
    for layer in network.candle_layers(dtype, device)? {
        let weight = Var::from_tensor(layer.weight())?;
        let bias = Var::from_tensor(layer.bias().ok_or("no bias")?)?;
        layers.push(Linear::new(weight.as_tensor().clone(), Some(bias.as_tensor().clone())));
        variables.extend([weight, bias]);
    }
    let mut adam = AdamW::new(variables, ParamsAdamW { weight_decay: 0.0, ..Default::default() })?;
    block_seconds(|| {
        let value = loss.tensor(&interior.apply(&layers)?, &boundary.apply(&layers)?)?;
        // On a GPU the host is the slower, so there is nothing to wait for.
        Ok(adam.step(&value.backward()?)?)
    })
}
