//! An exact normal form: a sum of rational multiples of products of powers.

use std::collections::{BTreeMap, btree_map::Entry};

use crate::{Expr, ExprMap, Graph, Node, Number, Op};

/// The sums, products and copies of terms that one expansion may spend.
const WORK_LIMIT: usize = 200_000;

/// A product of nonzero whole powers of atoms. An atom is what expansion cannot open: a variable,
/// pi, a call, a fractional power, or a sum in a denominator.
pub type Monomial = BTreeMap<Expr, i32>;

/// An expression with its products distributed and like terms collected. It equals the expression
/// wherever that is defined, but may be defined in more places: `x/x` becomes 1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Polynomial {
    terms: BTreeMap<Monomial, Number>,
}

/// The forms of subexpressions, each kept until its last use. So a long sum grows in place.
#[derive(Default)]
struct Forms {
    found: ExprMap<Polynomial>,
    uses_left: ExprMap<usize>,
}

impl Forms {
    fn expect_use(&mut self, expr: Expr) {
        *self.uses_left.entry(expr).or_default() += 1;
    }

    fn take(&mut self, expr: Expr, work: &mut usize) -> Option<Polynomial> {
        let left = self.uses_left.get_mut(&expr)?;
        *left -= 1;
        if *left == 0 {
            return self.found.remove(&expr);
        }
        let form = self.found.get(&expr)?;
        *work = work.checked_sub(form.terms.len())?;
        Some(form.clone())
    }
}

impl Polynomial {
    /// The normal form of `expr`, or `None` if it is too large.
    pub fn of(graph: &Graph, expr: Expr) -> Option<Self> {
        Self::with_atoms(graph, expr, |_| false)
    }

    /// The normal form, leaving closed the subexpressions for which `is_atom` holds.
    pub fn with_atoms(graph: &Graph, expr: Expr, is_atom: impl Fn(Expr) -> bool) -> Option<Self> {
        let closed = |expr| match graph.node(expr) {
            Node::Number(_) => false,
            Node::Apply(Op::Neg | Op::Add | Op::Sub | Op::Mul | Op::Div | Op::PowInt(_), _) => {
                is_atom(expr)
            }
            _ => true,
        };
        let order = graph.walk_until(&[expr], closed);
        let (mut forms, mut work) = (Forms::default(), WORK_LIMIT);
        for &expr in order.iter().filter(|&&expr| !closed(expr)) {
            graph.node(expr).operands().iter().for_each(|&operand| forms.expect_use(operand));
        }
        for expr in order {
            let form = match *graph.node(expr) {
                Node::Number(ref number) => Self::term(Monomial::new(), (**number).clone()),
                Node::Apply(op, [a, b, ..]) if !closed(expr) => {
                    let first = forms.take(a, &mut work)?;
                    match op {
                        Op::Neg => Self::default().plus(first, -1, &mut work)?,
                        Op::Add => first.plus(forms.take(b, &mut work)?, 1, &mut work)?,
                        Op::Sub => first.plus(forms.take(b, &mut work)?, -1, &mut work)?,
                        Op::Mul => first.times(&forms.take(b, &mut work)?, &mut work)?,
                        Op::PowInt(n) => first.power(a, n, &mut work)?,
                        _ => first.times(
                            &forms.take(b, &mut work)?.power(b, -1, &mut work)?,
                            &mut work,
                        )?,
                    }
                }
                _ => Self::term(Monomial::from([(expr, 1)]), 1.into()),
            };
            forms.found.insert(expr, form);
        }
        forms.found.remove(&expr)
    }

    fn term(monomial: Monomial, coefficient: Number) -> Self {
        let terms = (!coefficient.is_zero()).then_some((monomial, coefficient));
        Self { terms: terms.into_iter().collect() }
    }

    fn add_term(&mut self, monomial: Monomial, coefficient: Number) -> Option<()> {
        match self.terms.entry(monomial) {
            Entry::Vacant(entry) => drop(entry.insert(coefficient)),
            Entry::Occupied(mut entry) => {
                *entry.get_mut() = entry.get().checked_add(&coefficient)?;
                if entry.get().is_zero() {
                    entry.remove();
                }
            }
        }
        Some(())
    }

    fn plus(mut self, other: Self, sign: i32, work: &mut usize) -> Option<Self> {
        *work = work.checked_sub(other.terms.len())?;
        for (monomial, coefficient) in other.terms {
            self.add_term(monomial, if sign < 0 { coefficient.negated() } else { coefficient })?;
        }
        Some(self)
    }

    fn times(&self, other: &Self, work: &mut usize) -> Option<Self> {
        let mut product = Self::default();
        for (left, a) in &self.terms {
            for (right, b) in &other.terms {
                *work = work.checked_sub(1 + (left.len() + right.len()) / 8)?;
                let mut monomial = left.clone();
                for (&atom, &power) in right {
                    match monomial.get(&atom).unwrap_or(&0).checked_add(power)? {
                        0 => monomial.remove(&atom),
                        total => monomial.insert(atom, total),
                    };
                }
                product.add_term(monomial, a.checked_mul(b)?)?;
            }
        }
        Some(product)
    }

    /// `self ^ n`, where `base` is the expression that `self` came from.
    fn power(&self, base: Expr, n: i32, work: &mut usize) -> Option<Self> {
        match self.terms.first_key_value() {
            Some((monomial, coefficient)) if self.terms.len() == 1 && n != 0 => {
                let raise = |(&atom, power): (&Expr, &i32)| Some((atom, power.checked_mul(n)?));
                let monomial = monomial.iter().map(raise).collect::<Option<_>>()?;
                Some(Self::term(monomial, coefficient.checked_pow(n)?))
            }
            _ if n < 0 => Some(Self::term(Monomial::from([(base, n)]), 1.into())),
            None if n > 0 => Some(Self::default()),
            _ => (0..n).try_fold(Self::term(Monomial::new(), 1.into()), |product, _| {
                product.times(self, work)
            }),
        }
    }

    /// The terms, none of which has the coefficient 0.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = (&Monomial, &Number)> {
        self.terms.iter()
    }

    /// Whether every term has cancelled.
    pub fn is_zero(&self) -> bool {
        self.terms.is_empty()
    }

    /// Groups the terms by their powers of the atoms for which `is_key` holds. Each group is what
    /// multiplies its key.
    pub fn collect(&self, is_key: impl Fn(Expr) -> bool) -> BTreeMap<Monomial, Self> {
        let mut groups: BTreeMap<Monomial, Self> = BTreeMap::new();
        for (monomial, coefficient) in &self.terms {
            let (key, rest) = monomial.iter().partition(|&(&atom, _)| is_key(atom));
            groups.entry(key).or_default().terms.insert(rest, coefficient.clone());
        }
        groups
    }

    /// The form as an expression.
    pub fn to_expr(&self, graph: &mut Graph) -> Expr {
        let mut total = Expr::ZERO;
        for (monomial, coefficient) in &self.terms {
            let subtract = coefficient.is_negative() && total != Expr::ZERO;
            let factor = if subtract { coefficient.negated() } else { coefficient.clone() };
            let mut term = graph.number(factor);
            for (&atom, &power) in monomial {
                let factor = graph.powi(atom, power.saturating_abs());
                term = graph.apply(if power < 0 { Op::Div } else { Op::Mul }, &[term, factor]);
            }
            total = graph.apply(if subtract { Op::Sub } else { Op::Add }, &[total, term]);
        }
        total
    }
}
