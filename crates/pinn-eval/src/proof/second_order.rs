//! The hypotheses of the maximum principle, for `m u_t - sum a_ij u_ij + b.grad u + g(x, u)`.

use pinn_expr::{Derivative, Expr, Variable};
use pinn_interval::Interval;

use super::form::{Form, Operator, Side, uncovered_order};
use super::inequality::Term;
use super::{Facts, Refusal};

/// Beyond this many coordinates no barrier could be verified in time.
pub(crate) const MOST_AXES: usize = 4;

/// An elliptic or parabolic problem with exactly one condition on each side that needs one.
#[derive(Clone, Debug)]
pub(crate) struct SecondOrder {
    pub form: Form,
    /// 1 or -1: the equation times this has a positive definite `a`.
    pub sign: Expr,
    /// The axes that have second derivatives.
    pub space: Vec<usize>,
    /// The remaining axis, and the range of `m`, which is positive.
    pub evolution: Option<(usize, Interval)>,
    pub walls: Vec<Wall>,
}

/// A side, the start of time included, with its condition `gamma u + beta du/dn`.
#[derive(Clone, Debug)]
pub(crate) struct Wall {
    pub side: Side,
    /// 1 or -1: the condition times this has `beta > 0`, or else `beta = 0` and `gamma > 0`.
    pub sign: Expr,
    pub gamma: Interval,
    /// Exactly 0 where the value is given.
    pub beta: Interval,
}

impl Wall {
    pub fn condition(&self) -> &Operator {
        &self.side.conditions[0]
    }

    pub fn gives_value(&self) -> bool {
        self.beta == Interval::ZERO
    }
}

impl SecondOrder {
    pub fn of(facts: &mut Facts, form: &Form) -> Result<Self, Refusal> {
        let equation = &form.equation;
        if equation.order() != 2 {
            return Err(uncovered_order(equation.order()));
        }
        if !equation.is_semilinear(facts.graph()) {
            return Err(
                "no rule covers this equation, which is not linear in its derivatives".into()
            );
        }
        let has_second = |axis: &usize| {
            equation.coefficients.keys().any(|d| d.order() == 2 && d.axes().any(|a| a == *axis))
        };
        let (space, others): (Vec<_>, Vec<_>) = (0..form.dimension()).partition(has_second);
        let sign = definite_sign(facts, form, &space)
            .ok_or("no rule covers this equation, which is not uniformly elliptic or parabolic")?;
        let mut second = equation.coefficients.iter().filter(|(d, _)| d.order() == 2);
        if !second.all(|(_, &coefficient)| facts.is_lipschitz(coefficient, &form.inside)) {
            return Err(
                "a coefficient of the second derivatives jumps or has no bounded slope".into()
            );
        }
        let (evolution, sides): (_, Vec<&Side>) = match others[..] {
            [] => (None, form.sides.iter().collect()),
            [axis] => {
                let start =
                    form.start(axis).ok_or("the data are not at exactly one end of time")?;
                let rate = facts.graph().mul(sign, equation.along(&[axis]));
                let rate = facts.range(rate, &form.inside);
                let rate = start.of((rate, -rate));
                if rate.lower() <= 0.0 {
                    return Err("diffusion does not run onward from the data everywhere".into());
                }
                (Some((axis, rate)), form.sides_from(axis, start).collect())
            }
            _ => return Err("more than one coordinate has no second derivative".into()),
        };
        let wall = |side: &Side| match others.iter().any(|&axis| side.is_across(axis)) {
            true => value_wall(facts, side),
            false => value_wall(facts, side).or_else(|| flux_wall(facts, equation, &space, side)),
        };
        let walls = sides.into_iter().map(wall).collect::<Option<_>>().ok_or(
            "some part of the boundary lacks a single condition on the value or the normal derivative",
        )?;
        Ok(Self { form: form.clone(), sign, space, evolution, walls })
    }

    /// For each axis of `space`, the constant `a_ii`, if there is no other term with a derivative
    /// in space.
    pub fn constant_diffusion(&self, facts: &mut Facts) -> Option<Vec<Interval>> {
        let is_plain = |d: &Derivative| match d.order() {
            2 => d.axes().min() == d.axes().max(),
            _ => d.axes().all(|axis| !self.space.contains(&axis)),
        };
        self.form.equation.coefficients.keys().all(is_plain).then_some(())?;
        let constant = |&axis: &usize| facts.constant(self.form.equation.along(&[axis, axis]));
        self.space.iter().map(constant).map(|a| Some(a?.abs())).collect()
    }

