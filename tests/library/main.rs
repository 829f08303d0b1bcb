//! `pinn::solve` and what surrounds it.

mod gallery;
mod manual;

use std::f64::consts::PI;
use std::path::PathBuf;

use pinn::{Problem, ProblemBuilder, Solution, Stop, Verdict, Where};

fn small() -> ProblemBuilder {
    Problem::builder("u_t = u_xx")
        .domain("x in (0, 2), t in (0, 1)")
        .conditions(["u = 0 on boundary", "u(x, 0) = x*(2 - x)"])
        .steps(5)
}

/// The files of `folder` that have this `extension`, in order.
fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect();
    paths.sort();
    assert!(!paths.is_empty(), "{folder} has no .{extension} file");
    paths
}

fn weights(solution: &Solution) -> &[f64] {
    &solution.network().unwrap().weights
}

#[test]
fn the_readme_problem_is_solved_to_its_tolerance() {
    let problem = Problem::from_file("examples/problems/four_half_waves.toml", &[]).unwrap();
    let solution = pinn::solve(&problem).unwrap();
    assert_eq!(
        (solution.training().unwrap().stop, solution.check().unwrap().verdict),
        (Stop::Tolerance, Verdict::Proved)
    );
    let values = solution.eval("u", &[[0.125], [0.375]]).unwrap();
    assert!((values[0] - 1.0).abs() < 1e-8 && (values[1] + 1.0).abs() < 1e-8);
    assert!((solution.eval("u_x", &[[0.5]]).unwrap()[0] / (4.0 * PI) - 1.0).abs() < 1e-7);
}

#[test]
fn the_heat_and_oscillator_examples_are_proved() {
    for name in ["heat", "oscillator"] {
        let problem = Problem::from_file(format!("examples/problems/{name}.toml"), &[]).unwrap();
        assert_eq!(
            pinn::solve(&problem).unwrap().check().unwrap().verdict,
            Verdict::Proved,
            "{name}"
        );
    }
}

#[test]
fn a_run_depends_on_its_seed_and_on_nothing_else() {
    let run = |builder: ProblemBuilder, seed, threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| pinn::solve_seed(&builder.build().unwrap(), seed).unwrap())
    };
    let first = run(small(), 3, 1);
    assert_eq!(weights(&first), weights(&run(small(), 3, 3)));
    assert_eq!(weights(&first), weights(&run(small().exact("x*t"), 3, 2)));
    assert_ne!(weights(&first), weights(&run(small(), 4, 1)));
}

#[test]
fn the_chosen_settings_can_be_pasted_back_and_give_the_same_run() {
    let file = std::fs::read_to_string("examples/problems/oscillator.toml").unwrap();
    for overrides in [&[][..], &["train.steps=9"], &["train.steps=20", "train.optimizer=adam"]] {
        let overrides: Vec<String> = overrides.iter().map(|change| change.to_string()).collect();
        let problem = Problem::from_toml(&file, &overrides).unwrap();
        let pasted = Problem::from_toml(
            &(file.clone() + &pinn::explain(&problem).unwrap().chosen),
            &overrides,
        )
        .unwrap();
        assert_eq!(pinn::explain(&pasted).unwrap().chosen, "");
        assert_eq!(
            weights(&pinn::solve(&pasted).unwrap()),
            weights(&pinn::solve(&problem).unwrap())
        );
    }
}

#[test]
fn a_saved_solution_gives_the_same_bits_and_is_not_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let solution =
        pinn::solve(&small().output("x*(2 - x)*(1 + t*net/3)").activation("sin").build().unwrap())
            .unwrap();
    solution.save(folder.path()).unwrap();
    assert!(solution.save(folder.path()).is_err());
    let loaded = Solution::load(folder.path(), &[]).unwrap();
    assert_eq!(
        (loaded.training(), loaded.check().unwrap()),
        (solution.training(), solution.check().unwrap())
    );

    let trained = |change: &str| {
        Solution::load(folder.path(), &[change.into()]).unwrap().check().unwrap().residuals[0]
            .trained_rms
    };
    assert!(
        trained("tolerance=0.1").is_some() && trained("domain=x in (0, 1), t in (0, 1)").is_none()
    );
}

#[test]
fn formulas_may_use_the_residual_but_not_points_outside() {
    let solution = Solution::from_formulas(&small().build().unwrap(), &["x^3*t"]).unwrap();
    assert_eq!(solution.eval("abs(residual) + u_x", &[[1.0, 0.5]]).unwrap(), [2.0 + 1.5]);
    assert!(
        solution
            .eval("u", &[[2.1, 0.5]])
            .unwrap_err()
            .to_string()
            .contains("x = 2.1, t = 0.5 lies outside")
    );
    assert!(solution.eval("u", &[[1.0]]).is_err());
}

