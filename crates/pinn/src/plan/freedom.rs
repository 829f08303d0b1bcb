//! What a run may change as it goes.

use pinn_geometry::Sampler;
use pinn_problem::{HolderWeight, PointSet, Problem};

use super::{Choices, Method, asked_method};
use crate::Error;

/// Unless the problem says otherwise, a run may change what the problem leaves out.
#[derive(Clone, Copy, Debug)]
pub struct Freedom {
    /// Try one layer of sines, solved for by linear least squares, before any deep network.
    pub waves_first: bool,
    /// Widen the network when progress stalls.
    pub widen: bool,
    /// Add interior points when fresh ones disagree with the trained ones.
    pub add_points: bool,
    /// Draw new points toward large residuals.
    pub redraw: bool,
    /// Give every face the same number of points, instead of following the boundary's measure.
    pub by_face: bool,
}

pub fn has_penalty(problem: &Problem) -> bool {
    let weights = [problem.loss().holder_residual_weight, problem.loss().holder_boundary_weight];
    weights.into_iter().flatten().any(|weight| weight != HolderWeight::Fixed(0.0))
}

impl Freedom {
    pub fn new(problem: &Problem, method: Method, choices: &mut Choices) -> Result<Self, Error> {
        let (network, points, loss, train) =
            (problem.network(), problem.points(), problem.loss(), problem.train());
        let is_plain = !has_penalty(problem)
            && loss.residual_density.is_none()
            && loss.boundary_density.is_none();
        let is_counted = !matches!(points.interior, Some(PointSet::Listed(_)));
        let is_even = is_plain
            && is_counted
            && points.sampler.is_none_or(|sampler| sampler == Sampler::LowDiscrepancy);
        let by_face = is_even && points.boundary.is_none() && loss.boundary_weight.is_none();
        let (is_open, is_dense) = (train.steps.is_none(), method == Method::GaussNewton);
        let all_is_open = by_face
            && asked_method(problem).is_none()
            && (&network.hidden, &network.activation, &network.inputs, &network.output)
                == (&None, &None, &None, &None)
            && (
                &points.interior,
                loss.residual_weight,
                &loss.equation_weights,
                &loss.condition_weights,
            ) == (&None, None, &None, &None);

        let mut choose = |(table, key),
                          given: Option<bool>,
                          default,
                          (is_possible, needs): (bool, &str)| match given {
            _ if is_possible => Ok(choices.take(table, key, given, default)),
            Some(true) => Err(Error::Argument(format!(
                "{table}.{key} = true needs {needs}; remove one or the other"
            ))),
            _ => Ok(false),
        };
        let may_try_waves = is_open && is_plain && train.allows_least_squares();
        Ok(Self {
            waves_first: choose(
                ("network", "waves_first"),
                network.waves_first,
                all_is_open,
                (
                    may_try_waves,
                    "f64, the CPU and a run without `steps`, densities or Hölder weights",
                ),
            )?,
            widen: choose(
                ("network", "grow"),
                network.grow,
                network.hidden.is_none(),
                (is_open && is_dense, "Gauss-Newton and a run without `steps`"),
            )?,
            add_points: choose(
                ("points", "grow"),
                points.grow,
                points.interior.is_none() && !has_penalty(problem),
                (is_open && is_counted, "a count of points and a run without `steps`"),
            )?,
            redraw: choose(
                ("points", "adaptive"),
                points.adaptive,
                is_even && is_dense,
                (is_counted, "a count of points, not a list"),
            )?,
            by_face,
        })
    }
}
