//! Ordinary differential equations `y' = F(t, y)` of any order, with initial values, or with
//! conditions at several points, or periodic.
//!
//! By the mean value theorem the error obeys `e' = A e + S r` and `B e = q`, where `A` and `B` are
//! means of the slopes of `F` and of the conditions between the solution and the trial function. If
//! that linear problem has a bounded Green's function for all slopes in a tube, and the bound lies
//! strictly inside the tube, then exactly one solution lies in it. For existence, move `A` and `B` to
//! their values at the trial function: no solution crosses the tube's wall on the way, so the degree
//! of Leray and Schauder is that of a linear problem. Two solutions differ by one with `r = q = 0`.

mod crossing;
mod green;
mod matrix;
mod search;
mod system;

use std::sync::OnceLock;

use green::response;
use pinn_expr::Derivative;
use pinn_interval::Interval;
pub(super) use system::System;

use super::{Rule, Statement};
use crate::proof::inequality::{Inequality, Term};
use crate::proof::{Case, Facts, Refusal};
use crate::{Goal, largest};

/// The tube is this much wider in a derivative than a first look says that it must be.
const SLACK: f64 = 1.4;

#[derive(Debug)]
struct Ordinary {
    system: System,
    /// The entries of the state that must stay in the tube.
    watched: Vec<usize>,
    /// Then any other solution starts in the tube, and cannot leave it.
    has_initial_values: bool,
    /// That of a linear problem does not depend on the trial function.
    of_linear: OnceLock<Option<Inequality>>,
}

pub(super) fn recognise(facts: &mut Facts, system: &System) -> Option<Box<dyn Rule>> {
    Some(Box::new(Ordinary {
        watched: system.watched(facts.graph()),
        has_initial_values: system.has_initial_values(facts.graph()),
        system: system.clone(),
        of_linear: OnceLock::new(),
    }))
}

impl Rule for Ordinary {
    fn statement(&self) -> Statement {
        Statement::new(
            "an enclosed Green's function",
            &[
                "the equations can be solved for their highest derivatives",
                "there are as many conditions as the orders add up to",
                "the problem has a bounded inverse, wherever it is linearised near the trial function",
            ],
        )
    }

    fn inequality(&self, case: &mut Case, tube: &[f64]) -> Result<Inequality, Refusal> {
        let found = if self.watched.is_empty() {
            self.of_linear.get_or_init(|| self.find(case, tube)).clone()
        } else {
            case.smooth_fields()?;
            self.find(case, tube)
        };
        found.ok_or_else(|| {
            "the Green's function could not be bounded: the problem may be resonant, singular or very sensitive"
                .into()
        })
    }

    /// For a linear problem, each residual counts only where it is, and each field by itself.
    fn sharpen(
        &self,
        case: &mut Case,
        _: &Inequality,
        sizes: &[f64],
        goal: Goal,
    ) -> Option<Vec<f64>> {
        let plain = self.of_linear.get()?.as_ref()?;
        (plain.bounds(sizes)[0] > goal.enough).then_some(())?;
        let equations: Vec<_> = case.problem.equations().iter().map(|e| e.residual).collect();
        let fields = case.smooth_fields().ok()?.to_vec();
        let residuals = case.facts.certifier.apply(&equations, &fields).ok()?;
        let system = self.system.with_residuals(case.facts.graph(), &residuals);
        let response = response(case, &system, &self.radii(case, &plain.shares))?;
        let size = |row| Interval::point(if row < equations.len() { 1.0 } else { sizes[row] });
        let bound = |entry| {
            let terms = (0..response.columns).map(|row| response[(entry, row)] * size(row));
            terms.fold(Interval::ZERO, |sum, term| sum + term).upper()
        };
        Some(self.system.values().into_iter().map(bound).collect())
    }

    fn is_last_resort(&self) -> bool {
        true
    }
}

impl Ordinary {
    /// A first guess at the radius of each entry of the state, given those of the fields.
    fn radii(&self, case: &Case, tube: &[f64]) -> Vec<f64> {
        let (low, high) = case.problem.domain().bounds()[0];
        let radius = |&(field, derivative): &(usize, Derivative)| {
            tube[field] / (high - low).powi(derivative.order() as i32)
        };
        self.system.state.iter().map(radius).collect()
    }

    fn find(&self, case: &mut Case, tube: &[f64]) -> Option<Inequality> {
        let (state, values) = (&self.system.state, self.system.values());
        let is_value = |entry: usize| values.contains(&entry);
        let mut radii = self.radii(case, tube);
        let (mut terms, mut shares) = self.factored(case, &radii, &values)?;
        if !self.watched.iter().all(|&entry| is_value(entry)) {
            for entry in (0..state.len()).filter(|&entry| !is_value(entry)) {
                let field = state[entry].0;
                radii[entry] = SLACK * tube[field] * shares[entry] / shares[values[field]];
            }
            (terms, shares) = self.factored(case, &radii, &values)?;
        }
        // The sum of the terms must stay below this, for every watched entry to stay in the tube.
        let room = |&entry: &usize| Interval::point(radii[entry]) / Interval::point(shares[entry]);
        let room = self.watched.iter().map(|entry| room(entry).lower()).reduce(f64::min);
        let shares: Vec<f64> = values.iter().map(|&entry| shares[entry]).collect();
        let radius = |room, share| (Interval::point(room) * Interval::point(share)).lower();
        Some(Inequality {
            tube: room.map(|room| shares.iter().map(|&share| radius(room, share)).collect()),
            is_unique: self.watched.is_empty() || self.has_initial_values,
            shares,
            ..Inequality::new(terms, Vec::new())
        })
    }

    /// A term for each row and a share for each entry of the state, whose products are at least the
    /// response. `values` are the entries that are fields.
    fn factored(
        &self,
        case: &mut Case,
        radii: &[f64],
        values: &[usize],
    ) -> Option<(Vec<Term>, Vec<f64>)> {
        let response = response(case, &self.system, radii)?;
        let term = |row| {
            let relative = |&entry: &usize| response[(entry, row)].upper() / radii[entry];
            Term { row, factor: largest(values.iter().map(relative)) * radii[0] }
        };
        let terms: Vec<Term> = (0..response.columns).map(term).collect();
        let share = |entry| {
            let needed = |term: &Term| response[(entry, term.row)] / Interval::point(term.factor);
            largest(terms.iter().map(|term| needed(term).upper()))
        };
        let shares: Vec<f64> = (0..response.rows).map(share).collect();
        shares.iter().all(|share| share.is_normal()).then_some((terms, shares))
    }
}
