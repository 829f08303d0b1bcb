//! Expressions as egg sees them, and what is known of each e-class.

use egg::{Analysis, DidMerge, FromOp, Id, Language};
use pinn_expr::{Expr, ExprMap, Function, Graph, Node, Op};

use crate::rank::Rank;

pub(super) type EGraph = egg::EGraph<Term, Facts>;

/// An e-node. It holds no interned symbol, whose order would differ from run to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Term {
    /// An expression that the rules do not look into.
    Leaf(Expr),
    /// Operands past the arity are class 0.
    Apply(Op, [Id; 4]),
}

impl Term {
    fn apply(op: Op, operands: impl IntoIterator<Item = Id>) -> Self {
        let mut operands = operands.into_iter();
        Self::Apply(op, std::array::from_fn(|_| operands.next().unwrap_or(0.into())))
    }

    /// The expression, given one for each operand's class.
    pub fn build(&self, graph: &mut Graph, operands: &[Expr]) -> Expr {
        match *self {
            Self::Leaf(expr) => expr,
            Self::Apply(op, _) => graph.apply(op, operands),
        }
    }
}

impl Language for Term {
    type Discriminant = Result<Op, Expr>;

    fn discriminant(&self) -> Self::Discriminant {
        match *self {
            Self::Leaf(expr) => Err(expr),
            Self::Apply(op, _) => Ok(op),
        }
    }

    fn matches(&self, other: &Self) -> bool {
        self.discriminant() == other.discriminant()
    }

    fn children(&self) -> &[Id] {
        match self {
            Self::Leaf(_) => &[],
            Self::Apply(op, operands) => &operands[..op.arity()],
        }
    }

    fn children_mut(&mut self) -> &mut [Id] {
        match self {
            Self::Leaf(_) => &mut [],
            Self::Apply(op, operands) => &mut operands[..op.arity()],
        }
    }
}

impl FromOp for Term {
    type Error = String;

    fn from_op(name: &str, operands: Vec<Id>) -> Result<Self, String> {
        let op = match name {
            "0" => return Ok(Self::Leaf(Expr::ZERO)),
            "1" => return Ok(Self::Leaf(Expr::ONE)),
            "-1" => return Ok(Self::Leaf(Expr::MINUS_ONE)),
            "pi" => return Ok(Self::Leaf(Expr::PI)),
            "neg" => Op::Neg,
            "+" => Op::Add,
            "-" => Op::Sub,
            "*" => Op::Mul,
            "/" => Op::Div,
            "square" => Op::PowInt(2),
            _ => Op::Call(Function::named(name).ok_or(format!("no operation is called {name}"))?),
        };
        Ok(Self::apply(op, operands))
    }
}

/// The analysis. Each class keeps the member of which the graph knows most, so exact folding,
/// totality and rank are decided where they are for every other expression. All members of a class
/// are defined at the same points, so what holds of one holds of all.
#[derive(Default)]
pub(super) struct Facts {
    pub graph: Graph,
}

impl Facts {
    /// Less is better.
    fn ignorance(&self, expr: Expr) -> impl Ord + use<> {
        let graph = &self.graph;
        let literal = graph.as_number(expr).is_some();
        (!literal, Rank::of(graph, expr), !graph.is_total(expr), !graph.is_nonzero(expr))
    }
}

impl Analysis<Term> for Facts {
    type Data = Expr;

    fn make(egraph: &mut EGraph, term: &Term, _: Id) -> Expr {
        let operands: Vec<_> = term.children().iter().map(|&id| egraph[id].data).collect();
        term.build(&mut egraph.analysis.graph, &operands)
    }

    fn merge(&mut self, kept: &mut Expr, other: Expr) -> DidMerge {
        let order = self.ignorance(other).cmp(&self.ignorance(*kept));
        if order.is_lt() {
            *kept = other;
        }
        DidMerge(order.is_lt(), order.is_gt())
    }

    fn modify(egraph: &mut EGraph, id: Id) {
        let best = egraph[id].data;
        if egraph.analysis.graph.as_number(best).is_some() {
            let literal = egraph.add(Term::Leaf(best));
            egraph.union(id, literal);
            // Nothing beats a literal, and `0 = 0*a` would feed the rules forever.
            egraph[id].nodes.retain(|term| term.is_leaf());
        }
    }
}

/// Fills an e-graph from a graph.
pub(super) struct Loader {
    egraph: EGraph,
    least_opened: Rank,
    classes: ExprMap<Id>,
    terms: Vec<(Id, Term)>,
}

impl Loader {
    /// Expressions that rank below `least_opened` will be leaves.
    pub fn new(graph: Graph, least_opened: Rank) -> Self {
        let egraph = EGraph::new(Facts { graph });
        Self { egraph, least_opened, classes: ExprMap::default(), terms: Vec::new() }
    }

    /// The class of each root.
    pub fn load(&mut self, roots: &[Expr]) -> Vec<Id> {
        let graph = &self.egraph.analysis.graph;
        let is_closed = |graph: &Graph, expr| Rank::of(graph, expr) < self.least_opened;
        for expr in
            graph.walk_until(roots, |e| self.classes.contains_key(&e) || is_closed(graph, e))
        {
            let graph = &self.egraph.analysis.graph;
            let term = match graph.node(expr) {
                _ if self.classes.contains_key(&expr) => continue,
                node @ Node::Apply(op, _) if !is_closed(graph, expr) => {
                    Term::apply(*op, node.operands().iter().map(|e| self.classes[e]))
                }
                _ => Term::Leaf(expr),
            };
            let class = self.egraph.add(term);
            self.classes.insert(expr, class);
            self.terms.push((class, term));
        }
        roots.iter().map(|root| self.classes[root]).collect()
    }

    /// The e-nodes loaded so far, operands first.
    pub fn written(&self) -> Vec<(Id, Term)> {
        self.terms.clone()
    }

    /// Records that two expressions are equal, and defined at the same points.
    pub fn equate(&mut self, a: Expr, b: Expr) {
        let classes = self.load(&[a, b]);
        self.egraph.union(classes[0], classes[1]);
    }

    pub fn finish(self) -> EGraph {
        self.egraph
    }
}
