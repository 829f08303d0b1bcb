//! Taylor coefficients of the functions, derived from the function table.

use std::sync::OnceLock;

use pinn_expr::{Expr, Function, Graph, Polynomial, Tape};

use crate::lanes::{Lanes, vectorised};
use crate::model::balls;
use crate::rounding::ROUNDING;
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

/// A middle and a radius.
type Ball<L> = (L, L);

impl Series {
    pub fn new(order: usize) -> Self {
        Self { order, tapes: Default::default() }
    }

    /// The coefficients at `centre` up to the order, and a next one that holds the remainder over all
    /// of `span`. That one is undefined if the function is not smooth there: at a pole, or where a root
    /// meets 0.
    ///
    /// It is Lagrange's, but for two functions whose remainder is known better. That of `1/(c + d)`
    /// is exactly the last term times `-d/(c + d)`.
    pub fn expand<L: Lanes>(
        &self,
        curve: Curve,
        centre: L,
        span: &L::Intervals,
    ) -> (Vec<Ball<L>>, L::Intervals) {
        let slot = match curve {
            Curve::Call(Function::Tanh) => return expand_tanh(centre, span, self.order),
            Curve::Call(function) => function as usize,
            Curve::Reciprocal => Function::ALL.len(),
        };
        let [leading, next] = self.tapes[slot].get_or_init(|| tapes(curve, self.order));
        let run = |tape: &Tape, argument| {
            let Ok(values) = tape.evaluate(&Intervals, &[argument]);
            values
        };
        let lanes: Vec<_> =
            (0..L::COUNT).map(|i| run(leading, Interval::point(centre.lane(i)))).collect();
        let coefficient = |k: usize| balls(&L::intervals(|i| lanes[i][k]));
        let next = L::intervals(|i| match curve {
            Curve::Reciprocal => -lanes[i][self.order] / span[i],
            Curve::Call(Function::Log) if span[i].lower() > 0.0 => {
                next_of_log(centre.lane(i), span[i], self.order)
            }
            _ => match run(next, span[i])[..] {
                [value, next] if value.is_defined() => next,
                _ => Interval::UNDEFINED,
            },
        });
        ((0..=self.order).map(coefficient).collect(), next)
    }
}

/// The remainder of `log(c + d)` is the integral of `(-t/c)^order / (c + t)` from 0 to `d`. The
/// numerator has one sign, so the denominator may be taken out at some point of `span`.
fn next_of_log(centre: f64, span: Interval, order: usize) -> Interval {
    Interval::point(-centre).powi(-(order as i32)) / Interval::point((order + 1) as f64) / span
}

fn tapes(curve: Curve, order: usize) -> [Tape; 2] {
    let mut graph = Graph::new();
    let x = graph.coordinate(0);
    let mut terms = vec![match curve {
        Curve::Call(function) => graph.call(function, x),
        Curve::Reciprocal => graph.div(Expr::ONE, x),
    }];
    // Multiplied out, the powers of this denominator of atan would never be collected.
    let square = graph.powi(x, 2);
    let denominator = graph.add(Expr::ONE, square);
    for k in 0..=order {
        let slope = graph.differentiate(terms[k], 0).expect("a curve has no kink");
        let divisor = graph.integer(k as i32 + 1);
        let term = graph.div(slope, divisor);
        // Collecting like terms keeps the program short and its intervals narrow.
        let form = Polynomial::with_atoms(&graph, term, |part| part == denominator);
        terms.push(form.map_or(term, |form| form.to_expr(&mut graph)));
    }
    [&terms[..=order], &[terms[0], terms[order + 1]]].map(|terms| Tape::new(&graph, &[x], terms))
}

/// [`Series::expand`] for the usual activation, which the table's polynomials would make slow and
/// wide at high orders.
fn expand_tanh<L: Lanes>(
    centre: L,
    span: &L::Intervals,
    order: usize,
) -> (Vec<Ball<L>>, L::Intervals) {
    let (middle, radius) = tanh_coefficients::<L>(span, order + 1)[order + 1];
    let next = L::intervals(|i| {
        Interval::ball(middle.lane(i), radius.lane(i)).meet(tanh_by_poles(span[i], order + 1))
    });
    (tanh_coefficients(&L::intervals(|i| Interval::point(centre.lane(i))), order), next)
}

/// The coefficients up to `order` at every point of `at`. As `y' = 1 - y^2`, each `(n + 1) c[n + 1]`
/// past the first is minus the sum of `c[i] c[n - i]`.
fn tanh_coefficients<L: Lanes>(at: &L::Intervals, order: usize) -> Vec<Ball<L>> {
    let values = L::intervals(|i| at[i].tanh());
    let mut c = Vec::with_capacity(order + 2);
    c.extend([balls::<L>(&values), balls(&L::intervals(|i| Interval::ONE - values[i].powi(2)))]);
    vectorised(
        #[inline(always)]
        || {
            for n in 1..order {
                let [mut sum, mut size, mut radius] = [L::splat(0.0); 3];
                for (&(a, r), &(b, s)) in c.iter().zip(c.iter().rev()) {
                    (sum, size) = (sum + a * b, size + (a * b).size());
                    radius = radius + (r * (b.size() + s) + s * a.size());
                }
                // A product, `n` additions, the reciprocal and the product with that.
                let rounding = size * L::splat((n + 4) as f64 * ROUNDING);
                let scale = L::splat(((n + 1) as f64).recip());
                c.push((-(sum * scale), ((radius + rounding) * scale).above(n + 8)));
            }
        },
    );
    c.truncate(order + 1);
    c
}

/// Holds coefficient `n >= 1` of tanh over `span`. The function is the sum of `1/(x - p)` over its
/// poles `p = ±i pi/2, ±3i pi/2, ...`, so the coefficient is at most the sum of `|x - p|^-(n + 1)`.
/// Each distance is at least `d = sqrt(x^2 + pi^2/4)`, and the sum of `|x - p|^-2` is
/// `tanh(x)/x <= 1`. That leaves `d^-(n - 1)`.
fn tanh_by_poles(span: Interval, n: usize) -> Interval {
    let nearest = Interval::point(span.mignitude());
    // 2.467 is just below pi^2/4.
    let distance = (nearest * nearest + Interval::point(2.467)).sqrt();
    let bound = Interval::point(distance.lower()).powi(1 - n as i32).upper();
    Interval::new(-bound, bound)
}
