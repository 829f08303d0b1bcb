//! The equations and their known solution.

use std::sync::Arc;

use pinn_dsl::Scope;
use pinn_expr::Expr;

use super::field::Field;
use super::{Reader, Result, keys, required};
use crate::spell::counted;
use crate::table::{Table, Wanted};
use crate::{Equation, Reference};

impl<'a> Reader<'a> {
    pub(super) fn equations(&mut self) -> Result<Vec<Equation>> {
        let list = required(self.document, "equation", "-u_xx = 1")?;
        let equations = self.each(&list, Self::equation)?.concat();
        self.one_for_each_unknown(&list, equations.len(), "equation")?;
        let residuals: Vec<_> = equations.iter().map(|equation| equation.residual).collect();
        let mut is_used = vec![false; equations.len()];
        self.scope
            .graph()
            .jets(&residuals)
            .into_iter()
            .for_each(|(field, _)| is_used[field] = true);
        if let Some(index) = is_used.iter().position(|used| !used) {
            let message = format!("no equation holds `{}`", self.scope.names().fields[index]);
            return Err(list.error(message, "use it in an equation, or take it out of `unknowns`"));
        }
        Ok(equations)
    }

    fn equation(&mut self, field: &Field) -> Result<Vec<Equation>> {
        let residuals = self.parse(field, Scope::equation)?;
        let named = components(field.text()?, &residuals);
        Ok(named.into_iter().map(|(name, residual)| Equation { name, residual }).collect())
    }

    pub(super) fn exact(&mut self, list: &Field<'a>) -> Result<Vec<Expr>> {
        let formulas = self.each(list, |reader, field| reader.parse(field, Scope::formula))?;
        self.one_for_each_unknown(list, formulas.len(), "formula")?;
        Ok(formulas)
    }

    pub(super) fn reference(&mut self, field: &Field) -> Result<Arc<Reference>> {
        let (path, names) = (field.path()?, self.scope.names());
        let wanted = Wanted { names, domain: &self.domain, fields: &names.fields };
        let table = Table::read(&path, wanted).map_err(|error| error.located(field.location()))?;
        let path = std::path::absolute(&path).unwrap_or(path);
        Ok(Arc::new(Reference { path, table }))
    }

    pub(super) fn one_for_each_unknown(
        &self,
        list: &Field,
        count: usize,
        noun: &str,
    ) -> Result<()> {
        let unknowns = self.scope.names().fields.len();
        if count == unknowns {
            return Ok(());
        }
        let given = counted(count, noun, &format!("{noun}s"));
        Err(list.error(
            format!("{given} for {}", counted(unknowns, "unknown", "unknowns")),
            format!("give one {noun} for each name in `unknowns`, here {}", self.unknowns()),
        ))
    }

    pub(super) fn unknowns(&self) -> String {
        keys::quoted(self.scope.names().fields.iter().map(String::as_str))
    }
}

/// The scalar residuals of the equation or condition `text`, each with its name.
pub(super) fn components(text: &str, residuals: &[Expr]) -> Vec<(String, Expr)> {
    let name = |number| match residuals.len() {
        1 => text.trim().to_owned(),
        _ => format!("{} (component {number})", text.trim()),
    };
    (1..).map(name).zip(residuals.iter().copied()).collect()
}
