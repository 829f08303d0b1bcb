//! Proofs that a seminorm is infinite. A function with a finite one is bounded on a bounded set, and
//! uniformly continuous.

use std::collections::{BTreeSet, HashMap};

use pinn_expr::{Expr, Function, Node, Op};
use pinn_geometry::Face;
use pinn_interval::Interval;
use pinn_net::Expansion;

use super::set::Patch;
use super::subject::Subject;

/// How far from a suspect point to look, as fractions of a side. Rounding hides a jump from a short
/// reach, and the function's own slope hides it from a long one.
const REACHES: [f64; 3] = [1e-11, 1e-8, 1e-5];
/// The most edges, and the most comparisons, that are tried.
const MAX_TRIED: usize = 64;

/// Whether the values on two faces stay apart all the way to a point of their common edge.
pub fn jumps_at_edge(subject: &Subject) -> bool {
    let set = subject.set;
    let approach = |part: usize, towards: Face, along_edge: f64| {
        let reach = REACHES[0];
        let mut spot = set.whole(part).centre();
        spot.at.fill(along_edge);
        let (start, end) = towards.end.of(((0.0, reach), (1.0 - reach, 1.0)));
        let patch = set.patch_at(&spot).with_span(towards.axis, Interval::new(start, end));
        if set.keeps(&patch) == Some(true) { subject.range(&patch) } else { Interval::UNDEFINED }
    };
    let mut edges = set.neighbours().filter(|[a, b]| !subject.is_joined(a.0, b.0)).take(MAX_TRIED);
    edges.any(|[a, b]| {
        let jumps = |at| approach(a.0, b.1, at).is_apart_from(approach(b.0, a.1, at));
        jumps(0.3) || jumps(0.8)
    })
}

/// Whether the function jumps or is unbounded at a tiny `cell`.
pub fn is_proved_near(expansion: &mut Expansion, subject: &Subject, cell: &Patch) -> bool {
    subject.set.keeps(cell) == Some(true)
        && (is_unbounded(expansion, subject, cell) == Some(true) || jumps(expansion, subject, cell))
}

/// On a segment the function equals what it is with one comparison true, or with it false. If those
/// two ranges are apart and each end has a value in one of them, it is not continuous in between.
fn jumps(expansion: &mut Expansion, subject: &Subject, cell: &Patch) -> bool {
    let branch = |expr| match *expansion.graph.node(expr) {
        Node::Apply(op, [a, b, c, d]) if op.is_branch() => Some(((op, a, b), expr, [c, d])),
        _ => None,
    };
    let branches: Vec<_> =
        expansion.graph.walk(&expansion.rows).into_iter().filter_map(branch).collect();
    let comparisons: BTreeSet<_> = branches.iter().map(|&(comparison, ..)| comparison).collect();
    comparisons.into_iter().take(MAX_TRIED).any(|comparison| {
        let cases = [0, 1].map(|case| {
            let decided = branches.iter().filter(|branch| branch.0 == comparison);
            let taken = decided.map(|&(_, expr, values)| (expr, values[case])).collect();
            expansion.graph.substitute(&expansion.rows, &taken)[0]
        });
        let Ok(encloser) = expansion.encloser(&cases) else { return false };
        segments(subject, cell).any(|[start, end]| {
            let segment = start.hull(&end);
            let cases = subject.enclose(&encloser, &subject.plain, &segment);
            let [then, otherwise] = [cases[0].range(), cases[1].range()];
            let [start, end] = [&start, &end].map(|point| subject.range(point));
            let crosses =
                |a: Interval, b: Interval| a.is_apart_from(then) && b.is_apart_from(otherwise);
            subject.set.keeps(&segment) == Some(true)
                && then.is_apart_from(otherwise)
                && (crosses(start, end) || crosses(end, start))
        })
    })
}

/// The ends of short segments through the centre of `cell`, along each axis.
fn segments<'a>(subject: &'a Subject, cell: &'a Patch) -> impl Iterator<Item = [Patch; 2]> + 'a {
    let set = subject.set;
    let through = move |axis: usize, reach: f64| {
        [-reach, reach].map(|shift| {
            let mut spot = cell.centre();
            spot.at[axis] += shift;
            set.patch_at(&set.confine(spot))
        })
    };
    let axes = set.parts[cell.part].free_axes.iter();
    axes.flat_map(move |&axis| REACHES.map(|reach| through(axis, reach)))
}

/// How a subexpression behaves as a point is approached within a cell.
#[derive(Clone, Copy, PartialEq)]
enum Limit {
    /// It tends to a number in this interval.
    Finite(Interval),
    /// Its size grows without bound.
    Infinite,
    Unknown,
}

/// Follows limits at the roundest corner of `cell`, where a singular point is likeliest to be.
fn is_unbounded(expansion: &mut Expansion, subject: &Subject, cell: &Patch) -> Option<bool> {
    let roundest = |span: &Interval| {
        if (span.lower() / span.width()) % 2.0 == 1.0 { span.upper() } else { span.lower() }
    };
    let mut corner = cell.centre();
    corner.at = cell.spans.iter().map(roundest).collect();
    let nodes = expansion.graph.walk(&expansion.rows);
    let encloser = expansion.encloser(&nodes).ok()?;
    let [around, at] = [cell, &subject.set.patch_at(&corner)]
        .map(|patch| subject.enclose(&encloser, &subject.plain, patch));
    let mut limits: HashMap<Expr, Limit> = HashMap::new();
    for (i, &expr) in nodes.iter().enumerate() {
        let limit = match *expansion.graph.node(expr) {
            _ if around[i].is_continuous() => Limit::Finite(at[i].range()),
            Node::Apply(op, [a, b, ..]) if grows(op, limits[&a], limits.get(&b)) => Limit::Infinite,
            _ => Limit::Unknown,
        };
        limits.insert(expr, limit);
    }
    Some(limits[&expansion.rows[0]] == Limit::Infinite)
}

/// Whether `op` grows without bound, given the limits of its operands.
fn grows(op: Op, a: Limit, b: Option<&Limit>) -> bool {
    use Limit::{Finite, Infinite};
    const VANISHES: Limit = Finite(Interval::ZERO);
    let stays_off_zero = |limit| match limit {
        Finite(value) => !value.contains(0.0),
        _ => limit == Infinite,
    };
    match (op, a, b.copied().unwrap_or(Limit::Unknown)) {
        (Op::Neg | Op::Call(Function::Abs | Function::Sqrt | Function::Log), Infinite, _) => true,
        (Op::Add | Op::Sub | Op::Div, Infinite, Finite(_)) => true,
        (Op::Add | Op::Sub, Finite(_), Infinite) | (Op::Call(Function::Log), VANISHES, _) => true,
        (Op::Mul, Infinite, other) | (Op::Mul, other, Infinite) => stays_off_zero(other),
        (Op::Div, numerator, VANISHES) => stays_off_zero(numerator),
        (Op::PowInt(n), Infinite, _) => n > 0,
        (Op::PowInt(n), VANISHES, _) => n < 0,
        (Op::Pow, Infinite, Finite(power)) => power.lower() > 0.0,
        (Op::Pow, VANISHES, Finite(power)) => power.upper() < 0.0,
        _ => false,
    }
}
