//! `m u_t + b.grad u + g(x, u) = f`, with `b / m` Lipschitz.
//!
//! Along a characteristic the error obeys `m e' + g_u e = r`. Followed backward, each one reaches
//! the start, or a side where the flow enters and the solution is given.

use pinn_expr::{Expr, Variable};
use pinn_geometry::End;

use super::damped::Damped;
use super::{Rule, Statement};
use crate::proof::Facts;
use crate::proof::form::Form;
use crate::proof::inequality::Term;

pub(super) fn recognise(facts: &mut Facts, form: &Form) -> Option<Box<dyn Rule>> {
    let equation = &form.equation;
    (equation.order() == 1 && form.dimension() > 1 && equation.is_semilinear(facts.graph()))
        .then_some(())?;
    let mut times = form.time_axis.into_iter().chain(0..form.dimension());
    times.find_map(|time| along(facts, form, time))
}

fn along(facts: &mut Facts, form: &Form, time: usize) -> Option<Box<dyn Rule>> {
    let (equation, start) = (&form.equation, form.start(time)?);
    let (sign, rate) = facts.sign(equation.along(&[time]), &form.inside)?;
    let sign = if start == End::Low { sign } else { facts.graph().neg(sign) };
    let axes = 0..form.dimension();
    let flow: Vec<Expr> =
        axes.clone().map(|i| facts.graph().mul(sign, equation.along(&[i]))).collect();
    flow.iter().all(|&speed| facts.is_lipschitz(speed, &form.inside)).then_some(())?;
    let mut joined = axes.clone().filter(|&axis| form.is_periodic[axis]);
    joined.all(|axis| crosses_seam(facts, form, flow[axis], axis)).then_some(())?;

    let normal: Vec<Expr> = axes.map(|i| facts.graph().variable(Variable::Normal(i))).collect();
    let (outflow, mut walls) = (facts.dot(&flow, &normal), Vec::new());
    for side in form.sides_from(time, start) {
        let range = facts.range(outflow, &side.charts);
        if side.conditions.is_empty() {
            (range.lower() >= 0.0 || facts.vanishes(outflow, &side.charts)).then_some(())?;
        } else {
            let [(row, factor)] = side.given(facts, [&[]]).filter(|_| range.upper() < 0.0)?;
            walls.push(Term::new(row, factor));
        }
    }
    let statement = Statement::new(
        "the method of characteristics",
        &[
            "the velocity has a bounded slope and does not depend on the solution",
            "the solution is given exactly where the flow enters",
        ],
    );
    let (reaction, evolution) =
        (facts.graph().mul(sign, equation.along(&[])), Some((form.lengths[time], rate)));
    Some(Box::new(Damped { statement, reaction, evolution, walls, steady: None, is_sharp: true }))
}

/// Whether what leaves through one of the joined faces enters through the other.
fn crosses_seam(facts: &mut Facts, form: &Form, speed: Expr, axis: usize) -> bool {
    let [low, high] = facts.on_faces(speed, axis);
    let (jump, product) = (facts.graph().sub(high, low), facts.graph().mul(high, low));
    facts.reduced(jump) == Expr::ZERO || facts.range(product, &form.inside).lower() > 0.0
}
