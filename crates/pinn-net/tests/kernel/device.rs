//! The kernel on each device against the CPU's. With the `cuda` feature these need a GPU.

use candle_core::{Device, Tensor, Var};
use candle_nn::Linear;
use pinn_net::{Batch, Compiled, FusedRows, InstructionSet, Kernel, Real, cuda_device};

use crate::agreement::specs;
use crate::{Case, PLAIN, Spec, assert_close};

pub fn gpu() -> Option<Device> {
    cuda_device().map(Result::unwrap)
}

fn devices() -> impl Iterator<Item = Device> {
    [Device::Cpu].into_iter().chain(gpu())
}

fn wide<T: Real>(values: Vec<T>) -> Vec<f64> {
    values.into_iter().map(T::widen).collect()
}

/// Every way of asking, twice over, with weights that differ each time.
fn compare<T: Real>(cases: &[Case], device: &Device, tolerance: f64, context: &str) {
    let batch = |case: &Case| Batch::new(Compiled::new(&case.program), &case.points);
    let mut host = Kernel::<T>::new(&cases[0].network.shape, cases.iter().map(batch).collect());
    let mut kernel = host.on_device(device).unwrap();
    let factors: Vec<T> = (0..host.row_count()).map(|i| T::of(0.5 + (i % 7) as f64)).collect();
    let (up, down) = (|v: &[T]| T::to_tensor(v, device).unwrap(), |t| T::from_tensor(&t).unwrap());
    let close = |found: Tensor, expected: &[T], what: &str| {
        let context = (context, what, device.location(), tolerance);
        assert_close(&wide(down(found)), &wide(expected.to_vec()), tolerance, context);
    };
    let there = up(&factors);
    for scale in [1.0, 0.75] {
        let weights: Vec<T> = cases[0].network.weights.iter().map(|w| T::of(scale * w)).collect();
        let (mut rows, mut gradient) = (factors.clone(), weights.clone());
        host.rows_and_gradient(&weights, |i, r| factors[i] * (r + r), &mut rows, &mut gradient);
        close(kernel.rows(&up(&weights)).unwrap(), &rows, "rows");
        let (sum, found) = kernel.squares(&up(&weights), &there).unwrap();
        close(found, &gradient, "gradient of squares");
        let expected = rows.iter().zip(&factors).map(|(&r, &f)| (f * r * r).widen()).sum();
        assert_close(&[sum().unwrap()], &[expected], tolerance, (context, "squares"));

        let adjoints: Vec<T> = rows.iter().map(|&row| row + row.abs().sqrt()).collect();
        host.rows_and_gradient(&weights, |i, _| adjoints[i], &mut rows, &mut gradient);
        close(kernel.gradient(&up(&weights), &up(&adjoints)).unwrap(), &gradient, "gradient");
    }
}

#[test]
fn every_program_matches_the_cpu() {
    for spec in specs() {
        let (cases, context) = ([spec.build()], format!("{:?}", (spec.rows, spec.activation)));
        devices().for_each(|device| compare::<f64>(&cases, &device, 1e-12, &context));
        gpu().inspect(|device| compare::<f32>(&cases, device, 2e-4, &context));
    }
}

fn batches(hidden: &[usize], points: usize) -> [Case; 5] {
    let equations = &["u_t - u_xx", "u_x"][..];
    [(equations, points), (&["u - x"], 3), (&["u_x"], 0), (&["u_t"], 97), (&["u - x"], 41)]
        .map(|(rows, points)| Spec { rows, points, hidden, ..PLAIN }.build())
}

#[test]
fn batches_share_the_rows_and_the_gradient() {
    for device in devices() {
        compare::<f64>(&batches(&[33, 8, 40], 211), &device, 1e-12, "batches");
        compare::<f32>(&batches(&[70], 211), &device, 2e-4, "one layer");
    }
}

#[cfg(feature = "cuda")]
#[test]
fn points_that_take_several_loads_match_the_cpu() {
    compare::<f64>(&batches(&[130, 300, 67], 50_021), &gpu().unwrap(), 1e-11, "loads");
}

