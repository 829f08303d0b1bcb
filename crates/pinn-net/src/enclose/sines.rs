//! One hidden layer of sines, whose derivatives by its inputs are sums of the same waves.
//!
//! The waves are grouped by the inputs that they see. Each group is expanded in those inputs, where
//! its weights cancel, and the chain rule turns that into derivatives along the coordinates.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use pinn_expr::{Derivative, Expr, Graph, Op, Tape, Variable};
use pinn_interval::{Interval, Taylor, TaylorModel, Waves};
use pinn_symbolic::Activation;

use crate::Network;

/// The order to which a group is expanded, by the number of its inputs.
const ORDERS: [usize; 5] = [24, 24, 15, 12, 9];
const MOST_GROUPS: usize = 100;

/// One or more derivatives of such a network.
#[derive(Debug)]
pub(super) struct SineLayer {
    /// From the coordinates, the inputs and then the factors of the chain rule.
    formulas: Tape,
    groups: Vec<Group>,
    /// The numbers of inputs and of outputs.
    ends: (usize, usize),
    /// Whether each input is a scaled coordinate, so that on a box nothing need be put in.
    pub is_plain: bool,
}

/// The waves that see only some of the inputs.
#[derive(Debug)]
struct Group {
    inputs: Vec<usize>,
    /// With a sum for each derivative by those inputs and each output.
    waves: Waves,
    /// For each derivative along the coordinates, its terms: the index of a derivative by the
    /// inputs, and that of the formula that multiplies it.
    chain: Vec<Vec<(usize, usize)>>,
    /// The numbers of waves and of sums.
    size: (usize, usize),
}

/// The arithmetic that a group with this many inputs is expanded in.
fn inner(inputs: usize) -> Option<&'static Taylor> {
    static KNOWN: [OnceLock<Taylor>; ORDERS.len()] = [const { OnceLock::new() }; ORDERS.len()];
    let index = inputs.checked_sub(1)?;
    Some(KNOWN.get(index)?.get_or_init(|| Taylor::new(inputs, ORDERS[index])))
}

impl SineLayer {
    /// `None` unless the network has one hidden layer of sines or cosines, whose inputs are scaled
    /// coordinates or of which each wave sees only a few.
    pub fn new(
        graph: &mut Graph,
        network: &Network,
        coordinates: &[Expr],
        derivatives: &[Derivative],
    ) -> Option<Self> {
        let turns = [Activation::Sin, Activation::Cos]
            .iter()
            .position(|&a| a == network.form.activation)?;
        let [hidden, output] = network.shape.layers().collect::<Vec<_>>().try_into().ok()?;
        let (weights, mut formulas) = (&network.weights, network.form.inputs.clone());
        let is_plain =
            formulas.len() == coordinates.len() && are_scaled_coordinates(graph, &formulas);
        let frequencies: Vec<&[f64]> = weights[hidden.matrix].chunks(hidden.outputs).collect();
        let mut groups = Vec::new();
        for (inputs, members) in grouped(&frequencies, is_plain)? {
            let pick = |values: &[f64], step: usize| {
                members.iter().map(|&j| values[j * step]).collect::<Vec<_>>()
            };
            let own = inputs.iter().map(|&input| pick(frequencies[input], 1)).collect();
            let mut waves = Waves::new(own, pick(&weights[hidden.bias.clone()], 1));
            let (mut sums, mut chain) = (BTreeMap::new(), Vec::new());
            let seen: Vec<Expr> = inputs.iter().map(|&input| formulas[input]).collect();
            for &derivative in derivatives {
                let mut terms = Vec::new();
                for (by, factor) in chain_rule(graph, &seen, derivative)? {
                    let next = sums.len();
                    for k in (0..output.outputs).filter(|_| !sums.contains_key(&by)) {
                        let bias =
                            if groups.is_empty() { weights[output.bias.start + k] } else { 0.0 };
                        let column = pick(&weights[output.matrix.start + k..], output.outputs);
                        waves = waves.with_sum(&column, bias, turns, &by)?;
                    }
                    terms.push((*sums.entry(by).or_insert(next), formulas.len()));
                    formulas.push(factor);
                }
                chain.push(terms);
            }
            groups.push(Group {
                inputs,
                waves,
                chain,
                size: (members.len(), sums.len() * output.outputs),
            });
        }
        let formulas = Tape::new(graph, coordinates, &formulas);
        Some(Self { formulas, groups, ends: (hidden.inputs, output.outputs), is_plain })
    }

