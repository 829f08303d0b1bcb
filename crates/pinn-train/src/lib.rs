//! Optimizers and the training loop of pinn.
