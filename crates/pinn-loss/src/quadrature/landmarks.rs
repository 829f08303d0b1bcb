//! Where a formula may jump, bend, peak or blow up, read from its text.
//!
//! No set of nodes is sure to meet a narrow peak. But the argument of an `exp`, a denominator or
//! the test of an `if` varies gently, and the trouble lies where it, or a part of it, passes
//! through 0 or turns.

use pinn_expr::{Expr, Float, Function, Graph, Node, Op, Tape, Variable};

use pinn_geometry::{Cell, Rng, Sampler};

use super::Span;
use super::panel::ulp;

const MOST_WATCHED: usize = 256;
const MOST_CUTS: usize = 256;
/// Cuts within this many units of rounding are the same.
const SAME_CUT: f64 = 64.0;
/// A whole power above this can make a narrow peak.
const GENTLE_POWER: i32 = 16;
const MOST_BISECTIONS: usize = 200;
/// On a curved cell, so many arguments are followed to where they are least, from the best of so
/// many points.
const MOST_FOLLOWED: usize = 4;
const STARTING_POINTS: usize = 256;

/// Formulas of the coordinates whose roots matter, each with the last parameter that it uses.
#[derive(Debug)]
pub(super) struct Landmarks<'a> {
    cell: &'a Cell,
    watched: Vec<(usize, Tape)>,
    /// Parameters at which an argument is nearest to 0. A root along the last of several curved
    /// parameters does not say where a peak lies along the others.
    lows: Vec<Vec<f64>>,
    /// Whether the formulas use only arithmetic, `sin` and `cos`.
    pub is_gentle: bool,
}

impl<'a> Landmarks<'a> {
    /// Those of `formulas`, on `cell`.
    pub fn new(graph: &mut Graph, formulas: &[Expr], cell: &'a Cell) -> Self {
        let all = graph.walk(formulas);
        let mut arguments: Vec<Expr> = all.iter().flat_map(|&e| delicate(graph, e)).collect();
        arguments.retain(|&argument| graph.constant_value(argument).is_none());
        let parts = graph.walk(&arguments).into_iter().filter(|&part| has_own_roots(graph, part));
        let with_axis = |expr| Some((last_axis(graph, expr, cell)?, expr));
        let mut watched: Vec<_> = parts.filter_map(with_axis).take(MOST_WATCHED).collect();
        let turning: Vec<_> =
            arguments.iter().copied().filter_map(with_axis).take(MOST_WATCHED).collect();
        for &(axis, argument) in &turning {
            let slope = graph.differentiate(argument, axis).ok();
            let slope = slope.filter(|&slope| graph.constant_value(slope).is_none());
            watched.extend(slope.map(|slope| (axis, slope)).filter(|new| !watched.contains(new)));
        }
        let coordinates: Vec<Expr> =
            (0..cell.spans().len()).map(|axis| graph.coordinate(axis)).collect();
        let compile = |(axis, expr)| (axis, Tape::new(graph, &coordinates, &[expr]));
        let curved = cell.free_axes().into_iter().filter(|&axis| !cell.is_straight(axis)).count();
        let followed = turning.into_iter().take(if curved > 1 { MOST_FOLLOWED } else { 0 });
        Self {
            cell,
            watched: watched.into_iter().map(compile).collect(),
            lows: followed.map(|argument| lowest(cell, &compile(argument).1)).collect(),
            is_gentle: arguments.is_empty(),
        }
    }

    /// The ends of `span` and the roots between them, sorted, on the line through `point`.
    pub fn along(&self, axis: usize, span: Span, point: &[f64], scan_points: usize) -> Vec<f64> {
        let (mut cuts, mut point, mut trace) = (vec![span.0, span.1], point.to_vec(), Vec::new());
        let lows = self.lows.iter().filter(|_| !self.cell.is_straight(axis)).map(|low| low[axis]);
        let known = lows.chain(self.cell.breaks(&point, axis));
        for cut in known.filter(|&cut| span.0 < cut && cut < span.1) {
            add_cut(&mut cuts, cut);
        }
        for (_, tape) in self.watched.iter().filter(|watched| watched.0 == axis) {
            let mut at = |position: f64| {
                point[axis] = position;
                let Ok(()) = tape.trace(&Float, &self.cell.position(&point), &mut trace);
                (position, trace[tape.outputs()[0]])
            };
            // Two roots that are close together lie on either side of an earlier cut.
            let even = (1..scan_points)
                .map(|i| span.0 + (span.1 - span.0) * (i as f64 / scan_points as f64));
            let mut scan: Vec<_> = even.chain(cuts.iter().copied()).map(&mut at).collect();
            scan.sort_by(|a, b| a.0.total_cmp(&b.0));
            for pair in scan.windows(2) {
                let signs = [pair[0].1, pair[1].1].map(|value| value.partial_cmp(&0.0));
                if signs[0] != signs[1] && !signs.contains(&None) && cuts.len() < MOST_CUTS {
                    add_cut(&mut cuts, root(pair[0], pair[1], &mut at));
                }
            }
        }
        cuts
    }
}