    /// `g_u`, which may hold the field.
    pub fn reaction(&self, facts: &mut Facts) -> Expr {
        facts.graph().mul(self.sign, self.form.equation.along(&[]))
    }

    /// The errors on the walls, if the value is given on all of them.
    pub fn given_values(&self) -> Option<Vec<Term>> {
        let term = |wall: &Wall| Term::new(wall.condition().row, Interval::ONE / wall.gamma);
        self.walls.iter().map(|wall| wall.gives_value().then(|| term(wall))).collect()
    }
}

/// The entry of the symmetric matrix of the second derivatives.
fn entry(facts: &mut Facts, equation: &Operator, i: usize, j: usize) -> Expr {
    let share = facts.graph().ratio(1, if i == j { 1 } else { 2 });
    facts.graph().mul(share, equation.along(&[i, j]))
}

/// A symmetric matrix is definite if the pivots of its elimination all have one sign.
fn definite_sign(facts: &mut Facts, form: &Form, space: &[usize]) -> Option<Expr> {
    let row = |&i: &usize| space.iter().map(|&j| entry(facts, &form.equation, i, j)).collect();
    let mut matrix: Vec<Vec<Expr>> = space.iter().map(row).collect();
    let mut signs = Vec::new();
    for k in 0..space.len() {
        let pivots = matrix[k].clone();
        signs.push(facts.sign(pivots[k], &form.inside)?.0);
        for row in matrix[k + 1..].iter_mut().filter(|row| row[k] != Expr::ZERO) {
            let factor = facts.graph().div(row[k], pivots[k]);
            for (value, &pivot) in row.iter_mut().zip(&pivots).filter(|(_, p)| **p != Expr::ZERO) {
                let product = facts.graph().mul(factor, pivot);
                *value = facts.graph().sub(*value, product);
            }
        }
    }
    signs.iter().all(|&sign| sign == signs[0]).then(|| facts.graph().neg(signs[0]))
}

fn value_wall(facts: &mut Facts, side: &Side) -> Option<Wall> {
    let [condition] = &side.conditions[..] else { return None };
    (condition.has_only(&[&[]]) && condition.is_linear(facts.graph())).then_some(())?;
    let (sign, gamma) = facts.sign(condition.along(&[]), &side.charts)?;
    Some(Wall { side: side.clone(), sign, gamma, beta: Interval::ZERO })
}

/// The derivative must be along the normal, and the normal an eigenvector of `a`.
fn flux_wall(facts: &mut Facts, equation: &Operator, space: &[usize], side: &Side) -> Option<Wall> {
    let ([condition], ..=MOST_AXES) = (&side.conditions[..], space.len()) else { return None };
    let is_in_space = |d: &Derivative| d.order() <= 1 && d.axes().all(|axis| space.contains(&axis));
    (condition.is_semilinear(facts.graph()) && condition.coefficients.keys().all(is_in_space))
        .then_some(())?;
    let normal: Vec<_> =
        space.iter().map(|&i| facts.graph().variable(Variable::Normal(i))).collect();
    let direction: Vec<_> = space.iter().map(|&i| condition.along(&[i])).collect();
    let conormal = |&i: &usize| {
        let row: Vec<_> = space.iter().map(|&j| entry(facts, equation, i, j)).collect();
        facts.dot(&row, &normal)
    };
    let conormal: Vec<_> = space.iter().map(conormal).collect();
    [direction.clone(), conormal]
        .iter()
        .all(|vector| is_parallel(facts, vector, &normal, side))
        .then_some(())?;
    let beta = facts.dot(&direction, &normal);
    let (sign, beta) = facts.sign(beta, &side.charts)?;
    let gamma = facts.graph().mul(sign, condition.along(&[]));
    Some(Wall { side: side.clone(), sign, gamma: facts.range(gamma, &side.charts), beta })
}

fn is_parallel(facts: &mut Facts, a: &[Expr], b: &[Expr], side: &Side) -> bool {
    let mut pairs = (0..a.len()).flat_map(|i| (0..i).map(move |j| (i, j)));
    pairs.all(|(i, j)| {
        let products = [facts.graph().mul(a[i], b[j]), facts.graph().mul(a[j], b[i])];
        let cross = facts.graph().sub(products[0], products[1]);
        facts.vanishes(cross, &side.charts)
    })
}
