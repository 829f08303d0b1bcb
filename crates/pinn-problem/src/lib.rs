//! A checked PDE problem, from a builder or a TOML file.
