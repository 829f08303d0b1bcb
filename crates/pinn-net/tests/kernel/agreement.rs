use candle_core::{DType, Device, Tensor, Var};
use candle_nn::Linear;
use pinn_net::{Batch, Compiled, InstructionSet, Kernel};
use pinn_symbolic::Activation;

use crate::{Case, PLAIN, Spec, assert_close};

pub fn specs() -> Vec<Spec<'static>> {
    let space = Spec { coordinates: &["x", "y"], inputs: &["x", "y"], ..PLAIN };
    let mut specs = vec![
        Spec { points: 1, hidden: &[1], ..PLAIN },
        Spec { rows: &["u_t + u*u_x - 0.01/pi*u_xx"], hidden: &[20, 20, 20], points: 301, ..PLAIN },
        Spec {
            rows: &["u_t + u*u_x + u_xxx", "u_xt^2 - sin(x)"],
            inputs: &["cos(pi*x)", "sin(pi*x)", "t"],
            ..PLAIN
        },
        Spec {
            rows: &["u_tt - dx((1 + u^2)*u_x)"],
            outputs: &["sin(x) + t*x*(1 - x)*net"],
            ..PLAIN
        },
        Spec { rows: &["u_xx"], outputs: &["exp(net)"], inputs: &["t", "1", "x"], ..PLAIN },
        Spec { rows: &["u_x + u_t"], inputs: &["t"], ..PLAIN },
        Spec { rows: &["if(u > 0, sqrt(u), atan2(u_x, 2)) + max(u_t, 0)/cosh(u)"], ..PLAIN },
        Spec { rows: &["diff(u, x, 8)"], hidden: &[5], ..PLAIN },
        Spec { rows: &["lap(lap(u)) - x*y"], hidden: &[16, 9], ..space },
        Spec { rows: &["-lap(u) - 1"], hidden: &[48, 100, 65], points: 130, ..space },
        Spec {
            rows: &[
                "u*u_x + v*u_y + p_x - lap(u)/40",
                "u*v_x + v*v_y + p_y - lap(v)/40",
                "u_x + v_y",
            ],
            outputs: &["net1", "net2 + x*net1", "net3"],
            ..space
        },
    ];
    specs.extend(Activation::ALL.map(|activation| {
        let rows: &[&str] = match activation.smoothness() {
            Some(0) => &["u - x"],
            Some(_) => &["u_t + u*u_x"],
            None => &["u_t - u_xx + u^3"],
        };
        Spec { rows, activation, ..PLAIN }
    }));
    specs
}

/// The rows and the gradient of half their sum of squares, by candle's own backward pass.
fn on_candle(case: &Case) -> candle_core::Result<(Vec<f64>, Vec<f64>)> {
    let points =
        Tensor::from_slice(case.points.coordinates(), ((), case.points.dimension()), &Device::Cpu)?;
    let track = |tensor: &Tensor| Var::from_tensor(tensor).unwrap().into_inner();
    let layers = case.network.candle_layers(DType::F64, &Device::Cpu)?;
    let layers: Vec<_> = layers
        .iter()
        .map(|layer| Linear::new(track(layer.weight()), layer.bias().map(track)))
        .collect();
    let rows = Tensor::stack(&case.program.on_candle(&points, None, &[])?.rows(&layers)?, 1)?;
    let gradients = (rows.sqr()?.sum_all()? * 0.5)?.backward()?;
    let mut flat = Vec::new();
    for layer in &layers {
        let of = |tensor: &Tensor| {
            gradients.get(tensor).cloned().map_or_else(|| tensor.zeros_like(), Ok)
        };
        flat.extend(of(layer.weight())?.t()?.flatten_all()?.to_vec1::<f64>()?);
        flat.extend(of(layer.bias().unwrap())?.to_vec1::<f64>()?);
    }
    Ok((rows.flatten_all()?.to_vec1()?, flat))
}

#[test]
fn values_and_gradients_match_candle() {
    for spec in specs() {
        let case = spec.build();
        let (rows, gradient) = on_candle(&case).unwrap();
        for set in InstructionSet::available() {
            for (found, tolerance) in
                [(case.fused::<f64>(set), 1e-12), (case.fused::<f32>(set), 2e-4)]
            {
                let context = (spec.rows, spec.activation, set, tolerance);
                assert_close(&found.0, &rows, tolerance, context);
                assert_close(&found.1, &gradient, tolerance, context);
            }
        }
    }
}

