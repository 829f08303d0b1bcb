//! A tape applied to each entry of some vectors.

use candle_core::{Result, Tensor};
use pinn_expr::Tape;
use pinn_symbolic::{TensorValue, Tensors};

/// A tape whose inputs are some vectors and then some numbers. On an NVIDIA GPU it is one kernel.
pub struct Elementwise {
    tape: Tape,
    #[cfg(feature = "cuda")]
    fused: std::cell::OnceCell<super::cuda::FusedElementwise>,
}

impl Elementwise {
    /// It is compiled when it is first applied, for vectors of that type on that device.
    pub fn new(tape: Tape) -> Self {
        Self {
            tape,
            #[cfg(feature = "cuda")]
            fused: Default::default(),
        }
    }

    /// The tape's outputs. There is at least one vector, and all have one length and type.
    pub fn apply(&self, vectors: &[&Tensor], numbers: &[f64]) -> Result<Vec<Tensor>> {
        #[cfg(feature = "cuda")]
        if vectors[0].device().is_cuda() {
            if let Some(fused) = self.fused.get() {
                return fused.apply(vectors, numbers);
            }
            let fused = super::cuda::FusedElementwise::new(&self.tape, vectors)?;
            return self.fused.get_or_init(|| fused).apply(vectors, numbers);
        }
        let inputs = vectors.iter().map(|&vector| TensorValue::Tensor(vector.clone()));
        let inputs: Vec<_> =
            inputs.chain(numbers.iter().copied().map(TensorValue::Constant)).collect();
        let outputs = self.tape.evaluate(&Tensors, &inputs)?;
        outputs.iter().map(|output| output.shaped_like(vectors[0])).collect()
    }
}
