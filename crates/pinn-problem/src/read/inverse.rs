//! `[fit]` and `data`.

use std::sync::Arc;

use pinn_expr::{Number, Variable};

use super::field::Field;
use super::{Reader, Result};
use crate::inverse::Data;
use crate::{Constant, Problem, ProblemError};

/// Each one adds a column to dense systems and a row to every report.
const MAX_CONSTANTS: usize = 200;

impl<'a> Reader<'a> {
    pub(super) fn data(&mut self, list: &Field<'a>) -> Result<Arc<Data>> {
        let (files, names) = (self.each(list, Self::reference)?, self.scope.names());
        Ok(Arc::new(Data::new(files, names.coordinates.len(), names.fields.len())))
    }

    /// Reads the values of `[fit]`. Text that is read from then on gets them as plain numbers.
    pub(super) fn fix_constants(&mut self) -> Result<Vec<Constant>> {
        let Some(table) = Field::find(self.document, "fit") else { return Ok(Vec::new()) };
        let entries = table.entries()?;
        if entries.len() > MAX_CONSTANTS {
            let message = format!("there are more than {MAX_CONSTANTS} constants");
            return Err(table.error(message, "fit fewer"));
        }
        let (mut constants, mut numbers) = (Vec::new(), Vec::new());
        for (name, field) in entries {
            let value = self.number(&field)?;
            numbers.extend(Number::from_f64(value));
            constants.push(Constant { name: name.to_owned(), value });
        }
        self.scope.fix_constants(numbers);
        Ok(constants)
    }
}

/// `problem`, with everything that depends on the values of `[fit]` read from its document again.
pub(crate) fn with_values(problem: Problem) -> Result<Problem> {
    let Problem { scope, domain, .. } = problem;
    let mut reader = Reader { document: &problem.document, scope, domain, warnings: Vec::new() };
    let fit = reader.fix_constants()?;
    let (exact, check) = (reader.optional("exact", Reader::exact)?, reader.check()?);
    let Reader { scope, domain, .. } = reader;
    substituted(Problem { scope, domain, fit, exact, check, ..problem })
}

/// `problem`, with the values of `[fit]` in its equations and conditions.
pub(super) fn substituted(mut problem: Problem) -> Result<Problem> {
    let rows = problem.rows_with_constants();
    let slopes = |index| {
        let slopes = problem.scope.graph_mut().partials(&rows, Variable::Constant(index));
        let slopes = slopes
            .map_err(|cause| ProblemError::new(format!("fit: {cause}"), "fit fewer constants"))?;
        Ok(problem.scope.with_constant_values(&slopes))
    };
    problem.slopes = (0..problem.fit.len()).map(slopes).collect::<Result<_>>()?;
    let rows = problem.scope.with_constant_values(&rows);
    let equations = problem.equations.iter_mut().map(|equation| &mut equation.residual);
    let conditions = problem.conditions.iter_mut().map(|condition| &mut condition.residual);
    equations.chain(conditions).zip(rows).for_each(|(residual, row)| *residual = row);
    Ok(problem)
}
