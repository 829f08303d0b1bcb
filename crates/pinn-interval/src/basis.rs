//! The monomials of a Taylor model, and where their products lie.

use std::collections::HashMap;

/// All monomials up to an order, by rising degree: 1, then the variables in turn, and so on.
#[derive(Debug)]
pub(crate) struct Basis {
    /// For each monomial, the position of its product with the first, the second and so on, for as
    /// long as the product is within the order.
    pub products: Vec<Vec<u32>>,
}

impl Basis {
    pub fn new(variables: usize, order: usize) -> Self {
        // A monomial is the sorted list of its factors.
        let mut monomials = vec![Vec::new()];
        let mut next = 0;
        while let Some(monomial) = monomials.get(next).filter(|m| m.len() < order).cloned() {
            let factors = monomial.last().copied().unwrap_or(0)..variables;
            monomials.extend(factors.map(|factor| [&monomial[..], &[factor]].concat()));
            next += 1;
        }
        let position: HashMap<&Vec<usize>, u32> = monomials.iter().zip(0..).collect();
        let products = |a: &Vec<usize>| {
            let partners = monomials.iter().take_while(|b| a.len() + b.len() <= order);
            let product = |b: &Vec<usize>| {
                let mut factors = [&a[..], b].concat();
                factors.sort_unstable();
                position[&factors]
            };
            partners.map(product).collect()
        };
        Self { products: monomials.iter().map(products).collect() }
    }

    pub fn len(&self) -> usize {
        self.products.len()
    }
}
