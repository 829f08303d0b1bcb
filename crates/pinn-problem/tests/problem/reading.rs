use std::path::Path;

use pinn_geometry::{Points, Sampler};
use pinn_problem::{
    Keep, NetworkSettings, Optimizer, PointSet, Precision, Problem, Tolerance, TrainSettings,
};

use crate::{LINE, SQUARE, read};

fn network(problem: &Problem) -> String {
    let NetworkSettings { hidden, activation, inputs, output, waves_first, grow } =
        problem.network();
    let print = |&expr| problem.graph().print(expr, problem.names());
    let formulas =
        [inputs, output].map(|list| list.iter().flatten().map(print).collect::<Vec<_>>());
    format!("{hidden:?} {activation:?} {formulas:?} {waves_first:?} {grow:?}")
}

fn assert_same(a: &Problem, b: &Problem) {
    let residuals = |problem: &Problem| -> Vec<_> {
        let equations = problem.equations().iter().map(|e| (e.name.clone(), e.residual));
        let conditions = problem.conditions().iter().map(|c| (c.name.clone(), c.residual));
        let exact = problem.exact().unwrap_or_default().iter().map(|&e| (String::new(), e));
        let print = |(name, expr)| (name, problem.graph().print(expr, problem.names()));
        equations.chain(conditions).chain(exact).map(print).collect()
    };
    assert_eq!(residuals(a), residuals(b));
    assert_eq!((a.names(), a.domain(), a.tolerance()), (b.names(), b.domain(), b.tolerance()));
    assert_eq!(network(a), network(b));
    assert_eq!((a.points(), a.loss()), (b.points(), b.loss()));
    assert_eq!((a.train(), a.check()), (b.train(), b.check()));
}

fn assert_round_trip(problem: &Problem) {
    let again = read(&problem.to_toml(), &[]);
    assert_same(problem, &again);
    assert_eq!(problem.to_toml(), again.to_toml());
}

#[test]
fn every_sample_file_loads_and_reads_back() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/problems");
    let files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(files.len() > 20);
    for file in files {
        let problem = Problem::from_file(&file, &[]).unwrap_or_else(|error| panic!("{error}"));
        assert!(problem.warnings().is_empty(), "{:?}", problem.warnings());
        assert_round_trip(&problem);
    }
}

#[test]
fn what_is_left_out_is_left_to_the_solver() {
    fn shareable(_: &(impl Clone + Send + Sync)) {}
    let problem = read(LINE, &[]);
    shareable(&problem);
    assert_eq!(problem.names().fields, ["u"]);
    assert_eq!(problem.tolerance(), &Tolerance::Relative(1e-4));
    assert_eq!((problem.network(), problem.points()), (&<_>::default(), &<_>::default()));
    assert_eq!((problem.loss(), problem.train()), (&<_>::default(), &<_>::default()));
}

#[test]
fn the_builder_and_the_file_agree_on_every_key() {
    let file = r#"
        unknowns = ["a", "b"]
        equation = ["a_s = λ*b", "b_s = -a"]
        domain = "s in (0, 2)"
        time = "s"
        conditions = ["a(0) = 0", "b(2) = cos(2)"]
        exact = ["sin(s)", "cos(s)"]
        absolute_tolerance = { b = 0.5, a = "1/4" }
        define = { "λ" = 1, n = 8 }
        network = { hidden = [4, "n"], activation = "sin", inputs = "s - 1", output = ["s*net1", "net2"] }
        points = { interior = [0.25, "1/2"], sampler = "grid", adaptive = false }
        loss = { residual_weight = "1/n", boundary_weight = 2, boundary_masses = [0.25, 0.75] }
        check = { seconds = 3 }
        [train]
        optimizer = "adam"
        steps = 1e3
        seconds = 1_000
        learning_rate = 0.01
        precision = "f32"
        keep = "last"
    "#;
    let built = Problem::builder("a_s = λ*b")
        .equation("b_s = -a")
        .unknowns(["a", "b"])
        .domain("s in (0, 2)")
        .time("s")
        .conditions(["a(0) = 0", "b(2) = cos(2)"])
        .exact_fields(["sin(s)", "cos(s)"])
        .absolute_tolerance_of("b", 0.5)
        .absolute_tolerance_of("a", "1/4")
        .define("λ", 1)
        .define("n", 8)
        .hidden([4, 8])
        .activation("sin")
        .inputs(["s - 1"])
        .outputs(["s*net1", "net2"])
        .interior_points(Points::from_rows(1, vec![0.25, 0.5]))
        .sampler(Sampler::Grid)
        .adaptive(false)
        .residual_weight("1/n")
        .boundary_weight(2)
        .boundary_masses([0.25, 0.75])
        .check_seconds(3)
        .optimizer(Optimizer::Adam)
        .steps(1000)
        .seconds(1000)
        .learning_rate(0.01)
        .precision(Precision::F32)
        .keep(Keep::Last)
        .build()
        .unwrap();
    assert_same(&built, &read(file, &[]));
    assert_round_trip(&built);
    assert_eq!(built.domain().time_axis(), Some(0));
    assert_eq!(built.tolerance(), &Tolerance::Absolute(vec![0.25, 0.5]));
    assert_eq!(built.loss().residual_weight, Some(0.125));
    let train = TrainSettings {
        optimizer: Some(Optimizer::Adam),
        steps: Some(1000),
        seconds: Some(1000.0),
        learning_rate: Some(0.01),
        precision: Some(Precision::F32),
        device: None,
        keep: Some(Keep::Last),
    };
    assert_eq!(built.train(), &train);
}

