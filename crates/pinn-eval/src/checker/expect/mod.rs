//! The facts of `[check] expect`. One is broken only by more than errors within the tolerance, and
//! those of quadrature, can explain.

mod formula;
mod space;

use pinn_expr::{Derivative, Variable};
use pinn_geometry::Points;
use pinn_loss::describe_point;
use pinn_problem::{Comparison, Fact, six_digits};
use serde::Serialize;

use self::formula::{Formula, Rough};
use self::space::Space;
use super::{Checker, Subject};
use crate::figure::serialize;
use crate::{CheckError, Short, largest};

/// The tolerance limits values, not derivatives. An error is taken to vary up to this many times
/// faster than the solution.
const FINER: f64 = 5.0;
/// The times at which integrals are taken.
const TIMES: usize = 24;
/// The ends of time are avoided by this share, since a formula may be undefined there.
const INSET: f64 = 1e-13;
const ROUNDING: f64 = 1e-12;

/// How one fact of `[check] expect` fared.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Expectation {
    /// As it was written.
    pub name: String,
    /// Whether it holds, as far as the tolerance lets one tell.
    pub holds: bool,
    /// By how much it is missed where it fares worst. It is 0 if it is met, and NaN if undefined.
    #[serde(serialize_with = "serialize")]
    pub breach: f64,
    /// The breach that errors within the tolerance can explain there.
    #[serde(serialize_with = "serialize")]
    pub allowed: f64,
    /// That point or time. `None` for an integral without time.
    pub at: Option<String>,
}

impl Expectation {
    /// Why it keeps the verdict from being good, if it does.
    pub fn doubt(&self) -> Option<String> {
        let (name, at) =
            (&self.name, self.at.as_ref().map_or(String::new(), |at| format!(" at {at}")));
        (!self.holds).then(|| match self.breach.is_nan() {
            true => format!("the expected `{name}` is undefined{at}; guard the formula with abs or max"),
            false => format!(
                "the expected `{name}` is broken by {}{at}, where the tolerance explains {}; look for \
                 a wrong sign or a missing term in the equations, the conditions or the fact",
                Short(self.breach),
                Short(self.allowed),
            ),
        })
    }
}

/// A comparison at one point.
#[derive(Clone, Copy, Default)]
struct Miss {
    breach: f64,
    allowed: f64,
    index: usize,
}

impl Miss {
    fn of(comparison: &Comparison, [lower, upper]: [Rough; 2], index: usize) -> Self {
        let over = lower.value - upper.value;
        let breach =
            if comparison.is_equality || over >= 0.0 || over.is_nan() { over.abs() } else { 0.0 };
        let rounding = ROUNDING * lower.value.abs().min(upper.value.abs());
        Self { breach, allowed: lower.error + upper.error + rounding, index }
    }

    fn holds(&self) -> bool {
        self.breach <= self.allowed && self.breach.is_finite()
    }

    /// The one to report: a broken one first, and then the larger. NaN counts as the largest.
    fn worse(self, other: Self) -> Self {
        let order = other.holds().cmp(&self.holds()).then(self.breach.total_cmp(&other.breach));
        if order.is_lt() { other } else { self }
    }
}

/// A trial function, and how far its fields may err.
struct Tested<'a> {
    checker: &'a Checker<'a>,
    subject: Subject<'a>,
    /// By field.
    allowed: &'a [f64],
}

impl Checker<'_> {
    /// Tests each fact of the problem, given the error that each field is `allowed`.
    pub(super) fn expectations(
        &self,
        subject: Subject,
        allowed: &[f64],
    ) -> Result<Vec<Expectation>, CheckError> {
        let tested = Tested { checker: self, subject, allowed };
        self.problem.check().expect.iter().map(|fact| tested.test(fact)).collect()
    }
}

