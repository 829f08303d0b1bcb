//! Limited-memory BFGS with a line search. No test in it is absolute, so the scale of the loss is
//! free.

mod curvature;
mod search;

use curvature::Curvature;
pub use curvature::LBFGS_MEMORY;
use search::{Probe, search};

use crate::vector::{Landscape, Result, Vector};
use crate::{Memory, Optimizer};

/// The length of a step that knows no curvature.
const FIRST_STEP: f64 = 0.1;

/// The optimizer's state.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Lbfgs<V> {
    curvature: Option<Curvature<V>>,
    /// The last step and the change of the gradient over it, until the curvature has seen them.
    latest: Option<[V; 2]>,
    /// The loss and the gradient where the last line search ended.
    current: Option<(f64, V)>,
}

impl<V: Vector> Lbfgs<V> {
    pub(crate) fn converted<W: Vector>(&self, like: &W) -> Result<Lbfgs<W>> {
        let pair = |[a, b]: &[V; 2]| Result::Ok([a.converted(like)?, b.converted(like)?]);
        let point = |(loss, gradient): &(f64, V)| gradient.converted(like).map(|new| (*loss, new));
        Ok(Lbfgs {
            curvature: self.curvature.as_ref().map(|known| known.converted(like)).transpose()?,
            latest: self.latest.as_ref().map(pair).transpose()?,
            current: self.current.as_ref().map(point).transpose()?,
        })
    }

    fn direction(&mut self, gradient: &V) -> Result<V> {
        let latest = self.latest.take();
        if self.curvature.is_none() && latest.is_some() {
            self.curvature = Some(Curvature::new(gradient)?);
        }
        match &mut self.curvature {
            Some(curvature) => curvature.direction(gradient, latest.as_ref()),
            None => {
                let factor = -FIRST_STEP / gradient.dot(gradient)?.sqrt();
                gradient.zeros(gradient.size())?.plus(factor, gradient)
            }
        }
    }
}

fn slope_at<L: Landscape>(landscape: &mut L, weights: &L::Vector) -> Result<(f64, L::Vector)> {
    let mut gradient = weights.clone();
    Ok((landscape.slope(weights, &mut gradient)?, gradient))
}

impl<L: Landscape> Optimizer<L> for Lbfgs<L::Vector> {
    fn name(&self) -> &'static str {
        "lbfgs"
    }

    fn memory(&self) -> Result<Memory> {
        self.converted(&Vec::new()).map(Memory::Lbfgs)
    }

    fn restart(&mut self) {
        self.current = None;
    }

    fn evaluate(&mut self, landscape: &mut L, weights: &L::Vector) -> Result<f64> {
        let current = self.current.take().map_or_else(|| slope_at(landscape, weights), Ok)?;
        Ok(self.current.insert(current).0)
    }

    fn advance(&mut self, landscape: &mut L, weights: &mut L::Vector, loss: f64) -> Result<bool> {
        let Some((_, gradient)) = self.current.take() else { return Ok(false) };
        let direction = self.direction(&gradient)?;
        let slope = gradient.dot(&direction)?;
        let probe = |distance| {
            let moved = weights.plus(distance, &direction)?;
            let (loss, gradient) = slope_at(landscape, &moved)?;
            let slope = gradient.dot(&direction)?;
            Ok(Probe { distance, loss, slope, found: Some([moved, gradient]) })
        };
        let end = if slope < 0.0 { search(loss, slope, probe)? } else { None };
        let Some(Probe { distance, loss, slope: end_slope, found: Some([moved, end]) }) = end
        else {
            // Forgetting the curvature gives one more try, straight downhill.
            return Ok(self.curvature.take().is_some());
        };
        let product = distance * (end_slope - slope);
        if product.is_normal() && product > 0.0 {
            let step = direction.zeros(direction.size())?.plus(distance, &direction)?;
            self.latest = Some([step, end.plus(-1.0, &gradient)?]);
        }
        (*weights, self.current) = (moved, Some((loss, end)));
        Ok(true)
    }
}
