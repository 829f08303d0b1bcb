//! Trial functions and the fused CPU kernel of pinn.
