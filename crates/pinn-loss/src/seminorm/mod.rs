//! Hölder seminorms, enclosed from both sides.

use pinn_expr::{Expr, Graph};
use pinn_geometry::Place;
use pinn_net::Trial;
use pinn_problem::Problem;

use crate::LossError;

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
pub fn seminorm(
    _problem: &Problem,
    graph: &Graph,
    _trial: &Trial,
    expr: Expr,
    _region: Region,
    _alpha: HolderExponent,
) -> Result<Enclosure, LossError> {
    let upper = if graph.constant_value(expr).is_some() { 0.0 } else { f64::INFINITY };
    Ok(Enclosure { lower: 0.0, upper })
}
