//! The function whose seminorm is taken, ready to enclose on any patch.

use std::collections::BTreeSet;

use pinn_expr::Variable;
use pinn_interval::{Interval, Taylor, TaylorModel};
use pinn_net::{Encloser, Expansion, NetError};

use super::exact;
use super::rough::Rough;
use super::set::{Patch, Set};

/// Past this many derivatives of a network, even one cell would take seconds.
const MAX_SLOPE_CHANNELS: usize = 3_000;
/// Past this many faces, a function of the normal is not examined edge by edge.
const MAX_COMPARED_FACES: usize = 24;

pub struct Subject<'a> {
    pub set: &'a Set<'a>,
    /// Order 0, for points and tiny patches.
    pub plain: Taylor,
    /// For the cells of the cover.
    pub taylor: Taylor,
    /// The value, then the slope along each axis; `None` if that is too much to ask.
    pub with_slopes: Option<Encloser<'a>>,
    pub rough: Option<Rough<'a>>,
    pub uses_normal: bool,
    /// What one cell costs, in the units of [`work_limit`].
    pub cell_work: usize,
    value: Encloser<'a>,
    /// Neighbouring faces on whose common edge a function of the normal has one value.
    joined: BTreeSet<[usize; 2]>,
}

/// The work that an upper bound may take, in units of roughly a nanosecond on one core. In high
/// dimensions no affordable number of cells would help.
pub fn work_limit(dimension: usize) -> usize {
    100_000_000
        * match dimension {
            1 => 5,
            2 => 60,
            3 => 20,
            _ => 3,
        }
}

/// The most work for a seminorm that only enters another bound.
pub const BOUND_WORK: usize = 3_000_000_000;

/// The order of the Taylor models, and the work of one product.
fn order_and_work(variables: usize) -> (usize, usize) {
    let order = match variables {
        0 | 1 => 8,
        2 => 7,
        3 => 3,
        4..=6 => 2,
        7..=20 => 1,
        _ => 0,
    };
    let products = (1..=order).fold(1, |count, k| count * (2 * variables + k) / k);
    (order, 100 + products)
}

impl<'a> Subject<'a> {
    pub fn new(expansion: &mut Expansion<'a>, set: &'a Set<'a>) -> Result<Self, NetError> {
        let (value, dimension) = (expansion.rows[0], set.dimension());
        let variables = expansion.graph.variables(&[value]);
        let uses_normal = variables.iter().any(|v| matches!(v, Variable::Normal(_)));
        let fields = expansion.graph.jets(&[value]).len();
        let mut with_slopes = || {
            let slopes = (0..dimension).map(|axis| expansion.graph.slope(value, axis).ok());
            let exprs: Vec<_> = [Some(value)].into_iter().chain(slopes).collect::<Option<_>>()?;
            expansion.encloser(&exprs).ok()
        };
        let with_slopes =
            (fields * dimension <= MAX_SLOPE_CHANNELS).then(&mut with_slopes).flatten();
        let compared = set.neighbours().filter(|_| set.parts.len() <= MAX_COMPARED_FACES);
        let joined = compared
            .filter(|[a, b]| uses_normal && exact::agrees_on_edge(expansion, set, [a.0, b.0]))
            .map(|[a, b]| [a.0, b.0])
            .collect();
        let free = set.parts.iter().map(|part| part.free_axes.len()).max().unwrap_or(0);
        let (order, product_work) = order_and_work(free);
        let value = expansion.encloser(&[value])?;
        let products = with_slopes.as_ref().unwrap_or(&value).cost() + 20 * dimension;
        Ok(Self {
            set,
            plain: Taylor::new(0, 0),
            taylor: Taylor::new(free, order),
            with_slopes,
            rough: Rough::new(expansion, dimension),
            uses_normal,
            cell_work: products * product_work,
            value,
            joined,
        })
    }

    pub fn enclose(&self, encloser: &Encloser, taylor: &Taylor, patch: &Patch) -> Vec<TaylorModel> {
        let normal = self.set.parts[patch.part].normal;
        encloser.on(taylor, &self.set.coordinates(taylor, patch), normal)
    }

    pub fn value(&self, taylor: &Taylor, patch: &Patch) -> TaylorModel {
        self.enclose(&self.value, taylor, patch).remove(0)
    }

    /// The values on a point or a tiny patch.
    pub fn range(&self, patch: &Patch) -> Interval {
        self.value(&self.plain, patch).range()
    }

    /// Whether two parts are faces with a common edge, on which the function has one value.
    pub fn is_joined(&self, a: usize, b: usize) -> bool {
        let faces = self.set.parts[a].whole_face().zip(self.set.parts[b].whole_face());
        faces.is_some_and(|(a, b)| a.axis != b.axis)
            && (!self.uses_normal || self.joined.contains(&[a.min(b), a.max(b)]))
    }
}
