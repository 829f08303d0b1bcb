//! Checks, error bounds, verdicts and seed statistics for pinn.