#[test]
fn gradients_match_finite_differences() {
    for spec in specs() {
        let case = spec.build();
        let mut kernel = case.kernel::<f64>(InstructionSet::best());
        let mut loss = |index: usize, step: f64| {
            let (mut weights, mut rows) =
                (case.network.weights.clone(), vec![0.0; kernel.row_count()]);
            weights[index] += step;
            kernel.rows(&weights, &mut rows);
            rows.iter().map(|row| row * row / 2.0).sum::<f64>()
        };
        let gradient = case.fused::<f64>(InstructionSet::best()).1;
        let indices = (0..gradient.len()).rev().step_by(1 + gradient.len() / 150);
        let slopes =
            indices.map(|index| (gradient[index], (loss(index, 1e-7) - loss(index, -1e-7)) / 2e-7));
        let (found, expected): (Vec<_>, Vec<_>) = slopes.unzip();
        assert_close(&found, &expected, 1e-5, (spec.rows, spec.activation));
    }
}

#[test]
fn derivatives_match_finite_differences_of_the_value() {
    let jets = Spec { rows: &["u_t - 3*u_xx", "u_xt"], ..PLAIN }.build();
    let value = |dx: f64, dt: f64| {
        let mut case = PLAIN.build();
        let shifted = case.points.iter().flat_map(|point| [point[0] + dx, point[1] + dt]).collect();
        case.points = pinn_geometry::Points::from_rows(2, shifted);
        case.fused::<f64>(InstructionSet::best()).0
    };
    let h = 1e-4;
    let [centre, east, west, north, south] =
        [(0.0, 0.0), (h, 0.0), (-h, 0.0), (0.0, h), (0.0, -h)].map(|(x, t)| value(x, t));
    let [ne, nw, se, sw] = [(h, h), (-h, h), (h, -h), (-h, -h)].map(|(x, t)| value(x, t));
    let expected = (0..centre.len()).flat_map(|i| {
        let heat = (north[i] - south[i]) / (2.0 * h)
            - 3.0 * (east[i] - 2.0 * centre[i] + west[i]) / (h * h);
        [heat, (ne[i] - nw[i] - se[i] + sw[i]) / (4.0 * h * h)]
    });
    assert_close(
        &jets.fused::<f64>(InstructionSet::best()).0,
        &expected.collect::<Vec<_>>(),
        1e-5,
        "jets",
    );
}

#[test]
fn batches_share_one_vector_of_rows_and_add_their_gradients() {
    let hidden = &[32, 32, 32];
    let cases = [(&["u_t - u_xx", "u_x"][..], 211), (&["u - x"], 3), (&["u_x"], 0), (&["u_t"], 97)];
    let cases = cases.map(|(rows, points)| Spec { rows, points, hidden, ..PLAIN }.build());
    let batches =
        cases.iter().map(|case| Batch::new(Compiled::new(&case.program), &case.points)).collect();
    let mut kernel = Kernel::<f64>::new(&cases[0].network.shape, batches);
    let weights = &cases[0].network.weights;
    let (mut rows, mut gradient) = (vec![0.0; kernel.row_count()], weights.clone());
    kernel.rows_and_gradient(weights, |_, value| value, &mut rows, &mut gradient);

    let apart = cases.each_ref().map(|case| case.fused::<f64>(InstructionSet::best()));
    assert_close(
        &rows,
        &apart.iter().flat_map(|part| part.0.clone()).collect::<Vec<_>>(),
        1e-14,
        "rows",
    );
    let sum: Vec<f64> =
        (0..weights.len()).map(|i| apart.iter().map(|part| part.1[i]).sum()).collect();
    assert_close(&gradient, &sum, 1e-13, "gradient");
}

#[test]
fn the_thread_count_changes_no_bit() {
    let case =
        Spec { rows: &["u_t + u*u_x - u_xx"], hidden: &[24, 24], points: 3001, ..PLAIN }.build();
    let [one, two, five] = [1, 2, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| case.fused::<f32>(InstructionSet::best()))
    });
    assert!(one == two && one == five);
}

#[test]
fn each_row_of_the_jacobian_is_the_gradient_of_that_row() {
    let cases = [(&["u_t - u*u_xx", "u_x^2"][..], 90), (&["u - x"], 45)];
    let cases = cases.map(|(rows, points)| Spec { rows, points, ..PLAIN }.build());
    let (shape, weights) = (&cases[0].network.shape, &cases[0].network.weights);
    let batch = |case: &Case| Batch::new(Compiled::new(&case.program), &case.points);
    let mut kernel = Kernel::<f64>::new(shape, cases.iter().map(batch).collect());
    let asked: Vec<usize> = (3..225).chain([7, 6, 200, 6, 100, 102]).collect();
    for (first_layer, layer) in shape.layers().enumerate() {
        let width = weights.len() - layer.matrix.start;
        let mut found = vec![f64::NAN; asked.len() * width];
        kernel.jacobian(weights, &asked, first_layer, &mut found);
        for (&row, found) in asked.iter().zip(found.chunks(width)) {
            let (mut rows, mut gradient) = (vec![0.0; 225], weights.clone());
            kernel.rows_and_gradient(weights, |i, _| f64::from(i == row), &mut rows, &mut gradient);
            assert_close(found, &gradient[layer.matrix.start..], 1e-13, (first_layer, row));
        }
    }
}