#[test]
fn overrides_are_toml_or_bare_strings() {
    let overrides = [
        "equation=-lap(u) = 2*k",
        "define.k=4*pi",
        "network.hidden=[8, 0x10]",
        "network.activation=sin",
        " points.interior = 2^5 ",
        "points.boundary=[[0, 0.5], [1, \"1/3\"]]",
        "train.steps=5",
        "train.steps=7",
    ];
    let problem = read(SQUARE, &overrides);
    assert_eq!(problem.equations()[0].name, "-lap(u) = 2*k");
    assert_eq!(problem.network().hidden, Some(vec![8, 16]));
    assert_eq!(problem.network().activation.as_deref(), Some("sin"));
    assert_eq!(problem.points().interior, Some(PointSet::Count(32)));
    let listed = Points::from_rows(2, vec![0.0, 0.5, 1.0, 1.0 / 3.0]);
    assert_eq!(problem.points().boundary, Some(PointSet::Listed(listed)));
    assert_eq!(problem.train().steps, Some(7));
    assert_round_trip(&problem);
}

#[test]
fn a_problem_can_be_changed_through_its_builder() {
    let original = read(LINE, &["conditions=u(0) = 0", "absolute_tolerance=1"]);
    let builder = original.to_builder().condition("u(1) = 0").set("train.steps", "100");
    let changed = builder.tolerance(1e-8).build().unwrap();
    assert_same(&changed, &read(LINE, &["train.steps=100", "tolerance=1e-8"]));
}

#[test]
fn a_float_is_the_decimal_that_was_typed() {
    let text = format!("{LINE}exact = \"(a + b - c)*1e30\"\n[define]\na = 0.1\nb = +2e-1\n");
    let exact_value = |c: &str| {
        let problem = read(&format!("{text}c = {c}"), &[]);
        assert_round_trip(&problem);
        problem.graph().constant_value(problem.exact().unwrap()[0])
    };
    assert_eq!(exact_value("0.3"), Some(0.0));
    assert_eq!(exact_value("0.300_000_000_000_000_000_000_000_000_001"), Some(-1.0));
}

#[test]
fn a_byte_order_mark_and_crlf_are_accepted() {
    let windows = format!("\u{feff}{}", LINE.replace('\n', "\r\n"));
    assert_same(&read(&windows, &[]), &read(LINE, &[]));
}

#[test]
fn vector_equations_are_numbered_by_component() {
    let problem = Problem::builder("[lap(u), lap(v)] = [1, 2]")
        .unknowns(["u", "v"])
        .domain("x in (0, 1), y in (0, 1)")
        .condition("[u, v] = [0, 1] on boundary")
        .build()
        .unwrap();
    assert_eq!(problem.equations()[1].name, "[lap(u), lap(v)] = [1, 2] (component 2)");
    assert_eq!(problem.conditions()[0].name, "[u, v] = [0, 1] on boundary (component 1)");
}

#[test]
fn what_has_no_effect_gets_a_warning() {
    let text = format!("{LINE}tolerance = 1\n[define]\nk = 2\nm = 3\ntolerence = 1\nsteps = 9\n");
    let problem = read(&text, &["absolute_tolerance=m", "points.boundary=10"]);
    assert_eq!(problem.points().boundary, None);
    insta::assert_snapshot!(problem.warnings().join("\n"));
}

#[test]
fn a_line_has_no_boundary_density_or_boundary_seminorm() {
    use pinn_problem::{HolderOf, HolderWeight};
    let with_keys = |text| {
        let builder = read(text, &[]).to_builder().residual_density("2*x").boundary_density("x");
        let builder = builder.holder_residual_weight("schedule").holder_boundary_weight("1/4");
        builder.holder_exponent(0.5).holder_of(HolderOf::Residual).build().unwrap()
    };
    let (line, square) = (with_keys(LINE), with_keys(crate::SQUARE));
    assert_round_trip(&square);
    assert_eq!(square.loss().holder_residual_weight, Some(HolderWeight::Schedule));
    assert_eq!(square.loss().holder_boundary_weight, Some(HolderWeight::Fixed(0.25)));
    assert!(square.loss().boundary_density.is_some() && square.warnings().is_empty());
    assert_eq!((line.loss().boundary_density, line.loss().holder_boundary_weight), (None, None));
    assert_eq!(line.warnings().len(), 2);
}

#[test]
fn each_equation_and_condition_may_have_its_own_weight() {
    let builder =
        read(LINE, &[]).to_builder().equation_weights([2]).condition_weights(["1/4", "3"]);
    let problem = builder.build().unwrap();
    assert_eq!(problem.loss().equation_weights, Some(vec![2.0]));
    assert_eq!(problem.loss().condition_weights, Some(vec![0.25, 3.0]));
}