/// `x + 10*t` at the points of a CSV file with these bytes.
fn predict_at(bytes: &[u8]) -> Result<Vec<f64>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let (solution, mut csv) =
        (Solution::from_formulas(&small().build().unwrap(), &["x + 10*t"]).unwrap(), Vec::new());
    solution
        .predict(&[], &Where::File(file.path().into()))
        .map_err(|error| error.to_string())?
        .write_csv(&mut csv)
        .unwrap();
    Ok(String::from_utf8(csv)
        .unwrap()
        .lines()
        .skip(1)
        .map(|line| line.rsplit(',').next().unwrap().parse().unwrap())
        .collect())
}

#[test]
fn points_are_read_as_people_save_them() {
    let utf16: Vec<u8> =
        "\u{feff}x\tt\r\n1.5\t0.25\r\n2\t1\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [&[u8]; 9] = [
        b"x,t\n1.5,0.25\n2,1",
        b"\xef\xbb\xbfT , note, X\r\n0.25,\"a, b\", 1.5\r\n\r\n,,\r\n1,,2\r\n",
        b"x;t\n1,5;0,25\n2;1\n",
        b"x,t\n\"1,5\",\"0,25\"\n2,1\n",
        b"Values of x and t\n\nx (m);t [s];T \xb0C\n1,500;0,25;7\n2;1;8\n",
        b"# x   t\n  1.5  2.5e-1\n# a remark\n  2  1\n",
        b",x,t\n0,1.5,0.25\n1,2,1\n",
        b"x,t\r1.5,0.25\r2,1\r",
        &utf16,
    ];
    for file in files {
        assert_eq!(predict_at(file), Ok(vec![4.0, 12.0]), "{}", String::from_utf8_lossy(file));
    }
}

#[test]
fn a_file_that_cannot_be_read_surely_is_refused_with_its_place() {
    let refusals = [
        ("1.5,0.25\n", "needs a header such as `x,t`"),
        ("x,t\n", "no numbers"),
        ("x,t,x\n1,1,1\n", "several columns are named `x`"),
        ("x,t\n1,1\n\n1,abc\n", "row 4, column `t`: `abc`"),
        ("x,t\r\n1,1\r\n1,\r\n", "row 3, column `t` is empty"),
        ("x,t\n1,nan\n", "not a finite number"),
        ("x,t\n1,5,0,25\n", "row 2 has 4 cells"),
        ("x;t\n1,500;1\n", "could mark decimals or thousands"),
        ("x;t\n1,5;0.25\n", "has a comma"),
        ("x,t\n1,1\n3,1\n", "row 3: x = 3, t = 1 lies outside"),
    ];
    for (file, expected) in refusals {
        let message = predict_at(file.as_bytes()).unwrap_err();
        assert!(message.contains(expected), "{file:?}: {message}");
    }
}

#[test]
fn a_candle_loop_gets_the_same_residuals_and_gradients_with_and_without_the_fused_kernel() {
    use candle_core::{Device, Tensor, Var};
    let ramp = |rows: usize, columns: usize| {
        let values = (0..rows * columns).map(|i| (i as f64 * 0.7 + rows as f64).sin());
        Tensor::from_iter(values, &Device::Cpu).unwrap().reshape((rows, columns)).unwrap()
    };
    let track = |tensor: Tensor| Var::from_tensor(&tensor).unwrap().into_inner();
    let layer = |(inputs, outputs)| {
        candle_nn::Linear::new(
            track(ramp(outputs, inputs)),
            Some(track(ramp(1, outputs).squeeze(0).unwrap())),
        )
    };
    let (layers, viscosity) =
        ([(2, 5), (5, 3), (3, 2)].map(layer), Tensor::new(0.3, &Device::Cpu).unwrap());
    // A binding that is being fitted keeps the residual on the candle graph.
    let [fused, graph] = [viscosity.clone(), track(viscosity)].map(|viscosity| {
        let operator = pinn::candle::Operator::system(
            &["u_t + v*u_x - nu*u_xx", "v_x - f"],
            &["u", "v"],
            &["x", "t"],
        );
        let residual = operator
            .bind("nu", &viscosity)
            .bind_with("f", |p| p[0] * p[1])
            .at(&ramp(9, 2))
            .unwrap();
        let rows = residual.apply(&layers).unwrap();
        let gradients = rows.exp().unwrap().sum_all().unwrap().backward().unwrap();
        let weights = layers.iter().flat_map(|layer| [layer.weight(), layer.bias().unwrap()]);
        let all = weights.map(|weight| gradients.get(weight).unwrap()).chain([&rows]);
        all.flat_map(|tensor| tensor.flatten_all().unwrap().to_vec1::<f64>().unwrap())
            .collect::<Vec<_>>()
    });
    assert_eq!(fused.len(), 41 + 18);
    assert!(fused.iter().zip(&graph).all(|(a, b)| (a - b).abs() < 1e-12 * (1.0 + b.abs())));
}
