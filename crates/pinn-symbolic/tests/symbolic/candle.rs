//! Rows and gradients on the candle path.

use candle_core::{DType, Device, Tensor, Var};
use pinn_expr::Variable;
use pinn_symbolic::{Activation, CandleProgram};

use crate::cases::{CASES, Case, Problem, case};
use crate::network::{NORMAL, Network, assert_close, irregular, to_vec};

const POINTS: usize = 5;

fn points(problem: &Problem, dtype: DType) -> Tensor {
    let shape = (POINTS, problem.trial.dimension);
    let values = irregular(shape.0 * shape.1, 1);
    Tensor::from_vec(values, shape, &Device::Cpu).unwrap().to_dtype(dtype).unwrap()
}

fn bind(problem: &Problem, dtype: DType, given: &[Tensor]) -> CandleProgram {
    let points = points(problem, dtype);
    let normals = points.affine(0.0, NORMAL).unwrap();
    problem.lower().unwrap().on_candle(&points, Some(&normals), given).unwrap()
}

fn loss(bound: &CandleProgram, network: &Network) -> Tensor {
    let rows = Tensor::cat(&bound.rows(&network.layers()).unwrap(), 0).unwrap();
    rows.sqr().unwrap().sum_all().unwrap()
}

fn assert_rows(case: &Case, hidden: &[usize], dtype: DType, tolerance: f64) {
    let problem = case.parse();
    let network = Network::new(&problem, hidden, dtype);
    let rows = bind(&problem, dtype, &[]).rows(&network.layers()).unwrap();
    let closed_form = network.closed_form(&problem);
    let what = format!("{} with {}", case.rows, case.activation);
    for (i, point) in to_vec(&points(&problem, dtype)).chunks(problem.trial.dimension).enumerate() {
        let expected = closed_form.values(point);
        assert_eq!(rows.len(), expected.len());
        for (row, expected) in rows.iter().zip(expected) {
            assert_eq!((row.dims(), row.dtype()), (&[POINTS][..], dtype));
            assert_close(to_vec(row)[i], expected, tolerance, &what);
        }
    }
}

/// Compares the gradient with a central difference along one direction in each variable.
fn assert_gradient(variables: &[Var], loss: impl Fn() -> Tensor, what: &str) {
    let gradients = loss().backward().unwrap();
    for variable in variables {
        let start = variable.copy().unwrap().detach();
        let direction = irregular(start.elem_count(), 3);
        let direction = Tensor::from_vec(direction, start.shape(), &Device::Cpu).unwrap();
        let at = |step: f64| {
            variable.set(&(&start + (&direction * step).unwrap()).unwrap()).unwrap();
            to_vec(&loss())[0]
        };
        let (expected, _) = ((at(1e-6) - at(-1e-6)) / 2e-6, at(0.0));
        let along = |gradient: &Tensor| to_vec(&(gradient * &direction).unwrap()).iter().sum();
        assert_close(gradients.get(variable).map_or(0.0, along), expected, 1e-6, what);
    }
}

fn every_activation() -> impl Iterator<Item = Case> {
    Activation::ALL.into_iter().map(|activation| {
        let rows = activation.smoothness().map_or("u_xxx + u*u_y", |order| ["u", "u_x"][order]);
        Case { activation, ..case("", "x y", rows, 0) }
    })
}

#[test]
fn rows_match_the_network_written_out() {
    for case in CASES.iter().copied().chain(every_activation()) {
        assert_rows(&case, &[3, 2], DType::F64, 1e-11);
        assert_rows(&case, &[3], DType::F32, 1e-4);
        assert_rows(&case, &[], DType::F64, 1e-12);
    }
}

#[test]
fn eighth_derivatives_match_the_network_written_out() {
    for rows in ["u_xxxxxxxx", "u_xxxxyyyy + 2*u_xxxxxyyy"] {
        assert_rows(&case("", "x y", rows, 0), &[1, 1], DType::F64, 1e-9);
    }
}

