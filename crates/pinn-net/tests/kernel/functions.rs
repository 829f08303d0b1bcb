//! Every operation on SIMD lanes against its definition in `f64`.

use pinn_expr::{Function, Op};
use pinn_geometry::Points;
use pinn_net::{InstructionSet, Real};

use crate::device::gpu;
use crate::{PLAIN, Spec};

/// `formula` with `u` equal to each of `arguments`: the network is switched off and adds 0 to `x`.
/// The values come from each instruction set, and from the GPU.
fn on_lanes<T: Real>(formula: &str, arguments: &[f64]) -> Vec<(String, Vec<f64>)> {
    let mut case = Spec {
        rows: &[formula],
        coordinates: &["x"],
        inputs: &["1"],
        outputs: &["net + x"],
        ..PLAIN
    }
    .build();
    case.network.weights.fill(0.0);
    case.points = Points::from_rows(1, arguments.to_vec());
    let on_gpu = gpu().map(|gpu| {
        let mut kernel = case.kernel::<T>(InstructionSet::best()).on_device(&gpu).unwrap();
        let weights = T::to_tensor(&vec![T::zero(); case.network.weights.len()], &gpu).unwrap();
        let rows = T::from_tensor(&kernel.rows(&weights).unwrap()).unwrap();
        ("the GPU".to_string(), rows.into_iter().map(T::widen).collect())
    });
    let sets = InstructionSet::available().into_iter();
    sets.map(|set| (set.to_string(), case.fused::<T>(set).0)).chain(on_gpu).collect()
}

fn check<T: Real>(formula: &str, definition: impl Fn(f64) -> f64) {
    let sizes = (-300..=130)
        .map(|i| 1.1f64.powi(i))
        .chain((1..400).map(|i| f64::from(i) * std::f64::consts::FRAC_PI_8));
    let special = [0.0, f64::INFINITY, f64::NAN];
    let arguments: Vec<f64> =
        sizes.chain(special).flat_map(|x| [x, -x]).map(|x| T::of(x).widen()).collect();
    for (set, values) in on_lanes::<T>(formula, &arguments) {
        for (&x, found) in arguments.iter().zip(values) {
            let expected = T::of(definition(x)).widen();
            // Near a zero of sin or cos the error is small against the argument instead.
            let floor = T::min_positive_value().widen()
                + T::epsilon().widen().powi(2) * x.abs().min(1e4) * f64::from(x.abs() > 1.0);
            let close =
                (found - expected).abs() <= 4.0 * (T::epsilon().widen() * expected.abs() + floor);
            assert!(
                close || found == expected || (found.is_nan() && expected.is_nan()),
                "{formula} at {x} on {set}: {found} for {expected}"
            );
        }
    }
}

fn check_both(formula: &str, definition: impl Fn(f64) -> f64) {
    check::<f32>(formula, &definition);
    check::<f64>(formula, &definition);
}

#[test]
fn every_function_is_within_a_few_ulps_and_keeps_nan() {
    for function in Function::ALL {
        let arguments = if function.arity() == 1 { "u" } else { "u, 0.5" };
        check_both(&format!("{}({arguments})", function.name()), |x| {
            Op::Call(function).value([x, 0.5, 0.0, 0.0])
        });
    }
}

#[test]
fn powers_quotients_and_branches_follow_their_definitions() {
    check_both("u^2", |x| x * x);
    check_both("u^3", |x| x * x * x);
    check_both("3/u", |x| 3.0 / x);
    check_both("u^(-2)", |x| 1.0 / (x * x));
    check_both("u^1.5", |x| x.powf(1.5));
    check_both("if(u <= 0, 2, log(u))", |x| if x <= 0.0 { 2.0 } else { x.ln() });
}
