//! Channels, adjoints, costs and refusals.

use pinn_expr::{Derivative, Function, Graph, Tape};
use pinn_symbolic::{Activation, LowerError, Program, Stage, TrialForm, TrialPart, lower};
use proptest::prelude::*;

use crate::cases::{CASES, Case, Problem, case};
use crate::network::{assert_close, irregular};
use crate::random::{POINTS, Sample, Value, config, recipe};
use crate::text::Text;

#[test]
fn only_the_needed_channels_are_carried() {
    for case in CASES {
        assert_eq!(case.parse().lower().unwrap().channels.len(), case.channels, "{}", case.name);
    }
    for (rows, channels) in [
        ("u_xx + u_yy - u_yy", 3),
        ("(1 + x)*u_xx + (2 + 2*x)*u_yy", 4),
        ("(1 + pi)*u_xx + sqrt(2)*u_yy", 4),
        ("u_xx + (1 + 1e-30*x)*u_yy", 5),
        ("u_x + u_y; u_xx", 4),
        ("u_xx^2/u_xx + u_yy", 5),
        ("max(u_xx + 2*u_yy, 0)", 4),
    ] {
        let program = case("", "x y", rows, 0).parse().lower().unwrap();
        assert_eq!(program.channels.len(), channels, "{rows}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: config().cases / 5, ..config() })]

    /// The variables of a random row become `x`, `u_x`, `u_y` and, most often, `u_x + 3*u_y`.
    #[test]
    fn collapsed_rows_keep_their_values(recipe in recipe()) {
        let mut sample = Sample::new(&recipe);
        let points = POINTS.map(|[x, a, b, _]| [x, a, b, a + 3.0 * b]);
        let expected = points.map(|point| sample.value(sample.roots[1], point));
        let graph = &mut sample.graph;
        let derivatives = [0, 1].map(|axis| Derivative::along([axis]).unwrap());
        let ([u_x, u_y], three) = (derivatives.map(|d| graph.field(0, d)), graph.integer(3));
        let terms = [u_x, graph.mul(three, u_y)];
        let meanings = sample.variables[1..].iter().copied().zip([u_x, u_y, graph.sum(terms)]);
        let row = graph.substitute(&sample.roots[1..], &meanings.collect());
        let trial = TrialForm::plain(graph, 2, 1);
        let program = lower(graph, &row, &trial).unwrap();
        for ([x, a, b, _], expected) in POINTS.into_iter().zip(expected) {
            let Value::Defined(expected) = expected else { continue };
            let term = |&(derivative, coefficient): &(Derivative, _)| {
                let value = if derivative == derivatives[0] { a } else { b };
                value * program.graph().constant_value(coefficient).unwrap()
            };
            let net = program.channels.iter().map(|channel| channel.terms.iter().map(term).sum());
            let inputs: Vec<f64> = net.chain(program.fixed.values(&[x, 0.0, 0.0, 0.0])).collect();
            let actual = program.head.forward.values(&inputs)[0];
            assert_close(actual, expected, 1e-8, "the row");
        }
    }
}

fn laplacian(dimension: usize, output: impl Fn(&[String]) -> String) -> Program {
    let names: Vec<_> = (1..=dimension).map(|axis| format!("x{axis}")).collect();
    let mut text = Text::new(&names.join(" "), "u");
    let mut trial = TrialForm::plain(&mut text.graph, dimension, 1);
    trial.outputs = text.list(&output(&names));
    Problem { rows: text.list("-lap(u) - 1"), text, trial }.lower().unwrap()
}

#[test]
fn a_laplacian_costs_a_few_operations_a_coordinate() {
    for d in [2, 3, 10, 100] {
        let walls = |names: &[String]| names.iter().map(|x| format!("{x}*(1 - {x})*")).collect();
        for program in
            [laplacian(d, |_| "u".into()), laplacian(d, |x| [walls(x), String::from("u")].concat())]
        {
            let Program { channels, activation, head, .. } = program;
            assert_eq!(channels.len(), d + 2);
            assert_eq!(activation.forward.outputs().len(), d + 2, "tanh saves nothing");
            let call = pinn_expr::Op::Call(Function::Tanh).cost();
            assert!(activation.forward.cost() <= call + 3 * d + 5, "{}", activation.forward.cost());
            assert!(activation.backward.cost() <= 7 * d + 16, "{}", activation.backward.cost());
            assert!(head.forward.cost() <= 2 * d + 6, "{}", head.forward.cost());
        }
    }
}

/// The value, the gradient, the Hessian, the gradient of the Laplacian, and the operator.
#[test]
fn a_bilaplacian_takes_one_third_derivative_for_each_coordinate() {
    for d in [3, 12, 30] {
        let names: Vec<_> = (1..=d).map(|axis| format!("x{axis}")).collect();
        let mut text = Text::new(&names.join(" "), "u");
        let trial = TrialForm::plain(&mut text.graph, d, 1);
        let program = Problem { rows: text.list("lap(lap(u))"), text, trial }.lower().unwrap();
        assert_eq!(program.channels.len(), 1 + d + d * (d + 1) / 2 + d + 1);
    }
}

#[test]
fn high_orders_stay_small() {
    for (coordinates, rows, channels) in
        [("x", "u_xxxxxxxx", 9), ("x y", "lap(lap(lap(lap(u))))", 31)]
    {
        let program = case("", coordinates, rows, 0).parse().lower().unwrap();
        assert_eq!(program.channels.len(), channels);
        let cost = program.activation.forward.cost();
        assert!(cost < 4 * channels * channels, "{rows} costs {cost}");
    }
}

/// Checks `backward` against differences of `forward` along each of its first `active` inputs.
fn assert_adjoint(stage: &Stage, inputs: &[f64], with_outputs: bool, what: &str) {
    let outputs = stage.forward.values(inputs);
    let known = [inputs, if with_outputs { &outputs } else { &[] }].concat();
    let seeds = irregular(stage.backward.input_count() - known.len(), 40);
    for (i, actual) in
        stage.backward.values(&[known, seeds.clone()].concat()).into_iter().enumerate()
    {
        let at = |step: f64| {
            let mut moved = inputs.to_vec();
            moved[i] += step;
            stage.forward.values(&moved).iter().zip(&seeds).map(|(y, seed)| y * seed).sum::<f64>()
        };
        assert_close(actual, (at(1e-6) - at(-1e-6)) / 2e-6, 1e-6, what);
    }
}

#[test]
fn backward_tapes_match_differences() {
    let smooth = Activation::ALL.map(|activation| {
        let rows = activation.smoothness().map_or("u_xxxx + u_xy", |order| ["u", "u_x"][order]);
        Case { activation, name: activation.name(), ..case("", "x y", rows, 0) }
    });
    for case in CASES.iter().chain(&smooth) {
        let program = case.parse().lower().unwrap();
        for sign in [1.0, -1.0] {
            let signed = |count| irregular(count, 5).iter().map(|v| v * sign).collect::<Vec<_>>();
            assert_adjoint(&program.activation, &signed(program.channels.len()), true, case.name);
            let net = signed(program.head.backward.outputs().len());
            let columns =
                program.fixed.values(&vec![0.45 + 0.2 * sign; program.fixed.input_count()]);
            assert_adjoint(&program.head, &[net, columns].concat(), false, case.name);
        }
    }
}

#[test]
fn activations_have_their_textbook_values() {
    let sigmoid = |z: f64| 1.0 / (1.0 + (-z).exp());
    for (name, z, expected) in [
        ("sigmoid", 0.7, sigmoid(0.7)),
        ("swish", -0.7, -0.7 * sigmoid(-0.7)),
        ("gelu", 1.0, 0.841_344_746_068_542_9),
        ("softplus", -0.7, (-0.7f64).exp().ln_1p()),
        ("softplus", 1000.0, 1000.0),
        ("gaussian", 2.0, (-4f64).exp()),
        ("relu", -1.0, 0.0),
        ("elu", -1.0, (-1f64).exp_m1()),
        ("elu", 1000.0, 1000.0),
    ] {
        let mut graph = Graph::new();
        let x = graph.coordinate(0);
        let formula = name.parse::<Activation>().unwrap().formula(&mut graph, x);
        assert_close(Tape::new(&graph, &[x], &[formula]).values(&[z])[0], expected, 1e-15, name);
    }
    for activation in Activation::ALL {
        assert_eq!(activation.to_string().parse(), Ok(activation));
    }
    assert!("tan".parse::<Activation>().unwrap_err().to_string().contains("one of tanh, sin, cos"));
}

#[test]
fn jets_are_continuous_at_zero_and_finite_far_out() {
    for activation in Activation::ALL {
        let rows = activation.smoothness().map_or("u_xxxx", |order| ["u", "u_x"][order]);
        let program = Case { activation, ..case("", "x", rows, 0) }.parse().lower().unwrap();
        let Stage { forward, backward } = &program.activation;
        let ones = vec![1.0; program.channels.len()];
        let z = |value: f64| [&[value], &ones[1..]].concat();
        for side in [-1e-9, 1e-9] {
            for (&at, near) in
                forward.values(&z(0.0))[..ones.len()].iter().zip(forward.values(&z(side)))
            {
                assert_close(at, near, 1e-6, activation.name());
            }
        }
        for far in [z(-1e3), z(1e3)] {
            let h = forward.values(&far);
            let zbar = backward.values(&[&far[..], &h, &ones].concat());
            assert!(h.iter().chain(&zbar).all(|value| value.is_finite()), "{activation}");
        }
    }
}

#[test]
fn what_is_not_smooth_enough_is_refused() {
    let (first, second) = (case("", "x", "u_x", 0), case("", "x", "u_xx", 0));
    let refusal = |case: Case| case.parse().lower().err();
    for (activation, case, order) in [(Activation::Relu, first, 1), (Activation::Elu, second, 2)] {
        let expected = LowerError::RoughActivation { activation, order };
        assert_eq!(refusal(Case { activation, ..case }), Some(expected));
    }
    let rough = |part, order| Some(LowerError::RoughTrial { part, order });
    assert_eq!(refusal(Case { inputs: "x; abs(x)", ..first }), None);
    assert_eq!(refusal(Case { inputs: "x; abs(x)", ..second }), rough(TrialPart::Input(1), 2));
    assert_eq!(
        refusal(Case { outputs: "if(x < 0, u, 1)", ..first }),
        rough(TrialPart::Output(0), 1)
    );
}

#[test]
fn an_operator_with_too_many_derivatives_is_refused() {
    let huge = case("", "a b c e f g h i j k", "lap(lap(lap(lap(u))))", 0);
    assert_eq!(huge.parse().lower().err(), Some(LowerError::TooLarge));
}

#[test]
fn lowering_twice_gives_the_same_tapes() {
    for case in CASES {
        let [first, second] = [(); 2].map(|()| case.parse().lower().unwrap());
        assert_eq!(first.activation.backward, second.activation.backward, "{}", case.name);
        assert_eq!(first.head.backward, second.head.backward, "{}", case.name);
    }
}

#[test]
fn a_trial_form_that_does_not_fit_is_refused() {
    let refusal = |case: Case| case.parse().lower().unwrap_err();
    let plain = case("", "x", "u", 0);
    assert_eq!(
        refusal(Case { inputs: "u", ..plain }),
        LowerError::FieldInInput(TrialPart::Input(0))
    );
    let missing = refusal(Case { fields: "u v", rows: "v", outputs: "u", ..plain });
    assert!(matches!(missing, LowerError::UnknownVariable { fields: 1, .. }));
}
