//! The review of well-posedness: silent on what is sound, and specific about what is not.

mod faulty;
mod sound;

use pinn_problem::{Kind, Problem, ProblemBuilder, Severity};

/// `unknowns: equation & equation | domain | condition; condition`. The unknowns may be left out,
/// and a few domains have names.
fn builder(text: &str) -> ProblemBuilder {
    let [equations, domain, conditions] = text.split('|').map(str::trim).collect::<Vec<_>>()[..]
    else {
        panic!("{text} does not have three parts")
    };
    let (unknowns, equations) = equations.split_once(": ").unwrap_or(("u", equations));
    let domain = match domain {
        "line" => "x in (0, 1)",
        "time" => "t in (0, 1)",
        "square" => "x in (0, 1), y in (0, 1)",
        "rod" => "x in (0, 1), t in (0, 1)",
        "plate" => "x in (0, 1), y in (0, 1), t in (0, 1)",
        "disk" => "(x, y) in disk([0, 0], 1)",
        "ring" => "(x, y) in disk([0, 0], 2) as rim - disk([0, 0], 1) as hole",
        "triangle" => "(x, y) in polygon([0, 0], [2, 0], [1, 1])",
        other => other,
    };
    let mut equations = equations.split('&');
    let first = Problem::builder(equations.next().unwrap());
    (equations.fold(first, ProblemBuilder::equation).unknowns(unknowns.split(' ')).domain(domain))
        .conditions(conditions.split(';').filter(|condition| !condition.is_empty()))
}

fn problem(text: &str) -> Problem {
    builder(text).build().unwrap_or_else(|error| panic!("{text}: {error}"))
}