impl Tested<'_> {
    fn test(&self, fact: &Fact) -> Result<Expectation, CheckError> {
        let (miss, at) = match fact.integrands.is_empty() {
            true => self.at_points(fact)?,
            false => self.at_times(fact)?,
        };
        let Miss { breach, allowed, .. } = miss;
        Ok(Expectation { name: fact.name.clone(), holds: miss.holds(), breach, allowed, at })
    }

    /// How far a derivative of a field may err.
    fn slack(&self, (field, derivative): (usize, Derivative)) -> Result<f64, CheckError> {
        let Checker { interior, corrector, .. } = self.checker;
        let of_data = derivative.axes().map(|axis| corrector.scales().wave_numbers[axis]);
        let jets = [(field, Derivative::VALUE), (field, derivative)];
        let columns = self.subject.fields(&jets, &interior.points.slice(0..interior.sampled))?;
        let spread = largest(columns[0].iter().map(|value| value - columns[0][0]));
        let of_solution =
            largest(columns[1].iter().copied()) / spread.max(corrector.scales().sizes[field]);
        let factor = FINER.powi(derivative.order() as i32) * of_solution.max(of_data.product());
        Ok(self.allowed[field] * if derivative == Derivative::VALUE { 1.0 } else { factor })
    }

    /// `formula` at each of `points`.
    fn values(
        &self,
        formula: &Formula,
        slacks: &[f64],
        points: &Points,
    ) -> Result<Vec<Rough>, CheckError> {
        let jets = formula.jets();
        let columns =
            if jets.is_empty() { Vec::new() } else { self.subject.fields(&jets, points)? };
        let at = |(index, point): (usize, &[f64])| {
            let mut jets = columns.iter().zip(slacks);
            formula.at(|variable| match variable {
                Variable::Coordinate(axis) => Rough::exact(point[axis]),
                _ => jets.next().map_or(Rough::exact(f64::NAN), |(column, &error)| Rough {
                    value: column[index],
                    error,
                }),
            })
        };
        Ok(points.iter().enumerate().map(at).collect())
    }

    fn slacks(&self, formula: &Formula) -> Result<Vec<f64>, CheckError> {
        formula.jets().into_iter().map(|jet| self.slack(jet)).collect()
    }

    /// Inside, and on the places of the conditions. There a formula may be undefined.
    fn at_points(&self, fact: &Fact) -> Result<(Miss, Option<String>), CheckError> {
        let mut points = self.checker.interior.points.clone();
        let inside = points.len();
        self.checker.conditions.iter().for_each(|probes| points.extend(&probes.points));
        let mut worst = Miss::default();
        for comparison in &fact.comparisons {
            let [lower, upper] = [comparison.lower, comparison.upper].map(|side| {
                let formula = Formula::new(self.subject.graph, side);
                self.values(&formula, &self.slacks(&formula)?, &points)
            });
            let sides = lower?.into_iter().zip(upper?).enumerate();
            let misses = sides.map(|(index, sides)| Miss::of(comparison, sides.into(), index));
            let misses = misses.filter(|miss| miss.index < inside || miss.breach.is_finite());
            worst = misses.fold(worst, Miss::worse);
        }
        Ok((worst, Some(describe_point(self.checker.problem.names(), points.point(worst.index)))))
    }

    fn at_times(&self, fact: &Fact) -> Result<(Miss, Option<String>), CheckError> {
        let (problem, graph) = (self.checker.problem, self.subject.graph);
        let (space, axis) = (Space::of(problem.domain()), problem.domain().time_axis());
        let times_within =
            |inset| axis.map_or(vec![0.0], |axis| times(problem.domain().bounds()[axis], inset));
        let times = times_within(INSET);
        let mut integrals = Vec::new();
        for &integrand in &fact.integrands {
            let formula = Formula::new(graph, integrand);
            let slacks = self.slacks(&formula)?;
            let at = |&time: &f64| {
                Ok(space.integral(&self.values(&formula, &slacks, &space.points(time))?))
            };
            integrals.push(times.iter().map(at).collect::<Result<Vec<Rough>, CheckError>>()?);
        }
        let mut worst = Miss::default();
        for comparison in &fact.comparisons {
            let sides = [comparison.lower, comparison.upper].map(|side| Formula::new(graph, side));
            for (index, &time) in times.iter().enumerate() {
                let input = |variable| match variable {
                    Variable::Slot(slot) => integrals[slot][index],
                    _ => Rough::exact(time),
                };
                worst = worst.worse(Miss::of(
                    comparison,
                    sides.each_ref().map(|side| side.at(input)),
                    index,
                ));
            }
        }
        let spell = |axis: usize| {
            format!(
                "{} = {}",
                problem.names().coordinates[axis],
                six_digits(times_within(0.0)[worst.index])
            )
        };
        Ok((worst, axis.map(spell)))
    }
}

/// Both ends, and uneven steps between, so that no oscillation falls between them all.
fn times((start, end): (f64, f64), inset: f64) -> Vec<f64> {
    let share =
        |step: usize| (1.0 - (std::f64::consts::PI * step as f64 / (TIMES - 1) as f64).cos()) / 2.0;
    (0..TIMES).map(|step| start + (end - start) * share(step).clamp(inset, 1.0 - inset)).collect()
}
