//! `pinn loss`.

use serde_json::{Value, json};

use crate::{Folder, POISSON};

const TWO_POINTS: &str = r#"
equation = "-u_xx"
domain = "x in (0, 1)"
conditions = ["u = 0 on boundary"]
points.interior = [0.25, 0.5]
"#;

#[test]
fn a_formula_has_every_figure() {
    let folder = Folder::with(TWO_POINTS);
    let losses = folder.pinn("loss p.toml --trial x^3 --json").expect(0).json();
    assert_eq!(losses["empirical"], 6.125);
    assert!((losses["population"]["value"].as_f64().unwrap() - 12.5).abs() < 1e-9);
    assert!(losses["population"]["error_estimate"].as_f64().unwrap() < 1e-9);
    assert_eq!(losses["holder_boundary"], Value::Null);
    assert_eq!(losses["regularized"], json!({ "lower": 6.125, "upper": 6.125 }));
    assert_eq!(losses["inequalities"][0]["name"], "-u_xx");
    let text = folder.pinn("loss p.toml --trial x^3").expect(0).out;
    assert!(text.contains("population loss    12.5 ± ") && text.contains("(C)"), "{text}");
}

#[test]
fn infinite_and_unknown_are_told_apart() {
    let folder = Folder::with(TWO_POINTS);
    let losses = folder.pinn("loss p.toml --trial x^1.5 --json").expect(0).json();
    assert_eq!([&losses["population"]["value"], &losses["holder_residual"]["upper"]], ["inf"; 2]);
    let line = "loss p.toml --trial sin(1/x)/sqrt(x) --set equation=u --set conditions=[]";
    let unknown = &folder.pinn(&format!("{line} --json")).expect(0).json()["population"];
    assert!(unknown["value"].is_null() && unknown["note"].is_string(), "{unknown}");
    assert!(folder.pinn(line).expect(0).out.contains("could not be established"));
}

#[test]
fn a_run_is_measured_at_its_own_points() {
    let folder = Folder::with(POISSON);
    let settings = "--set train.steps=5 --set train.optimizer=adam \
                    --set loss.residual_weight=1 --set loss.boundary_weight=1";
    let line = format!("solve p.toml --seed 4 --out r --no-check --json {settings}");
    let trained = folder.pinn(&line).expect(0).json()["runs"][0]["training"]["loss"].as_f64();
    let empirical = folder.pinn("loss r --json").expect(0).json()["empirical"].as_f64();
    assert!((empirical.unwrap() / trained.unwrap() - 1.0).abs() < 1e-10);
}

#[test]
fn bad_input_is_refused() {
    let folder = Folder::with(TWO_POINTS);
    for (line, message) in [
        ("loss p.toml", "--trial"),
        ("loss p.toml --trial log(x)", "not finite at x = 0"),
        ("loss p.toml --trial x --set loss.residual_density=x-1/2", "negative"),
    ] {
        let error = folder.pinn(line).expect(2).err;
        assert!(error.contains(message), "{error}");
    }
}