/// A compass search for the parameters of `cell` at which `formula` is nearest to 0.
fn lowest(cell: &Cell, formula: &Tape) -> Vec<f64> {
    let sized = |at: Vec<f64>| (formula.values(&cell.position(&at))[0].abs(), at);
    let better = |a: (f64, Vec<f64>), b: (f64, Vec<f64>)| if b.0 < a.0 { b } else { a };
    let starts = cell.sample(STARTING_POINTS, Sampler::LowDiscrepancy, &mut Rng::new(0, 0));
    let first = (f64::INFINITY, starts.point(0).to_vec());
    let (mut best, mut stride) =
        (starts.iter().map(|at| sized(at.to_vec())).fold(first, better), 0.25);
    for _ in 0..MOST_BISECTIONS {
        let before = best.0;
        for (axis, &(low, high)) in cell.spans().iter().enumerate() {
            for step in [-stride, stride] {
                let mut moved = best.1.clone();
                moved[axis] = (moved[axis] + step * (high - low)).clamp(low, high);
                best = better(best, sized(moved));
            }
        }
        stride /= if best.0 < before { 1.0 } else { 2.0 };
    }
    best.1
}

/// Adds to sorted `cuts`, unless it is there already.
pub(super) fn add_cut(cuts: &mut Vec<f64>, cut: f64) -> bool {
    let is_new = cuts.iter().all(|known| (known - cut).abs() > SAME_CUT * ulp(cut));
    if is_new {
        cuts.insert(cuts.partition_point(|&known| known < cut), cut);
    }
    is_new
}

/// Bisects between two positions, each with its value.
fn root(mut low: (f64, f64), mut high: (f64, f64), at: &mut impl FnMut(f64) -> (f64, f64)) -> f64 {
    for _ in 0..MOST_BISECTIONS {
        let middle = if low.0 < 0.0 && 0.0 < high.0 { 0.0 } else { low.0.midpoint(high.0) };
        if low.1 == 0.0 || high.1 == 0.0 || middle == low.0 || middle == high.0 {
            break;
        }
        let middle = at(middle);
        *(if (middle.1 < 0.0) == (low.1 < 0.0) { &mut low } else { &mut high }) = middle;
    }
    if low.1.abs() <= high.1.abs() { low.0 } else { high.0 }
}

/// What `expr` is sensitive to near 0.
fn delicate(graph: &mut Graph, expr: Expr) -> Vec<Expr> {
    let &Node::Apply(op, [a, b, ..]) = graph.node(expr) else { return Vec::new() };
    match op {
        Op::Neg | Op::Add | Op::Sub | Op::Mul | Op::PowInt(0..=GENTLE_POWER) => Vec::new(),
        Op::Call(Function::Sin | Function::Cos) => Vec::new(),
        Op::Div => vec![b],
        Op::Call(Function::Tan) => vec![graph.call(Function::Cos, a)],
        Op::IfLess | Op::IfLessOrEqual | Op::Call(Function::Min | Function::Max) => {
            vec![graph.sub(a, b)]
        }
        Op::Pow | Op::PowInt(_) | Op::Call(_) => graph.node(expr).operands().to_vec(),
    }
}

/// Whether `expr` can be 0 where none of its operands is.
fn has_own_roots(graph: &Graph, expr: Expr) -> bool {
    use Function::{Cos, Log, Sin, Tan};
    let node = graph.node(expr);
    matches!(
        node,
        Node::Variable(_) | Node::Apply(Op::Add | Op::Sub | Op::Call(Sin | Cos | Tan | Log), _)
    )
}

/// The last parameter of `cell` that `expr` uses, if it is a formula of the coordinates alone.
fn last_axis(graph: &Graph, expr: Expr, cell: &Cell) -> Option<usize> {
    let axis = |variable| match variable {
        Variable::Coordinate(axis) => Some(axis),
        _ => None,
    };
    let variables = (!graph.has_field(expr)).then(|| graph.variables(&[expr]))?;
    let used: Vec<usize> = variables.into_iter().map(axis).collect::<Option<_>>()?;
    used.into_iter().filter_map(|axis| cell.last_parameter_of(axis)).max()
}
