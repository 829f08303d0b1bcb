//! The `[loss]` table.

use std::collections::BTreeSet;

use pinn_dsl::Scope;
use pinn_expr::{Expr, shortest};

use super::field::Field;
use super::{Reader, Result, keys};
use crate::spell::counted;
use crate::{Condition, Equation, HolderOf, HolderWeight, LossSettings};

/// How far from 1 the sum of the masses may be.
const MASS_SLACK: f64 = 1e-9;
const SCHEDULE: &str = "schedule";

impl<'a> Reader<'a> {
    pub(super) fn loss(
        &mut self,
        equations: &[Equation],
        conditions: &[Condition],
    ) -> Result<LossSettings> {
        let masses = |reader: &mut Self, list: &Field<'a>| reader.masses(list, conditions);
        Ok(LossSettings {
            residual_weight: self.optional("loss.residual_weight", Self::positive)?,
            boundary_weight: self.optional("loss.boundary_weight", Self::positive)?,
            equation_weights: self.weights(
                "equation",
                "residual_weight",
                equations.iter().map(|e| &*e.name),
            )?,
            condition_weights: self.weights(
                "condition",
                "boundary_weight",
                conditions.iter().map(|c| &*c.name),
            )?,
            boundary_masses: self.optional("loss.boundary_masses", masses)?,
            residual_density: self.optional("loss.residual_density", Self::density)?,
            boundary_density: self.unless_on_line(
                "loss.boundary_density",
                Self::density,
                "the ends are weighted by `boundary_masses`",
            )?,
            holder_exponent: self.optional("loss.holder_exponent", Self::holder_exponent)?,
            holder_residual_weight: self
                .optional("loss.holder_residual_weight", Self::holder_weight)?,
            holder_boundary_weight: self.unless_on_line(
                "loss.holder_boundary_weight",
                Self::holder_weight,
                "the loss has no boundary seminorm",
            )?,
            holder_of: self.optional("loss.holder_of", |_, field| field.choice(HolderOf::ALL))?,
        })
    }

    /// A weight for each of `names`, which are of one `kind`, in place of the `single` weight.
    fn weights<'n>(
        &mut self,
        kind: &str,
        single: &str,
        names: impl ExactSizeIterator<Item = &'n str>,
    ) -> Result<Option<Vec<f64>>> {
        self.optional(&format!("loss.{kind}_weights"), |reader, list| {
            if Field::find(reader.document, &format!("loss.{single}")).is_some() {
                return Err(list.error(format!("`{single}` is set too"), "keep one of the two"));
            }
            let weights = reader.each(list, Self::positive)?;
            if weights.len() == names.len() {
                return Ok(weights);
            }
            let given = counted(weights.len(), "weight", "weights");
            let needed = counted(names.len(), kind, &format!("{kind}s"));
            let help = match names.len() {
                0 => "remove it".to_owned(),
                _ => format!("give one for each of {}", keys::quoted(names)),
            };
            Err(list.error(format!("{given} for {needed}"), help))
        })
    }

    /// [`Reader::optional`] for a key that, for this `reason`, means nothing with one coordinate.
    fn unless_on_line<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(&mut Self, &Field<'a>) -> Result<T>,
        reason: &str,
    ) -> Result<Option<T>> {
        let value = self.optional(key, read)?;
        if self.domain.dimension() > 1 {
            return Ok(value);
        }
        let message = format!("ignored, since with one coordinate {reason}");
        self.warnings.extend(Field::find(self.document, key).map(|field| field.warning(message)));
        Ok(None)
    }

    fn density(&mut self, field: &Field<'a>) -> Result<Expr> {
        self.parse(field, Scope::formula)
    }

    fn holder_exponent(&mut self, field: &Field<'a>) -> Result<f64> {
        let exponent = self.number(field)?;
        if exponent > 0.0 && exponent <= 1.0 {
            return Ok(exponent);
        }
        let help = "use a number above 0 and at most 1";
        Err(field.error(format!("{} is out of range", shortest(exponent)), help))
    }

    fn holder_weight(&mut self, field: &Field<'a>) -> Result<HolderWeight> {
        let word = field.text().unwrap_or_default();
        if word == SCHEDULE {
            return Ok(HolderWeight::Schedule);
        }
        match self.number(field) {
            Ok(weight) if weight >= 0.0 => Ok(HolderWeight::Fixed(weight.abs())),
            Ok(weight) => Err(field.error(
                format!("{} is negative", shortest(weight)),
                "use 0, a positive number, or \"schedule\"",
            )),
            Err(_) if keys::nearest(word, [SCHEDULE].into_iter()).is_some() => {
                Err(field.expected("a number or `schedule`", "did you mean `schedule`?"))
            }
            Err(error) => Err(error),
        }
    }

    fn masses(&mut self, list: &Field<'a>, conditions: &[Condition]) -> Result<Vec<f64>> {
        if self.domain.dimension() > 1 {
            let help = "remove it; here the boundary is weighted by its surface measure";
            return Err(list.error("masses are for problems with one coordinate", help));
        }
        let masses = self.each(list, Self::number)?;
        let ends: BTreeSet<_> = conditions.iter().flat_map(|c| c.place.faces()).collect();
        let sum: f64 = masses.iter().sum();
        let fault = if masses.len() != ends.len() {
            let given = counted(masses.len(), "mass", "masses");
            format!("{given} for {} with a condition", counted(ends.len(), "end", "ends"))
        } else if masses.iter().any(|&mass| mass < 0.0) {
            "a mass is negative".to_owned()
        } else if (sum - 1.0).abs() > MASS_SLACK {
            format!("the masses sum to {}, not 1", shortest(sum))
        } else {
            return Ok(masses);
        };
        let help = "give each end with a condition a share of 1, from left to right, \
                    and scale them all with `boundary_weight`";
        Err(list.error(fault, help))
    }
}
