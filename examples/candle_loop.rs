//! A training loop written by hand: candle's layers and optimizer, and the operator as text.
//!
//!     cargo run --release --example candle_loop

use std::f64::consts::PI;
use std::time::Instant;

use candle_core::{Device, Tensor, Var};
use candle_nn::{AdamW, Linear, Optimizer, ParamsAdamW};
use pinn::candle::{Empirical, Masses, Operator, Weight};
use pinn::parts::geometry::Rng;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const WIDTHS: [usize; 5] = [1, 32, 32, 32, 1];
const POINTS: usize = 64;

/// Starts as PyTorch's layers do. candle's own generator cannot be seeded on the CPU.
fn network(variables: &mut Vec<Var>) -> Result<Vec<Linear>> {
    let mut rng = Rng::new(0, 0);
    let mut random = |shape: &[usize], inputs: usize| -> Result<Tensor> {
        let values = (0..shape.iter().product())
            .map(|_| (2.0 * rng.uniform() - 1.0) / (inputs as f64).sqrt());
        let variable =
            Var::from_vec(values.map(|value| value as f32).collect(), shape, &Device::Cpu)?;
        variables.push(variable.clone());
        Ok(variable.into_inner())
    };
    let layer = |pair: &[usize]| {
        Ok(Linear::new(random(&[pair[1], pair[0]], pair[0])?, Some(random(&pair[1..], pair[0])?)))
    };
    WIDTHS.windows(2).map(layer).collect()
}

/// The midpoints of `count` equal cells, as `[count, 1]`.
fn midpoints(count: usize) -> Result<Tensor> {
    let points = (0..count).map(|i| (i as f32 + 0.5) / count as f32);
    Ok(Tensor::from_iter(points, &Device::Cpu)?.unsqueeze(1)?)
}

/// Solves `-u'' = k^2 sin(k x)` with zero ends, and returns the root mean square error.
fn train(k: f64, steps: usize) -> Result<f32> {
    let operator = |text| Operator::new(text, &["x"]).inputs(&["2*x - 1"]);
    let interior = operator("-u_xx - f")
        .bind_with("f", |x| k * k * (k * x[0]).sin())
        .at(&midpoints(POINTS)?)?;
    let ends = operator("u").at(&Tensor::new(&[[0f32], [1.0]], &Device::Cpu)?)?;
    let loss =
        Empirical::exact_boundary(Weight::new(k.powi(-4))?, Weight::new(2.0)?, Masses::equal(2)?);

    let mut variables = Vec::new();
    let layers = network(&mut variables)?;
    let mut adam =
        AdamW::new(variables, ParamsAdamW { lr: 1e-3, weight_decay: 0.0, ..Default::default() })?;
    let start = Instant::now();
    for step in 0..steps {
        let value = loss.tensor(&interior.apply(&layers)?, &ends.apply(&layers)?)?;
        adam.step(&value.backward()?)?;
        if step % 500 == 0 {
            println!("step {step:4}  loss {:.2e}", value.to_scalar::<f32>()?);
        }
    }
    println!("{:.0} µs a step", 1e6 * start.elapsed().as_secs_f64() / steps as f64);

    let error =
        operator("u - exact").bind_with("exact", |x| (k * x[0]).sin()).at(&midpoints(1000)?)?;
    Ok(error.apply(&layers)?.sqr()?.mean_all()?.sqrt()?.to_scalar()?)
}

fn main() -> Result<()> {
    println!("rms error {:.1e}", train(4.0 * PI, 4000)?);
    Ok(())
}

#[test]
fn the_loop_learns_one_half_wave() -> Result<()> {
    assert!(train(PI, 400)? < 0.02);
    Ok(())
}
