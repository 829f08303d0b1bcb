//! What simplification finds, and what it must leave.

use pinn_expr::{Expr, Function, Node, Op, Tape};
use pinn_symbolic::simplify;
use proptest::prelude::*;

use crate::random::{POINTS, Sample, Value, config, recipe};
use crate::text::Text;

proptest! {
    #![proptest_config(config())]

    #[test]
    fn values_and_domains_are_preserved(recipe in recipe()) {
        let mut sample = Sample::new(&recipe);
        let simple = simplify(&mut sample.graph, &sample.roots);
        let pairs = sample.roots.iter().zip(simple);
        for ((&before, after), point) in pairs.flat_map(|pair| POINTS.map(|at| (pair, at))) {
            match (sample.value(before, point), sample.value(after, point)) {
                (Value::Unreliable, _) | (_, Value::Unreliable) => {}
                (Value::Defined(a), Value::Defined(b)) => {
                    prop_assert!((a - b).abs() <= 1e-9 * (1.0 + a.abs()), "{a} became {b}");
                }
                (a, b) => prop_assert_eq!(a, b),
            }
        }
    }
}

fn simplified(written: &str) -> (Text, Vec<Expr>) {
    let mut text = Text::new("x y", "u v");
    let roots = text.list(written);
    let simple = simplify(&mut text.graph, &roots);
    (text, simple)
}

fn cost(text: &mut Text, roots: &[Expr]) -> usize {
    let variables = text.graph.variables(roots);
    let inputs: Vec<_> = variables.into_iter().map(|v| text.graph.variable(v)).collect();
    Tape::new(&text.graph, &inputs, roots).cost()
}

#[test]
fn it_is_as_cheap_as_by_hand() {
    for (written, by_hand) in [
        ("sin(x + y)*sin(y + x)", "sin(x + y)^2"),
        ("exp(u*v); exp(v*u)", "exp(u*v)"),
        ("cos(u - v) + sin(u - v); cos(v - u); sin(v - u)", "cos(v - u) - sin(v - u)"),
        ("u*u_x + v + u*u_y", "u*(u_x + u_y) + v"),
        ("u/u_x + v/u_x", "(u + v)/u_x"),
        ("u_x + x*u + 1 - u*x - u_x", "1"),
        ("u*exp(x)/exp(x)", "u"),
        ("u*cos(0) + sin(0)*v + exp(x - x) + log(1)", "u + 1"),
        ("2*(3*u*pi)/4", "1.5*pi*u"),
        ("u*sin(x)^2 + v + u*cos(x)^2", "u + v"),
        ("-(-u - v)", "u + v"),
        ("u + u + u + u", "4*u"),
    ] {
        let (mut text, simple) = simplified(written);
        let by_hand = text.list(by_hand);
        let printed = text.print(simple[0]);
        assert_eq!(cost(&mut text, &simple), cost(&mut text, &by_hand), "{written} gave {printed}");
    }
}

#[test]
fn factors_without_a_field_are_gathered() {
    for written in ["x*u*sin(y)/(1 + y)", "x*(u + 1) + y*(u - 2*u*x)"] {
        let (text, simple) = simplified(written);
        let graph = &text.graph;
        let varying = graph.walk(&simple).into_iter().filter(|&expr| graph.has_field(expr));
        let products =
            varying.filter(|&e| matches!(graph.node(e), Node::Apply(Op::Mul | Op::Div, _)));
        assert_eq!(products.count(), 1, "{}", text.print(simple[0]));
    }
}

#[test]
fn what_may_be_undefined_stays() {
    for written in [
        "x/x",
        "0/x",
        "0*log(x)",
        "u*x/x",
        "(u - u)/x",
        "log(x) + u - log(x)",
        "sin(1/x)^2 + cos(1/x)^2",
        "exp(log(x))",
        "0*(u/x)",
        "if(log(x) < 1, u, u)",
    ] {
        let (text, simple) = simplified(written);
        assert!(!text.graph.is_total(simple[0]), "{written} gave {}", text.print(simple[0]));
    }
}

#[test]
fn accuracy_and_range_are_kept() {
    for (written, u, expected) in [
        ("(u - 1e8)^2 + 5*(u - 1e8)", 1e8 + 0.5, 2.75),
        ("(u - 1e8)*(u + 1e8) - u", 1e8 + 1.0, 1e8),
        ("1e200*(1e200*u)", 1e-300, 1e100),
        ("1e-200*(1e-200*u)", 1e300, 1e-100),
    ] {
        let (mut text, simple) = simplified(written);
        let inputs = text.list("u");
        let value = Tape::new(&text.graph, &inputs, &simple).values(&[u])[0];
        assert!((value / expected - 1.0).abs() < 1e-14, "{written} gave {value}");
    }
}

#[test]
fn long_and_deep_inputs_are_handled() {
    let mut text = Text::new("x", "u");
    let [x, u] = ["x", "u"].map(|name| text.parse(name));
    let graph = &mut text.graph;
    let long = graph.sum(std::iter::repeat_n(u, 20_000));
    let count = graph.integer(20_000);
    assert_eq!(simplify(graph, &[long]), [graph.mul(count, u)]);

    // As a tree this has 2^400 leaves.
    let deep = (0..400).fold(u, |inner, _| {
        let (sine, product) = (graph.call(Function::Sin, inner), graph.mul(x, inner));
        graph.add(sine, product)
    });
    let simple = simplify(graph, &[deep])[0];
    let values = Tape::new(graph, &[x, u], &[deep, simple]).values(&[0.3, 0.8]);
    assert!((values[0] - values[1]).abs() < 1e-12);
}
