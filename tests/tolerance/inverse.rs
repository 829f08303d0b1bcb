//! Constants from measurements. Expected values come from closed forms.

use std::f64::consts::PI;
use std::io::Write;
use std::path::Path;

use pinn::{Check, Optimizer, Precision, ProblemBuilder, Solution, Verdict};
use pinn_geometry::Rng;
use tempfile::NamedTempFile;

use crate::{problem, solve};

/// A CSV file. NaN is an empty cell.
pub struct Sheet(NamedTempFile);

impl Sheet {
    pub fn new(header: &str, rows: impl IntoIterator<Item = Vec<f64>>) -> Self {
        let mut file = NamedTempFile::new().unwrap();
        writeln!(file, "{header}").unwrap();
        for row in rows {
            let cells: Vec<_> =
                row.iter().map(|cell| format!("{cell:e}").replace("NaN", "")).collect();
            writeln!(file, "{}", cells.join(",")).unwrap();
        }
        Self(file)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

/// `count` values of `f` over (0, 1], with normal noise.
fn series(count: u32, noise: f64, f: impl Fn(f64) -> f64) -> Vec<Vec<f64>> {
    let mut rng = Rng::new(1, 0);
    let times = (1..=count).map(|i| f64::from(i) / f64::from(count));
    times.map(|t| vec![t, f(t) + noise * rng.normal()]).collect()
}

fn decay(rate: &str, sheet: &Sheet) -> ProblemBuilder {
    problem(&format!("u_t = -({rate})*u"), "t in (0, 1)", &["u(0) = 1"]).data(sheet.path())
}

fn decay_data() -> Sheet {
    Sheet::new("t,u", series(12, 0.0, |t| (-3.0 * t).exp()))
}

#[track_caller]
fn plausible(builder: ProblemBuilder) -> Check {
    let check = solve(builder).check().unwrap();
    assert_eq!(check.verdict, Verdict::Plausible, "{check}");
    check
}

#[track_caller]
fn assert_near(check: &Check, name: &str, expected: f64, share: f64) {
    let value = check.fit.fitted.get(name).unwrap().value;
    assert!((value / expected - 1.0).abs() < share, "{name} should be {expected}\n{check}");
}

#[test]
fn the_start_may_be_far_off_zero_or_of_the_wrong_sign() {
    let sheet = decay_data();
    for start in [1e-9, 1e9, 0.0, -5.0] {
        let builder = decay("k", &sheet).fit("k", start).exact("exp(-k*t)");
        assert_near(&plausible(builder), "k", 3.0, 1e-5);
    }
    assert_near(
        &plausible(decay("1/k", &sheet).fit("k", 0).exact("exp(-t/k)")),
        "k",
        1.0 / 3.0,
        1e-5,
    );
    let arrhenius = decay("rate", &sheet).define("rate", "3e12*exp(-E/2500)").fit("E", 1);
    assert_near(&plausible(arrhenius), "E", 2500.0 * 1e12f64.ln(), 1e-5);
}

/// The slope and the intercept of the straight line through `rows`, each with its standard error.
fn regression(rows: &[Vec<f64>]) -> [(f64, f64); 2] {
    let count = rows.len() as f64;
    let mean =
        |f: &dyn Fn(f64, f64) -> f64| rows.iter().map(|row| f(row[0], row[1])).sum::<f64>() / count;
    let (centre, level) = (mean(&|t, _| t), mean(&|_, u| u));
    let spread = mean(&|t, _| (t - centre).powi(2));
    let slope = mean(&|t, u| (t - centre) * u) / spread;
    let intercept = level - slope * centre;
    let variance = mean(&|t, u| (u - intercept - slope * t).powi(2)) / (count - 2.0);
    [
        (slope, (variance / spread).sqrt()),
        (intercept, (variance * (1.0 + centre * centre / spread)).sqrt()),
    ]
}

#[test]
fn noisy_data_give_the_least_squares_values_and_their_standard_errors() {
    let rows = series(10, 0.3, |t| 2.0 + 5.0 * t);
    let (sheet, expected) = (Sheet::new("t,u", rows.clone()), regression(&rows));
    let line =
        |conditions| problem("u_t = v", "t in (0, 1)", conditions).data(sheet.path()).fit("v", 1);
    // The data stand in for a missing condition as they do for an unknown one.
    for builder in [line(&["u(0) = start"]).fit("start", 0), line(&[])] {
        let check = plausible(builder);
        assert!(!check.fit.data[0].systematic && check.fit.data[0].rms > 0.1, "{check}");
        for (fitted, (value, error)) in check.fit.fitted.0.iter().zip(expected) {
            assert_near(&check, &fitted.name, value, 1e-5);
            assert!(
                (fitted.standard_error.unwrap() / error - 1.0).abs() < 1e-3,
                "{error}\n{check}"
            );
        }
    }
}

#[test]
fn data_alone_select_a_solution() {
    let sheet = decay_data();
    let check =
        plausible(problem("u_t = -3*u", "t in (0, 1)", &[]).data(sheet.path()).exact("exp(-3*t)"));
    assert!(serde_json::to_value(&check).unwrap()["fitted"].is_null());
}

#[test]
fn a_surplus_condition_determines_a_constant() {
    let conditions = ["u(0) = 0", "u(1) = 0", "u'(0) = 1"];
    assert_near(
        &plausible(problem("u'' + k*u", "x in (0, 1)", &conditions).fit("k", 5)),
        "k",
        PI * PI,
        1e-5,
    );
}

#[test]
fn a_field_need_not_be_measured_and_files_add_up() {
    let rows = series(16, 0.0, |t| 1.25 * ((-t).exp() - (-5.0 * t).exp()));
    let early = Sheet::new("t,B", rows[..8].to_vec());
    let late = Sheet::new("A,t,B", rows[8..].iter().map(|row| vec![f64::NAN, row[0], row[1]]));
    let builder =
        problem("A_t = -p*A", "t in (0, 1)", &["A(0) = 1", "B(0) = 0"]).equation("B_t = p*A - q*B");
    let check = plausible(
        builder.unknowns(["A", "B"]).data(early.path()).data(late.path()).fit("p", 1e4).fit("q", 0),
    );
    assert_near(&check, "p", 5.0, 1e-4);
    assert_near(&check, "q", 1.0, 1e-4);
    assert_eq!(check.fit.data[0].count, 16);
}

#[test]
fn a_diffusivity_and_a_robin_coefficient() {
    let (mut rng, wave) = (Rng::new(2, 0), 1.2f64);
    let row = |_| {
        let (x, t) = (rng.uniform(), 1e4 * rng.uniform());
        vec![x, t, (wave * x).cos() * (-5e-5 * wave * wave * t).exp()]
    };
    let sheet = Sheet::new("x,t,u", (0..30).map(row));
    let conditions = ["u_x = 0 on x = 0", "u_x + h*u = 0 on x = 1", "u(t=0) = cos(1.2*x)"];
    let builder = problem("u_t = dx(k*u_x)", "x in (0, 1), t in (0, 1e4)", &conditions);
    let check = plausible(builder.data(sheet.path()).fit("k", 1).fit("h", 100));
    assert_near(&check, "k", 5e-5, 1e-4);
    assert_near(&check, "h", wave * wave.tan(), 1e-4);
}

#[test]
fn what_the_data_cannot_determine_is_named() {
    let (sheet, single) = (decay_data(), Sheet::new("t,u", [vec![0.5, 0.2]]));
    let no_data = problem("u_t = -a*b*u", "t in (0, 1)", &["u(0) = 1"]);
    for (builder, expected) in [
        (decay("a*b", &sheet), "a, b: other values fit as well"),
        (decay("a", &sheet), "b: it has no effect"),
        (decay("a + b*t", &single), "a, b: there are fewer measurements"),
        (no_data, "a, b: there are none"),
    ] {
        let check = solve(builder.fit("a", 1).fit("b", 2)).check().unwrap();
        assert_eq!(check.verdict, Verdict::Doubtful, "{check}");
        assert!(
            check.reasons[0].starts_with(&format!("the data cannot determine {expected}")),
            "{check}"
        );
        assert_eq!(serde_json::to_value(&check).unwrap()["fitted"]["b"]["standard_error"], "inf");
    }
}

#[test]
fn a_wrong_model_is_still_solved_and_its_misfit_is_called_systematic() {
    let slightly = Sheet::new("t,u", series(30, 0.0, |t| 1.0 / (1.0 + t)));
    let check = plausible(decay("k", &slightly).fit("k", 1).exact("exp(-k*t)"));
    assert!(
        check.fit.data[0].systematic && check.to_string().contains("systematically"),
        "{check}"
    );
    let wholly = Sheet::new("t,u", series(30, 0.0, |t| (9.0 * t).cos()));
    let check = solve(decay("k", &wholly).fit("k", 1)).check().unwrap();
    assert!(check.reasons[0].starts_with("no solution was found that comes near"), "{check}");
}

#[test]
fn every_optimizer_fits() {
    let sheet = Sheet::new("t,u", series(12, 0.0, |t| 2.0 * (-3.0 * t).exp()));
    let builder = problem("u_t = -k*u", "t in (0, 1)", &["u(0) = start"]).data(sheet.path());
    let builder = builder.fit("k", 100).fit("start", 0).hidden([12, 12]).interior(64);
    for (builder, share) in [
        (builder.clone().optimizer(Optimizer::GaussNewton), 1e-3),
        (builder.clone().optimizer(Optimizer::Lbfgs).steps(600), 1e-2),
        (builder.clone().optimizer(Optimizer::Adam).learning_rate(3e-3).steps(6000), 3e-2),
        (builder.precision(Precision::F32).steps(2000), 3e-2),
    ] {
        let check = solve(builder).check().unwrap();
        assert_near(&check, "k", 3.0, share);
        assert_near(&check, "start", 2.0, share);
    }
}

#[test]
fn a_saved_run_holds_its_data_and_the_fitted_values() {
    let (folder, sheet) =
        (tempfile::tempdir().unwrap(), Sheet::new("t,u", series(12, 0.01, |t| (-3.0 * t).exp())));
    let solution = solve(decay("k", &sheet).define("flux", "k*u").fit("k", 1e3));
    solution.save(folder.path()).unwrap();
    drop(sheet);
    let loaded = Solution::load(folder.path(), &[]).unwrap();
    let check = loaded.check().unwrap();
    assert_eq!(
        (check.verdict, &check.fit.fitted),
        (Verdict::Plausible, &solution.fitted().unwrap())
    );
    assert_near(&check, "k", loaded.eval("flux", &[[0.0]]).unwrap()[0], 1e-6);
    let losses = loaded.losses().unwrap();
    assert!(
        losses.empirical < 1e-9 && (2e-5..3e-4).contains(&losses.apart[0].mean_square),
        "{losses}"
    );
}

#[test]
fn a_constant_cannot_shape_the_domain_or_a_setting() {
    let line = |domain, condition| problem("u'' = k", domain, &[condition]).fit("k", 1);
    let plain = line("x in (0, 1)", "u = 0 on boundary");
    for builder in [
        line("x in (0, k)", "u = 0 on boundary"),
        line("x in (0, 1)", "u(x=k) = 0"),
        plain.clone().define("small", "k/100").tolerance("small"),
        plain.output("k*net"),
    ] {
        let error = builder.build().unwrap_err().to_string();
        assert!(error.contains("depends on a constant of [fit]"), "{error}");
    }
}
