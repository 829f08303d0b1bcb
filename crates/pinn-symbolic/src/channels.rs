//! Which derivatives the rows need, and which of those only as a sum.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use pinn_expr::{
    Derivative, Expr, ExprMap, Graph, Monomial, Names, Node, Number, Op, Polynomial, Variable,
};

use crate::LowerError;
use crate::rank::is_sum;

/// The most derivatives that a program may carry through a network.
pub const MAX_CHANNELS: usize = 25_000;
/// The most products that an activation's rule may take, by the estimate of [`rule_size`].
const MAX_RULE_SIZE: usize = 600_000;
/// Slopes with more terms than this are compared without opening their brackets.
const MAX_EXPANDED_TERMS: usize = 256;
/// A sum is scaled by a coefficient that is at least this share of its largest.
const LEAST_PIVOT: f64 = 1e-6;

/// A linear combination of derivatives that is carried through the network as one value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Channel {
    /// Each derivative and its constant coefficient. The first coefficient is 1.
    pub terms: Vec<(Derivative, Expr)>,
}

impl Channel {
    fn single(derivative: Derivative) -> Self {
        Self { terms: vec![(derivative, Expr::ONE)] }
    }

    /// The derivative whose variable stands for the whole channel in collapsed rows.
    pub(crate) fn pivot(&self) -> Derivative {
        self.terms[0].0
    }

    /// The highest order among the terms.
    pub fn order(&self) -> usize {
        self.terms.iter().map(|(derivative, _)| derivative.order()).max().unwrap_or(0)
    }

    /// The channel applied to the field `name`, such as `u_t - 0.5*u_xx`.
    pub(crate) fn spell(&self, graph: &Graph, name: &str, names: &Names) -> String {
        let names = Names { fields: vec![name.into()], ..names.clone() };
        let mut text = String::new();
        for &(derivative, coefficient) in &self.terms {
            let written = graph.print(coefficient, &names);
            let (sign, size) = match written.strip_prefix('-') {
                _ if is_sum(graph, coefficient) => (" + ", format!("({written})")),
                Some(size) => (" - ", size.into()),
                None => (" + ", written),
            };
            text += if text.is_empty() { "" } else { sign };
            if size != "1" {
                text += &format!("{size}*");
            }
            text += &names.spell(Variable::Field(0, derivative));
        }
        text
    }
}

/// The channels that `rows` need: single derivatives in rising order, and then sums.
pub(crate) fn find_channels(graph: &mut Graph, rows: &[Expr]) -> Result<Vec<Channel>, LowerError> {
    let used: BTreeSet<_> = graph.jets(rows).into_iter().map(|(_, d)| d).collect();
    let mut singles = BTreeSet::from([Derivative::VALUE]);
    for derivative in &used {
        singles.extend(derivative.below());
        if singles.len() > MAX_CHANNELS {
            return Err(LowerError::TooLarge);
        }
    }
    let needed = singles.union(&used);
    if needed.clone().count() > MAX_CHANNELS || needed.map(rule_size).sum::<usize>() > MAX_RULE_SIZE
    {
        return Err(LowerError::TooLarge);
    }
    singles.extend(graph.jets(&graph.compared(rows)).into_iter().map(|(_, d)| d));
    let candidates: Vec<_> = used.difference(&singles).copied().collect();
    let sums = find_sums(graph, rows, &candidates);
    let summed: BTreeSet<_> = sums.iter().flat_map(|sum| &sum.terms).map(|term| term.0).collect();
    singles.extend(used.difference(&summed));
    Ok(singles.into_iter().map(Channel::single).chain(sums).collect())
}

/// About how many products carry `derivative` through an activation.
fn rule_size(derivative: &Derivative) -> usize {
    derivative.order() * derivative.below().len()
}

/// `rows` with each sum carried by its pivot alone. They depend only on the sum, so the other
/// terms can be 0.
pub(crate) fn collapse(graph: &mut Graph, rows: &[Expr], channels: &[Channel]) -> Vec<Expr> {
    let absorbed: HashSet<_> = channels.iter().flat_map(|c| &c.terms[1..]).map(|t| t.0).collect();
    let fields = fields_in(graph, rows).into_iter();
    let zeros = fields.filter(|(_, _, d)| absorbed.contains(d)).map(|(e, _, _)| (e, Expr::ZERO));
    graph.substitute(rows, &zeros.collect())
}

/// Each variable in `roots` that is a field or a derivative of one, with its index and derivative.
pub(crate) fn fields_in(graph: &Graph, roots: &[Expr]) -> Vec<(Expr, usize, Derivative)> {
    let field = |expr| match graph.as_variable(expr)? {
        Variable::Field(index, derivative) => Some((expr, index, derivative)),
        _ => None,
    };
    graph.varying_part(roots).into_iter().filter_map(field).collect()
}

/// Groups the candidates whose slopes are constant multiples of each other.
pub(crate) fn find_sums(
    graph: &mut Graph,
    rows: &[Expr],
    candidates: &[Derivative],
) -> Vec<Channel> {
    if candidates.len() < 2 {
        return Vec::new();
    }
    let slopes = slopes(graph, rows, candidates);
    let keep_brackets = most_terms(graph, &slopes) > MAX_EXPANDED_TERMS;
    let mut known = HashMap::new();
    let mut groups: BTreeMap<Shape, Vec<(Derivative, Expr)>> = BTreeMap::new();
    for (&derivative, slope) in candidates.iter().zip(slopes) {
        let parts =
            known.entry(slope).or_insert_with(|| scale_and_shape(graph, slope, keep_brackets));
        if let Some((scale, shape)) = parts {
            groups.entry(shape.clone()).or_default().push((derivative, *scale));
        }
    }
    let shared = groups.into_values().filter(|group| group.len() > 1);
    let mut sums: Vec<_> = shared.filter_map(|group| normalized(graph, group)).collect();
    sums.sort_by_key(Channel::pivot);
    sums
}

