//! The monomials of a Taylor model, and where their products lie.

use std::collections::HashMap;
use std::ops::Range;

/// All monomials up to an order, by rising degree: 1, then the variables in turn, and so on.
#[derive(Debug)]
pub(crate) struct Basis {
    pub variables: usize,
    pub order: usize,
    pub monomials: Vec<Monomial>,
    /// For each monomial, the position of its product with the first, the second and so on, for as
    /// long as the product is within the order.
    pub products: Vec<Vec<u32>>,
    /// For each degree, how many monomials have at most that degree.
    pub ends: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Monomial {
    pub degree: usize,
    /// By rising variable.
    pub factors: Vec<Factor>,
}

/// A positive power of one variable.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Factor {
    pub variable: usize,
    pub power: usize,
    /// The position of the monomial that has one power less of it.
    pub lowered: usize,
}

impl Monomial {
    pub fn factor(&self, variable: usize) -> Option<&Factor> {
        self.factors.iter().find(|factor| factor.variable == variable)
    }
}

impl Basis {
    pub fn new(variables: usize, order: usize) -> Self {
        // A monomial is first the sorted list of its variables, each as often as its power.
        let mut lists = vec![Vec::new()];
        let mut next = 0;
        while let Some(list) = lists.get(next).filter(|list| list.len() < order).cloned() {
            let factors = list.last().copied().unwrap_or(0)..variables;
            lists.extend(factors.map(|factor| [&list[..], &[factor]].concat()));
            next += 1;
        }
        let position: HashMap<&[usize], usize> = lists.iter().map(|l| &l[..]).zip(0..).collect();
        let monomial = |list: &Vec<usize>| {
            let factor = |run: &[usize]| {
                let at = list.partition_point(|&variable| variable < run[0]);
                let lowered = position[&[&list[..at], &list[at + 1..]].concat()[..]];
                Factor { variable: run[0], power: run.len(), lowered }
            };
            Monomial { degree: list.len(), factors: list.chunk_by(usize::eq).map(factor).collect() }
        };
        let monomials: Vec<_> = lists.iter().map(monomial).collect();
        let ends: Vec<_> =
            (0..=order).map(|degree| lists.partition_point(|list| list.len() <= degree)).collect();
        Self { variables, order, products: products(&monomials, &ends, variables), monomials, ends }
    }

    /// The positions of the monomials of this `degree` among the first `terms`.
    #[inline]
    pub fn of_degree(&self, degree: usize, terms: usize) -> Range<usize> {
        let start = degree.checked_sub(1).map_or(0, |lower| self.ends[lower]);
        start.min(terms)..self.ends[degree].min(terms)
    }

    pub fn len(&self) -> usize {
        self.monomials.len()
    }
}

/// A product with a monomial is the product with a lower one, times one variable.
fn products(monomials: &[Monomial], ends: &[usize], variables: usize) -> Vec<Vec<u32>> {
    let mut raised = vec![0; monomials.len() * variables];
    for (monomial, position) in monomials.iter().zip(0..) {
        for factor in &monomial.factors {
            raised[factor.lowered * variables + factor.variable] = position;
        }
    }
    let mut products = vec![(0..monomials.len() as u32).collect::<Vec<_>>()];
    for monomial in &monomials[1..] {
        let (factor, partners) = (monomial.factors[0], ends[ends.len() - 1 - monomial.degree]);
        let raise = |&lower: &u32| raised[lower as usize * variables + factor.variable];
        products.push(products[factor.lowered][..partners].iter().map(raise).collect());
    }
    products
}
