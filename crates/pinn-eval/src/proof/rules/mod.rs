//! The rules that turn residuals into a bound on the error. Each is one file with a `recognise`
//! function, which checks its hypotheses on the exact coefficients, so spelling does not matter.

mod advection;
mod barrier;
mod beam;
mod burgers;
mod damped;
mod helmholtz;
mod ordinary;
mod poisson;
mod two_point;
mod wave;

use std::fmt::Debug;

use ordinary::System;
use pinn_problem::Problem;

use super::form::Form;
use super::inequality::Inequality;
use super::second_order::SecondOrder;
use super::{Case, Facts, Refusal};
use crate::Goal;

/// A rule in words.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    /// What it is called.
    pub name: &'static str,
    /// What was checked of the problem, or will be checked of a trial function.
    pub hypotheses: Vec<String>,
}

impl Statement {
    fn new(name: &'static str, hypotheses: &[&str]) -> Self {
        Self { name, hypotheses: hypotheses.iter().map(ToString::to_string).collect() }
    }
}

/// A theorem whose hypotheses about the problem hold.
pub(crate) trait Rule: Debug + Send + Sync {
    fn statement(&self) -> Statement;

    /// Checks the remaining hypotheses. Those of a nonlinear problem may hold only in a tube with
    /// these radii, by field, about the trial function of `case`.
    fn inequality(&self, case: &mut Case, tube: &[f64]) -> Result<Inequality, Refusal>;

    /// By field, a bound that is better than that of the `inequality` which it gave for `case`, from
    /// other norms of the residuals. `goal` gives the effort, and a part of the bound that is too
    /// small to matter.
    fn sharpen(
        &self,
        _case: &mut Case,
        _inequality: &Inequality,
        _sizes: &[f64],
        _goal: Goal,
    ) -> Option<Vec<f64>> {
        None
    }

    /// Whether no later rule could do much better.
    fn is_sharp(&self) -> bool {
        true
    }

    /// Whether it is tried only if every earlier rule has failed.
    fn is_last_resort(&self) -> bool {
        false
    }
}

/// A rule whose inequality holds for every trial function.
#[derive(Debug)]
struct Fixed {
    statement: Statement,
    inequality: Inequality,
    is_sharp: bool,
}

impl Fixed {
    fn sharp(statement: Statement, inequality: Inequality) -> Box<dyn Rule> {
        Box::new(Self { statement, inequality, is_sharp: true })
    }
}

impl Rule for Fixed {
    fn statement(&self) -> Statement {
        self.statement.clone()
    }

    fn inequality(&self, _: &mut Case, _: &[f64]) -> Result<Inequality, Refusal> {
        Ok(self.inequality.clone())
    }

    fn is_sharp(&self) -> bool {
        self.is_sharp
    }
}

type Recognise<T> = fn(&mut Facts, &T) -> Option<Box<dyn Rule>>;

const OF_SECOND_ORDER: &[Recognise<SecondOrder>] = &[
    two_point::recognise,
    poisson::recognise,
    helmholtz::recognise,
    damped::recognise,
    barrier::recognise,
];
const OF_ONE_EQUATION: &[Recognise<Form>] =
    &[advection::recognise, beam::recognise, wave::recognise, burgers::recognise];
const OF_ONE_COORDINATE: &[Recognise<System>] = &[ordinary::recognise];

/// The rules that apply to `problem`, the cheapest first, or why none does.
pub(crate) fn recognise(
    facts: &mut Facts,
    problem: &Problem,
) -> Result<Vec<Box<dyn Rule>>, Refusal> {
    let form = Form::of(facts, problem);
    let second_order = form.clone().and_then(|form| SecondOrder::of(facts, &form));
    let mut rules = Vec::new();
    add(&mut rules, facts, OF_SECOND_ORDER, &second_order);
    add(&mut rules, facts, OF_ONE_EQUATION, &form);
    let mut refusal = second_order.err();
    if problem.domain().dimension() == 1 {
        let system = System::of(facts, problem);
        add(&mut rules, facts, OF_ONE_COORDINATE, &system);
        refusal = system.err();
    }
    match refusal {
        Some(refusal) if rules.is_empty() => Err(refusal),
        _ => Ok(rules),
    }
}

fn add<T>(
    rules: &mut Vec<Box<dyn Rule>>,
    facts: &mut Facts,
    candidates: &[Recognise<T>],
    subject: &Result<T, Refusal>,
) {
    for (recognise, subject) in candidates.iter().zip(subject.iter().cycle()) {
        // A rule that looks at the trial function may yet fail, and then the next one is needed.
        if !rules.last().is_some_and(|rule| rule.is_sharp()) {
            rules.extend(recognise(facts, subject));
        }
    }
}