#[test]
fn weight_gradients_match_differences() {
    for case in CASES.iter().copied().chain(every_activation()) {
        let problem = case.parse();
        let network = Network::new(&problem, &[3, 2], DType::F64);
        let bound = bind(&problem, DType::F64, &[]);
        assert_gradient(&network.0, || loss(&bound, &network), case.rows);
    }
}

/// `u_xx*exp(k) + f*u`, with `k` and `f` given.
fn with_givens() -> Problem {
    let mut problem = case("", "x", "u_xx; u", 0).parse();
    let graph = &mut problem.text.graph;
    let [k, f] = [0, 1].map(|index| graph.variable(Variable::Given(index)));
    let growth = graph.call(pinn_expr::Function::Exp, k);
    let terms = [graph.mul(problem.rows[0], growth), graph.mul(f, problem.rows[1])];
    problem.rows = vec![graph.sum(terms)];
    problem
}

#[test]
fn a_tracked_given_stays_current_and_differentiable() {
    let problem = with_givens();
    let network = Network::new(&problem, &[3], DType::F64);
    let k = Var::new(0.3, &Device::Cpu).unwrap();
    let f = Tensor::new(irregular(POINTS, 9), &Device::Cpu).unwrap();
    let bound = bind(&problem, DType::F64, &[(*k).clone(), f.clone()]);
    assert_gradient(std::slice::from_ref(&k), || loss(&bound, &network), "k");

    let moved = Tensor::new(1.5, &Device::Cpu).unwrap();
    k.set(&moved).unwrap();
    let afresh = bind(&problem, DType::F64, &[moved, f]);
    assert_eq!(to_vec(&loss(&bound, &network)), to_vec(&loss(&afresh, &network)));
}

#[test]
fn tensors_that_do_not_fit_are_named() {
    let problem = with_givens();
    let (program, points) = (problem.lower().unwrap(), points(&problem, DType::F64));
    let zeros = |shape: &[usize]| Tensor::zeros(shape, DType::F64, &Device::Cpu).unwrap();
    let refusal = |points: &Tensor, given: &[Tensor]| {
        program.on_candle(points, None, given).unwrap_err().to_string()
    };
    assert!(refusal(&zeros(&[5, 2]), &[]).contains("expected [n, 1]"));
    assert!(refusal(&points.to_dtype(DType::U8).unwrap(), &[]).contains("F32 or F64"));
    assert!(refusal(&points, &[zeros(&[])]).contains("2 given values, but 1"));
    assert!(refusal(&points, &[zeros(&[]), zeros(&[4])]).contains("given value 1 is [4]"));

    let bound = program.on_candle(&points, None, &[zeros(&[]), zeros(&[5])]).unwrap();
    let layers = Network::new(&problem, &[3], DType::F64).layers();
    let refusal = |layers: &[_]| bound.rows(layers).unwrap_err().to_string();
    assert!(refusal(&[]).contains("no layers"));
    assert!(refusal(&layers[..1]).contains("weight of layer 0 is [3, 1]; expected [1, 1]"));
    assert!(refusal(&Network::new(&problem, &[3], DType::F32).layers()).contains("is F32"));

    let flux = case("", "x", "dn(u) = 0 on boundary", 0).parse().lower().unwrap();
    assert!(flux.on_candle(&points, None, &[]).unwrap_err().to_string().contains("pass normals"));
}

#[test]
fn the_deepest_graph_allowed_fits_on_the_stack() {
    let nested = |depth: usize| {
        let mut problem = case("", "x", "u", 0).parse();
        let (graph, u) = (&mut problem.text.graph, problem.rows[0]);
        problem.rows[0] = (0..depth).fold(u, |inner, i| match i % 2 {
            0 => graph.mul(inner, u),
            _ => graph.call(pinn_expr::Function::Cos, inner),
        });
        problem
    };
    let problem = nested(990);
    let network = Network::new(&problem, &[2], DType::F64);
    let bound = bind(&problem, DType::F64, &[]);
    assert_gradient(&network.0[..1], || loss(&bound, &network), "nested");

    let refused = nested(5000).lower().unwrap().on_candle(&points(&problem, DType::F64), None, &[]);
    assert!(refused.unwrap_err().to_string().contains("overflow the stack"));
}
