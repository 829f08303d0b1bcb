//! Viscous Burgers, `u_t + (c u + b) u_x - nu u_xx = f` with constants, on an interval of length `l`
//! up to the time `T`. The solution is given at both ends, or is periodic.
//!
//! The error obeys `e_t + (a e)_x - nu e_xx = r` with `a = c (u + v)/2 + b`. The maximum principle
//! bounds `u`, and so gives `A >= |a|`.
//!
//! The integral of `|e|` at any time is at most `N = int |e(0)| + int int |r| + int |q| k`, summed
//! over the ends. To see it, multiply by a solution of the adjoint equation that is at most 1 and
//! vanishes at the ends. That lies below the chance that a diffusion which drifts away from an end at
//! the speed `A` has not met it after the time `s`, whose flux is at most `k = A + sqrt(nu/(pi s))`.
//!
//! Duhamel's formula over a time `tau = pi nu / (16 A^2)` then bounds the largest error. The heat
//! kernel is at most `K = 2 A / (pi nu)` after it (periodic: plus `1/l`), and its slope has an
//! integral of at most `1/sqrt(pi nu s)`, so that `(a e)_x` adds at most half of the largest error:
//! `|e| <= 2 (max(E0, K N) + Q + tau R)`.

use pinn_expr::{Derivative, Expr, Variable};
use pinn_geometry::{Chart, End};
use pinn_interval::Interval;

use super::{Rule, Statement};
use crate::Goal;
use crate::proof::form::{Form, Side};
use crate::proof::inequality::{Inequality, Term};
use crate::proof::{Case, Facts, Refusal};

/// How near to the truth the sizes of the data and the trial function are, and the effort for each.
const SIZE_GOAL: Goal = Goal::within(0.02, 4.0);
/// How near to the truth the mean of a residual is.
const MEAN_GAP: f64 = 0.1;

/// A row, where it holds, and what turns its residual into that of the form above.
#[derive(Debug)]
struct Row {
    index: usize,
    set: Vec<Chart>,
    factor: Interval,
}

#[derive(Debug)]
struct Burgers {
    /// The equation, the start, and then the ends unless they are joined.
    rows: Vec<Row>,
    /// `|c|`, `|b|` and `nu`.
    constants: [Interval; 3],
    length: Interval,
    duration: Interval,
}

pub(super) fn recognise(facts: &mut Facts, form: &Form) -> Option<Box<dyn Rule>> {
    (form.dimension() == 2).then_some(())?;
    [(0, 1), (1, 0)].into_iter().find_map(|(space, time)| along(facts, form, space, time))
}

fn along(facts: &mut Facts, form: &Form, x: usize, t: usize) -> Option<Box<dyn Rule>> {
    let (equation, start) = (&form.equation, form.start(t)?);
    (equation.has_only(&[&[], &[x], &[t], &[x, x]]) && !form.is_periodic[t]).then_some(())?;
    let (value, speed) = (Variable::Field(0, Derivative::VALUE), equation.along(&[x]));
    let (u, u_x) = (facts.graph().variable(value), facts.graph().field(0, Derivative::along([x])?));
    let c = facts.graph().partials(&[speed], value).ok()?[0];
    let c = facts.reduced(c);
    let mut less = |coefficient, factor| {
        let part = facts.graph().mul(c, factor);
        let rest = facts.graph().sub(coefficient, part);
        facts.reduced(rest)
    };
    let (b, reaction) = (less(speed, u), less(equation.along(&[]), u_x));
    (c != Expr::ZERO && reaction == Expr::ZERO).then_some(())?;
    let rate = facts.constant(equation.along(&[t]))?;
    let [c, b, second] =
        [c, b, equation.along(&[x, x])].map(|constant| facts.enclose(constant) / rate);
    let nu = start.of((-second, second));
    (c.is_defined() && b.is_defined() && nu.lower() > 0.0).then_some(())?;

    let mut sides: Vec<&Side> = vec![form.face(t, start)?];
    if form.is_periodic[x] {
        (!form.sides.iter().any(|side| side.is_across(x))).then_some(())?;
    } else {
        sides.extend([form.face(x, End::Low)?, form.face(x, End::High)?]);
    }
    let mut rows =
        vec![Row { index: 0, set: form.inside.clone(), factor: Interval::ONE / rate.abs() }];
    for side in sides {
        let [(index, factor)] = side.given(facts, [&[]])?;
        rows.push(Row { index, set: side.charts.clone(), factor });
    }
    let (length, duration) = (form.lengths[x], form.lengths[t]);
    Some(Box::new(Burgers { rows, constants: [c.abs(), b.abs(), nu], length, duration }))
}

