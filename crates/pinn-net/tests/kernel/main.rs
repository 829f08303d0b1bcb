//! The fused kernel against candle, plain `f64` and finite differences, on every instruction set.

mod agreement;
mod allocation;
mod device;
mod functions;
mod weight_file;

use pinn_dsl::{Declarations, Scope, Source};
use pinn_expr::Expr;
use pinn_geometry::{Points, Rng};
use pinn_net::{Batch, Compiled, InstructionSet, Kernel, Network, Real, Shape};
use pinn_symbolic::{Activation, Program, TrialForm, lower};

/// Some rows of a random network.
struct Case {
    program: Program,
    network: Network,
    points: Points,
}

struct Spec<'a> {
    rows: &'a [&'a str],
    coordinates: &'a [&'a str],
    inputs: &'a [&'a str],
    outputs: &'a [&'a str],
    hidden: &'a [usize],
    activation: Activation,
    points: usize,
}

const PLAIN: Spec = Spec {
    rows: &["u"],
    coordinates: &["x", "t"],
    inputs: &["x", "t"],
    outputs: &["net"],
    hidden: &[7, 19],
    activation: Activation::Tanh,
    points: 37,
};

fn source(text: &str) -> Source<'_> {
    Source { origin: "test", text }
}

impl Spec<'_> {
    fn build(&self) -> Case {
        let fields =
            ["u", "v", "p"][..self.outputs.len()].iter().map(|name| name.to_string()).collect();
        let mut scope = Scope::with_coordinates(
            self.coordinates,
            &Declarations { fields, ..Default::default() },
        )
        .unwrap();
        let rows: Vec<Expr> =
            self.rows.iter().map(|text| scope.expression(source(text)).unwrap()).collect();
        let inputs = self.inputs.iter().map(|text| scope.formula(source(text)).unwrap()).collect();
        let outputs = self.outputs.iter().map(|text| scope.output(source(text)).unwrap()).collect();
        let dimension = self.coordinates.len();
        let form = TrialForm { dimension, inputs, outputs, activation: self.activation };
        let shape = Shape::new(self.inputs.len(), self.hidden, self.outputs.len()).unwrap();
        let mut rng = Rng::new(7, 0);
        let weights = shape.random_weights(&mut rng).iter().map(|weight| 2.0 * weight).collect();
        let points = Points::from_rows(
            dimension,
            (0..self.points * dimension).map(|_| rng.uniform()).collect(),
        );
        Case {
            program: lower(scope.graph(), &rows, &form).unwrap(),
            network: Network { form, shape, weights },
            points,
        }
    }
}

impl Case {
    fn kernel<T: Real>(&self, set: InstructionSet) -> Kernel<T> {
        Kernel::on(
            set,
            &self.network.shape,
            vec![Batch::new(Compiled::new(&self.program), &self.points)],
        )
    }

    /// The rows, and the gradient of half the sum of their squares.
    fn fused<T: Real>(&self, set: InstructionSet) -> (Vec<f64>, Vec<f64>) {
        let mut kernel = self.kernel::<T>(set);
        let weights: Vec<T> = self.network.weights.iter().map(|&weight| T::of(weight)).collect();
        let (mut rows, mut gradient) = (vec![T::zero(); kernel.row_count()], weights.clone());
        // The second pass shows that nothing is left over from the first.
        for _ in 0..2 {
            kernel.rows_and_gradient(&weights, |_, value| value, &mut rows, &mut gradient);
        }
        let widen = |values: Vec<T>| values.into_iter().map(T::widen).collect();
        (widen(rows), widen(gradient))
    }
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, context: impl std::fmt::Debug) {
    assert_eq!(found.len(), expected.len());
    let scale = expected.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
    assert!(scale > 0.0, "{context:?}: nothing to compare");
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance * scale,
            "{context:?}, entry {index}: {found} for {expected}"
        );
    }
}
