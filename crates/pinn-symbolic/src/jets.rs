//! How an activation maps the channels of `z` to those of `h = σ(z)`.
//!
//! Near a point, `σ(z) = Σ σ⁽ᵏ⁾ δᵏ/k!` with `δ = z - z₀`. The slope of `δᵏ/k!` is that of `z` times
//! `δᵏ⁻¹/(k-1)!`, so the product rule gives the channels of each power from those of the one below,
//! at a cost that is polynomial in the order. The σ⁽ᵏ⁾ are computed once for all channels.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use pinn_expr::{Derivative, Expr, ExprSet, Graph, Node, Op, Polynomial, Tape, Variable};

use crate::channels::{collapse, fields_in, find_sums};
use crate::factor::factored;
use crate::rank::{is_sum, price};
use crate::{Activation, Channel, LowerError, Stage, simplify};

/// What the fields stand for while the rule is derived.
const Z: usize = 0;
const LOWER_POWER: usize = 1;
const FIRST_PLACEHOLDER: usize = 2;

/// The forward pass saves a value that takes an operation at least this costly.
const WORTH_SAVING: usize = 16;

/// The channels that go through the network, given those that `rows` need, and the tapes of
/// [`Program::activation`](crate::Program::activation).
pub(crate) fn activation_stage(
    graph: &mut Graph,
    channels: Vec<Channel>,
    rows: &[Expr],
    activation: Activation,
) -> Result<(Vec<Channel>, Stage), LowerError> {
    let (channels, h) = rule(graph, channels, rows, activation).ok_or(LowerError::TooLarge)?;
    let z: Vec<_> = channels.iter().map(|channel| graph.field(Z, channel.pivot())).collect();
    let h = simplify(graph, &h);

    let mut unused = FIRST_PLACEHOLDER..;
    let mut placeholders = |graph: &mut Graph, count| -> Vec<Expr> {
        unused.by_ref().take(count).map(|i| graph.field(i, Derivative::VALUE)).collect()
    };
    let hbar = placeholders(graph, h.len());
    let zbar =
        graph.pull_back(&h.iter().copied().zip(hbar.iter().copied()).collect::<Vec<_>>(), &z);
    let outputs = [h.clone(), worth_saving(graph, &h, &zbar)].concat();
    let stored = placeholders(graph, outputs.len());
    let zbar = graph.substitute(&zbar, &outputs.iter().copied().zip(stored.clone()).collect());
    let zbar = simplify(graph, &zbar);
    let forward = Tape::new(graph, &z, &outputs);
    let backward = Tape::new(graph, &[z, stored, hbar].concat(), &zbar);
    Ok((channels, Stage { forward, backward }))
}

/// The costly parts of the forward pass that `backward` needs and that are not among its outputs.
fn worth_saving(graph: &Graph, forward: &[Expr], backward: &[Expr]) -> Vec<Expr> {
    let outputs: ExprSet = forward.iter().copied().collect();
    let mut costly: ExprSet = graph.walk(forward).into_iter().collect();
    costly.retain(|&expr| match graph.node(expr) {
        Node::Apply(op, _) => op.cost() >= WORTH_SAVING && graph.has_field(expr),
        _ => false,
    });
    let mut saved = graph.walk_until(backward, |e| outputs.contains(&e) || costly.contains(&e));
    saved.retain(|expr| costly.contains(expr) && !outputs.contains(expr));
    saved
}

/// The channels, and each of `h` in those of `z`. `None` if that is too large.
fn rule(
    graph: &mut Graph,
    mut channels: Vec<Channel>,
    rows: &[Expr],
    activation: Activation,
) -> Option<(Vec<Channel>, Vec<Expr>)> {
    let order = channels.iter().map(Channel::order).max()?;
    let (sigma, mut closed) = activation_derivatives(graph, activation, order)?;
    let mut powers = powers(graph, &channels, order)?;
    // Below the third order, usual operators have no such sums.
    if order > 2 {
        join_inner_sums(graph, &mut channels, &mut powers, rows);
    }
    closed.extend(graph.walk(&powers.concat()).into_iter().filter(|&expr| is_sum(graph, expr)));
    let (mut shared, mut merged) = (vec![sigma[0]], vec![sigma[0]]);
    for c in 1..channels.len() {
        let factors = sigma[1..].iter().zip(&powers);
        let terms: Vec<_> = factors.map(|(&slope, power)| graph.mul(slope, power[c])).collect();
        let sum = graph.sum(terms);
        shared.push(sum);
        merged.push(refactored(graph, sum, &closed));
    }
    // With few channels it pays to take out what the σ⁽ᵏ⁾ have in common; with many, to share them.
    Some((channels, [merged, shared].into_iter().min_by_key(|h| price(graph, h))?))
}

