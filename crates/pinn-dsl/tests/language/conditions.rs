//! Where conditions hold.

use pinn_dsl::{Condition, Place, Scope};
use pinn_expr::Expr;

use crate::{accepted, scope, source};

fn describe(scope: &Scope, condition: &Condition) -> String {
    let print = |expr: &Expr| scope.graph().print(*expr, scope.names());
    let place = |place: &Place| match place {
        Place::At(fixed) => {
            fixed.iter().map(|(axis, at)| format!("#{axis}={}", print(at))).collect()
        }
        other => format!("{other:?}"),
    };
    let residuals: Vec<_> = condition.residuals.iter().map(print).collect();
    let places: Vec<_> = condition.places.iter().map(place).collect();
    let filter = condition.filter.as_ref().map(|filter| format!(" | {}", print(filter)));
    format!("{} | {}{}", residuals.join("; "), places.join("; "), filter.unwrap_or_default())
}

#[track_caller]
fn assert_conditions(coordinates: &[&str], cases: &[(&str, &str)]) {
    let definitions = [("L", "2"), ("g", "sin(x)"), ("flux", "-3*dn(u)")];
    let mut scope = scope(coordinates, &definitions);
    for &(text, expected) in cases {
        let condition = accepted(scope.condition(source(text)));
        assert_eq!(describe(&scope, &condition), expected, "{text}");
    }
}

#[test]
fn places_follow_on() {
    assert_conditions(
        &["x", "y", "t"],
        &[
            ("u = g on boundary", "u - sin(x) | Boundary"),
            ("u(x, y, t) on rest", "u | Rest"),
            ("[u, v] = [1, 0] on y = L or x = -1 or rest", "u - 1; v | #1=2; #0=-1; Rest"),
            ("u_t = 0 on t = 0", "u_t | #2=0"),
            ("u = 0 on y = 1 and x = 0", "u | #0=0#1=1"),
            ("u = 0 on boundary where y > 0.5", "u | Boundary | if(0.5 < y, 1, 0)"),
            ("u on x = 0 where 0 < y <= t", "u | #0=0 | if(0 < y, if(y <= t, 1, 0), 0)"),
        ],
    );
}

#[test]
fn the_normal_spans_space_only() {
    assert_conditions(
        &["x", "t", "y"],
        &[
            ("dn(u) = 0 on rest", "normal(x)*u_x + normal(y)*u_y | Rest"),
            ("dot(normal, [u, v]) on rest", "normal(x)*u + normal(y)*v | Rest"),
            ("u = normal(y) on x = 0", "u - normal(y) | #0=0"),
        ],
    );
}

#[test]
fn short_forms_with_one_coordinate() {
    assert_conditions(
        &["x"],
        &[
            ("u(0) = 0", "u | #0=0"),
            ("u'(1) + 2*u(1) = 0", "u_x + 2*u | #0=1"),
            ("u''(L) = v(x=2)", "u_xx - v | #0=2"),
            ("u_x(sqrt(L)/2) = u", "u_x - u | #0=sqrt(2)/2"),
            ("flux(1) = g(1)", "-3*(normal(x)*u_x) - sin(x) | #0=1"),
            ("dn(u)(0) = 1", "normal(x)*u_x - 1 | #0=0"),
        ],
    );
}

#[test]
fn short_forms_with_several_coordinates() {
    assert_conditions(
        &["x", "y", "t"],
        &[
            ("u(x=0) = 0", "u | #0=0"),
            ("u_t(t=0) = 0", "u_t | #2=0"),
            ("u(x, y, 0) = g(x)", "u - sin(x) | #2=0"),
            ("u(x, y, t=0) = v(t=0)", "u - v | #2=0"),
            ("v(y=1, x=0) = 0", "v | #0=0#1=1"),
            ("v(0, 1, t) = 0", "v | #0=0#1=1"),
            ("u(y=0) = 1 where x < 0 or x > 1", "u - 1 | #1=0 | if(x < 0, 1, if(1 < x, 1, 0))"),
        ],
    );
}
