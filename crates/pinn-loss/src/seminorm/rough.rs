//! Hölder rules for sums, products and powers, where a root meets 0 and has no slope.

use std::collections::HashMap;

use pinn_expr::{Expr, Function, Node, Op, Variable};
use pinn_interval::{Interval, TaylorModel};
use pinn_net::{Encloser, Expansion};

use super::set::Patch;
use super::subject::Subject;

/// The slopes of all fields along all axes would be too many past this.
const MAX_DIMENSION: usize = 8;

/// Every subexpression of the function, operands first, and what bounds its changes.
pub struct Rough<'a> {
    lines: Vec<Line>,
    /// Each subexpression, and then the factors of each.
    encloser: Encloser<'a>,
}

struct Line {
    /// `None` for a leaf, whose factors are its slopes. Those of an operation are its partials.
    op: Option<Op>,
    operands: Vec<usize>,
    factors: std::ops::Range<usize>,
}

/// `|w(x) - w(y)| <= constant |x - y|^exponent` on a patch.
#[derive(Clone, Copy)]
struct Modulus {
    constant: Interval,
    exponent: Interval,
}

impl Modulus {
    /// The constant for a lower `exponent`, at distances up to `diameter`.
    fn weakened(self, exponent: Interval, diameter: Interval) -> Interval {
        self.constant * diameter.pow(self.exponent - exponent)
    }

    fn is_flat(self) -> bool {
        self.constant == Interval::ZERO
    }
}

impl<'a> Rough<'a> {
    /// `None` if the function holds no root.
    pub fn new(expansion: &mut Expansion<'a>, dimension: usize) -> Option<Self> {
        let graph = &mut expansion.graph;
        let nodes = graph.walk(&expansion.rows);
        let is_root = |&expr: &Expr| {
            matches!(graph.node(expr), Node::Apply(Op::Pow | Op::Call(Function::Sqrt), _))
                && graph.constant_value(expr).is_none()
        };
        if dimension > MAX_DIMENSION || !nodes.iter().any(is_root) {
            return None;
        }
        let position: HashMap<Expr, usize> = nodes.iter().copied().zip(0..).collect();
        let (mut exprs, mut lines) = (nodes.clone(), Vec::new());
        for expr in nodes {
            let (node, start) = (graph.node(expr).clone(), exprs.len());
            let operands: Vec<_> = node.operands().iter().map(|e| position[e]).collect();
            exprs.extend((0..operands.len()).map(|i| graph.local_partial(expr, i)));
            if let Node::Variable(Variable::Coordinate(_) | Variable::Field(..)) = node {
                for axis in 0..dimension {
                    exprs.push(graph.slope(expr, axis).ok()?);
                }
            }
            let op = if let Node::Apply(op, _) = node { Some(op) } else { None };
            lines.push(Line { op, operands, factors: start..exprs.len() });
        }
        Some(Self { lines, encloser: expansion.encloser(&exprs).ok()? })
    }

    /// A bound on the seminorm over the box `patch`.
    pub fn seminorm(&self, subject: &Subject, patch: &Patch, alpha: Interval) -> Option<f64> {
        // Plain intervals bound a partial for all values of the operands, taken independently, as
        // the mean value theorem needs.
        let models = subject.enclose(&self.encloser, &subject.plain, patch);
        let sides = subject.set.offset(patch, patch);
        let diameter = Interval::point(Interval::norm(&sides).upper());
        let mut moduli: Vec<Option<Modulus>> = Vec::new();
        for (line, model) in self.lines.iter().zip(&models) {
            let modulus = || match line.op {
                None => Some(of_leaf(&models[line.factors.clone()], &sides)),
                Some(_) => {
                    line.chained(&models, &moduli, diameter).or(line.rooted(&models, &moduli))
                }
            };
            moduli.push(model.is_continuous().then(modulus).flatten());
        }
        let modulus = moduli.pop()?.filter(|modulus| modulus.exponent.lower() >= alpha.upper())?;
        Some(modulus.weakened(alpha, diameter).upper())
    }
}

fn of_leaf(slopes: &[TaylorModel], sides: &[Interval]) -> Modulus {
    let moving = slopes.iter().zip(sides).filter(|&(_, &side)| side != Interval::ZERO);
    let slopes: Vec<_> = moving.map(|(slope, _)| slope.range()).collect();
    Modulus { constant: Interval::norm(&slopes), exponent: Interval::ONE }
}

impl Line {
    /// The mean value theorem: each operand's change, times the largest size of its partial.
    fn chained(
        &self,
        models: &[TaylorModel],
        moduli: &[Option<Modulus>],
        diameter: Interval,
    ) -> Option<Modulus> {
        let mut terms = Vec::new();
        for (&operand, partial) in self.operands.iter().zip(&models[self.factors.clone()]) {
            if partial.range() != Interval::ZERO && !moduli[operand]?.is_flat() {
                terms.push((partial.range().abs(), moduli[operand]?));
            }
        }
        let least = terms.iter().map(|(_, term)| term.exponent.lower()).fold(1.0, f64::min);
        let exponent = Interval::point(least);
        let weakened = terms.iter().map(|&(size, term)| size * term.weakened(exponent, diameter));
        let constant = weakened.fold(Interval::ZERO, |sum, term| sum + term);
        constant.is_defined().then_some(Modulus { constant, exponent })
    }

    /// `|a^p - b^p| <= |a - b|^p` for a constant `p` above 0 and at most 1, if `a, b >= 0`.
    fn rooted(&self, models: &[TaylorModel], moduli: &[Option<Modulus>]) -> Option<Modulus> {
        let power = match self.op? {
            Op::Call(Function::Sqrt) => Interval::point(0.5),
            Op::Pow if moduli[self.operands[1]]?.is_flat() => models[self.operands[1]].range(),
            _ => return None,
        };
        let base =
            moduli[self.operands[0]].filter(|_| power.lower() > 0.0 && power.upper() <= 1.0)?;
        Some(Modulus { constant: base.constant.pow(power), exponent: base.exponent * power })
    }
}
