use pinn_problem::Problem;

use crate::{LINE, ROD, SQUARE, try_read};

fn report(cases: &[&str], attempt: impl Fn(&str) -> Result<Problem, String>) -> String {
    let entry = |&case: &&str| {
        let Err(error) = attempt(case) else { panic!("`{case}` was accepted") };
        format!(">>> {}\n{error}\n", case.replace('\n', " ⏎ "))
    };
    cases.iter().map(entry).collect::<Vec<_>>().join("\n")
}

/// The errors for `LINE` with each of `endings` appended.
fn appended(endings: &[&str]) -> String {
    report(endings, |ending| try_read(&format!("{LINE}{ending}\n"), &[]))
}

/// The errors for `text` with each of `cases`, whose overrides are separated by semicolons.
fn overridden(text: &str, cases: &[&str]) -> String {
    report(cases, |case| try_read(text, &case.split("; ").collect::<Vec<_>>()))
}

/// Keeps the long list of cases out of the snapshot's header.
macro_rules! assert_report {
    ($report:expr) => {
        let report = $report;
        insta::assert_snapshot!(report);
    };
}

#[test]
fn keys() {
    assert_report!(appended(&[
        "tolerence = 1",
        "Tolerance = 1",
        "equations = \"u\"",
        "boundary_conditions = []",
        "steps = 10",
        "colour = 1",
        "[training]\nsteps = 10",
        "[train]\nstpes = 10",
        "[train]\nepochs = 10",
        "[network]\nlearning_rate = 1",
        "[define]\nk = 1\ntolerance = 1e-6",
        "[train]\nexact = \"x\"",
        "train = 3",
    ]));
}

#[test]
fn syntax() {
    assert_report!(appended(&[
        "tolerance = 0,001",
        "tolerance = \"0,001\"",
        "[define]\nk = 4*pi",
        "[define]\nλ = 1",
        "exact = “x”",
        "exact = \"x",
        "domain = \"x in (0, 2)\"",
        "exact = \"2x\"",
        "[define]\nk = \"sin x\"",
    ]));
}

#[test]
fn facts() {
    let facts = [
        "u",
        "u > 0 or u < 1",
        "u(0) > 0",
        "u < integral(u)",
        "integral(u, x) = 1",
        "integral(integral(u)) = 1",
        "dx(integral(u)) = 0",
    ];
    let assignments = facts.map(|fact| format!("check.expect={fact}"));
    assert_report!(overridden(LINE, &assignments.each_ref().map(String::as_str)));
}

#[test]
fn values() {
    assert_report!(overridden(
        LINE,
        &[
            "train.steps",
            "tolerance=0",
            "tolerance=nan",
            "tolerance=x",
            "tolerance=[1]",
            "define.k=1e999",
            "absolute_tolerance.v=1",
            "train.steps=1.5",
            "train.steps=-1",
            "train.precision=float",
            "train.optimizer=Adam",
            "train.optimizer=gauss-newton; train.precision=f32",
            "points.adaptive=no",
            "network.hidden=[]",
            "network.hidden=[8, 1e9]",
            "network.hidden=32,32",
            "network.output=x",
            "loss.boundary_masses=[1]",
            "loss.boundary_masses=[1, 1]",
            "loss.boundary_masses=[-1, 2]",
            "domain=x in (1e16, 1e16 + 2)",
        ]
    ));
}

#[test]
fn loss() {
    assert_report!(overridden(
        LINE,
        &[
            "loss.residual_density=u",
            "loss.holder_exponent=0",
            "loss.holder_exponent=1.5",
            "loss.holder_residual_weight=-1",
            "loss.holder_residual_weight=scheduled",
            "loss.holder_boundary_weight=-1",
            "loss.holder_of=residuals",
            "loss.equation_weights=[1, 2]",
            "loss.condition_weights=[1]",
            "loss.condition_weights=[1, 0]",
            "loss.equation_weights=[1]; loss.residual_weight=1",
            "loss.condition_weights=[1, 2]; loss.boundary_weight=1",
        ]
    ));
}

#[test]
fn systems() {
    assert_report!(overridden(
        "domain = \"x in (0, 1)\"\nunknowns = [\"u\", \"v\"]",
        &[
            "tolerance=1",
            "unknowns=[]",
            "equation=u_x = v",
            r#"equation=["u_x", "u_xx"]"#,
            r#"equation=["u_x", "v_x"]; exact=x"#,
            r#"equation=["u_x", "v_x"]; absolute_tolerance.u=1"#,
        ]
    ));
}

#[test]
fn conditions() {
    let square = [
        "conditions=u = 0 on x = 2",
        "conditions=u = 0 on x = 0.5",
        "conditions=u = 0 on boundary where y > 1",
        "conditions=u = 0 on x = 0 where log(y - 0.5) > -1",
        r#"conditions=["u = 0 on boundary", "u = 1 on rest"]"#,
        "conditions=u(x=0.5, y=-1) = 0",
        "conditions=dn(u) = 0 on x = 0.5 and y = 0.5",
        "domain=x in (0, 1), y in (0, 1), z in (0, 1); conditions=u(x=0, y=0) = 0",
    ];
    let rod = [
        "conditions=dn(u) = 0 on t = 0",
        "conditions=u(x, 1) = 0",
        "domain=t in (0, 1); equation=u_t = u; conditions=u = 0 on boundary",
    ];
    assert_report!(overridden(SQUARE, &square) + "\n" + &overridden(ROD, &rod));
}

#[test]
fn periodic() {
    assert_report!(overridden(
        ROD,
        &[
            "conditions=periodic",
            "conditions=periodic on x",
            "conditions=periodic in y",
            "conditions=periodic in x,",
            "conditions=periodic in x where t > 1",
            "conditions=periodic in x, x",
            r#"conditions=["periodic in x", "periodic in t and x"]"#,
            r#"conditions=["u = 0 on x = 1", "periodic in x"]"#,
            r#"conditions=["periodic in t", "u(x, 0) = 0"]"#,
            r#"conditions=["periodic in x", "u = 0 on rest"]"#,
        ]
    ));
}

#[test]
fn points() {
    assert_report!(overridden(
        SQUARE,
        &[
            "points.interior=0",
            "points.interior=10_000_001",
            "points.interior=[0.5, 0.5]",
            "points.interior=[[0.5, 0.5], [0.5, 1.5]]",
            "points.boundary=3",
            "points.boundary=[[0, 0], [0.5, 0.5]]",
            "points.boundary=[[1, 0.5]]",
            "points.sampler=sobol",
            "loss.boundary_masses=[0.5, 0.5]",
        ]
    ));
}

#[test]
fn errors_name_the_file_and_the_line() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rod.toml");
    let error = || Problem::from_file(&path, &[]).unwrap_err().to_string();
    assert!(error().starts_with(&format!("cannot read {}: ", path.display())));
    std::fs::write(&path, format!("{ROD}conditions = [\n\"u(x=0) = 0\",\n\"u(x=2) = 0\",\n]"))
        .unwrap();
    assert!(error().starts_with(&format!("{}:5: ", path.display())), "{}", error());
    assert!(error().contains("conditions[1]"));
}

#[test]
fn deep_nesting_is_refused() {
    let brackets = "[".repeat(100_000) + &"]".repeat(100_000);
    assert!(try_read(&format!("{LINE}exact = {brackets}"), &[]).is_err());
    assert!(try_read(LINE, &[&format!("exact={brackets}")]).is_err());
    assert!(try_read(&format!("{LINE}{}b = 1", "a.".repeat(100_000)), &[]).is_err());
}
