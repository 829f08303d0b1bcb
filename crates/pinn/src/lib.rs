//! Write a PDE as text, get a neural network that solves it, and learn whether it is right.
