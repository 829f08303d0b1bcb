//! Problems from files and from the builder, and the errors for bad ones.

mod errors;
mod places;
mod reading;
mod review;
mod shapes;
mod tables;

use pinn_problem::Problem;

const LINE: &str = r#"equation = "-u_xx = 1"
domain = "x in (0, 1)"
conditions = ["u(0) = 0", "u(1) = 0"]
"#;

const SQUARE: &str = r#"equation = "-lap(u) = 1"
domain = "x in (0, 1), y in (0, 1)"
conditions = ["u = 0 on x = 0", "dn(u) = 0 on rest"]
"#;

const ROD: &str = r#"equation = "u_t = u_xx"
domain = "x in (0, 1), t in (0, 2)"
"#;

fn try_read(text: &str, overrides: &[&str]) -> Result<Problem, String> {
    let overrides: Vec<_> = overrides.iter().map(|&assignment| assignment.to_owned()).collect();
    Problem::from_toml(text, &overrides).map_err(|error| error.to_string())
}

fn read(text: &str, overrides: &[&str]) -> Problem {
    try_read(text, overrides).unwrap_or_else(|error| panic!("{error}"))
}
