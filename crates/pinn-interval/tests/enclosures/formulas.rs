//! Whole formulas.

use pinn_expr::{Expr, Function, Graph, Op, Tape};
use pinn_interval::{Interval, Intervals, Taylor, TaylorModel};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::oracle::{Oracle, along};
use crate::{config, every_op, holds, model_holds, position, span};

/// Applies each operation to some of the values so far, and gives them all.
fn formula(steps: &[(Op, [Index; 4])]) -> Tape {
    let mut graph = Graph::new();
    let inputs = [graph.coordinate(0), graph.coordinate(1)];
    let mut values = vec![inputs[0], inputs[1], Expr::PI, graph.ratio(7, 10)];
    for (op, picks) in steps {
        let operands = picks.map(|pick| *pick.get(&values));
        values.push(graph.apply(*op, &operands[..op.arity()]));
    }
    Tape::new(&graph, &inputs, &values)
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn random_formulas_hold_their_values(
        steps in prop::collection::vec((select(every_op()), any::<[Index; 4]>()), 14),
        spans in [span(), span()],
        at in [position(), position()],
        order in 0..8usize,
    ) {
        let (tape, taylor) = (formula(&steps), Taylor::new(2, order));
        let Ok(values) = tape.evaluate(&Oracle, &[0, 1].map(|i| along(spans[i], at[i])));
        let Ok(ranges) = tape.evaluate(&Intervals, &spans);
        let Ok(models) = tape.evaluate(&taylor, &taylor.variables(&spans));
        for ((value, range), model) in values.iter().zip(ranges).zip(models) {
            prop_assert!(holds(range, value), "{range:?} misses {value}");
            prop_assert!(model_holds(&model, &at, value), "{model:?} misses {value}");
            prop_assert!(model.range().width() <= range.width() * 1.001 + 1e-300);
        }
    }
}

fn on_line(span: Interval, order: usize, build: fn(&mut Graph, Expr) -> Expr) -> TaylorModel {
    let mut graph = Graph::new();
    let x = graph.coordinate(0);
    let (expr, taylor) = (build(&mut graph, x), Taylor::new(1, order));
    let Ok(mut models) =
        Tape::new(&graph, &[x], &[expr]).evaluate(&taylor, &taylor.variables(&[span]));
    models.remove(0)
}

#[test]
fn terms_cancel_to_the_order_of_the_model() {
    for order in 1..8 {
        let excess = |radius| {
            let one = on_line(Interval::ball(0.7, radius), order, |graph, x| {
                let parts = [Function::Tanh, Function::Sech].map(|f| graph.call(f, x));
                let squares = parts.map(|part| graph.powi(part, 2));
                graph.sum(squares)
            });
            assert!(one.range().contains(1.0));
            one.range().width()
        };
        assert!(excess(0.05) < excess(0.1) / 2f64.powi(order as i32), "order {order}");
    }
}

#[test]
fn a_branch_may_jump_and_a_kink_does_not() {
    let step = |graph: &mut Graph, x| graph.apply(Op::IfLess, &[x, Expr::ZERO, Expr::PI, x]);
    let angle =
        |graph: &mut Graph, x| graph.apply(Op::Call(Function::Atan2), &[x, Expr::MINUS_ONE]);
    let (left, right) = (Interval::new(-1.0, 0.0), Interval::new(0.0, 1.0));
    assert!(!on_line(left, 3, step).is_continuous() && on_line(right, 3, step).is_continuous());
    assert!(!on_line(left, 3, angle).is_continuous());
    assert!(on_line(left.hull(right), 3, |graph, x| graph.call(Function::Abs, x)).is_continuous());
}
