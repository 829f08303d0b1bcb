//! The split into an operator and a source.

use pinn_expr::{Expr, Polynomial};
use pinn_symbolic::{Split, split};
use proptest::prelude::*;

use crate::random::Value::{Defined, Undefined};
use crate::random::{POINTS, Sample, config, recipe};
use crate::text::Text;

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_parts_add_up(recipe in recipe()) {
        let mut sample = Sample::new(&recipe);
        let residual = sample.roots[1];
        let Split { operator, source } = split(&mut sample.graph, residual);
        prop_assert!(!sample.graph.has_field(source));
        for point in POINTS {
            match [residual, operator, source].map(|expr| sample.value(expr, point)) {
                [Defined(r), Defined(l), Defined(f)] => prop_assert!((l - f - r).abs() < 1e-9),
                [Defined(_), l, f] => prop_assert!(![l, f].contains(&Undefined)),
                _ => {}
            }
        }
    }
}

#[test]
fn products_are_distributed_over_sums() {
    for (residual, operator, source) in [
        ("-u_xx - sin(x)", "-u_xx", "sin(x)"),
        ("(u + 1)*(u_x + x)", "u*u_x + u*x + u_x", "-x"),
        ("x*(u - 2)/(1 + x)", "x*u/(1 + x)", "2*x/(1 + x)"),
        ("(u - x)^3", "u^3 - 3*u^2*x + 3*u*x^2", "x^3"),
        ("exp(u + x) + 1/(1 + u) + 2", "exp(u + x) + 1/(1 + u)", "-2"),
        ("log(x)*u", "log(x)*u", "0"),
        ("x - 1", "0", "1 - x"),
    ] {
        let mut text = Text::new("x", "u");
        let [whole, operator, source] = [residual, operator, source].map(|s| text.parse(s));
        let found = split(&mut text.graph, whole);
        let form = |expr| Polynomial::of(&text.graph, expr).unwrap();
        assert_eq!(form(found.operator), form(operator), "{residual}");
        assert_eq!(form(found.source), form(source), "{residual}");
    }
}

#[test]
fn a_long_product_is_not_multiplied_out() {
    let mut text = Text::new("x", "u");
    let factor = text.parse("u + x");
    let graph = &mut text.graph;
    let product = (0..1000).fold(Expr::ONE, |product, _| graph.mul(product, factor));
    let Split { operator, source } = split(graph, product);
    assert!(graph.walk(&[operator, source]).len() < 5000);
}
