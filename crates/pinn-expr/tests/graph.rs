//! The shared derivative rules against finite differences, and what building an expression keeps.

use pinn_expr::{
    Derivative, DifferentiateError, Expr, Function, Graph, LANES, Lanes, Names, Number, Op,
    Polynomial, Sweep, Tape, Variable,
};

fn every_op() -> Vec<Op> {
    use Op::*;
    let plain =
        [Neg, Add, Sub, Mul, Div, PowInt(2), PowInt(5), PowInt(-3), Pow, IfLess, IfLessOrEqual];
    plain.into_iter().chain(Function::ALL.map(Call)).collect()
}

#[test]
fn forward_and_reverse_derivatives_of_every_operation_match_finite_differences() {
    for op in every_op() {
        let mut graph = Graph::new();
        let inputs: Vec<Expr> = (0..4).map(|axis| graph.coordinate(axis)).collect();
        let expr = graph.apply(op, &inputs[..op.arity()]);
        let reverse = graph.pull_back(&[(expr, Expr::ONE)], &inputs);
        for point in [[0.7, 1.3, -0.4, 2.1], [1.2, 0.3, 0.9, -1.1], [-0.6, 2.0, 0.5, 0.25]] {
            for axis in (0..op.arity()).filter(|_| !op.value(point).is_nan()) {
                let at = |step: f64| {
                    op.value(std::array::from_fn(|i| point[i] + if i == axis { step } else { 0.0 }))
                };
                let expected = (at(1e-6) - at(-1e-6)) / 2e-6;
                let forward = graph.partials(&[expr], Variable::Coordinate(axis)).unwrap()[0];
                for value in Tape::new(&graph, &inputs, &[forward, reverse[axis]]).values(&point) {
                    let both_undefined = value.is_nan() && expected.is_nan();
                    assert!(
                        both_undefined || (value - expected).abs() < 1e-7 * (1.0 + expected.abs()),
                        "{op:?} at {point:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn nan_reaches_the_result_of_every_operation() {
    for op in every_op().into_iter().chain([Op::PowInt(0)]) {
        for operand in 0..op.arity().min(2) {
            for other in [0.0, 1.0] {
                let operands = std::array::from_fn(|i| if i == operand { f64::NAN } else { other });
                assert!(op.value(operands).is_nan(), "{op:?}");
            }
        }
    }
}

#[test]
fn a_branch_that_is_not_taken_leaks_no_nan_into_a_derivative() {
    let mut graph = Graph::new();
    let x = graph.coordinate(0);
    let clipped = graph.apply(Op::Call(Function::Max), &[x, Expr::ZERO]);
    let root = graph.call(Function::Sqrt, clipped);
    let slope = graph.differentiate(root, 0).unwrap();
    let tape = Tape::new(&graph, &[x], &[slope]);
    assert_eq!((tape.values(&[-1.0])[0], tape.values(&[4.0])[0]), (0.0, 0.25));
}

#[test]
fn a_kink_has_one_derivative_and_a_jump_along_another_axis_is_no_obstacle() {
    let mut graph = Graph::new();
    let x = graph.coordinate(0);
    let kink = graph.call(Function::Abs, x);
    let jump = graph.differentiate(kink, 0).unwrap();
    assert_eq!(graph.differentiate(jump, 0), Err(DifferentiateError::Jump(jump)));
    assert_eq!(graph.differentiate(jump, 1), Ok(Expr::ZERO));
}

#[test]
fn derivatives_stop_at_order_eight() {
    let mut graph = Graph::new();
    let eighth = graph.field(0, Derivative::along([1, 0, 1, 0, 0, 0, 1, 1]).unwrap());
    let names = Names {
        coordinates: vec!["x".into(), "t".into()],
        fields: vec!["u".into()],
        ..Names::default()
    };
    assert_eq!(graph.print(eighth, &names), "u_xxxxtttt");
    assert_eq!(graph.differentiate(eighth, 0), Err(DifferentiateError::OrderTooHigh));
}

#[test]
fn literals_are_exact_and_bounded() {
    let mut graph = Graph::new();
    let [a, b, sum] =
        ["0.1", "2e-1", ".3"].map(|text| graph.number(Number::from_decimal(text).unwrap()));
    assert_eq!(graph.add(a, b), sum);
    assert_eq!(Number::from_decimal("1e999999999"), None);
    let tower = graph.powi(sum, i32::MAX);
    assert_eq!((graph.as_number(tower), graph.constant_value(tower)), (None, Some(0.0)));
}

#[test]
fn building_keeps_the_points_where_an_expression_is_undefined() {
    let mut graph = Graph::new();
    let x = graph.coordinate(0);
    let (log, sine) = (graph.call(Function::Log, x), graph.call(Function::Sin, x));
    assert_eq!(graph.mul(Expr::ZERO, sine), Expr::ZERO);
    let kept = [graph.mul(Expr::ZERO, log), graph.powi(log, 0), graph.div(Expr::ZERO, Expr::ZERO)];
    assert!(Tape::new(&graph, &[x], &kept).values(&[-1.0]).iter().all(|value| value.is_nan()));
}

#[test]
fn the_normal_form_sees_through_a_spelling() {
    let mut graph = Graph::new();
    let (x, y) = (graph.coordinate(0), graph.coordinate(1));
    let (sum, difference) = (graph.add(x, y), graph.sub(x, y));
    let (factored, squares) = (graph.mul(sum, difference), [graph.powi(x, 2), graph.powi(y, 2)]);
    let expanded = graph.sub(squares[0], squares[1]);
    assert_eq!(Polynomial::of(&graph, factored), Polynomial::of(&graph, expanded));
    assert_ne!(Polynomial::of(&graph, factored), Polynomial::of(&graph, squares[0]));
    let huge = graph.powi(sum, 1_000_000);
    assert_eq!(Polynomial::of(&graph, huge), None);
}

#[test]
fn no_pass_recurses_over_a_deep_expression() {
    let mut graph = Graph::new();
    let x = graph.coordinate(0);
    let deep = graph.sum(std::iter::repeat_n(x, 50_000));
    let slope = graph.differentiate(deep, 0).unwrap();
    assert_eq!(Tape::new(&graph, &[x], &[deep, slope]).values(&[2.0]), [100_000.0, 50_000.0]);
    assert!(graph.print_within(deep, &Names::default(), 100).ends_with('…'));
}

#[test]
fn a_sweep_follows_each_change_of_its_inputs() {
    let mut graph = Graph::new();
    let (x, y) = (graph.coordinate(0), graph.coordinate(1));
    let (sine, ratio) = (graph.call(Function::Sin, x), graph.div(Expr::PI, y));
    let sum = graph.add(sine, ratio);
    let tape = Tape::new(&graph, &[x, y], &[sum]);
    let mut sweep = Sweep::new(&tape);
    for (x, y) in [(0.0, 0.0), (0.0, -0.0), (0.5, -0.0), (0.5, 2.0), (0.5, 2.0), (-1.0, 2.0)] {
        let xs: Lanes = std::array::from_fn(|lane| x * lane as f64);
        sweep.run(|input| [xs, [y; LANES]][input]);
        assert_eq!(sweep.output(0), xs.map(|x| x.sin() + std::f64::consts::PI / y));
    }
}

#[test]
fn arithmetic_is_exact_on_both_sides_of_the_machine_word() {
    let number = |text: &str| Number::from_decimal(text).unwrap();
    let (most, least) = (number("9223372036854775807"), number("9223372036854775808").negated());
    let square = number("85070591730234615865843651857942052864");
    assert_eq!(least.checked_mul(&least), Some(square.clone()));
    assert_eq!(square.checked_div(&least), Some(least.clone()));
    assert_eq!(most.checked_add(&least), Some((-1).into()));
    let ratio = least.checked_div(&most).unwrap();
    assert_eq!(ratio.checked_add(&ratio).unwrap().checked_div(&ratio), Some(2.into()));
    assert_eq!(number("0.25").checked_div(&number("0.5").negated()), Some(number("0.5").negated()));
    assert_eq!(number("0.1").checked_add(&number("0.1").negated()), Some(0.into()));
}
