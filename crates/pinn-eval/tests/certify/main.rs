//! Certified bounds, against closed forms and against values computed with 256 bits.

mod formulas;
mod functions;
mod networks;
#[path = "../../../pinn-interval/tests/enclosures/oracle.rs"]
mod oracle;
mod sines;

use pinn_dsl::Source;
use pinn_eval::{Certifier, Goal, Supremum};
use pinn_expr::Expr;
use pinn_geometry::{Chart, Rng};
use pinn_net::{Network, Shape};
use pinn_problem::Problem;
use pinn_symbolic::{Activation, TrialForm};

const GOAL: Goal = Goal::within(0.01, 2.0);
const LINE: &str = "x in (0, 1)";
const SQUARE: &str = "x in (0, 1), y in (0, 1)";

/// A certifier on a domain, with some texts read into its graph.
struct Bench {
    certifier: Certifier,
    set: Vec<Chart>,
    exprs: Vec<Expr>,
    dimension: usize,
}

impl Bench {
    fn new(domain: &str, texts: &[&str]) -> Self {
        let mut problem = Problem::builder("lap(u) = 0").domain(domain).build().unwrap();
        let read = |&text| problem.scope_mut().expression(Source { origin: "test", text }).unwrap();
        let exprs = texts.iter().map(read).collect();
        let dimension = problem.domain().dimension();
        let mut certifier = Certifier::new(problem.graph(), dimension, None);
        let set = problem.domain().charts(&mut certifier.graph);
        Self { certifier, set, exprs, dimension }
    }

    /// A network of the bare coordinates, with weights of `gain` times the usual start.
    fn network(
        &mut self,
        hidden: &[usize],
        activation: Activation,
        gain: f64,
        seed: u64,
    ) -> Network {
        let plain = TrialForm::plain(&mut self.certifier.graph, self.dimension, 1);
        let shape = Shape::new(self.dimension, hidden, 1).unwrap();
        let weights = shape.random_weights(&mut Rng::new(seed, 0));
        let weights = weights.iter().map(|weight| gain * weight).collect();
        Network { form: TrialForm { activation, ..plain }, shape, weights }
    }

    fn magnitude(&self, expr: Expr) -> Supremum {
        self.certifier.magnitude(expr, &self.set, GOAL)
    }
}

/// Asserts that `found` holds `exact`, itself rounded, and that its ends are within `gap` of it.
#[track_caller]
fn assert_tight(found: &Supremum, exact: f64, gap: f64) {
    let (rounding, gap) = (1e-14 * exact.abs(), gap * exact.abs());
    assert!(
        found.lower <= exact + rounding && exact - rounding <= found.upper,
        "{found:?}, {exact}"
    );
    assert!(exact - gap <= found.lower && found.upper <= exact + gap, "{found:?}, {exact}");
}
