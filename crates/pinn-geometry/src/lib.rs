//! Domains, boundary parts and sampling for pinn.