/// Derivatives just below the highest order that `rows` do not use, and the `powers` only in a sum,
/// come to share a channel. So `lap(lap(u))` takes `grad(lap(u))` and no other third derivative.
fn join_inner_sums(
    graph: &mut Graph,
    channels: &mut Vec<Channel>,
    powers: &mut [Vec<Expr>],
    rows: &[Expr],
) {
    let used: BTreeSet<_> = graph.jets(rows).into_iter().map(|jet| jet.1).collect();
    let is_inner = |channel: &Channel| {
        let is_next = channel.order() + 1 == powers.len();
        is_next && channel.terms.len() == 1 && !used.contains(&channel.pivot())
    };
    let inner = channels.iter().zip(0..).filter(|(channel, _)| is_inner(channel));
    let inner: BTreeMap<Derivative, usize> =
        inner.map(|(channel, c)| (channel.pivot(), c)).collect();
    // Such a derivative can only be multiplied by a first one, and so only enters the square.
    let sums = find_sums(graph, &powers[1], &inner.keys().copied().collect::<Vec<_>>());
    let summed: BTreeSet<_> = sums.iter().flat_map(|sum| &sum.terms).map(|term| term.0).collect();
    let is_kept = |channel: &Channel| !summed.contains(&channel.pivot());
    for power in powers {
        let kept = channels.iter().zip(&*power).filter(|(channel, _)| is_kept(channel));
        let mut joined: Vec<Expr> = kept.map(|(_, &expr)| expr).collect();
        for sum in &sums {
            let term =
                |(derivative, scale): &(_, Expr)| graph.mul(*scale, power[inner[derivative]]);
            let terms: Vec<_> = sum.terms.iter().map(term).collect();
            let total = graph.sum(terms);
            joined.push(refactored(graph, total, &ExprSet::default()));
        }
        *power = collapse(graph, &joined, &sums);
    }
    channels.retain(is_kept);
    channels.extend(sums);
}

/// `σ⁽ᵏ⁾(z)` for `k` up to `order`, and the slopes from the function table that they keep whole,
/// such as `1 - tanh(z)^2`.
fn activation_derivatives(
    graph: &mut Graph,
    activation: Activation,
    order: usize,
) -> Option<(Vec<Expr>, ExprSet)> {
    let z = graph.field(Z, Derivative::VALUE);
    let (mut sigma, mut closed) = (vec![activation.formula(graph, z)], ExprSet::default());
    for k in 0..order {
        for expr in graph.walk(&sigma[k..]) {
            let slope = graph.local_partial(expr, 0);
            if matches!(graph.node(expr), Node::Apply(Op::Call(_), _)) && is_sum(graph, slope) {
                closed.insert(slope);
            }
        }
        let next = graph.partials(&sigma[k..], Variable::Field(Z, Derivative::VALUE)).ok()?[0];
        sigma.push(refactored(graph, next, &closed));
    }
    Some((sigma, closed))
}

/// The channels of `δᵏ/k!` at the point, for `k` from 1 to `order`.
fn powers(graph: &mut Graph, channels: &[Channel], order: usize) -> Option<Vec<Vec<Expr>>> {
    let mut first: Vec<_> = channels.iter().map(|c| graph.field(Z, c.pivot())).collect();
    first[0] = Expr::ZERO;
    let rules: Vec<_> = channels.iter().map(|c| product_rule(graph, c)).collect::<Option<_>>()?;
    let position: HashMap<_, _> = channels.iter().map(Channel::pivot).zip(0..).collect();
    let mut powers = vec![first];
    for k in 1..order {
        let lower = &powers[k - 1];
        let closed: ExprSet = graph.walk(lower).into_iter().filter(|&e| is_sum(graph, e)).collect();
        let mut raise = |&rule: &Expr| {
            let unknown = fields_in(graph, &[rule]).into_iter().filter(|f| f.1 == LOWER_POWER);
            let values = unknown.map(|(expr, _, d)| (expr, lower[position[&d]])).collect();
            let power = graph.substitute(&[rule], &values)[0];
            (!graph.is_full()).then(|| refactored(graph, power, &closed))
        };
        // A power of `δ` has no derivative of an order below its exponent.
        let of_channel = |(channel, rule): (&Channel, _)| {
            if channel.order() > k { raise(rule) } else { Some(Expr::ZERO) }
        };
        let next = channels.iter().zip(&rules).map(of_channel).collect::<Option<_>>()?;
        powers.push(next);
    }
    Some(powers)
}

/// `channel` of the function whose slope is `LOWER_POWER` times that of `z`.
fn product_rule(graph: &mut Graph, channel: &Channel) -> Option<Expr> {
    let mut total = Expr::ZERO;
    for &(derivative, coefficient) in &channel.terms {
        let mut axes = derivative.axes();
        let Some(first) = axes.next() else { continue };
        let lower = graph.field(LOWER_POWER, Derivative::VALUE);
        let slope = graph.field(Z, Derivative::along([first])?);
        let product = graph.mul(lower, slope);
        let derived = graph.derive(product, Derivative::along(axes)?).ok()?;
        let term = graph.mul(coefficient, derived);
        total = graph.add(total, term);
    }
    Some(total)
}

/// `expr` multiplied out, except inside `closed`, and factored again. A sum too long for that is
/// left as it is.
fn refactored(graph: &mut Graph, expr: Expr, closed: &ExprSet) -> Expr {
    let is_atom = |e| closed.contains(&e) || is_sum(graph, e) && graph.constant_value(e).is_some();
    let polynomial = Polynomial::with_atoms(graph, expr, is_atom);
    polynomial.map_or(expr, |polynomial| factored(graph, &polynomial))
}
