//! How much the linearised problem amplifies residuals into errors.

use pinn_geometry::Rng;
use pinn_loss::{Objective, RowWeights};
use pinn_net::{Batch, Compiled, Kernel, NetError, Network};
use pinn_symbolic::{TrialForm, lower};
use pinn_train::OutputLayer;

use super::{Correction, Corrector, terms_at};
use crate::features::field_values;
use crate::rms;

const INVERSE_ITERATIONS: usize = 3;
/// The correction's own ridge hides amplifications much beyond this, so a finer one looks again.
const SUSPICIOUS: f64 = 200.0;
const FINE_RIDGE: f64 = 1e-12;

impl Corrector<'_> {
    /// The largest factor by which a function exceeds its own residuals, each against its natural
    /// size, that inverse iteration finds among the waves. It is about 1 for a benign problem, and
    /// huge if the solution is not unique.
    pub fn amplification(&self, correction: &mut Correction) -> Result<f64, NetError> {
        let Correction { waves, objective, cholesky, .. } = correction;
        let coarse = self.worst_mode(waves, objective, |vector| cholesky.solve(vector))?;
        match (coarse > SUSPICIOUS)
            .then(|| OutputLayer::new(objective, &waves.shape, &waves.weights, FINE_RIDGE))
            .flatten()
        {
            Some(fine) => {
                Ok(self.worst_mode(waves, objective, |vector| fine.solve(vector))?.max(coarse))
            }
            None => Ok(coarse),
        }
    }

    fn worst_mode(
        &self,
        waves: &Network,
        objective: &mut Objective<f64>,
        invert: impl Fn(&mut [f64]),
    ) -> Result<f64, NetError> {
        let mut graph = self.graph.clone();
        let fields = field_values(&mut graph, self.scales.sizes.len());
        let unscaled =
            lower(&graph, &fields, &TrialForm { outputs: fields.clone(), ..self.form.clone() })?;
        let mut kernel =
            Kernel::new(&waves.shape, vec![Batch::new(Compiled::new(&unscaled), &self.survey())]);
        let (first, mut rng) =
            (waves.weights.len() - waves.shape.output_weight_count(), Rng::new(0, 0));
        let (mut mode, mut gradient, mut values) =
            (waves.weights.clone(), waves.weights.clone(), vec![0.0; kernel.row_count()]);
        mode[first..].fill_with(|| rng.normal());
        for _ in 0..INVERSE_ITERATIONS {
            kernel.rows_and_gradient(&mode, |_, value| value, &mut values, &mut gradient);
            invert(&mut gradient[first..]);
            let length = rms(&gradient[first..]);
            mode[first..]
                .iter_mut()
                .zip(&gradient[first..])
                .for_each(|(weight, value)| *weight = value / length);
        }
        kernel.rows(&mode, &mut values);

        // A mode that the measurements show is not free, however little they weigh.
        let data_weight = objective.data_weight();
        objective.weigh_data(1.0);
        let mut squares = objective.squares();
        let with_mode = terms_at(&mut squares, &mode);
        mode[first..].fill(0.0);
        let of_mode: Vec<f64> = with_mode
            .iter()
            .zip(terms_at(&mut squares, &mode))
            .map(|(with, without)| with - without)
            .collect();
        let sums = squares.by_residual(&of_mode);
        objective.weigh_data(data_weight);
        let natural =
            RowWeights::natural(self.problem, &self.scales, &self.scales.lowest_wave_numbers, 1.0);
        let sums = sums.into_iter().zip(natural.0.iter().zip(&self.weights.0));
        Ok(rms(&values)
            / sums
                .map(|(sum, (natural, used))| sum * natural.get() / used.get())
                .sum::<f64>()
                .sqrt())
    }
}
