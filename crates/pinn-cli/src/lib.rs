//! The pinn command.
