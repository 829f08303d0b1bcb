//! The function table: each function's name, domain, smoothness, value and derivative.

use crate::{Expr, Graph, Op};

/// A function of the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "each is the function of that name")]
pub enum Function {
    Sin,
    Cos,
    Tan,
    Exp,
    Log,
    Sqrt,
    Abs,
    Sinh,
    Cosh,
    Tanh,
    Sech,
    Atan,
    Erf,
    Atan2,
    Min,
    Max,
}

/// A call's arguments and its own result, which many derivatives reuse.
#[derive(Clone, Copy)]
pub(crate) struct Call {
    pub a: Expr,
    pub b: Expr,
    pub result: Expr,
}

type Partial = fn(&mut Graph, Call) -> Expr;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// Defined and infinitely differentiable everywhere.
    Smooth,
    /// Defined and continuous everywhere, with a kink.
    Kinked,
    /// Undefined, or without a derivative, for some arguments.
    Restricted,
}

struct Entry {
    name: &'static str,
    shape: Shape,
    value: fn(f64, f64) -> f64,
    /// One for each argument.
    partials: &'static [Partial],
}

impl Function {
    /// Every function.
    pub const ALL: [Self; 16] = {
        use Function::*;
        [Sin, Cos, Tan, Exp, Log, Sqrt, Abs, Sinh, Cosh, Tanh, Sech, Atan, Erf, Atan2, Min, Max]
    };

    #[rustfmt::skip]
    fn entry(self) -> Entry {
        use {Function::*, Shape::*};
        let entry = |name, shape, value, partials| Entry { name, shape, value, partials };
        match self {
            Sin => entry("sin", Smooth, |a, _| a.sin(), &[|g, c| g.call(Cos, c.a)]),
            Cos => entry("cos", Smooth, |a, _| a.cos(), &[|g, c| {
                let sine = g.call(Sin, c.a);
                g.neg(sine)
            }]),
            Tan => entry("tan", Restricted, |a, _| a.tan(), &[|g, c| one_and_square(g, Op::Add, c.result)]),
            Exp => entry("exp", Smooth, |a, _| a.exp(), &[|_, c| c.result]),
            Log => entry("log", Restricted, |a, _| a.ln(), &[|g, c| g.div(Expr::ONE, c.a)]),
            Sqrt => entry("sqrt", Restricted, |a, _| a.sqrt(), &[|g, c| {
                let half = g.ratio(1, 2);
                g.div(half, c.result)
            }]),
            Abs => entry("abs", Kinked, |a, _| a.abs(), &[|g, c| {
                g.apply(Op::IfLess, &[c.a, Expr::ZERO, Expr::MINUS_ONE, Expr::ONE])
            }]),
            Sinh => entry("sinh", Smooth, |a, _| a.sinh(), &[|g, c| g.call(Cosh, c.a)]),
            Cosh => entry("cosh", Smooth, |a, _| a.cosh(), &[|g, c| g.call(Sinh, c.a)]),
            Tanh => entry("tanh", Smooth, |a, _| a.tanh(), &[|g, c| one_and_square(g, Op::Sub, c.result)]),
            Sech => entry("sech", Smooth, |a, _| a.cosh().recip(), &[|g, c| {
                let tanh = g.call(Tanh, c.a);
                let product = g.mul(c.result, tanh);
                g.neg(product)
            }]),
            Atan => entry("atan", Smooth, |a, _| a.atan(), &[|g, c| {
                let denominator = one_and_square(g, Op::Add, c.a);
                g.div(Expr::ONE, denominator)
            }]),
            Erf => entry("erf", Smooth, |a, _| libm::erf(a), &[|g, c| {
                let (two, root_pi, square) = (g.integer(2), g.call(Sqrt, Expr::PI), g.powi(c.a, 2));
                let (height, exponent) = (g.div(two, root_pi), g.neg(square));
                let bell = g.call(Exp, exponent);
                g.mul(height, bell)
            }]),
            Atan2 => entry("atan2", Restricted, f64::atan2, &[
                |g, c| over_squared_radius(g, c.b, c),
                |g, c| {
                    let minus_a = g.neg(c.a);
                    over_squared_radius(g, minus_a, c)
                },
            ]),
            Min => entry("min", Kinked, f64::min, &[
                |g, c| g.apply(Op::IfLess, &[c.a, c.b, Expr::ONE, Expr::ZERO]),
                |g, c| g.apply(Op::IfLess, &[c.a, c.b, Expr::ZERO, Expr::ONE]),
            ]),
            Max => entry("max", Kinked, f64::max, &[
                |g, c| g.apply(Op::IfLess, &[c.b, c.a, Expr::ONE, Expr::ZERO]),
                |g, c| g.apply(Op::IfLess, &[c.b, c.a, Expr::ZERO, Expr::ONE]),
            ]),
        }
    }

    /// The function that is spelled `name`. `ln` is `log`.
    pub fn named(name: &str) -> Option<Self> {
        let name = if name == "ln" { "log" } else { name };
        Self::ALL.into_iter().find(|function| function.name() == name)
    }

    /// The spelling.
    pub fn name(self) -> &'static str {
        self.entry().name
    }

    /// The number of arguments: 1 or 2.
    pub fn arity(self) -> usize {
        self.entry().partials.len()
    }

    /// Whether every real argument gives a real value.
    pub fn is_total(self) -> bool {
        self.entry().shape != Shape::Restricted
    }

    /// Whether the first derivative jumps somewhere.
    pub fn has_kink(self) -> bool {
        self.entry().shape == Shape::Kinked
    }

    pub(crate) fn value(self, a: f64, b: f64) -> f64 {
        (self.entry().value)(a, b)
    }

    pub(crate) fn partial(self, graph: &mut Graph, argument: usize, call: Call) -> Expr {
        self.entry().partials[argument](graph, call)
    }
}

/// `1 + a^2` or `1 - a^2`.
fn one_and_square(graph: &mut Graph, op: Op, a: Expr) -> Expr {
    let square = graph.powi(a, 2);
    graph.apply(op, &[Expr::ONE, square])
}

fn over_squared_radius(graph: &mut Graph, numerator: Expr, call: Call) -> Expr {
    let squares = [graph.powi(call.a, 2), graph.powi(call.b, 2)];
    let denominator = graph.sum(squares);
    graph.div(numerator, denominator)
}
