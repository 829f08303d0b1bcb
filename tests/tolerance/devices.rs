//! Training on a device against training on the CPU. With the `cuda` feature these need a GPU.

use pinn::{Device, Error, Optimizer, Precision, ProblemBuilder, Solution, Study, Verdict};

use crate::inverse::Sheet;
use crate::{problem, solve};

const DEVICES: &[Device] =
    if cfg!(feature = "cuda") { &[Device::Candle, Device::Cuda] } else { &[Device::Candle] };

fn burgers(walls: &str) -> ProblemBuilder {
    let conditions = [walls, "u(x, 0) = -sin(pi*x)"];
    problem("u_t + u*u_x = u_xx/10", "x in (-1, 1), t in (0, 1)", &conditions)
        .hidden([9, 7])
        .inputs(["x", "t"])
        .output("net")
        .interior(50)
        .boundary(24)
}

fn numbers(solution: &Solution) -> Vec<f64> {
    let loss = solution.training().unwrap().loss;
    [&solution.network().unwrap().weights[..], &[loss]].concat()
}

#[track_caller]
fn assert_same_course(builder: ProblemBuilder, tolerance: f64) {
    let expected = numbers(&solve(builder.clone()));
    for &device in DEVICES {
        let found = numbers(&solve(builder.clone().device(device)));
        for (found, expected) in found.iter().zip(&expected) {
            assert!((found - expected).abs() < tolerance, "{device}: {found} for {expected}");
        }
    }
}

#[test]
fn every_kind_of_loss_takes_the_same_course_as_on_the_cpu() {
    let sheet = Sheet::new("t,u", [0.25, 0.5, 1.0].map(|t: f64| vec![t, (-3.0 * t).exp()]));
    let decay = problem("u_t = -k*u", "t in (0, 1)", &["u(0) = 1"]).data(sheet.path()).fit("k", 2);
    let swing = problem("u_t = v", "t in (0, 1)", &["u(0) = 0", "v(0) = 1"]).equation("v_t = -u");
    for builder in [
        burgers("u = 0 on boundary"),
        burgers("periodic in x"),
        burgers("u = 0 on boundary").holder_residual_weight(1e-3).holder_boundary_weight(1e-3),
        burgers("u = 0 on boundary").adaptive(true),
        decay.hidden([6]).interior(20),
        swing.unknowns(["u", "v"]).hidden([6, 6]).interior(20),
    ] {
        assert_same_course(builder.clone().optimizer(Optimizer::Adam).steps(20), 1e-10);
        assert_same_course(builder.optimizer(Optimizer::Lbfgs).steps(12), 1e-7);
    }
    let single = burgers("u = 0 on boundary").precision(Precision::F32);
    assert_same_course(single.clone().optimizer(Optimizer::Adam).steps(20), 1e-4);
    assert_same_course(single.steps(8), 1e-3);
}

#[test]
fn a_device_reaches_a_tolerance_that_the_cpu_then_proves() {
    let rod = problem("-u_xx = 2", "x in (0, 1)", &["u = 0 on boundary"]).exact("x*(1 - x)");
    for &device in DEVICES {
        let rod = rod.clone().hidden([6]).interior(32).tolerance(1e-3).device(device);
        let solution = solve(rod.seconds(3600));
        assert!(["adam", "lbfgs"].contains(&solution.training().unwrap().method.as_str()));
        assert_eq!(solution.check().unwrap().verdict, Verdict::Proved);
    }
}

#[test]
fn seeds_side_by_side_have_the_bits_of_seeds_alone() {
    for &device in DEVICES {
        // Long vectors make cuBLAS use its workspace, which two seeds must not share.
        let width = if device == Device::Cuda { 300 } else { 8 };
        let problem = burgers("u = 0 on boundary").hidden([width; 2]).steps(30).device(device);
        let problem = problem.build().unwrap();
        for run in Study::new(&problem).seeds(0..=5).check(false).run().unwrap().runs {
            let alone = pinn::solve_seed(&problem, run.seed).unwrap();
            assert_eq!(numbers(&run.solution.unwrap()), numbers(&alone));
        }
    }
}

#[test]
fn a_loss_without_a_value_is_explained() {
    let hopeless = problem("u_x = log(-1 - u^2)", "x in (0, 1)", &["u(0) = 0"]).steps(3);
    for &device in DEVICES {
        let error = pinn::solve(&hopeless.clone().device(device).build().unwrap()).unwrap_err();
        assert!(matches!(error, Error::Loss(_)) && error.to_string().contains("log"), "{error}");
    }
}

#[test]
fn what_a_device_cannot_do_is_refused() {
    let on_gpu = burgers("u = 0 on boundary").device(Device::Cuda);
    let error = on_gpu.clone().optimizer(Optimizer::GaussNewton).build().unwrap_err();
    assert!(error.to_string().contains("`gauss-newton` needs the CPU"), "{error}");
    if !cfg!(feature = "cuda") {
        let error = pinn::solve(&on_gpu.build().unwrap()).unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains("--features cuda"), "{error}");
    }
}

#[test]
fn naming_the_cpu_makes_no_other_problem() {
    let text = |builder: ProblemBuilder| builder.build().unwrap().to_toml();
    let plain = burgers("u = 0 on boundary");
    assert_eq!(text(plain.clone().device(Device::Cpu)), text(plain.clone()));
    assert!(text(plain.device(Device::Cuda)).contains("device = \"cuda\""));
}
