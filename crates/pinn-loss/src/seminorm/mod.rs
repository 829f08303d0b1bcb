//! Hölder seminorms, enclosed from both sides.
//!
//! The lower end comes from a pair that [`search`] finds in floats and confirms with enclosures. The
//! upper end comes from [`refine`]: branch and bound over pairs of the cells of a [`cover`], each
//! bounded in [`quotient`].

mod cover;
mod curved;
mod exact;
mod infinite;
mod quotient;
mod refine;
mod rough;
mod search;
mod set;
mod subject;

use pinn_expr::{Expr, Graph};
use pinn_geometry::Place;
use pinn_net::{NetError, Trial};
use pinn_problem::Problem;

use crate::{LossError, NotFinite, describe_point};
use search::Search;
use set::Set;
pub(crate) use set::enclosed_ends;
use subject::{BOUND_WORK, Subject, work_limit};

/// How much of a long expression a message shows.
const SHOWN_BYTES: usize = 200;

/// The exponent alpha of a Hölder seminorm: above 0 and at most 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HolderExponent(f64);

impl HolderExponent {
    /// 1, for which the seminorm is the Lipschitz constant.
    pub const LIPSCHITZ: Self = Self(1.0);

    /// Checks the range.
    pub fn new(alpha: f64) -> Result<Self, LossError> {
        if alpha > 0.0 && alpha <= 1.0 { Ok(Self(alpha)) } else { Err(LossError::Exponent(alpha)) }
    }

    /// The number.
    pub fn get(self) -> f64 {
        self.0
    }
}

/// Two numbers between which a quantity is proved to lie.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Enclosure {
    /// Infinite only if the quantity is.
    pub lower: f64,
    /// Infinite if no finite bound could be shown.
    pub upper: f64,
}

/// The set over which a seminorm ranges.
#[derive(Clone, Copy, Debug)]
pub enum Region<'a> {
    /// The open domain.
    Domain,
    /// The place of a condition. The two points of a pair may lie on different faces.
    Place(&'a Place),
}

/// Encloses the supremum of `|v(x) - v(y)| / |x - y|^alpha` over `region`, where `v` is `expr` with
/// the fields of `trial`. `graph` is the problem's, or a later clone of it.
///
/// Both ends are rigorous. The work is bounded by a count, and ends early once they are within 1%.
/// It is an error if `v` lacks a derivative that it uses, or is found not to be finite.
pub fn seminorm(
    problem: &Problem,
    graph: &Graph,
    trial: &Trial,
    expr: Expr,
    region: Region,
    alpha: HolderExponent,
) -> Result<Enclosure, LossError> {
    let limit = work_limit(problem.domain().dimension());
    enclose_within(limit, problem, graph, trial, expr, region, alpha)
}

/// A rigorous upper bound on the same [`seminorm`], which may be looser: it may get less work.
pub fn seminorm_bound(
    problem: &Problem,
    graph: &Graph,
    trial: &Trial,
    expr: Expr,
    region: Region,
    alpha: HolderExponent,
) -> Result<f64, LossError> {
    let limit = work_limit(problem.domain().dimension()).min(BOUND_WORK);
    Ok(enclose_within(limit, problem, graph, trial, expr, region, alpha)?.upper)
}

fn enclose_within(
    limit: usize,
    problem: &Problem,
    graph: &Graph,
    trial: &Trial,
    expr: Expr,
    region: Region,
    alpha: HolderExponent,
) -> Result<Enclosure, LossError> {
    let name = || graph.print_within(expr, problem.names(), SHOWN_BYTES);
    let not_smooth = |cause: NetError| LossError::Trial { name: Some(name()), cause };
    let not_finite = |point: Vec<f64>| NotFinite {
        name: name(),
        point: describe_point(problem.names(), &point),
        cause: "a Hölder seminorm needs a value at every point; correct the formula or the domain"
            .to_string(),
    };
    let set = Set::new(graph, problem.domain(), region);
    let mut graph = graph.clone();
    let (expr, least) = match region {
        Region::Place(place) if place.is_on_shape() => {
            let Some(extended) = curved::extended(&mut graph, expr, place) else {
                return Ok(Enclosure { lower: 0.0, upper: f64::INFINITY });
            };
            (
                extended,
                curved::lower_bound(&graph, trial, extended, place, alpha).map_err(not_smooth)?,
            )
        }
        _ => (expr, 0.0),
    };
    let mut expansion = trial.expand(&graph, &[expr]).map_err(not_smooth)?;
    if set.is_one_point() || exact::is_constant(&mut expansion, &set) {
        return Ok(Enclosure { lower: 0.0, upper: 0.0 });
    }
    let subject = Subject::new(&mut expansion, &set).map_err(not_smooth)?;
    let evaluator = trial.evaluator(&graph, &[expr]).map_err(not_smooth)?;
    let mut search = Search::new(&subject, evaluator, alpha);
    search.raise(least);
    search.survey().map_err(not_finite)?;
    let infinite = Enclosure { lower: f64::INFINITY, upper: f64::INFINITY };
    if infinite::jumps_at_edge(&subject) {
        return Ok(infinite);
    }
    // Around a curved place the two ends need not meet, however small the cells.
    let is_around = matches!(region, Region::Place(place) if place.is_on_shape());
    let limit = if is_around { limit / 4 } else { limit };
    let (upper, blamed) = refine::upper_bound(&subject, &mut search, alpha, limit);
    if blamed.is_some_and(|cell| infinite::is_proved_near(&mut expansion, &subject, &cell)) {
        return Ok(infinite);
    }
    Ok(Enclosure { lower: search.lower(), upper })
}
