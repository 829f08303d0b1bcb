//! The language of pinn: equations, domains and conditions as text.
