//! A formula of quantities that are known only roughly.

use pinn_expr::{Derivative, Expr, Graph, Tape, Variable};

/// A value, and how far it may be off.
#[derive(Clone, Copy, Debug)]
pub struct Rough {
    pub value: f64,
    pub error: f64,
}

impl Rough {
    pub fn exact(value: f64) -> Self {
        Self { value, error: 0.0 }
    }
}

pub struct Formula {
    tape: Tape,
    variables: Vec<Variable>,
}

impl Formula {
    pub fn new(graph: &Graph, expr: Expr) -> Self {
        let leaf = |expr| Some((graph.as_variable(expr)?, expr));
        let (variables, inputs): (Vec<_>, Vec<_>) =
            graph.walk(&[expr]).into_iter().filter_map(leaf).unzip();
        Self { tape: Tape::new(graph, &inputs, &[expr]), variables }
    }

    /// The derivatives of fields that it holds, in the order in which [`Formula::at`] asks for them.
    pub fn jets(&self) -> Vec<(usize, Derivative)> {
        let jet = |variable: &Variable| match *variable {
            Variable::Field(field, derivative) => Some((field, derivative)),
            _ => None,
        };
        self.variables.iter().filter_map(jet).collect()
    }

    /// Each input is moved both ways by its error, since a slope would miss a square, a kink or a jump.
    pub fn at(&self, input: impl FnMut(Variable) -> Rough) -> Rough {
        let inputs: Vec<Rough> = self.variables.iter().copied().map(input).collect();
        let mut values: Vec<f64> = inputs.iter().map(|input| input.value).collect();
        let (value, mut error) = (self.tape.values(&values)[0], 0.0);
        for (index, input) in inputs.iter().enumerate().filter(|(_, input)| input.error != 0.0) {
            let changes = [-input.error, input.error].map(|step| {
                values[index] = input.value + step;
                (self.tape.values(&values)[0] - value).abs()
            });
            values[index] = input.value;
            error += changes.into_iter().filter(|change| change.is_finite()).fold(0.0, f64::max);
        }
        Rough { value, error }
    }
}
