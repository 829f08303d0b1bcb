//! Taylor coefficients of the functions, derived from the function table.

use std::sync::OnceLock;

use pinn_expr::{Expr, Function, Graph, Polynomial, Tape};

use crate::{Interval, Intervals};

/// A smooth function of one argument.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Curve {
    /// A function of the table that has one argument and no kink.
    Call(Function),
    Reciprocal,
}

/// For each [`Curve`] `f`, the programs for `f^(k)/k!`, made when first needed.
#[derive(Debug)]
pub(crate) struct Series {
    order: usize,
    tapes: [OnceLock<[Tape; 2]>; Function::ALL.len() + 1],
}

impl Series {
    pub fn new(order: usize) -> Self {
        Self { order, tapes: Default::default() }
    }

    /// The coefficients at `centre` up to the order, and the next one over all of `span`. That one
    /// is undefined if the function is not smooth there: at a pole, or where a root meets 0.
    pub fn expand(&self, curve: Curve, centre: f64, span: Interval) -> (Vec<Interval>, Interval) {
        let slot = match curve {
            Curve::Call(function) => function as usize,
            Curve::Reciprocal => Function::ALL.len(),
        };
        let [leading, next] = self.tapes[slot].get_or_init(|| tapes(curve, self.order));
        let Ok(coefficients) = leading.evaluate(&Intervals, &[Interval::point(centre)]);
        let Ok(next) = next.evaluate(&Intervals, &[span]);
        (coefficients, if next[0].is_defined() { next[1] } else { Interval::UNDEFINED })
    }
}

fn tapes(curve: Curve, order: usize) -> [Tape; 2] {
    let mut graph = Graph::new();
    let x = graph.coordinate(0);
    let mut terms = vec![match curve {
        Curve::Call(function) => graph.call(function, x),
        Curve::Reciprocal => graph.div(Expr::ONE, x),
    }];
    for k in 0..=order {
        let slope = graph.differentiate(terms[k], 0).expect("a curve has no kink");
        let divisor = graph.integer(k as i32 + 1);
        let term = graph.div(slope, divisor);
        // Collecting like terms keeps the program short and its intervals narrow.
        terms.push(Polynomial::of(&graph, term).map_or(term, |form| form.to_expr(&mut graph)));
    }
    [&terms[..=order], &[terms[0], terms[order + 1]]].map(|terms| Tape::new(&graph, &[x], terms))
}
