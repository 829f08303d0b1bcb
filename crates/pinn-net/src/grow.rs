//! Larger networks that keep what a smaller one has learned.

use pinn_geometry::Rng;

use crate::{NetError, Network, Shape};

impl Network {
    /// The same function with wider hidden layers. The new neurons start as `Shape::random_weights`
    /// makes them, times `gain`, and feed only each other until training connects them.
    pub fn widened(&self, hidden: &[usize], gain: f64, rng: &mut Rng) -> Result<Self, NetError> {
        let shape = Shape::new(self.shape.inputs(), hidden, self.shape.outputs())?;
        let mut weights: Vec<f64> =
            shape.random_weights(rng).iter().map(|weight| gain * weight).collect();
        for (old, new) in self.shape.layers().zip(shape.layers()) {
            for (input, row) in weights[new.matrix].chunks_mut(new.outputs).enumerate() {
                match self.weights[old.matrix.clone()].chunks(old.outputs).nth(input) {
                    Some(old_row) => row[..old.outputs].copy_from_slice(old_row),
                    None => row[..old.outputs].fill(0.0),
                }
            }
            weights[new.bias][..old.outputs].copy_from_slice(&self.weights[old.bias]);
        }
        Ok(Self { form: self.form.clone(), shape, weights })
    }

    /// The network whose outputs are the sum of those of this one and `other`, which have the same
    /// inputs and activation and one hidden layer each.
    pub fn joined(&self, other: &Self) -> Result<Self, NetError> {
        let (inputs, outputs) = (self.shape.inputs(), self.shape.outputs());
        let [(left, left_output), (right, right_output)] = [self, other].map(|network| {
            let width = network.shape.hidden()[0];
            let (hidden, output) = network.weights.split_at((inputs + 1) * width);
            (hidden.chunks(width), output.split_at(width * outputs))
        });
        let mut weights: Vec<f64> =
            left.zip(right).flat_map(|(a, b)| a.iter().chain(b)).copied().collect();
        weights.extend(left_output.0.iter().chain(right_output.0));
        weights.extend(left_output.1.iter().zip(right_output.1).map(|(a, b)| a + b));
        let shape =
            Shape::new(inputs, &[self.shape.hidden()[0] + other.shape.hidden()[0]], outputs)?;
        Ok(Self { form: self.form.clone(), shape, weights })
    }
}