#[test]
fn a_candle_loop_gets_the_gradient_of_each_layer_that_it_tracks() {
    let case = Spec { rows: &["u_t + u*u_x", "u_xx"], hidden: &[9, 5, 6], ..PLAIN }.build();
    let (rows, gradient) = case.fused::<f64>(InstructionSet::best());
    for (device, frozen) in devices().flat_map(|d| [0, 1, 3, 9].map(|frozen| (d.clone(), frozen))) {
        let track = |tensor: &Tensor| Var::from_tensor(tensor).unwrap().into_inner();
        let mut layers = case.network.candle_layers(f64::DTYPE, &device).unwrap();
        for (_, layer) in layers.iter_mut().enumerate().filter(|(index, _)| *index != frozen) {
            *layer = Linear::new(track(layer.weight()), layer.bias().map(track));
        }
        let fused = FusedRows::new(&case.program, &case.points, &[], &layers).unwrap().unwrap();
        let found = fused.apply(&layers).unwrap();
        let flat = |tensor: &Tensor| tensor.flatten_all().unwrap().to_vec1::<f64>().unwrap();
        assert_close(&flat(&found), &rows, 1e-12, "rows");
        // A second backward pass must not see the gradient of the first.
        for factor in [3.0, 0.5] {
            let loss = (found.sqr().unwrap().sum_all().unwrap() * factor).unwrap();
            let gradients = loss.backward().unwrap();
            for (index, place) in case.network.shape.layers().enumerate().filter(|l| l.0 != frozen)
            {
                let of = |tensor| (gradients.get(tensor).unwrap() / (2.0 * factor)).unwrap();
                let matrix = flat(&of(layers[index].weight()).t().unwrap());
                assert_close(&matrix, &gradient[place.matrix], 1e-11, (frozen, index));
                let bias = flat(&of(layers[index].bias().unwrap()));
                assert_close(&bias, &gradient[place.bias], 1e-11, (frozen, index));
            }
        }
    }
}

#[test]
fn a_loop_whose_loss_changes_gets_the_gradient_of_each() {
    let case = Spec { rows: &["u_t + u*u_x"], ..PLAIN }.build();
    let layers = case.network.candle_layers(f64::DTYPE, &Device::Cpu).unwrap();
    let bias = Var::from_tensor(layers[0].bias().unwrap()).unwrap();
    let first = Linear::new(layers[0].weight().clone(), Some(bias.as_tensor().clone()));
    let layers = [&[first], &layers[1..]].concat();
    let fused = FusedRows::new(&case.program, &case.points, &[], &layers).unwrap().unwrap();
    let points = Tensor::from_slice(case.points.coordinates(), ((), 2), &Device::Cpu).unwrap();
    let graph = case.program.on_candle(&points, None, &[]).unwrap();
    for (step, power) in [2, 2, 2, 4, 2, 2, 1, 2].into_iter().enumerate() {
        let slopes = |rows: &Tensor| {
            let terms = (1..power).fold(rows.clone(), |terms, _| (terms * rows).unwrap());
            let gradients = terms.mean_all().unwrap().backward().unwrap();
            gradients.get(&bias).unwrap().to_vec1::<f64>().unwrap()
        };
        let (rows, expected) =
            (fused.apply(&layers).unwrap(), slopes(&graph.rows(&layers).unwrap()[0]));
        bias.set(&(bias.as_tensor() + 0.1).unwrap()).unwrap();
        // Rows of other weights may come between a forward pass and its backward pass.
        if step == 5 {
            fused.apply(&layers).unwrap();
        }
        assert_close(&slopes(&rows), &expected, 1e-12, step);
    }
}

#[test]
fn threads_that_share_an_operator_each_get_their_own_rows() {
    let case = Spec { rows: &["u_t - u_xx"], points: 3000, ..PLAIN }.build();
    for device in devices() {
        let layers = |scale: f64| {
            let mut network = case.network.clone();
            network.weights.iter_mut().for_each(|weight| *weight *= scale);
            network.candle_layers(f64::DTYPE, &device).unwrap()
        };
        let fused =
            FusedRows::new(&case.program, &case.points, &[], &layers(1.0)).unwrap().unwrap();
        let rows = |layers: &[Linear]| fused.apply(layers).unwrap().to_vec2::<f64>().unwrap();
        let expected = [0.5, 1.0, 1.5].map(|scale| (scale, rows(&layers(scale))));
        std::thread::scope(|scope| {
            for (scale, expected) in &expected {
                scope.spawn(|| {
                    let layers = layers(*scale);
                    assert!((0..20).all(|_| rows(&layers) == *expected));
                });
            }
        });
    }
}