impl Rule for Burgers {
    fn statement(&self) -> Statement {
        Statement::new(
            "the contraction of Burgers' equation in the mean",
            &[
                "the viscosity is a positive constant, and the flux is quadratic",
                "the solution is given at the start, and at both ends unless it is periodic",
                "the data and the trial function are bounded",
            ],
        )
    }

    fn inequality(&self, case: &mut Case, _: &[f64]) -> Result<Inequality, Refusal> {
        Ok(self.with_speed(case).ok_or("the data or the trial function could not be bounded")?)
    }

    fn sharpen(
        &self,
        case: &mut Case,
        inequality: &Inequality,
        sizes: &[f64],
        goal: Goal,
    ) -> Option<Vec<f64>> {
        let [of_mean, of_start] = &inequality.alternatives[..] else { return None };
        let fields = case.smooth_fields().ok()?.to_vec();
        let rest = Term::sum(&inequality.always, sizes);
        let (certifier, mut spread) = (&mut case.facts.certifier, Interval::ZERO);
        // The conditions are quick, so they go first and the clock cannot starve them.
        for (row, term) in self.rows.iter().zip(of_mean).rev() {
            let residual = certifier.apply(&[case.problem.rows()[row.index].1], &fields).ok()?[0];
            let enough = goal.enough.max(MEAN_GAP * (rest + spread).upper()) / term.factor;
            let goal = Goal { enough, ..Goal::within(MEAN_GAP, goal.effort) };
            // Each chart spans all of the face or the box.
            let parts = certifier.integral(residual, &row.set, goal).into_iter();
            let mean = parts.fold(Interval::ZERO, |sum, part| sum + Interval::point(part));
            let mean = Interval::point(mean.upper().min(sizes[row.index]));
            spread = spread + Interval::point(term.factor) * mean;
        }
        Some(vec![(spread.max(Term::sum(of_start, sizes)) + rest).upper()])
    }
}

impl Burgers {
    /// Its alternatives are `2 K N`, with a term for each of the rows, and `2 E0`.
    fn with_speed(&self, case: &mut Case) -> Option<Inequality> {
        let ([_, _, nu], l, time) = (self.constants, self.length, self.duration);
        let (two, pi_nu) = (Interval::point(2.0), Interval::PI * nu);
        // Any larger speed serves, and this one keeps `tau` within the whole time.
        let least = (pi_nu / time).sqrt() / Interval::point(4.0);
        let speed = Interval::point(self.speed(case)?.max(least).upper());
        let tau = pi_nu / (Interval::point(4.0) * speed).powi(2);
        let (equation, start, ends) = (&self.rows[0], &self.rows[1], &self.rows[2..]);
        let level = if ends.is_empty() { Interval::ONE / l } else { Interval::ZERO };
        let kernel = two * speed / pi_nu + level;
        let diffusive = two * (nu * time / Interval::PI).sqrt();

        let term = |row: &Row, factor| Term::new(row.index, two * factor * row.factor);
        let mut of_largest = vec![term(equation, tau)];
        of_largest.extend(ends.iter().map(|end| term(end, Interval::ONE + kernel * diffusive)));
        let mut of_mean = vec![term(equation, kernel * l * time), term(start, kernel * l)];
        of_mean.extend(ends.iter().map(|end| term(end, kernel * speed * time)));
        let is_finite = of_largest.iter().chain(&of_mean).all(|term| term.factor.is_finite());
        is_finite
            .then(|| Inequality::new(of_largest, vec![of_mean, vec![term(start, Interval::ONE)]]))
    }

    /// `A`. The solution is at most its largest given value, plus `T` times the largest source.
    fn speed(&self, case: &mut Case) -> Option<Interval> {
        let (field, certifier) = (case.smooth_fields().ok()?[0], &mut case.facts.certifier);
        let mut data = Vec::new();
        for row in &self.rows {
            let at_zero =
                certifier.apply(&[case.problem.rows()[row.index].1], &[Expr::ZERO]).ok()?;
            let size = certifier.magnitude(at_zero[0], &row.set, SIZE_GOAL).upper;
            data.push(Interval::point(size) * row.factor);
        }
        let solution = data[1..].iter().copied().reduce(Interval::max)? + self.duration * data[0];
        let trial = certifier.magnitude(field, case.inside, SIZE_GOAL).upper;
        let [c, b, _] = self.constants;
        Some(c * (solution + Interval::point(trial)) * Interval::point(0.5) + b)
    }
}
