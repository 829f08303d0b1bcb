use std::f64::consts::PI;

use pinn::{Optimizer, Precision, Sampler};

use crate::{problem, solve};

const OPTIMIZERS: [(Optimizer, u64); 3] =
    [(Optimizer::Adam, 3000), (Optimizer::Lbfgs, 400), (Optimizer::GaussNewton, 150)];

#[test]
fn every_optimizer_feels_the_bias_of_the_holder_penalty() {
    // For u'' = 1/2 + s (x - 1/2) the loss is (1 - s)^2/12 + s^2/3, which is least at s = 1/5.
    for (optimizer, steps) in OPTIMIZERS {
        let ramp = problem("u'' = x", "x in (0, 1)", &["u = 0 on boundary"])
            .hidden([8])
            .interior(40)
            .sampler(Sampler::Grid);
        let ramp =
            ramp.optimizer(optimizer).steps(steps).set("loss.holder_residual_weight", "'1/3'");
        let ramp = if optimizer == Optimizer::Adam { ramp.learning_rate(0.01) } else { ramp };
        let bends = solve(ramp.clone()).eval("u_xx", &[[0.25], [0.75]]).unwrap();
        assert!(
            (bends[0] - 0.45).abs() < 0.02 && (bends[1] - 0.55).abs() < 0.02,
            "{optimizer}: {bends:?}"
        );

        let bends =
            solve(ramp.set("loss.holder_of", "residual")).eval("u_xx", &[[0.25], [0.75]]).unwrap();
        assert!(
            (bends[0] - 0.25).abs() < 0.02 && (bends[1] - 0.75).abs() < 0.02,
            "{optimizer}: {bends:?}"
        );
    }
}

#[test]
fn every_optimizer_matches_periodic_faces_that_the_inputs_do_not() {
    for (optimizer, steps) in OPTIMIZERS {
        let ring = problem("u - u_xx = 2*cos(x)", "x in (0, 2*pi)", &["periodic in x"])
            .inputs(["x/pi - 1"])
            .hidden([12, 12]);
        let values = solve(ring.interior(64).optimizer(optimizer).steps(steps))
            .eval("u", &[[0.0], [PI]])
            .unwrap();
        assert!(
            (values[0] - 1.0).abs() < 0.05 && (values[1] + 1.0).abs() < 0.05,
            "{optimizer}: {values:?}"
        );
    }
}

#[test]
fn auto_falls_back_to_gradient_methods_in_single_precision() {
    let line = problem("-u_xx = 2", "x in (0, 1)", &["u = 0 on boundary"])
        .precision(Precision::F32)
        .tolerance(1e-3);
    let solution = solve(line.exact("x*(1 - x)"));
    assert!(["adam", "lbfgs"].contains(&solution.training().unwrap().method.as_str()));
    assert!(solution.check().unwrap().verdict.is_met());
}

#[test]
fn gradient_methods_get_compatible_values_built_in_and_no_others() {
    let misfit = |start: &str| {
        let rod =
            problem("u_t = u_xx", "x in (0, 1), t in (0, 1)", &["u = x*cos(t) on boundary", start]);
        let check = solve(rod.optimizer(Optimizer::Adam).hidden([4]).steps(0)).check().unwrap();
        check.residuals[1].sampled_max.max(check.residuals[2].sampled_max)
    };
    assert!(misfit("u(t=0) = x^2") < 1e-14);
    assert!(misfit("u(t=0) = 0") > 0.01 && misfit("u(t=0) = abs(2*x - 1) + x - 1") > 0.01);
}
