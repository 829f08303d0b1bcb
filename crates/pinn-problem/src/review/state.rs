//! The state of a system along one axis: the derivatives that must be given for it to go on.

use super::Finding;
use super::case::Case;
use super::matrix::rank;
use super::words::{conditions, quoted};

/// By field, its order along `axis`, if the equations can be solved for those highest derivatives
/// everywhere. Their sum is then the number of conditions that the axis takes.
pub fn orders(case: &Case, axis: usize) -> Option<Vec<usize>> {
    let mut orders = vec![0; case.equations.len()];
    for term in case.terms() {
        orders[term.field] = orders[term.field].max(term.order_along(axis));
    }
    let (mut matrix, mut varies, mut entries) = (Vec::new(), false, 0);
    for equation in &case.equations {
        let mut row = vec![0.0; orders.len()];
        for (index, term) in
            equation.terms().filter(|(_, t)| t.order_along(axis) == orders[t.field])
        {
            equation.sign(index).filter(|_| term.is_known && term.order() == orders[term.field])?;
            row[term.field] = equation.inside[index][0];
            (varies, entries) = (varies || term.varies, entries + 1);
        }
        matrix.push(row);
    }
    // With more entries than rows, a determinant that varies may vanish somewhere.
    let is_regular = rank(matrix).least == orders.len() && !(varies && entries > orders.len());
    is_regular.then_some(orders)
}

/// The finding for `given` conditions at `places`, `holders` among them, where the `orders` along the
/// axis of time call for more.
pub fn too_few_in_time(
    case: &Case,
    places: &str,
    given: usize,
    holders: &[usize],
    (axis, orders): (usize, &[usize]),
) -> Finding {
    let (time, needed) = (&case.problem.names().coordinates[axis], orders.iter().sum::<usize>());
    let missing = case.unmentioned(holders, axis, orders);
    Finding::ill_posed(
        format!(
            "the order in `{time}` is {needed}, but {places} has {}, so the solution is not unique",
            conditions(given)
        ),
        match missing.is_empty() {
            true => format!("add {} there", conditions(needed - given)),
            false => format!("give {} there", quoted(missing)),
        },
    )
}
