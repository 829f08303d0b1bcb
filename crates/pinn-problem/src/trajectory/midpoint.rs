//! The implicit midpoint rule, for equations of any order that need not be solved for a derivative.

use faer::linalg::solvers::Solve;
use faer::{ColRef, Mat};
use pinn_expr::{Derivative, Expr, Graph, Variable};

const NEWTON_STEPS: usize = 12;
const CONVERGED: f64 = 1e-6;

/// Every field's derivatives, from its value up to the highest that the equations take. Those below
/// the highest are the state.
#[derive(Clone, Debug)]
pub(super) struct Jets {
    pub variables: Vec<Variable>,
    /// By jet: its field, and how far its order is below that field's highest.
    pub depths: Vec<(usize, usize)>,
    /// By jet: a magnitude below which it does not matter.
    pub floors: Vec<f64>,
}

impl Jets {
    /// `floor` takes a field and an order.
    pub fn of(
        graph: &Graph,
        equations: &[Expr],
        floor: impl Fn(usize, usize) -> f64,
    ) -> Option<Self> {
        let mut orders = vec![0; equations.len()];
        for (field, derivative) in graph.jets(equations) {
            orders[field] = orders[field].max(derivative.order());
        }
        let mut jets = Self { variables: Vec::new(), depths: Vec::new(), floors: Vec::new() };
        for (field, &highest) in orders.iter().enumerate() {
            for order in 0..=highest {
                jets.variables.push(Variable::Field(field, Derivative::along(vec![0; order])?));
                jets.depths.push((field, highest - order));
                jets.floors.push(floor(field, order));
            }
        }
        Some(jets)
    }

    pub fn state(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.depths.len()).filter(|&jet| self.depths[jet].1 > 0)
    }

    /// By field, the jet that is its value.
    pub fn values(&self) -> impl Iterator<Item = usize> {
        (0..self.depths.len())
            .filter(|&jet| matches!(self.variables[jet], Variable::Field(_, Derivative::VALUE)))
    }

    /// The `residuals`, and then their slopes by each jet in turn. The methods below take the
    /// values of these as a function of the jets.
    pub fn with_slopes(&self, graph: &mut Graph, residuals: &[Expr]) -> Option<Vec<Expr>> {
        let mut all = residuals.to_vec();
        for &jet in &self.variables {
            all.extend(graph.partials(residuals, jet).ok()?);
        }
        Some(all)
    }

    /// The state, found from `guess`, that meets as many conditions as it has numbers.
    pub fn start(
        &self,
        conditions: impl Fn(&[f64]) -> Vec<f64>,
        guess: Vec<f64>,
    ) -> Option<Vec<f64>> {
        let rates: Vec<_> =
            self.state().zip(0..).map(|(jet, unknown)| (jet, unknown, 1.0)).collect();
        self.newton(conditions, guess, &rates)
    }

    /// `equations` are those at the middle of the step, and so are the highest derivatives in the result.
    pub fn step(
        &self,
        equations: impl Fn(&[f64]) -> Vec<f64>,
        from: &[f64],
        length: f64,
    ) -> Option<Vec<f64>> {
        let (mut middle, half) = (from.to_vec(), length / 2.0);
        self.state().rev().for_each(|jet| middle[jet] += half * middle[jet + 1]);
        let rate = |(jet, &(field, depth)): (usize, &(usize, usize))| {
            (jet, field, half.powi(depth as i32))
        };
        let rates: Vec<_> = self.depths.iter().enumerate().map(rate).collect();
        let mut to = self.newton(equations, middle, &rates)?;
        self.state().for_each(|jet| to[jet] += to[jet] - from[jet]);
        Some(to)
    }

    /// Unknown `j` moves jet `i` at the rate `r`, for each `(i, j, r)` in `rates`.
    fn newton(
        &self,
        residuals: impl Fn(&[f64]) -> Vec<f64>,
        mut jets: Vec<f64>,
        rates: &[(usize, usize, f64)],
    ) -> Option<Vec<f64>> {
        for _ in 0..NEWTON_STEPS {
            let values = residuals(&jets);
            let count = values.len() / (1 + jets.len());
            let mut jacobian = Mat::<f64>::zeros(count, count);
            for &(jet, unknown, rate) in rates {
                for row in 0..count {
                    jacobian[(row, unknown)] += rate * values[(1 + jet) * count + row];
                }
            }
            let step = jacobian.partial_piv_lu().solve(ColRef::from_slice(&values[..count]));
            let mut has_converged = true;
            for &(jet, unknown, rate) in rates {
                let change = rate * step[unknown];
                jets[jet] -= change;
                has_converged &= change.abs() <= CONVERGED * (jets[jet].abs() + self.floors[jet]);
            }
            if has_converged {
                return jets.iter().all(|jet| jet.is_finite()).then_some(jets);
            }
        }
        None
    }
}
