//! Two conditions that ask different things of the same quantity on the same part of the boundary.

use super::Finding;
use super::case::{Case, Part};
use super::form::Site;
use super::matrix::{rank, sum};
use crate::Tolerance;

/// On each part of the boundary.
const MOST_PAIRS: usize = 2000;

pub fn find(case: &Case) -> Option<Finding> {
    case.parts.iter().find_map(|part| {
        let holders = &part.region.holders;
        let pairs = (0..holders.len()).flat_map(|j| (0..j).map(move |i| [holders[i], holders[j]]));
        let are_alike = |pair: &[usize; 2]| {
            let [a, b] = pair.map(|index| &case.conditions[index]);
            a.is_linear() && b.is_linear() && b.terms.iter().any(|t| a.holds(t.field, t.derivative))
        };
        let mut pairs = pairs.take(MOST_PAIRS).filter(are_alike);
        let pair = pairs.find(|&pair| part.sites().any(|site| disagree(case, pair, site)))?;
        Some(report(case, part, pair))
    })
}

fn disagree(case: &Case, pair: [usize; 2], site: Site) -> bool {
    let rows = case.rows(&pair, site);
    let Some((a, b)) = rows[0].iter().zip(&rows[1]).find(|(a, b)| **a != 0.0 && **b != 0.0) else {
        return false;
    };
    let [first, second] = pair.map(|index| case.conditions[index].source(site));
    let gap = sum([first, -a / b * second]).abs();
    gap > 0.0 && rank(rows).most == 1 && gap > harmless(case, pair[0])
}

/// A residual of a condition that errors within the tolerance may leave.
fn harmless(case: &Case, condition: usize) -> f64 {
    let scales = case.problem.scales();
    let share = match case.problem.tolerance() {
        Tolerance::Relative(share) => *share,
        Tolerance::Absolute(each) => {
            each.iter().zip(&scales.sizes).map(|(each, size)| each / size).fold(0.0, f64::max)
        }
    };
    share * scales.response(case.equations.len() + condition, &scales.wave_numbers)
}

fn report(case: &Case, part: &Part, pair: [usize; 2]) -> Finding {
    Finding::ill_posed(
        format!(
            "{} contradict each other on {}, so there is no solution",
            case.quote(&pair),
            case.describe(part)
        ),
        "keep one of them there; `rest` is the boundary that no other condition names",
    )
}
