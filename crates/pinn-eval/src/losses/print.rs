//! The losses as text and as JSON.

use std::fmt;

use pinn_loss::{Enclosure, Integral, Weight};
use pinn_problem::HolderOf;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::Losses;
use crate::{Short, figure};

/// A number that may be infinite.
#[derive(Clone, Copy, serde::Serialize)]
struct Figure(#[serde(serialize_with = "figure::serialize")] f64);

#[derive(serde::Serialize)]
struct Ends {
    lower: Figure,
    upper: Figure,
}

#[derive(serde::Serialize)]
struct Estimated<'a> {
    value: Option<Figure>,
    error_estimate: Option<Figure>,
    note: Option<&'a str>,
}

#[derive(serde::Serialize)]
struct Settings {
    equation_weights: Vec<f64>,
    condition_weights: Vec<f64>,
    holder_exponent: f64,
    holder_residual_weight: f64,
    holder_boundary_weight: Option<f64>,
    holder_of: HolderOf,
    interior_points: usize,
    boundary_points: usize,
}

impl From<Enclosure> for Ends {
    fn from(Enclosure { lower, upper }: Enclosure) -> Self {
        Self { lower: Figure(lower), upper: Figure(upper) }
    }
}

impl<'a> From<&'a Integral> for Estimated<'a> {
    fn from(integral: &'a Integral) -> Self {
        let (error_estimate, note) = match integral {
            Integral::Finite { error, .. } => (Some(Figure(*error)), None),
            Integral::Infinite => (None, None),
            Integral::Unknown(reason) => (None, Some(reason.as_str())),
        };
        Self { value: integral.value().map(Figure), error_estimate, note }
    }
}

fn numbers(weights: &[Weight]) -> Vec<f64> {
    weights.iter().map(|weight| weight.get()).collect()
}

impl Serialize for Losses {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let settings = Settings {
            equation_weights: numbers(&self.weights.equations),
            condition_weights: numbers(&self.weights.conditions),
            holder_exponent: self.penalty.exponent,
            holder_residual_weight: self.penalty.interior,
            holder_boundary_weight: self.holder_boundary.map(|_| self.penalty.boundary),
            holder_of: self.penalty.of,
            interior_points: self.counts[0],
            boundary_points: self.counts[1],
        };
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("empirical", &Figure(self.empirical))?;
        map.serialize_entry("population", &Estimated::from(&self.population))?;
        map.serialize_entry("holder_residual", &Ends::from(self.holder_residual))?;
        map.serialize_entry("holder_boundary", &self.holder_boundary.map(Ends::from))?;
        map.serialize_entry("regularized", &Ends::from(self.regularized))?;
        map.serialize_entry("inequalities", &self.inequalities)?;
        map.serialize_entry("population_bound", &Figure(self.population_bound))?;
        map.serialize_entry("apart", &self.apart)?;
        map.serialize_entry("settings", &settings)?;
        map.end()
    }
}

/// Which way a figure may be moved when it is shortened.
#[derive(Clone, Copy)]
enum Round {
    Down = -1,
    Nearest = 0,
    Up = 1,
}

/// `value` to this many significant digits. A bound stays a bound.
fn shown(value: f64, digits: usize, round: Round) -> String {
    if value == f64::INFINITY {
        return "infinite".to_owned();
    }
    let nearest = |value: f64| format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    let (mut short, sign): (f64, _) = (nearest(value), f64::from(round as i8));
    if (value - short) * sign > 0.0 {
        short =
            nearest(short + sign * 10f64.powi(value.log10().floor() as i32 + 1 - digits as i32));
    }
    if short == 0.0 || (1e-3..1e7).contains(&short) {
        format!("{short}")
    } else {
        format!("{short:e}")
    }
}

fn between(Enclosure { lower, upper }: Enclosure) -> String {
    let (from, to) = (shown(lower, 6, Round::Down), shown(upper, 6, Round::Up));
    match upper {
        _ if lower == upper => shown(upper, 10, Round::Nearest),
        f64::INFINITY => format!("at least {from}; no upper bound could be shown"),
        _ => format!("between {from} and {to}"),
    }
}

impl fmt::Display for Losses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = |value| shown(value, 10, Round::Nearest);
        let [inside, outside] = self.counts;
        let empirical = number(self.empirical);
        writeln!(
            f,
            "empirical loss     {empirical} (at {inside} interior and {outside} boundary points)"
        )?;
        let population = match &self.population {
            Integral::Finite { value, error } => format!("{} ± {}", number(*value), Short(*error)),
            Integral::Infinite => "infinite".to_owned(),
            Integral::Unknown(reason) => format!("could not be established: {reason}"),
        };
        writeln!(f, "population loss    {population}")?;
        writeln!(f, "regularized loss   {}", between(self.regularized))?;
        let [equations, conditions] =
            [&self.weights.equations, &self.weights.conditions].map(|w| numbers(w));
        writeln!(f, "weights            equations {equations:?}, conditions {conditions:?}")?;

        writeln!(f, "\nHölder seminorms with exponent {}", number(self.penalty.exponent))?;
        let names = match self.penalty.of {
            HolderOf::Operator => ["L[h]", "B[h]"],
            HolderOf::Residual => ["L[h] - f", "B[h] - g"],
        };
        let seminorms = [Some(self.holder_residual), self.holder_boundary].into_iter().flatten();
        let weights = [self.penalty.interior, self.penalty.boundary];
        for ((name, seminorm), weight) in names.iter().zip(seminorms).zip(weights) {
            writeln!(f, "  {name:<16} {} (weight {})", between(seminorm), number(weight))?;
        }
        self.write_inequalities(f)?;
        self.apart.iter().try_for_each(|term| {
            write!(
                f,
                "\nApart from the above: {} has the mean square {}",
                term.name,
                number(term.mean_square)
            )
        })
    }
}

impl Losses {
    fn write_inequalities(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let up = |value| shown(value, 3, Round::Up);
        writeln!(f, "\nUpper bounds from the points and the seminorms")?;
        for bounds in &self.inequalities {
            let (delta, mass) = (up(bounds.delta), up(bounds.largest_mass));
            writeln!(f, "  {} (largest gap {delta}, heaviest cell {mass})", bounds.name)?;
            writeln!(f, "    (A) mean square        {}", up(bounds.a))?;
            writeln!(f, "    (B) root mean square   {}", up(bounds.b))?;
            writeln!(f, "    (C) largest residual   {}", up(bounds.c))?;
        }
        write!(f, "  population loss          {}", up(self.population_bound))
    }
}