/// The lines of a table, without blank ones and comments.
fn lines(table: &str) -> impl Iterator<Item = &str> {
    table.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

#[test]
fn operators_have_their_types() {
    for (text, kind) in [
        ("u'' + u^3 = 0 | line |", Kind::Ode),
        ("a b: a' = b & b' = -a | time |", Kind::Ode),
        ("u_xx + u_xy + u_yy = 0 | square |", Kind::Elliptic),
        ("lap(lap(u)) = 0 | square |", Kind::Elliptic),
        ("u_tt + u_xx = 0 | rod |", Kind::Elliptic),
        ("div((1 + u^2)*grad(u)) = 0 | square |", Kind::Elliptic),
        ("u_t = lap(u) | plate |", Kind::Parabolic),
        ("u_y = u_xx | square |", Kind::Parabolic),
        ("u_tt = lap(u) | plate |", Kind::Hyperbolic),
        ("u_xx + 3*u_xy + u_yy = 0 | square |", Kind::Hyperbolic),
        ("u_t + u*u_x = 0 | rod |", Kind::Transport),
        ("u_t + u*u_x + u_xxx = 0 | rod |", Kind::Dispersive),
        ("u_tt + u_xxxx = 0 | rod |", Kind::Dispersive),
        ("(y - 0.5)*u_xx + u_yy = 0 | square |", Kind::Mixed),
        ("u v: u_t = v_x & v_t = u_x | rod |", Kind::System),
    ] {
        assert_eq!(problem(text).review().kind, kind, "{text}");
    }
}

#[test]
fn findings_do_not_depend_on_the_units() {
    let cases = [
        ("-L^2*u_xx = U | x in (0, L) | u(0) = 0; u(L) = U", None),
        ("-L^2*u_xx = U | x in (0, L) | u(0) = 0", Some(Severity::IllPosed)),
        ("L^2*u_xx + pi^2*u = U | x in (0, L) | u = 0 on boundary", Some(Severity::IllPosed)),
        ("L^2*u_xx + 3.14159^2*u = U | x in (0, L) | u = 0 on boundary", None),
        (
            "u_t = L^2*u_xx | x in (0, L), t in (0, 1) | u = 0 on boundary; u(t=0) = U*sin(pi*x/L)",
            None,
        ),
        (
            "u_t = L^2*u_xx | x in (0, L), t in (0, 1) | u = 0 on boundary; u(t=0) = U",
            Some(Severity::Clash),
        ),
        (
            "u_t = -L^2*u_xx | x in (0, L), t in (0, 1) | u = U on boundary; u(t=0) = U",
            Some(Severity::IllPosed),
        ),
        ("u_t + L*u_x = U | x in (0, L), t in (0, 1) | u(t=0) = U", Some(Severity::IllPosed)),
        ("u_t = L*dx(x*u_x) | x in (0, L), t in (0, 1) | u = U on t = 0 or x = L", None),
        (
            "L^2*u_xx + u_yy = 2*U | x in (0, L), y in (0, 1) | dn(u) = 2*U/L on x = L; dn(u) = 0 on rest; u(0, 0) = 0",
            None,
        ),
    ];
    for (text, expected) in cases {
        for (length, size) in [(1.0, 1.0), (1e-9, 1e9), (1e9, 1e9), (1e-9, 1e-9), (1e9, 1e-9)] {
            let review = builder(text)
                .define("L", length)
                .define("U", size)
                .build()
                .unwrap()
                .review()
                .clone();
            let found = review.findings.first().map(|finding| finding.severity);
            assert_eq!(found, expected, "{text} with L = {length}, U = {size}: {review:?}");
        }
    }
}

#[test]
fn a_jump_within_the_tolerance_is_harmless_but_still_measured() {
    let text = "u_t = u_xx | rod | u = 0 on boundary; u(t=0) = sin(pi*x) + 2e-5*x";
    let review = problem(text).review().clone();
    assert_eq!(review.findings, []);
    assert!((review.least_error(0) / 1e-5 - 1.0).abs() < 1e-6);
    assert_eq!(builder(text).tolerance(1e-6).build().unwrap().review().findings.len(), 1);

    let edge = problem("u_t = lap(u) | plate | u = 0 on boundary; u(t=0) = 3*x*sin(pi*y)")
        .review()
        .clone();
    assert!((edge.least_error(0) / 1.5 - 1.0).abs() < 1e-3, "{edge:?}");
}

#[test]
fn data_stand_in_for_conditions_and_constants_absorb_them() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.csv");
    std::fs::write(&path, "x,t,u\n0.5,0.5,1\n").unwrap();
    for text in ["u_t = u_xx | rod |", "u_t = -u_xx | rod | u = 0 on boundary or t = 0"] {
        assert!(problem(text).review().is_ill_posed());
        let measured = builder(text).set("data", &format!("'{}'", path.display()));
        assert_eq!(measured.build().unwrap().review().findings, [], "{text}");
    }
    let fitted = |text| builder(text).set("fit.k", "-1").build().unwrap().review().is_ill_posed();
    assert!(!fitted("u' = k*u | time | u(0) = 1; u(1) = 2"));
    assert!(!fitted(
        "u_t = k*u_xx | rod | u = 0 on boundary; u(t=0) = sin(pi*x); u(t=1) = sin(pi*x)/2"
    ));
    assert!(fitted("u'' = k*u | time | u(0) = 1; u(1) = 2; u'(0) = 1; u'(1) = 3"));
}

#[test]
fn a_bare_face_is_found_in_a_hundred_dimensions() {
    let axes: Vec<_> = (1..=100).map(|i| format!("x{i} in (0, 1)")).collect();
    let faces: Vec<_> = (1..=100).flat_map(|i| [0, 1].map(|end| format!("x{i} = {end}"))).collect();
    let review = |faces: &[String]| {
        problem(&format!("lap(u) = 1 | {} | u = x1 on {}", axes.join(", "), faces.join(" or ")))
            .review()
            .clone()
    };
    assert_eq!(review(&faces).findings, []);
    assert!(review(&faces[..199]).findings[0].cause.contains("no condition on x100 = 1,"));
}
