//! Printing an expression and reading it again gives the same expression.

use pinn_dsl::{Declarations, Scope};
use pinn_expr::{Derivative, Expr, Function, Graph, MAX_ORDER, Number, Op, Variable};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{accepted, declarations, seeded, source};

/// The last set makes suffixes such as `xy` ambiguous, which are then printed with `diff`.
const COORDINATES: [[&str; 3]; 3] = [["x", "y", "t"], ["x1", "x10", "ξ_1"], ["x", "y", "xy"]];
const DECIMALS: [&str; 12] = [
    "0",
    "1",
    "2",
    "3",
    "0.1",
    "1e-7",
    "1e9",
    "123456789.125",
    "5e-324",
    "1e400",
    "2147483648",
    "0.1234567890123456789012345",
];

#[derive(Clone, Debug)]
enum Tree {
    Number(Number),
    Pi,
    Variable(Variable),
    Apply(Op, Vec<Tree>),
}

impl Tree {
    fn build(&self, graph: &mut Graph) -> Expr {
        match self {
            Self::Number(number) => graph.number(number.clone()),
            Self::Pi => Expr::PI,
            Self::Variable(variable) => graph.variable(*variable),
            Self::Apply(op, operands) => {
                let operands: Vec<_> = operands.iter().map(|tree| tree.build(graph)).collect();
                graph.apply(*op, &operands)
            }
        }
    }
}

fn number() -> impl Strategy<Value = Number> {
    let decimal = select(&DECIMALS[..]).prop_map(|text| Number::from_decimal(text).unwrap());
    let float = any::<f64>().prop_filter_map("finite", Number::from_f64);
    (prop_oneof![3 => decimal, 1 => float], select(&[1, 1, -1, -1, 3, -7, 1000][..]))
        .prop_map(|(number, divisor)| number.checked_div(&divisor.into()).unwrap())
}

fn variable() -> impl Strategy<Value = Variable> {
    let derivative =
        vec(0..3usize, 0..=MAX_ORDER).prop_map(|axes| Derivative::along(axes).unwrap());
    prop_oneof![
        (0..3usize).prop_map(Variable::Coordinate),
        (0..2usize, derivative).prop_map(|(index, derivative)| Variable::Field(index, derivative)),
        (0..2usize).prop_map(Variable::Normal),
        Just(Variable::Given(0)),
    ]
}

fn tree() -> impl Strategy<Value = Tree> {
    use Op::*;
    let leaf = prop_oneof![
        4 => number().prop_map(Tree::Number),
        1 => Just(Tree::Pi),
        4 => variable().prop_map(Tree::Variable),
    ];
    leaf.prop_recursive(6, 60, 2, |inner| {
        let op = prop_oneof![
            6 => select(&[Neg, Add, Sub, Mul, Div, Pow][..]),
            1 => select(&[-2, -1, 0, 2, 3, i32::MIN, i32::MAX][..]).prop_map(PowInt),
            1 => select(&Function::ALL[..]).prop_map(Call),
            1 => select(&[IfLess, IfLessOrEqual][..]),
        ];
        op.prop_flat_map(move |op| {
            vec(inner.clone(), op.arity()).prop_map(move |operands| Tree::Apply(op, operands))
        })
    })
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn printed_text_reads_back(coordinates in select(&COORDINATES[..]), tree in tree()) {
        let given = vec!["k_x".into()];
        let declarations = Declarations { given, ..declarations(&["u", "T_a"], &[]) };
        let mut scope = accepted(Scope::with_coordinates(&coordinates, &declarations));
        let expr = tree.build(scope.graph_mut());
        let text = scope.graph().print(expr, scope.names());
        if text.contains("normal") {
            // Only a condition may hold the normal, and it must hold a field.
            let u = scope.graph_mut().field(0, Derivative::VALUE);
            let condition = accepted(scope.condition(source(&format!("u = {text} on boundary"))));
            prop_assert_eq!(condition.residuals, [scope.graph_mut().sub(u, expr)], "{}", text);
        } else {
            prop_assert_eq!(accepted(scope.expression(source(&text))), expr, "{}", text);
        }
    }
}
