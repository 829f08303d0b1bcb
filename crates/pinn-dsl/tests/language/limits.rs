//! Input at each limit is read, and input past it is refused.

use pinn_dsl::{Diagnostic, MAX_NESTING, MAX_TEXT_BYTES, Scope};
use pinn_expr::{MAX_COORDINATES, Tape};

use crate::{accepted, declarations, scope, source, try_scope};

#[track_caller]
fn assert_refused<T>(result: Result<T, Diagnostic>, cause: &str) {
    let diagnostic = result.err().expect("a refusal");
    assert!(diagnostic.message().contains(cause), "{diagnostic}");
    assert!(diagnostic.to_string().len() < 1000, "long text is cut");
}

fn on_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn the_deepest_nesting_fits_a_small_stack() {
    on_small_stack(|| {
        let layers = [
            ("(", ")"),
            ("1 + 2*-x^-sin(", ")"),
            ("if(x < 0 or x < 1 and x < 1 + 2*-x^-", ", 1, x)"),
            ("1 + 2*-x^-diff(", ", x, 0)"),
            ("lap(", ")"),
        ];
        for (open, close) in layers {
            let nested = |depth| format!("{}x{}", open.repeat(depth), close.repeat(depth));
            let mut scope = scope(&["x"], &[]);
            accepted(scope.formula(source(&nested(MAX_NESTING))));
            assert_refused(scope.formula(source(&nested(MAX_NESTING + 1))), "nested");
        }
    });
}

#[test]
fn long_runs_need_no_stack() {
    on_small_stack(|| {
        let mut scope = scope(&["x"], &[]);
        let mut value = |text: String| {
            let (expr, x) =
                (accepted(scope.formula(source(&text))), scope.graph_mut().coordinate(0));
            Tape::new(scope.graph(), &[x], &[expr]).values(&[1.0])[0]
        };
        assert_eq!(value(format!("dx(x{})", " + x*x".repeat(20_000))), 40_001.0);
        assert_eq!(value(format!("{}x", "-".repeat(70_001))), -1.0);
        assert_eq!(value(format!("if({}x > 0, 2, 3)", "x < 0 or ".repeat(10_000))), 2.0);
        for piece in ["(", "[", "x ", "x^", "u(", "u (0)", "'", "u_", "9", "²"] {
            assert!(scope.equation(source(&format!("u{}", piece.repeat(70_000)))).is_err());
        }
    });
}

#[test]
fn text_has_a_longest_length() {
    let mut scope = scope(&["x"], &[]);
    let padded = |length: usize| format!("1{}", " ".repeat(length - 1));
    assert_eq!(scope.constant(source(&padded(MAX_TEXT_BYTES))), Ok(1.0));
    assert_refused(scope.constant(source(&padded(MAX_TEXT_BYTES + 1))), "limit");
    assert_refused(scope.constant(source(&"1 + ".repeat(20_000))), "found the end");
    assert_refused(scope.equation(source(&format!("{}1", "x + ".repeat(20_000)))), "no unknown");
}

#[test]
fn derivatives_go_up_to_order_eight() {
    let mut scope = scope(&["x"], &[]);
    let eighth = accepted(scope.expression(source("u_xxxxxxxx")));
    for text in ["u''''''''", "diff(u, x, 8)", "lap(lap(dx(u_xxx)))"] {
        assert_eq!(scope.expression(source(text)), Ok(eighth));
    }
    for text in ["u_xxxxxxxxx", "u'''''''''", "diff(x, x, 2000000000)", "dx(u_xxxxxxxx)"] {
        assert_refused(scope.expression(source(text)), "above order 8");
    }
}

#[test]
fn coordinates_have_a_largest_number() {
    let read = |count: usize| {
        let factors: Vec<_> = (1..=count).map(|i| format!("x{i} in (0, 1)")).collect();
        Scope::with_domain(source(&factors.join(", ")), &declarations(&["u"], &[]))
    };
    let (mut scope, _) = accepted(read(MAX_COORDINATES));
    let residuals = accepted(scope.equation(source("lap(u)")));
    assert_eq!(scope.graph().variables(&residuals).len(), MAX_COORDINATES);
    assert_refused(read(MAX_COORDINATES + 1), "coordinates");
}

#[test]
fn chains_of_definitions_need_no_stack() {
    on_small_stack(|| {
        let links: Vec<_> =
            (0..20_000).map(|i| (format!("a{i}"), format!("a{} + 1", i + 1))).collect();
        let ending_in = |last| {
            let links = links.iter().map(|(name, text)| (name.as_str(), text.as_str()));
            try_scope(&["x"], &links.chain([("a20000", last)]).collect::<Vec<_>>())
        };
        let mut scope = accepted(ending_in("0"));
        assert_eq!(scope.constant(source("a0")), Ok(20_000.0));
        assert!(scope.unused_definitions().is_empty());
        assert_refused(ending_in("a0"), "circular");
    });
}

#[test]
fn a_full_graph_is_refused() {
    let vector = format!("[{}]", (2..202).map(|i| format!("{i}*x")).collect::<Vec<_>>().join(","));
    let mut scope = scope(&["x"], &[("a", &vector)]);
    let product = format!("dot(a, a{})", "*x".repeat(11_000));
    assert_refused(scope.formula(source(&product)), "operations");
}
