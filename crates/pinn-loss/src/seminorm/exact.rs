//! Equalities on faces, shown in exact arithmetic. An enclosure can only show near equality, which
//! is of no use where the distance goes to 0.

use std::collections::HashMap;

use pinn_expr::{Expr, Function, Graph, Node, Op, Polynomial, Variable};
use pinn_interval::Interval;
use pinn_net::Expansion;

use super::set::Set;

/// True only if the function is defined and has one value on all of the set.
pub fn is_constant(expansion: &mut Expansion, set: &Set) -> bool {
    let (value, graph) = (expansion.rows[0], &mut expansion.graph);
    let mut constants = (0..set.parts.len()).map(|part| {
        let there = restricted(graph, value, set, part, &[part]);
        let is_defined = graph.is_total(there) || Interval::of_constant(graph, there).is_defined();
        let form = Polynomial::of(graph, there).filter(|_| is_defined)?;
        let collected = form.to_expr(graph);
        graph.constant_value(collected).map(|_| form)
    });
    let first = constants.next().flatten();
    first.is_some() && constants.all(|constant| constant == first)
}

/// True only if, wherever it is defined on the common edge of two faces, the function has the same
/// value with either normal.
pub fn agrees_on_edge(expansion: &mut Expansion, set: &Set, parts: [usize; 2]) -> bool {
    let (value, graph) = (expansion.rows[0], &mut expansion.graph);
    let [a, b] = parts.map(|part| restricted(graph, value, set, part, &parts));
    let difference = graph.sub(a, b);
    Polynomial::of(graph, difference).is_some_and(|form| form.is_zero())
}

/// `expr` with the normal of `part`, where the faces of `on` meet.
fn restricted(graph: &mut Graph, expr: Expr, set: &Set, part: usize, on: &[usize]) -> Expr {
    let mut known = HashMap::new();
    for face in on.iter().filter_map(|&part| set.parts[part].face) {
        let end = face.end.of(set.domain.exact_bounds()[face.axis]);
        known.insert(graph.coordinate(face.axis), end);
    }
    for (axis, &component) in set.parts[part].normal.unwrap_or_default().iter().enumerate() {
        known.insert(graph.variable(Variable::Normal(axis)), graph.integer(component as i32));
    }
    let expr = graph.substitute(&[expr], &known)[0];
    let calls = graph.walk(&[expr]).into_iter();
    let whole = calls.filter_map(|call| Some((call, whole_value(graph, call)?))).collect();
    graph.substitute(&[expr], &whole)[0]
}

/// The value of a call such as `exp(0)` or `sin(3*pi)`, if it is known to be 0, 1 or -1.
fn whole_value(graph: &mut Graph, call: Expr) -> Option<Expr> {
    let Node::Apply(Op::Call(function), [argument, ..]) = *graph.node(call) else { return None };
    let range = Some(Interval::of_constant(graph, call)).filter(|range| range.is_defined())?;
    let quarter_turns = match function {
        _ if range == Interval::ZERO => return Some(Expr::ZERO),
        _ if range == Interval::ONE => return Some(Expr::ONE),
        Function::Sin => 0,
        Function::Cos => 1,
        _ => return None,
    };
    let twice = graph.add(argument, argument);
    let turns = graph.div(twice, Expr::PI);
    let turns = Polynomial::of(graph, turns)?.to_expr(graph);
    let turns = graph.as_number(turns)?.to_i32()?.rem_euclid(4) + quarter_turns;
    Some([Expr::ZERO, Expr::ONE, Expr::ZERO, Expr::MINUS_ONE][turns as usize % 4])
}
