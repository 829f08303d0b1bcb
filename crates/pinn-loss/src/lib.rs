//! The loss functionals of physics-informed neural networks.
