//! Expressions of a certifier on the cells of a chart.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pinn_expr::{Derivative, Expr, Graph, Tape, Variable};
use pinn_geometry::{Chart, Overlap};
use pinn_interval::{Interval, Sheet, Taylor, TaylorModel};
use pinn_net::Jets;

use super::cases::Cases;
use super::functions::Slice;
use super::{Certifier, FIRST_INDEX};

/// Some expressions, ready to enclose. Each slice of a network is evaluated once for all of them.
pub(super) struct Program<'a> {
    certifier: &'a Certifier,
    /// The certifier's, with the `parameters` of any chart in it.
    graph: Graph,
    parameters: Vec<Expr>,
    /// Each with the values of its held coordinates.
    slices: Vec<(Jets<'a>, Vec<(usize, Interval)>)>,
    /// Where each input of `head` comes from.
    sources: Vec<Source>,
    head: Cases,
}

enum Source {
    Coordinate(usize),
    Normal(usize),
    Constant(Interval),
    Network { slice: usize, channel: usize, output: usize },
}

/// A [`Program`] on one chart.
pub(super) struct OnChart<'a> {
    program: &'a Program<'a>,
    chart: &'a Chart,
    /// From the parameters, the coordinates and then the normal, if there is one.
    map: Tape,
    taylor: Arc<Taylor>,
    work: usize,
}

impl<'a> Program<'a> {
    /// `None` if the expressions hold a variable that has no meaning here, or a broken network.
    pub fn new(certifier: &'a Certifier, exprs: &[Expr]) -> Option<Self> {
        let (mut graph, mut known) = (certifier.graph.clone(), Vec::new());
        let mut wanted: BTreeMap<Slice, Vec<(Variable, usize, Derivative)>> = BTreeMap::new();
        for variable in graph.variables(exprs) {
            let source = match variable {
                Variable::Coordinate(axis) if axis < certifier.dimension => {
                    Source::Coordinate(axis)
                }
                Variable::Normal(axis) => Source::Normal(axis),
                Variable::Given(index) => {
                    Source::Constant(*certifier.ranges.get(index.checked_sub(FIRST_INDEX)?)?)
                }
                Variable::Field(index, further) => {
                    match certifier.output(index)?.derived(further) {
                        None => Source::Constant(Interval::ZERO),
                        Some(output) => {
                            let want = (variable, output.index, Derivative::along(output.axes)?);
                            wanted.entry(output.slice).or_default().push(want);
                            continue;
                        }
                    }
                }
                _ => return None,
            };
            known.push((variable, source));
        }
        let mut slices = Vec::new();
        for (slice, ((network, held), wants)) in wanted.into_iter().enumerate() {
            let network = &certifier.networks[network];
            let needed: BTreeSet<_> = wants.iter().map(|want| want.2).collect();
            if !network.weights.iter().all(|weight| weight.is_finite()) {
                return None;
            }
            network.check_smoothness(&mut graph, &needed).ok()?;
            let jets = Jets::new(&mut graph, network, &needed).ok()?;
            for (variable, output, derivative) in wants {
                let channel = jets.derivatives().binary_search(&derivative).ok()?;
                known.push((variable, Source::Network { slice, channel, output }));
            }
            let held = held.into_iter().map(|(axis, at)| (axis, certifier.constant(at)));
            slices.push((jets, held.collect()));
        }
        let (inputs, sources): (Vec<_>, _) =
            known.into_iter().map(|(variable, source)| (graph.variable(variable), source)).unzip();
        let head = Cases::new(&mut graph, &inputs, exprs);
        let parameters =
            (0..certifier.dimension).map(|index| graph.variable(Variable::Slot(index))).collect();
        Some(Self { certifier, graph, parameters, slices, sources, head })
    }

    pub fn on(&'a self, chart: &'a Chart) -> OnChart<'a> {
        let variables = chart.parameters.len();
        let formulas = [&chart.coordinates[..], chart.normal.as_deref().unwrap_or(&[])].concat();
        let map = Tape::new(&self.graph, &self.parameters[..variables], &formulas);
        let uses = |&coordinate: &Expr| self.graph.variables(&[coordinate]).len();
        let is_box = chart.coordinates.iter().map(uses).sum::<usize>() == variables;
        let is_cheap = self.slices.iter().all(|(jets, _)| is_box && jets.is_sine_layer());
        let taylor = self.certifier.arithmetic(variables, order(variables, is_cheap));
        let networks: usize = self.slices.iter().map(|(jets, _)| jets.work(&taylor, is_box)).sum();
        let formulas = map.cost() + self.head.cost() + 20;
        let work = networks + formulas * (200 + taylor.terms() + taylor.products() / 20);
        OnChart { program: self, chart, map, taylor, work }
    }
}

/// The highest order that pays. A higher one takes fewer cells, but each costs more.
fn order(variables: usize, is_cheap: bool) -> usize {
    let most = match (variables, is_cheap) {
        (0, _) => 0,
        (1, true) => 24,
        (_, true) | (1, _) => 20,
        _ => 12,
    };
    let most_terms = if is_cheap { 1800 } else { 220 };
    let terms = |order| (1..=order).fold(1, |terms, k| terms * (variables + k) / k);
    (1..=most).take_while(|&order| terms(order) <= most_terms).last().unwrap_or(0)
}

impl Sheet for OnChart<'_> {
    fn parameters(&self) -> &[Interval] {
        &self.chart.parameters
    }

    fn taylor(&self) -> &Taylor {
        &self.taylor
    }

    fn enclose(&self, parameters: &[TaylorModel]) -> Vec<TaylorModel> {
        let taylor = self.taylor();
        let Program { certifier, slices, sources, head, .. } = self.program;
        let Ok(mapped) = self.map.evaluate(taylor, parameters);
        let (coordinates, normal) = mapped.split_at(certifier.dimension);
        let outputs = |(jets, held): &(Jets, Vec<(usize, Interval)>)| {
            let mut coordinates = coordinates.to_vec();
            for &(axis, at) in held {
                coordinates[axis] = TaylorModel::constant(at);
            }
            jets.outputs(taylor, &coordinates)
        };
        let outputs: Vec<_> = slices.iter().map(outputs).collect();
        let input = |source: &Source| match *source {
            Source::Coordinate(axis) => coordinates[axis].clone(),
            Source::Normal(axis) if axis < normal.len() => normal[axis].clone(),
            Source::Normal(_) => TaylorModel::constant(Interval::UNDEFINED),
            Source::Constant(range) => TaylorModel::constant(range),
            Source::Network { slice, channel, output } => outputs[slice][channel][output].clone(),
        };
        head.on(taylor, &sources.iter().map(input).collect::<Vec<_>>())
    }

    fn work(&self) -> usize {
        self.work
    }

    fn covers(&self, cell: &[Interval]) -> Option<bool> {
        let overlap = self.chart.overlap(cell);
        (overlap != Overlap::Partial).then_some(overlap == Overlap::Whole)
    }

    fn point(&self, parameters: &[f64]) -> Vec<f64> {
        self.map.values(parameters)[..self.program.certifier.dimension].to_vec()
    }

    fn is_sharp(&self) -> bool {
        let is_wide = |source: &Source| matches!(source, Source::Constant(r) if r.width() > 0.0);
        !self.program.sources.iter().any(is_wide)
    }
}