/// For each candidate, its effect on the rows through every field, as one expression.
///
/// The operands of what is not a polynomial count as rows of their own, so setting a term of a sum
/// to 0 changes no argument of a `log` or a division. Placeholders keep rows and fields apart.
fn slopes(graph: &mut Graph, rows: &[Expr], candidates: &[Derivative]) -> Vec<Expr> {
    let mut slots = 0;
    let mut placeholder = |graph: &mut Graph| {
        slots += 1;
        graph.variable(Variable::Slot(slots))
    };
    let (mut layers, mut opaque) = (rows.to_vec(), HashMap::new());
    for expr in graph.varying_part(rows) {
        if graph.has_field(expr) && !is_polynomial(graph, expr) {
            layers.extend(graph.node(expr).operands());
            opaque.insert(expr, placeholder(graph));
        }
    }
    let layers = graph.substitute(&layers, &opaque);
    let seeds: Vec<_> = layers.iter().map(|&layer| (layer, placeholder(graph))).collect();
    let fields = fields_in(graph, &layers);
    let adjoints = graph.pull_back(&seeds, &fields.iter().map(|f| f.0).collect::<Vec<_>>());
    let mut tags: HashMap<usize, Expr> = HashMap::new();
    let mut slopes: HashMap<Derivative, Expr> = HashMap::new();
    for ((_, index, derivative), adjoint) in fields.into_iter().zip(adjoints) {
        let tag = *tags.entry(index).or_insert_with(|| placeholder(graph));
        let (slope, term) =
            (slopes.entry(derivative).or_insert(Expr::ZERO), graph.mul(tag, adjoint));
        *slope = graph.add(*slope, term);
    }
    candidates
        .iter()
        .map(|candidate| slopes.get(candidate).copied().unwrap_or(Expr::ZERO))
        .collect()
}

/// Whether the top of `expr` is a polynomial in those of its operands that hold a field.
fn is_polynomial(graph: &Graph, expr: Expr) -> bool {
    match *graph.node(expr) {
        Node::Apply(Op::Div, [_, denominator, ..]) => !graph.has_field(denominator),
        Node::Apply(Op::PowInt(n), _) => n > 0,
        Node::Apply(op, _) => matches!(op, Op::Neg | Op::Add | Op::Sub | Op::Mul),
        _ => true,
    }
}

/// A bound on the number of terms of any part of `roots`, multiplied out.
fn most_terms(graph: &Graph, roots: &[Expr]) -> usize {
    let mut terms: ExprMap<usize> = ExprMap::default();
    for expr in graph.walk(roots) {
        let count = match *graph.node(expr) {
            Node::Apply(Op::Neg | Op::Div, [a, ..]) => terms[&a],
            Node::Apply(Op::Add | Op::Sub, [a, b, ..]) => terms[&a].saturating_add(terms[&b]),
            Node::Apply(Op::Mul, [a, b, ..]) => terms[&a].saturating_mul(terms[&b]),
            Node::Apply(Op::PowInt(n), [a, ..]) => terms[&a].saturating_pow(n.max(1) as u32),
            _ => 1,
        };
        terms.insert(expr, count);
    }
    terms.into_values().max().unwrap_or(0)
}

/// The terms of a polynomial that is scaled to a standard size.
type Shape = Vec<(Monomial, Number)>;

/// `slope` as a finite, nonzero constant times a shape that all its constant multiples share.
fn scale_and_shape(graph: &mut Graph, slope: Expr, keep_brackets: bool) -> Option<(Expr, Shape)> {
    let expand = |graph: &Graph, expr| {
        let closed = |e| is_sum(graph, e) && (keep_brackets || graph.constant_value(e).is_some());
        Polynomial::with_atoms(graph, expr, closed)
    };
    let groups = expand(graph, slope)?.collect(|atom| graph.constant_value(atom).is_none());
    let scale = groups.values().next()?.to_expr(graph);
    graph.constant_value(scale).filter(|value| value.is_normal())?;
    let mut shape = Shape::new();
    for (key, coefficient) in groups {
        let coefficient = coefficient.to_expr(graph);
        let ratio = graph.div(coefficient, scale);
        for (constants, number) in expand(graph, ratio)?.terms() {
            let monomial = key.iter().chain(constants).map(|(&atom, &power)| (atom, power));
            shape.push((monomial.collect(), number.clone()));
        }
    }
    Some((scale, shape))
}

/// The channel of these scaled derivatives, divided by one of the scales.
fn normalized(graph: &mut Graph, mut terms: Vec<(Derivative, Expr)>) -> Option<Channel> {
    let size = |&(_, scale): &(_, Expr)| graph.constant_value(scale).map_or(0.0, f64::abs);
    let largest = terms.iter().map(size).fold(0.0, f64::max);
    let pivot = terms.iter().position(|term| size(term) >= LEAST_PIVOT * largest)?;
    terms[..=pivot].rotate_right(1);
    let unit = terms[0].1;
    for (_, scale) in &mut terms {
        let ratio = graph.div(*scale, unit);
        let closed = |expr| is_sum(graph, expr);
        *scale = Polynomial::with_atoms(graph, ratio, closed)?.to_expr(graph);
    }
    Some(Channel { terms })
}