    /// For each derivative, each output. `None` if the waves cannot be expanded on this cell.
    pub fn outputs(
        &self,
        taylor: &Taylor,
        coordinates: &[TaylorModel],
    ) -> Option<Vec<Vec<TaylorModel>>> {
        let (Ok(formulas), (inputs, outputs)) =
            (self.formulas.evaluate(taylor, coordinates), self.ends);
        let is_defined = formulas[..inputs].iter().all(|input| input.range().is_defined());
        let start =
            TaylorModel::constant(if is_defined { Interval::ZERO } else { Interval::UNDEFINED });
        let mut totals = vec![vec![start; outputs]; self.groups[0].chain.len()];
        for Group { inputs, waves, chain, .. } in self.groups.iter().filter(|_| is_defined) {
            let inputs: Vec<_> = inputs.iter().map(|&input| formulas[input].clone()).collect();
            let sums =
                self.is_plain.then(|| waves.on(taylor, &inputs)).flatten().or_else(|| {
                    let inner = inner(inputs.len())?;
                    taylor.substitute(&inputs, inner, |variables| waves.on(inner, variables))
                })?;
            for (totals, terms) in totals.iter_mut().zip(chain) {
                for (k, total) in totals.iter_mut().enumerate() {
                    for &(sum, factor) in terms {
                        let term =
                            taylor.operate(Op::Mul, &[&sums[sum * outputs + k], &formulas[factor]]);
                        *total = taylor.operate(Op::Add, &[total, &term]);
                    }
                }
            }
        }
        Some(totals)
    }

    /// The work of one cell, as [`super::Jets::work`] counts it. `None` if the cell needs another way.
    pub fn work(&self, taylor: &Taylor, is_box: bool) -> Option<usize> {
        let (is_direct, product) = (self.is_plain && is_box, 300 + taylor.products());
        let of_group = |&Group { ref inputs, size: (waves, sums), .. }: &Group| {
            let terms = if is_direct { taylor.terms() } else { inner(inputs.len())?.terms() };
            let putting_in =
                if is_direct { 0 } else { terms / 8 * (product + sums * (100 + taylor.terms())) };
            Some(
                waves * (300 + 20 * sums)
                    + waves.div_ceil(128) * terms * (sums + 1) * 8
                    + putting_in,
            )
        };
        let formulas = if is_direct { 0 } else { self.formulas.cost() * product / 2 };
        Some(formulas + self.groups.iter().map(of_group).sum::<Option<usize>>()?)
    }
}

/// The inputs and the waves of each group. A wave joins the first that has all of its inputs.
fn grouped(frequencies: &[&[f64]], as_one: bool) -> Option<Vec<(Vec<usize>, Vec<usize>)>> {
    let seen_by = |wave: usize| -> Vec<usize> {
        (0..frequencies.len()).filter(|&input| as_one || frequencies[input][wave] != 0.0).collect()
    };
    let seen: Vec<Vec<usize>> = (0..frequencies[0].len()).map(seen_by).collect();
    let mut distinct = Vec::from_iter(BTreeSet::from_iter(&seen));
    distinct.sort_by_key(|inputs| std::cmp::Reverse(inputs.len()));
    let holds =
        |group: &[usize], inputs: &[usize]| inputs.iter().all(|input| group.contains(input));
    let mut groups: Vec<(Vec<usize>, Vec<usize>)> = Vec::new();
    for inputs in distinct {
        if !groups.iter().any(|group| holds(&group.0, inputs)) {
            (as_one || groups.len() < MOST_GROUPS && inner(inputs.len()).is_some()).then_some(())?;
            groups.push((inputs.clone(), Vec::new()));
        }
    }
    for (wave, inputs) in seen.iter().enumerate() {
        groups.iter_mut().find(|group| holds(&group.0, inputs))?.1.push(wave);
    }
    Some(groups)
}

/// A `derivative` of a function of `inputs`, as the factor of each of its derivatives by them.
fn chain_rule(
    graph: &mut Graph,
    inputs: &[Expr],
    derivative: Derivative,
) -> Option<BTreeMap<Vec<usize>, Expr>> {
    let mut terms = BTreeMap::from([(Vec::new(), Expr::ONE)]);
    for axis in derivative.axes() {
        let mut next = BTreeMap::new();
        for (by, factor) in terms {
            let mut parts = vec![(by.clone(), graph.differentiate(factor, axis).ok()?)];
            for (index, &input) in inputs.iter().enumerate() {
                let (slope, mut further) =
                    (graph.differentiate(input, axis).ok()?, [&by[..], &[index]].concat());
                further.sort_unstable();
                parts.extend((slope != Expr::ZERO).then(|| (further, graph.mul(factor, slope))));
            }
            for (by, part) in parts.into_iter().filter(|part| part.1 != Expr::ZERO) {
                let total = next.entry(by).or_insert(Expr::ZERO);
                *total = graph.add(*total, part);
            }
        }
        terms = next;
    }
    Some(terms)
}

/// Whether each input depends on the coordinate with its index alone, with a constant slope.
fn are_scaled_coordinates(graph: &mut Graph, inputs: &[Expr]) -> bool {
    inputs.iter().enumerate().all(|(axis, &input)| {
        graph.variables(&[input]) == [Variable::Coordinate(axis)]
            && graph
                .differentiate(input, axis)
                .is_ok_and(|slope| graph.constant_value(slope).is_some())
    })
}
